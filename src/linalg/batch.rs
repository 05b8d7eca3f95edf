//! Dividing many products of one shape among the threads.

use super::driver;
use super::float::Float;
use super::machine::Machine;
use super::matrix::MatrixMut;
use super::product::{self, Product};
use super::team::{self, Team};
use ndarray::{ArrayView3, ArrayViewMut3, Axis};
use std::mem::MaybeUninit;

/// A [`Product`] at each index of the first axis. Unless `beta` is zero, `c` holds numbers.
pub(super) struct Batch<'a, T> {
    pub(super) alpha: T,
    pub(super) a: ArrayView3<'a, T>,
    pub(super) b: ArrayView3<'a, T>,
    pub(super) beta: T,
    pub(super) c: ArrayViewMut3<'a, MaybeUninit<T>>,
}

impl<T: Float> Batch<'_, T> {
    fn split(self, at: usize) -> (Self, Self) {
        let (a, b) = (self.a.split_at(Axis(0), at), self.b.split_at(Axis(0), at));
        let c = self.c.split_at(Axis(0), at);
        (Self { a: a.0, b: b.0, c: c.0, ..self }, Self { a: a.1, b: b.1, c: c.1, ..self })
    }

    fn run_in_order(self, machine: &Machine) {
        let Self { alpha, a, b, beta, mut c } = self;
        for ((a, b), c) in a.outer_iter().zip(b.outer_iter()).zip(c.outer_iter_mut()) {
            // SAFETY: either `c` holds numbers or `beta` is zero.
            let c = unsafe { MatrixMut::from(c).unwritten() };
            driver::multiply(machine, Product { alpha, a: a.into(), b: b.into(), beta, c });
        }
    }
}

pub(super) fn multiply<T: Float>(machine: &Machine, batch: Batch<'_, T>) {
    if batch.c.is_empty() {
        return;
    }
    let ((len, rows, depth), cols) = (batch.a.dim(), batch.b.dim().2);
    let each = product::cost::<T>((rows, depth, cols));
    Team::gather(machine, each.saturating_mul(len), |team| {
        let unit = team::items_per_leaf(machine, each);
        team.divide(batch, len, unit, Batch::split, |part, _| part.run_in_order(machine));
    });
}
