//! `ParallelIterator`: the methods of every parallel iterator.

use super::adaptors::*;
use super::engine::{self, Position, Sink, then_drop};
use super::plumbing::{UnindexedConsumer, feed_through_plumbing};
use super::sinks::*;
use super::{Either, FromParallelIterator, IntoParallelIterator, ParallelExtend, collect};
use std::cmp::Ordering;
use std::collections::LinkedList;
use std::iter::{Product, Sum};
use std::marker::PhantomData;
use std::mem::needs_drop;

/// An iterator whose items are processed by many threads.
///
/// Closures run in no particular order, but results are combined in the order of the items:
/// `collect` keeps that order and `reduce` needs no commutativity. A thread runs adjacent items in
/// *blocks*, usually of a few microseconds. If a closure panics, no new block starts, and the panic
/// is resumed in the caller.
///
/// Other crates implement this trait through [`plumbing`](super::plumbing).
pub trait ParallelIterator: Sized + Send {
    /// The type of the items.
    type Item: Send;

    /// Gives the items to `consumer`. It is for the authors of iterators: see
    /// [`plumbing`](super::plumbing).
    fn drive_unindexed<C>(self, consumer: C) -> C::Result
    where
        C: UnindexedConsumer<Self::Item>;

    // The hidden functions take no `self`, so that they clash with no method of another trait, and
    // take types that other crates can neither make nor name.

