//! Checks the kernels of every instruction set that this machine has against std's sort.

#[path = "../../../../benches/workloads/keys.rs"]
mod keys;

use super::kernel::{Kernel, Kernels};
use super::quick::{self, Sorter};
use super::word;
use crate::ThreadPoolBuilder;
use crate::simd::Level;
use keys::{Shape, noise};
use std::cmp::Ordering;

/// One of the number types, made from and compared as its bits.
struct Kind<T> {
    from_bits: fn(u64) -> T,
    compare: fn(&T, &T) -> Ordering,
}

type Check<W> = fn(&Case<W>);

/// Words with their coding and kernel, and the same words as std sorts them.
struct Case<W: 'static> {
    name: String,
    words: Vec<W>,
    sorted: Vec<W>,
    coding: word::Coding<W>,
    kernel: Kernel<W>,
}

impl<T: Copy> Kind<T> {
    fn check<W: Kernels>(&self, bits: &[u64], name: &str, check: Check<W>) {
        let mut items: Vec<T> = bits.iter().copied().map(self.from_bits).collect();
        let (words, coding) =
            word::view(&items).map(|(words, coding)| (words.to_vec(), coding)).unwrap();
        items.sort_by(self.compare);
        let sorted = word::view(&items).unwrap().0.to_vec();
        let mut case = Case {
            name: String::new(),
            words,
            sorted,
            coding,
            kernel: Kernel::new(Level::Portable),
        };
        for level in Level::available() {
            case.name =
                format!("{} {name} {} on {level:?}", bits.len(), std::any::type_name::<T>());
            case.kernel = Kernel::new(level);
            check(&case);
        }
    }
}

/// Checks `bits` as the narrow and the wide type that `kind` picks.
fn check_kind(kind: usize, bits: &[u64], name: &str, narrow: Check<i32>, wide: Check<i64>) {
    match kind % 3 {
        0 => {
            Kind { from_bits: |bits| bits as u32, compare: Ord::cmp }.check(bits, name, narrow);
            Kind { from_bits: |bits| bits, compare: Ord::cmp }.check(bits, name, wide);
        }
        1 => {
            Kind { from_bits: |bits| bits as i32, compare: Ord::cmp }.check(bits, name, narrow);
            Kind { from_bits: |bits| bits as i64, compare: Ord::cmp }.check(bits, name, wide);
        }
        _ => {
            let from_bits = |bits| f32::from_bits(bits as u32);
            Kind { from_bits, compare: f32::total_cmp }.check(bits, name, narrow);
            Kind { from_bits: f64::from_bits, compare: f64::total_cmp }.check(bits, name, wide);
        }
    }
}

/// Only the least and greatest keys of all kinds, and their neighbours.
fn extremes(len: usize) -> Vec<u64> {
    let pick = |dice: u64| [0, 1 << 31, 1 << 63][dice as usize % 3] + (dice >> 8) % 4;
    (0..len as u64).map(|seed| u64::wrapping_sub(pick(noise(seed)), 2)).collect()
}

fn sorts<W: Kernels>(case: &Case<W>) {
    // The guards show a write past either end.
    let guard = [W::from(85); 16];
    let mut padded = [&guard[..], &case.words, &guard].concat();
    quick::sort(&mut padded[16..][..case.words.len()], case.coding, case.kernel);
    assert!(padded == [&guard[..], &case.sorted, &guard].concat(), "{}", case.name);
}

#[test]
fn every_short_length_is_sorted() {
    for len in 0..=400 {
        check_kind(len, &Shape::Random.keys(len, len as u64), "random", sorts, sorts);
    }
}

#[test]
fn every_shape_is_sorted() {
    for (number, shape) in Shape::ALL.into_iter().enumerate() {
        for (kind, len) in [(0, 70), (1, 1000), (2, 3000), (number, 9000)] {
            // Centred on zero, so that both signs occur.
            let centred = |key: u64| key.wrapping_sub(len as u64 / 4);
            let bits: Vec<_> = shape.keys(len, 1).into_iter().map(centred).collect();
            check_kind(number + kind, &bits, &format!("{shape:?}"), sorts, sorts);
        }
    }
}

#[test]
fn extreme_keys_are_sorted() {
    for kind in 0..3 {
        for len in [5, 100, 2000] {
            check_kind(kind, &extremes(len), "extreme", sorts, sorts);
        }
    }
}

#[test]
fn shared_partitions_and_the_depth_limit_sort() {
    fn check<W: Kernels>(case: &Case<W>) {
        for (chunk_len, depth) in [(100, 40), (1111, 2)] {
            let mut words = case.words.clone();
            let sorter =
                Sorter { coding: case.coding, kernel: case.kernel, share: 2000, chunk_len };
            sorter.sort(&mut words, (W::MIN, W::MAX), depth);
            assert!(words == case.sorted, "{}", case.name);
        }
    }
    let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (kind, shape) in [Shape::Few(3), Shape::Zipf, Shape::Random].into_iter().enumerate() {
        pool.install(|| check_kind(kind, &shape.keys(17_000, 1), "shared", check, check));
    }
}

#[test]
fn any_rank_is_selected() {
    fn check<W: Kernels>(case: &Case<W>) {
        let len = case.words.len();
        for index in [0, len / 3, len - 1] {
            let mut words = case.words.clone();
            super::select::select_nth(&mut words, index, case.coding, case.kernel);
            let key = |&word: &W| case.coding.key(word);
            let nth = Some(key(&case.sorted[index]));
            assert!(words[..=index].iter().map(key).max() == nth, "{}", case.name);
            assert!(words[index..].iter().map(key).min() == nth, "{}", case.name);
        }
    }
    const LEN: usize = 34_000;
    check_kind(0, &[u64::MAX; LEN], "greatest", check, check);
    check_kind(1, &extremes(LEN), "extreme", check, check);
    check_kind(2, &Shape::Random.keys(LEN, 1), "random", check, check);
}
