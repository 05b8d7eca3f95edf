//! Input that is already in order, or in reverse order.

use super::order::Order;
use super::tasks::{self, PASS_LEN};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Disorder nearly always shows within this many items, before any thread is woken.
const GLANCE_LEN: usize = 32;

/// Whether equal items must stay in their order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ties {
    Keep,
    Any,
}

/// Sorts `items` if they only rise or only fall, and tells whether they did.
pub(super) fn settle<T: Send>(items: &mut [T], order: &impl Order<T>, ties: Ties) -> bool {
    let [first, .., last] = &*items else { return true };
    if !order.less(last, first) {
        return holds_throughout(items, &|part| never_falls(part, order));
    }
    let falls = holds_throughout(items, &|part| match ties {
        Ties::Keep => falls_strictly(part, order),
        Ties::Any => never_rises(part, order),
    });
    if falls {
        reverse(items);
    }
    falls
}

/// Like [`settle`] with [`Ties::Keep`], for a short slice.
pub(super) fn settle_here<T>(items: &mut [T], order: &impl Order<T>) -> bool {
    let falls = falls_strictly(items, order);
    if falls {
        items.reverse();
    }
    falls || never_falls(items, order)
}

fn never_falls<T>(items: &[T], order: &impl Order<T>) -> bool {
    items.is_sorted_by(|a, b| !order.less(b, a))
}

pub(super) fn falls_strictly<T>(items: &[T], order: &impl Order<T>) -> bool {
    items.is_sorted_by(|a, b| order.less(b, a))
}

pub(super) fn never_rises<T>(items: &[T], order: &impl Order<T>) -> bool {
    items.is_sorted_by(|a, b| !order.less(a, b))
}

/// A test of every pair of neighbours in a slice.
type Test<'a, T> = &'a (dyn Fn(&[T]) -> bool + Sync);

/// Applies `test` to parts that cover all pairs of neighbours, until one fails.
pub(super) fn holds_throughout<T: Send>(items: &mut [T], test: Test<'_, T>) -> bool {
    // `failed` guards no other data, and the joins order its last load after every store.
    fn scan<T: Send>(items: &mut [T], test: Test<'_, T>, failed: &AtomicBool) {
        if failed.load(Relaxed) {
            return;
        }
        let (len, middle) = (items.len(), items.len() / 2);
        if !test(if len <= PASS_LEN { items } else { &items[middle - 1..=middle] }) {
            failed.store(true, Relaxed);
        } else if len > PASS_LEN {
            let (front, back) = items.split_at_mut(middle);
            tasks::fork(len / 2, &mut || scan(front, test, failed), &mut || {
                scan(back, test, failed)
            });
        }
    }

    let failed = AtomicBool::new(!test(&items[..GLANCE_LEN.min(items.len())]));
    scan(items, test, &failed);
    !failed.into_inner()
}

pub(super) fn reverse<T: Send>(items: &mut [T]) {
    /// Swaps the first of `front` with the last of `back`, and so on inwards.
    fn mirror<T: Send>(front: &mut [T], back: &mut [T]) {
        let len = front.len();
        if len <= PASS_LEN {
            return front.iter_mut().zip(back.iter_mut().rev()).for_each(|(a, b)| {
                std::mem::swap(a, b);
            });
        }
        let (outer_front, inner_front) = front.split_at_mut(len / 2);
        let (inner_back, outer_back) = back.split_at_mut(len - len / 2);
        tasks::fork(len, &mut || mirror(outer_front, outer_back), &mut || {
            mirror(inner_front, inner_back)
        });
    }

    let len = items.len();
    let (front, rest) = items.split_at_mut(len / 2);
    mirror(front, &mut rest[len % 2..]);
}
