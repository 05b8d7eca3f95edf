//! `deterministic` loops give the same bits however they are run.

use crate::support::pools::{Meeting, dawdle, on_each_pool};
use nearfork::iter::{split, walk_tree};
use nearfork::prelude::*;
use std::fmt::Debug;

const LENGTHS: [usize; 7] = [0, 1, 63, 65, 500, 1111, 2500];

/// Terms of many sizes, so that any other grouping rounds differently.
fn term(index: usize) -> f32 {
    let hash = (index as u32).wrapping_mul(0x9e37_79b9);
    (hash >> 8) as f32 / (1u32 << (hash % 23)) as f32 * if hash & 64 == 0 { 1.0 } else { -1.0 }
}

fn terms(len: usize) -> impl IndexedParallelIterator<Item = f32> {
    (0..len).into_par_iter().map(dawdle).map(term)
}

fn assert_repeatable<R: PartialEq + Debug + Send + Sync>(run: &(dyn Fn(usize) -> R + Sync)) {
    for len in LENGTHS {
        let alone = nearfork::sequential(|| run(len));
        on_each_pool(&|| assert_eq!(run(len), alone, "{len} items"));
    }
}

#[test]
fn the_terms_are_sensitive_to_grouping() {
    let differs =
        |&len: &usize| terms(len).deterministic().sum::<f32>() != (0..len).map(term).sum::<f32>();
    assert!(LENGTHS.into_iter().filter(differs).count() >= 2);
}

#[test]
fn sums_folds_and_reductions_repeat() {
    assert_repeatable(&|len| terms(len).deterministic().sum::<f32>().to_bits());
    assert_repeatable(&|len| {
        terms(len).deterministic().reduce(|| 1.0, |a, b| a * 0.5 - b).to_bits()
    });
    assert_repeatable(&|len| {
        let partial = terms(len).deterministic().fold(|| 0.0, |a, b| a + b);
        partial.map(f32::to_bits).collect::<Vec<_>>()
    });
    assert_repeatable(&|len| {
        let names = (0..len).into_par_iter().deterministic().map(|x| dawdle(x).to_string());
        names.reduce_with(|a, b| format!("({a} {b})"))
    });
}

#[test]
fn the_setting_passes_through_other_adaptors() {
    let dot = |(a, b): (f32, f32)| a * b;
    assert_repeatable(&|len| {
        let fixed = || terms(len).deterministic();
        [
            fixed().filter(|x| *x > -9.0).sum::<f32>(),
            fixed().zip(terms(len).rev()).map(dot).sum(),
            terms(len).zip(fixed().rev()).map(dot).sum(),
            terms(len).zip(terms(len)).deterministic().map(dot).sum(),
            (terms(len), fixed()).into_par_iter().map(dot).sum(),
            fixed().skip(1).step_by(2).interleave(terms(len)).sum(),
            fixed().chain(fixed()).sum(),
            terms(len).chain(terms(len)).deterministic().sum(),
            fixed().by_exponential_blocks().sum(),
        ]
        .map(f32::to_bits)
    });
}

#[test]
fn inner_loops_inherit_the_setting() {
    assert_repeatable(&|len| {
        let outer = || (0..3).into_par_iter().deterministic().map(|k| len / (k + 1));
        let halve = |(a, b): (usize, usize)| ((a, (a + b) / 2), Some(((a + b) / 2, b)));
        let heap = |len| walk_tree(1, move |&n| (2 * n..2 * n + 2).filter(move |&c| c < len));
        [
            outer().flat_map(terms).filter(|x| *x < 9.0).sum::<f32>(),
            outer().flat_map(|len| (0..len).par_bridge()).map(dawdle).map(term).sum(),
            outer().flat_map(heap).map(dawdle).map(term).sum(),
            outer().flat_map(|len| split((0, len), halve)).map(|(a, _)| term(dawdle(a))).sum(),
        ]
        .map(f32::to_bits)
    });
}

#[test]
fn scans_repeat() {
    assert_repeatable(&|len| {
        let fixed = || terms(len).deterministic();
        let both =
            [fixed().scan_inclusive(|a, b| a + b), fixed().scan_exclusive(0.1, |a, b| a + b)];
        both.concat().into_iter().map(f32::to_bits).collect::<Vec<_>>()
    });
}

#[test]
fn the_loop_is_still_parallel() {
    Meeting::hold(|meeting| {
        (0..1000).into_par_iter().deterministic().for_each(|_| meeting.attend())
    });
}
