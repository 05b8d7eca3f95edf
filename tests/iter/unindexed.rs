//! `par_bridge`, `split` and the tree walks.

use crate::support::drops::Drops;
use crate::support::panics::{catch, throw};
use crate::support::pools::{Meeting, dawdle, on_each_pool};
use crate::support::watchdog::watchdog;
use nearfork::iter::{split, walk_tree, walk_tree_postfix, walk_tree_prefix};
use nearfork::prelude::*;
use std::iter;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

type Source<'a> = Box<dyn Iterator<Item = usize> + Send + 'a>;

/// The same numbers with and without a promise of their count.
fn sources(len: usize) -> [Source<'static>; 2] {
    [Box::new(0..len), Box::new((0..len).filter(|_| true))]
}

fn sorted(source: Source<'_>) -> Vec<usize> {
    let mut items: Vec<_> = source.par_bridge().map(dawdle).collect();
    items.sort_unstable();
    items
}

#[test]
fn a_bridge_yields_each_item_once() {
    on_each_pool(&|| {
        for len in [0, 1, 2, 17, 5000] {
            for source in sources(len) {
                assert_eq!(sorted(source), (0..len).collect::<Vec<_>>());
            }
        }
    });
}

#[test]
fn a_bridge_does_not_read_past_the_end() {
    on_each_pool(&|| {
        let mut calls = 0;
        let unfused = iter::from_fn(|| {
            calls += 1;
            (calls != 300).then_some(calls)
        });
        assert_eq!(sorted(Box::new(unfused)).len(), 299);
        assert_eq!(calls, 300);
    });
}

#[test]
fn a_bridged_source_may_run_parallel_loops_and_yield() {
    watchdog(|| {
        on_each_pool(&|| {
            let counts = (0..60).map(|len| {
                nearfork::yield_now();
                (0..len).into_par_iter().map(dawdle).count()
            });
            assert_eq!(sorted(Box::new(counts)), (0..60).collect::<Vec<_>>());
        });
    });
}

#[test]
fn an_item_from_a_channel_is_not_held_back() {
    watchdog(|| {
        on_each_pool(&|| {
            // Each item is sent only once the one before it has been run.
            let (sender, inbox) = mpsc::channel();
            sender.send(0).unwrap();
            let relay = inbox.into_iter().take(500).par_bridge().map(|n| _ = sender.send(n + 1));
            assert_eq!(relay.count(), 500);
        });
    });
}

#[test]
fn a_search_ends_on_an_endless_source() {
    watchdog(|| {
        on_each_pool(&|| {
            for source in sources(usize::MAX) {
                assert_eq!(source.par_bridge().find_any(|&x| x == 3000), Some(3000));
            }
            let endless = walk_tree_prefix(0u64, |&n| [n + 1]);
            assert_eq!(endless.find_first(|&n| n == 3000), Some(3000));
        });
    });
}

#[test]
fn slow_items_are_shared() {
    for source in sources(2) {
        Meeting::hold(|meeting| source.par_bridge().for_each(|_| meeting.attend()));
    }
    for source in sources(9000) {
        Meeting::hold(|meeting| {
            source.par_bridge().filter(|&x| x >= 4000).for_each(|_| meeting.attend())
        });
    }
    Meeting::hold(|meeting| split(0..2, halve).for_each(|_| meeting.attend()));
    Meeting::hold(|meeting| walk_tree(0, |&n| (n < 1).then_some(1)).for_each(|_| meeting.attend()));
    Meeting::hold(|meeting| {
        walk_tree_postfix(0, |&n| (n < 500).then_some(n + 1)).for_each(|_| meeting.attend())
    });
}

#[test]
fn a_panic_in_the_source_or_the_loop_stops_a_bridge() {
    on_each_pool(&|| {
        for (in_source, in_loop) in [(0, 1), (700, usize::MAX), (usize::MAX, 700)] {
            for source in sources(usize::MAX) {
                let drops = Drops::default();
                let items = source.map(|x| if x == in_source { throw(()) } else { drops.track(x) });
                let run = || {
                    items.par_bridge().for_each(|x| {
                        if x.value == in_loop {
                            throw(())
                        }
                    })
                };
                assert_eq!(catch::<(), _>(run), Err(()));
                drops.assert_balanced();
            }
        }
    });
}

