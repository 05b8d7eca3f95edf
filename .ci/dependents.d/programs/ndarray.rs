//! ndarray's parallel loops against its serial ones. The published package has no tests of them.

use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, Axis, ShapeBuilder, Zip, s};
use std::sync::Arc;

/// Runs `check` on tables of several shapes and both layouts, from outside and inside a pool.
fn on_tables(check: impl Fn(Array2<i64>) + Sync) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    for shape in [(0, 3), (1, 1), (7, 3), (64, 64), (501, 203)] {
        for column_major in [false, true] {
            let cell = |(row, column)| (row * 1000 + column) as i64;
            let table = Array2::from_shape_fn(shape.set_f(column_major), cell);
            check(table.clone());
            pool.install(|| check(table));
        }
    }
}

#[test]
fn elements() {
    on_tables(|mut table| {
        let strided = table.slice(s![..;-2, ..;3]);
        assert_eq!(strided.into_par_iter().sum::<i64>(), strided.sum());
        assert_eq!(table.par_iter().max(), table.iter().max());
        assert_eq!(table.par_iter().any(|&x| x == 2001), table.iter().any(|&x| x == 2001));
        let doubled = &table * 2;
        table.par_mapv_inplace(|x| x * 2);
        assert_eq!(table, doubled);
    });
}

#[test]
fn zips() {
    on_tables(|mut table| {
        let other = table.mapv(|x| x % 7);
        assert_eq!(Zip::from(&table).and(&other).par_map_collect(|a, b| a * b), &table * &other);
        let total = Zip::from(&table).par_fold(|| 0, |sum, x| sum + x, |a, b| a + b);
        assert_eq!(total, table.sum());
        let expected = &table + &other;
        Zip::from(&mut table).and(&other).par_for_each(|a, b| *a += b);
        assert_eq!(table, expected);
    });
}

#[test]
fn axes_keep_their_order_through_adaptors() {
    on_tables(|table| {
        let rows = || table.axis_iter(Axis(0));
        let parallel = rows().into_par_iter().enumerate().zip(5..400).rev().step_by(2);
        let serial = rows().enumerate().zip(5..400).rev().step_by(2);
        assert_eq!(parallel.collect::<Vec<_>>(), serial.collect::<Vec<_>>());
        let is_late = |row: ndarray::ArrayView1<i64>| row[0] > 5000;
        assert_eq!(rows().into_par_iter().position_first(is_late), rows().position(is_late));
        let chunks = || table.axis_chunks_iter(Axis(1), 5);
        assert_eq!(chunks().into_par_iter().collect::<Vec<_>>(), chunks().collect::<Vec<_>>());
    });
}

#[test]
fn nested_loops() {
    on_tables(|table| {
        let mut sums = Array1::zeros(table.nrows());
        Zip::from(&mut sums).and(table.rows()).par_for_each(|sum, row| {
            *sum = row.into_par_iter().sum::<i64>();
        });
        assert_eq!(sums, table.sum_axis(Axis(1)));
    });
}

#[test]
fn a_collect_that_panics_drops_what_it_made() {
    let (numbers, token) = (Array1::from_iter(0..50_000), Arc::new(()));
    let make = |&number: &i32| if number == 33_333 { panic!() } else { token.clone() };
    assert!(std::panic::catch_unwind(|| Zip::from(&numbers).par_map_collect(make)).is_err());
    assert_eq!(Arc::strong_count(&token), 1);
}
