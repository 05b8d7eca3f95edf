//! A loop that does little but read memory.

use super::{Forms, Kernel, grouped, scrambled};
use crate::{Report, Result, Runner};

pub const KERNEL: Kernel =
    Kernel { name: "sum", size_means: "numbers", default_size: 30_000_000, run };

fn run(len: usize, runner: &Runner) -> Result<Report> {
    let numbers = scrambled(len);
    runner.compare(Forms {
        title: format!("sum of {} squares", grouped(len)),
        input: &|| numbers.as_slice(),
        serial: &|numbers| numbers.iter().map(square).sum::<u64>(),
        nearfork: &|numbers| {
            use nearfork::prelude::*;
            numbers.par_iter().map(square).sum()
        },
        rayon: &|numbers| {
            use rayon::prelude::*;
            numbers.par_iter().map(square).sum()
        },
        agree: PartialEq::eq,
    })
}

/// Squares the top 12 bits, so that no sum overflows.
fn square(number: &u64) -> u64 {
    (number >> 52).pow(2)
}
