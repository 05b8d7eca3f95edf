//! Comparisons that panic, change their arguments or lie cannot lose or repeat an item.
//!
//! Items own heap memory, so that AddressSanitizer sees a double drop or a leak.

use crate::keys::{Shape, noise};
use crate::support::panics::{catch, throw};
use crate::{Algorithm, SHARED_LEN, on_each_pool, on_pool};
use nearfork::CancelToken;
use nearfork::prelude::*;
use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Long enough for merges that are split, and for selection to partition.
const LEN: usize = 33_000;

struct Stop;

/// `visits` lies in the item itself, so a change to a stale copy would be lost.
struct Item<V> {
    key: u64,
    id: Box<usize>,
    visits: V,
}

fn items<V: Default>(shape: Shape, len: usize) -> Vec<Item<V>> {
    let item = |(id, key)| Item { key, id: Box::new(id), visits: V::default() };
    shape.keys(len, 3).into_iter().enumerate().map(item).collect()
}

#[track_caller]
fn assert_each_once<V>(items: &[Item<V>]) {
    let mut seen = vec![false; items.len()];
    assert!(items.iter().all(|item| !std::mem::replace(&mut seen[*item.id], true)));
}

/// Sorts with a comparison that marks both items and panics at call `fatal`. Returns the calls.
fn sort_until(fatal: usize, algorithm: Algorithm, shape: Shape, len: usize) -> usize {
    let (mut items, calls) = (items::<Cell<usize>>(shape, len), AtomicUsize::new(0));
    let outcome = catch::<Stop, _>(|| {
        algorithm.sort(&mut items, &|a, b| {
            a.visits.update(|visits| visits + 1);
            b.visits.update(|visits| visits + 1);
            if calls.fetch_add(1, Relaxed) == fatal {
                throw(Stop);
            }
            a.key.cmp(&b.key)
        });
    });
    let (calls, case) = (calls.into_inner(), (algorithm, shape, fatal));
    assert_eq!(outcome.is_err(), fatal < calls, "{case:?}");
    assert_each_once(&items);
    assert_eq!(items.iter().map(|item| item.visits.get()).sum::<usize>(), 2 * calls, "{case:?}");
    calls
}

#[test]
fn a_panic_at_any_call_keeps_every_item_and_its_changes() {
    let shapes = [Shape::Random, Shape::OrganPipe, Shape::Appended, Shape::NearlySorted(2000)];
    for (algorithm, pool) in
        [(Algorithm::Stable, 1), (Algorithm::Unstable, 2), (Algorithm::Unstable, 3)]
    {
        for shape in shapes {
            let run = |fatal| on_pool(pool, || sort_until(fatal, algorithm, shape, 9000));
            let calls = run(usize::MAX);
            // The merges come last, so the calls crowd towards the end.
            let late = (0..=calls.ilog2()).step_by(2).map(|power| calls - (1 << power));
            for fatal in late.chain([0, 40, calls / 7]) {
                run(fatal);
            }
        }
    }
}

#[test]
fn a_panic_in_shared_work_keeps_every_item_and_its_changes() {
    let run = |fatal, shape, len| on_pool(1, || sort_until(fatal, Algorithm::Unstable, shape, len));
    // The sample, the chunks, and the merge that ends the sort.
    let calls = run(usize::MAX, Shape::Few(300), SHARED_LEN);
    for fatal in [2000, SHARED_LEN / 2, calls - 20] {
        run(fatal, Shape::Few(300), SHARED_LEN);
    }
    for shape in [Shape::Reversed, Shape::NearlySorted(100)] {
        for fatal in [LEN / 3, LEN - 100, 2 * LEN] {
            run(fatal, shape, LEN);
        }
    }
}

