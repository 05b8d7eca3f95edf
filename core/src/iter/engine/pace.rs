//! Where to split a loop, from how long its blocks have taken.

use super::history::{self, FEW_ITEMS, Within};
use super::lap::UNTIMED_LEN;
use super::{Policy, Runs, Units};
use crate::scheduler::{self, clock::Moment};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What a block should take: long enough to hide a fork and a clock read, short enough that the
/// running block, which alone cannot be stolen, does not matter.
pub(super) const BLOCK_NANOS: u64 = 4_000;

/// The first block of an input that can only be halved, whose units may be far less than an item.
const FIRST_HALVINGS: usize = 16;

/// How much larger a block may be than the one that was last timed.
const GROWTH: usize = 6;

/// The least time between two calls for help.
const CALL_GAP_NANOS: u64 = 50_000;

/// A loop this long gains from a thread that is already awake.
pub(super) const SHARED_NANOS: u64 = 5_000;

/// A thread with less work than this would spend much of its time on trial blocks.
pub(super) const SHORT_SHARE_NANOS: u64 = 128_000;

/// The thread that is dealt a part starts on it this share of a block after the dealer.
const LAGS_IN_A_BLOCK: usize = 4;

/// Loops inside an item this quick would spend much of their time on small trial blocks.
const CHEAP_ITEM_NANOS: u64 = 8_192;

/// A loop this long is halved from the start, so that passes over the same data divide it alike.
pub(super) const HALVED_LEN: usize = 1 << 15;

/// Items this quick are limited by memory, and each pause between blocks lets it idle. Their blocks
/// grow, as the loop goes on, up to this many times the usual length.
const STREAMING_ITEM_NANOS: f32 = 250.0;
const STREAMING_STRETCH: u64 = 8;

/// While items keep their speed, the time between two readings of the clock grows up to this.
const STEADY_NANOS: u64 = 32_000;

/// A block of another crate's input takes this many times what it may cost to set one up, unless
/// that is less than `FREE_SETUP_NANOS`.
const SETUPS_IN_A_BLOCK: u64 = 16;
const FREE_SETUP_NANOS: u64 = 1_000;

/// Work whose end cannot be foreseen is expected to go on for this many times as long as it has.
const EXPECTED_LIFE: u64 = 3;

/// Items have become slower once this many blocks in a row cost this many times the least.
const SLOWER: u8 = 4;

/// How many of `Runs::Few` fit into the largest block, which is half of a thread's share.
const FEW_RUNS: usize = 8;

/// A chain of this many items is as good as a tree.
pub(super) const SHORTEST_RUN: usize = 4;

/// How a thread came by its part of a loop.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// It started the loop, whose code lies at this address. With zero the loop is not remembered.
    Owner { code: usize },
    /// It stole from a thread whose blocks were this long when it forked the part.
    Thief { block: usize },
}

/// One thread's estimate of what a loop's items cost.
pub(crate) struct Pace {
    block: usize,
    /// The block that a thief may start with.
    pub(super) bequest: usize,
    smallest: usize,
    largest: usize,
    max_len: usize,
    /// Longer pieces are halved into runs.
    longest_run: usize,
    /// Items that this thread has yet to run, if none are stolen.
    left: usize,
    /// When the clock was last read.
    clock: Moment,
    /// Units run since that reading, and how many may pass before the next.
    untimed: usize,
    stride: usize,
    worked: u64,
    /// The nanoseconds that `left` was last thought to need.
    ahead: u64,
    /// How long it had worked when it last called for help, or zero.
    called: u64,
    /// What a block should take.
    target: u32,
    /// The least that a unit has cost, and how many blocks in a row have cost far more.
    cheapest: f32,
    slower: u8,
    units: Units,
    runs: Runs,
    /// A longer piece is halved, so that a thief gets half. A shorter one has blocks peeled off its
    /// front, which takes the fewest forks and the least stack.
    halve_above: usize,
    /// Whether to publish the pending parts before the next block.
    offers: bool,
    /// Among how many threads the piece in hand is to be dealt. It is one once the other threads'
    /// parts have been cut off, and then zero.
    team: u16,
    /// Whether this thread has dealt the loop, or stolen a part of it.
    is_shared: bool,
    /// What the loop is remembered by, or zero.
    name: usize,
    outer: Within,
}

