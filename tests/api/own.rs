//! What the types that rayon lacks promise by their traits, and by never aborting.

use nearfork::topology::{Cache, Distance, Node, Topology, TopologyBuilder, TopologyError};
use nearfork::{
    CancelToken, Cancelled, Executor, NoSuchNode, Pin, QueueCounts, QueuePool, QueuePoolBuilder,
    Refused, Stats, Task, ThreadPool, ThreadPoolBuilder,
};
use std::cell::Cell;
use std::error::Error;
use std::fmt::Debug;
use std::marker::PhantomPinned;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

const fn is_shared<T: Debug + Send + Sync + Unpin>() {}
const fn survives_panics<T: Debug + Send + Sync + UnwindSafe + RefUnwindSafe>() {}
const fn is_an_error<T: Error + Send + Sync + 'static>() {}

// Auto traits follow private fields, so without this list a change could drop one unnoticed.
const _: () = {
    is_shared::<(Task<(Cell<u8>, PhantomPinned)>, QueuePoolBuilder)>();
    survives_panics::<(ThreadPool, QueuePool, CancelToken, Stats, QueueCounts, Pin)>();
    survives_panics::<(Topology, TopologyBuilder, Cache, Node, Distance)>();
    is_an_error::<Cancelled>();
    is_an_error::<TopologyError>();
    is_an_error::<Refused<fn()>>();
    is_an_error::<NoSuchNode<fn()>>();
};

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        resume_unwind(Box::new("bomb"));
    }
}

#[test]
fn a_future_that_nothing_can_wake_may_panic_as_it_is_dropped() {
    let task = nearfork::spawn_future(async {
        let _bomb = Bomb;
        std::future::pending::<()>().await;
    });
    let payload = catch_unwind(AssertUnwindSafe(|| task.join())).unwrap_err();
    assert!(payload.downcast_ref::<&str>().unwrap().contains("nothing to wake it"));
}

#[test]
fn a_result_that_nobody_takes_may_panic_as_it_is_dropped() {
    /// Lets go of one task before its job ends, and of another after.
    fn abandon_two(pool: &dyn Executor) {
        let (release, released) = mpsc::channel::<()>();
        drop(pool.submit(move || released.recv().map_err(|_| Bomb)));
        drop(release);
        let late = pool.submit(|| Bomb);
        pool.submit(|| ()).join();
        assert!(late.is_finished());
    }

    let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    abandon_two(&pool);
    pool.shutdown();

    let (sender, panics) = mpsc::channel();
    let handler = move |payload| sender.send(payload).unwrap();
    let pool = QueuePoolBuilder::single().panic_handler(handler).build().unwrap();
    abandon_two(&pool);
    pool.shutdown();
    assert_eq!(panics.try_iter().count(), 2);
}

#[test]
fn a_placement_error_is_the_source_of_a_build_error() {
    let error = ThreadPoolBuilder::new().cpus([usize::MAX]).build().unwrap_err();
    let source = error.source().unwrap().downcast_ref();
    assert!(matches!(source, Some(TopologyError::UnusableCpu { cpu: usize::MAX, .. })));
}
