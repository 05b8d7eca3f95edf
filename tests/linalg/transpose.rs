use crate::{at_every_level, pool};
use ndarray::{Array2, s};
use nearfork::linalg::{transpose, transpose_into};
use std::fmt::Debug;

fn check<T>(rows: usize, cols: usize, element: fn(usize) -> T)
where
    T: Copy + Send + Sync + PartialEq + Debug + 'static,
{
    let a = Array2::from_shape_fn((rows, cols), |(row, col)| element(1 + row * cols + col));
    let first_row = a.row(0);
    let repeated = first_row.broadcast((3, cols)).unwrap();
    for view in [a.view(), a.t(), a.slice(s![..;-1, ..]), a.slice(s![..;2, ..;-3]), repeated] {
        let result = transpose(view).unwrap();
        assert!(result == view.t() && result.is_standard_layout(), "{view:?}");
    }
    for turned in [false, true] {
        let mut frame = Array2::from_elem((cols + 2, rows + 2), element(0));
        let mut expected = frame.clone();
        expected.slice_mut(s![1..=cols, 1..=rows]).assign(&a.t());
        let out = frame.slice_mut(s![1..=cols, 1..=rows]);
        let (from, to) = if turned { (a.t(), out.reversed_axes()) } else { (a.view(), out) };
        transpose_into(from, to).unwrap();
        assert_eq!(frame, expected);
    }
}

#[test]
fn every_edge_of_a_vector_square_is_right() {
    at_every_level(|| {
        for side in 1..=33 {
            for (rows, cols) in [(side, 19), (17, side)] {
                check(rows, cols, |index| index as f32);
                check(rows, cols, |index| index as f64);
            }
        }
    });
}

#[test]
fn large_and_thin_matrices_are_divided() {
    pool(3).install(|| {
        check(150, 201, |index| index as f64);
        check(2, 9000, |index| index as f32);
    });
}

#[test]
fn any_element_that_is_copy_will_do() {
    check(70, 131, |index| (index as u8, index as u32));
    check(20, 37, |index| [index; 40]);
    check(5, 3, |_| ());
}
