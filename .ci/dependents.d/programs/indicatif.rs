//! indicatif's adaptor, which wraps both the producer before it and the consumer after it.

use indicatif::{ParallelProgressIterator, ProgressBar};
use rayon::prelude::*;

const COUNT: usize = 50_000;

#[test]
fn an_indexed_chain_counts_each_item_and_keeps_its_order() {
    let bar = ProgressBar::hidden();
    let counted = || (0..COUNT).into_par_iter().progress_with(bar.clone());
    assert!(counted().collect::<Vec<_>>().into_iter().eq(0..COUNT));
    assert_eq!(bar.position(), COUNT as u64);
    assert!(counted().enumerate().all(|(index, item)| index == item));
}

#[test]
fn an_unindexed_chain_counts_each_item() {
    let bar = ProgressBar::hidden();
    let evens = (0..COUNT).into_par_iter().filter(|i| i % 2 == 0).progress_with(bar.clone());
    assert!(evens.collect::<Vec<_>>().into_iter().eq((0..COUNT).step_by(2)));
    assert_eq!(bar.position(), COUNT as u64 / 2);

    let bar = ProgressBar::hidden();
    let total: usize = (0..COUNT).par_bridge().progress_with(bar.clone()).sum();
    assert_eq!((total, bar.position()), ((0..COUNT).sum(), COUNT as u64));
}
