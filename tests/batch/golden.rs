//! Values that no release may change. They come from a separate implementation of the book's text.

use crate::lent;
use ndarray::{Array2, Array4};
use nearfork::batch::{Folds, ImageSteps, Loader, Plan, Rows, Stream};

fn order(rows: usize, seed: u64, epoch: u64) -> Vec<usize> {
    Plan::new(0..rows, 7).unwrap().shuffle(seed).epoch(epoch).flat_map(|batch| batch.rows).collect()
}

#[test]
fn the_shuffle() {
    assert_eq!(order(10, 0, 0), [1, 6, 3, 7, 2, 5, 0, 8, 4, 9]);
    assert_eq!(order(10, 1, 0), [0, 5, 3, 2, 9, 8, 1, 4, 6, 7]);
    assert_eq!(order(10, 0, 1), [6, 0, 1, 7, 5, 9, 3, 8, 4, 2]);
    assert_eq!(order(10, u64::MAX, u64::MAX), [2, 5, 0, 1, 8, 9, 3, 7, 4, 6]);
    let weighted =
        order(100_000, 42, 3).into_iter().zip(0..).map(|(row, place)| row as u64 * place);
    assert_eq!(weighted.sum::<u64>(), 249_610_667_600_447);
}

#[test]
fn the_split() {
    let expected = (Rows::from(vec![1, 2, 3, 5, 6, 7, 9]), Rows::from(vec![0, 4, 8]));
    assert_eq!(Rows::all(10).split(0.3, 7).unwrap(), expected);
}

#[test]
fn the_numbers_of_a_row() {
    let loader = Loader::gather(Array2::<u64>::zeros((8, 4))).unwrap();
    let loader = loader.augment(|mut row, random| {
        row[0] = random.next_u64();
        row[1] = random.below(1000) as u64;
        row[2] = random.uniform().to_bits();
        Ok(())
    });
    let loader = loader.augment(|mut row, random| {
        row[3] = random.next_u64();
        Ok(())
    });
    let batches = lent(&loader, Plan::new(7..8, 1).unwrap().seed(5).epoch(2));
    let uniform = 0.480_936_289_709_016_14_f64.to_bits();
    let expected = [3_977_654_713_814_051_878, 920, uniform, 15_803_002_998_254_824_685];
    assert_eq!(batches[0].features.row(0).to_vec(), expected);
}

#[test]
fn the_crops_and_flips() {
    let images = Array4::from_shape_fn((4, 10, 10, 1), |(_, y, x, _)| (10 * y + x) as u8);
    let loader = Loader::images(images, &ImageSteps::new().random_crop(1, 2, 1).flip(0.5)).unwrap();
    let batches = lent(&loader, Plan::new(0..4, 4).unwrap().seed(5).epoch(2));
    let bytes = Vec::from_iter(batches[0].features.iter().map(|cell| (cell * 255.0).round() as u8));
    assert_eq!(bytes, [8, 7, 84, 83, 35, 34, 0, 0]);
}

#[test]
fn the_weighted_and_bucketed_orders() {
    let order = |plan: Plan| Vec::from_iter(plan.epoch(2).flat_map(|batch| batch.rows));
    let weighted = Plan::new(0..5, 2).unwrap().seed(5).weighted(12, |row| row as f64 + 1.0);
    assert_eq!(order(weighted.unwrap()), [4, 3, 4, 4, 2, 3, 1, 3, 4, 4, 4, 3]);
    let bucketed = Plan::new(0..13, 2).unwrap().shuffle(5).bucket(3, |row| row % 4);
    assert_eq!(order(bucketed.unwrap()), [6, 11, 8, 12, 7, 3, 1, 2, 4, 9, 5, 10, 0]);
}

#[test]
fn the_numbers_of_copies() {
    let loader = Loader::samples(8, |_, random| Ok(random.next_u64()), Ok);
    let epoch = Plan::new(vec![7, 7], 2).unwrap().seed(5).distinct_draws().epoch(2);
    let expected = [6_206_262_587_176_431_695, 14_451_278_272_340_721_133];
    assert_eq!(lent(&loader, epoch)[0].features, expected);
}

#[test]
fn the_other_splits_and_the_folds() {
    let (rows, class, group) = (Rows::all(12), |row| row % 3, |row| row / 2);
    let held_out = |(_, validation): (Rows, Rows)| Vec::from_iter(validation.iter());
    assert_eq!(held_out(rows.stratified_split(0.33, 7, class).unwrap()), [0, 4, 5, 6]);
    assert_eq!(held_out(rows.grouped_split(0.33, 7, group).unwrap()), [0, 1, 8, 9]);
    let each = |folds: Result<Folds, _>| Vec::from_iter(folds.unwrap().map(held_out));
    assert_eq!(each(rows.folds(3, 7)), [[0, 3, 7, 11], [1, 4, 9, 10], [2, 5, 6, 8]]);
    let stratified = [[0, 1, 3, 11], [2, 4, 6, 10], [5, 7, 8, 9]];
    assert_eq!(each(rows.stratified_folds(3, 7, class)), stratified);
    assert_eq!(each(rows.grouped_folds(3, 7, group)), [[0, 1, 4, 5], [8, 9, 10, 11], [2, 3, 6, 7]]);
}

#[test]
fn the_order_and_the_numbers_of_a_stream() {
    let stream = Stream::samples(11, 12, |_| Ok(vec![(); 2]), |_, it| Ok(it.next_u64()), Ok);
    let stream = stream.unwrap().shuffle(5, 3).unwrap().shard(1, 2).unwrap();
    let batch = stream.epoch(2).next().unwrap().unwrap();
    let (chunks, rows): (Vec<_>, Vec<_>) = batch.rows.into_iter().unzip();
    assert_eq!(chunks, [5, 3, 10, 10, 3, 5, 2, 2, 4, 8, 4, 8]);
    assert_eq!(rows, [0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0]);
    assert_eq!(batch.data[0], 12_715_308_602_196_788_909);
}
