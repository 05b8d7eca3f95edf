//! A stable sort of records by an integer key. The serial form is std's `sort_by_key`.

use super::{Forms, Kernel, grouped, scrambled};
use crate::{Report, Result, Runner};

pub const KERNEL: Kernel =
    Kernel { name: "sort", size_means: "records", default_size: 1_500_000, run };

/// A key, and the record's first index.
type Record = (u64, usize);

fn run(len: usize, runner: &Runner) -> Result<Report> {
    let records: Vec<Record> = scrambled(len).into_iter().zip(0..).collect();
    runner.compare(Forms {
        title: format!("sort of {} records", grouped(len)),
        input: &|| records.clone(),
        serial: &|mut records| {
            records.sort_by_key(key);
            records
        },
        nearfork: &|mut records| {
            use nearfork::prelude::*;
            records.par_sort_by_key(key);
            records
        },
        rayon: &|mut records| {
            use rayon::prelude::*;
            records.par_sort_by_key(key);
            records
        },
        agree: PartialEq::eq,
    })
}

fn key(record: &Record) -> u64 {
    record.0
}
