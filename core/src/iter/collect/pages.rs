//! Asking for huge pages for a large vector that is about to be filled.

use crate::topology::os::{self, HugePages};

/// From this size on, allocators map fresh pages for each buffer, and faulting in small ones takes
/// longer than filling them.
const MIN_BYTES_FOR_HUGE_PAGES: usize = 32 << 20;

/// The result must live while `vec` is filled, and no longer than its buffer.
#[inline]
pub(crate) fn prefer_huge_if_large<T>(vec: &mut Vec<T>) -> Option<HugePages> {
    let is_large = vec.capacity() * size_of::<T>() >= MIN_BYTES_FOR_HUGE_PAGES;
    if is_large { HugePages::under(vec) } else { None }
}

/// Touches a large vector's pages now, as huge ones, for a caller that cannot keep the result of
/// `prefer_huge_if_large` while it fills the vector.
pub(super) fn fault_in_if_large<T>(vec: &mut Vec<T>) {
    if let Some(_advice) = prefer_huge_if_large(vec) {
        os::touch_pages(vec.spare_capacity_mut());
    }
}
