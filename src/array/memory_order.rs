//! Reordering and reversing an array's axes so that its logical order runs forwards through memory,
//! and undoing that.

use ndarray::{ArrayBase, Axis, Dimension, RawData};
use std::cmp::Reverse;

/// How an array was turned.
pub(super) struct Turn<D> {
    /// Where each of the original axes has gone.
    places: D,
    /// One for each original axis that ran backwards.
    inverted: D,
}

impl<D: Dimension> Turn<D> {
    pub(super) fn to_memory_order<S: RawData>(
        mut array: ArrayBase<S, D>,
    ) -> (ArrayBase<S, D>, Self) {
        let ndim = array.ndim();
        let [mut axes, mut places, mut inverted] = [(); 3].map(|()| D::zeros(ndim));
        for axis in 0..ndim {
            if array.strides()[axis] < 0 {
                array.invert_axis(Axis(axis));
                inverted[axis] = 1;
            }
            places[axis] = place(array.strides(), axis);
            axes[places[axis]] = axis;
        }
        (array.permuted_axes(axes), Self { places, inverted })
    }

    pub(super) fn undo<S: RawData>(self, array: ArrayBase<S, D>) -> ArrayBase<S, D> {
        let mut array = array.permuted_axes(self.places);
        for axis in (0..array.ndim()).filter(|&axis| self.inverted[axis] == 1) {
            array.invert_axis(Axis(axis));
        }
        array
    }
}

/// How many axes lie outside `axis`. Broadcast ones come first, which leaves real lanes innermost.
fn place(strides: &[isize], axis: usize) -> usize {
    let key = |axis: usize| (strides[axis] != 0, Reverse(strides[axis].unsigned_abs()), axis);
    (0..strides.len()).filter(|&other| key(other) < key(axis)).count()
}
