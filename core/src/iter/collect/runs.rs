//! Collecting an unknown number of items: one buffer for each run, joined at the end.
//!
//! A full buffer grows by half, so all the buffers and the result together stay below 2.5 times the
//! size of the result.

use super::in_place;
use super::pages::{fault_in_if_large, prefer_huge_if_large};
use super::pairs::Halves;
use crate::iter::engine::{self, Position, Private, Sink, finished_as_it_is};
use crate::iter::{IntoParallelIterator, ParallelIterator};
use crate::parcel::Parcel;
use std::mem::{self, MaybeUninit};
use std::slice;

/// The first allocation of a run. It is nearly the largest that allocators keep in their per-thread
/// caches and, for the same reason as a [`Parcel`], not a round size.
const FIRST_BYTES: usize = 1000;

/// A run up to this size is copied onto its left neighbour rather than kept as a buffer.
const SMALL_BYTES: usize = 4096;

/// The unit in which buffers are copied. Several are worth sharing out, mostly for the page faults.
const COPY_BYTES: usize = 32 * 1024;

/// Runs a loop, and returns its items in order in a few buffers, none of them empty.
pub(crate) fn buffers<I: ParallelIterator>(iter: I) -> Vec<Vec<I::Item>> {
    Buffers::of(iter).into_list()
}

/// The items of a loop, or of one run of it.
#[derive(Debug)]
pub struct Buffers<T> {
    closed: Vec<Vec<T>>,
    open: Vec<T>,
}

impl<T: Send> Buffers<T> {
    pub(crate) fn of<I: ParallelIterator<Item = T>>(iter: I) -> Self {
        I::__into_buffers(iter, Private)
    }

    pub(crate) fn of_all(iter: impl ParallelIterator<Item = T>) -> Self {
        engine::run(iter, &Runs(All)).into_inner()
    }

    pub(crate) fn of_kept(
        iter: impl ParallelIterator<Item = T>,
        keep: impl Fn(&T) -> bool + Sync,
    ) -> Self {
        engine::run(iter, &Runs(Kept(keep))).into_inner()
    }

    /// The items of a known number of groups of [`fixed_len`](super::fixed_len), which need no joining.
    pub(crate) fn of_groups<I: ParallelIterator, G: IntoIterator<Item = T>>(
        iter: I,
        groups: usize,
        to_group: impl Fn(I::Item) -> G + Sync,
    ) -> Self {
        Self { closed: Vec::new(), open: in_place::flatten(iter, groups, to_group) }
    }

    fn into_list(mut self) -> Vec<Vec<T>> {
        if !self.open.is_empty() {
            self.closed.push(self.open);
        }
        self.closed
    }

    /// If `all` has no memory of its own it takes over the first buffer, which then need not move.
    pub(super) fn move_into(mut self, all: &mut Vec<T>) {
        let adopts = all.capacity() == 0;
        if adopts && self.closed.is_empty() {
            if self.open.capacity() / 2 <= self.open.len() {
                *all = self.open;
            } else {
                // To shrink it would take the allocator's lock, and keep it out of the thread's cache.
                all.reserve_exact(self.open.len());
                all.append(&mut self.open);
            }
            return;
        }
        let mut list = self.into_list();
        if adopts {
            *all = mem::take(&mut list[0]);
        }
        let len = list.iter().map(Vec::len).try_fold(0, usize::checked_add);
        let len = len.expect("more than usize::MAX items were collected");
        let _advice = if adopts {
            all.reserve_exact(len);
            prefer_huge_if_large(all)
        } else {
            all.reserve(len);
            None
        };
        let sources = list.iter_mut().map(|buffer| bytes_of(buffer)).collect();
        concatenate(bytes_of_slots(&mut all.spare_capacity_mut()[..len]), sources);
        // SAFETY: all `len` items have been copied to the spare capacity, and the buffers give them up.
        unsafe {
            list.iter_mut().for_each(|buffer| buffer.set_len(0));
            all.set_len(all.len() + len);
        }
    }
}

