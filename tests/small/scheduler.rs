//! Jobs that borrow from a stack or own a box, stolen and not, ending and unwinding.

use crate::drops::Drops;
use crate::panics::{catch, throw, thrown_by};
use crate::{Signal, on_threads, with_pool};
use nearfork::prelude::*;
use nearfork::{CancelToken, join, scope};
use std::sync::{Arc, mpsc};
use std::thread;

fn sum_tree(numbers: &mut [u32]) -> Box<u32> {
    if let [number] = numbers {
        return Box::new(std::mem::take(number));
    }
    let (front, back) = numbers.split_at_mut(numbers.len() / 2);
    let (front, back) = join(|| sum_tree(front), || sum_tree(back));
    Box::new(*front + *back)
}

fn check_tree() {
    let mut numbers = [1, 2, 3, 4, 5, 6, 7, 8];
    assert_eq!((*sum_tree(&mut numbers), numbers), (36, [0; 8]));
}

/// Two arms that each wait for the other, so that the second must be stolen.
fn meet<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    let (first, second) = (Signal::default(), Signal::default());
    join(
        || {
            first.raise();
            second.wait();
            a()
        },
        || {
            second.raise();
            first.wait();
            b()
        },
    )
}

#[test]
fn unstolen_joins_return_both_results() {
    on_threads(1, check_tree);
    on_threads(2, || nearfork::sequential(check_tree));
}

#[test]
fn racing_arms_wait_for_each_other() {
    on_threads(2, || {
        // The second round finds the thief awake.
        for _ in 0..2 {
            let (mut left, mut right) = (0, 0);
            meet(|| left = 1, || right = 2);
            assert_eq!((left, right), (1, 2));
        }
    });
}

#[test]
fn racing_thieves_take_arms_from_beneath_others() {
    on_threads(3, || {
        let results = meet(|| meet(|| Box::new(1), check_tree).0, || Box::new(2));
        assert_eq!(results, (Box::new(1), Box::new(2)));
    });
}

#[test]
fn racing_callers_come_and_go() {
    with_pool(2, |pool| {
        thread::scope(|callers| {
            callers.spawn(|| pool.install(check_tree));
            callers.spawn(|| pool.install(check_tree));
            pool.install(check_tree);
        });
    });
}

#[test]
fn the_first_panic_wins_and_the_other_result_is_dropped() {
    on_threads(2, || {
        let drops = Drops::default();
        for (panics, winner) in [([true, false], 0), ([false, true], 1), ([true, true], 0)] {
            let arm = |side: usize| {
                let owned = drops.track(side);
                move || if panics[side] { throw(owned) } else { owned }
            };
            let unstolen = catch(|| nearfork::sequential(|| join(arm(0), arm(1))));
            for outcome in
                [catch(|| meet(arm(0), arm(1))), catch(|| join(arm(0), arm(1))), unstolen]
            {
                let payload: crate::drops::Tracked<usize> = outcome.unwrap_err();
                assert_eq!(payload.value, winner);
            }
        }
        drops.assert_balanced();
    });
}

#[test]
fn racing_jobs_of_a_scope_borrow_from_its_caller() {
    on_threads(2, || {
        let (mut slots, stolen) = ([0; 4], Signal::default());
        // A job keeps a small closure inside itself, and a large one in a box.
        let large = [3; 32];
        let ([a, b, c, d], stolen) = (&mut slots, &stolen);
        scope(|scope| {
            scope.spawn(move |scope| {
                *a = 1;
                scope.spawn(move |_| *b = 2);
                stolen.raise();
            });
            scope.spawn(move |_| *c = large.into_iter().max().unwrap());
            nearfork::in_place_scope_fifo(|inner| inner.spawn_fifo(|_| *d = 4));
            stolen.wait();
        });
        assert_eq!(slots, [1, 2, 3, 4]);
    });
}

