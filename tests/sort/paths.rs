//! Input made to reach each way of the unstable sort: shared partitions, few runs and strays.

use crate::keys::{Shape, noise};
use crate::support::property::check;
use crate::{Algorithm, SHARED_LEN, on_pool};
use nearfork::prelude::*;

/// Sorts the indices of `keys`, wrapped by `item`, and checks that each is there, in order.
fn check_indices<T: Send>(keys: &[u64], item: fn(usize) -> T, index: fn(&T) -> usize) -> bool {
    let mut items: Vec<T> = (0..keys.len()).map(item).collect();
    Algorithm::Unstable.sort(&mut items, &|a, b| keys[index(a)].cmp(&keys[index(b)]));
    let mut seen = vec![false; keys.len()];
    items.is_sorted_by_key(|item| keys[index(item)])
        && items.iter().all(|item| !std::mem::replace(&mut seen[index(item)], true))
}

fn sorts_plain(keys: &[u64]) -> bool {
    check_indices(keys, |index| index, |&index| index)
}

/// Boxes give the prefetcher addresses to follow.
fn sorts_boxed(keys: &[u64]) -> bool {
    check_indices(keys, Box::new, |index| **index)
}

fn sorts_numbers(keys: &[u64]) -> bool {
    let sum = |keys: &[u64]| keys.iter().copied().map(noise).fold(0, u64::wrapping_add);
    let mut numbers = keys.to_vec();
    numbers.par_sort_unstable();
    numbers.is_sorted() && sum(&numbers) == sum(keys)
}

#[test]
fn every_shape_of_large_items_is_sorted() {
    for (number, shape) in Shape::ALL.into_iter().enumerate() {
        let keys = shape.keys(8192 + 5 * number, 1);
        // These are partitioned by marks, and few of them fit a short merge.
        let sort = || check_indices(&keys, |index| [index; 32], |item| item[31]);
        assert!(on_pool(1 + number % 2, sort), "{shape:?}");
    }
}

#[test]
fn threads_share_the_partition_of_a_long_slice() {
    // One more than whole chunks leaves the last with nothing but its pivot.
    let keys = Shape::Random.keys(SHARED_LEN + 1, 1);
    assert!(on_pool(1, || sorts_boxed(&keys)));
    // On three threads the halves of this are shared again.
    let keys = Shape::Few(300).keys(2 * SHARED_LEN + 9000, 1);
    assert!(on_pool(2, || sorts_plain(&keys)));
}

#[test]
fn a_shared_partition_copes_with_one_common_key() {
    // The common key is the least, a middle one or the greatest, and may fill the whole sample.
    for (common, one_other_in) in [(0, 3), (1 << 63, 3), (u64::MAX, 3), (1 << 63, 4000)] {
        let mut keys = Shape::Random.keys(SHARED_LEN, 1);
        keys.iter_mut().filter(|key| **key % one_other_in != 0).for_each(|key| *key = common);
        assert!(on_pool(1, || sorts_plain(&keys)), "{common} {one_other_in}");
    }
}

#[test]
fn runs_that_rise_and_fall_are_merged_in_place() {
    fn property(runs: Vec<(u16, u8, bool)>, pool: bool) {
        let run = |&(seed, step, falls): &(u16, u8, bool)| {
            let (len, start) = (u64::from(seed % 9000), noise(seed.into()) % 9000);
            let rank = move |index| if falls { len - index } else { index };
            (0..len).map(move |index| start + rank(index) * u64::from(step % 8) / 2)
        };
        let keys: Vec<u64> = runs.iter().flat_map(run).collect();
        let pool = 1 + usize::from(pool);
        assert!(on_pool(pool, || sorts_plain(&keys) && sorts_numbers(&keys)), "{runs:?}");
    }
    check(40, 8, property as fn(_, _));
}

#[test]
fn threads_share_a_long_rotation() {
    let keys: Vec<u64> = (130_001..270_000).chain(0..130_001).collect();
    assert!(on_pool(1, || sorts_numbers(&keys)));
}

#[test]
fn threads_share_the_mending_of_strays() {
    for (shape, pool) in [(Shape::NearlySorted(100), 1), (Shape::NearlySorted(2000), 2)] {
        let mut keys = shape.keys(70_000, 1);
        assert!(on_pool(pool, || sorts_plain(&keys) && sorts_numbers(&keys)), "{shape:?}");
        // Too short a stretch for the sample to object to, but too long to mend.
        keys[..6000].copy_from_slice(&Shape::Few(5000).keys(6000, 1));
        keys[..6000].iter_mut().for_each(|key| *key %= 6000);
        assert!(on_pool(pool, || sorts_plain(&keys)), "{shape:?} after a random stretch");
    }
}
