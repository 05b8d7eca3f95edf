//! Our iterators drive other crates' consumers by the rules.

use super::foreign::{counted, halved, numbers};
use crate::support::pools::{dawdle, on_each_pool};
use nearfork::iter::plumbing::*;
use nearfork::iter::{Either, once, repeat_n, split, walk_tree_prefix};
use nearfork::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::rc::Rc;

/// Collects a known range of indices, and panics unless it is split as a tree over them.
struct Exact(Range<usize>);

type Gathered<T> = (Range<usize>, Vec<T>);

/// A reducer need not be `Send`.
struct Halves(Rc<[Range<usize>; 2]>);

impl<T: Send> Consumer<T> for Exact {
    type Folder = Gathering<Range<usize>, T>;
    type Reducer = Halves;
    type Result = Gathered<T>;

    fn split_at(self, index: usize) -> (Self, Self, Halves) {
        assert!(index <= self.0.len());
        let [left, right] = [self.0.start..self.0.start + index, self.0.start + index..self.0.end];
        (Self(left.clone()), Self(right.clone()), Halves(Rc::new([left, right])))
    }

    fn into_folder(self) -> Self::Folder {
        Gathering(self.0, Vec::new())
    }

    fn full(&self) -> bool {
        false
    }
}

impl<T: Send> UnindexedConsumer<T> for Exact {
    fn split_off_left(&self) -> Self {
        panic!("an iterator of known length must split by index")
    }

    fn to_reducer(&self) -> Halves {
        panic!("an iterator of known length must split by index")
    }
}

impl<T> Reducer<Gathered<T>> for Halves {
    fn reduce(self, mut left: Gathered<T>, right: Gathered<T>) -> Gathered<T> {
        assert_eq!([left.0.clone(), right.0.clone()], *self.0);
        assert_eq!([left.1.len(), right.1.len()], [left.0.len(), right.0.len()]);
        left.1.extend(right.1);
        (left.0.start..right.0.end, left.1)
    }
}

struct Gathering<Place, T>(Place, Vec<T>);

impl<Place, T> Folder<T> for Gathering<Place, T> {
    type Result = (Place, Vec<T>);

    fn consume(mut self, item: T) -> Self {
        self.1.push(item);
        self
    }

    fn complete(self) -> Self::Result {
        (self.0, self.1)
    }

    fn full(&self) -> bool {
        false
    }
}

/// Collects any number of items, and panics unless its parts are joined in the order of their
/// splits. A part is named by its turns from the root, `false` for left.
#[derive(Default)]
struct Ordered(RefCell<Vec<bool>>);

type Turns = Vec<bool>;

struct InOrder;

impl<T: Send> Consumer<T> for Ordered {
    type Folder = Gathering<[Turns; 2], T>;
    type Reducer = InOrder;
    type Result = ([Turns; 2], Vec<T>);

    fn split_at(self, _: usize) -> (Self, Self, InOrder) {
        (UnindexedConsumer::<T>::split_off_left(&self), self, InOrder)
    }

    fn into_folder(self) -> Self::Folder {
        let turns = self.0.take();
        Gathering([turns.clone(), turns], Vec::new())
    }

    fn full(&self) -> bool {
        false
    }
}

impl<T: Send> UnindexedConsumer<T> for Ordered {
    fn split_off_left(&self) -> Self {
        let left = [&self.0.borrow()[..], &[false]].concat();
        self.0.borrow_mut().push(true);
        Self(left.into())
    }

    fn to_reducer(&self) -> InOrder {
        InOrder
    }
}

impl<T> Reducer<([Turns; 2], Vec<T>)> for InOrder {
    fn reduce(
        self,
        left: ([Turns; 2], Vec<T>),
        right: ([Turns; 2], Vec<T>),
    ) -> ([Turns; 2], Vec<T>) {
        let (([first, left_end], mut items), ([right_start, last], more)) = (left, right);
        assert!(left_end < right_start);
        items.extend(more);
        ([first, last], items)
    }
}

const LEN: usize = 1500;

fn ours() -> impl IndexedParallelIterator<Item = usize> {
    (0..LEN).into_par_iter().map(dawdle)
}

#[track_caller]
fn exact<I: ParallelIterator<Item = usize>>(iter: I, expected: impl IntoIterator<Item = usize>) {
    let len = iter.opt_len().expect("its length is known");
    assert_eq!(iter.drive_unindexed(Exact(0..len)), (0..len, Vec::from_iter(expected)));
}

