//! Filling two collections in one pass, for `unzip`, `partition` and their kin.
//!
//! Two vectors are written directly. Any other target chooses its own sink, and shows it only to
//! the iterator that it is extended with. So the left target is extended with a [`Lefts`], which
//! when driven extends the right target with a [`Rights`], which then knows both sinks and drives
//! the real iterator into a [`Both`].

use super::{FromParallelIterator, ParallelExtend, in_place, runs};
use crate::iter::engine::{Position, Sink, Source, Wants, then_drop};
use crate::iter::plumbing::{UnindexedConsumer, feed_consumer, unindexed_methods};
use crate::iter::{Either, IntoParallelIterator, ParallelIterator};

const UNUSED: &str = "a collection in a pair did not run the iterator that it was given";

/// Extends each of two collections with its halves of the items. Vectors keep their capacity.
pub(crate) fn extend_both<T: Halves, A, B>(
    items: impl ParallelIterator<Item = T>,
    left: &mut A,
    right: &mut B,
) where
    A: ParallelExtend<T::Left>,
    B: ParallelExtend<T::Right> + Send,
{
    // A constant, so that only one of the ways is compiled.
    if const { A::__AS_VEC.is_some() && B::__AS_VEC.is_some() } {
        let (as_left, as_right) = A::__AS_VEC.zip(B::__AS_VEC).expect("both are vectors");
        T::extend_vecs((as_left(left), as_right(right)), items);
    } else {
        let (len, mut right) = (items.opt_len().filter(|_| T::HAS_BOTH), Some(right));
        left.par_extend(Lefts { base: items, len, right: &mut right });
        assert!(right.is_none(), "{UNUSED}");
    }
}

/// An item with something for one or both targets.
pub(crate) trait Halves: Sized {
    type Left: Send;
    type Right: Send;

    const HAS_BOTH: bool;

    fn halves(self) -> (Option<Self::Left>, Option<Self::Right>);

    fn extend_vecs(
        vecs: (&mut Vec<Self::Left>, &mut Vec<Self::Right>),
        items: impl ParallelIterator<Item = Self>,
    ) {
        runs::extend_both(vecs, items);
    }
}

/// A sink takes a block's items as one iterator, so the block's halves are buffered here, and then
/// fed to each sink in turn.
type Staging<T> = (Vec<<T as Halves>::Left>, Vec<<T as Halves>::Right>);

impl<A: Send, B: Send> Halves for (A, B) {
    type Left = A;
    type Right = B;

    const HAS_BOTH: bool = true;

    #[inline]
    fn halves(self) -> (Option<A>, Option<B>) {
        (Some(self.0), Some(self.1))
    }

    fn extend_vecs(vecs: (&mut Vec<A>, &mut Vec<B>), items: impl ParallelIterator<Item = Self>) {
        match items.opt_len() {
            Some(len) => in_place::extend_both(vecs, len, items),
            None => runs::extend_both(vecs, items),
        }
    }
}

impl<A: Send, B: Send> Halves for Either<A, B> {
    type Left = A;
    type Right = B;

    const HAS_BOTH: bool = false;

    #[inline]
    fn halves(self) -> (Option<A>, Option<B>) {
        self.either(|left| (Some(left), None), |right| (None, Some(right)))
    }
}

struct Lefts<'a, 'b, I, C> {
    base: I,
    len: Option<usize>,
    right: &'a mut Option<&'b mut C>,
}

impl<T: Halves, I, C> ParallelIterator for Lefts<'_, '_, I, C>
where
    I: ParallelIterator<Item = T>,
    C: ParallelExtend<T::Right> + Send,
{
    type Item = T::Left;

    fn __feed<S: Sink<T::Left>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        // `acc` may not leave this thread, and an iterator may: the items make a run of their own.
        let (Self { base, len, right }, mut out) = (this, None);
        if let Some(right) = right.take() {
            right.par_extend(Rights { base, len, left: sink, left_at: *at, left_out: &mut out });
        }
        sink.append(acc, out.expect(UNUSED), at)
    }

    unindexed_methods!(|this, consumer| drive_half(this, consumer));

    fn opt_len(&self) -> Option<usize> {
        self.len
    }
}

struct Rights<'a, I, L, O> {
    base: I,
    len: Option<usize>,
    left: &'a L,
    left_at: Position<'a>,
    left_out: &'a mut Option<O>,
}

impl<T: Halves, I, L, O: Send> ParallelIterator for Rights<'_, I, L, O>
where
    I: ParallelIterator<Item = T>,
    L: Sink<T::Left, Out = O>,
{
    type Item = T::Right;

    fn __feed<S: Sink<T::Right>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let Self { base, len, left, left_at, left_out } = this;
        let both = Both { left, right: sink, left_at, right_at: *at, exact: len.is_some() };
        let (left_acc, acc, _) =
            base.feed_to(&both, (left.start(&left_at), acc, Default::default()), &left_at);
        *left_out = Some(left.finish(left_acc, &left_at));
        acc
    }

    unindexed_methods!(|this, consumer| drive_half(this, consumer));

    fn opt_len(&self) -> Option<usize> {
        self.len
    }
}

