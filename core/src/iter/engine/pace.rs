//! Where to split a loop, from how long its blocks have taken.

use crate::scheduler::{self, clock::Moment};
use std::cell::Cell;

/// What a block should take: long enough to hide a fork and a clock read, short enough that the
/// running block, which alone cannot be stolen, does not matter.
const BLOCK_NANOS: u64 = 4_000;

/// How much larger a block may be than the one that was last timed.
const GROWTH: usize = 6;

/// No block is more than this share of its loop, so that a few cheap items at the front cannot
/// lure all the dear ones into one block.
const MIN_BLOCKS: usize = 4;

/// A loop with this much left to do pays for a wake.
const WORTH_A_WAKE_NANOS: u64 = 50_000;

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

thread_local! {
    /// Inside a loop whose items have proved cheap, the last reading of the clock. Loops within
    /// those items have been short so far: they start from this reading, and with bolder blocks.
    static IN_CHEAP_ITEMS: Cell<Option<Moment>> = const { Cell::new(None) };
}

/// What the program has said about splitting.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// No piece is split below this length.
    pub(crate) min_len: usize,
    /// No accumulator takes more items than this, unless `min_len` forbids the split.
    pub(crate) max_len: usize,
    /// Splits depend on the length alone.
    pub(crate) fixed: bool,
}

impl Policy {
    pub const ADAPTIVE: Self = Self { min_len: 1, max_len: usize::MAX, fixed: false };

    /// The policy that satisfies both.
    #[inline]
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            min_len: self.min_len.max(other.min_len),
            max_len: self.max_len.min(other.max_len),
            fixed: self.fixed || other.fixed,
        }
    }

    /// Turns `fixed` into lengths.
    #[inline]
    pub(super) fn resolve(mut self, len: usize, nested: bool) -> Self {
        if self.fixed {
            self.max_len = self.max_len.min(fixed_leaf_len(len)).max(1);
        } else if !nested && let Some(cores) = scheduler::trace::cores() {
            // Nothing is stolen during a measurement, so split off the runs that steals would make.
            self.max_len = self.max_len.min(len.div_ceil(cores)).max(1);
        }
        self
    }

    /// Whether a piece is too long for one accumulator.
    #[inline]
    pub(super) fn must_separate(&self, len: usize) -> bool {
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
pub(super) struct Pace {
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
    #[inline]
    pub(super) fn start(len: usize, policy: &Policy, nested: bool) -> Self {
        let timed = len > if nested { UNTIMED_LEN } else { 1 };
        let smallest = if policy.fixed { usize::MAX } else { policy.min_len };
        let last_reading = IN_CHEAP_ITEMS.get();
        let in_cheap_items = last_reading.is_some();
        Self {
            in_cheap_items,
            trusting: in_cheap_items,
            block: smallest,
            smallest,
            largest: len.div_ceil(MIN_BLOCKS).max(smallest),
            left: len,
            clock: timed.then(|| last_reading.unwrap_or_else(Moment::now)),
            untimed: 0,
            stride: 0,
            worked: 0,
            called: None,
            halving: len >= HALVED_LEN,
            stolen: false,
        }
    }

    /// The pace of a thief. Its piece may cost nothing like its victim's.
    pub(super) fn steal(len: usize, policy: &Policy) -> Self {
        IN_CHEAP_ITEMS.set(None);
        let mut pace = Self::start(len, policy, false);
        (pace.halving, pace.stolen) = (true, true);
        pace
    }

    /// Limits the estimate of remaining work to the next `len` units.
    pub(super) fn look_ahead(&mut self, len: usize) {
        self.left = len;
    }

    /// Where to split a piece, or `None` to run it as one block.
    #[inline]
    pub(super) fn cut(&mut self, len: usize) -> Option<usize> {
        if len > self.block && len / 2 >= self.smallest {
            return Some(if self.halving { len / 2 } else { self.block.min(len - self.smallest) });
        }
        if std::mem::take(&mut self.stolen) && len < self.left {
            scheduler::offer_arms();
        }
        None
    }

    /// Learns from a block that has just ended.
    #[inline]
    pub(super) fn record(&mut self, len: usize) {
        self.left = self.left.saturating_sub(len);
        self.untimed += len;
        if self.untimed >= self.stride && self.left > 0 {
            match self.clock {
                Some(began) => self.adapt(began),
                None if self.trusting => self.block = self.left.max(self.smallest),
                None => {}
            }
        }
    }

    fn adapt(&mut self, began: Moment) {
        let (now, len) = (Moment::now(), std::mem::take(&mut self.untimed));
        let nanos = scheduler::trace::steady(now.nanos_since(began));
        self.clock = Some(now);
        self.worked = self.worked.saturating_add(nanos);
        if std::mem::take(&mut self.trusting) && nanos < CHEAP_ITEM_NANOS {
            self.largest = self.largest.max(TRUSTED_BLOCK);
            self.block = self.block.max(TRUSTED_BLOCK);
            return;
        }
        let cheap = len > 1 && nanos < CHEAP_ITEM_NANOS.saturating_mul(len as u64);
        IN_CHEAP_ITEMS.set(cheap.then_some(now));
        let mut block = len.saturating_mul(GROWTH);
        // Shorter times say more about the clock than about the items.
        if nanos > BLOCK_NANOS / GROWTH as u64 {
            let per_unit = nanos as f64 / len as f64;
            let ahead = (per_unit * self.left as f64) as u64;
            let stretch = if per_unit < STREAMING_ITEM_NANOS { STREAMING_STRETCH } else { 1 };
            let target = (self.worked / 16).clamp(BLOCK_NANOS, BLOCK_NANOS * stretch);
            block = block.min((target as f64 / per_unit) as usize);
            self.halving |= ahead > BLOCK_NANOS;
            // The first call comes early; later ones find threads that have since fallen idle.
            if ahead > WORTH_A_WAKE_NANOS && self.worked > BLOCK_NANOS && self.is_due(now) {
                scheduler::stay_home();
                scheduler::share_now();
                self.clock = Some(Moment::now());
            }
        }
        self.block = block.min(self.largest).max(self.smallest);
        // Blocks that something other than time keeps short need not each be timed.
        self.stride = if block == self.block { 0 } else { block };
    }

    fn is_due(&mut self, now: Moment) -> bool {
        let due = self.called.is_none_or(|last| now.nanos_since(last) > WORTH_A_WAKE_NANOS);
        if due {
            self.called = Some(now);
        }
        due
    }
}
