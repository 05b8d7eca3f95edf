//! Plumbing that breaks the rules may panic, but drops every value once and returns no empty slot.

use super::foreign::{Bridged, Delegate, counted, halved};
use crate::support::drops::{Drops, Tracked};
use crate::support::pools::{dawdle, on_each_pool};
use nearfork::iter::plumbing::*;
use nearfork::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const LEN: usize = 300;

/// Collects in each way that writes in place. Returns how many of them panicked.
fn collect_every_way<I: ParallelIterator<Item = usize>>(make: impl Fn() -> I) -> usize {
    let drops = Drops::default();
    let track = |n| drops.track(dawdle(n));
    let read = |all: Vec<Tracked<usize>>| assert!(all.iter().all(|it| it.value < 10 * LEN));
    let ways: [&dyn Fn(); 4] = [
        &|| read(make().map(track).collect()),
        &|| read(make().flat_map_iter(|n| [track(n), track(n)]).collect()),
        &|| read(make().map(|n| (track(n), track(n))).unzip::<_, _, _, Vec<_>>().0),
        &|| read(make().map(|n| (n, track(n))).unzip::<_, _, BTreeSet<_>, _>().1),
    ];
    let panics = ways.iter().filter(|way| catch_unwind(AssertUnwindSafe(way)).is_err()).count();
    drops.assert_balanced();
    panics
}

/// A range that is cut where its function says.
struct Crooked(Range<usize>, fn(Range<usize>, usize) -> [Range<usize>; 2]);

impl Producer for Crooked {
    type Item = usize;
    type IntoIter = Range<usize>;

    fn into_iter(self) -> Range<usize> {
        self.0
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let [left, right] = (self.1)(self.0, index);
        (Self(left, self.1), Self(right, self.1))
    }
}

fn cut(range: Range<usize>, index: usize) -> [Range<usize>; 2] {
    let cut = (range.start + index).min(range.end);
    [range.start..cut, cut..range.end]
}

#[test]
fn a_producer_with_the_wrong_number_of_items_panics() {
    on_each_pool(&|| {
        for claimed in [0, LEN - 1, LEN + 1, 2 * LEN] {
            assert_eq!(collect_every_way(|| Bridged(Crooked(0..LEN, cut), claimed)), 4);
            assert_eq!(collect_every_way(|| counted(Bridged(Crooked(0..LEN, cut), claimed))), 4);
            assert_eq!(
                collect_every_way(|| Bridged(Crooked(0..LEN, cut), claimed).panic_fuse()),
                4
            );
        }
        let late = |range, index| cut(range, index + 1);
        let twice = |range: Range<usize>, _| [range.clone(), range];
        assert_eq!(collect_every_way(|| Bridged(Crooked(0..LEN, late), LEN)), 4);
        assert_eq!(collect_every_way(|| Bridged(Crooked(0..LEN, twice), LEN).rev()), 4);
    });
}

#[test]
fn a_length_claimed_for_an_iterator_that_has_none_is_harmless() {
    on_each_pool(&|| {
        let ours = || (0..LEN).into_par_iter();
        for claimed in [LEN / 2, LEN, 2 * LEN].map(Some) {
            let panics = |len| if claimed == Some(len) { 0 } else { 4 };
            assert_eq!(collect_every_way(|| Delegate((0..LEN).par_bridge(), claimed)), panics(LEN));
            let doubled = || Delegate(ours().flat_map(|n| [n, n]), claimed);
            assert_eq!(collect_every_way(doubled), panics(2 * LEN));
            collect_every_way(|| Delegate(counted(ours().filter(|n| n % 2 == 0)), claimed));
            collect_every_way(|| Delegate(halved(LEN as u64).map(|n| n as usize), claimed));
        }
    });
}

/// Gives another answer about its length each time that it is asked.
struct Fickle(AtomicUsize);

impl ParallelIterator for Fickle {
    type Item = usize;

    fn drive_unindexed<C: UnindexedConsumer<usize>>(self, consumer: C) -> C::Result {
        (0..LEN).into_par_iter().drive(consumer)
    }

    fn opt_len(&self) -> Option<usize> {
        [Some(LEN), None, Some(1), Some(LEN), Some(3 * LEN)][self.0.fetch_add(1, Relaxed) % 5]
    }
}

#[test]
fn a_length_that_changes_is_harmless() {
    on_each_pool(&|| {
        let fickle = |first| Fickle(AtomicUsize::new(first));
        let panics = (0..5)
            .map(|first| collect_every_way(|| fickle(first).chain(0..LEN).chain(fickle(first))));
        assert!(panics.sum::<usize>() > 0);
    });
}

#[derive(Clone, Copy)]
enum Misuse {
    SplitPastTheEnd,
    SplitWithoutAnIndex,
    SwapResults,
    LoseAResult,
    FillBothWithAll,
}

impl ParallelIterator for Misuse {
    type Item = usize;

    fn drive_unindexed<C: UnindexedConsumer<usize>>(self, consumer: C) -> C::Result {
        let (left, right, reducer) = match self {
            Self::SplitPastTheEnd => consumer.split_at(LEN + 1),
            Self::SplitWithoutAnIndex => {
                let (left, reducer) = (consumer.split_off_left(), consumer.to_reducer());
                (left, consumer, reducer)
            }
            _ => consumer.split_at(LEN / 3),
        };
        let [lefts, rights] = match self {
            Self::FillBothWithAll => [0..LEN, 0..LEN],
            _ => [0..LEN / 3, LEN / 3..LEN],
        };
        let (left, right) = nearfork::join(
            || left.into_folder().consume_iter(lefts).complete(),
            || rights.into_par_iter().drive(right),
        );
        match self {
            Self::SwapResults => reducer.reduce(right, left),
            Self::LoseAResult => left,
            _ => reducer.reduce(left, right),
        }
    }

    fn opt_len(&self) -> Option<usize> {
        Some(LEN)
    }
}

#[test]
fn a_consumer_that_is_misused_panics() {
    use Misuse::*;
    on_each_pool(&|| {
        for misuse in
            [SplitPastTheEnd, SplitWithoutAnIndex, SwapResults, LoseAResult, FillBothWithAll]
        {
            assert_eq!(collect_every_way(|| misuse), 4);
        }
    });
}
