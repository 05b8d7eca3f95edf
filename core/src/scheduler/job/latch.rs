//! What a thread waits for, and which jobs descend from it.
//!
//! A [`Latch`] stands for work that some thread, its *waiter*, will wait for: a stolen arm, a
//! scope, an `install` or a `broadcast`. Its parent is the latch of the job that the waiter was
//! running. Apart from broadcast jobs, a waiter runs only jobs of its latch and of that latch's
//! descendants. `waiting.md` says why.

use super::cancel::CancelScope;
use crate::scheduler::sys::{
    AcqRel, Acquire, Arc, AtomicBool, AtomicUsize, MODELLED, Moment, Parker, Relaxed, unmodelled,
};
use crate::scheduler::tuning::SHALLOW;
use std::mem::MaybeUninit;

/// The latch of the job that is running; `None` in a detached job or a call from outside the pool.
pub type Ancestry = Option<Arc<Latch>>;

#[repr(C)]
pub struct Latch {
    parent: Ancestry,
    /// A skip pointer to a farther ancestor. The skips have skew-binary lengths, so any ancestor is
    /// found in logarithmic time.
    shortcut: Ancestry,
    depth: usize,
    ancestors: AncestorFilter,
    guards: AtomicUsize,
    pub waiter: Arc<Parker>,
    /// Whether its waiter sleeps on it, or is about to. The fences of `idle` order it.
    is_slept_on: AtomicBool,
    /// The worker that last took a job of it. It is a hint, and may be no worker's index.
    runner: unmodelled::AtomicU32,
    heritage: Heritage,
    /// With the counts of its `Arc`, this gives it the size of a [`Parcel`](crate::parcel::Parcel).
    _padding: MaybeUninit<[u64; 38]>,
}

#[cfg(all(target_pointer_width = "64", not(any(nearfork_loom, nearfork_sim))))]
const _: () = assert!(crate::parcel::is_rare_in_an_arc::<Latch>());

/// A Bloom filter of some latches and all their ancestors. A waiter uses it to skip threads that
/// have only unrelated work, without taking their locks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct AncestorFilter(pub u64);

impl AncestorFilter {
    /// The low bits that are never set, and are left for a thread's status.
    pub const UNUSED_BITS: u32 = 8;

    pub fn of(latch: Option<&Latch>) -> Self {
        latch.map_or(Self(0), |latch| latch.ancestors)
    }

    fn single(waiter: &Arc<Parker>, depth: usize) -> Self {
        // A model must repeat itself. In the simulator the low half of an address does.
        let seed = if MODELLED { 0 } else { Arc::as_ptr(waiter).addr() as u32 };
        let hash = (u64::from(seed) ^ depth as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        Self(1 << 63 >> ((hash * u64::from(u64::BITS - Self::UNUSED_BITS)) >> 32))
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// False only if none of the latches is `latch` or descends from it.
    pub fn may_be_under(self, latch: &Latch) -> bool {
        self.with(latch.ancestors) == self
    }
}

/// What a latch passes on to all that descend from it.
#[derive(Clone, Default)]
pub struct Heritage {
    pub cancel: Option<Arc<CancelScope>>,
    /// When the enclosing `with_affinity` loop began. Thieves on other nodes wait before they take
    /// its work.
    pub affine: Option<Moment>,
}

impl Heritage {
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        let cancel = |it: &Self| it.cancel.as_ref().map(Arc::as_ptr);
        cancel(self) == cancel(other) && self.affine == other.affine
    }

    #[inline]
    pub fn of(latch: Option<&Latch>) -> &Self {
        latch.map_or(&Self { cancel: None, affine: None }, |latch| &latch.heritage)
    }
}

fn depth(ancestry: &Ancestry) -> usize {
    ancestry.as_ref().map_or(0, |latch| latch.depth)
}

impl Latch {
    pub fn new(parent: Ancestry, waiter: Arc<Parker>) -> Arc<Self> {
        Self::under(Heritage::of(parent.as_deref()).clone(), parent, waiter)
    }

    /// A latch whose heritage differs from its parent's.
    pub fn under(heritage: Heritage, parent: Ancestry, waiter: Arc<Parker>) -> Arc<Self> {
        let shortcut = match parent.as_ref().map(|parent| (parent.depth, &parent.shortcut)) {
            Some((from, Some(via))) if from - via.depth == via.depth - depth(&via.shortcut) => {
                via.shortcut.clone()
            }
            _ => parent.clone(),
        };
        let depth = depth(&parent) + 1;
        let ancestors =
            AncestorFilter::of(parent.as_deref()).with(AncestorFilter::single(&waiter, depth));
        let (guards, is_slept_on) = Default::default();
        Arc::new(Self {
            parent,
            shortcut,
            depth,
            ancestors,
            guards,
            waiter,
            is_slept_on,
            runner: u32::MAX.into(),
            heritage,
            _padding: MaybeUninit::uninit(),
        })
    }

