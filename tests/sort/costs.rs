//! Comparisons and memory stay within the documented bounds.

use crate::keys::Shape;
use crate::peak::{LARGEST_ALLOWED, peak_during};
use crate::support::child::Child;
use crate::{Algorithm, SHARED_LEN, on_pool};
use nearfork::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const LEN: usize = 1 << 16;

/// The most memory that `work` holds at once, as a share of `LEN` records.
fn extra_memory(pool: usize, work: impl FnOnce() + Send) -> f64 {
    on_pool(pool, || peak_during(work).1) as f64 / (16 * LEN) as f64
}

#[test]
fn memory_is_at_most_one_buffer() {
    let child = Child::running(|| {
        // Starts every thread, so that none allocates for itself during a measurement.
        crate::POOLS.iter().for_each(|pool| _ = pool.broadcast(|_| ()));
        for (algorithm, pool, buffers) in [
            (Algorithm::Stable, 1, 0.6),
            (Algorithm::Stable, 3, 1.0),
            (Algorithm::Unstable, 2, 0.0),
            (Algorithm::Unstable, 3, 0.6),
            (Algorithm::Median, 3, 0.0),
        ] {
            for shape in [Shape::Random, Shape::NearlySorted(100)] {
                let mut items = shape.records(LEN, 1);
                let used = extra_memory(pool, || algorithm.run(&mut items, &Ord::cmp));
                assert!(used < buffers + 0.05, "{algorithm:?} of {shape:?} on pool {pool}: {used}");
            }
        }
        // Each of two threads may hold 72 KiB for a short merge.
        let mut items = Shape::Saw(2).records(LEN, 1);
        assert!(extra_memory(1, || Algorithm::Unstable.run(&mut items, &Ord::cmp)) < 0.2);
        // Each of two threads may hold 96 KiB while it sorts a leaf by its keys.
        let mut items = Shape::Random.records(LEN, 1);
        assert!(extra_memory(1, || items.par_sort_unstable_by_key(|item| item.0)) < 0.2);
        let mut numbers = Shape::Random.keys(2 * LEN, 1);
        assert!(extra_memory(3, || numbers.par_sort_unstable()) < 0.05);
    });
    child.succeeds();
}

#[test]
fn the_unstable_sort_does_without_a_buffer_that_is_refused() {
    let child = Child::running(|| {
        let mut items = Shape::Random.records(LEN, 1);
        on_pool(3, || {
            LARGEST_ALLOWED.store(LEN, Relaxed);
            Algorithm::Unstable.sort(&mut items, &Ord::cmp);
            LARGEST_ALLOWED.store(usize::MAX, Relaxed);
        });
        assert!(items.is_sorted());
    });
    child.succeeds();
}

#[test]
fn a_shared_partition_of_few_keys_leaves_no_long_merge() {
    for (shape, seed) in [Shape::Cycle(2), Shape::Few(2)]
        .into_iter()
        .flat_map(|it| (0..6).map(move |seed| (it, seed)))
    {
        let (mut items, calls) = (shape.records(SHARED_LEN + seed, 1), AtomicUsize::new(0));
        on_pool(1 + seed % 3, || {
            Algorithm::Unstable.sort(&mut items, &|a, b| {
                calls.fetch_add(1, Relaxed);
                a.0.cmp(&b.0)
            });
        });
        // One partition, and one scan of each side.
        let each = calls.into_inner() as f64 / items.len() as f64;
        assert!(items.is_sorted_by_key(|item| item.0) && each < 2.1, "{shape:?} {seed}: {each}");
    }
}

#[test]
fn easy_shapes_take_few_comparisons() {
    let cases = [
        (Shape::Sorted, 1.1),
        (Shape::Reversed, 1.1),
        (Shape::ReversedTies, 4.0),
        (Shape::OrganPipe, 5.0),
        (Shape::Saw(4), 5.0),
        (Shape::Appended, 4.0),
        (Shape::NearlySorted(2000), 5.0),
        (Shape::Few(1), 1.1),
        (Shape::Few(2), 6.0),
        (Shape::Few(100), 12.0),
        (Shape::Mostly(0), 4.0),
        (Shape::Mostly(1 << 63), 5.0),
        (Shape::Cycle(2), 4.0),
        (Shape::Random, 19.0),
    ];
    for (shape, limit) in cases {
        for (algorithm, pool) in Algorithm::SORTS.into_iter().flat_map(|one| [(one, 1), (one, 3)]) {
            let (mut items, calls) = (shape.records(LEN, 1), AtomicUsize::new(0));
            on_pool(pool, || {
                algorithm.sort(&mut items, &|a, b| {
                    calls.fetch_add(1, Relaxed);
                    a.0.cmp(&b.0)
                });
            });
            let each = calls.into_inner() as f64 / LEN as f64;
            assert!(each < limit, "{algorithm:?} of {shape:?} on pool {pool}: {each} an item");
        }
    }
}
