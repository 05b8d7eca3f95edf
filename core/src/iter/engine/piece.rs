//! Divisible input.

/// Input with one item at each index. Dropping it drops the items that it still owns.
pub trait Piece: Send + Sized {
    type Item;
    /// What one thread keeps from block to block, such as the state of `map_init`.
    type State: Default;

    /// Whether [`Self::seam`] is worth asking.
    const HAS_SEAMS: bool = false;

    /// How many items lie before a seam: a place, such as the end of an array's lane, that a loop
    /// is faster for not crossing. It is never zero, and may exceed the length.
    #[inline]
    fn seam(&self) -> usize {
        usize::MAX
    }

    /// The items before `index` and the rest. `index` is at most the length.
    fn split_at(self, index: usize) -> (Self, Self);

    fn items(
        self,
        state: &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = Self::Item> + ExactSizeIterator;
}

/// Input whose size is counted in units other than items, such as the bytes of a string.
pub trait Portion: Send + Sized {
    type Item;
    type State: Default;

    /// Whether [`Self::units_to_seam`] is worth asking.
    const SEAMS: bool = false;

    /// See [`Piece::seam`].
    #[inline]
    fn units_to_seam(&self) -> usize {
        usize::MAX
    }

    /// The items that start in the first `units` units, and the rest.
    fn divide(self, units: usize) -> (Self, Self);

    fn into_block(self, state: &mut Self::State) -> impl Iterator<Item = Self::Item>;
}

impl<P: Piece> Portion for P {
    type Item = P::Item;
    type State = P::State;

    const SEAMS: bool = P::HAS_SEAMS;

    #[inline]
    fn units_to_seam(&self) -> usize {
        self.seam()
    }

    #[inline]
    fn divide(self, units: usize) -> (Self, Self) {
        self.split_at(units)
    }

    #[inline]
    fn into_block(self, state: &mut Self::State) -> impl Iterator<Item = Self::Item> {
        self.items(state)
    }
}

/// The `ParallelIterator` methods of a type that is indexed whenever it is an iterator at all.
macro_rules! driven_as_piece {
    () => {
        #[inline]
        fn drive<Snk: $crate::iter::engine::Sink<Self::Item>>(
            self,
            sink: &Snk,
            acc: Snk::Acc,
            at: &$crate::iter::engine::Position<'_>,
        ) -> Snk::Acc {
            $crate::iter::engine::drive_indexed(self, sink, acc, at)
        }

        #[inline]
        fn opt_len(&self) -> Option<usize> {
            Some($crate::iter::IndexedParallelIterator::len(self))
        }
    };
}
pub(crate) use driven_as_piece;
