//! The driver's calls into the scheduler, compiled once for all loops.
//!
//! A loop forks once for each block, so an indirect call costs it little. Generic forks, each with
//! its own code for catching panics, would be most of what a program's loops compile to.

use super::position::{Position, Signals};
use crate::scheduler::{self, Second, Site, cancel::Watch};
use std::mem::forget;
use std::sync::atomic::AtomicBool;

/// A loop this short may be well into its work before its first item ends.
pub(super) const FEW_ITEMS: usize = 32;

/// Stands where a value that goes through an erased call is taken from its slot.
#[cold]
pub(super) fn gone() -> ! {
    unreachable!("a slot is emptied once, or by a panic")
}

/// Runs a whole loop, of `len` items if that is known, as a job.
pub(crate) fn enter(len: Option<usize>, site: Site, whole: &mut (dyn FnMut(&Position<'_>) + Send)) {
    if scheduler::is_in_plain_job() { run_whole(None, whole) } else { enter_pool(len, site, whole) }
}

#[inline(never)]
fn enter_pool(len: Option<usize>, site: Site, whole: &mut (dyn FnMut(&Position<'_>) + Send)) {
    let few_items = len.is_none_or(|len| (2..=FEW_ITEMS).contains(&len));
    scheduler::enter(few_items.then_some(site), |watch| run_whole(watch, whole));
}

#[inline(never)]
fn run_whole(watch: Option<&Watch>, whole: &mut (dyn FnMut(&Position<'_>) + Send)) {
    let abandoned = AtomicBool::new(false);
    let root = Position::root(Signals { abandoned: &abandoned, watch });
    whole(&root);
    // Items have been skipped, so there is no result.
    assert!(!root.is_abandoned(), "a parallel iterator's plumbing swallowed a panic");
}

/// Calls `first(true)` while thieves may call `second(true)`.
///
/// After a panic in one, the other is called with `false` and must drop what it holds. A second
/// panic is caught there, which during unwinding would abort.
#[inline(never)]
pub(super) fn fork(first: &mut dyn FnMut(bool), second: &mut (dyn FnMut(bool) + Send)) {
    let (first, second) = scheduler::fork(
        Unsettled(second),
        |second| {
            (second.0)(true);
            second
        },
        || {
            first(true);
            Unsettled(first)
        },
    );
    let (Second::Untouched(second) | Second::Stolen(second)) = second;
    forget((first, second));
}

/// An arm that is told to drop what it holds when this is dropped.
struct Unsettled<'a, F: FnMut(bool) + ?Sized>(&'a mut F);

impl<F: FnMut(bool) + ?Sized> Drop for Unsettled<'_, F> {
    fn drop(&mut self) {
        (self.0)(false);
    }
}
