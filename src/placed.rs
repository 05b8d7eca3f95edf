//! Vectors whose pages lie on chosen NUMA nodes.
//!
//! A page goes to the node of the thread that first writes it. On a machine with one node these
//! are plain parallel constructors.

use crate::prelude::*;
use crate::scheduler;
use crate::topology::{Topology, os};

/// Builds `[item(0), item(1), ...]` with each page on the node where a
/// [`with_affinity`](IndexedParallelIterator::with_affinity) loop over it, in the same pool, will
/// work on it.
///
/// # Examples
///
/// ```
/// use nearfork::prelude::*;
///
/// let mut heat = nearfork::placed::first_touch(100_000, |i| i as f32);
/// for _pass in 0..3 {
///     heat.par_iter_mut().with_affinity().for_each(|cell| *cell *= 0.5);
/// }
/// assert_eq!(heat[80], 10.0);
/// ```
pub fn first_touch<T: Send>(len: usize, item: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    let mut vec = unplaced(len);
    fill(&mut vec, len, item);
    vec
}

/// Builds `[item(0), item(1), ...]` with its pages dealt round the nodes, for data that every
/// thread reads at random.
///
/// Where the system refuses, as most containers do, the pages lie as after [`first_touch`].
pub fn interleaved<T: Send>(len: usize, item: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    let mut vec = unplaced(len);
    let nodes = Topology::current().memory_nodes();
    let _policy = (nodes.len() > 1).then(|| os::Interleaving::new(vec.spare_capacity_mut(), nodes));
    fill(&mut vec, len, item);
    vec
}

fn fill<T: Send>(vec: &mut Vec<T>, len: usize, item: impl Fn(usize) -> T + Sync + Send) {
    let indices = (0..len).into_par_iter();
    if Topology::current().memory_nodes().len() < 2 {
        return vec.par_extend(indices.with_affinity().map(item));
    }
    // A misplaced page stays so. No share is split for thieves, and no page touched away from home.
    let share = (len / crate::current_num_threads()).max(1);
    let per_page = (os::page_size() / size_of::<T>().max(1)).next_power_of_two();
    vec.par_extend(indices.with_min_len(share).with_affinity().map(|index| {
        if index & (per_page - 1) == 0 {
            scheduler::stay_home();
        }
        item(index)
    }));
}

/// An empty vector whose pages have no node yet, even if the allocator has used them before.
fn unplaced<T>(capacity: usize) -> Vec<T> {
    let mut vec = Vec::with_capacity(capacity);
    if Topology::current().memory_nodes().len() > 1 {
        os::release_pages(vec.spare_capacity_mut());
    }
    vec
}
