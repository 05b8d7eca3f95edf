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

/// A test of every pair of neighbours in a slice.
pub(super) type Test<'a, T> = &'a (dyn Fn(&[T]) -> bool + Sync);

/// Sorts `items` if they only rise or only fall, and tells whether they did.
pub(super) fn settle<T: Send>(items: &mut [T], order: &impl Order<T>, ties: Ties) -> bool {
    settle_by(items, order, &|part| never_falls(part, order), &|part| match ties {
        Ties::Keep => falls_strictly(part, order),
        Ties::Any => never_rises(part, order),
    })
}

/// Like [`settle`], with the caller's tests.
pub(super) fn settle_by<T: Send>(
    items: &mut [T],
    order: &impl Order<T>,
    rises: Test<'_, T>,
    falls: Test<'_, T>,
) -> bool {
    let [first, .., last] = &*items else { return true };
    let (len, goes_down) = (items.len(), order.less(last, first));
    let scan = Scan { test: if goes_down { falls } else { rises }, failed: AtomicBool::new(false) };
    if !scan.passes(&items[..GLANCE_LEN.min(len)]) {
        return false;
    }
    if len > PASS_LEN {
        // Long runs, and items that were pushed onto one, would otherwise show only late.
        let in_order =
            |a: &&T, b: &&T| if goes_down { !order.less(a, b) } else { !order.less(b, a) };
        let spread = items.iter().step_by(len / GLANCE_LEN);
        if !(spread.is_sorted_by(in_order) && scan.passes(&items[len - GLANCE_LEN..])) {
            return false;
        }
    }
    if !goes_down {
        return scan.covers(items);
    }
    scan.passes(&items[len / 2 - 1..=len.div_ceil(2)]) && {
        let (front, back) = halves(items);
        scan.covers_and_mirrors(front, back)
    }
}

pub(super) fn never_falls<T>(items: &[T], order: &impl Order<T>) -> bool {
    all_pairs(items, |a, b| !order.less(b, a))
}

pub(super) fn falls_strictly<T>(items: &[T], order: &impl Order<T>) -> bool {
    all_pairs(items, |a, b| order.less(b, a))
}

pub(super) fn never_rises<T>(items: &[T], order: &impl Order<T>) -> bool {
    all_pairs(items, |a, b| !order.less(a, b))
}

/// Whether `holds` for all neighbours. One branch for several pairs makes a cheap test faster.
#[inline(always)]
fn all_pairs<T>(mut items: &[T], holds: impl Fn(&T, &T) -> bool) -> bool {
    while let [a, b, c, d, e, ..] = items {
        if !(holds(a, b) & holds(b, c) & holds(c, d) & holds(d, e)) {
            return false;
        }
        items = &items[4..];
    }
    items.is_sorted_by(holds)
}

/// Whether `items` start with a run too long to be chance.
pub(super) fn starts_rising<T>(items: &[T], order: &impl Order<T>) -> bool {
    items
        .first_chunk::<9>()
        .is_some_and(|head| never_falls(head, order) && order.less(&head[0], &head[8]))
}

/// Applies a test to parts that cover all pairs of neighbours, until one fails.
struct Scan<'a, T> {
    test: Test<'a, T>,
    /// Only saves work, so it guards no other data.
    failed: AtomicBool,
}

impl<T: Send> Scan<'_, T> {
    fn passes(&self, part: &[T]) -> bool {
        let passes = !self.failed.load(Relaxed) && (self.test)(part);
        if !passes {
            self.failed.store(true, Relaxed);
        }
        passes
    }

    fn passes_seam(&self, items: &[T], seam: usize) -> bool {
        self.passes(&items[seam - 1..=seam])
    }

    fn covers(&self, items: &mut [T]) -> bool {
        let len = items.len();
        if len <= PASS_LEN {
            return self.passes(items);
        }
        self.passes_seam(items, len / 2) && {
            let (front, back) = items.split_at_mut(len / 2);
            let mut sides = [(front, false), (back, false)];
            tasks::each(&mut sides, len / 2, &|(side, passed)| *passed = self.covers(side));
            sides.iter().all(|&(_, passed)| passed)
        }
    }

    /// Mirrors the two if both pass, and else leaves them as they were. Each part is mirrored while
    /// its test still has it in the cache.
    fn covers_and_mirrors(&self, front: &mut [T], back: &mut [T]) -> bool {
        let len = front.len();
        if len <= PASS_LEN {
            let passed = self.passes(front) && self.passes(back);
            if passed {
                mirror(front, back);
            }
            return passed;
        }
        if !self.passes_seam(front, len / 2) || !self.passes_seam(back, len - len / 2) {
            return false;
        }
        let mut rings = rings(front, back).map(|ring| (ring, false));
        tasks::each(&mut rings, 2 * len, &|((front, back), passed)| {
            *passed = self.covers_and_mirrors(front, back);
        });
        match rings {
            [(_, true), (_, true)] => return true,
            [((front, back), true), _] | [_, ((front, back), true)] => mirror(front, back),
            _ => {}
        }
        false
    }
}

pub(super) fn reverse<T: Send>(items: &mut [T]) {
    let (front, back) = halves(items);
    mirror(front, back);
}

/// Swaps the first of `front` with the last of `back`, and so on inwards.
fn mirror<T: Send>(front: &mut [T], back: &mut [T]) {
    let len = front.len();
    if len <= PASS_LEN {
        front.iter_mut().zip(back.iter_mut().rev()).for_each(|(a, b)| std::mem::swap(a, b));
    } else {
        tasks::each(&mut rings(front, back), len, &|(front, back)| mirror(front, back));
    }
}

/// Equally long halves, without the middle item of an odd length.
fn halves<T>(items: &mut [T]) -> (&mut [T], &mut [T]) {
    let len = items.len();
    let (front, rest) = items.split_at_mut(len / 2);
    (front, &mut rest[len % 2..])
}

/// The outer halves of two equally long slices, and their inner halves.
fn rings<'a, T>(front: &'a mut [T], back: &'a mut [T]) -> [(&'a mut [T], &'a mut [T]); 2] {
    let len = front.len();
    let (outer_front, inner_front) = front.split_at_mut(len / 2);
    let (inner_back, outer_back) = back.split_at_mut(len - len / 2);
    [(outer_front, outer_back), (inner_front, inner_back)]
}
