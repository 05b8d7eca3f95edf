//! Everything that a loop can start from.

use super::any;
use super::lib::collections::*;
use super::lib::iter::{self, IndexedParallelIterator as Indexed, ParallelIterator as Parallel};
use super::lib::prelude::{IntoParallelIterator as Source, *};
use super::lib::{array, option, range, range_inclusive, result, slice, str, string, vec};
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::fmt::Debug;
use std::ops::{Range, RangeBounds, RangeInclusive};

/// `[generics] { Type => Iterator: Trait<Item>; ... }`
macro_rules! sources {
    ($($generics:tt { $($type:ty => $iter:ty: $kind:ident<$item:ty>;)* })*) => {
        implements! {$($generics {$(
            $type: [Source<Iter = $iter, Item = $item>];
            $iter: [$kind<Item = $item>];
        )*})*}
    };
}

sources! {
    ['a, K: 'a + Send, T: 'a + Send, S: 'a, const N: usize] {
        [T; N] => array::IntoIter<T, N>: Indexed<T>;
        Vec<T> => vec::IntoIter<T>: Indexed<T>;
        Box<[T]> => vec::IntoIter<T>: Indexed<T>;
        VecDeque<T> => vec_deque::IntoIter<T>: Indexed<T>;
        BinaryHeap<T> => binary_heap::IntoIter<T>: Indexed<T>;
        Option<T> => option::IntoIter<T>: Indexed<T>;
        Result<T, S> => result::IntoIter<T>: Indexed<T>;
        LinkedList<T> => linked_list::IntoIter<T>: Parallel<T>;
        BTreeSet<T> => btree_set::IntoIter<T>: Parallel<T>;
        HashSet<T, S> => hash_set::IntoIter<T>: Parallel<T>;
        BTreeMap<K, T> => btree_map::IntoIter<K, T>: Parallel<(K, T)>;
        HashMap<K, T, S> => hash_map::IntoIter<K, T>: Parallel<(K, T)>;
    }
    ['a, K: 'a + Sync, T: 'a + Sync, S: 'a, const N: usize] {
        &'a [T] => slice::Iter<'a, T>: Indexed<&'a T>;
        &'a [T; N] => slice::Iter<'a, T>: Indexed<&'a T>;
        &'a Vec<T> => slice::Iter<'a, T>: Indexed<&'a T>;
        &'a Box<[T]> => slice::Iter<'a, T>: Indexed<&'a T>;
        &'a VecDeque<T> => vec_deque::Iter<'a, T>: Indexed<&'a T>;
        &'a BinaryHeap<T> => binary_heap::Iter<'a, T>: Indexed<&'a T>;
        &'a Option<T> => option::Iter<'a, T>: Indexed<&'a T>;
        &'a Result<T, S> => result::Iter<'a, T>: Indexed<&'a T>;
        &'a LinkedList<T> => linked_list::Iter<'a, T>: Parallel<&'a T>;
        &'a BTreeSet<T> => btree_set::Iter<'a, T>: Parallel<&'a T>;
        &'a HashSet<T, S> => hash_set::Iter<'a, T>: Parallel<&'a T>;
        &'a BTreeMap<K, T> => btree_map::Iter<'a, K, T>: Parallel<(&'a K, &'a T)>;
        &'a HashMap<K, T, S> => hash_map::Iter<'a, K, T>: Parallel<(&'a K, &'a T)>;
    }
    ['a, K: 'a + Sync, T: 'a + Send, S: 'a, const N: usize] {
        &'a mut [T] => slice::IterMut<'a, T>: Indexed<&'a mut T>;
        &'a mut [T; N] => slice::IterMut<'a, T>: Indexed<&'a mut T>;
        &'a mut Vec<T> => slice::IterMut<'a, T>: Indexed<&'a mut T>;
        &'a mut Box<[T]> => slice::IterMut<'a, T>: Indexed<&'a mut T>;
        &'a mut VecDeque<T> => vec_deque::IterMut<'a, T>: Indexed<&'a mut T>;
        &'a mut Option<T> => option::IterMut<'a, T>: Indexed<&'a mut T>;
        &'a mut Result<T, S> => result::IterMut<'a, T>: Indexed<&'a mut T>;
        &'a mut LinkedList<T> => linked_list::IterMut<'a, T>: Parallel<&'a mut T>;
        &'a mut BTreeMap<K, T> => btree_map::IterMut<'a, K, T>: Parallel<(&'a K, &'a mut T)>;
        &'a mut HashMap<K, T, S> => hash_map::IterMut<'a, K, T>: Parallel<(&'a K, &'a mut T)>;
    }
}

