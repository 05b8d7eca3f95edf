use super::{assert_indexed, assert_panics, gather, on_each_pool};
use nearfork::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[test]
fn ranges_agree_with_std_at_the_ends_of_their_types() {
    macro_rules! check {
        ($($type:ident)*) => {$(on_each_pool(&|| {
            let (min, max) = ($type::MIN, $type::MAX);
            for (start, end) in [(min, min + 9), (max - 9, max), (max, max), (min, min), (max, min)] {
                assert_indexed(|| (start..end).into_par_iter(), start..end);
                assert_indexed(|| (start..=end).into_par_iter(), start..=end);
            }
        });)*};
    }
    check!(i8 u64 i128);
    assert_indexed(|| (i8::MIN..=i8::MAX).into_par_iter(), i8::MIN..=i8::MAX);
}

#[test]
fn an_exhausted_range_is_empty() {
    let mut range = 3..=3u64;
    range.next();
    assert_indexed(|| range.clone().into_par_iter(), []);
}

#[test]
fn an_unsuffixed_range_takes_its_type_from_its_use() {
    assert_eq!(size_of_val(&(0..10).into_par_iter().max().unwrap()), size_of::<i32>());
    let table = [5u8; 10];
    assert_eq!((0..10).into_par_iter().map(|index| table[index]).sum::<u8>(), 50);
    let wide: Vec<u64> = (1..=2).into_par_iter().collect();
    assert_eq!(wide, [1, 2]);
}

#[test]
fn wide_ranges_are_indexed() {
    let ours = (-9..=9i64).into_par_iter().step_by(4).zip(7..u64::from(u32::MAX)).enumerate();
    assert_eq!(gather(ours), Vec::from_iter((-9..=9i64).step_by(4).zip(7u64..).enumerate()));
}

#[test]
fn characters_skip_the_surrogates() {
    let marks = ['\u{D7FD}', '\u{D7FF}', '\u{E000}', '\u{E002}'];
    let around_gap = marks.into_iter().flat_map(|start| marks.map(|end| (start, end)));
    for (start, end) in around_gap.chain([('\u{10FFFA}', char::MAX), ('\0', 'z')]) {
        on_each_pool(&|| {
            assert_indexed(|| (start..end).into_par_iter(), start..end);
            assert_indexed(|| (start..=end).into_par_iter(), start..=end);
        });
    }
    assert_eq!(('\0'..=char::MAX).into_par_iter().len(), 0x11_0000 - 0x800);
}

#[test]
fn a_range_longer_than_usize_works_unindexed() {
    assert_eq!((0..u128::MAX).into_par_iter().opt_len(), None);
    assert_eq!((0..=u64::MAX).into_par_iter().opt_len(), None);
    on_each_pool(&|| {
        let furthest = AtomicU64::new(0);
        let found = (0..=u64::MAX).into_par_iter().find_first(|&n| {
            furthest.fetch_max(n, Relaxed);
            n >= 5_000
        });
        assert_eq!(found, Some(5_000));
        assert!(furthest.into_inner() < 20_000);
        assert_eq!((0..u128::MAX).into_par_iter().find_first(|&n| n > 99), Some(100));
        let all = (i128::MIN..=i128::MAX).into_par_iter();
        assert_eq!(all.clone().find_first(|&n| n > i128::MIN), Some(i128::MIN + 1));
        assert_eq!(all.find_any(|n| n % 1_000 == 0).map(|n| n % 1_000), Some(0));
    });
}

#[test]
fn a_thief_reaches_the_far_half_of_a_vast_range() {
    let pool = nearfork::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let found = crate::support::watchdog::watchdog(move || {
        pool.install(|| (0..=u128::MAX).into_par_iter().find_any(|&n| n > u128::MAX / 2))
    });
    assert!(found > Some(u128::MAX / 2));
}

#[test]
fn a_range_longer_than_usize_cannot_be_indexed() {
    let message = "more than usize::MAX items";
    assert_panics(message, || (0..=u64::MAX).into_par_iter().len());
    assert_panics(message, || (0..u128::MAX).into_par_iter().enumerate().count());
}
