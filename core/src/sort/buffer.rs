//! Scratch space for items that are on the move.

use crate::topology::os::HugePages;
use std::mem::MaybeUninit;

/// A buffer this large holds a few huge pages, and asks for them: faulting it in by small pages
/// would take longer than a merge into it.
const MIN_BYTES_FOR_HUGE_PAGES: usize = 6 << 20;

/// Room for items. It never drops any.
pub(super) struct Buffer<T> {
    /// Comes first, to be dropped before the room is freed.
    _advice: Option<HugePages>,
    room: Vec<T>,
    len: usize,
}

impl<T> Buffer<T> {
    pub(super) fn new(len: usize) -> Self {
        let mut room = Vec::with_capacity(len);
        let is_large = len * size_of::<T>() >= MIN_BYTES_FOR_HUGE_PAGES;
        Self { _advice: if is_large { HugePages::under(&mut room) } else { None }, room, len }
    }

    pub(super) fn slots(&mut self) -> &mut [MaybeUninit<T>] {
        &mut self.room.spare_capacity_mut()[..self.len]
    }
}
