//! When a caller gets to run, where nearfork promises more than rayon.

use crate::on_nearfork::programs::harness::*;
use crate::support::watchdog::{wait_until, watchdog};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;

/// Rayon hangs on this only if every thread takes a new call before any takes a second job.
#[test]
fn many_callers_each_pair_a_producer_with_a_consumer() {
    let program = |_| {
        for form in forms() {
            for producer in [0, 1] {
                from_callers(64, || {
                    let (sender, receiver) = mpsc::sync_channel(1);
                    let receiver = Mutex::new(receiver);
                    form.each(2, &|i| match i == producer {
                        true => (0..4).for_each(|number| sender.send(number).unwrap()),
                        false => assert!(receiver.lock().unwrap().iter().take(4).eq(0..4)),
                    });
                });
            }
        }
    };
    with_sizes(&child(program), &SIZES_FROM_TWO);
}

#[test]
fn callers_go_ahead_when_the_running_items_wait_for_them() {
    let program = |size| {
        let all_started = Barrier::new(size + 3);
        from_callers(size + 3, || _ = in_a_job(|| all_started.wait()));
    };
    with_sizes(&child(program), &SIZES);
}

/// Has so many callers be inside the pool together, and then each run `width` jobs that meet.
fn meet_in_each_of(callers: usize, width: usize, form: Form) {
    let all_inside = Barrier::new(callers);
    from_callers(callers, || {
        in_a_job(|| {
            all_inside.wait();
            let all_started = Barrier::new(width);
            form.each(width, &|_| _ = all_started.wait());
        });
    });
}

#[test]
fn callers_beside_a_blocked_worker_get_threads_for_their_arms() {
    let program = |size| {
        let (_alive, lines) = mpsc::channel::<()>();
        let started = Counter::default();
        let start = started.adder();
        nearfork::spawn(move || (start(), lines.iter().count()).0);
        started.wait_for(1);
        forms().for_each(|form| meet_in_each_of(size - 1, 2, form));
    };
    with_sizes(&child(program), &[3, 8]);
}

#[test]
fn calls_that_each_need_every_thread_end_although_they_began_together() {
    let program = |size| forms().for_each(|form| meet_in_each_of(2, size, form));
    with_sizes(&child(program), &[3, 4, 8]);
}

/// Runs `round` many times, while other threads make one call after another. The rounds would not end
/// in time if only a starved thread's complaint, after a second, got them a slot.
fn beside_restless_callers(round: fn()) {
    let program = move |size: usize| {
        for others in [size - 1, size, size + 1] {
            let (calls, ended) = (Counter::default(), Counter::default());
            let call_until_the_end = || {
                while ended.get() == 0 {
                    Form::Join.each(4, &|_| dawdle());
                    calls.add();
                }
            };
            thread::scope(|threads| {
                (0..others).for_each(|_| _ = threads.spawn(call_until_the_end));
                for _ in 0..40 {
                    calls.wait_for(calls.get() + 8);
                    round();
                }
                ended.add();
            });
        }
    };
    with_sizes(&child(program), &[2, 3]);
}

#[test]
fn restless_callers_leave_room_for_a_detached_job() {
    beside_restless_callers(|| {
        let ran = Counter::default();
        nearfork::spawn(ran.adder());
        ran.wait_for(1);
    });
}

#[test]
fn restless_callers_leave_room_for_an_arm_that_its_owner_blocks_on() {
    beside_restless_callers(|| {
        let both = Barrier::new(2);
        Form::Join.each(2, &|_| _ = both.wait());
    });
}

#[test]
fn restless_callers_leave_room_for_as_many_arms_as_the_pool_has_threads() {
    beside_restless_callers(|| {
        let size = nearfork::current_num_threads();
        let all_started = Barrier::new(size);
        Form::Join.each(size, &|_| _ = all_started.wait());
    });
}

#[test]
fn restless_callers_leave_room_for_an_arm_that_its_owner_polls_for() {
    beside_restless_callers(|| {
        let ran = Counter::default();
        let poll = || {
            while ran.get() == 0 {
                Form::Join.each(2, &|_| ());
            }
        };
        nearfork::join(poll, || ran.add());
    });
}

#[test]
fn restless_callers_leave_room_for_an_arm_while_every_worker_is_blocked() {
    beside_restless_callers(|| {
        let (size, blocked, ended) =
            (nearfork::current_num_threads(), Counter::default(), Counter::default());
        for (blocked, ended) in vec![(blocked.clone(), ended.clone()); size] {
            nearfork::spawn(move || nearfork::blocking(|| (blocked.add(), ended.wait_for(1)).0));
        }
        blocked.wait_for(size);
        // Time for the callers to earn every slot again.
        thread::sleep(std::time::Duration::from_millis(15));
        let both = Barrier::new(2);
        Form::Join.each(2, &|_| _ = both.wait());
        ended.add();
    });
}

