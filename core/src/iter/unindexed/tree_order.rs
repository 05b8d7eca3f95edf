//! The serial part of a tree walk: running tasks from a stack until one block's worth is done.

use std::marker::PhantomData;

/// A larger accumulator is kept out of recursive frames.
const LARGEST_ACC: usize = 256;

/// Recursion goes no deeper than this before it leaves the rest to the stack of tasks.
const MAX_DEPTH: usize = 24;

/// How many levels of the tree one recursive call handles, so that most leaves need no call.
const LEVELS: usize = 3;

/// An entry of the stack, whose last comes first in the walk.
pub(super) enum Task<N> {
    /// A whole subtree.
    Unfold(N),
    /// A node whose children are already on a stack.
    Yield(N),
}

/// The closure that gives a node's children, and whether a node comes before them.
pub(super) struct Order<B, const PREFIX: bool>(pub(super) B);

impl<B, const PREFIX: bool> Order<B, PREFIX> {
    /// Stacks what is to come of a node's subtree, and returns the node if it comes before that.
    pub(super) fn unfold<N, I>(&self, node: N, stack: &mut Vec<Task<N>>) -> Option<N>
    where
        B: Fn(&N) -> I,
        I: IntoIterator<Item = N>,
    {
        let (start, mut node) = (stack.len(), Some(node));
        node.iter().flat_map(&self.0).for_each(|child| stack.push(Task::Unfold(child)));
        if !PREFIX && stack.len() > start {
            stack.extend(node.take().map(Task::Yield));
        }
        stack[start..].reverse();
        node
    }
}

/// One block of a walk: a stack, and its *credit*, the number of tasks that the block may still
/// run. A mutable reference to it iterates over the nodes.
pub(super) struct Block<'a, N, B, const PREFIX: bool> {
    pub(super) order: &'a Order<B, PREFIX>,
    pub(super) stack: &'a mut Vec<Task<N>>,
    pub(super) credit: usize,
    pub(super) yielded: usize,
}

impl<N, B, const PREFIX: bool> Block<'_, N, B, PREFIX> {
    /// The next task, which costs one credit.
    #[inline]
    fn pop(&mut self) -> Option<Task<N>> {
        let left = self.credit.checked_sub(1)?;
        self.stack.pop().inspect(|_| self.credit = left)
    }

    /// Returns the node that the task yields, if any.
    #[inline]
    fn run<I: IntoIterator<Item = N>>(&mut self, task: Task<N>) -> Option<N>
    where
        B: Fn(&N) -> I,
    {
        let node = match task {
            Task::Yield(node) => Some(node),
            Task::Unfold(node) => self.order.unfold(node, self.stack),
        };
        self.yielded += usize::from(node.is_some());
        node
    }
}

impl<N, B, I, const PREFIX: bool> Iterator for &mut Block<'_, N, B, PREFIX>
where
    B: Fn(&N) -> I,
    I: IntoIterator<Item = N>,
{
    type Item = N;

    #[inline]
    fn next(&mut self) -> Option<N> {
        loop {
            let task = self.pop()?;
            if let Some(node) = self.run(task) {
                return Some(node);
            }
        }
    }

    /// Walks by recursion, so that most nodes are never pushed onto the stack.
    #[inline]
    fn fold<A, F: FnMut(A, N) -> A>(self, mut acc: A, mut f: F) -> A {
        if const { size_of::<A>() > LARGEST_ACC } {
            return std::iter::from_fn(|| (&mut *self).next()).fold(acc, f);
        }
        while let Some(task) = self.pop() {
            // Only yields are charged, so this also bounds the unfolding that goes unpaid.
            let (start, credit) = (self.stack.len(), self.credit + 1);
            let calls = MAX_DEPTH.min(credit) / LEVELS;
            let node = match task {
                Task::Unfold(node) if calls > 0 => node,
                task => {
                    if let Some(node) = self.run(task) {
                        acc = f(acc, node);
                    }
                    continue;
                }
            };
            let mut descent = Descent {
                order: self.order,
                f: &mut f,
                stack: self.stack,
                calls,
                unspent: 0,
                acc: PhantomData,
            };
            let left;
            (acc, left) = descent.visit(node, (acc, credit));
            let yielded = credit - left - descent.unspent;
            let unpaid = if !PREFIX && self.stack.len() > start { calls * LEVELS } else { 0 };
            self.stack[start..].reverse();
            (self.yielded, self.credit) =
                (self.yielded + yielded, (credit - yielded).saturating_sub(unpaid));
        }
        acc
    }
}

/// A walk by recursion. Once its credit is zero, it pushes the remaining tasks in walk order, and
/// its caller reverses them.
struct Descent<'a, N, A, B, F, const PREFIX: bool> {
    order: &'a Order<B, PREFIX>,
    f: &'a mut F,
    stack: &'a mut Vec<Task<N>>,
    /// How many more calls may nest.
    calls: usize,
    /// The credit that it had when it came too deep.
    unspent: usize,
    acc: PhantomData<A>,
}

impl<N, A, B: Fn(&N) -> I, I: IntoIterator<Item = N>, F: FnMut(A, N) -> A, const PREFIX: bool>
    Descent<'_, N, A, B, F, PREFIX>
{
    /// Takes an accumulator and some credit, and returns what has become of both.
    #[inline(never)]
    fn visit(&mut self, node: N, state: (A, usize)) -> (A, usize) {
        if self.calls == 0 {
            return (state.0, self.postpone(Task::Unfold(node), state.1));
        }
        self.calls -= 1;
        let state = self.level::<{ LEVELS - 1 }>(node, state);
        self.calls += 1;
        state
    }

    #[inline(always)]
    fn level<const BELOW: usize>(&mut self, node: N, state: (A, usize)) -> (A, usize) {
        let (mut acc, mut credit) = state;
        let (children, mut node) = ((self.order.0)(&node), Some(node));
        if PREFIX && let Some(node) = node.take() {
            (acc, credit) = ((self.f)(acc, node), credit - 1);
        }
        for child in children {
            (acc, credit) = if credit == 0 {
                (acc, self.postpone(Task::Unfold(child), 0))
            } else if const { BELOW == 2 } {
                self.level::<1>(child, (acc, credit))
            } else if const { BELOW == 1 } {
                self.level::<0>(child, (acc, credit))
            } else {
                self.visit(child, (acc, credit))
            };
        }
        match node {
            Some(node) if credit == 0 => (acc, self.postpone(Task::Yield(node), 0)),
            Some(node) => ((self.f)(acc, node), credit - 1),
            None => (acc, credit),
        }
    }

    /// Stacks a task, and puts the credit aside so that all after it are stacked too.
    #[cold]
    #[inline(never)]
    fn postpone(&mut self, task: Task<N>, credit: usize) -> usize {
        self.stack.push(task);
        self.unspent += credit;
        0
    }
}
