//! Every source against its serial namesake.

mod collections;
mod drains;
mod ranges;
mod slices;
mod sorts;
mod text;

use crate::support::panics::catch;
use crate::support::pools::on_each_pool;
use nearfork::prelude::*;
use std::fmt::Debug;

/// Collects with items that yield the CPU, which keeps blocks small and lets thieves in.
fn gather<I: ParallelIterator>(iter: I) -> Vec<I::Item> {
    iter.map(yielding).collect()
}

fn yielding<T>(item: T) -> T {
    std::thread::yield_now();
    item
}

/// Checks an indexed source's length, and its items when cut at every index and read backwards.
#[track_caller]
fn assert_indexed<I>(make: impl Fn() -> I, expected: impl IntoIterator<Item = I::Item>)
where
    I: IndexedParallelIterator<Item: PartialEq + Debug>,
{
    let mut expected: Vec<_> = expected.into_iter().collect();
    assert_eq!((make().len(), make().opt_len()), (expected.len(), Some(expected.len())));
    assert_eq!(make().with_max_len(1).collect::<Vec<_>>(), expected);
    expected.reverse();
    assert_eq!(make().rev().collect::<Vec<_>>(), expected);
}

#[track_caller]
fn assert_panics<R>(message: &str, body: impl FnOnce() -> R) {
    let said = match catch::<String, _>(|| catch::<&str, _>(body)) {
        Ok(Ok(_)) => panic!("no panic about {message:?}"),
        Ok(Err(text)) => text.to_owned(),
        Err(text) => text,
    };
    assert!(said.contains(message), "{said:?} does not mention {message:?}");
}
