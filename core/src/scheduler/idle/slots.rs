//! The *n* slots of a pool. A thread holds one while it runs jobs, and its number is the thread's
//! index.
//!
//! A caller takes a free slot, and gives it back, without the lock of `Idle`. Every other change of
//! holder is made under that lock.

use crate::scheduler::shared::layout::UNKNOWN;
use crate::scheduler::sys::threads::{self, Activity};
use crate::scheduler::sys::{
    AtomicUsize, MODELLED, Moment, Relaxed, SeqCst, clock::SharedMoment, fence, store_if_changed,
    unmodelled,
};
use crossbeam_utils::CachePadded;

/// What a slot says of the thread that holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Holder(usize);

const FREE: usize = 0;
/// The holder knows its index, so the slot cannot be taken from it.
const KNOWN: usize = 1;
const CALLER: usize = 2;
const THREAD_SHIFT: u32 = 2;

impl Holder {
    /// Keeps a slot for a thread of the pool that has yet to wake.
    pub const PROMISE: Self = Self(KNOWN);

    pub fn this_thread(is_caller: bool) -> Self {
        Self(threads::current_id() << THREAD_SHIFT | if is_caller { CALLER } else { 0 })
    }

    /// The same thread, once it has been told its index.
    pub fn knowing(self, knows: bool) -> Self {
        Self(self.0 | usize::from(knows))
    }

    pub fn thread(self) -> usize {
        self.0 >> THREAD_SHIFT
    }

    pub fn is_caller(self) -> bool {
        self.0 & CALLER != 0
    }

    /// Whether it is a worker or a spare.
    #[inline]
    fn is_staff(self) -> bool {
        self.0 != FREE && !self.is_caller()
    }
}

#[derive(Default)]
struct Slot {
    /// Apart from the rest, which changes far more often.
    holder: CachePadded<AtomicUsize>,
    /// Counts its holders and the jobs and forks that they pass, to tell when they are stuck.
    steps: unmodelled::AtomicUsize,
    /// Whether its holder sleeps in a wait.
    waits: unmodelled::AtomicBool,
    /// The CPU of its holder, or where that one will wake. It is a hint.
    place: unmodelled::AtomicUsize,
    /// When its holder's [turn](super::turn) began. It is a hint.
    since: SharedMoment,
    /// When a worker or a spare last passed a step in it while a caller was overdue. It is a hint.
    answered: SharedMoment,
    /// One more than the CPU of a caller that is passing it on, or zero. It is a hint.
    left_on: unmodelled::AtomicUsize,
}

pub struct Slots {
    slots: Box<[Slot]>,
    /// How many are held by workers and spares. It changes only under the lock, and is a hint
    /// outside it.
    staff: CachePadded<unmodelled::AtomicUsize>,
}

impl Slots {
    pub fn new(count: usize) -> Self {
        Self { slots: (0..count).map(|_| Slot::default()).collect(), staff: <_>::default() }
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.slots.len()
    }

    /// How many workers and spares hold.
    pub fn staff(&self) -> usize {
        self.staff.load(Relaxed)
    }

    /// Exact only after a fence.
    #[inline]
    pub fn holder(&self, slot: usize) -> Option<Holder> {
        Some(self.slots[slot].holder.load(Relaxed)).filter(|&word| word != FREE).map(Holder)
    }

    #[inline]
    pub fn is_held_by(&self, slot: usize, thread: Holder) -> bool {
        self.holder(slot).is_some_and(|it| it.knowing(true) == thread.knowing(true))
    }

    /// Exact only after a fence.
    pub fn any_is_free(&self) -> bool {
        self.all().any(|slot| self.holder(slot).is_none())
    }

    /// Those that callers hold.
    pub fn of_callers(&self) -> impl Iterator<Item = usize> {
        self.all().filter(|&slot| self.holder(slot).is_some_and(Holder::is_caller))
    }

    /// Whether a worker or a spare holds it.
    pub fn is_staffed(&self, slot: usize) -> bool {
        self.holder(slot).is_some_and(Holder::is_staff)
    }

    /// Every change of holder is this one, so each holder sees what the last wrote under its index.
    #[inline]
    fn exchange(&self, slot: usize, old: usize, new: usize) -> bool {
        let exchanged = self.slots[slot].holder.compare_exchange(old, new, SeqCst, Relaxed).is_ok();
        let change = isize::from(Holder(new).is_staff()) - isize::from(Holder(old).is_staff());
        if exchanged && change != 0 {
            self.staff.store(self.staff().wrapping_add_signed(change), Relaxed);
        }
        exchanged
    }

