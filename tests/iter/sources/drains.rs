use super::{assert_panics, gather, on_each_pool};
use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{catch, throw, thrown_by};
use nearfork::prelude::*;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};
use std::ops::{Bound, Range};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const LEN: usize = 6;

fn every_range() -> impl Iterator<Item = Range<usize>> {
    (0..=LEN).flat_map(|start| (start..=LEN).map(move |end| start..end))
}

fn tracked<C: FromIterator<Tracked<usize>>>(drops: &Drops) -> C {
    (0..LEN).map(|value| drops.track(value)).collect()
}

/// Takes `taken` items of a source, and panics at the item whose value is `fatal`.
fn consume(
    source: impl IndexedParallelIterator<Item = Tracked<usize>>,
    taken: usize,
    fatal: usize,
) {
    let visit = |item: Tracked<usize>| if item.value == fatal { throw(fatal) } else { item };
    _ = catch::<usize, _>(|| source.take(taken).with_max_len(2).map(visit).collect::<Vec<_>>());
}

#[test]
fn drains_yield_their_range() {
    on_each_pool(&|| {
        for range in every_range() {
            let mut vec = Vec::from_iter(0..LEN);
            let (mut deque, mut left) = (VecDeque::from(vec.clone()), vec.clone());
            let expected: Vec<_> = left.drain(range.clone()).collect();
            assert_eq!(gather(vec.par_drain(range.clone())), expected);
            assert_eq!(gather(deque.par_drain(range)), expected);
            assert!(vec == left && deque == left && vec.capacity() >= LEN);
        }
    });
}

#[test]
fn a_drain_removes_its_range_however_it_ends() {
    on_each_pool(&|| {
        for range in every_range() {
            let left: Vec<_> = (0..range.start).chain(range.end..LEN).collect();
            let half_consumed = (0..=range.len()).map(|taken| Some((taken, LEN)));
            let panicking = range.clone().map(|fatal| Some((LEN, fatal)));
            for plan in half_consumed.chain(panicking).chain([None]) {
                let drops = Drops::default();
                let (mut vec, mut deque): (Vec<_>, VecDeque<_>) =
                    (tracked(&drops), tracked(&drops));
                if let Some((taken, fatal)) = plan {
                    consume(vec.par_drain(range.clone()), taken, fatal);
                    consume(deque.par_drain(range.clone()), taken, fatal);
                } else {
                    drop((vec.par_drain(range.clone()), deque.par_drain(range.clone())));
                }
                assert_eq!(Vec::from_iter(vec.into_iter().map(|item| item.value)), left);
                assert_eq!(Vec::from_iter(deque.into_iter().map(|item| item.value)), left);
                drops.assert_balanced();
            }
        }
    });
}

#[test]
fn owned_sources_drop_each_item_once() {
    on_each_pool(&|| {
        for (taken, fatal) in (0..=LEN).flat_map(|n| [(n, LEN), (LEN, n)]) {
            let drops = Drops::default();
            let array = || std::array::from_fn::<_, LEN, _>(|value| drops.track(value));
            consume(tracked::<Vec<_>>(&drops).into_par_iter(), taken, fatal);
            consume(array().into_par_iter(), taken, fatal);
            consume(array().into_par_iter().rev(), taken, fatal);
            drop(array().into_par_iter());
            drops.assert_balanced();
        }
    });
}

#[test]
fn a_panicking_drop_leaves_the_vector_whole() {
    struct Bomb(Tracked<usize>);
    impl Drop for Bomb {
        fn drop(&mut self) {
            if self.0.value == 2 {
                throw("bomb");
            }
        }
    }
    let drops = Drops::default();
    let mut vec: Vec<_> = (0..LEN).map(|value| Bomb(drops.track(value))).collect();
    thrown_by::<&str, _>(|| vec.par_drain(1..4).take(0).count());
    assert!(vec.drain(..).map(|bomb| bomb.0.value).eq([0, 4, 5]));
    drops.assert_balanced();
}

#[test]
fn a_leaked_drain_leaves_a_valid_collection() {
    let drops = Drops::default();
    let mut vec: Vec<_> = tracked(&drops);
    std::mem::forget(vec.par_drain(1..4));
    assert!(vec.drain(..).map(|item| item.value).eq(0..LEN));
    drops.assert_balanced();
    let mut text = String::from("née");
    std::mem::forget(text.par_drain(1..3));
    assert_eq!(text, "née");
}

#[test]
fn zero_sized_items_are_counted_and_dropped() {
    static DROPPED: AtomicUsize = AtomicUsize::new(0);
    struct Unit;
    impl Drop for Unit {
        fn drop(&mut self) {
            DROPPED.fetch_add(1, Relaxed);
        }
    }
    on_each_pool(&|| {
        let mut vec: Vec<_> = (0..100).map(|_| Unit).collect();
        assert_eq!(gather(vec.par_drain(10..70).take(25)).len(), 25);
        assert_eq!((vec.len(), DROPPED.load(Relaxed)), (40, 60));
        assert_eq!(vec.into_par_iter().count(), 40);
        assert_eq!(DROPPED.swap(0, Relaxed), 100);
    });
}

#[test]
fn a_string_drains_by_bytes() {
    on_each_pool(&|| {
        let mut text = String::from("a€🦀éz");
        assert_eq!(gather(text.par_drain(1..8)), ['€', '🦀']);
        assert_eq!(gather(text.par_drain(1..1)), []);
        drop(text.par_drain(3..));
        assert_eq!(text, "aé");
    });
}

#[test]
fn full_drains_keep_the_capacity() {
    macro_rules! check {
        ($($type:ty = $items:expr;)*) => {$(
            let mut all = <$type>::from_iter($items);
            let (mut unused, capacity) = (all.clone(), all.capacity());
            let mut drained = gather(all.par_drain());
            drained.sort();
            assert!(drained.into_iter().eq($items));
            drop(unused.par_drain());
            assert!(all.is_empty() && unused.is_empty() && all.capacity() == capacity);
        )*};
    }
    check! {
        HashMap<u8, u8> = (0..40).zip(100..);
        HashSet<u8> = 0..40;
        BinaryHeap<u8> = 0..40;
    }
}

#[test]
fn a_bad_range_panics_at_the_call() {
    let mut vec = vec![1, 2, 3];
    let reversed = (Bound::Excluded(1), Bound::Excluded(1));
    assert_panics("range ends at 4 but the length is 3", || _ = vec.par_drain(..4));
    assert_panics("range starts at 2 but ends at 1", || _ = vec.par_drain(reversed));
    assert_panics("range goes past usize::MAX", || _ = vec.par_drain(..=usize::MAX));
    assert_eq!(vec, [1, 2, 3]);
    assert_panics("range ends at 4", || _ = VecDeque::from(vec).par_drain(..4));
    assert_panics("range 0..1 cuts a character", || _ = String::from("é").par_drain(..1));
}
