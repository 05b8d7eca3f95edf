//! The serial part of a tree walk: running a stack of tasks until the credit for a block is spent.

/// Recursion goes no deeper than this before it leaves the rest to the stack of tasks.
const MAX_DEPTH: usize = 24;

/// An entry of the stack, whose last comes first in the walk.
pub(super) enum Task<N> {
    /// A whole subtree.
    Unfold(N),
    /// A node whose children are already on a stack.
    Yield(N),
}

/// A stack, and how many of its tasks may yet be run.
pub(super) struct Block<N> {
    pub(super) stack: Vec<Task<N>>,
    pub(super) credit: usize,
    pub(super) yielded: usize,
}

pub(super) trait Order<N>: Sync {
    /// Stacks what is to come of a node's subtree, and returns the node if it comes before that.
    fn unfold(&self, node: N, stack: &mut Vec<Task<N>>) -> Option<N>;

    /// Folds the start of a subtree whose root has been paid for, and stacks the rest.
    #[inline]
    fn fold<A>(&self, node: N, block: &mut Block<N>, acc: A, f: &mut impl FnMut(A, N) -> A) -> A {
        self.unfold(node, &mut block.stack).into_iter().fold(acc, |acc, node| {
            block.yielded += 1;
            f(acc, node)
        })
    }
}

pub(super) struct Prefix<'a, B>(pub(super) &'a B);

impl<N, B, I> Order<N> for Prefix<'_, B>
where
    B: Fn(&N) -> I + Sync,
    I: IntoIterator<Item = N, IntoIter: DoubleEndedIterator>,
{
    #[inline]
    fn unfold(&self, node: N, stack: &mut Vec<Task<N>>) -> Option<N> {
        (self.0)(&node).into_iter().rev().for_each(|child| stack.push(Task::Unfold(child)));
        Some(node)
    }
}

pub(super) struct Postfix<'a, B>(pub(super) &'a B);

impl<N, B: Fn(&N) -> I + Sync, I: IntoIterator<Item = N>> Order<N> for Postfix<'_, B> {
    #[inline]
    fn unfold(&self, node: N, stack: &mut Vec<Task<N>>) -> Option<N> {
        let mut children = (self.0)(&node).into_iter();
        let Some(first) = children.next() else { return Some(node) };
        let start = stack.len();
        postpone(node, Some(first), children, stack);
        stack[start..].reverse();
        None
    }

    /// On the stack an inner node is handled twice. Recursion spares it both.
    #[inline]
    fn fold<A>(&self, node: N, block: &mut Block<N>, acc: A, f: &mut impl FnMut(A, N) -> A) -> A {
        let start = block.stack.len();
        let (acc, _) = self.visit(node, MAX_DEPTH, block, acc, f);
        block.stack[start..].reverse();
        acc
    }
}

impl<B> Postfix<'_, B> {
    /// Says whether the whole subtree was folded. If not, the rest is on the stack, upside down.
    #[inline(always)]
    fn visit<N, I: IntoIterator<Item = N>, A>(
        &self,
        node: N,
        depth: usize,
        block: &mut Block<N>,
        acc: A,
        f: &mut impl FnMut(A, N) -> A,
    ) -> (A, bool)
    where
        B: Fn(&N) -> I,
    {
        let mut children = (self.0)(&node).into_iter();
        match children.next() {
            Some(first) => self.visit_inner(node, (first, children), depth, block, acc, f),
            None => {
                block.yielded += 1;
                (f(acc, node), true)
            }
        }
    }

    /// The recursive part, which leaves do not enter.
    fn visit_inner<N, I: IntoIterator<Item = N>, A>(
        &self,
        node: N,
        (first, mut children): (N, I::IntoIter),
        depth: usize,
        block: &mut Block<N>,
        mut acc: A,
        f: &mut impl FnMut(A, N) -> A,
    ) -> (A, bool)
    where
        B: Fn(&N) -> I,
    {
        let mut next = Some(first);
        while let Some(child) = next {
            if depth == 0 || !block.spend() {
                postpone(node, Some(child), children, &mut block.stack);
                return (acc, false);
            }
            let is_done;
            (acc, is_done) = self.visit(child, depth - 1, block, acc, f);
            if !is_done {
                postpone(node, None, children, &mut block.stack);
                return (acc, false);
            }
            next = children.next();
        }
        if !block.spend() {
            block.stack.push(Task::Yield(node));
            return (acc, false);
        }
        block.yielded += 1;
        (f(acc, node), true)
    }
}

/// Pushes a node's remaining children and then the node: the reverse of a stack's order.
#[inline]
fn postpone<N>(
    node: N,
    first: Option<N>,
    others: impl Iterator<Item = N>,
    stack: &mut Vec<Task<N>>,
) {
    first.into_iter().chain(others).for_each(|child| stack.push(Task::Unfold(child)));
    stack.push(Task::Yield(node));
}

impl<N> Block<N> {
    #[inline]
    fn spend(&mut self) -> bool {
        self.credit.checked_sub(1).inspect(|&left| self.credit = left).is_some()
    }

    /// The next task, which costs one credit.
    #[inline]
    fn pop(&mut self) -> Option<Task<N>> {
        if !self.stack.is_empty() && self.spend() { self.stack.pop() } else { None }
    }

    #[inline]
    pub(super) fn nodes<'a>(&'a mut self, order: &'a impl Order<N>) -> impl Iterator<Item = N> {
        Nodes { block: self, order }
    }
}

struct Nodes<'a, N, O> {
    block: &'a mut Block<N>,
    order: &'a O,
}

impl<N, O: Order<N>> Iterator for Nodes<'_, N, O> {
    type Item = N;

    #[inline]
    fn next(&mut self) -> Option<N> {
        loop {
            let node = match self.block.pop()? {
                Task::Yield(node) => Some(node),
                Task::Unfold(node) => self.order.unfold(node, &mut self.block.stack),
            };
            if node.is_some() {
                self.block.yielded += 1;
                return node;
            }
        }
    }

    #[inline]
    fn fold<A, F: FnMut(A, N) -> A>(self, mut acc: A, mut f: F) -> A {
        while let Some(task) = self.block.pop() {
            acc = match task {
                Task::Unfold(node) => self.order.fold(node, self.block, acc, &mut f),
                Task::Yield(node) => {
                    self.block.yielded += 1;
                    f(acc, node)
                }
            };
        }
        acc
    }
}
