//! The system allocator, with counters.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// Relaxed: a tally that publishes nothing, and must not lend the scheduler an ordering it lacks.
static LIVE_BLOCKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every request goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LIVE_BLOCKS.fetch_add(1, Relaxed);
        // SAFETY: our caller meets the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BLOCKS.fetch_sub(1, Relaxed);
        // SAFETY: `block` came from `alloc` above, hence from `System`, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How many allocations this thread has made.
pub fn allocations() -> usize {
    ALLOCATIONS.get()
}

/// How many blocks the process has allocated and not freed.
pub fn live_blocks() -> usize {
    LIVE_BLOCKS.load(Relaxed)
}

/// Asserts that `rounds` calls of `round` do not each keep an allocation. Call it in a child process.
///
/// A sleeping worker keeps the callers that it last saw alive, and a slow one its last job. Those
/// go in later rounds, whereas a leak only grows.
pub fn assert_nothing_accumulates(rounds: usize, round: impl Fn()) {
    let live_after_round = |_| {
        round();
        live_blocks()
    };
    let first = live_after_round(0);
    (0..rounds).for_each(|_| round());
    let settles = (0..rounds).map(live_after_round).any(|live| live < first + rounds * 3 / 4);
    assert!(settles, "{first} live allocations grew to {LIVE_BLOCKS:?}");
}
