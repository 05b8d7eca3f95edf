//! The cancellation that a job inherits from the calls around it.

use super::sync::Arc;
use super::thread::Thread;
use super::unwind::Cancellation;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// What all clones of one token share.
#[derive(Debug, Default)]
pub(crate) struct Signal {
    cancelled: AtomicBool,
    pub(crate) deadline: Option<Instant>,
}

impl Signal {
    pub(crate) fn new(deadline: Option<Instant>) -> Self {
        Self { cancelled: AtomicBool::new(false), deadline }
    }

    pub(crate) fn raise(&self) {
        // Pairs with `is_raised`: whoever sees the cancellation sees what came before it.
        self.cancelled.store(true, Ordering::Release);
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.cancelled.load(Ordering::Acquire)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// The signals that can cancel a job, innermost first.
#[derive(Debug)]
pub struct Watch {
    signal: Arc<Signal>,
    outer: Option<Arc<Watch>>,
}

impl Watch {
    /// The watch of the running job.
    #[inline]
    pub(crate) fn current() -> Option<Arc<Self>> {
        Thread::with_current(|thread| thread?.with_lineage(|node| node?.heritage.watch.clone()))
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        let mut watches = std::iter::successors(Some(self), |watch| watch.outer.as_deref());
        watches.any(|watch| watch.signal.is_raised())
    }

    /// Abandons the running job if it is cancelled. It unwinds, since a loop that returned early
    /// would hand a wrong result to the code after it.
    pub fn check(&self) {
        if cfg!(panic = "unwind") && self.is_cancelled() && !std::thread::panicking() {
            std::panic::resume_unwind(Box::new(Cancellation));
        }
    }

    /// Runs `f`, and all that descends from it, under `signal` as well as the current watch.
    pub(crate) fn add<R>(signal: Arc<Signal>, f: impl FnOnce(&Self) -> R) -> R {
        let watch = Arc::new(Self { signal, outer: Self::current() });
        Self::under(Some(Arc::clone(&watch)), || f(&watch))
    }

    /// Calls `f` with the watch that it should obey. A destructor that runs during unwinding obeys
    /// none, nor do its helpers: a second unwinding would abort.
    pub(super) fn obey(f: &mut dyn FnMut(Option<&Self>)) {
        match Self::current() {
            Some(_) if std::thread::panicking() => Self::under(None, || f(None)),
            watch => f(watch.as_deref()),
        }
    }

    /// Runs `f` as if it were detached from the running job's cancellation.
    pub(crate) fn ignore(f: impl FnOnce()) {
        if Self::current().is_some() { Self::under(None, f) } else { f() }
    }

    fn under<R>(watch: Option<Arc<Self>>, f: impl FnOnce() -> R) -> R {
        Thread::with_any(|thread| {
            let node = thread.new_node_with(|heritage| heritage.watch = watch);
            thread.in_segment(Some(node), thread.is_sequential(), f)
        })
    }
}
