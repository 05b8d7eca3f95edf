//! Prefix scans.
//!
//! In the first pass each thread scans the stretch of adjacent items that it started with or stole,
//! as if nothing came before it. The second pass combines each later stretch with the total of
//! those to its left. The leftmost is already right, so a loop from which nothing was stolen does
//! just the serial loop's work.

use super::engine::{Position, Sink, Source, Wants, drive_indexed};
use super::plumbing::unindexed_methods;
use super::{
    IndexedParallelIterator, IntoParallelIterator, IntoParallelRefMutIterator, ParallelIterator,
};
use crate::scheduler;
use std::borrow::BorrowMut;
use std::sync::{Mutex, PoisonError};
use std::{iter, mem};

/// A slice is scanned in windows of this many bytes for each thread, so that the second pass finds
/// a window in the cache.
const WINDOW_BYTES: usize = 4 << 20;

/// With nobody to steal, blocks end only to notice a cancellation.
const UNSHARED_BLOCK: usize = 1 << 14;

/// Prefix scans of a slice, in place. The operator must be associative, but need not commute.
///
/// Floating-point results depend on how the work was shared. For the same bits on any number of
/// threads, scan a [`deterministic`](IndexedParallelIterator::deterministic) iterator.
pub trait ParallelScan<T: Clone + Send + Sync>: sealed::Slice {
    /// Replaces each element by the total of the elements up to and including it.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mut records = [3, 1, 4, 1, 5];
    /// records.par_scan_inclusive(|a, b| *a.max(b));
    /// assert_eq!(records, [3, 3, 4, 4, 5]);
    /// ```
    fn par_scan_inclusive<OP: Fn(&T, &T) -> T + Sync + Send>(&mut self, op: OP);

    /// Replaces each element by the total of `init` and the elements before it, and returns the
    /// total of them all.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mut sizes = [4, 2, 5];
    /// let end = sizes.par_scan_exclusive(100, |a, b| a + b);
    /// assert_eq!((sizes, end), ([100, 104, 106], 111));
    /// ```
    fn par_scan_exclusive<OP: Fn(&T, &T) -> T + Sync + Send>(&mut self, init: T, op: OP) -> T;
}

mod sealed {
    pub trait Slice {}
    impl<T> Slice for [T] {}
}

impl<T: Clone + Send + Sync> ParallelScan<T> for [T] {
    fn par_scan_inclusive<OP: Fn(&T, &T) -> T + Sync + Send>(&mut self, op: OP) {
        in_place::<false, T>(self, None, op);
    }

    fn par_scan_exclusive<OP: Fn(&T, &T) -> T + Sync + Send>(&mut self, init: T, op: OP) -> T {
        in_place::<true, T>(self, Some(init), op).expect("`init` counts towards the total")
    }
}

fn in_place<const EXCLUSIVE: bool, T: Clone + Send + Sync>(
    values: &mut [T],
    init: Option<T>,
    op: impl Fn(&T, &T) -> T + Sync,
) -> Option<T> {
    let threads = crate::current_num_threads();
    if threads == 1 {
        return alone::<EXCLUSIVE, T>(values, init, &op);
    }
    let window = (WINDOW_BYTES / size_of::<T>().max(1)).max(1024).saturating_mul(threads);
    values.chunks_mut(window).fold(init, |init, window| {
        let scan = Scan::<EXCLUSIVE, _, _> { op: &op, stretches: Mutex::default() };
        FirstPass { base: window.par_iter_mut(), init, scan: &scan }.for_each(drop);
        scan.second_pass(window)
    })
}

/// The serial loop, for a pool of one thread. It is so fast that the engine's blocks and forks
/// would slow it measurably.
fn alone<const EXCLUSIVE: bool, T: Clone + Send>(
    values: &mut [T],
    init: Option<T>,
    op: &(impl Fn(&T, &T) -> T + Sync),
) -> Option<T> {
    scheduler::enter(None, |watch| {
        let (mut total, values) = match init {
            Some(init) => (init, values),
            None => values.split_first_mut().map(|(first, rest)| (first.clone(), rest))?,
        };
        for block in values.chunks_mut(UNSHARED_BLOCK) {
            watch.inspect(|watch| watch.check());
            for value in block {
                step::<EXCLUSIVE, T>(op, &mut total, value);
            }
        }
        Some(total)
    })
}

/// Adds `value` to `total`, and replaces it by its result.
#[inline]
fn step<const EXCLUSIVE: bool, T: Clone>(op: &impl Fn(&T, &T) -> T, total: &mut T, value: &mut T) {
    let before = mem::replace(total, op(total, value));
    *value = if EXCLUSIVE { before } else { total.clone() };
}

pub(super) fn into_vec<const EXCLUSIVE: bool, T: Clone + Send + Sync>(
    base: impl IndexedParallelIterator<Item = T>,
    init: Option<T>,
    op: impl Fn(&T, &T) -> T + Sync,
) -> Vec<T> {
    let scan = Scan::<EXCLUSIVE, _, _> { op, stretches: Mutex::default() };
    let mut values: Vec<T> = FirstPass { base, init, scan: &scan }.collect();
    scan.second_pass(&mut values);
    values
}

/// Adjacent items that were scanned together.
struct Stretch<T> {
    start: usize,
    /// Whether the total includes `init`. Such a stretch may have no items, and so share its start.
    has_init: bool,
    total: T,
}

