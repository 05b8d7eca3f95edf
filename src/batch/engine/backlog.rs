//! The jobs and results that a consumer shares with its helpers, and when a helper comes and goes.
//!
//! A *helper* is a task on the pool. Usually each job gets one, which ends after that job. When a
//! number of helpers are asked to *stay*, only that many exist, and each does job after job. Either
//! way, every job that has not started will be reached by a helper.

use std::collections::VecDeque;
use std::hint::spin_loop;
use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long either side spins for the other, while helpers stay. A new helper may cost a wake.
const LINGER: Duration = Duration::from_micros(30);

pub(super) struct Backlog<J, T> {
    state: Mutex<State<J, T>>,
    /// Changes when a helper that lingers should look again. It guards no data.
    news: AtomicUsize,
}

struct State<J, T> {
    /// The number of the oldest job.
    first: usize,
    started: VecDeque<Started<T>>,
    /// These follow the started ones.
    unstarted: VecDeque<J>,
    /// The helpers that have been called, those of them that have yet to come, and those at work.
    called: usize,
    coming: usize,
    working: usize,
    /// How many are asked to stay.
    staying: usize,
    /// The helper whose end the consumer waits for.
    awaited: Option<usize>,
}

enum Started<T> {
    /// By this helper, or by the consumer.
    By(Option<usize>),
    Done(T),
}

/// What the consumer does next.
pub(super) enum Step<J, T> {
    Deliver(T),
    Run(usize, J),
    /// Waits for the end of this helper, which has the oldest job.
    Await(usize),
}

impl<J, T> State<J, T> {
    fn start(&mut self, helper: Option<usize>) -> Option<(usize, J)> {
        let (number, job) = (self.first + self.started.len(), self.unstarted.pop_front()?);
        self.started.push_back(Started::By(helper));
        Some((number, job))
    }

    /// Hands the result back if its job was cancelled, to be dropped after the lock.
    fn finish(&mut self, number: usize, result: T) -> Option<T> {
        let Some(place) = number.checked_sub(self.first) else { return Some(result) };
        self.started[place] = Started::Done(result);
        None
    }

    fn call_helpers(&mut self) -> Range<usize> {
        let wanted = match self.staying {
            0 => self.unstarted.len(),
            staying => self.unstarted.len().min(staying.saturating_sub(self.working)),
        };
        let more = wanted.saturating_sub(self.coming);
        self.coming += more;
        self.called += more;
        self.called - more..self.called
    }
}

impl<J, T> Backlog<J, T> {
    pub(super) fn new() -> Self {
        let state = State {
            first: 0,
            started: VecDeque::new(),
            unstarted: VecDeque::new(),
            called: 0,
            coming: 0,
            working: 0,
            staying: 0,
            awaited: None,
        };
        Self { state: Mutex::new(state), news: AtomicUsize::new(0) }
    }

    fn lock(&self) -> MutexGuard<'_, State<J, T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds the job, if any, and sets how many helpers stay. Returns the helpers to start.
    pub(super) fn update(&self, job: Option<J>, staying: usize) -> Range<usize> {
        let mut state = self.lock();
        let was_empty = state.unstarted.is_empty();
        state.unstarted.extend(job);
        state.staying = staying;
        let helpers = state.call_helpers();
        drop(state);
        if was_empty {
            self.news.fetch_add(1, Relaxed);
        }
        helpers
    }

    pub(super) fn is_oldest_ready(&self) -> bool {
        matches!(self.lock().started.front(), Some(Started::Done(_)))
    }

    /// Stores what the consumer's last step made. There must be a job. Unless the consumer `joins_in`,
    /// it is given none but the oldest.
    pub(super) fn step(&self, made: Option<(usize, T)>, joins_in: bool) -> Step<J, T> {
        let (mut state, mut since) = (self.lock(), None);
        if let Some((number, result)) = made {
            state.finish(number, result);
        }
        loop {
            let helper = match state.started.front() {
                Some(Started::Done(_)) => break,
                Some(&Started::By(helper)) => helper,
                None => None,
            };
            if (joins_in || helper.is_none())
                && let Some((number, job)) = state.start(None)
            {
                return Step::Run(number, job);
            }
            if state.staying == 0 || since.get_or_insert_with(Instant::now).elapsed() > LINGER {
                state.awaited = helper;
                return Step::Await(helper.expect("the consumer has finished its own jobs"));
            }
            drop(state);
            (0..16).for_each(|_| spin_loop());
            state = self.lock();
        }
        state.first += 1;
        let Some(Started::Done(result)) = state.started.pop_front() else { unreachable!() };
        Step::Deliver(result)
    }

    /// The whole life of a helper. `run` must not unwind.
    pub(super) fn help(&self, helper: usize, lingers: bool, run: impl Fn(usize, J) -> T) {
        let (mut state, mut since) = (self.lock(), None);
        state.coming -= 1;
        state.working += 1;
        loop {
            if let Some((number, job)) = state.start(Some(helper)) {
                drop(state);
                let result = run(number, job);
                (state, since) = (self.lock(), None);
                if let Some(cancelled) = state.finish(number, result) {
                    drop((state, cancelled));
                    state = self.lock();
                }
            } else if state.working <= state.staying {
                let (seen, since) =
                    (self.news.load(Relaxed), since.get_or_insert_with(Instant::now));
                if !lingers || since.elapsed() > LINGER {
                    break;
                }
                drop(state);
                while self.news.load(Relaxed) == seen && since.elapsed() <= LINGER {
                    // The consumer may be waiting for this very core.
                    std::thread::yield_now();
                }
                state = self.lock();
            }
            if state.working > state.staying || state.awaited == Some(helper) {
                break;
            }
        }
        state.working -= 1;
    }

    /// Drops every job and result.
    pub(super) fn cancel(&self) {
        let mut state = self.lock();
        state.first += state.started.len() + state.unstarted.len();
        state.staying = 0;
        let cancelled = (mem::take(&mut state.started), mem::take(&mut state.unstarted));
        drop((state, cancelled));
    }
}
