//! The *kernels*: the computations that the example measures. To add one, write a file and list it
//! in [`ALL`].

#[cfg(feature = "ndarray")]
mod batch;
mod fib;
mod integer_sort;
#[cfg(feature = "ndarray")]
mod matmul;
mod primes;
mod sort;
mod sum;

use crate::{Report, Result, Runner};

pub const ALL: &[Kernel] = &[
    fib::KERNEL,
    sum::KERNEL,
    primes::KERNEL,
    sort::KERNEL,
    integer_sort::KERNEL,
    #[cfg(feature = "ndarray")]
    batch::KERNEL,
    #[cfg(feature = "ndarray")]
    matmul::KERNEL,
];

pub struct Kernel {
    pub name: &'static str,
    /// What `--size` counts.
    pub size_means: &'static str,
    /// Chosen so that the serial code takes a tenth of a second at most.
    pub default_size: usize,
    /// Makes the data for a size, and hands the kernel's [`Forms`] to the runner.
    pub run: fn(usize, &Runner) -> Result<Report>,
}

/// One computation in its three forms. The parallel ones are called inside a pool.
pub struct Forms<'a, I, O> {
    pub title: String,
    /// Makes the input of one run, outside the timer.
    pub input: &'a dyn Fn() -> I,
    pub serial: &'a dyn Fn(I) -> O,
    pub nearfork: &'a (dyn Fn(I) -> O + Sync),
    pub rayon: &'a (dyn Fn(I) -> O + Sync),
    /// Whether a parallel result agrees with the serial one.
    pub agree: fn(&O, &O) -> bool,
}

/// With commas between the thousands.
fn grouped(number: usize) -> indicatif::HumanCount {
    indicatif::HumanCount(number as u64)
}

/// Numbers that look random and are the same in every run.
fn scrambled(len: usize) -> Vec<u64> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    (0..len).map(|index| hasher.hash_one(index)).collect()
}