    /// Feeds every item to `sink`, continuing the run that `acc` belongs to.
    #[doc(hidden)]
    #[inline]
    fn __feed<S: Sink<Self::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        feed_through_plumbing(this, sink, acc, at)
    }

    /// Runs the loop and keeps its items, however many there are.
    #[doc(hidden)]
    fn __into_buffers(this: Self, _: engine::Private) -> collect::Buffers<Self::Item> {
        collect::Buffers::of_all(this)
    }

    /// The number of items, if it is known without running the iterator.
    ///
    /// An iterator that returns `Some` must yield that many, and split its consumer only by index.
    fn opt_len(&self) -> Option<usize> {
        None
    }

    /// Calls `op` on each item.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mut levels = [1, 5, 9];
    /// levels.par_iter_mut().for_each(|level| *level *= 10);
    /// assert_eq!(levels, [10, 50, 90]);
    /// ```
    fn for_each<OP: Fn(Self::Item) + Sync + Send>(self, op: OP) {
        engine::run(self, &Aggregate::new(|| (), |(), item| op(item), |(), ()| ()));
    }

    /// Calls `op` on each item, with a clone of `init` as in [`map_with`](Self::map_with).
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let (outbox, inbox) = std::sync::mpsc::channel();
    /// (1..4).into_par_iter().for_each_with(outbox, |outbox, n| outbox.send(n * n).unwrap());
    /// assert_eq!(inbox.iter().sum::<i32>(), 14);
    /// ```
    fn for_each_with<OP, T>(self, init: T, op: OP)
    where
        OP: Fn(&mut T, Self::Item) + Sync + Send,
        T: Send + Clone,
    {
        self.map_with(init, op).collect()
    }

    /// Calls `op` on each item, with scratch state as in [`map_init`](Self::map_init).
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mut rows = [[1, 2], [3, 4]];
    /// rows.par_iter_mut().for_each_init(Vec::new, |before, row| {
    ///     row[..].clone_into(before);
    ///     *row = [before[0] + before[1], before[0] - before[1]];
    /// });
    /// assert_eq!(rows, [[3, -1], [7, -1]]);
    /// ```
    fn for_each_init<OP, INIT, T>(self, init: INIT, op: OP)
    where
        OP: Fn(&mut T, Self::Item) + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
    {
        self.map_init(init, op).collect()
    }

    /// Calls `op` on each item until it fails, and returns the failure that a serial loop would.
    ///
    /// `op` returns a `Result`, an `Option` or a `ControlFlow`. It is called on every item before
    /// the first failure, and perhaps on some after it.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let check = |n| if n % 7 == 6 { Err(n) } else { Ok(()) };
    /// assert_eq!((0..1000).into_par_iter().try_for_each(check), Err(6));
    /// ```
    fn try_for_each<OP, R>(self, op: OP) -> R
    where
        OP: Fn(Self::Item) -> R + Sync + Send,
        R: Try<Output = ()> + Send,
    {
        self.map(op).try_reduce(|| (), succeed)
    }

    /// Like [`try_for_each`](Self::try_for_each), with a clone of `init` as in
    /// [`map_with`](Self::map_with).
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let (outbox, inbox) = std::sync::mpsc::channel();
    /// drop(inbox);
    /// let sent = (0..9).into_par_iter().try_for_each_with(outbox, |outbox, n| outbox.send(n));
    /// assert_eq!(sent.unwrap_err().0, 0);
    /// ```
    fn try_for_each_with<OP, T, R>(self, init: T, op: OP) -> R
    where
        OP: Fn(&mut T, Self::Item) -> R + Sync + Send,
        T: Send + Clone,
        R: Try<Output = ()> + Send,
    {
        self.map_with(init, op).try_reduce(|| (), succeed)
    }

    /// Like [`try_for_each`](Self::try_for_each), with scratch state as in
    /// [`map_init`](Self::map_init).
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// use std::io::Write;
    ///
    /// let fit = |field: &mut [u8; 3], n| write!(&mut field[..], "{n}").map_err(|_| n);
    /// assert_eq!((0..5000).into_par_iter().try_for_each_init(|| [0; 3], fit), Err(1000));
    /// ```
    fn try_for_each_init<OP, INIT, T, R>(self, init: INIT, op: OP) -> R
    where
        OP: Fn(&mut T, Self::Item) -> R + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
        R: Try<Output = ()> + Send,
    {
        self.map_init(init, op).try_reduce(|| (), succeed)
    }

    /// The number of items.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((1..61).into_par_iter().filter(|d| 60 % d == 0).count(), 12);
    /// ```
    fn count(self) -> usize {
        self.map(|_| 1usize).sum()
    }

    /// Replaces each item by `map_op`'s result.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let lengths: Vec<_> = ["to", "and", "fro"].par_iter().map(|word| word.len()).collect();
    /// assert_eq!(lengths, [2, 3, 3]);
    /// ```
    fn map<F: Fn(Self::Item) -> R + Sync + Send, R: Send>(self, map_op: F) -> Map<Self, F> {
        Map::new(self, map_op)
    }

    /// Like [`map`](Self::map), with a value that need not be `Sync`.
    ///
    /// `init` is cloned at the start and each time that work is stolen.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let label = |text: &mut String, n: u32| {
    ///     text.truncate(4);
    ///     text.extend(char::from_digit(n, 10));
    ///     text.to_uppercase()
    /// };
    /// let labels: Vec<_> = (1..3).into_par_iter().map_with("row ".to_owned(), label).collect();
    /// assert_eq!(labels, ["ROW 1", "ROW 2"]);
    /// ```
    fn map_with<F, T, R>(self, init: T, map_op: F) -> MapWith<Self, T, F>
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
        T: Send + Clone,
        R: Send,
    {
        MapWith::new(self, Template::new(init), map_op)
    }

    /// Like [`map`](Self::map), with scratch state from `init`.
    ///
    /// A state is made at the start and each time that work is stolen, and never leaves its thread.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let median = |sorted: &mut Vec<i32>, row: &[i32; 3]| {
    ///     row[..].clone_into(sorted);
    ///     sorted.sort();
    ///     sorted[1]
    /// };
    /// let medians: Vec<_> = [[9, 1, 4], [2, 8, 7]].par_iter().map_init(Vec::new, median).collect();
    /// assert_eq!(medians, [4, 7]);
    /// ```
    fn map_init<F, INIT, T, R>(self, init: INIT, map_op: F) -> MapInit<Self, INIT, F>
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
        R: Send,
    {
        MapInit::new(self, init, map_op)
    }

    /// Clones the values that the items refer to.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let names = [String::from("Ada"), String::from("Grace")];
    /// assert_eq!(names.par_iter().cloned().collect::<Vec<String>>(), names);
    /// ```
    fn cloned<'a, T>(self) -> Cloned<Self>
    where
        T: 'a + Clone + Send,
        Self: ParallelIterator<Item = &'a T>,
    {
        Cloned::new(self)
    }

    /// Copies the values that the items refer to.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!([4, 9, 2].par_iter().copied().max(), Some(9));
    /// ```
    fn copied<'a, T>(self) -> Copied<Self>
    where
        T: 'a + Copy + Send,
        Self: ParallelIterator<Item = &'a T>,
    {
        Copied::new(self)
    }

    /// Shows each item to `inspect_op` as it passes.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let total: i32 = (1..5).into_par_iter().inspect(|n| println!("adding {n}")).sum();
    /// assert_eq!(total, 10);
    /// ```
    fn inspect<OP: Fn(&Self::Item) + Sync + Send>(self, inspect_op: OP) -> Inspect<Self, OP> {
        Inspect::new(self, inspect_op)
    }

    /// Calls `report` with the number of items that have just finished, once for each block.
    ///
    /// A block is a few microseconds of work, or one slow item. It has finished when the rest of
    /// the loop has consumed it. If `chunks` or a similar adaptor follows, an item has finished
    /// once it is in its chunk. `report` runs on the thread that ran the block, and is never given
    /// zero.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    ///
    /// let done = AtomicUsize::new(0);
    /// let squares: Vec<u64> = (0..50_000u64)
    ///     .into_par_iter()
    ///     .report_progress(|items| _ = done.fetch_add(items, Relaxed))
    ///     .map(|x| x * x)
    ///     .collect();
    /// assert_eq!(done.into_inner(), squares.len());
    /// ```
    fn report_progress<F: Fn(usize) + Sync + Send>(self, report: F) -> ReportProgress<Self, F> {
        ReportProgress::new(self, report)
    }

    /// Lets `update_op` change each item as it passes.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let rows = vec![[2, 1], [4, 3]].into_par_iter().update(|row| row.sort());
    /// assert_eq!(rows.collect::<Vec<_>>(), [[1, 2], [3, 4]]);
    /// ```
    fn update<F: Fn(&mut Self::Item) + Sync + Send>(self, update_op: F) -> Update<Self, F> {
        Update::new(self, update_op)
    }

    /// Keeps the items that `filter_op` accepts.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let divisors: Vec<_> = (1..11).into_par_iter().filter(|d| 10 % d == 0).collect();
    /// assert_eq!(divisors, [1, 2, 5, 10]);
    /// ```
    fn filter<P: Fn(&Self::Item) -> bool + Sync + Send>(self, filter_op: P) -> Filter<Self, P> {
        Filter::new(self, filter_op)
    }

    /// Keeps the values for which `filter_op` returns `Some`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let numbers = ["8", "n/a", "15"].par_iter().filter_map(|cell| cell.parse::<u8>().ok());
    /// assert_eq!(numbers.collect::<Vec<_>>(), [8, 15]);
    /// ```
    fn filter_map<P, R>(self, filter_op: P) -> FilterMap<Self, P>
    where
        P: Fn(Self::Item) -> Option<R> + Sync + Send,
        R: Send,
    {
        FilterMap::new(self, filter_op)
    }

    /// Replaces each item by the items of a parallel iterator, which can be shared out too.
    ///
    /// Where the inner loops are short and cheap, [`flat_map_iter`](Self::flat_map_iter) is faster.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let steps: Vec<_> = (1..4).into_par_iter().flat_map(|n| 0..n).collect();
    /// assert_eq!(steps, [0, 0, 1, 0, 1, 2]);
    /// ```
    fn flat_map<F, PI>(self, map_op: F) -> FlatMap<Self, F>
    where
        F: Fn(Self::Item) -> PI + Sync + Send,
        PI: IntoParallelIterator,
    {
        FlatMap::new(self, map_op)
    }

    /// Replaces each item by the items of a sequential iterator, which stays on one thread.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let letters: String = ["near", "fork"].par_iter().flat_map_iter(|s| s.chars()).collect();
    /// assert_eq!(letters, "nearfork");
    /// ```
    fn flat_map_iter<F, SI>(self, map_op: F) -> FlatMapIter<Self, F>
    where
        F: Fn(Self::Item) -> SI + Sync + Send,
        SI: IntoIterator<Item: Send>,
    {
        FlatMapIter::new(self, map_op)
    }

    /// Yields the items of each item, taken as a parallel iterator.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let shelves = vec![vec![3, 1], vec![], vec![2]];
    /// assert_eq!(shelves.into_par_iter().flatten().collect::<Vec<_>>(), [3, 1, 2]);
    /// ```
    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoParallelIterator,
    {
        Flatten::new(self)
    }

    /// Yields the items of each item, taken as a sequential iterator.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let votes = [Some(2), None, Some(5)];
    /// assert_eq!(votes.par_iter().flatten_iter().sum::<i32>(), 7);
    /// ```
    fn flatten_iter(self) -> FlattenIter<Self>
    where
        Self::Item: IntoIterator<Item: Send>,
    {
        FlattenIter::new(self)
    }

    /// Combines all items with an associative `op`, of which `identity()` is the neutral element.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let digits = (1..6).into_par_iter().map(|n| n.to_string());
    /// assert_eq!(digits.reduce(String::new, |left, right| left + &right), "12345");
    /// ```
    fn reduce<OP, ID>(self, identity: ID, op: OP) -> Self::Item
    where
        OP: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
        ID: Fn() -> Self::Item + Sync + Send,
    {
        engine::run(self, &Aggregate::new(identity, &op, &op))
    }

    /// Combines all items with an associative `op`. Returns `None` if there are none.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!([0b110, 0b011].par_iter().copied().reduce_with(|a, b| a & b), Some(0b010));
    /// ```
    fn reduce_with<OP>(self, op: OP) -> Option<Self::Item>
    where
        OP: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
    {
        engine::run(self, &Reducing(op))
    }

    /// Like [`reduce`](Self::reduce) where the items and `op` can fail.
    ///
    /// Of several failed items the first is returned. Which partial results `op` is given, and so
    /// whether it fails, can depend on how the work was shared.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let total = |n: u8| (0..n).into_par_iter().map(Some).try_reduce(|| 0, u8::checked_add);
    /// assert_eq!((total(10), total(100)), (Some(45), None));
    /// ```
    fn try_reduce<T, OP, ID>(self, identity: ID, op: OP) -> Self::Item
    where
        OP: Fn(T, T) -> Self::Item + Sync + Send,
        ID: Fn() -> T + Sync + Send,
        Self::Item: Try<Output = T>,
    {
        self.try_reduce_with(op).unwrap_or_else(|| Try::from_output(identity()))
    }

    /// Like [`try_reduce`](Self::try_reduce) without an identity. Returns `None` if there are no
    /// items.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let parsed = ["4", "x", "y"].par_iter().map(|cell| cell.parse::<u8>().map_err(|_| *cell));
    /// assert_eq!(parsed.try_reduce_with(|a, b| Ok(a.max(b))), Some(Err("x")));
    /// ```
    fn try_reduce_with<T, OP>(self, op: OP) -> Option<Self::Item>
    where
        OP: Fn(T, T) -> Self::Item + Sync + Send,
        Self::Item: Try<Output = T>,
    {
        engine::run(self, &TryReducing(op, Default::default()))
    }

    /// Folds stretches of adjacent items, and yields one value for each stretch.
    ///
    /// A new stretch starts where work is stolen, so their number varies. If the value owns memory
    /// and items become much slower, as in a growing product, each thread also cuts its share into
    /// about 16 stretches.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let tally = |[even, odd]: [u32; 2], n: u32| [even + (n + 1) % 2, odd + n % 2];
    /// let parts = (0..9).into_par_iter().fold(|| [0, 0], tally);
    /// assert_eq!(parts.reduce(|| [0, 0], |a, b| [a[0] + b[0], a[1] + b[1]]), [5, 4]);
    /// ```
    fn fold<T, ID, F>(self, identity: ID, fold_op: F) -> Fold<Self, ID, F>
    where
        F: Fn(T, Self::Item) -> T + Sync + Send,
        ID: Fn() -> T + Sync + Send,
        T: Send,
    {
        Fold::new(self, identity, fold_op)
    }

    /// Like [`fold`](Self::fold), starting each stretch from a clone of `init`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let parts = ["to", "and", "fro"].par_iter().fold_with(0, |letters, s| letters + s.len());
    /// assert_eq!(parts.sum::<usize>(), 8);
    /// ```
    fn fold_with<F, T>(self, init: T, fold_op: F) -> FoldWith<Self, T, F>
    where
        F: Fn(T, Self::Item) -> T + Sync + Send,
        T: Send + Clone,
    {
        FoldWith::new(self, Template::new(init), fold_op)
    }

    /// Like [`fold`](Self::fold), but a failure ends its stretch and is yielded as that stretch's
    /// value.
    ///
    /// The other stretches go on unless what follows stops them, as
    /// [`try_reduce`](Self::try_reduce) does; it then returns the first failure.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let add = |total, n| if n < 0 { Err(n) } else { Ok(total + n) };
    /// let parts = vec![5, -2, 8, -9].into_par_iter().try_fold(|| 0, add);
    /// assert_eq!(parts.try_reduce(|| 0, |a, b| Ok(a + b)), Err(-2));
    /// ```
    fn try_fold<T, R, ID, F>(self, identity: ID, fold_op: F) -> TryFold<Self, R, ID, F>
    where
        F: Fn(T, Self::Item) -> R + Sync + Send,
        ID: Fn() -> T + Sync + Send,
        R: Try<Output = T> + Send,
    {
        TryFold::new(self, identity, fold_op, PhantomData)
    }

    /// Like [`try_fold`](Self::try_fold), starting each stretch from a clone of `init`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let parts = (1..6u8).into_par_iter().try_fold_with(1, u8::checked_mul);
    /// assert_eq!(parts.try_reduce(|| 1, u8::checked_mul), Some(120));
    /// ```
    fn try_fold_with<F, T, R>(self, init: T, fold_op: F) -> TryFoldWith<Self, R, F>
    where
        F: Fn(T, Self::Item) -> R + Sync + Send,
        R: Try<Output = T> + Send,
        T: Clone + Send,
    {
        TryFoldWith::new(self, Template::new(init), fold_op)
    }

    /// Adds up the items. Floating-point sums depend on how the work was shared.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((1..101).into_par_iter().sum::<i32>(), 5050);
    /// ```
    fn sum<S: Send + Sum<Self::Item> + Sum<S>>(self) -> S {
        engine::run(self, &Summing(PhantomData))
    }

    /// Multiplies the items. Floating-point products depend on how the work was shared.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!([2, 3, 7].par_iter().product::<i32>(), 42);
    /// ```
    fn product<P: Send + Product<Self::Item> + Product<P>>(self) -> P {
        engine::run(self, &Multiplying(PhantomData))
    }

    /// The least item, the first of equals.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!([6, 2, 8].par_iter().min(), Some(&2));
    /// ```
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        // `Ord::min` leaks the item that it returns if the other's destructor panics.
        if const { needs_drop::<Self::Item>() } {
            self.min_by(Ord::cmp)
        } else {
            self.reduce_with(Ord::min)
        }
    }

    /// The least item by `f`, the first of equals.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!([2.5, -4.0].par_iter().copied().min_by(f64::total_cmp), Some(-4.0));
    /// ```
    fn min_by<F>(self, f: F) -> Option<Self::Item>
    where
        F: Sync + Send + Fn(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce_with(|a, b| if f(&a, &b).is_gt() { then_drop(b, a) } else { then_drop(a, b) })
    }

    /// The item with the least key, the first of equals. `f` is called once for each item.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let words = ["and", "to", "of", "fro"];
    /// assert_eq!(words.par_iter().min_by_key(|word| word.len()), Some(&"to"));
    /// ```
    fn min_by_key<K, F>(self, f: F) -> Option<Self::Item>
    where
        K: Ord + Send,
        F: Sync + Send + Fn(&Self::Item) -> K,
    {
        self.map(|item| (f(&item), item)).min_by(|a, b| a.0.cmp(&b.0)).map(|(_, item)| item)
    }

    /// The greatest item, the last of equals.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!([6, 2, 8].par_iter().max(), Some(&8));
    /// ```
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        // As in `min`.
        if const { needs_drop::<Self::Item>() } {
            self.max_by(Ord::cmp)
        } else {
            self.reduce_with(Ord::max)
        }
    }

    /// The greatest item by `f`, the last of equals.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!([2.5, -4.0].par_iter().copied().max_by(f64::total_cmp), Some(2.5));
    /// ```
    fn max_by<F>(self, f: F) -> Option<Self::Item>
    where
        F: Sync + Send + Fn(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce_with(|a, b| if f(&a, &b).is_gt() { then_drop(a, b) } else { then_drop(b, a) })
    }

    /// The item with the greatest key, the last of equals. `f` is called once for each item.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let words = ["and", "to", "of", "fro"];
    /// assert_eq!(words.par_iter().max_by_key(|word| word.len()), Some(&"fro"));
    /// ```
    fn max_by_key<K, F>(self, f: F) -> Option<Self::Item>
    where
        K: Ord + Send,
        F: Sync + Send + Fn(&Self::Item) -> K,
    {
        self.map(|item| (f(&item), item)).max_by(|a, b| a.0.cmp(&b.0)).map(|(_, item)| item)
    }

    /// Yields these items and then those of `chain`. Both sides can run at once.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let ends: Vec<_> = (0..2).into_par_iter().chain(98..100).collect();
    /// assert_eq!(ends, [0, 1, 98, 99]);
    /// ```
    fn chain<C: IntoParallelIterator<Item = Self::Item>>(self, chain: C) -> Chain<Self, C::Iter> {
        Chain::new(self, chain.into_par_iter())
    }

    /// Some item that `predicate` accepts. All threads stop as soon as one has found it.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let factor = (2..91).into_par_iter().find_any(|d| 91 % d == 0);
    /// assert!(matches!(factor, Some(7 | 13)));
    /// ```
    fn find_any<P>(self, predicate: P) -> Option<Self::Item>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        self.find_map_any(|item| predicate(&item).then_some(item))
    }

    /// The old name of [`find_any`](Self::find_any).
    #[doc(hidden)]
    #[deprecated(
        note = "call `find_any`, `find_first` or `find_last`, which say which match they return"
    )]
    fn find<P: Fn(&Self::Item) -> bool + Sync + Send>(self, predicate: P) -> Option<Self::Item> {
        self.find_any(predicate)
    }

    /// The first item that `predicate` accepts.
    ///
    /// Threads stay near the front, and stop once nothing before them is left to test.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((2..91).into_par_iter().find_first(|d| 91 % d == 0), Some(7));
    /// ```
    fn find_first<P>(self, predicate: P) -> Option<Self::Item>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        engine::run(self, &FindFirst(predicate, Default::default()))
    }

    /// The last item that `predicate` accepts.
    ///
    /// Each thread works forwards and skips what lies before another's match. For an indexed
    /// iterator whose match is near the end, `rev().find_first(..)` does less work.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((2..91).into_par_iter().find_last(|d| 91 % d == 0), Some(13));
    /// ```
    fn find_last<P>(self, predicate: P) -> Option<Self::Item>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        engine::run(self, &FindLast(predicate, Default::default()))
    }

    /// Some value for which `predicate` returns `Some`, found as by [`find_any`](Self::find_any).
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let lines = ["# notes", "port=80"];
    /// assert_eq!(lines.par_iter().find_map_any(|line| line.strip_prefix("port=")), Some("80"));
    /// ```
    fn find_map_any<P, R>(self, predicate: P) -> Option<R>
    where
        P: Fn(Self::Item) -> Option<R> + Sync + Send,
        R: Send,
    {
        engine::run(self, &FindAny(predicate, Default::default()))
    }

    /// The first value for which `predicate` returns `Some`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let lines = ["# notes", "v=1", "v=2"];
    /// assert_eq!(lines.par_iter().find_map_first(|line| line.strip_prefix("v=")), Some("1"));
    /// ```
    fn find_map_first<P, R>(self, predicate: P) -> Option<R>
    where
        P: Fn(Self::Item) -> Option<R> + Sync + Send,
        R: Send,
    {
        self.filter_map(predicate).find_first(|_| true)
    }

    /// The last value for which `predicate` returns `Some`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let lines = ["# notes", "v=1", "v=2"];
    /// assert_eq!(lines.par_iter().find_map_last(|line| line.strip_prefix("v=")), Some("2"));
    /// ```
    fn find_map_last<P, R>(self, predicate: P) -> Option<R>
    where
        P: Fn(Self::Item) -> Option<R> + Sync + Send,
        R: Send,
    {
        self.filter_map(predicate).find_last(|_| true)
    }

    /// Whether `predicate` accepts some item. All threads stop as soon as it does.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert!((2..91).into_par_iter().any(|d| 91 % d == 0));
    /// ```
    fn any<P: Fn(Self::Item) -> bool + Sync + Send>(self, predicate: P) -> bool {
        self.find_map_any(|item| predicate(item).then_some(())).is_some()
    }

    /// Whether `predicate` accepts every item. All threads stop as soon as it refuses one.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert!((2..97).into_par_iter().all(|d| 97 % d != 0));
    /// ```
    fn all<P: Fn(Self::Item) -> bool + Sync + Send>(self, predicate: P) -> bool {
        !self.any(|item| !predicate(item))
    }

    /// Unwraps the items until any thread meets a `None`.
    ///
    /// Items after that `None` may already have passed, and some before it may not.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let doubled = (0..200u8).into_par_iter().map(|n| n.checked_mul(2)).while_some();
    /// assert!(doubled.count() <= 128);
    /// ```
    fn while_some<T>(self) -> WhileSome<Self>
    where
        Self: ParallelIterator<Item = Option<T>>,
        T: Send,
    {
        WhileSome::new(self)
    }

    /// After a panic, stops the other threads at their next item rather than at their next block.
    ///
    /// Blocks last microseconds, so this is seldom needed. It has no effect before an adaptor that
    /// takes items by index, such as `zip` or `enumerate`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let outcome = std::panic::catch_unwind(|| {
    ///     (0..u32::MAX).into_par_iter().panic_fuse().for_each(|n| assert_ne!(n, 10));
    /// });
    /// assert!(outcome.is_err());
    /// ```
    fn panic_fuse(self) -> PanicFuse<Self> {
        PanicFuse::new(self)
    }

    /// Gathers the items, in order, into a collection.
    ///
    /// The targets are std's collections and strings, a pair of targets, and a `Result` or `Option`
    /// of a target, which holds the first failure if there is one.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let parse = |cell: &&'static str| cell.parse::<u8>().map_err(|_| *cell);
    /// assert_eq!(["1", "2"].par_iter().map(parse).collect::<Result<Vec<_>, _>>(), Ok(vec![1, 2]));
    /// assert_eq!(["1", "b", "c"].par_iter().map(parse).collect::<Result<Vec<_>, _>>(), Err("b"));
    /// ```
    fn collect<C: FromParallelIterator<Self::Item>>(self) -> C {
        C::from_par_iter(self)
    }

    /// Gathers the halves of pairs into two collections, in one pass.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let (codes, text): (Vec<u8>, String) =
    ///     (97..100u8).into_par_iter().map(|c| (c, c as char)).unzip();
    /// assert_eq!((codes, text.as_str()), (vec![97, 98, 99], "abc"));
    /// ```
    fn unzip<A, B, FromA, FromB>(self) -> (FromA, FromB)
    where
        Self: ParallelIterator<Item = (A, B)>,
        FromA: Default + Send + ParallelExtend<A>,
        FromB: Default + Send + ParallelExtend<B>,
        A: Send,
        B: Send,
    {
        let (mut left, mut right) = Default::default();
        collect::extend_both(self, &mut left, &mut right);
        (left, right)
    }

    /// Gathers the items that `predicate` accepts into one collection, and the rest into another.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let (low, high): (Vec<_>, Vec<_>) = vec![7, 1, 9, 3].into_par_iter().partition(|n| *n < 5);
    /// assert_eq!((low, high), (vec![1, 3], vec![7, 9]));
    /// ```
    fn partition<A, B, P>(self, predicate: P) -> (A, B)
    where
        A: Default + Send + ParallelExtend<Self::Item>,
        B: Default + Send + ParallelExtend<Self::Item>,
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        self.partition_map(
            |item| if predicate(&item) { Either::Left(item) } else { Either::Right(item) },
        )
    }

    /// Gathers `predicate`'s left results into one collection, and its right ones into another.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// use nearfork::iter::Either::{Left, Right};
    ///
    /// let cells = vec!["4", "and", "2"].into_par_iter();
    /// let (numbers, words): (Vec<u8>, Vec<&str>) =
    ///     cells.partition_map(|cell| cell.parse::<u8>().map_or(Right(cell), Left));
    /// assert_eq!((numbers, words), (vec![4, 2], vec!["and"]));
    /// ```
    fn partition_map<A, B, P, L, R>(self, predicate: P) -> (A, B)
    where
        A: Default + Send + ParallelExtend<L>,
        B: Default + Send + ParallelExtend<R>,
        P: Fn(Self::Item) -> Either<L, R> + Sync + Send,
        L: Send,
        R: Send,
    {
        let (mut left, mut right) = Default::default();
        collect::extend_both(self.map(predicate), &mut left, &mut right);
        (left, right)
    }

    /// Puts a clone of `element` between each two items.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let path: String = vec!["usr", "local", "bin"].into_par_iter().intersperse("/").collect();
    /// assert_eq!(path, "usr/local/bin");
    /// ```
    fn intersperse(self, element: Self::Item) -> Intersperse<Self>
    where
        Self::Item: Clone,
    {
        Intersperse::new(self, element)
    }

    /// Keeps the `n` items that threads reach first, in their order, and then stops.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let sample: Vec<_> = (0..u32::MAX).into_par_iter().take_any(3).collect();
    /// assert!(sample.len() == 3 && sample.is_sorted());
    /// ```
    fn take_any(self, n: usize) -> TakeAny<Self> {
        TakeAny::new(self, n)
    }

    /// Drops the `n` items that threads reach first, and keeps the rest in their order.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((0..10).into_par_iter().skip_any(3).count(), 7);
    /// ```
    fn skip_any(self, n: usize) -> SkipAny<Self> {
        SkipAny::new(self, n)
    }

    /// Keeps items until `predicate` refuses one on any thread.
    ///
    /// That suits a condition on the loop as a whole, such as a budget: which items pass depends on
    /// timing.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    ///
    /// let spent = AtomicU32::new(0);
    /// let bought = (1..50).into_par_iter().take_any_while(|&n| spent.fetch_add(n, Relaxed) + n <= 99);
    /// assert!(bought.sum::<u32>() <= 99);
    /// ```
    fn take_any_while<P>(self, predicate: P) -> TakeAnyWhile<Self, P>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        TakeAnyWhile::new(self, predicate)
    }

    /// Drops items until `predicate` refuses one on any thread, and keeps that one and all that
    /// threads reach later.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let kept: Vec<_> = (0..100).into_par_iter().skip_any_while(|n| *n < 60).collect();
    /// assert!(kept.ends_with(&Vec::from_iter(60..100)));
    /// ```
    fn skip_any_while<P>(self, predicate: P) -> SkipAnyWhile<Self, P>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        SkipAnyWhile::new(self, predicate)
    }

    /// Gathers the items, in order, into a few vectors, and spares the copy that would join them.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let parts = (0..1000).into_par_iter().filter(|n| n % 250 == 0).collect_vec_list();
    /// assert!(parts.into_iter().flatten().eq([0, 250, 500, 750]));
    /// ```
    fn collect_vec_list(self) -> LinkedList<Vec<Self::Item>> {
        collect::buffers(self).into_iter().collect()
    }
}

fn succeed<R: Try<Output = ()>>((): (), (): ()) -> R {
    R::from_output(())
}
