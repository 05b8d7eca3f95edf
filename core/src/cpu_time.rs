//! The processor time that the system has counted.

use std::time::Duration;

/// Processor time used so far, by this thread, its process and that process's children.
#[derive(Clone, Copy, Debug, Default)]
pub struct CpuTime {
    /// Of the calling thread.
    pub thread: Duration,
    /// Of all this process's threads.
    pub process: Duration,
    /// Of the child processes that have been waited for, and theirs.
    pub children: Duration,
}

impl CpuTime {
    /// `None` where the system does not say.
    #[allow(unreachable_code)]
    pub fn now() -> Option<Self> {
        #[cfg(all(
            any(target_os = "linux", target_os = "macos", target_os = "freebsd"),
            not(miri)
        ))]
        {
            use std::mem::MaybeUninit;

            let clock = |id| {
                let mut time = MaybeUninit::<libc::timespec>::zeroed();
                // SAFETY: the call may write one `timespec`, which holds only integers.
                let (status, time) =
                    unsafe { (libc::clock_gettime(id, time.as_mut_ptr()), time.assume_init()) };
                (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
            };
            let mut usage = MaybeUninit::<libc::rusage>::zeroed();
            // SAFETY: the call may write one `rusage`, which holds only integers.
            let (status, usage) = unsafe {
                (libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr()), usage.assume_init())
            };
            let used = [usage.ru_utime, usage.ru_stime]
                .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000));
            return Some(Self {
                thread: clock(libc::CLOCK_THREAD_CPUTIME_ID)?,
                process: clock(libc::CLOCK_PROCESS_CPUTIME_ID)?,
                children: (status == 0).then(|| used.iter().sum())?,
            });
        }
        None
    }
}
