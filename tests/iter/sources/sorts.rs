use super::on_each_pool;
use nearfork::prelude::*;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A key with many ties, and the item's first index. `Cell` makes it `Send` but not `Sync`.
type Item = (Cell<u8>, usize);

fn shuffled(len: usize) -> Vec<Item> {
    (0..len).map(|index| (Cell::new((index * index % 1009) as u8), index)).collect()
}

#[test]
fn every_sort_orders_by_key_and_then_by_first_index() {
    let sorts: [fn(&mut [Item]); 7] = [
        |items| items.par_sort(),
        |items| items.par_sort_by(|a, b| a.0.cmp(&b.0)),
        |items| items.par_sort_by_key(|item| item.0.get()),
        |items| items.par_sort_by_cached_key(|item| item.0.clone()),
        |items| items.par_sort_unstable(),
        |items| items.par_sort_unstable_by(Item::cmp),
        |items| items.par_sort_unstable_by_key(Item::clone),
    ];
    on_each_pool(&|| {
        for len in [0, 1, 2, 100, 9_001] {
            let mut expected = shuffled(len);
            expected.sort();
            for (number, sort) in sorts.into_iter().enumerate() {
                let mut items = shuffled(len);
                sort(&mut items);
                assert!(items == expected, "sort {number} of {len} items");
            }
        }
    });
}

#[test]
fn a_cached_key_is_computed_once() {
    let calls = AtomicUsize::new(0);
    shuffled(500).par_sort_by_cached_key(|item| (item.0.get(), calls.fetch_add(1, Relaxed)));
    assert_eq!(calls.into_inner(), 500);
}
