//! Where to split a loop, from how long its blocks have taken.

use crate::scheduler::{self, clock::Moment};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a block should take: long enough to hide a fork and a clock read, short enough that the
/// running block, which alone cannot be stolen, does not matter.
const BLOCK_NANOS: u64 = 4_000;

/// How much larger a block may be than the one that was last timed.
const GROWTH: usize = 6;

/// No block is more than this share of its loop, so that a few cheap items at the front cannot
/// lure all the dear ones into one block.
const MIN_BLOCKS: usize = 4;

/// The least time between two calls for help.
const CALL_GAP_NANOS: u64 = 50_000;

/// Inner loops of `flat_map` up to this length are forked item by item, with no clock.
const UNTIMED_LEN: usize = 8;

/// An item this quick is one of several in a block.
const CHEAP_ITEM_NANOS: u64 = BLOCK_NANOS / 2;

/// The second block of a loop within cheap items, unless its first item was slow.
const TRUSTED_BLOCK: usize = 1024;

/// A loop this long is halved from the start, so that passes over the same data divide it alike.
const HALVED_LEN: usize = 1 << 15;

/// Items this quick are limited by memory, and each pause between blocks lets it idle. Their blocks
/// grow, as the loop goes on, up to this many times the usual length.
const STREAMING_ITEM_NANOS: f64 = 4.0;
const STREAMING_STRETCH: u64 = 4;

/// A block of another crate's input takes this many times what it may cost to set one up, unless
/// that is less than `FREE_SETUP_NANOS`.
const SETUPS_IN_A_BLOCK: u64 = 16;
const FREE_SETUP_NANOS: u64 = 1_000;

/// Work whose end cannot be foreseen is expected to go on for this many times as long as it has.
const EXPECTED_LIFE: u64 = 3;

thread_local! {
    /// Inside a loop whose items have proved cheap, the last reading of the clock. Loops within
    /// those items have been short so far: they start from this reading, and with bolder blocks.
    static IN_CHEAP_ITEMS: Cell<Option<Moment>> = const { Cell::new(None) };
}

/// What a loop's units are. Each kind lets the pace assume less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Units {
    /// Ours, which cost nothing to cut.
    Own,
    /// The items of another crate's producer, for which a block may be dear to set up.
    Foreign,
    /// Equal shares of another crate's producer that has no length, and can only be halved.
    Halvings,
    /// Items that no driver cuts, and whose number nobody knows.
    Endless,
}

/// What the program and the input have said about splitting.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// No piece is split below this length.
    pub(crate) min_len: usize,
    /// No accumulator takes more items than this, unless `min_len` forbids the split.
    pub(crate) max_len: usize,
    /// No block is longer than this, with the same exception.
    pub(crate) max_block: usize,
    /// The length of the loop's first block, within those limits.
    pub(crate) first_block: usize,
    /// Splits depend on the length alone.
    pub(crate) fixed: bool,
    pub(crate) units: Units,
}

impl Policy {
    pub(crate) const ADAPTIVE: Self = Self {
        min_len: 1,
        max_len: usize::MAX,
        max_block: usize::MAX,
        first_block: 1,
        fixed: false,
        units: Units::Own,
    };

    /// The policy that satisfies both.
    #[inline]
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            min_len: self.min_len.max(other.min_len),
            max_len: self.max_len.min(other.max_len),
            fixed: self.fixed || other.fixed,
            units: self.units.max(other.units),
            ..self
        }
    }

    /// The same limits, for an adaptor that makes one item of every `size`.
    pub(crate) fn per_group(self, size: usize) -> Self {
        Self { min_len: self.min_len.div_ceil(size), max_len: (self.max_len / size).max(1), ..self }
    }

    /// How many units a stolen span counts as. Halves may be far from equal, so one that has been
    /// halved often may still hold most of the work.
    pub(super) fn units_for_thief(&self, len: usize) -> usize {
        if self.fixed { len } else { len.max(2 * crate::current_num_threads().next_power_of_two()) }
    }

    /// Turns `fixed` and `units` into lengths.
    #[inline]
    pub(crate) fn resolve(mut self, len: usize, nested: bool) -> Self {
        if self.fixed {
            self.max_len = self.max_len.min(fixed_leaf_len(len)).max(1);
        } else if !nested && let Some(cores) = scheduler::trace::cores() {
            // Nothing is stolen during a measurement, so split off the runs that steals would make.
            self.max_len = self.max_len.min(len.div_ceil(cores)).max(1);
        }
        if self.units != Units::Own {
            self.max_block = len >> (2 * crate::current_num_threads()).next_power_of_two().ilog2();
        }
        self
    }

    /// Whether a piece is too long for one accumulator.
    #[inline]
    pub(crate) fn must_separate(&self, len: usize) -> bool {
        len > self.max_len && len / 2 >= self.min_len
    }
}

/// The number of leaves grows as the root of the length: enough for many threads, and too few to
/// cost anything.
#[inline(never)]
fn fixed_leaf_len(len: usize) -> usize {
    len.div_ceil((len.isqrt() / 8).max(64))
}

/// One thread's estimate of what a loop's items cost.
pub(crate) struct Pace {
    units: Units,
    block: usize,
    smallest: usize,
    largest: usize,
    /// Items that this thread has yet to run, if none are stolen.
    left: usize,
    /// When the clock was last read; `None` if blocks are not timed.
    clock: Option<Moment>,
    /// Units run since then, and how many may pass before the clock is read again.
    untimed: usize,
    stride: usize,
    worked: u64,
    /// What a block should take.
    target: u64,
    /// The time of the quickest block, which is the most that setting one up can cost.
    quickest: u64,
    /// When help was last called for.
    called: Option<Moment>,
    /// A loop that may be tiny peels blocks off its front, which takes the fewest forks. Once it
    /// has proved large it is halved, so that a thief gets half.
    halving: bool,
    stolen: bool,
    /// Whether `IN_CHEAP_ITEMS` was set when the loop began.
    in_cheap_items: bool,
    /// Whether to skip from the first item to a large block.
    trusting: bool,
}

