//! Delivery: order, resuming, bounds, stopping and failure.

use crate::support::panics::{throw, thrown_by};
use crate::support::pools::{Meeting, dawdle, on_each_pool};
use crate::support::watchdog::{wait_until, watchdog};
use crate::{lent, message, noise};
use ndarray::{Array1, Array2, ArrayD, ArrayViewMut1, Axis, ShapeBuilder, s};
use nearfork::ThreadPoolBuilder;
use nearfork::batch::{BatchError, Column, Loader, Plan, Preprocessor, Remainder, Unknown};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::{thread, time::Duration};

fn plan(rows: usize, batch_size: usize) -> Plan {
    Plan::new(0..rows, batch_size).unwrap()
}

/// Loads the numbers below 100, and calls `visit` with each.
fn visiting<'a>(visit: impl Fn(usize) + Send + Sync + 'a) -> Loader<'a, Array1<usize>> {
    Loader::gather(Array1::from_iter(0..100)).unwrap().augment(move |_, random| {
        visit(random.row());
        Ok(())
    })
}

fn counting(built: &Arc<AtomicUsize>, window: usize) -> Loader<'static, Array1<usize>> {
    let built = Arc::clone(built);
    visiting(move |_| _ = built.fetch_add(1, SeqCst)).prefetch(window).unwrap()
}

/// Loads each row's index as its label, and a random number as its features.
fn random() -> Loader<'static, Array2<u64>, Array1<usize>> {
    let draws =
        visiting(|row| _ = dawdle(row)).map_rows(2, |_, mut row: ArrayViewMut1<u64>, random| {
            row[0] += random.next_u64();
            Ok(())
        });
    draws.labels(Array1::from_iter(0..100)).unwrap()
}

#[test]
fn batches_are_the_planned_rows_of_the_transformed_table_in_any_layout() {
    let mut table = noise(203, 21);
    table.column_mut(9).mapv_inplace(f64::signum);
    let mut columns = [Column::standardize(); 21];
    columns[9] = Column::one_hot(Unknown::Error);
    let fit = |view| Preprocessor::fit(view, 0..203, &columns).unwrap();
    let (fitted, labels) = (fit(table.view()), noise(203, 2));
    let whole: Array2<f32> = fitted.transform(table.view()).unwrap();

    let by_columns = Array2::from_shape_fn((203, 21).f(), |index| table[index]);
    let spread =
        Array2::from_shape_fn((406, 42), |(row, column)| table[[202 - row / 2, column / 2]]);
    let framed = Array2::from_shape_fn((203, 30), |(row, column)| table[[row, column % 21]]);
    let plan = plan(203, 16).shuffle(1).shard(1, 2, Remainder::Pad).unwrap();
    for view in
        [table.view(), by_columns.view(), spread.slice(s![..;-2, ..;2]), framed.slice(s![.., ..21])]
    {
        assert_eq!(fit(view), fitted);
        let loader =
            Loader::<Array2<f32>>::table(view, &fitted).unwrap().labels(labels.view()).unwrap();
        on_each_pool(&|| {
            let batches = lent(&loader, plan.epoch(2));
            assert_eq!(batches.len(), 7);
            for (batch, planned) in batches.into_iter().zip(plan.epoch(2)) {
                assert_eq!(batch.features, whole.select(Axis(0), &planned.rows));
                assert_eq!(batch.labels, labels.select(Axis(0), &planned.rows));
                assert_eq!(
                    (batch.rows, batch.padding, batch.cursor),
                    (planned.rows, planned.padding, planned.cursor)
                );
            }
        });
        for batch in lent(&Loader::gather(view).unwrap(), plan.epoch(0)) {
            assert_eq!(batch.features, table.select(Axis(0), &batch.rows));
        }
    }
}

#[test]
fn large_batches_are_pieced_together() {
    let (table, plan) = (noise(1500, 50), plan(1500, 1400).shuffle(1));
    let fitted = Preprocessor::fit(table.view(), 0..1, &[Column::keep(); 50]).unwrap();
    let loader = Loader::<Array2<f64>>::table(table.view(), &fitted).unwrap();
    let loader = loader.labels(table.view()).unwrap();
    on_each_pool(&|| {
        for batch in lent(&loader, plan.epoch(0)) {
            assert!(batch.features == table.select(Axis(0), &batch.rows));
            assert!(batch.labels == batch.features);
        }
    });
    assert_eq!(
        lent(&Loader::gather(noise(1500, 0)).unwrap(), plan.epoch(0))[1].features.dim(),
        (100, 0)
    );
}

#[test]
fn random_numbers_follow_the_seed_the_epoch_and_the_row_alone() {
    let by_row = |plan: Plan, epoch| {
        let mut draws = [0; 100];
        for batch in lent(&random(), plan.epoch(epoch)) {
            batch
                .labels
                .iter()
                .zip(batch.features.column(0))
                .for_each(|(&row, &it)| draws[row] = it);
        }
        draws
    };
    let expected = by_row(plan(100, 100).seed(1), 0);
    on_each_pool(&|| assert_eq!(by_row(plan(100, 3).shuffle(1), 0), expected));
    let others =
        [(1, 1), (0, 1), (0, 0)].map(|(seed, epoch)| by_row(plan(100, 9).seed(seed), epoch));
    let distinct =
        std::collections::HashSet::<_>::from_iter(others.iter().flatten().chain(&expected));
    assert_eq!(distinct.len(), 400);
}

