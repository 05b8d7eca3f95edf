//! Scopes: any number of jobs that may borrow from the caller.

use super::broadcast::BroadcastContext;
use crate::scheduler::parts::{Group, Order, group_handle, scoped, with_context};
use std::fmt;

group_handle! {
    /// Spawns jobs that end before their [`scope`] call returns.
    Scope
}

group_handle! {
    /// Spawns jobs that end before their [`scope_fifo`] call returns.
    ScopeFifo
}

/// Runs `op`, which may spawn jobs that borrow local data, and waits for all of them.
///
/// Each thread runs the jobs that it spawned newest first, and idle threads take the oldest. While
/// the caller waits it runs only this scope's jobs, what they fork and, if it is a worker,
/// `broadcast` jobs. For a fixed number of branches, [`join`](crate::join) is cheaper.
///
/// # Examples
///
/// ```
/// let mut lengths = [0; 3];
/// nearfork::scope(|scope| {
///     for (length, word) in lengths.iter_mut().zip(["near", "fork", "join!"]) {
///         scope.spawn(move |_| *length = word.len());
///     }
/// });
/// assert_eq!(lengths, [4, 4, 5]);
/// ```
///
/// # Panics
///
/// Every spawned job runs, whatever panics. Afterwards the panic of `op` is resumed or, failing
/// that, the first of the jobs'.
pub fn scope<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&Scope<'scope>) -> R + Send,
    R: Send,
{
    scoped(op)
}

/// Like [`scope`], but each thread runs the jobs that it spawned oldest first.
///
/// # Examples
///
/// ```
/// let order = &std::sync::Mutex::new(Vec::new());
/// let pool = nearfork::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
/// pool.install(|| nearfork::scope_fifo(|scope| {
///     (0..3).for_each(|job| scope.spawn_fifo(move |_| order.lock().unwrap().push(job)));
/// }));
/// assert_eq!(*order.lock().unwrap(), [0, 1, 2]);
/// ```
pub fn scope_fifo<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&ScopeFifo<'scope>) -> R + Send,
    R: Send,
{
    scoped(op)
}

/// Like [`scope`], but `op` always stays on the calling thread, so it need not be `Send`.
///
/// Called from outside the pool, `op` is not a job and does not count among the pool's threads, so
/// it may block until one of its jobs has run.
///
/// # Examples
///
/// ```
/// let (sender, receiver) = std::sync::mpsc::channel();
/// let answer = nearfork::in_place_scope(|scope| {
///     scope.spawn(move |_| sender.send(42).unwrap());
///     std::rc::Rc::new(receiver.recv().unwrap())
/// });
/// assert_eq!(*answer, 42);
/// ```
pub fn in_place_scope<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&Scope<'scope>) -> R,
{
    with_context(|thread| Group::run(&thread.registry, op))
}

/// Like [`scope_fifo`], but `op` stays on the calling thread, as in [`in_place_scope`].
pub fn in_place_scope_fifo<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&ScopeFifo<'scope>) -> R,
{
    with_context(|thread| Group::run(&thread.registry, op))
}

macro_rules! scope_methods {
    ($name:ident, $spawn:ident, $order:expr) => {
        impl<'scope> $name<'scope> {
            /// Queues a job that runs before the scope ends. It gets the scope, to spawn more.
            #[inline]
            pub fn $spawn<BODY>(&self, body: BODY)
            where
                BODY: FnOnce(&$name<'scope>) + Send + 'scope,
            {
                self.0.spawn($order, body);
            }

            /// Runs `body` once on every worker of the pool before the scope ends.
            pub fn spawn_broadcast<BODY>(&self, body: BODY)
            where
                BODY: Fn(&$name<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope,
            {
                let workers = self.0.registry().num_threads();
                self.0.spawn_broadcast(move |scope, index| {
                    body(scope, BroadcastContext::new(index, workers));
                });
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("num_threads", &self.0.registry().num_threads())
                    .finish_non_exhaustive()
            }
        }
    };
}

scope_methods!(Scope, spawn, Order::NewestFirst);
scope_methods!(ScopeFifo, spawn_fifo, Order::OldestFirst);
