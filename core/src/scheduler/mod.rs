//! The work-stealing scheduler. `ownership.md` says who owns what, and in which order locks nest.
//!
//! Unlike in rayon, a pool's workers are not the only threads that run its jobs. The book's
//! `pools.md` defines the terms for that: *caller*, *spare* and *slot*. A *fork* here is a `join`
//! or the split of a loop, and its *arms* are the two closures; the system call is `fork()`.
//!
//! Imports and method calls point only down this table.
//!
//! | Layer | Owns |
//! |---|---|
//! | [`ops`] | `join`, scopes, spawning, entering, blocking, affinity |
//! | [`worker`] | A thread's context; the search, waiting, and the lives of workers and spares |
//! | [`registry`] | The parts of a pool |
//! | [`idle`] | Sleeping, waking, slots and the count of spares, behind one lock |
//! | [`shared`] | What threads see of each other and of the machine |
//! | [`deque`] | Pending `join` arms, and all of the fork's `unsafe` |
//! | [`job`] | Queued jobs, latches, cancellation |
//! | [`profile`] | Measuring work and span |
//! | [`timeline`] | Recording what each thread does |
//! | [`sys`] | Atomics, locks, threads, clocks, the barrier |
//! | [`tuning`] | Every timing and limit |

mod deque;
mod idle;
mod job;
#[cfg(all(test, nearfork_loom))]
#[allow(unsafe_code)]
mod models;
mod ops;
#[allow(missing_docs)]
mod profile;
mod registry;
mod shared;
mod sys;
#[allow(missing_docs)]
mod timeline;
mod tuning;
mod worker;

// What iterators, sorts and other algorithms may use.
pub use deque::Second;
pub use job::Team;
pub use ops::{
    Site, deal, enter, expect_work, for_each_at_home, fork, is_in_plain_job, is_saturated,
    is_sequential, lead_a_team, offer_arms, stay_home, team_size,
};
pub use sys::{clock, unmodelled_local, unwind};

pub mod cancel {
    pub use super::job::CancelScope as Watch;
}

/// Measuring work and span, and recording what threads do.
pub mod trace {
    pub use super::ops::{measure, pretend};
    pub use super::profile::{CORES, Clock, Costs, History, Totals, cores};
    pub(crate) use super::profile::{Conveyor, steady};
    pub use super::timeline::{Entry, Event, Recording, Tape};
}

/// What the public pools are made of.
pub mod parts {
    pub use super::deque::join;
    pub use super::job::{Label, Order, Signal};
    pub use super::ops::{global::with_context, *};
    pub use super::registry::{Registry, TerminateGuard};
    pub use super::shared::{Settings, layout::*, sizing::*};
    pub use super::sys::{AtomicBool, Mutex, process::Succession, process::fork_safe};
    pub use super::worker::{
        Context, adopt, has_pending, new_pool, run_one, run_worker, watch_for_forks,
    };
}