#[test]
fn resuming_anywhere_twice_over_gives_the_remaining_batches() {
    let (loader, plan) = (random(), plan(45, 4).shuffle(2).shard(1, 2, Remainder::Pad).unwrap());
    let all = nearfork::sequential(|| lent(&loader, plan.epoch(3)));
    on_each_pool(&|| {
        for first in 0..all.len() {
            let rest = lent(&loader, plan.resume(&all[first].cursor).unwrap());
            assert_eq!(rest, all[first + 1..]);
            for (second, batch) in rest.iter().enumerate() {
                let again = loader.iter(plan.resume(&batch.cursor).unwrap()).unwrap();
                assert_eq!(again.len(), rest.len() - second - 1);
                assert_eq!(Vec::from_iter(again.map(Result::unwrap)), rest[second + 1..]);
            }
        }
    });
}

#[test]
fn batches_are_built_side_by_side() {
    Meeting::hold(|meeting| _ = lent(&visiting(|_| meeting.attend()), plan(2, 1).epoch(0)));
}

#[test]
fn a_slow_consumer_bounds_the_work_and_stopping_ends_it() {
    on_each_pool(&|| {
        let built = Arc::default();
        let flow = counting(&built, 3).try_for_each(plan(100, 1).epoch(0), |batch| {
            thread::sleep(Duration::from_micros(300));
            assert!(built.load(SeqCst) <= batch.rows[0] + 3);
            if batch.rows[0] == 9 {
                ControlFlow::Break("enough")
            } else {
                ControlFlow::Continue(())
            }
        });
        assert_eq!(flow.unwrap(), ControlFlow::Break("enough"));
        assert!(built.load(SeqCst) <= 12);
    });
}

#[test]
fn the_iterator_keeps_its_window_full_while_the_consumer_works() {
    watchdog(|| {
        let built = Arc::default();
        let mut batches = counting(&built, 3).iter(plan(100, 1).epoch(0)).unwrap();
        for taken in 0..10 {
            wait_until(|| built.load(SeqCst) == taken + 3);
            assert_eq!(batches.next().unwrap().unwrap().rows, [taken]);
        }
        drop(batches);
        wait_until(|| Arc::strong_count(&built) == 1);
        assert!(built.load(SeqCst) <= 13);
    });
}

#[test]
fn the_iterator_needs_no_free_thread_and_cancels_when_dropped() {
    let (pool, built) = (ThreadPoolBuilder::new().num_threads(1).build().unwrap(), Arc::default());
    pool.install(|| {
        let batches = counting(&built, 5).iter(plan(100, 1).epoch(0)).unwrap();
        assert!(batches.take(40).map(|batch| batch.unwrap().rows[0]).eq(0..40));
    });
    pool.shutdown();
    assert_eq!(built.load(SeqCst), 40);
}

#[test]
fn an_error_comes_at_its_batch() {
    let loader = visiting(|row| _ = dawdle(row)).augment(|row, _| match row[()] {
        25 | 31 => Err("unreadable".into()),
        _ => Ok(()),
    });
    on_each_pool(&|| {
        let mut delivered = 0;
        let outcome = loader.for_each(plan(50, 10).epoch(0), |_| delivered += 1);
        assert_eq!(
            (delivered, &*message(outcome)),
            (2, "a transform failed on row 25: unreadable")
        );
        let failures = loader.iter(plan(50, 10).epoch(0)).unwrap().map(|batch| match batch {
            Err(BatchError::Transform { row, .. }) => Some(row),
            _ => None,
        });
        assert_eq!(Vec::from_iter(failures), [None, None, Some(25), Some(31), None]);
    });
}

#[test]
fn a_panic_comes_at_its_batch() {
    let loader = visiting(|row| {
        if [25, 31].contains(&dawdle(row)) {
            throw(row);
        }
    });
    on_each_pool(&|| {
        let (sender, delivered) = mpsc::channel();
        let lend = || loader.for_each(plan(50, 10).epoch(0), |it| sender.send(it.rows[0]).unwrap());
        assert_eq!(thrown_by::<usize, _>(lend), 25);
        assert!(delivered.try_iter().eq([0, 10]));

        let mut batches = loader.iter(plan(50, 10).epoch(0)).unwrap();
        assert_eq!(batches.by_ref().take(2).flatten().count(), 2);
        assert_eq!([(); 2].map(|()| thrown_by::<usize, _>(|| batches.next())), [25, 31]);
        assert_eq!(batches.flatten().count(), 1);
    });
}

#[test]
fn bad_input_is_named() {
    let fitted = Preprocessor::fit(noise(2, 2).view(), 0..2, &[Column::keep(); 2]).unwrap();
    let other_width = Loader::<Array2<f32>>::table(noise(2, 3), &fitted);
    assert_eq!(message(other_width), "the table has 3 columns, but 2 are expected");
    let loader = || visiting(drop);
    assert_eq!(
        message(loader().labels(noise(99, 1))),
        "there are 100 rows of features, but 99 labels"
    );
    assert!(message(loader().prefetch(0)).contains("prefetch is 0"));
    assert!(message(Loader::gather(ArrayD::<u8>::zeros(vec![]))).contains("number of axes is 0"));
    let beyond = "row 100 was chosen, but the data has 100 rows";
    assert_eq!(message(loader().for_each(plan(101, 1).epoch(0), |_| panic!("too late"))), beyond);
    assert_eq!(message(loader().iter(plan(101, 1).epoch(0))), beyond);
}
