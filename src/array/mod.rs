//! Parallel iterators over arrays: the language's own, and ndarray's.
//!
//! With the default feature `ndarray`, the trait `ParallelArray` gives every array and view of that
//! crate its parallel methods. It is in the [main prelude](crate::prelude).

#[cfg(feature = "ndarray")]
mod iterators;
#[cfg(feature = "ndarray")]
mod layout;
#[cfg(feature = "ndarray")]
mod memory_order;
#[cfg(feature = "ndarray")]
mod methods;
#[cfg(feature = "ndarray")]
#[allow(unsafe_code)]
mod strided;
#[cfg(feature = "ndarray")]
mod subviews;

pub use nearfork_core::array::IntoIter;
#[cfg(feature = "ndarray")]
pub use {iterators::*, methods::ParallelArray};

/// What array loops need, for a module that also imports rayon's or ndarray's parallel prelude.
///
/// Those have traits of the same names as the [main prelude](crate::prelude), and Rust refuses two
/// glob imports of one name. This one brings in the methods without the names.
#[cfg(feature = "ndarray")]
pub mod prelude {
    pub use super::ParallelArray;
    pub use crate::iter::{IndexedParallelIterator as _, ParallelIterator as _};
}