macro_rules! ranges {
    ($($half_open:ident, $inclusive:ident: $($type:ty),*;)*) => {
        sources! {[] {$($(
            Range<$type> => range::Iter<$type>: $half_open<$type>;
            RangeInclusive<$type> => range_inclusive::Iter<$type>: $inclusive<$type>;
        )*)*}}
    };
}

ranges! {
    Indexed, Indexed: u8, i8, u16, i16, char;
    Indexed, Parallel: u32, i32, usize, isize;
    Parallel, Parallel: u64, i64, u128, i128;
}

/// Ranges of bare literals must leave the integer type to inference.
fn literal_ranges() -> (Vec<(usize, i32)>, u64) {
    ((0..9).into_par_iter().enumerate().collect(), (1..=9).into_par_iter().sum::<u64>())
}

/// Tuples of every length up to the one given, by value and by reference.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($part:ident)*) => {
        sources! {
            [$($part: Source<Iter: Indexed>),*] {
                ($($part,)*) => iter::MultiZip<($($part::Iter,)*)>: Indexed<($($part::Item,)*)>;
            }
            ['a, $($part: 'a + IntoParallelRefIterator<'a, Iter: Indexed>),*] {
                &'a ($($part,)*) => iter::MultiZip<($($part::Iter,)*)>: Indexed<($($part::Item,)*)>;
            }
            ['a, $($part: 'a + IntoParallelRefMutIterator<'a, Iter: Indexed>),*] {
                &'a mut ($($part,)*) => iter::MultiZip<($($part::Iter,)*)>: Indexed<($($part::Item,)*)>;
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);

fn by_reference<'a, C: ?Sized>(shared: &'a C, unique: &'a mut C)
where
    &'a C: Source,
    &'a mut C: Source,
{
    let _: <&C as Source>::Iter = shared.par_iter();
    let _: <&mut C as Source>::Iter = unique.par_iter_mut();
}

implements! {
    ['a, K: 'a + Send, T: 'a + Send, S: 'a, O: 'a + Ord + Send] {
        &'a mut Vec<T>: [ParallelDrainRange<Iter = vec::Drain<'a, T>, Item = T>];
        &'a mut VecDeque<T>: [ParallelDrainRange<usize, Iter = vec_deque::Drain<'a, T>, Item = T>];
        &'a mut String: [ParallelDrainRange<Iter = string::Drain<'a>, Item = char>];
        &'a mut BinaryHeap<O>: [ParallelDrainFull<Iter = binary_heap::Drain<'a, O>, Item = O>];
        &'a mut HashSet<T, S>: [ParallelDrainFull<Iter = hash_set::Drain<'a, T>, Item = T>];
        &'a mut HashMap<K, T, S>: [ParallelDrainFull<Iter = hash_map::Drain<'a, K, T>, Item = (K, T)>];
        vec::Drain<'a, T>: [Indexed];
        vec_deque::Drain<'a, T>: [Indexed + Unpin];
        binary_heap::Drain<'a, O>: [Indexed + Unpin];
    }
}

