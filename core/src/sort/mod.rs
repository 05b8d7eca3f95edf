//! Parallel sorting and selection. The book's chapter on sorting gives each algorithm's costs.
//!
//! The sorts ask only for `T: Send`, so two threads must never see one item at once. Each thread
//! that partitions has a pivot of its own, and a merge is cut in two before it is shared. Sorts of
//! numbers, argsort and selection have `Sync` items, and need no such care.
//!
//! A *run* here is a stretch of items that only rises or only falls. Imports point only down this
//! table.
//!
//! | Part | Modules |
//! |---|---|
//! | Orders that may take the path for numbers | [`natural`], [`by_key`] |
//! | Sorting by way of indices | [`indirect`] |
//! | Choosing an algorithm | [`comparing`], and [`numbers`] for plain integers and floats |
//! | Unstable sort and selection | [`quick`], [`few_runs`], [`strays`], [`rotating`], [`select`] |
//! | Stable sort | [`runs`], [`shuffled`], [`ties`], [`merge`], [`appended`], [`buffer`] |
//! | Partitioning | [`partition`], [`sample`], [`pivot`], [`marks`], [`ends`], [`prefetch`] |
//! | Shared by all | [`short`], [`insertion`], [`monotonic`], [`order`], [`gallop`], [`tasks`] |

#[allow(unsafe_code)]
mod appended;
#[allow(unsafe_code)]
mod buffer;
mod by_key;
mod comparing;
#[allow(unsafe_code)]
mod ends;
mod few_runs;
mod gallop;
#[allow(unsafe_code)]
mod indirect;
#[allow(unsafe_code)]
mod insertion;
mod marks;
#[allow(unsafe_code)]
mod merge;
mod monotonic;
mod natural;
mod numbers;
mod order;
mod partition;
mod pivot;
#[allow(unsafe_code)]
mod prefetch;
mod quick;
mod rotating;
mod runs;
mod sample;
mod select;
#[allow(unsafe_code)]
mod short;
mod shuffled;
mod strays;
mod tasks;
#[allow(unsafe_code)]
mod ties;

pub(crate) use by_key::ByKey;
pub(crate) use comparing::{stable, unstable};
pub(crate) use indirect::{argsort_by, argsort_by_key, by_cached_key};
pub(crate) use natural::{argsort, select_nth_natural, stable_natural, unstable_natural};
pub use numbers::Float;
pub(crate) use numbers::sort_floats;
pub(crate) use order::By;
pub(crate) use select::select_nth;
