//! The pages under a vector that is being filled.

use crate::topology::os;

/// From this size on, allocators map fresh pages for each buffer, and faulting in small ones takes
/// longer than filling them.
const MIN_BYTES_FOR_HUGE_PAGES: usize = 32 << 20;

#[inline]
pub(super) fn prefer_huge_if_large<T>(vec: &Vec<T>) {
    if vec.capacity() * size_of::<T>() >= MIN_BYTES_FOR_HUGE_PAGES {
        os::prefer_huge_pages(vec);
    }
}
