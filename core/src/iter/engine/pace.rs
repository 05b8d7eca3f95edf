//! Where to split a loop, from how long its blocks have taken.

use super::{Policy, Runs, Units, erased::FEW_ITEMS};
use crate::scheduler::{self, clock::Moment};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a block should take: long enough to hide a fork and a clock read, short enough that the
/// running block, which alone cannot be stolen, does not matter.
const BLOCK_NANOS: u64 = 4_000;

/// How much larger a block may be than the one that was last timed.
const GROWTH: usize = 6;

/// No block is more than this share of what its thread started with.
const MIN_BLOCKS: usize = 4;

/// The least time between two calls for help.
const CALL_GAP_NANOS: u64 = 50_000;

/// Inside another loop, one up to this length is forked item by item with no clock, as `join`s are.
const UNTIMED_LEN: usize = 8;

/// Loops inside an item this quick would spend much of their time on small trial blocks.
const CHEAP_ITEM_NANOS: f64 = 8_000.0;

/// A loop this long is halved from the start, so that passes over the same data divide it alike.
const HALVED_LEN: usize = 1 << 15;

/// Items this quick are limited by memory, and each pause between blocks lets it idle. Their blocks
/// grow, as the loop goes on, up to this many times the usual length.
const STREAMING_ITEM_NANOS: f64 = 250.0;
const STREAMING_STRETCH: u64 = 8;

/// A block of another crate's input takes this many times what it may cost to set one up, unless
/// that is less than `FREE_SETUP_NANOS`.
const SETUPS_IN_A_BLOCK: u64 = 16;
const FREE_SETUP_NANOS: u64 = 1_000;

/// Work whose end cannot be foreseen is expected to go on for this many times as long as it has.
const EXPECTED_LIFE: u64 = 3;

/// Items have become slower once this many blocks in a row cost this many times the least.
const SLOWER: u8 = 8;

/// How many of `Runs::Few` fit into the largest block, which is half of a thread's share.
const FEW_RUNS: usize = 8;

/// A chain of this many items is as good as a tree.
const SHORTEST_RUN: usize = 4;

/// What a thread knows of the loop whose item it is running.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Within {
    NoLoop,
    AnyItems,
    /// The items have been cheap, so a loop inside one starts with its largest block.
    CheapItems,
    /// Help has been called for as well, so such a loop needs no clock.
    SharedCheapItems,
}

thread_local!(static WITHIN: Cell<Within> = const { Cell::new(Within::NoLoop) });

/// One thread's estimate of what a loop's items cost.
pub(crate) struct Pace {
    block: usize,
    smallest: usize,
    largest: usize,
    /// Items that this thread has yet to run, if none are stolen.
    left: usize,
    /// When the clock was last read, and when help was last called for.
    clock: Moment,
    called: Option<Moment>,
    /// Units run since that reading, and how many may pass before the next.
    untimed: usize,
    stride: usize,
    worked: u64,
    /// What a block should take.
    target: u64,
    /// The least that a unit has cost, and how many blocks in a row have cost far more.
    cheapest: f32,
    slower: u8,
    units: Units,
    /// A loop that may be tiny peels blocks off its front, which takes the fewest forks. Once it
    /// has proved large it is halved, so that a thief gets half.
    halving: bool,
    stolen: bool,
    outer: Within,
}

impl Drop for Pace {
    #[inline]
    fn drop(&mut self) {
        WITHIN.set(self.outer);
    }
}

impl Pace {
    /// The pace of the thread that starts a loop of `len` units, or that has `stolen` them. A
    /// thief's piece may cost nothing like its victim's, so it too starts with no estimate.
    #[inline]
    pub(super) fn start(len: usize, policy: &Policy, stolen: bool) -> Self {
        let outer = WITHIN.get();
        WITHIN.set(if stolen || outer == Within::NoLoop { Within::AnyItems } else { outer });
        let is_short = !stolen && (len < HALVED_LEN || policy.units == Units::Halvings);
        let is_bold = is_short && outer >= Within::CheapItems;
        let is_timed = match outer {
            Within::NoLoop => len > 1,
            Within::SharedCheapItems => !is_short,
            _ => len > UNTIMED_LEN,
        };
        let smallest = if policy.fixed { usize::MAX } else { policy.min_len };
        let largest = len.div_ceil(MIN_BLOCKS).min(policy.max_block).max(smallest);
        Self {
            block: if is_bold { largest } else { policy.first_block.clamp(smallest, largest) },
            smallest,
            largest,
            left: len,
            clock: if is_timed { Moment::now() } else { Moment::default() },
            called: None,
            untimed: 0,
            stride: if is_timed { 0 } else { usize::MAX },
            worked: 0,
            target: BLOCK_NANOS,
            cheapest: f32::MAX,
            slower: 0,
            units: policy.units,
            halving: !is_short || len <= FEW_ITEMS || policy.units == Units::Halvings,
            stolen,
            outer,
        }
    }

    /// The pace of a source that cuts its own blocks, each to take `target_nanos`.
    pub(crate) fn endless(target_nanos: u64) -> Self {
        let policy = Policy { units: Units::Endless, ..Policy::ADAPTIVE };
        let mut pace = Self::start(usize::MAX, &policy, false);
        pace.target = target_nanos;
        pace
    }

