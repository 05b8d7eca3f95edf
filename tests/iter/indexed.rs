//! The methods of indexed iterators, against std's iterators and rayon's.

use crate::support::drops::Drops;
use crate::support::panics::panic_message;
use crate::support::panics::{catch, throw};
use crate::support::pools::{dawdle, on_each_pool};
use nearfork::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Runs `check(len, n, max_len)` on every pool, for lengths and arguments around each other.
fn for_each_shape(check: &(dyn Fn(usize, usize, usize) + Sync)) {
    on_each_pool(&|| {
        for len in [0, 1, 2, 7, 24, 61] {
            for n in [1, 2, 3, 7, 24, 100] {
                for max_len in [1, 5, usize::MAX] {
                    check(len, n, max_len);
                }
            }
        }
    });
}

fn source(len: usize, max_len: usize) -> impl IndexedParallelIterator<Item = usize> + Clone {
    (0..len).into_par_iter().with_max_len(max_len).map(dawdle)
}

/// Checks the length, and the items forwards and backwards.
#[track_caller]
fn assert_items<T: PartialEq + std::fmt::Debug + Send>(
    iter: impl IndexedParallelIterator<Item = T> + Clone,
    expected: impl IntoIterator<Item = T>,
) {
    let mut expected: Vec<T> = expected.into_iter().collect();
    assert_eq!(iter.len(), expected.len());
    assert_eq!(iter.clone().collect::<Vec<_>>(), expected);
    expected.reverse();
    assert_eq!(iter.rev().collect::<Vec<_>>(), expected);
}

#[test]
fn selection_agrees_with_std() {
    for_each_shape(&|len, n, max_len| {
        assert_items(source(len, max_len).take(n), (0..len).take(n));
        assert_items(source(len, max_len).skip(n), (0..len).skip(n));
        assert_items(source(len, max_len).step_by(n), (0..len).step_by(n));
        assert_items(
            source(len, max_len).rev().skip(1).step_by(n).enumerate(),
            (0..len).rev().skip(1).step_by(n).enumerate(),
        );
    });
}

#[test]
fn chunks_are_read_forwards_from_either_end() {
    let push = |mut chunk: Vec<usize>, item| {
        chunk.push(item);
        chunk
    };
    for_each_shape(&|len, n, max_len| {
        let all: Vec<_> = (0..len).collect();
        let expected = || all.chunks(n).map(<[_]>::to_vec);
        assert_items(source(len, max_len).chunks(n), expected());
        assert_items(source(len, max_len).fold_chunks(n, Vec::new, push), expected());
        assert_items(source(len, max_len).fold_chunks_with(n, Vec::new(), push), expected());
    });
}

#[test]
fn interleaving_agrees_with_rayon() {
    fn by_rayon(len: usize, other: std::ops::Range<usize>) -> [Vec<usize>; 2] {
        use rayon::iter::{IndexedParallelIterator as Indexed, ParallelIterator as Any};
        let ours = || rayon::iter::IntoParallelIterator::into_par_iter(0..len);
        [
            Any::collect(Indexed::interleave(ours(), other.clone())),
            Any::collect(Indexed::interleave_shortest(ours(), other)),
        ]
    }
    for_each_shape(&|len, n, max_len| {
        let other = 1000..1000 + n - 1;
        let [whole, shortest] = by_rayon(len, other.clone());
        assert_items(source(len, max_len).interleave(other.clone()), whole);
        assert_items(source(len, max_len).interleave_shortest(other), shortest);
    });
}

#[test]
fn searches_and_comparisons_agree_with_std() {
    for_each_shape(&|len, n, max_len| {
        let (ours, hit) = (|| source(len, max_len), |x| x % n == n - 1);
        let hits: Vec<_> = (0..len).filter(|&x| hit(x)).collect();
        assert_eq!(ours().positions(hit).collect::<Vec<_>>(), hits);
        assert_eq!(ours().position_first(hit), hits.first().copied());
        assert_eq!(ours().position_last(hit), hits.last().copied());
        assert!(ours().position_any(hit).map_or(hits.is_empty(), hit));

        for other in
            [(0..n).collect::<Vec<_>>(), (0..len).map(|x| x ^ usize::from(x >= n)).collect()]
        {
            let (order, other) = (Iterator::cmp(0..len, other.clone()), || other.clone());
            assert_eq!(ours().cmp(other()), order);
            assert_eq!([ours().eq(other()), ours().ne(other())], [order.is_eq(), order.is_ne()]);
            assert_eq!([ours().lt(other()), ours().le(other())], [order.is_lt(), order.is_le()]);
            assert_eq!([ours().gt(other()), ours().ge(other())], [order.is_gt(), order.is_ge()]);
        }
    });
}

#[test]
fn vectors_are_refilled_in_their_own_memory() {
    let (mut left, mut right) = (vec![9; 100], vec![9; 100]);
    let buffers = (left.as_ptr(), right.as_ptr());
    source(40, 3).map(|x| (x, x + 1)).unzip_into_vecs(&mut left, &mut right);
    assert_eq!((&left, &right), (&(0..40).collect(), &(1..41).collect()));
    source(2, 1).collect_into_vec(&mut left);
    assert_eq!(left, [0, 1]);
    assert_eq!((left.as_ptr(), right.as_ptr()), buffers);
}

