//! Every method gives what std's does.

use crate::keys::{Shape, noise};
use crate::support::property::check;
use crate::{Algorithm, on_each_pool, on_pool};
use nearfork::prelude::*;
use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Ordered by its key alone, so that `first_index` shows what became of ties.
#[derive(Clone, Copy, Debug)]
struct Record {
    key: u64,
    first_index: usize,
}

impl Ord for Record {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl PartialOrd for Record {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Record {}

fn records(keys: Vec<u64>) -> Vec<Record> {
    keys.into_iter().enumerate().map(|(first_index, key)| Record { key, first_index }).collect()
}

fn first_indices(records: &[Record]) -> Vec<usize> {
    records.iter().map(|record| record.first_index).collect()
}

fn stable_order<K: Ord>(keys: &[K]) -> Vec<usize> {
    let mut indices: Vec<_> = (0..keys.len()).collect();
    indices.sort_by_key(|&index| &keys[index]);
    indices
}

fn is_permutation(records: &[Record]) -> bool {
    let mut seen = vec![false; records.len()];
    records.iter().all(|record| !std::mem::replace(&mut seen[record.first_index], true))
}

type Sort = fn(&mut [Record]);
type Argsort = fn(&[Record]) -> Vec<usize>;

const STABLE: [Sort; 5] = [
    |items| items.par_sort(),
    |items| items.par_sort_by(|a, b| a.key.cmp(&b.key)),
    |items| items.par_sort_by_key(|item| item.key),
    |items| items.par_sort_by_cached_key(|item| item.key),
    // A key that is no number, and not `Sync`.
    |items| items.par_sort_by_cached_key(|item| Cell::new(item.key)),
];

const UNSTABLE: [Sort; 3] = [
    |items| items.par_sort_unstable(),
    |items| items.par_sort_unstable_by(|a, b| a.key.cmp(&b.key)),
    |items| items.par_sort_unstable_by_key(|item| item.key),
];

const ARGSORTS: [Argsort; 4] = [
    |items| items.par_argsort(),
    |items| items.par_argsort_by(|a, b| a.key.cmp(&b.key)),
    |items| items.par_argsort_by_key(|item| item.key),
    |items| items.par_argsort_by_key(|item| item.key.to_be_bytes()),
];

/// Checks the stable sort, the unstable sort and the argsort that `variant` picks.
fn check_variant(keys: Vec<u64>, variant: usize, case: &dyn Debug) {
    let (order, input) = (stable_order(&keys), records(keys));
    let (mut stable, mut unstable) = (input.clone(), input.clone());
    STABLE[variant % STABLE.len()](&mut stable);
    assert!(first_indices(&stable) == order, "stable {variant}: {case:?}");
    UNSTABLE[variant % UNSTABLE.len()](&mut unstable);
    assert!(unstable == stable && is_permutation(&unstable), "unstable {variant}: {case:?}");
    assert!(ARGSORTS[variant % ARGSORTS.len()](&input) == order, "argsort {variant}: {case:?}");
}

#[test]
fn every_variant_sorts_short_slices() {
    for len in (0..70).chain([127, 128, 129, 4096, 4097, 8191, 8192]) {
        for variant in 0..STABLE.len() {
            on_pool(len + variant, || check_variant(Shape::Few(9).keys(len, 1), variant, &len));
        }
    }
}

#[test]
fn every_shape_is_sorted_on_every_pool() {
    for (number, shape) in Shape::ALL.into_iter().enumerate() {
        for pool in 1..4 {
            let keys = shape.keys(17_000 + number, 1);
            on_pool(pool, || check_variant(keys, number + 7 * pool, &(shape, pool)));
        }
    }
}

#[test]
fn sequences_of_shapes_are_sorted() {
    fn property(parts: Vec<(u8, u16)>, pool: u8, variant: u8) {
        let part = |&(shape, seed): &(u8, u16)| {
            let shape = Shape::ALL[usize::from(shape) % Shape::ALL.len()];
            shape.keys(usize::from(seed) % 9000, seed.into())
        };
        let keys = parts.iter().flat_map(part).collect();
        on_pool(pool.into(), || check_variant(keys, variant.into(), &parts));
    }
    check(30, 6, property as fn(_, _, _));
}

#[test]
fn many_short_leaves_keep_their_ties_in_order() {
    // Too few ties for a sample to notice, so the leaves are short.
    for variant in [1, 2] {
        on_pool(1, || check_variant(Shape::Few(9000).keys(70_000, 1), variant, &"short leaves"));
    }
}

#[test]
fn items_that_follow_a_long_run_keep_their_ties_in_order() {
    for (pool, len) in [(0, 100), (1, 1900), (2, 20_000), (3, 20_000)] {
        for added in [1, 2, len / 70] {
            // They tie with the run's items, and lie before and beyond them all.
            let tail = (0..added).map(|index| noise(index) % (len / 3 + 20));
            let keys = (0..len).map(|index| 10 + index / 3).chain(tail).chain([0]).collect();
            on_pool(pool, || check_variant(keys, 1, &(len, added)));
        }
    }
}

#[test]
fn one_pair_out_of_order_is_noticed_at_the_seams() {
    const LEN: usize = 1 << 15;
    for seam in [1, 32, LEN / 8, LEN / 4, LEN / 2, LEN - 1] {
        for shape in [Shape::Sorted, Shape::Reversed] {
            let mut keys = shape.keys(LEN, 1);
            keys.swap(seam - 1, seam);
            let mut numbers = keys.clone();
            on_pool(1, || numbers.par_sort());
            assert!(numbers.is_sorted(), "{shape:?} {seam}");
            on_pool(1, || check_variant(keys, 0, &(shape, seam)));
        }
    }
}

#[test]
fn a_reversal_that_is_given_up_keeps_ties_in_order() {
    const LEN: usize = (1 << 15) + 1;
    // The two ends pass the scan and are swapped before the middle fails it.
    let mut keys = Shape::Reversed.keys(LEN, 1);
    keys[LEN / 2 - 100] = keys[50];
    keys[LEN / 2 + 100] = keys[LEN - 50];
    on_pool(1, || check_variant(keys, 0, &"ties with both ends"));
}

#[test]
fn integers_of_every_type_are_sorted_and_ranked() {
    fn check_type<T: Ord + Copy + Send + Sync>(from: fn(u64) -> T) {
        let extremes = [0, u64::MAX, 1 << 63, (1 << 63) - 1, 1 << 31, (1 << 31) - 1];
        let input: Vec<T> = (0..9000).map(noise).chain(extremes).map(from).collect();
        let order = stable_order(&input);
        let expected: Vec<T> = order.iter().map(|&index| input[index]).collect();
        let (mut stable, mut unstable) = (input.clone(), input.clone());
        stable.par_sort();
        unstable.par_sort_unstable();
        let name = std::any::type_name::<T>();
        assert!(stable == expected && unstable == expected, "{name}");
        assert!(input.par_argsort() == order, "{name}");
    }
    check_type(|bits| bits);
    check_type(|bits| bits as i64);
    check_type(|bits| bits as u32);
    check_type(|bits| bits as i32);
    check_type(|bits| bits as usize);
    check_type(|bits| bits as isize);
    // It has the layout of a number and another order.
    check_type(std::cmp::Reverse);
}

#[test]
fn argsort_tells_apart_keys_that_differ_only_in_their_last_bits() {
    for clusters in [2, 1000] {
        let key = |index| noise(index % clusters) ^ (noise(index) % 500);
        let keys: Vec<u64> = (0..20_000).map(key).collect();
        assert!(keys.par_argsort() == stable_order(&keys), "{clusters}");
    }
}

#[test]
fn floats_are_sorted_in_total_order() {
    macro_rules! check_floats {
        ($float:ident) => {
            let special = [0.0, $float::NAN, $float::INFINITY, $float::MIN_POSITIVE / 2.0];
            let random = (0..9000).map(|seed| $float::from_bits(noise(seed) as _));
            let mut items: Vec<_> = random.chain(special).chain(special.map(|x| -x)).collect();
            let mut expected = items.clone();
            expected.sort_by($float::total_cmp);
            items.par_sort_floats();
            assert!(items.iter().zip(expected).all(|(a, b)| a.to_bits() == b.to_bits()));
        };
    }
    check_floats!(f32);
    check_floats!(f64);
}

#[test]
fn items_may_borrow_be_large_or_be_empty() {
    let words = Shape::Zipf.strings(8200, 1);
    let mut expected = words.clone();
    expected.sort();
    on_each_pool(&|| {
        for algorithm in Algorithm::SORTS {
            let mut large: Vec<_> = words.iter().map(|word| [word.as_str(); 8]).collect();
            algorithm.sort(&mut large, &|a, b| a[0].cmp(b[0]));
            assert!(large.iter().map(|item| item[7]).eq(&expected));
        }
        let mut units = [(); 40_000];
        Algorithm::ALL.iter().for_each(|algorithm| algorithm.run(&mut units, &Ord::cmp));
    });
}

#[test]
fn items_of_any_size_are_sorted_and_keep_their_ties_in_order() {
    fn check_size<const N: usize>() {
        for (number, shape) in Shape::ALL.into_iter().enumerate() {
            let keys = shape.keys([200, 2500, 8200][(number + N) % 3], 1);
            let item = |(index, &key)| {
                std::array::from_fn(|at| if at == 0 { key } else { index as u64 } as u16)
            };
            let input: Vec<[u16; N]> = keys.iter().enumerate().map(item).collect();
            let (mut expected, mut stable, mut unstable) = (input.clone(), input.clone(), input);
            expected.sort_by_key(|item| item[0]);
            on_pool(number, || {
                Algorithm::Stable.sort(&mut stable, &|a, b| a[0].cmp(&b[0]));
                Algorithm::Unstable.sort(&mut unstable, &|a, b| a[..N.min(2)].cmp(&b[..N.min(2)]));
            });
            assert!(stable == expected && unstable == expected, "{N} {shape:?}");
        }
    }
    check_size::<1>();
    check_size::<3>();
    check_size::<25>();
    check_size::<300>();
}

#[test]
fn keys_are_computed_once() {
    let calls = AtomicUsize::new(0);
    let key = |key: &u64| (*key, calls.fetch_add(1, Relaxed));
    let mut keys = Shape::Random.keys(5000, 1);
    let _ = keys.par_argsort_by_key(key);
    keys.par_sort_by_cached_key(key);
    assert_eq!(calls.into_inner(), 2 * keys.len());
}

#[test]
fn selection_splits_the_slice_at_any_rank() {
    type Select = fn(&mut [Record], usize) -> (&mut [Record], &mut Record, &mut [Record]);
    let selects: [Select; 3] = [
        |items, index| items.par_select_nth_unstable(index),
        |items, index| items.par_select_nth_unstable_by(index, Record::cmp),
        |items, index| items.par_select_nth_unstable_by_key(index, |item| item.key),
    ];
    for (number, shape) in Shape::ALL.into_iter().enumerate() {
        for len in [1, 100, 40_000] {
            let keys = shape.keys(len, 2);
            let mut sorted = keys.clone();
            sorted.sort();
            for index in [0, len / 2, noise(number as u64) as usize % len, len - 1] {
                let (mut numbers, mut items) = (keys.clone(), records(keys.clone()));
                on_pool(number + index, || {
                    let (before, nth, after) = selects[number % 3](&mut items, index);
                    assert_eq!((before.len(), nth.key), (index, sorted[index]), "{shape:?}");
                    assert!(before.iter().all(|x| x <= nth) && after.iter().all(|x| x >= nth));
                    assert_eq!(*numbers.par_select_nth_unstable(index).1, sorted[index]);
                });
                assert!(is_permutation(&items), "{shape:?}");
            }
        }
    }
}

#[test]
#[should_panic(expected = "index 3 is out of range for a slice of length 3")]
fn selection_refuses_an_index_past_the_end() {
    [1, 2, 3].par_select_nth_unstable(3);
}
