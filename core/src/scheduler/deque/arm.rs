//! The fork: `join`, and `fork`, its counterpart for loops.
//!
//! The fast path links the second arm into the thread's list, runs the first arm, and unlinks the
//! second again. That costs two stores and a test before the first arm, and one store and two tests
//! after it. Everything else goes through `Host`.

use super::local::{CLOSED, Frame, Local, out_of_order};
use crate::scheduler::profile;
use crate::scheduler::sys::{Barrier, Payload, UnsafeCell, catch, graver, lose};
use crate::scheduler::tuning::FENCED_BATCH;
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::panic::resume_unwind;

/// An arm behind a `dyn` reference. Its argument says whether it moved to another thread.
pub type Erased<'a> = &'a mut (dyn FnMut(bool) + Send);

/// The slow paths of a fork, which need the rest of the scheduler. Those that run while an arm is
/// linked are `extern "C"`, so that a fault in them aborts instead of unwinding past it.
///
/// # Safety
/// `announce` returns false only while the thread's view is whole. `settle` passes the arm to
/// [`Owner::settle`](super::Owner::settle), and returns true exactly if that gave a latch, once
/// the latch is done.
pub unsafe trait Host {
    /// An arm was linked at a closed split point. Returns whether it may stay linked.
    extern "C" fn announce() -> bool;

    /// An arm was unlinked at or above the split point. Returns whether it was stolen.
    extern "C" fn settle(frame: *const Frame) -> bool;

