//! The unstable sort of input that forms a few long runs, rising or falling. It works in place, and
//! needs O(n) comparisons apart from sorting a few *leaves*. The slice is tested in 64 equal
//! leaves, and one that neither rises nor falls is sorted.

use super::monotonic::Test;
use super::order::Order;
use super::runs::{self, Leaf};
use super::{rotating, tasks};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const LEAVES: usize = 64;

/// Sorts `items` if they make at most `max_runs` runs, and tells whether it did. If not, it may
/// have permuted some. A leaf that neither rises nor falls goes to `sort_part`, and is a run too.
pub(super) fn try_sort<T: Send>(
    items: &mut [T],
    max_runs: usize,
    order: &impl Order<T>,
    [rises, falls]: [Test<'_, T>; 2],
    sort_part: &(dyn Fn(&mut [T]) + Sync),
) -> bool {
    let len = items.len();
    let leaves = items.chunks_mut(len.div_ceil(LEAVES)).map(|items| Leaf { items, falls: false });
    let mut leaves: Vec<_> = leaves.map(|leaf| (leaf, false)).collect();
    // The count guards no other data, and the joins order its last load after every addition.
    let mixed_count = AtomicUsize::new(0);
    let may_succeed = || 2 * mixed_count.load(Relaxed) < max_runs;
    tasks::each(&mut leaves, len, &|(leaf, is_mixed)| {
        if may_succeed() && !rises(leaf.items) {
            leaf.falls = falls(leaf.items);
            *is_mixed = !leaf.falls;
            mixed_count.fetch_add(usize::from(*is_mixed), Relaxed);
        }
    });
    if !may_succeed() {
        return false;
    }
    let mut mixed: Vec<_> = leaves.iter_mut().filter(|(_, is_mixed)| *is_mixed).collect();
    tasks::each(&mut mixed, len, &|(leaf, _)| sort_part(leaf.items));

    let leaves: Vec<_> = leaves.into_iter().map(|(leaf, _)| leaf).collect();
    let starts = runs::link(&leaves, order);
    if starts.len() > max_runs {
        return false;
    }
    let bounds = runs::make_rising(items, &starts);
    rotating::merge_runs(items, &bounds, order);
    true
}
