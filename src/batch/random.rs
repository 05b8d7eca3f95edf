//! Keyed random numbers. The book defines them, and no release may change them.

/// The odd number nearest to 2^64 divided by the golden ratio.
const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The first word of a key, which keeps the uses of one seed apart.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Shuffle = 1,
    Split = 2,
    Row = 3,
    Digest = 4,
}

/// The SplitMix64 generator of Steele, Lea and Flood.
#[derive(Clone, Debug)]
pub(super) struct Generator(u64);

impl Generator {
    pub(super) fn keyed(purpose: Purpose, key: impl IntoIterator<Item = u64>) -> Self {
        let absorb = |state, word| Self(state ^ word).next_u64();
        Self(key.into_iter().fold(absorb(0, purpose as u64), absorb))
    }

    #[inline]
    pub(super) fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GAMMA);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// Lemire's unbiased multiply-and-reject, which seldom needs to divide.
    #[inline]
    fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u64;
        loop {
            let product = u128::from(self.next_u64()) * u128::from(bound);
            let low = product as u64;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 64) as usize;
            }
        }
    }

    /// A uniformly random order of `item(0)` to `item(len - 1)`, by Fisher and Yates.
    pub(super) fn permutation<T: Copy>(mut self, len: usize, item: impl Fn(usize) -> T) -> Vec<T> {
        let mut order = Vec::with_capacity(len);
        for last in 0..len {
            order.push(item(last));
            order.swap(last, self.below(last + 1));
        }
        order
    }
}

/// The random numbers of one transform for one row, keyed by the plan's seed, the epoch and the row.
///
/// They do not depend on the thread, the batch or the shard, and never change between releases.
/// For other distributions, seed your own generator from [`next_u64`](Self::next_u64). They are not
/// fit for cryptography.
#[derive(Clone, Debug)]
pub struct RowRng {
    generator: Generator,
    row: usize,
}

impl RowRng {
    pub(super) fn new(seed: u64, epoch: u64, row: usize, step: u64) -> Self {
        Self { generator: Generator::keyed(Purpose::Row, [seed, epoch, row as u64, step]), row }
    }

    /// The row's index in the data.
    pub fn row(&self) -> usize {
        self.row
    }

    /// Draws 64 random bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.generator.next_u64()
    }

    /// Draws uniformly from `0..bound`.
    ///
    /// # Panics
    ///
    /// If `bound` is zero.
    #[inline]
    #[track_caller]
    pub fn below(&mut self, bound: usize) -> usize {
        assert!(bound != 0, "bound must not be zero");
        self.generator.below(bound)
    }

    /// Draws uniformly from `0.0..1.0`.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}
