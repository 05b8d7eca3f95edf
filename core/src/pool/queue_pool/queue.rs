//! The queue and the threads that serve it, all under one lock.
//!
//! While a job is queued, the pool has a thread. `reserve` makes sure of one before the job is
//! queued, and a thread ends only when it finds the queue empty.

use super::QueueCounts;
use crate::pool::worker_thread::std_builder;
use crate::scheduler::parts::{
    Succession, blocking, fork_safe, unbinder, uncancellable, watch_for_forks,
};
use crate::scheduler::unwind::{PanicHandler, report_panic};
use std::cell::Cell;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle, ThreadId};
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

/// A queued closure. It may call its argument to be counted as done before it hands over its
/// result. The thread that receives the result then finds the counts up to date, and room for
/// another job.
pub(super) type Job = Box<dyn FnOnce(&mut dyn FnMut()) + Send>;

#[derive(Clone, Default)]
pub(super) struct Settings {
    pub(super) max_threads: usize,
    /// `None` in a fixed pool.
    pub(super) keep_alive: Option<Duration>,
    pub(super) capacity: usize,
    pub(super) thread_name: Option<String>,
    pub(super) stack_size: Option<usize>,
    pub(super) panic_handler: PanicHandler,
}

pub(super) struct Queue {
    pub(super) settings: Settings,
    state: Mutex<State>,
    room: Condvar,
    succession: Succession<Self>,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    running: usize,
    completed: u64,
    threads: HashMap<ThreadId, JoinHandle<()>>,
    /// The last thread to retire. Each joins the one before, so only one stack lingers.
    retired: Option<JoinHandle<()>>,
    /// The newest sleeper is woken first, so that under a light load the others can retire.
    idle: VecDeque<Arc<Condvar>>,
    waiting_for_room: usize,
    closed: bool,
}

type Locked<'a> = MutexGuard<'a, State>;

/// Why a job cannot be queued now.
#[derive(Debug)]
pub(super) enum Obstacle {
    Full,
    NoThread(io::Error),
}

/// The held lock of a queue that has room and a thread for one more job.
pub(super) struct Place<'a>(Locked<'a>);

impl Place<'_> {
    pub(super) fn fill(mut self, job: Job) {
        self.0.jobs.push_back(job);
        let sleeper = self.0.idle.pop_back();
        drop(self);
        sleeper.inspect(|sleeper| sleeper.notify_one());
    }
}

thread_local! {
    /// The queue that this thread serves. Only compared.
    static SERVED: Cell<*const Queue> = const { Cell::new(ptr::null()) };
}

impl Queue {
    pub(super) fn new(settings: Settings) -> Arc<Self> {
        watch_for_forks();
        let (state, room, succession) = Default::default();
        Arc::new(Self { settings, state, room, succession })
    }

    /// This queue or, in a forked child, an empty one with its settings.
    pub(super) fn live(self: &Arc<Self>) -> &Arc<Self> {
        let succeed = || {
            // Its jobs and thread handles are the parent's, and must not be dropped here.
            mem::forget(Arc::clone(self));
            Self::new(self.settings.clone())
        };
        self.succession.heir(succeed).map_or(self, Self::live)
    }

    fn is_of_this_process(&self) -> bool {
        self.succession.is_of_this_process()
    }

    fn is_served_by_this_thread(&self) -> bool {
        ptr::eq(SERVED.get(), self)
    }

