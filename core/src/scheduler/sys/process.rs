//! Keeping pools usable in the child of a `fork()`. A child has only the thread that forked, and
//! its copies of the parent's locks may be held for ever. So it takes none of them: the first use
//! of a pool in the child makes a fresh one in its place.

use super::sync::{Arc, OnceLock, Relaxed, SeqCst, unmodelled::AtomicUsize, unmodelled_local};
use super::unwind::Finally;
use std::cell::Cell;
use std::time::Duration;

/// Written only in a new child, while it has one thread.
static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// The threads that are starting or ending, plus `FORKING` for each fork that is under way.
static IN_STD: AtomicUsize = AtomicUsize::new(0);
const FORKING: usize = 1 << (usize::BITS / 2);

/// For how many milliseconds a thread waits for a fork.
const FORK_NAPS: u32 = 200;

/// Wraps the main function of a thread that is about to be started. The thread takes one of std's
/// locks as it starts and as it ends. A child that inherited that lock held could start no thread,
/// so `fork()` waits at those times.
pub fn fork_safe<R>(main: impl FnOnce() -> R) -> impl FnOnce() -> R {
    unmodelled_local!(static ENDING: Cell<Option<InStd>> = const { Cell::new(None) });
    let starting = InStd::enter();
    move || {
        drop(starting);
        // The newest thread-local is the first to be dropped, so no fork waits for the program's.
        let _ending = Finally(|| ENDING.with(|it| it.set(Some(InStd::enter()))));
        main()
    }
}

struct InStd;

impl InStd {
    /// Waits for a fork to end, but not for ever: the program's own fork handler may be waiting for
    /// this thread, as when it shuts a pool down.
    fn enter() -> Self {
        let add = |count| (count < FORKING).then_some(count + 1);
        for _ in 0..FORK_NAPS {
            if IN_STD.fetch_update(SeqCst, SeqCst, add).is_ok() {
                return Self;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        IN_STD.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for InStd {
    fn drop(&mut self) {
        // A child starts the count afresh, though its own fork handler may have started threads.
        let sub = |count: usize| (!count.is_multiple_of(FORKING)).then(|| count - 1);
        // Pairs with the load before a fork: the lock has been released.
        _ = IN_STD.fetch_update(SeqCst, SeqCst, sub);
    }
}

/// How many forks lie between this process and the one that first called `watch_for_forks`.
#[inline]
pub fn generation() -> usize {
    GENERATION.load(Relaxed)
}

/// A field of a pool `T`. It records which process made the pool and, in a forked child, holds the
/// pool that replaces it.
pub struct Succession<T>(usize, OnceLock<Arc<T>>);

impl<T> Default for Succession<T> {
    fn default() -> Self {
        Self(generation(), OnceLock::new())
    }
}

impl<T> Succession<T> {
    #[inline]
    pub fn is_of_this_process(&self) -> bool {
        self.0 == generation()
    }

    /// The successor, if this is a forked child. It may have been succeeded in its turn.
    #[inline]
    pub fn heir(&self, make: impl FnOnce() -> Arc<T>) -> Option<&Arc<T>> {
        (!self.is_of_this_process()).then(|| self.1.get_or_init(make))
    }
}

/// Call this before making anything that a child must not use. The first call's `forget` runs in
/// each new child, and may only store to atomics and constant thread-locals.
pub fn watch_for_forks(_forget: extern "C" fn()) {
    #[cfg(all(unix, not(any(miri, nearfork_loom, nearfork_sim))))]
    {
        /// Finishes any one-time set-up that another thread is in the middle of.
        extern "C" fn before() {
            crate::topology::Topology::current();
            super::clock::exact_nanos();
            IN_STD.fetch_add(FORKING, SeqCst);
            while !IN_STD.load(SeqCst).is_multiple_of(FORKING) {
                std::thread::yield_now();
            }
        }

        extern "C" fn in_parent() {
            IN_STD.fetch_sub(FORKING, SeqCst);
        }

        extern "C" fn in_child() {
            IN_STD.store(0, Relaxed);
            GENERATION.fetch_add(1, Relaxed);
        }

        // Not a `Once`, which a fork could catch half done. Registering twice is harmless.
        static WATCHING: AtomicUsize = AtomicUsize::new(0);
        if WATCHING.load(Relaxed) == 0 {
            // SAFETY: the handlers are functions of the right type, and those of the child are
            // async-signal-safe.
            unsafe {
                libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child));
                libc::pthread_atfork(None, None, Some(_forget));
            }
            WATCHING.store(1, Relaxed);
        }
    }
}
