//! Measuring how code speeds up with more threads, and predicting it for more cores.
//!
//! A [`Sweep`] times serial and parallel code, or any other program, at several thread counts. Its
//! [`Report`] says how far the code scales and gives a [`Verdict`] on what limits it. A [`Profile`]
//! measures the code on one thread, and makes a [`Forecast`] for any number of cores.
//!
//! ```
//! use nearfork::{prelude::*, speedup::Sweep};
//!
//! let numbers: Vec<u64> = (0..10_000).collect();
//! let sum = |numbers: &[u64]| numbers.iter().sum::<u64>();
//! let sweep = Sweep::strong("sum", || &numbers[..], sum, |numbers| numbers.par_iter().sum());
//! println!("{}", sweep.profile(64).run()?.summary());
//! # Ok::<(), nearfork::speedup::SpeedupError>(())
//! ```
//!
//! Times are in seconds, except in traces. A report prints as tables, and its [`Summary`] as one
//! row. The feature `serde` adds JSON and traces, `csv` adds CSV, and `plot` adds SVG and a web
//! page.

mod analysis;
mod bounds;
mod capacity;
mod command;
#[cfg(feature = "csv")]
mod csv;
mod error;
mod estimate;
mod experiment;
mod forecast;
#[cfg(feature = "serde")]
mod json;
mod machine;
#[cfg(feature = "plot")]
mod page;
#[cfg(feature = "plot")]
mod plot;
mod profile;
mod profiler;
mod report;
mod rounds;
mod summary;
mod sweep;
mod table;
mod text;
mod timeline;
mod timer;
#[cfg(feature = "serde")]
mod trace;
mod verdict;

pub use error::SpeedupError;
pub use estimate::Estimate;
pub use forecast::Forecast;
pub use machine::{Limit, Machine};
pub use profile::Profile;
pub use report::{Curve, LostTime, Point, Report, Scaling, Warning};
pub use summary::Summary;
pub use sweep::Sweep;
pub use timeline::Timeline;
pub use verdict::Verdict;

/// Calls the code that it is given once, and measures it. Set-up and checks stay outside.
type Timer<'a> = &'a mut dyn FnMut(&mut dyn FnMut());
