//! Life after `fork()`. A child has only the thread that forked, and its copies of the parent's
//! locks may be held for ever. So it touches none: each pool is succeeded by a fresh one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Written only in a new child, while it has one thread.
static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between this process and the one that first called `watch_for_forks`.
#[inline]
pub(crate) fn generation() -> usize {
    GENERATION.load(Relaxed)
}

/// Call this before making anything that a child must not use.
pub(crate) fn watch_for_forks() {
    #[cfg(all(unix, not(any(miri, nearfork_loom))))]
    {
        use std::sync::atomic::AtomicBool;

        /// Finishes any one-time set-up that another thread is in the middle of.
        extern "C" fn before() {
            crate::topology::Topology::current();
            super::barrier::Barrier::get();
            super::clock::Moment::now();
        }

        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Relaxed);
            super::thread::Thread::forget_current();
        }

        // Not a `Once`, which a fork could catch half done. Registering twice is harmless.
        static WATCHING: AtomicBool = AtomicBool::new(false);
        if !WATCHING.load(Relaxed) {
            // SAFETY: the handlers are functions of the right type, and the child's only stores to
            // atomics and constant thread-locals, which is async-signal-safe.
            unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
            WATCHING.store(true, Relaxed);
        }
    }
}
