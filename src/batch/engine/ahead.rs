//! A queue of jobs that the pool works on in the background, and that are taken in order.

use super::{Crew, Turn};
use crate::Task;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

/// Turns jobs `J` into results `T`. Dropping it cancels the jobs that have not started.
pub(in crate::batch) struct Ahead<J, T> {
    work: Arc<Work<J, T>>,
    window: usize,
    pushed: usize,
    queued: VecDeque<Queued<J, T>>,
}

type Run<J, T> = Box<dyn Fn(J, Turn<'_>) -> T + Send + Sync>;

struct Work<J, T> {
    run: Run<J, T>,
    crew: Crew,
}

/// A job and its number. Whoever takes it out runs it.
struct Claim<J>(Mutex<Option<(usize, J)>>);

/// Panics are held too, so that a result which nobody asks for reports none.
struct Queued<J, T> {
    claim: Arc<Claim<J>>,
    task: Option<Task<Option<thread::Result<T>>>>,
    /// The result, if the consumer ran the job.
    done_here: Option<thread::Result<T>>,
}

impl<J> Claim<J> {
    fn take(&self) -> Option<(usize, J)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl<J, T> Work<J, T> {
    fn run(&self, claim: &Claim<J>) -> Option<thread::Result<T>> {
        let (number, job) = claim.take()?;
        Some(catch_unwind(AssertUnwindSafe(|| (self.run)(job, self.crew.turn(number)))))
    }
}

impl<J, T> Ahead<J, T> {
    pub(in crate::batch) fn len(&self) -> usize {
        self.queued.len()
    }

    /// How many more jobs the window has room for.
    pub(in crate::batch) fn room(&self) -> usize {
        self.window.saturating_sub(self.len())
    }

    pub(in crate::batch) fn is_oldest_ready(&self) -> bool {
        self.queued.front().is_some_and(|oldest| {
            oldest.done_here.is_some() || oldest.task.as_ref().is_some_and(Task::is_finished)
        })
    }

    pub(in crate::batch) fn cancel(&mut self) {
        self.queued.drain(..).for_each(|queued| drop(queued.claim.take()));
    }
}

impl<J: Send + 'static, T: Send + 'static> Ahead<J, T> {
    pub(in crate::batch) fn new(
        window: usize,
        run: impl Fn(J, Turn<'_>) -> T + Send + Sync + 'static,
    ) -> Self {
        let work = Arc::new(Work { run: Box::new(run), crew: Crew::new(window) });
        Self { work, window, pushed: 0, queued: VecDeque::new() }
    }

    pub(in crate::batch) fn push(&mut self, job: J) {
        let claim = Arc::new(Claim(Mutex::new(Some((self.pushed, job)))));
        self.pushed += 1;
        // A task that has lost its claim may stay queued for long, and must not hold the data.
        let (work, shared) = (Arc::downgrade(&self.work), Arc::clone(&claim));
        // Nor may such tasks pile up in a pool that has no thread to spare.
        let task = (Arc::weak_count(&self.work) / 2 <= self.window)
            .then(|| crate::submit(move || work.upgrade()?.run(&shared)));
        self.queued.push_back(Queued { claim, task, done_here: None });
    }

    /// Runs unclaimed jobs here until the oldest is ready, so a busy pool cannot stall it.
    pub(in crate::batch) fn pop(&mut self) -> Option<thread::Result<T>> {
        // A small window has work for the pool's own threads alone, and one more would take turns with them.
        let joins_in = self.work.crew.has_wide_window() || crate::current_thread_index().is_some();
        for place in 0..self.len().min(if joins_in { usize::MAX } else { 1 }) {
            if self.is_oldest_ready() {
                break;
            }
            let Queued { claim, done_here, .. } = &mut self.queued[place];
            if done_here.is_none() {
                *done_here = self.work.run(claim);
            }
        }
        let Queued { done_here, task, .. } = self.queued.pop_front()?;
        done_here.or_else(|| task?.join())
    }
}

impl<J, T> Drop for Ahead<J, T> {
    fn drop(&mut self) {
        self.cancel();
    }
}
