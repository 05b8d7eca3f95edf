//! The pool's counters.

use crate::harness::*;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::stats;

#[test]
fn unstolen_forks_count_nothing() {
    on_one_worker(|| {
        let before = stats();
        assert_loops_work();
        let after = stats();
        assert_eq!(after.steals, before.steals);
        assert_eq!(after.forced_steals, before.forced_steals);
    });
}

#[test]
fn every_steal_is_counted_in_the_current_pool() {
    everywhere(|workers| {
        if workers > 1 {
            let bystander = pool_of(2);
            let before = stats().steals;
            for _ in 0..10 {
                stolen_join(|| (), || ());
            }
            assert_eq!(stats().steals - before, 10);
            assert!(stats().forced_steals <= stats().steals);
            assert_eq!(bystander.stats().steals, 0);
        }
    });
}

#[test]
fn a_steal_from_an_owner_that_cannot_answer_is_forced() {
    watchdog(|| {
        let (pool, stolen) = (pool_of(2), Counter::default());
        pool.install(|| {
            with_workers_occupied(1, |release| {
                // Answers any request that the thief left before it became busy.
                halve(0..4, &|_| ());
                let before = stats().forced_steals;
                let blocked = || {
                    release();
                    stolen.wait_for(1);
                };
                nearfork::join(blocked, || stolen.add(1));
                assert_eq!(pool.stats().forced_steals, before + 1);
            });
        });
    });
}

#[test]
fn sleeps_and_idle_time_grow_between_jobs() {
    on_each_pool(|pool| {
        let before = pool.stats();
        wait_until(|| {
            linger();
            pool.broadcast(|_| ());
            let now = pool.stats();
            assert!(now.sleeps >= before.sleeps);
            now.sleeps > before.sleeps && now.idle > before.idle
        });
    });
}
