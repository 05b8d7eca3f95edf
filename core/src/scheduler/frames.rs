//! A thread's list of pending `join` arms, and how other threads get to see it.
//!
//! Arms live in their `join`'s stack frame, linked from a thread-local ([`Local`]) that only the
//! owner writes. *Showing* an arm copies its address into [`Frames`], under the member's lock;
//! thieves take only shown arms. The *gate* sends the owner to that lock: it is zero when a thief
//! wants attention, and otherwise the lowest address of a shown arm, so that leaving a shown arm
//! meets the lock too.
//!
//! The invariant behind every `unsafe` block here: an arm that is reachable from the list, read
//! by its owner or after a barrier that followed the closing of the gate, cannot be left without
//! taking the lock.

use super::barrier::Barrier;
use super::clock::Moment;
use super::lineage::{Hold, Lineage, Marks, Node};
use super::parker::Parker;
use super::sync::{
    Acquire, Arc, AtomicBool, AtomicPtr, AtomicUsize, MODELLED, Relaxed, Release, SeqCst,
    UnsafeCell, const_thread_local, fence,
};
use super::unwind::abort_with;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::compiler_fence;

const CLOSED: usize = 0;
const WIDE_OPEN: usize = usize::MAX;

/// The part of a pending arm that is not generic.
#[repr(C)]
pub(super) struct Frame {
    pub(super) older: UnsafeCell<*const Frame>,
    /// Runs the arm and stores its result or panic beside it. The flag says that it was stolen.
    pub(super) run: unsafe fn(*const Frame, bool),
}

/// What a fork touches.
pub(super) struct Local {
    head: AtomicPtr<Frame>,
    gate: AtomicUsize,
    /// The gate under [`Barrier::Fence`]. `gate` then stays closed, so the inlined code is the same.
    fenced_gate: AtomicUsize,
    fenced: AtomicBool,
}

const_thread_local! {
    static LOCAL: Local = Local {
        head: AtomicPtr::new(ptr::null_mut()),
        gate: AtomicUsize::new(CLOSED),
        fenced_gate: AtomicUsize::new(CLOSED),
        fenced: AtomicBool::new(false),
    };
}

const_thread_local! {
    /// How many [`Nested`] guards this thread has.
    static DEPTH: Cell<usize> = Cell::new(0);
}

const_thread_local! {
    /// Whether this thread has begun to end, so that no view may name its `Local` again.
    static ENDING: Cell<bool> = Cell::new(false);
}

/// Guards state that is pushed on a thread round user code. A stackful coroutine can leave such
/// calls in any order; the first that is left too early ends the process.
pub(super) struct Nested(usize, *const Frame);

impl Nested {
    #[inline]
    pub(super) fn enter() -> Self {
        Self(DEPTH.with(|depth| depth.replace(depth.get() + 1)), Local::with(Local::head))
    }
}

impl Drop for Nested {
    #[inline]
    fn drop(&mut self) {
        // A forked child has forgotten its arms.
        let head = Local::with(Local::head);
        if DEPTH.with(|depth| depth.replace(self.0)) != self.0 + 1
            || head != self.1 && !head.is_null()
        {
            out_of_order();
        }
    }
}

#[cold]
pub(super) extern "C" fn out_of_order() -> ! {
    abort_with(
        "a parallel call ended before one that began inside it, as after a fork() or when a \
         coroutine is suspended there",
    )
}

/// From now on this thread shows each arm as it links it.
pub(super) fn thread_is_ending() {
    ENDING.with(|ending| ending.set(true));
}

impl Local {
    #[inline(always)]
    pub(super) fn with<R>(f: impl FnOnce(&Self) -> R) -> R {
        LOCAL.with(f)
    }

    #[inline(always)]
    pub(super) fn head(&self) -> *const Frame {
        self.head.load(Relaxed)
    }

