//! The iterators over text: where each may be cut, and what it makes of a block.

use super::pattern::{AsciiWhitespace, Finder, Pattern, Whitespace};
use crate::iter::engine::{Position, Sink, Source};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::sources::delimited::{Block, drive_delimited};
use crate::iter::{IntoParallelRefIterator, ParallelIterator};
use std::mem;
use std::ops::Range;

/// Declares an iterator that may be cut after any character, or only `after` a given pattern.
macro_rules! text_iterator {
    (
        $name:ident<$text:lifetime $(, $P:ident)?> of $method:ident yields $item:ty,
        $(after $separator:expr,)? |$block:ident $(, $pattern:ident)?| $items:expr
    ) => {
        #[doc = concat!(
            "The iterator of [`", stringify!($method), "`](super::ParallelString::",
            stringify!($method), ")."
        )]
        #[derive(Clone, Debug)]
        pub struct $name<$text $(, $P: Pattern)?> {
            pub(super) text: &$text str,
            $(pub(super) pattern: $P,)?
        }

        impl<$text $(, $P: Pattern)?> ParallelIterator for $name<$text $(, $P)?> {
            type Item = $item;

            fn __feed<S: Sink<$item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
                $(let $pattern = &this.pattern;)?
                let find_cut = text_iterator!(@find_cut $($separator)?);
                drive_delimited(this.text, find_cut, |$block| $items, sink, acc, at)
            }

            unindexed_methods!();
        }
    };
    (@find_cut) => {
        |text: &&str, within: Range<usize>| Some(next_boundary(text, within.start + 1))
    };
    (@find_cut $separator:expr) => {
        |text: &&str, within| after_match(text, within, $separator)
    };
}

text_iterator! {
    Chars<'ch> of par_chars yields char,
    |block| block.input.chars()
}
text_iterator! {
    CharIndices<'ch> of par_char_indices yields (usize, char),
    |block| block.input.char_indices().map(move |(index, c)| (block.offset + index, c))
}
text_iterator! {
    EncodeUtf16<'ch> of par_encode_utf16 yields u16,
    |block| block.input.encode_utf16()
}
text_iterator! {
    Matches<'ch, P> of par_matches yields &'ch str,
    |block, pattern| Finder::new(block.input, pattern).map(move |found| &block.input[found])
}
text_iterator! {
    MatchIndices<'ch, P> of par_match_indices yields (usize, &'ch str),
    |block, pattern| Finder::new(block.input, pattern)
        .map(move |found| (block.offset + found.start, &block.input[found]))
}
text_iterator! {
    Split<'ch, P> of par_split yields &'ch str, after pattern,
    |block, pattern| fields(&block, pattern, block.is_last)
        .map(move |(field, _)| &block.input[field])
}
text_iterator! {
    SplitTerminator<'ch, P> of par_split_terminator yields &'ch str, after pattern,
    |block, pattern| fields(&block, pattern, false).map(move |(field, _)| &block.input[field])
}
text_iterator! {
    SplitInclusive<'ch, P> of par_split_inclusive yields &'ch str, after pattern,
    |block, pattern| fields(&block, pattern, false)
        .map(move |(field, end)| &block.input[field.start..end])
}
text_iterator! {
    Lines<'ch> of par_lines yields &'ch str, after &'\n',
    |block| lines(block)
}
text_iterator! {
    SplitWhitespace<'ch> of par_split_whitespace yields &'ch str, after &Whitespace,
    |block| words(block, &Whitespace)
}
text_iterator! {
    SplitAsciiWhitespace<'ch> of par_split_ascii_whitespace yields &'ch str, after &AsciiWhitespace,
    |block| words(block, &AsciiWhitespace)
}

/// The iterator of [`par_bytes`](super::ParallelString::par_bytes).
#[derive(Clone, Debug)]
pub struct Bytes<'ch> {
    pub(super) text: &'ch str,
}

impl ParallelIterator for Bytes<'_> {
    type Item = u8;

    fn __feed<S: Sink<u8>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        this.text.as_bytes().par_iter().map(|byte| *byte).feed_to(sink, acc, at)
    }

    unindexed_methods!(|this, consumer| {
        this.text.as_bytes().par_iter().copied().drive_unindexed(consumer)
    });

    fn opt_len(&self) -> Option<usize> {
        Some(self.text.len())
    }
}

/// The first character boundary at or after `index`.
#[inline]
fn next_boundary(text: &str, index: usize) -> usize {
    (index..text.len()).find(|&index| text.is_char_boundary(index)).unwrap_or(text.len())
}

/// The end of the first match that starts `within` the range.
fn after_match(text: &str, within: Range<usize>, pattern: &impl Pattern) -> Option<usize> {
    let (start, end) = (next_boundary(text, within.start), next_boundary(text, within.end));
    Finder::new(&text[start..end], pattern).next().map(|found| start + found.end)
}

/// The range of each field, and the end of the separator that follows it. What comes after the last
/// separator is a field if it is not empty, or if `empty_tail` says so.
#[inline]
fn fields<'a, P: Pattern>(
    block: &Block<&'a str>,
    separator: &'a P,
    empty_tail: bool,
) -> impl Iterator<Item = (Range<usize>, usize)> + use<'a, P> {
    let Block { input: text, is_last, unsearched, .. } = *block;
    let mut separators = Finder::new(&text[..next_boundary(text, unsearched)], separator);
    let (mut start, len) = (0, text.len());
    let final_separator = text.chars().next_back().filter(|_| !is_last).map_or(0, char::len_utf8);
    std::iter::from_fn(move || match separators.next() {
        Some(found) => Some((mem::replace(&mut start, found.end)..found.start, found.end)),
        None if start < len + usize::from(empty_tail) => {
            Some((mem::replace(&mut start, usize::MAX)..len - final_separator, len))
        }
        None => None,
    })
}

#[inline]
fn lines(block: Block<&str>) -> impl Iterator<Item = &str> {
    fields(&block, &'\n', false).map(move |(field, end)| {
        let (has_newline, line) = (field.end < end, &block.input[field]);
        line.strip_suffix('\r').filter(|_| has_newline).unwrap_or(line)
    })
}

#[inline]
fn words<'ch>(
    block: Block<&'ch str>,
    space: &'static impl Pattern,
) -> impl Iterator<Item = &'ch str> {
    fields(&block, space, false)
        .filter(|(word, _)| !word.is_empty())
        .map(move |(word, _)| &block.input[word])
}
