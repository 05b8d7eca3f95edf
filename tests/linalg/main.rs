//! The public face of `linalg`. Its kernels have property tests beside their source.

#[path = "../support/peak.rs"]
mod peak;
#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod batched;
mod memory;
mod multiply;
mod transpose;

use ndarray::{Array, Array2, ArrayView2, Dimension, IntoDimension};
use nearfork::{ThreadPool, ThreadPoolBuilder};

/// Whole numbers from -8 to 7, whose products sum exactly in any order.
fn whole<D: Dimension>(shape: impl IntoDimension<Dim = D>) -> Array<f64, D> {
    let mut state = 1_u32;
    Array::from_shape_simple_fn(shape, || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(state as i32 >> 28)
    })
}

/// Numbers whose sums round, so that another order of summing shows.
fn fractions<D: Dimension>(shape: impl IntoDimension<Dim = D>) -> Array<f64, D> {
    whole(shape).mapv_into(|value| value / 7.0 + 0.1)
}

fn plain_product(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Array2<f64> {
    let term = |(left, right): (&f64, &f64)| left * right;
    Array2::from_shape_fn((a.nrows(), b.ncols()), |(row, col)| {
        a.row(row).iter().zip(b.column(col)).map(term).sum()
    })
}

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Runs the calling test's `body` in a process for each instruction set up to this machine's.
fn at_every_level(body: impl FnOnce() + Send + 'static) {
    let child = support::child::Child::running(body);
    for level in ["none", "avx2", "avx512"] {
        child.env("NEARFORK_SIMD", level).succeeds();
    }
}
