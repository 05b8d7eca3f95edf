//! A sort of plain numbers, which needs no comparison function.

use super::{Forms, Kernel, grouped, scrambled};
use crate::{Report, Result, Runner};

pub const KERNEL: Kernel =
    Kernel { name: "integer-sort", size_means: "numbers", default_size: 2_000_000, run };

fn run(len: usize, runner: &Runner) -> Result<Report> {
    let numbers = scrambled(len);
    let by = |sort: fn(&mut [u64])| {
        move |mut numbers: Vec<u64>| {
            sort(&mut numbers);
            numbers
        }
    };
    runner.compare(Forms {
        title: format!("sort of {} integers", grouped(len)),
        input: &|| numbers.clone(),
        serial: &by(<[u64]>::sort_unstable),
        nearfork: &by(nearfork::slice::ParallelSliceMut::par_sort_unstable),
        rayon: &by(rayon::slice::ParallelSliceMut::par_sort_unstable),
        agree: PartialEq::eq,
    })
}
