//! Weighted and bucketed plans, and going on with other ranks.

use crate::support::pools::on_each_pool;
use crate::support::property::check;
use crate::{lent, message};
use nearfork::batch::{Cursor, Epoch, Loader, Plan, Remainder};
use std::collections::{BTreeSet, HashSet};

const KINDS: usize = 7;

fn length(row: usize) -> usize {
    1 + row * 7919 % 500
}

fn plan(kind: usize, rows: usize, batch_size: usize) -> Plan {
    let plan = Plan::new(Vec::from_iter((0..rows).rev()), batch_size).unwrap().seed(3);
    let weighted = |plan: Plan| plan.weighted(rows + 5, |row| (row % 3) as f64 + 0.5).unwrap();
    let bucketed = |plan: Plan| plan.bucket(3, length).unwrap();
    match kind {
        0 => plan,
        1 => plan.shuffle(3),
        2 => plan.shuffle(3).distinct_draws(),
        3 => weighted(plan),
        4 => bucketed(plan),
        5 => bucketed(plan.shuffle(3)),
        _ => bucketed(weighted(plan)),
    }
}

fn rows(epoch: Epoch) -> Vec<usize> {
    epoch.flat_map(|batch| batch.rows).collect()
}

/// A batch holds each row with its first random number.
fn drawing() -> Loader<'static, Vec<(usize, u64)>> {
    Loader::samples(100, |row, random| Ok((row, random.next_u64())), Ok)
}

fn stored(cursor: Cursor) -> Cursor {
    serde_json::from_str(&serde_json::to_string(&cursor).unwrap()).unwrap()
}

#[test]
fn draws_follow_the_weights() {
    for scale in [1.0, 1e-320, 4e307] {
        let weights = [0.0, 1.0, 0.0, 3.0, 4.0, -0.0].map(|weight| weight * scale);
        let plan = Plan::new(10..16, 100).unwrap().weighted(8000, |row| weights[row - 10]).unwrap();
        let drawn = rows(plan.epoch(0));
        for (row, expected) in (10..).zip([0, 1000, 0, 3000, 4000, 0]) {
            let times = drawn.iter().filter(|&&it| it == row).count();
            assert!(times.abs_diff(expected) <= expected / 10, "row {row} came {times} times");
        }
        assert_ne!(drawn, rows(plan.epoch(1)));
    }
}

#[test]
fn buckets_pad_little_and_come_in_no_order() {
    let plan = Plan::new(0..10_007, 16).unwrap().shuffle(1).bucket(50, length).unwrap();
    let widths = |plan: &Plan| {
        Vec::from_iter(plan.epoch(0).map(|it| it.rows.into_iter().map(length).max().unwrap()))
    };
    let (real, padded) =
        ((0..10_007).map(length).sum::<usize>(), 16 * widths(&plan).iter().sum::<usize>());
    assert!(real * 100 > padded * 95);
    let rises = widths(&plan).windows(2).filter(|pair| pair[0] < pair[1]).count();
    assert!((270..350).contains(&rises), "{rises} of 625");

    let order = rows(plan.epoch(0));
    assert!(order.len() == 10_007 && BTreeSet::from_iter(&order).len() == 10_007);
    on_each_pool(&|| assert!(rows(plan.epoch(0)) == order));

    let [first, second] =
        [0, 1].map(|it| widths(&plan.clone().shard(it, 2, Remainder::Pad).unwrap()));
    assert!(first.iter().zip(&second).take(312).all(|(a, b)| a.abs_diff(*b) < 10));
}

#[test]
fn dropping_the_last_batch_spares_the_longest_rows() {
    let plan =
        Plan::new(0..10, 4).unwrap().shuffle(1).drop_last(true).bucket(9, |row| row).unwrap();
    assert_eq!(BTreeSet::from_iter((0..9).flat_map(|number| rows(plan.epoch(number)))).len(), 10);
}

#[test]
fn copies_get_distinct_numbers_in_every_step() {
    let images = ndarray::Array4::from_shape_fn((1, 16, 16, 1), |(_, y, x, _)| (16 * y + x) as u8);
    let crops = Loader::images(images, &nearfork::batch::ImageSteps::new().random_crop(1, 1, 0));
    let (crops, copies) = (crops.unwrap(), Plan::new(vec![0; 8], 8).unwrap());
    let noise = crops.clone().augment(|mut image, random| {
        image.fill(random.uniform() as f32);
        Ok(())
    });
    let weighted = Plan::new(0..1, 8).unwrap().weighted(8, |_| 1.0).unwrap();
    for (plan, expected) in
        [(copies.clone(), 1..=1), (copies.distinct_draws(), 7..=8), (weighted, 7..=8)]
    {
        for loader in [&crops, &noise] {
            let batch = lent(loader, plan.epoch(0)).remove(0).features;
            assert!(
                expected
                    .contains(&HashSet::<_>::from_iter(batch.iter().map(|it| it.to_bits())).len())
            );
        }
    }
}

