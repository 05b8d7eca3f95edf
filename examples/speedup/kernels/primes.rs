//! A loop whose items differ in cost: most end at once, and primes take ever longer.

use super::{Forms, Kernel, grouped};
use crate::{Report, Result, Runner};

pub const KERNEL: Kernel =
    Kernel { name: "primes", size_means: "the bound", default_size: 300_000, run };

fn run(size: usize, runner: &Runner) -> Result<Report> {
    let bound = u32::try_from(size).map_err(|_| format!("the bound is at most {}", u32::MAX))?;
    runner.compare(Forms {
        title: format!("primes below {}", grouped(size)),
        input: &|| 0..bound,
        serial: &|range| range.filter(is_prime).count(),
        nearfork: &|range| {
            use nearfork::prelude::*;
            range.into_par_iter().filter(is_prime).count()
        },
        rayon: &|range| {
            use rayon::prelude::*;
            range.into_par_iter().filter(is_prime).count()
        },
        agree: PartialEq::eq,
    })
}

/// Out of line, so that every contender runs the same machine code.
#[inline(never)]
fn is_prime(&n: &u32) -> bool {
    n >= 2 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor))
}
