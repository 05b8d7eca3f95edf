//! A user's program that patches rayon and also depends on nearfork. It checks that both names,
//! and ndarray's own parallel loops, lead to one pool.

use ndarray::{Array2, Axis, Zip};
use nearfork::batch::{Column, Loader, Plan, Preprocessor, Rows};
use rayon::prelude::*;

const THREADS: usize = 3;

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global().unwrap();
    assert!(nearfork::ThreadPoolBuilder::new().build_global().is_err());
    assert_eq!(nearfork::current_num_threads(), THREADS);

    let mut table = Array2::<f32>::zeros((400, 100));
    Zip::indexed(&mut table).par_for_each(|(row, column), cell| {
        assert_is_on_the_pool();
        *cell = (row * column % 7) as f32;
    });
    table.axis_chunks_iter(Axis(0), 100).into_par_iter().for_each(|rows| {
        assert_is_on_the_pool();
        assert_eq!(nearfork::linalg::matmul(rows, table.t()).unwrap(), rows.dot(&table.t()));
    });

    let columns = vec![Column::standardize(); 100];
    let fitted = Preprocessor::fit(table.view(), &Rows::all(400), &columns).unwrap();
    let loader = Loader::<Array2<f32>>::table(table.view(), &fitted).unwrap();
    let (plan, mut rows) = (Plan::new(0..400, 32).unwrap(), 0);
    let count = |batch: &Array2<f32>| batch.outer_iter().into_par_iter().count();
    loader.for_each(plan.epoch(0), |batch| rows += count(&batch.features)).unwrap();
    assert_eq!(rows, 400);

    let pool: rayon::ThreadPool =
        nearfork::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert!(pool.install(|| table.par_iter().all(|_| nearfork::current_num_threads() == 5)));
    println!("rayon, ndarray and nearfork shared one pool of {THREADS} threads");
}

/// On a thread of any other pool there would be no index.
fn assert_is_on_the_pool() {
    assert!(nearfork::current_thread_index().is_some_and(|index| index < THREADS));
}
