//! Parallel iterators over text.
//!
//! A pattern is a `char`, a slice or array of `char`s, or a `Fn(char) -> bool`. Each matches single
//! characters, which is what lets text be cut anywhere; a `&str` is not a pattern.

mod iterators;
mod pattern;

pub use iterators::{
    Bytes, CharIndices, Chars, EncodeUtf16, Lines, MatchIndices, Matches, Split,
    SplitAsciiWhitespace, SplitInclusive, SplitTerminator, SplitWhitespace,
};
use pattern::Pattern;

/// Parallel methods of strings. Each yields what its serial namesake does, in the same order.
pub trait ParallelString {
    /// The text that the other methods work on.
    fn as_parallel_string(&self) -> &str;

    /// A parallel iterator over the characters.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!("naïve".par_chars().count(), 5);
    /// ```
    fn par_chars(&self) -> Chars<'_> {
        Chars { text: self.as_parallel_string() }
    }

    /// A parallel iterator over the characters and their byte offsets.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let found: Vec<_> = "né!".par_char_indices().collect();
    /// assert_eq!(found, [(0, 'n'), (1, 'é'), (3, '!')]);
    /// ```
    fn par_char_indices(&self) -> CharIndices<'_> {
        CharIndices { text: self.as_parallel_string() }
    }

    /// A parallel iterator over the UTF-8 bytes.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// assert_eq!("naïve".par_bytes().filter(u8::is_ascii).count(), 4);
    /// ```
    fn par_bytes(&self) -> Bytes<'_> {
        Bytes { text: self.as_parallel_string() }
    }

    /// A parallel iterator over the UTF-16 code units.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let units: Vec<_> = "a🦀".par_encode_utf16().collect();
    /// assert_eq!(units, [0x61, 0xD83E, 0xDD80]);
    /// ```
    fn par_encode_utf16(&self) -> EncodeUtf16<'_> {
        EncodeUtf16 { text: self.as_parallel_string() }
    }

    /// A parallel iterator over the parts between the characters that `separator` matches.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let cells: Vec<_> = "7,,9,".par_split(',').collect();
    /// assert_eq!(cells, ["7", "", "9", ""]);
    /// ```
    fn par_split<P: Pattern>(&self, separator: P) -> Split<'_, P> {
        Split { text: self.as_parallel_string(), pattern: separator }
    }

    /// A parallel iterator over parts that each end with the character that `separator` matched.
    /// The last may lack one.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let parts: Vec<_> = "Go!Why?So".par_split_inclusive(['!', '?']).collect();
    /// assert_eq!(parts, ["Go!", "Why?", "So"]);
    /// ```
    fn par_split_inclusive<P: Pattern>(&self, separator: P) -> SplitInclusive<'_, P> {
        SplitInclusive { text: self.as_parallel_string(), pattern: separator }
    }

    /// A parallel iterator over the parts of [`par_split`](Self::par_split), less a final empty one.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let statements: Vec<_> = "x=1;y=2;".par_split_terminator(';').collect();
    /// assert_eq!(statements, ["x=1", "y=2"]);
    /// ```
    fn par_split_terminator<P: Pattern>(&self, terminator: P) -> SplitTerminator<'_, P> {
        SplitTerminator { text: self.as_parallel_string(), pattern: terminator }
    }

    /// A parallel iterator over the lines, without their `\n` or `\r\n`. The last needs no ending.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let lines: Vec<_> = "to\r\n\nfrom\n".par_lines().collect();
    /// assert_eq!(lines, ["to", "", "from"]);
    /// ```
    fn par_lines(&self) -> Lines<'_> {
        Lines { text: self.as_parallel_string() }
    }

    /// A parallel iterator over the words between runs of Unicode whitespace.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let words: Vec<_> = " 10\u{a0}km\taway ".par_split_whitespace().collect();
    /// assert_eq!(words, ["10", "km", "away"]);
    /// ```
    fn par_split_whitespace(&self) -> SplitWhitespace<'_> {
        SplitWhitespace { text: self.as_parallel_string() }
    }

    /// A parallel iterator over the words between runs of ASCII whitespace.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let words: Vec<_> = " 10\u{a0}km\taway ".par_split_ascii_whitespace().collect();
    /// assert_eq!(words, ["10\u{a0}km", "away"]);
    /// ```
    fn par_split_ascii_whitespace(&self) -> SplitAsciiWhitespace<'_> {
        SplitAsciiWhitespace { text: self.as_parallel_string() }
    }

    /// A parallel iterator over the characters that `pattern` matches, as substrings.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let capitals: Vec<_> = "NumaNode".par_matches(char::is_uppercase).collect();
    /// assert_eq!(capitals, ["N", "N"]);
    /// ```
    fn par_matches<P: Pattern>(&self, pattern: P) -> Matches<'_, P> {
        Matches { text: self.as_parallel_string(), pattern }
    }

    /// A parallel iterator over the characters that `pattern` matches, with their byte offsets.
    ///
    /// ```
    /// use nearfork::prelude::*;
    ///
    /// let brackets: Vec<_> = "f(x)".par_match_indices(['(', ')']).collect();
    /// assert_eq!(brackets, [(1, "("), (3, ")")]);
    /// ```
    fn par_match_indices<P: Pattern>(&self, pattern: P) -> MatchIndices<'_, P> {
        MatchIndices { text: self.as_parallel_string(), pattern }
    }
}

impl ParallelString for str {
    #[inline]
    fn as_parallel_string(&self) -> &str {
        self
    }
}
