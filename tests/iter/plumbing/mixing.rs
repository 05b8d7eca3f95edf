//! Other crates' sources and adaptors mix with ours in any order.

use super::foreign::*;
use crate::support::drops::Drops;
use crate::support::pools::{Meeting, THREADS, dawdle, on_each_pool, pool};
use nearfork::iter::{plumbing::Producer, repeat};
use nearfork::prelude::*;
use nearfork::{CancelToken, sequential};
use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Checks every kind of ending on an iterator that yields `0..len`.
fn check_endings<I: ParallelIterator<Item = usize>>(len: usize, make: impl Fn() -> I) {
    let all = Vec::from_iter(0..len);
    let is_hit = |n: &usize| n % 97 == 40;
    assert_eq!(make().collect::<Vec<_>>(), all);
    assert_eq!(make().sum::<usize>(), all.iter().sum::<usize>());
    assert_eq!(make().map(|n| vec![n]).reduce(Vec::new, |a, b| [a, b].concat()), all);
    assert_eq!(make().fold(|| 0, |count, _| count + 1).reduce_with(|a, b| a + b), Some(len));
    assert_eq!(make().find_first(is_hit), all.iter().copied().find(is_hit));
    assert_eq!(make().find_last(is_hit), all.iter().copied().rfind(is_hit));
    assert_eq!(make().flat_map(|n| [n, n + len]).find_last(|&n| n < len), all.last().copied());
    let check = |n| if is_hit(&n) { Err(n) } else { Ok(n) };
    assert_eq!(make().map(check).collect::<Result<Vec<_>, _>>(), (0..len).map(check).collect());
    assert_eq!(
        make().try_for_each(|n| check(n).map(drop)),
        (0..len).try_for_each(|n| check(n).map(drop))
    );
    assert_eq!(make().intersperse(0).count(), (2 * len).saturating_sub(1));
    let (list, set): (Vec<_>, BTreeSet<_>) = make().map(|n| (n, n)).unzip();
    assert_eq!([&list, &Vec::from_iter(set)], [&all; 2]);
}

/// Checks every kind of indexed adaptor on an iterator that yields `0..len`.
fn check_adaptors<I: IndexedParallelIterator<Item = usize>>(len: usize, make: impl Fn() -> I) {
    check_endings(len, &make);
    let all = Vec::from_iter(0..len);
    assert!(make().enumerate().rev().eq((0..len).into_par_iter().rev().map(|n| (n, n))));
    assert!((make(), 0..len + 3, numbers(len)).into_par_iter().all(|(a, b, c)| a == b && b == c));
    assert_eq!(
        Vec::from_par_iter(make().skip(2).step_by(3).take(50)),
        Vec::from_iter((2..len).step_by(3).take(50))
    );
    assert_eq!(make().chunks(7).collect::<Vec<_>>().concat(), all);
    assert!(make().interleave(make()).enumerate().all(|(place, n)| n == place / 2));
    assert!(make().chain(len..len + 5).rev().rev().eq(0..len + 5));
    assert_eq!(make().scan_inclusive(|a, b| *a.max(b)), all);
    let mut target = vec![7];
    make().with_affinity().collect_into_vec(&mut target);
    assert_eq!(target, all);
}

#[test]
fn indexed_iterators_of_other_crates_work_with_all_of_ours() {
    on_each_pool(&|| {
        for len in [0, 1, 2, 700] {
            let ours = || (0..len).into_par_iter().map(dawdle);
            check_adaptors(len, || numbers(len).map(dawdle));
            check_adaptors(len, || counted(ours()));
            check_adaptors(len, || {
                Delegate(counted(delegate(counted(numbers(len)).map(dawdle))), None)
            });
        }
    });
}

#[test]
fn unindexed_iterators_of_other_crates_work_with_all_of_ours() {
    let cuts: [fn(u64) -> Option<u64>; 4] = [
        |len| (len > 1).then_some(len / 2),
        |len| (len > 1).then_some(1),
        |len| Some(len / 2),
        |_| None,
    ];
    on_each_pool(&|| {
        for len in [0, 1, 700] {
            for cut in cuts {
                check_endings(len, || Halved(0..len as u64, cut).map(|n| dawdle(n as usize)));
            }
            check_endings(len, || counted(halved(len as u64)).map(|n| dawdle(n as usize)));
            check_endings(len, || counted((0..len).into_par_iter().map(dawdle).filter(|_| true)));
            check_endings(len, || {
                counted(numbers(len).flat_map(|n| numbers(n + 1).skip(n).map(dawdle)))
            });
        }
    });
}

