//! Drives an indicatif bar from a parallel loop: `cargo run --release --example progress`.

use indicatif::ProgressBar;
use nearfork::prelude::*;

const STARTS: u64 = 10_000_000;

/// The number of Collatz steps from `n` down to 1.
fn steps(mut n: u64) -> u32 {
    let mut steps = 0;
    while n > 1 {
        n = if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

fn main() {
    let bar = ProgressBar::new(STARTS);
    let (steps, start) = (1..=STARTS)
        .into_par_iter()
        .report_progress(|items| bar.inc(items as u64))
        .map(|start| (steps(start), start))
        .max()
        .expect("the range is not empty");
    bar.finish();
    println!("Of {} starts, {start} takes the most steps: {steps}.", bar.position());
}
