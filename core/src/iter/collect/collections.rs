//! Collecting into std's collections, and extending them.

use super::{Buffers, FromParallelIterator, ParallelExtend, buffers, extended, in_place};
use crate::iter::sinks::Aggregate;
use crate::iter::{Either, IntoParallelIterator, ParallelIterator, engine};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::sync::Arc;

macro_rules! extend {
    ($([$($generics:tt)*] $type:ty, $item:ty => |$all:ident, $items:ident| $body:expr;)*) => {$(
        impl<$($generics)*> ParallelExtend<$item> for $type {
            fn par_extend<I: IntoParallelIterator<Item = $item>>(&mut self, par_iter: I) {
                let ($all, $items) = (self, par_iter.into_par_iter());
                $body
            }
        }
    )*};
}

macro_rules! collect {
    ($([$($generics:tt)*] $type:ty, $item:ty => |$items:ident| $body:expr;)*) => {$(
        impl<$($generics)*> FromParallelIterator<$item> for $type {
            fn from_par_iter<I: IntoParallelIterator<Item = $item>>($items: I) -> Self {
                $body
            }
        }
    )*};
}

impl<T: Send> ParallelExtend<T> for Vec<T> {
    const __AS_VEC: Option<fn(&mut Self) -> &mut Self> = Some(|vec| vec);

    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, par_iter: I) {
        let items = par_iter.into_par_iter();
        match items.opt_len() {
            Some(len) => in_place::extend(self, len, items),
            None => Buffers::of(items).move_into(self),
        }
    }
}

impl<T: Send> FromParallelIterator<T> for Vec<T> {
    const __FROM_VEC: Option<fn(Self) -> Self> = Some(|vec| vec);

    fn from_par_iter<I: IntoParallelIterator<Item = T>>(par_iter: I) -> Self {
        extended(par_iter)
    }
}

extend! {
    [T: Send] VecDeque<T>, T => |all, items| insert(all, buffers(items), Self::reserve);
    [T: Ord + Send] BinaryHeap<T>, T => |all, items| insert(all, buffers(items), Self::reserve);
    [T: Ord + Send] BTreeSet<T>, T => |all, items| insert(all, buffers(items), |_, _| ());
    [K: Ord + Send, V: Send] BTreeMap<K, V>, (K, V)
        => |all, items| insert(all, buffers(items), |_, _| ());
    [T: Eq + Hash + Send, S: BuildHasher + Send] HashSet<T, S>, T
        => |all, items| insert(all, buffers(items), Self::reserve);
    [K: Eq + Hash + Send, V: Send, S: BuildHasher + Send] HashMap<K, V, S>, (K, V)
        => |all, items| insert(all, buffers(items), Self::reserve);
    [T: Send] LinkedList<T>, T => |all, items| all.append(&mut items.collect());
    [] (), () => |_all, items| items.for_each(drop);
    [T: Send, L: ParallelExtend<T>, R: ParallelExtend<T>] Either<L, R>, T
        => |all, items| either::for_both!(all, side => side.par_extend(items));
}

// From references to `Copy` items.
extend! {
    ['a, T: Copy + Send + Sync] Vec<T>, &'a T => |all, items| all.par_extend(items.copied());
    ['a, T: Copy + Send + Sync] VecDeque<T>, &'a T => |all, items| all.par_extend(items.copied());
    ['a, T: Copy + Send + Sync] LinkedList<T>, &'a T => |all, items| all.par_extend(items.copied());
    ['a, T: Copy + Ord + Send + Sync] BinaryHeap<T>, &'a T
        => |all, items| all.par_extend(items.copied());
    ['a, T: Copy + Ord + Send + Sync] BTreeSet<T>, &'a T
        => |all, items| all.par_extend(items.copied());
    ['a, T: Copy + Eq + Hash + Send + Sync, S: BuildHasher + Send] HashSet<T, S>, &'a T
        => |all, items| all.par_extend(items.copied());
    ['a, K: Copy + Ord + Send + Sync, V: Copy + Send + Sync] BTreeMap<K, V>, (&'a K, &'a V)
        => |all, items| all.par_extend(items.map(|(key, value)| (*key, *value)));
    ['a, K: Copy + Eq + Hash + Send + Sync, V: Copy + Send + Sync, S: BuildHasher + Send]
        HashMap<K, V, S>, (&'a K, &'a V)
        => |all, items| all.par_extend(items.map(|(key, value)| (*key, *value)));
}

collect! {
    [T: Send] Box<[T]>, T => |items| Vec::from_par_iter(items).into();
    [T: Send] Rc<[T]>, T => |items| Vec::from_par_iter(items).into();
    [T: Send] Arc<[T]>, T => |items| Vec::from_par_iter(items).into();
    [T: Send] VecDeque<T>, T => |items| Vec::from_par_iter(items).into();
    [T: Ord + Send] BinaryHeap<T>, T => |items| Vec::from_par_iter(items).into();
    // std builds a tree from a vector by sorting it, which is faster than inserting.
    [T: Ord + Send] BTreeSet<T>, T => |items| Self::from_iter(Vec::from_par_iter(items));
    [K: Ord + Send, V: Send] BTreeMap<K, V>, (K, V)
        => |items| Self::from_iter(Vec::from_par_iter(items));
    [T: Eq + Hash + Send, S: BuildHasher + Default + Send] HashSet<T, S>, T
        => |items| extended(items);
    [K: Eq + Hash + Send, V: Send, S: BuildHasher + Default + Send] HashMap<K, V, S>, (K, V)
        => |items| extended(items);
    [T: Send] LinkedList<T>, T => |items| linked(items.into_par_iter());
    [] (), () => |items| extended(items);
    ['a, T: Send, C: ToOwned<Owned: FromParallelIterator<T>> + ?Sized] Cow<'a, C>, T
        => |items| Cow::Owned(C::Owned::from_par_iter(items));
}

/// Moves buffered items into a collection that only one thread can change.
fn insert<T, C: Extend<T>>(all: &mut C, buffers: Vec<Vec<T>>, reserve: fn(&mut C, usize)) {
    reserve(all, buffers.iter().map(Vec::len).sum());
    buffers.into_iter().for_each(|buffer| all.extend(buffer));
}

fn linked<I: ParallelIterator>(items: I) -> LinkedList<I::Item> {
    let push = |mut list: LinkedList<_>, item| {
        list.push_back(item);
        list
    };
    let link = |mut left: LinkedList<_>, mut right| {
        left.append(&mut right);
        left
    };
    engine::run(items, &Aggregate::new(LinkedList::new, push, link))
}
