//! The product of two square matrices of `f64`. The serial and rayon forms use ndarray's kernel.

use super::{Forms, Kernel, scrambled};
use crate::{Report, Result, Runner};
use ndarray::{Array2, Axis, linalg::general_mat_mul};

pub const KERNEL: Kernel =
    Kernel { name: "matmul", size_means: "rows and columns", default_size: 768, run };

fn run(side: usize, runner: &Runner) -> Result<Report> {
    let len = side.checked_mul(side).ok_or("the matrix is too large")?;
    // Whole numbers, so that every order of summing gives the same result.
    let elements = scrambled(len).into_iter().map(|bits| f64::from(bits as i8));
    let a = Array2::from_shape_vec((side, side), elements.collect())?;
    runner.compare(Forms {
        title: format!("matmul, {side} x {side}"),
        input: &|| (),
        serial: &|()| a.dot(&a),
        nearfork: &|()| nearfork::linalg::matmul(a.view(), a.view()).expect("it is square"),
        rayon: &|()| {
            use rayon::prelude::*;
            let mut c = Array2::zeros((side, side));
            let rows = side.div_ceil(rayon::current_num_threads()).max(1);
            let bands =
                a.axis_chunks_iter(Axis(0), rows).zip(c.axis_chunks_iter_mut(Axis(0), rows));
            Vec::from_iter(bands)
                .into_par_iter()
                .for_each(|(band, mut out)| general_mat_mul(1.0, &band, &a, 0.0, &mut out));
            c
        },
        agree: PartialEq::eq,
    })
}
