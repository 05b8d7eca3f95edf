//! Random numbers that a key of a few words determines. The book's page "Seeds and stored formats"
//! defines them, and no release may change them.

/// The odd number nearest to 2^64 divided by the golden ratio.
const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// Enough that an index of any size has forgotten where it began.
const SWAP_ROUNDS: usize = 64;

/// The first word of a key, which keeps the uses of one seed apart.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Shuffle = 1,
    Split = 2,
    Row = 3,
    Digest = 4,
    Weighted = 5,
    Steps = 6,
    Ties = 7,
    Chunks = 8,
    Buffer = 9,
    StreamRow = 10,
}

/// The SplitMix64 generator of Steele, Lea and Flood.
#[derive(Clone, Debug)]
pub(super) struct Generator(u64);

impl Generator {
    pub(super) fn keyed(purpose: Purpose, key: impl IntoIterator<Item = u64>) -> Self {
        key.into_iter().fold(Self(0).with(purpose as u64), |key, word| key.with(word))
    }

    /// The generator whose key is this one's and one more `word`.
    #[inline]
    pub(super) fn with(&self, word: u64) -> Self {
        Self(Self(self.0 ^ word).next_u64())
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
    pub(super) fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u64;
        loop {
            let product = u128::from(self.next_u64()) * u128::from(bound);
            let low = product as u64;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 64) as usize;
            }
        }
    }

    #[inline]
    pub(super) fn uniform(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Puts `items` in the order that [`permutation`](Self::permutation) gives.
    pub(super) fn shuffle<T>(mut self, items: &mut [T]) {
        for last in 0..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Where a random permutation of `0..len` takes `index`, in constant time and memory. This is the
    /// swap-or-not shuffle of Hoang, Morris and Rogaway.
    pub(super) fn permuted(mut self, len: usize, index: usize) -> usize {
        (0..SWAP_ROUNDS).fold(index, |index, _| {
            let sum = self.below(len);
            let partner = if sum >= index { sum - index } else { sum + (len - index) };
            let swaps = self.with(index.max(partner) as u64).next_u64() & 1 == 1;
            if swaps { partner } else { index }
        })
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

/// Tells lists of words apart. Its 53 bits survive a JSON reader that has only doubles.
pub(super) fn digest(words: impl IntoIterator<Item = u64>) -> u64 {
    Generator::keyed(Purpose::Digest, words).next_u64() >> 11
}

/// The random numbers of one transform for one row, keyed by the plan's seed, the epoch and the row.
///
/// They do not depend on the thread, the batch or the shard, and never change between releases.
/// For other distributions, seed your own generator from [`next_u64`](Self::next_u64). They are not
/// fit for cryptography.
///
/// # Examples
///
/// ```
/// use nearfork::batch::RowRng;
///
/// let roll = |epoch| RowRng::new(7, epoch, 42).below(1000);
/// assert_eq!(roll(0), roll(0));
/// assert_ne!(roll(0), roll(1));
/// ```
#[derive(Clone, Debug)]
pub struct RowRng {
    generator: Generator,
    row: usize,
}

impl RowRng {
    /// The numbers that [`Loader::images`](super::Loader::images) draws for a `row`, for use
    /// without a loader.
    pub fn new(seed: u64, epoch: u64, row: usize) -> Self {
        Self::keyed(&Generator::keyed(Purpose::Row, [seed, epoch]), row, 0)
    }

    #[inline]
    pub(super) fn keyed(prefix: &Generator, row: usize, step: u64) -> Self {
        Self { generator: prefix.with(row as u64).with(step), row }
    }

    /// The numbers of one of several copies of the row.
    pub(super) fn of_draw(self, draw: usize) -> Self {
        Self { generator: self.generator.with(draw as u64), ..self }
    }

    /// The row's index in the data, or for a stream in its chunk.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::RowRng;
    ///
    /// // Each row has a noise level of its own.
    /// let levels = [0.0, 0.5];
    /// let jitter = |random: &mut RowRng| levels[random.row()] * random.uniform();
    /// assert_eq!(jitter(&mut RowRng::new(7, 0, 0)), 0.0);
    /// assert!(jitter(&mut RowRng::new(7, 0, 1)) > 0.0);
    /// ```
    pub fn row(&self) -> usize {
        self.row
    }

    /// Draws 64 random bits.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::RowRng;
    ///
    /// // A seed for another generator, the same in every release.
    /// assert_eq!(RowRng::new(7, 0, 42).next_u64(), 0x5c6e_60e3_1667_910b);
    /// ```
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
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::RowRng;
    ///
    /// // Masks about 15% of a row's tokens.
    /// let mut random = RowRng::new(7, 0, 42);
    /// let masked = (0..1000).filter(|_| random.uniform() < 0.15).count();
    /// assert_eq!(masked, 135);
    /// ```
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        self.generator.uniform()
    }
}
