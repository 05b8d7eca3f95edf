//! Makes all threads help with the oldest batch, so that the first batch comes soon.
//!
//! Otherwise each of *n* threads would start a batch of its own, and the first would take *n* times
//! as long. So a batch advertises its loop over rows with a `notice`, and a thread runs pieces of
//! older batches' loops before each piece of its own. Nobody helps a younger batch, so waits for
//! helpers cannot form a cycle.
//!
//! Only the first batches do this. Later, either batches are ready before the consumer wants them,
//! or the consumer is faster than the pool. In both cases one batch for each thread is fastest.

use super::BATCHES_PER_THREAD;
use super::notice::Notice;
use crate::batch::error::Result;
use crate::prelude::*;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

/// A piece is this fraction of a thread's share of the rows left, so the last pieces are short.
const PIECES_PER_THREAD: usize = 4;

/// The threads of one pass over the data.
pub(in crate::batch) struct Crew {
    pub(super) threads: usize,
    /// How many batches may be in the making.
    window: usize,
    notices: Mutex<BTreeMap<usize, Arc<Notice>>>,
}

/// The place of one batch among those of a pass, counted from 0.
#[derive(Clone, Copy)]
pub(in crate::batch) struct Turn<'a> {
    crew: &'a Crew,
    number: usize,
}

struct Loop<'a, R> {
    /// The items that nobody has taken, and the index of the first.
    rest: (usize, &'a mut [R]),
    /// Pieces are taken in order, so the failed one that starts lowest has the first failure.
    failure: Option<(usize, thread::Result<Result<()>>)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Crew {
    pub(in crate::batch) fn new(window: usize) -> Self {
        Self { threads: crate::current_num_threads(), window, notices: Mutex::default() }
    }

    pub(in crate::batch) fn turn(&self, number: usize) -> Turn<'_> {
        Turn { crew: self, number }
    }

    /// Whether every thread can have a batch of its own, and another to go on with.
    pub(super) fn has_wide_window(&self) -> bool {
        self.window >= 2 * self.threads
    }

    /// Returns false if no batch older than `number` has a notice up.
    fn help_before(&self, number: usize) -> bool {
        let oldest =
            lock(&self.notices).range(..number).next().map(|(&at, it)| (at, Arc::clone(it)));
        let Some((oldest, notice)) = oldest else { return false };
        if !notice.help() {
            // By now the batch may have posted its next loop.
            lock(&self.notices).retain(|&at, it| at != oldest || !Arc::ptr_eq(it, &notice));
        }
        true
    }

    /// Runs `own` until it has nothing left, on as many threads as come.
    fn share(&self, number: usize, own: &(dyn Fn() -> bool + Sync)) {
        Notice::during(own, |notice| {
            lock(&self.notices).insert(number, Arc::clone(notice));
            recruit(&|| while self.help_before(number) || own() {}, &AtomicBool::new(false));
            lock(&self.notices).remove(&number);
        });
    }
}

/// Runs `work` here and on every thread that comes before one call has ended. There is always a fork
/// left to steal, since any number of those threads may be held up in rows of older batches.
fn recruit(work: &(dyn Fn() + Sync), has_ended: &AtomicBool) {
    // The flag guards no data, so it needs no ordering.
    if !has_ended.load(Relaxed) {
        let more = || recruit(work, has_ended);
        crate::join(|| (work(), has_ended.store(true, Relaxed)), || crate::join(more, more));
    }
}

impl Turn<'_> {
    fn is_early(self) -> bool {
        self.number < BATCHES_PER_THREAD * self.crew.threads
    }

    /// Whether every thread is busy with batches of its own. A fork then gains nothing, and its thief
    /// takes the place in the pool that the consumer's thread is about to want.
    pub(in crate::batch) fn has_batches_for_all(self) -> bool {
        !self.is_early() && self.crew.has_wide_window()
    }

    /// Calls `work` with each item and its index, in parallel. Returns the first error in order.
    pub(in crate::batch) fn try_for_each<R: Send>(
        self,
        items: &mut [R],
        work: impl Fn(usize, &mut R) -> Result<()> + Sync,
    ) -> Result<()> {
        let run = |first: usize, piece: &mut [R]| {
            piece.par_iter_mut().enumerate().try_for_each(|(index, item)| work(first + index, item))
        };
        let threads = self.crew.threads;
        if threads == 1 || !self.is_early() {
            return run(0, items);
        }
        let state = Mutex::new(Loop { rest: (0, items), failure: None });
        self.crew.share(self.number, &|| {
            let Some((first, piece)) = lock(&state).take(PIECES_PER_THREAD * threads) else {
                return false;
            };
            let outcome = catch_unwind(AssertUnwindSafe(|| run(first, piece)));
            if !matches!(outcome, Ok(Ok(()))) {
                lock(&state).fail(first, outcome);
            }
            true
        });
        let failure = lock(&state).failure.take();
        failure.map_or(Ok(()), |(_, outcome)| outcome.unwrap_or_else(|it| resume_unwind(it)))
    }

    /// Like [`try_for_each`](Self::try_for_each), but for work that makes an item for each index below `len`.
    pub(in crate::batch) fn try_collect<R: Send>(
        self,
        len: usize,
        make: impl Fn(usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut slots = Vec::from_iter((0..len).map(|_| None));
        self.try_for_each(&mut slots, |index, slot| make(index).map(|item| *slot = Some(item)))?;
        Ok(slots.into_iter().map(|slot| slot.expect("each was made")).collect())
    }
}

impl<'a, R> Loop<'a, R> {
    fn take(&mut self, pieces: usize) -> Option<(usize, &'a mut [R])> {
        let (first, items) = std::mem::take(&mut self.rest);
        let (piece, rest) = items.split_at_mut(items.len().div_ceil(pieces));
        self.rest = (first + piece.len(), rest);
        (!piece.is_empty()).then_some((first, piece))
    }

    fn fail(&mut self, first: usize, outcome: thread::Result<Result<()>>) {
        self.rest = Default::default();
        if self.failure.as_ref().is_none_or(|(earlier, _)| first < *earlier) {
            self.failure = Some((first, outcome));
        }
    }
}
