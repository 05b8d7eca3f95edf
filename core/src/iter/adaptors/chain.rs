//! `chain`: one iterator after another.

use super::splits_as;
use crate::iter::engine::{Piece, Position, Run, Sink, Source, adapt, combined, exact_iterator};
use crate::iter::plumbing::{Reducer, indexed_methods, unindexed_methods};
use crate::iter::{IndexedParallelIterator, ParallelIterator};

/// The iterator of [`chain`](ParallelIterator::chain).
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct Chain<A, B> {
    a: A,
    b: B,
}

impl<A, B> Chain<A, B> {
    pub(crate) fn new(a: A, b: B) -> Self {
        Self { a, b }
    }
}

impl<A: ParallelIterator, B: ParallelIterator<Item = A::Item>> ParallelIterator for Chain<A, B> {
    type Item = A::Item;

    fn __feed<S: Sink<A::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        // Without both lengths nobody asks for indices, and the parts need only be in order.
        let (a_len, b_len) = this.lens().unwrap_or((1, 1));
        let (a_at, b_at) = (at.part(0, a_len), at.part(a_len, b_len));
        if a_len == 0 {
            // An empty side still runs: a `skip` may have closures to call, and one half of an
            // `unzip` fills the other half's collection.
            let acc = this.a.feed_to(sink, acc, &a_at);
            return this.b.feed_to(sink, acc, &b_at);
        }
        let (mut a, mut b, mut run) = (Some(this.a), Some(this.b), Run::new(sink, acc));
        run.fork(|run| run.feed(&mut a, &a_at), &mut b, || b_at, |run, b| run.feed(b, &b_at));
        if b.is_some() {
            // A run of its own, stolen or not, keeps a `deterministic` result independent of steals.
            run.separately(&b_at, &mut |run| run.feed(&mut b, &b_at));
        }
        run.take()
    }

    unindexed_methods!(|this, consumer| {
        let (for_a, for_b, reducer) = match this.a.opt_len() {
            Some(len) => consumer.split_at(len),
            None => {
                let (for_a, reducer) = (consumer.split_off_left(), consumer.to_reducer());
                (for_a, consumer, reducer)
            }
        };
        let (a, b) =
            crate::join(|| this.a.drive_unindexed(for_a), || this.b.drive_unindexed(for_b));
        reducer.reduce(a, b)
    });

    fn opt_len(&self) -> Option<usize> {
        self.lens().map(|(a, b)| a + b)
    }
}

impl<A: ParallelIterator, B: ParallelIterator> Chain<A, B> {
    /// Both lengths, if they are known and their sum fits.
    fn lens(&self) -> Option<(usize, usize)> {
        self.a.opt_len().zip(self.b.opt_len()).filter(|(a, b)| a.checked_add(*b).is_some())
    }
}

impl<A, B> IndexedParallelIterator for Chain<A, B>
where
    A: IndexedParallelIterator,
    B: IndexedParallelIterator<Item = A::Item>,
{
    fn len(&self) -> usize {
        self.a.len().checked_add(self.b.len()).expect("the chain is longer than usize::MAX")
    }

    indexed_methods!(|this, callback| {
        let chained = Chained { a_len: this.a.len(), a: (), b: () };
        combined(this.a, this.b, chained, callback)
    });

    splits_as!(A, B);
}

struct Chained<A, B> {
    a_len: usize,
    a: A,
    b: B,
}

adapt!(impl[T] Chained<(), ()>, T, T => T: |this, a, b| Chained { a_len: this.a_len, a, b });

impl<A: Piece, B: Piece<Item = A::Item>> Piece for Chained<A, B> {
    type Item = A::Item;
    type State = (A::State, B::State);

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let in_a = index.min(self.a_len);
        let (a, b) = (self.a.split_at(in_a), self.b.split_at(index - in_a));
        (Self { a_len: in_a, a: a.0, b: b.0 }, Self { a_len: self.a_len - in_a, a: a.1, b: b.1 })
    }

    #[inline]
    fn items(
        self,
        (a, b): &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = A::Item> + ExactSizeIterator {
        ExactChain(self.a.items(a).chain(self.b.items(b)))
    }
}

/// std's chain is not exact because its length may overflow. Ours has been checked.
struct ExactChain<I>(I);

exact_iterator! {
    impl[I: DoubleEndedIterator] ExactChain<I>, Item = I::Item;
    |self| len self.0.size_hint().0;
    next self.0.next();
    next_back self.0.next_back();
    {
        #[inline]
        fn fold<V, F: FnMut(V, I::Item) -> V>(self, init: V, f: F) -> V {
            self.0.fold(init, f)
        }
    }
}