type Byte = MaybeUninit<u8>;

fn bytes_of<T>(items: &mut [T]) -> &[Byte] {
    // SAFETY: any memory is valid as `Byte`s, and the exclusive borrow keeps it from changing.
    unsafe { slice::from_raw_parts(items.as_mut_ptr().cast(), size_of_val(items)) }
}

fn bytes_of_slots<T>(slots: &mut [MaybeUninit<T>]) -> &mut [Byte] {
    // SAFETY: the same memory, and both types allow any contents.
    unsafe { slice::from_raw_parts_mut(slots.as_mut_ptr().cast(), size_of_val(slots)) }
}

/// Fills `target` with the sources, or panics. It works on bytes so as to be compiled only once.
fn concatenate(mut target: &mut [Byte], sources: Vec<&[Byte]>) {
    let len = target.len();
    let copies = sources.iter().flat_map(|source| source.chunks(COPY_BYTES)).map(|from| {
        (target.split_off_mut(..from.len()).expect("the target holds every source"), from)
    });
    let copy = |(to, from): (&mut [Byte], &[Byte])| {
        to.copy_from_slice(from);
        from.len()
    };
    let copied: usize = if len < 8 * COPY_BYTES {
        copies.map(copy).sum()
    } else {
        Vec::from_iter(copies).into_par_iter().map(copy).sum()
    };
    assert_eq!(copied, len, "the sources fill the target");
}

#[cold]
#[inline(never)]
fn grow<T>(buffer: &mut Vec<T>, more: usize) {
    let least = if buffer.is_empty() { FIRST_BYTES } else { SMALL_BYTES - FIRST_BYTES };
    buffer.reserve_exact(more.max(buffer.len() / 2).max(least / size_of::<T>().max(1)));
    fault_in_if_large(buffer);
}

#[inline]
fn make_room<T>(buffer: &mut Vec<T>, more: usize) {
    if buffer.capacity() - buffer.len() < more {
        grow(buffer, more);
    }
}

/// Pushes onto a vector through local copies of its pointer, length and capacity, which the
/// compiler can keep in registers.
struct Pusher<'a, T> {
    buffer: &'a mut Vec<T>,
    base: *mut T,
    len: usize,
    capacity: usize,
}

impl<'a, T> Pusher<'a, T> {
    #[inline]
    fn new(buffer: &'a mut Vec<T>) -> Self {
        Self { base: buffer.as_mut_ptr(), len: buffer.len(), capacity: buffer.capacity(), buffer }
    }

    #[inline]
    fn make_room(&mut self) {
        if self.len == self.capacity {
            self.publish();
            grow(self.buffer, 1);
            (self.base, self.capacity) = (self.buffer.as_mut_ptr(), self.buffer.capacity());
        }
    }

    /// Pushes the item if there is one. For a small item that takes no branch.
    #[inline]
    fn push_some(&mut self, item: Option<T>) {
        let is_some = item.is_some();
        if const { size_of::<T>() <= 16 } || is_some {
            let slot = item.map_or(MaybeUninit::uninit(), MaybeUninit::new);
            self.make_room();
            // SAFETY: as in `push_if`. The slot is counted only if it holds an item.
            unsafe { self.base.add(self.len).cast::<MaybeUninit<T>>().write(slot) };
            self.len += usize::from(is_some);
        }
    }

    /// Writes the item in any case, and counts it only if it is to be kept; otherwise it is leaked.
    #[inline]
    fn push_if(&mut self, keep: bool, item: T) {
        self.make_room();
        // SAFETY: `base` is the buffer's current memory, and `len` is below its capacity.
        unsafe { self.base.add(self.len).write(item) };
        self.len += usize::from(keep);
    }

    #[inline]
    fn publish(&mut self) {
        // SAFETY: `len` counts only slots that have been written.
        unsafe { self.buffer.set_len(self.len) };
    }
}

impl<T> Drop for Pusher<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.publish();
    }
}

