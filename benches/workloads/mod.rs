//! The scheduler's workloads, written once for every library and for both benchmark programs.

use std::{hint::black_box, ops::Range};

/// The calls that the workloads make on a fork-join library.
pub trait Library {
    const NAME: &str;

    fn join(a: impl FnOnce() -> u64 + Send, b: impl FnOnce() -> u64 + Send) -> (u64, u64);

    fn map_sum(items: &[u64], map: impl Fn(u64) -> u64 + Send + Sync) -> u64;

    /// Spawns all the jobs into one scope, and waits for them.
    fn spawn_all(jobs: impl Iterator<Item = impl FnOnce() + Send> + Send);
}

/// The baseline: everything in order on the calling thread.
pub struct Serial;

impl Library for Serial {
    const NAME: &str = "serial";

    fn join(a: impl FnOnce() -> u64 + Send, b: impl FnOnce() -> u64 + Send) -> (u64, u64) {
        (a(), b())
    }

    fn map_sum(items: &[u64], map: impl Fn(u64) -> u64 + Send + Sync) -> u64 {
        items.iter().map(|&item| map(item)).sum()
    }

    fn spawn_all(jobs: impl Iterator<Item = impl FnOnce() + Send> + Send) {
        jobs.for_each(|job| job());
    }
}

macro_rules! library_with_rayons_api {
    ($name:ident, $krate:ident) => {
        pub struct $name;

        impl Library for $name {
            const NAME: &str = stringify!($krate);

            // This wrapper must not add a call to a fork.
            #[inline(always)]
            fn join(a: impl FnOnce() -> u64 + Send, b: impl FnOnce() -> u64 + Send) -> (u64, u64) {
                $krate::join(a, b)
            }

            fn map_sum(items: &[u64], map: impl Fn(u64) -> u64 + Send + Sync) -> u64 {
                use $krate::prelude::*;
                items.par_iter().map(|&item| map(item)).sum()
            }

            fn spawn_all(jobs: impl Iterator<Item = impl FnOnce() + Send> + Send) {
                $krate::scope(|scope| jobs.for_each(|job| scope.spawn(move |_| job())));
            }
        }
    };
}

library_with_rayons_api!(Nearfork, nearfork);
library_with_rayons_api!(Rayon, rayon);

/// The recursion of `nearfork::kernels::fib`, for any library.
pub fn fib<L: Library>(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) = L::join(move || fib::<L>(n - 1), move || fib::<L>(n - 2));
    a + b
}

/// A binary tree with a heap allocation for each node.
pub struct Tree {
    pub value: u64,
    pub left: Option<Box<Tree>>,
    pub right: Option<Box<Tree>>,
}

impl Tree {
    /// Builds a full tree of `2^layers - 1` nodes.
    pub fn full(layers: u32) -> Self {
        let child = || (layers > 1).then(|| Box::new(Self::full(layers - 1)));
        Self { value: layers.into(), left: child(), right: child() }
    }
}

/// Adds up a tree with a fork at every node.
pub fn tree_sum<L: Library>(tree: &Tree) -> u64 {
    let (left, right) = L::join(
        move || tree.left.as_deref().map_or(0, tree_sum::<L>),
        move || tree.right.as_deref().map_or(0, tree_sum::<L>),
    );
    tree.value + left + right
}

/// Counts the ways to place `size` queens, with a fork wherever a row offers a choice.
pub fn queens<L: Library>(size: u32) -> u64 {
    let board = Board { free_columns: (1 << size) - 1, rising: 0, falling: 0 };
    count_placements::<L>(board, board.safe_squares())
}

/// What the queens placed so far mean for the next row, one bit for each column.
#[derive(Clone, Copy)]
struct Board {
    free_columns: u32,
    rising: u32,
    falling: u32,
}

impl Board {
    fn safe_squares(self) -> u32 {
        self.free_columns & !(self.rising | self.falling)
    }

    fn with_queen(self, square: u32) -> Self {
        Self {
            free_columns: self.free_columns ^ square,
            rising: (self.rising | square) << 1,
            falling: (self.falling | square) >> 1,
        }
    }
}

/// Counts the solutions that have the next row's queen on one of `squares`.
fn count_placements<L: Library>(board: Board, squares: u32) -> u64 {
    if squares == 0 {
        return (board.free_columns == 0).into();
    }
    let first = 1 << squares.trailing_zeros();
    let next = board.with_queen(first);
    let with_first = move || count_placements::<L>(next, next.safe_squares());
    if squares == first {
        return with_first();
    }
    let with_others = move || count_placements::<L>(board, squares ^ first);
    let (a, b) = L::join(with_first, with_others);
    a + b
}

/// Counts the nodes of a random tree whose root has `root_children` children.
///
/// Any other node has eight children with probability 0.124, and otherwise none. That is just
/// short of endless growth: most subtrees are one node, a few deep ones hold nearly all the work,
/// and nothing tells them apart beforehand.
pub fn unbalanced_tree<L: Library>(root_children: u64) -> u64 {
    1 + count_subtrees::<L>(0, 0..root_children)
}

fn count_subtrees<L: Library>(parent: u64, children: Range<u64>) -> u64 {
    let Range { start, end } = children;
    if end - start > 1 {
        let middle = start.midpoint(end);
        let (a, b) = L::join(
            move || count_subtrees::<L>(parent, start..middle),
            move || count_subtrees::<L>(parent, middle..end),
        );
        return a + b;
    }
    let node = churn(parent ^ start, 32);
    if node % 1000 < 124 { 1 + count_subtrees::<L>(node, 0..8) } else { 1 }
}

/// Hashes `seed` in `steps` steps. Each needs the last, so no compiler or CPU can shorten them.
#[inline(never)]
pub fn churn(seed: u64, steps: u64) -> u64 {
    (0..steps).fold(seed, |state, _| {
        let state = state.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state ^ (state >> 29)
    })
}

/// Makes input for [`sum_of_squares`], small enough that the sum cannot overflow.
pub fn small_numbers(count: usize) -> Vec<u64> {
    (0..1000).cycle().take(count).collect()
}

/// A loop of nearly free items, which shows all that a library adds to a loop.
#[inline(never)]
pub fn sum_of_squares<L: Library>(items: &[u64]) -> u64 {
    L::map_sum(black_box(items), |item| item * item)
}

/// Spawns `count` jobs that capture nothing and do nothing.
pub fn spawn_empty<L: Library>(count: usize) {
    L::spawn_all((0..count).map(|_| || ()));
}

/// Spawns a job for each counter, which captures a reference to it and adds one.
pub fn spawn_increments<L: Library>(counters: &mut [u64]) {
    L::spawn_all(counters.iter_mut().map(|counter| move || *counter += 1));
}
