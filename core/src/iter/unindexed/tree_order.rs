//! The serial part of a tree walk: running tasks from a stack until one block's worth is done.

use std::marker::PhantomData;

/// A larger accumulator is kept out of recursive frames.
const LARGEST_ACC: usize = 256;

/// Recursion goes no deeper than this before it leaves the rest to the stack of tasks.
const MAX_DEPTH: usize = 24;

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

/// A stack, and how many of its tasks may yet be run. A reference to it iterates over the nodes.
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
            let node = match self.pop()? {
                Task::Yield(node) => Some(node),
                Task::Unfold(node) => self.order.unfold(node, self.stack),
            };
            if node.is_some() {
                self.yielded += 1;
                return node;
            }
        }
    }

    /// Recursion spares the nodes their way over the stack.
    #[inline]
    fn fold<A, F: FnMut(A, N) -> A>(self, mut acc: A, mut f: F) -> A {
        if const { size_of::<A>() > LARGEST_ACC } {
            return std::iter::from_fn(|| (&mut *self).next()).fold(acc, f);
        }
        while let Some(task) = self.pop() {
            let node = match task {
                Task::Unfold(node) => node,
                Task::Yield(node) => {
                    (acc, self.yielded) = (f(acc, node), self.yielded + 1);
                    continue;
                }
            };
            // Only yields are charged, so this also bounds the unfolding that goes unpaid.
            let (start, credit, depth) =
                (self.stack.len(), self.credit + 1, MAX_DEPTH.min(self.credit));
            let mut descent = Descent {
                order: self.order,
                f: &mut f,
                stack: self.stack,
                unspent: 0,
                acc: PhantomData,
            };
            let left;
            (acc, left) = descent.visit(node, depth, (acc, credit));
            let yielded = credit - left - descent.unspent;
            let unpaid = if !PREFIX && self.stack.len() > start { depth + 1 } else { 0 };
            self.stack[start..].reverse();
            (self.yielded, self.credit) =
                (self.yielded + yielded, (credit - yielded).saturating_sub(unpaid));
        }
        acc
    }
}

/// A walk by recursion. Once its credit is zero, it stacks what is left, upside down.
struct Descent<'a, N, A, B, F, const PREFIX: bool> {
    order: &'a Order<B, PREFIX>,
    f: &'a mut F,
    stack: &'a mut Vec<Task<N>>,
    /// The credit that it had when it came too deep.
    unspent: usize,
    acc: PhantomData<A>,
}

impl<N, A, B: Fn(&N) -> I, I: IntoIterator<Item = N>, F: FnMut(A, N) -> A, const PREFIX: bool>
    Descent<'_, N, A, B, F, PREFIX>
{
    /// Takes an accumulator and some credit, and returns what has become of both.
    #[inline(never)]
    fn visit(&mut self, node: N, depth: usize, state: (A, usize)) -> (A, usize) {
        self.level::<2>(node, depth, state)
    }

    /// One call takes three levels, so that most leaves cost none.
    #[inline(always)]
    fn level<const BELOW: u8>(&mut self, node: N, depth: usize, state: (A, usize)) -> (A, usize) {
        let (mut acc, mut credit) = state;
        let (children, mut node) = ((self.order.0)(&node), Some(node));
        if PREFIX && let Some(node) = node.take() {
            (acc, credit) = ((self.f)(acc, node), credit - 1);
        }
        for child in children {
            (acc, credit) = if credit == 0 || depth == 0 {
                (acc, self.postpone(Task::Unfold(child), credit))
            } else if const { BELOW == 2 } {
                self.level::<1>(child, depth - 1, (acc, credit))
            } else if const { BELOW == 1 } {
                self.level::<0>(child, depth - 1, (acc, credit))
            } else {
                self.visit(child, depth - 1, (acc, credit))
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
