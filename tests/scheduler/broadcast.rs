//! `broadcast` and `spawn_broadcast`: once on each of the pool's own threads.

use crate::harness::*;
use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::watchdog;
use nearfork::{BroadcastContext, ThreadPoolBuilder, broadcast};
use std::collections::HashSet;
use std::sync::Barrier;
use std::thread;

fn own_index(context: BroadcastContext<'_>) -> usize {
    assert_eq!(nearfork::current_thread_index(), Some(context.index()));
    assert_eq!(nearfork::current_num_threads(), context.num_threads());
    context.index()
}

#[test]
fn results_come_in_index_order() {
    everywhere(|workers| assert_eq!(broadcast(own_index), indices_below(workers)));
}

#[test]
fn each_index_is_always_the_same_thread_and_never_the_callers() {
    on_each_global_pool(|workers| {
        let threads = broadcast(|_| this_thread());
        assert_eq!(threads.iter().collect::<HashSet<_>>().len(), workers);
        assert!(!threads.contains(&this_thread()));
        assert_loops_work();
        let from_a_job = nearfork::join(|| broadcast(|_| this_thread()), || ()).0;
        assert_eq!(from_a_job, threads);
    });
}

#[test]
fn the_jobs_run_side_by_side_and_may_fork() {
    on_each_pool(|pool| {
        let all_started = Barrier::new(pool.current_num_threads());
        let leaders = pool.broadcast(|_| {
            assert_loops_work();
            usize::from(all_started.wait().is_leader())
        });
        assert_eq!(leaders.iter().sum::<usize>(), 1);
    });
}

#[test]
fn two_jobs_broadcast_while_other_workers_wait() {
    everywhere(|workers| {
        let check = || assert_eq!(broadcast(own_index), indices_below(workers));
        stolen_join(check, check);
        // The forker is asleep in its join when the broadcast reaches it.
        stolen_join(|| (), || (linger(), check()));
        for each in LOOPS {
            each(6, &|_| check());
        }
    });
}

#[test]
fn callers_that_hold_seats_broadcast_at_the_same_time() {
    on_each_global_pool(|workers| {
        let job = |_| {
            assert!(nearfork::current_thread_index().is_some());
            assert_eq!(broadcast(own_index), indices_below(workers));
        };
        thread::scope(|callers| {
            for each in LOOPS {
                callers.spawn(move || each(3, &job));
            }
        });
    });
}

#[test]
fn a_worker_that_came_back_with_another_index_has_its_own_in_a_broadcast() {
    watchdog(|| {
        let (pool, both) = (pool_of(2), Barrier::new(2));
        for round in 0..100 {
            let late = round % 2;
            // Whichever slot a worker comes back in, its job asks for that index and keeps it.
            let job = |n: usize| {
                both.wait();
                nearfork::blocking(|| {
                    both.wait();
                    (0..20 * usize::from(n == late)).for_each(|_| thread::yield_now());
                });
                let told = nearfork::current_thread_index();
                assert_eq!(broadcast(own_index), [0, 1]);
                assert_eq!(nearfork::current_thread_index(), told);
            };
            pool.join(|| job(0), || job(1));
            let after_blocking = |context: BroadcastContext<'_>| {
                nearfork::blocking(|| both.wait());
                own_index(context)
            };
            assert_eq!(pool.broadcast(after_blocking), [0, 1]);
        }
    });
}

#[test]
fn broadcasts_nest_within_and_across_pools() {
    on_each_pool(|pool| {
        let (other, workers) = (pool_of(2), pool.current_num_threads());
        let all = indices_below(workers);
        let within = pool.broadcast(|_| broadcast(own_index));
        assert_eq!(within, vec![all.clone(); workers]);
        let across = pool.install(|| other.broadcast(|_| pool.broadcast(own_index)));
        assert_eq!(across, vec![all; 2]);
    });
}

#[test]
fn one_panic_is_passed_on_after_every_thread_has_finished() {
    everywhere(|workers| {
        let (drops, ended) = (Drops::default(), Counter::default());
        let job = |context: BroadcastContext<'_>| {
            let index = drops.track(context.index());
            if index.value.is_multiple_of(2) {
                ended.add(1);
                throw(index);
            }
            linger();
            ended.add(1);
            index
        };
        let culprit = thrown_by::<Tracked<usize>, _>(|| broadcast(job)).value;
        assert_eq!((culprit % 2, ended.get()), (0, workers));
        drops.assert_balanced();
        assert_eq!(broadcast(own_index), indices_below(workers));
    });
}

