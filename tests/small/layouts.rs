//! Items with bytes that were never written. Valgrind reports any decision that rests on those.

use crate::keys::noise;
use crate::on_threads;
use ndarray::{Array2, ArrayView2, NdFloat, s};
use nearfork::prelude::*;
use std::mem::MaybeUninit;

/// Enough for a parallel selection.
const LEN: usize = 40_000;

type Sort<'a, T> = &'a dyn Fn(&mut [T]);

/// Sorts, selects, collects and transposes items that `make` builds from a key and `key` reads.
fn check<T: Copy + Send + Sync>(make: fn(u64) -> T, key: fn(&T) -> u64) {
    let keys = || (0..LEN).into_par_iter().map(|index| noise(index as u64) >> 32);
    let mut sorted: Vec<_> = keys().collect();
    sorted.par_sort();
    let sorts: [Sort<'_, T>; 5] = [
        &|items| items.par_sort_unstable_by(|a, b| key(a).cmp(&key(b))),
        &|items| items.par_sort_by(|a, b| key(a).cmp(&key(b))),
        &|items| items.par_sort_unstable_by_key(key),
        &|items| items.par_sort_by_key(key),
        &|items| items.par_sort_by_cached_key(key),
    ];
    let items: Vec<_> = keys().map(make).collect();
    for sort in sorts {
        let mut items = items.clone();
        sort(&mut items);
        assert!(items.iter().map(key).eq(sorted.iter().copied()));
    }

    let median = key(items.clone().par_select_nth_unstable_by_key(LEN / 2, key).1);
    assert_eq!(median, sorted[LEN / 2]);
    let (lows, highs): (Vec<T>, Vec<T>) = items.par_iter().partition(|item| key(item) < median);
    let kept: Vec<T> = items.par_iter().copied().filter(|item| key(item) < median).collect();
    assert!(kept.iter().map(key).eq(lows.iter().map(key)));
    assert!(highs.iter().map(key).eq(items.iter().map(key).filter(|&key| key >= median)));

    let table = ArrayView2::from_shape((LEN / 10, 10), &items).unwrap();
    assert_eq!(nearfork::linalg::transpose(table).unwrap().map(key), table.t().map(key));
}

#[test]
#[cfg_attr(miri, ignore = "it takes long slices")]
fn padding_and_unwritten_fields_decide_nothing() {
    on_threads(2, || {
        check(|key| (key, 0u8), |item| item.0);
        check(|key| (key as u32, 0u8), |item| item.0.into());
        check(|key| (u128::from(key), 0u8), |item| item.0 as u64);
        check(|key| (key, MaybeUninit::<[u64; 3]>::uninit()), |item| item.0);
        check(|key| (key, None::<[u64; 15]>), |item| item.0);
    });
}

#[test]
fn a_product_reads_only_the_elements_of_a_stepped_view() {
    // The last element of each view ends its allocation, and the gaps are borrowed exclusively.
    fn check<T: nearfork::linalg::Element + NdFloat>(step: isize) {
        let cols = 18 * step.unsigned_abs() + 1;
        let mut b = Array2::from_shape_fn((2, cols), |(row, col)| T::from(row + col).unwrap());
        let expected = b.slice(s![1..2, ..;step]).to_owned();
        let gaps = if step == -1 { s![.., 0..0;1] } else { s![.., 1..;step.abs()] };
        let (view, mut gaps) = b.multi_slice_mut((s![.., ..;step], gaps));
        let mut gaps: Vec<&mut T> = gaps.iter_mut().collect();
        let second_row = ndarray::array![[T::zero(), T::one()]];
        let product = nearfork::linalg::matmul(second_row.view(), view.view());
        gaps.iter_mut().for_each(|gap| **gap = T::zero());
        assert_eq!(product.unwrap(), expected);
    }
    for step in [-4, -3, -2, -1, 2, 3, 4] {
        check::<f32>(step);
        check::<f64>(step);
    }
}

#[test]
fn a_product_reads_none_of_its_fresh_result() {
    let shapes = [(7, 5, 11), (5, 40, 1), (67, 130, 75), (3, 2000, 3)];
    on_threads(2, || {
        for &(rows, depth, cols) in &shapes[..if cfg!(miri) { 2 } else { 4 }] {
            let a = Array2::from_shape_fn((rows, depth), |(row, _)| row as f64);
            let b = Array2::from_shape_fn((cols, depth), |(col, _)| col as f64);
            let product = nearfork::linalg::matmul(a.view(), b.t()).unwrap();
            assert!(product.indexed_iter().all(|((i, j), &sum)| sum == (i * j * depth) as f64));
        }
    });
}
