//! Jobs, stealing, sleeping and seats. The book's chapter on protocols says why each is right.
//!
//! | Part | Modules |
//! |---|---|
//! | A thread's pending `join` arms | [`fork`], [`frames`], [`barrier`] |
//! | Queued jobs and what waits for them | [`job`], [`lanes`], [`group`], [`detached`], [`lineage`], [`cancel`] |
//! | A pool and its threads | [`registry`], [`member`], [`guests`], [`thread`], [`entry`], [`worker`], [`spare`], [`process`] |
//! | Finding work | [`search`], [`wait`], [`layout`], [`addressed`] |
//! | Sleeping, waking and seats | [`roster`], [`wake`], [`seat`], [`blocking`](mod@blocking), [`parker`] |
//! | Measuring | [`counters`], [`trace`] |
//!
//! Locks nest in one order: a member's, then the roster's, then the inbox's.

mod addressed;
#[allow(unsafe_code)]
mod barrier;
mod blocking;
pub(crate) mod cancel;
#[allow(unsafe_code)]
pub(crate) mod clock;
pub(crate) mod counters;
mod detached;
mod entry;
#[allow(unsafe_code)]
mod fork;
#[allow(unsafe_code)]
mod frames;
pub(crate) mod global;
#[allow(unsafe_code)]
mod group;
mod guests;
#[allow(unsafe_code)]
mod job;
mod lanes;
mod layout;
mod lineage;
mod member;
#[cfg(all(test, nearfork_loom))]
#[allow(unsafe_code)]
mod models;
mod parker;
#[allow(unsafe_code)]
pub(crate) mod process;
mod registry;
mod roster;
mod search;
mod seat;
pub(crate) mod sizing;
mod spare;
mod sync;
mod thread;
#[allow(missing_docs)]
pub(crate) mod trace;
pub(crate) mod unwind;
mod wait;
mod wake;
mod worker;

pub(crate) use addressed::{held_at_home, stay_home};
pub(crate) use blocking::{block_until, block_until_deadline, blocking};
pub(crate) use detached::Lease;
pub use entry::{Site, enter, is_sequential};
pub(crate) use fork::{Second, fork, join};
pub(crate) use group::{Group, Handle, for_each_at_home, group_handle};
pub(crate) use job::Label;
pub(crate) use lanes::Order;
pub(crate) use layout::{Binding, Layout, unbinder};
pub(crate) use registry::{MAX_THREADS, Registry, Settings};
pub(crate) use thread::Thread;
pub use wake::{offer_arms, share_now};