#[test]
fn a_detached_broadcast_reaches_every_thread_even_of_a_dropped_pool() {
    on_each_global_pool(|workers| {
        let recorder = |log: &Log<usize>| {
            let log = log.clone();
            move |context: BroadcastContext<'_>| log.push(own_index(context))
        };
        let logs = [Log::new(), Log::new(), Log::new()];
        nearfork::spawn_broadcast(recorder(&logs[0]));
        pool_of(workers).spawn_broadcast(recorder(&logs[1]));
        pool_of(workers).install(|| nearfork::spawn_broadcast(recorder(&logs[2])));
        for log in logs {
            assert_eq!(log.wait_for(workers).sorted(), indices_below(workers));
        }
    });
}

#[test]
fn a_scope_waits_for_its_broadcast_and_for_what_that_spawns() {
    everywhere(|workers| {
        let logs = [Log::new(), Log::new(), Log::new()];
        let [lifo, fifo, in_place] = &logs;
        nearfork::scope(|scope| {
            scope.spawn_broadcast(move |scope, context| {
                let index = own_index(context);
                scope.spawn(move |_| lifo.push(index));
            });
        });
        nearfork::scope_fifo(|scope| scope.spawn_broadcast(|_, c| fifo.push(own_index(c))));
        nearfork::in_place_scope(|scope| scope.spawn_broadcast(|_, c| in_place.push(own_index(c))));
        for log in &logs {
            assert_eq!(log.sorted(), indices_below(workers));
        }
    });
}

#[test]
fn a_panic_in_a_scopes_broadcast_comes_out_of_the_scope() {
    everywhere(|_| {
        let call = || nearfork::scope(|scope| scope.spawn_broadcast(|_, _| throw("each")));
        assert_eq!(thrown_by::<&str, _>(call), "each");
    });
}

#[test]
fn an_adopted_thread_runs_its_broadcast_jobs_before_it_ends() {
    for workers in WORKER_COUNTS {
        let ran = Log::new();
        let log = ran.clone();
        watchdog(move || {
            let builder = ThreadPoolBuilder::new().num_threads(workers).use_current_thread();
            builder.build().unwrap().spawn_broadcast(move |context| log.push(own_index(context)));
        });
        watchdog(move || assert_eq!(ran.wait_for(workers).sorted(), indices_below(workers)));
    }
}

/// Ends a pool whose worker 0 broadcasts from its exit handler. The others' handlers call
/// `farewell` with the count of broadcasts sent.
fn broadcast_as_the_pool_ends(workers: usize, farewell: fn(&Counter)) {
    watchdog(move || {
        let (sent, ran) = (Counter::default(), Log::new());
        let log = ran.clone();
        let builder = ThreadPoolBuilder::new().num_threads(workers).exit_handler(move |index| {
            if index != 0 {
                return farewell(&sent);
            }
            nearfork::in_place_scope(|scope| {
                scope.spawn_broadcast(|_, context| log.push(context.index()));
                sent.add(1);
            });
        });
        builder.build().unwrap().shutdown();
        assert_eq!(ran.sorted(), indices_below(workers));
    });
}

#[test]
fn a_broadcast_reaches_workers_that_are_in_their_exit_handlers() {
    for workers in WORKER_COUNTS {
        broadcast_as_the_pool_ends(workers, |sent| sent.wait_for(1));
    }
}

#[test]
fn a_broadcast_loses_no_job_to_workers_that_end_meanwhile() {
    for workers in WORKER_COUNTS.repeat(25) {
        broadcast_as_the_pool_ends(workers, |_| ());
    }
}

#[test]
fn a_measured_thread_shares_the_arms_of_its_own_broadcast_job() {
    watchdog(|| {
        pool_of(2).install(|| {
            let measured = this_thread();
            let job = |_: BroadcastContext<'_>| {
                (this_thread() == measured).then(|| stolen_join(this_thread, this_thread))
            };
            let run = || assert!(broadcast(job).iter().flatten().any(|(a, b)| a != b));
            nearfork::speedup::Profile::measure(2, run).unwrap();
        });
    });
}