#[test]
fn short_foreign_loops_within_a_long_one_keep_their_order() {
    on_each_pool(&|| {
        numbers(20_000).for_each(|outer| {
            // Most are short enough to go untimed, and a few turn out slow.
            let len = if outer % 1000 == 999 { 500 } else { outer % 4 };
            let inner = halved(len as u64).map(|n| dawdle(n as usize));
            let follow =
                |a: (usize, usize), b: (usize, usize)| (a.0, if a.1 + 1 == b.0 { b.1 } else { 0 });
            assert_eq!(
                inner.map(|n| (n, n)).reduce_with(follow),
                len.checked_sub(1).map(|last| (0, last))
            );
        });
    });
}

#[test]
fn order_survives_more_splits_than_a_word_has_bits() {
    check_endings(150, || ByHand(Vec::from_iter(0..150)));
}

#[test]
fn an_adaptor_sees_each_item_once_whether_it_is_pushed_or_pulled() {
    on_each_pool(&|| {
        let seen = AtomicUsize::new(0);
        let make = || Counted((0..900).into_par_iter().map(dawdle), &seen);
        assert_eq!(make().collect::<Vec<_>>().len(), 900);
        assert_eq!(make().rev().enumerate().count(), 900);
        assert_eq!(seen.into_inner(), 1800);
    });
}

#[test]
fn a_search_ends_an_endless_loop() {
    on_each_pool(&|| {
        assert_eq!(numbers(usize::MAX).find_first(|&n| n == 3000), Some(3000));
        assert_eq!(counted(numbers(usize::MAX)).find_first(|&n| n == 3000), Some(3000));
        assert_eq!(halved(u64::MAX).find_first(|&n| n == 3000), Some(3000));
        assert!(counted((0..u128::MAX).into_par_iter()).any(|n| n == 3000));
        let until_3000 = |(), n| (n != 3000).then_some(());
        let folds = (0..u128::MAX).into_par_iter().try_fold(|| (), until_3000);
        assert_eq!(counted(folds).try_reduce(|| (), |(), ()| Some(())), None);
        assert_eq!(counted(halved(u64::MAX)).find_first(|&n| n == 3000), Some(3000));
        assert!(counted(repeat(1)).any(|n| n == 1));
        assert_eq!(counted(counted(repeat(1)).filter(|_| true)).take_any(5).count(), 5);
    });
}

#[test]
fn a_panic_or_a_cancellation_ends_an_endless_loop() {
    on_each_pool(&|| {
        let endless = || counted((0..usize::MAX).into_par_iter());
        assert!(catch_unwind(|| endless().for_each(|n| assert_ne!(n, 3000))).is_err());
        assert!(catch_unwind(|| numbers(usize::MAX).for_each(|n| assert_ne!(n, 3000))).is_err());
        let fused = || counted(numbers(usize::MAX).panic_fuse()).for_each(|n| assert_ne!(n, 3000));
        assert!(catch_unwind(fused).is_err());
        let token = CancelToken::new();
        assert!(
            token.run(|| endless().filter(|&n| n == 3000).for_each(|_| token.cancel())).is_err()
        );
    });
}

#[test]
fn a_type_that_only_delegates_leaves_the_loop_as_it_was() {
    let ours = || (0..100_000).into_par_iter().map(|n| 1.0 / (n + 1) as f32);
    assert_eq!(sequential(|| delegate(ours()).fold(|| (), |(), _| ()).count()), 1);
    assert_eq!(sequential(|| delegate(ours()).enumerate().fold(|| (), |(), _| ()).count()), 1);
    let made = AtomicUsize::new(0);
    sequential(|| {
        delegate(ours().map(drop)).reduce(|| _ = made.fetch_add(1, Relaxed), |(), ()| ())
    });
    assert_eq!(made.into_inner(), 1);
    assert_eq!(delegate(ours().deterministic()).sum::<f32>(), ours().deterministic().sum::<f32>());
}

#[test]
fn accumulators_of_a_foreign_source_grow_with_steals() {
    assert_eq!(sequential(|| numbers(100_000).fold(|| (), |(), _| ()).count()), 1);
    assert_eq!(sequential(|| halved(100_000).fold(|| (), |(), _| ()).count()), 1);
    let few = 4 * nearfork::current_num_threads().next_power_of_two();
    assert!(sequential(|| counted(numbers(100_000)).fold(|| (), |(), _| ()).count()) <= few);
}

#[test]
fn a_deterministic_sum_through_a_foreign_adaptor_has_the_same_bits_on_any_pool() {
    let terms = || (1..30_000).into_par_iter().map(|n| 1.0 / dawdle(n) as f32);
    let sums = THREADS.map(|threads| {
        let before = || counted(terms().deterministic()).sum::<f32>();
        pool(threads).install(|| [before(), counted(terms()).deterministic().sum()])
    });
    assert_eq!(sums, [sums[0]; 4]);
}

