//! A *run*: adjacent blocks that share one accumulator. This holds one in progress, and forks it.

use super::{Position, Sink, Source, erased};
use crate::parcel::Parcel;

/// A sink and one accumulator of it.
///
/// Recursive code passes this by reference, and keeps a thief's result in a box. So its frames stay
/// small however large an accumulator is.
pub(crate) struct Run<'a, T, S: Sink<T>> {
    pub(super) sink: &'a S,
    /// `None` while the sink has it, and after a panic.
    pub(super) acc: Option<S::Acc>,
}

impl<'a, T, S: Sink<T>> Run<'a, T, S> {
    #[inline(always)]
    pub(crate) fn new(sink: &'a S, acc: S::Acc) -> Self {
        Self { sink, acc: Some(acc) }
    }

    #[inline]
    pub(crate) fn take(&mut self) -> S::Acc {
        let Some(acc) = self.acc.take() else { erased::gone() };
        acc
    }

    /// Whether the items from `at` on can be left alone.
    #[inline]
    pub(crate) fn is_over(&self, at: &Position<'_>) -> bool {
        at.is_abandoned() || self.sink.is_full(self.acc.as_ref(), at)
    }

    /// Lets `feed` give the items of `at` to the sink. Only this frame holds copies of the
    /// accumulator.
    #[inline(never)]
    pub(crate) fn advance(&mut self, at: &Position<'_>, feed: impl FnOnce(&S, S::Acc) -> S::Acc) {
        let guard = at.signals.enter();
        self.acc = Some(feed(self.sink, self.take()));
        guard.leave();
    }

    /// Takes a source out of its slot, and feeds it to the sink.
    pub(crate) fn feed(&mut self, source: &mut Option<impl Source<T>>, at: &Position<'_>) {
        if let Some(source) = source.take() {
            self.advance(at, |sink, acc| source.feed_to(sink, acc, at));
        }
    }

    /// Runs `left` while `right`, which lies at `right_at`, is on offer to thieves.
    ///
    /// A thief calls `steal` with a run of its own, which is then appended to this one. If nobody
    /// came, `right` is still there.
    #[inline(always)]
    pub(crate) fn fork<'p, R: Send>(
        &mut self,
        mut left: impl FnMut(&mut Self),
        right: &mut Option<R>,
        right_at: impl Fn() -> Position<'p> + Copy + Send,
        steal: impl Fn(&mut Self, &mut Option<R>) + Send,
    ) {
        let (sink, mut stolen) = (self.sink, None::<Parcel<Option<_>>>);
        let (this, slot) = (&mut *self, &mut stolen);
        let first = &mut move |wanted| if wanted { left(this) } else { this.acc = None };
        erased::fork(first, &mut move |wanted| {
            if wanted {
                let out = slot.insert(Parcel::default());
                Self::apart(sink, &right_at(), out, &mut |run| steal(run, right));
            } else {
                *slot = None;
            }
            *right = None;
        });
        if let Some(out) = &mut stolen {
            self.append(out, &right_at());
        }
    }

    /// Runs `body` with an accumulator of its own, and appends that, as if a thief had come.
    #[inline]
    pub(crate) fn separately(&mut self, at: &Position<'_>, body: &mut dyn FnMut(&mut Self)) {
        let mut out = None;
        Self::apart(self.sink, at, &mut out, body);
        self.append(&mut out, at);
    }

    /// Makes the whole run for `at`, and leaves its result in `out`.
    #[inline(never)]
    fn apart(
        sink: &'a S,
        at: &Position<'_>,
        out: &mut Option<S::Out>,
        body: &mut dyn FnMut(&mut Self),
    ) {
        let guard = at.signals.enter();
        let mut run = Self::start(sink, at);
        body(&mut run);
        run.finish(at, out);
        guard.leave();
    }

    /// This and `finish` keep an unoptimised build's copies out of a frame that recurs.
    #[inline]
    pub(super) fn start(sink: &'a S, at: &Position<'_>) -> Self {
        Self { sink, acc: Some(sink.start(at)) }
    }

    #[inline]
    pub(super) fn finish(&mut self, at: &Position<'_>, out: &mut Option<S::Out>) {
        *out = Some(self.sink.finish(self.take(), at));
    }

    /// Takes in the result of the run that covered `at`.
    #[inline(never)]
    pub(crate) fn append(&mut self, out: &mut Option<S::Out>, at: &Position<'_>) {
        let guard = at.signals.enter();
        let Some(out) = out.take() else { erased::gone() };
        self.acc = Some(self.sink.append(self.take(), out, at));
        guard.leave();
    }
}
