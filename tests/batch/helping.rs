//! Threads that work on the oldest batch, and beside the consumer. The tests count, and never time.

use crate::support::child::Child;
use crate::support::panics::{throw, thrown_by};
use crate::support::pools::{on_each_pool, pool};
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::batch::{Loader, Plan};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

const ROWS: usize = 64;

/// Row 0 lasts until all other rows of its batch are done. The second thread, which may start on a
/// later batch before row 0 does, must turn to them after the piece that it is in.
#[test]
fn a_thread_leaves_its_batch_for_an_older_one() {
    for lends in [true, false] {
        watchdog(move || {
            let [early, late] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
            let (has_begun, overtaking) = (AtomicBool::new(false), Arc::new(AtomicUsize::new(0)));
            let seen = Arc::clone(&overtaking);
            let sample = move |row, _: &mut _| {
                if row == 0 {
                    has_begun.store(true, SeqCst);
                    // The rest of its own piece is an eighth of the batch.
                    wait_until(|| early.load(SeqCst) >= ROWS - ROWS / 8);
                } else if row >= ROWS {
                    wait_until(|| has_begun.load(SeqCst));
                    late.fetch_add(1, SeqCst);
                } else if early.fetch_add(1, SeqCst) + 1 == ROWS - ROWS / 8 {
                    seen.store(late.load(SeqCst), SeqCst);
                }
                Ok(())
            };
            let loader = Loader::samples(8 * ROWS, sample, Ok);
            let epoch = Plan::new(0..8 * ROWS, ROWS).unwrap().epoch(0);
            pool(2).install(|| match lends {
                true => loader.for_each(epoch, |_| ()).unwrap(),
                false => assert_eq!(loader.iter(epoch).unwrap().flatten().count(), 8),
            });
            assert!(overtaking.load(SeqCst) <= ROWS / 8, "{overtaking:?} later rows came first");
        });
    }
}

/// Now and then the thread of the second batch takes the first one's only row.
#[test]
fn a_helpers_own_batch_goes_on_without_it() {
    watchdog(|| {
        let pool = pool(2);
        for _ in 0..300 {
            let arrived = AtomicUsize::new(0);
            let meet = || (arrived.fetch_add(1, SeqCst), wait_until(|| arrived.load(SeqCst) == 2));
            let loader = Loader::samples(2, |_, _| Ok(meet()), Ok);
            pool.install(|| loader.for_each(Plan::new(0..2, 1).unwrap().epoch(0), |_| ()).unwrap());
        }
    });
}

#[test]
fn a_helpers_panic_comes_at_the_batch_of_its_row() {
    let sample = |row, _: &mut _| if [70, 120, 130].contains(&row) { throw(row) } else { Ok(()) };
    let loader = Loader::samples(4 * ROWS, sample, Ok);
    on_each_pool(&|| {
        for _ in 0..20 {
            let mut batches = loader.iter(Plan::new(0..4 * ROWS, ROWS).unwrap().epoch(0)).unwrap();
            assert!(batches.next().unwrap().is_ok());
            assert_eq!([(); 2].map(|()| thrown_by::<usize, _>(|| batches.next())), [70, 130]);
            assert!(batches.next().unwrap().is_ok());
        }
    });
}

#[test]
fn samples_that_block_overlap_beyond_the_threads() {
    watchdog(|| {
        let waiting = AtomicUsize::new(0);
        let read = || (waiting.fetch_add(1, SeqCst), wait_until(|| waiting.load(SeqCst) >= 6));
        let loader = Loader::samples(ROWS, |_, _| Ok(nearfork::blocking(read)), Ok);
        for threads in [1, 2] {
            waiting.store(0, SeqCst);
            let epoch = Plan::new(0..ROWS, ROWS).unwrap().epoch(0);
            pool(threads).install(|| loader.for_each(epoch, |_| ()).unwrap());
        }
    });
}

/// The last batch's two rows wait for each other. More than a window of slow batches come before it.
#[test]
fn a_transform_that_turns_slow_is_shared_again() {
    watchdog(|| {
        let (arrived, last) = (AtomicUsize::new(0), 99);
        let loader =
            Loader::gather(ndarray::Array1::from_iter(0..200)).unwrap().augment(|row, _| {
                if row[()] / 2 == last {
                    arrived.fetch_add(1, SeqCst);
                    wait_until(|| arrived.load(SeqCst) == 2);
                } else if row[()] / 2 > last - 20 {
                    std::thread::sleep(std::time::Duration::from_micros(300));
                }
                Ok(())
            });
        pool(2)
            .install(|| loader.for_each(Plan::new(0..200, 2).unwrap().epoch(0), |_| ()).unwrap());
    });
}

#[test]
fn one_thread_builds_the_next_batch_while_the_callback_runs() {
    let child = Child::running(|| {
        let built = AtomicUsize::new(0);
        let loader = Loader::samples(20, |_, _| Ok(built.fetch_add(1, SeqCst)), Ok);
        let consume = |batch: &nearfork::batch::Batch<_>| {
            wait_until(|| built.load(SeqCst) >= 20.min(batch.rows[0] + 2));
        };
        loader.for_each(Plan::new(0..20, 1).unwrap().epoch(0), consume).unwrap();
    });
    child.env("NEARFORK_NUM_THREADS", 1).succeeds();
}

/// A run of cheap batches leaves few helpers at work. They must cope with a consumer that pauses and
/// with a batch that is late, and the others must come back for batches that block.
#[test]
fn a_run_of_cheap_batches_may_end_in_any_way() {
    const WINDOW: usize = 8;
    let child = Child::running(|| {
        let (built, waiting) = (Arc::new(AtomicUsize::new(0)), AtomicUsize::new(0));
        let counter = Arc::clone(&built);
        let sample = move |row, _: &mut _| {
            if row % 100 == 70 || (900..950).contains(&row) {
                std::thread::sleep(std::time::Duration::from_micros(500));
            } else if (950..956).contains(&row) {
                waiting.fetch_add(1, SeqCst);
                nearfork::blocking(|| wait_until(|| waiting.load(SeqCst) == 6));
            }
            counter.fetch_add(1, SeqCst);
            if row % 100 == 90 { Err("unreadable".into()) } else { Ok(row) }
        };
        let loader = Loader::samples(1000, sample, Ok).prefetch(WINDOW).unwrap();
        let mut batches = loader.iter(Plan::new(0..1000, 1).unwrap().epoch(0)).unwrap();
        for row in 0..1000 {
            let features = batches.next().unwrap().ok().map(|batch| batch.features[0]);
            assert_eq!(features, (row % 100 != 90).then_some(row));
            if row % 100 == 40 && row < 900 {
                wait_until(|| built.load(SeqCst) == row + 1 + WINDOW);
            }
        }
        assert!(batches.next().is_none());
    });
    child.env("NEARFORK_NUM_THREADS", 2).succeeds();
}
