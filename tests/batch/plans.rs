//! Splits, shards and cursors.

use crate::message;
use nearfork::batch::{Plan, Remainder, Rows};
use std::collections::HashMap;

fn rows_of(plan: &Plan, epoch: u64) -> Vec<usize> {
    plan.epoch(epoch).flat_map(|batch| batch.rows).collect()
}

#[test]
fn every_small_plan_permutes_then_strides_then_cuts() {
    for (rows, size, world) in
        ndarray::indices((14, 4, 5)).into_iter().map(|(a, b, c)| (a, b + 1, c + 1))
    {
        let whole = Plan::new(5..5 + rows, size).unwrap().shuffle(3);
        let order = rows_of(&whole, 1);
        assert!((5..5 + rows).all(|row| order.contains(&row)) && order.len() == rows);
        for (remainder, places) in [
            (Remainder::Pad, rows.next_multiple_of(world)),
            (Remainder::Drop, rows - rows % world),
            (Remainder::Uneven, rows),
        ] {
            for (rank, drop_last) in (0..world).flat_map(|rank| [(rank, false), (rank, true)]) {
                let places = Vec::from_iter((rank..places).step_by(world));
                let batches = places.chunks(size).filter(|batch| !drop_last || batch.len() == size);
                let expected = Vec::from_iter(batches.map(|places| {
                    let padding = places.iter().filter(|&&place| place >= rows).count();
                    (Vec::from_iter(places.iter().map(|place| order[place % rows])), padding)
                }));
                let plan =
                    whole.clone().drop_last(drop_last).shard(rank, world, remainder).unwrap();
                assert_eq!(Vec::from_iter(plan.epoch(1).map(|it| (it.rows, it.padding))), expected);
                assert_eq!(plan.batches_per_epoch(), expected.len());
                assert_eq!(
                    plan.rows_per_epoch(),
                    expected.iter().map(|it| it.0.len()).sum::<usize>()
                );
            }
        }
    }
}

#[test]
fn by_default_rows_keep_their_order_and_none_is_dropped() {
    assert_eq!(rows_of(&Plan::new(vec![4, 1, 1], 2).unwrap().seed(8), 9), [4, 1, 1]);
    assert_eq!(rows_of(&Plan::new(0..3, usize::MAX).unwrap(), 0), [0, 1, 2]);
}

#[test]
fn every_order_is_about_as_likely() {
    let mut counts = HashMap::new();
    for (seed, epoch) in ndarray::indices((120, 100)) {
        let plan = Plan::new(0..4, 4).unwrap().shuffle(seed as u64);
        *counts.entry(rows_of(&plan, epoch as u64)).or_insert(0) += 1;
    }
    assert!(
        counts.len() == 24 && counts.values().all(|count| (410..590).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn a_split_partitions_the_chosen_rows() {
    let chosen = Rows::from(Vec::from_iter((0..200).step_by(2)));
    for (fraction, held_out) in [(0.0, 0), (0.07, 7), (0.5, 50), (1.0, 100)] {
        let (train, validation) = chosen.split(fraction, 1).unwrap();
        let mut both = Vec::from_iter(train.iter().chain(validation.iter()));
        both.sort_unstable();
        assert_eq!((Rows::from(both), validation.len()), (chosen.clone(), held_out));
    }
    assert_ne!(chosen.split(0.5, 1).unwrap(), chosen.split(0.5, 2).unwrap());
}

#[test]
fn a_cursor_refuses_any_other_plan() {
    let new = |rows: Vec<usize>, size| Plan::new(rows, size).unwrap();
    let shard = |plan: Plan| plan.shard(0, 2, Remainder::Pad).unwrap();
    let plan = || shard(new(vec![1, 3, 5], 2).shuffle(7));
    let cursor = plan().cursor(4, 1).unwrap();
    assert_eq!(plan().epoch(4).next().unwrap().cursor, cursor);
    assert_eq!(plan().resume(&cursor).unwrap().len(), 0);
    for (other, difference) in [
        (shard(new(vec![1, 3], 2).shuffle(7)), "number of rows is 3, not 2"),
        (shard(new(vec![3, 1, 5], 2).shuffle(7)), "digest of the chosen rows"),
        (shard(new(vec![1, 3, 5], 1).shuffle(7)), "batch size is 2, not 1"),
        (shard(new(vec![1, 3, 5], 2).seed(7)), "shuffle is true, not false"),
        (plan().seed(8), "seed is 7, not 8"),
        (plan().drop_last(true), "drop_last is false, not true"),
        (plan().shard(1, 2, Remainder::Pad).unwrap(), "rank is 0, not 1"),
        (plan().shard(0, 3, Remainder::Pad).unwrap(), "world size is 2, not 3"),
        (plan().shard(0, 2, Remainder::Drop).unwrap(), "remainder is Pad, not Drop"),
    ] {
        assert!(message(other.resume(&cursor)).contains(difference), "{difference}");
    }
}

#[test]
fn bad_arguments_are_named() {
    let plan = || Plan::new(0..4, 2).unwrap();
    assert_eq!(message(Plan::new(0..4, 0)), "the batch size is 0, but must be at least 1");
    for (rank, world) in [(2, 2), (0, 0)] {
        let expected = format!("the rank is {rank}, but must be below the world size, {world}");
        assert_eq!(message(plan().shard(rank, world, Remainder::Pad)), expected);
    }
    assert!(message(plan().cursor(0, 3)).contains("is 3, but must be at most the 2"));
    for fraction in [-0.1, 1.5, f64::NAN] {
        assert!(message(Rows::all(4).split(fraction, 0)).contains(&format!("is {fraction},")));
    }
}
