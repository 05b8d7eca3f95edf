//! The extra memory of a multiply follows the caches, not the matrices.

use crate::peak::peak_during;
use crate::pool;
use crate::support::child::Child;
use ndarray::{Array2, arr0};
use nearfork::linalg::matmul_into;

#[test]
fn a_large_factor_is_never_copied_whole() {
    Child::running(|| {
        let (pool, one) = (pool(2), arr0(1.0_f64));
        pool.broadcast(|_| ());
        // Broadcast factors take no room, but must be packed. Each large one stands for 24 MB.
        for (rows, depth, cols) in [(1, 3_000_000, 1), (1, 1000, 3000), (3000, 1000, 2)] {
            let (a, b) = (one.broadcast((rows, depth)), one.broadcast((depth, cols)));
            let mut c = Array2::zeros((rows, cols));
            let multiply = || matmul_into(1.0, a.unwrap(), b.unwrap(), 0.0, c.view_mut()).unwrap();
            let ((), bytes) = peak_during(|| pool.install(multiply));
            assert!(bytes < 8 << 20, "{rows} x {depth} x {cols} took {bytes} bytes");
            assert!(c.iter().all(|&sum| sum == depth as f64));
        }
    })
    .succeeds();
}
