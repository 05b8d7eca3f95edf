//! Loops that end early: at a match, a failure or a panic.

use crate::schedules::on_every_schedule;
use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{catch, throw, thrown_by};
use crate::support::pools::pool;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::prelude::*;
use std::collections::LinkedList;
use std::iter;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::task::Poll;

type Check<'a> = &'a (dyn Fn(usize) -> Result<usize, usize> + Sync);

/// Runs a loop over `0..100` in which 80 fails while 10 waits for that, and then fails too.
fn assert_first_failure_wins(run: fn(Check<'_>) -> Option<usize>) {
    for threads in [2, 3, 8] {
        let failure = watchdog(move || {
            let later_failed = AtomicBool::new(false);
            let check = |n| {
                match n {
                    10 => wait_until(|| later_failed.load(SeqCst)),
                    80 => later_failed.store(true, SeqCst),
                    _ => return Ok(n),
                }
                Err(n)
            };
            pool(threads).install(|| run(&check))
        });
        assert_eq!(failure, Some(10));
    }
}

#[test]
fn the_serial_failure_wins_over_a_later_one_that_came_sooner() {
    fn all() -> nearfork::range::Iter<usize> {
        (0..100).into_par_iter()
    }
    assert_first_failure_wins(|check| all().try_for_each(|n| check(n).map(drop)).err());
    assert_first_failure_wins(|check| all().map(check).try_reduce(|| 0, |a, b| Ok(a + b)).err());
    assert_first_failure_wins(|check| all().map(check).collect::<Result<Vec<_>, _>>().err());
    assert_first_failure_wins(|check| {
        let sums = all().try_fold(|| 0, |sum, n| Ok(sum + check(n)?));
        sums.try_reduce_with(|a, b| Ok(a + b))?.err()
    });
    assert_first_failure_wins(|check| {
        let rows = (0..4).into_par_iter().flat_map(|row| row * 25..row * 25 + 25);
        rows.try_for_each_with(check, |check, n| check(n).map(drop)).err()
    });
}

#[test]
fn fallible_methods_agree_with_std_wherever_the_failures_start() {
    on_every_schedule(&|schedule| {
        for from in [0, 1, 17, 39, 40] {
            let (numbers, check) =
                (schedule.numbers(40), |n| if n < from { Ok(n) } else { Err(n) });
            let serial: Result<Vec<_>, _> = (0..40).map(check).collect();
            assert_eq!(numbers.clone().map(check).collect::<Result<Vec<_>, _>>(), serial);
            let optional = numbers.clone().map(|n| check(n).ok());
            assert_eq!(optional.collect::<Option<Vec<_>>>(), serial.clone().ok());
            let sums = numbers.clone().try_fold_with(0, |sum, n| Ok(sum + check(n)?));
            let total = serial.clone().map(|all| all.iter().sum());
            assert_eq!(sums.try_reduce(|| 0, |a, b| Ok(a + b)), total);
            let flow = |(): &mut (), n| if n < from { Continue(()) } else { Break(n) };
            assert_eq!(numbers.clone().try_for_each_init(|| (), flow).break_value(), serial.err());
            // A `None` at 20 ends a serial loop before any later error.
            let nested = |n| check(n).map(|n| (n != 20).then_some(n));
            let serial: Result<Option<Vec<_>>, _> = (0..40).map(nested).collect();
            assert_eq!(numbers.map(nested).collect::<Result<Option<Vec<_>>, _>>(), serial);
        }
    });
}

#[test]
fn polls_fail_only_on_an_error() {
    let reduce = |polls: Vec<Poll<Result<u8, char>>>| {
        polls.into_par_iter().try_reduce_with(|_, last| last.map(Ok))
    };
    assert_eq!(reduce(vec![Poll::Pending, Poll::Ready(Ok(1))]), Some(Poll::Ready(Ok(1))));
    assert_eq!(reduce(vec![Poll::Ready(Err('e')), Poll::Pending]), Some(Poll::Ready(Err('e'))));
}

#[test]
fn a_match_is_found_at_every_place_of_a_long_block() {
    let numbers = || (0..70).into_par_iter().with_min_len(70);
    for wanted in 0..=70 {
        assert_eq!(numbers().find_any(|&n| n == wanted), (wanted < 70).then_some(wanted));
    }
}

#[test]
fn a_hit_stops_a_thread_inside_an_endless_block() {
    watchdog(|| {
        pool(2).install(|| {
            let endless = || (0..2).into_par_iter().flat_map_iter(iter::repeat);
            assert_eq!(endless().find_any(|n| *n == 1), Some(1));
            assert_eq!(endless().filter(|n| *n == 1).find_map_any(Some), Some(1));
            assert!(endless().any(|n| n == 1) && !endless().all(|n| n == 0));
            assert_eq!(endless().filter(|n| *n == 1).take_any(3).count(), 3);
            assert_eq!(endless().take_any_while(|n| *n == 0).max().unwrap_or(0), 0);
        });
    });
}

#[test]
fn one_panic_among_four_billion_items_ends_the_loop() {
    for threads in [1, 2, 8] {
        let payload: u32 = watchdog(move || {
            let all = (0..u32::MAX).into_par_iter();
            thrown_by(|| {
                pool(threads).install(|| {
                    all.for_each(|n| {
                        if n == 5000 {
                            throw(n)
                        }
                    })
                })
            })
        });
        assert_eq!(payload, 5000);
    }
}

#[test]
fn find_first_stays_near_the_front_of_a_huge_range() {
    for threads in [1, 2, 3, 8] {
        let furthest = AtomicU64::new(0);
        let hit = |n: &u64| {
            furthest.fetch_max(*n, SeqCst);
            *n >= 50_000
        };
        let found = pool(threads).install(|| (0..1 << 31).into_par_iter().find_first(hit));
        assert_eq!(found, Some(50_000));
        assert!(furthest.into_inner() < 200_000);
    }
}

#[test]
fn find_last_skips_what_lies_before_a_match() {
    let search = || (0..usize::MAX).into_par_iter().find_last(|n| n % 10 == 0);
    assert_eq!(watchdog(move || pool(2).install(search)), Some(usize::MAX / 10 * 10));
}

#[test]
fn every_value_is_dropped_once_wherever_a_panic_comes() {
    const LEN: usize = 12;
    type Value = Tracked<usize>;
    type Source<'a> = nearfork::iter::Inspect<
        nearfork::iter::MaxLen<nearfork::vec::IntoIter<Value>>,
        &'a (dyn Fn(&Value) + Sync),
    >;
    let pipelines: [fn(Source<'_>, &Drops); 9] = [
        |items, _| drop(items.collect::<Vec<_>>()),
        |items, _| drop(items.panic_fuse().collect::<Vec<_>>()),
        |items, _| drop(items.filter(|item| item.value % 3 > 0).collect::<Vec<_>>()),
        |items, drops| drop(items.flat_map(|item| vec![item, drops.track(0)]).collect::<Vec<_>>()),
        |items, drops| drop(items.chain(vec![drops.track(0)]).collect::<Vec<_>>()),
        |items, drops| drop(items.map(|item| (item, drops.track(0))).collect::<(Vec<_>, Vec<_>)>()),
        |items, _| drop(items.partition::<Vec<_>, LinkedList<_>, _>(|item| item.value % 2 == 0)),
        |items, _| drop(items.map(Ok::<_, ()>).collect::<Result<Vec<_>, _>>()),
        |items, _| drop(items.find_last(|item| item.value == 0)),
    ];
    for pool in [1, 2, 3, 8].map(pool) {
        for (pipeline, max_len) in pipelines.iter().flat_map(|p| [(p, 2), (p, usize::MAX)]) {
            // The last round has no panic.
            for bad in 0..=LEN {
                let drops = Drops::default();
                let values = Vec::from_iter((0..LEN).map(|n| drops.track(n)));
                let trip: &(dyn Fn(&Value) + Sync) = &|item| {
                    std::thread::yield_now();
                    if item.value == bad {
                        throw(bad)
                    }
                };
                let items = values.into_par_iter().with_max_len(max_len).inspect(trip);
                let outcome = catch(|| pool.install(|| pipeline(items, &drops)));
                assert_eq!(outcome.err(), (bad < LEN).then_some(bad));
                drops.assert_balanced();
            }
        }
    }
}
