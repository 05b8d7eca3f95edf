//! Mini-batches for training: the same on any number of threads, and resumable.
//!
//! - A [`Preprocessor`] imputes, scales and one-hot encodes a table, as scikit-learn does.
//! - A [`Plan`] says which [`Rows`] make up each batch of each [`Epoch`].
//! - A [`Loader`] builds those batches in parallel and delivers them in order, from arrays or from
//!   samples of any type.
//! - A [`Stream`] does the same for data that is read a chunk at a time.
//!
//! The first axis of an array counts its rows. An *epoch* is one pass over them. In distributed
//! training each process has a number, its *rank*, and takes a share of the rows, its *shard*; the
//! *world size* is the number of processes.
//!
//! With the feature `serde`, a [`Preprocessor`], [`Statistics`], a [`Cursor`] and a [`StreamCursor`]
//! can be stored, and every later release will read them.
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

mod collate;
mod engine;
mod error;
mod fit;
mod image;
mod layout;
mod load;
mod plan;
mod random;
mod stream;
mod vector;
#[cfg(feature = "serde")]
mod version;

pub use collate::{Padded, Padding, stack};
pub use error::BatchError;
pub use fit::{Column, Float, Impute, Number, Preprocessor, Statistics, Table, Unknown};
pub use image::ImageSteps;
pub use layout::row_major;
pub use load::{Batch, Batches, Loader};
pub use plan::{BatchRows, Cursor, Epoch, Folds, Plan, Remainder, Rows};
pub use random::RowRng;
pub use stream::{Chunk, Stream, StreamBatch, StreamBatches, StreamCursor};
