//! The fork: two stores and a test before the first arm, one store and a test after it.

use super::entry::{Site, enter_erased};
use super::frames::{Frame, Local, out_of_order};
use super::sync::UnsafeCell;
use super::thread::Thread;
use super::trace;
use super::unwind::{Payload, catch, discard, graver};
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::panic::resume_unwind;

/// Runs both arms, the second perhaps on another thread. Each is told whether it moved.
///
/// Kept out of line so that a recursive caller stays small enough to be inlined here instead: its
/// base case then costs no call.
#[inline(never)]
pub(crate) fn join<A, B, RA, RB>(a: A, b: B) -> (RA, RB)
where
    A: FnOnce(bool) -> RA + Send,
    B: FnOnce(bool) -> RB + Send,
    RA: Send,
    RB: Send,
{
    let arm = Arm::new(b, |b: B, stolen| b(stolen));
    // SAFETY: `arm` does not move, and every path from a successful `link` unlinks it before it
    // returns or unwinds. Its input is taken only if nobody ran it, and its result only if so.
    unsafe {
        if !link(arm.frame()) {
            return join_from_outside(a, arm.take_input());
        }
        let first = match catch(|| a(false)) {
            Ok(first) => first,
            Err(payload) => arm.finish_and_resume(payload),
        };
        if unlink(arm.frame()) {
            return pair(first, arm.take_result());
        }
        let b = arm.take_input();
        // Unwinding through a result whose destructor panics would abort.
        if needs_drop::<RA>() { pair(first, catch(|| b(false))) } else { (first, b(false)) }
    }
}

/// What became of the work that a [`fork`] left pending.
pub(crate) enum Second<T, R> {
    Untouched(T),
    Stolen(R),
}

/// Runs `first` while `pending` is on offer to thieves, who would pass it to `steal`. If `first`
/// panics, an untouched `pending` is dropped. Outside a job nothing is on offer.
#[inline(always)]
pub(crate) fn fork<T: Send, R: Send, RA>(
    pending: T,
    steal: impl FnOnce(T) -> R + Send,
    first: impl FnOnce() -> RA,
) -> (RA, Second<T, R>) {
    let arm = Arm::new(pending, |pending, _| steal(pending));
    // SAFETY: as in `join`.
    unsafe {
        let unlinked_at = if link(arm.frame()) { None } else { Some(trace::open()) };
        let first = catch(first);
        let stolen = match unlinked_at {
            None => unlink(arm.frame()),
            Some(mark) => {
                trace::resume(mark);
                false
            }
        };
        match first {
            Ok(first) if stolen => pair(first, arm.take_result().map(Second::Stolen)),
            Ok(first) => (first, Second::Untouched(arm.take_input())),
            Err(payload) if stolen => lose_result(arm.take_result(), payload),
            Err(payload) => lose(arm.take_input(), payload),
        }
    }
}

/// Links an arm. Returns false, with the arm unlinked, if the thread is not inside a job or
/// is being measured.
///
/// # Safety
/// The arm was made just now on this thread and stays in place until `unlink`.
#[inline(always)]
unsafe fn link(frame: *const Frame) -> bool {
    // SAFETY: the caller's contract.
    Local::with(|local| unsafe { local.set_head(frame) != 0 || link_at_gate(frame) })
}

/// Unlinks the newest arm. Returns true if it was stolen, once its result is there.
///
/// # Safety
/// `frame` is an arm that this thread has linked.
#[inline(always)]
unsafe fn unlink(frame: *const Frame) -> bool {
    let gate = Local::with(|local| {
        if local.head() != frame {
            out_of_order();
        }
        // SAFETY: the arm is live, and no older one can have been unlinked past the check above.
        unsafe { local.set_head((*frame).older.with(|older| *older)) }
    });
    frame.addr() >= gate && unlink_at_gate(frame)
}

// The slow paths are `extern "C"` so that a fault in them aborts instead of unwinding past an arm.

#[cold]
#[inline(never)]
unsafe extern "C" fn link_at_gate(frame: *const Frame) -> bool {
    #[inline(never)]
    unsafe extern "C" fn under_lock(frame: *const Frame) -> bool {
        !trace::is_on() && Thread::with_inside(Thread::announce_fork).is_some() || {
            // SAFETY: nobody reads the list of a thread that is outside or measured, and `frame` is its head.
            Local::with(|local| unsafe { local.set_head((*frame).older.with(|older| *older)) });
            false
        }
    }
    // SAFETY: `link` has just made `frame` the head.
    Local::with(Local::fence_and_load_gate) != 0 || unsafe { under_lock(frame) }
}

#[cold]
#[inline(never)]
extern "C" fn unlink_at_gate(frame: *const Frame) -> bool {
    #[inline(never)]
    extern "C" fn under_lock(frame: *const Frame) -> bool {
        Thread::with_inside(|thread| thread.settle(frame))
            .expect("a forked process cannot finish a join that its parent began")
    }
    frame.addr() >= Local::with(Local::fence_and_load_gate) && under_lock(frame)
}

/// The outermost `join` of a thread, or a measured one. It shares one copy of the fork with all others of its kind.
#[cold]
#[inline(never)]
fn join_from_outside<RA: Send, RB: Send>(
    a: impl FnOnce(bool) -> RA + Send,
    b: impl FnOnce(bool) -> RB + Send,
) -> (RA, RB) {
    type Erased<'a> = &'a mut (dyn FnMut(bool) + Send);

    fn join_erased(site: Site, a: Erased<'_>, b: Erased<'_>) -> Result<(), Payload> {
        if trace::is_on() {
            return trace::region(|| {
                let mark = trace::open();
                let first = catch(|| a(false));
                trace::resume(mark);
                match (first, catch(|| b(false))) {
                    (Err(first), Err(second)) => Err(graver(first, second)),
                    (first, second) => first.and(second),
                }
            });
        }
        catch(|| {
            enter_erased(Some(site), &mut |moved| {
                join(|_| a(moved), |stolen| b(moved || stolen));
            });
        })
    }

    let (mut a, mut b, mut first, mut second) = (Some(a), Some(b), None, None);
    let outcome =
        join_erased(Site::of(&a), &mut |moved| first = a.take().map(|a| a(moved)), &mut |moved| {
            second = b.take().map(|b| b(moved))
        });
    match outcome {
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

/// Drops what a panic made useless, then lets that panic go on.
#[cold]
#[inline(never)]
fn lose<T>(value: T, payload: Payload) -> ! {
    discard(value);
    resume_unwind(payload)
}

#[cold]
fn lose_result<R>(second: Result<R, Payload>, first: Payload) -> ! {
    match second {
        Ok(result) => lose(result, first),
        Err(second) => resume_unwind(graver(first, second)),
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
            frame: Frame { older: UnsafeCell::new(Local::with(Local::head)), run: Self::run },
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
    unsafe fn finish_and_resume(&self, payload: Payload) -> ! {
        // SAFETY: an arm that was not stolen is ours to run; either way its result is then there.
        unsafe {
            if !unlink(self.frame()) {
                Self::run(self.frame(), false);
            }
            lose_result(self.take_result(), payload)
        }
    }
}
