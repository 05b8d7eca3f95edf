//! Decides whether a loop is probably short. A `Lap` then reads the clock just often enough to notice
//! if it is not.

use super::history::{self, Within};
use super::pace::{BLOCK_NANOS, HALVED_LEN, SHARED_NANOS, SHORT_SHARE_NANOS};
use crate::scheduler::{self, clock::Moment};

/// Inside another loop, one up to this length reads no clock.
pub(super) const UNTIMED_LEN: usize = 16;

/// The clock is read after the first block, whenever this many times as many have run, and at the end.
const READING_GAP: u16 = 8;
const _: () = assert!(READING_GAP.is_power_of_two());

/// Stands in for a [`Pace`](super::Pace) in a loop that runs in its largest blocks.
pub(crate) struct Lap {
    start: Moment,
    name: usize,
    /// How many blocks the loop has, or zero if it is not timed.
    blocks: u16,
    done: u16,
    outer: Within,
    is_overdue: bool,
    /// Whether it has a length. The name of one that has none is the same at every size.
    has_len: bool,
}

impl Drop for Lap {
    #[inline]
    fn drop(&mut self) {
        self.outer.set();
        if self.name != 0 && !self.is_overdue {
            history::note_length(self.name, self.start.elapsed_nanos());
        }
    }
}

impl Lap {
    /// Starts the loop of that name, if it is probably short. Its `len` is `None` if it can only be
    /// halved.
    #[inline]
    pub(crate) fn if_short(
        name: impl FnOnce() -> usize,
        len: Option<usize>,
        blocks: impl FnOnce() -> usize,
    ) -> Option<Self> {
        let outer = Within::now();
        let is_below = |limit| len.is_none_or(|len| len < limit);
        let has_len = len.is_some();
        let (within, name, is_timed) = match outer {
            Within::NoLoop if len.is_some_and(|len| len <= 1) => (Within::AnyItems, 0, false),
            Within::SharedCheapItems if is_below(HALVED_LEN) => (outer, 0, false),
            _ if outer != Within::NoLoop && len.is_some_and(|len| len <= UNTIMED_LEN) => {
                (outer, 0, false)
            }
            Within::CheapItems if is_below(HALVED_LEN) => (outer, 0, true),
            // The last run may have ended early, and a loop can be stopped only between blocks.
            _ if is_below(HALVED_LEN) => {
                let name = name();
                is_short(history::last_length(name)?, has_len).then_some((
                    Within::CheapItems,
                    name,
                    true,
                ))?
            }
            _ => return None,
        };
        within.set();
        let (start, blocks) = if is_timed {
            (Moment::now(), blocks().try_into().unwrap_or(0))
        } else {
            <_>::default()
        };
        Some(Self { start, name, blocks, done: 0, outer, is_overdue: false, has_len })
    }

    /// Notes the end of a block.
    #[inline]
    pub(crate) fn pass(&mut self) {
        self.done = self.done.saturating_add(1);
        let is_due =
            self.done.is_power_of_two() && self.done.ilog2().is_multiple_of(READING_GAP.ilog2());
        if self.done < self.blocks && is_due {
            self.read_clock();
        }
    }

    fn read_clock(&mut self) {
        let nanos = scheduler::trace::steady(self.start.elapsed_nanos());
        let whole = (nanos / u64::from(self.done)).saturating_mul(self.blocks.into());
        if nanos > BLOCK_NANOS && !is_short(whole, self.has_len) {
            history::note_length(self.name, whole);
            (self.is_overdue, self.blocks) = (true, 0);
            self.outer.set();
            scheduler::expect_work(whole - nanos.min(whole));
        }
    }

    /// Whether the sink's blocks should each have an accumulator, so that they are combined in a tree.
    /// The tiny loops inside other loops are spared that.
    #[inline]
    pub(crate) fn separates(&self) -> bool {
        self.name != 0
    }

    /// Whether the loop has turned out to be long, so that the rest of it needs a pace.
    #[inline]
    pub(crate) fn is_overdue(&self) -> bool {
        self.is_overdue
    }
}

/// Whether a loop that takes that long gains nothing from smaller blocks.
#[inline]
fn is_short(nanos: u64, has_len: bool) -> bool {
    nanos <= SHARED_NANOS || has_len && nanos < SHORT_SHARE_NANOS && scheduler::is_saturated()
}
