//! `Piece`: input with one item at each index, the engine's counterpart of rayon's `Producer`.

use super::{Position, Sink};

/// Input that can be cut at any index. Dropping it drops the items that it still owns.
pub trait Piece: Send + Sized {
    /// The type of the items.
    type Item;
    /// What one thread keeps from block to block, such as the state of `map_init`.
    type State: Default;

    /// Whether [`Self::seam`] is worth asking.
    const HAS_SEAMS: bool = false;

    /// How many items lie before a seam: a place, such as the end of an array's lane, that a loop
    /// is faster for not crossing. It is never zero, and may exceed the length. It is `None` if the
    /// piece has no stretch that repays a loop of its own.
    #[inline]
    fn seam(&self) -> Option<usize> {
        Some(usize::MAX)
    }

    /// The items of a piece that ends at its seam or before, in a form that vectorises.
    #[inline(always)]
    fn seamless(self, state: &mut Self::State) -> impl Iterator<Item = Self::Item> {
        self.items(state)
    }

    /// The items before `index` and the rest. `index` is at most the length.
    fn split_at(self, index: usize) -> (Self, Self);

    /// The items, in a form that can keep step with another piece's.
    fn items(
        self,
        state: &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator;

    /// The items, in the form that is quickest to fold.
    #[inline(always)]
    fn block(self, state: &mut Self::State) -> impl Iterator<Item = Self::Item> {
        self.items(state)
    }

    /// Feeds the items to a sink, as the block `at`.
    #[inline(always)]
    fn pour<S: Sink<Self::Item>>(
        self,
        state: &mut Self::State,
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        sink.feed(acc, self.block(state), at)
    }
}

/// Makes a type an iterator that [`Piece::items`] can return. The last braces hold any other methods.
macro_rules! exact_iterator {
    (
        impl[$($generics:tt)*] $type:ty, Item = $item:ty;
        |$this:ident| len $len:expr; next $next:expr; next_back $next_back:expr;
        $({ $($methods:tt)* })?
    ) => {
        impl<$($generics)*> Iterator for $type {
            type Item = $item;

            #[inline]
            fn next(&mut $this) -> Option<$item> {
                $next
            }

            #[inline]
            fn size_hint(&$this) -> (usize, Option<usize>) {
                ($len, Some($len))
            }

            $($($methods)*)?
        }

        impl<$($generics)*> DoubleEndedIterator for $type {
            #[inline]
            fn next_back(&mut $this) -> Option<$item> {
                $next_back
            }
        }

        impl<$($generics)*> ExactSizeIterator for $type {}
    };
}
pub(crate) use exact_iterator;
