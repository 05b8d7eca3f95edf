//! Every collection that can be built or extended.

use crate::schedules::{on_every_length, on_every_schedule};
use crate::support::drops::Drops;
use crate::support::panics::{throw, thrown_by};
use crate::support::pools::pool;
use nearfork::iter::Either::{self, Left, Right};
use nearfork::prelude::*;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fmt::Debug;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[track_caller]
fn builds<C, T: Clone + Send>(items: &[T])
where
    C: FromParallelIterator<T> + FromIterator<T> + PartialEq + Debug,
{
    let built: C = items.to_vec().into_par_iter().with_max_len(3).collect();
    assert_eq!(built, items.iter().cloned().collect());
}

/// Extends twice, so that the second time there is something to keep.
#[track_caller]
fn extends<C, T: Clone + Send>(items: &[T])
where
    C: Default + ParallelExtend<T> + Extend<T> + PartialEq + Debug,
{
    let (mut parallel, mut serial) = (C::default(), C::default());
    for part in items.chunks(items.len() / 2 + 1) {
        parallel.par_extend(part.to_vec().into_par_iter().with_max_len(3));
        serial.extend(part.to_vec());
    }
    assert_eq!(parallel, serial);
}

macro_rules! each_target {
    ($check:ident($items:expr): $($target:ty),*) => { $($check::<$target, _>($items);)* };
}

#[test]
fn collections_agree_with_std() {
    let numbers = Vec::from_iter((0..200u8).map(|n| n.wrapping_mul(37) % 50));
    let pairs = Vec::from_iter(numbers.iter().copied().zip(0..200u8));
    let (number_refs, pair_refs) =
        (Vec::from_iter(&numbers), Vec::from_iter(pairs.iter().map(|(key, value)| (key, value))));
    pool(3).install(|| {
        each_target!(builds(&numbers): VecDeque<u8>, LinkedList<u8>, BTreeSet<u8>, HashSet<u8>);
        each_target!(builds(&numbers): Box<[u8]>, Rc<[u8]>, Arc<[u8]>, Cow<[u8]>);
        each_target!(builds(&pairs): BTreeMap<u8, u8>, HashMap<u8, u8>, (Vec<u8>, HashSet<u8>));
        each_target!(extends(&number_refs): Vec<u8>, VecDeque<u8>, LinkedList<u8>);
        each_target!(extends(&number_refs): BTreeSet<u8>, HashSet<u8>);
        each_target!(extends(&pair_refs): BTreeMap<u8, u8>, HashMap<u8, u8>);
        let mut heap: Either<BinaryHeap<u8>, Vec<u8>> = Left(numbers.par_iter().copied().collect());
        heap.par_extend(&numbers);
        let mut twice = numbers.repeat(2);
        twice.sort();
        assert_eq!(heap.unwrap_left().into_sorted_vec(), twice);
    });
}

#[test]
fn strings_agree_with_std() {
    let text = "naïve 並列 text, in pieces 🦀".repeat(5);
    let (chars, words) = (Vec::from_iter(text.chars()), Vec::from_iter(text.split(' ')));
    pool(3).install(|| {
        each_target!(builds(&chars): String, Box<str>, Cow<str>);
        extends::<String, _>(&Vec::from_iter(&chars));
        extends::<String, _>(&words);
        extends::<String, _>(&Vec::from_iter(words.iter().copied().map(String::from)));
        extends::<String, _>(&Vec::from_iter(words.iter().copied().map(Box::<str>::from)));
        extends::<String, _>(&Vec::from_iter(words.iter().copied().map(Cow::from)));
        builds::<OsString, _>(&Vec::from_iter(words.iter().map(OsStr::new)));
        extends::<OsString, _>(&Vec::from_iter(words.iter().map(OsString::from)));
    });
}

#[test]
fn large_buffers_are_joined_in_order_and_drop_once() {
    let keep = |n: &u64| n % 7 > 1;
    for (threads, max_len) in [(1, 1000), (2, usize::MAX), (3, 50_000), (8, 100)] {
        pool(threads).install(|| {
            let kept = (0..200_000).into_par_iter().with_max_len(max_len).filter(keep);
            let serial = Vec::from_iter((0..200_000).filter(keep));
            let mut all: Vec<_> = kept.clone().collect();
            all.par_extend(kept.clone());
            assert!(all == serial.repeat(2));
            let list = kept.collect_vec_list();
            assert!(list.iter().all(|part| !part.is_empty()) && list.iter().flatten().eq(&serial));
            let drops = Drops::default();
            let source = (0..30_000).into_par_iter().with_max_len(max_len.min(5000));
            drop(source.filter_map(|n| Some(drops.track(n))).collect::<Vec<_>>());
            drops.assert_balanced();
        });
    }
}

#[test]
fn zero_sized_items_are_counted_and_dropped_once() {
    static DROPPED: AtomicUsize = AtomicUsize::new(0);
    struct Unit;
    impl Drop for Unit {
        fn drop(&mut self) {
            DROPPED.fetch_add(1, Relaxed);
        }
    }
    on_every_length(&|schedule, len| {
        let units = schedule.numbers(len).map(|_| Unit);
        let (exact, filtered): (Vec<_>, Vec<_>) =
            (units.clone().collect(), units.clone().filter(|_| true).collect());
        let (left, right): (Vec<_>, Vec<_>) = units.map(|unit| (unit, Unit)).unzip();
        assert_eq!(DROPPED.load(Relaxed), 0);
        assert_eq!([exact, filtered, left, right].map(|all| all.len()), [len; 4]);
        assert_eq!(DROPPED.swap(0, Relaxed), 4 * len);
    });
}

