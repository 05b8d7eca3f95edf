//! Where threads run.

use crate::parcel::rare_vec;
use std::collections::BTreeSet;

/// The CPU that this thread was on a moment ago.
#[inline]
pub(crate) fn current_cpu() -> Option<usize> {
    system::current_cpu()
}

pub(crate) fn is_main_thread(id: usize) -> bool {
    cfg!(target_os = "linux") && id == std::process::id() as usize
}

/// The main thread's affinity mask, which stands for the process's.
pub(crate) fn process_cpus() -> Option<Vec<usize>> {
    // Linux gives the main thread the process's id.
    cfg!(target_os = "linux").then(|| system::cpus_of_thread(std::process::id()))?
}

/// Caps a `count` of CPUs from std or `num_cpus` at this thread's mask. They read 1,024 bits, and
/// count all online CPUs if the kernel's masks are wider, however few those CPUs are.
pub(crate) fn within_mask(count: usize) -> usize {
    thread_cpus().map_or(count, |cpus| count.min(cpus.len()).max(1))
}

/// This thread's affinity mask.
pub(crate) fn thread_cpus() -> Option<Vec<usize>> {
    system::cpus_of_thread(0)
}

/// Confines this thread, and any that it starts, to `cpus`. Returns whether the kernel agreed.
pub(crate) fn pin_current_thread(cpus: &[usize]) -> bool {
    system::pin(0, cpus)
}

/// Whether a sandbox filters this thread's system calls. Some end the process for a change of mask,
/// as systemd's `~@resources` does.
pub(crate) fn is_sandboxed() -> bool {
    system::is_sandboxed()
}

/// Whether this thread may keep ordinary ones off its CPU for as long as it runs.
pub(crate) fn is_real_time() -> bool {
    system::is_real_time()
}

/// Confines another thread, which has not ended, to `cpus`.
#[cfg(not(any(nearfork_loom, nearfork_sim)))]
pub(crate) fn pin_thread(_thread: &std::thread::JoinHandle<()>, _cpus: &[usize]) {
    #[cfg(all(target_os = "linux", not(miri)))]
    {
        use std::os::unix::thread::JoinHandleExt;
        let (thread, mask) =
            (_thread.as_pthread_t() as libc::pthread_t, super::mask::mask_of(_cpus));
        // SAFETY: the handle keeps the thread's record alive, and `mask` has that many bytes.
        unsafe {
            libc::pthread_setaffinity_np(thread, size_of_val(&mask[..]), mask.as_ptr().cast())
        };
    }
}

/// While it lives, a thread of this process is confined to some of its CPUs. That thread must
/// outlive it.
pub(crate) struct Narrowing {
    thread: u32,
    mask: Vec<usize>,
    /// What the kernel made of the CPUs that were chosen.
    narrowed: Vec<usize>,
}

impl Narrowing {
    /// Confines the thread with that id, or with 0 this one, to what `choose` makes of its mask.
    /// The kernel has moved a running thread by the time that this returns.
    pub(crate) fn new(thread: u32, choose: impl FnOnce(&[usize]) -> Vec<usize>) -> Option<Self> {
        let mask = system::cpus_of_thread(thread)?;
        let narrowed = match choose(&mask) {
            cpus if cpus.is_empty() || !system::pin(thread, &cpus) => return None,
            cpus if cpus.len() == 1 => cpus,
            cpus => system::cpus_of_thread(thread).unwrap_or(cpus),
        };
        // The other thread frees these.
        let [mask, narrowed] = [mask, narrowed].map(|cpus| {
            let mut copy = rare_vec();
            copy.extend(cpus);
            copy
        });
        Some(Self { thread, mask, narrowed })
    }
}

impl Drop for Narrowing {
    fn drop(&mut self) {
        // A mask that somebody else has set meanwhile stands.
        if system::cpus_of_thread(self.thread).is_some_and(|now| now != self.narrowed) {
            return;
        }
        // Linux remembers a mask that was asked for, which would keep the thread from any CPU that its
        // cpuset gains later. So one that had all that it could have asks for all.
        system::unpin(self.thread);
        if system::cpus_of_thread(self.thread).as_ref() != Some(&self.mask) {
            system::pin(self.thread, &self.mask);
        }
    }
}

/// Runs `f` on one of `cpus`, and leaves this thread there with its mask as it was.
pub(crate) fn while_pinned(cpus: &[usize], f: impl FnOnce()) {
    let _narrowing = Narrowing::new(0, |_| cpus.to_vec());
    f();
}

/// Runs this thread for a moment on each CPU that these threads may use. Returns false if it could
/// not, as when one of them is in another cpuset.
pub(crate) fn visit_the_cpus_of(threads: impl Iterator<Item = usize>) -> bool {
    let masks: Option<Vec<_>> = threads.map(|id| system::cpus_of_thread(id as u32)).collect();
    let (Some(masks), Some(own)) = (masks, thread_cpus()) else { return false };
    let needed: BTreeSet<_> = masks.into_iter().flatten().collect();
    // Other CPUs are tried too: a thread whose mask has just changed may still be on one.
    let last = needed.iter().chain(&own).max().map_or(0, |last| last | 255);
    (0..=last).all(|cpu| Narrowing::new(0, |_| vec![cpu]).is_some() || !needed.contains(&cpu))
}

