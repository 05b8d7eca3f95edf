//! What a sorted sample tells about a slice.

use super::order::Order;
use super::partition::Front;
use super::pivot;
use super::short::{self, Ranking};
use std::ptr;

pub(super) struct Sample {
    /// The index of the chosen item.
    pub(super) pivot: usize,
    /// The partition that splits the sample round the pivot, unless most of it ties with that.
    pub(super) front: Option<Front>,
    /// Whether items have so many equals that partitions, which drop those early, beat merges.
    pub(super) has_ties: bool,
    /// Whether the sample only rises or only falls.
    pub(super) is_monotonic: bool,
}

impl Sample {
    /// Takes the median for the pivot. There are nine `items` or more, and `T` is not zero-sized.
    pub(super) fn of<T>(items: &[T], order: &impl Order<T>) -> Self {
        Self::near(items, items.len() / 2, order)
    }

    /// Takes a pivot that is likely to be near `rank`.
    #[inline(never)]
    pub(super) fn near<T>(items: &[T], rank: usize, order: &impl Order<T>) -> Self {
        // Between half the root of the length and the root.
        let count = ((1_usize << (items.len().ilog2() / 2)) - 1).clamp(5, short::MAX_LEN - 1);
        let mut ranking = Ranking::new();
        let picks = pivot::spread(items.len(), count).map(|index| &items[index]);
        let sorted = ranking.of(picks, order);

        let (mut ties, mut in_order) = (0, 0);
        for pair in sorted.windows(2) {
            ties += usize::from(!order.less(pair[0], pair[1]));
            in_order += usize::from(ptr::from_ref(pair[0]) < ptr::from_ref(pair[1]));
        }
        let chosen = (rank / (items.len() / count)).min(count - 1);
        let tie = |low: usize, high: usize| low == high || !order.less(sorted[low], sorted[high]);
        let front = if ties == 0 {
            Some(Front::Less)
        } else if tie(chosen / 2, chosen.midpoint(count)) {
            None
        } else {
            Some(if tie(0, chosen) { Front::LessOrEqual } else { Front::Less })
        };
        Self {
            pivot: short::index_of(items, sorted[chosen]),
            front,
            has_ties: ties > count.ilog2() as usize / 3,
            is_monotonic: in_order == 0 || in_order == count - 1,
        }
    }
}