impl Drop for Pace {
    #[inline]
    fn drop(&mut self) {
        self.outer.set();
        if self.worked > 0 {
            history::note_length(self.name, self.worked.saturating_add(self.ahead));
        }
    }
}

impl Pace {
    /// The pace of a thread that has `len` units to run.
    pub(super) fn start(len: usize, policy: &Policy, role: Role) -> Self {
        let (outer, stolen) = (Within::now(), matches!(role, Role::Thief { .. }));
        if stolen || outer == Within::NoLoop {
            Within::AnyItems.set();
        }
        let is_short = !stolen && (len < HALVED_LEN || policy.units == Units::Halvings);
        let is_bold = is_short
            && (outer >= Within::CheapItems || outer != Within::NoLoop && len <= UNTIMED_LEN);
        let is_few = len <= FEW_ITEMS && (outer == Within::NoLoop || policy.runs == Runs::Few);
        let smallest = if policy.fixed { usize::MAX } else { policy.min_len };
        let (code, inherited) = match role {
            Role::Owner { code } => (if is_bold { 0 } else { code }, 0),
            Role::Thief { block } => (0, block),
        };
        // Where no trial blocks are made, a steal is the only sign that the parts are uneven.
        let scope = if stolen && policy.starts_large { len.div_ceil(2) } else { len };
        let largest = policy.largest_block(scope, inherited).max(smallest);
        let first = match policy.units {
            _ if is_bold || policy.starts_large => largest,
            Units::Halvings => inherited.max(FIRST_HALVINGS),
            _ => inherited.max(1),
        };
        let team = if stolen { scheduler::team_size(len / smallest) } else { 0 };
        let mut pace = Self {
            block: first.max(smallest).min(largest),
            bequest: if team > 0 { inherited } else { 1 },
            smallest,
            largest,
            max_len: policy.max_len,
            longest_run: match policy.runs {
                Runs::Many => SHORTEST_RUN,
                Runs::Few => SHORTEST_RUN.max(largest / FEW_RUNS),
                Runs::Whole | Runs::UntilSlower => usize::MAX,
            },
            runs: policy.runs,
            left: len,
            clock: Moment::now(),
            called: 0,
            untimed: 0,
            stride: 0,
            worked: 0,
            ahead: 0,
            target: BLOCK_NANOS as u32,
            cheapest: f32::MAX,
            slower: 0,
            units: policy.units,
            halve_above: match () {
                () if is_few || policy.max_block == 0 || policy.units == Units::Halvings => 0,
                () if is_short => usize::MAX,
                () => largest,
            },
            offers: stolen && len / 2 > inherited,
            team,
            is_shared: stolen,
            name: history::name_of(code, len),
            outer,
        };
        if let Some(nanos) = history::last_length(pace.name) {
            pace.expect(nanos);
        }
        pace
    }

    /// Starts a loop as would have been best when it last ran, and took that long.
    fn expect(&mut self, nanos: u64) {
        if self.units == Units::Endless {
            scheduler::expect_work(nanos);
            return;
        }
        if nanos > SHARED_NANOS && self.outer == Within::NoLoop {
            (self.halve_above, self.offers) = (self.halve_above.min(self.largest), true);
            // With a `max_len` the parts are the same on every run.
            if self.max_len == usize::MAX {
                let is_halved = self.units == Units::Halvings;
                self.team = scheduler::lead_a_team(nanos, self.left / self.smallest, is_halved);
                self.is_shared = self.team > 0;
            }
            if scheduler::expect_work(nanos) {
                self.clock = Moment::now();
            }
        }
        if nanos < SHORT_SHARE_NANOS * u64::from(self.team.max(1)) {
            let usual = if nanos <= BLOCK_NANOS {
                self.left
            } else {
                (self.left as f32 * BLOCK_NANOS as f32 / nanos as f32) as usize
            };
            // The last run may have ended early, and a loop can be stopped only between blocks.
            let usual = usual.min(HALVED_LEN);
            self.block = usual.max(self.block).min(self.largest);
            self.bequest = if self.is_shared { usual.max(1) } else { 1 };
        }
    }

