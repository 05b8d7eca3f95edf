//! Building batches from borrowed data while a callback uses earlier ones.

use nearfork_core::__internal::is_sequential;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Gives `consume` what `make` returns for each number below `len`, in order and on this thread, with
/// up to `window` results in the making. A panic of `make` comes in place of its result.
///
/// A pipeline serves its sink for as long as results are ready, so a slow sink would empty the window
/// before anything new starts. Hence the sink only collects, and the source consumes: one result, for
/// the number that takes its place. Numbers from `len` on make nothing, and draw out the last results.
pub(in crate::batch) fn lend<T: Send, B>(
    len: usize,
    window: usize,
    make: impl Fn(usize) -> T + Sync,
    mut consume: impl FnMut(T) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let window = window.min(len).max(1);
    // A sequential pipeline holds one item whatever its window, but a profile must be told the window.
    let lag = if is_sequential() { 1 } else { window };
    let (ready, mut outcome) = (RefCell::new(VecDeque::new()), ControlFlow::Continue(()));
    // It guards no data, so it needs no ordering.
    let has_stopped = AtomicBool::new(false);
    let source = (0..len.saturating_add(lag)).take_while(|&number| {
        if number >= lag {
            let oldest: std::thread::Result<T> =
                ready.borrow_mut().pop_front().expect("the window has room");
            outcome = consume(oldest.unwrap_or_else(|payload| resume_unwind(payload)));
        }
        if outcome.is_break() {
            has_stopped.store(true, Relaxed);
        }
        outcome.is_continue()
    });
    let map = |number| {
        let is_wanted = number < len && !has_stopped.load(Relaxed);
        is_wanted.then(|| catch_unwind(AssertUnwindSafe(|| make(number))))
    };
    let ControlFlow::Continue(()) = crate::pipeline(source, window, map, |result| {
        ready.borrow_mut().extend(result);
        ControlFlow::<Infallible>::Continue(())
    });
    outcome
}
