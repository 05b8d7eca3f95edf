//! `ThreadPoolBuilder`: names, stacks, handlers, the global pool, and errors.

use crate::harness::*;
use crate::support::child::Child;
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::watchdog;
use nearfork::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder, Yield};
use std::cell::Cell;
use std::error::Error;
use std::{io, thread};

fn for_each_size(scenario: fn(ThreadPoolBuilder, usize)) {
    for workers in WORKER_COUNTS {
        watchdog(move || scenario(ThreadPoolBuilder::new().num_threads(workers), workers));
    }
}

fn start(worker: ThreadBuilder) -> io::Result<()> {
    thread::Builder::new().spawn(|| worker.run()).map(drop)
}

thread_local! {
    static MARK: Cell<Option<usize>> = const { Cell::new(None) };
}

#[test]
fn the_public_types_have_the_traits_that_programs_rely_on() {
    fn shared<T: Send + Sync + std::fmt::Debug>() {}
    fn error<T: Error + Send + Sync + 'static>() {}
    shared::<ThreadPool>();
    shared::<nearfork::Scope<'_>>();
    shared::<nearfork::ScopeFifo<'_>>();
    error::<ThreadPoolBuildError>();
    assert!(format!("{:?}", ThreadPoolBuilder::default().num_threads(37)).contains("37"));
}

#[test]
fn threads_are_named_by_index() {
    for_each_size(|builder, workers| {
        let pool = builder.thread_name(|i| format!("cook-{i}")).build().unwrap();
        let names = pool.broadcast(|_| thread::current().name().unwrap().to_owned());
        let expected: Vec<_> = (0..workers).map(|i| format!("cook-{i}")).collect();
        assert_eq!(names, expected);
    });
}

#[test]
fn the_start_handler_runs_on_each_thread_before_its_first_job() {
    for_each_size(|builder, workers| {
        let builder = builder.start_handler(|index| assert_eq!(MARK.replace(Some(index)), None));
        let marks = builder.build().unwrap().broadcast(|_| MARK.get().unwrap());
        assert_eq!(marks, indices_below(workers));
    });
}

#[test]
fn the_exit_handler_runs_on_each_thread_after_the_drop() {
    for_each_size(|builder, workers| {
        let exits = Log::new();
        let log = exits.clone();
        let builder = builder.exit_handler(move |index| log.push((index, MARK.get())));
        let pool = builder.build().unwrap();
        pool.broadcast(|context| MARK.set(Some(context.index())));
        assert_eq!(exits.events(), []);
        drop(pool);
        let expected: Vec<_> = (0..workers).map(|i| (i, Some(i))).collect();
        assert_eq!(exits.wait_for(workers).sorted(), expected);
    });
}

#[test]
fn panics_of_the_start_and_exit_handlers_go_to_the_panic_handler() {
    for_each_size(|builder, workers| {
        let handled = Log::<&str>::new();
        let log = handled.clone();
        let pool = builder
            .start_handler(|_| throw("start"))
            .exit_handler(|_| throw("exit"))
            .panic_handler(move |payload| log.push(*payload.downcast().unwrap()))
            .build()
            .unwrap();
        assert_eq!(pool.broadcast(|_| ()).len(), workers);
        assert_eq!(handled.events(), vec!["start"; workers]);
        drop(pool);
        let events = handled.wait_for(2 * workers).events();
        assert_eq!(events[workers..], vec!["exit"; workers]);
    });
}

#[test]
fn the_spawn_handler_is_told_each_threads_index_name_and_stack_size() {
    for_each_size(|builder, workers| {
        let mut asked = Vec::new();
        let pool = builder
            .thread_name(|index| index.to_string())
            .stack_size(1 << 20)
            .spawn_handler(|worker| {
                assert_eq!(worker.name(), Some(&*worker.index().to_string()));
                assert_eq!(worker.stack_size(), Some(1 << 20));
                asked.push(worker.index());
                start(worker)
            })
            .build()
            .unwrap();
        assert_eq!(asked, indices_below(workers));
        pool.install(assert_loops_work);
    });
}

#[test]
fn a_failed_build_names_the_cause_and_ends_the_threads_it_started() {
    for_each_size(|builder, workers| {
        let mut started = Vec::new();
        let builder = builder.spawn_handler(|worker| {
            assert_eq!((worker.name(), worker.stack_size()), (None, None));
            if worker.index() == workers - 1 {
                return Err(io::Error::other("out of threads"));
            }
            started.push(thread::spawn(|| worker.run()));
            Ok(())
        });
        let error = builder.build().unwrap_err();
        assert!(error.to_string().contains("out of threads"), "{error}");
        assert!(error.source().unwrap().is::<io::Error>());
        for thread in started {
            thread.join().unwrap();
        }
    });
}

#[test]
fn build_scoped_wraps_each_thread_and_joins_them_all() {
    for_each_size(|builder, workers| {
        let returned = Log::new();
        let wrapper = |worker: ThreadBuilder| {
            let index = worker.index();
            MARK.set(Some(index));
            worker.run();
            assert_eq!(nearfork::current_thread_index(), None);
            returned.push(index);
        };
        let marks = builder.build_scoped(wrapper, |pool| pool.broadcast(|_| MARK.get().unwrap()));
        assert_eq!(marks.unwrap(), indices_below(workers));
        assert_eq!(returned.sorted(), indices_below(workers));
    });
}

#[test]
fn build_scoped_finishes_detached_jobs_even_when_its_body_panics() {
    for_each_size(|builder, _| {
        let log = Log::new();
        let body = |pool: &ThreadPool| -> u8 {
            (0..10).for_each(|job| pool.spawn(log.pusher(job)));
            throw("body")
        };
        thrown_by::<&str, _>(|| builder.build_scoped(ThreadBuilder::run, body));
        assert_eq!(log.sorted(), indices_below(10));
    });
}