struct Scan<const EXCLUSIVE: bool, T, OP> {
    op: OP,
    stretches: Mutex<Vec<Stretch<T>>>,
}

impl<const EXCLUSIVE: bool, T: Clone + Send + Sync, OP: Fn(&T, &T) -> T + Sync>
    Scan<EXCLUSIVE, T, OP>
{
    fn close(&self, stretch: Option<Stretch<T>>) {
        self.stretches.lock().unwrap_or_else(PoisonError::into_inner).extend(stretch);
    }

    /// Completes the results of the first pass, and returns the grand total.
    fn second_pass(self, values: &mut [T]) -> Option<T> {
        let (op, stretches) = (self.op, self.stretches);
        let mut stretches = stretches.into_inner().unwrap_or_else(PoisonError::into_inner);
        stretches.sort_unstable_by_key(|stretch| (stretch.start, !stretch.has_init));
        let mut stretches = stretches.into_iter().peekable();
        let mut total = stretches.next()?.total;
        let Some(second) = stretches.peek() else { return Some(total) };

        let (mut rest, mut unfinished) = (&mut values[second.start..], Vec::new());
        while let Some(stretch) = stretches.next() {
            let len = stretches.peek().map_or(rest.len(), |next| next.start - stretch.start);
            let own;
            (own, rest) = rest.split_at_mut(len);
            let through = op(&total, &stretch.total);
            unfinished.push((mem::replace(&mut total, through), own));
        }
        unfinished.into_par_iter().for_each(|(before, own)| {
            // The first value of an exclusive stretch had nothing to stand for until now.
            let (first, others) = own.split_at_mut(usize::from(EXCLUSIVE));
            first.fill(before.clone());
            // A run's own copy cannot alias the values, so the loop is vectorised.
            let complete = |before: T, value: &mut T| {
                *value = op(&before, value);
                before
            };
            others.par_iter_mut().fold(|| before.clone(), complete).for_each(drop);
        });
        Some(total)
    }
}

/// Yields the items of `base`, each a value or a reference to one, scanned within its stretch.
struct FirstPass<'a, const EXCLUSIVE: bool, I, T, OP> {
    base: I,
    init: Option<T>,
    scan: &'a Scan<EXCLUSIVE, T, OP>,
}

impl<const EXCLUSIVE: bool, I, T, OP> ParallelIterator for FirstPass<'_, EXCLUSIVE, I, T, OP>
where
    I: IndexedParallelIterator<Item: BorrowMut<T>>,
    T: Clone + Send + Sync,
    OP: Fn(&T, &T) -> T + Sync,
{
    type Item = I::Item;

    fn __feed<S: Sink<I::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let first = this.init.map(|total| Stretch { start: 0, has_init: true, total });
        let (scanning, acc) = (&Scanning { scan: this.scan, sink }, (first, acc));
        // A stretch must know its indices.
        let (last, acc) = match this.base.opt_len() {
            Some(_) => this.base.feed_to(scanning, acc, at),
            None => drive_indexed(this.base, scanning, acc, at),
        };
        this.scan.close(last);
        acc
    }

    unindexed_methods!();

    fn opt_len(&self) -> Option<usize> {
        Some(self.base.len())
    }
}

struct Scanning<'a, const EXCLUSIVE: bool, T, OP, S> {
    scan: &'a Scan<EXCLUSIVE, T, OP>,
    sink: &'a S,
}

impl<const EXCLUSIVE: bool, V, T, OP, S> Sink<V> for Scanning<'_, EXCLUSIVE, T, OP, S>
where
    V: BorrowMut<T>,
    T: Clone + Send + Sync,
    OP: Fn(&T, &T) -> T + Sync,
    S: Sink<V>,
{
    type Acc = (Option<Stretch<T>>, S::Acc);
    type Out = S::Out;

    const WANTS: Wants = Wants::INDICES;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (None, self.sink.start(at))
    }

    #[inline]
    fn feed(
        &self,
        (open, mut acc): Self::Acc,
        mut items: impl Iterator<Item = V>,
        at: &Position<'_>,
    ) -> Self::Acc {
        let Stretch { start, has_init, mut total } = match open {
            Some(stretch) => stretch,
            None => {
                let Some(first) = items.next() else { return (None, acc) };
                let total = T::clone(first.borrow());
                acc = self.sink.feed(acc, iter::once(first), at);
                Stretch { start: at.indices().start, has_init: false, total }
            }
        };
        let scanned = items.map(|mut item| {
            step::<EXCLUSIVE, T>(&self.scan.op, &mut total, item.borrow_mut());
            item
        });
        let acc = self.sink.feed(acc, scanned, at);
        (Some(Stretch { start, has_init, total }), acc)
    }

    fn finish(&self, (open, acc): Self::Acc, at: &Position<'_>) -> S::Out {
        self.scan.close(open);
        self.sink.finish(acc, at)
    }

    fn reopen(&self, out: Self::Out) -> Self::Acc {
        (None, self.sink.reopen(out))
    }

    fn append(&self, (open, acc): Self::Acc, right: S::Out, at: &Position<'_>) -> Self::Acc {
        self.scan.close(open);
        (None, self.sink.append(acc, right, at))
    }
}
