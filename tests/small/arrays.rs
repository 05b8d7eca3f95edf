//! Borrows of the elements and lanes of strided views.

use crate::{Signal, on_threads};
use ndarray::{Array2, Axis, array, s};
use nearfork::prelude::*;

fn table() -> Array2<usize> {
    array![[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
}

#[test]
fn elements_are_borrowed_once_under_any_strides() {
    on_threads(2, || {
        let (mut table, signal) = (table(), Signal::default());
        let mut view = table.slice_mut(s![..;-1, 1..;2]);
        assert_eq!(view.par_elements().copied().collect::<Vec<_>>(), [9, 11, 5, 7, 1, 3]);
        assert_eq!(view.t().par_map(|&n| Box::new(n)), view.t().mapv(Box::new));
        // All the borrows are alive at once.
        let borrows = view.par_elements_mut().enumerate();
        let borrows: Vec<_> = borrows.inspect(|it| signal.force_steal(it.0, 6)).collect();
        borrows.into_iter().for_each(|(index, element)| *element = 20 + index);
        view.par_map_in_place(|element| *element += 10);
        assert_eq!(table, array![[0, 34, 2, 35], [4, 32, 6, 33], [8, 30, 10, 31]]);
    });
}

#[test]
fn lanes_that_interleave_are_written_by_two_threads() {
    on_threads(2, || {
        let (mut table, signal) = (table(), Signal::default());
        let mut view = table.slice_mut(s![..;-1, ..]);
        view.par_lanes_mut(Axis(0)).enumerate().for_each(|(index, mut column)| {
            signal.force_steal(index, 4);
            column[0] = index;
        });
        view.par_axis_iter_mut(Axis(1)).for_each(|mut column| column[1] = 0);
        view.par_axis_chunks_mut(Axis(1), 3).for_each(|mut chunk| chunk[[2, 0]] = 9);
        let rows: Vec<_> = view.par_rows().rev().map(|row| row.to_vec()).collect();
        assert_eq!(rows, [[9, 1, 2, 9], [0; 4], [0, 1, 2, 3]]);
    });
}

#[test]
fn empty_and_broadcast_views_stay_in_bounds() {
    on_threads(2, || {
        let mut empty = Array2::<usize>::zeros((3, 0));
        assert_eq!(empty.par_rows_mut().map(|row| row.len()).collect::<Vec<_>>(), [0; 3]);
        assert_eq!(table().slice(s![..;-1, 2..2]).par_elements().count(), 0);
        assert_eq!(array![1, 2].broadcast((3, 2)).unwrap().par_elements().sum::<i32>(), 9);
    });
}