/// Which items of a block go into the buffer, and how.
trait Store<T>: Sync {
    fn store(&self, items: impl Iterator<Item = T>, buffer: &mut Vec<T>);
}

struct All;

impl<T> Store<T> for All {
    #[inline]
    fn store(&self, items: impl Iterator<Item = T>, buffer: &mut Vec<T>) {
        match items.size_hint() {
            // std vectorises a copy of known length.
            (len, Some(most)) if len == most => {
                make_room(buffer, len);
                buffer.extend(items);
            }
            _ => {
                let mut pusher = Pusher::new(buffer);
                items.for_each(|item| pusher.push_if(true, item));
            }
        }
    }
}

struct Kept<P>(P);

impl<T, P: Fn(&T) -> bool + Sync> Store<T> for Kept<P> {
    #[inline]
    fn store(&self, items: impl Iterator<Item = T>, buffer: &mut Vec<T>) {
        let mut pusher = Pusher::new(buffer);
        // Writing a small item in vain costs far less than a branch that cannot be predicted.
        let branchless = const { !mem::needs_drop::<T>() && size_of::<T>() <= 16 };
        items.for_each(|item| {
            let keep = (self.0)(&item);
            if branchless || keep {
                pusher.push_if(keep, item);
            }
        });
    }
}

struct Runs<S>(S);

impl<T: Send, S: Store<T>> Sink<T> for Runs<S> {
    // Boxed because `flat_map` passes it in and out for every few items.
    finished_as_it_is!(Parcel<Buffers<T>>);

    fn start(&self, _: &Position<'_>) -> Self::Acc {
        Parcel::new(Buffers { closed: Vec::new(), open: Vec::new() })
    }

    #[inline]
    fn feed(
        &self,
        mut acc: Self::Acc,
        items: impl Iterator<Item = T>,
        _: &Position<'_>,
    ) -> Self::Acc {
        self.0.store(items, &mut acc.open);
        acc
    }

    fn append(&self, mut acc: Self::Acc, mut right: Self::Out, _: &Position<'_>) -> Self::Acc {
        let is_small = right.closed.is_empty() && size_of_val(right.open.as_slice()) <= SMALL_BYTES;
        if is_small && !acc.open.is_empty() {
            make_room(&mut acc.open, right.open.len());
            acc.open.append(&mut right.open);
        } else {
            let last = mem::replace(&mut acc.open, mem::take(&mut right.open));
            acc.closed.extend((!last.is_empty()).then_some(last));
            acc.closed.append(&mut right.closed);
        }
        acc
    }
}

/// Appends the halves of an unknown number of items to two vectors.
pub(super) fn extend_both<T: Halves>(
    (left, right): (&mut Vec<T::Left>, &mut Vec<T::Right>),
    items: impl ParallelIterator<Item = T>,
) {
    let (lefts, rights) = engine::run(items, &RunPairs);
    lefts.into_inner().move_into(left);
    rights.into_inner().move_into(right);
}

#[inline]
pub(super) fn push_halves<T: Halves>(
    items: impl Iterator<Item = T>,
    lefts: &mut Vec<T::Left>,
    rights: &mut Vec<T::Right>,
) {
    let (mut lefts, mut rights) = (Pusher::new(lefts), Pusher::new(rights));
    items.for_each(move |item| {
        let (left, right) = item.halves();
        lefts.push_some(left);
        rights.push_some(right);
    });
}

struct RunPairs;

impl<T: Halves> Sink<T> for RunPairs {
    finished_as_it_is!((Parcel<Buffers<T::Left>>, Parcel<Buffers<T::Right>>));

    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (Runs(All).start(at), Runs(All).start(at))
    }

    #[inline]
    fn feed(
        &self,
        mut acc: Self::Acc,
        items: impl Iterator<Item = T>,
        _: &Position<'_>,
    ) -> Self::Acc {
        push_halves(items, &mut acc.0.open, &mut acc.1.open);
        acc
    }

    fn append(&self, acc: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc {
        (Runs(All).append(acc.0, right.0, at), Runs(All).append(acc.1, right.1, at))
    }
}
