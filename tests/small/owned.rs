//! Sources that give their items away: each item is dropped once, however the loop ends.

use crate::drops::{Drops, Tracked};
use crate::panics::{throw, thrown_by};
use crate::{Signal, on_threads};
use nearfork::prelude::*;
use std::collections::VecDeque;

const LEN: usize = 8;

/// Runs `test` on two threads with a maker of the items `0..LEN`, and checks the drops.
fn with_items(test: fn(&dyn Fn() -> [Tracked<usize>; LEN])) {
    let drops = Drops::default();
    on_threads(2, || test(&|| std::array::from_fn(|value| drops.track(value))));
    drops.assert_balanced();
}

fn values(items: impl ParallelIterator<Item = Tracked<usize>>) -> Vec<usize> {
    items.map(|item| item.value).collect()
}

#[test]
fn a_vector_is_taken_from_either_end_or_in_part() {
    with_items(|items| {
        let (iter, signal) = (|| Vec::from(items()).into_par_iter(), Signal::default());
        let stolen = iter().inspect(|item| signal.force_steal(item.value, LEN));
        assert_eq!(values(stolen), Vec::from_iter(0..LEN));
        assert_eq!(values(iter().rev().step_by(3)), [7, 4, 1]);
        assert_eq!(values(iter().skip(2).take(3)), [2, 3, 4]);
        assert_eq!(iter().zip(0..3).count(), 3);
        assert_eq!(iter().find_first(|item| item.value == 2).unwrap().value, 2);
        drop(iter());
    });
}

#[test]
fn an_array_is_taken_where_it_lies() {
    with_items(|items| {
        assert_eq!(values(items().into_par_iter().take(2)), [0, 1]);
        drop(items().into_par_iter());
        let boxes = [Box::new(1), Box::new(2)].into_par_iter();
        assert_eq!(boxes.clone().chain(boxes).map(|number| *number).sum::<i32>(), 6);
    });
}

#[test]
fn a_panic_drops_the_items_that_were_not_reached() {
    with_items(|items| {
        for victim in [0, 3, LEN - 1] {
            let signal = Signal::default();
            let visit = |item: Tracked<usize>| {
                signal.force_steal(item.value, LEN);
                if item.value == victim {
                    signal.raise();
                    throw(victim);
                }
            };
            let run = || Vec::from(items()).into_par_iter().for_each(visit);
            assert_eq!(thrown_by::<usize, _>(run), victim);
        }
    });
}

#[test]
fn a_drain_closes_its_gap_however_it_ends() {
    with_items(|items| {
        let mut vec = Vec::from(items());
        assert_eq!(values(vec.par_drain(1..3)), [1, 2]);
        drop(vec.par_drain(1..2));
        thrown_by::<(), _>(|| vec.par_drain(1..3).for_each(|_| throw(())));
        assert_eq!(values(vec.into_par_iter()), [0, 6, 7]);

        let mut deque = VecDeque::from(items());
        deque.rotate_left(3);
        assert_eq!(values(deque.par_drain(4..6)), [7, 0]);
        assert_eq!(values(deque.into_par_iter()), [3, 4, 5, 6, 1, 2]);
    });
}
