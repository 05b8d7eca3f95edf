//! Choosing the CPU on which a sleeping thread wakes.
//!
//! On a busy machine Linux wakes a thread on the CPU where it slept, even if that CPU is busy and
//! another is about to be idle. So the waker narrows the sleeper's mask, and the sleeper restores it.

use super::layout::may_move_threads;
use crate::parcel::Parcel;
use crate::scheduler::sys::{Relaxed, unmodelled::AtomicUsize};
use crate::topology::os::{self, Narrowing};
use crossbeam_utils::atomic::AtomicCell;

/// One thread's. The lock of `Idle` orders `allow` before `steer`, and the thread is told to go on only
/// after that.
#[derive(Default)]
pub struct Steering {
    /// The system's id of the thread, or zero if it is not to be moved.
    thread: AtomicUsize,
    narrowing: AtomicCell<Option<Parcel<Narrowing>>>,
}

impl Steering {
    /// For the thread itself, before it sleeps: a sandbox may hold for one thread alone.
    pub fn allow(&self, thread: usize) {
        self.thread.store(if may_move_threads() { thread } else { 0 }, Relaxed);
    }

    /// Keeps the thread off the CPUs that are busy, if it may use no more than `most` in all. Returns
    /// one that is left.
    pub fn steer(&self, most: usize, is_busy: impl Fn(usize) -> bool) -> Option<usize> {
        let (thread, mut left) = (self.thread.load(Relaxed), None);
        // The main thread's mask stands for the process's, and a real-time waker may keep its CPU.
        if thread == 0 || !may_move_threads() || os::is_main_thread(thread) || os::is_real_time() {
            return None;
        }
        let narrowing = Narrowing::new(thread as u32, |mask| {
            let cpus = mask.iter().copied().filter(|&cpu| mask.len() <= most && !is_busy(cpu));
            Vec::from_iter(cpus.inspect(|&cpu| left = Some(cpu)))
        })?;
        self.narrowing.store(Some(Parcel::new(narrowing)));
        left
    }

    /// For the thread itself, once it has been told to go on.
    pub fn restore(&self) {
        drop(self.narrowing.take());
    }
}
