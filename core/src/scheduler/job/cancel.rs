//! The cancellation that a job inherits from the calls around it.

use crate::scheduler::sys::{Acquire, Arc, AtomicBool, Cancellation, Release};
use std::time::Instant;

/// The state that all clones of one `CancelToken` share.
#[derive(Debug, Default)]
pub struct Signal {
    cancelled: AtomicBool,
    deadline: Option<Instant>,
}

impl Signal {
    pub fn new(deadline: Option<Instant>) -> Self {
        Self { cancelled: AtomicBool::new(false), deadline }
    }

    pub fn raise(&self) {
        // Pairs with `is_raised`: whoever sees the cancellation sees what came before it.
        self.cancelled.store(true, Release);
    }

    pub fn is_raised(&self) -> bool {
        self.cancelled.load(Acquire) || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}

/// The signals that can cancel a job, innermost first.
#[derive(Debug)]
pub struct CancelScope {
    signal: Arc<Signal>,
    outer: Option<Arc<Self>>,
}

impl CancelScope {
    pub(crate) fn new(signal: Arc<Signal>, outer: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { signal, outer })
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.outer.as_deref());
        scopes.any(|scope| scope.signal.is_raised())
    }

    /// Abandons the running job if it is cancelled. It unwinds, since a loop that returned early
    /// would hand a wrong result to the code after it.
    pub fn check(&self) {
        if cfg!(panic = "unwind") && self.is_cancelled() && !std::thread::panicking() {
            std::panic::resume_unwind(Box::new(Cancellation));
        }
    }
}
