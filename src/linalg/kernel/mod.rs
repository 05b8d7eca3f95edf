//! Vector kernels, and which of them each element type has.
//!
//! Each kernel is written once, over the [`vector::Vector`] trait. `x86` implements that for two
//! instruction sets and two element types, and builds the four tables.

// Other processors have no table, so nothing there uses the kernels.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

mod copy;
mod dot;
mod prefetch;
mod stepped;
mod table;
mod tile;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::number::Number;
use nearfork_core::__internal::Level;
pub(super) use prefetch::{Ahead, Prefetch};
pub(super) use table::{Kernels, Panels, TINY};
pub(super) use tile::{SHALLOW_ROWS, TILE_ROWS};

/// A number that has vector kernels on some processors.
pub(super) trait Vectorized: Number {
    /// The kernels of `level`, which this processor must be able to run.
    fn kernels(level: Level) -> Option<&'static Kernels<Self>>;
}

macro_rules! vectorized {
    ($type:ty, $avx2:ident, $avx512:ident) => {
        impl Vectorized for $type {
            #[inline]
            fn kernels(level: Level) -> Option<&'static Kernels<Self>> {
                match level {
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx2 => Some(&x86::$avx2),
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx512 => Some(&x86::$avx512),
                    _ => None,
                }
            }
        }
    };
}

vectorized!(f32, AVX2_F32, AVX512_F32);
vectorized!(f64, AVX2_F64, AVX512_F64);
