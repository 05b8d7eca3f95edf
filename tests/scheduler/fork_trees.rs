//! Random trees of forks give what a serial walk of the same tree gives.

use crate::harness::*;
use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{catch, throw};
use crate::support::property::check;
use nearfork::ThreadPool;
use quickcheck::{Arbitrary, Gen};
use std::sync::LazyLock;

#[derive(Clone, Debug)]
enum Tree {
    Leaf { label: u8, slow: bool },
    Panic(u8),
    Fork(Fork, Vec<Tree>),
}

#[derive(Clone, Copy, Debug)]
enum Fork {
    Join,
    Scope,
    FifoScope,
    InPlaceScope,
    /// A join inside one of two other pools.
    Install(usize),
    /// A join that turns a panic below it into a value.
    Catch,
}

impl Tree {
    fn grow(random: &mut Gen, leaves: usize, panics: bool) -> Tree {
        let mut below = |bound| usize::arbitrary(random) % bound;
        if leaves <= 1 {
            let label = below(256) as u8;
            return match below(12) {
                0 if panics => Tree::Panic(label),
                roll => Tree::Leaf { label, slow: roll > 8 },
            };
        }
        let (fork, width) = match below(10) {
            0 => (Fork::Scope, 1 + below(5)),
            1 => (Fork::FifoScope, 1 + below(5)),
            2 => (Fork::InPlaceScope, 1 + below(5)),
            3 => (Fork::Install(below(2)), 2),
            4 => (Fork::Catch, 2),
            _ => (Fork::Join, 2),
        };
        let mut cuts: Vec<_> = (1..width).map(|_| below(leaves)).collect();
        cuts.extend([0, leaves]);
        cuts.sort();
        let shares = cuts.windows(2).map(|cut| cut[1] - cut[0]);
        let children = shares.map(|share| Tree::grow(random, share, panics));
        Tree::Fork(fork, children.collect())
    }

    fn leaves(&self) -> usize {
        match self {
            Tree::Fork(_, children) => children.iter().map(Tree::leaves).sum(),
            _ => 1,
        }
    }

    /// The labels from left to right, or every panic that is allowed to come out.
    fn serial(&self) -> Result<Vec<u8>, Vec<u8>> {
        let (fork, children) = match self {
            Tree::Leaf { label, .. } => return Ok(vec![*label]),
            Tree::Panic(label) => return Err(vec![*label]),
            Tree::Fork(fork, children) => (fork, children),
        };
        let outcomes: Vec<_> = children.iter().map(Tree::serial).collect();
        let panics: Vec<_> = outcomes.iter().filter_map(|o| o.clone().err()).collect();
        match fork {
            _ if panics.is_empty() => Ok(outcomes.into_iter().flatten().flatten().collect()),
            Fork::Catch => Ok(Vec::new()),
            Fork::Join | Fork::Install(_) => Err(panics[0].clone()),
            Fork::Scope | Fork::FifoScope | Fork::InPlaceScope => Err(panics.concat()),
        }
    }
}

impl Arbitrary for Tree {
    fn arbitrary(random: &mut Gen) -> Tree {
        let (leaves, panics) = (usize::arbitrary(random), bool::arbitrary(random));
        let leaves = leaves % random.size();
        Tree::grow(random, leaves, panics)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Tree>> {
        match self {
            Tree::Fork(_, children) => Box::new(children.clone().into_iter()),
            _ => quickcheck::empty_shrinker(),
        }
    }
}

static OTHER_POOLS: LazyLock<[ThreadPool; 2]> = LazyLock::new(|| [1, 2].map(pool_of));

type Labels = Vec<Tracked<u8>>;

#[derive(Default)]
struct Walk {
    drops: Drops,
    leaves: Counter,
}

impl Walk {
    fn visit(&self, tree: &Tree) -> Labels {
        match tree {
            Tree::Leaf { label, slow } => {
                if *slow {
                    dawdle();
                }
                self.leaves.add(1);
                vec![self.drops.track(*label)]
            }
            Tree::Panic(label) => {
                self.leaves.add(1);
                throw(self.drops.track(*label))
            }
            Tree::Fork(fork, children) => self.fork(*fork, children),
        }
    }

    fn fork(&self, fork: Fork, children: &[Tree]) -> Labels {
        let mut slots: Vec<Labels> = children.iter().map(|_| Vec::new()).collect();
        let mut jobs = slots.iter_mut().zip(children).map(|(slot, child)| {
            let child = self.drops.track(child);
            move || *slot = self.visit({ child }.value)
        });
        let mut join = || nearfork::join(jobs.next().unwrap(), jobs.next().unwrap());
        match fork {
            Fork::Join => _ = join(),
            Fork::Install(pool) => _ = OTHER_POOLS[pool].install(join),
            Fork::Catch => {
                if catch::<Tracked<u8>, _>(join).is_err() {
                    return Vec::new();
                }
            }
            Fork::Scope => nearfork::scope(|s| jobs.for_each(|job| s.spawn(|_| job()))),
            Fork::FifoScope => {
                nearfork::scope_fifo(|s| jobs.for_each(|job| s.spawn_fifo(|_| job())));
            }
            Fork::InPlaceScope => {
                nearfork::in_place_scope(|s| jobs.for_each(|job| s.spawn(|_| job())));
            }
        }
        slots.into_iter().flatten().collect()
    }
}

fn agrees_with_a_serial_walk(tree: Tree) {
    let walk = Walk::default();
    let outcome = catch(|| walk.visit(&tree))
        .map(|labels| labels.iter().map(|label| label.value).collect::<Vec<_>>())
        .map_err(|payload: Tracked<u8>| payload.value);
    match (outcome, tree.serial()) {
        (Ok(labels), Ok(expected)) => assert_eq!(labels, expected),
        (Err(panic), Err(allowed)) => assert!(allowed.contains(&panic), "panic {panic}"),
        (outcome, expected) => panic!("{outcome:?} instead of {expected:?}"),
    }
    assert_eq!(walk.leaves.get(), tree.leaves());
    walk.drops.assert_balanced();
}

#[test]
fn random_fork_trees_agree_with_a_serial_walk() {
    everywhere(|_| check(60, 48, agrees_with_a_serial_walk as fn(Tree)));
}

#[test]
fn random_fork_trees_agree_when_several_callers_walk_at_once() {
    fn at_once(trees: (Tree, Tree, Tree)) {
        std::thread::scope(|callers| {
            for tree in <[Tree; 3]>::from(trees) {
                callers.spawn(|| agrees_with_a_serial_walk(tree));
            }
        });
    }
    on_each_global_pool(|_| check(40, 48, at_once as fn(_)));
}

#[test]
fn random_fork_trees_agree_inside_sequential() {
    fn in_order(tree: Tree) {
        nearfork::sequential(|| agrees_with_a_serial_walk(tree));
    }
    on_one_worker(|| check(60, 48, in_order as fn(Tree)));
}
