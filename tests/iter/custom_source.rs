//! Sources that other crates write, honest or not.

use crate::support::panics::panic_message;
use crate::support::pools::{dawdle, on_each_pool};
use nearfork::iter::{IndexedSource, from_source};
use nearfork::prelude::*;
use std::ops::Range;

#[derive(Clone)]
struct Labels {
    numbers: Range<usize>,
    /// Taken at the first split: parts must not be asked for their length.
    claimed_len: Option<usize>,
    /// How far each cut is from where it was asked for.
    slip: usize,
    gives_hint: bool,
}

impl IndexedSource for Labels {
    type Item = String;

    fn len(&self) -> usize {
        self.claimed_len.expect("only the whole is measured")
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let Range { start, end } = self.numbers;
        let cut = end.min(start + index + self.slip);
        let part = |numbers| Self { numbers, claimed_len: None, ..self };
        (part(start..cut), part(cut..end))
    }

    fn into_items(self) -> impl DoubleEndedIterator<Item = String> {
        let labels = self.numbers.map(|number| dawdle(number).to_string());
        let boxed: Box<dyn DoubleEndedIterator<Item = String>> =
            if self.gives_hint { Box::new(labels) } else { Box::new(labels.filter(|_| true)) };
        boxed
    }
}

/// Loops that read a source by `next`, by `next_back` and by `fold`.
const READERS: [fn(Labels) -> Vec<String>; 3] = [
    |labels| from_source(labels).collect(),
    |labels| from_source(labels).rev().collect::<Vec<_>>().into_iter().rev().collect(),
    |labels| from_source(labels).map(|label| vec![label]).reduce(Vec::new, |a, b| [a, b].concat()),
];

fn for_each_reader(
    len: usize,
    claimed_len: usize,
    slip: usize,
    check: fn(&dyn Fn() -> Vec<String>),
) {
    on_each_pool(&|| {
        for (read, gives_hint) in READERS.into_iter().flat_map(|read| [(read, false), (read, true)])
        {
            check(&|| {
                read(Labels { numbers: 0..len, claimed_len: Some(claimed_len), slip, gives_hint })
            });
        }
    });
}

#[test]
fn an_honest_source_yields_its_items_in_order() {
    for_each_reader(0, 0, 0, |read| assert!(read().is_empty()));
    for_each_reader(90, 90, 0, |read| {
        assert_eq!(read(), (0..90).map(|x| x.to_string()).collect::<Vec<_>>())
    });
}

#[test]
fn a_wrong_length_or_cut_panics() {
    for (len, claimed_len, slip) in
        [(30, 31, 0), (0, 1, 0), (30, 29, 0), (2, 1, 0), (1, 0, 0), (30, 30, 1)]
    {
        for_each_reader(len, claimed_len, slip, |read| {
            let message = panic_message(read);
            assert!(message.contains("than its `len` and `split_at` promised"), "{message}");
        });
    }
}