#[test]
fn blocks_run_one_after_another() {
    for_each_shape(&|len, n, max_len| {
        let finished = AtomicUsize::new(0);
        let in_turn = source(len, max_len).by_uniform_blocks(n).map(|x| {
            assert_eq!(finished.fetch_add(1, Relaxed) / n, x / n);
            x
        });
        let all: Vec<_> = (0..len).collect();
        assert_eq!(in_turn.collect::<Vec<_>>(), all);
        assert_eq!(source(len, max_len).by_exponential_blocks().collect::<Vec<_>>(), all);
    });
    on_each_pool(&|| {
        let near = |&x: &usize| {
            assert!(x < 2100, "{x} lies beyond the block of the match");
            x == 1000
        };
        assert_eq!(
            (0..usize::MAX).into_par_iter().by_exponential_blocks().find_any(near),
            Some(1000)
        );
    });
}

#[test]
fn tuples_zip_to_the_shortest() {
    for_each_shape(&|len, n, max_len| {
        let expected = (0..len.min(n)).map(|x| (x, x, x + 5));
        assert_items((source(len, max_len), 0..n, 5..500).into_par_iter(), expected);
    });
    let mut pair = (vec![1, 2], vec![10, 20, 30]);
    pair.par_iter_mut().for_each(|(a, b)| std::mem::swap(a, b));
    assert_eq!(pair.par_iter().collect::<Vec<_>>(), [(&10, &1), (&20, &2)]);
    assert_eq!((3..5,).into_par_iter().collect::<Vec<_>>(), [(3,), (4,)]);
    let twelve = (0..1, 1..9, 2..9, 3..9, 4..9, 5..9, 6..9, 7..9, 8..9, 9..20, 10..20, 11..20);
    assert_eq!(
        twelve.into_par_iter().collect::<Vec<_>>(),
        [(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)]
    );
}

#[test]
fn closures_run_on_skipped_items_but_not_past_take() {
    for_each_shape(&|len, n, max_len| {
        let calls = AtomicUsize::new(0);
        let counted = || source(len, max_len).map(|_| calls.fetch_add(1, Relaxed));
        counted().skip(n).for_each(drop);
        assert_eq!(calls.swap(0, Relaxed), len);
        counted().step_by(n).for_each(drop);
        assert_eq!(calls.swap(0, Relaxed), len);
        counted().take(n).for_each(drop);
        assert_eq!(calls.swap(0, Relaxed), len.min(n));
        let chunks =
            (0..len).into_par_iter().fold_chunks(2, || 0, |_, _| calls.fetch_add(1, Relaxed));
        chunks.skip(n).for_each(drop);
        assert_eq!(calls.swap(0, Relaxed), len);
        let plain = || (0..len).into_par_iter();
        let buried = plain().zip(counted().rev()).enumerate().chunks(2).with_min_len(2);
        buried.step_by(n).skip(1).for_each(drop);
        assert_eq!(calls.swap(0, Relaxed), len);
        counted().skip(len).chain(counted().skip(len)).for_each(drop);
        assert_eq!(calls.swap(0, Relaxed), 2 * len);
        plain().interleave(plain().chain(counted())).skip(3 * len).for_each(drop);
        assert_eq!(calls.swap(0, Relaxed), len);
    });
}

#[test]
fn long_steps_over_plain_data_cost_nothing() {
    let huge = || (0..usize::MAX).into_par_iter();
    assert_items(huge().step_by(usize::MAX / 3), (0..usize::MAX).step_by(usize::MAX / 3));
    assert_items(huge().enumerate().skip(usize::MAX - 1), [(usize::MAX - 1, usize::MAX - 1)]);
    assert_items((-7..=7i64).into_par_iter().step_by(7).zip(5..9u64), [(-7, 5), (0, 6), (7, 7)]);
}

#[test]
fn length_limits_are_scaled_to_chunks() {
    on_each_pool(&|| {
        let lengths = |min| {
            let chunks = source(600, 30).with_min_len(min).chunks(10);
            chunks.fold(|| 0, |len, chunk| len + chunk.len()).collect::<Vec<_>>()
        };
        assert!(lengths(1).iter().all(|&len| len <= 30));
        assert!(lengths(100).iter().all(|len| (100..200).contains(len)));
    });
}

#[test]
fn every_value_is_dropped_once_wherever_a_panic_falls() {
    on_each_pool(&|| {
        for fatal in 0..=40 {
            let drops = Drops::default();
            let owned = |values: std::ops::Range<usize>| {
                values.map(|x| drops.track(x)).collect::<Vec<_>>().into_par_iter()
            };
            let outcome = catch::<(), _>(|| {
                let mixed = owned(0..25).interleave(owned(25..40));
                let checked = mixed.map(|x| if dawdle(x.value) == fatal { throw(()) } else { x });
                checked
                    .skip(3)
                    .step_by(2)
                    .chunks(3)
                    .rev()
                    .zip(owned(0..9))
                    .collect::<Vec<_>>()
                    .len()
            });
            assert_eq!(outcome, if fatal < 40 { Err(()) } else { Ok(7) });
            drops.assert_balanced();
        }
    });
}

#[test]
fn bad_arguments_panic_at_the_call() {
    let five = || (0..5).into_par_iter();
    let message = panic_message(|| five().zip_eq(0..7));
    assert!(message.contains("self has 5") && message.contains("zip_op has 7"), "{message}");
    assert_eq!(panic_message(|| five().step_by(0)), "step must not be zero");
    assert_eq!(panic_message(|| five().by_uniform_blocks(0)), "block_size must not be zero");
    for message in [
        panic_message(|| five().chunks(0)),
        panic_message(|| five().fold_chunks(0, || 0, i32::max)),
        panic_message(|| five().fold_chunks_with(0, 0, i32::max)),
    ] {
        assert_eq!(message, "chunk_size must not be zero");
    }
}