    /// Runs a `join` whose arm could not stay linked. `site` is the name of its first arm's type.
    fn join_unlinked(site: &'static str, a: Erased<'_>, b: Erased<'_>) -> Result<(), Payload>;
}

/// Runs both arms, the second perhaps on another thread. Each is told whether it moved.
///
/// Kept out of line so that a recursive caller stays small enough to be inlined here instead: its
/// base case then costs no call.
#[inline(never)]
pub fn join<H: Host, RA: Send, RB: Send>(
    a: impl FnOnce(bool) -> RA + Send,
    b: impl FnOnce(bool) -> RB + Send,
) -> (RA, RB) {
    let arm = Arm::new(b, |b, stolen| b(stolen));
    // SAFETY: `arm` does not move, and every path from a successful `link` unlinks it before it
    // returns or unwinds. Its input is taken only if nobody ran it, and its result only if so.
    unsafe {
        let a = match Frame::link(arm.frame()) {
            true => a,
            false => match link_at_split::<H, _>(a) {
                (true, a) => a,
                (false, a) => return join_unlinked::<H, _, _>(a, arm.take_input()),
            },
        };
        let first = match catch(|| a(false)) {
            Ok(first) => first,
            Err(payload) => arm.finish_and_resume::<H>(payload),
        };
        if unlink::<H>(arm.frame()) {
            return pair(first, arm.take_result());
        }
        let b = arm.take_input();
        // Unwinding through a result whose destructor panics would abort.
        if needs_drop::<RA>() { pair(first, catch(|| b(false))) } else { (first, b(false)) }
    }
}

/// What became of the work that a [`fork`] left pending.
pub enum Second<T, R> {
    Untouched(T),
    Stolen(R),
}

/// Runs `first` while `pending` is on offer to thieves, who would pass it to `steal`. If `first`
/// panics, an untouched `pending` is dropped. Outside a job nothing is on offer.
#[inline(always)]
pub fn fork<H: Host, T: Send, R: Send, RA>(
    pending: T,
    steal: impl FnOnce(T) -> R + Send,
    first: impl FnOnce() -> RA,
) -> (RA, Second<T, R>) {
    let arm = Arm::new(pending, |pending, _| steal(pending));
    // SAFETY: as in `join`.
    unsafe {
        let linked = Frame::link(arm.frame()) || link_at_split::<H, ()>(()).0;
        let unlinked_at = (!linked).then(profile::open);
        let first = catch(first);
        let stolen = match unlinked_at {
            None => unlink::<H>(arm.frame()),
            Some(mark) => {
                profile::resume(mark);
                false
            }
        };
        match first {
            Ok(first) if stolen => pair(first, arm.take_result().map(Second::Stolen)),
            Ok(first) => (first, Second::Untouched(arm.take_input())),
            Err(payload) if stolen => arm.resume(payload),
            Err(payload) => lose(arm.take_input(), payload),
        }
    }
}

/// Returns false, with the arm unlinked, if the host will not have it. The first arm travels
/// through this call, so that the fast path saves no register to keep it.
///
/// # Safety
/// [`Frame::link`] has just returned false.
#[cold]
#[inline(never)]
unsafe fn link_at_split<H: Host, A>(first: A) -> (bool, A) {
    let is_open = Local::with(Local::fence_and_load_split) != CLOSED;
    let linked = is_open && !Local::with(Local::count_fork) || announce::<H>(is_open);
    if !linked {
        // SAFETY: the head is the new arm, and nobody reads the list behind a whole view.
        Local::with(|local| unsafe { local.set_head(Frame::older(Local::head())) });
    }
    (linked, first)
}

/// Announces a fork at a closed split point, or one that ends a batch of fenced forks: the thread
/// then learns whether the barrier is ready.
#[cold]
#[inline(never)]
extern "C" fn announce<H: Host>(is_open: bool) -> bool {
    if is_open {
        Barrier::count_fenced_forks(FENCED_BATCH as usize);
    }
    H::announce() || is_open
}

/// Unlinks an arm. Returns true if it was stolen, once its result is there.
///
/// # Safety
/// `frame` is an arm that this thread has linked.
#[inline(always)]
unsafe fn unlink<H: Host>(frame: *const Frame) -> bool {
    #[cold]
    #[inline(never)]
    extern "C" fn at_split<H: Host>(frame: *const Frame) -> bool {
        frame.addr() >= Local::with(Local::fence_and_load_split) && H::settle(frame)
    }
    if Local::head() != frame {
        out_of_order();
    }
    // SAFETY: the arm is live, and no older one can have been unlinked past the check above.
    let split = Local::with(|local| unsafe { local.set_head(Frame::older(frame)) });
    frame.addr() >= split && at_split::<H>(frame)
}

/// Runs a `join` that is outside any job, or that is being profiled. It erases the arms' types, so
/// that all such calls share one compiled copy of the fork.
#[cold]
#[inline(never)]
fn join_unlinked<H: Host, RA: Send, RB: Send>(
    a: impl FnOnce(bool) -> RA + Send,
    b: impl FnOnce(bool) -> RB + Send,
) -> (RA, RB) {
    let site = std::any::type_name_of_val(&a);
    let (mut a, mut b, mut first, mut second) = (Some(a), Some(b), None, None);
    let mut run_a = |moved| first = a.take().map(|a| a(moved));
    match H::join_unlinked(site, &mut run_a, &mut |moved| second = b.take().map(|b| b(moved))) {
        Ok(()) => first.zip(second).expect("both arms ran"),
        Err(payload) => lose((first, second), payload),
    }
}

#[inline(always)]
fn pair<RA, RB>(first: RA, second: Result<RB, Payload>) -> (RA, RB) {
    match second {
        Ok(second) => (first, second),
        Err(payload) => lose(first, payload),
    }
}

/// Pending work in its owner's stack frame.
#[repr(C)]
struct Arm<T, S, R> {
    frame: Frame,
    work: UnsafeCell<ManuallyDrop<(T, S)>>,
    result: UnsafeCell<MaybeUninit<Result<R, Payload>>>,
}

impl<T: Send, S: FnOnce(T, bool) -> R + Send, R: Send> Arm<T, S, R> {
    #[inline(always)]
    fn new(input: T, run: S) -> Self {
        Self {
            frame: Frame::new(Self::run),
            work: UnsafeCell::new(ManuallyDrop::new((input, run))),
            result: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    #[inline(always)]
    fn frame(&self) -> *const Frame {
        std::ptr::from_ref(self).cast()
    }

    /// # Safety
    /// `frame` heads a live `Self` whose work this thread alone has the right to take.
    unsafe fn run(frame: *const Frame, stolen: bool) {
        // SAFETY: the caller's contract; `Self` is `repr(C)` and starts with its frame.
        unsafe {
            let arm = &*frame.cast::<Self>();
            let (input, run) = arm.work.with_mut(|work| ManuallyDrop::take(&mut *work));
            let result = catch(|| run(input, stolen));
            arm.result.with_mut(|slot| slot.write(MaybeUninit::new(result)));
        }
    }

    /// # Safety
    /// The arm is unlinked and was not run. Call once.
    #[inline(always)]
    unsafe fn take_input(&self) -> T {
        // SAFETY: the caller's contract.
        self.work.with_mut(|work| unsafe { ManuallyDrop::take(&mut *work) }).0
    }

    /// # Safety
    /// The arm has been run to its end. Call once.
    #[inline(always)]
    unsafe fn take_result(&self) -> Result<R, Payload> {
        // SAFETY: the caller's contract.
        self.result.with(|slot| unsafe { (*slot).assume_init_read() })
    }

    /// Sees the second arm to its end after the first has panicked.
    ///
    /// # Safety
    /// As for `unlink`.
    #[cold]
    #[inline(never)]
    unsafe fn finish_and_resume<H: Host>(&self, payload: Payload) -> ! {
        // SAFETY: an arm that was not stolen is ours to run; either way its result is then there.
        unsafe {
            if !unlink::<H>(self.frame()) {
                Self::run(self.frame(), false);
            }
            self.resume(payload)
        }
    }

    /// Goes on with the first arm's panic, and drops what the second has made.
    ///
    /// # Safety
    /// As for `take_result`.
    #[cold]
    #[inline(never)]
    unsafe fn resume(&self, first: Payload) -> ! {
        // SAFETY: the caller's contract.
        match unsafe { self.take_result() } {
            Ok(result) => lose(result, first),
            Err(second) => resume_unwind(graver(first, second)),
        }
    }
}
