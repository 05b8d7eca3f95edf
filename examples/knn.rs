//! Gives each row of a CSV file the label of its nearest other row, and counts how many are right.
//!
//! ```sh
//! cargo run --release --example knn -- examples/data/digits.csv
//! ```
//!
//! The file has a header line, then rows of numbers with a label, which is text, in the last
//! column. Distance is squared Euclidean distance, and a tie goes to the earliest row.

#[path = "common/records.rs"]
mod records;
#[path = "common/table.rs"]
mod table;

use std::{
    error::Error, fs, hint::black_box, path::Path, path::PathBuf, process::ExitCode, time::Instant,
};

use clap::{Command, arg, value_parser};
use nearfork::prelude::*;
use table::Table;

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

fn parse_table(text: &str) -> Result<Table, Box<dyn Error>> {
    let table = table::parse_table(text)?;
    if table.labels.len() < 2 {
        return Err("a nearest neighbour needs at least two rows after the header".into());
    }
    Ok(table)
}

/// Returns the result of `work` and the milliseconds it took.
fn timed(work: impl FnOnce() -> usize) -> (usize, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64() * 1e3)
}

fn run(path: &Path) -> Result<(), Box<dyn Error>> {
    let table = parse_table(&fs::read_to_string(path)?)?;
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
    let arguments = Command::new("knn")
        .about("Classifies each row of a CSV file by its nearest other row")
        .arg(
            arg!(<FILE> "UTF-8 CSV: a header line, then numbers with a label in the last column")
                .value_parser(value_parser!(PathBuf)),
        )
        .get_matches();
    let path: &PathBuf = arguments.get_one("FILE").expect("it is required");
    match run(path) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_right(text: &str) -> usize {
        parse_table(text).unwrap().count_right()
    }

    fn error(text: &str) -> String {
        parse_table(text).unwrap_err().to_string()
    }

    #[test]
    fn digits_agree_with_scikit_learn() {
        let table = parse_table(include_str!("data/digits.csv")).unwrap();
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
    fn other_spellings_give_the_same_table() {
        let clean = parse_table("x,y,label\n1,2.5,a\n3,-4,b\n").unwrap();
        for text in [
            "x,y,label\r\n1,2.5,a\r\n3,-4,b",
            "\u{feff}\"x\",\"y\",\"label\"\n\"1\",\"2.5\",\"a\"\n3,-4,b\n",
            " x , y , label \n 1 ,\t2.5 , a \n+3,-4e0,b\n",
            "\nx,y,label\n\n1,2.5,a\n  \n,,\n3,-4,b\n\n",
        ] {
            assert_eq!(parse_table(text).unwrap(), clean, "{text:?}");
        }
    }

    #[test]
    fn a_bad_row_gives_line_column_and_cause() {
        for (row, column, cause) in [
            ("1,two,a", 2, "\"two\" is not a number"),
            (",2,a", 1, "\"\" is not a number"),
            ("1,NaN,a", 2, "\"NaN\" is not a finite number"),
            ("-inf,2,a", 1, "\"-inf\" is not a finite number"),
            ("1e200,2,a", 1, "\"1e200\" is too large to square"),
            ("1,2,", 3, "the label is empty"),
            ("1,2,\"a", 3, "the label spans lines; is a closing quote missing?"),
            ("1,2", 3, "the header has 3 columns, but this row has 2"),
            ("1,2,a,b", 4, "the header has 3 columns, but this row has 4"),
        ] {
            for newline in ["\n", "\r\n", "\r"] {
                let text = ["x,y,label", "0,0,a", "", row, "0,0,a"].join(newline);
                assert_eq!(error(&text), format!("line 4, column {column}: {cause}"));
            }
        }
    }

    #[test]
    fn another_separator_is_refused() {
        for text in ["x;label\n1,5;a\n2,5;b\n", "x\tlabel\n1\ta\n2\tb\n"] {
            let message = error(text);
            assert!(message.starts_with("line 1, column 1: "), "{message}");
            assert!(message.ends_with("separated by commas"), "{message}");
        }
    }

    #[test]
    fn too_few_rows_are_refused() {
        assert_eq!(error("\n"), "the file is empty");
        assert!(error("x,label\n1,a\n").contains("at least two rows"));
    }
}