    /// Whether `Latch::new` would give a child of `parent` this latch's parent and heritage.
    #[inline]
    pub fn is_plain_child_of(&self, parent: &Ancestry) -> bool {
        self.parent.as_ref().map(Arc::as_ptr) == parent.as_ref().map(Arc::as_ptr)
            && self.heritage.is(Heritage::of(parent.as_deref()))
    }

    /// Whether no job of this latch is queued or running.
    #[inline]
    pub fn is_done(&self) -> bool {
        // Pairs with the Release in `LatchGuard::drop`: the jobs' writes are visible to the waiter.
        self.guards.load(Acquire) == 0
    }

    /// It is a hint.
    pub fn guards(&self) -> usize {
        self.guards.load(Relaxed)
    }

    pub fn runner(&self) -> usize {
        self.runner.load(Relaxed) as usize
    }

    pub fn set_runner(&self, worker: usize) {
        self.runner.store(worker as u32, Relaxed);
    }

    pub fn set_slept_on(&self, is_slept_on: bool) {
        self.is_slept_on.store(is_slept_on, Relaxed);
    }

    /// False only if no thread needs a wake to learn of work under this latch. One that has had a
    /// wake will look again before it sleeps.
    pub fn may_have_a_sleeper(&self) -> bool {
        let mut chain = std::iter::successors(Some(self), |latch| latch.parent.as_deref());
        self.depth > SHALLOW
            || chain.any(|latch| latch.is_slept_on.load(Relaxed) && !latch.waiter.is_notified())
    }

    /// Whether `other` is this latch or descends from it.
    pub fn covers(&self, other: Option<&Latch>) -> bool {
        let mut next = other;
        while let Some(latch) = next.filter(|latch| latch.depth > self.depth) {
            let overshoots = depth(&latch.shortcut) < self.depth;
            next = if overshoots { &latch.parent } else { &latch.shortcut }.as_deref();
        }
        next.is_some_and(|latch| std::ptr::eq(latch, self))
    }
}

impl Drop for Latch {
    /// Unlinks ancestors in a loop: a slow thief may be the last to hold a very long chain.
    fn drop(&mut self) {
        self.shortcut = None;
        let mut next = self.parent.take();
        while let Some(mut latch) = next.and_then(Arc::into_inner) {
            latch.shortcut = None;
            next = latch.parent.take();
        }
    }
}

/// Keeps a latch from being done. Each non-empty queue and each thread that runs its jobs has one.
pub struct LatchGuard(Arc<Latch>);

impl LatchGuard {
    /// The caller is the latch's waiter or already under a guard, so the waiter cannot miss this one.
    pub fn new(latch: &Arc<Latch>) -> Self {
        latch.guards.fetch_add(1, Relaxed);
        Self(Arc::clone(latch))
    }

    pub fn latch(&self) -> &Arc<Latch> {
        &self.0
    }
}

impl Clone for LatchGuard {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl Drop for LatchGuard {
    fn drop(&mut self) {
        // Release pairs with `is_done`. Latch and parker are on the heap, so the waiter may leave
        // at once.
        if self.0.guards.fetch_sub(1, AcqRel) == 1 {
            self.0.waiter.unpark();
        }
    }
}

#[cfg(all(test, not(nearfork_loom)))]
mod tests {
    use super::*;

    fn chain(from: Ancestry, length: usize) -> Vec<Arc<Latch>> {
        let waiter = Arc::new(Parker::default());
        let mut latches: Vec<Arc<Latch>> = Vec::new();
        for _ in 0..length {
            latches.push(Latch::new(latches.last().cloned().or(from.clone()), waiter.clone()));
        }
        latches
    }

    #[test]
    fn a_node_covers_its_descendants_and_nothing_else() {
        let trunk = chain(None, 70);
        let branch = chain(Some(trunk[30].clone()), 70);
        for (i, latch) in trunk.iter().enumerate() {
            assert!(!latch.covers(None));
            for j in 0..70 {
                assert_eq!(latch.covers(Some(&trunk[j])), i <= j);
                assert_eq!(latch.covers(Some(&branch[j])), i <= 30);
                assert!(i > 30 || branch[j].ancestors.may_be_under(latch));
            }
        }
    }

    #[test]
    fn the_last_holder_of_a_long_chain_frees_it_without_recursion() {
        let mut latches = chain(None, 300_000);
        let root = Arc::downgrade(&latches[0]);
        let tip = latches.pop();
        drop(latches);
        drop(tip);
        assert!(root.upgrade().is_none());
    }
}
