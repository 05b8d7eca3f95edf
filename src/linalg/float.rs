//! The numbers that have kernels and scratch space, which is all that the drivers need.

use super::kernel::Vectorized;
use super::scratch::Shelved;

pub(super) trait Float: Vectorized + Shelved {}

impl Float for f32 {}
impl Float for f64 {}
