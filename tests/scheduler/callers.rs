//! The caller works: a call from outside starts on the calling thread and can finish there.

use crate::allocator::assert_nothing_accumulates;
use crate::harness::*;
use crate::support::child::Child;
use nearfork::ThreadPoolBuilder;
use std::cell::RefCell;
use std::sync::{Mutex, mpsc};
use std::thread;

#[test]
fn a_call_starts_on_the_calling_thread() {
    on_each_global_pool(|_| {
        assert_eq!(nearfork::join(this_thread, || ()).0, this_thread());
        assert_eq!(nearfork::scope(|_| this_thread()), this_thread());
        assert_eq!(nearfork::scope_fifo(|_| this_thread()), this_thread());
    });
}

#[test]
fn a_call_finishes_alone_when_every_worker_is_busy() {
    on_each_global_pool(|workers| {
        let caller = this_thread();
        with_workers_occupied(workers, |_| {
            assert_loops_work();
            for each in LOOPS {
                each(8, &|_| {
                    dawdle();
                    assert_eq!(this_thread(), caller);
                });
            }
        });
    });
}

#[test]
fn a_caller_that_shares_work_counts_as_one_of_the_threads() {
    // The process's first call, so that a slot is certain to be free.
    on_each_global_pool(|workers| {
        let running = Mutex::new(0);
        halve(0..4 * workers, &|_| {
            *running.lock().unwrap() += 1;
            linger();
            let mut running = running.lock().unwrap();
            assert!(*running <= workers, "{running} leaves at once");
            *running -= 1;
        });
    });
}

#[test]
fn a_caller_gives_its_seat_back() {
    on_each_global_pool(|workers| {
        for each in LOOPS {
            each(8, &|_| assert!(nearfork::current_thread_index().is_some()));
            // Ends only if every slot can be filled by a worker.
            with_workers_occupied(workers, |_| ());
        }
    });
}

fn ask_a_job<'scope>(scope: &nearfork::Scope<'scope>) -> u32 {
    let (sender, receiver) = mpsc::channel();
    scope.spawn(move |_| sender.send(7).unwrap());
    receiver.recv().unwrap()
}

#[test]
fn an_in_place_body_may_wait_for_its_own_job() {
    on_each_global_pool(|workers| {
        assert_eq!(nearfork::in_place_scope(ask_a_job), 7);
        let pool = pool_of(workers);
        assert_eq!(pool.in_place_scope(ask_a_job), 7);
        if workers > 1 {
            assert_eq!(pool.install(|| nearfork::in_place_scope(ask_a_job)), 7);
        }
    });
}

#[test]
fn an_in_place_body_keeps_no_seat_from_its_earlier_calls() {
    on_each_global_pool(|_| {
        nearfork::in_place_scope(|scope| {
            for each in LOOPS {
                each(4, &|_| assert!(nearfork::current_thread_index().is_some()));
                assert_eq!(ask_a_job(scope), 7);
            }
        });
    });
}

fn assert_the_caller_runs_nothing() {
    let caller = this_thread();
    for each in LOOPS {
        each(1, &|_| assert_ne!(this_thread(), caller));
        each(16, &|_| assert_ne!(this_thread(), caller));
    }
    assert_ne!(nearfork::scope(|_| this_thread()), caller);
    assert_eq!(nearfork::in_place_scope(|_| this_thread()), caller);
}

#[test]
fn a_global_pool_with_a_stack_size_keeps_work_on_its_own_threads() {
    let child = Child::running(|| {
        let builder = ThreadPoolBuilder::new().stack_size(4 << 20);
        builder.build_global().unwrap();
        assert_the_caller_runs_nothing();
    });
    child.succeeds();
}

#[test]
fn a_global_pool_with_a_start_handler_keeps_work_on_its_own_threads() {
    let child = Child::running(|| {
        let builder = ThreadPoolBuilder::new().start_handler(|_| ());
        builder.build_global().unwrap();
        assert_the_caller_runs_nothing();
    });
    child.succeeds();
}

#[test]
fn a_global_pool_with_a_spawn_handler_keeps_work_on_its_own_threads() {
    let child = Child::running(|| {
        ThreadPoolBuilder::new()
            .spawn_handler(|worker| thread::Builder::new().spawn(|| worker.run()).map(drop))
            .build_global()
            .unwrap();
        assert_the_caller_runs_nothing();
    });
    child.succeeds();
}

#[test]
fn more_callers_than_seats_all_finish() {
    on_each_global_pool(|_| {
        thread::scope(|callers| {
            for _ in 0..12 {
                callers.spawn(|| (0..5).for_each(|_| assert_loops_work()));
            }
        });
    });
}

#[test]
fn a_thread_locals_destructor_may_make_parallel_calls() {
    struct CallsOnDrop(Counter);

    impl Drop for CallsOnDrop {
        fn drop(&mut self) {
            assert_loops_work();
            stolen_join(|| self.0.add(1), || self.0.add(1));
        }
    }

    thread_local! {
        static EARLY: RefCell<Option<CallsOnDrop>> = const { RefCell::new(None) };
        static LATE: RefCell<Option<CallsOnDrop>> = const { RefCell::new(None) };
    }

    on_each_global_pool(|workers| {
        let arms = Counter::default();
        let guard = || Some(CallsOnDrop(arms.clone()));
        // One is destroyed before the scheduler's own thread-locals, and one after.
        let use_and_exit = || {
            EARLY.set(guard());
            assert_loops_work();
            LATE.set(guard());
        };
        thread::scope(|callers| {
            callers.spawn(use_and_exit).join().unwrap();
            callers.spawn(|| EARLY.set(guard())).join().unwrap();
        });
        assert_eq!(arms.get(), 6);
        pool_of(workers).install(use_and_exit);
        arms.wait_for(10);
    });
}

#[test]
fn short_lived_callers_leave_nothing_behind() {
    on_each_global_pool(|_| {
        assert_nothing_accumulates(1_000, || {
            let caller = thread::spawn(|| nearfork::scope(|s| s.spawn(|_| halve(0..2, &|_| ()))));
            caller.join().unwrap();
        });
    });
}
