//! Thread indices stay usable: in range, and never held by two running threads.

use crate::harness::*;
use nearfork::{current_num_threads, current_thread_index};
use std::sync::{Arc, Mutex};
use std::thread;

/// One slot for each index, as programs keep them.
struct Scratch(Vec<Mutex<()>>);

impl Scratch {
    fn new(workers: usize) -> Self {
        Scratch((0..workers).map(|_| Mutex::new(())).collect())
    }

    fn use_own_slot(&self, work: impl FnOnce()) {
        let index = current_thread_index().expect("a job has an index");
        let _slot = self.0[index].try_lock().expect("nobody else has the index");
        work();
    }
}

#[test]
fn there_is_no_index_outside_a_job() {
    on_each_global_pool(|workers| {
        assert_eq!(current_thread_index(), None);
        for each in LOOPS {
            each(1, &|_| assert!(current_thread_index().is_some()));
            assert_eq!(current_thread_index(), None);
        }
        assert_eq!(nearfork::in_place_scope(|_| current_thread_index()), None);
        let pool = pool_of(workers);
        assert_eq!(pool.current_thread_index(), None);
        assert_eq!(pool.in_place_scope(|_| current_thread_index()), None);
    });
}

#[test]
fn a_scopes_body_has_an_index() {
    everywhere(|workers| {
        assert!(nearfork::scope(|_| current_thread_index()).unwrap() < workers);
        assert!(nearfork::scope_fifo(|_| current_thread_index()).unwrap() < workers);
    });
}

#[test]
fn running_jobs_never_share_an_index() {
    everywhere(|workers| {
        let scratch = Scratch::new(workers);
        for each in LOOPS {
            each(4, &|_| each(6, &|_| scratch.use_own_slot(dawdle)));
        }
    });
}

#[test]
fn a_job_keeps_its_index_across_a_wait() {
    everywhere(|_| {
        for each in LOOPS {
            each(6, &|_| {
                let before = current_thread_index();
                each(3, &|_| dawdle());
                assert_eq!(current_thread_index(), before);
            });
        }
    });
}

#[test]
fn more_callers_than_seats_never_share_an_index() {
    on_each_global_pool(|workers| {
        let scratch = &Scratch::new(workers);
        thread::scope(|callers| {
            for each in LOOPS.repeat(2) {
                callers.spawn(move || {
                    each(4, &|_| {
                        scratch.use_own_slot(dawdle);
                        each(4, &|_| scratch.use_own_slot(dawdle));
                        scratch.use_own_slot(dawdle);
                    });
                });
            }
        });
    });
}

#[test]
fn a_caller_waits_for_an_index_while_all_are_in_use() {
    on_each_global_pool(|workers| {
        let scratch = Arc::new(Scratch::new(workers));
        let arrived = Counter::default();
        for _ in 0..workers {
            let (scratch, arrived) = (scratch.clone(), arrived.clone());
            nearfork::spawn(move || {
                scratch.use_own_slot(|| {
                    arrived.add(1);
                    arrived.wait_for(workers + 1);
                    linger();
                });
            });
        }
        arrived.wait_for(workers);
        let ask = || {
            arrived.add(1);
            scratch.use_own_slot(linger);
        };
        nearfork::join(ask, || ());
    });
}

#[test]
fn a_caller_borrows_the_index_of_a_sleeping_waiter() {
    on_each_global_pool(|workers| {
        let (other, scratch) = (pool_of(workers), Scratch::new(workers));
        let (waiting, borrowed) = (Counter::default(), Counter::default());
        let wait_in_other_pool = |_| {
            let before = current_thread_index();
            other.install(|| {
                waiting.add(1);
                borrowed.wait_for(1);
            });
            assert_eq!(current_thread_index(), before);
            scratch.use_own_slot(dawdle);
        };
        thread::scope(|callers| {
            callers.spawn(|| halve(0..2 * workers, &wait_in_other_pool));
            waiting.wait_for(workers);
            // The lender's wait ends meanwhile, and it must not go on until its index is back.
            let borrow = || {
                scratch.use_own_slot(|| {
                    borrowed.add(1);
                    linger();
                });
            };
            nearfork::join(borrow, || ());
        });
    });
}

#[test]
fn detached_jobs_have_an_index_in_their_pool() {
    on_each_pool(|pool| {
        let seen = Log::new();
        for _ in 0..20 {
            let seen = seen.clone();
            pool.spawn(move || seen.push((current_thread_index(), current_num_threads())));
        }
        for (index, workers) in seen.wait_for(20).events() {
            assert_eq!(workers, pool.current_num_threads());
            assert!(index.unwrap() < workers);
        }
    });
}
