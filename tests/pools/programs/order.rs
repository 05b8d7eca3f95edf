//! Which job a yield runs, and when a broadcast's job gets its turn.

use super::harness::*;
use super::library::{self, Yield, yield_local, yield_now};
use crate::support::watchdog::wait_until;
use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

/// Asserts that no item starts on top of another, when each sends a job and yields until it runs.
fn assert_items_do_not_nest(send: &(dyn Fn(Counter) + Sync), give_way: fn() -> Option<Yield>) {
    thread_local!(static IN_AN_ITEM: Cell<bool> = const { Cell::new(false) });

    const ITEMS: usize = 500;
    for form in forms() {
        let nested = Counter::default();
        form.each(ITEMS, &|_| {
            if IN_AN_ITEM.replace(true) {
                return nested.add();
            }
            let started = Counter::default();
            send(started.clone());
            while started.get() == 0 {
                if give_way() == Some(Yield::Idle) {
                    thread::yield_now();
                }
            }
            IN_AN_ITEM.set(false);
        });
        assert_eq!(nested.get(), 0, "items started on top of another");
    }
}

#[test]
fn items_that_yield_for_their_detached_job_do_not_nest() {
    everywhere(&SIZES, |size| {
        let send = |started: Counter| library::spawn(started.adder());
        assert_items_do_not_nest(&send, yield_local);
        if size == 1 {
            assert_items_do_not_nest(&send, yield_now);
        }
    });
}

#[test]
fn items_that_yield_for_their_job_in_the_enclosing_scope_do_not_nest() {
    everywhere(&SIZES, |_| {
        library::scope(|scope| {
            assert_items_do_not_nest(&|started| scope.spawn(move |_| started.add()), yield_local);
        });
    });
}

/// A list of events, each with its thread.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<(ThreadId, usize)>>>);

impl Log {
    fn pusher(&self, event: usize) -> impl Fn() + use<> {
        let log = self.clone();
        move || log.0.lock().unwrap().push((thread::current().id(), event))
    }

    fn events_of(&self, thread: ThreadId) -> Vec<usize> {
        let all = self.0.lock().unwrap();
        all.iter().filter(|&&(id, _)| id == thread).map(|&(_, event)| event).collect()
    }
}

#[derive(Clone, Copy, Debug)]
enum Pending {
    Arm,
    ScopeJob,
    Detached,
}

/// Leaves a job of each kind pending, numbered down to 0, and then calls `innermost`.
fn leave_pending(kinds: &[Pending], log: &Log, innermost: &(dyn Fn() + Sync)) {
    let Some((kind, later)) = kinds.split_first() else { return innermost() };
    let (job, rest) = (log.pusher(later.len()), || leave_pending(later, log, innermost));
    match kind {
        Pending::Arm => _ = library::join(rest, job),
        Pending::ScopeJob => library::scope(|scope| {
            scope.spawn(move |_| job());
            rest();
        }),
        Pending::Detached => {
            library::spawn(job);
            rest();
        }
    }
}

#[test]
fn a_yield_runs_the_newest_local_job_of_any_kind() {
    everywhere(&SIZES, |size| {
        in_a_job(|| {
            let _others = occupy(size - 1, || ());
            let kinds = [Pending::Arm, Pending::ScopeJob, Pending::Detached];
            for give_way in [yield_local, yield_now] {
                for choice in 0..27 {
                    let (log, kinds) = (Log::default(), [1, 3, 9].map(|n| kinds[choice / n % 3]));
                    leave_pending(&kinds, &log, &|| {
                        let answers = [(); 3].map(|()| give_way());
                        assert_eq!(answers, [Some(Yield::Executed); 3], "{kinds:?}");
                    });
                    assert_eq!(log.events_of(thread::current().id()), [0, 1, 2], "{kinds:?}");
                }
            }
        });
    });
}

#[test]
fn yield_local_leaves_the_jobs_of_other_threads() {
    let program = |size: usize| {
        let ran = Counter::default();
        in_a_job(|| {
            let job = ran.adder();
            let _others = occupy(size - 1, move || library::spawn(job.clone()));
            let from_outside = || {
                library::spawn(ran.adder());
                library::spawn_fifo(ran.adder());
            };
            thread::scope(|threads| _ = threads.spawn(from_outside));
            assert_eq!((yield_local(), ran.get()), (Some(Yield::Idle), 0));
        });
        ran.wait_for(size + 1);
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn a_detached_broadcast_comes_after_a_threads_local_jobs() {
    let program = |size: usize| {
        for broadcast_first in [true, false] {
            let (log, (sender, receiver)) = (Log::default(), std::sync::mpsc::channel());
            let jobs = [0, 1, 2].map(|event| log.pusher(event));
            library::spawn(move || {
                let [newer, older, everywhere] = jobs;
                let others = occupy(size - 1, || ());
                let broadcast = || library::spawn_broadcast(move |_| everywhere());
                let spawn = || _ = [older, newer].map(library::spawn);
                if broadcast_first {
                    broadcast();
                    spawn();
                } else {
                    spawn();
                    broadcast();
                }
                sender.send((thread::current().id(), others)).unwrap();
            });
            let (thread, _others) = receiver.recv().unwrap();
            wait_until(|| log.events_of(thread).len() == 3);
            assert_eq!(log.events_of(thread), [0, 1, 2]);
        }
    };
    with_sizes(&child(program), &SIZES);
}

#[test]
fn a_broadcast_comes_after_local_jobs_in_a_scope_and_in_a_yield() {
    crate::support::watchdog::watchdog(|| {
        pool_of(1).install(|| {
            let log = Log::default();
            let [local, everywhere] = [0, 1].map(|event| log.pusher(event));
            library::scope(|scope| {
                scope.spawn(|_| local());
                scope.spawn_broadcast(|_, _| everywhere());
            });
            for give_way in [yield_local, yield_now] {
                let everywhere = log.pusher(1);
                library::spawn(log.pusher(0));
                library::spawn_broadcast(move |_| everywhere());
                assert_eq!([give_way(), give_way()], [Some(Yield::Executed); 2]);
            }
            assert_eq!(log.events_of(thread::current().id()), [0, 1].repeat(3));
        });
    });
}
