//! The life of a worker.

use super::clock::Moment;
use super::layout;
use super::member::Status;
use super::registry::{Handler, Registry};
use super::roster::{self, Summary, Worker};
use super::search::{Found, Reach, Work};
use super::sync::{Arc, MODELLED, Relaxed, ThreadBuilder};
use super::thread::{Role, Thread};
use super::unwind::{abort_on_panic, report_panic};
use super::wait::Patience;
use super::wake::Urgency;

/// How long the watcher stays on after the pool was last used.
const WATCH_NANOS: u64 = 40_000_000;

/// How long a pool does without a thread that the system refused, before it asks again.
const RETRY_NANOS: u64 = 50_000_000;

impl Registry {
    /// Makes the calling thread the given worker until the pool ends.
    pub(crate) fn run_worker(self: Arc<Self>, index: usize) {
        self.settings.layout.settle(Some(index), self.made_by_bound_thread);
        let thread = Thread::new(self, Role::Worker(index));
        thread.locate();
        let settings = &thread.registry.settings;
        let call = |handler: &Handler<usize>| {
            // A handler may take any time, so no share is left waiting for it.
            thread.member.on_call.fetch_and(handler.is_none(), Relaxed);
            handler
                .iter()
                .for_each(|handler| report_panic(&settings.panic_handler, || handler(index)));
            thread.show_all();
        };
        thread.bind(|| {
            abort_on_panic(|| {
                call(&settings.start_handler);
                thread.work(index);
                call(&settings.exit_handler);
                thread.resign();
            });
        });
    }

    pub(super) fn start_thread(
        self: &Arc<Self>,
        main: impl FnOnce(Arc<Self>) + Send + 'static,
    ) -> bool {
        let (registry, from_bound) = (Arc::clone(self), layout::current_thread_is_bound());
        let main = move || {
            registry.settings.layout.settle(None, from_bound);
            main(registry);
        };
        let mut builder = ThreadBuilder::new();
        if let Some(size) = self.settings.stack_size {
            builder = builder.stack_size(size);
        }
        builder.spawn(main).map(|thread| self.keep_thread(thread)).is_ok()
    }

    /// Starts an unstarted worker, which begins asleep. Returns whether the system gave it a thread.
    pub(super) fn prestart(self: &Arc<Self>, roster: &mut roster::State, index: usize) -> bool {
        let started = self.start_thread(move |registry| registry.run_worker(index));
        roster.seats[index].worker = if started { Worker::Idle } else { Worker::Gone };
        if !started {
            roster.refused = Some(Moment::now());
        }
        started
    }

    /// Lets the workers that were refused a while ago be started again. No other worker of a pool
    /// that starts them on demand is gone before its end.
    #[inline]
    pub(super) fn forgive_refusals(&self) {
        if self.roster.summary().has(Summary::REFUSED) {
            let mut roster = self.roster.lock();
            if roster.refused.take_if(|at| at.has_aged(RETRY_NANOS)).is_some() && !self.is_ending()
            {
                let gone = roster.seats.iter_mut().filter(|seat| seat.worker == Worker::Gone);
                gone.for_each(|seat| seat.worker = Worker::Unstarted);
            }
        }
    }

    /// Whether the pool has a thread, after starting one if need be.
    pub(crate) fn has_a_worker(self: &Arc<Self>) -> bool {
        if !self.staffed.load(Relaxed) {
            self.forgive_refusals();
            let mut roster = self.roster.lock();
            let staffed = (0..self.workers.len()).any(|index| {
                if roster.seats[index].worker == Worker::Unstarted {
                    self.prestart(&mut roster, index);
                }
                roster.seats[index].worker != Worker::Gone
            });
            self.staffed.store(staffed, Relaxed);
            return staffed && !self.is_ending();
        }
        !self.is_ending()
    }
}

impl Thread {
    fn work(&self, index: usize) {
        let registry = &self.registry;
        let mut patience = Patience::new();
        let mut last_use = Moment::now();
        self.set_idle(true);
        if registry.settings.start_on_demand {
            self.sleep_until_activated(index, &mut patience);
        } else {
            registry.searching.fetch_add(1, Relaxed);
            self.rest(index, &mut patience, false);
        }
        // Here the worker holds its seat and counts as searching.
        while !registry.is_ending() {
            let found = self.search(&mut patience);
            if !matches!(found, Found::Nothing) || registry.used.load(Relaxed) {
                last_use = Moment::now();
            }
            if let Found::Work(work) = found {
                self.work_on(work);
                (patience, last_use) = (Patience::new(), Moment::now());
            } else {
                registry.used.store(false, Relaxed);
                let watch = last_use.elapsed_nanos() < WATCH_NANOS;
                self.rest(index, &mut patience, watch && !MODELLED);
            }
        }
        registry.searching.fetch_sub(1, Relaxed);
    }