#[test]
fn a_cancelled_sort_finishes_or_unwinds_and_keeps_every_item() {
    type Key<'a> = &'a (dyn Fn(&Item<()>) -> u64 + Sync);
    type SortByKey = fn(&mut [Item<()>], Key<'_>);
    let sorts: [SortByKey; 4] = [
        |items, key| items.par_sort_by_key(key),
        |items, key| items.par_sort_unstable_by_key(key),
        |items, key| items.par_sort_by_cached_key(key),
        |items, key| items.par_sort_by_cached_key(|item| Box::new(key(item))),
    ];
    for (number, sort) in sorts.into_iter().enumerate() {
        for (len, last_call) in [(40, 0), (40, 39), (9000, 0), (9000, 8999)] {
            let (mut items, calls) = (items::<()>(Shape::Random, len), AtomicUsize::new(0));
            let (token, mut returned) = (CancelToken::new(), false);
            let key = |item: &Item<()>| {
                if calls.fetch_add(1, Relaxed) == last_call {
                    token.cancel();
                }
                item.key
            };
            let outcome = on_pool(1 + number, || {
                token.run(|| {
                    sort(&mut items, &key);
                    returned = true;
                })
            });
            assert!(outcome.is_err() && items.len() == len);
            assert_each_once(&items);
            let is_untouched = items.is_sorted_by_key(|item| *item.id);
            let is_sorted = items.is_sorted_by_key(|item| item.key);
            assert!(if returned { is_sorted } else { is_untouched }, "{number} {len} {last_call}");
        }
    }
}

#[test]
fn a_comparison_that_keeps_panicking_keeps_every_item() {
    for algorithm in Algorithm::ALL {
        for first_fatal in [0, LEN / 2, LEN + LEN / 4] {
            on_each_pool(&|| {
                let (mut items, calls) = (items::<()>(Shape::Saw(4), LEN), AtomicUsize::new(0));
                let outcome = catch::<Stop, _>(|| {
                    algorithm.run(&mut items, &|a, b| {
                        if calls.fetch_add(1, Relaxed) >= first_fatal {
                            throw(Stop);
                        }
                        a.key.cmp(&b.key)
                    });
                });
                assert!(outcome.is_err(), "{algorithm:?} {first_fatal}");
                assert_each_once(&items);
            });
        }
    }
}

#[test]
fn a_panic_in_a_cached_key_or_its_order_moves_nothing() {
    #[derive(PartialEq, Eq)]
    struct Touchy(Box<u64>);

    impl Ord for Touchy {
        fn cmp(&self, other: &Self) -> Ordering {
            if *self.0 == 77 { throw(Stop) } else { self.0.cmp(&other.0) }
        }
    }

    impl PartialOrd for Touchy {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    on_each_pool(&|| {
        let mut items = items::<()>(Shape::OrganPipe, 9000);
        let key = |item: &Item<()>| if *item.id == 5000 { throw(Stop) } else { Box::new(item.key) };
        assert!(catch::<Stop, _>(|| items.par_sort_by_cached_key(key)).is_err());
        let key = |item: &Item<()>| Touchy(Box::new(item.key));
        assert!(catch::<Stop, _>(|| items.par_sort_by_cached_key(key)).is_err());
        assert!(items.iter().map(|item| *item.id).eq(0..9000));
        items.par_sort_by_cached_key(|item| item.key);
        assert_each_once(&items);
    });
}

#[test]
fn a_number_key_that_lies_or_panics_keeps_every_item_and_its_changes() {
    type Key<'a> = &'a (dyn Fn(&Item<Cell<usize>>) -> u64 + Sync);
    type Sort = fn(&mut [Item<Cell<usize>>], Key<'_>);
    let sorts: [Sort; 2] =
        [|items, key| items.par_sort_by_key(key), |items, key| items.par_sort_unstable_by_key(key)];
    for (sort, pool) in sorts.into_iter().flat_map(|sort| [(sort, 1), (sort, 3)]) {
        for fatal in [3000, 20_000, 40_000, usize::MAX] {
            let (mut items, calls) = (items(Shape::Random, 9000), AtomicUsize::new(0));
            let key = |item: &Item<Cell<usize>>| {
                item.visits.update(|visits| visits + 1);
                let call = calls.fetch_add(1, Relaxed);
                if call == fatal { throw(Stop) } else { noise(call as u64) }
            };
            let outcome = catch::<Stop, _>(|| on_pool(pool, || sort(&mut items, &key)));
            assert_eq!(outcome.is_err(), fatal < calls.load(Relaxed));
            assert_each_once(&items);
            assert_eq!(
                items.iter().map(|item| item.visits.get()).sum::<usize>(),
                calls.into_inner()
            );
        }
    }
}

#[test]
fn answers_at_random_keep_every_item() {
    // Rare lies get past the leaves and reach the merges.
    for (lie_one_in, shape, len) in [
        (1, Shape::Random, LEN),
        (3000, Shape::Random, LEN),
        (20_000, Shape::Saw(4), LEN),
        (3000, Shape::NearlySorted(100), LEN),
        (100, Shape::Few(2), SHARED_LEN),
    ] {
        for (algorithm, pool) in Algorithm::ALL.into_iter().flat_map(|one| [(one, 1), (one, 3)]) {
            let (mut items, calls) = (items::<()>(shape, len), AtomicUsize::new(0));
            let compare = |a: &Item<()>, b: &Item<()>| {
                let dice = noise(calls.fetch_add(1, Relaxed) as u64);
                let lies = (dice >> 8).is_multiple_of(lie_one_in);
                if lies { (dice % 3).cmp(&1) } else { a.key.cmp(&b.key) }
            };
            on_pool(pool, || algorithm.run(&mut items, &compare));
            assert_each_once(&items);
        }
    }
}

/// A float for which a NaN ties with every other.
#[derive(Clone, Copy, PartialEq)]
struct Lax(f32);

impl Eq for Lax {}

impl Ord for Lax {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Lax {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[test]
fn every_method_keeps_every_item_if_nans_tie_with_all() {
    fn gather(items: &mut [Lax], indices: Vec<usize>) {
        let gathered: Vec<_> = indices.into_iter().map(|index| items[index]).collect();
        items.copy_from_slice(&gathered);
    }
    let methods: [fn(&mut [Lax]); 13] = [
        |items| items.par_sort(),
        |items| items.par_sort_by(Lax::cmp),
        |items| items.par_sort_by_key(|&item| item),
        |items| items.par_sort_by_cached_key(|&item| item),
        |items| items.par_sort_unstable(),
        |items| items.par_sort_unstable_by(Lax::cmp),
        |items| items.par_sort_unstable_by_key(|&item| item),
        |items| gather(items, items.par_argsort()),
        |items| gather(items, items.par_argsort_by(Lax::cmp)),
        |items| gather(items, items.par_argsort_by_key(|&item| item)),
        |items| _ = items.par_select_nth_unstable(0),
        |items| _ = items.par_select_nth_unstable_by(items.len() / 2, Lax::cmp),
        |items| _ = items.par_select_nth_unstable_by_key(items.len() - 1, |&item| item),
    ];
    let digest = |items: &[Lax]| {
        items.iter().map(|item| noise(item.0.to_bits().into())).fold(0, u64::wrapping_add)
    };
    for (case, len) in (1..=130).chain([257, 700, 2000, 2001, 9000, LEN]).enumerate() {
        let (shape, nan_one_in) = (Shape::ALL[case % Shape::ALL.len()], 2 + case as u64 % 20);
        for shape in [Shape::Random, shape] {
            let float = |(key, index): (u64, u64)| match noise(index + len as u64) % nan_one_in {
                0 => Lax(f32::NAN),
                _ => Lax(key as f32),
            };
            let input: Vec<_> = shape.records(len, 1).into_iter().map(float).collect();
            for (number, method) in methods.into_iter().enumerate() {
                let mut items = input.clone();
                on_pool(case + number, || method(&mut items));
                assert_eq!(digest(&items), digest(&input), "method {number}, {len} {shape:?}");
            }
        }
    }
}

#[test]
fn a_comparison_that_contradicts_itself_keeps_every_item() {
    let answers: [fn(u64, u64) -> Ordering; 3] = [
        |_, _| Ordering::Less,
        |_, _| Ordering::Greater,
        // Ties count as less, a common slip.
        |a, b| if a <= b { Ordering::Less } else { Ordering::Greater },
    ];
    for (pool, answer) in answers.into_iter().enumerate() {
        for (algorithm, len) in Algorithm::ALL.into_iter().flat_map(|it| [(it, 90), (it, LEN)]) {
            let mut items = items::<()>(Shape::Few(3), len);
            on_pool(1 + pool, || algorithm.run(&mut items, &|a, b| answer(a.key, b.key)));
            assert_each_once(&items);
        }
    }
}

#[test]
fn lies_that_start_in_the_merges_keep_every_item() {
    let lies: [fn(u64) -> Ordering; 3] =
        [|_| Ordering::Less, |_| Ordering::Greater, |call| (noise(call) % 3).cmp(&1)];
    let sorts = [(Algorithm::Stable, 1), (Algorithm::Stable, 3), (Algorithm::Unstable, 1)];
    for (lie, (algorithm, pool)) in lies.into_iter().flat_map(|lie| sorts.map(|sort| (lie, sort))) {
        // Each leaf is one sorted run, so only the merges compare items of different runs.
        let (mut items, calls) = (items::<()>(Shape::Saw(2), 1 << 15), AtomicUsize::new(0));
        on_pool(pool, || {
            algorithm.sort(&mut items, &|a, b| {
                let is_merge = *a.id >> 14 != *b.id >> 14 && a.id.abs_diff(*b.id) > 1;
                if is_merge { lie(calls.fetch_add(1, Relaxed) as u64) } else { a.key.cmp(&b.key) }
            });
        });
        assert!(calls.into_inner() > 0);
        assert_each_once(&items);
    }
}

#[test]
fn no_item_is_seen_by_two_threads_at_once() {
    // The flags lie outside the items, so they also catch two threads with copies of one item.
    let in_view: Vec<_> = (0..SHARED_LEN).map(|_| AtomicBool::new(false)).collect();
    let compare = |a: &Item<RefCell<u32>>, b: &Item<RefCell<u32>>| {
        let (mut first, mut second) = (a.visits.borrow_mut(), b.visits.borrow_mut());
        assert!(!in_view[*a.id].swap(true, Relaxed) && !in_view[*b.id].swap(true, Relaxed));
        (*first, *second) = (*first + 1, *second + 1);
        if noise(u64::from(*first) ^ a.key ^ noise(b.key)).is_multiple_of(4096) {
            std::thread::yield_now();
        }
        in_view[*a.id].store(false, Relaxed);
        in_view[*b.id].store(false, Relaxed);
        a.key.cmp(&b.key)
    };
    for algorithm in Algorithm::SORTS {
        for (shape, len, pool) in [
            (Shape::Random, LEN, 1),
            (Shape::Zipf, LEN, 2),
            (Shape::Random, LEN, 3),
            (Shape::Reversed, LEN, 3),
            (Shape::OrganPipe, LEN, 1),
            (Shape::NearlySorted(100), LEN, 2),
            (Shape::Few(20), SHARED_LEN, 1),
        ] {
            let mut items = items(shape, len);
            on_pool(pool, || algorithm.sort(&mut items, &compare));
            assert!(items.is_sorted_by_key(|item| item.key));
        }
    }
}

/// McIlroy's adversary: an item's value stays open, and above all fixed ones, for as long as it
/// can, and a likely pivot is fixed at the least value left.
struct Adversary {
    values: Vec<usize>,
    fixed: usize,
    likely_pivot: usize,
    calls: usize,
}

impl Adversary {
    const OPEN: usize = usize::MAX;

    fn new(len: usize) -> Self {
        // Early descents keep a scan for order from fixing every value in turn.
        let mut values = vec![Self::OPEN; len];
        let seeds = (0..len).step_by(7);
        seeds.clone().for_each(|id| values[id] = noise(id as u64) as usize % 3);
        Self { values, fixed: 3, likely_pivot: 0, calls: 0 }
    }

    fn compare(&mut self, a: usize, b: usize) -> Ordering {
        self.calls += 1;
        if self.values[a] == Self::OPEN && self.values[b] == Self::OPEN {
            self.values[if a == self.likely_pivot { a } else { b }] = self.fixed;
            self.fixed += 1;
        }
        if let Some(open) = [a, b].into_iter().find(|&id| self.values[id] == Self::OPEN) {
            self.likely_pivot = open;
        }
        self.values[a].cmp(&self.values[b])
    }
}

#[test]
fn the_quicksort_adversary_cannot_force_quadratic_time() {
    let cases = Algorithm::ALL.into_iter().flat_map(|one| [(one, 1, LEN), (one, 3, LEN)]);
    for (algorithm, pool, len) in cases.chain([(Algorithm::Unstable, 1, SHARED_LEN)]) {
        let (mut items, adversary) =
            (items::<()>(Shape::Sorted, len), Mutex::new(Adversary::new(len)));
        on_pool(pool, || {
            algorithm.run(&mut items, &|a, b| adversary.lock().unwrap().compare(*a.id, *b.id));
        });
        let Adversary { values, calls, .. } = adversary.into_inner().unwrap();
        assert_each_once(&items);
        if algorithm == Algorithm::Median {
            assert!(calls < 40 * len, "{calls} calls");
        } else {
            assert!(calls < 6 * len * len.ilog2() as usize, "{algorithm:?}: {calls} calls");
            assert!(items.is_sorted_by_key(|item| values[*item.id]));
        }
    }
}
