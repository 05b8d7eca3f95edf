//! Stackful coroutines, with which safe code can leave the scheduler's calls in any order.

use crate::harness::*;
use crate::support::child::{Child, transcript};
use crate::support::watchdog::watchdog;
use corosensei::Coroutine;
use nearfork::prelude::*;
use nearfork::{CancelToken, ThreadPoolBuilder, blocking, in_place_scope, join, sequential};
use send_wrapper::SendWrapper;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::os::unix::process::ExitStatusExt;
use std::{env, mem, thread};

type Paused = Coroutine<(), (), ()>;

/// Calls its argument once, on the calling thread, from inside a call into the scheduler.
type Wrapper = fn(&dyn Fn());

fn in_first_arm(body: &dyn Fn()) {
    let body = SendWrapper::new(body);
    join(move || body.take()(), || ());
}

/// Calls that leave state on the thread.
const PUSHING: [Wrapper; 6] = [
    |body| _ = CancelToken::new().run(body),
    |body| sequential(body),
    |body| blocking(body),
    in_first_arm,
    // A fork reopens the gate that the new segment closed.
    |body| _ = CancelToken::new().run(|| (join(|| (), || ()), body())),
    |body| _ = sequential(|| (join(|| (), || ()), body())),
];

/// Calls that leave none, when made inside a job.
const IN_PLACE: [Wrapper; 2] = [
    |body| in_place_scope(|_| body()),
    |body| {
        let sink = |item| {
            (item == 0).then(body);
            ControlFlow::<()>::Continue(())
        };
        assert!(nearfork::pipeline(0..20, 2, |item| item, sink).is_continue());
    },
];

thread_local!(static KEPT: RefCell<Option<Paused>> = const { RefCell::new(None) });

fn paused_in(wrapper: Wrapper) -> Paused {
    let mut coroutine = Coroutine::new(move |yielder, ()| wrapper(&|| yielder.suspend(())));
    coroutine.resume(());
    coroutine
}

fn finish(mut coroutine: Paused) {
    assert!(coroutine.resume(()).as_return().is_some());
}

/// Runs `scenario` in a child for each wrapper, and asserts that the scheduler ends it.
fn assert_aborts(wrappers: &'static [Wrapper], scenario: fn(Wrapper)) {
    let child = Child::running(move || {
        scenario(wrappers[env::var("WRAPPER").unwrap().parse::<usize>().unwrap()]);
    });
    for wrapper in 0..wrappers.len() {
        let output = child.env("NEARFORK_NUM_THREADS", 2).env("WRAPPER", wrapper).output();
        let transcript = transcript(&output);
        assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{wrapper}: {transcript}");
        assert!(transcript.contains("coroutine is suspended"), "{wrapper}: {transcript}");
        assert!(transcript.matches("second arm ran").count() <= 1, "{wrapper}: {transcript}");
    }
}

#[test]
fn a_join_does_not_end_round_a_suspended_call() {
    assert_aborts(&PUSHING, |wrapper| {
        let ran = Counter::default();
        let first = || {
            ran.wait_for(1);
            mem::forget(paused_in(wrapper));
        };
        join(first, || {
            eprintln!("second arm ran");
            ran.add(1);
        });
    });
}

#[test]
fn a_job_does_not_end_round_a_suspended_call() {
    assert_aborts(&PUSHING, |wrapper| pool_of(1).install(|| mem::forget(paused_in(wrapper))));
}

#[test]
fn a_suspended_call_does_not_end_inside_a_later_one() {
    assert_aborts(&PUSHING, |wrapper| {
        nearfork::scope(|_| {
            KEPT.set(Some(paused_in(wrapper)));
            join(|| finish(KEPT.take().unwrap()), || ());
        });
    });
}

#[test]
fn a_suspended_call_does_not_unwind_inside_a_later_one() {
    assert_aborts(&PUSHING, |wrapper| {
        nearfork::scope(|_| {
            let coroutine = paused_in(wrapper);
            sequential(|| drop(coroutine));
        });
    });
}

#[test]
fn an_outside_scope_does_not_end_inside_a_later_call() {
    assert_aborts(&IN_PLACE, |wrapper| {
        KEPT.set(Some(paused_in(wrapper)));
        join(|| finish(KEPT.take().unwrap()), || ());
    });
}

#[test]
fn calls_that_nest_work_across_coroutines() {
    everywhere(|_| {
        for wrapper in PUSHING.into_iter().chain(IN_PLACE) {
            let coroutine = paused_in(wrapper);
            assert_loops_work();
            finish(coroutine);
            drop(paused_in(wrapper));
            assert_loops_work();
        }
    });
}

