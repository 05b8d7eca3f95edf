//! `walk_tree` and its ordered forms. To *unfold* a node is to ask the closure for its children.
//!
//! A thread walks with an explicit stack, in blocks sized by time. Before each block it halves the
//! stack repeatedly and forks the halves, so thieves can take all but the top.

use super::tree_order::{Block, Order, Task};
use crate::iter::engine::{Pace, Position, Run, Sink};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::{IntoParallelIterator, ParallelIterator};

/// What a block should take: long enough to hide the splitting of the stack.
const BLOCK_NANOS: u32 = 20_000;

/// Forks nest no deeper than this, whatever the tree's shape. Below it one thread unfolds the
/// nodes, and shares them out in batches.
const MAX_FORKS: usize = 96;

const LARGEST_BATCH: usize = 4096;

/// Room for a stack to grow in. It also keeps two threads' stacks off one cache line.
const SPARE_TASKS: usize = 48;

macro_rules! walk {
    (
        $(#[$doc:meta])*
        fn $function:ident -> $name:ident, prefix: $prefix:literal, I: $($children:tt)*
    ) => {
        $(#[$doc])*
        pub fn $function<S, B, I>(root: S, children_of: B) -> $name<S, B>
        where
            S: Send,
            B: Fn(&S) -> I + Send + Sync,
            I: $($children)*,
        {
            $name { root, children_of }
        }

        #[doc = concat!("The iterator of [`", stringify!($function), "`].")]
        #[derive(Debug)]
        pub struct $name<S, B> {
            root: S,
            children_of: B,
        }

        impl<S, B, I> ParallelIterator for $name<S, B>
        where
            S: Send,
            B: Fn(&S) -> I + Send + Sync,
            I: $($children)*,
        {
            type Item = S;

            fn __feed<K: Sink<S>>(this: Self, sink: &K, acc: K::Acc, at: &Position<'_>) -> K::Acc {
                let (order, mut run) = (Order::<_, $prefix>(this.children_of), Run::new(sink, acc));
                let forks = if at.is_fixed() { 0 } else { MAX_FORKS };
                let stack = &mut Some(stack_of(std::iter::once(Task::Unfold(this.root))));
                let budget = &mut Budget::start(Self::__feed::<K> as *const () as usize);
                walk(&order, &mut run, stack, forks, at, budget);
                run.take()
            }

            unindexed_methods!();
        }
    };
}

walk! {
    /// A parallel iterator over `root` and all its descendants, in no promised order.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let heap = nearfork::iter::walk_tree(1, |&n| [2 * n, 2 * n + 1].into_iter().filter(|&c| c <= 100));
    /// assert_eq!(heap.sum::<u32>(), 5050);
    /// ```
    fn walk_tree -> WalkTree, prefix: true,
    I: IntoIterator<Item = S, IntoIter: DoubleEndedIterator>
}

walk! {
    /// A parallel iterator over `root` and all its descendants, each node before its children.
    ///
    /// That is the order of the results, as in `collect`; closures run in any order.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let subsections = |&n: &u32| (1..=2).map(move |k| n * 10 + k).filter(|&s| s < 1000);
    /// let contents: Vec<_> = nearfork::iter::walk_tree_prefix(1, subsections).collect();
    /// assert_eq!(contents, [1, 11, 111, 112, 12, 121, 122]);
    /// ```
    fn walk_tree_prefix -> WalkTreePrefix, prefix: true,
    I: IntoIterator<Item = S, IntoIter: DoubleEndedIterator>
}

walk! {
    /// A parallel iterator over `root` and all its descendants, each node after its children.
    ///
    /// That is the order of the results, as in `collect`; closures run in any order.
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let parts = |&n: &u32| (1..=2).map(move |k| n * 10 + k).filter(|&s| s < 1000);
    /// let assembly: Vec<_> = nearfork::iter::walk_tree_postfix(1, parts).collect();
    /// assert_eq!(assembly, [111, 112, 11, 121, 122, 12, 1]);
    /// ```
    fn walk_tree_postfix -> WalkTreePostfix, prefix: false, I: IntoIterator<Item = S>
}

/// One thread's current block. It may span several stacks.
struct Budget {
    pace: Pace,
    /// Tasks that may yet be run in this block.
    credit: usize,
    yielded: usize,
    /// Whether the stack must be split before the block begins.
    offering: bool,
}

impl Budget {
    fn start(code: usize) -> Self {
        Self { pace: Pace::endless(BLOCK_NANOS, code), credit: 1, yielded: 0, offering: true }
    }

    fn renew_if_spent(&mut self) {
        if self.credit == 0 || !self.offering && self.pace.is_overdue() {
            // Only yields count: unfolding may be cheap where items are slow, and would make the
            // next block too long.
            self.credit = self.pace.next_block(self.yielded);
            (self.yielded, self.offering) = (0, true);
        }
    }
}

/// Runs the tasks of a stack, nesting at most `forks` deep.
fn walk<N: Send, I: IntoIterator<Item = N>, K: Sink<N>, const PREFIX: bool>(
    order: &Order<impl Fn(&N) -> I + Sync, PREFIX>,
    run: &mut Run<'_, N, K>,
    tasks: &mut Option<Vec<Task<N>>>,
    forks: usize,
    whole: &Position<'_>,
    budget: &mut Budget,
) {
    let (mut step, mut batch) = (0, 1);
    while let Some(stack) = tasks {
        let at = whole.part(step, 1);
        step += 1;
        if stack.is_empty() || run.is_over(&at) {
            *tasks = None;
            return;
        }
        if forks == 0 {
            let mut block = Block { order, stack, credit: 2 * batch, yielded: 0 };
            let nodes = at.guard(|| Vec::from_iter(&mut block));
            batch = LARGEST_BATCH.min(2 * batch);
            run.feed(&mut Some(nodes.into_par_iter()), &at);
            continue;
        }
        budget.renew_if_spent();
        if !budget.offering || matches!(stack[..], [Task::Yield(_)]) {
            budget.offering = false;
            run.advance(&at, |sink, acc| {
                let mut block =
                    Block { order, stack, credit: budget.credit, yielded: budget.yielded };
                let acc = sink.feed(acc, &mut block, &at);
                (budget.credit, budget.yielded) = (block.credit, block.yielded);
                acc
            });
        } else if stack.len() > 1 {
            let top = stack_of(stack.drain(stack.len().div_ceil(2)..));
            let (top, right_at) = (&mut Some(top), whole.part(step, 1));
            let steal = |run: &mut Run<'_, N, K>, tasks: &mut _| {
                walk(order, run, tasks, forks - 1, &right_at, &mut Budget::start(0));
            };
            run.fork(
                |run| walk(order, run, top, forks - 1, &at, budget),
                tasks,
                || right_at,
                steal,
            );
        } else if let Some(Task::Unfold(node)) = stack.pop() {
            // Its children go on offer before a node is run, for it may be slow.
            let node = at.guard(|| order.unfold(node, stack));
            // Unfolding alone may go down a long way, in postfix order.
            budget.offering = node.is_some() || budget.credit == 1;
            stack.extend(node.map(Task::Yield));
        }
    }
}

fn stack_of<T>(tasks: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut stack = Vec::with_capacity(tasks.len() + SPARE_TASKS);
    stack.extend(tasks);
    stack
}
