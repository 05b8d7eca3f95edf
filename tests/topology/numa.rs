//! Placement on a real NUMA kernel, in the virtual machine that `.ci/numa` starts: 16 CPUs, four
//! to a node and two to a core.

use crate::kernel::{bind_memory, current_node, mask, node_holding};
use nearfork::topology::Topology;
use nearfork::{Pin, ThreadPool, ThreadPoolBuilder, placed};
use std::collections::BTreeSet;
use std::hint::black_box;

const PAGE: usize = 4096;
/// 256 MiB: a huge page that straddles two nodes' shares lies wholly on one of them.
const PAGES: usize = 65_536;
const PASSES: usize = 5;

fn pool(pin: Option<Pin>) -> ThreadPool {
    pin.into_iter().fold(ThreadPoolBuilder::new(), ThreadPoolBuilder::pin).build().unwrap()
}

fn percent_equal(a: &[usize], b: &[usize]) -> usize {
    100 * a.iter().zip(b).filter(|(a, b)| a == b).count() / a.len()
}

/// Reads some of the page, and returns the node on which that happened.
fn work_on(page: &[u8; PAGE]) -> usize {
    page.iter().step_by(16).for_each(|byte| _ = black_box(*byte));
    current_node()
}

fn pass_with_affinity(pages: &[[u8; PAGE]]) -> Vec<usize> {
    use nearfork::prelude::*;
    pages.par_iter().with_affinity().map(work_on).collect()
}

/// The mean share of items that ran on the same node as in the pass before.
fn percent_staying(pass: impl Fn() -> Vec<usize>) -> usize {
    let passes: Vec<_> = (0..=PASSES).map(|_| pass()).collect();
    passes.windows(2).map(|pair| percent_equal(&pair[0], &pair[1])).sum::<usize>() / PASSES
}

/// The nodes that hold any page of a vector that `pool` interleaves.
fn nodes_of_interleaved(pool: ThreadPoolBuilder) -> Vec<usize> {
    let pages = pool.build().unwrap().install(|| placed::interleaved(PAGES / 4, |_| [1_u8; PAGE]));
    // The first and last pages may be shared with other allocations.
    let nodes = pages[1..pages.len() - 1].iter().map(|page| node_holding(&page[PAGE / 2]));
    nodes.collect::<BTreeSet<_>>().into_iter().collect()
}

