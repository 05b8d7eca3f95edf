//! ndarray's `Zip` as a parallel iterator.
//!
//! A `Zip` hides its producers and its shape, but it can be halved along its outermost axis and
//! folded. So the parallel loop halves it, and runs ndarray's own serial loop on each part.

use crate::iter::ParallelIterator;
use crate::iter::plumbing::{Folder, UnindexedConsumer, UnindexedProducer, bridge_unindexed};
use ndarray::{Dimension, FoldWhile, NdProducer, Zip};

/// Runs any [`Zip`] in parallel, as an iterator of tuples with one item from each producer.
///
/// It needs neither ndarray's `rayon` feature nor a patch. The items come in the order of the serial
/// `Zip`: column-major if most of the producers are, and otherwise row-major.
///
/// # Examples
///
/// ```
/// use ndarray::{Zip, array};
/// use nearfork::{array::par_zip, prelude::*};
///
/// let (mut prices, rates) = (array![[1.0, 2.0], [3.0, 4.0]], array![10.0, 100.0]);
/// par_zip(Zip::from(&mut prices).and_broadcast(&rates)).for_each(|(price, rate)| *price *= rate);
/// assert_eq!(prices, array![[10.0, 200.0], [30.0, 400.0]]);
///
/// let dear = par_zip(Zip::indexed(&prices)).find_first(|(_, price)| **price > 300.0);
/// assert_eq!(dear, Some(((1, 1), &400.0)));
/// ```
///
/// # Panics
/// `Zip::and` and `Zip::and_broadcast` panic if the shapes do not match, and name both. In a release
/// build ndarray leaves the shapes out of the message of `and`.
#[inline]
pub fn par_zip<Parts, D>(zip: Zip<Parts, D>) -> ParZip<Parts, D> {
    ParZip { zip }
}

/// The iterator of [`par_zip`].
///
/// With up to five producers, it can also put its results into an array:
///
/// ```
/// use ndarray::{Zip, array};
/// use nearfork::array::par_zip;
///
/// let mut heights = array![[1, 4, 9], [16, 25, 36]];
/// let slopes = par_zip(Zip::from(heights.windows((1, 2)))).map_collect(|(w,)| w[[0, 1]] - w[[0, 0]]);
/// assert_eq!(slopes, array![[3, 5], [9, 11]]);
///
/// par_zip(Zip::from(slopes.rows())).map_assign_into(heights.column_mut(0), |(row,)| row.sum());
/// assert_eq!(heights.column(0), array![8, 20]);
/// ```
#[derive(Clone, Debug)]
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct ParZip<Parts, D> {
    pub(super) zip: Zip<Parts, D>,
}

/// A part of a loop.
struct Half<Parts, D>(Zip<Parts, D>);

macro_rules! iterator {
    ($($P:ident $item:ident),+) => {
        impl<D: Dimension, $($P),+> ParallelIterator for ParZip<($($P,)+), D>
        where
            $($P: NdProducer<Dim = D, Item: Send> + Send,)+
        {
            type Item = ($($P::Item,)+);

            #[inline]
            fn drive_unindexed<C: UnindexedConsumer<Self::Item>>(self, consumer: C) -> C::Result {
                bridge_unindexed(Half(self.zip), consumer)
            }
        }

        impl<D: Dimension, $($P),+> UnindexedProducer for Half<($($P,)+), D>
        where
            $($P: NdProducer<Dim = D, Item: Send> + Send,)+
        {
            type Item = ($($P::Item,)+);

            #[inline]
            fn split(self) -> (Self, Option<Self>) {
                if self.0.size() < 2 {
                    return (self, None);
                }
                let (left, right) = self.0.split();
                (Self(left), Some(Self(right)))
            }

            #[inline]
            fn fold_with<F: Folder<Self::Item>>(self, folder: F) -> F {
                // ndarray would step through the other axes of an empty one.
                if self.0.size() == 0 || folder.full() {
                    return folder;
                }
                let step = |folder: F, $($item),+| match folder.consume(($($item,)+)) {
                    folder if folder.full() => FoldWhile::Done(folder),
                    folder => FoldWhile::Continue(folder),
                };
                self.0.fold_while(folder, step).into_inner()
            }
        }
    };
}

iterator!(P1 a);
iterator!(P1 a, P2 b);
iterator!(P1 a, P2 b, P3 c);
iterator!(P1 a, P2 b, P3 c, P4 d);
iterator!(P1 a, P2 b, P3 c, P4 d, P5 e);
iterator!(P1 a, P2 b, P3 c, P4 d, P5 e, P6 f);
