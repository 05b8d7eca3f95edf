//! A block that one thread allocates and another frees must not have the size of a young vector.
//! Under glibc the two threads would otherwise go on to compete for one lock.

use nearfork::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Four items of 64 bytes.
const YOUNG_BYTES: usize = 256;

static SMALL_CROSSINGS: AtomicUsize = AtomicUsize::new(0);

/// Writes the allocating thread behind each block.
struct Signing;

#[global_allocator]
static ALLOCATOR: Signing = Signing;

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

fn signed(layout: Layout) -> Layout {
    Layout::from_size_align(layout.size() + size_of::<usize>(), layout.align()).unwrap()
}

// SAFETY: each block is the front of one from `System` that has room for the signature.
unsafe impl GlobalAlloc for Signing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the size is not zero, and the signature lies within the block.
        unsafe {
            let block = System.alloc(signed(layout));
            if !block.is_null() {
                block.add(layout.size()).cast::<usize>().write_unaligned(this_thread());
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `block` came from `alloc` above, with this layout.
        unsafe {
            let maker = block.add(layout.size()).cast::<usize>().read_unaligned();
            let is_small_crossing = maker != this_thread() && layout.size() <= YOUNG_BYTES;
            SMALL_CROSSINGS.fetch_add(is_small_crossing.into(), Relaxed);
            System.dealloc(block, signed(layout));
        }
    }
}

#[test]
fn a_steal_passes_no_small_block_between_threads() {
    const STEALS: usize = 100;

    let both = &Barrier::new(2);
    let meet = |_: u32| u32::from(both.wait().is_leader());
    let pair = || (0..2).into_par_iter().map(meet);
    let calls: [(&str, &(dyn Fn() + Sync)); 6] = [
        ("join", &|| _ = nearfork::join(|| meet(0), || meet(1))),
        ("scope", &|| nearfork::scope(|s| (0..2).for_each(|n| s.spawn(move |_| _ = meet(n))))),
        ("for_each", &|| pair().for_each(drop)),
        ("sum", &|| assert_eq!(pair().sum::<u32>(), 1)),
        ("filter", &|| assert_eq!(pair().filter(|&n| n < 2).collect::<Vec<_>>().len(), 2)),
        ("par_bridge", &|| assert_eq!((0..2).par_bridge().map(meet).sum::<u32>(), 1)),
    ];
    let pool = nearfork::ThreadPoolBuilder::new().num_threads(2).max_extra_threads(0).build();
    pool.unwrap().install(|| {
        for (name, call) in calls {
            SMALL_CROSSINGS.store(0, Relaxed);
            (0..STEALS).for_each(|_| call());
            // A few come from starting the threads and from buffers that grow once.
            let crossings = SMALL_CROSSINGS.load(Relaxed);
            assert!(crossings < STEALS / 4, "{name}: {crossings} in {STEALS} steals");
        }
    });
}
