//! Forks, and the slow paths that tie them to a pool.

use super::enter::{Site, enter_erased};
use crate::scheduler::deque::{self, Erased, Frame, Host, Second, join};
use crate::scheduler::profile;
use crate::scheduler::sys::{Payload, catch, clock, graver};
use crate::scheduler::tuning::{SHARES_DIFFER, WORTH_A_WAKE};
use crate::scheduler::worker::{Context, wait};

/// Runs `first` while `pending` is on offer to thieves, who would pass it to `steal`. If `first`
/// panics, an untouched `pending` is dropped. Outside a job nothing is on offer.
#[inline(always)]
pub fn fork<T: Send, R: Send, RA>(
    pending: T,
    steal: impl FnOnce(T) -> R + Send,
    first: impl FnOnce() -> RA,
) -> (RA, Second<T, R>) {
    deque::fork::<Pools, _, _, _>(pending, steal, first)
}

/// Tells the pool that the running job expects about that many more nanoseconds of work, and calls
/// for help if that repays a wake. Returns whether it does.
#[inline]
pub fn expect_work(nanos: u64) -> bool {
    fn call_for_help(cx: &Context, nanos: u64) {
        cx.announce_fork();
        cx.call_for_help(nanos);
        clock::calibrate();
    }
    let share =
        || Context::with_inside(|cx| (!cx.is_sequential()).then(|| call_for_help(cx, nanos)));
    (nanos >= WORTH_A_WAKE).then(share).is_some()
}

/// Publishes the running job's pending arms, which spares thieves a barrier if a long leaf follows.
pub fn offer_arms() {
    if Pools::announce() {
        Context::with_inside(Context::publish_all);
    }
}

/// The host of every fork.
pub struct Pools;

// SAFETY: a thread's view is whole outside a job, and while it is measured, which is always in a
// private segment. `wait` returns only once the latch is done.
unsafe impl Host for Pools {
    #[inline(never)]
    extern "C" fn announce() -> bool {
        // A measurement needs the split point closed.
        !profile::is_on() && Context::with_inside(Context::announce_fork).is_some()
    }

    #[inline(never)]
    extern "C" fn settle(frame: *const Frame) -> bool {
        let settle = |cx: &Context| {
            let thief = cx.settle(frame);
            // The next fork will announce itself, and make room for the caller.
            if cx.presence.step() {
                cx.publish_all();
            }
            let Some((latch, team)) = thief else { return false };
            if team.size > 0 {
                // To take the last items of a dealt share would cost more than it saves.
                clock::spin_for(SHARES_DIFFER, || latch.is_done());
            }
            wait(cx, &latch, &|| latch.is_done());
            true
        };
        Context::with_inside(settle).unwrap_or_else(|| deque::out_of_order())
    }

    fn join_unlinked(site: &'static str, a: Erased<'_>, b: Erased<'_>) -> Result<(), Payload> {
        if !profile::is_on() {
            let both = &mut |moved| _ = join::<Self, _, _>(|_| a(moved), |it| b(moved || it));
            return catch(|| enter_erased(Some(Site(site.as_ptr().addr())), both));
        }
        profile::region(|| {
            let mark = profile::open();
            let first = catch(|| a(false));
            profile::resume(mark);
            match (first, catch(|| b(false))) {
                (Err(first), Err(second)) => Err(graver(first, second)),
                (first, second) => first.and(second),
            }
        })
    }
}
