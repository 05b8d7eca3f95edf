//! The harness that every suite uses: contenders take turns, and a table reports the ratios.
//!
//! A suite is a `fn(&Bench)` in its own file, behind its own feature, listed in `main.rs`:
//!
//! ```no_run
//! use peers::{Bench, Row, Target, once};
//!
//! fn run(bench: &Bench) {
//!     let work = "join of two constants";
//!     if bench.wants(work) {
//!         let [ours, rayon] = bench.compare([
//!             &mut || once((1, 2), || nearfork::join(|| 1, || 2)),
//!             &mut || once((1, 2), || rayon::join(|| 1, || 2)),
//!         ]);
//!         bench.print(Row::new(work, &ours, "rayon", &rayon, Target::NotSlower));
//!     }
//! }
//! ```

mod bench;
pub mod plot;
mod row;
mod timing;

pub use bench::{Bench, Options, Turn};
pub use row::{Row, Target};
pub use timing::{Times, back_to_back, format_time, median, once, timed};

/// The size of the global pools, and the number of cores that the targets are set for.
pub const THREADS: usize = 2;
