//! Starting a loop, and forking it into runs.

use super::erased::{self, Arm};
use super::{Position, Sink};
use crate::iter::ParallelIterator;
use crate::scheduler::Site;
use std::mem::replace;

/// Keeps other crates, which cannot name it, from calling a hidden function.
#[derive(Debug)]
pub struct Private;

/// Anything that can push its items into a sink.
pub trait Source<T>: Send {
    /// The number of items, if it is known.
    fn known_len(&self) -> Option<usize>;

    /// Feeds every item to `sink`, continuing the run that `acc` belongs to.
    fn feed_to<S: Sink<T>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc;

    /// Is `feed_to` in a loop for which another crate has claimed a length.
    #[inline]
    fn feed_by_index<S: Sink<T>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc
    where
        Self: Sized,
    {
        self.feed_to(sink, acc, at)
    }
}

impl<I: ParallelIterator> Source<I::Item> for I {
    #[inline(always)]
    fn known_len(&self) -> Option<usize> {
        self.opt_len()
    }

    #[inline(always)]
    fn feed_to<S: Sink<I::Item>>(self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        I::__feed(self, sink, acc, at)
    }
}

/// Runs a whole loop.
#[inline]
pub(crate) fn run<T, S: Sink<T>>(source: impl Source<T>, sink: &S) -> S::Out {
    // Written out, since calling `enter` would give every loop two more functions to compile.
    let len = source.known_len();
    let mut call = Arm::Pending(source);
    let mut whole = |at: &Position<'_>| {
        if let Arm::Pending(source) = replace(&mut call, Arm::Gone) {
            call = Arm::Done(sink.finish(source.feed_to(sink, sink.start(at), at), at));
        }
    };
    erased::enter(len, Site::of(&whole), &mut whole);
    let Arm::Done(out) = call else { erased::never_ran() };
    out
}

/// Runs a loop, of `len` items if that is known, as a job. `body` is given the root position.
#[inline]
pub(crate) fn enter<R: Send>(
    len: Option<usize>,
    body: impl FnOnce(&Position<'_>) -> R + Send,
) -> R {
    let mut call = Arm::Pending(body);
    let mut whole = |at: &Position<'_>| {
        if let Arm::Pending(body) = replace(&mut call, Arm::Gone) {
            call = Arm::Done(body(at));
        }
    };
    erased::enter(len, Site::of(&whole), &mut whole);
    let Arm::Done(out) = call else { erased::never_ran() };
    out
}

/// Runs `body` with an accumulator of its own, as a thief must.
pub(crate) fn new_run<T, S: Sink<T>>(
    sink: &S,
    at: &Position<'_>,
    body: impl FnOnce(S::Acc) -> S::Acc,
) -> S::Out {
    at.guard(|| sink.finish(body(sink.start(at)), at))
}

/// Runs `left` while `right`, which lies at `right_at`, is on offer to thieves.
///
/// A thief takes `right` and passes it to `steal`, and its run is appended to the left one's. If
/// nobody came, `right` is still there.
#[inline(always)]
pub(crate) fn fork<T, S: Sink<T>, R: Send>(
    sink: &S,
    left: impl FnOnce() -> S::Acc,
    right: &mut Option<R>,
    right_at: &Position<'_>,
    steal: impl Fn(R) -> S::Out + Sync,
) -> S::Acc {
    let (mut first, mut stolen) = (Arm::Pending(left), None);
    erased::fork(
        &mut |wanted| {
            if let Arm::Pending(left) = replace(&mut first, Arm::Gone)
                && wanted
            {
                first = Arm::Done(left());
            }
        },
        &mut |wanted| {
            stolen = match right.take() {
                Some(right) if wanted => Some(steal(right)),
                _ => None,
            }
        },
    );
    let Arm::Done(acc) = first else { erased::never_ran() };
    let Some(out) = stolen else { return acc };
    let guard = right_at.enter();
    let acc = sink.append(acc, out, right_at);
    guard.leave();
    acc
}
