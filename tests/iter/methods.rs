//! The methods of `ParallelIterator` agree with std's.

use crate::schedules::{on_every_length, on_every_schedule};
use crate::support::pools::pool;
use crate::support::property;
use nearfork::iter::Either::{Left, Right};
use nearfork::prelude::*;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{iter, thread};

#[track_caller]
fn assert_yields(items: impl ParallelIterator<Item = usize>, serial: impl Iterator<Item = usize>) {
    assert_eq!(items.collect::<Vec<_>>(), Vec::from_iter(serial));
}

#[test]
fn elementwise_adaptors_keep_order() {
    on_every_length(&|schedule, len| {
        let seen = AtomicUsize::new(0);
        let items =
            schedule.numbers(len).update(|n| *n *= 3).inspect(|_| _ = seen.fetch_add(1, Relaxed));
        let halve = |n: usize| n.is_multiple_of(2).then_some(n / 2);
        assert_yields(items.filter_map(halve), (0..len).map(|n| n * 3).filter_map(halve));
        assert_eq!(seen.into_inner(), len);
        let values = Vec::from_iter(0..len);
        let both = values.par_iter().cloned().zip(values.par_iter().copied());
        assert_yields(both.map(|(a, b)| a + b), (0..len).map(|n| n * 2));
    });
}

#[test]
fn with_values_need_not_be_sync() {
    on_every_length(&|schedule, len| {
        let (numbers, total) = (schedule.numbers(len), (0..len).sum::<usize>());
        let shifted = numbers.clone().map_with(Cell::new(4), |by, n| n + by.get());
        assert_yields(shifted.enumerate().map(|(index, n)| n - index), iter::repeat_n(4, len));
        let parts = numbers.clone().fold_with(Cell::new(0), |sum, n| Cell::new(sum.get() + n));
        assert_eq!(parts.map(Cell::into_inner).sum::<usize>(), total);
        let sum = AtomicUsize::new(0);
        numbers.for_each_with(Cell::new(&sum), |sum, n| _ = sum.get().fetch_add(n, Relaxed));
        assert_eq!(sum.into_inner(), total);
    });
}

#[test]
fn map_init_makes_tens_of_states_for_thousands_of_uneven_items() {
    for threads in [1, 2, 3] {
        let states = AtomicUsize::new(0);
        pool(threads).install(|| {
            let init = || states.fetch_add(1, Relaxed);
            (0..4000).into_par_iter().for_each_init(init, |_, n| {
                if n % 97 == 0 || (1000..1050).contains(&n) {
                    thread::sleep(Duration::from_micros(50));
                }
            });
        });
        let states = states.into_inner();
        assert!((1..100).contains(&states), "{states} states on {threads} threads");
    }
}

#[test]
fn flattening_keeps_order() {
    on_every_length(&|schedule, len| {
        let serial = || (0..len).flat_map(|n| 0..n % 4);
        assert_yields(schedule.numbers(len).flat_map(|n| schedule.numbers(n % 4)), serial());
        assert_yields(schedule.numbers(len).map(|n| 0..n % 4).flatten_iter(), serial());
        assert_yields(schedule.numbers(len).map(|n| 0..n % 4).flatten(), serial());
        let twice = |n: usize| [n, n + 1];
        assert_yields(schedule.numbers(len).flat_map_iter(twice), (0..len).flat_map(twice));
        // Inner iterators of unknown length are fed in stretches of 256.
        let unknown = |n: usize| (0..).take_while(move |k| *k < n % 5 * 128);
        assert_yields(schedule.numbers(len).flat_map_iter(unknown), (0..len).flat_map(unknown));
    });
}

#[test]
fn reductions_agree_with_std() {
    on_every_length(&|schedule, len| {
        let (numbers, key) = (schedule.numbers(len), |n: &usize| (n + 3) % 5);
        assert_eq!(numbers.clone().min_by_key(key), (0..len).min_by_key(key));
        assert_eq!(numbers.clone().max_by_key(key), (0..len).max_by_key(key));
        let factor = |n: usize| 1 + usize::from(n.is_multiple_of(9));
        assert_eq!(
            numbers.clone().map(factor).product::<usize>(),
            (0..len).map(factor).product::<usize>()
        );
        let parts = numbers.fold(Vec::new, |part, n| [part, vec![n]].concat());
        assert_eq!(parts.reduce_with(|a, b| [a, b].concat()), Some(Vec::from_iter(0..len)));
    });
}