    /// Makes `frame` the newest pending arm and returns the gate.
    ///
    /// # Safety
    /// `frame` is null or live, as is every older one, and stays so until it is unlinked.
    #[inline(always)]
    pub(super) unsafe fn set_head(&self, frame: *const Frame) -> usize {
        // Pairs with the Acquire in `Frames::show`.
        self.head.store(frame.cast_mut(), Release);
        // With the thief's process barrier this is a full fence: either the thief sees the new
        // head or this thread sees the closed gate.
        compiler_fence(SeqCst);
        if MODELLED && !self.fenced.load(Relaxed) {
            // Loom has no process barrier; this is the fence that one would run here.
            fence(SeqCst);
        }
        // Nothing is read on the strength of this value: a shown arm is settled under the lock.
        self.gate.load(Relaxed)
    }

    /// The gate under [`Barrier::Fence`], after a link or an unlink.
    #[inline(always)]
    pub(super) fn fence_and_load_gate(&self) -> usize {
        if self.fenced.load(Relaxed) {
            // Pairs with the fence in `Barrier::issue`.
            fence(SeqCst);
        }
        self.fenced_gate.load(Relaxed)
    }

    /// Forgets the arms of a thread that has forked a process: their thieves are not in the child.
    #[cfg(all(unix, not(any(miri, nearfork_loom))))]
    pub(super) fn clear(&self) {
        self.head.store(ptr::null_mut(), Relaxed);
        self.set_gate(CLOSED);
    }

    pub(super) fn use_barrier(&self, barrier: Barrier) {
        self.fenced.store(barrier == Barrier::Fence, Relaxed);
    }

    /// Only the holder of the member's lock may call this.
    fn set_gate(&self, value: usize) {
        let gate = if self.fenced.load(Relaxed) { &self.fenced_gate } else { &self.gate };
        gate.store(value, Relaxed);
    }
}

/// How much of the list other threads can see.
#[derive(Clone, Copy)]
enum View {
    /// Every pending arm is shown, and the gate is closed: the next fork will announce itself.
    Whole,
    /// The owner forks freely; it may have arms that are not shown.
    Partial(*const Local),
    /// As `Partial`, but a thief has closed the gate and awaits an answer.
    Asked(*const Local, Moment),
}

struct Shown {
    frame: *const Frame,
    /// The lowest address among this and the older arms of its segment.
    floor: usize,
    since: Moment,
    /// Whether a thief showed it, behind a barrier.
    forced: bool,
    /// What the owner must wait for, once the arm is stolen.
    thief: Option<Arc<Node>>,
}

/// The arms forked by one job. A thread starts a segment for each job that it takes.
struct Segment {
    lineage: Lineage,
    /// Those of its lineage and of all outer segments'.
    marks: Marks,
    /// Inside `sequential`: arms are never shown.
    private: bool,
    /// Where its arms start in `shown`.
    start: usize,
    /// Its oldest arm that is not stolen.
    next: usize,
    outer_head: *const Frame,
}

/// A request for attention. It names the request, so that a barrier covers only earlier ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ticket(u64);

/// An arm that this thread has stolen. Its owner waits until the hold is dropped.
pub(super) struct StolenArm {
    frame: *const Frame,
    hold: Hold,
    forced: bool,
}

impl StolenArm {
    pub(super) fn node(&self) -> &Arc<Node> {
        self.hold.node()
    }

    /// Whether it was taken without its owner's help.
    pub(super) fn was_forced(&self) -> bool {
        self.forced
    }

    pub(super) fn run(self) -> Hold {
        // SAFETY: the arm was taken once, under the lock, and its owner stays in its `join` for as
        // long as the hold lives.
        unsafe { ((*self.frame).run)(self.frame, true) };
        self.hold
    }
}

/// The shown arms of one thread. Methods that take a `Local` are for the owner alone.
pub(super) struct Frames {
    view: View,
    ticket: Ticket,
    shown: Vec<Shown>,
    segments: Vec<Segment>,
    available: usize,
}

// SAFETY: arms are Send. A `Local` is Sync, and is named only by a view that is not `Whole`; a
// thread makes its view whole before it leaves its outermost job, and keeps it so once it is ending.
unsafe impl Send for Frames {}