#[test]
fn a_scope_that_panics_still_runs_its_jobs() {
    with_pool(2, |pool| {
        for body_panics in [false, true] {
            let (drops, mut ran) = (Drops::default(), false);
            let (owned, ran_here) = (drops.track(7u8), &mut ran);
            let payload: u8 = thrown_by(|| {
                pool.in_place_scope(|scope| {
                    scope.spawn(move |_| throw({ owned }.value));
                    scope.spawn(|_| *ran_here = true);
                    if body_panics {
                        throw(7u8);
                    }
                })
            });
            assert_eq!((payload, ran), (7, true));
            drops.assert_balanced();
        }
    });
}

#[test]
fn detached_jobs_own_their_values() {
    let (sender, receiver) = mpsc::channel();
    with_pool(2, |pool| {
        let [small, large, each] = [(); 3].map(|()| sender.clone());
        let ballast = [2; 32];
        pool.spawn(move || small.send(1).unwrap());
        pool.spawn_fifo(move || large.send(ballast.into_iter().sum()).unwrap());
        pool.spawn_broadcast(move |_| each.send(100).unwrap());
    });
    drop(sender);
    assert_eq!(receiver.iter().sum::<u32>(), 265);
}

#[test]
fn install_crosses_pools_and_carries_panics() {
    with_pool(1, |outer| {
        with_pool(2, |inner| {
            let mut text = String::from("a");
            outer.install(|| inner.install(|| meet(|| text.push('b'), check_tree)));
            assert_eq!(text, "ab");
            assert_eq!(thrown_by::<u8, ()>(|| outer.install(|| inner.install(|| throw(3u8)))), 3);
        });
    });
}

#[test]
fn a_broadcast_borrows_on_every_thread() {
    with_pool(2, |pool| {
        let names = [String::from("a"), String::from("b")];
        assert_eq!(pool.broadcast(|context| names[context.index()].clone()), names);
        let (sender, receiver) = mpsc::channel();
        pool.scope(|scope| scope.spawn_broadcast(|_, it| sender.send(&names[it.index()]).unwrap()));
        assert_eq!(receiver.try_iter().count(), 2);
        assert_eq!(thrown_by::<u8, Vec<()>>(|| pool.broadcast(|_| throw(3u8))), 3);
    });
}

#[test]
fn tasks_end_once_whether_joined_cancelled_or_dropped() {
    let drops = Drops::default();
    with_pool(1, |pool| {
        let (started, release) = (Arc::new(Signal::default()), Arc::new(Signal::default()));
        let (start, released) = (started.clone(), release.clone());
        let holder = pool.submit(move || {
            start.raise();
            released.wait();
        });
        started.wait();
        let [joined, cancelled, dropped] = [1, 2, 3].map(|value| {
            let owned = drops.track(value);
            pool.submit(move || owned)
        });
        assert!(cancelled.cancel().is_ok());
        drop(dropped);
        release.raise();
        holder.join();
        assert_eq!(pool.spawn_future(async { joined.await.value }).join(), 1);
        assert_eq!(thrown_by::<u8, ()>(|| pool.submit(|| throw(3u8)).join()), 3);
    });
    drops.assert_balanced();
}

#[test]
fn cancelled_work_drops_what_it_owns() {
    on_threads(2, || {
        let (token, drops) = (CancelToken::new(), Drops::default());
        let items: Vec<_> = (0..8).map(|value| drops.track(value)).collect();
        let late = drops.track(8);
        let outcome = token.run(|| {
            scope(|scope| {
                meet(|| token.cancel(), || ());
                scope.spawn(move |_| drop(late));
                items.into_par_iter().map(Box::new).collect::<Vec<_>>()
            })
        });
        assert!(outcome.is_err());
        drops.assert_balanced();
    });
}

#[test]
fn a_blocked_thread_leaves_its_arms_to_a_spare() {
    on_threads(1, || {
        let (sender, receiver) = mpsc::channel();
        let receive = move || nearfork::blocking(move || receiver.recv().unwrap());
        assert_eq!(*join(receive, || sender.send(Box::new(5)).unwrap()).0, 5);
    });
}