    /// Has an adopted thread work like any other until the pool ends.
    pub(super) fn work_to_the_end(&self) {
        self.show_all();
        abort_on_panic(|| self.work(self.index()));
        self.member.on_call.store(false, Relaxed);
        self.set_idle(false);
    }

    /// Stops searching, runs the work, and starts searching again.
    pub(super) fn work_on(&self, work: Work) {
        let registry = &self.registry;
        if registry.searching.fetch_sub(1, Relaxed) == 1 {
            // Where there was one job there may be more, and nobody is left looking.
            registry.notify(Urgency::Now, None, self.locate());
        }
        self.member.on_call.store(false, Relaxed);
        let hold = self.call(|| self.run(work));
        // Before the waiter goes on, so that its next fork wakes nobody.
        self.member.on_call.store(true, Relaxed);
        registry.searching.fetch_add(1, Relaxed);
        drop(hold);
        self.set_idle(true);
    }

    /// Looks for work until patience runs out. Reports prospects if any look saw some.
    pub(super) fn search(&self, patience: &mut Patience) -> Found {
        let registry = &self.registry;
        let most_searchers = registry.num_threads().isqrt().max(2);
        let mut seen = Found::Nothing;
        while !self.seat_is_claimed() {
            let crowded = self.member.crowded.load(Relaxed);
            let found = self.look(if crowded { Reach::Unattended } else { Reach::Anything });
            match found {
                Found::Work(_) => return found,
                Found::Prospects => seen = Found::Prospects,
                Found::Nothing => {}
            }
            let interrupt =
                || registry.inbox.is_occupied() || self.member.status().has(Status::JOBS);
            let one_too_many = registry.searching.load(Relaxed) > most_searchers;
            if crowded || one_too_many || registry.is_ending() || !patience.pause(&found, interrupt)
            {
                break;
            }
        }
        seen
    }

    /// Gives up the seat and the search, and sleeps: as the watcher if asked and there is none.
    fn rest(&self, index: usize, patience: &mut Patience, watch: bool) {
        let registry = &self.registry;
        {
            let mut roster = registry.roster.lock();
            roster.seats[index].worker = Worker::Idle;
            self.member.on_call.store(false, Relaxed);
            registry.release(&mut roster, index);
            if watch && roster.watcher.is_none() && roster.seats[index].is_free() {
                roster.watcher = Some(index);
            }
            // A share reserved since its last look woke nobody, and is meant for this worker.
            if self.member.status().has(Status::JOBS) && roster.seats[index].is_free() {
                registry.activate(&mut roster, index);
            }
            roster.publish();
            registry.searching.fetch_sub(1, Relaxed);
        }
        registry.attend(self.member.place.get());
        self.sleep_until_activated(index, patience);
    }

    fn sleep_until_activated(&self, index: usize, patience: &mut Patience) {
        let (registry, parker) = (&self.registry, &self.member.parker);
        let mut dozed = false;
        loop {
            parker.reset();
            let mut roster = registry.roster.lock();
            let watching = roster.watcher == Some(index);
            if roster.seats[index].worker == Worker::Active {
                // It has yet to try its neighbours, however long it slept. But one that was sent
                // straight back to a job that it left alone must not start its wait again.
                if dozed {
                    self.idle_since.set(Some(Moment::now()));
                }
                return patience.resume(true);
            }
            if registry.is_ending() || watching && dozed {
                registry.hold(&mut roster, &self.member, Some(index));
                registry.activate(&mut roster, index);
                return patience.resume(false);
            }
            drop(roster);
            registry.counters(self.role).sleeps.bump();
            parker.commit();
            parker.park(watching.then(|| patience.next_doze()));
            dozed = true;
        }
    }

    /// Ends this thread's time as a worker.
    pub(super) fn resign(&self) {
        let registry = &self.registry;
        self.show_all();
        let Role::Worker(index) = self.role else { return };
        self.member.on_call.store(false, Relaxed);
        registry.roster.lock().seats[index].worker = Worker::Gone;
        // Broadcast jobs sent before the roster said so.
        while !{ self.lock().mail.is_empty() } {
            self.run_one(false);
        }
        let mut roster = registry.roster.lock();
        registry.release(&mut roster, index);
        roster.announce_change();
        drop(roster);
        self.hand_over_jobs();
        // The workers that stay may all be waiting.
        registry.attend(self.member.place.get());
        self.set_idle(false);
    }

    /// Moves the jobs of a thread that is leaving to the inbox.
    pub(super) fn hand_over_jobs(&self) {
        let mut lanes = std::mem::take(&mut self.member.lock().lanes);
        let nodes: Vec<_> = lanes.iter().map(|lane| lane.hold.clone()).collect();
        if !nodes.is_empty() {
            self.registry.inbox.with(|inbox| inbox.append(&mut lanes));
        }
        for hold in nodes {
            let node = hold.as_ref().map(|hold| &**hold.node());
            self.registry.notify(Urgency::Now, node, self.member.place.get());
        }
    }
}
