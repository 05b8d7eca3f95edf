//! A thread's signal mask.

/// The signals that a thread had blocked.
#[derive(Clone, Copy)]
pub(crate) struct BlockedSignals(#[cfg(all(target_os = "linux", not(miri)))] libc::sigset_t);

#[cfg(all(target_os = "linux", not(miri)))]
impl BlockedSignals {
    pub(crate) fn now() -> Self {
        // SAFETY: a set is plain integers. With no new set the call only writes the old one.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut set);
            Self(set)
        }
    }

    pub(crate) fn block_only_these(&self) {
        // SAFETY: the call only reads the set, which is initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
impl BlockedSignals {
    pub(crate) fn now() -> Self {
        Self()
    }

    pub(crate) fn block_only_these(&self) {}
}
