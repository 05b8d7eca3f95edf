//! Input that can be cut only at certain places, such as after a separator.
//!
//! The engine's driver cuts at a count of bytes or elements, its *units*, and knows nothing of
//! those places. So a cut searches forward for the next such place, and both parts remember how far
//! it looked. No unit is searched twice, however rare the places are.

use crate::iter::engine::{Policy, Portion, Portions, Position, Sink, Source};
use std::ops::Range;

/// A borrowed slice or string.
pub(super) trait Sequence: Default + Send {
    fn units(&self) -> usize;

    fn cut(self, at: usize) -> (Self, Self);
}

macro_rules! sequences {
    ($([$($generics:tt)*] $type:ty, $split:path;)*) => {$(
        impl<$($generics)*> Sequence for $type {
            #[inline]
            fn units(&self) -> usize {
                self.len()
            }

            #[inline]
            fn cut(self, at: usize) -> (Self, Self) {
                $split(self, at)
            }
        }
    )*};
}

type Slice<T> = [T];

sequences! {
    [T: Sync] &[T], Slice::split_at;
    [T: Send] &mut [T], Slice::split_at_mut;
    [] &str, str::split_at;
}

/// A stretch of the input that holds whole items.
#[derive(Default)]
pub(super) struct Block<S> {
    pub(super) input: S,
    /// Where it starts in the whole input.
    pub(super) offset: usize,
    /// Whether the whole input ends with it. Any other block is empty or ends at a cut.
    pub(super) is_last: bool,
    /// The input from this index on has been searched. It holds no delimiter except the one that
    /// ends the block.
    pub(super) unsearched: usize,
}

/// Feeds a sink with the `items` of each block of `input`.
///
/// `find_cut` returns the end of the first delimiter that starts within a non-empty range.
#[inline]
pub(super) fn drive_delimited<Q: Sequence, I: Iterator, S: Sink<I::Item>>(
    input: Q,
    find_cut: impl Fn(&Q, Range<usize>) -> Option<usize> + Sync,
    items: impl Fn(Block<Q>) -> I + Sync,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let len = input.units();
    let block = Block { input, offset: 0, is_last: true, unsearched: len };
    let portion = Delimited { block, lead: 0, rules: &(find_cut, items) };
    Portions { portion, len, policy: Policy::ADAPTIVE }.feed_to(sink, acc, at)
}

struct Delimited<'a, Q, C, F> {
    block: Block<Q>,
    /// How many of the driver's units come before the block. They went to an item on the left.
    lead: usize,
    rules: &'a (C, F),
}

impl<Q: Sequence, I: Iterator, C, F> Portion for Delimited<'_, Q, C, F>
where
    C: Fn(&Q, Range<usize>) -> Option<usize> + Sync,
    F: Fn(Block<Q>) -> I + Sync,
{
    type Item = I::Item;
    type State = ();

    fn divide(self, units: usize) -> (Self, Option<Self>) {
        let Self { block, lead, rules } = self;
        let part = |block, lead| Self { block, lead, rules };
        let nothing = part(Block::default(), 0);
        if units <= lead {
            return (nothing, Some(part(block, lead - units)));
        }
        let Block { input, offset, is_last, unsearched } = block;
        let wanted = units - lead;
        let from = unsearched.min(wanted - 1);
        let cut = if from < unsearched { (rules.0)(&input, from..unsearched) } else { None };
        let Some(cut) = cut else {
            return (part(Block { input, offset, is_last, unsearched: from }, lead), Some(nothing));
        };
        let (left, right) = input.cut(cut);
        let left = Block { input: left, offset, is_last: false, unsearched: from };
        let unsearched = unsearched.saturating_sub(cut);
        let right = Block { input: right, offset: offset + cut, is_last, unsearched };
        (part(left, lead), Some(part(right, cut - wanted)))
    }

    #[inline]
    fn feed<S: Sink<I::Item>>(
        self,
        (): &mut (),
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        sink.feed(acc, (self.rules.1)(self.block), at)
    }
}