methods! {
    [D: ParallelDrainFull] D { par_drain() -> D::Iter; }
    [X, D: ParallelDrainRange<X>] D { par_drain<R>(R) -> D::Iter where [R: RangeBounds<X>]; }
    [I: Iterator<Item: Send> + Send] I { par_bridge() -> iter::IterBridge<I>; }
    [T: Clone + Send] iter::Repeat<T> {
        take(usize) -> iter::RepeatN<T>;
        zip<Z>(Z) -> iter::Zip<iter::RepeatN<T>, Z::Iter> where [Z: Source<Iter: Indexed>];
    }

    ['a, T: 'a + Sync, S: ParallelSlice<T> + ?Sized] &'a S {
        as_parallel_slice() -> &'a [T];
        par_split<P>(P) -> slice::Split<'a, T, P> where [P: Fn(&T) -> bool + Sync + Send];
        par_split_inclusive<P>(P) -> slice::SplitInclusive<'a, T, P>
            where [P: Fn(&T) -> bool + Sync + Send];
        par_windows(usize) -> slice::Windows<'a, T>;
        par_chunks(usize) -> slice::Chunks<'a, T>;
        par_chunks_exact(usize) -> slice::ChunksExact<'a, T>;
        par_rchunks(usize) -> slice::RChunks<'a, T>;
        par_rchunks_exact(usize) -> slice::RChunksExact<'a, T>;
        par_chunk_by<P>(P) -> slice::ChunkBy<'a, T, P> where [P: Fn(&T, &T) -> bool + Sync + Send];
    }
    ['a, T: 'a + Send, S: ParallelSliceMut<T> + ?Sized] &'a mut S {
        as_parallel_slice_mut() -> &'a mut [T];
        par_split_mut<P>(P) -> slice::SplitMut<'a, T, P> where [P: Fn(&T) -> bool + Sync + Send];
        par_split_inclusive_mut<P>(P) -> slice::SplitInclusiveMut<'a, T, P>
            where [P: Fn(&T) -> bool + Sync + Send];
        par_chunks_mut(usize) -> slice::ChunksMut<'a, T>;
        par_chunks_exact_mut(usize) -> slice::ChunksExactMut<'a, T>;
        par_rchunks_mut(usize) -> slice::RChunksMut<'a, T>;
        par_rchunks_exact_mut(usize) -> slice::RChunksExactMut<'a, T>;
        par_chunk_by_mut<P>(P) -> slice::ChunkByMut<'a, T, P>
            where [P: Fn(&T, &T) -> bool + Sync + Send];
        par_sort() -> () where [T: Ord];
        par_sort_by<F>(F) -> () where [F: Fn(&T, &T) -> Ordering + Sync];
        par_sort_by_key<K, F>(F) -> () where [K: Ord, F: Fn(&T) -> K + Sync];
        par_sort_by_cached_key<K, F>(F) -> () where [K: Ord + Send, F: Fn(&T) -> K + Sync];
        par_sort_unstable() -> () where [T: Ord];
        par_sort_unstable_by<F>(F) -> () where [F: Fn(&T, &T) -> Ordering + Sync];
        par_sort_unstable_by_key<K, F>(F) -> () where [K: Ord, F: Fn(&T) -> K + Sync];
    }
    ['a, T: Sync] &slice::ChunksExact<'a, T> { remainder() -> &'a [T]; }
    ['a, T: Sync] &slice::RChunksExact<'a, T> { remainder() -> &'a [T]; }
    ['a, T: Send] slice::ChunksExactMut<'a, T> { into_remainder() -> &'a mut [T]; }
    ['a, T: Send] slice::RChunksExactMut<'a, T> { into_remainder() -> &'a mut [T]; }
    ['a, 'b, T: Send] &'b mut slice::ChunksExactMut<'a, T> {
        remainder() -> &'b mut [T];
        take_remainder() -> &'a mut [T];
    }
    ['a, 'b, T: Send] &'b mut slice::RChunksExactMut<'a, T> {
        remainder() -> &'b mut [T];
        take_remainder() -> &'a mut [T];
    }
    ['a, S: ParallelString + ?Sized] &'a S {
        as_parallel_string() -> &'a str;
        par_chars() -> str::Chars<'a>;
        par_char_indices() -> str::CharIndices<'a>;
        par_bytes() -> str::Bytes<'a>;
        par_encode_utf16() -> str::EncodeUtf16<'a>;
        par_lines() -> str::Lines<'a>;
        par_split_whitespace() -> str::SplitWhitespace<'a>;
        par_split_ascii_whitespace() -> str::SplitAsciiWhitespace<'a>;
    }
}

fn array_windows<T: Sync, const N: usize>(values: &[T]) -> slice::ArrayWindows<'_, T, N> {
    values.par_array_windows::<N>()
}

/// The methods that search a string, for each kind of pattern. Their bound has no public name.
macro_rules! patterns {
    ($($pattern:ty),*) => {$(
        methods! {
            ['a, F: Fn(char) -> bool + Sync + Send, const N: usize] &'a str {
                par_split($pattern) -> str::Split<'a, $pattern>;
                par_split_inclusive($pattern) -> str::SplitInclusive<'a, $pattern>;
                par_split_terminator($pattern) -> str::SplitTerminator<'a, $pattern>;
                par_matches($pattern) -> str::Matches<'a, $pattern>;
                par_match_indices($pattern) -> str::MatchIndices<'a, $pattern>;
            }
        }
        implements! {
            ['a, F: Fn(char) -> bool + Sync + Send + Clone + Debug, const N: usize] {
                str::Split<'a, $pattern>: [Parallel<Item = &'a str> + Clone + Debug];
                str::SplitInclusive<'a, $pattern>: [Parallel<Item = &'a str> + Clone + Debug];
                str::SplitTerminator<'a, $pattern>: [Parallel<Item = &'a str> + Clone + Debug];
                str::Matches<'a, $pattern>: [Parallel<Item = &'a str> + Clone + Debug];
                str::MatchIndices<'a, $pattern>: [Parallel<Item = (usize, &'a str)> + Clone + Debug];
            }
        }
    )*};
}

patterns!(char, &'a [char], [char; N], &'a [char; N], F);

implements! {
    ['a] {
        str::Chars<'a>: [Parallel<Item = char> + Clone + Debug];
        str::CharIndices<'a>: [Parallel<Item = (usize, char)> + Clone + Debug];
        str::Bytes<'a>: [Parallel<Item = u8> + Clone + Debug];
        str::EncodeUtf16<'a>: [Parallel<Item = u16> + Clone + Debug];
        str::Lines<'a>: [Parallel<Item = &'a str> + Clone + Debug];
        str::SplitWhitespace<'a>: [Parallel<Item = &'a str> + Clone + Debug];
        str::SplitAsciiWhitespace<'a>: [Parallel<Item = &'a str> + Clone + Debug];
        string::Drain<'a>: [Debug];
    }
    ['a, T: Sync, P: Fn(&T) -> bool + Sync + Send, Q: Fn(&T, &T) -> bool + Sync + Send, const N: usize] {
        slice::Split<'a, T, P>: [Parallel<Item = &'a [T]>];
        slice::SplitInclusive<'a, T, P>: [Parallel<Item = &'a [T]>];
        slice::ChunkBy<'a, T, Q>: [Parallel<Item = &'a [T]>];
        slice::Windows<'a, T>: [Indexed<Item = &'a [T]> + Clone];
        slice::ArrayWindows<'a, T, N>: [Indexed<Item = &'a [T; N]> + Clone];
        slice::Chunks<'a, T>: [Indexed<Item = &'a [T]> + Clone];
        slice::ChunksExact<'a, T>: [Indexed<Item = &'a [T]> + Clone];
        slice::RChunks<'a, T>: [Indexed<Item = &'a [T]> + Clone];
        slice::RChunksExact<'a, T>: [Indexed<Item = &'a [T]> + Clone];
    }
    ['a, T: Send, P: Fn(&T) -> bool + Sync + Send, Q: Fn(&T, &T) -> bool + Sync + Send] {
        slice::SplitMut<'a, T, P>: [Parallel<Item = &'a mut [T]>];
        slice::SplitInclusiveMut<'a, T, P>: [Parallel<Item = &'a mut [T]>];
        slice::ChunkByMut<'a, T, Q>: [Parallel<Item = &'a mut [T]>];
        slice::ChunksMut<'a, T>: [Indexed<Item = &'a mut [T]>];
        slice::ChunksExactMut<'a, T>: [Indexed<Item = &'a mut [T]>];
        slice::RChunksMut<'a, T>: [Indexed<Item = &'a mut [T]>];
        slice::RChunksExactMut<'a, T>: [Indexed<Item = &'a mut [T]>];
    }
    [I: Iterator<Item: Send> + Send] { iter::IterBridge<I>: [Parallel<Item = I::Item>]; }
}

