use super::{assert_indexed, gather, on_each_pool};
use nearfork::iter::{empty, once, repeat, repeat_n};
use nearfork::prelude::*;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn collections_yield_what_their_serial_iterators_do() {
    macro_rules! check {
        ($($type:ty = $items:expr $(, $par_iter_mut:ident)?;)*) => {$(on_each_pool(&|| {
            let all = <$type>::from_iter($items);
            assert_eq!(gather(all.par_iter().clone()), Vec::from_iter(&all));
            assert_eq!(gather(all.clone().into_par_iter()), Vec::from_iter(all.clone()));
            $(assert_eq!(gather(all.clone().$par_iter_mut()), Vec::from_iter(&mut all.clone()));)?
        });)*};
    }
    check! {
        HashMap<u8, u8> = (0..40).zip(100..), par_iter_mut;
        BTreeMap<u8, u8> = (0..40).zip(100..), par_iter_mut;
        LinkedList<u8> = 0..40, par_iter_mut;
        Box<[u8]> = 0..40, par_iter_mut;
        HashSet<u8> = 0..40;
        BTreeSet<u8> = 0..40;
        BinaryHeap<u8> = 0..40;
    }
}

#[test]
fn a_deque_keeps_its_order_wherever_it_wraps() {
    on_each_pool(&|| {
        for in_front in 0..=9u8 {
            let mut deque: VecDeque<u8> = VecDeque::with_capacity(9);
            deque.extend(in_front..9);
            (0..in_front).rev().for_each(|item| deque.push_front(item));
            assert_indexed(|| deque.par_iter(), &deque);
            assert_indexed(|| deque.clone().into_par_iter(), 0..9);
            deque.par_iter_mut().zip(0..9u8).with_max_len(2).for_each(|(item, add)| *item += add);
            assert!(deque.into_iter().eq((0..18).step_by(2)));
        }
    });
}

#[test]
fn arrays_options_and_results_are_indexed() {
    let mut array = [1u8, 2, 3];
    array.par_iter_mut().for_each(|item| *item += 1);
    assert_indexed(|| array.into_par_iter().clone(), [2, 3, 4]);
    assert_indexed(|| [0u8; 0].into_par_iter(), []);
    for mut result in [Ok(1u8), Err(())] {
        let mut option = result.ok();
        option.par_iter_mut().for_each(|item| *item += 1);
        result.par_iter_mut().for_each(|item| *item += 1);
        assert_eq!(option, result.map(|_| 2).ok());
        assert_indexed(|| option.into_par_iter(), option);
        assert_indexed(|| result.into_par_iter(), option);
        assert_indexed(|| option.par_iter(), &option);
        assert_indexed(|| result.par_iter(), &option);
    }
}

#[test]
fn options_flatten_in_order() {
    on_each_pool(&|| {
        let thirds = (0..600).into_par_iter().flat_map(|n| (n % 3 == 0).then_some(n));
        assert_eq!(thirds.clone().find_first(|&n| n > 400), Some(402));
        assert!(gather(thirds).into_iter().eq((0..600).step_by(3)));
    });
}

#[test]
fn repetitions_have_the_length_asked_for() {
    on_each_pool(&|| {
        assert_indexed(empty::<u8>, []);
        assert_indexed(|| once(4u8), [4]);
        for n in [0, 1, 2, 33] {
            assert_indexed(|| repeat(4u8).take(n), vec![4; n]);
        }
        assert_eq!(gather(repeat('x').zip(0..2)), [('x', 0), ('x', 1)]);
    });
}

#[test]
fn repeat_ends_when_its_consumer_does() {
    on_each_pool(&|| {
        let seen = AtomicUsize::new(0);
        assert_eq!(repeat(7).find_any(|_| seen.fetch_add(1, Relaxed) > 5_000), Some(7));
    });
}

#[test]
fn repeat_n_uses_the_original_too() {
    struct Counted<'a>(&'a AtomicUsize);
    impl Clone for Counted<'_> {
        fn clone(&self) -> Self {
            self.0.fetch_add(1, Relaxed);
            Self(self.0)
        }
    }
    on_each_pool(&|| {
        let clones = AtomicUsize::new(0);
        assert_eq!(repeat_n(Counted(&clones), 100).with_max_len(7).count(), 100);
        assert_eq!(clones.into_inner(), 99);
    });
}
