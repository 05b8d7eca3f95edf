//! Running a closure once on each of a pool's workers.

use super::current::with_registry;
use crate::scheduler::parts::{self, Group, Registry, with_context};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

/// Tells a broadcast job which worker it is on.
#[derive(Debug)]
pub struct BroadcastContext<'a> {
    index: usize,
    num_threads: usize,
    this_thread_only: PhantomData<&'a *mut ()>,
}

impl BroadcastContext<'_> {
    pub(super) fn new(index: usize, num_threads: usize) -> Self {
        Self { index, num_threads, this_thread_only: PhantomData }
    }

    /// The worker's index, below [`num_threads`](Self::num_threads).
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The number of workers that the broadcast visits.
    #[inline]
    pub fn num_threads(&self) -> usize {
        self.num_threads
    }
}

/// Runs `op` once on every worker of the current pool, and returns the results by index.
///
/// A worker runs it between jobs or while it waits inside one. A thread that merely calls into the
/// pool is not a worker, and is not visited.
///
/// # Examples
///
/// ```
/// let indices = nearfork::broadcast(|context| context.index());
/// assert!(indices.into_iter().eq(0..nearfork::current_num_threads()));
/// ```
///
/// # Panics
///
/// If `op` panics anywhere, one of those panics is resumed here once every worker has finished.
pub fn broadcast<OP, R>(op: OP) -> Vec<R>
where
    OP: Fn(BroadcastContext<'_>) -> R + Sync,
    R: Send,
{
    with_context(|thread| broadcast_in(&thread.registry, op))
}

pub(super) fn broadcast_in<R: Send>(
    registry: &Arc<Registry>,
    op: impl Fn(BroadcastContext<'_>) -> R + Sync,
) -> Vec<R> {
    let workers = registry.num_threads();
    let slots: Vec<Mutex<Option<R>>> = (0..workers).map(|_| Mutex::new(None)).collect();
    Group::run(registry, |group: &Group<'_>| {
        group.spawn_broadcast(|_: &Group<'_>, index| {
            let result = op(BroadcastContext::new(index, workers));
            *slots[index].lock().expect("one job uses each slot") = Some(result);
        });
        group.wait_for_broadcast();
    });
    let result = |slot: Mutex<Option<R>>| slot.into_inner().ok().flatten().expect("every job ran");
    slots.into_iter().map(result).collect()
}

/// Like [`broadcast`], but returns at once. Panics are treated as in [`spawn`](crate::spawn).
///
/// # Examples
///
/// ```
/// let (sender, receiver) = std::sync::mpsc::channel();
/// nearfork::spawn_broadcast(move |context| sender.send(context.index()).unwrap());
/// assert_eq!(receiver.iter().count(), nearfork::current_num_threads());
/// ```
pub fn spawn_broadcast<OP>(op: OP)
where
    OP: Fn(BroadcastContext<'_>) + Send + Sync + 'static,
{
    with_registry(|registry| spawn_broadcast_in(registry, op));
}

pub(super) fn spawn_broadcast_in(
    registry: &Arc<Registry>,
    op: impl Fn(BroadcastContext<'_>) + Send + Sync + 'static,
) {
    let workers = registry.num_threads();
    parts::spawn_broadcast(registry, move |index| op(BroadcastContext::new(index, workers)));
}