#[test]
fn a_panic_leaves_an_extended_vector_as_it_was() {
    on_every_schedule(&|schedule| {
        let mut all = vec![7, 8];
        let items = schedule.numbers(50).inspect(|n| {
            if *n == 30 {
                throw("stop")
            }
        });
        assert_eq!(thrown_by::<&str, _>(|| all.par_extend(items.clone())), "stop");
        assert_eq!(thrown_by::<&str, _>(|| all.par_extend(items.filter(|_| true))), "stop");
        assert_eq!(all, [7, 8]);
    });
}

#[test]
fn pairs_are_filled_in_one_pass() {
    on_every_length(&|schedule, len| {
        let visits = AtomicUsize::new(0);
        let numbers = schedule.numbers(len).inspect(|_| _ = visits.fetch_add(1, Relaxed));
        let nest = |n: usize| (n, (n * 2, n % 5));
        let nested: (Vec<_>, (Vec<_>, BTreeSet<_>)) = numbers.clone().map(nest).unzip();
        assert_eq!(nested, (0..len).map(nest).unzip());
        let parts: (Vec<_>, VecDeque<_>) = numbers.clone().partition(|n| n % 3 == 0);
        let serial: (Vec<_>, Vec<_>) = (0..len).partition(|n| n % 3 == 0);
        assert_eq!(parts, (serial.0, serial.1.into()));
        // One side that fails early must not starve the other.
        let sides = numbers.map(|n| if n % 2 == 0 { Left(Err::<u8, _>(n)) } else { Right(n) });
        let (failed, odd): (Result<Vec<_>, _>, Vec<_>) = sides.collect();
        assert_eq!((failed.err(), odd), ((len > 0).then_some(0), (1..len).step_by(2).collect()));
        assert_eq!(visits.into_inner(), 3 * len);
    });
}

#[test]
fn two_vectors_get_small_and_large_halves_in_order() {
    on_every_length(&|schedule, len| {
        let (numbers, pair) = (schedule.numbers(len), |n: usize| (n as u8, n.to_string()));
        let serial: (Vec<_>, Vec<_>) = (0..len).map(pair).unzip();
        assert_eq!(numbers.clone().map(pair).collect::<(Vec<_>, Vec<_>)>(), serial);
        assert_eq!(numbers.clone().filter(|_| true).map(pair).unzip(), serial);
        let side =
            |n: usize| if n.is_multiple_of(3) { Left(Box::new(n)) } else { Right(n.to_string()) };
        let lefts = Vec::from_iter((0..len).filter_map(|n| side(n).left()));
        let rights = Vec::from_iter((0..len).filter_map(|n| side(n).right()));
        assert_eq!(numbers.partition_map(side), (lefts, rights));
    });
}

#[test]
fn two_vectors_drop_their_items_after_a_panic() {
    on_every_schedule(&|schedule| {
        let drops = Drops::default();
        let tracked = |n| Box::new(if n == 70 { throw(n) } else { drops.track(n) });
        let pairs = schedule.numbers(100).map(|n| (drops.track(n), tracked(n)));
        assert_eq!(thrown_by::<usize, (Vec<_>, Vec<_>)>(|| pairs.unzip()), 70);
        let items = schedule.numbers(100).map(tracked);
        let parts = || items.partition(|n| n.value % 2 == 0);
        assert_eq!(thrown_by::<usize, (Vec<_>, Vec<_>)>(parts), 70);
        drops.assert_balanced();
    });
}

#[test]
fn a_pair_of_vectors_keeps_its_memory() {
    on_every_length(&|schedule, len| {
        let mut pair = (Vec::with_capacity(200), Vec::with_capacity(200));
        let before = (pair.0.as_ptr(), pair.1.as_ptr());
        let items = schedule.numbers(len).map(|n| (n, n));
        pair.par_extend(items.clone());
        pair.par_extend(items.filter(|_| true));
        assert_eq!((pair.0.as_ptr(), pair.1.as_ptr()), before);
        assert!(pair.0 == pair.1 && pair.0.into_iter().eq((0..len).chain(0..len)));
    });
}

#[test]
fn targets_in_a_pair_may_add_items_of_their_own() {
    #[derive(Default)]
    struct Padded<const N: usize>(Vec<usize>);
    impl<const N: usize> ParallelExtend<usize> for Padded<N> {
        fn par_extend<I: IntoParallelIterator<Item = usize>>(&mut self, items: I) {
            self.0.par_extend((0..N).into_par_iter().chain(items.into_par_iter().chain(0..N)));
        }
    }
    on_every_length(&|schedule, len| {
        let (left, right): (Padded<2>, Padded<5>) = schedule.numbers(len).map(|n| (n, n)).unzip();
        assert_eq!(left.0, Vec::from_iter((0..2).chain(0..len).chain(0..2)));
        assert_eq!(right.0, Vec::from_iter((0..5).chain(0..len).chain(0..5)));
    });
}

#[test]
fn groups_of_at_most_one_item_are_not_taken_for_arrays() {
    fn check<G: IntoIterator<Item = usize> + Send>(group: fn(usize) -> G) {
        on_every_length(&|schedule, len| {
            let serial = Vec::from_iter((0..len).flat_map(group));
            assert_eq!(schedule.numbers(len).flat_map_iter(group).collect::<Vec<_>>(), serial);
            assert_eq!(schedule.numbers(len).map(group).flatten_iter().collect::<Vec<_>>(), serial);
        });
    }
    check(|n| n.checked_sub(3));
    check(|n| if n % 3 == 0 { Err(()) } else { Ok(n) });
    check(|_| std::iter::empty());
    check(|_| []);
    check(|n| [n]);
}
