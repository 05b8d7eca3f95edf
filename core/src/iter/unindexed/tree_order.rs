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
        let (start, credit) = (block.stack.len(), block.credit + 1);
        // Only yields are charged, so this also bounds the unfolding that goes unpaid.
        let depth = MAX_DEPTH.min(block.credit);
        let mut descent = Descent { children_of: self.0, f, stack: &mut block.stack, unspent: 0 };
        let (acc, left) = descent.visit(node, depth, credit, acc);
        let yielded = credit - left - descent.unspent;
        let was_cut_short = block.stack.len() > start;
        block.stack[start..].reverse();
        block.yielded += yielded;
        block.credit = (credit - yielded).saturating_sub(if was_cut_short { depth + 1 } else { 0 });
        acc
    }
}

/// A postfix walk by recursion. Once its credit is zero, it stacks what is left, upside down.
struct Descent<'a, N, B, F> {
    children_of: &'a B,
    f: &'a mut F,
    stack: &'a mut Vec<Task<N>>,
    /// The credit that it had when it came too deep.
    unspent: usize,
}

impl<N, B: Fn(&N) -> I, I: IntoIterator<Item = N>, F> Descent<'_, N, B, F> {
    /// Takes some credit, and returns what is left. A known leaf costs no call.
    #[inline(always)]
    fn visit<A>(&mut self, node: N, depth: usize, credit: usize, acc: A) -> (A, usize)
    where
        F: FnMut(A, N) -> A,
    {
        let children = (self.children_of)(&node).into_iter();
        if children.size_hint().1 == Some(0) {
            return ((self.f)(acc, node), credit - 1);
        }
        self.visit_parent(node, children, depth, credit, acc)
    }

    fn visit_parent<A>(
        &mut self,
        node: N,
        mut children: I::IntoIter,
        depth: usize,
        mut credit: usize,
        mut acc: A,
    ) -> (A, usize)
    where
        F: FnMut(A, N) -> A,
    {
        while let Some(child) = children.next() {
            if depth == 0 {
                self.unspent = credit;
                return self.suspend(node, Some(child), children, acc);
            }
            (acc, credit) = self.visit(child, depth - 1, credit, acc);
            if credit == 0 {
                return self.suspend(node, None, children, acc);
            }
        }
        ((self.f)(acc, node), credit - 1)
    }

    #[cold]
    fn suspend<A>(&mut self, node: N, first: Option<N>, others: I::IntoIter, acc: A) -> (A, usize) {
        postpone(node, first, others, self.stack);
        (acc, 0)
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
    /// The next task, which costs one credit.
    #[inline]
    fn pop(&mut self) -> Option<Task<N>> {
        let left = self.credit.checked_sub(1)?;
        self.stack.pop().inspect(|_| self.credit = left)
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
