//! The scheduler's only source of atomics, locks and threads, so that loom checks the real code.

#[cfg(not(nearfork_loom))]
use std as backend;

#[cfg(nearfork_loom)]
use loom as backend;

#[cfg(any(nearfork_loom, not(feature = "web_spin_lock")))]
use backend::sync as locks;

#[cfg(all(not(nearfork_loom), feature = "web_spin_lock"))]
use wasm_sync as locks;

pub(super) use backend::sync::MutexGuard;
pub(super) use backend::sync::atomic::{
    AtomicBool, AtomicPtr, AtomicU8, AtomicU16, AtomicU64, AtomicUsize, fence,
};
pub(super) use backend::thread::{Builder as ThreadBuilder, JoinHandle, yield_now};
pub(super) use locks::Condvar;
pub(super) use std::sync::Arc;
pub(super) use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

#[cfg(nearfork_loom)]
pub(super) use loom::cell::UnsafeCell;

/// True under loom, which has no time: threads neither spin nor doze there.
pub(super) const MODELLED: bool = cfg!(nearfork_loom);

/// A mutex without poisoning. No user code runs under the scheduler's locks.
#[derive(Default)]
pub(super) struct Mutex<T>(locks::Mutex<T>);

impl<T> Mutex<T> {
    pub(super) fn new(value: T) -> Self {
        Self(locks::Mutex::new(value))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, T> {
        unpoisoned(self.0.lock())
    }

    /// Locks unless another thread is in the way. A model has no later try, so it waits.
    pub(super) fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        if MODELLED { Some(self.lock()) } else { self.0.try_lock().ok() }
    }
}

pub(super) fn unpoisoned<T>(result: std::sync::LockResult<T>) -> T {
    result.unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// std's cell behind loom's interface.
#[cfg(not(nearfork_loom))]
pub(super) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(nearfork_loom))]
impl<T> UnsafeCell<T> {
    #[inline(always)]
    pub(super) fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline(always)]
    pub(super) fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline(always)]
    pub(super) fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}

/// A thread-local with a constant initialiser, which std reaches without a check.
macro_rules! const_thread_local {
    ($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;) => {
        #[cfg(not(nearfork_loom))]
        std::thread_local!($(#[$doc])* static $name: $type = const { $value });
        #[cfg(nearfork_loom)]
        loom::thread_local!(static $name: $type = $value);
    };
}
pub(super) use const_thread_local;
