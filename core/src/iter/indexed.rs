//! `IndexedParallelIterator`: the methods that need each item's index.

use super::engine::PieceCallback;
use super::indexed_adaptors::*;
use super::plumbing::{AsPiece, Consumer, ProducerCallback};
use super::{IntoParallelIterator, ParallelExtend, ParallelIterator, collect, scan};
use std::cmp::Ordering;

/// Declares methods that ask one question of `partial_cmp`.
macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident if $test:ident;)*) => {$(
        $(#[$doc])*
        fn $name<I>(self, other: I) -> bool
        where
            I: IntoParallelIterator<Iter: IndexedParallelIterator>,
            Self::Item: PartialOrd<I::Item>,
        {
            self.partial_cmp(other).is_some_and(Ordering::$test)
        }
    )*};
}

/// A parallel iterator with a known length, which can be split at any index.
#[allow(clippy::len_without_is_empty)]
pub trait IndexedParallelIterator: ParallelIterator {
    /// The number of items.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((3..10).into_par_iter().step_by(2).len(), 4);
    /// ```
    fn len(&self) -> usize;

    /// Gives the items to `consumer`, which it splits by index. It is for the authors of iterators:
    /// see [`plumbing`](super::plumbing).
    fn drive<C: Consumer<Self::Item>>(self, consumer: C) -> C::Result;

    /// Calls back with a producer of all the items. It is for the authors of iterators: see
    /// [`plumbing`](super::plumbing).
    fn with_producer<CB: ProducerCallback<Self::Item>>(self, callback: CB) -> CB::Output;

    /// Calls back with a piece of all the items.
    #[doc(hidden)]
    #[inline]
    fn __with_piece<CB: PieceCallback<Self::Item>>(this: Self, callback: CB) -> CB::Output {
        this.with_producer(AsPiece(callback))
    }

    /// Whether `with_affinity` is in the chain.
    #[doc(hidden)]
    const __AFFINITY: bool = false;

    /// Whether making an item may call the program's closures, so that `skip` and `step_by` must
    /// make those that they leave out. The default is never wrong, only slow.
    #[doc(hidden)]
    const __RUNS_CLOSURES: bool = true;

    /// Replaces the contents of `target` by the items, reusing its memory.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mut cubes = vec![99];
    /// (1..4).into_par_iter().map(|x| x * x * x).collect_into_vec(&mut cubes);
    /// assert_eq!(cubes, [1, 8, 27]);
    /// ```
    fn collect_into_vec(self, target: &mut Vec<Self::Item>) {
        target.clear();
        target.par_extend(self);
    }

    /// Replaces the contents of `left` and `right` by the halves of each pair, reusing their memory.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let (mut hours, mut minutes) = (vec![], vec![]);
    /// vec![75, 130].into_par_iter().map(|t| (t / 60, t % 60)).unzip_into_vecs(&mut hours, &mut minutes);
    /// assert_eq!((hours, minutes), (vec![1, 2], vec![15, 10]));
    /// ```
    fn unzip_into_vecs<A, B>(self, left: &mut Vec<A>, right: &mut Vec<B>)
    where
        Self: IndexedParallelIterator<Item = (A, B)>,
        A: Send,
        B: Send,
    {
        left.clear();
        right.clear();
        collect::extend_both(self, left, right);
    }

