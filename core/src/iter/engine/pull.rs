//! Turning an indexed iterator into a `Piece`, for adaptors such as `zip` that work by index.
//!
//! Another crate's iterator shows its items only to a callback, so ours do the same. An adaptor
//! says what it makes of its bases' pieces, and the callbacks here do the rest.

use super::{Piece, Policy};
use crate::iter::IndexedParallelIterator;

/// A closure that takes a piece of any type.
pub trait PieceCallback<T> {
    type Output;

    fn call(self, piece: impl Piece<Item = T>, policy: Policy) -> Self::Output;
}

/// Makes an adaptor's piece of its base's.
pub(crate) trait Adapt<T> {
    type Item;

    fn adapt(
        self,
        base: impl Piece<Item = T>,
        policy: Policy,
    ) -> (impl Piece<Item = Self::Item>, Policy);
}

/// Makes one piece of two.
pub(crate) trait Combine<A, B> {
    type Item;

    fn combine(
        self,
        a: impl Piece<Item = A>,
        b: impl Piece<Item = B>,
    ) -> impl Piece<Item = Self::Item>;
}

/// Implements [`Adapt`] or, given two pieces, [`Combine`]. The body is a closure that is generic over
/// the pieces, which the language does not have.
macro_rules! adapt {
    (
        impl[$($generics:tt)*] $type:ty, $input:ty => $item:ty:
        |$this:ident, $base:ident, $policy:ident| $body:expr
    ) => {
        impl<$($generics)*> $crate::iter::engine::Adapt<$input> for $type {
            type Item = $item;

            #[inline]
            fn adapt(
                self,
                $base: impl Piece<Item = $input>,
                $policy: $crate::iter::engine::Policy,
            ) -> (impl Piece<Item = $item>, $crate::iter::engine::Policy) {
                let $this = self;
                $body
            }
        }
    };
    (
        impl[$($generics:tt)*] $type:ty, $A:ty, $B:ty => $item:ty:
        |$this:ident, $a:ident, $b:ident| $body:expr
    ) => {
        impl<$($generics)*> $crate::iter::engine::Combine<$A, $B> for $type {
            type Item = $item;

            #[inline]
            fn combine(
                self,
                $a: impl Piece<Item = $A>,
                $b: impl Piece<Item = $B>,
            ) -> impl Piece<Item = $item> {
                let $this = self;
                $body
            }
        }
    };
}
pub(crate) use adapt;

/// Calls back with what `adapt` makes of the piece of `base`.
#[inline]
pub(crate) fn adapted<I, A, CB>(base: I, adapt: A, callback: CB) -> CB::Output
where
    I: IndexedParallelIterator,
    A: Adapt<I::Item>,
    CB: PieceCallback<A::Item>,
{
    I::__with_piece(base, Adapting(adapt, callback))
}

struct Adapting<A, CB>(A, CB);

impl<T, A: Adapt<T>, CB: PieceCallback<A::Item>> PieceCallback<T> for Adapting<A, CB> {
    type Output = CB::Output;

    #[inline]
    fn call(self, base: impl Piece<Item = T>, policy: Policy) -> CB::Output {
        let (piece, policy) = self.0.adapt(base, policy);
        self.1.call(piece, policy)
    }
}

/// Calls back with what `combine` makes of the pieces of `a` and `b`.
#[inline]
pub(crate) fn combined<A, B, C, CB>(a: A, b: B, combine: C, callback: CB) -> CB::Output
where
    A: IndexedParallelIterator,
    B: IndexedParallelIterator,
    C: Combine<A::Item, B::Item>,
    CB: PieceCallback<C::Item>,
{
    A::__with_piece(a, AwaitingFirst(b, combine, callback))
}

struct AwaitingFirst<B, C, CB>(B, C, CB);

impl<T, B, C, CB> PieceCallback<T> for AwaitingFirst<B, C, CB>
where
    B: IndexedParallelIterator,
    C: Combine<T, B::Item>,
    CB: PieceCallback<C::Item>,
{
    type Output = CB::Output;

    #[inline]
    fn call(self, a: impl Piece<Item = T>, policy: Policy) -> CB::Output {
        adapted(self.0, WithFirst(a, policy, self.1), self.2)
    }
}

struct WithFirst<P, C>(P, Policy, C);

adapt! {
    impl[T, P: Piece, C: Combine<P::Item, T>] WithFirst<P, C>, T => C::Item:
    |this, b, policy| (this.2.combine(this.0, b), this.1.and(policy))
}
