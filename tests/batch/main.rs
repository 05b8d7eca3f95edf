//! Mini-batches: fitting, plans, loading and stored formats.

#[path = "../support/mod.rs"]
mod support;

#[path = "../support/peak.rs"]
mod peak;

mod fitting;
mod golden;
mod helping;
mod images;
mod loading;
mod memory;
#[cfg(target_os = "linux")]
mod mpirun;
mod plans;
mod samples;
mod sampling;
mod scikit_learn;
mod splits;
#[cfg(feature = "serde")]
mod stored;
mod streams;
mod tables;

use ndarray::Array2;
use nearfork::batch::{Batch, BatchError, Epoch, Loader};

/// A table of numbers that look random and fill their mantissas.
fn noise(rows: usize, width: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, width), |(row, column)| {
        ((row * width + column) as f64).sin() * 1e3
    })
}

/// The batches of an epoch, through the callback.
fn lent<X: Clone + Send, Y: Clone + Send>(loader: &Loader<X, Y>, epoch: Epoch) -> Vec<Batch<X, Y>> {
    let mut batches = Vec::new();
    loader.for_each(epoch, |batch| batches.push(batch.clone())).unwrap();
    batches
}

#[track_caller]
fn message<T>(outcome: Result<T, BatchError>) -> String {
    outcome.err().expect("the call should fail").to_string()
}