fn halve(range: Range<usize>) -> (Range<usize>, Option<Range<usize>>) {
    let middle = range.start.midpoint(range.end);
    if range.len() < 2 { (range, None) } else { (range.start..middle, Some(middle..range.end)) }
}

#[test]
fn split_keeps_order_and_ends_by_itself() {
    on_each_pool(&|| {
        let items = || split(0..777, halve).flat_map(|part| part).map(dawdle);
        assert_eq!(items().collect::<Vec<_>>(), (0..777).collect::<Vec<_>>());
        assert_eq!(items().find_first(|x| x % 300 == 299), Some(299));
        let shares = split(1.0, |share| (share / 2.0, Some(share / 2.0)));
        assert_eq!(shares.map(|share: f64| share + dawdle(0) as f64).sum::<f64>(), 1.0);
    });
}

/// The children of a node in a tree of `len` nodes.
type Shape = fn(usize, usize) -> Vec<usize>;

const SHAPES: [Shape; 5] = [
    |node, len| (3 * node + 1..len.min(3 * node + 4)).collect(),
    |node, len| if node == 0 { (1..len).collect() } else { vec![] },
    |node, len| (node + 1..len.min(node + 2)).collect(),
    // A spine with a leaf at each joint: before the spine, then after it.
    |node, len| (node + 1..len.min(node + 3)).filter(|_| node % 2 == 0).collect(),
    |node, len| (node + 1..len.min(node + 3)).filter(|_| node % 2 == 0).rev().collect(),
];

#[test]
fn walks_keep_their_order() {
    fn visit(node: usize, children: &dyn Fn(&usize) -> Vec<usize>, orders: &mut [Vec<usize>; 2]) {
        orders[0].push(node);
        children(&node).into_iter().for_each(|child| visit(child, children, orders));
        orders[1].push(node);
    }
    for (shape, len) in SHAPES.into_iter().flat_map(|shape| [1, 2, 30, 700].map(|len| (shape, len)))
    {
        let (children, mut orders) = (|&node: &usize| shape(node, len), Default::default());
        visit(0, &children, &mut orders);
        let hit = |node: &usize| dawdle(*node) % 11 == 10;
        on_each_pool(&|| {
            assert_eq!(walk_tree_prefix(0, children).map(dawdle).collect::<Vec<_>>(), orders[0]);
            assert_eq!(walk_tree_postfix(0, children).map(dawdle).collect::<Vec<_>>(), orders[1]);
            let unhinted = walk_tree_postfix(0, |node| {
                let mut children = children(node).into_iter();
                iter::from_fn(move || children.next())
            });
            assert_eq!(unhinted.collect::<Vec<_>>(), orders[1]);
            assert_eq!(
                walk_tree_postfix(0, children).find_first(hit),
                orders[1].iter().copied().find(hit)
            );
        });
    }
}

#[test]
fn deep_trees_need_little_stack() {
    on_each_pool(&|| {
        for shape in SHAPES {
            let children = |&node: &usize| shape(node, 40_000);
            assert_eq!(walk_tree(0, children).count(), 40_000);
            assert_eq!(walk_tree_postfix(0, children).count(), 40_000);
        }
    });
}

#[test]
fn a_panic_in_a_walk_drops_every_node() {
    on_each_pool(&|| {
        for fatal in 0..60 {
            let (drops, calls) = (Drops::default(), AtomicUsize::new(0));
            let step = || {
                if dawdle(calls.fetch_add(1, Relaxed)) == fatal {
                    throw(())
                }
            };
            let walk = walk_tree_postfix(drops.track(0), |node| {
                step();
                SHAPES[0](node.value, 30).into_iter().map(|child| drops.track(child))
            });
            assert_eq!(catch::<(), _>(|| walk.for_each(|_| step())), Err(()));
            drops.assert_balanced();
        }
    });
}