    /// Pairs each item with the one at the same index of `zip_op`, up to the shorter length.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let (prices, amounts) = (vec![3, 5, 7], vec![10, 2]);
    /// assert_eq!(prices.par_iter().zip(&amounts).map(|(p, a)| p * a).sum::<i32>(), 40);
    /// ```
    fn zip<Z>(self, zip_op: Z) -> Zip<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        Zip::new(self, zip_op.into_par_iter())
    }

    /// Like [`zip`](Self::zip), for two iterators that must be equally long.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mut stock = vec![5, 8];
    /// stock.par_iter_mut().zip_eq(vec![1, 3]).for_each(|(left, sold)| *left -= sold);
    /// assert_eq!(stock, [4, 5]);
    /// ```
    ///
    /// # Panics
    ///
    /// If the lengths differ.
    #[track_caller]
    fn zip_eq<Z>(self, zip_op: Z) -> ZipEq<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        let other = zip_op.into_par_iter();
        let (ours, theirs) = (self.len(), other.len());
        assert!(
            ours == theirs,
            "iterators must have the same length, but self has {ours} items and zip_op has {theirs}"
        );
        ZipEq::new(self.zip(other))
    }

    /// Takes items from `self` and `other` in turn, and then the rest of the longer one.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mixed: Vec<_> = (1..3).into_par_iter().interleave(10..14).collect();
    /// assert_eq!(mixed, [1, 10, 2, 11, 12, 13]);
    /// ```
    fn interleave<I>(self, other: I) -> Interleave<Self, I::Iter>
    where
        I: IntoParallelIterator<Item = Self::Item, Iter: IndexedParallelIterator>,
    {
        Interleave::new(self, other.into_par_iter())
    }

    /// Takes items from `self` and `other` in turn, until the one whose turn it is has none.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mixed: Vec<_> = (1..9).into_par_iter().interleave_shortest(10..12).collect();
    /// assert_eq!(mixed, [1, 10, 2, 11, 3]);
    /// ```
    fn interleave_shortest<I>(self, other: I) -> InterleaveShortest<Self, I::Iter>
    where
        I: IntoParallelIterator<Item = Self::Item, Iter: IndexedParallelIterator>,
    {
        let other = other.into_par_iter();
        let (ours, theirs) = (self.len(), other.len());
        InterleaveShortest::new(self.take(theirs.saturating_add(1)).interleave(other.take(ours)))
    }

    /// Gathers the items into vectors of `chunk_size`; the last may be shorter.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let weeks: Vec<_> = (1..=9).into_par_iter().chunks(7).collect();
    /// assert_eq!(weeks[1], [8, 9]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn chunks(self, chunk_size: usize) -> Chunks<Self> {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        Chunks::new(self, chunk_size)
    }

    /// Folds each `chunk_size` adjacent items, in order, into one value; the last chunk may be shorter.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let totals: Vec<_> = (1..=5).into_par_iter().fold_chunks(2, || 0, |sum, x| sum + x).collect();
    /// assert_eq!(totals, [3, 7, 5]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn fold_chunks<T, ID, F>(
        self,
        chunk_size: usize,
        identity: ID,
        fold_op: F,
    ) -> FoldChunks<Self, ID, F>
    where
        ID: Fn() -> T + Send + Sync,
        F: Fn(T, Self::Item) -> T + Send + Sync,
        T: Send,
    {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        FoldChunks::new(self, chunk_size, identity, fold_op)
    }

    /// Like [`fold_chunks`](Self::fold_chunks), starting each chunk from a clone of `init`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let numbers = (1..=5).into_par_iter().fold_chunks_with(3, 0, |n, digit| n * 10 + digit);
    /// assert_eq!(numbers.collect::<Vec<_>>(), [123, 45]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `chunk_size` is zero.
    #[track_caller]
    fn fold_chunks_with<T, F>(
        self,
        chunk_size: usize,
        init: T,
        fold_op: F,
    ) -> FoldChunksWith<Self, T, F>
    where
        T: Send + Clone,
        F: Fn(T, Self::Item) -> T + Send + Sync,
    {
        assert!(chunk_size != 0, "chunk_size must not be zero");
        FoldChunksWith::new(self, chunk_size, init, fold_op)
    }

    /// Compares with `other` as a dictionary does: by the first unequal pair, or else by length.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert!((1..4).into_par_iter().cmp(vec![1, 3]).is_lt());
    /// ```
    fn cmp<I>(self, other: I) -> Ordering
    where
        I: IntoParallelIterator<Item = Self::Item, Iter: IndexedParallelIterator>,
        Self::Item: Ord,
    {
        let other = other.into_par_iter();
        let by_length = self.len().cmp(&other.len());
        let orders = self.zip(other).map(|(a, b)| Ord::cmp(&a, &b));
        orders.find_first(|order| order.is_ne()).unwrap_or(by_length)
    }

    /// Like [`cmp`](Self::cmp), but `None` if the first unequal pair has no order.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!(vec![1.0, f64::NAN].into_par_iter().partial_cmp(vec![1.0, 2.0]), None);
    /// ```
    fn partial_cmp<I>(self, other: I) -> Option<Ordering>
    where
        I: IntoParallelIterator<Iter: IndexedParallelIterator>,
        Self::Item: PartialOrd<I::Item>,
    {
        let other = other.into_par_iter();
        let by_length = self.len().cmp(&other.len());
        let orders = self.zip(other).map(|(a, b)| PartialOrd::partial_cmp(&a, &b));
        orders.find_first(|order| *order != Some(Ordering::Equal)).unwrap_or(Some(by_length))
    }

    /// Whether `other` has equal items in the same order.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert!((1..4).into_par_iter().eq(vec![1, 2, 3]));
    /// ```
    fn eq<I>(self, other: I) -> bool
    where
        I: IntoParallelIterator<Iter: IndexedParallelIterator>,
        Self::Item: PartialEq<I::Item>,
    {
        let other = other.into_par_iter();
        self.len() == other.len() && self.zip(other).all(|(a, b)| a == b)
    }

    /// Whether `other` differs in length or in any item.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert!((1..4).into_par_iter().ne(1..5));
    /// ```
    fn ne<I>(self, other: I) -> bool
    where
        I: IntoParallelIterator<Iter: IndexedParallelIterator>,
        Self::Item: PartialEq<I::Item>,
    {
        !self.eq(other)
    }

    comparisons! {
        /// Whether the items sort before `other`, by [`partial_cmp`](Self::partial_cmp).
        ///
        /// ```
        /// # use nearfork::prelude::*;
        /// assert!((1..4).into_par_iter().lt(1..5));
        /// ```
        lt if is_lt;

        /// Whether the items sort before `other` or equal it, by [`partial_cmp`](Self::partial_cmp).
        ///
        /// ```
        /// # use nearfork::prelude::*;
        /// assert!((1..4).into_par_iter().le(1..4));
        /// ```
        le if is_le;

        /// Whether the items sort after `other`, by [`partial_cmp`](Self::partial_cmp).
        ///
        /// ```
        /// # use nearfork::prelude::*;
        /// assert!((1..4).into_par_iter().gt(0..9));
        /// ```
        gt if is_gt;

        /// Whether the items sort after `other` or equal it, by [`partial_cmp`](Self::partial_cmp).
        ///
        /// ```
        /// # use nearfork::prelude::*;
        /// assert!((1..4).into_par_iter().ge(1..3));
        /// ```
        ge if is_ge;
    }

    /// Pairs each item with its index.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let ranked: Vec<_> = vec!["gold", "silver"].into_par_iter().enumerate().collect();
    /// assert_eq!(ranked, [(0, "gold"), (1, "silver")]);
    /// ```
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate::new(self)
    }

    /// Keeps the first item and every `step`th after it.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let leap_years: Vec<_> = (2020..2030).into_par_iter().step_by(4).collect();
    /// assert_eq!(leap_years, [2020, 2024, 2028]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `step` is zero.
    #[track_caller]
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "step must not be zero");
        StepBy::new(self, step)
    }

    /// Leaves out the first `n` items. Earlier closures, such as a `map`'s, still run on them.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((1..6).into_par_iter().skip(3).collect::<Vec<_>>(), [4, 5]);
    /// ```
    fn skip(self, n: usize) -> Skip<Self> {
        Skip::new(self, n)
    }

    /// Keeps at most the first `n` items. No closure runs on the others.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((1..1000).into_par_iter().take(2).collect::<Vec<_>>(), [1, 2]);
    /// ```
    fn take(self, n: usize) -> Take<Self> {
        Take::new(self, n)
    }

    /// The index of some item that `predicate` accepts: whichever is found soonest.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let at = vec![4, -1, 6, -2].into_par_iter().position_any(|x| x < 0);
    /// assert!(matches!(at, Some(1 | 3)));
    /// ```
    fn position_any<P: Fn(Self::Item) -> bool + Sync + Send>(self, predicate: P) -> Option<usize> {
        self.map(predicate).enumerate().find_any(is_hit).map(index_of)
    }

    /// The old name of [`position_any`](Self::position_any).
    #[doc(hidden)]
    #[deprecated(
        note = "call `position_any`, `position_first` or `position_last`, which say which match they return"
    )]
    fn position<P: Fn(Self::Item) -> bool + Sync + Send>(self, predicate: P) -> Option<usize> {
        self.position_any(predicate)
    }

    /// The index of the first item that `predicate` accepts.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let at = vec![4, -1, 6, -2].into_par_iter().position_first(|x| x < 0);
    /// assert_eq!(at, Some(1));
    /// ```
    fn position_first<P>(self, predicate: P) -> Option<usize>
    where
        P: Fn(Self::Item) -> bool + Sync + Send,
    {
        self.map(predicate).enumerate().find_first(is_hit).map(index_of)
    }

    /// The index of the last item that `predicate` accepts.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let at = vec![4, -1, 6, -2].into_par_iter().position_last(|x| x < 0);
    /// assert_eq!(at, Some(3));
    /// ```
    fn position_last<P: Fn(Self::Item) -> bool + Sync + Send>(self, predicate: P) -> Option<usize> {
        self.map(predicate).enumerate().rev().find_first(is_hit).map(index_of)
    }

    /// The indices of all the items that `predicate` accepts.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let gaps: Vec<_> = b"to be or".par_iter().positions(|byte| *byte == b' ').collect();
    /// assert_eq!(gaps, [2, 5]);
    /// ```
    fn positions<P>(self, predicate: P) -> Positions<Self, P>
    where
        P: Fn(Self::Item) -> bool + Sync + Send,
    {
        Positions::new(self, predicate)
    }

    /// Reverses the order of the items.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// assert_eq!((1..4).into_par_iter().rev().collect::<Vec<_>>(), [3, 2, 1]);
    /// ```
    fn rev(self) -> Rev<Self> {
        Rev::new(self)
    }

    /// The running totals of the items under an associative `op`, which need not commute.
    ///
    /// Element `i` combines the items up to and including `i`. Each item is made once; `op` runs
    /// a second time only for those that were stolen or, under
    /// [`deterministic`](Self::deterministic), for nearly all. To scan a slice in place, see
    /// [`ParallelScan`](super::ParallelScan).
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let balances = vec![100, -30, 45].into_par_iter().scan_inclusive(|a, b| a + b);
    /// assert_eq!(balances, [100, 70, 115]);
    /// ```
    fn scan_inclusive<OP>(self, op: OP) -> Vec<Self::Item>
    where
        OP: Fn(&Self::Item, &Self::Item) -> Self::Item + Sync + Send,
        Self::Item: Clone + Sync,
    {
        scan::into_vec::<false, _>(self, None, op)
    }

    /// Like [`scan_inclusive`](Self::scan_inclusive), but element `i` combines `init` with the items
    /// before `i`. `init` is used once, so it need not be neutral.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let words = vec!["fork", "and", "join"];
    /// let offsets = words.par_iter().map(|word| word.len()).scan_exclusive(0, |a, b| a + b);
    /// assert_eq!(offsets, [0, 4, 7]);
    /// ```
    fn scan_exclusive<OP>(self, init: Self::Item, op: OP) -> Vec<Self::Item>
    where
        OP: Fn(&Self::Item, &Self::Item) -> Self::Item + Sync + Send,
        Self::Item: Clone + Sync,
    {
        scan::into_vec::<true, _>(self, Some(init), op)
    }

    /// Splits the loop by its length alone, so that sums, folds, reductions and scans give the
    /// same bits on any number of threads.
    ///
    /// The loop still runs in parallel. The setting covers the adaptors before and after it and the
    /// inner loops of a later `flat_map`. The other side of a later `chain` needs its own, as does
    /// a loop started inside a closure. Write it after any adaptor of another crate's. The bits may
    /// differ from a serial loop's, and between versions of this crate.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let harmonic = || (1..100_000).into_par_iter().deterministic().map(|n| 1.0 / n as f32).sum::<f32>();
    /// assert_eq!(harmonic().to_bits(), nearfork::sequential(harmonic).to_bits());
    /// ```
    fn deterministic(self) -> Deterministic<Self> {
        Deterministic::new(self)
    }

    /// Sends the same range of indices to the same worker, and so the same caches and NUMA node, on
    /// every pass over input of this length.
    ///
    /// Each worker gets an equal share. Other workers steal from it only to even out the load, and
    /// one on another node only after it has been idle for half of the time that the loop has run.
    /// Every worker is woken, so use it for repeated passes of tens of microseconds or more.
    /// [`first_touch`](crate::placed::first_touch) puts a vector's pages where such a loop wants
    /// them.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let mut levels = vec![1u32; 50_000];
    /// for _pass in 0..4 {
    ///     levels.par_iter_mut().with_affinity().for_each(|level| *level *= 2);
    /// }
    /// assert!(levels.iter().all(|&level| level == 16));
    /// ```
    fn with_affinity(self) -> WithAffinity<Self> {
        WithAffinity::new(self)
    }

    /// Never splits the input into pieces shorter than `min`.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let lengths = (0..1000).into_par_iter().with_min_len(300).fold(|| 0, |len, _| len + 1);
    /// assert!(lengths.min() >= Some(300));
    /// ```
    fn with_min_len(self, min: usize) -> MinLen<Self> {
        MinLen::new(self, min)
    }

    /// Splits the input into pieces of at most `max` items, each with its own accumulator.
    ///
    /// Loops size their blocks by time, so this is needed only where a few very slow items lie side
    /// by side among a great many that are nearly free.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let lengths = (0..1000).into_par_iter().with_max_len(30).fold(|| 0, |len, _| len + 1);
    /// assert!(lengths.max() <= Some(30));
    /// ```
    fn with_max_len(self, max: usize) -> MaxLen<Self> {
        MaxLen::new(self, max)
    }

    /// Runs the items as a series of parallel loops, each twice as long as the one before, so that
    /// a search that ends early wastes little.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let root = (0..u32::MAX).into_par_iter().by_exponential_blocks().find_any(|x| x.wrapping_mul(*x) == 144);
    /// assert_eq!(root, Some(12));
    /// ```
    fn by_exponential_blocks(self) -> ExponentialBlocks<Self> {
        ExponentialBlocks::new(self)
    }

    /// Runs the items as a series of parallel loops of `block_size` items; each ends before the
    /// next begins.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let total: u64 = (1..=10_000u64).into_par_iter().by_uniform_blocks(4096).sum();
    /// assert_eq!(total, 50_005_000);
    /// ```
    ///
    /// # Panics
    ///
    /// If `block_size` is zero.
    #[track_caller]
    fn by_uniform_blocks(self, block_size: usize) -> UniformBlocks<Self> {
        assert!(block_size != 0, "block_size must not be zero");
        UniformBlocks::new(self, block_size)
    }
}
