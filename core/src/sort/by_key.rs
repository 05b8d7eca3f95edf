//! Ordering items by a key. If the key is a number, short slices are sorted by the number kernels.

use super::order::Order;
use super::{indirect, numbers, short};
use crate::simd::Level;

/// Below this many items, sorting their keys as numbers does not repay its allocations, and the
/// short sort takes them.
const MIN_NUMBER_KEYS: usize = if cfg!(miri) { 16 } else { short::MAX_LEN };

/// The most items, and bytes of them, that such a sort moves through scratch space at once.
const MAX_NUMBER_KEYS: usize = 4096;
const MAX_SCRATCH_BYTES: usize = 64 << 10;

/// The order of the keys that a function gives.
pub(crate) struct ByKey<F>(pub(crate) F);

impl<T: Send, K: Ord, F: Fn(&T) -> K + Sync> Order<T> for ByKey<F> {
    #[inline(always)]
    fn less(&self, a: &T, b: &T) -> bool {
        self.0(a) < self.0(b)
    }

    fn fast_len(&self) -> Option<usize> {
        let len = MAX_SCRATCH_BYTES.checked_div(size_of::<T>())?.min(MAX_NUMBER_KEYS);
        let has_kernel = numbers::is_number::<K>() && Level::detect() != Level::Portable;
        (has_kernel && len >= 2 * MIN_NUMBER_KEYS).then_some(len)
    }

    fn sort_fast(&self, items: &mut [T]) -> bool {
        // The constant spares most other keys the compilation of this path.
        if const { matches!(size_of::<K>(), 4 | 8) } {
            let suits = items.len() >= MIN_NUMBER_KEYS
                && self.fast_len().is_some_and(|fast_len| items.len() <= fast_len);
            if suits {
                indirect::by_number_key(items, &self.0);
            }
            return suits;
        }
        false
    }
}
