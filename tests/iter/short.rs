//! Loops that the engine takes to be short, and that then turn out slow or panic.

use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{throw, thrown_by};
use crate::support::pools::{on_each_pool, pool};
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::iter::plumbing::{Folder, UnindexedConsumer, UnindexedProducer, bridge_unindexed};
use nearfork::prelude::*;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{thread, time::Duration};

const LENS: [usize; 8] = [0, 1, 2, 3, 7, 16, 33, 1003];

/// Another crate's input, which can only be halved.
struct Halves<T>(Vec<T>);

impl<T: Send> UnindexedProducer for Halves<T> {
    type Item = T;

    fn split(mut self) -> (Self, Option<Self>) {
        let right = (self.0.len() > 1).then(|| Self(self.0.split_off(self.0.len() / 2)));
        (self, right)
    }

    fn fold_with<F: Folder<T>>(self, folder: F) -> F {
        folder.consume_iter(self.0)
    }
}

impl<T: Send> ParallelIterator for Halves<T> {
    type Item = T;

    fn drive_unindexed<C: UnindexedConsumer<T>>(self, consumer: C) -> C::Result {
        bridge_unindexed(self, consumer)
    }
}

/// Calls `run(true)` in each place where a loop is taken to be short: after quick runs of the same
/// loop, and inside quick items.
fn where_it_seems_short(run: &(dyn Fn(bool) + Sync)) {
    (0..4).for_each(|round| run(round == 3));
    (0..1000).into_par_iter().filter(|&n| n == 900).for_each(|_| run(true));
}

fn pause_if(is_slow: bool) {
    if is_slow {
        thread::sleep(Duration::from_micros(50));
    }
}

#[test]
fn the_results_keep_their_order_wherever_the_slow_item_lies() {
    on_each_pool(&|| {
        for (len, min_len) in LENS.into_iter().flat_map(|len| [(len, 1), (len, 5)]) {
            for slow in [0, len / 3, len - len / 4] {
                where_it_seems_short(&|is_last| {
                    let (item, all) = (|n| (pause_if(is_last && n == slow), n).1, 0..len);
                    let ours = || all.clone().into_par_iter().with_min_len(min_len).map(item);
                    assert!(ours().collect::<Vec<_>>().into_iter().eq(all.clone()));
                    assert_eq!(ours().find_first(|&n| n > slow), all.clone().find(|&n| n > slow));
                    let runs: Vec<_> = ours().fold(|| 0, |count, _| count + 1).collect();
                    assert!(runs.iter().all(|&run| run >= min_len.min(len)), "{runs:?}");
                    let halved: Vec<_> = Halves(all.clone().collect()).map(item).collect();
                    assert!(halved.into_iter().eq(all.clone()));
                });
            }
        }
    });
}

#[test]
fn a_panic_drops_every_item_and_state_once() {
    on_each_pool(&|| {
        for (len, is_slow) in LENS[1..].iter().flat_map(|&len| [(len, false), (len, true)]) {
            for failing in [0, len / 2, len - 1] {
                where_it_seems_short(&|fails| {
                    let drops = Drops::default();
                    let items = || Vec::from_iter((0..len).map(|n| drops.track(n)));
                    let item = |_: &mut Tracked<()>, item: Tracked<usize>| {
                        pause_if(fails && is_slow && item.value == 0);
                        if fails && item.value == failing { throw(failing) } else { item }
                    };
                    let state = || drops.track(());
                    let ours = || items().into_par_iter().map_init(state, item).collect::<Vec<_>>();
                    let halved = || Halves(items()).map_init(state, item).collect::<Vec<_>>();
                    for run in [&ours as &dyn Fn() -> Vec<_>, &halved] {
                        match fails {
                            true => assert_eq!(thrown_by::<usize, _>(run), failing),
                            false => assert_eq!(run().len(), len),
                        }
                    }
                    drops.assert_balanced();
                });
            }
        }
    });
}

#[test]
fn a_nested_fold_passes_its_value_on_while_the_next_is_still_being_folded() {
    watchdog(|| {
        let (both, has_moved_on) = (Barrier::new(2), AtomicBool::new(false));
        let add = |sum: u32, n: u32| {
            both.wait();
            wait_until(|| n == 1 || has_moved_on.load(SeqCst));
            sum + n
        };
        let move_on = |sum| (has_moved_on.store(true, SeqCst), sum).1;
        let inner = |_| (1..3).into_par_iter().fold(|| 0, add).map(move_on).sum::<u32>();
        assert_eq!(pool(2).install(|| (0..1).into_par_iter().map(inner).sum::<u32>()), 3);
    });
}

#[test]
fn a_thread_holds_one_state_at_a_time_when_a_loop_turns_slow() {
    let lock = std::sync::Mutex::new(());
    pool(1).install(|| {
        where_it_seems_short(&|is_slow| {
            let state = || lock.try_lock().expect("the last state has been dropped");
            let pulled = (0..40).into_par_iter().map_init(state, |_, n| n).enumerate();
            assert_eq!(pulled.inspect(|it| pause_if(is_slow && it.0 == 0)).count(), 40);
        });
    });
}

#[test]
fn a_reduction_is_a_tree_however_often_it_has_run() {
    let deeper = |left: usize, right: usize| left.max(right) + 1;
    for len in [32, 400] {
        pool(1).install(|| {
            for _ in 0..20 {
                let depth = (0..len).into_par_iter().map(|_| 0).reduce(|| 0, deeper);
                assert!(depth <= len / 4 + 12, "{depth} for {len} items");
            }
        });
    }
}
