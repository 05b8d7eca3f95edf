//! Fibonacci numbers by plain recursion, which does nothing but fork.

use super::{Forms, Kernel};
use crate::{Report, Result, Runner};
use nearfork::kernels::{fib, fib_serial};

pub const KERNEL: Kernel =
    Kernel { name: "fib", size_means: "which Fibonacci number", default_size: 30, run };

fn run(size: usize, runner: &Runner) -> Result<Report> {
    let n = u32::try_from(size).unwrap_or(u32::MAX);
    // Refuses an `n` that overflows, before rayon would start on it.
    fib_serial(n)?;
    runner.compare(Forms {
        title: format!("fib({n}), no cut-off"),
        input: &|| n,
        serial: &fib_serial,
        nearfork: &fib,
        rayon: &|n| Ok(rayon_fib(n)),
        agree: PartialEq::eq,
    })
}

fn rayon_fib(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) = rayon::join(move || rayon_fib(n - 1), move || rayon_fib(n - 2));
    a + b
}
