//! `join`, scopes, detached jobs and pools.

use super::any;
use super::lib::{
    self, BroadcastContext, FnContext, Scope, ScopeFifo, ThreadBuilder, ThreadPool,
    ThreadPoolBuildError, ThreadPoolBuilder, Yield,
};
use std::any::Any;
use std::error::Error;
use std::fmt::Debug;
use std::io;

/// Calls that exist both as a function and as a method of a pool.
macro_rules! on_any_pool {
    ($($name:ident<$($param:ident),*>($($argument:ty),*) -> $result:ty where [$($bounds:tt)*];)*) => {$(
        fn $name<'scope, $($param),*>(pool: &ThreadPool) -> [$result; 2] where $($bounds)* {
            [
                lib::$name::<$($param),*>($(any::<$argument>()),*),
                pool.$name::<$($param),*>($(any::<$argument>()),*),
            ]
        }
    )*};
}

on_any_pool! {
    join<A, B, X, Y>(A, B) -> (X, Y)
        where [A: FnOnce() -> X + Send, B: FnOnce() -> Y + Send, X: Send, Y: Send];
    scope<F, R>(F) -> R where [F: FnOnce(&Scope<'scope>) -> R + Send, R: Send];
    scope_fifo<F, R>(F) -> R where [F: FnOnce(&ScopeFifo<'scope>) -> R + Send, R: Send];
    in_place_scope<F, R>(F) -> R where [F: FnOnce(&Scope<'scope>) -> R];
    in_place_scope_fifo<F, R>(F) -> R where [F: FnOnce(&ScopeFifo<'scope>) -> R];
    spawn<F>(F) -> () where [F: FnOnce() + Send + 'static];
    spawn_fifo<F>(F) -> () where [F: FnOnce() + Send + 'static];
    broadcast<F, R>(F) -> Vec<R> where [F: Fn(BroadcastContext<'_>) -> R + Sync, R: Send];
    spawn_broadcast<F>(F) -> () where [F: Fn(BroadcastContext<'_>) + Send + Sync + 'static];
    current_num_threads<>() -> usize where [];
    current_thread_index<>() -> Option<usize> where [];
    yield_now<>() -> Option<Yield> where [];
    yield_local<>() -> Option<Yield> where [];
}

fn join_context<A, B, X: Send, Y: Send>(a: A, b: B) -> (X, Y)
where
    A: FnOnce(FnContext) -> X + Send,
    B: FnOnce(FnContext) -> Y + Send,
{
    lib::join_context::<A, B, X, Y>(a, b)
}

const MAX_NUM_THREADS: fn() -> usize = lib::max_num_threads;

fn has_run(outcome: Yield) -> bool {
    match outcome {
        Yield::Executed => true,
        Yield::Idle => false,
    }
}

methods! {
    ['a] &'a ThreadPool {
        install<F, R>(F) -> R where [F: FnOnce() -> R + Send, R: Send];
        current_thread_has_pending_tasks() -> Option<bool>;
    }
    ['scope] &Scope<'scope> {
        spawn<F>(F) -> () where [F: FnOnce(&Scope<'scope>) + Send + 'scope];
        spawn_broadcast<F>(F) -> ()
            where [F: Fn(&Scope<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope];
    }
    ['scope] &ScopeFifo<'scope> {
        spawn_fifo<F>(F) -> () where [F: FnOnce(&ScopeFifo<'scope>) + Send + 'scope];
        spawn_broadcast<F>(F) -> ()
            where [F: Fn(&ScopeFifo<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope];
    }
    ['a] &'a FnContext { migrated() -> bool; }
    ['a] &BroadcastContext<'a> { index() -> usize; num_threads() -> usize; }
    ['a] &'a ThreadBuilder { index() -> usize; name() -> Option<&'a str>; stack_size() -> Option<usize>; }
    ['a] ThreadBuilder { run() -> (); }
    ['a] ThreadPoolBuilder {
        build() -> Result<ThreadPool, ThreadPoolBuildError>;
        build_global() -> Result<(), ThreadPoolBuildError>;
        build_scoped<W, F, R>(W, F) -> Result<R, ThreadPoolBuildError>
            where [W: Fn(ThreadBuilder) + Sync, F: FnOnce(&ThreadPool) -> R];
    }
    [S] ThreadPoolBuilder<S> {
        num_threads(usize) -> ThreadPoolBuilder<S>;
        stack_size(usize) -> ThreadPoolBuilder<S>;
        use_current_thread() -> ThreadPoolBuilder<S>;
        thread_name<F>(F) -> ThreadPoolBuilder<S> where [F: FnMut(usize) -> String + 'static];
        start_handler<F>(F) -> ThreadPoolBuilder<S> where [F: Fn(usize) + Send + Sync + 'static];
        exit_handler<F>(F) -> ThreadPoolBuilder<S> where [F: Fn(usize) + Send + Sync + 'static];
        panic_handler<F>(F) -> ThreadPoolBuilder<S>
            where [F: Fn(Box<dyn Any + Send>) + Send + Sync + 'static];
    }
}

fn own_threads<F: FnMut(ThreadBuilder) -> io::Result<()>>() -> Result<(), ThreadPoolBuildError> {
    let _: ThreadPool = ThreadPoolBuilder::new().spawn_handler::<F>(any()).build()?;
    ThreadPoolBuilder::new().spawn_handler::<F>(any()).build_global()
}

implements! {
    ['a, S] {
        ThreadPool: [Debug + Send + Sync + Unpin];
        ThreadPoolBuilder: [Default];
        ThreadPoolBuilder<S>: [Debug];
        ThreadPoolBuildError: [Error + Send + Sync];
        ThreadBuilder: [Debug + Send];
        Scope<'a>: [Debug + Send + Sync];
        ScopeFifo<'a>: [Debug + Send + Sync];
        BroadcastContext<'a>: [Debug];
        FnContext: [Debug];
        Yield: [Copy + Debug + Eq + Send + Sync];
    }
}