#[test]
fn scopes_and_pipelines_may_end_in_any_order() {
    everywhere(|_| {
        for (older, newer) in IN_PLACE.into_iter().flat_map(|it| IN_PLACE.map(|other| (it, other)))
        {
            let (older, newer) = (paused_in(older), paused_in(newer));
            finish(older);
            assert_loops_work();
            finish(newer);
        }
    });
}

#[test]
fn a_thread_may_end_with_a_suspended_join() {
    let child = Child::running(|| {
        with_workers_occupied(3, |release| {
            // A stack this large is unmapped when its thread ends, and the thread-locals with it.
            let builder = thread::Builder::new().stack_size(128 << 20);
            builder.spawn(|| mem::forget(paused_in(in_first_arm))).unwrap().join().unwrap();
            release();
        });
        stolen_join(linger, linger);
        assert_eq!((0..100).into_par_iter().sum::<u32>(), 4950);
    });
    child.env("NEARFORK_NUM_THREADS", 3).succeeds();
}

/// Ends a thread inside a `join`, after `prepare` has run there.
fn end_a_thread_in_a_join(prepare: fn()) {
    let leak = move || {
        let mut coroutine = Paused::new(move |yielder, ()| {
            in_first_arm(&|| (prepare(), yielder.suspend(())).1);
        });
        coroutine.resume(());
        mem::forget(coroutine);
    };
    thread::spawn(leak).join().unwrap();
}

#[test]
fn a_thread_that_ends_in_a_suspended_call_lets_go_of_its_index() {
    on_each_global_pool(|workers| {
        end_a_thread_in_a_join(|| assert!(nearfork::current_thread_index().is_some()));
        with_workers_occupied(workers, |_| ());
        assert_eq!(nearfork::broadcast(|it| it.index()), indices_below(workers));
    });
}

#[test]
fn a_thread_that_ends_in_a_suspended_call_keeps_no_worker_from_forks() {
    let child = Child::running(|| {
        // The theft makes the thread count against a slot.
        end_a_thread_in_a_join(|| _ = stolen_join(|| (), || ()));
        stolen_join(|| (), || ());
    });
    child.env("NEARFORK_NUM_THREADS", 2).succeeds();
}

/// Leaves a scope with one job suspended until this thread ends.
fn keep_a_scope(job: impl FnOnce() + Send + 'static) {
    let mut coroutine = Paused::new(move |yielder, ()| {
        in_place_scope(|scope| {
            scope.spawn(|_| job());
            yielder.suspend(());
        });
    });
    coroutine.resume(());
    KEPT.set(Some(coroutine));
}

#[test]
fn a_suspended_scopes_jobs_run_before_the_exit_handler() {
    watchdog(|| {
        let (log, dropped) = (Log::new(), Counter::default());
        let (exits, job, go) = (log.clone(), log.pusher("job"), dropped.clone());
        let builder = ThreadPoolBuilder::new().num_threads(1);
        let pool = builder.exit_handler(move |_| exits.push("exit")).build().unwrap();
        pool.spawn(move || {
            go.wait_for(1);
            keep_a_scope(job);
        });
        drop(pool);
        dropped.add(1);
        assert_eq!(log.wait_for(2).events(), ["job", "exit"]);
    });
}

#[test]
fn the_jobs_of_a_scope_suspended_in_an_exit_handler_run() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let log = Log::new();
            let jobs = log.clone();
            let builder = ThreadPoolBuilder::new().num_threads(workers);
            let builder = builder.exit_handler(move |index| keep_a_scope(jobs.pusher(index)));
            builder.build().unwrap().shutdown();
            assert_eq!(log.sorted(), indices_below(workers));
        });
    }
}

#[test]
fn the_jobs_of_a_scope_suspended_on_a_stand_in_run() {
    watchdog(|| {
        let (pool, log, stage) = (pool_of(1), Log::new(), Counter::default());
        let (job, blocked, standing_in) = (log.pusher("job"), stage.clone(), stage.clone());
        pool.spawn(move || {
            nearfork::spawn(move || {
                standing_in.add(1);
                standing_in.wait_for(3);
                // The pool should end with this job, so that nobody steals the scope's.
                linger();
                keep_a_scope(job);
            });
            blocking(|| blocked.wait_for(1));
            blocked.add(1);
        });
        stage.wait_for(2);
        drop(pool);
        stage.add(1);
        log.wait_for(1);
    });
}
