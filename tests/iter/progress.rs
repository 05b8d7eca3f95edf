//! Progress counts finished items.

use crate::support::pools::{dawdle, on_each_pool};
use nearfork::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Runs a loop with a reporter and a consumer, and checks that reports never run ahead.
fn assert_counts(
    expected: usize,
    run: impl Fn(&(dyn Fn(usize) + Sync), &(dyn Fn(usize) + Sync)) + Sync,
) {
    on_each_pool(&|| {
        let (reported, consumed) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let report = |items| {
            assert!(items > 0);
            assert!(reported.fetch_add(items, SeqCst) + items <= consumed.load(SeqCst));
        };
        run(&report, &|item| _ = consumed.fetch_add(dawdle(item + 1) - item, SeqCst));
        assert_eq!((reported.into_inner(), consumed.into_inner()), (expected, expected));
    });
}

#[test]
fn items_are_reported_once_they_are_consumed() {
    let all = || (0..900usize).into_par_iter();
    assert_counts(900, |report, consume| all().report_progress(report).for_each(consume));
    assert_counts(300, |report, consume| {
        all().filter(|x| x % 3 == 0).report_progress(report).for_each(consume)
    });
    assert_counts(500, |report, consume| {
        all().report_progress(report).rev().zip(0..500).for_each(|(x, _)| consume(x))
    });
    assert_counts(900, |report, consume| {
        (0..900).par_bridge().report_progress(report).for_each(consume)
    });
}

#[test]
fn a_search_reports_only_what_it_tested() {
    let reported = AtomicUsize::new(0);
    let items = (0..100_000).into_par_iter().report_progress(|n| _ = reported.fetch_add(n, SeqCst));
    assert_eq!(nearfork::sequential(|| items.find_first(|&x| x == 776)), Some(776));
    assert_eq!(reported.into_inner(), 777);
}

#[test]
fn a_block_is_one_report() {
    let reports = std::sync::Mutex::new(Vec::new());
    let blocks = (0..4000).into_par_iter().with_min_len(1000).with_max_len(1000);
    blocks.report_progress(|items| reports.lock().unwrap().push(items)).for_each(drop);
    assert_eq!(reports.into_inner().unwrap(), [1000; 4]);
}