#[test]
fn a_producers_limits_hold() {
    on_each_pool(&|| {
        let limited = |limits| Bridged(Numbers(0..1000, limits), 1000);
        let count = |len, n| len + usize::from(dawdle(n) == n);
        assert!(limited([300, usize::MAX]).fold(|| 0, count).min() >= Some(300));
        assert!(counted(limited([300, usize::MAX])).fold(|| 0, count).min() >= Some(300));
        assert!(limited([1, 30]).rev().fold(|| 0, count).max() <= Some(30));
        assert!(counted(numbers(1000).with_max_len(30)).fold(|| 0, count).max() <= Some(30));
    });
}

#[test]
fn as_many_items_as_threads_all_run_at_once() {
    let barrier = Barrier::new(8);
    pool(8).install(|| {
        // A loop that has been short is still cut finely enough.
        for round in 0..20 {
            halved(8).for_each(|_| _ = (round == 19).then(|| barrier.wait()));
        }
        numbers(8).for_each(|_| _ = barrier.wait());
        halved(8).for_each(|_| _ = barrier.wait());
        counted((0..8).into_par_iter()).for_each(|_| _ = barrier.wait());
    });
}

#[test]
fn the_rest_of_a_foreign_source_is_shared_while_its_first_item_is_stuck() {
    Meeting::hold(|meeting| numbers(10_000).filter(|&n| n < 2).for_each(|_| meeting.attend()));
}

#[test]
fn owned_items_are_dropped_once_when_a_foreign_loop_stops_or_panics() {
    on_each_pool(&|| {
        let drops = Drops::default();
        let owned = || counted(Vec::from_iter((0..600).map(|n| drops.track(n))).into_par_iter());
        assert!(owned().find_any(|it| dawdle(it.value) == 300).is_some());
        assert_eq!(owned().rev().take(9).collect::<Vec<_>>().len(), 9);
        let fail = || owned().inspect(|it| assert_ne!(dawdle(it.value), 450)).collect::<Vec<_>>();
        assert!(catch_unwind(AssertUnwindSafe(fail)).is_err());
        drops.assert_balanced();
    });
}

#[test]
fn generic_code_can_name_a_range_by_its_iterator() {
    fn total<T: Send + std::iter::Sum>(range: std::ops::Range<T>) -> T
    where
        nearfork::range::Iter<T>: ParallelIterator<Item = T>,
    {
        range.into_par_iter().sum()
    }
    assert_eq!(total(1..5u8), 10);
}

#[test]
#[allow(deprecated)]
fn deprecated_names_still_work() {
    assert_eq!((1..9).into_par_iter().find(|&n| n == 4), Some(4));
    assert_eq!((1..9).into_par_iter().position(|n| n == 4), Some(3));
    assert_eq!(nearfork::iter::repeatn(2, 3).sum::<i32>(), 6);
}

#[test]
fn no_hidden_function_clashes_with_a_method_of_the_program() {
    macro_rules! check {
        ($($name:ident)*) => {
            trait Extension: Sized {
                $(fn $name(self) -> HashMap<(), ()> { HashMap::new() })*
            }
            impl<I: IndexedParallelIterator> Extension for I {}
            $(assert!((0..3).into_par_iter().$name().is_empty());)*
        };
    }
    check!(policy piece into_buffers feed feed_to known_len __feed __with_piece __into_buffers);
}

#[test]
fn a_true_length_may_be_claimed_for_an_iterator_that_gives_none() {
    on_each_pool(&|| {
        let separated = Delegate((1..4).into_par_iter().intersperse(0), Some(5));
        assert_eq!(separated.collect::<Vec<_>>(), [1, 0, 2, 0, 3]);
        check_endings(700, || {
            Delegate(Delegate(counted(numbers(700)), None).map(dawdle), Some(700))
        });
    });
}

/// Counts how often it is set up, and refuses to be split at its end.
struct Dear<'a>(Numbers, &'a AtomicUsize);

impl Producer for Dear<'_> {
    type Item = usize;
    type IntoIter = std::ops::Range<usize>;

    fn into_iter(self) -> Self::IntoIter {
        self.1.fetch_add(1, Relaxed);
        self.0.into_iter()
    }

    fn min_len(&self) -> usize {
        self.0.min_len()
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        assert!(index < self.0.0.len());
        let (left, right) = self.0.split_at(index);
        (Self(left, self.1), Self(right, self.1))
    }
}

#[test]
fn a_producer_is_not_set_up_for_each_item() {
    const LEN: usize = 200_000;
    let setups = AtomicUsize::new(0);
    // A limit keeps the number of blocks from depending on time.
    let dear = || Bridged(Dear(Numbers(0..LEN, [1000, usize::MAX]), &setups), LEN);
    sequential(|| {
        assert_eq!(counted(dear().enumerate()).count(), LEN);
        assert_eq!(counted(dear().enumerate()).rev().count(), LEN);
        assert_eq!(dear().zip(dear()).step_by(2).count(), LEN / 2);
    });
    assert!(setups.into_inner() <= 4 * LEN / 1000);
}
