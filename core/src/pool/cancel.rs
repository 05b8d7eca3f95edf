//! Stopping parallel work from outside it.

use crate::scheduler::parts::{Signal, cancel_scope, cancellable};
use crate::scheduler::unwind::{Cancellation, catch, discard};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{error, fmt};

/// Cancels the work inside [`run`](Self::run), on request or at a deadline. Clones share one state.
///
/// # Examples
///
/// ```
/// use nearfork::prelude::*;
/// use nearfork::CancelToken;
/// use std::time::Duration;
///
/// let token = CancelToken::with_timeout(Duration::from_millis(10));
/// let search = token.run(|| (0..u64::MAX).into_par_iter().map(std::hint::black_box).max());
/// assert!(search.is_err());
/// ```
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<Signal>);

impl CancelToken {
    /// A token that only [`cancel`](Self::cancel) cancels.
    pub fn new() -> Self {
        Self::default()
    }

    /// A token that also counts as cancelled from `deadline` on. No timer is involved.
    pub fn with_deadline(deadline: Instant) -> Self {
        Self(Arc::new(Signal::new(Some(deadline))))
    }

    /// A token whose deadline is `timeout` from now.
    pub fn with_timeout(timeout: Duration) -> Self {
        Self(Arc::new(Signal::new(Instant::now().checked_add(timeout))))
    }

    /// Cancels the token for good. It returns at once; the work stops shortly after.
    pub fn cancel(&self) {
        self.0.raise();
    }

    /// Whether the token has been cancelled or its deadline has passed.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_raised()
    }

    /// Runs `f` on this thread. Loops, scopes, pipelines and `install`s inside it, however deeply
    /// nested and on whichever thread, start no more work once the token is cancelled.
    ///
    /// Cancelled work unwinds to this call, silently but otherwise like a panic, so that no code
    /// ever sees half a result: destructors run, and a held `std::sync::Mutex` is poisoned. A running
    /// item is never interrupted, and `join` checks nothing; both can poll [`is_cancelled`]. With
    /// `panic = "abort"` polling is the only way to stop early. Detached jobs inherit nothing.
    ///
    /// # Errors
    ///
    /// [`Cancelled`] if, by the time `f` ends, this token or that of an enclosing `run` is cancelled.
    /// If one is from the start, `f` is not called.
    pub fn run<R>(&self, f: impl FnOnce() -> R) -> Result<R, Cancelled> {
        cancellable(Arc::clone(&self.0), |scope| {
            if scope.is_cancelled() {
                return Err(Cancelled);
            }
            match catch(f) {
                Ok(result) if !scope.is_cancelled() => return Ok(result),
                Err(payload) if !payload.is::<Cancellation>() => std::panic::resume_unwind(payload),
                outcome => discard(outcome),
            }
            Err(Cancelled)
        })
    }
}

/// Whether the running code is inside a [`CancelToken::run`] that has been cancelled.
///
/// A long item or a recursion can return early with any value: `run` discards it.
///
/// # Examples
///
/// ```
/// let token = nearfork::CancelToken::new();
/// let outcome = token.run(|| {
///     nearfork::join(|| token.cancel(), || while !nearfork::is_cancelled() {});
/// });
/// assert!(outcome.is_err());
/// ```
pub fn is_cancelled() -> bool {
    cancel_scope().is_some_and(|scope| scope.is_cancelled())
}

/// The error of work that was cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the work was cancelled")
    }
}

impl error::Error for Cancelled {}
