//! Other crates' iterators over our `unsafe` code, whether they keep the rules or not.

use crate::foreign::{Bridged, ByHand, Delegate, Numbers, counted, delegate, numbers};
use crate::{Signal, on_threads};
use nearfork::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

const LEN: usize = 4;

#[test]
fn a_foreign_loop_is_collected_in_place() {
    on_threads(2, || {
        let (expected, signal) = (Vec::from_iter((0..LEN).map(Box::new)), Signal::default());
        let shared = counted(numbers(LEN)).inspect(|&index| signal.force_steal(index, LEN));
        assert_eq!(shared.map(Box::new).collect::<Vec<_>>(), expected);
        assert_eq!(delegate(expected.clone().into_par_iter()).collect::<Vec<_>>(), expected);
        assert_eq!(ByHand(expected.clone()).collect::<Vec<_>>(), expected);
    });
}

#[test]
fn a_producer_keeps_the_state_that_its_iterator_borrows() {
    on_threads(1, || {
        let offset = (0..LEN).into_par_iter().map_init(|| Box::new(10), |by, n| **by + n);
        assert_eq!(counted(offset).rev().collect::<Vec<_>>(), [13, 12, 11, 10]);
    });
}

#[test]
fn a_false_length_leaves_no_slot_empty_and_fills_none_twice() {
    fn is_refused(items: impl ParallelIterator<Item = usize>) -> bool {
        catch_unwind(AssertUnwindSafe(|| items.map(Box::new).collect::<Vec<_>>())).is_err()
    }
    on_threads(2, || {
        for claimed in [LEN - 1, LEN + 1] {
            assert!(is_refused(Bridged(Numbers(0..LEN, [LEN, LEN]), claimed)));
            assert!(is_refused(Delegate(counted(numbers(LEN)), Some(claimed))));
            assert!(is_refused(Delegate((0..LEN).par_bridge(), Some(claimed))));
        }
    });
}