#[test]
fn resuming_every_kind_anywhere_gives_the_remaining_batches() {
    let loader = drawing();
    for kind in 0..KINDS {
        for remainder in [Remainder::Pad, Remainder::Drop, Remainder::Uneven] {
            let plan = plan(kind, 47, 3).shard(1, 2, remainder).unwrap();
            let all = nearfork::sequential(|| lent(&loader, plan.epoch(4)));
            assert_eq!(all.len(), plan.batches_per_epoch());
            on_each_pool(&|| {
                for (place, batch) in all.iter().enumerate() {
                    let rest = lent(&loader, plan.resume(&stored(batch.cursor)).unwrap());
                    assert_eq!(rest, all[place + 1..]);
                }
            });
        }
    }
}

#[test]
fn changing_the_ranks_loses_and_repeats_nothing() {
    fn property(kind: usize, len: u8, runs: Vec<(u8, u8, u8, bool)>) {
        let (kind, len, loader) = (kind % KINDS, 1 + usize::from(len % 99), drawing());
        let (mut cursor, mut seen) = (None, Vec::new());
        let runs = runs
            .into_iter()
            .take(4)
            .map(|(a, b, steps, pads)| (a, b, usize::from(steps % 4), pads));
        for (ranks, size, steps, pads) in runs.chain([(1, 1, usize::MAX, false)]) {
            let (ranks, size) = (1 + usize::from(ranks % 4), 1 + usize::from(size % 3));
            let remainder = if pads { Remainder::Pad } else { Remainder::Uneven };
            let plans =
                (0..ranks).map(|it| plan(kind, len, size).shard(it, ranks, remainder).unwrap());
            let plans = Vec::from_iter(plans);
            let start = *cursor.get_or_insert(plans[0].cursor(2, 0).unwrap());
            for plan in plans.iter().rev() {
                let batches = nearfork::sequential(|| lent(&loader, plan.reshard(&start).unwrap()));
                for (place, batch) in batches.iter().enumerate().take(steps) {
                    seen.extend_from_slice(&batch.features[..batch.rows.len() - batch.padding]);
                    cursor = Some(stored(batch.cursor));
                    assert_eq!(
                        plan.resume(&cursor.unwrap()).unwrap().len(),
                        batches.len() - place - 1
                    );
                }
            }
        }
        let mut expected = lent(&loader, plan(kind, len, 1000).epoch(2)).remove(0).features;
        seen.sort_unstable();
        expected.sort_unstable();
        assert_eq!(seen, expected);
    }
    check(120, 10, property as fn(_, _, _));
}

#[test]
fn one_ranks_cursor_serves_the_others() {
    let plan = |rank| plan(5, 47, 3).shard(rank, 3, Remainder::Pad).unwrap();
    for (place, batch) in plan(0).epoch(1).enumerate() {
        assert!(plan(2).reshard(&batch.cursor).unwrap().eq(plan(2).epoch(1).skip(place + 1)));
    }
    let dropping = Plan::new(0..11, 2).unwrap().shard(0, 4, Remainder::Drop).unwrap();
    let end = dropping.epoch(0).last().unwrap().cursor;
    assert_eq!(Plan::new(0..11, 2).unwrap().reshard(&end).unwrap().len(), 0);
}

#[test]
fn bad_input_is_named() {
    let base = || Plan::new(2..6, 2).unwrap();
    for weight in [-1.0, f64::NAN, f64::INFINITY] {
        let outcome = base().weighted(4, |row| if row == 3 { weight } else { 1.0 });
        assert!(message(outcome).starts_with(&format!("the weight of row 3 is {weight}, but")));
    }
    assert_eq!(
        message(base().weighted(4, |_| 0.0)),
        "the sum of the weights is 0, but must be above 0"
    );
    assert!(message(base().bucket(0, length)).contains("batches in a bucket is 0"));

    let make = |draws, weight: f64, batches, extra| {
        let plan = base().weighted(draws, |row| row as f64 + weight).unwrap();
        plan.bucket(batches, |row| row + extra).unwrap()
    };
    let cursor = make(4, 0.0, 2, 0).cursor(0, 1).unwrap();
    for (other, expected) in [
        (base(), "number of weighted draws is 4, not none"),
        (make(6, 0.0, 2, 0), "number of weighted draws is 4, not 6"),
        (make(4, 1.0, 2, 0), "digest of the weights"),
        (make(4, 0.0, 3, 0), "number of batches in a bucket is 2, not 3"),
        (make(4, 0.0, 2, 1), "digest of the lengths"),
        (make(4, 0.0, 2, 0).seed(1), "seed is 0, not 1"),
    ] {
        assert!(message(other.resume(&cursor)).contains(expected), "{expected}");
        let other = other.shard(1, 2, Remainder::Pad).unwrap();
        assert!(message(other.reshard(&cursor)).contains(expected), "{expected}");
    }
    let plain = base().cursor(0, 0).unwrap();
    assert!(message(base().distinct_draws().resume(&plain)).contains("distinct_draws is false"));
}
