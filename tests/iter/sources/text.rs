use super::{gather, on_each_pool};
use crate::support::property::check;
use nearfork::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Characters of every width, some of which share a first byte with a separator.
const ALPHABET: [char; 16] = [
    'a', 'b', ',', ' ', '\n', '\r', '\t', '\x0b', '\0', 'é', 'è', '\u{a0}', '\u{2003}', '€', '🦀',
    '©',
];

macro_rules! assert_same {
    ($text:ident: $($parallel:ident = $serial:ident($($pattern:expr)?)),* $(,)?) => {$(
        let expected: Vec<_> = $text.$serial($($pattern)?).collect();
        assert_eq!(gather($text.$parallel($($pattern)?)), expected, "{}", stringify!($parallel));
    )*};
}

fn assert_agrees_with_std(text: &str) {
    on_each_pool(&|| {
        assert_same!(text:
            par_chars = chars(),
            par_char_indices = char_indices(),
            par_bytes = bytes(),
            par_encode_utf16 = encode_utf16(),
            par_lines = lines(),
            par_split_whitespace = split_whitespace(),
            par_split_ascii_whitespace = split_ascii_whitespace(),
            par_split = split(&[',', '🦀'][..]),
            par_split = split(|c: char| !c.is_alphabetic()),
            par_split_inclusive = split_inclusive('é'),
            par_split_terminator = split_terminator(['\0', '€']),
            par_matches = matches(char::is_whitespace),
            par_match_indices = match_indices(['a', 'è']),
        );
        for separator in [',', 'é', '🦀', '#'] {
            assert_same!(text: par_split = split(separator));
        }
    });
}

#[test]
fn random_text_agrees_with_std() {
    fn property(runs: Vec<(u8, u8)>) {
        // An occasional long run makes fields that span several windows.
        let run = |(c, len): (u8, u8)| {
            let len = if len % 32 == 7 { len.into() } else { 1 };
            std::iter::repeat_n(ALPHABET[usize::from(c) % ALPHABET.len()], len)
        };
        assert_agrees_with_std(&runs.into_iter().flat_map(run).collect::<String>());
    }
    check(25, 60, property as fn(_));
}

#[test]
fn edges_agree_with_std() {
    for text in ["", ",", ",,", "a", "a,", ",a", "\n", "\r", "\r\n", "a\r", "a\n\r", "🦀", " é "]
    {
        assert_agrees_with_std(text);
    }
}

#[test]
fn separators_at_the_edges_of_a_window_are_found() {
    for (separator, before) in [',', '🦀'].into_iter().flat_map(|c| (0..135).map(move |n| (c, n)))
    {
        let text = format!("{}{separator}", "x".repeat(before)).repeat(20);
        assert!(
            text.par_split(separator).collect::<Vec<_>>().into_iter().eq(text.split(separator))
        );
    }
}

#[test]
fn whitespace_is_what_std_calls_whitespace() {
    let text: String = ('\0'..='\u{3100}').flat_map(|c| [c, 'x']).collect();
    assert!(('\u{3100}'..=char::MAX).all(|c| !c.is_whitespace()));
    assert_same!(text:
        par_split_whitespace = split_whitespace(),
        par_split_ascii_whitespace = split_ascii_whitespace(),
    );
}

#[test]
fn lines_agree_with_rayon() {
    let text = "one\r\n\ntwo \r three\n".repeat(500);
    let expected: Vec<_> =
        rayon::iter::ParallelIterator::collect(rayon::str::ParallelString::par_lines(&*text));
    on_each_pool(&|| assert_eq!(text.par_lines().collect::<Vec<_>>(), expected));
}

#[test]
fn a_predicate_sees_only_the_text_and_a_linear_amount_of_it() {
    for field in [100_000, 30_000, 1_000] {
        let text = format!("{},", "x".repeat(field)).repeat(100_000 / field) + "x";
        on_each_pool(&|| {
            let calls = AtomicUsize::new(0);
            let is_comma = |c| {
                assert!(c == ',' || c == 'x');
                calls.fetch_add(1, Relaxed);
                c == ','
            };
            assert_eq!(gather(text.par_split(is_comma)).len(), 100_000 / field + 1);
            // A search that succeeds has tested the rest of its window too.
            assert!(calls.into_inner() <= text.len() + 64 * (100_000 / field));
        });
    }
}

#[test]
fn find_first_gives_the_leftmost_word() {
    let text: String = (0..20_000).map(|n| format!("{n} ")).collect();
    on_each_pool(&|| {
        assert_eq!(
            text.par_split_whitespace().find_first(|word| word.ends_with("777")),
            Some("777")
        );
    });
}
