//! Finding categories that are probably two spellings of one word.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::records::excerpt;

/// Names two of the distinct `words` that differ only in case, punctuation or Unicode form.
pub fn look_alikes<'a>(words: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let mut by_letters = BTreeMap::new();
    // Signs and points do tell numbers apart.
    words.into_iter().filter(|word| word.contains(char::is_alphabetic)).find_map(|word| {
        let letters = word.nfkc().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase);
        let other = by_letters.insert(String::from_iter(letters), word)?;
        Some(format!("{} and {} look alike, but are two categories", excerpt(other), excerpt(word)))
    })
}
