//! Arrays of one size in several layouts.

use ndarray::{Array, Array2, Array3, Axis, Dimension, ShapeBuilder, s};

use super::noise;

/// Makes an array of so many rows and columns.
pub type Layout<D> = fn(usize, usize) -> Array<f64, D>;

fn filled<D: Dimension>(shape: impl ShapeBuilder<Dim = D>) -> Array<f64, D> {
    let shape = shape.into_shape_with_order();
    Array::from_shape_vec(shape.clone(), (0..shape.size()).map(noise).collect()).unwrap()
}

pub const FLAT: [(&str, Layout<ndarray::Ix2>); 4] = [
    ("row-major", |rows, columns| filled((rows, columns))),
    ("column-major", |rows, columns| filled((rows, columns).f())),
    ("sliced", sliced),
    ("reversed", reversed),
];

/// Every other row, without its first elements.
fn sliced(rows: usize, columns: usize) -> Array2<f64> {
    filled((2 * rows, columns + 3)).slice_move(s![..;2, 3..])
}

fn reversed(rows: usize, columns: usize) -> Array2<f64> {
    let mut array = filled((rows, columns));
    (0..2).for_each(|axis| array.invert_axis(Axis(axis)));
    array
}

/// The rows are four planes of an array that has them on its first axis, seen with them on its second.
pub fn permuted(rows: usize, columns: usize) -> Array3<f64> {
    filled((4, rows / 4, columns)).permuted_axes([1, 0, 2])
}
