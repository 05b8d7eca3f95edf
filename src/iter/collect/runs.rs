//! Collecting an unknown number of items: one buffer for each run.

use crate::iter::engine::{Position, Sink};

pub(super) struct Runs;

impl<T: Send> Sink<T> for Runs {
    /// The closed buffers, and the one being filled.
    type Acc = (Vec<Vec<T>>, Vec<T>);
    type Out = Vec<Vec<T>>;

    fn start(&self, _: &Position<'_>) -> Self::Acc {
        (Vec::new(), Vec::new())
    }

    #[inline]
    fn feed(
        &self,
        mut acc: Self::Acc,
        items: impl Iterator<Item = T>,
        _: &Position<'_>,
    ) -> Self::Acc {
        acc.1.extend(items);
        acc
    }

    fn finish(&self, (mut closed, open): Self::Acc, _: &Position<'_>) -> Self::Out {
        if !open.is_empty() {
            closed.push(open);
        }
        closed
    }

    fn append(&self, acc: Self::Acc, mut right: Self::Out, at: &Position<'_>) -> Self::Acc {
        let mut closed = self.finish(acc, at);
        closed.append(&mut right);
        (closed, Vec::new())
    }
}

/// Moves the buffers' items to the end of `all`, reusing the first buffer if `all` has none.
pub(super) fn concatenate<T>(all: &mut Vec<T>, buffers: Vec<Vec<T>>) {
    let mut buffers = buffers.into_iter();
    if all.capacity() == 0 {
        *all = buffers.next().unwrap_or_default();
    }
    all.reserve_exact(buffers.as_slice().iter().map(Vec::len).sum());
    buffers.for_each(|mut buffer| all.append(&mut buffer));
}
