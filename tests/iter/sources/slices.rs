use super::{assert_indexed, assert_panics, gather, on_each_pool};
use crate::support::property::check;
use nearfork::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Checks that a mutable source yields the same subslices as its serial namesake.
macro_rules! assert_same_mut {
    ($items:ident, $argument:expr; $($parallel:ident = $serial:ident),*) => {$(
        let (mut ours, mut theirs) = ($items.clone(), $items.clone());
        let expected: Vec<_> = theirs.$serial($argument).collect();
        assert_eq!(gather(ours.$parallel($argument)), expected, "{}", stringify!($parallel));
    )*};
}

#[test]
fn chunks_and_windows_agree_with_std() {
    on_each_pool(&|| {
        for len in [0, 1, 2, 5, 6, 7, 24] {
            let items: Vec<u8> = (0..len).collect();
            assert_indexed(|| items.par_iter(), &items);
            let triples = items.windows(3).map(|window| window.try_into().unwrap());
            assert_indexed(|| items.par_array_windows::<3>(), triples);
            for size in [1, 2, 3, 7, 30, usize::MAX] {
                assert_indexed(|| items.par_windows(size), items.windows(size));
                assert_indexed(|| items.par_chunks(size), items.chunks(size));
                assert_indexed(|| items.par_rchunks(size), items.rchunks(size));
                assert_indexed(|| items.par_chunks_exact(size), items.chunks_exact(size));
                assert_indexed(|| items.par_rchunks_exact(size), items.rchunks_exact(size));
                assert_same_mut!(items, size;
                    par_chunks_mut = chunks_mut,
                    par_rchunks_mut = rchunks_mut,
                    par_chunks_exact_mut = chunks_exact_mut,
                    par_rchunks_exact_mut = rchunks_exact_mut
                );
            }
        }
    });
}

#[test]
fn exact_chunks_keep_a_remainder() {
    let mut items = [1, 2, 3, 4, 5];
    assert_eq!(items.par_chunks_exact(3).remainder(), [4, 5]);
    assert_eq!(items.par_rchunks_exact(3).remainder(), [1, 2]);
    assert_eq!(items.par_chunks_exact_mut(9).into_remainder(), [1, 2, 3, 4, 5]);
    assert_eq!(items.par_chunks_exact_mut(5).remainder(), [0; 0]);
    let mut chunks = items.par_rchunks_exact_mut(2);
    let remainder = chunks.take_remainder();
    assert!(chunks.remainder().is_empty());
    chunks.for_each(<[i32]>::reverse);
    remainder[0] = 0;
    assert_eq!(items, [0, 3, 2, 5, 4]);
}

#[test]
fn a_zero_size_panics_at_the_call() {
    let mut items = [1];
    assert_panics("window_size", || _ = items.par_windows(0));
    assert_panics("window size N", || _ = items.par_array_windows::<0>());
    assert_panics("chunk_size", || _ = items.par_chunks(0));
    assert_panics("chunk_size", || _ = items.par_rchunks(0));
    assert_panics("chunk_size", || _ = items.par_chunks_exact(0));
    assert_panics("chunk_size", || _ = items.par_rchunks_exact(0));
    assert_panics("chunk_size", || _ = items.par_chunks_mut(0));
    assert_panics("chunk_size", || _ = items.par_rchunks_mut(0));
    assert_panics("chunk_size", || _ = items.par_chunks_exact_mut(0));
    assert_panics("chunk_size", || _ = items.par_rchunks_exact_mut(0));
}

fn assert_splits_agree(items: Vec<u8>, rarity: u8) {
    let period = rarity % 20 + 1;
    let separator = |item: &u8| item.is_multiple_of(period);
    let together = |a: &u8, b: &u8| !a.wrapping_sub(b / 2).is_multiple_of(period);
    on_each_pool(&|| {
        assert!(gather(items.par_split(separator)).into_iter().eq(items.split(separator)));
        let inclusive = gather(items.par_split_inclusive(separator));
        assert!(inclusive.into_iter().eq(items.split_inclusive(separator)));
        assert!(gather(items.par_chunk_by(together)).into_iter().eq(items.chunk_by(together)));
        assert_same_mut!(items, separator;
            par_split_mut = split_mut, par_split_inclusive_mut = split_inclusive_mut
        );
        assert_same_mut!(items, together; par_chunk_by_mut = chunk_by_mut);
    });
}

#[test]
fn splits_agree_with_std() {
    for items in [&[][..], &[0], &[1], &[0, 0], &[1, 0], &[0, 1], &[1, 1]] {
        assert_splits_agree(items.to_vec(), 1);
    }
    check(60, 120, assert_splits_agree as fn(_, _));
}

#[test]
fn a_predicate_is_asked_once_about_each_place() {
    let items: Vec<usize> = (1..=20_000).collect();
    for period in [usize::MAX, 7_000, 50] {
        on_each_pool(&|| {
            let calls = AtomicUsize::new(0);
            let separator = |item: &usize| {
                calls.fetch_add(1, Relaxed);
                item.is_multiple_of(period)
            };
            assert_eq!(gather(items.par_split(separator)).len(), items.len() / period + 1);
            assert_eq!(calls.swap(0, Relaxed), items.len());
            gather(items.par_chunk_by(|_, next| !separator(next)));
            assert_eq!(calls.into_inner(), items.len() - 1);
        });
    }
}

#[test]
fn the_longest_slice_of_zero_sized_items_divides() {
    let units = [(); usize::MAX];
    let size = usize::MAX / 2 + 1;
    assert_indexed(|| units.par_chunks(size).map(<[()]>::len), [size, size - 1]);
    assert_indexed(|| units.par_rchunks(size).map(<[()]>::len), [size, size - 1]);
    assert_indexed(|| units.par_windows(usize::MAX - 1).map(<[()]>::len), [usize::MAX - 1; 2]);
}
