//! Adaptors whose threads share a flag or a count, such as `take_any` and `while_some`. Which items
//! they pass depends on timing, not on the order of the input.
//!
//! Their flags and counters guard no other memory, so every access is relaxed.

use super::{adaptor, runs_of_inner_sink, splits_as};
use crate::iter::engine::{Position, Sink, Source, Stage, Wants, then_drop};
use crate::iter::plumbing::{Staged, indexed_methods};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use crate::scheduler::unwind::Cancellation;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::{iter, panic, thread};

adaptor! {
    /// The iterator of [`take_any`](ParallelIterator::take_any).
    pub struct TakeAny<I> { count: usize }
    impl[] Item = I::Item where []
    feed |this, sink, acc, at| {
        let left = AtomicUsize::new(this.count);
        let pass = |item| count_down(&left).then_some(item);
        this.base.feed_to(&Gate { pass, is_closed: || left.load(Relaxed) == 0, sink }, acc, at)
    };
}

adaptor! {
    /// The iterator of [`skip_any`](ParallelIterator::skip_any).
    pub struct SkipAny<I> { count: usize }
    impl[] Item = I::Item where []
    feed |this, sink, acc, at| {
        let left = AtomicUsize::new(this.count);
        this.base.filter(|_| !count_down(&left)).feed_to(sink, acc, at)
    };
}

/// Takes one from `left`, unless it is zero.
#[inline]
fn count_down(left: &AtomicUsize) -> bool {
    left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
}

adaptor! {
    /// The iterator of [`take_any_while`](ParallelIterator::take_any_while).
    pub struct TakeAnyWhile<I, P> { predicate: P }
    impl[] Item = I::Item where [P: Fn(&I::Item) -> bool + Sync + Send]
    feed |this, sink, acc, at| {
        this.base.map(|item| Some(item).filter(&this.predicate)).while_some().feed_to(sink, acc, at)
    };
}

adaptor! {
    /// The iterator of [`skip_any_while`](ParallelIterator::skip_any_while).
    pub struct SkipAnyWhile<I, P> { predicate: P }
    impl[] Item = I::Item where [P: Fn(&I::Item) -> bool + Sync + Send]
    feed |this, sink, acc, at| {
        let open = AtomicBool::new(false);
        let keep = |item: &I::Item| {
            open.load(Relaxed) || {
                let opens = !(this.predicate)(item);
                if opens {
                    open.store(true, Relaxed);
                }
                opens
            }
        };
        this.base.filter(keep).feed_to(sink, acc, at)
    };
}

adaptor! {
    /// The iterator of [`while_some`](ParallelIterator::while_some).
    pub struct WhileSome<I> {}
    impl[T] Item = T where [I: ParallelIterator<Item = Option<T>>, T: Send]
    feed |this, sink, acc, at| {
        let closed = AtomicBool::new(false);
        let pass = |item: Option<T>| {
            if item.is_none() {
                closed.store(true, Relaxed);
            }
            item
        };
        this.base.feed_to(&Gate { pass, is_closed: || closed.load(Relaxed), sink }, acc, at)
    };
}

adaptor! {
    /// The iterator of [`panic_fuse`](ParallelIterator::panic_fuse).
    pub struct PanicFuse<I> {}
    impl[] Item = I::Item where []
    feed |this, sink, acc, at| {
        this.base.feed_to(&Gate { pass: Some, is_closed: || at.is_abandoned(), sink }, acc, at)
    };
    drive |this, base| {
        this.base.drive_unindexed(Staged { stage: &Fuse(&AtomicBool::new(false)), base })
    };
    {
        fn opt_len(&self) -> Option<usize> {
            self.base.opt_len()
        }
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for PanicFuse<I> {
    fn len(&self) -> usize {
        self.base.len()
    }

    indexed_methods!(|this, callback| I::__with_piece(this.base, callback));

    splits_as!(I);
}

/// Stops all the folders of another crate's consumer once one has panicked. Each holds a copy.
struct Fuse<'a>(&'a AtomicBool);

impl Drop for Fuse<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Relaxed);
    }
}

impl<'a, T> Stage<T> for Fuse<'a> {
    type Out = T;
    type State = Option<Fuse<'a>>;

    fn new_state(&self) -> Self::State {
        // A loop that a destructor runs during unwinding would otherwise count as having panicked.
        (!thread::panicking()).then(|| Fuse(self.0))
    }

    /// A folder that ended early might panic over its missing items, and so hide the cause. So it
    /// unwinds as cancelled work does, which yields to any panic.
    #[inline]
    fn apply(&self, _: &mut Self::State, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        all.inspect(|_| {
            if self.0.load(Relaxed) {
                panic::resume_unwind(Box::new(Cancellation));
            }
        })
    }
}

/// Lets items through until it is closed. `pass` may refuse an item only by closing it.
struct Gate<'a, P, C, S> {
    pass: P,
    is_closed: C,
    sink: &'a S,
}

impl<T, U, P, C, S> Sink<T> for Gate<'_, P, C, S>
where
    P: Fn(T) -> Option<U> + Sync,
    C: Fn() -> bool + Sync,
    S: Sink<U>,
{
    runs_of_inner_sink!(S, without is_full);

    const WANTS: Wants = Wants { may_fill: true, ..S::WANTS };

    #[inline]
    fn feed(&self, acc: S::Acc, mut items: impl Iterator<Item = T>, at: &Position<'_>) -> S::Acc {
        let next = || if (self.is_closed)() { None } else { (self.pass)(items.next()?) };
        let acc = self.sink.feed(acc, iter::from_fn(next), at);
        then_drop(acc, items)
    }

    #[inline]
    fn is_full(&self, acc: Option<&S::Acc>, at: &Position<'_>) -> bool {
        (self.is_closed)() || self.sink.is_full(acc, at)
    }
}
