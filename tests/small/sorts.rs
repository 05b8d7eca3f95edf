//! Each way of sorting, with items that own memory and with comparisons that panic.

use crate::keys::{Shape, noise};
use crate::on_threads;
use crate::panics::{throw, thrown_by};
use nearfork::prelude::*;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The shortest slice that threads share. The sorts' thresholds are 64 times lower under Miri.
const SHARED: usize = if cfg!(miri) { 128 } else { 8192 };

/// A key, and the item's first index.
type Item = (u64, Box<usize>);
type Compare<'a> = &'a (dyn Fn(&Item, &Item) -> Ordering + Sync);
type Sort = fn(&mut [Item], Compare<'_>);

const STABLE: Sort = |items, compare| items.par_sort_by(compare);
const UNSTABLE: Sort = |items, compare| items.par_sort_unstable_by(compare);

fn items(shape: Shape, len: usize) -> Vec<Item> {
    shape.keys(len, 1).into_iter().zip((0..len).map(Box::new)).collect()
}

fn assert_whole(items: &[Item]) {
    let mut seen = vec![false; items.len()];
    assert!(items.iter().all(|item| !std::mem::replace(&mut seen[*item.1], true)));
}

/// Sorts, checks the items and their order, and counts the comparisons.
fn check(sort: Sort, shape: Shape, len: usize) -> usize {
    let (mut items, calls) = (items(shape, len), AtomicUsize::new(0));
    sort(&mut items, &|a, b| {
        calls.fetch_add(1, Relaxed);
        a.0.cmp(&b.0)
    });
    assert!(items.is_sorted_by_key(|item| item.0), "{shape:?}");
    assert_whole(&items);
    calls.into_inner()
}

/// Panics after each of these many hundredths of the comparisons that the whole sort makes.
fn check_panics(sort: Sort, shape: Shape, len: usize, percents: &[usize]) {
    let (total, input) = (check(sort, shape, len), items(shape, len));
    for percent in percents {
        let (mut items, calls) = (input.clone(), AtomicUsize::new(0));
        thrown_by::<(), _>(|| {
            sort(&mut items, &|a, b| {
                if calls.fetch_add(1, Relaxed) == total * percent / 100 {
                    throw(());
                }
                a.0.cmp(&b.0)
            });
        });
        assert_whole(&items);
    }
}

#[test]
fn merges_keep_every_item_through_a_panic() {
    // The leaves are sorted already, so most comparisons are the merges'.
    on_threads(2, || check_panics(STABLE, Shape::Saw(4), 2 * SHARED + 32, &[60, 90]));
}

#[test]
fn the_stable_sort_keeps_ties_in_order() {
    on_threads(2, || {
        for shape in [Shape::Few(4), Shape::ReversedTies] {
            let mut items = items(shape, SHARED + 1);
            STABLE(&mut items, &|a, b| a.0.cmp(&b.0));
            assert!(items.is_sorted_by(|a, b| a < b), "{shape:?}");
        }
    });
}

#[test]
fn partitions_keep_every_item_through_a_panic() {
    on_threads(2, || check_panics(UNSTABLE, Shape::Few(8), SHARED + 8, &[40]));
}

#[test]
fn runs_and_strays_are_merged_in_place() {
    on_threads(2, || {
        check_panics(UNSTABLE, Shape::OrganPipe, SHARED, &[80]);
        check(UNSTABLE, Shape::NearlySorted(50), 2 * SHARED);
    });
}

#[test]
fn threads_share_a_partition() {
    on_threads(2, || {
        let mut bits = [true, false, false, true].repeat(4 * SHARED + 1);
        bits.par_sort_unstable();
        assert!(bits == [false, true].map(|bit| vec![bit; 8 * SHARED + 2]).concat());
    });
}

#[test]
fn eight_threads_share_an_unstable_sort() {
    on_threads(8, || _ = check(UNSTABLE, Shape::Few(4), SHARED));
}

#[test]
fn short_sorts_keep_every_item_through_a_panic() {
    for sort in [STABLE, UNSTABLE] {
        check_panics(sort, Shape::Random, 12, &[50]);
        check_panics(sort, Shape::Random, 27, &[30, 90]);
    }
}

#[test]
fn a_few_items_are_merged_into_a_long_run() {
    let mut items = items(Shape::Sorted, 30);
    (items[28].0, items[29].0) = (9, 0);
    STABLE(&mut items, &|a, b| a.0.cmp(&b.0));
    assert!(items.is_sorted_by(|a, b| a < b));
    assert_whole(&items);
}

#[test]
fn bulky_items_move_a_cycle_at_a_time() {
    let mut bulky: Vec<_> =
        items(Shape::Random, 60).into_iter().map(|it| (it, [0_u8; 200])).collect();
    on_threads(2, || bulky.par_sort_unstable_by(|a, b| a.0.0.cmp(&b.0.0)));
    let items: Vec<_> = bulky.into_iter().map(|(item, _)| item).collect();
    assert!(items.is_sorted());
    assert_whole(&items);
}

#[test]
fn answers_at_random_keep_every_item() {
    on_threads(2, || {
        for (sort, shape) in
            [(STABLE, Shape::Random), (STABLE, Shape::Few(3)), (UNSTABLE, Shape::Random)]
        {
            let (mut items, calls) = (items(shape, 70), AtomicUsize::new(0));
            sort(&mut items, &|a, b| match noise(calls.fetch_add(1, Relaxed) as u64) % 8 {
                0 => b.0.cmp(&a.0),
                _ => a.0.cmp(&b.0),
            });
            assert_whole(&items);
        }
    });
}

#[test]
fn selection_puts_one_rank_in_place() {
    on_threads(2, || {
        let mut items = items(Shape::Saw(5), 4 * SHARED);
        let (before, median, after) = items.par_select_nth_unstable_by_key(2 * SHARED, |it| it.0);
        assert!(
            before.iter().all(|it| it.0 <= median.0) && after.iter().all(|it| it.0 >= median.0)
        );
        assert_whole(&items);
    });
}

#[test]
fn cached_keys_move_each_item_once() {
    on_threads(2, || {
        // The shortest slices whose items move by swaps, and through a buffer.
        for len in [16, 64] {
            let mut items = items(Shape::Few(20), len);
            items.par_sort_by_cached_key(|item| item.0);
            assert!(items.is_sorted_by(|a, b| a < b));
            assert_whole(&items);
        }
    });
}

#[test]
fn numbers_as_keys_move_each_item_once() {
    on_threads(2, || {
        let mut items = items(Shape::Few(4), SHARED + 1);
        items.par_sort_unstable_by_key(|item| item.0 as u32);
        assert!(items.is_sorted_by_key(|item| item.0 as u32));
        // Keys that seldom tie are sorted as numbers.
        items.iter_mut().for_each(|item| item.0 = noise(*item.1 as u64));
        items.par_sort_by_key(|item| item.0 as u32);
        assert!(items.is_sorted_by_key(|item| item.0 as u32));
        assert_whole(&items);
    });
}

#[test]
fn numbers_of_both_widths_are_sorted_and_selected() {
    on_threads(2, || {
        let mut wide = Shape::Random.keys(4 * SHARED + 3, 1);
        let mut narrow: Vec<_> = wide[..SHARED + 25].iter().map(|&n| n as i32 as f32).collect();
        let sum = |words: &[u64]| words.iter().copied().fold(0, u64::wrapping_add);
        let (total, selected) = (sum(&wide), *wide.par_select_nth_unstable(SHARED).1);
        wide[..=SHARED].par_sort_unstable();
        assert!(wide[..=SHARED].is_sorted() && wide[SHARED..].iter().min() == Some(&selected));
        assert_eq!(sum(&wide), total);
        narrow.par_sort_floats();
        assert!(narrow.is_sorted());
        assert_eq!([30u32, 10, 20].par_argsort(), [1, 2, 0]);
    });
}
