//! Runs quickcheck properties on the same cases every time.

use quickcheck::{Gen, QuickCheck, Testable};

const SEED: u64 = 0x6e65_6172_666f_726b;

/// Checks `property`, a `fn` pointer, on `cases` inputs of up to about `size` parts each.
pub fn check(cases: u64, size: usize, property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(size, SEED)).tests(cases).quickcheck(property);
}
