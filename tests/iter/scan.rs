//! Prefix scans, with operators that do not commute.

use crate::support::drops::Drops;
use crate::support::panics::{catch, throw};
use crate::support::pools::{dawdle, on_each_pool};
use nearfork::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A range of indices. Two can be joined only if the first ends where the second starts.
type Span = (usize, usize);

fn join(left: &Span, right: &Span) -> Span {
    assert_eq!(dawdle(left.1), right.0, "operands are adjacent and in order");
    (left.0, right.1)
}

#[test]
fn every_prefix_is_joined_in_order() {
    on_each_pool(&|| {
        for len in [0, 1, 2, 3, 17, 100, 2000] {
            let units: Vec<Span> = (1..=len).map(|i| (i, i + 1)).collect();
            let inclusive: Vec<Span> = (1..=len).map(|i| (1, i + 1)).collect();
            let exclusive: Vec<Span> = (1..=len).map(|i| (0, i)).collect();
            for max_len in [1, 7, usize::MAX] {
                let items = || units.clone().into_par_iter().with_max_len(max_len);
                assert_eq!(items().scan_inclusive(join), inclusive);
                assert_eq!(items().scan_exclusive((0, 1), join), exclusive);
            }
            let mut values = units.clone();
            values.par_scan_inclusive(join);
            assert_eq!(values, inclusive);
            let mut values = units;
            assert_eq!(values.par_scan_exclusive((0, 1), join), (0, len + 1));
            assert_eq!(values, exclusive);
        }
    });
}

#[test]
fn totals_carry_across_a_slice_of_many_megabytes() {
    on_each_pool(&|| {
        let mut rows = vec![[1u32; 1024]; 9000];
        let add = |a: &[u32; 1024], b: &[u32; 1024]| {
            let mut sum = *a;
            sum[0] += b[0];
            sum
        };
        assert_eq!(rows.par_scan_exclusive([7; 1024], add)[0], 9007);
        assert!(rows.iter().map(|row| row[0]).eq(7..9007));
        rows.par_scan_inclusive(|first, _| *first);
        assert!(rows.iter().all(|row| row[0] == 7));
    });
}

#[test]
fn a_scan_that_is_not_shared_takes_one_pass() {
    let calls = AtomicUsize::new(0);
    let mut values = vec![1; 10_000];
    nearfork::sequential(|| {
        values.par_scan_inclusive(|a, b| {
            calls.fetch_add(1, Relaxed);
            a + b
        });
    });
    assert_eq!((values[9_999], calls.into_inner()), (10_000, 9_999));
}

#[test]
fn a_panic_in_either_pass_drops_every_value() {
    on_each_pool(&|| {
        for fatal in 0..40 {
            let (drops, calls) = (Drops::default(), AtomicUsize::new(0));
            let items = (0..20).into_par_iter().with_max_len(5).map(|x| Arc::new(drops.track(x)));
            let last = catch::<(), _>(|| {
                let sums = items.scan_inclusive(|a, b| {
                    if dawdle(calls.fetch_add(1, Relaxed)) == fatal {
                        throw(());
                    }
                    Arc::new(drops.track(a.value + b.value))
                });
                sums[19].value
            });
            assert_eq!(last, if fatal < calls.into_inner() { Err(()) } else { Ok(190) });
            drops.assert_balanced();
        }
    });
}
