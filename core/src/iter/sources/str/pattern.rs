//! Finding the characters that a pattern accepts, 64 bytes at a time.
//!
//! Testing a whole window of bytes into a bit mask needs no branches, so it is vectorised, and each
//! match is then found by counting the mask's trailing zeros. A loop over characters would
//! mispredict a branch about once for each match.

use std::ops::Range;

const WINDOW: usize = 64;
type Window = [u8; WINDOW];

/// Pads the last window. It continues a character, so no pattern can start at it.
const PADDING: u8 = 0x80;

/// What text can be split by: a `char`, a slice or array of them, or a `Fn(char) -> bool`.
pub trait Pattern: Sized + Sync + Send {
    #[doc(hidden)]
    fn accepts(&self, c: char) -> bool;

    /// A bit for each accepted ASCII byte, and for the first byte of each longer character that
    /// may be accepted.
    #[doc(hidden)]
    fn candidates(&self, window: &Window) -> u64;
}

/// A bit for each byte that passes `test`, the first byte's lowest.
#[inline(always)]
fn mask(window: &Window, test: impl Fn(u8) -> bool) -> u64 {
    /// Moves the low bit of each of a word's bytes into its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; WINDOW];
    for (flag, &byte) in flags.iter_mut().zip(window) {
        *flag = u8::from(test(byte));
    }
    if flags.iter().fold(0, |any, flag| any | flag) == 0 {
        return 0;
    }
    let words = flags.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.rev().fold(0, |mask, word| mask << 8 | word.wrapping_mul(GATHER) >> 56)
}

#[inline(always)]
fn between(byte: u8, low: u8, high: u8) -> bool {
    byte.wrapping_sub(low) <= high - low
}

/// Implements [`Pattern`] for each type by the two expressions.
macro_rules! pattern {
    (
        $([$($generics:tt)*] $type:ty),+ => |$this:ident, $c:ident, $window:ident|
        accepts $accepts:expr; candidates $candidates:expr
    ) => {$(
        impl<$($generics)*> Pattern for $type {
            #[inline]
            fn accepts(&$this, $c: char) -> bool {
                $accepts
            }

            #[inline]
            fn candidates(&$this, $window: &Window) -> u64 {
                $candidates
            }
        }
    )+};
}

pattern! {
    [] char => |self, c, window|
    accepts c == *self;
    candidates {
        let first = self.encode_utf8(&mut [0; 4]).as_bytes()[0];
        mask(window, |byte| byte == first)
    }
}

pattern! {
    [] &[char], [const N: usize] [char; N], [const N: usize] &[char; N] => |self, c, window|
    accepts self.contains(&c);
    candidates self.iter().fold(0, |mask, c| mask | c.candidates(window))
}

pattern! {
    [F: Fn(char) -> bool + Sync + Send] F => |self, c, window|
    accepts self(c);
    candidates mask(window, |byte| if byte.is_ascii() { self(byte.into()) } else { byte >= 0xC0 })
}

/// The characters of `char::is_whitespace`.
pub(super) struct Whitespace;

pattern! {
    [] Whitespace => |self, c, window|
    accepts c.is_whitespace();
    candidates mask(window, |b| {
        (b == b' ') | between(b, b'\t', b'\r') | (b == 0xC2) | between(b, 0xE1, 0xE3)
    })
}

/// The characters of `char::is_ascii_whitespace`.
pub(super) struct AsciiWhitespace;

pattern! {
    [] AsciiWhitespace => |self, c, window|
    accepts c.is_ascii_whitespace();
    candidates mask(window, |b| (b == b' ') | (between(b, b'\t', b'\r') & (b != 0x0B)))
}

/// The byte ranges of the characters that a pattern accepts.
pub(super) struct Finder<'a, P> {
    text: &'a str,
    pattern: &'a P,
    /// The end of the window that `candidates` describes.
    scanned: usize,
    candidates: u64,
}

impl<'a, P> Finder<'a, P> {
    #[inline]
    pub(super) fn new(text: &'a str, pattern: &'a P) -> Self {
        Self { text, pattern, scanned: 0, candidates: 0 }
    }
}

/// The next window from `start` on that has candidates, or else the last: its start and its mask.
/// Kept out of line, so that it is compiled once for each pattern and the caller's loop stays small.
#[inline(never)]
fn scan<P: Pattern>(bytes: &[u8], mut start: usize, pattern: &P) -> (usize, u64) {
    let (windows, tail) = bytes[start..].as_chunks();
    for window in windows {
        match pattern.candidates(window) {
            0 => start += WINDOW,
            candidates => return (start, candidates),
        }
    }
    let mut padded = [PADDING; WINDOW];
    padded[..tail.len()].copy_from_slice(tail);
    (start, pattern.candidates(&padded))
}

impl<P: Pattern> Iterator for Finder<'_, P> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        loop {
            while self.candidates == 0 {
                if self.scanned >= bytes.len() {
                    return None;
                }
                let (window, candidates) = scan(bytes, self.scanned, self.pattern);
                (self.scanned, self.candidates) = (window + WINDOW, candidates);
            }
            let start = self.scanned - WINDOW + self.candidates.trailing_zeros() as usize;
            self.candidates &= self.candidates - 1;
            if bytes[start].is_ascii() {
                return Some(start..start + 1);
            }
            let c = self.text[start..].chars().next()?;
            if self.pattern.accepts(c) {
                return Some(start..start + c.len_utf8());
            }
        }
    }
}
