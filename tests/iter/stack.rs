//! Loops fit in about the stack that they need on rayon.

use crate::support::pools::on_each_pool;
use nearfork::prelude::*;

type Counts = [u32; 4096];

fn count(mut counts: Counts, chunk: &[u16]) -> Counts {
    chunk.iter().for_each(|&n| counts[usize::from(n)] += 1);
    counts
}

fn merge(mut left: Counts, right: Counts) -> Counts {
    left.iter_mut().zip(right).for_each(|(left, right)| *left += right);
    left
}

#[test]
fn large_accumulators_fit_in_a_workers_stack() {
    let numbers = Vec::from_iter((0..40_000).map(|n| n % 4096));
    let (zero, expected) = (|| [0; 4096], count([0; 4096], &numbers));
    on_each_pool(&|| {
        let chunks = || numbers.par_chunks(4);
        assert!(chunks().fold(zero, count).reduce(zero, merge) == expected);
    });
    on_each_pool(&|| {
        let children = |&n: &usize| 2 * n..(2 * n + 2).min(10_001);
        let nodes = nearfork::iter::walk_tree_postfix(1, children);
        let counts = nodes.fold(zero, |counts, n| count(counts, &numbers[4 * (n - 1)..][..4]));
        assert!(counts.reduce(zero, merge) == expected);
    });
    on_each_pool(&|| {
        let parts = numbers.par_chunks(400).map(|chunk| count(zero(), chunk));
        assert!(parts.reduce(zero, merge) == expected);
    });
}

/// The bytes of stack that one more level takes, in a tree that goes on below one child in `width`.
macro_rules! level {
    ($library:ident, $width:expr, $child:expr) => {{
        use $library::iter::{IntoParallelIterator as Into, ParallelIterator as Iter};
        #[inline(never)]
        fn bottom(depth: u32, width: u32, child: u32) -> usize {
            if depth == 0 {
                return std::ptr::from_ref(std::hint::black_box(&0u8.max(depth as u8))).addr();
            }
            let below = |n| if n == child { bottom(depth - 1, width, child) } else { 0 };
            Iter::sum(Iter::map(Into::into_par_iter(0..width), below))
        }
        let pool = $library::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        pool.install(|| bottom(10, $width, $child).abs_diff(bottom(30, $width, $child)) / 20)
    }};
}

#[test]
fn a_level_of_nested_loops_takes_at_most_half_as_much_again_as_on_rayon() {
    let shapes = [(2, 0), (2, 1), (4, 0), (4, 3), (16, 0), (16, 9)];
    let ours = shapes.map(|(width, child)| level!(nearfork, width, child));
    let rayons = shapes.map(|(width, child)| level!(rayon, width, child));
    // Without inlining the limit is twice.
    let halves = if cfg!(debug_assertions) { 4 } else { 3 };
    assert!(
        2 * ours.iter().max().unwrap() <= halves * rayons.iter().max().unwrap(),
        "{ours:?} {rayons:?}"
    );
}
