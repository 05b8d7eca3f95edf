//! The transpose, as a copy of a matrix into another layout.
//!
//! `copy::by_blocks` halves the longer side until a block fits L1. Blocks of `f32` and `f64` are
//! then transposed in vector registers.

use super::error::LinalgError;
use super::kernel::Vectorized;
use super::machine::Machine;
use super::matrix::{Matrix, MatrixMut};
use super::operand::{Input, Output};
use super::team::Team;
use super::{copy, output};
use ndarray::{Array2, Ix2};

/// Returns the transpose of `a` as a new, row-major array.
///
/// `a.t()` only exchanges the strides, and [`matmul`](super::matmul) needs no more. This moves the
/// elements, for code that wants each column of `a` as a slice.
///
/// # Examples
///
/// ```
/// use ndarray::array;
///
/// let pixels = array![[10_u8, 20, 30], [11, 21, 31]];
/// let channels = nearfork::linalg::transpose(pixels.view())?;
/// assert_eq!(channels.as_slice(), Some(&[10, 11, 20, 21, 30, 31][..]));
/// # Ok::<(), nearfork::linalg::LinalgError>(())
/// ```
///
/// # Errors
///
/// If the result is too large to allocate, as that of a broadcast view can be.
pub fn transpose<T>(a: impl Input<T, Ix2>) -> Result<Array2<T>, LinalgError>
where
    T: Copy + Send + Sync,
{
    let a = Input::__view(&a);
    // SAFETY: `copy` writes every element of its target, and reads none.
    unsafe {
        output::build(Ix2(a.ncols(), a.nrows()), |out| {
            copy(a.t().into(), MatrixMut::from(out).unwritten());
        })
    }
}

/// Writes the transpose of `a` to `out`.
///
/// # Examples
///
/// ```
/// use ndarray::{Array2, array, s};
///
/// let mut table = Array2::zeros((2, 3));
/// nearfork::linalg::transpose_into(array![[1, 2], [3, 4]].view(), table.slice_mut(s![.., 1..]))?;
/// assert_eq!(table, array![[0, 1, 3], [0, 2, 4]]);
/// # Ok::<(), nearfork::linalg::LinalgError>(())
/// ```
///
/// # Errors
///
/// If `out` has not the shape of the transpose. It is then untouched.
pub fn transpose_into<T>(
    a: impl Input<T, Ix2>,
    mut out: impl Output<T, Ix2>,
) -> Result<(), LinalgError>
where
    T: Copy + Send + Sync,
{
    let (a, out) = (Input::__view(&a), Output::__view(&mut out));
    LinalgError::check_output(a.t().shape(), out.shape())?;
    copy(a.t().into(), out.into());
    Ok(())
}

fn copy<T: Copy + Send + Sync>(from: Matrix<'_, T>, to: MatrixMut<'_, T>) {
    if to.len() == 0 || size_of::<T>() == 0 {
        return;
    }
    let machine = Machine::current();
    let leaf = |from: Matrix<'_, T>, mut to: MatrixMut<'_, T>| {
        if !copy_as::<T, f32>(machine, from, &mut to) && !copy_as::<T, f64>(machine, from, &mut to)
        {
            to.assign(from);
        }
    };
    let (from, to) =
        if to.has_dense_rows() { (from, to) } else { (from.transposed(), to.transposed()) };
    let cost = to.len().saturating_mul(size_of::<T>()) / 8;
    Team::gather(machine, cost, |team| copy::by_blocks(machine, team, from, to, &leaf));
}

/// Copies with vectors and returns true, if `T` is `F` and there is a kernel for it.
fn copy_as<T, F: Vectorized>(
    machine: &Machine,
    from: Matrix<'_, T>,
    to: &mut MatrixMut<'_, T>,
) -> bool {
    let kernels = F::kernels(machine.level).filter(|_| typeid::of::<T>() == typeid::of::<F>());
    let Some(kernels) = kernels else { return false };
    // SAFETY: `T` is `F` up to lifetimes, of which `F` has none, so neither type changes.
    let (from, to) = unsafe {
        std::mem::transmute::<(Matrix<'_, T>, MatrixMut<'_, T>), (Matrix<'_, F>, MatrixMut<'_, F>)>(
            (from, to.reborrow()),
        )
    };
    kernels.copy(from, to);
    true
}
