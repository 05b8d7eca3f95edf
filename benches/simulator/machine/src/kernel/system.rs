//! What a kernel does: it puts threads on cores, parks them and wakes them.

use super::{Kernel, Main, Thread};
use crate::{Cause, Time, picos};
use std::collections::VecDeque;

impl Kernel {
    // Cores.

    /// Keeps a thread on its core, or moves it to the nearest idle one.
    pub(super) fn find_core(&mut self, id: usize, now: Time) -> bool {
        let last = self.threads[id].core;
        self.cores[last] == Some(id) || {
            let mut near = std::iter::once(last).chain(self.caches.neighbours(last));
            let idle = near.find(|&core| self.cores[core].is_none());
            drop(near);
            idle.map(|core| self.seat(id, core, now)).is_some()
        }
    }

    fn seat(&mut self, id: usize, core: usize, now: Time) {
        self.cores[core] = Some(id);
        (self.threads[id].core, self.threads[id].since) = (core, now);
    }

    pub(super) fn leave_core(&mut self) {
        self.spend(Cause::System, self.costs.switch);
        let &mut Thread { core, clock, .. } = self.thread();
        self.cores[core] = None;
        if let Some(next) = self.runnable.pop_front() {
            self.seat(next, core, clock);
            self.schedule(next, clock);
        }
    }

    /// Gives the core to a thread that waits for one, if any does. Returns whether it did.
    pub fn give_way(&mut self) -> bool {
        let is_wanted = !self.runnable.is_empty();
        if is_wanted {
            self.leave_core();
            self.runnable.push_back(self.id());
        }
        is_wanted
    }

    // System calls.

    /// A new thread starts on any core that no thread has been given yet.
    pub(super) fn create(&mut self, main: Main, at: Time) -> usize {
        let cores = 0..self.cores.len();
        let unused: Vec<_> =
            cores.clone().filter(|&core| self.threads.iter().all(|it| it.core != core)).collect();
        let core = self.random.choice(unused).unwrap_or_else(|| self.random.usize(cores));
        let (clock, drained, owed, since, futex, event, blocks) = Default::default();
        let yielder = std::ptr::null();
        self.threads.push(Thread {
            clock,
            drained,
            owed,
            core,
            since,
            futex,
            event,
            blocks,
            yielder,
        });
        self.unstarted.push_back(main);
        self.schedule(self.threads.len() - 1, at);
        self.threads.len() - 1
    }

    pub fn spawn(&mut self, main: Main) {
        let (cost, delay) = (self.roughly(self.costs.spawn), self.roughly(self.costs.waking));
        self.pass(Cause::System, cost);
        let at = self.clock() + delay;
        self.create(main, at);
    }

    /// Parks the running thread, which must then be suspended.
    pub fn sleep(&mut self, word: usize, nanos: Option<f64>) {
        let id = self.id();
        self.leave_core();
        self.thread().futex = Some(word);
        self.sleepers.entry(word).or_default().push_back(id);
        if let Some(nanos) = nanos {
            let late = self.roughly(self.costs.slack + self.costs.waking);
            let at = self.clock().saturating_add(picos(nanos)).saturating_add(late);
            self.schedule(id, at);
        }
    }

    pub fn futex_of(&self, id: usize) -> Option<usize> {
        self.threads[id].futex
    }

    pub fn wake(&mut self, word: usize, most: usize) {
        if self.sleepers.get(&word).is_none_or(VecDeque::is_empty) {
            return self.spend(Cause::System, self.costs.call);
        }
        for _ in 0..most {
            let Some(id) = self.sleepers.get_mut(&word).and_then(VecDeque::pop_front) else {
                break;
            };
            self.threads[id].futex = None;
            let is_cold = self.clock().saturating_sub(self.threads[id].clock) > picos(1e6);
            let delay = if is_cold { self.costs.waking_cold } else { self.costs.waking };
            let at = self.clock() + self.roughly(delay);
            self.schedule(id, at);
            let cost = self.roughly(self.costs.wake);
            self.pass(Cause::System, cost);
            self.ledger.wakes += 1;
        }
    }
}
