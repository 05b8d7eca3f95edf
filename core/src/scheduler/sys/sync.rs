//! The atomics, locks and threads of the scheduler's protocols. Loom and the simulator swap in
//! their own here, so both run the real code. Counters, hints and statics use `unmodelled`, which
//! loom does not see.

#[cfg(any(nearfork_loom, not(feature = "web_spin_lock")))]
use backend::sync as locks;
#[cfg(nearfork_loom)]
use loom as backend;
#[cfg(nearfork_sim)]
use machine as backend;
#[cfg(not(any(nearfork_loom, nearfork_sim)))]
use std as backend;
#[cfg(all(not(nearfork_loom), feature = "web_spin_lock"))]
use wasm_sync as locks;

#[cfg(any(nearfork_loom, nearfork_sim))]
pub use backend::cell::UnsafeCell;
pub use backend::hint::spin_loop;
pub use backend::sync::MutexGuard;
pub use backend::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU64, AtomicUsize, fence};
pub use backend::thread::{Builder as ThreadBuilder, JoinHandle, yield_now};
pub use locks::Condvar;
pub use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
pub use std::sync::{Arc, OnceLock, atomic::compiler_fence};

/// Atomics that loom does not see: statistics, hints that steer only speed, and statics, which
/// would outlive a model.
#[cfg(not(nearfork_sim))]
pub use std::sync::atomic as unmodelled;
/// Thread-locals that loom does not see.
#[cfg(not(nearfork_sim))]
pub use std::thread_local as unmodelled_local;
#[cfg(nearfork_sim)]
pub use {machine::sync::atomic as unmodelled, machine::thread_local as unmodelled_local};

/// True under loom.
pub const MODELLED: bool = cfg!(nearfork_loom);

/// True in the simulator.
pub const SIMULATED: bool = cfg!(nearfork_sim);

/// A mutex without poisoning. No user code runs under the scheduler's locks.
#[derive(Default)]
pub struct Mutex<T>(locks::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(locks::Mutex::new(value))
    }

    #[inline(always)]
    #[cfg_attr(nearfork_sim, track_caller)]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        unpoisoned(self.0.lock())
    }

    /// Locks unless another thread is in the way. A model has no later try, so it waits.
    #[cfg_attr(nearfork_sim, track_caller)]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        if MODELLED { Some(self.lock()) } else { self.0.try_lock().ok() }
    }
}

#[inline(always)]
pub fn unpoisoned<T>(result: std::sync::LockResult<T>) -> T {
    result.unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Stores only a new value, which leaves the cache line with the threads that poll it.
macro_rules! store_if_changed {
    ($atomic:expr, $value:expr) => {
        match ($value, $atomic.load(Relaxed)) {
            (new, old) if new != old => $atomic.store(new, Relaxed),
            _ => {}
        }
    };
}

/// Thread-locals with constant initialisers, which std reaches without a check.
macro_rules! const_thread_local {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;)*) => {$(
        #[cfg(not(nearfork_loom))]
        $crate::scheduler::unmodelled_local!($(#[$doc])* static $name: $type = const { $value });
        #[cfg(nearfork_loom)]
        loom::thread_local!(static $name: $type = $value);
    )*};
}
pub(crate) use {const_thread_local, store_if_changed};

/// std's cell behind loom's interface.
#[cfg(not(any(nearfork_loom, nearfork_sim)))]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(any(nearfork_loom, nearfork_sim)))]
impl<T> UnsafeCell<T> {
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline(always)]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline(always)]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}
