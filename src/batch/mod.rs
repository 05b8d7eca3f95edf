//! Mini-batches for training: the same on any number of threads, and resumable.
//!
//! - A [`Preprocessor`] imputes, scales and one-hot encodes a table, as scikit-learn does.
//! - A [`Plan`] says which [`Rows`] make up each batch of each [`Epoch`].
//! - A [`Loader`] builds those batches in parallel and delivers them in order.
//!
//! The first axis of an array counts its rows. With the feature `serde`, a [`Preprocessor`],
//! [`Statistics`] and a [`Cursor`] can be stored, and every later release will read them.
//!
//! # Examples
//!
//! ```
//! use ndarray::{Array1, Array2};
//! use nearfork::batch::{Column, Impute, Loader, Plan, Preprocessor, Rows};
//!
//! let x = Array2::from_shape_fn((1000, 3), |(row, column)| (row * column) as f32);
//! let y = Array1::from_shape_fn(1000, |row| row % 2);
//!
//! let (train, _validation) = Rows::all(1000).split(0.2, 7)?;
//! let columns = [Column::standardize().impute(Impute::Median); 3];
//! let fitted = Preprocessor::fit(x.view(), &train, &columns)?;
//!
//! let plan = Plan::new(train, 32)?.shuffle(7);
//! let loader = Loader::<Array2<f32>>::table(x.view(), &fitted)?.labels(y.view())?;
//! for number in 0..3 {
//!     loader.for_each(plan.epoch(number), |batch| {
//!         assert_eq!((batch.features.dim(), batch.labels.len()), ((32, 3), 32));
//!     })?;
//! }
//! # Ok::<(), nearfork::batch::BatchError>(())
//! ```

mod error;
mod fit;
mod load;
mod plan;
mod random;
mod vector;
#[cfg(feature = "serde")]
mod version;

pub use error::BatchError;
pub use fit::{Column, Float, Impute, Preprocessor, Statistics, Unknown};
pub use load::{Batch, Batches, ImageSteps, Loader};
pub use plan::{BatchRows, Cursor, Epoch, Plan, Remainder, Rows};
pub use random::RowRng;
