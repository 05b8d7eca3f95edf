//! Loops over arrays against ndarray's serial ones, on views of random shape and strides.

#![cfg(feature = "ndarray")]

#[path = "array/reductions.rs"]
mod reductions;
#[path = "array/sorts.rs"]
mod sorts;
#[path = "support/mod.rs"]
mod support;
#[path = "array/zips.rs"]
mod zips;

use ndarray::{Array, Array2, ArrayD, ArrayViewD, ArrayViewMutD, Axis, Slice, arr0, s};
use nearfork::prelude::*;
use quickcheck::{Arbitrary, Gen};
use support::drops::Drops;
use support::panics::{panic_message, throw, thrown_by};
use support::pools::{dawdle, on_each_pool};
use support::property::check;

/// How to cut a view out of a numbered array, and how to split loops over it.
#[derive(Clone, Debug)]
struct Case {
    shape: Vec<usize>,
    /// For each axis: how many indices to leave out at its start, and the step.
    slices: Vec<(usize, isize)>,
    order: Vec<usize>,
    /// The axes that a shared view repeats one index of.
    broadcast: Vec<bool>,
    chunk_size: usize,
    max_len: usize,
}

impl Arbitrary for Case {
    fn arbitrary(g: &mut Gen) -> Self {
        fn pick<T: Copy>(g: &mut Gen, choices: &[T]) -> T {
            *g.choose(choices).unwrap()
        }
        let ndim = pick(g, &[0, 1, 2, 2, 3, 3, 4, 4, 5]);
        let lens: &[usize] =
            if ndim < 3 { &[0, 1, 2, 7, 19] } else { &[0, 1, 2, 2, 3, 3, 3, 4, 5] };
        let slice = |g: &mut Gen| (pick(g, &[0, 0, 0, 0, 1]), pick(g, &[1, 1, 1, -1, -1, 2, -2]));
        let mut order = Vec::from_iter(0..ndim);
        if bool::arbitrary(g) {
            order.sort_by_cached_key(|_| u8::arbitrary(g));
        }
        Self {
            shape: (0..ndim).map(|_| pick(g, lens)).collect(),
            slices: (0..ndim).map(|_| slice(g)).collect(),
            order,
            broadcast: (0..ndim).map(|_| u8::arbitrary(g) % 7 == 3).collect(),
            chunk_size: pick(g, &[1, 2, 3, usize::MAX]),
            max_len: pick(g, &[1, 3, 10, usize::MAX]),
        }
    }
}

impl Case {
    fn numbered(&self) -> ArrayD<usize> {
        let numbers = Array::from_iter(0..self.shape.iter().product());
        numbers.into_shape_with_order(self.shape.clone()).unwrap()
    }

