//! What a thread does in a pool: search, run, wait, and the lives of workers and spares.

mod backoff;
mod context;
mod life;
mod run;
mod search;
mod seek;
mod spare;
mod wait;

pub use {context::Context, life::*, run::*, search::shares_a_home, wait::*};
