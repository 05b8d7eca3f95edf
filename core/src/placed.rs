//! Vectors whose pages lie on chosen NUMA nodes.
//!
//! A page goes to the node of the thread that first writes it. On a machine with one node these
//! are plain parallel constructors.

use crate::prelude::*;
use crate::scheduler::parts::{held_at_home, with_context};
use crate::topology::{Topology, os};
use std::mem::MaybeUninit;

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
    build(len, item, |_| ())
}

/// Builds `[item(0), item(1), ...]` with its pages spread over the nodes in turn, for data that
/// every thread reads at random.
///
/// The nodes are those of the CPUs that the current pool may use, less any that a cpuset or a memory
/// policy, such as `numactl --membind` sets, leaves out. Where none is left, or the system refuses,
/// as most containers do, the pages lie as after [`first_touch`].
pub fn interleaved<T: Send>(len: usize, item: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    build(len, item, |memory| os::Interleaving::new(memory, &nodes_of_pool()))
}

fn nodes_of_pool() -> Vec<usize> {
    with_context(|cx| {
        // The ids of a made-up machine mean nothing to the kernel.
        let part = Some(cx.registry.settings.layout.topology()).filter(|it| it.is_this_machine());
        part.unwrap_or_else(|| Topology::current()).local_memory_nodes()
    })
}

/// `set_policy` may choose the nodes of the pages that are touched while its result lives.
fn build<T: Send, Policy>(
    len: usize,
    item: impl Fn(usize) -> T + Sync + Send,
    set_policy: impl FnOnce(&mut [MaybeUninit<T>]) -> Policy,
) -> Vec<T> {
    let mut vec = Vec::with_capacity(len);
    if Topology::current().memory_nodes().len() > 1 {
        let memory = &mut vec.spare_capacity_mut()[..len];
        // The allocator may have used these pages before.
        os::release_pages(memory);
        let _policy = set_policy(memory);
        // A page stays on the node that first touches it. So each share is a single item, which no
        // thief can split, and its worker is held on its home node while it touches the pages.
        let shares = memory.par_chunks_mut(len.div_ceil(crate::current_num_threads()).max(1));
        shares.with_affinity().for_each(|share| held_at_home(|| os::touch_pages(share)));
    }
    vec.par_extend((0..len).into_par_iter().with_affinity().map(item));
    vec
}
