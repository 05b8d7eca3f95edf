//! Putting the results of a `Zip`, or of a reduction, into an array.

use super::zip::{ParZip, par_zip};
use crate::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use ndarray::{
    Array, ArrayViewMut, AssignElem, Dimension, IntoNdProducer, NdProducer, Shape, ShapeBuilder,
    Zip,
};
use nearfork_core::__internal::prefer_huge_pages;
use std::mem::{MaybeUninit, needs_drop};

/// From this many items on, a `Zip`'s shape is worked out from a sample of it.
const SAMPLED_LEN: usize = 1 << 15;

/// How often the whole is halved to make that sample.
const SAMPLE_HALVINGS: usize = 5;

/// These add a producer, of which a `Zip` has at most six.
macro_rules! maps {
    ($($P:ident $item:ident),+) => {
        impl<D: Dimension, $($P),+> ParZip<($($P,)+), D>
        where
            $($P: NdProducer<Dim = D, Item: Send> + Send,)+
        {
            /// Assigns `f` of each tuple to the element of `into` at the same index.
            ///
            /// # Panics
            /// If `into` has another shape, as `Zip::and` does.
            #[track_caller]
            #[inline]
            pub fn map_assign_into<R, Q, F>(self, into: Q, f: F)
            where
                Q: IntoNdProducer<Dim = D, Item: AssignElem<R> + Send, Output: Send>,
                F: Fn(($($P::Item,)+)) -> R + Sync + Send,
            {
                par_zip(self.zip.and(into))
                    .for_each(move |($($item,)+ out)| out.assign_elem(f(($($item,)+))));
            }

            /// Makes an array of the `Zip`'s shape from `f` of each tuple. It is column-major if
            /// the `Zip` runs in that order, and otherwise row-major.
            ///
            /// It takes producers that can be cloned: all but the mutable ones and `axis_windows`.
            /// For those, use `map_assign_into`.
            #[inline]
            pub fn map_collect<R: Send, F>(self, f: F) -> Array<R, D>
            where
                $($P: Clone,)+
                F: Fn(($($P::Item,)+)) -> R + Sync + Send,
            {
                let shape = shape_of(&self.zip, |zip| zip.split().0, |zip| {
                    zip.map_collect(|$(_: $P::Item),+| ())
                });
                if const { needs_drop::<R>() } {
                    return by_options(shape, |all| self.map_assign_into(all, |it| Some(f(it))));
                }
                // SAFETY: a loop that returns has run every item, and each item writes its element.
                unsafe { in_place(shape, |all| self.map_assign_into(all, f)) }
            }
        }
    };
}

maps!(P1 a);
maps!(P1 a, P2 b);
maps!(P1 a, P2 b, P3 c);
maps!(P1 a, P2 b, P3 c, P4 d);
maps!(P1 a, P2 b, P3 c, P4 d, P5 e);

/// A `Zip` tells its shape and its order only by an `outline`: an array of `()` collected from it.
/// That may take a step for each lane, so a large one is halved first, which changes only its
/// outermost axis until that has one index left.
#[inline]
fn shape_of<Parts: Clone, D: Dimension>(
    whole: &Zip<Parts, D>,
    front_half: impl Fn(Zip<Parts, D>) -> Zip<Parts, D>,
    outline: impl Fn(Zip<Parts, D>) -> Array<(), D>,
) -> Shape<D> {
    if whole.size() >= SAMPLED_LEN {
        let sample = outline((0..SAMPLE_HALVINGS).fold(whole.clone(), |zip, _| front_half(zip)));
        if let [(2..), .., (2..)] | [_] = sample.shape() {
            let (mut dim, is_f) = (sample.raw_dim(), !sample.is_standard_layout());
            let outermost = if is_f { dim.ndim() - 1 } else { 0 };
            dim[outermost] = whole.size() / (sample.len() / dim[outermost]);
            return dim.set_f(is_f);
        }
    }
    let outline = outline(whole.clone());
    outline.raw_dim().set_f(!outline.is_standard_layout())
}

/// Makes `count` parts in parallel, and puts them end to end. The parts before `index` must have
/// `before(index)` items, for each index up to `count`.
pub(super) fn concatenate<R: Send, I: Iterator<Item = R>>(
    count: usize,
    before: impl Fn(usize) -> usize,
    part: impl Fn(usize) -> I + Sync + Send,
) -> Vec<R> {
    if const { needs_drop::<R>() } {
        return (0..count).into_par_iter().flat_map_iter(part).collect();
    }
    let write = |mut rest: &mut [MaybeUninit<R>]| {
        let lens = (0..count).map(|index| before(index + 1) - before(index));
        let rooms = Vec::from_iter(lens.map(|len| rest.split_off_mut(..len).expect("it fits")));
        assert!(rest.is_empty());
        rooms.into_par_iter().enumerate().for_each(|(index, room)| {
            let len = room.len();
            let written = room.iter_mut().zip(part(index)).map(|(slot, it)| _ = slot.write(it));
            assert!(written.count() == len);
        });
    };
    // SAFETY: the rooms cover the slice, and a loop that returns has filled each of them.
    unsafe { filled_by(before(count), write) }
}

/// Returns a new array that `write` has filled. If that panics, nothing is dropped.
///
/// # Safety
/// If `write` returns, it has written every element.
#[inline]
unsafe fn in_place<R, D: Dimension>(
    shape: Shape<D>,
    write: impl FnOnce(ArrayViewMut<'_, MaybeUninit<R>, D>),
) -> Array<R, D> {
    let write = |room: &mut [_]| {
        write(ArrayViewMut::from_shape(shape.clone(), room).expect("the room has that size"));
    };
    // SAFETY: the view is contiguous, so it has every element of the room.
    let results = unsafe { filled_by(shape.size(), write) };
    Array::from_shape_vec(shape, results).expect("the results have that size")
}

/// # Safety
/// If `write` returns, it has written every element.
#[inline]
unsafe fn filled_by<R>(len: usize, write: impl FnOnce(&mut [MaybeUninit<R>])) -> Vec<R> {
    let mut results = Vec::with_capacity(len);
    let advice = prefer_huge_pages(&mut results);
    write(&mut results.spare_capacity_mut()[..len]);
    drop(advice);
    // SAFETY: the caller's promise.
    unsafe { results.set_len(len) };
    results
}

/// Returns a new array that `write` has filled. If that panics, what it wrote is dropped.
fn by_options<R: Send, D: Dimension>(
    shape: Shape<D>,
    write: impl FnOnce(ArrayViewMut<'_, Option<R>, D>),
) -> Array<R, D> {
    let mut slots: Vec<_> = (0..shape.size()).into_par_iter().map(|_| None).collect();
    write(ArrayViewMut::from_shape(shape.clone(), &mut slots).expect("the slots have that size"));
    let results = slots.into_par_iter().map(|slot| slot.expect("each item has a result")).collect();
    Array::from_shape_vec(shape, results).expect("the results have that size")
}