    fn cut<'a, A>(&self, array: &'a mut ArrayD<A>) -> ArrayViewMutD<'a, A> {
        let view = array.slice_each_axis_mut(|axis| {
            let (skipped, step) = self.slices[axis.axis.index()];
            Slice::from(skipped.min(axis.len)..).step_by(step)
        });
        view.permuted_axes(self.order.clone())
    }

    fn on_shared_view(&self, body: &(dyn Fn(&ArrayViewD<'_, usize>) + Sync)) {
        self.with_shared_view(&mut self.numbered(), &|view| on_each_pool(&|| body(&view)));
    }

    fn with_shared_view<A>(&self, array: &mut ArrayD<A>, body: &dyn Fn(ArrayViewD<'_, A>)) {
        let view = self.cut(array);
        let thin = view.slice_each_axis(|axis| {
            Slice::from(
                ..if self.broadcast[axis.axis.index()] { axis.len.min(1) } else { axis.len },
            )
        });
        body(thin.broadcast(view.raw_dim()).unwrap());
    }

    /// Both must change the whole array alike, inside the view and outside it.
    fn assert_same_change(&self, parallel: Change<'_>, serial: Change<'_>) {
        let changed = |change: Change<'_>| {
            let mut array = self.numbered();
            change(self.cut(&mut array));
            array
        };
        let expected = changed(serial);
        on_each_pool(&|| assert_eq!(changed(parallel), expected));
    }

    /// Reads the items by folding, one by one, in small parts, backwards, and with jumps.
    fn assert_items<I>(&self, items: I, serial: impl IntoIterator<Item = I::Item>)
    where
        I: IndexedParallelIterator<Item: PartialEq + std::fmt::Debug + Sync> + Clone,
    {
        let (mut serial, all) = (Vec::from_iter(serial), || items.clone());
        assert_eq!(items.len(), serial.len());
        assert_eq!(all().collect::<Vec<_>>(), serial);
        let first_of_last = serial.iter().find(|item| Some(*item) == serial.last());
        assert_eq!(all().find_first(|item| Some(item) == serial.last()).as_ref(), first_of_last);
        let parts = all().with_max_len(self.max_len).enumerate();
        assert!(parts.all(|(index, item)| item == serial[dawdle(index)]));
        assert!(all().step_by(3).collect::<Vec<_>>().iter().eq(serial.iter().step_by(3)));
        serial.reverse();
        assert_eq!(all().rev().collect::<Vec<_>>(), serial);
    }

    fn axes(&self) -> impl Iterator<Item = Axis> {
        (0..self.shape.len()).map(Axis)
    }
}

type Change<'a> = &'a (dyn Fn(ArrayViewMutD<'_, usize>) + Sync);

const CASES: u64 = 150;

#[test]
fn shared_items_are_those_of_the_serial_iterators() {
    fn property(case: Case) {
        case.on_shared_view(&|view| {
            case.assert_items(view.par_elements(), view.iter());
            case.assert_items(view.par_rows(), view.rows());
            for axis in case.axes() {
                case.assert_items(view.par_lanes(axis), view.lanes(axis));
                case.assert_items(view.par_axis_iter(axis), view.axis_iter(axis));
                let size = case.chunk_size;
                case.assert_items(
                    view.par_axis_chunks(axis, size),
                    view.axis_chunks_iter(axis, size),
                );
            }
        });
    }
    check(CASES, 100, property as fn(Case));
}

/// Changes each element in a way that shows which item it was in, where, and how often.
fn stamp<'a>((index, elements): (usize, impl IntoIterator<Item = &'a mut usize>)) {
    for (place, element) in elements.into_iter().enumerate() {
        *element = 3 * *element + 1_000_003 * index + 1009 * place + 1;
    }
}

#[test]
fn mutable_items_are_those_of_the_serial_iterators() {
    fn property(case: Case) {
        macro_rules! compare {
            ($parallel:ident, $serial:ident $(, $arg:expr)*) => {
                case.assert_same_change(
                    &|mut view| {
                        view.$parallel($($arg),*).with_max_len(case.max_len).enumerate().for_each(stamp)
                    },
                    &|mut view| view.$serial($($arg),*).into_iter().enumerate().for_each(stamp),
                )
            };
        }
        case.assert_same_change(
            &|mut view| view.par_elements_mut().map(Some).enumerate().for_each(stamp),
            &|mut view| view.iter_mut().map(Some).enumerate().for_each(stamp),
        );
        compare!(par_rows_mut, rows_mut);
        for axis in case.axes() {
            compare!(par_lanes_mut, lanes_mut, axis);
            compare!(par_axis_iter_mut, axis_iter_mut, axis);
            compare!(par_axis_chunks_mut, axis_chunks_iter_mut, axis, case.chunk_size);
        }
    }
    check(CASES, 100, property as fn(Case));
}

#[test]
fn maps_agree_with_the_serial_ones() {
    fn property(case: Case) {
        case.on_shared_view(&|view| {
            let mapped = view.par_map(|&n| dawdle(n).to_string());
            assert_eq!(mapped, view.map(|n| n.to_string()));
            assert!(mapped.is_empty() || mapped.as_slice_memory_order().is_some());
        });
        let change = |n: &mut usize| *n = 2 * dawdle(*n) + 1;
        case.assert_same_change(&|mut view| view.par_map_in_place(change), &|mut view| {
            view.map_inplace(change)
        });
    }
    check(2 * CASES, 100, property as fn(Case));
}

#[test]
fn maps_follow_the_memory_order() {
    let mut array = Array::from_iter(0..24).into_shape_with_order((2, 3, 4)).unwrap();
    array.invert_axis(Axis(1));
    let mut array = array.permuted_axes([2, 0, 1]);
    assert_eq!(array.par_map(|n| n + 1).strides(), array.strides());
    let seen = std::sync::Mutex::new(Vec::new());
    nearfork::sequential(|| array.par_map_in_place(|n| seen.lock().unwrap().push(*n)));
    assert_eq!(seen.into_inner().unwrap(), Vec::from_iter(0..24));
}

#[test]
fn long_arrays_of_different_layouts_zip() {
    let source = Array2::from_shape_fn((301, 400), |(row, column)| row * 1000 + column);
    let source = source.slice(s![..;-1, ..;2]).reversed_axes();
    on_each_pool(&|| {
        let mut copy = Array2::zeros(source.raw_dim());
        copy.par_elements_mut().zip_eq(source.par_elements()).for_each(|(to, from)| *to = *from);
        assert_eq!(copy, source);
        assert_eq!(source.par_elements().sum::<usize>(), source.sum());
    });
}

#[test]
fn arrays_with_long_lanes_of_different_lengths_zip() {
    let numbers = Array2::from_shape_fn((200, 131), |(row, column)| row * 1000 + column);
    let (a, b) = (numbers.slice(s![..;-1, 1..]), numbers.slice(s![1.., ..47]));
    let serial = Vec::from_iter(a.iter().skip(5).zip(&b).enumerate());
    let is_wanted = |(index, _): &(usize, _)| index % 1000 == 999;
    on_each_pool(&|| {
        let pairs = || a.par_elements().skip(5).zip(b.par_elements()).enumerate();
        assert_eq!(pairs().collect::<Vec<_>>(), serial);
        assert_eq!(pairs().find_first(is_wanted), Some(serial[999]));
        assert_eq!(pairs().find_last(is_wanted), Some(serial[8999]));

        let mut framed = Array2::<usize>::zeros((201, 49));
        let mut inside = framed.slice_mut(s![1..200, 1..48]);
        (inside.par_elements_mut(), a.par_elements().skip(5).map(|&n| dawdle(n)), b.par_elements())
            .into_par_iter()
            .for_each(|(sum, a, b)| *sum += a + b);
        assert!(inside.iter().copied().eq(serial.iter().map(|(_, (a, b))| *a + *b)));
        assert_eq!(inside.sum(), framed.sum());
    });
}

#[test]
fn a_deterministic_sum_has_the_same_bits_in_any_layout() {
    let fractions = Array2::from_shape_fn((300, 101), |(i, j)| 1.0 / (7 * i + j + 1) as f32);
    let view = fractions.slice(s![.., 1..]);
    let dense = Vec::from_iter(view.iter().copied());
    let expected = dense.par_iter().deterministic().sum::<f32>().to_bits();
    on_each_pool(&|| {
        assert_eq!(view.par_elements().deterministic().sum::<f32>().to_bits(), expected);
    });
}

#[test]
fn elements_need_no_size_and_no_memory_of_their_own() {
    assert_eq!(Array2::from_elem((5, 7), ()).t().par_elements().count(), 35);
    let one = arr0(9);
    let vast = one.broadcast((1 << 15, 1 << 15)).unwrap();
    assert_eq!(vast.par_elements().skip((1 << 30) - 2).sum::<i32>(), 18);
}

#[test]
fn a_shared_array_is_copied_before_it_is_changed() {
    let original = Array2::from_elem((3, 3), 1).into_shared();
    let mut changed = original.clone();
    changed.par_map_in_place(|n| *n = 2);
    assert_eq!((original.sum(), changed.sum()), (9, 18));
}

#[test]
fn a_map_that_panics_drops_its_results() {
    let array = Array2::from_shape_fn((30, 30), |(row, column)| row * 30 + column);
    on_each_pool(&|| {
        let drops = Drops::default();
        let make = |&n: &usize| if n == 700 { throw(n) } else { drops.track(dawdle(n)) };
        assert_eq!(thrown_by::<usize, _>(|| array.slice(s![.., 1..]).par_map(make)), 700);
        drops.assert_balanced();
    });
}

#[test]
fn bad_arguments_are_named_at_the_call() {
    let (mut array, bad) = (Array2::<u8>::zeros((2, 3)), Axis(2));
    let messages = [
        panic_message(|| array.par_lanes(bad).len()),
        panic_message(|| array.par_lanes_mut(bad).len()),
        panic_message(|| array.par_axis_iter(bad).len()),
        panic_message(|| array.par_axis_iter_mut(bad).len()),
        panic_message(|| array.par_axis_chunks(bad, 1).len()),
        panic_message(|| array.par_axis_chunks_mut(bad, 1).len()),
    ];
    assert_eq!(messages, ["axis 2 is out of range for an array of shape [2, 3]"; 6]);
    let messages = [
        panic_message(|| array.par_axis_chunks(Axis(0), 0).len()),
        panic_message(|| array.par_axis_chunks_mut(Axis(0), 0).len()),
    ];
    assert_eq!(messages, ["chunk_size must not be zero"; 2]);
}

/// Each test uses both libraries' loops, with the imports in the order given.
macro_rules! beside_rayon {
    ($($name:ident { $($imports:item)* })*) => {$(
        #[deny(warnings)]
        mod $name {
            $($imports)*

            #[test]
            fn both_libraries_work() {
                let mut grid = ndarray::array![[1, 2], [3, 4]];
                grid.par_map_inplace(|n| *n *= 10);
                grid.par_map_in_place(|n| *n += 1);
                assert_eq!(grid.par_iter().map(|n| n - 1).sum::<i32>(), 100);
                assert_eq!(grid.par_elements().map(|n| n - 1).sum::<i32>(), 100);
                let theirs = grid.axis_iter(ndarray::Axis(0)).into_par_iter().rev();
                let ours = grid.par_axis_iter(ndarray::Axis(0)).rev();
                assert_eq!(ours.collect::<Vec<_>>(), theirs.collect::<Vec<_>>());
            }
        }
    )*};
}

beside_rayon! {
    ndarrays_prelude_first { use ndarray::parallel::prelude::*; use nearfork::array::prelude::*; }
    our_prelude_first { use nearfork::array::prelude::*; use ndarray::parallel::prelude::*; }
}

#[test]
fn the_main_preludes_share_no_name() {
    use ndarray::prelude::*;
    use nearfork::prelude::*;

    let mut grid = array![[1, 2], [3, 4]];
    grid.par_mapv_inplace(|n| n * 2);
    assert_eq!(grid.par_map(|n| n / 2).par_rows().map(|row| row.sum()).max(), Some(7));
}
