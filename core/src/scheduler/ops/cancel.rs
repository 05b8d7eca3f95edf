//! Running code under a `CancelToken`, and shielding code such as a detached job from one.

use super::global::with_context;
use crate::scheduler::job::{CancelScope, Heritage, Signal};
use crate::scheduler::sys::Arc;
use crate::scheduler::worker::Context;

/// The cancellation of the running job.
#[inline]
pub fn cancel_scope() -> Option<Arc<CancelScope>> {
    Context::with_current(|cx| cx?.heritage().cancel)
}

/// Runs `f`, and all that descends from it, under `signal` as well as the current cancellation.
pub fn cancellable<R>(signal: Arc<Signal>, f: impl FnOnce(&CancelScope) -> R) -> R {
    let scope = CancelScope::new(signal, cancel_scope());
    under(Some(Arc::clone(&scope)), || f(&scope))
}

/// Runs `f` as if it were detached from the running job's cancellation.
pub fn uncancellable(f: impl FnOnce()) {
    if cancel_scope().is_some() { under(None, f) } else { f() }
}

/// Calls `f` with the cancellation that it should obey. A destructor that runs during unwinding
/// obeys none, nor do its helpers: a second unwinding would abort.
pub(super) fn obey_cancellation(f: &mut dyn FnMut(Option<&CancelScope>)) {
    match cancel_scope() {
        Some(_) if std::thread::panicking() => under(None, || f(None)),
        scope => f(scope.as_deref()),
    }
}

fn under<R>(cancel: Option<Arc<CancelScope>>, f: impl FnOnce() -> R) -> R {
    with_context(|cx| {
        let latch = cx.new_latch(|heritage| Heritage { cancel, ..heritage });
        cx.in_segment(Some(latch), cx.is_sequential(), f)
    })
}
