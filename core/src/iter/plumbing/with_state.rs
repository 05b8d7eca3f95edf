//! Bundles a `Piece`'s iterator with the state that it borrows, such as `map_init`'s, because
//! `Producer::into_iter` must return one self-contained value.

use crate::iter::engine::Piece;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

#[inline]
pub(super) fn items_with_state<'a, P: Piece + 'a>(
    piece: P,
) -> impl DoubleEndedIterator<Item = P::Item> + ExactSizeIterator + 'a {
    let state = State(NonNull::from(Box::leak(Box::<P::State>::default())));
    // SAFETY: nothing else uses the state, and it is freed only after the iterator is gone. No item
    // can borrow from it, since `P::Item` does not depend on this borrow's lifetime.
    let items = piece.items(unsafe { &mut *state.0.as_ptr() });
    WithState { items: Items(MaybeUninit::new(items)), _state: state }
}

/// Its fields are dropped in this order.
struct WithState<I, S> {
    items: Items<I>,
    _state: State<S>,
}

/// A box that may be borrowed while it moves.
struct State<S>(NonNull<S>);

impl<S> Drop for State<S> {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and its borrower is gone.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// Always initialised. The wrapper keeps the compiler from assuming that the state outlives a call
/// which is given the iterator by value, and frees both.
struct Items<I>(MaybeUninit<I>);

impl<I> Items<I> {
    #[inline]
    fn get(&mut self) -> &mut I {
        // SAFETY: it is always initialised.
        unsafe { self.0.assume_init_mut() }
    }
}

impl<I> Drop for Items<I> {
    fn drop(&mut self) {
        // SAFETY: it is always initialised, and is dropped only here.
        unsafe { self.0.assume_init_drop() }
    }
}

impl<I: Iterator, S> Iterator for WithState<I, S> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.items.get().next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        // SAFETY: it is always initialised.
        unsafe { self.items.0.assume_init_ref() }.size_hint()
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.items.get().nth(n)
    }
}

impl<I: DoubleEndedIterator, S> DoubleEndedIterator for WithState<I, S> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.items.get().next_back()
    }
}

impl<I: ExactSizeIterator, S> ExactSizeIterator for WithState<I, S> {}
