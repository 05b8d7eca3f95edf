//! A queue of jobs that the pool runs in the background. The consumer takes their results in order.

use super::backlog::{Backlog, Step};
use super::pace::QUICK;
use super::rhythm::{Rhythm, Stopwatch};
use super::{Crew, Turn};
use crate::Task;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, ThreadId};

/// Turns jobs `J` into results `T`. Dropping it cancels the jobs that have not started.
pub(in crate::batch) struct Ahead<J, T> {
    work: Arc<Work<J, T>>,
    window: usize,
    len: usize,
    rhythm: Rhythm,
    /// How many helpers were last asked to stay.
    staying: usize,
    /// Those that may not have ended, by their numbers.
    helpers: VecDeque<(usize, Task<Option<()>>)>,
}

type Run<J, T> = Box<dyn Fn(J, Turn<'_>) -> T + Send + Sync>;

struct Work<J, T> {
    run: Run<J, T>,
    crew: Crew,
    backlog: Backlog<J, Made<T>>,
}

struct Made<T> {
    /// Panics are held too, so that a result which nobody asks for reports none.
    result: thread::Result<T>,
    was_cheap: bool,
}

impl<J, T> Work<J, T> {
    fn run(&self, number: usize, job: J) -> Made<T> {
        let stopwatch = Stopwatch::start();
        let result = catch_unwind(AssertUnwindSafe(|| (self.run)(job, self.crew.turn(number))));
        Made { result, was_cheap: stopwatch.is_within(QUICK) }
    }

    fn help(&self, helper: usize, caller: ThreadId) {
        // In `sequential`, or a pool without threads, the consumer itself is here and can add no job.
        let lingers = thread::current().id() != caller;
        self.backlog.help(helper, lingers, |number, job| self.run(number, job));
    }
}

impl<J, T> Ahead<J, T> {
    pub(in crate::batch) fn len(&self) -> usize {
        self.len
    }

    /// How many more jobs the window has room for.
    pub(in crate::batch) fn room(&self) -> usize {
        self.window.saturating_sub(self.len)
    }

    pub(in crate::batch) fn is_oldest_ready(&self) -> bool {
        self.len > 0 && self.work.backlog.is_oldest_ready()
    }

    pub(in crate::batch) fn cancel(&mut self) {
        (self.len, self.staying) = (0, 0);
        self.work.backlog.cancel();
    }
}

impl<J: Send + 'static, T: Send + 'static> Ahead<J, T> {
    pub(in crate::batch) fn new(
        window: usize,
        run: impl Fn(J, Turn<'_>) -> T + Send + Sync + 'static,
    ) -> Self {
        let work = Work { run: Box::new(run), crew: Crew::new(window), backlog: Backlog::new() };
        let (work, rhythm) = (Arc::new(work), Rhythm::new(window));
        Self { work, window, len: 0, rhythm, staying: 0, helpers: VecDeque::new() }
    }

    pub(in crate::batch) fn push(&mut self, job: J) {
        self.len += 1;
        self.update(Some(job));
    }

    /// Runs unstarted jobs here until the oldest is ready, so a busy pool cannot stall it.
    pub(in crate::batch) fn pop(&mut self) -> Option<thread::Result<T>> {
        self.len = self.len.checked_sub(1)?;
        self.rhythm.arrive();
        if self.staying != self.should_stay() {
            self.update(None);
        }
        // Beside a helper for each thread, one more would only take turns with them.
        let is_in_the_pool = || crate::current_thread_has_pending_tasks().is_some();
        let joins_in = self.staying > 0 || is_in_the_pool();
        let mut made = None;
        loop {
            match self.work.backlog.step(made.take(), joins_in) {
                Step::Deliver(Made { result, was_cheap }) => {
                    self.rhythm.leave(was_cheap);
                    return Some(result);
                }
                Step::Run(number, job) => made = Some((number, self.work.run(number, job))),
                Step::Await(helper) => {
                    let place = self.helpers.iter().position(|(it, _)| *it == helper);
                    let (_, task) =
                        place.and_then(|it| self.helpers.remove(it)).expect("it was at work");
                    task.join();
                }
            }
        }
    }

    /// How many helpers should. A small window has too few jobs for them to go on with.
    fn should_stay(&self) -> usize {
        let crew = &self.work.crew;
        let is_brisk = crew.has_wide_window() && self.rhythm.is_brisk();
        if is_brisk { (crew.threads - 1).max(1) } else { 0 }
    }

    fn update(&mut self, job: Option<J>) {
        self.staying = self.should_stay();
        for helper in self.work.backlog.update(job, self.staying) {
            if self.helpers.len() == self.helpers.capacity() {
                self.helpers.retain(|(_, task)| !task.is_finished());
            }
            // A helper may stay queued for long, and must not hold the data.
            let (work, caller) = (Arc::downgrade(&self.work), thread::current().id());
            let task = crate::submit(move || work.upgrade().map(|work| work.help(helper, caller)));
            self.helpers.push_back((helper, task));
        }
    }
}

impl<J, T> Drop for Ahead<J, T> {
    fn drop(&mut self) {
        self.cancel();
    }
}
