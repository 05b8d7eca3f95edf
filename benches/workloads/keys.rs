//! Seeded keys in the shapes that sorts meet, for the sort benchmarks and tests.

// Each program uses only some of them.
#![allow(dead_code)]

/// Uniform random bits, the same for the same `seed`.
pub fn noise(seed: u64) -> u64 {
    let fold = |value: u64| {
        let product = u128::from(value) * 0xd6e8_feb8_6659_fd93;
        (product >> 64) as u64 ^ product as u64
    };
    fold(fold(seed ^ 0x5851_f42d_4c95_7f2d))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Random,
    /// Random among this many values.
    Few(u64),
    Sorted,
    Reversed,
    /// Falling, with each key three times.
    ReversedTies,
    /// Sorted, then one swap of two random items for every this many items.
    NearlySorted(usize),
    /// Sorted, but for a random last hundredth.
    Appended,
    /// Rising to the middle, then falling.
    OrganPipe,
    /// This many rising runs over the same keys.
    Saw(usize),
    /// Key `k` is drawn with a chance near `1 / k`.
    Zipf,
    /// This key, but for a random one in every hundred.
    Mostly(u64),
    /// This many keys in turn.
    Cycle(u64),
}

impl Shape {
    pub const ALL: [Self; 16] = [
        Self::Random,
        Self::Few(1),
        Self::Few(2),
        Self::Few(100),
        Self::Sorted,
        Self::Reversed,
        Self::ReversedTies,
        Self::NearlySorted(100),
        Self::NearlySorted(2000),
        Self::Appended,
        Self::OrganPipe,
        Self::Saw(5),
        Self::Zipf,
        Self::Mostly(0),
        Self::Mostly(1 << 63),
        Self::Cycle(2),
    ];

    pub fn keys(self, len: usize, seed: u64) -> Vec<u64> {
        let (count, start) = (len as u64, noise(seed));
        let random = |index: u64| noise(start.wrapping_add(index));
        let key = |index: u64| match self {
            Self::Random => random(index),
            Self::Few(values) => noise(random(index) % values),
            Self::Appended if index >= count - count / 100 => random(index) % count,
            Self::Sorted | Self::NearlySorted(_) | Self::Appended => index,
            Self::Reversed => count - index,
            Self::ReversedTies => (count - index) / 3,
            Self::OrganPipe => index.min(count - index),
            Self::Saw(runs) => index % count.div_ceil(runs as u64),
            Self::Mostly(_) if random(index).is_multiple_of(100) => noise(random(index)),
            Self::Mostly(key) => key,
            Self::Cycle(keys) => index % keys,
            Self::Zipf => (len as f64).powf(random(index) as f64 / u64::MAX as f64) as u64,
        };
        let mut keys: Vec<u64> = (0..count).map(key).collect();
        if let Self::NearlySorted(spacing) = self {
            let place = |index| (random(index) % count) as usize;
            for swap in 0..len.div_ceil(spacing) as u64 {
                keys.swap(place(2 * swap), place(2 * swap + 1));
            }
        }
        keys
    }

    /// 16-byte records: a key, and the record's first index.
    pub fn records(self, len: usize, seed: u64) -> Vec<(u64, u64)> {
        self.keys(len, seed).into_iter().zip(0..).collect()
    }

    /// Strings of 20 digits, in the same order as the keys.
    pub fn strings(self, len: usize, seed: u64) -> Vec<String> {
        self.keys(len, seed).iter().map(|key| format!("{key:020}")).collect()
    }
}
