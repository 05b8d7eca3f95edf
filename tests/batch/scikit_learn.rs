//! Fitted values against scikit-learn's, on the penguins and the digits.

use ndarray::Array2;
use nearfork::batch::{Column, Impute, Preprocessor, Statistics};
use serde_json::Value;

fn expected(pointer: &str) -> Value {
    let all: Value = include_str!("../../examples/data/expected.json").parse().unwrap();
    all.pointer(pointer).unwrap().clone()
}

fn table(text: &str, columns: &[usize]) -> Array2<f64> {
    let records =
        Vec::from_iter(csv::Reader::from_reader(text.as_bytes()).into_records().flatten());
    Array2::from_shape_fn((records.len(), columns.len()), |(row, column)| {
        records[row][columns[column]].replace("NA", "NaN").parse().unwrap()
    })
}

fn penguins() -> Array2<f64> {
    table(include_str!("../../examples/data/penguins.csv"), &[2, 3, 4, 5, 7])
}

fn fit(table: &Array2<f64>, column: Column) -> Preprocessor {
    Preprocessor::fit(table.view(), 0..table.nrows(), &vec![column; table.ncols()]).unwrap()
}

#[track_caller]
fn assert_matches(pointer: &str, found: impl Fn(usize) -> f64) {
    for (column, expected) in expected(pointer).as_array().unwrap().iter().enumerate() {
        let (expected, found) = (expected.as_f64().unwrap(), found(column));
        let is_close = (expected - found).abs() <= 1e-12 * expected.abs().max(1.0);
        assert!(is_close, "{pointer}/{column}: {found}, not {expected}");
    }
}

#[track_caller]
fn assert_scaling(pointer: &str, fitted: &Preprocessor) {
    assert_matches(&format!("{pointer}/mean"), |column| fitted.scaling(column).unwrap().0);
    assert_matches(&format!("{pointer}/scale"), |column| fitted.scaling(column).unwrap().1);
}

#[test]
fn standardizing() {
    assert_scaling("/penguins/standard", &fit(&penguins(), Column::standardize()));
    let digits = table(include_str!("../../examples/data/digits.csv"), &Vec::from_iter(0..64));
    assert_scaling("/digits/standard", &fit(&digits, Column::standardize()));
}

#[test]
fn imputing_and_then_standardizing() {
    let (table, pointer) = (penguins(), "/penguins/impute_mean_then_standard");
    let fitted = fit(&table, Column::standardize().impute(Impute::Mean));
    assert_scaling(pointer, &fitted);
    let features: Array2<f64> = fitted.transform(table.view()).unwrap();
    for row in 0..4 {
        assert_matches(&format!("{pointer}/first_four_rows/{row}"), |column| {
            features[[row, column]]
        });
    }
}

#[test]
fn medians_modes_and_ranges() {
    for (name, impute) in [("median", Impute::Median), ("most_frequent", Impute::MostFrequent)] {
        let fitted = fit(&penguins(), Column::keep().impute(impute));
        assert_matches(&format!("/penguins/{name}"), |column| fitted.fill(column).unwrap());
    }
    let fitted = fit(&penguins(), Column::min_max());
    let scaling = |column| fitted.scaling(column).unwrap();
    assert_matches("/penguins/min", |column| scaling(column).0);
    assert_matches("/penguins/max", |column| scaling(column).0 + scaling(column).1);
}

#[test]
fn chunks_merge_to_the_whole() {
    let table = penguins();
    let of = |rows| Statistics::of(table.view(), rows).unwrap();
    let mut all = of(0..0);
    // Row 3 has only its year.
    [3..4, 0..3, 4..300, 300..344].into_iter().for_each(|rows| all.merge(&of(rows)).unwrap());
    assert_matches("/penguins/standard/count", |column| all.count(column) as f64);
    assert_matches("/penguins/max", |column| all.range(column).unwrap().1);
    let fit = |column| Preprocessor::from_statistics(&all, &[column; 5]).unwrap();
    assert_scaling("/penguins/standard", &fit(Column::standardize()));
    let imputed = fit(Column::standardize().impute(Impute::Mean));
    assert_scaling("/penguins/impute_mean_then_standard", &imputed);
}
