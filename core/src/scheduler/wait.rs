//! Waiting for a node: run its descendants, spin a little, then sleep.

use super::clock::Moment;
use super::lineage::Node;
use super::roster::{Summary, Waiter};
use super::search::{Found, Reach};
use super::sync::{Arc, MODELLED, SeqCst, fence, yield_now};
use super::thread::{Role, Thread};
use std::time::Duration;

/// How long a thread that has run out of work keeps looking: about what a sleep and a wake cost.
const SPIN_NANOS: u64 = 60_000;

/// How long it keeps looking after a doze: enough to ask, sweep and let an arm ripen.
const GLANCE_NANOS: u64 = 30_000;

/// The pause between looks doubles between these, since each look disturbs the victims' caches.
const PAUSE_NANOS: [u64; 2] = [250, 4_000];

/// A doze doubles between these. The longest is the delay that unannounced arms can suffer.
const DOZE: [Duration; 2] = [Duration::from_micros(50), Duration::from_micros(800)];

/// Paces a thread that finds no work.
pub(super) struct Patience {
    since: Moment,
    pause: u64,
    doze: Option<Duration>,
    /// Looks left to a model, which has no clock: one to sweep and one to steal.
    looks: u8,
}

impl Patience {
    pub(super) fn new() -> Self {
        Self { since: Moment::now(), pause: PAUSE_NANOS[0], doze: None, looks: 1 }
    }

    /// Pauses before another look, for less if `interrupt` comes true. Returns false when it is
    /// time to sleep instead.
    pub(super) fn pause(&mut self, found: &Found, interrupt: impl Fn() -> bool) -> bool {
        let prospects = matches!(found, Found::Prospects);
        if MODELLED {
            return prospects && std::mem::take(&mut self.looks) > 0;
        }
        let budget = match self.doze {
            None => SPIN_NANOS,
            Some(_) if prospects => GLANCE_NANOS,
            Some(_) => 0,
        };
        let start = Moment::now();
        if start.nanos_since(self.since) >= budget {
            return false;
        }
        if self.pause == PAUSE_NANOS[1] {
            // With more threads than cores, the one that is awaited may need this core.
            yield_now();
        }
        while !interrupt() && start.elapsed_nanos() < self.pause {
            std::hint::spin_loop();
        }
        self.pause = (self.pause * 2).min(PAUSE_NANOS[1]);
        true
    }

    /// The length of the next doze.
    pub(super) fn next_doze(&mut self) -> Duration {
        *self.doze.insert(self.doze.map_or(DOZE[0], |last| (last * 2).min(DOZE[1])))
    }

    /// Starts over after a sleep: with a glance after a doze, with a full spin after a wake.
    pub(super) fn resume(&mut self, woken: bool) {
        *self = Self { doze: self.doze.filter(|_| !woken), ..Self::new() };
    }
}

/// Waits for a node on a thread that can do nothing to help.
pub(super) fn block_on(node: &Node, done: &dyn Fn() -> bool) {
    let mut patience = Patience::new();
    // The worker that was just woken may need this core.
    while !done() && patience.pause(&Found::Nothing, done) {
        yield_now();
    }
    while !done() {
        node.waiter.reset();
        if !done() {
            node.waiter.commit();
            node.waiter.park(None);
        }
    }
}

impl Thread {
    /// Runs only the node's descendants and broadcast jobs until `done`. Whoever makes that true
    /// must then unpark the node's waiter.
    pub(super) fn wait(&self, node: &Arc<Node>, done: &dyn Fn() -> bool) {
        if done() {
            return;
        }
        self.show_all();
        let mut patience = Patience::new();
        while !done() {
            let mut found = self.look(Reach::Within(node));
            if !matches!(found, Found::Work(_)) {
                self.set_idle(true);
                if !patience.pause(&found, done) {
                    found = self.sleep_in_wait(node, done, &mut patience);
                }
            }
            if let Found::Work(work) = found {
                self.run(work);
                patience = Patience::new();
            }
        }
        self.set_idle(false);
    }

    /// Sleeps until something may have changed, unless a last look finds work.
    fn sleep_in_wait(
        &self,
        node: &Arc<Node>,
        done: &dyn Fn() -> bool,
        patience: &mut Patience,
    ) -> Found {
        let (registry, parker) = (&self.registry, &self.member.parker);
        let is_mine = |waiter: &Waiter| Arc::ptr_eq(&waiter.member, &self.member);
        parker.reset();
        registry.roster.lock().waiters.push(Waiter {
            member: Arc::clone(&self.member),
            node: Arc::clone(node),
            lent: None,
            dozing: false,
            resident: self.role != Role::Caller && !self.blocked.get(),
        });
        // Pairs with the fence in `Registry::notify`.
        fence(SeqCst);
        let found = self.look(Reach::Within(node));
        let sleeps = !matches!(found, Found::Work(_)) && !done();
        let lent = self.held.get().filter(|_| sleeps);
        if sleeps {
            let doze = matches!(found, Found::Prospects).then(|| patience.next_doze());
            parker.commit();
            {
                let mut roster = registry.roster.lock();
                let mine = roster.waiters.iter_mut().filter(|waiter| is_mine(waiter));
                mine.for_each(|waiter| (waiter.dozing, waiter.lent) = (doze.is_some(), lent));
                lent.inspect(|&seat| registry.release(&mut roster, seat));
            }
            if lent.is_some() && self.role.worker_index().is_none() {
                registry.attend(self.member.place.get());
            }
            if registry.roster.summary().has(Summary::ALL_WAITING) {
                registry.rescue();
            }
            registry.counters(self.role).sleeps.bump();
            parker.park(doze);
            patience.resume(!parker.is_parked());
        }
        let mut roster = registry.roster.lock();
        roster.waiters.retain(|waiter| !is_mine(waiter));
        if lent.is_some() {
            registry.hold(&mut roster, &self.member, lent);
        }
        found
    }
}
