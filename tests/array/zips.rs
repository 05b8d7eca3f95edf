//! `par_zip` against the serial `Zip`.

use crate::support::drops::Drops;
use crate::support::panics::{panic_message, throw, thrown_by};
use crate::support::pools::{Meeting, dawdle, on_each_pool};
use crate::support::property::check;
use crate::{CASES, Case};
use ndarray::{Array, Array2, ArrayD, Axis, ShapeBuilder, Zip, arr0, array, s};
use nearfork::{CancelToken, array::par_zip, prelude::*};

/// The same tuples in the same order, and the same array laid out alike.
macro_rules! assert_as_serial {
    ($zip:expr, $($item:ident),+) => {{
        let (serial, mut tuples) = ($zip.map_collect(|$($item),+| ($($item,)+)), Vec::new());
        $zip.for_each(|$($item),+| tuples.push(($($item,)+)));
        assert_eq!(par_zip($zip).collect::<Vec<_>>(), tuples);
        let collected = par_zip($zip).map_collect(|tuple| tuple);
        assert_eq!(collected, serial);
        assert_eq!(collected.is_standard_layout(), serial.is_standard_layout());
    }};
}

#[test]
fn views_lanes_windows_and_chunks_give_the_serial_tuples() {
    fn property(case: Case) {
        case.on_shared_view(&|view| {
            let turned = Array::from_shape_fn(view.raw_dim().f(), |index| view[index] + 1);
            assert_as_serial!(Zip::from(view).and(&turned), a, b);
            if view.is_empty() {
                return;
            }
            let size = Vec::from_iter(view.shape().iter().map(|&len| len.min(2)));
            assert_as_serial!(Zip::from(view.windows(&*size)), window);
            // ndarray's own chunks overflow on a negative stride.
            if view.strides().iter().all(|&stride| stride >= 0) {
                assert_as_serial!(Zip::from(view.exact_chunks(&*size)), chunk);
            }
            for axis in case.axes() {
                assert_as_serial!(Zip::from(view.lanes(axis)), lane);
                assert_as_serial!(Zip::indexed(view.axis_iter(axis)), index, subview);
            }
        });
    }
    check(CASES, 100, property as fn(Case));
}

#[test]
fn each_element_is_changed_once() {
    fn property(case: Case) {
        let shape = case.cut(&mut case.numbered()).raw_dim();
        let last = case.axes().last().map_or(1, |axis| shape[axis.index()]);
        let row = ArrayD::from_shape_fn(vec![last; case.shape.len().min(1)], |_| last + 7);
        let mut next = 0..;
        let other = ArrayD::from_shape_simple_fn(shape, || next.next().unwrap());
        let change = |(n, a, b): (&mut usize, &usize, &usize)| *n = 3 * *n + dawdle(*a) * b;
        case.assert_same_change(
            &|view| par_zip(Zip::from(view).and(&other).and_broadcast(&row)).for_each(change),
            &|view| {
                Zip::from(view)
                    .and(&other)
                    .and_broadcast(&row)
                    .for_each(|n, a, b| change((n, a, b)))
            },
        );
        case.assert_same_change(
            &|view| par_zip(Zip::from(&other)).map_assign_into(view, |(n,)| dawdle(*n)),
            &|mut view| view.assign(&other),
        );
    }
    check(CASES, 100, property as fn(Case));
}

#[test]
fn a_large_result_has_the_shape_and_the_order_of_the_zip() {
    let shapes: [&[usize]; 9] = [
        &[33_001],
        &[1, 33_000],
        &[2, 16_500],
        &[16_500, 2],
        &[33_000, 1],
        &[181, 183],
        &[67, 1, 499],
        &[33, 2, 503],
        &[1, 101, 331],
    ];
    for (shape, is_f) in shapes.into_iter().flat_map(|shape| [(shape, false), (shape, true)]) {
        let len = shape.iter().product();
        let array = ArrayD::from_shape_vec(shape.set_f(is_f), Vec::from_iter(0..len)).unwrap();
        let copy = par_zip(Zip::from(&array)).map_collect(|(n,)| *n);
        assert_eq!(copy.shape(), shape);
        assert_eq!(copy.is_standard_layout(), array.is_standard_layout());
        assert_eq!(copy.as_slice_memory_order(), array.as_slice_memory_order());
    }
}

#[test]
fn six_producers_reduce_search_and_fail_in_order() {
    let grid = Array2::from_shape_fn((40, 50), |(row, column)| row * 50 + column);
    let (row, one) = (grid.row(0), arr0(1));
    let zip = || {
        let zip = Zip::indexed(&grid).and(grid.slice(s![..;-1, ..])).and(&grid);
        par_zip(zip.and_broadcast(row).and_broadcast(&one))
    };
    on_each_pool(&|| {
        assert_eq!(
            zip().map(|(_, a, b, c, _, one)| a + b - c + one).sum::<usize>(),
            grid.sum() + 2000
        );
        let found = zip().find_first(|it| dawdle(*it.1) > 700 && *it.4 == 7);
        assert_eq!(found.unwrap().0, (14, 7));
        let failed = zip().try_for_each(|it| if dawdle(*it.1) < 1234 { Ok(()) } else { Err(it.0) });
        assert_eq!(failed, Err((24, 34)));
    });
}

#[test]
fn a_zip_of_two_items_is_shared_however_quick_it_was_before() {
    let pair = array![[0, 1]];
    let run = |item: &(dyn Fn() + Sync)| par_zip(Zip::from(&pair)).for_each(|_| item());
    Meeting::hold(|meeting| {
        (0..100).for_each(|_| run(&|| ()));
        run(&|| meeting.attend());
    });
}

#[test]
fn an_empty_zip_takes_no_time_however_long_its_other_axes() {
    let one = arr0(1);
    let flat = one.broadcast((isize::MAX as usize, 0)).unwrap();
    assert_eq!(par_zip(Zip::indexed(flat)).count(), 0);
}

#[test]
fn results_are_dropped_once_even_after_a_panic() {
    let grid = Array2::from_shape_fn((30, 30).f(), |(row, column)| row * 30 + column);
    on_each_pool(&|| {
        let drops = Drops::default();
        let collect = |bad| {
            let make = |(&n,): (&usize,)| if n == bad { throw(n) } else { drops.track(dawdle(n)) };
            par_zip(Zip::from(&grid)).map_collect(make)
        };
        assert_eq!(collect(900).dim(), (30, 30));
        assert_eq!(thrown_by::<usize, _>(|| collect(700)), 700);
        drops.assert_balanced();
    });
}

#[test]
fn a_cancelled_collect_returns_no_array() {
    let (grid, token) = (Array2::<u8>::zeros((300, 300)), CancelToken::new());
    let collect = || par_zip(Zip::from(&grid)).map_collect(|(n,)| (token.cancel(), *n));
    assert!(token.run(collect).is_err());
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "ndarray shortens its message")]
fn mismatched_shapes_are_both_named() {
    let (a, mut b) = (Array2::<u8>::zeros((2, 3)), Array2::<u8>::ones((3, 2)));
    for message in [
        panic_message(|| par_zip(Zip::from(&a).and(&b)).count()),
        panic_message(|| par_zip(Zip::from(&a).and_broadcast(&b)).count()),
        panic_message(|| par_zip(Zip::from(&a)).map_assign_into(&mut b, |(n,)| *n)),
    ] {
        assert!(message.contains("[2, 3]") && message.contains("[3, 2]"), "{message}");
    }
    assert_eq!(b.sum_axis(Axis(0)), array![3, 3]);
}
