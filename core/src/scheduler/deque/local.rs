//! The thread-local half of a deque: the list of pending arms, and the split point. A fork's fast
//! path touches nothing else.

use crate::scheduler::sys::{
    Acquire, AtomicBool, AtomicPtr, AtomicUsize, Barrier, MODELLED, Relaxed, Release, SeqCst,
    UnsafeCell, abort_with, compiler_fence, const_thread_local, fence, unmodelled,
};
use crate::scheduler::tuning::FENCED_BATCH;
use std::cell::Cell;
use std::ptr;

/// `CLOSED` is the split point that sends every link and unlink to the slow path. `WIDE_OPEN` sends
/// none.
pub(super) const CLOSED: usize = 0;
pub(super) const WIDE_OPEN: usize = usize::MAX;

/// The part of a pending arm that is not generic.
#[repr(C)]
pub struct Frame {
    older: UnsafeCell<*const Frame>,
    /// Runs the arm and stores its result or panic beside it. The flag says that it was stolen.
    pub(super) run: unsafe fn(*const Frame, bool),
}

impl Frame {
    #[inline(always)]
    pub(super) fn new(run: unsafe fn(*const Frame, bool)) -> Self {
        Self { older: UnsafeCell::new(ptr::null()), run }
    }

    /// Links an arm. Returns false if the split point is closed.
    ///
    /// # Safety
    /// The arm was made just now on this thread and stays in place until it is unlinked.
    #[inline(always)]
    pub(super) unsafe fn link(frame: *const Self) -> bool {
        // SAFETY: the caller's contract; no other thread can see the frame before it is the head.
        unsafe {
            (*frame).older.with_mut(|older| *older = Local::head());
            Local::with(|local| local.set_head(frame)) != CLOSED
        }
    }

    /// # Safety
    /// `frame` is live.
    #[inline(always)]
    pub(super) unsafe fn older(frame: *const Self) -> *const Self {
        // SAFETY: the caller's contract; the field is written only before the arm is linked.
        unsafe { (*frame).older.with(|older| *older) }
    }
}

pub(super) struct Local {
    head: AtomicPtr<Frame>,
    split: AtomicUsize,
    /// The split point under [`Barrier::Fence`]. `split` then stays closed, so the inlined code is
    /// the same.
    fenced_split: AtomicUsize,
    fenced: AtomicBool,
    fenced_forks: unmodelled::AtomicU32,
}

const_thread_local! {
    static LOCAL: Local = Local {
        head: AtomicPtr::new(ptr::null_mut()),
        split: AtomicUsize::new(CLOSED),
        fenced_split: AtomicUsize::new(CLOSED),
        fenced: AtomicBool::new(false),
        fenced_forks: unmodelled::AtomicU32::new(0),
    };
    /// How many [`Nested`] guards this thread has.
    static DEPTH: Cell<usize> = Cell::new(0);
}

impl Local {
    #[inline(always)]
    pub fn with<R>(f: impl FnOnce(&Self) -> R) -> R {
        LOCAL.with(f)
    }

    /// This thread's newest pending arm.
    #[inline(always)]
    pub fn head() -> *const Frame {
        #[cfg(nearfork_loom)]
        return Self::with(|local| local.head.load(Relaxed));
        #[cfg(not(nearfork_loom))]
        // SAFETY: only this thread writes it. A plain read folds into the comparison that follows.
        Self::with(|local| unsafe { local.head.as_ptr().read() })
    }

    /// The newest pending arm, for any thread.
    pub fn acquire_head(&self) -> *const Frame {
        // Pairs with the Release in `set_head`.
        self.head.load(Acquire)
    }

    /// Makes `frame` the newest pending arm and returns the split point.
    ///
    /// # Safety
    /// `frame` is null or live, as is every older one, and stays so until it is unlinked.
    #[inline(always)]
    pub unsafe fn set_head(&self, frame: *const Frame) -> usize {
        // Pairs with `acquire_head`.
        self.head.store(frame.cast_mut(), Release);
        // With the thief's process barrier this is a full fence: either the thief sees the new
        // head or this thread sees the closed split point.
        compiler_fence(SeqCst);
        if MODELLED && !self.is_fenced() {
            // Loom has no process barrier; this is the fence that one would run here.
            fence(SeqCst);
        }
        // Nothing is read on the strength of this value: a published arm is settled under the lock.
        self.split.load(Relaxed)
    }

    /// The split point under [`Barrier::Fence`], after a link or an unlink.
    #[inline(always)]
    pub fn fence_and_load_split(&self) -> usize {
        if self.is_fenced() {
            // Pairs with the fence in `Barrier::issue`.
            fence(SeqCst);
        }
        self.fenced_split.load(Relaxed)
    }

    #[inline(always)]
    pub fn is_fenced(&self) -> bool {
        self.fenced.load(Relaxed)
    }

    /// Counts a fork that took the slow path. Returns whether it ends a batch.
    #[inline(always)]
    pub fn count_fork(&self) -> bool {
        let forks = self.fenced_forks.load(Relaxed).wrapping_add(1);
        self.fenced_forks.store(forks, Relaxed);
        forks.is_multiple_of(FENCED_BATCH)
    }

    /// For the owner, under the lock. If the barrier changes, the split point is closed, and a
    /// standing request must be ended under the same lock.
    #[inline]
    pub fn use_barrier(&self, barrier: Barrier) {
        if self.is_fenced() != (barrier == Barrier::Fence) {
            self.set_split(CLOSED);
            self.fenced.store(barrier == Barrier::Fence, Relaxed);
        }
    }

    /// For the holder of the deque's lock.
    pub fn set_split(&self, value: usize) {
        if self.is_fenced() { &self.fenced_split } else { &self.split }.store(value, Relaxed);
    }
}

/// Forgets the arms of a thread that has forked a process: their thieves are not in the child.
pub fn forget_arms() {
    Local::with(|local| {
        local.head.store(ptr::null_mut(), Relaxed);
        local.set_split(CLOSED);
    });
}

/// Checks that calls which set thread-local state around user code end in the reverse of the order
/// in which they began. A stackful coroutine can end them in any order; the guard of the first that
/// ends too early aborts the process.
pub struct Nested(usize, *const Frame);

impl Nested {
    #[inline]
    pub fn enter() -> Self {
        Self(DEPTH.with(|depth| depth.replace(depth.get() + 1)), Local::head())
    }
}

impl Drop for Nested {
    #[inline]
    fn drop(&mut self) {
        let (depth, head) = (DEPTH.with(|depth| depth.replace(self.0)), Local::head());
        // A forked child has forgotten its arms.
        if depth != self.0 + 1 || head != self.1 && !head.is_null() {
            out_of_order();
        }
    }
}

#[cold]
pub extern "C" fn out_of_order() -> ! {
    abort_with("parallel calls ended out of order: a coroutine is suspended in one, or one forked")
}
