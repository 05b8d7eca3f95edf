//! Telling a numeric column from one of text, and doubting the cells that fit neither.

use std::collections::{BTreeMap, BTreeSet};

const MISSING: [&str; 11] =
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"];

pub enum Cell<'a> {
    Missing,
    Number(f64),
    Word(&'a str),
}

impl<'a> Cell<'a> {
    pub fn new(cell: &'a str, is_text: bool) -> Self {
        match cell.parse::<f64>() {
            Ok(number) if number.is_finite() && !is_text => Self::Number(number),
            _ if MISSING.contains(&cell) => Self::Missing,
            _ => Self::Word(cell),
        }
    }

    /// NaN if it is missing.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Missing => Some(f64::NAN),
            Self::Number(number) => Some(number),
            Self::Word(_) => None,
        }
    }
}

/// What a first pass finds in a column.
#[derive(Clone, Default)]
pub struct Survey {
    pub numbers: usize,
    pub words: usize,
    pub distinct_words: BTreeSet<String>,
}

impl Survey {
    pub fn add(&mut self, cell: Cell<'_>) {
        match cell {
            Cell::Missing => {}
            Cell::Number(_) => self.numbers += 1,
            Cell::Word(word) => {
                self.words += 1;
                if !self.distinct_words.contains(word) {
                    self.distinct_words.insert(word.to_owned());
                }
            }
        }
    }

    pub fn codes(&self) -> BTreeMap<&str, f64> {
        self.distinct_words.iter().map(String::as_str).zip((0u32..).map(f64::from)).collect()
    }

    /// Why `cell` may not mean what the rest of its column suggests.
    pub fn doubt(&self, cell: &Cell<'_>) -> Option<&'static str> {
        Some(match cell {
            Cell::Word(word) if word.contains(['\r', '\n']) => {
                "spans lines, as if a quote is not closed"
            }
            Cell::Word(word) if looks_numeric(word) => "is not a plain number, such as -1234.5",
            Cell::Word(_) if self.numbers >= self.words => "is not a finite number",
            Cell::Number(_) if self.numbers < self.words => "is a number among cells that are not",
            _ => return None,
        })
    }
}

/// Such as `1,5`, `$3` or `20%`, which would silently become a category for each value.
fn looks_numeric(word: &str) -> bool {
    word.contains(char::is_numeric) && !word.contains(char::is_alphabetic)
}
