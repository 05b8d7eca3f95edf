//! What a thread waits for, and which jobs descend from it.
//!
//! A [`Node`] stands for work that some thread will wait for: a stolen arm, a scope, an `install`
//! or a `broadcast`. Its parent is the node that its waiter was working for. A waiter may run
//! exactly the jobs whose chain of parents leads to its node.

use super::cancel::Watch;
use super::clock::Moment;
use super::parker::Parker;
use super::sync::{AcqRel, Acquire, Arc, AtomicUsize, MODELLED, Relaxed};

/// The node that running code works for; `None` for a detached job or an outside call.
pub(super) type Lineage = Option<Arc<Node>>;

pub(super) struct Node {
    parent: Lineage,
    /// A farther ancestor, spaced like skew-binary digits, so that any ancestor is found in
    /// logarithmic time.
    shortcut: Lineage,
    depth: usize,
    marks: Marks,
    holds: AtomicUsize,
    pub(super) waiter: Arc<Parker>,
    pub(super) heritage: Heritage,
}

/// A Bloom filter of some nodes and all their ancestors. It lets a waiter pass over strangers
/// without taking their locks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Marks(pub(super) u64);

impl Marks {
    /// The low bits that are never set, and are left for a member's status.
    pub(super) const UNUSED_BITS: u32 = 8;

    pub(super) fn of(node: Option<&Node>) -> Self {
        node.map_or(Self(0), |node| node.marks)
    }

    fn single(waiter: &Arc<Parker>, depth: usize) -> Self {
        // A model must repeat itself, which addresses do not.
        let seed = if MODELLED { 0 } else { Arc::as_ptr(waiter).addr() };
        let hash = ((seed ^ depth) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        Self(1 << 63 >> ((hash * u64::from(u64::BITS - Self::UNUSED_BITS)) >> 32))
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// False only if none of the nodes is `node` or descends from it.
    pub(super) fn may_be_under(self, node: &Node) -> bool {
        self.with(node.marks) == self
    }
}

/// What a node passes on to all that descend from it.
#[derive(Clone, Default)]
pub(super) struct Heritage {
    pub(super) watch: Option<Arc<Watch>>,
    /// When the enclosing `with_affinity` loop began. Its work is slow to leave its node.
    pub(super) homebound: Option<Moment>,
}

pub(super) fn heritage(node: Option<&Node>) -> Heritage {
    node.map(|node| node.heritage.clone()).unwrap_or_default()
}

pub(super) fn homebound(node: Option<&Node>) -> Option<Moment> {
    node?.heritage.homebound
}

fn depth(lineage: &Lineage) -> usize {
    lineage.as_ref().map_or(0, |node| node.depth)
}

impl Node {
    pub(super) fn new(parent: Lineage, waiter: Arc<Parker>) -> Arc<Self> {
        Self::under(heritage(parent.as_deref()), parent, waiter)
    }

    /// A node with another heritage than its parent's.
    pub(super) fn under(heritage: Heritage, parent: Lineage, waiter: Arc<Parker>) -> Arc<Self> {
        let shortcut = match parent.as_ref().map(|parent| (parent.depth, &parent.shortcut)) {
            Some((from, Some(via))) if from - via.depth == via.depth - depth(&via.shortcut) => {
                via.shortcut.clone()
            }
            _ => parent.clone(),
        };
        let depth = depth(&parent) + 1;
        let marks = Marks::of(parent.as_deref()).with(Marks::single(&waiter, depth));
        Arc::new(Self {
            parent,
            shortcut,
            depth,
            marks,
            holds: AtomicUsize::new(0),
            waiter,
            heritage,
        })
    }

    /// Whether no job of this node is queued or running.
    pub(super) fn is_done(&self) -> bool {
        // Pairs with the Release in `Hold::drop`: the jobs' writes are visible to the waiter.
        self.holds.load(Acquire) == 0
    }

    /// Whether `other` is this node or descends from it.
    pub(super) fn covers(&self, other: Option<&Node>) -> bool {
        let mut next = other;
        while let Some(node) = next.filter(|node| node.depth > self.depth) {
            let overshoots = depth(&node.shortcut) < self.depth;
            next = if overshoots { &node.parent } else { &node.shortcut }.as_deref();
        }
        next.is_some_and(|node| std::ptr::eq(node, self))
    }
}

impl Drop for Node {
    /// Unlinks ancestors in a loop: a slow thief may be the last to hold a very long chain.
    fn drop(&mut self) {
        self.shortcut = None;
        let mut next = self.parent.take();
        while let Some(mut node) = next.and_then(Arc::into_inner) {
            node.shortcut = None;
            next = node.parent.take();
        }
    }
}

/// Keeps a node from being done. Each non-empty queue and each thread that runs its jobs has one.
pub(super) struct Hold(Arc<Node>);

impl Hold {
    /// The caller is the node's waiter or already under a hold, so the waiter cannot miss this one.
    pub(super) fn new(node: &Arc<Node>) -> Self {
        node.holds.fetch_add(1, Relaxed);
        Self(Arc::clone(node))
    }

    pub(super) fn node(&self) -> &Arc<Node> {
        &self.0
    }
}

impl Clone for Hold {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        // Release pairs with `is_done`. Node and parker are on the heap, so the waiter may leave
        // at once.
        if self.0.holds.fetch_sub(1, AcqRel) == 1 {
            self.0.waiter.unpark();
        }
    }
}

#[cfg(all(test, not(nearfork_loom)))]
mod tests {
    use super::*;

    fn chain(from: Lineage, length: usize) -> Vec<Arc<Node>> {
        let waiter = Arc::new(Parker::default());
        let mut nodes: Vec<Arc<Node>> = Vec::new();
        for _ in 0..length {
            nodes.push(Node::new(nodes.last().cloned().or(from.clone()), waiter.clone()));
        }
        nodes
    }

    #[test]
    fn a_node_covers_its_descendants_and_nothing_else() {
        let trunk = chain(None, 70);
        let branch = chain(Some(trunk[30].clone()), 70);
        for (i, node) in trunk.iter().enumerate() {
            assert!(!node.covers(None));
            for j in 0..70 {
                assert_eq!(node.covers(Some(&trunk[j])), i <= j);
                assert_eq!(node.covers(Some(&branch[j])), i <= 30);
                assert!(i > 30 || branch[j].marks.may_be_under(node));
            }
        }
    }

    #[test]
    fn the_last_holder_of_a_long_chain_frees_it_without_recursion() {
        let mut nodes = chain(None, 300_000);
        let root = Arc::downgrade(&nodes[0]);
        let tip = nodes.pop();
        drop(nodes);
        drop(tip);
        assert!(root.upgrade().is_none());
    }
}
