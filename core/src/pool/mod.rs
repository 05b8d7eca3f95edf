//! The public face of the scheduler: `join`, scopes, detached jobs, pools and their statistics.

mod blocking;
mod broadcast;
mod build_error;
mod builder;
mod cancel;
#[cfg(doctest)]
mod compile_fail;
mod current;
mod deprecated;
mod executor;
mod join;
mod pipeline;
mod placement;
mod queue_pool;
#[cfg(feature = "rayon")]
mod rayon_pool;
mod scope;
mod spawn;
mod stats;
mod submit;
mod task;
mod thread_pool;
mod worker_thread;
mod yielding;

pub use blocking::blocking;
pub use broadcast::{BroadcastContext, broadcast, spawn_broadcast};
pub use build_error::ThreadPoolBuildError;
pub use builder::ThreadPoolBuilder;
pub use cancel::{CancelToken, Cancelled, is_cancelled};
pub use current::{
    current_num_threads, current_thread_has_pending_tasks, current_thread_index, max_num_threads,
};
#[allow(deprecated)]
pub use deprecated::{Configuration, initialize};
pub use executor::Executor;
pub use join::{FnContext, join, join_context, sequential};
pub use pipeline::pipeline;
pub use placement::{NoSuchNode, Pin, spawn_on_node};
pub use queue_pool::{QueueCounts, QueuePool, QueuePoolBuilder, Refused};
pub use scope::{Scope, ScopeFifo, in_place_scope, in_place_scope_fifo, scope, scope_fifo};
pub use spawn::{spawn, spawn_fifo};
pub use stats::{Stats, stats};
pub use submit::{spawn_future, submit};
pub use task::Task;
pub use thread_pool::ThreadPool;
pub use worker_thread::ThreadBuilder;
pub use yielding::{Yield, yield_local, yield_now};
