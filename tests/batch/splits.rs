//! Splits and folds: the properties that scikit-learn's have, and its sizes on one example.

use crate::message;
use crate::support::property::check;
use nearfork::batch::Rows;
use std::collections::BTreeSet;

fn count(rows: &Rows, is_counted: impl Fn(usize) -> bool) -> usize {
    rows.iter().filter(|&row| is_counted(row)).count()
}

fn spread(counts: impl Iterator<Item = usize> + Clone) -> usize {
    counts.clone().max().unwrap() - counts.min().unwrap()
}

/// Every third row, so that a row's index differs from its place.
fn chosen(len: usize) -> Rows {
    Rows::from(Vec::from_iter((0..len).map(|place| 3 * place)))
}

#[track_caller]
fn assert_divide<'a>(parts: impl IntoIterator<Item = &'a Rows>, whole: &Rows) {
    let in_order = |part: &&Rows| assert!(part.iter().is_sorted());
    let mut all = Vec::from_iter(parts.into_iter().inspect(in_order).flat_map(Rows::iter));
    all.sort_unstable();
    assert!(all.into_iter().eq(whole.iter()));
}

#[track_caller]
fn assert_apart((train, validation): &(Rows, Rows), group: impl Fn(usize) -> u8) {
    let groups = |rows: &Rows| BTreeSet::from_iter(rows.iter().map(&group));
    assert!(groups(train).is_disjoint(&groups(validation)));
}

#[test]
fn splits_keep_class_shares_and_part_groups() {
    fn property(mut kinds: Vec<u8>, fraction: u8, seed: u64) {
        kinds.extend(0..2);
        let (rows, fraction) = (chosen(kinds.len()), f64::from(fraction) / 255.0);
        let kind = |row: usize| kinds[row / 3] % 7;
        let (train, validation) = rows.stratified_split(fraction, seed, kind).unwrap();
        assert_divide([&train, &validation], &rows);
        assert_eq!(validation.len(), rows.split(fraction, seed).unwrap().1.len());
        for class in 0..7 {
            let [all, held] = [&rows, &validation].map(|it| count(it, |row| kind(row) == class));
            assert!((held * rows.len()).abs_diff(all * validation.len()) < rows.len());
        }

        let parts = rows.grouped_split(fraction, seed, kind).unwrap();
        assert_divide([&parts.0, &parts.1], &rows);
        assert_apart(&parts, kind);
        let groups = |rows: &Rows| BTreeSet::from_iter(rows.iter().map(kind)).len() as f64;
        let (fewest, all) = (f64::from(fraction.fract() > 0.0), groups(&rows));
        assert_eq!(groups(&parts.1), (all * fraction).round().clamp(fewest, all - fewest));
    }
    check(300, 60, property as fn(_, _, _));
}

#[test]
fn few_groups_leave_no_side_empty() {
    let sizes = |fraction| {
        let (train, validation) = Rows::all(10).grouped_split(fraction, 1, |row| row / 5).unwrap();
        (train.len(), validation.len())
    };
    assert_eq!([0.0, 0.1, 0.9, 1.0].map(sizes), [(10, 0), (5, 5), (5, 5), (0, 10)]);
    let one = message(Rows::all(10).grouped_split(0.2, 1, |_| ()));
    assert_eq!(one, "the number of groups is 1, but must be at least 2");
}

#[test]
fn folds_validate_each_row_once() {
    fn property(mut kinds: Vec<u8>, folds: u8, seed: u64) {
        let folds = 2 + usize::from(folds % 5);
        kinds.extend(0..6);
        let (rows, kind) = (chosen(kinds.len()), |row: usize| kinds[row / 3] % 9);
        let [plain, stratified, grouped] = [
            rows.folds(folds, seed),
            rows.stratified_folds(folds, seed, kind),
            rows.grouped_folds(folds, seed, kind),
        ]
        .map(|folds| Vec::from_iter(folds.unwrap()));
        for all in [&plain, &stratified, &grouped] {
            assert!(all.len() == folds && all.iter().all(|(_, held)| !held.is_empty()));
            assert_divide(all.iter().map(|(_, held)| held), &rows);
            all.iter().for_each(|(train, held)| assert_divide([train, held], &rows));
        }
        for all in [&plain, &stratified] {
            assert!(spread(all.iter().map(|(_, held)| held.len())) <= 1);
        }
        for class in 0..9 {
            assert!(
                spread(stratified.iter().map(|it| count(&it.1, |row| kind(row) == class))) <= 1
            );
        }
        grouped.iter().for_each(|parts| assert_apart(parts, kind));
    }
    check(200, 60, property as fn(_, _, _));
}

/// The expected values are those of scikit-learn 1.9: `train_test_split`, `KFold`,
/// `StratifiedKFold` and `GroupKFold`.
#[test]
fn the_sizes_are_those_of_scikit_learn() {
    let (rows, class) = (Rows::all(103), |row: usize| (row * row % 23).min(9) / 3);
    let classes = |rows: &Rows| [0, 1, 2, 3].map(|it| count(rows, |row| class(row) == it));
    assert_eq!(classes(&rows.stratified_split(0.3, 1, class).unwrap().1), [7, 5, 5, 14]);
    assert!(rows.folds(5, 1).unwrap().map(|it| it.1.len()).eq([21, 21, 21, 20, 20]));
    let expected = [[5, 4, 3, 9], [5, 3, 4, 9], [5, 3, 4, 9], [4, 4, 3, 9], [4, 4, 3, 9]];
    assert!(rows.stratified_folds(5, 1, class).unwrap().map(|it| classes(&it.1)).eq(expected));
    assert!(
        rows.grouped_folds(4, 1, usize::isqrt).unwrap().map(|it| it.1.len()).eq([27, 27, 25, 24])
    );
}

#[test]
fn each_row_is_as_likely_to_be_held_out() {
    let mut times = [0; 12];
    for seed in 0..2000 {
        let (_, held) = Rows::all(12).stratified_split(0.25, seed, |row| row / 2).unwrap();
        held.iter().for_each(|row| times[row] += 1);
    }
    assert!(times.iter().all(|times| (430..570).contains(times)), "{times:?}");
}

#[test]
fn copies_of_a_row_can_stay_together() {
    let thrice = Rows::from(Vec::from_iter((0..60).map(|place| place % 20)));
    assert_apart(&thrice.grouped_split(0.5, 1, |row| row).unwrap(), |row| row as u8);
}

#[test]
fn bad_input_is_named() {
    let rows = Rows::all(6);
    let rule = "but must be at least 2, and at most the number of";
    assert_eq!(message(rows.folds(7, 0)), format!("the number of folds is 7, {rule} rows, 6"));
    assert!(
        message(rows.stratified_folds(1, 0, |row| row)).starts_with("the number of folds is 1")
    );
    assert!(message(rows.grouped_folds(usize::MAX, 0, |row| row / 2)).ends_with("groups, 3"));
    assert!(message(rows.stratified_split(f64::NAN, 0, |row| row)).contains("fraction is NaN"));
    assert!(message(rows.grouped_split(1.5, 0, |row| row)).contains("fraction is 1.5"));
}