impl Default for Frames {
    fn default() -> Self {
        let base = Segment {
            lineage: None,
            marks: Marks::default(),
            private: false,
            start: 0,
            next: 0,
            outer_head: ptr::null(),
        };
        Self {
            view: View::Whole,
            ticket: Ticket(0),
            shown: Vec::with_capacity(16),
            segments: vec![base],
            available: 0,
        }
    }
}

impl Frames {
    fn segment(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    fn newest_shown(&self) -> Option<&Shown> {
        self.shown[self.segment().start..].last()
    }

    /// The node that the owner is working for now.
    pub(super) fn working_for(&self) -> Option<&Node> {
        self.segment().lineage.as_deref()
    }

    /// Those of every node that the owner's arms may belong to.
    pub(super) fn marks(&self) -> Marks {
        self.segment().marks
    }

    /// Whether the owner is inside no job that it took, and no `join`.
    pub(super) fn is_at_rest(&self, local: &Local) -> bool {
        self.segments.len() == 1 && local.head().is_null()
    }

    pub(super) fn has_available(&self) -> bool {
        self.available > 0
    }

    /// Whether the owner may have arms that are not shown.
    pub(super) fn is_partial(&self) -> bool {
        !matches!(self.view, View::Whole)
    }

    /// Shows the arms of the current segment that are not shown yet.
    ///
    /// # Safety
    /// The caller is the owner or, if `forced`, has issued a barrier since the gate was last closed.
    unsafe fn show(&mut self, local: &Local, forced: bool) {
        // SAFETY: by the module's invariant a shown or listed arm is live while we hold the lock.
        let older = |frame: *const Frame| unsafe { (*frame).older.with(|older| *older) };
        let (newest, mut floor) = match self.newest_shown() {
            Some(shown) => (shown.frame, shown.floor),
            None => (ptr::null(), WIDE_OPEN),
        };
        // Pairs with the Release in `set_head`.
        let mut frame = local.head.load(Acquire).cast_const();
        // The owner may have unlinked the newest shown arm and be waiting for the lock.
        if frame == newest || !newest.is_null() && frame == older(newest) {
            return;
        }
        let (first, since) = (self.shown.len(), Moment::now());
        while frame != newest {
            self.shown.push(Shown { frame, floor, since, forced, thief: None });
            frame = older(frame);
        }
        self.shown[first..].reverse();
        for shown in &mut self.shown[first..] {
            floor = floor.min(shown.frame.addr());
            shown.floor = floor;
        }
        self.available += self.shown.len() - first;
    }

    /// Shows every arm and leaves the gate closed. The owner does this before it stops forking.
    pub(super) fn show_all(&mut self, local: &Local) {
        if !self.segment().private {
            // SAFETY: the caller is the owner.
            unsafe { self.show(local, false) };
        }
        local.set_gate(CLOSED);
        self.view = View::Whole;
    }

    /// Shows every arm and opens the gate. Returns what `open` does.
    pub(super) fn answer(&mut self, local: &Local) -> bool {
        if !self.segment().private {
            // SAFETY: the caller is the owner.
            unsafe { self.show(local, false) };
        }
        self.open(local)
    }

    /// Opens the gate. Returns whether the view was whole, in which case threads may have gone to
    /// sleep on the strength of that.
    pub(super) fn open(&mut self, local: &Local) -> bool {
        if Barrier::was_refused() {
            local.set_gate(CLOSED);
            local.use_barrier(Barrier::Fence);
        }
        if self.segment().private {
            local.set_gate(WIDE_OPEN);
            return false;
        }
        if ENDING.with(Cell::get) {
            self.show_all(local);
            return true;
        }
        local.set_gate(self.newest_shown().map_or(WIDE_OPEN, |shown| shown.floor));
        matches!(std::mem::replace(&mut self.view, View::Partial(local)), View::Whole)
    }

    /// Settles an arm that the owner has just unlinked. Returns what to wait for if it was stolen.
    pub(super) fn settle(&mut self, local: &Local, frame: *const Frame) -> Option<Arc<Node>> {
        let mut thief = None;
        if self.newest_shown().is_some_and(|shown| shown.frame == frame) {
            thief = self.shown.pop()?.thief;
            let segment = self.segments.last_mut()?;
            segment.next = segment.next.min(self.shown.len());
            self.available -= usize::from(thief.is_none());
        }
        if self.is_partial() || self.segment().private {
            self.answer(local);
        }
        thief
    }

    /// Starts a segment for a job of another lineage.
    pub(super) fn begin_segment(&mut self, local: &Local, lineage: Lineage, private: bool) {
        self.show_all(local);
        let (start, outer_head) = (self.shown.len(), local.head());
        let marks = self.marks().with(Marks::of(lineage.as_deref()));
        self.segments.push(Segment { lineage, marks, private, start, next: start, outer_head });
        // SAFETY: null needs no frame.
        unsafe { local.set_head(ptr::null()) };
    }

    /// Ends the newest segment. Every `join` inside it has returned.
    pub(super) fn end_segment(&mut self, local: &Local) {
        self.show_all(local);
        if let Some(segment) = self.segments.pop() {
            // SAFETY: the `join`s of the outer segment are further down this stack.
            unsafe { local.set_head(segment.outer_head) };
        }
    }

    /// Closes the gate of an owner that may have more to show. Returns the request, new or
    /// standing, and when it was made.
    pub(super) fn ask(&mut self) -> Option<(Ticket, Moment)> {
        if let View::Partial(local) = self.view {
            // SAFETY: a thread whose view is not whole is alive.
            unsafe { &*local }.set_gate(CLOSED);
            self.ticket.0 += 1;
            self.view = View::Asked(local, Moment::now());
        }
        match self.view {
            View::Asked(_, since) => Some((self.ticket, since)),
            _ => None,
        }
    }

    /// Shows the arms of an owner that never answered a request.
    fn sweep(&mut self, ticket: Ticket, issued: bool) {
        let View::Asked(local, _) = self.view else { return };
        // SAFETY: the owner is alive, since its view is not whole.
        let local = unsafe { &*local };
        // It changes only under the lock, and never while a request stands.
        let fenced = local.fenced.load(Relaxed);
        if ticket != self.ticket || !(issued || fenced) {
            return;
        }
        // SAFETY: the gate has been closed since the ticket was given, and `sweep_all` has since
        // issued the barrier, or the fence that pairs with a fenced owner's.
        unsafe { self.show(local, true) };
        self.view = View::Whole;
    }

    /// Issues one barrier, then hands each silent owner to `visit` with the sweep to apply to
    /// that owner's frames.
    pub(super) fn sweep_all<V>(
        barrier: Barrier,
        silent: &[(V, Ticket)],
        visit: impl Fn(&V, &dyn Fn(&mut Self)),
    ) {
        let issued = barrier.issue();
        for (owner, ticket) in silent {
            visit(owner, &|frames| frames.sweep(*ticket, issued));
        }
    }

    /// The oldest segment that `wanted` accepts and that has an arm to steal, and when that arm
    /// was shown.
    pub(super) fn oldest(&self, wanted: impl Fn(Option<&Node>) -> bool) -> Option<(usize, Moment)> {
        let (mut end, mut unseen, mut found) = (self.shown.len(), self.available, None);
        for (index, segment) in self.segments.iter().enumerate().rev() {
            if unseen == 0 {
                break;
            }
            if segment.next < end && wanted(segment.lineage.as_deref()) {
                found = Some((index, self.shown[segment.next].since));
            }
            unseen -= end - segment.next;
            end = segment.start;
        }
        found
    }

    pub(super) fn lineage_of(&self, segment: usize) -> Option<&Node> {
        self.segments[segment].lineage.as_deref()
    }

    /// Steals the arm that `oldest` found, under the same lock.
    pub(super) fn steal(&mut self, segment: usize, owner: &Arc<Parker>) -> StolenArm {
        let segment = &mut self.segments[segment];
        let shown = &mut self.shown[segment.next];
        let hold = Hold::new(&Node::new(segment.lineage.clone(), Arc::clone(owner)));
        shown.thief = Some(Arc::clone(hold.node()));
        segment.next += 1;
        self.available -= 1;
        StolenArm { frame: shown.frame, hold, forced: shown.forced }
    }
}
