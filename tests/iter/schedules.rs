//! Runs a check under many ways of splitting and stealing.

use crate::support::pools::on_each_pool;
use nearfork::prelude::*;
use std::thread;
use std::time::Duration;

/// How a test's source is split, and whether its items are slow enough to be stolen.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    max_len: usize,
    pauses: bool,
}

impl Schedule {
    /// The numbers below `len`.
    pub fn numbers(self, len: usize) -> impl IndexedParallelIterator<Item = usize> + Clone {
        (0..len).into_par_iter().with_max_len(self.max_len).inspect(move |n| {
            if self.pauses && n % 11 == 0 {
                thread::sleep(Duration::from_micros(20));
            }
        })
    }
}

/// Runs `check` in a pool of each size, under each schedule.
pub fn on_every_schedule(check: &(dyn Fn(Schedule) + Sync)) {
    on_each_pool(&|| {
        for (max_len, pauses) in [(usize::MAX, false), (usize::MAX, true), (1, false), (5, true)] {
            check(Schedule { max_len, pauses });
        }
    });
}

/// The same, for an empty input, a few short ones and a longer one.
pub fn on_every_length(check: &(dyn Fn(Schedule, usize) + Sync)) {
    on_every_schedule(&|schedule| {
        [0, 1, 2, 7, 100].into_iter().for_each(|len| check(schedule, len))
    });
}