    #[inline]
    pub fn take(&self, slot: usize, thread: Holder) -> bool {
        self.holder(slot).is_none() && self.exchange(slot, FREE, thread.0)
    }

    /// Takes the slot from a holder that does not know its index, and so can do without.
    pub fn take_over(&self, slot: usize, thread: Holder) -> bool {
        let holder = self.holder(slot).map_or(FREE, |it| it.0);
        holder & KNOWN == 0 && self.exchange(slot, holder, thread.0)
    }

    /// Returns false if the slot is not `from`'s.
    #[inline]
    pub fn pass(&self, slot: usize, from: Holder, to: Holder) -> bool {
        self.exchange(slot, from.0, to.0)
    }

    /// Frees the slot, unless it was taken over. A SeqCst load may follow as if after a fence.
    #[inline]
    pub fn release(&self, slot: usize, from: Holder) {
        self.step(slot);
        self.exchange(slot, from.0, FREE);
        if MODELLED {
            // Loom takes SeqCst accesses for weaker than they are.
            fence(SeqCst);
        }
    }

    #[inline]
    pub fn step(&self, slot: usize) {
        let steps = &self.slots[slot].steps;
        steps.store(steps.load(Relaxed).wrapping_add(1), Relaxed);
    }

    pub fn note_answer(&self, slot: usize) {
        self.slots[slot].answered.set(Moment::now());
    }

    /// Whether a worker or a spare holds it, and one has passed a step in it for an overdue caller since then.
    pub fn is_lively(&self, slot: usize, since: Moment) -> bool {
        let (now, answered) = (Moment::now(), self.slots[slot].answered.get());
        self.is_staffed(slot) && now.nanos_since_any(answered) < now.nanos_since_any(since)
    }

    pub fn steps(&self, slot: usize) -> usize {
        self.slots[slot].steps.load(Relaxed)
    }

    #[inline]
    pub fn set_place(&self, slot: usize, cpu: usize) {
        store_if_changed!(self.slots[slot].place, cpu);
    }

    pub fn place(&self, slot: usize) -> usize {
        self.slots[slot].place.load(Relaxed)
    }

    #[inline]
    pub fn set_since(&self, slot: usize, since: Moment) {
        self.slots[slot].since.set(since);
    }

    /// For how many nanoseconds the turns in these slots have lasted. A free one counts with its last.
    pub fn turns(&self, slots: impl Iterator<Item = usize>) -> impl Iterator<Item = u64> {
        let now = Moment::now();
        slots.map(move |slot| now.nanos_since_any(self.slots[slot].since.get()))
    }

    /// Whether a worker or a spare holds a slot, and is not known to be on this CPU.
    pub fn has_staff_beside(&self, cpu: usize) -> bool {
        let is_beside = |slot| cpu == UNKNOWN || self.place(slot) != cpu;
        self.staff() > 0 && self.all().any(|slot| self.is_staffed(slot) && is_beside(slot))
    }

    /// Notes the CPU of a caller that is about to wake the slot's next holder, or that it has returned.
    pub fn set_left_on(&self, slot: usize, cpu: Option<usize>) {
        store_if_changed!(self.slots[slot].left_on, cpu.map_or(0, |cpu| cpu.wrapping_add(1)));
    }

    /// Whether the slot's last holder has yet to return from waking the next, on that CPU.
    pub fn is_being_left_on(&self, slot: usize, cpu: usize) -> bool {
        self.slots[slot].left_on.load(Relaxed).checked_sub(1) == Some(cpu)
    }

    pub fn set_waits(&self, slot: usize, waits: bool) {
        self.slots[slot].waits.store(waits, Relaxed);
    }

    /// What its holder is doing. A free slot counts as blocked: it leads nowhere by itself.
    pub fn activity(&self, slot: usize) -> Activity {
        match self.holder(slot).filter(|_| !self.slots[slot].waits.load(Relaxed)) {
            Some(Holder::PROMISE) => Activity::Running,
            Some(holder) => threads::activity(holder.thread()),
            None => Activity::Blocked,
        }
    }
}