    /// The pace of a source that cuts its own blocks, each to take `target_nanos`.
    /// `code` is as in [`Role::Owner`].
    pub(crate) fn endless(target_nanos: u32, code: usize) -> Self {
        let policy = Policy { units: Units::Endless, ..Policy::ADAPTIVE };
        let mut pace = Self::start(usize::MAX, &policy, Role::Owner { code });
        pace.target = target_nanos;
        pace
    }

    /// Ends a block of `items`, and returns how many the next should have.
    pub(crate) fn next_block(&mut self, items: usize) -> usize {
        self.record(items, &AtomicU32::new(0));
        self.block
    }

    /// Whether this thread is inside a loop whose items have been cheap so far.
    pub(crate) fn is_in_cheap_items() -> bool {
        Within::now() >= Within::CheapItems
    }

    /// Whether the running block has taken twice as long as it should.
    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        scheduler::trace::steady(self.clock.elapsed_nanos()) > 2 * u64::from(self.target)
    }

    /// Where to split a piece, or zero to run it as one block.
    #[inline]
    pub(super) fn cut(&mut self, len: usize) -> usize {
        if self.team > 0
            && let Some(cut) = self.deal(len)
        {
            return cut;
        }
        match len > self.block && len / 2 >= self.smallest {
            _ if len > self.max_len => len / 2,
            true if len > self.halve_above => len / 2,
            true => self.block.min(len - self.smallest),
            false => 0,
        }
    }

    /// Cuts off the part of half of the team, or offers them their parts once all are cut.
    #[cold]
    fn deal(&mut self, len: usize) -> Option<usize> {
        let all = usize::from(self.team);
        let kept = scheduler::Team::first_half(all);
        (self.offers, self.team) = (false, if all > 1 { kept as u16 } else { 0 });
        if all == 1 {
            if scheduler::deal() {
                self.clock = Moment::now();
            }
            self.quarter(len);
            return None;
        }
        let (even, others) = (len / all * kept + (len % all).min(kept), all - kept);
        // The others start later, so they get less.
        let lag = if self.units == Units::Halvings { 0 } else { self.bequest / LAGS_IN_A_BLOCK };
        let spare = len - even - others * self.smallest;
        Some(even + (lag.saturating_mul(kept * others) / all).min(spare / 4))
    }

    /// Runs a share that was short last time in four blocks, for as long as they take no longer than
    /// expected. Smaller ones would cost more than a thief could save.
    fn quarter(&mut self, share: usize) {
        let nanos = (share as u64).saturating_mul(BLOCK_NANOS) / self.bequest.max(1) as u64;
        if self.bequest > 1 && nanos < SHORT_SHARE_NANOS {
            self.block = self.block.max(share.div_ceil(4).min(HALVED_LEN)).min(self.largest);
            self.target = self.target.max(nanos as u32 * 3 / 8);
        }
    }

    /// The input has refused a cut, so the parts that were cut off are offered to anyone.
    pub(super) fn give_up_dealing(&mut self) {
        if self.team > 0 {
            (self.team, self.offers) = (scheduler::team_size(0), true);
        }
    }

    /// Whether `cut` is sure to give zero.
    #[inline]
    pub(super) fn is_one_block(&self, len: usize) -> bool {
        len <= self.block && len <= self.max_len && self.team == 0
    }

    /// A thread answers thieves only when it forks, and the next block may be slow.
    #[inline]
    pub(super) fn before_block(&mut self) {
        if self.offers {
            self.offers = false;
            scheduler::offer_arms();
        }
    }

    #[inline]
    pub(super) fn exceeds_max_len(&self, len: usize) -> bool {
        len > self.max_len
    }

    /// Whether the right part of a piece of `len` units should be a run of its own.
    #[inline]
    pub(super) fn separates(&self, len: usize) -> bool {
        len > self.max_len || len > self.halve_above && len > self.longest_run
    }

    /// Learns from a block that has just ended.
    ///
    /// A loop's threads share the time of its `quickest` block, so that one that starts among slow
    /// items does not take their cost for that of setting up. Any value that one stored will do.
    #[inline]
    pub(super) fn record(&mut self, len: usize, quickest: &AtomicU32) {
        self.left = self.left.saturating_sub(len);
        self.untimed += len;
        if self.untimed >= self.stride && self.left > 0 {
            self.adapt(quickest);
        }
    }

    fn adapt(&mut self, quickest: &AtomicU32) {
        let (now, len) = (Moment::now(), std::mem::take(&mut self.untimed));
        let nanos = scheduler::trace::steady(now.nanos_since(self.clock));
        (self.clock, self.worked) = (now, self.worked.saturating_add(nanos));
        let has_setup = matches!(self.units, Units::Foreign | Units::Halvings);
        if has_setup && nanos < quickest.load(Relaxed).into() {
            quickest.store(nanos as u32, Relaxed);
        }
        let (mut block, per_unit) = (len.saturating_mul(GROWTH), nanos as f32 / len as f32);
        self.ahead = match self.units {
            Units::Endless => self.worked.saturating_mul(EXPECTED_LIFE),
            _ => (per_unit * self.left as f32) as u64,
        };
        // Shorter times say more about the clock than about the items.
        if nanos > BLOCK_NANOS / GROWTH as u64 {
            let setup = if has_setup { quickest.load(Relaxed).into() } else { 0 };
            block = block.min((self.block_nanos(per_unit, setup) as f32 / per_unit) as usize);
            self.offers = block.max(1) as f32 * per_unit > 2.0 * BLOCK_NANOS as f32;
            self.note_cost(per_unit, block);
            self.call_for_help();
        }
        Within::set(match self.units <= Units::Foreign && nanos / CHEAP_ITEM_NANOS < len as u64 {
            true if self.is_shared || self.called > 0 => Within::SharedCheapItems,
            true => Within::CheapItems,
            false => Within::AnyItems,
        });
        self.block = block.clamp(self.smallest, self.largest);
        // Blocks that something other than time keeps short need not each be timed.
        self.stride = if block == self.block { 0 } else { block };
        if self.slower == 0 && self.units <= Units::Foreign {
            let steady = (self.worked / 2).min(STEADY_NANOS) as f32 / per_unit.max(1.0);
            self.stride = self.stride.max((steady as usize).saturating_sub(self.block));
        }
    }

    /// What the next block should take, if setting one up may cost `setup`.
    fn block_nanos(&self, per_unit: f32, setup: u64) -> u64 {
        let stretch = if per_unit < STREAMING_ITEM_NANOS { STREAMING_STRETCH } else { 1 };
        let setups = setup.saturating_sub(FREE_SETUP_NANOS).saturating_mul(SETUPS_IN_A_BLOCK);
        (self.worked / 8).min(BLOCK_NANOS * stretch).max(self.target.into()).max(setups)
    }

    /// Once items have become slower that stands: a short run after a long one proves nothing.
    fn note_cost(&mut self, per_unit: f32, next_block: usize) {
        self.cheapest = self.cheapest.min(per_unit);
        // A number of halvings says nothing of other parts, since they may be far from equal.
        if self.units != Units::Halvings {
            self.bequest = next_block.min((BLOCK_NANOS as f32 / self.cheapest) as usize).max(1);
        }
        let is_slow = per_unit > self.cheapest * f32::from(SLOWER);
        self.slower = if is_slow { self.slower.saturating_add(1) } else { 0 };
        if self.slower == SLOWER && self.runs == Runs::UntilSlower {
            self.longest_run = SHORTEST_RUN.max(self.largest / FEW_RUNS);
        }
    }

    /// Acts on how much work is left.
    fn call_for_help(&mut self) {
        if self.ahead > BLOCK_NANOS {
            self.halve_above = 0;
        }
        // The first call comes early; later ones find threads that have since fallen idle.
        let is_due = self.called == 0 || self.worked - self.called > CALL_GAP_NANOS;
        if self.worked > BLOCK_NANOS && is_due && scheduler::expect_work(self.ahead) {
            scheduler::stay_home();
            (self.called, self.clock) = (self.worked, Moment::now());
        }
    }
}
