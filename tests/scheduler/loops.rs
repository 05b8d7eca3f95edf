//! Random parallel loops give what the serial loop gives, however they are split.

use crate::harness::*;
use crate::support::drops::Drops;
use crate::support::property::check;
use nearfork::prelude::*;
use quickcheck::Testable;

fn holds(property: impl Testable) {
    check(20, 200, property);
}

/// Stalls on a few values, so that thieves split the loop at places that depend on the input.
fn uneven(value: u8) -> u64 {
    if value % 64 == 21 {
        dawdle();
    }
    value.into()
}

fn concatenated<T>(mut left: Vec<T>, mut right: Vec<T>) -> Vec<T> {
    left.append(&mut right);
    left
}

#[test]
fn a_range_yields_each_number_once_and_in_order() {
    fn property(start: i16, length: u8) {
        let range = i64::from(start)..i64::from(start) + i64::from(length);
        let stall = |n: i64| n + uneven(n as u8) as i64;
        let parallel = || range.clone().into_par_iter().map(stall);
        let serial: Vec<_> = range.clone().map(stall).collect();
        assert_eq!(parallel().collect::<Vec<_>>(), serial);
        assert_eq!(parallel().sum::<i64>(), serial.iter().sum::<i64>());
    }
    everywhere(|_| holds(property as fn(_, _)));
}

#[test]
fn map_filter_and_flat_map_keep_order() {
    fn property(values: Vec<u8>) {
        let keep = |value: &u64| !value.is_multiple_of(3);
        let expand = |value: u64| value..value + value % 4;
        let parallel = values.par_iter().map(|&value| uneven(value));
        let serial = values.iter().map(|&value| u64::from(value));
        assert_eq!(
            parallel.filter(keep).flat_map(expand).collect::<Vec<_>>(),
            serial.filter(keep).flat_map(expand).collect::<Vec<_>>()
        );
    }
    everywhere(|_| holds(property as fn(_)));
}

#[test]
fn zip_and_enumerate_pair_the_right_items() {
    fn property(left: Vec<u8>, right: Vec<i32>) {
        let pairs = left.par_iter().map(|&value| uneven(value)).zip(&right);
        let expected = left.iter().map(|&value| u64::from(value)).zip(&right);
        assert_eq!(pairs.enumerate().collect::<Vec<_>>(), expected.enumerate().collect::<Vec<_>>());
    }
    everywhere(|_| holds(property as fn(_, _)));
}

#[test]
fn fold_and_reduce_need_no_commutativity_at_any_length_limits() {
    fn property(values: Vec<u8>, min: u8, max: u8) {
        let (min, max) = (usize::from(min % 16) + 1, usize::from(max % 32) + 1);
        let runs = values.par_iter().with_min_len(min).with_max_len(max);
        let runs = runs.fold(Vec::new, |run, &value| concatenated(run, vec![uneven(value) as u8]));
        assert_eq!(runs.reduce(Vec::new, concatenated), values);
    }
    everywhere(|_| holds(property as fn(_, _, _)));
}

#[test]
fn min_max_and_find_first_pick_the_serial_loops_item() {
    fn property(values: Vec<u8>, threshold: u8) {
        let parallel = || values.par_iter().map(|&value| uneven(value)).enumerate();
        let serial = || values.iter().map(|&value| u64::from(value)).enumerate();
        let by_value = |(index, value)| (value, index);
        assert_eq!(parallel().map(by_value).min(), serial().map(by_value).min());
        assert_eq!(parallel().map(by_value).max(), serial().map(by_value).max());
        let matches = |&(_, value): &(usize, u64)| value > threshold.into();
        assert_eq!(parallel().find_first(matches), serial().find(matches));
    }
    everywhere(|_| holds(property as fn(_, _)));
}

#[test]
fn chunks_and_mutable_slices_cover_every_element_once() {
    fn property(values: Vec<u8>, size: u8) {
        let size = usize::from(size % 9) + 1;
        let chunks: Vec<_> = values.par_chunks(size).collect();
        assert_eq!(chunks, values.chunks(size).collect::<Vec<_>>());

        let flip = |value: &mut u8| *value = !(uneven(*value) as u8);
        let (mut parallel, mut serial) = (values.clone(), values);
        parallel.par_iter_mut().for_each(flip);
        parallel.par_chunks_mut(size).for_each(<[u8]>::reverse);
        serial.iter_mut().for_each(flip);
        serial.chunks_mut(size).for_each(<[u8]>::reverse);
        assert_eq!(parallel, serial);
    }
    everywhere(|_| holds(property as fn(_, _)));
}

#[test]
fn a_map_init_state_sees_its_items_in_order_and_is_dropped() {
    fn property(values: Vec<u8>) {
        let drops = Drops::default();
        let items = values.par_iter().enumerate();
        let mapped = items.map_init(
            || drops.track(None),
            |previous, (index, &value)| {
                assert!(previous.value.replace(index) < Some(index));
                uneven(value) as u8
            },
        );
        assert_eq!(mapped.collect::<Vec<_>>(), values);
        drops.assert_balanced();
    }
    everywhere(|_| holds(property as fn(_)));
}

#[test]
fn an_owned_vec_drops_each_element_once_even_when_the_loop_stops_early() {
    fn property(values: Vec<u8>, threshold: u8) {
        let drops = Drops::default();
        let owned: Vec<_> = values.iter().map(|&value| drops.track(value)).collect();
        let matches = |value| uneven(value) > threshold.into();
        let found = owned.into_par_iter().find_first(|item| matches(item.value));
        let found = found.map(|item| item.value);
        assert_eq!(found, values.into_iter().find(|&value| matches(value)));
        drops.assert_balanced();
    }
    everywhere(|_| holds(property as fn(_, _)));
}
