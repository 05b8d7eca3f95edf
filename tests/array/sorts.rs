//! The sorts of one-dimensional arrays against those of std.

use crate::support::panics::{throw, thrown_by};
use crate::support::property::check;
use ndarray::{Array1, ArrayViewMut1, array, s};
use nearfork::prelude::*;

#[test]
fn a_view_of_any_step_is_sorted_and_its_gaps_are_kept() {
    fn property(numbers: Vec<i16>, step: u8) {
        let step = [1, -1, 2, -3][usize::from(step % 4)];
        let assert_as = |parallel: fn(ArrayViewMut1<'_, i16>), serial: fn(&mut [i16])| {
            let mut array = Array1::from(numbers.clone());
            let (mut expected, mut part) = (array.clone(), array.slice(s![..;step]).to_vec());
            serial(&mut part);
            expected.slice_mut(s![..;step]).assign(&Array1::from(part));
            parallel(array.slice_mut(s![..;step]));
            assert_eq!(array, expected);
        };
        let by_digit: fn(&mut [i16]) = |all| all.sort_by_key(|n| n % 10);
        let falling: fn(&mut [i16]) = |all| all.sort_by(|a, b| b.cmp(a));
        assert_as(|mut all| all.par_sort(), <[_]>::sort);
        assert_as(|mut all| all.par_sort_unstable(), <[_]>::sort);
        assert_as(|mut all| all.par_sort_by(|a, b| (a % 10).cmp(&(b % 10))), by_digit);
        assert_as(|mut all| all.par_sort_by_key(|n| n % 10), by_digit);
        assert_as(|mut all| all.par_sort_by_cached_key(|n| n % 10), by_digit);
        assert_as(|mut all| all.par_sort_unstable_by(|a, b| b.cmp(a)), falling);
        assert_as(|mut all| all.par_sort_unstable_by_key(|n| !n), falling);
    }
    check(100, 100, property as fn(Vec<i16>, u8));
}

#[test]
fn nan_is_sorted_to_the_end() {
    let mut readings = array![2.0, f32::NAN, -1.0];
    readings.par_sort_floats();
    assert!(readings.slice(s![..2]) == array![-1.0, 2.0] && readings[2].is_nan());
}

#[test]
fn a_panic_leaves_each_element_in_a_column() {
    let mut table = array![["b", "x"], ["c", "y"], ["a", "z"]].mapv(String::from);
    let before = table.clone();
    assert_eq!(thrown_by::<u8, _>(|| table.column_mut(0).par_sort_by(|_, _| throw(1_u8))), 1);
    assert_eq!(table, before);
}
