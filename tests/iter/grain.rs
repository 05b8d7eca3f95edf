//! No block and no read-ahead keeps more than half of one thread's share from the other threads.

use crate::support::pools::pool;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::prelude::*;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Barrier, mpsc};

/// Calls a closure with every number below a length.
type Loop = fn(usize, &(dyn Fn(usize) + Sync));

const LOOPS: [Loop; 6] = [
    |len, f| (0..len).into_par_iter().for_each(f),
    |len, f| _ = Vec::from_iter(0..len).into_par_iter().map(f).count(),
    |len, f| {
        _ = (0..len).into_par_iter().inspect(|&n| f(n)).filter(|n| n % 2 == 0).collect::<Vec<_>>()
    },
    |len, f| _ = (0..len).into_par_iter().rev().enumerate().inspect(|it| f(it.0)).max(),
    |len, f| (0..len).par_bridge().for_each(f),
    // Loops inside cheap items start with their largest block.
    |len, f| {
        let inner = |n| (0..if n == 900 { len } else { 0 }).into_par_iter();
        (0..1000).into_par_iter().for_each(|n| inner(n).for_each(f));
    },
];

#[test]
fn an_item_may_wait_for_one_that_lies_half_a_share_ahead() {
    for (threads, len) in [(2, 4), (2, 40), (3, 100), (8, 8), (8, 64), (64, 256)] {
        watchdog(move || {
            let (pool, gap) = (pool(threads), (len / threads / 2).max(1));
            for run in LOOPS {
                for waiter in [0, 1, len / 3, len / 2, len - gap - 1] {
                    let has_run = AtomicBool::new(false);
                    let item = |n| {
                        has_run.fetch_or(n == waiter + gap, SeqCst);
                        wait_until(|| n != waiter || has_run.load(SeqCst));
                    };
                    pool.install(|| run(len, &item));
                }
            }
        });
    }
}

#[test]
fn that_holds_for_a_loop_that_has_been_short_or_dealt() {
    for (threads, len) in [(2, 40), (2, 400), (3, 100)] {
        watchdog(move || {
            let (pool, gap) = (pool(threads), len / threads / 2);
            for (run, steps) in LOOPS.into_iter().flat_map(|run| [(run, 0), (run, 50)]) {
                for waiter in [0, len / 2, len - gap - 1] {
                    let has_run = AtomicBool::new(false);
                    let item = |n| {
                        has_run.fetch_or(n == waiter + gap, SeqCst);
                        wait_until(|| n != waiter || has_run.load(SeqCst));
                    };
                    pool.install(|| {
                        let usual = |_| (0..steps).for_each(|step| _ = black_box(step));
                        (0..8).for_each(|_| run(len, &usual));
                        run(len, &item);
                    });
                }
            }
        });
    }
}

#[test]
fn slow_items_after_quick_ones_reach_every_thread() {
    watchdog(|| {
        let (pool, all) = (pool(16), Barrier::new(16));
        let meet = |is_slow: bool| _ = is_slow.then(|| all.wait());
        pool.install(|| (0..32).into_par_iter().for_each(|n| meet(n >= 16)));
        pool.install(|| (0..1016).par_bridge().for_each(|n| meet(n >= 1000)));
    });
}

#[test]
fn a_bridge_reads_nothing_ahead_whatever_the_size_hint() {
    for threads in [1, 2, 8] {
        let served = watchdog(move || {
            let (replies, requests) = mpsc::channel();
            replies.send(0).unwrap();
            let source = (0..2000).map(move |_| requests.recv().unwrap());
            let serve = |request: &u32| _ = replies.send(request + 1);
            pool(threads).install(|| source.par_bridge().inspect(serve).max())
        });
        assert_eq!(served, Some(1999));
    }
}

#[test]
fn a_folded_value_moves_on_while_the_next_is_still_being_folded() {
    watchdog(|| {
        let (both, has_moved_on) = (Barrier::new(2), AtomicBool::new(false));
        let add = |sum: u32, n: u32| {
            both.wait();
            wait_until(|| n == 1 || has_moved_on.load(SeqCst));
            sum + n
        };
        let move_on = |sum| {
            has_moved_on.store(true, SeqCst);
            sum
        };
        let total = || (1..3).into_par_iter().fold(|| 0, add).map(move_on).sum::<u32>();
        assert_eq!(pool(2).install(total), 3);
    });
}
