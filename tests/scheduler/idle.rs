//! An idle pool is silent, and a little work wakes few workers.

use crate::harness::*;
use crate::linux::{other_threads, settle};
use crate::support::child::Child;
use std::thread;
use std::time::Duration;

#[test]
fn no_thread_of_an_idle_pool_wakes() {
    let child = Child::running(|| {
        let pools = WORKER_COUNTS.map(pool_of);
        let work = || {
            assert_loops_work();
            stolen_join(dawdle, dawdle);
        };
        let work_everywhere = || {
            work();
            pools.iter().for_each(|pool| pool.install(work));
        };
        work_everywhere();
        let settled = settle();
        thread::sleep(Duration::from_millis(600));
        assert_eq!(other_threads(), settled);
        work_everywhere();
    });
    child.env("NEARFORK_NUM_THREADS", 3).succeeds();
}

#[test]
fn one_fork_wakes_few_of_many_workers() {
    let child = Child::running(|| {
        let pool = pool_of(64);
        pool.broadcast(|_| ());
        let before = settle();
        pool.install(|| stolen_join(|| (), || ()));
        let after = settle();
        let woken = after.iter().filter(|&(id, now)| before.get(id) != Some(now));
        let woken = woken.count();
        assert!((2..=16).contains(&woken), "{woken} of 64 workers woke");
    });
    child.succeeds();
}