fn from_values<T: Send, C: Clone + Send>() {
    fn indexed<T>(_: impl Indexed<Item = T>) {}
    fn parallel<T>(_: impl Parallel<Item = T>) {}
    indexed::<T>(iter::empty::<T>() as iter::Empty<T>);
    indexed::<T>(iter::once::<T>(any()) as iter::Once<T>);
    indexed::<C>(iter::repeat_n::<C>(any(), 1) as iter::RepeatN<C>);
    parallel::<C>(iter::repeat::<C>(any()) as iter::Repeat<C>);
}

fn split<D: Send, S: Fn(D) -> (D, Option<D>) + Sync + Send>() -> impl Parallel<Item = D> {
    iter::split::<D, S>(any(), any()) as iter::Split<D, S>
}

fn walks<S: Send, B, I>() -> impl Parallel<Item = S>
where
    B: Fn(&S) -> I + Send + Sync,
    I: IntoIterator<Item = S, IntoIter: DoubleEndedIterator> + Send,
{
    let any_order: iter::WalkTree<S, B> = iter::walk_tree::<S, B, I>(any(), any());
    let prefix: iter::WalkTreePrefix<S, B> = iter::walk_tree_prefix::<S, B, I>(any(), any());
    any_order.chain(prefix)
}

fn postfix_walk<S: Send, B, I>() -> impl Parallel<Item = S>
where
    B: Fn(&S) -> I + Send + Sync,
    I: IntoIterator<Item = S>,
{
    iter::walk_tree_postfix::<S, B, I>(any(), any()) as iter::WalkTreePostfix<S, B>
}

/// `[generics] Trait: Type, ...;`
macro_rules! all_implement {
    ($($generics:tt $trait:ident: $($type:ty),*;)*) => {
        implements! {$($generics {$($type: [$trait];)*})*}
    };
}

