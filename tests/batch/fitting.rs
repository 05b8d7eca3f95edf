//! Fitted transforms on awkward columns.

use crate::support::child::Child;
use crate::support::pools::on_each_pool;
use crate::{message, noise};
use ndarray::{Array2, Axis, array, aview1};
use nearfork::batch::{BatchError, Column, Impute, Preprocessor, Statistics, Unknown};

const NAN: f64 = f64::NAN;

fn fit(cells: &[f64], column: Column) -> Result<Preprocessor, BatchError> {
    Preprocessor::fit(aview1(cells).insert_axis(Axis(1)), 0..cells.len(), &[column])
}

fn apply(fitted: &Preprocessor, cells: &[f64]) -> Result<Array2<f64>, BatchError> {
    fitted.transform(aview1(cells).insert_axis(Axis(1)))
}

#[test]
fn the_bits_are_the_same_on_any_pool_and_cpu() {
    let child = Child::running(|| {
        // Unlike `sin`, a division is rounded alike everywhere.
        let table = Array2::from_shape_fn((3000, 19), |(row, column)| {
            if row % 11 == column { NAN } else { (row * 7919 % 1009) as f64 / (column + 3) as f64 }
        });
        let columns = [Column::standardize().impute(Impute::Median); 19];
        let describe = || {
            let fitted = Preprocessor::fit(table.view(), 0..3000, &columns).unwrap();
            let features: Array2<f64> = fitted.transform(table.view()).unwrap();
            (fitted, features)
        };
        let expected = nearfork::sequential(describe);
        on_each_pool(&|| assert_eq!(describe(), expected));
        let digest = expected.1.fold(0, |digest: u64, cell| digest.rotate_left(5) ^ cell.to_bits());
        eprintln!("{:?} {digest}", expected.0);
    });
    let [best, avx2, none] =
        ["", "avx2", "none"].map(|cap| child.env("NEARFORK_SIMD", cap).succeeds());
    assert!(best == avx2 && best == none && !best.is_empty());
}

#[test]
fn only_the_chosen_rows_are_fitted() {
    let table = array![[1.0], [f64::INFINITY], [3.0], [100.0]];
    let column = Column::standardize().impute(Impute::Median);
    let fitted = Preprocessor::fit(table.view(), vec![2, 0], &[column]).unwrap();
    assert_eq!((fitted.fill(0), fitted.scaling(0)), (Some(2.0), Some((2.0, 1.0))));
}

#[test]
fn constant_columns_are_only_shifted() {
    for value in [0.0, 0.1, -1e-12, 1e7 + 0.1, 1e300] {
        for column in [Column::standardize(), Column::min_max()] {
            assert_eq!(fit(&[value; 1000], column).unwrap().scaling(0), Some((value, 1.0)));
        }
    }
    let jitter = [1e7, 1e7f64.next_up()].repeat(500);
    assert_eq!(fit(&jitter, Column::standardize()).unwrap().scaling(0).unwrap().1, 1.0);
}

#[test]
fn tiny_and_offset_columns_keep_their_spread() {
    // The mean of the second column lies between two `f32`s.
    let table = Array2::from_shape_fn((10_000, 2), |(row, column)| {
        [[1e-12f32, 1e7], [3e-12, 1e7 + 1.0]][row % 2][column]
    });
    let fitted = Preprocessor::fit(table.view(), 0..10_000, &[Column::standardize(); 2]).unwrap();
    let features: Array2<f32> = fitted.transform(table.view()).unwrap();
    assert_eq!(features.select(Axis(0), &[0, 9999]), array![[-1.0, -1.0], [1.0, 1.0]]);
}

#[test]
fn nan_passes_through_and_an_empty_column_is_kept() {
    for column in [Column::keep(), Column::standardize(), Column::min_max()] {
        assert!(apply(&fit(&[1.0, NAN, 2.0], column).unwrap(), &[NAN]).unwrap()[[0, 0]].is_nan());
        assert!(apply(&fit(&[NAN; 3], column).unwrap(), &[NAN]).unwrap()[[0, 0]].is_nan());
        for impute in [Impute::Mean, Impute::Median, Impute::MostFrequent] {
            let fitted = fit(&[NAN; 3], column.impute(impute)).unwrap();
            assert_eq!(apply(&fitted, &[NAN, 5.0]).unwrap(), array![[0.0], [5.0]]);
        }
    }
}

#[test]
fn a_scaler_is_fitted_on_the_imputed_column() {
    let cells = [4.0, NAN, 9.0, 2.0, 9.0, NAN, 2.0, 5.0];
    for (impute, fill) in
        [(Impute::Median, 4.5), (Impute::MostFrequent, 2.0), (Impute::Constant(-1.0), -1.0)]
    {
        for column in [Column::standardize(), Column::min_max()] {
            let fitted = fit(&cells, column.impute(impute)).unwrap();
            let filled = cells.map(|cell| if cell.is_nan() { fill } else { cell });
            let expected = apply(&fit(&filled, column).unwrap(), &filled).unwrap();
            assert_eq!(fitted.fill(0), Some(fill));
            assert!(
                (apply(&fitted, &cells).unwrap() - expected).iter().all(|gap| gap.abs() < 1e-14)
            );
        }
    }
}

