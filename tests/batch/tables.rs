//! Tables of wide integers, in chunks, and in other layouts.

use crate::support::pools::on_each_pool;
use crate::{lent, message, noise};
use ndarray::{Array2, Array3, ArrayView2, Axis, ShapeBuilder, arr0, array, s};
use nearfork::batch::{Column, Impute, Loader, Plan, Preprocessor, Statistics, Unknown, row_major};
use std::convert::Infallible;

const ONE_HOT: Column = Column::one_hot(Unknown::Error);

#[test]
fn wide_integers_give_the_result_of_floats() {
    let integers = noise(50, 2).mapv(|cell| cell as i64 / 100);
    let (floats, columns) = (integers.mapv(|cell| cell as f64), [Column::standardize(), ONE_HOT]);
    let fitted = Preprocessor::fit(floats.view(), 0..50, &columns).unwrap();
    assert_eq!(Preprocessor::fit(integers.view(), 0..50, &columns).unwrap(), fitted);
    let expected: Array2<f32> = fitted.transform(floats.view()).unwrap();
    assert_eq!(fitted.transform::<_, f32>(integers.view()).unwrap(), expected);
    let loader = Loader::<Array2<f32>>::table(integers, &fitted).unwrap();
    assert_eq!(lent(&loader, Plan::new(0..50, 50).unwrap().epoch(0))[0].features, expected);
    assert_eq!(Statistics::of(array![[3_usize]].view(), 0..1).unwrap().mean(0), Some(3.0));
}

#[test]
fn integers_that_round_are_scaled_but_are_no_categories() {
    let ids = array![[1_u64 << 53], [(1 << 53) + 1]];
    assert!(Preprocessor::fit(ids.view(), 0..2, &[Column::standardize()]).is_ok());
    let expected = "column 0 has categories of 2^53 or more";
    assert!(message(Preprocessor::fit(ids.view(), 0..2, &[ONE_HOT])).starts_with(expected));
    assert!(
        message(Preprocessor::fit_chunks([Ok::<_, Infallible>(ids)], &[ONE_HOT]))
            .contains(expected)
    );
    assert!(Preprocessor::fit(array![[1e20]].view(), 0..1, &[ONE_HOT]).is_ok());
}

/// As code that was written before `i64` was allowed has them.
#[test]
fn type_arguments_and_generic_callers_still_compile() {
    fn fit<A: Copy + Into<f64> + Send + Sync>(table: ArrayView2<'_, A>) -> Array2<f32> {
        let fitted = Preprocessor::fit::<A>(table, 0..1, &[Column::keep()]).unwrap();
        let _ = Loader::<Array2<f32>>::table::<ndarray::ViewRepr<&A>>(table, &fitted).unwrap();
        let _ = Loader::<Array2<f32>>::table(table, &fitted).unwrap();
        fitted.transform::<A, f32>(table).unwrap()
    }
    assert_eq!(fit(array![[true]].view()), array![[1.0]]);
    let fitted = Preprocessor::fit(array![[2]].view(), 0..1, &[Column::keep()]).unwrap();
    assert!(Loader::<Array2<f32>>::table(array![[2]], &fitted).is_ok());
    assert!(Loader::<Array2<f32>>::table(array![[2.0]], &fitted).is_ok());
}

#[test]
fn chunks_fit_as_their_rows_do() {
    let table =
        noise(101, 5).mapv(|cell| if cell > 900.0 { f64::NAN } else { (cell / 200.0).round() });
    let columns = [
        ONE_HOT,
        ONE_HOT.impute(Impute::MostFrequent),
        Column::min_max().impute(Impute::Median),
        ONE_HOT.impute(Impute::Constant(99.0)),
        Column::standardize(),
    ];
    let whole = Preprocessor::fit(table.view(), 0..101, &columns).unwrap();
    let whole: Array2<f64> = whole.transform(table.view()).unwrap();
    on_each_pool(&|| {
        for rows in [1, 7, 200] {
            let chunks = table.axis_chunks_iter(Axis(0), rows).chain([table.slice(s![..0, ..])]);
            let fitted =
                Preprocessor::fit_chunks(chunks.map(Ok::<_, Infallible>), &columns).unwrap();
            let features: Array2<f64> = fitted.transform(table.view()).unwrap();
            assert_eq!(features.dim(), whole.dim());
            assert!(
                features
                    .iter()
                    .zip(&whole)
                    .all(|(a, b)| (a - b).abs() < 1e-12 || a.is_nan() && b.is_nan())
            );
        }
    });
    let fit = |second| message(Preprocessor::fit_chunks([Ok(array![[1.0]]), second], &[ONE_HOT]));
    assert_eq!(fit(Err("torn")), "chunk 1: torn");
    assert_eq!(fit(Ok(array![[1.0, 2.0]])), "chunk 1: the table has 2 columns, but 1 are expected");
    assert_eq!(fit(Ok(array![[f64::INFINITY]])), "chunk 1: row 0, column 0 is infinite");
    let none: [Result<Array2<f64>, Infallible>; 0] = [];
    assert_eq!(message(Preprocessor::fit_chunks(none, &[ONE_HOT])), "there are no rows to fit on");
}

#[test]
fn categories_can_be_given() {
    let table = array![[5.0, f64::NAN], [f64::NAN, 2.0]];
    let columns = [Column::keep(), Column::keep().impute(Impute::Mean)];
    let base = Preprocessor::fit(table.view(), 0..2, &columns).unwrap();
    let given = |fitted: &Preprocessor, column, categories: &[f64]| {
        fitted.with_categories(column, categories.iter().copied(), Unknown::Error)
    };
    let fitted = given(&base, 0, &[f64::NAN, 9.0, 5.0, 9.0]).unwrap();
    let fitted = given(&fitted, 1, &[0.0, 2.0, -0.0, f64::NAN]).unwrap();
    let expected = array![[1.0, 0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0, 1.0]];
    assert_eq!(fitted.transform::<_, f32>(table.view()).unwrap(), expected);
    assert_eq!(serde_json::from_value::<Preprocessor>(serde_json::json!(fitted)).unwrap(), fitted);
    assert!(message(given(&base, 1, &[f64::NAN])).contains("number of categories is 0"));
    assert!(message(given(&base, 0, &[f64::INFINITY])).contains("category is inf"));
}

#[test]
fn any_layout_becomes_row_major() {
    let cube = Array3::from_shape_fn((1003, 3, 4).f(), |(a, b, c)| 100 * a + 10 * b + c);
    for view in [cube.view(), cube.t(), cube.slice(s![..;-3, .., 1..]), cube.slice(s![.., ..0, ..])]
    {
        let copy = row_major(view);
        assert!(copy.is_standard_layout() && copy == view);
    }
    assert_eq!(row_major(arr0(1).view()), arr0(1));
}
