//! A pool that the program owns.

use super::broadcast::{BroadcastContext, broadcast_in, spawn_broadcast_in};
use super::placement::{NoSuchNode, spawn_on_node_in};
use super::scope::{Scope, ScopeFifo};
use super::stats::Stats;
use super::submit::{spawn_future_in, submit_in};
use super::task::Task;
use super::yielding::{Yield, yield_on};
use crate::scheduler::parts::{self, Context, Group, Label, Order, Registry};
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// A pool of worker threads, made by [`ThreadPoolBuilder`](crate::ThreadPoolBuilder).
///
/// Dropping it does not block: its threads end once its detached jobs have run.
/// [`shutdown`](Self::shutdown) waits for that.
///
/// # Examples
///
/// ```
/// use nearfork::prelude::*;
///
/// let pool = nearfork::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
/// let total: u64 = pool.install(|| (1..=1000u64).into_par_iter().sum());
/// assert_eq!(total, 500_500);
/// ```
pub struct ThreadPool {
    pub(super) registry: Arc<Registry>,
}

// A job's panic leaves the pool as it was.
impl UnwindSafe for ThreadPool {}
impl RefUnwindSafe for ThreadPool {}

impl ThreadPool {
    /// Runs `op` on one of this pool's threads and waits for it. Parallel calls inside `op` use
    /// this pool.
    ///
    /// A worker of another pool that calls this runs, while it waits, only `broadcast` jobs and the
    /// jobs that `op` sends back to the worker's pool. A panic in `op` is resumed here.
    ///
    /// # Examples
    ///
    /// ```
    /// let pool = nearfork::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    /// let sizes = pool.install(|| nearfork::join(nearfork::current_num_threads, || 0));
    /// assert_eq!(sizes, (3, 0));
    /// ```
    pub fn install<OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce() -> R + Send,
        R: Send,
    {
        parts::install(self.registry(), op)
    }

    /// [`join`](crate::join) inside [`install`](Self::install).
    pub fn join<A, B, RA, RB>(&self, oper_a: A, oper_b: B) -> (RA, RB)
    where
        A: FnOnce() -> RA + Send,
        B: FnOnce() -> RB + Send,
        RA: Send,
        RB: Send,
    {
        self.install(|| crate::join(oper_a, oper_b))
    }

    /// [`scope`](crate::scope) inside [`install`](Self::install).
    pub fn scope<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&Scope<'scope>) -> R + Send,
        R: Send,
    {
        self.install(|| self.in_place_scope(op))
    }

    /// [`scope_fifo`](crate::scope_fifo) inside [`install`](Self::install).
    pub fn scope_fifo<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&ScopeFifo<'scope>) -> R + Send,
        R: Send,
    {
        self.install(|| self.in_place_scope_fifo(op))
    }

    /// Runs `op` on the calling thread, and the jobs that it spawns on this pool. See
    /// [`in_place_scope`](crate::in_place_scope).
    pub fn in_place_scope<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&Scope<'scope>) -> R,
    {
        Group::run(self.registry(), op)
    }

    /// Like [`in_place_scope`](Self::in_place_scope), with jobs run oldest first.
    pub fn in_place_scope_fifo<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&ScopeFifo<'scope>) -> R,
    {
        Group::run(self.registry(), op)
    }

    /// [`spawn`](crate::spawn) on this pool.
    pub fn spawn<OP>(&self, op: OP)
    where
        OP: FnOnce() + Send + 'static,
    {
        parts::spawn(self.registry(), None, Label::NONE, op);
    }

    /// [`spawn_fifo`](crate::spawn_fifo) on this pool.
    pub fn spawn_fifo<OP>(&self, op: OP)
    where
        OP: FnOnce() + Send + 'static,
    {
        parts::spawn(self.registry(), Some(Order::OldestFirst), Label::NONE, op);
    }

    /// [`spawn_on_node`](crate::spawn_on_node) on this pool.
    ///
    /// # Errors
    ///
    /// If no worker of this pool is at home on `node`.
    pub fn spawn_on_node<OP>(&self, node: usize, op: OP) -> Result<(), NoSuchNode<OP>>
    where
        OP: FnOnce() + Send + 'static,
    {
        spawn_on_node_in(self.registry(), node, op)
    }

    /// [`broadcast`](crate::broadcast) on this pool.
    pub fn broadcast<OP, R>(&self, op: OP) -> Vec<R>
    where
        OP: Fn(BroadcastContext<'_>) -> R + Sync,
        R: Send,
    {
        broadcast_in(self.registry(), op)
    }

    /// [`spawn_broadcast`](crate::spawn_broadcast) on this pool.
    pub fn spawn_broadcast<OP>(&self, op: OP)
    where
        OP: Fn(BroadcastContext<'_>) + Send + Sync + 'static,
    {
        spawn_broadcast_in(self.registry(), op);
    }

    /// The number of workers.
    pub fn current_num_threads(&self) -> usize {
        self.registry().num_threads()
    }

    /// [`current_thread_index`](crate::current_thread_index), or `None` outside this pool's jobs.
    pub fn current_thread_index(&self) -> Option<usize> {
        self.on_own_thread(Context::index)
    }

    /// Whether this thread has forked or spawned work that nobody has started, or `None` outside
    /// this pool's jobs. The answer may be out of date at once.
    pub fn current_thread_has_pending_tasks(&self) -> Option<bool> {
        self.on_own_thread(parts::has_pending)
    }

    /// [`yield_now`](crate::yield_now), or `None` outside this pool's jobs.
    pub fn yield_now(&self) -> Option<Yield> {
        self.on_own_thread(|thread| yield_on(thread, true))
    }

    /// [`yield_local`](crate::yield_local), or `None` outside this pool's jobs.
    pub fn yield_local(&self) -> Option<Yield> {
        self.on_own_thread(|thread| yield_on(thread, false))
    }

    /// What this pool has done since it was built.
    pub fn stats(&self) -> Stats {
        Stats::of(self.registry())
    }

    /// [`submit`](crate::submit) on this pool.
    pub fn submit<F, T>(&self, f: F) -> Task<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        submit_in(self.registry(), f)
    }

    /// [`spawn_future`](crate::spawn_future) on this pool.
    pub fn spawn_future<F>(&self, future: F) -> Task<F::Output>
    where
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        spawn_future_in(self.registry(), future)
    }

    /// Waits until every queued job, and all that those spawn, has run, and then for the pool's
    /// threads to end. A future that could still be woken counts as a job.
    ///
    /// Called from one of this pool's own jobs, it does not wait, like a drop.
    ///
    /// # Examples
    ///
    /// ```
    /// let pool = nearfork::ThreadPoolBuilder::new().build().unwrap();
    /// let task = pool.submit(|| 6 * 7);
    /// pool.shutdown();
    /// assert!(task.is_finished());
    /// ```
    pub fn shutdown(self) {
        let registry = Arc::clone(self.registry());
        drop(self);
        parts::await_end(&registry);
    }

    #[inline]
    pub(crate) fn registry(&self) -> &Arc<Registry> {
        self.registry.live()
    }

    fn on_own_thread<R>(&self, f: impl FnOnce(&Context) -> R) -> Option<R> {
        Context::with_current(|thread| thread.filter(|it| it.works_in(self.registry())).map(f))
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.registry().let_go();
    }
}

impl fmt::Debug for ThreadPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadPool")
            .field("num_threads", &self.current_num_threads())
            .finish_non_exhaustive()
    }
}
