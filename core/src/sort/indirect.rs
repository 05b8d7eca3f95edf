//! Sorting indices instead of items: argsort, and the sort by cached keys.

use super::buffer::Buffer;
use super::comparing::{stable, unstable};
use super::order::{By, Natural};
use super::{numbers, short, tasks};
use crate::iter::{
    IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelIterator,
};
use std::cmp::Ordering;
use std::mem::MaybeUninit;
use std::ptr;

pub(crate) fn argsort_by<T: Sync>(
    items: &[T],
    compare: impl Fn(&T, &T) -> Ordering + Sync,
) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..items.len()).into_par_iter().collect();
    stable(&mut indices, &By(|&a: &usize, &b: &usize| compare(&items[a], &items[b])));
    indices
}

pub(crate) fn argsort_by_key<T: Sync, K: Ord + Send>(
    items: &[T],
    key: impl Fn(&T) -> K + Sync,
) -> Vec<usize> {
    order_of(items.par_iter().map(&key))
}

pub(crate) fn by_cached_key<T: Send, K: Ord + Send>(items: &mut [T], key: impl Fn(&T) -> K + Sync) {
    /// For fewer items a parallel loop costs more than the whole sort, unless keys are dear.
    const MIN_LEN: usize = 16;
    /// Fewer items do not repay the allocations of an argsort and a buffer.
    const MIN_BUFFERED_LEN: usize = 64;

    if items.len() < 2 || size_of::<T>() == 0 {
        return;
    }
    if items.len() < MIN_BUFFERED_LEN {
        let keys: Vec<K> = match items.len() < MIN_LEN {
            true => items.iter().map(key).collect(),
            false => items.par_iter_mut().map(|item| key(item)).collect(),
        };
        return short::sort_by_keys(items, &keys);
    }
    let sources = order_of(items.par_iter_mut().map(|item| key(item)));
    if sources.is_sorted() {
        return;
    }
    // SAFETY: there was a key for each item, and sorting only permutes their indices.
    unsafe { permute(items, &sources) };
}

/// Sorts `items` by keys that are numbers, which it computes on this thread.
pub(super) fn by_number_key<T: Send, K>(items: &mut [T], key: &impl Fn(&T) -> K) {
    let keys: Vec<K> = items.iter().map(key).collect();
    let sources = numbers::try_argsort(&keys).expect("the keys are numbers");
    drop(keys);
    // SAFETY: there was a key for each item, and argsort gives each of their indices once.
    unsafe { permute(items, &sources) };
}

/// The indices of `keys`, each once, in the order of a stable sort.
fn order_of<K: Ord + Send>(keys: impl IndexedParallelIterator<Item = K>) -> Vec<usize> {
    if numbers::is_number::<K>() {
        return numbers::try_argsort(&keys.collect::<Vec<K>>()).expect("the keys are numbers");
    }
    sorted_pairs(keys).into_par_iter().map(|(_, index)| index).collect()
}

/// Each key with its index, which breaks ties.
fn sorted_pairs<K: Ord + Send>(keys: impl IndexedParallelIterator<Item = K>) -> Vec<(K, usize)> {
    let mut pairs: Vec<_> = keys.enumerate().map(|(index, key)| (key, index)).collect();
    unstable(&mut pairs, &Natural);
    pairs
}

/// The start of a slice whose items several threads move, each item by one thread.
struct Origin<T>(*mut T);

// SAFETY: items are only moved through it, never shared.
unsafe impl<T: Send> Sync for Origin<T> {}

impl<T> Origin<T> {
    fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}

/// Moves the item at `sources[i]` to `i`, for every `i`.
///
/// # Safety
/// `sources` holds each index of `items` once.
unsafe fn permute<T: Send>(items: &mut [T], sources: &[usize]) {
    let len = items.len();
    assert_eq!(sources.len(), len);
    let (origin, mut buffer) = (Origin(items.as_mut_ptr()), Buffer::new(len));
    let gather = |start: usize, slots: &mut [MaybeUninit<T>]| {
        for (slot, &source) in slots.iter_mut().zip(&sources[start..]) {
            // SAFETY: the index is in bounds, and no other slot takes this item.
            slot.write(unsafe { origin.at(source).read() });
        }
    };
    let put_back = |start: usize, slots: &mut [MaybeUninit<T>]| {
        // SAFETY: every item has been gathered, and these places belong to this chunk. Nothing
        // unwinds between the first chunk and the last, so the slice ends up whole.
        unsafe { ptr::copy_nonoverlapping(slots.as_ptr().cast(), origin.at(start), slots.len()) };
    };
    tasks::pass(buffer.slots(), &gather);
    tasks::pass(buffer.slots(), &put_back);
}
