//! Gives each row of a CSV file the label of its nearest other row, and counts how many are right.
//!
//! ```sh
//! cargo run --release --example knn -- examples/data/digits.csv
//! ```
//!
//! The file has a header line, then rows of numbers with a label, which is text, in the last
//! column or the one that `--label` names. Distance is Euclidean, and a tie goes to the earliest row.

mod common;

use std::{hint::black_box, process::ExitCode, time::Instant};

use clap::Command;
use common::{Result, Table};
use nearfork::prelude::*;

impl Table {
    fn count_right(&self) -> usize {
        let rows = self.features.par_chunks(self.width).enumerate();
        rows.map(|(row, point)| usize::from(self.is_right(row, point))).sum()
    }

    fn count_right_serially(&self) -> usize {
        let rows = self.features.chunks(self.width).enumerate();
        rows.map(|(row, point)| usize::from(self.is_right(row, point))).sum()
    }

    /// Tells whether the nearest other row to `row`, which lies at `point`, has the same label.
    // Not inlined, so that the serial and the parallel loop run the same machine code.
    #[inline(never)]
    fn is_right(&self, row: usize, point: &[f64]) -> bool {
        let (nearest, _) = (self.features.chunks(self.width).enumerate())
            .filter(|&(other, _)| other != row)
            .map(|(other, neighbour)| (other, squared_distance(point, neighbour)))
            .min_by(|(_, a), (_, b)| a.total_cmp(b))
            .expect("a table has two rows");
        self.labels[nearest] == self.labels[row]
    }
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Returns the result of `work` and the milliseconds it took.
fn timed(work: impl FnOnce() -> usize) -> (usize, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64() * 1e3)
}

fn run(table: &Table) -> Result {
    if table.labels.len() < 2 {
        return Err("a nearest neighbour needs at least two rows of data".into());
    }
    let threads = nearfork::current_num_threads();
    let (expected, serial) = timed(|| table.count_right_serially());
    let (right, parallel) = timed(|| table.count_right());
    assert_eq!(right, expected, "the two loops disagree");

    let (rows, speedup) = (table.labels.len(), serial / parallel);
    let label = &table.label_column;
    println!("{right} of {rows} rows have the same {label:?} as their nearest other row");
    println!(
        "serial {serial:.1} ms, parallel {parallel:.1} ms, threads {threads}, speedup {speedup:.2}x"
    );
    Ok(())
}

fn main() -> ExitCode {
    let about = "Classifies each row of a CSV file by its nearest other row";
    common::run_on_file(Command::new("knn").about(about), |table, _| run(table))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Table {
        Table::parse(text, Default::default(), None).unwrap()
    }

    fn count_right(text: &str) -> usize {
        parse(text).count_right()
    }

    #[test]
    fn digits_agree_with_scikit_learn() {
        let table = parse(include_str!("data/digits.csv"));
        assert_eq!((table.count_right(), table.labels.len()), (1776, 1797));
    }

    #[test]
    fn a_row_is_not_its_own_neighbour() {
        assert_eq!(count_right("x,label\n0,a\n1,b\n"), 0);
    }

    #[test]
    fn a_tie_goes_to_the_earliest_row() {
        assert_eq!(count_right("x,label\n0,a\n1,a\n2,b\n"), 2);
        assert_eq!(count_right("x,label\n2,b\n1,a\n0,a\n"), 1);
    }

    #[test]
    fn labels_are_compared_as_text() {
        assert_eq!(count_right("x,label\n0,1\n1,1.0\n"), 0);
        assert_eq!(count_right("x,label\n0,\"Adélie, m\"\n1,\"Adélie, m\"\n"), 2);
    }

    #[test]
    fn one_row_is_refused() {
        assert!(run(&parse("x,label\n1,a\n")).unwrap_err().to_string().contains("two rows"));
    }
}
