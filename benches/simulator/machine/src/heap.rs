//! The allocator of modelled threads. Like glibc's, it carves each thread's blocks from chunks of
//! its own, and a freed block goes to the thread that freed it. Which blocks share a cache line, and
//! the low 32 bits of every address, are the same in every run.

use crate::cache::Access;
use crate::{Cause, kernel};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::panic::Location;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

const ARENA: usize = 1 << 32;
const CHUNK: usize = 1 << 16;

/// Larger blocks are the system's. Nothing that threads fight over is so large.
const LARGEST: usize = CHUNK / 2;
const GRAIN: usize = 16;

/// The start of the arena, which is never freed.
static BASE: AtomicPtr<u8> = AtomicPtr::new(std::ptr::null_mut());

/// A program that runs the machine makes this its global allocator.
pub struct Heap;

/// One thread's blocks, as offsets into the arena.
#[derive(Default)]
pub(crate) struct Blocks {
    unused: Range<usize>,
    freed: rustc_hash::FxHashMap<(usize, usize), Vec<usize>>,
}

impl Blocks {
    fn class(layout: Layout) -> (usize, usize) {
        (layout.size().next_multiple_of(GRAIN), layout.align().max(GRAIN))
    }

    /// `carved` is how much of the arena all threads have taken.
    fn take(&mut self, layout: Layout, carved: &mut usize) -> Option<usize> {
        let class @ (size, align) = Self::class(layout);
        self.freed.get_mut(&class).and_then(Vec::pop).or_else(|| {
            if self.unused.start.next_multiple_of(align) + size > self.unused.end {
                self.unused = Some(*carved..*carved + CHUNK).filter(|it| it.end <= ARENA)?;
                *carved += CHUNK;
            }
            let start = self.unused.start.next_multiple_of(align);
            self.unused.start = start + size;
            Some(start)
        })
    }
}

/// Reserves the arena. Only the pages that are used take memory.
pub(crate) fn reserve() {
    let layout = Layout::array::<u8>(2 * ARENA).expect("addresses have 64 bits");
    // SAFETY: the size is not zero.
    let start = unsafe { System.alloc(layout) };
    assert!(!start.is_null(), "the system refused 8 GiB of address space");
    BASE.store(start.map_addr(|it| it.next_multiple_of(ARENA)), Relaxed);
}

// SAFETY: a block of the arena is aligned, as chunks are aligned to more than `LARGEST`. It lies in
// one chunk, and is given out again only once it is freed. All other blocks are the system's.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let take = |it: &mut kernel::Kernel| {
            let (blocks, carved) = it.blocks();
            let block = BASE.load(Relaxed).wrapping_add(blocks.take(layout, carved)?);
            it.spend(Cause::Allocation, it.costs.allocation);
            it.post(block.addr(), Access::Write(Location::caller()));
            Some(block)
        };
        let is_small = layout.size().max(layout.align()) <= LARGEST;
        // SAFETY: the caller's contract is the system's.
        is_small
            .then(|| kernel::try_with(take)?)
            .flatten()
            .unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let base = BASE.load(Relaxed).addr();
        let offset = block.addr().wrapping_sub(base);
        if base == 0 || offset >= ARENA {
            // SAFETY: it came from the system, with this layout.
            return unsafe { System.dealloc(block, layout) };
        }
        kernel::try_with(|it| {
            it.blocks().0.freed.entry(Blocks::class(layout)).or_default().push(offset);
            it.spend(Cause::Allocation, it.costs.allocation);
            it.post(block.addr(), Access::Write(Location::caller()));
        });
    }
}
