//! Running one pending job in the middle of another.

use crate::scheduler::parts::{Context, run_one};

/// What [`yield_now`] or [`yield_local`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    /// A job was run.
    Executed,
    /// No job was found.
    Idle,
}

pub(super) fn yield_on(thread: &Context, anywhere: bool) -> Yield {
    if !thread.is_sequential() && run_one(thread, anywhere) { Yield::Executed } else { Yield::Idle }
}

/// Runs one pending job of the current pool, if there is one: this thread's newest, or else
/// another thread's. Returns `None` outside a job.
///
/// Unlike the wait in a `join` or scope, this may run any job, however unrelated to the caller, so
/// hold no lock that such a job might want.
///
/// # Examples
///
/// ```
/// let pool = nearfork::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
/// pool.install(|| {
///     nearfork::spawn(|| println!("runs during the yield"));
///     assert_eq!(nearfork::yield_now(), Some(nearfork::Yield::Executed));
/// });
/// ```
pub fn yield_now() -> Option<Yield> {
    Context::with_inside(|thread| yield_on(thread, true))
}

/// Like [`yield_now`], but runs only a job that this thread itself forked, spawned or was sent.
pub fn yield_local() -> Option<Yield> {
    Context::with_inside(|thread| yield_on(thread, false))
}
