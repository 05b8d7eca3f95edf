//! Parallel loops over Rust's arrays, `[T; N]`, and over ndarray's.
//!
//! With the default feature `ndarray`, `par_zip` runs that crate's `Zip`, and three traits of the
//! [main prelude](crate::prelude) give its arrays and views their methods: `ParallelReduce`,
//! `ParallelArray` and `ParallelSort`.

pub use nearfork_core::array::IntoIter;

#[cfg(feature = "ndarray")]
mod checks;
#[cfg(feature = "ndarray")]
#[allow(unsafe_code)]
mod collect;
#[cfg(feature = "ndarray")]
mod iterators;
#[cfg(feature = "ndarray")]
mod layout;
#[cfg(feature = "ndarray")]
mod memory_order;
#[cfg(feature = "ndarray")]
mod methods;
#[cfg(feature = "ndarray")]
mod reduce;
#[cfg(feature = "ndarray")]
mod sort;
#[cfg(feature = "ndarray")]
#[allow(unsafe_code)]
mod strided;
#[cfg(feature = "ndarray")]
mod subviews;
#[cfg(feature = "ndarray")]
mod zip;

#[cfg(feature = "ndarray")]
pub use {
    iterators::*,
    methods::ParallelArray,
    reduce::ParallelReduce,
    sort::ParallelSort,
    zip::{ParZip, par_zip},
};

/// What array loops need, for a module that also imports rayon's or ndarray's parallel prelude.
///
/// Those have traits of the same names as the [main prelude](crate::prelude), and Rust refuses two
/// glob imports of one name. This one brings in the methods without the names.
#[cfg(feature = "ndarray")]
pub mod prelude {
    pub use super::{ParallelArray, ParallelReduce, ParallelSort};
    pub use crate::iter::{IndexedParallelIterator as _, ParallelIterator as _};
}
