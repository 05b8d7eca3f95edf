//! The array iterators: contiguous data against a slice, strided data against ndarray's rayon.

use std::{cell::RefCell, hint::black_box};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip, s};
use peers::{Bench, Row, Target, timed};

/// Reads the second array, may change the first, and returns a number to check.
type Work = fn(ArrayViewMut2<'_, u32>, ArrayView2<'_, u32>) -> u32;

/// The part of an array that a row works on.
type Cut = fn(ArrayViewMut2<'_, u32>) -> ArrayViewMut2<'_, u32>;

const WHOLE: Cut = |all| all;
const TRANSPOSED: Cut = |all| all.reversed_axes();
#[allow(clippy::reversed_empty_ranges, reason = "ndarray counts negative indices from the end")]
const INTERIOR: Cut = |all| all.slice_move(s![1..-1, 1..-1]);
const ALTERNATE: Cut = |all| all.slice_move(s![.., ..;2]);
const NARROW: Cut = |all| {
    let shape = (all.len() / 4, 4);
    all.into_shape_with_order(shape).expect("it is contiguous").slice_move(s![.., ..3])
};

fn change(n: &u32) -> u32 {
    (n ^ n >> 3) & 0xff
}

fn last(array: Array2<u32>) -> u32 {
    *black_box(&array).last().expect("it is not empty")
}

mod ours {
    use super::*;
    use nearfork::prelude::*;

    pub const SUM: Work = |_, from| from.par_elements().sum();
    pub const MAP: Work = |_, from| last(from.par_map(change));
    pub const UPDATE: Work = |mut to, _| {
        to.par_map_in_place(|n| *n = change(n));
        0
    };
    pub const ZIP: Work = |mut to, from| {
        to.par_elements_mut().zip(from.par_elements()).for_each(|(to, from)| *to += from);
        0
    };
    pub const ZIP_ROWS: Work = |mut to, from| {
        to.par_rows_mut().zip(from.par_rows()).for_each(|(mut to, from)| to += &from);
        0
    };
    pub const ROWS: Work = |_, from| from.par_rows().map(|row| row[0] ^ row[2]).sum();
}

mod slices {
    use super::*;
    use nearfork::prelude::*;

    fn flat(view: ArrayView2<'_, u32>) -> &[u32] {
        view.to_slice_memory_order().expect("it is contiguous")
    }

    fn flat_mut(view: ArrayViewMut2<'_, u32>) -> &mut [u32] {
        view.into_slice_memory_order().expect("it is contiguous")
    }

    pub const SUM: Work = |_, from| flat(from).par_iter().sum();
    pub const MAP: Work = |_, from| {
        let mapped: Vec<_> = flat(from).par_iter().map(change).collect();
        black_box(&mapped)[mapped.len() - 1]
    };
    pub const UPDATE: Work = |to, _| {
        flat_mut(to).par_iter_mut().for_each(|n| *n = change(n));
        0
    };
    pub const ZIP: Work = |to, from| {
        flat_mut(to).par_iter_mut().zip(flat(from)).for_each(|(to, from)| *to += from);
        0
    };
}

mod theirs {
    use super::*;
    use ndarray::parallel::prelude::*;

    pub const SUM: Work = |_, from| from.into_par_iter().sum();
    pub const MAP: Work = |_, from| last(Zip::from(from).par_map_collect(change));
    pub const UPDATE: Work = |mut to, _| {
        to.par_map_inplace(|n| *n = change(n));
        0
    };
    pub const ZIP: Work = |to, from| {
        Zip::from(to).and(from).par_for_each(|to, from| *to += from);
        0
    };
    pub const ROWS: Work =
        |_, from| from.axis_iter(Axis(0)).into_par_iter().map(|row| row[0] ^ row[2]).sum();
}

pub fn run(bench: &Bench) {
    let (slice, rayon) = ("slice", "ndarray's rayon");
    let rows = [
        ("sum, contiguous", WHOLE, ours::SUM, slice, slices::SUM),
        ("zip, contiguous", WHOLE, ours::ZIP, slice, slices::ZIP),
        ("map, transposed", TRANSPOSED, ours::MAP, slice, slices::MAP),
        ("map in place, transposed", TRANSPOSED, ours::UPDATE, slice, slices::UPDATE),
        ("sum, every other column", ALTERNATE, ours::SUM, rayon, theirs::SUM),
        ("map, interior", INTERIOR, ours::MAP, rayon, theirs::MAP),
        ("map in place, interior", INTERIOR, ours::UPDATE, rayon, theirs::UPDATE),
        ("map in place, 3 of 4 columns", NARROW, ours::UPDATE, rayon, theirs::UPDATE),
        ("zip, interior", INTERIOR, ours::ZIP, rayon, theirs::ZIP),
        ("zip by rows, interior", INTERIOR, ours::ZIP_ROWS, rayon, theirs::ZIP),
        ("rows of 3", NARROW, ours::ROWS, rayon, theirs::ROWS),
    ];
    for side in [500, 2000] {
        let numbers = Array2::from_shape_fn((side, side), |(i, j)| (i * 31 + j) as u32 % 251);
        let arrays = RefCell::new((numbers.clone(), numbers.clone()));
        let runs = 20_000_000 / numbers.len();
        for (name, cut, ours, peer_name, peer) in rows {
            let name = format!("iterators: {name}, {side} x {side}");
            if !bench.wants(&name) {
                continue;
            }
            let repeat = |work: Work| {
                let (to, from) = &mut *arrays.borrow_mut();
                to.assign(&numbers);
                let mut once = || work(cut(to.view_mut()), cut(from.view_mut()).view());
                let first = once();
                let (total, time) =
                    timed(|| (0..runs).fold(first, |sum, _| sum.wrapping_add(once())));
                ((total, to.fold(0, |sum: u32, n| sum.rotate_left(1) ^ n)), time / runs as f64)
            };
            let (expected, _) = repeat(peer);
            let turn = |work| {
                let (result, time) = repeat(work);
                assert_eq!(result, expected, "a contender gave a wrong result");
                time
            };
            let [ours, peer] = bench.compare([&mut || turn(ours), &mut || turn(peer)]);
            bench.print(Row::new(&name, &ours, peer_name, &peer, Target::NotSlower));
        }
    }
}