#[track_caller]
fn ordered<I: ParallelIterator<Item = usize>>(iter: I, expected: impl IntoIterator<Item = usize>) {
    assert_eq!(iter.drive_unindexed(Ordered::default()).1, Vec::from_iter(expected));
}

#[test]
fn an_iterator_of_known_length_splits_its_consumer_as_a_tree_of_indices() {
    on_each_pool(&|| {
        exact(ours(), 0..LEN);
        exact(ours().with_max_len(7).rev(), (0..LEN).rev());
        exact(ours().deterministic().skip(3).step_by(2), (3..LEN).step_by(2));
        exact(ours().chain(numbers(9)).chain(once(1)), (0..LEN).chain(0..9).chain([1]));
        exact(numbers(LEN).map_init(|| 1, |one, n| dawdle(n) + *one).panic_fuse(), 1..=LEN);
        exact(
            ours().report_progress(drop).zip(numbers(40)).map(|(a, b)| a + b),
            (0..80).step_by(2),
        );
        exact(Either::<_, nearfork::iter::Empty<usize>>::Left(counted(ours())), 0..LEN);
        exact(VecDeque::from_iter(0..LEN).into_par_iter(), 0..LEN);
        exact(BTreeSet::from_iter(0..LEN).into_par_iter(), 0..LEN);
        exact("ab".par_bytes().map(usize::from), [97, 98]);
        exact(repeat_n(4, 0), []);
        let separated = (1..4usize).into_par_iter().intersperse(0);
        assert_eq!(separated.drive(Exact(0..5)).1, [1, 0, 2, 0, 3]);
    });
}

#[test]
fn an_iterator_of_unknown_length_splits_its_consumer_in_the_order_of_the_items() {
    on_each_pool(&|| {
        ordered(ours().filter(|n| n % 3 == 0), (0..LEN).step_by(3));
        ordered(ours().filter(|_| false), []);
        ordered(halved(LEN as u64).map(|n| dawdle(n as usize)), 0..LEN);
        ordered((0..5usize).into_par_iter().flat_map(|_| ours()), (0..5).flat_map(|_| 0..LEN));
        ordered(ours().filter_map(Some).chain(ours()), (0..LEN).chain(0..LEN));
        ordered(ours().by_uniform_blocks(400), 0..LEN);
        let text = "ab ".repeat(LEN);
        ordered(text.par_split_whitespace().map(str::len), vec![2; LEN]);
        let halve = |it: Range<usize>| {
            (it.start..it.start + it.len() / 2, Some(it.start + it.len() / 2..it.end))
        };
        ordered(split(0..LEN, halve).flat_map_iter(|part| part.map(dawdle)), 0..LEN);
        ordered(walk_tree_prefix(0, |&n| (dawdle(n) < 300).then_some(n + 1)), 0..=300);
        let parts = ours().fold(Vec::new, |mut part, n| {
            part.push(n);
            part
        });
        assert_eq!(parts.drive_unindexed(Ordered::default()).1.concat(), Vec::from_iter(0..LEN));
    });
}

/// A collection that is filled through a consumer of its own.
#[derive(Default)]
struct Pile(Vec<usize>);

impl ParallelExtend<usize> for Pile {
    fn par_extend<I: IntoParallelIterator<Item = usize>>(&mut self, items: I) {
        let items = items.into_par_iter();
        self.0.extend(match items.opt_len() {
            Some(len) => items.drive_unindexed(Exact(0..len)).1,
            None => items.drive_unindexed(Ordered::default()).1,
        });
    }
}

#[test]
fn a_collection_with_its_own_consumer_can_be_one_of_a_pair() {
    on_each_pool(&|| {
        let all = Vec::from_iter(0..LEN);
        let (left, right): (Pile, Vec<_>) = ours().map(|n| (n, n)).unzip();
        assert_eq!([&left.0, &right], [&all; 2]);
        let (left, right): (Vec<_>, Pile) = ours().map(|n| (n, n)).unzip();
        assert_eq!([&left, &right.0], [&all; 2]);
        let (left, right): (Pile, Pile) = ours().partition(|&n| n < 900);
        assert_eq!([left.0, right.0].concat(), all);
    });
}
