//! `Portion`: any input that the driver can cut, by index or not.

use super::{Piece, Position, Sink, then_drop};

/// Input whose size is counted in any units: items, the bytes of a string, or halvings.
pub(crate) trait Portion: Send + Sized {
    type Item;
    type State: Default;

    /// Whether its units are halvings, whose number a thief may raise.
    const HALVED: bool = false;

    /// The items that start in the first `units` units, and the rest unless it cannot be divided.
    fn divide(self, units: usize) -> (Self, Option<Self>);

    /// Feeds the items to a sink, as the block `at`.
    fn feed<S: Sink<Self::Item>>(
        self,
        state: &mut Self::State,
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc;
}

impl<P: Piece> Portion for P {
    type Item = P::Item;
    type State = P::State;

    #[inline]
    fn divide(self, units: usize) -> (Self, Option<Self>) {
        let (left, right) = self.split_at(units);
        (left, Some(right))
    }

    #[inline]
    fn feed<S: Sink<P::Item>>(
        self,
        state: &mut P::State,
        sink: &S,
        acc: S::Acc,
        at: &Position<'_>,
    ) -> S::Acc {
        // A constant, so that only one of the two ways is compiled.
        if const { P::HAS_SEAMS } {
            pour_by_seams(self, state, sink, acc, at)
        } else {
            self.pour(state, sink, acc, at)
        }
    }
}

/// Feeds a piece in parts that end at its seams. Between those, a zip of arrays is one of slices.
#[inline]
fn pour_by_seams<P: Piece, S: Sink<P::Item>>(
    mut rest: P,
    state: &mut P::State,
    sink: &S,
    mut acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    let mut done = 0;
    loop {
        // A sum is rounded where a part ends, which in a fixed loop only the length may decide.
        let seam = rest.seam().filter(|_| !at.is_fixed());
        let len = seam.unwrap_or(usize::MAX).min(at.len - done);
        let front;
        (front, rest) = rest.split_at(len);
        acc = match seam {
            Some(_) => sink.feed(acc, front.seamless(state), &at.part(done, len)),
            None => front.pour(state, sink, acc, &at.part(done, len)),
        };
        done += len;
        if done == at.len || sink.is_full(Some(&acc), &at.part(done, at.len - done)) {
            return then_drop(acc, rest);
        }
    }
}
