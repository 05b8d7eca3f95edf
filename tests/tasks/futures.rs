//! Futures on the work-stealing pool.

use crate::harness::*;
use crate::support::drops::Drops;
use crate::support::panics::{throw, thrown_by};
use crate::support::watchdog::{wait_until, watchdog};
use crate::tools::*;
use nearfork::{Task, ThreadPoolBuilder, spawn_future, submit};
use std::future::{pending, poll_fn};
use std::task::Poll;
use tokio::sync::{mpsc, oneshot};

/// Wakes itself at every poll until `stop` is counted.
fn keep_yielding(stop: Counter) -> impl Future<Output = ()> {
    poll_fn(move |context| {
        if stop.get() > 0 {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
}

/// Two futures that pass a ball to and fro until `stop` is counted.
fn rally(stop: &Counter) -> [Task<()>; 2] {
    let [(serve, first), (back, second)] = [(); 2].map(|()| mpsc::unbounded_channel());
    serve.send(()).unwrap();
    [(first, back), (second, serve)].map(|(mut receiver, sender)| {
        let stop = stop.clone();
        spawn_future(async move {
            while stop.get() == 0 && receiver.recv().await.is_some() {
                _ = sender.send(());
            }
        })
    })
}

#[test]
fn a_future_awaits_tasks_and_other_futures() {
    everywhere(|_| {
        let sum = spawn_future(async {
            let mut sum = 0;
            for n in 0..50 {
                sum += spawn_future(async move { submit(move || n).await }).await;
            }
            assert_loops_work();
            sum
        });
        assert_eq!(sum.join(), 1225);
    });
}

#[test]
fn futures_that_yield_for_ever_starve_nothing() {
    on_each_pool(|pool| {
        let (stop, ran) = (Counter::default(), Log::new());
        let yielders = pool.install(|| {
            nearfork::spawn(ran.pusher("local"));
            Vec::from_iter((0..20).map(|_| spawn_future(keep_yielding(stop.clone()))))
        });
        pool.spawn(ran.pusher("outside"));
        pool.install(assert_loops_work);
        ran.wait_for(2);
        stop.add(1);
        yielders.into_iter().for_each(Task::join);
    });
}

#[test]
fn futures_that_wake_each_other_for_ever_starve_nothing() {
    on_each_pool(|pool| {
        for pairs in [1, 20] {
            let (stop, ran) = (Counter::default(), Log::new());
            let players = pool.install(|| {
                nearfork::spawn(ran.pusher("local"));
                Vec::from_iter((0..pairs).flat_map(|_| rally(&stop)))
            });
            pool.spawn(ran.pusher("outside"));
            ran.wait_for(2);
            stop.add(1);
            players.into_iter().for_each(Task::join);
        }
    });
}

#[test]
fn a_future_that_a_worker_wakes_goes_before_outside_jobs() {
    watchdog(|| {
        let (pool, order) = (pool_of(1), Log::new());
        let (wake, woken) = oneshot::channel();
        let record = order.pusher("future");
        pool.spawn_future(async { woken.await.map(|()| record()) });
        pool.install(|| {
            std::thread::scope(|s| _ = s.spawn(|| pool.spawn(order.pusher("outside"))));
            wake.send(()).unwrap();
        });
        assert_eq!(order.wait_for(2).events(), ["future", "outside"]);
    });
}

#[test]
fn a_future_that_nothing_can_wake_is_dropped_and_its_task_fails() {
    on_each_pool(|pool| {
        let drops = Drops::default();
        let capture = drops.track(());
        let task = pool.spawn_future(async move { (pending::<()>().await, capture).0 });
        assert!(thrown_by::<&str, _>(|| task.join()).contains("nothing to wake it"));
        wait_until(|| drops.balanced());

        let (keep, kept) = std::sync::mpsc::channel();
        let task = pool.spawn_future(poll_fn(move |context| {
            keep.send(context.waker().clone()).unwrap();
            Poll::<()>::Pending
        }));
        let waker = kept.recv().unwrap();
        let task = task.join_timeout(std::time::Duration::from_millis(2)).unwrap_err();
        drop(waker);
        assert!(thrown_by::<&str, _>(|| task.join()).contains("nothing to wake it"));
    });
}

#[test]
fn a_panic_reaches_the_taker_or_else_the_handler() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let (handled, drops) = (Log::new(), Drops::default());
            let builder = ThreadPoolBuilder::new().num_threads(workers);
            let pool = builder.panic_handler(recorder(&handled)).build().unwrap();
            let fail = |payload: u32| {
                let capture = drops.track(payload);
                pool.spawn_future(async move {
                    submit(dawdle).await;
                    let capture = capture;
                    throw(capture.value)
                })
            };
            assert_eq!(thrown_by::<u32, ()>(|| fail(1).join()), 1);
            drop(fail(2));
            pool.shutdown();
            assert_eq!(handled.events(), [2]);
            drops.assert_balanced();
        });
    }
}

#[test]
fn a_future_can_be_cancelled_until_its_first_poll() {
    on_each_pool(|pool| {
        let (drops, polled) = (Drops::default(), Log::new());
        let occupation = occupy_workers(pool);
        let (capture, record) = (drops.track(()), polled.pusher("cancelled"));
        pool.spawn_future(async move { (record(), capture) }).cancel().unwrap();
        drop(occupation);
        wait_until(|| drops.balanced());

        let ((wake, woken), record) = (oneshot::channel(), polled.pusher("kept"));
        let task = pool.spawn_future(async { (record(), woken.await).1 });
        assert_eq!(polled.wait_for(1).events(), ["kept"]);
        let task = task.cancel().unwrap_err();
        wake.send(7).unwrap();
        assert_eq!(task.join(), Ok(7));
    });
}

#[test]
fn a_future_outlives_its_pools_handle_and_a_waker_the_pool() {
    for workers in WORKER_COUNTS {
        watchdog(move || {
            let (exits, (wake, woken)) = (Counter::default(), oneshot::channel());
            let (builder, exit) = (ThreadPoolBuilder::new().num_threads(workers), exits.clone());
            let pool = builder.exit_handler(move |_| exit.add(1)).build().unwrap();
            let task = pool.spawn_future(async {
                woken.await.unwrap();
                assert_loops_work();
                poll_fn(|context| Poll::Ready(context.waker().clone())).await
            });
            drop(pool);
            linger();
            assert_eq!(exits.get(), 0);
            wake.send(()).unwrap();
            let waker = task.join();
            exits.wait_for(workers);
            waker.wake();
        });
    }
}

#[test]
fn a_future_spawned_inside_sequential_still_runs() {
    everywhere(|_| assert_eq!(nearfork::sequential(|| spawn_future(async { 7 }).join()), 7));
}