#[test]
fn use_current_thread_makes_the_builders_thread_index_zero() {
    for_each_size(|builder, workers| {
        let started = Log::new();
        let log = started.clone();
        let builder = builder.start_handler(move |index| log.push(index));
        let pool = builder.use_current_thread().build().unwrap();
        assert_eq!(pool.current_thread_index(), Some(0));
        assert_eq!(nearfork::current_num_threads(), workers);
        assert_eq!(pool.install(this_thread), this_thread());
        assert_eq!(pool.broadcast(|_| this_thread())[0], this_thread());
        assert_eq!(started.sorted(), indices_below(workers)[1..]);
        assert_loops_work();
        stolen_join(|| (), || ());
        assert_eq!(nearfork::current_thread_index(), Some(0));
    });
}

#[test]
fn the_current_thread_runs_detached_jobs_only_when_it_yields() {
    watchdog(|| {
        let builder = ThreadPoolBuilder::new().num_threads(1);
        let (pool, log) = (builder.use_current_thread().build().unwrap(), Log::new());
        pool.spawn(log.pusher("job"));
        linger();
        log.push("before the yield");
        assert_eq!(pool.yield_now(), Some(Yield::Executed));
        assert_eq!(log.events(), ["before the yield", "job"]);
    });
}

#[test]
fn a_thread_cannot_be_the_current_thread_of_two_pools() {
    for_each_size(|builder, _| {
        let adopt = || ThreadPoolBuilder::new().use_current_thread().build();
        assert!(pool_of(1).install(|| adopt().is_err()));
        let _first = builder.use_current_thread().build().unwrap();
        assert!(adopt().is_err());
        assert_loops_work();
    });
}

#[test]
fn a_thread_that_another_pool_adopts_during_the_build_stays_with_that_one() {
    watchdog(|| {
        let adopting = || ThreadPoolBuilder::new().num_threads(2).use_current_thread();
        let mut inner = None;
        let outer = adopting().spawn_handler(|worker| {
            inner = Some(adopting().build().unwrap());
            start(worker)
        });
        assert!(outer.build().unwrap_err().to_string().contains("already works in a pool"));
        assert_eq!(inner.as_ref().unwrap().current_thread_index(), Some(0));
        assert_eq!(stolen_join(|| 1, || 2), (1, 2));
    });
}

#[test]
fn a_failed_build_does_not_keep_the_current_thread() {
    watchdog(|| {
        let builder = || ThreadPoolBuilder::new().num_threads(2).use_current_thread();
        let refused = builder().spawn_handler(|_| Err(io::Error::other("refused")));
        assert!(refused.build().is_err());
        assert_eq!(nearfork::current_thread_index(), None);
        assert_eq!(builder().build().unwrap().current_thread_index(), Some(0));
    });
}

fn build_global_of(workers: usize) -> Result<(), ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(workers).build_global()
}

#[test]
fn of_several_calls_to_build_global_exactly_one_succeeds() {
    let child = Child::running(|| {
        let rivals = WORKER_COUNTS.map(|n| thread::spawn(move || build_global_of(n).map(|()| n)));
        let winners = rivals.into_iter().flat_map(|rival| rival.join().unwrap());
        let winners: Vec<_> = winners.collect();
        assert_eq!(winners, [nearfork::current_num_threads()]);
        assert_loops_work();
    });
    child.env("NEARFORK_NUM_THREADS", 5).succeeds();
}

#[test]
fn build_global_fails_once_the_global_pool_has_been_used() {
    on_each_global_pool(|workers| {
        assert_loops_work();
        let error = build_global_of(5).unwrap_err();
        assert!(error.to_string().contains("already"), "{error}");
        assert_eq!(nearfork::current_num_threads(), workers);
    });
}

#[test]
fn build_global_can_be_retried_after_a_failure() {
    let child = Child::running(|| {
        let refusing = ThreadPoolBuilder::new().spawn_handler(|worker| match worker.index() {
            0 => start(worker),
            _ => Err(io::Error::other("refused")),
        });
        assert!(refusing.num_threads(2).build_global().is_err());
        build_global_of(3).unwrap();
        assert_eq!(nearfork::broadcast(|context| context.index()), [0, 1, 2]);
    });
    child.succeeds();
}

#[test]
fn using_a_local_pool_leaves_the_global_one_unbuilt() {
    let child = Child::running(|| {
        let pool = pool_of(2);
        pool.install(assert_loops_work);
        pool.in_place_scope(|scope| scope.spawn(|_| ()));
        assert_eq!(nearfork::current_thread_index(), None);
        build_global_of(3).unwrap();
    });
    child.succeeds();
}

#[test]
fn the_global_pool_may_use_the_current_thread() {
    let child = Child::running(|| {
        let builder = ThreadPoolBuilder::new().num_threads(3).use_current_thread();
        builder.build_global().unwrap();
        assert_eq!(nearfork::current_thread_index(), Some(0));
        assert_eq!(nearfork::broadcast(|_| this_thread())[0], this_thread());
        thread::spawn(assert_loops_work).join().unwrap();
    });
    child.succeeds();
}

#[test]
fn a_count_past_the_maximum_is_clamped() {
    watchdog(|| {
        // The handler only counts, and refuses the last thread so that none has to run.
        let mut workers = Vec::new();
        let builder = ThreadPoolBuilder::new().spawn_handler(|worker| {
            workers.push(worker);
            match workers.len() < nearfork::max_num_threads() {
                true => Ok(()),
                false => Err(io::Error::other("enough")),
            }
        });
        assert!(builder.num_threads(usize::MAX).build().is_err());
        assert_eq!(workers.len(), nearfork::max_num_threads());
    });
}
