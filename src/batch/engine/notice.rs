//! Lends a closure on one thread's stack to other threads, for the length of a call.

#![allow(unsafe_code)]

use std::sync::{Arc, PoisonError, RwLock};

/// About as long as a few cheap rows take. To sleep would cost more than to wait for them.
const SPINS: usize = 2000;

/// Does a piece of work, or returns false if none is left.
type Help<'a> = &'a (dyn Fn() -> bool + Sync);

/// A request for help. Helpers hold the lock for reading, so that taking it to write waits for them.
pub(super) struct Notice(RwLock<Option<Help<'static>>>);

impl Notice {
    /// Gives `body` a notice through which any thread can call `help`, until this returns or unwinds.
    pub(super) fn during(help: Help<'_>, body: impl FnOnce(&Arc<Self>)) {
        // SAFETY: only the lifetime changes. The reference is used nowhere but in `Notice::help`, under
        // the read lock. The guard below is local, so it is dropped before `help`'s borrow ends, and
        // removes the reference under the write lock, which orders every such call before that.
        let help = unsafe { std::mem::transmute::<Help<'_>, Help<'static>>(help) };
        let posted = Posted(Arc::new(Self(RwLock::new(Some(help)))));
        body(&posted.0);
    }

    /// Returns false if nothing is left to do. It never waits: the only writer withdraws the notice.
    pub(super) fn help(&self) -> bool {
        self.0.try_read().is_ok_and(|help| help.is_some_and(|help| help()))
    }
}

struct Posted(Arc<Notice>);

impl Drop for Posted {
    fn drop(&mut self) {
        let lock = &self.0.0;
        let spin = |_| lock.try_write().inspect_err(|_| std::hint::spin_loop()).ok();
        // A helper may need this thread's place in the pool to finish.
        let wait = || crate::blocking(|| lock.write().unwrap_or_else(PoisonError::into_inner));
        *(0..SPINS).find_map(spin).unwrap_or_else(wait) = None;
    }
}