    fn lock(&self) -> Locked<'_> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn counts(&self) -> QueueCounts {
        let State { jobs, running, completed, threads, .. } = &*self.lock();
        let (queued, threads) = (jobs.len(), threads.len());
        QueueCounts { queued, running: *running, completed: *completed, threads }
    }

    fn is_full(&self, state: &State) -> bool {
        let Settings { max_threads, capacity, .. } = self.settings;
        state.jobs.len() + state.running >= max_threads.saturating_add(capacity)
    }

    pub(super) fn try_reserve(self: &Arc<Self>) -> Result<Place<'_>, Obstacle> {
        let state = self.lock();
        if self.is_full(&state) {
            return Err(Obstacle::Full);
        }
        self.reserve(state).map_err(Obstacle::NoThread)
    }

    /// Starts a thread if one more job would need it. Fails only if that leaves the pool with none.
    fn reserve<'a>(self: &Arc<Self>, mut state: Locked<'a>) -> io::Result<Place<'a>> {
        let wanted = self.settings.max_threads.min(state.jobs.len() + state.running + 1);
        if state.threads.len() < wanted
            && let Err(error) = self.start_thread(&mut state)
            && state.threads.is_empty()
        {
            return Err(error);
        }
        Ok(Place(state))
    }

    /// Queues a job once there is room, or runs it here if no thread can be had.
    pub(super) fn push(self: &Arc<Self>, job: Job) {
        let put = |state| match self.reserve(state) {
            Ok(place) => {
                place.fill(job);
                None
            }
            Err(_) => Some(job),
        };
        let state = self.lock();
        let unplaced = if !self.is_full(&state) || self.is_served_by_this_thread() {
            put(state)
        } else {
            drop(state);
            blocking(|| put(self.await_room()))
        };
        if let Some(job) = unplaced {
            // This thread may have been woken for room that it did not use.
            self.room.notify_one();
            uncancellable(|| self.run(job, |state| state.completed += 1));
        }
    }

    fn await_room(&self) -> Locked<'_> {
        let mut state = self.lock();
        state.waiting_for_room += 1;
        let waited = self.room.wait_while(state, |state| self.is_full(state));
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.waiting_for_room -= 1;
        state
    }

    /// Runs a job, and calls `account` once, as soon as it is done.
    fn run(&self, job: Job, account: impl FnOnce(&mut State)) {
        let mut account = Some(account);
        let mut count_as_done = || {
            // A job that forked returns in the child too, where the lock may be held for ever.
            if let Some(account) = account.take().filter(|_| self.is_of_this_process()) {
                account(&mut self.lock());
            }
        };
        report_panic(&self.settings.panic_handler, || job(&mut count_as_done));
        count_as_done();
    }

    pub(super) fn start_all_threads(self: &Arc<Self>) -> io::Result<()> {
        (0..self.settings.max_threads).try_for_each(|_| self.start_thread(&mut self.lock()))
    }

    fn start_thread(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        let builder = std_builder(self.settings.thread_name.as_deref(), self.settings.stack_size)?;
        let (queue, unbind) = (Arc::clone(self), unbinder());
        let thread = builder.spawn(fork_safe(move || {
            unbind();
            queue.serve();
        }))?;
        state.threads.insert(thread.thread().id(), thread);
        Ok(())
    }

    fn serve(&self) {
        SERVED.set(self);
        let bell = Arc::default();
        while let Some(job) = self.is_of_this_process().then(|| self.next_job(&bell)).flatten() {
            self.run(job, |state| {
                state.running -= 1;
                state.completed += 1;
                if state.waiting_for_room > 0 {
                    self.room.notify_one();
                }
            });
        }
        SERVED.set(ptr::null());
    }

    /// Sleeps until there is a job. `None` if the pool has ended or this thread has retired.
    fn next_job(&self, bell: &Arc<Condvar>) -> Option<Job> {
        let deadline = self.settings.keep_alive.and_then(|it| Instant::now().checked_add(it));
        let mut state = self.lock();
        loop {
            if let Some(job) = state.jobs.pop_front() {
                state.running += 1;
                return Some(job);
            }
            if state.closed {
                return None;
            }
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                retire(state);
                return None;
            }
            state = sleep(state, bell, left);
        }
    }

    /// Lets the threads end when the queue is empty. No job can come after this.
    pub(super) fn close(&self) {
        let mut state = self.lock();
        state.closed = true;
        state.idle.drain(..).for_each(|sleeper| sleeper.notify_one());
    }

    /// Waits, after `close`, for every thread to end. One of those cannot outwait itself.
    pub(super) fn join_threads(&self) {
        if !self.is_served_by_this_thread() {
            let mut state = self.lock();
            let threads = mem::take(&mut state.threads).into_values().chain(state.retired.take());
            drop(state);
            // A thread that panicked has aborted the process.
            blocking(|| threads.for_each(|thread| _ = thread.join()));
        }
    }
}

fn sleep<'a>(mut state: Locked<'a>, bell: &Arc<Condvar>, timeout: Option<Duration>) -> Locked<'a> {
    state.idle.push_back(Arc::clone(bell));
    let mut state = match timeout {
        None => bell.wait(state).unwrap_or_else(PoisonError::into_inner),
        Some(left) => bell.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0,
    };
    // `bell` is this thread's condition variable. A waker takes it off the list, and has usually
    // dropped it by now, so the search is seldom needed.
    if Arc::strong_count(bell) > 1
        && let Some(at) = state.idle.iter().position(|other| Arc::ptr_eq(other, bell))
    {
        state.idle.remove(at);
    }
    state
}

fn retire(mut state: Locked<'_>) {
    let own = state.threads.remove(&thread::current().id());
    let earlier = mem::replace(&mut state.retired, own);
    drop(state);
    earlier.into_iter().for_each(|thread| _ = thread.join());
}