mod whole_machine {
    use super::*;

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn is_detected() {
        let machine = Topology::current();
        let sizes = (machine.cores().len(), machine.l2().len(), machine.l3().len());
        assert_eq!((machine.parallelism(), sizes), (16, (8, 8, 2)));
        assert!((0..16).all(|cpu| machine.node_of(cpu) == Some(cpu / 4)));
        assert_eq!(machine.nodes()[1].distances(), [12, 10, 31, 21]);
    }

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn a_small_pool_takes_distinct_cores_of_the_nearest_nodes() {
        let pinned = ThreadPoolBuilder::new().num_threads(4).pin(Pin::Cores).build().unwrap();
        let places = pinned.broadcast(|_| (mask()[0], current_node()));
        assert_eq!(places, [(0, 0), (2, 0), (4, 1), (6, 1)]);

        let confined = ThreadPoolBuilder::new().nodes([2]).build().unwrap();
        assert_eq!(confined.broadcast(|_| mask()), [[8, 9, 10, 11]; 4]);
    }

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn jobs_start_on_the_node_they_were_sent_to() {
        for pin in [Some(Pin::Nodes), None] {
            let (pool, (sender, receiver)) = (pool(pin), std::sync::mpsc::channel());
            for node in (0..4).cycle().take(20) {
                let sender = sender.clone();
                pool.spawn_on_node(node, move || sender.send(current_node()).unwrap()).unwrap();
                assert_eq!(receiver.recv().unwrap(), node, "{pin:?}");
            }
        }
    }

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn first_touched_pages_lie_where_they_are_worked_on() {
        let shares = [Some(Pin::Cores), Some(Pin::Nodes), None].map(|pin| {
            let pool = pool(pin);
            let pages = pool.install(|| placed::first_touch(PAGES, |_| [1_u8; PAGE]));
            let homes: Vec<_> = pages.iter().map(|page| node_holding(&page[PAGE / 2])).collect();
            let local = |_| percent_equal(&homes, &pool.install(|| pass_with_affinity(&pages)));
            let share = (0..PASSES).map(local).sum::<usize>() / PASSES;
            let on_node = [0, 1, 2, 3].map(|node| homes.iter().filter(|&&n| n == node).count());
            println!("pin {pin:?}: {share}% of pages are local; the nodes hold {on_node:?}");
            assert!(on_node.iter().all(|&pages| pages > PAGES / 8));
            share
        });
        assert!(shares.iter().all(|&share| share >= 90), "{shares:?}");
    }

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn items_run_on_the_same_node_as_in_the_pass_before() {
        let pages = vec![[1_u8; PAGE]; PAGES];
        let with_rayon = percent_staying(|| {
            use rayon::prelude::*;
            pages.par_iter().map(work_on).collect()
        });
        println!("rayon: {with_rayon}% stay");
        let from_outside = percent_staying(|| pass_with_affinity(&pages));
        println!("global pool: {from_outside}% stay");
        let shares = [Some(Pin::Cores), Some(Pin::Nodes), None].map(|pin| {
            let pool = pool(pin);
            let share = percent_staying(|| pool.install(|| pass_with_affinity(&pages)));
            println!("pin {pin:?}: {share}% stay");
            share
        });
        assert!(from_outside >= 85 && shares.iter().all(|&share| share >= 85));
    }

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn interleaved_pages_are_dealt_round_the_nodes() {
        // One worker would put every page on its own node.
        let pool = ThreadPoolBuilder::new().num_threads(1).pin(Pin::Cores).build().unwrap();
        let pages = pool.install(|| placed::interleaved(PAGES, |_| [1_u8; PAGE]));
        let mut on_node = [0; 4];
        pages.iter().for_each(|page| on_node[node_holding(&page[PAGE / 2])] += 1);
        assert!(on_node.iter().all(|&pages| pages > PAGES / 5), "{on_node:?}");
    }

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn interleaved_pages_keep_to_the_pools_nodes_and_the_memory_policy() {
        let on = |nodes: &[usize]| ThreadPoolBuilder::new().nodes(nodes.to_vec());
        assert_eq!(nodes_of_interleaved(on(&[1, 3])), [1, 3]);
        // A pool's threads inherit the policy, which ends with this thread.
        let bound = std::thread::spawn(move || {
            bind_memory(0b0110);
            [&[0, 1, 2, 3][..], &[2, 3], &[0]].map(|nodes| nodes_of_interleaved(on(nodes)))
        });
        assert_eq!(bound.join().unwrap(), [&[1, 2][..], &[2], &[1]]);
    }
}

/// CPU 5 is offline, the cpuset is CPUs 2-9 and nodes 0-1, and the parent's quota is 3.5 CPUs.
mod limited_machine {
    use super::*;

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn the_cpuset_the_quota_and_the_offline_cpu_are_honoured() {
        let machine = Topology::current();
        assert_eq!(machine.cpus(), [2, 3, 4, 6, 7, 8, 9]);
        assert_eq!(machine.memory_nodes(), [0, 1]);
        assert_eq!(nearfork::current_num_threads(), 3);
        assert_eq!(pool(Some(Pin::Cores)).broadcast(|_| mask()), [[2], [4], [6]]);

        let error = ThreadPoolBuilder::new().cpus([5]).build().unwrap_err().to_string();
        assert!(error.contains("the usable CPUs are 2-4,6-9"), "{error}");

        // Without the mask, the files alone must say the same.
        let from_files = Topology::from_root("/").unwrap();
        assert_eq!(crate::example::to_json(&from_files), crate::example::to_json(machine));
    }
}

/// Nodes 2 and 3 have memory, and no CPU online.
mod nodes_without_cpus {
    use super::*;

    #[test]
    #[ignore = "needs the virtual machine of .ci/numa"]
    fn get_no_interleaved_pages() {
        assert_eq!(Topology::current().memory_nodes(), [0, 1, 2, 3]);
        assert_eq!(nodes_of_interleaved(ThreadPoolBuilder::new()), [0, 1]);
    }
}
