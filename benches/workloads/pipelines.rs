//! Ten ordinary iterator pipelines, written once for both libraries and both benchmark programs.

use std::{collections::HashMap, hint::black_box};

/// The length of the inner loops of `nested_loops`.
const ROW: usize = 250;

/// Input of one size for all the pipelines.
pub struct Input {
    pub numbers: Vec<u64>,
    left: Vec<f64>,
    right: Vec<f64>,
    /// One comma-separated field for each number.
    text: String,
    /// What `update_in_place` changes.
    cells: Vec<u64>,
}

impl Input {
    pub fn new(len: usize) -> Self {
        let numbers = Vec::from_iter((0..len as u64).map(mix));
        // Small whole numbers, so that every order of addition gives the same sum.
        let floats = |shift: u32| numbers.iter().map(|n| (n >> shift & 15) as f64).collect();
        let fields = numbers.iter().map(|n| format!("{},", n % 1_000_000));
        let (left, right, text) = (floats(0), floats(8), fields.collect());
        Self { left, right, text, cells: numbers.clone(), numbers }
    }

    /// Puts back what a pipeline changed, and returns a digest of the change.
    pub fn reset(&mut self) -> u64 {
        let digest = self.cells.digest();
        self.cells.copy_from_slice(&self.numbers);
        digest
    }
}

/// A cheap bijection that scatters consecutive numbers.
pub fn mix(n: u64) -> u64 {
    let n = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    n ^ n >> 29
}

/// A result that can be checked after the timer has stopped.
pub trait Digest {
    fn digest(&self) -> u64;
}

impl Digest for u64 {
    fn digest(&self) -> u64 {
        *self
    }
}

impl<T: Copy + Into<u64>> Digest for Vec<T> {
    fn digest(&self) -> u64 {
        self.iter().zip(1..).fold(0, |sum, (&item, at)| sum ^ item.into().wrapping_mul(at))
    }
}

impl Digest for HashMap<u64, u64> {
    fn digest(&self) -> u64 {
        self.iter().fold(0, |sum, (key, count)| sum ^ mix(key << 32 | count))
    }
}

pub type Pipeline = fn(&mut Input) -> Box<dyn Digest>;

macro_rules! pipelines {
    ($name:ident, $krate:ident) => {
        pub const $name: [(&str, Pipeline); 10] = {
            use $krate::prelude::*;
            [
                ("zip-dot", |Input { left, right, .. }| {
                    let products = left.par_iter().zip(&*right).map(|(a, b)| a * b);
                    Box::new(products.sum::<f64>() as u64)
                }),
                ("map-collect", |input| {
                    Box::new(input.numbers.par_iter().map(|&n| mix(n)).collect::<Vec<_>>())
                }),
                ("filter-collect", |input| {
                    let kept = input.numbers.par_iter().copied().filter(|n| n % 3 == 0);
                    Box::new(kept.collect::<Vec<_>>())
                }),
                ("flat_map-collect", |input| {
                    // For inner loops this short, rayon's documentation advises `flat_map_iter`.
                    let bytes =
                        input.numbers.par_iter().flat_map_iter(|&n| (n as u32).to_le_bytes());
                    Box::new(bytes.collect::<Vec<_>>())
                }),
                ("fold into a map", |input| {
                    let counts = input.numbers.par_iter().fold(HashMap::new, |mut counts, n| {
                        *counts.entry(n % 1000).or_insert(0) += 1;
                        counts
                    });
                    Box::new(counts.reduce(HashMap::new, |mut all, part| {
                        part.into_iter()
                            .for_each(|(key, count)| *all.entry(key).or_insert(0) += count);
                        all
                    }))
                }),
                ("find_first", |input| {
                    let wanted = black_box(input.numbers[input.numbers.len() / 4 * 3]);
                    Box::new(*input.numbers.par_iter().find_first(|&&n| n == wanted).unwrap())
                }),
                ("string splitting", |input| {
                    let fields = input.text.par_split(',');
                    Box::new(fields.filter_map(|field| field.parse::<u64>().ok()).sum::<u64>())
                }),
                ("nested loops", |input| {
                    let rows = input.numbers.par_chunks(ROW);
                    let sums = rows.map(|row| row.par_iter().map(|&n| mix(n) >> 32).sum::<u64>());
                    Box::new(sums.max().unwrap())
                }),
                ("update in place", |input| {
                    input.cells.par_iter_mut().for_each(|cell| *cell = mix(*cell));
                    Box::new(0)
                }),
                ("par_bridge", |input| {
                    Box::new(input.numbers.iter().par_bridge().map(|&n| mix(n) >> 32).sum::<u64>())
                }),
            ]
        };
    };
}

pipelines!(NEARFORK, nearfork);
pipelines!(RAYON, rayon);
