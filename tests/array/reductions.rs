//! Reductions against serial ndarray.

use crate::support::panics::{panic_message, throw, thrown_by};
use crate::support::pools::{Meeting, dawdle, on_each_pool};
use crate::support::property::check;
use crate::{CASES, Case};
use ndarray::{
    Array, Array1, Array2, ArrayD, ArrayViewD, Axis, IxDyn, ShapeBuilder, arr0, array, s,
};
use nearfork::{CancelToken, prelude::*};
use quickcheck::{Arbitrary, Gen};

/// A case that is cut into several tiles, with long axes beside short ones.
#[derive(Clone, Debug)]
struct Large(Case);

impl Arbitrary for Large {
    fn arbitrary(g: &mut Gen) -> Self {
        let shapes: [&[usize]; 10] = [
            &[40_003],
            &[2, 17_001],
            &[12_001, 3],
            &[4100, 9],
            &[1501, 21],
            &[35, 1100],
            &[301, 130],
            &[3, 700, 18],
            &[2100, 3, 3],
            &[20, 2, 600],
        ];
        let shape = g.choose(&shapes).unwrap().to_vec();
        let cases = std::iter::repeat_with(|| Case::arbitrary(g));
        let case = { cases }.find(|case| case.shape.len() == shape.len()).unwrap();
        Self(Case { shape, ..case })
    }
}

impl Case {
    /// A view of numbers that `value` makes of the case's, with the same strides.
    fn with_values(&self, value: fn(usize) -> f64, body: &dyn Fn(ArrayViewD<'_, f64>)) {
        let mut array = self.numbered().mapv(value);
        self.with_shared_view(&mut array, body);
    }
}

/// Small whole numbers, whose sums are exact in any order, and among which ties are common.
fn whole(n: usize) -> f64 {
    (n.wrapping_mul(2_654_435_761) % 1009 % 23) as f64 - 11.0
}

/// Runs `property` on small cases and on large ones.
macro_rules! on_all_cases {
    ($property:ident) => {
        check(2 * CASES, 100, $property as fn(Case));
        check(20, 100, (|Large(case)| $property(case)) as fn(Large));
    };
}

#[test]
fn sums_means_and_dot_products_are_the_serial_ones() {
    fn property(case: Case) {
        case.with_values(whole, &|view| {
            let mut next = (0..).map(whole);
            let shape = view.raw_dim().set_f(case.chunk_size == 2);
            let other = Array::from_shape_simple_fn(shape, || next.next().unwrap());
            let products = &view * &other;
            assert_eq!((view.par_sum(), view.par_mean()), (view.sum(), view.mean()));
            assert_eq!([view.par_dot(&other), other.par_dot(&view)], [products.sum(); 2]);
            for axis in case.axes() {
                assert_eq!(view.par_sum_axis(axis), view.sum_axis(axis));
                assert_eq!(view.par_mean_axis(axis), view.mean_axis(axis));
                assert_eq!(view.par_dot_axis(axis, &other), products.sum_axis(axis));
            }
        });
    }
    on_all_cases!(property);
}

#[test]
fn variances_are_the_serial_ones() {
    fn property(case: Case) {
        let (ddof, is_close) =
            (case.max_len % 2, |a: f64, b: f64| (a - b).abs() <= 1e-9 * (1.0 + b));
        case.with_values(|n| 1e4 + whole(n) + n as f64 / 1000.0, &|view| {
            assert_eq!(view.par_var(ddof).is_some(), view.len() > ddof);
            assert!(view.par_var(ddof).is_none_or(|it| is_close(it, view.var(ddof as f64))));
            for axis in case.axes() {
                let ours = view.par_var_axis(axis, ddof);
                assert_eq!(ours.is_some(), view.len_of(axis) > ddof);
                let Some(ours) = ours else { continue };
                let serial = view.var_axis(axis, ddof as f64);
                assert!(ndarray::Zip::from(&ours).and(&serial).all(|a, b| is_close(*a, *b)));
            }
        });
    }
    on_all_cases!(property);
}

/// The bits and the index of the first NaN, or else of the first element that none `beats`.
fn first_best<'a>(all: impl Iterator<Item = &'a f64>, beats: Beats) -> Option<(u64, usize)> {
    let keep = |best: (usize, &'a f64), next: (usize, &'a f64)| {
        if !best.1.is_nan() && (next.1.is_nan() || beats(next.1, best.1)) { next } else { best }
    };
    all.enumerate().reduce(keep).map(|(index, best)| (best.to_bits(), index))
}

