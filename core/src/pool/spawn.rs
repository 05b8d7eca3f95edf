//! Detached jobs: those that no call waits for.

use super::current::with_registry;
use crate::scheduler::parts::{self, Label, Order};

/// Queues a job on the current pool and returns without waiting for it.
///
/// A worker runs the jobs that it spawned newest first; other workers take the oldest. Jobs from
/// outside the pool start in the order they arrive. A thread that is waiting in a `join`, scope or
/// loop never runs such a job.
///
/// # Examples
///
/// ```
/// let (sender, receiver) = std::sync::mpsc::channel();
/// nearfork::spawn(move || sender.send(6 * 7).unwrap());
/// assert_eq!(receiver.recv(), Ok(42));
/// ```
///
/// # Panics
///
/// The job's panic goes to the pool's [panic handler](crate::ThreadPoolBuilder::panic_handler).
/// Without one, the process aborts.
pub fn spawn<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    with_registry(|registry| parts::spawn(registry, None, Label::NONE, func));
}

/// Like [`spawn`], but a worker runs the jobs that it spawned oldest first.
pub fn spawn_fifo<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    with_registry(|registry| parts::spawn(registry, Some(Order::OldestFirst), Label::NONE, func));
}
