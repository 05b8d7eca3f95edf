//! Memory beyond the data, counted in a process of its own.

use crate::peak::peak_during;
use crate::support::child::Child;
use ndarray::Array2;
use nearfork::batch::{Column, Loader, Plan, Preprocessor};

const BATCH_SIZE: usize = 256;
const WINDOW: usize = 8;
/// For the pool's own records.
const SLACK: usize = 64 << 10;

/// `BATCH_TABLE=10000000x64 cargo test --release --test batch memory -- --nocapture` prints the
/// peaks at another size.
#[test]
fn an_epoch_takes_the_permutation_and_the_window() {
    let child = Child::running(|| {
        let size = std::env::var("BATCH_TABLE").unwrap_or("100000x4".into());
        let [rows, width] =
            <[_; 2]>::from(size.split_once('x').unwrap()).map(|it| it.parse().unwrap());
        let table = Array2::from_shape_fn((rows, width), |(row, _)| row as f32);
        let columns = vec![Column::standardize(); width];
        let (fitted, fitting) = peak_during(|| Preprocessor::fit(table.view(), 0..rows, &columns));
        let loader = Loader::<Array2<f32>>::table(table, &fitted.unwrap()).unwrap();
        let loader = loader.prefetch(WINDOW).unwrap();

        let epoch = || Plan::new(0..rows, BATCH_SIZE).unwrap().shuffle(1).epoch(0);
        let ((), lending) = peak_during(|| loader.for_each(epoch(), |_| ()).unwrap());
        let (count, owning) = peak_during(|| loader.iter(epoch()).unwrap().flatten().count());
        assert_eq!(count, rows.div_ceil(BATCH_SIZE));
        let (permutation, batch) = (4 * rows, BATCH_SIZE * (4 * width + size_of::<usize>()));
        eprintln!("{size}: fitting {fitting} bytes, callback {lending}, iterator {owning}");
        eprintln!("the permutation takes {permutation}, and a batch {batch}");
        assert!(fitting <= 2 * SLACK);
        assert!(lending.max(owning) <= permutation + (WINDOW + 1) * batch + SLACK);
    });
    eprint!("{}", child.env("NEARFORK_NUM_THREADS", 2).succeeds());
}

#[test]
fn a_later_epoch_uses_the_buffers_of_the_first() {
    let child = Child::running(|| {
        // The last batch is short.
        let (rows, width) = (BATCH_SIZE + 50, 200);
        let loader = Loader::gather(Array2::from_shape_fn((rows, width), |(row, _)| row));
        let (loader, plan) = (loader.unwrap().prefetch(1).unwrap(), Plan::new(0..rows, BATCH_SIZE));
        let plan = plan.unwrap().shuffle(1);
        let epoch = |number| {
            loader.for_each(plan.epoch(number), |batch| {
                assert!(batch.features.column(width - 1).iter().eq(&batch.rows));
            })
        };
        epoch(0).unwrap();
        let (outcome, bytes) = peak_during(|| epoch(1));
        assert!(outcome.is_ok() && bytes < 50 * width * 4, "{bytes}");
    });
    child.succeeds();
}
