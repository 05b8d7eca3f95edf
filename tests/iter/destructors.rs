//! Owned items are each dropped once, even if one's destructor panics.

use crate::support::drops::{Drops, Tracked};
use crate::support::pools::on_each_pool;
use nearfork::prelude::*;
use nearfork::vec::IntoIter;
use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const LEN: usize = 40;

/// Its number, and whether its destructor panics.
struct Item(Tracked<usize>, bool);

impl Drop for Item {
    fn drop(&mut self) {
        if self.1 {
            resume_unwind(Box::new(()));
        }
    }
}

fn is_hit(item: &Item) -> bool {
    item.0.value % 9 == 8
}

fn fail_on_hit(item: Item) -> Result<Item, Item> {
    if is_hit(&item) { Err(item) } else { Ok(item) }
}

/// Ordered by its key alone.
fn by_remainder(item: Item) -> (usize, Unordered) {
    (item.0.value % 7, Unordered { _item: item })
}

struct Unordered {
    _item: Item,
}

impl Ord for Unordered {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl PartialOrd for Unordered {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Unordered {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Unordered {}

macro_rules! loops {
    (|$items:ident| $($body:expr),* $(,)?) => {
        &[$((stringify!($body), |$items| drop($body))),*]
    };
}

type Loop = (&'static str, fn(IntoIter<Item>));

const LOOPS: &[Loop] = loops!(
    |items| items.take(13).collect::<Vec<_>>(),
    items.skip(13).collect::<Vec<_>>(),
    items.map(Box::new).skip(13).collect::<Vec<_>>(),
    items.step_by(3).collect::<Vec<_>>(),
    items.map(Box::new).step_by(3).rev().collect::<Vec<_>>(),
    items.zip(0..13).collect::<Vec<_>>(),
    (0..13, items).into_par_iter().collect::<Vec<_>>(),
    items.interleave_shortest(Vec::new()).collect::<Vec<_>>(),
    items.chunks(3).take(5).collect::<Vec<_>>(),
    items.filter(is_hit).collect::<Vec<_>>(),
    items.filter_map(|item| fail_on_hit(item).ok()).collect::<Vec<_>>(),
    items.filter(is_hit).max_by_key(|item| item.0.value),
    items.find_first(is_hit),
    items.find_last(is_hit),
    items.find_any(is_hit),
    items.by_uniform_blocks(7).find_any(is_hit),
    items.flat_map(Some).find_first(is_hit),
    items.flat_map_iter(Some).find_first(is_hit),
    items.take_any(5).collect::<Vec<_>>(),
    items.take_any_while(|item| !is_hit(item)).collect::<Vec<_>>(),
    items.map(fail_on_hit).collect::<Result<Vec<_>, _>>(),
    items.try_for_each(|item| fail_on_hit(item).map(drop)),
    items.try_fold(|| (), |(), item| fail_on_hit(item).map(drop)).collect::<Vec<_>>(),
    items.map(by_remainder).min(),
    items.map(by_remainder).max(),
    items.min_by_key(|item| item.0.value % 7),
    items.max_by(|a, b| (a.0.value % 7).cmp(&(b.0.value % 7))),
);

#[test]
fn no_item_leaks_when_a_destructor_panics() {
    on_each_pool(&|| {
        let leaks = |(_, run): &&Loop| {
            (0..LEN).any(|faulty| {
                let drops = Drops::default();
                let items = Vec::from_iter((0..LEN).map(|n| Item(drops.track(n), n == faulty)));
                assert!(catch_unwind(AssertUnwindSafe(|| run(items.into_par_iter()))).is_err());
                !drops.balanced()
            })
        };
        assert_eq!(Vec::from_iter(LOOPS.iter().filter(leaks).map(|it| it.0)), [""; 0]);
    });
}

#[test]
fn no_result_leaks_when_the_destructor_of_a_state_panics() {
    on_each_pool(&|| {
        let drops = Drops::default();
        let is_first = AtomicBool::new(true);
        let state = || Item(drops.track(0), is_first.swap(false, SeqCst));
        let items = || (0..LEN).into_par_iter().map_init(state, |_, n| drops.track(n));
        let zipped = || drop(items().zip(0..LEN).collect::<Vec<_>>());
        assert!(catch_unwind(AssertUnwindSafe(zipped)).is_err());
        drops.assert_balanced();
    });
}