#[test]
fn chain_keeps_order_whether_or_not_lengths_are_known() {
    on_every_length(&|schedule, len| {
        for other in [0, 1, 30] {
            let exact = schedule.numbers(len).chain(schedule.numbers(other)).chain(5..8);
            let serial = (0..len).chain(0..other).chain(5..8);
            assert_eq!(exact.opt_len(), Some(len + other + 3));
            assert_yields(exact.clone(), serial.clone());
            assert_yields(exact.with_max_len(3), serial);
            let inexact = schedule.numbers(len).filter(|n| n % 2 == 1).chain(0..other);
            assert_yields(inexact, (1..len).step_by(2).chain(0..other));
        }
    });
}

#[test]
fn intersperse_separates_only_between_items() {
    on_every_length(&|schedule, len| {
        let keep = |n: &usize| n % 16 > 12;
        let serial = |keep: fn(&usize) -> bool| {
            Vec::from_iter((0..len).filter(keep).flat_map(|n| [999, n]).skip(1))
        };
        let (all, some) = (serial(|_| true), serial(keep));
        let separated = schedule.numbers(len).intersperse(999);
        assert_eq!(separated.len(), all.len());
        assert_yields(separated.clone(), all.iter().copied());
        assert_yields(separated.with_max_len(3), all.into_iter());
        assert_yields(schedule.numbers(len).filter(keep).intersperse(999), some.into_iter());
    });
}

#[test]
fn either_is_the_iterator_it_holds() {
    on_every_length(&|schedule, len| {
        for (side, first) in
            [(Left(schedule.numbers(len)), 0), (Right((3..3 + len).into_par_iter()), 3)]
        {
            assert_yields(side.clone(), first..first + len);
            assert_yields(side.with_max_len(2), first..first + len);
        }
    });
}

#[test]
fn take_any_and_skip_any_keep_the_right_number_in_order() {
    on_every_length(&|schedule, len| {
        for count in [0, 1, 40, 200] {
            let taken: Vec<_> = schedule.numbers(len).take_any(count).collect();
            let kept: Vec<_> = schedule.numbers(len).skip_any(count).collect();
            assert_eq!((taken.len(), kept.len()), (count.min(len), len.saturating_sub(count)));
            assert!(taken.is_sorted_by(|a, b| a < b) && kept.is_sorted_by(|a, b| a < b));
        }
    });
}

#[test]
fn any_while_adaptors_turn_at_a_refused_item() {
    on_every_schedule(&|schedule| {
        for limit in [0, 50, 100] {
            let taken: Vec<_> = schedule.numbers(100).take_any_while(|n| *n < limit).collect();
            assert!(taken.is_sorted() && taken.iter().all(|n| *n < limit));
            assert!(limit < 100 || taken.len() == 100);
            let kept: Vec<_> = schedule.numbers(100).skip_any_while(|n| *n < limit).collect();
            assert!(kept.is_sorted() && kept.ends_with(&Vec::from_iter(limit..100)));
            assert!(limit < 100 || kept.is_empty());
        }
    });
}

#[test]
fn searches_of_arbitrary_nested_data_agree_with_std() {
    fn agrees(rows: Vec<Vec<u8>>, wanted: u8) {
        let hit = |cell: &(usize, usize, u8)| cell.2 % 16 == wanted % 16;
        let cell = |row: usize, column: usize| (row, column, rows[row][column]);
        let row = |row: usize| (0..rows[row].len()).map(move |column| cell(row, column));
        let serial = || (0..rows.len()).flat_map(row);
        on_every_schedule(&|schedule| {
            let cells = schedule.numbers(rows.len()).flat_map(|row| {
                schedule.numbers(rows[row].len()).map(move |column| cell(row, column))
            });
            assert_eq!(cells.clone().find_first(hit), serial().find(hit));
            assert_eq!(cells.clone().find_last(hit), serial().rfind(hit));
            assert_eq!(
                cells.find_any(hit).map(|cell| hit(&cell)),
                serial().find(hit).map(|_| true)
            );
        });
    }
    property::check(12, 14, agrees as fn(_, _));
}

#[test]
fn ordered_searches_see_through_folds_chains_and_separators() {
    on_every_schedule(&|schedule| {
        let stretches = schedule.numbers(60).fold(Vec::new, |part, n| [part, vec![n]].concat());
        let items = stretches.flatten().chain(60..70).intersperse(99);
        for step in [1, 7, 23, 64] {
            let hit = |n: &usize| *n != 99 && n % step == step - 1;
            assert_eq!(items.clone().find_first(hit), (0..70).find(hit));
            assert_eq!(items.clone().find_last(hit), (0..70).rfind(hit));
        }
        let third = |n: usize| (n % 3 == 1).then_some(n / 3);
        assert_eq!(schedule.numbers(60).find_map_first(third), Some(0));
        assert_eq!(schedule.numbers(60).find_map_last(third), Some(19));
    });
}
