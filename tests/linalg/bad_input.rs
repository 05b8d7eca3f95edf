use crate::whole;
use ndarray::{Array2, Array3, arr0};
use nearfork::linalg::*;

fn message<T>(result: Result<T, LinalgError>) -> String {
    result.err().expect("it is refused").to_string()
}

#[test]
fn mismatched_shapes_are_named_and_the_output_is_untouched() {
    let (a, b, mut c) = (whole((2, 3)), whole((4, 5)), whole((2, 5)));
    let inner = "cannot multiply shapes [2, 3] and [4, 5]: the inner dimensions differ";
    assert_eq!(message(matmul(a.view(), b.view())), inner);
    assert_eq!(message(matmul_into(1.0, a.view(), b.view(), 0.0, c.view_mut())), inner);
    assert_eq!(
        message(matmul_into(1.0, a.view(), a.t(), 0.0, c.view_mut())),
        "a result of shape [2, 2] does not fit an output of shape [2, 5]"
    );
    assert_eq!(
        message(transpose_into(a.view(), c.view_mut())),
        "a result of shape [3, 2] does not fit an output of shape [2, 5]"
    );
    assert_eq!(c, whole((2, 5)));
}

#[test]
fn mismatched_batches_are_named_and_the_output_is_untouched() {
    let (a, mut c) = (whole((2, 3, 4)), whole((2, 3, 5)));
    let mut refusal =
        |b| message(batched_matmul_into(1.0, a.view(), whole(b).view(), 0.0, c.view_mut()));
    let shapes = "cannot multiply shapes [2, 3, 4] and";
    assert_eq!(refusal((1, 4, 5)), format!("{shapes} [1, 4, 5]: the batch lengths differ"));
    assert_eq!(refusal((2, 3, 5)), format!("{shapes} [2, 3, 5]: the inner dimensions differ"));
    assert_eq!(
        refusal((2, 4, 6)),
        "a result of shape [2, 3, 6] does not fit an output of shape [2, 3, 5]"
    );
    assert_eq!(c, whole((2, 3, 5)));
    assert!(matches!(batched_matmul(a.view(), a.view()), Err(LinalgError::InnerMismatch { .. })));
}

#[test]
fn a_result_too_large_to_address_is_refused() {
    let one = arr0(1.0_f64);
    // The count of elements overflows; then only that of bytes does.
    for side in [1 << (usize::BITS / 2), 1 << (usize::BITS / 2 - 1)] {
        let expected = format!("a result of shape [{side}, {side}] is too large to allocate");
        for depth in [0, 1] {
            let tall = one.broadcast((side, depth)).unwrap();
            assert_eq!(message(matmul(tall, tall.t())), expected);
        }
        for len in [0, 4] {
            let (a, b) = (one.broadcast((len, 2 * side, 1)), one.broadcast((len, 1, 2 * side)));
            let result = batched_matmul(a.unwrap(), b.unwrap());
            assert_eq!(
                result,
                Err(LinalgError::TooLarge { result: vec![len, 2 * side, 2 * side] })
            );
        }
    }
    let result = transpose(one.broadcast((2, usize::MAX / 8)).unwrap());
    assert_eq!(result, Err(LinalgError::TooLarge { result: vec![usize::MAX / 8, 2] }));
}

#[test]
fn empty_dimensions_work() {
    for (rows, depth, cols) in
        [(0, 3, 4), (3, 4, 0), (3, 0, 4), (0, 0, 0), (0, 900, 0), (200, 0, 90)]
    {
        let (a, b) = (whole((rows, depth)), whole((depth, cols)));
        assert_eq!(matmul(a.view(), b.view()), Ok(Array2::zeros((rows, cols))));
        assert_eq!(transpose(a.view()).unwrap(), a.t());
        for (before, beta, after) in [(f64::NAN, 0.0, 0.0), (2.0, 1.0, 2.0), (2.0, -3.0, -6.0)] {
            let mut c = Array2::from_elem((rows, cols), before);
            matmul_into(f64::NAN, a.view(), b.view(), beta, c.view_mut()).unwrap();
            assert_eq!(c, Array2::from_elem((rows, cols), after));
        }
        for len in [0, 2] {
            let result =
                batched_matmul(whole((len, rows, depth)).view(), whole((len, depth, cols)).view());
            assert_eq!(result, Ok(Array3::zeros((len, rows, cols))));
        }
    }
}

#[test]
fn an_empty_result_takes_no_time_however_long_the_other_axes() {
    let (one, long) = (arr0(1.0_f32), isize::MAX as usize);
    let flat = one.broadcast((0, long)).unwrap();
    assert_eq!(matmul(flat, flat.t()).unwrap().dim(), (0, 0));
    assert_eq!(matmul(flat.t(), one.broadcast((0, 0)).unwrap()).unwrap().dim(), (long, 0));
    assert_eq!(transpose(flat).unwrap().dim(), (long, 0));
    let batch = one.broadcast((long, 0, 0)).unwrap();
    assert_eq!(batched_matmul(batch, batch).unwrap().dim(), (long, 0, 0));
}