#[cfg(all(target_os = "linux", not(any(miri, nearfork_sim))))]
mod system {
    use super::super::mask::{WORD_BITS, mask_of, read_mask};
    use libc::c_ulong;
    use std::io;

    #[inline]
    pub(super) fn current_cpu() -> Option<usize> {
        // SAFETY: the call has no preconditions.
        usize::try_from(unsafe { libc::sched_getcpu() }).ok()
    }

    /// With id 0, the calling thread's.
    pub(super) fn cpus_of_thread(id: u32) -> Option<Vec<usize>> {
        read_mask(|mask| {
            let size = size_of_val(mask);
            // SAFETY: the call writes at most `size` bytes, which `mask` has.
            match unsafe {
                libc::sched_getaffinity(id as libc::pid_t, size, mask.as_mut_ptr().cast())
            } {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        })
    }

    fn set_mask(id: u32, mask: &[c_ulong]) -> bool {
        let (id, size) = (id as libc::pid_t, size_of_val(mask));
        // SAFETY: the call reads at most the given number of bytes, which `mask` has.
        unsafe { libc::sched_setaffinity(id, size, mask.as_ptr().cast()) == 0 }
    }

    pub(super) fn pin(id: u32, cpus: &[usize]) -> bool {
        set_mask(id, &mask_of(cpus))
    }

    pub(super) fn unpin(id: u32) {
        set_mask(id, &[c_ulong::MAX; 1024 / WORD_BITS]);
    }

    pub(super) fn is_sandboxed() -> bool {
        // SAFETY: this request takes no arguments and touches no memory.
        let mode = unsafe { libc::prctl(libc::PR_GET_SECCOMP) };
        // A filter may refuse the question, which a kernel without filters does not know.
        mode > 0 || mode < 0 && io::Error::last_os_error().raw_os_error() != Some(libc::EINVAL)
    }

    pub(super) fn is_real_time() -> bool {
        // SAFETY: the call takes an integer and touches no memory.
        let policy = unsafe { libc::syscall(libc::SYS_sched_getscheduler, 0) } as libc::c_int;
        let policy = policy & !libc::SCHED_RESET_ON_FORK;
        ![libc::SCHED_OTHER, libc::SCHED_BATCH, libc::SCHED_IDLE].contains(&policy)
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_visit_needs_every_threads_mask_and_leaves_the_visitors_own() {
            use super::super::visit_the_cpus_of;
            let (before, main) = (cpus_of_thread(0), std::process::id() as usize);
            assert!(visit_the_cpus_of([main].into_iter()));
            assert!(!visit_the_cpus_of([main, i32::MAX as usize].into_iter()));
            assert_eq!(cpus_of_thread(0), before);
        }

        #[test]
        fn a_pinned_thread_still_sees_the_whole_process() {
            let cpus = cpus_of_thread(std::process::id()).unwrap();
            let last = *cpus.last().unwrap();
            let seen = std::thread::spawn(move || {
                assert!(!pin(0, &[]));
                assert!(pin(0, &[last, 70_000]));
                (current_cpu(), cpus_of_thread(std::process::id()))
            });
            assert_eq!(seen.join().unwrap(), (Some(last), Some(cpus)));
        }

        #[test]
        fn a_narrowing_leaves_the_mask_as_it_was() {
            let all = cpus_of_thread(0).unwrap();
            for before in [&all[..], &all[..all.len().div_ceil(2)]] {
                assert!(pin(0, before));
                let narrowing = super::super::Narrowing::new(0, |mask| vec![mask[0]]);
                assert_eq!(cpus_of_thread(0).unwrap(), before[..1]);
                drop(narrowing);
                assert_eq!(cpus_of_thread(0).unwrap(), before);
            }
            assert!(pin(0, &all));
        }

        #[test]
        fn a_mask_that_is_set_during_a_narrowing_stands() {
            let all = cpus_of_thread(0).unwrap();
            let narrowing = super::super::Narrowing::new(0, |mask| vec![mask[0]]);
            assert!(pin(0, &all[all.len() - 1..]));
            drop(narrowing);
            assert_eq!(cpus_of_thread(0).unwrap(), all[all.len() - 1..]);
            assert!(pin(0, &all));
        }
    }
}

#[cfg(not(all(target_os = "linux", not(any(miri, nearfork_sim)))))]
mod system {
    pub(super) fn current_cpu() -> Option<usize> {
        #[cfg(nearfork_sim)]
        return Some(machine::core());
        #[cfg(not(nearfork_sim))]
        None
    }

    pub(super) fn cpus_of_thread(_: u32) -> Option<Vec<usize>> {
        None
    }

    pub(super) fn pin(_: u32, _: &[usize]) -> bool {
        false
    }

    pub(super) fn unpin(_: u32) {}

    pub(super) fn is_sandboxed() -> bool {
        false
    }

    pub(super) fn is_real_time() -> bool {
        false
    }
}
