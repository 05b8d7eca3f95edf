//! The driver's calls into the scheduler, compiled once for all loops.
//!
//! A loop forks once for each block, so an indirect call costs it little. Generic forks, each with
//! its own code for catching panics, would be most of what a program's loops compile to.

use super::position::{Position, Signals};
use crate::scheduler::{self, Second, Site, cancel::Watch};
use std::mem::forget;
use std::sync::atomic::AtomicBool;

/// Stands where a value that goes through an erased call is taken from its slot.
#[cold]
pub(super) fn gone() -> ! {
    unreachable!("a slot is emptied once, or by a panic")
}

/// A closure that is called by reference. Unlike `dyn FnMut`, it needs no code for a call by value.
pub(crate) trait Call<A> {
    fn call(&mut self, argument: A);
}

impl<A, F: FnMut(A)> Call<A> for F {
    #[inline]
    fn call(&mut self, argument: A) {
        self(argument);
    }
}

type Whole<'a> = &'a mut (dyn for<'p, 'q> Call<&'p Position<'q>> + Send);

/// Runs a whole loop as a job. Without a [`Pace`](super::Pace), it takes a site to wake helpers early.
pub(crate) fn enter(site: Option<Site>, whole: Whole<'_>) {
    if scheduler::is_in_plain_job() { run_whole(None, whole) } else { enter_pool(site, whole) }
}

#[inline(never)]
fn enter_pool(site: Option<Site>, whole: Whole<'_>) {
    scheduler::enter(site, |watch| run_whole(watch, whole));
}

#[inline(never)]
fn run_whole(watch: Option<&Watch>, whole: Whole<'_>) {
    let abandoned = AtomicBool::new(false);
    let root = Position::root(Signals { abandoned: &abandoned, watch });
    whole.call(&root);
    // Items have been skipped, so there is no result.
    assert!(!root.is_abandoned(), "a parallel iterator's plumbing swallowed a panic");
}

/// Calls `first(true)` while thieves may call `second(true)`.
///
/// After a panic in one, the other is called with `false` and must drop what it holds. A second
/// panic is caught there, which during unwinding would abort.
#[inline(never)]
pub(super) fn fork(first: &mut dyn Call<bool>, second: &mut (dyn Call<bool> + Send)) {
    let (first, second) = scheduler::fork(
        Unsettled(second),
        |second| {
            second.0.call(true);
            second
        },
        || {
            first.call(true);
            Unsettled(first)
        },
    );
    let (Second::Untouched(second) | Second::Stolen(second)) = second;
    forget((first, second));
}

/// An arm that is told to drop what it holds when this is dropped.
struct Unsettled<'a, F: Call<bool> + ?Sized>(&'a mut F);

impl<F: Call<bool> + ?Sized> Drop for Unsettled<'_, F> {
    fn drop(&mut self) {
        self.0.call(false);
    }
}
