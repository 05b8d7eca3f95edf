//! Measuring how code speeds up with more threads, and predicting it for more cores.
//!
//! A [`Sweep`] times serial and parallel code on pools of several sizes. Its [`Report`] says how
//! far the code scales and where the rest of the time goes. A [`Profile`] measures the code's work
//! and span on one thread, and predicts from them the speedup on any number of cores.
//!
//! ```
//! use nearfork::{prelude::*, speedup::Sweep};
//!
//! let numbers: Vec<u64> = (0..10_000).collect();
//! let sum = |numbers: &[u64]| numbers.iter().sum::<u64>();
//! let sweep = Sweep::strong("sum", || &numbers[..], sum, |numbers| numbers.par_iter().sum());
//! println!("{}", sweep.profile(64).run()?);
//! # Ok::<(), nearfork::speedup::SpeedupError>(())
//! ```
//!
//! All times are in seconds. A report prints as a table; the features `serde`, `csv` and `plot` add
//! JSON, CSV and SVG.

mod analysis;
mod capacity;
#[cfg(feature = "csv")]
mod csv;
mod error;
mod estimate;
mod experiment;
#[cfg(feature = "serde")]
mod json;
mod machine;
#[cfg(feature = "plot")]
mod plot;
mod profile;
mod profiler;
mod report;
mod rounds;
mod steal_cost;
mod sweep;
mod table;
mod text;

pub use error::SpeedupError;
pub use estimate::Estimate;
pub use machine::{Limit, Machine};
pub use profile::Profile;
pub use report::{Curve, LostTime, Point, Report, Scaling, Warning};
pub use sweep::Sweep;

/// Calls the code that it is given once, and measures it. Set-up and checks stay outside.
type Timer<'a> = &'a mut dyn FnMut(&mut dyn FnMut());
