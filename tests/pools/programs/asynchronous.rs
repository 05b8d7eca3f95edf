//! With callers that wait, a call from async code keeps its items off the runtime's thread.

use super::harness::*;
use super::library;
use std::thread;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;

fn runtime() -> Runtime {
    Builder::new_current_thread().build().unwrap()
}

/// Tokio panics if either call is made on a thread that is running async code.
pub fn assert_items_may_block_on_tokio() {
    for form in forms() {
        for count in [2, 50] {
            let (sender, mut receiver) = mpsc::channel(1);
            let consumer = thread::spawn(move || {
                std::iter::from_fn(|| receiver.blocking_recv()).sum::<usize>()
            });
            runtime().block_on(async move {
                form.each(count, &|i| sender.blocking_send(i).unwrap());
                form.each(count, &|i| runtime().block_on(sender.send(i)).unwrap());
            });
            assert_eq!(consumer.join().unwrap(), count * (count - 1));
        }
    }
}

#[test]
fn items_may_call_blocking_send_and_block_on() {
    let child = child(|_| assert_items_may_block_on_tokio());
    with_sizes(&child.env("NEARFORK_CALLER", "waits"), &[0, 1, 2, 8]);
}

#[test]
fn not_even_the_smallest_call_runs_on_a_caller_that_waits() {
    let child = child(|_| {
        let caller = thread::current().id();
        let check = || assert_ne!(thread::current().id(), caller);
        // A loop may learn that it is cheap.
        for _ in 0..50 {
            library::join(check, check);
            library::scope(|_| check());
            library::scope_fifo(|_| check());
            library::in_place_scope(|scope| scope.spawn(|_| check()));
            Form::Loop.each(2, &|_| check());
        }
    });
    with_sizes(&child.env("NEARFORK_CALLER", "waits"), &[0, 1, 2, 8]);
}
