//! Fetching what items point to, such as the bytes of strings, before they are compared.
//!
//! A comparison that follows a pointer waits for memory, and the CPU overlaps few such waits by
//! itself. But no type tells where its pointers are, nor whether the order follows them. So one
//! block of items in many, a *trial*, is timed without prefetching. If it was slow, then in the
//! next blocks every word that looks like an address is prefetched. None of this can change a
//! result.

use crate::scheduler::clock::Moment;

/// The items that a partition tests between two calls of [`Prefetcher::before`].
pub(super) const BLOCK_LEN: usize = 64;

/// The blocks from one trial to the next: `PERIOD` after a slow trial, which may have been chance,
/// and `QUICK_PERIOD` after a quick one.
const PERIOD: u32 = 32;
const QUICK_PERIOD: u32 = 256;

/// Larger items have too many words to try.
const MAX_SIZE: usize = 96;

/// Belongs to one partition.
pub(super) struct Prefetcher {
    blocks: u32,
    trial_start: Moment,
    is_slow: bool,
}

impl Prefetcher {
    /// A partition of few items makes no trial: what they point to is in a cache by then.
    #[inline(always)]
    pub(super) fn new(len: usize) -> Self {
        let blocks = if len < (PERIOD as usize - 2) * BLOCK_LEN { 2 } else { 0 };
        Self { blocks, trial_start: Moment::default(), is_slow: false }
    }

    /// Announces the `block` that is tested next.
    #[inline(always)]
    pub(super) fn before<T>(&mut self, block: &mut [T]) {
        const IS_SUPPORTED: bool = cfg!(all(target_arch = "x86_64", not(miri)));

        if const { !IS_SUPPORTED || align_of::<T>() < 8 || size_of::<T>() > MAX_SIZE } {
            return;
        }
        let phase = self.blocks;
        self.blocks = (phase + 1) % if self.is_slow { PERIOD } else { QUICK_PERIOD };
        if phase == 0 {
            self.trial_start = Moment::now();
            return;
        }
        if phase == 1 {
            // More than a cheap comparison takes, even if the items themselves come from memory.
            let slow_nanos = BLOCK_LEN * (6 + size_of::<T>() / 4);
            self.is_slow = self.trial_start.elapsed_nanos() > slow_nanos as u64;
        }
        if self.is_slow {
            fetch_targets(block);
        }
    }
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
#[inline(never)]
fn fetch_targets<T>(items: &mut [T]) {
    for item in items {
        for index in 0..size_of::<T>() / 8 {
            let place = std::ptr::from_mut(item).cast::<u64>().wrapping_add(index);
            // SAFETY: the word lies inside an item that no other thread reaches, and a prefetch
            // faults at no address. The word may be padding, so it never leaves this block and no
            // branch depends on it: whatever it holds, the block has no effect that Rust can see.
            unsafe {
                std::arch::asm!(
                    // Heaps lie from 2^32 to 2^47. Other numbers would cost walks of the page
                    // table, so the word's own place stands in for them.
                    "mov {high:e}, [{target} + 4]",
                    "dec {high:e}",
                    "cmp {high:e}, (1 << 15) - 1",
                    "cmovb {target}, [{target}]",
                    // `memcmp` loads 32 bytes at once, which often span two cache lines.
                    "prefetcht1 [{target}]",
                    "prefetcht1 [{target} + 31]",
                    target = inout(reg) place => _,
                    high = out(reg) _,
                    options(nostack, readonly),
                );
            }
        }
    }
}

#[cfg(not(all(target_arch = "x86_64", not(miri))))]
fn fetch_targets<T>(_items: &mut [T]) {}
