//! indexmap's parallel methods on maps large enough to be shared among threads.

use indexmap::IndexMap;
use rayon::prelude::*;

fn entry(i: u32) -> (u32, String) {
    (i * 7919 % 30_011, i.to_string())
}

#[test]
fn collecting_keeps_the_first_place_and_the_last_value() {
    let parallel: IndexMap<_, _> = (0..50_000).into_par_iter().map(entry).collect();
    let serial: IndexMap<_, _> = (0..50_000).map(entry).collect();
    assert!(parallel.iter().eq(&serial));
    assert!(parallel.par_keys().rev().eq(serial.keys().rev().collect::<Vec<_>>()));
}

#[test]
fn sorting_and_draining() {
    let mut serial: IndexMap<_, _> = (0..30_000).map(entry).collect();
    let mut parallel = serial.clone();
    parallel.par_sort_by(|_, a, _, b| a.len().cmp(&b.len()).reverse());
    serial.sort_by(|_, a, _, b| a.len().cmp(&b.len()).reverse());
    let drained: Vec<_> = parallel.par_drain(100..25_000).skip(9).collect();
    assert_eq!(drained, serial.drain(100..25_000).skip(9).collect::<Vec<_>>());
    assert!(parallel.iter().eq(&serial));
}
