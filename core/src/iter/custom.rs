//! `IndexedSource`: a way to make a parallel iterator of one's own type without the plumbing
//! traits.

use super::engine::{Piece, exact_iterator};
use super::sources::declare::indexed_source;

/// A sequence that can be cut at any index. [`from_source`] makes a parallel iterator of it.
///
/// A loop panics if a part yields more or fewer items than `len` and `split_at` promised.
///
/// ```
/// use nearfork::iter::{FromSource, IndexedSource, from_source};
/// use nearfork::prelude::*;
///
/// /// Sound whose channels are stored apart.
/// struct Stereo<'a>(&'a [i32], &'a [i32]);
///
/// impl IndexedSource for Stereo<'_> {
///     type Item = [i32; 2];
///
///     fn len(&self) -> usize {
///         self.0.len()
///     }
///
///     fn split_at(self, index: usize) -> (Self, Self) {
///         let (left, right) = (self.0.split_at(index), self.1.split_at(index));
///         (Stereo(left.0, right.0), Stereo(left.1, right.1))
///     }
///
///     fn into_items(self) -> impl DoubleEndedIterator<Item = [i32; 2]> {
///         self.0.iter().zip(self.1).map(|(left, right)| [*left, *right])
///     }
/// }
///
/// impl IntoParallelIterator for Stereo<'_> {
///     type Iter = FromSource<Self>;
///     type Item = [i32; 2];
///
///     fn into_par_iter(self) -> Self::Iter {
///         from_source(self)
///     }
/// }
///
/// let mono: Vec<_> = Stereo(&[2, 4], &[6, 0]).into_par_iter().map(|[l, r]| (l + r) / 2).collect();
/// assert_eq!(mono, [4, 2]);
/// ```
#[allow(clippy::len_without_is_empty)]
pub trait IndexedSource: Send + Sized {
    /// The type of the items.
    type Item: Send;

    /// The number of items. It is asked once, of the whole source.
    fn len(&self) -> usize;

    /// The first `index` items, and the rest. Either part may be empty.
    fn split_at(self, index: usize) -> (Self, Self);

    /// The items, in order.
    fn into_items(self) -> impl DoubleEndedIterator<Item = Self::Item>;
}

/// Makes an indexed parallel iterator of `source`. [`IndexedSource`] has an example.
pub fn from_source<S: IndexedSource>(source: S) -> FromSource<S> {
    FromSource { len: source.len(), source }
}

/// The iterator of [`from_source`].
#[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct FromSource<S> {
    source: S,
    len: usize,
}

indexed_source! {
    impl[S: IndexedSource] FromSource<S>, Item = S::Item;
    len |this| this.len;
    piece |this| Promised { inner: this.source, len: this.len }
}

/// A part of a source, or its items, and the length that it should have by our own arithmetic.
struct Promised<T> {
    inner: T,
    len: usize,
}

impl<S: IndexedSource> Piece for Promised<S> {
    type Item = S::Item;
    type State = ();

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.inner.split_at(index);
        (Self { inner: left, len: index }, Self { inner: right, len: self.len - index })
    }

    #[inline]
    fn items(self, (): &mut ()) -> impl DoubleEndedIterator<Item = S::Item> + ExactSizeIterator {
        let mut items = Promised { inner: self.inner.into_items(), len: self.len };
        // An exact hint also lets the compiler drop the test of each item.
        match items.inner.size_hint() {
            (least, _) if least > items.len => broken_promise("more"),
            (_, Some(most)) if most < items.len => broken_promise("fewer"),
            _ => items.check_end(),
        }
        items
    }
}

impl<I: Iterator> Promised<I> {
    /// Looks for a surplus as soon as the last item is out: a consumer may never ask again.
    #[inline]
    fn check_end(&mut self) {
        if self.len == 0 && self.inner.next().is_some() {
            broken_promise("more");
        }
    }

    #[inline]
    fn take_by(&mut self, next: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        self.len = self.len.checked_sub(1)?;
        let item = next(&mut self.inner).unwrap_or_else(|| broken_promise("fewer"));
        self.check_end();
        Some(item)
    }
}

exact_iterator! {
    impl[I: DoubleEndedIterator] Promised<I>, Item = I::Item;
    |self| len self.len;
    next self.take_by(I::next);
    next_back self.take_by(I::next_back);
    {
        #[inline]
        fn fold<A, F: FnMut(A, I::Item) -> A>(mut self, mut acc: A, mut f: F) -> A {
            if self.len > 0 {
                for _ in 0..std::mem::take(&mut self.len) {
                    acc = f(acc, self.inner.next().unwrap_or_else(|| broken_promise("fewer")));
                }
                self.check_end();
            }
            acc
        }
    }
}

#[cold]
fn broken_promise(how_many: &str) -> ! {
    panic!("an IndexedSource has {how_many} items than its `len` and `split_at` promised")
}