    /// Ends a block of `items`, and returns how many the next should have.
    pub(crate) fn next_block(&mut self, items: usize) -> usize {
        self.record(items, &AtomicU64::new(0));
        self.block
    }

    /// Whether this thread is inside a loop whose items have been cheap so far.
    pub(crate) fn is_in_cheap_items() -> bool {
        WITHIN.get() >= Within::CheapItems
    }

    /// Whether the running block has taken twice as long as it should.
    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        scheduler::trace::steady(self.clock.elapsed_nanos()) > 2 * self.target
    }

    /// Where to split a piece, or zero to run it as one block.
    #[inline]
    pub(super) fn cut(&mut self, len: usize, policy: &Policy) -> usize {
        if policy.must_separate(len) {
            return len / 2;
        }
        if len > self.block && len / 2 >= self.smallest {
            return if self.halving { len / 2 } else { self.block.min(len - self.smallest) };
        }
        // A thief's first block may be slow, so it offers the rest of its piece before that.
        if std::mem::take(&mut self.stolen) && len < self.left {
            scheduler::offer_arms();
        }
        0
    }

    /// Whether the right part of a piece of `len` units should be a run of its own.
    #[inline]
    pub(super) fn balances(&self, len: usize, policy: &Policy) -> bool {
        let longest = match policy.runs {
            Runs::Many => 0,
            Runs::Whole => return false,
            Runs::UntilSlower if self.slower < SLOWER => return false,
            Runs::UntilSlower | Runs::Few => policy.max_block / FEW_RUNS,
        };
        self.halving && len > longest.max(SHORTEST_RUN)
    }

    /// Learns from a block that has just ended.
    ///
    /// A loop's threads share the time of its `quickest` block, so that one that starts among slow
    /// items does not take their cost for that of setting up. Any value that one stored will do.
    #[inline]
    pub(super) fn record(&mut self, len: usize, quickest: &AtomicU64) {
        self.left = self.left.saturating_sub(len);
        self.untimed += len;
        if self.untimed >= self.stride && self.left > 0 {
            self.adapt(quickest);
        }
    }

    fn adapt(&mut self, quickest: &AtomicU64) {
        let (now, len) = (Moment::now(), std::mem::take(&mut self.untimed));
        let nanos = scheduler::trace::steady(now.nanos_since(self.clock));
        (self.clock, self.worked) = (now, self.worked.saturating_add(nanos));
        let has_setup = matches!(self.units, Units::Foreign | Units::Halvings);
        if has_setup && nanos < quickest.load(Relaxed) {
            quickest.store(nanos, Relaxed);
        }
        let (per_unit, mut block) = (nanos as f64 / len as f64, len.saturating_mul(GROWTH));
        // Shorter times say more about the clock than about the items.
        if nanos > BLOCK_NANOS / GROWTH as u64 {
            let setup = if has_setup { quickest.load(Relaxed) } else { 0 };
            block = block.min((self.block_nanos(per_unit, setup) as f64 / per_unit) as usize);
            self.note_cost(per_unit as f32);
            self.expect(per_unit, now);
        }
        WITHIN.set(match self.units <= Units::Foreign && per_unit < CHEAP_ITEM_NANOS {
            true if self.called.is_some() => Within::SharedCheapItems,
            true => Within::CheapItems,
            false => Within::AnyItems,
        });
        self.block = block.clamp(self.smallest, self.largest);
        // Blocks that something other than time keeps short need not each be timed.
        self.stride = if block == self.block { 0 } else { block };
    }

    /// What the next block should take, if setting one up may cost `setup`.
    fn block_nanos(&self, per_unit: f64, setup: u64) -> u64 {
        let stretch = if per_unit < STREAMING_ITEM_NANOS { STREAMING_STRETCH } else { 1 };
        let setups = setup.saturating_sub(FREE_SETUP_NANOS).saturating_mul(SETUPS_IN_A_BLOCK);
        (self.worked / 16).min(BLOCK_NANOS * stretch).max(self.target).max(setups)
    }

    /// Once items have become slower that stands: a short run after a long one proves nothing.
    fn note_cost(&mut self, per_unit: f32) {
        self.cheapest = self.cheapest.min(per_unit);
        if self.slower < SLOWER {
            let is_slow = per_unit > self.cheapest * f32::from(SLOWER);
            self.slower = if is_slow { self.slower + 1 } else { 0 };
        }
    }

    /// Acts on how much work is left.
    fn expect(&mut self, per_unit: f64, now: Moment) {
        let ahead = match self.units {
            Units::Endless => self.worked.saturating_mul(EXPECTED_LIFE),
            _ => (per_unit * self.left as f64) as u64,
        };
        self.halving |= ahead > BLOCK_NANOS;
        // The first call comes early; later ones find threads that have since fallen idle.
        let is_due = self.called.is_none_or(|last| now.nanos_since(last) > CALL_GAP_NANOS);
        if self.worked > BLOCK_NANOS && is_due && scheduler::expect_work(ahead) {
            scheduler::stay_home();
            (self.called, self.clock) = (Some(now), Moment::now());
        }
    }
}
