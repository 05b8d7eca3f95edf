//! The extra memory of a multiply follows the caches, not the matrices.

use crate::pool;
use crate::support::child::Child;
use ndarray::{Array2, arr0};
use nearfork::linalg::matmul_into;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Tallying;

#[global_allocator]
static ALLOCATOR: Tallying = Tallying;

// Relaxed: tallies that publish nothing.
static BYTES_HELD: AtomicUsize = AtomicUsize::new(0);
static MOST_HELD: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Tallying {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        MOST_HELD.fetch_max(BYTES_HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES_HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn a_large_factor_is_never_copied_whole() {
    Child::running(|| {
        let (pool, one) = (pool(2), arr0(1.0_f64));
        pool.broadcast(|_| ());
        // Broadcast factors take no room, but must be packed. Each large one stands for 24 MB.
        for (rows, depth, cols) in [(1, 3_000_000, 1), (1, 1000, 3000), (3000, 1000, 2)] {
            let (a, b) = (one.broadcast((rows, depth)), one.broadcast((depth, cols)));
            let mut c = Array2::zeros((rows, cols));
            let before = BYTES_HELD.load(Relaxed);
            MOST_HELD.store(before, Relaxed);
            pool.install(|| matmul_into(1.0, a.unwrap(), b.unwrap(), 0.0, c.view_mut())).unwrap();
            let bytes = MOST_HELD.load(Relaxed) - before;
            assert!(bytes < 8 << 20, "{rows} x {depth} x {cols} took {bytes} bytes");
            assert!(c.iter().all(|&sum| sum == depth as f64));
        }
    })
    .succeeds();
}
