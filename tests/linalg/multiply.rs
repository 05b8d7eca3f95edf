use crate::support::watchdog::watchdog;
use crate::{at_every_level, fractions, plain_product, pool, whole};
use ndarray::{Array2, array, s};
use nearfork::linalg::{matmul, matmul_into};
use nearfork::{CancelToken, prelude::*};
use std::sync::mpsc;
use std::thread;

/// One for each path that this machine's own block sizes lead to.
const SHAPES: [(usize, usize, usize); 8] = [
    (5, 7, 9),
    (67, 70, 131),
    (8, 500, 530),
    (50, 420, 460),
    (9, 6000, 10),
    (301, 700, 1),
    (1, 300, 700),
    (3000, 6, 20),
];

#[test]
fn any_pool_gives_the_same_bits() {
    let pools = [1, 2, 3, 8].map(pool);
    for (rows, depth, cols) in SHAPES {
        let (a, b) = (fractions((rows, depth)), fractions((depth, cols)));
        let multiply = || matmul(a.view(), b.view()).unwrap();
        let expected = nearfork::sequential(multiply);
        assert!(multiply() == expected, "{rows} x {depth} x {cols}");
        for pool in &pools {
            assert!(pool.install(multiply) == expected, "{rows} x {depth} x {cols} on {pool:?}");
        }
    }
}

#[test]
fn whole_numbers_multiply_exactly() {
    for (rows, depth, cols) in SHAPES {
        let (a, b) = (whole((rows, depth)), whole((depth, cols)));
        let expected = a.dot(&b);
        assert!(matmul(a.view(), b.view()).unwrap() == expected, "{rows} x {depth} x {cols}");
        let narrow = |array: &Array2<f64>| array.mapv(|value| value as f32);
        let turned = matmul(narrow(&b).t(), narrow(&a).t()).unwrap();
        assert!(turned.t() == narrow(&expected), "{rows} x {depth} x {cols}");
    }
}

#[test]
fn views_may_be_reversed_stepped_and_broadcast() {
    let (a, b) = (whole((30, 40)), whole((1, 50)));
    let (a, b) = (a.slice(s![..;-2, 1..;3]), b.broadcast((13, 50)).unwrap());
    let mut c = whole((50, 30));
    let mut expected = c.clone();
    let mut part = expected.slice_mut(s![..;-1, ..;2]).reversed_axes();
    part *= -3.0;
    part.scaled_add(2.0, &plain_product(a, b));
    matmul_into(2.0, a, b, -3.0, c.slice_mut(s![..;-1, ..;2]).reversed_axes()).unwrap();
    assert_eq!(c, expected);
}

#[test]
fn nan_and_infinity_reach_just_their_row_and_column() {
    at_every_level(|| {
        for (rows, depth, cols) in [(3, 3, 3), (13, 70, 37), (21, 99, 1), (1, 99, 21), (2, 3000, 3)]
        {
            let (mut a, mut b) = (whole((rows, depth)), whole((depth, cols)));
            (a[(rows - 1, depth - 1)], b[(0, cols - 1)]) = (f64::INFINITY, f64::NEG_INFINITY);
            if rows > 1 {
                a[(0, 1)] = f64::NAN;
            }
            for alpha in [1.0, 0.0] {
                let mut c = Array2::from_elem((rows, cols), f64::NAN);
                matmul_into(alpha, a.view(), b.view(), 0.0, c.view_mut()).unwrap();
                let expected = alpha * plain_product(a.view(), b.view());
                let agree = |(a, b): (&f64, &f64)| a == b || a.is_nan() && b.is_nan();
                assert!(c.iter().zip(&expected).all(agree), "{c} should be {expected}");
            }
        }
    });
}

#[test]
fn multiplies_nest_in_a_parallel_loop() {
    watchdog(|| {
        let (a, b) = (whole((70, 90)), whole((80, 90)));
        let expected = a.dot(&b.t());
        let is_right = |_| matmul(a.view(), b.t()).unwrap() == expected;
        assert!(pool(8).install(|| (0..12).into_par_iter().all(is_right)));
    });
}

#[test]
fn a_multiply_ends_while_another_worker_is_stuck() {
    watchdog(|| {
        let (pool, a) = (pool(3), whole((100, 100)));
        let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel());
        pool.spawn(move || {
            started.send(()).unwrap();
            released.recv().unwrap()
        });
        has_started.recv().unwrap();
        assert!(pool.install(|| matmul(a.view(), a.view())).unwrap() == a.dot(&a));
        release.send(()).unwrap();
    });
}

#[test]
fn a_cancelled_multiply_stops() {
    watchdog(|| {
        let one = array![[1.0_f32]];
        let endless = one.broadcast((64, usize::MAX / 256)).unwrap();
        let token = CancelToken::with_timeout(std::time::Duration::from_millis(20));
        assert!(token.run(|| matmul(endless, endless.t())).is_err());
    });
}

#[test]
fn a_thread_local_destructor_may_multiply() {
    struct Last(mpsc::Sender<bool>);

    fn packs_and_is_right() -> bool {
        let a = whole((20, 20));
        matmul(a.view(), a.t()).unwrap() == a.dot(&a.t())
    }

    impl Drop for Last {
        fn drop(&mut self) {
            self.0.send(packs_and_is_right()).unwrap();
        }
    }

    let (sender, outcome) = mpsc::channel();
    thread::spawn(|| {
        thread_local!(static LAST: std::cell::Cell<Option<Last>> = const { std::cell::Cell::new(None) });
        LAST.set(Some(Last(sender)));
        assert!(packs_and_is_right());
    })
    .join()
    .unwrap();
    assert!(outcome.recv().unwrap());
}

#[test]
fn operands_may_be_arrays_views_or_references() {
    let (a, mut c) = (whole((3, 3)), whole((3, 3)));
    let (square, shared, behind): (_, _, &ndarray::ArrayRef2<f64>) = (a.dot(&a), a.to_shared(), &a);
    assert_eq!(matmul(&a, &shared).unwrap(), square);
    assert_eq!(matmul(behind, a.view()).unwrap(), square);
    matmul_into(1.0, &a, &a, 0.0, &mut c).unwrap();
    matmul_into(1.0, &a, &a, 1.0, &mut *c).unwrap();
    assert_eq!(c, square * 2.0);
}

#[test]
fn types_are_inferred_from_the_parameters() {
    let any = whole((2, 2)).into_dyn();
    let square =
        matmul(any.view().into_dimensionality().unwrap(), ndarray::aview2(&[[1.0], [0.0]]));
    assert_eq!(square.unwrap().ncols(), 1);
    let eye = ndarray::Array::eye(2);
    assert_eq!(matmul::<f32>(eye.view(), eye.t()).unwrap(), eye);
}