type Beats = fn(&f64, &f64) -> bool;

#[test]
fn extremes_are_the_first_in_logical_order_and_nan_wins() {
    fn property(case: Case) {
        let values: [fn(usize) -> f64; 3] = [
            |n| whole(n) * if n % 3 == 0 { 0.0 } else { (n % 5000 / 999) as f64 },
            |n| if n % 4999 == 17 || n == 3 { f64::NAN } else { whole(n) },
            |n| (n.wrapping_mul(2_654_435_761) % 100_003) as f64,
        ];
        case.with_values(values[case.chunk_size % 3], &|view| {
            let flat = |(best, index): (f64, IxDyn)| {
                let place =
                    (0..view.ndim()).fold(0, |place, it| place * view.shape()[it] + index[it]);
                (best.to_bits(), place)
            };
            assert_eq!(view.par_min().map(flat), first_best(view.iter(), f64::lt));
            assert_eq!(view.par_max().map(flat), first_best(view.iter(), f64::gt));
            for axis in case.axes() {
                let paired = |(bests, places): (ArrayD<f64>, ArrayD<usize>)| {
                    ndarray::Zip::from(&bests).and(&places).map_collect(|a, b| (a.to_bits(), *b))
                };
                let serial = |beats| {
                    let each =
                        || view.map_axis(axis, |lane| first_best(lane.iter(), beats).unwrap());
                    (view.len_of(axis) > 0).then(each)
                };
                assert_eq!(view.par_min_axis(axis).map(paired), serial(f64::lt));
                assert_eq!(view.par_max_axis(axis).map(paired), serial(f64::gt));
            }
        });
    }
    on_all_cases!(property);
}

#[test]
fn a_fold_sees_each_element_once_and_a_lane_in_order() {
    fn property(case: Case) {
        let push = |mut all: Vec<usize>, n: &usize| {
            all.push(*n);
            all
        };
        let append = |left: Vec<_>, right: Vec<_>| [left, right].concat();
        case.with_shared_view(&mut case.numbered(), &|view| {
            let (mut all, mut serial) =
                (view.par_fold(Vec::new, push, append), Vec::from_iter(view.iter().copied()));
            all.sort_unstable();
            serial.sort_unstable();
            assert_eq!(all, serial);
            for axis in case.axes() {
                let serial = view.map_axis(axis, |lane| lane.to_vec());
                assert_eq!(view.par_fold_axis(axis, Vec::new, push, append), serial);
            }
        });
    }
    on_all_cases!(property);
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    fn property(Large(case): Large) {
        case.with_values(|n| 1.0 / (n % 977 + 1) as f64, &|view| {
            let add = |sum: f64, x: &f64| sum + x;
            let merge = |a: f64, b: f64| a + b + dawdle(a.to_bits() as usize % 997) as f64 * 0.0;
            let results = || {
                let mut all =
                    vec![view.par_sum(), view.par_dot(&view), view.par_fold(|| 0.0, add, merge)];
                all.extend(view.par_var(0));
                for axis in case.axes() {
                    all.extend(view.par_sum_axis(axis));
                    all.extend(view.par_var_axis(axis, 0).into_iter().flatten());
                }
                all
            };
            let expected = nearfork::sequential(results);
            on_each_pool(&|| assert!(results() == expected));
        });
    }
    check(12, 100, property as fn(Large));
}

#[test]
fn sums_are_pairwise_along_either_axis() {
    // Added one by one, these are wrong by a thousandth.
    let len = 100_000;
    for width in [1, 3, 9] {
        let tenths = Array2::from_elem((len, width), 0.1_f32);
        let is_close = |sum: &f32| (sum / 10_000.0 - 1.0).abs() < 1e-6;
        assert!(tenths.par_sum_axis(Axis(0)).iter().all(is_close));
        assert!(is_close(&(tenths.par_sum() / width as f32)));
    }
}

