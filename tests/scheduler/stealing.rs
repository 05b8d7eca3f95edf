//! No work is stranded: idle workers take pending jobs while the owner is blocked in the OS.

use crate::harness::*;
use crate::support::watchdog::watchdog;
use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::Duration;

#[test]
fn as_many_leaves_as_workers_run_side_by_side() {
    everywhere(|workers| {
        for each in LOOPS {
            let (all_started, met) = (Barrier::new(workers), Counter::default());
            each(workers, &|_| {
                all_started.wait();
                met.add(1);
            });
            assert_eq!(met.get(), workers);
        }
    });
}

#[test]
fn sixty_four_blocked_items_get_a_worker_each() {
    watchdog(|| {
        let (pool, all_started) = (pool_of(64), Barrier::new(64));
        for each in LOOPS {
            let slots = Log::new();
            pool.install(|| {
                each(64, &|_| {
                    all_started.wait();
                    slots.push(pool.current_thread_index().unwrap());
                });
            });
            assert_eq!(slots.sorted(), indices_below(64));
        }
    });
}

#[test]
fn a_fork_is_never_missed_by_a_worker_on_its_way_to_sleep() {
    everywhere(|workers| {
        // The pauses catch the thief searching, dozing and, at the end, fast asleep.
        let pauses = (0..60).map(|step| step * 5).chain([1_000, 10_000, 120_000]);
        for micros in pauses {
            thread::sleep(Duration::from_micros(micros));
            let (first, second) = stolen_join(this_thread, this_thread);
            assert!(first != second || workers == 1);
        }
    });
}

#[test]
fn a_worker_that_comes_free_takes_a_job_forked_while_it_was_busy() {
    everywhere(|workers| {
        if workers == 1 {
            return;
        }
        with_workers_occupied(workers - 1, |release| {
            let (sender, receiver) = mpsc::channel();
            let blocked = move || {
                release();
                receiver.recv()
            };
            assert_eq!(nearfork::join(blocked, || sender.send(7)).0, Ok(7));
        });
    });
}

#[test]
fn one_thief_takes_every_pending_job_of_a_blocked_owner() {
    fn descend(depth: usize, ran: &Counter) {
        match depth {
            0 => ran.wait_for(40),
            _ => _ = nearfork::join(|| descend(depth - 1, ran), || ran.add(1)),
        }
    }
    everywhere(|workers| {
        if workers > 1 {
            let ran = Counter::default();
            descend(40, &ran);
            assert_eq!(ran.get(), 40);
        }
    });
}

#[test]
fn a_sleeping_waiter_wakes_to_help_with_a_descendant() {
    everywhere(|workers| {
        if workers == 1 {
            return;
        }
        with_workers_occupied(workers - 2, |_| {
            let (waiter, (_, helper)) = stolen_join(this_thread, || {
                linger();
                stolen_join(|| (), this_thread)
            });
            assert_eq!(helper, waiter);
        });
    });
}

#[test]
fn each_job_runs_once_while_a_queue_grows_under_thieves() {
    const JOBS: usize = 5_000;
    everywhere(|_| {
        for each in LOOPS {
            let ran = Log::new();
            each(JOBS, &|i| ran.push(i));
            assert_eq!(ran.sorted(), indices_below(JOBS));
        }
    });
}

#[test]
fn each_job_runs_once_while_several_queues_grow() {
    everywhere(|_| {
        let ran = &Log::new();
        nearfork::scope(|scope| {
            for producer in 0..8 {
                scope.spawn(move |scope| {
                    for job in 0..1000 {
                        scope.spawn(move |_| ran.push(producer * 1000 + job));
                    }
                });
            }
        });
        assert_eq!(ran.sorted(), indices_below(8000));
    });
}
