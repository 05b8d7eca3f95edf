//! Small fork-join computations for measuring a scheduler, each with a serial version to compare
//! with.

use std::{error::Error, fmt};

/// The index of the last Fibonacci number that fits in a `u64`.
const LAST_FIB_INDEX: u32 = 93;

/// Computes the `n`th Fibonacci number by plain recursion, with a [`join`](crate::join) at every step.
///
/// There is no cut-off and next to no arithmetic, so the time is that of the `fib(n + 1) - 1`
/// forks. It grows 1.6-fold with each step of `n`: this measures a scheduler, and is no way to get
/// Fibonacci numbers.
///
/// # Examples
///
/// ```
/// use nearfork::kernels::fib;
///
/// assert_eq!(fib(20), Ok(6765));
/// assert!(fib(94).is_err());
/// ```
///
/// # Errors
///
/// Returns [`FibOverflow`], before doing any work, if `n` is above 93.
pub fn fib(n: u32) -> Result<u64, FibOverflow> {
    fn recurse(n: u32) -> u64 {
        if n < 2 {
            return n.into();
        }
        let (a, b) = crate::join(move || recurse(n - 1), move || recurse(n - 2));
        a + b
    }
    check_fib_index(n).map(recurse)
}

/// Computes the `n`th Fibonacci number by the recursion of [`fib`], without forking.
///
/// # Examples
///
/// ```
/// assert_eq!(nearfork::kernels::fib_serial(20), Ok(6765));
/// ```
///
/// # Errors
///
/// Returns [`FibOverflow`], before doing any work, if `n` is above 93.
pub fn fib_serial(n: u32) -> Result<u64, FibOverflow> {
    fn recurse(n: u32) -> u64 {
        if n < 2 {
            return n.into();
        }
        recurse(n - 1) + recurse(n - 2)
    }
    check_fib_index(n).map(recurse)
}

fn check_fib_index(n: u32) -> Result<u32, FibOverflow> {
    if n <= LAST_FIB_INDEX { Ok(n) } else { Err(FibOverflow { n }) }
}

/// The error for a Fibonacci number that does not fit in a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FibOverflow {
    n: u32,
}

impl fmt::Display for FibOverflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n = self.n;
        write!(f, "fib({n}) overflows u64: n is at most {LAST_FIB_INDEX}")
    }
}

impl Error for FibOverflow {}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every Fibonacci number that fits in a `u64`, with its index.
    fn sequence() -> impl Iterator<Item = (u32, u64)> {
        let pairs = std::iter::successors(Some((0u128, 1u128)), |&(a, b)| Some((b, a + b)));
        (0..).zip(pairs.map_while(|(a, _)| a.try_into().ok()))
    }

    #[test]
    fn both_forms_follow_the_sequence() {
        for (n, expected) in sequence().take(if cfg!(miri) { 9 } else { 25 }) {
            assert_eq!(fib(n), Ok(expected));
            assert_eq!(fib_serial(n), Ok(expected));
        }
    }

    #[test]
    fn the_limit_is_the_last_number_that_fits() {
        let (last, _) = sequence().last().unwrap();
        assert!(check_fib_index(last).is_ok());
        assert!(check_fib_index(last + 1).is_err());
    }

    #[test]
    fn overflow_is_refused_without_computing() {
        for n in [94, u32::MAX] {
            assert_eq!(fib(n), Err(FibOverflow { n }));
            assert_eq!(fib_serial(n), Err(FibOverflow { n }));
        }
        let message = fib(94).unwrap_err().to_string();
        assert_eq!(message, "fib(94) overflows u64: n is at most 93");
    }
}