all_implement! {
    ['a, T, P: Clone] Clone:
        slice::Iter<'a, T>, vec_deque::Iter<'a, T>, binary_heap::Iter<'a, T>, option::Iter<'a, T>,
        result::Iter<'a, T>, linked_list::Iter<'a, T>, btree_set::Iter<'a, T>, hash_set::Iter<'a, T>,
        btree_map::Iter<'a, T, T>, hash_map::Iter<'a, T, T>, slice::Split<'a, T, P>,
        slice::SplitInclusive<'a, T, P>, slice::ChunkBy<'a, T, P>, iter::Empty<T>;
    [T: Clone + Send, const N: usize] Clone:
        array::IntoIter<T, N>, vec::IntoIter<T>, vec_deque::IntoIter<T>, binary_heap::IntoIter<T>,
        option::IntoIter<T>, result::IntoIter<T>, linked_list::IntoIter<T>, range::Iter<T>,
        range_inclusive::Iter<T>, iter::Once<T>, iter::Repeat<T>, iter::RepeatN<T>,
        iter::Split<T, T>, iter::IterBridge<T>, iter::MultiZip<T>;
    ['a, T: Debug, P, const N: usize] Debug:
        array::IntoIter<T, N>, vec::IntoIter<T>, range::Iter<T>, range_inclusive::Iter<T>,
        option::IntoIter<T>, option::Iter<'a, T>, option::IterMut<'a, T>,
        result::IntoIter<T>, result::Iter<'a, T>, result::IterMut<'a, T>,
        vec_deque::Iter<'a, T>, vec_deque::IterMut<'a, T>, vec_deque::Drain<'a, T>,
        binary_heap::IntoIter<T>, binary_heap::Iter<'a, T>, binary_heap::Drain<'a, T>,
        linked_list::IntoIter<T>, linked_list::Iter<'a, T>, linked_list::IterMut<'a, T>,
        btree_set::IntoIter<T>, btree_set::Iter<'a, T>,
        btree_map::IntoIter<T, T>, btree_map::Iter<'a, T, T>, btree_map::IterMut<'a, T, T>,
        hash_set::IntoIter<T>, hash_set::Iter<'a, T>, hash_set::Drain<'a, T>,
        hash_map::IntoIter<T, T>, hash_map::Iter<'a, T, T>, hash_map::IterMut<'a, T, T>,
        hash_map::Drain<'a, T, T>,
        slice::Iter<'a, T>, slice::IterMut<'a, T>, slice::Windows<'a, T>,
        slice::Split<'a, T, P>, slice::SplitMut<'a, T, P>, slice::SplitInclusive<'a, T, P>,
        slice::SplitInclusiveMut<'a, T, P>, slice::ChunkBy<'a, T, P>, slice::ChunkByMut<'a, T, P>,
        slice::Chunks<'a, T>, slice::ChunksMut<'a, T>, slice::ChunksExact<'a, T>,
        slice::ChunksExactMut<'a, T>, slice::RChunks<'a, T>, slice::RChunksMut<'a, T>,
        slice::RChunksExact<'a, T>,
        iter::Once<T>, iter::Repeat<T>, iter::RepeatN<T>, iter::Split<T, P>,
        iter::IterBridge<T>, iter::MultiZip<T>, iter::WalkTree<T, T>, iter::WalkTreePrefix<T, T>,
        iter::WalkTreePostfix<T, T>;
    ['a, T: Debug + Send] Debug: vec::Drain<'a, T>, vec_deque::IntoIter<T>, slice::RChunksExactMut<'a, T>;
    [T: Send] Debug: iter::Empty<T>;
    ['a, T: Debug + Sync, const N: usize] Debug: slice::ArrayWindows<'a, T, N>;
}

/// Another crate's type may implement the traits that lead to an existing iterator.
struct Samples(Vec<u8>, String);

impl Source for Samples {
    type Iter = vec::IntoIter<u8>;
    type Item = u8;

    fn into_par_iter(self) -> Self::Iter {
        self.0.into_par_iter()
    }
}

impl ParallelSlice<u8> for Samples {
    fn as_parallel_slice(&self) -> &[u8] {
        &self.0
    }
}

impl ParallelSliceMut<u8> for Samples {
    fn as_parallel_slice_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl ParallelString for Samples {
    fn as_parallel_string(&self) -> &str {
        &self.1
    }
}

implements! { [] { Samples: [slice::ParallelSlice<u8> + slice::ParallelSliceMut<u8> + str::ParallelString]; } }
