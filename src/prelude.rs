//! The traits that give types their parallel methods: `use nearfork::prelude::*`.

#[cfg(feature = "ndarray")]
#[doc(no_inline)]
pub use crate::array::{ParallelArray, ParallelReduce, ParallelSort};
#[doc(no_inline)]
pub use crate::iter::{
    FromParallelIterator, IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelBridge, ParallelDrainFull, ParallelDrainRange,
    ParallelExtend, ParallelIterator, ParallelScan,
};
#[doc(no_inline)]
pub use crate::slice::{ParallelSlice, ParallelSliceMut};
#[doc(no_inline)]
pub use crate::str::ParallelString;
