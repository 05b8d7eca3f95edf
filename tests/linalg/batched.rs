use crate::{fractions, plain_product, pool, whole};
use ndarray::{Array3, Axis, s};
use nearfork::linalg::{batched_matmul, batched_matmul_into, matmul};

#[test]
fn each_matrix_has_the_bits_of_a_lone_multiply() {
    let pools = [1, 3].map(pool);
    for (len, rows, depth, cols) in [(1, 3, 4, 5), (1500, 3, 4, 2), (3, 70, 90, 80), (5, 2, 900, 1)]
    {
        let (a, b) = (fractions((len, rows, depth)), fractions((len, depth, cols)));
        for pool in &pools {
            let c = pool.install(|| batched_matmul(a.view(), b.view())).unwrap();
            assert_eq!(c.dim(), (len, rows, cols));
            for ((a, b), c) in a.outer_iter().zip(b.outer_iter()).zip(c.outer_iter()) {
                assert!(matmul(a, b).unwrap() == c, "{len} of {rows} x {depth} x {cols}");
            }
        }
    }
}

#[test]
fn batches_may_be_reversed_permuted_and_broadcast() {
    let (a, b) = (whole((9, 300, 7)), whole((7, 11)));
    let a = a.slice(s![.., ..;-1, ..]).permuted_axes([1, 0, 2]);
    for (before, beta, kept) in [(f64::NAN, 0.0, 0.0), (4.0, 0.5, 2.0)] {
        // The batch is the innermost axis, so neighbouring elements go to different threads.
        let mut c = Array3::from_elem((11, 9, 300), before).reversed_axes();
        batched_matmul_into(-2.0, a, b.broadcast((300, 7, 11)).unwrap(), beta, c.view_mut())
            .unwrap();
        for (a, c) in a.axis_iter(Axis(0)).zip(c.outer_iter()) {
            assert_eq!(c, kept - 2.0 * plain_product(a, b.view()));
        }
    }
}

#[test]
fn a_batch_of_one_is_used_at_every_index() {
    for len in [0, 1, 5] {
        let (many, one) = (whole((len, 4, 4)), whole((1, 4, 4)));
        let repeated = one.broadcast((len, 4, 4)).unwrap();
        assert_eq!(batched_matmul(&many, &one), batched_matmul(&many, repeated));
        assert_eq!(batched_matmul(&one, &many), batched_matmul(repeated, &many));
    }
    let message = |b| batched_matmul(&whole((3, 2, 4)), &whole(b)).unwrap_err().to_string();
    assert!(message((1, 5, 2)).ends_with("[3, 2, 4] and [1, 5, 2]: the inner dimensions differ"));
    assert!(message((2, 4, 2)).ends_with("[3, 2, 4] and [2, 4, 2]: the batch lengths differ"));
}