#[test]
fn a_slot_that_a_caller_frees_for_good_goes_to_a_worker() {
    let program = |_| {
        for form in forms() {
            let (entered, items, helped) = <(Counter, Counter, Counter)>::default();
            thread::scope(|threads| {
                threads.spawn(|| {
                    in_a_job(|| (entered.add(), wait_until(|| items.get() + helped.get() >= 4)))
                });
                entered.wait_for(1);
                let caller = thread::current().id();
                form.each(BATCH, &|_| match thread::current().id() == caller {
                    true => item(&items, &helped),
                    false => helped.add(),
                });
            });
            assert!(items.get() < BATCH / 8, "the caller ran {} items alone", items.get());
        }
    };
    with_sizes(&child(program), &[2]);
}

const BATCH: usize = 10_000;

/// Asserts that calls of every form end while most of the items of `batch` have yet to start.
fn assert_short_calls_overtake(size: usize, batch: impl Fn(&Counter, Counter) + Sync) {
    for form in forms() {
        let (started, answered) = (Counter::default(), Counter::default());
        thread::scope(|threads| {
            threads.spawn(|| batch(&started, answered.clone()));
            started.wait_for(4 * size);
            let before = started.get();
            // The last follows a long call, and so is in less of a hurry.
            form.each(2, &|_| ());
            in_a_job(|| thread::sleep(std::time::Duration::from_millis(5)));
            form.each(2, &|_| ());
            let passed = started.get() - before;
            answered.add();
            assert!(passed < (BATCH - before).div_ceil(2), "the call waited for {passed} items");
        });
    }
}

/// Takes a while until the short call has ended, and counts only until then.
fn item(started: &Counter, answered: &Counter) {
    if answered.get() == 0 {
        started.add();
        thread::sleep(std::time::Duration::from_micros(500));
    }
}

fn beside_a_batch_of(form: Form) {
    let program = move |size| {
        assert_short_calls_overtake(size, |started, answered| {
            form.each(BATCH, &|_| item(started, &answered));
        });
    };
    with_sizes(&child(program), &[0, 2, 3]);
}

#[test]
fn a_short_call_does_not_wait_for_a_long_loop() {
    beside_a_batch_of(Form::Loop);
}

#[test]
fn a_short_call_does_not_wait_for_a_long_scope() {
    beside_a_batch_of(Form::Scope);
}

#[test]
fn a_short_call_does_not_wait_for_a_tree_of_joins() {
    beside_a_batch_of(Form::Join);
}

#[test]
fn a_short_call_does_not_wait_for_a_queue_of_detached_jobs() {
    let program = |size| {
        assert_short_calls_overtake(size, |started, answered| {
            for (started, answered) in vec![(started.clone(), answered); BATCH] {
                nearfork::spawn(move || item(&started, &answered));
            }
        });
    };
    with_sizes(&child(program), &[2, 3]);
}

#[test]
fn a_job_that_blocked_goes_on_while_its_stand_in_polls_for_it() {
    let polls: [fn(); 2] = [|| _ = nearfork::yield_now(), || Form::Join.each(2, &|_| ())];
    for poll in polls {
        watchdog(move || {
            let (started, ended) = (Counter::default(), Counter::default());
            let blocker = || (nearfork::blocking(|| started.wait_for(1)), ended.add());
            let poller = || {
                started.add();
                while ended.get() == 0 {
                    poll();
                }
            };
            pool_of(1).join(blocker, poller);
        });
    }
}

#[test]
fn a_waiter_runs_its_descendant_while_its_stand_in_waits_for_its_lock() {
    watchdog(|| {
        let (first, second) = (pool_of(1), pool_of(1));
        let (lock, started) = (Arc::new(Mutex::new(())), Counter::default());
        first.install(|| {
            let _guard = lock.lock().unwrap();
            let (lock, start) = (lock.clone(), started.adder());
            first.spawn(move || drop((start(), lock.lock())));
            second.install(|| (started.wait_for(1), first.install(|| ())));
        });
    });
}

#[test]
fn a_thread_that_asks_for_its_index_while_blocking_still_has_a_stand_in() {
    everywhere(&SIZES, |size| {
        let (asked, ran) = (Counter::default(), Counter::default());
        Form::Scope.each(size, &|_| {
            nearfork::blocking(|| {
                assert!(nearfork::current_thread_index().is_some());
                asked.add();
                asked.wait_for(size);
                nearfork::spawn(ran.adder());
                ran.wait_for(size);
            });
        });
    });
}