impl Drop for Pace {
    #[inline]
    fn drop(&mut self) {
        IN_CHEAP_ITEMS.set(self.clock.or(IN_CHEAP_ITEMS.get()).filter(|_| self.in_cheap_items));
    }
}

impl Pace {
    /// The pace of the thread that starts a loop of `len` units.
    pub(super) fn start(len: usize, policy: &Policy, nested: bool) -> Self {
        let (units, timed) = (policy.units, len > if nested { UNTIMED_LEN } else { 1 });
        let smallest = if policy.fixed { usize::MAX } else { policy.min_len };
        let largest = len.div_ceil(MIN_BLOCKS).min(policy.max_block).max(smallest);
        let last_reading = IN_CHEAP_ITEMS.get();
        let in_cheap_items = last_reading.is_some();
        Self {
            units,
            in_cheap_items,
            trusting: in_cheap_items && units == Units::Own,
            block: policy.first_block.min(largest).max(smallest),
            smallest,
            largest,
            left: len,
            clock: timed.then(|| last_reading.unwrap_or_else(Moment::now)),
            untimed: 0,
            stride: 0,
            worked: 0,
            target: BLOCK_NANOS,
            quickest: 0,
            called: None,
            halving: len >= HALVED_LEN || units == Units::Halvings,
            stolen: false,
        }
    }

    /// Whether this thread is inside a loop whose items have been cheap so far.
    #[inline]
    pub(crate) fn is_in_cheap_items() -> bool {
        IN_CHEAP_ITEMS.get().is_some()
    }

    /// The pace of a thief. Its piece may cost nothing like its victim's.
    pub(super) fn steal(len: usize, policy: &Policy, quickest: &AtomicU64) -> Self {
        IN_CHEAP_ITEMS.set(None);
        let mut pace = Self::start(len, policy, false);
        (pace.block, pace.halving, pace.stolen) = (pace.smallest, true, true);
        // If no halving has made a block quick, more of them may only make more work.
        let is_dear = |nanos| (SETUPS_IN_A_BLOCK * BLOCK_NANOS..u64::MAX).contains(&nanos);
        if pace.units == Units::Halvings && is_dear(quickest.load(Relaxed)) {
            pace.block = pace.largest;
        }
        pace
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

    /// Whether the running block has taken twice as long as it should.
    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        let nanos = |began: Moment| scheduler::trace::steady(began.elapsed_nanos());
        self.clock.is_some_and(|began| nanos(began) > 2 * self.target)
    }

    /// Limits the estimate of remaining work to the next `len` units.
    pub(super) fn look_ahead(&mut self, len: usize) {
        self.left = len;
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

    /// Learns from a block that has just ended.
    ///
    /// A loop's threads share the time of its `quickest` block, so that one that starts among slow
    /// items does not take their cost for that of setting up. Any value that one stored will do.
    #[inline]
    pub(super) fn record(&mut self, len: usize, quickest: &AtomicU64) {
        self.left = self.left.saturating_sub(len);
        self.untimed += len;
        if self.untimed >= self.stride && self.left > 0 {
            match self.clock {
                Some(began) => self.adapt(began, quickest),
                None if self.trusting => self.block = self.left.max(self.smallest),
                None => {}
            }
        }
    }

    fn adapt(&mut self, began: Moment, quickest: &AtomicU64) {
        let (now, len) = (Moment::now(), std::mem::take(&mut self.untimed));
        let nanos = scheduler::trace::steady(now.nanos_since(began));
        self.clock = Some(now);
        self.worked = self.worked.saturating_add(nanos);
        if matches!(self.units, Units::Foreign | Units::Halvings) {
            self.quickest = quickest.load(Relaxed).min(nanos);
            if self.quickest == nanos {
                quickest.store(nanos, Relaxed);
            }
        }
        if std::mem::take(&mut self.trusting) && nanos < CHEAP_ITEM_NANOS {
            self.largest = self.largest.max(TRUSTED_BLOCK);
            self.block = self.block.max(TRUSTED_BLOCK);
            return;
        }
        let counts_items = self.units <= Units::Foreign;
        let cheap = counts_items && len > 1 && nanos < CHEAP_ITEM_NANOS.saturating_mul(len as u64);
        IN_CHEAP_ITEMS.set(cheap.then_some(now));
        let mut block = len.saturating_mul(GROWTH);
        // Shorter times say more about the clock than about the items.
        if nanos > BLOCK_NANOS / GROWTH as u64 {
            let per_unit = nanos as f64 / len as f64;
            block = block.min((self.block_nanos(per_unit) as f64 / per_unit) as usize);
            self.expect(per_unit, now);
        }
        self.block = block.min(self.largest).max(self.smallest);
        // Blocks that something other than time keeps short need not each be timed.
        self.stride = if block == self.block { 0 } else { block };
    }

    /// What the next block should take.
    fn block_nanos(&self, per_unit: f64) -> u64 {
        let may_stream = per_unit < STREAMING_ITEM_NANOS || self.units == Units::Halvings;
        let longest =
            (BLOCK_NANOS * if may_stream { STREAMING_STRETCH } else { 1 }).max(self.target);
        let setups =
            self.quickest.saturating_sub(FREE_SETUP_NANOS).saturating_mul(SETUPS_IN_A_BLOCK);
        (self.worked / 16).clamp(self.target, longest).max(setups)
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
            (self.called, self.clock) = (Some(now), Some(Moment::now()));
        }
    }
}
