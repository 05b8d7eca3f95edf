//! The two element types, and the calls into code that is compiled once for each.

use super::batch::{self, Batch};
use super::driver;
use super::machine::Machine;
use super::product::Product;
use ndarray::LinalgScalar;

/// A number that matrices can be multiplied over: `f32` or `f64`.
///
/// It is sealed: no other crate can implement it.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Element: LinalgScalar + PartialEq + Send + Sync + Compiled {}

/// These are not generic, so the code behind them is compiled here, and not in every crate that
/// calls it.
pub(super) trait Compiled: Sized {
    fn multiply(product: Product<'_, Self>);

    fn multiply_batch(batch: Batch<'_, Self>);
}

macro_rules! element {
    ($type:ident) => {
        impl Element for $type {}

        impl Compiled for $type {
            #[inline(never)]
            fn multiply(product: Product<'_, Self>) {
                driver::multiply(Machine::current(), product);
            }

            #[inline(never)]
            fn multiply_batch(batch: Batch<'_, Self>) {
                batch::multiply(Machine::current(), batch);
            }
        }
    };
}

element!(f32);
element!(f64);