/// Gives one target's halves to a consumer of its own. One that is split by index cannot keep step
/// with the other target's sink, so its halves are gathered first.
fn drive_half<I: ParallelIterator, C: UnindexedConsumer<I::Item>>(
    half: I,
    consumer: C,
) -> C::Result {
    match half.opt_len() {
        Some(_) => Vec::from_par_iter(half).into_par_iter().drive_unindexed(consumer),
        None => feed_consumer(half, consumer),
    }
}

struct Both<'a, L, R> {
    left: &'a L,
    right: &'a R,
    /// Where the whole input lies in each target's loop. They differ if a target has chained it.
    left_at: Position<'a>,
    right_at: Position<'a>,
    exact: bool,
}

impl<L, R> Both<'_, L, R> {
    /// Translates a position in the left target's loop into one in the right target's.
    fn on_right<'p>(&'p self, at: &Position<'p>) -> Position<'p> {
        if self.left_at.is_root() && self.right_at.is_root() {
            at.confined(self.right_at.indices())
        } else if self.exact {
            let indices = at.indices();
            self.right_at
                .part(indices.start.saturating_sub(self.left_at.indices().start), indices.len())
        } else {
            self.right_at
        }
    }
}

impl<T: Halves, L: Sink<T::Left>, R: Sink<T::Right>> Sink<T> for Both<'_, L, R> {
    type Acc = (L::Acc, R::Acc, Staging<T>);
    type Out = (L::Out, R::Out);

    const WANTS: Wants = Wants::INDICES;

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (self.left.start(at), self.right.start(&self.on_right(at)), Default::default())
    }

    #[inline]
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> Self::Acc {
        let (left, right, mut halves) = acc;
        runs::push_halves(items, &mut halves.0, &mut halves.1);
        let left = deliver(self.left, left, &mut halves.0, at);
        (left, deliver(self.right, right, &mut halves.1, &self.on_right(at)), halves)
    }

    fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> Self::Out {
        (self.left.finish(acc.0, at), self.right.finish(acc.1, &self.on_right(at)))
    }

    fn reopen(&self, out: Self::Out) -> Self::Acc {
        (self.left.reopen(out.0), self.right.reopen(out.1), Default::default())
    }

    fn append(&self, acc: Self::Acc, out: Self::Out, at: &Position<'_>) -> Self::Acc {
        let left = self.left.append(acc.0, out.0, at);
        (left, self.right.append(acc.1, out.1, &self.on_right(at)), acc.2)
    }

    #[inline]
    fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        self.left.is_full(acc.map(|acc| &acc.0), at)
            && self.right.is_full(acc.map(|acc| &acc.1), &self.on_right(at))
    }
}

/// Empties `items` into a sink, unless that side has stopped.
fn deliver<T, S: Sink<T>>(sink: &S, acc: S::Acc, items: &mut Vec<T>, at: &Position<'_>) -> S::Acc {
    let items = items.drain(..);
    if sink.is_full(Some(&acc), at) { then_drop(acc, items) } else { sink.feed(acc, items, at) }
}

/// Lets a collection that can only be built stand where one is extended. It is extended once.
struct Built<C>(Option<C>);

impl<T: Send, C: FromParallelIterator<T>> ParallelExtend<T> for Built<C> {
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, par_iter: I) {
        self.0 = Some(C::from_par_iter(par_iter));
    }
}

fn build_both<T: Halves, A, B>(items: impl ParallelIterator<Item = T>) -> (A, B)
where
    A: FromParallelIterator<T::Left>,
    B: FromParallelIterator<T::Right> + Send,
{
    if const { A::__FROM_VEC.is_some() && B::__FROM_VEC.is_some() } {
        let (into_left, into_right) = A::__FROM_VEC.zip(B::__FROM_VEC).expect("both are vectors");
        let (mut left, mut right) = (Vec::new(), Vec::new());
        T::extend_vecs((&mut left, &mut right), items);
        (into_left(left), into_right(right))
    } else {
        let (mut left, mut right) = (Built(None), Built(None));
        extend_both(items, &mut left, &mut right);
        left.0.zip(right.0).expect(UNUSED)
    }
}

macro_rules! pair_targets {
    ($item:ty) => {
        impl<L: Send, R: Send, A, B> ParallelExtend<$item> for (A, B)
        where
            A: Send + ParallelExtend<L>,
            B: Send + ParallelExtend<R>,
        {
            fn par_extend<I: IntoParallelIterator<Item = $item>>(&mut self, par_iter: I) {
                extend_both(par_iter.into_par_iter(), &mut self.0, &mut self.1);
            }
        }

        impl<L: Send, R: Send, A, B> FromParallelIterator<$item> for (A, B)
        where
            A: Send + FromParallelIterator<L>,
            B: Send + FromParallelIterator<R>,
        {
            fn from_par_iter<I: IntoParallelIterator<Item = $item>>(par_iter: I) -> Self {
                build_both(par_iter.into_par_iter())
            }
        }
    };
}

pair_targets!((L, R));
pair_targets!(Either<L, R>);
