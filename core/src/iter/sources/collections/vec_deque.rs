//! Parallel iterators over `VecDeque`.

use crate::iter::sources::declare::wrapper;
use crate::iter::sources::{drain, slice, vec};
use crate::iter::{
    Chain, IndexedParallelIterator, IntoParallelIterator, MinLen, ParallelDrainRange,
    ParallelIterator,
};
use std::collections::VecDeque;
use std::ops::RangeBounds;

wrapper! {
    /// A parallel iterator that moves the items out of a deque.
    #[derive(Clone)]
    pub struct IntoIter[T](vec::IntoIter<T>);
    impl[T: Send] Item = T;
    is Indexed;
    from[] |deque: VecDeque<T>| Vec::from(deque).into_par_iter();
}

wrapper! {
    /// A parallel iterator over references to the items of a deque.
    pub struct Iter['a, T](Joined<slice::Iter<'a, T>>);
    impl['a, T: Sync] Item = &'a T;
    is Clone, Indexed;
    from[] |deque: &'a VecDeque<T>| joined(deque.as_slices());
}

wrapper! {
    /// A parallel iterator over mutable references to the items of a deque.
    pub struct IterMut['a, T](Joined<slice::IterMut<'a, T>>);
    impl['a, T: Send] Item = &'a mut T;
    is Indexed;
    from[] |deque: &'a mut VecDeque<T>| joined(deque.as_mut_slices());
}

wrapper! {
    /// A parallel iterator that moves a range of items out of a deque.
    pub struct Drain['a, T](vec::IntoIter<T>, borrows &'a mut VecDeque<T>);
    impl['a, T: Send] Item = T;
    is Indexed;
}

// Rayon's only borrows the items, and so is `Unpin` whatever they are.
impl<T> Unpin for Drain<'_, T> {}

impl<'a, T: Send> ParallelDrainRange<usize> for &'a mut VecDeque<T> {
    type Iter = Drain<'a, T>;
    type Item = T;

    #[track_caller]
    fn par_drain<R: RangeBounds<usize>>(self, range: R) -> Self::Iter {
        let range = drain::indices(range, self.len());
        Drain::new(vec::IntoIter::gather(self.drain(range)))
    }
}

/// The two slices of a ring buffer as one sequence. A bare chain would run them as two loops, and so
/// let the place where the ring wraps show in a `deterministic` result.
type Joined<I> = MinLen<Chain<I, I>>;

fn joined<S>((front, back): (S, S)) -> Joined<S::Iter>
where
    S: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    front.into_par_iter().chain(back).with_min_len(1)
}
