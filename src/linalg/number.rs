//! The arithmetic that products and kernels need of an element.

use ndarray::LinalgScalar;

pub(super) trait Number: LinalgScalar + PartialEq + Send + Sync {
    const ZERO: Self;
}

impl Number for f32 {
    const ZERO: Self = 0.0;
}

impl Number for f64 {
    const ZERO: Self = 0.0;
}
