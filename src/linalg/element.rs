//! The two element types, and what differs between them.

use super::batched::{self, Batch};
use super::driver;
use super::kernel::Kernels;
use super::machine::Machine;
use super::product::Product;
use super::scratch::Shelf;
use ndarray::LinalgScalar;
use nearfork_core::__internal::Level;
use std::thread::LocalKey;

/// A number that matrices can be multiplied over: `f32` or `f64`.
///
/// It is sealed: no other crate can implement it.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Element: LinalgScalar + PartialEq + Send + Sync + Float {}

pub(super) trait Float: LinalgScalar + PartialEq + Send + Sync {
    const ZERO: Self;

    /// The vector kernels of a level, if it has any.
    fn kernels(level: Level) -> Option<&'static Kernels<Self>>;

    fn shelf() -> &'static LocalKey<Shelf<Self>>;

    // These two are not generic, so the code behind them is compiled once, and not in every
    // crate that calls it.

    fn multiply(product: Product<'_, Self>);

    fn multiply_batch(batch: Batch<'_, Self>);
}

macro_rules! element {
    ($type:ident, $kernels:ident) => {
        impl Element for $type {}

        impl Float for $type {
            const ZERO: Self = 0.0;

            #[inline]
            fn kernels(level: Level) -> Option<&'static Kernels<Self>> {
                super::kernel::$kernels(level)
            }

            #[inline]
            fn shelf() -> &'static LocalKey<Shelf<Self>> {
                thread_local!(static SHELF: Shelf<$type> = const { Shelf::new() });
                &SHELF
            }

            #[inline(never)]
            fn multiply(product: Product<'_, Self>) {
                driver::multiply(Machine::current(), product);
            }

            #[inline(never)]
            fn multiply_batch(batch: Batch<'_, Self>) {
                batched::multiply(Machine::current(), batch);
            }
        }
    };
}

element!(f32, for_f32);
element!(f64, for_f64);