#[test]
fn narrow_rows_and_many_planes_give_each_lane_its_own_sum() {
    for shape in [(1, 2003, 8), (1, 777, 127), (7, 3, 2500), (2500, 7, 3), (2, 300, 300)] {
        let mut next = (0..).map(whole);
        let array = Array::from_shape_simple_fn(shape, || next.next().unwrap());
        for view in [array.view(), array.slice(s![.., ..;-1, ..]), array.slice(s![.., .., 1..])] {
            assert_eq!(view.par_sum_axis(Axis(1)), view.sum_axis(Axis(1)), "{shape:?}");
        }
    }
}

#[test]
fn a_large_mean_does_not_drown_the_variance() {
    let table = Array2::from_shape_fn((4000, 20), |(row, _)| 10_000.0 + (row % 2) as f32);
    let is_close = |variance: &f32| (variance - 0.25).abs() < 1e-4;
    assert!(table.par_var_axis(Axis(0), 0).unwrap().iter().all(is_close));
    assert!(is_close(&table.par_var(0).unwrap()));
}

#[test]
fn nan_spreads_to_its_own_lane_only() {
    let table = array![[1.0, f64::NAN], [3.0, 2.0]];
    let (mean, variance) = (table.par_mean_axis(Axis(0)), table.par_var_axis(Axis(0), 0));
    for (lanes, first) in [
        (table.par_sum_axis(Axis(0)), 4.0),
        (mean.unwrap(), 2.0),
        (variance.unwrap(), 1.0),
        (table.par_dot_axis(Axis(0), &table), 10.0),
    ] {
        assert!(lanes[0] == first && lanes[1].is_nan());
    }
}

#[test]
fn a_result_is_laid_out_like_its_array() {
    let mut array = Array::from_iter(0..24).into_shape_with_order((2, 3, 4)).unwrap();
    assert!(array.par_sum_axis(Axis(1)).is_standard_layout());
    array.invert_axis(Axis(0));
    assert_eq!(array.t().par_sum_axis(Axis(1)).strides(), [1, -4]);
}

#[test]
fn an_empty_array_takes_no_time_however_long_its_other_axes() {
    let one = arr0(1.0);
    let flat = one.broadcast((isize::MAX as usize, 0)).unwrap();
    assert_eq!((flat.par_sum(), flat.par_mean(), flat.par_min()), (0.0, None, None));
    assert_eq!(flat.par_mean_axis(Axis(0)), Some(Array1::zeros(0)));
    assert_eq!((flat.par_mean_axis(Axis(1)), flat.par_max_axis(Axis(1))), (None, None));
}

#[test]
fn a_fold_of_two_elements_is_shared() {
    let pair = array![[1, 2]];
    for axis in [Axis(0), Axis(1)] {
        Meeting::hold(|meeting| {
            _ = pair.par_fold_axis(axis, || (), |(), _| meeting.attend(), |(), ()| ())
        });
    }
}

#[test]
fn a_reduction_passes_on_a_panic_and_obeys_a_cancel() {
    let numbers = Array1::from_iter(0..1000_usize);
    let fold = |(), &n: &usize| {
        if n == 700 {
            throw(n)
        }
    };
    assert_eq!(thrown_by::<usize, _>(|| numbers.par_fold(|| (), fold, |(), ()| ())), 700);

    let (one, token) = (arr0(1.0), CancelToken::new());
    let endless = one.broadcast(isize::MAX as usize).unwrap();
    let sum = || {
        token.cancel();
        endless.par_sum()
    };
    assert!(token.run(sum).is_err());
}

#[test]
fn bad_arguments_are_named_at_the_call() {
    let (array, bad) = (Array2::<f32>::zeros((2, 3)), Axis(2));
    let messages = [
        panic_message(|| array.par_sum_axis(bad)),
        panic_message(|| array.par_mean_axis(bad)),
        panic_message(|| array.par_var_axis(bad, 0)),
        panic_message(|| array.par_min_axis(bad)),
        panic_message(|| array.par_max_axis(bad)),
        panic_message(|| array.par_dot_axis(bad, &array)),
        panic_message(|| array.par_fold_axis(bad, || (), |(), _| (), |(), ()| ())),
    ];
    assert_eq!(messages, ["axis 2 is out of range for an array of shape [2, 3]"; 7]);
    let other = array.slice(s![.., ..0]);
    let messages = [
        panic_message(|| array.par_dot(&other)),
        panic_message(|| array.par_dot_axis(Axis(0), &other)),
    ];
    assert_eq!(messages, ["the shapes [2, 3] and [2, 0] differ"; 2]);
}
