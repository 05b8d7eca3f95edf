//! Scratch space for items that are on the move.

use std::mem::MaybeUninit;

/// Room for items. It never drops any.
pub(super) struct Buffer<T> {
    room: Vec<T>,
    len: usize,
}

impl<T> Buffer<T> {
    pub(super) fn new(len: usize) -> Self {
        Self::over(Vec::with_capacity(len), len)
    }

    /// Returns `None` if the allocator refuses.
    pub(super) fn try_new(len: usize) -> Option<Self> {
        let mut room = Vec::new();
        room.try_reserve_exact(len).ok()?;
        Some(Self::over(room, len))
    }

    fn over(mut room: Vec<T>, len: usize) -> Self {
        prefer_huge_pages(room.as_mut_ptr().cast(), len * size_of::<T>());
        Self { room, len }
    }

    pub(super) fn slots(&mut self) -> &mut [MaybeUninit<T>] {
        &mut self.room.spare_capacity_mut()[..self.len]
    }
}

/// Faulting a fresh buffer in by small pages takes longer than a merge into it.
#[cfg(all(target_os = "linux", not(miri)))]
fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    /// Two huge pages, so that a whole one lies inside.
    const MIN_BYTES: usize = 2 * HUGE_PAGE;

    if bytes >= MIN_BYTES {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let advised = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside the buffer, and this advice changes no contents. A kernel
        // that refuses it just goes on with small pages.
        unsafe { libc::madvise(start.add(skipped).cast(), advised, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn prefer_huge_pages(_start: *mut u8, _bytes: usize) {}