#[test]
fn categories_ascend_with_nan_last() {
    let (cells, strict) = ([7.0, NAN, -0.0, 0.0, -2.0], Column::one_hot(Unknown::Error));
    let fitted = fit(&cells, strict).unwrap();
    assert_eq!(format!("{:?}", fitted.categories(0).unwrap()), "[-2.0, 0.0, 7.0, NaN]");
    assert_eq!(apply(&fitted, &[-2.0, -0.0, 7.0, NAN]).unwrap(), Array2::<f64>::eye(4));
    assert_eq!(
        message(apply(&fitted, &[7.0, 3.0])),
        "row 1, column 0 holds 3, which is no fitted category"
    );

    let imputed = fit(&cells, strict.impute(Impute::Constant(1.0))).unwrap();
    assert_eq!(apply(&imputed, &[NAN]).unwrap(), array![[0.0, 0.0, 1.0, 0.0]]);

    let lenient = fit(&[1.0, 2.0], Column::one_hot(Unknown::Ignore)).unwrap();
    let zeros = apply(&lenient, &[3.0, NAN]).unwrap();
    assert_eq!(zeros, Array2::<f64>::zeros((2, 2)));
    assert!(lenient.inverse(zeros.view()).unwrap().iter().all(|cell| cell.is_nan()));
}

#[test]
fn the_inverse_gives_the_table_back() {
    let mut table = noise(9000, 5);
    table.column_mut(2).mapv_inplace(|cell| (cell / 400.0).round());
    let (a, b) = (Column::standardize(), Column::min_max());
    let columns = [a, b, Column::one_hot(Unknown::Error), Column::keep(), a];
    let fitted = Preprocessor::fit(table.view(), 0..9000, &columns).unwrap();
    let features: Array2<f64> = fitted.transform(table.view()).unwrap();
    assert_eq!(features.ncols(), 4 + fitted.categories(2).unwrap().len());
    assert!(features.column(1).iter().all(|cell| (0.0..=1.0).contains(cell)));
    assert!((fitted.inverse(features.view()).unwrap() - table).iter().all(|gap| gap.abs() < 1e-11));
}

#[test]
fn the_first_infinity_is_an_error() {
    let mut table = noise(2000, 3);
    let columns = [Column::keep(), Column::min_max(), Column::one_hot(Unknown::Ignore)];
    let fitted = Preprocessor::fit(table.view(), 0..50, &columns).unwrap();
    for (row, column) in [(1900, 0), (700, 2), (30, 1)] {
        table[[row, column]] = if row == 700 { f64::INFINITY } else { f64::NEG_INFINITY };
        let expected = format!("row {row}, column {column} is infinite");
        on_each_pool(&|| {
            assert_eq!(message(Preprocessor::fit(table.view(), 0..2000, &columns)), expected);
            assert_eq!(message(fitted.transform::<_, f32>(table.view())), expected);
        });
    }
}

#[test]
fn bad_input_is_named() {
    let (table, keep) = (noise(4, 2), Column::keep());
    let fitted = fit(&[1.0], keep).unwrap();
    let mut statistics = Statistics::of(table.view(), 0..4).unwrap();
    let too_wide = "the table has 2 columns, but 1 are expected";
    for (found, expected) in [
        (message(Preprocessor::fit(table.view(), 0..4, &[keep])), too_wide),
        (message(Preprocessor::from_statistics(&statistics, &[keep])), too_wide),
        (message(fitted.transform::<_, f32>(table.view())), too_wide),
        (message(fitted.inverse(table.view())), too_wide),
        (
            message(statistics.merge(&Statistics::of(noise(1, 3).view(), 0..1).unwrap())),
            "has 3 columns, but 2",
        ),
        (
            message(Statistics::of(table.view(), vec![4, 0])),
            "row 4 was chosen, but the data has 4 rows",
        ),
        (
            message(Preprocessor::from_statistics(
                &statistics,
                &[keep, keep.impute(Impute::Median)],
            )),
            "column 1 needs",
        ),
        (message(fit(&[], keep)), "no rows"),
        (message(fit(&[1.0], keep.impute(Impute::Constant(NAN)))), "constant to impute is NaN"),
        (message(fit(&[1e200, -1e200], Column::standardize())), "variance overflows"),
        (message(fitted.transform::<_, f32>(array![[1e100]].view())), "row 0, column 0 overflows"),
    ] {
        assert!(found.contains(expected), "{found}");
    }
}
