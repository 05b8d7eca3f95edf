//! Wraps another crate's unindexed consumer as a `Sink`, so that the engine can feed it.
//!
//! A run takes all its blocks in one folder, and nobody knows beforehand where runs will start. So
//! each folder leaves a spare consumer behind it, for the items up to the next folder. A new folder
//! is split off the spare to its left, which keeps all of them in the order of the items.

use super::{Folder, Reducer, UnindexedConsumer};
use crate::iter::engine::{self, Position, Sink, Source, then_drop};
use std::collections::BTreeMap;
use std::mem::replace;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs a loop whose length is unknown into a consumer.
pub(crate) fn feed_consumer<T, C: UnindexedConsumer<T>>(
    source: impl Source<T>,
    consumer: C,
) -> C::Result {
    let sink = ConsumerSink(Mutex::new(BTreeMap::from([(Path::new(), consumer)])));
    match engine::run(source, &sink) {
        Some((result, _)) => result,
        None => sink.spares().pop_first().expect(FIRST_SPARE).1.into_folder().complete(),
    }
}

const FIRST_SPARE: &str = "the spare for the empty path is never removed";

type Path = Vec<usize>;

/// The spare consumers, by the position of the folder that each follows.
struct ConsumerSink<C>(Mutex<BTreeMap<Path, C>>);

impl<C> ConsumerSink<C> {
    fn spares(&self) -> MutexGuard<'_, BTreeMap<Path, C>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens a folder, and notes its position in `path`.
    #[cold]
    fn open<T>(&self, at: Position<'_>, path: &mut Path) -> C::Folder
    where
        C: UnindexedConsumer<T>,
    {
        *path = at.path();
        let mut spares = self.spares();
        let (_, spare) = spares.range_mut::<Path, _>(..=&*path).next_back().expect(FIRST_SPARE);
        let after = replace(spare, spare.split_off_left());
        let own = after.split_off_left();
        spares.insert(path.clone(), after);
        drop(spares);
        own.into_folder()
    }

    #[cold]
    fn spare_is_full<T>(&self, at: Position<'_>) -> bool
    where
        C: UnindexedConsumer<T>,
    {
        self.spares().range(..=at.path()).next_back().is_some_and(|(_, spare)| spare.full())
    }

    /// Joins adjacent results. No folder can start between them, so the left one's spare goes.
    fn join<T>(&self, left: Closed<C::Result>, right: Closed<C::Result>) -> Closed<C::Result>
    where
        C: UnindexedConsumer<T>,
    {
        match (left, right) {
            (Some((left, left_path)), Some((right, path))) => {
                let mut spares = self.spares();
                let between = spares.range::<Path, _>(..=&left_path).next_back();
                let reducer = between.expect(FIRST_SPARE).1.to_reducer();
                if left_path != path {
                    spares.remove(&left_path);
                }
                drop(spares);
                Some((reducer.reduce(left, right), path))
            }
            (left, right) => left.or(right),
        }
    }
}

/// The result of some adjacent folders, and the position of the last.
type Closed<R> = Option<(R, Path)>;

impl<T, C: UnindexedConsumer<T>> Sink<T> for ConsumerSink<C> {
    /// The open folder, and behind it the closed ones and its position. These are boxed because a
    /// source may pass the accumulator in and out for every item.
    type Acc = (Option<C::Folder>, Box<(Closed<C::Result>, Path)>);
    type Out = Closed<C::Result>;

    fn start(&self, _: &Position<'_>) -> Self::Acc {
        self.reopen(None)
    }

    #[inline]
    fn feed(&self, acc: Self::Acc, items: impl Iterator<Item = T>, at: &Position<'_>) -> Self::Acc {
        let (open, mut behind) = acc;
        let folder = open.unwrap_or_else(|| self.open(*at, &mut behind.1));
        let folder =
            if folder.full() { then_drop(folder, items) } else { folder.consume_iter(items) };
        (Some(folder), behind)
    }

    fn finish(&self, (open, behind): Self::Acc, _: &Position<'_>) -> Self::Out {
        let (closed, path) = *behind;
        self.join(closed, open.map(|folder| (folder.complete(), path)))
    }

    fn reopen(&self, out: Self::Out) -> Self::Acc {
        (None, Box::new((out, Path::new())))
    }

    fn append(&self, acc: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc {
        self.reopen(self.join(self.finish(acc, at), right))
    }

    #[inline]
    fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        match acc {
            Some((Some(folder), _)) => folder.full(),
            _ => self.spare_is_full(*at),
        }
    }
}
