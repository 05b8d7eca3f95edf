//! Telling a numeric column from one of text, and refusing the cells that fit neither.

use std::collections::BTreeSet;

use crate::records::{Dialect, excerpt};
use crate::{Fit, Options};

const MISSING: [&str; 11] =
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"];

/// In a column with more distinct numbers than this, a word is hardly one more category.
const FEW_NUMBERS: usize = 10;

pub enum Cell<'a> {
    Missing,
    Number(f64),
    Word(&'a str),
}

impl Cell<'_> {
    /// NaN if it is missing.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Missing => Some(f64::NAN),
            Self::Number(number) => Some(number),
            Self::Word(_) => None,
        }
    }
}

/// How a file writes numbers and missing values.
pub struct Notation<'a> {
    dialect: Dialect,
    na: Vec<&'a str>,
    /// So that `--na -999` also finds -999.0.
    na_numbers: Vec<f64>,
}

impl<'a> Notation<'a> {
    pub fn of(options: &'a Options, fit: Option<&'a Fit>) -> Self {
        let (dialect, na) = (options.dialect, fit.iter().flat_map(|it| &it.na).chain(&options.na));
        let na = Vec::from_iter(na.map(|cell| cell.trim()));
        let numbers = na.iter().filter_map(|cell| dialect.number(cell).or(cell.parse().ok()));
        Self { dialect, na_numbers: numbers.collect(), na }
    }

    pub fn is_missing(&self, number: f64) -> bool {
        self.na_numbers.contains(&number)
    }

    pub fn read<'t>(&self, cell: &'t str, is_text: bool) -> Cell<'t> {
        match self.dialect.number(cell) {
            Some(number) if self.is_missing(number) => Cell::Missing,
            Some(number) if number.is_finite() && !is_text => Cell::Number(number),
            _ if MISSING.contains(&cell) || self.na.contains(&cell) => Cell::Missing,
            _ => Cell::Word(cell),
        }
    }

    /// Why a `word` cannot stand in a column of numbers, and what to do.
    pub fn refusal(&self, word: &str) -> String {
        let quoted = excerpt(word);
        if word.contains('\n') {
            format!("{quoted} spans lines, as if a quote is not closed")
        } else if looks_numeric(word) {
            let advice = self.dialect.decimal_advice(word).map(|it| format!("; {it}"));
            format!("{quoted} is not a plain number, such as -1234.5{}", advice.unwrap_or_default())
        } else {
            format!("{quoted} is not a finite number; if it marks a gap, pass --na {quoted}")
        }
    }
}

/// What a first pass finds in a column.
#[derive(Default)]
pub struct Survey {
    pub numbers: usize,
    pub words: usize,
    pub distinct_words: BTreeSet<String>,
    /// No more than it takes to know that they are not few.
    distinct_numbers: Vec<f64>,
}

impl Survey {
    pub fn add(&mut self, cell: Cell<'_>) {
        match cell {
            Cell::Missing => {}
            Cell::Number(number) => {
                self.numbers += 1;
                if self.has_few_numbers() && !self.distinct_numbers.contains(&number) {
                    self.distinct_numbers.push(number);
                }
            }
            Cell::Word(word) => {
                self.words += 1;
                if !self.distinct_words.contains(word) {
                    self.distinct_words.insert(word.to_owned());
                }
            }
        }
    }

    /// Why a `cell` with this `text` may not mean what the rest of the column `name` suggests, and what to do.
    pub fn doubt(
        &self,
        cell: &Cell<'_>,
        text: &str,
        notation: &Notation<'_>,
        name: &str,
    ) -> Option<String> {
        // One word among numbers marks the gaps, however often it comes.
        let is_numeric =
            || self.numbers >= self.words || self.numbers > 0 && self.distinct_words.len() == 1;
        let (cause, may_be_text) = match cell {
            Cell::Word(word) if word.contains('\n') || looks_numeric(word) => {
                (notation.refusal(word), true)
            }
            Cell::Word(word) if is_numeric() => (notation.refusal(word), self.has_few_numbers()),
            Cell::Number(_) if !is_numeric() => {
                (format!("{} is a number among cells that are not", excerpt(text)), true)
            }
            _ => return None,
        };
        let name = excerpt(name);
        let as_text = format!("; if the column holds categories, pass --text {name}");
        Some(format!(
            "{cause}{}; to leave it out, --drop {name}",
            if may_be_text { &as_text } else { "" }
        ))
    }

    fn has_few_numbers(&self) -> bool {
        self.distinct_numbers.len() <= FEW_NUMBERS
    }
}

/// Such as `1,5`, `$3` or `20%`, which would silently become a category for each value.
fn looks_numeric(word: &str) -> bool {
    word.contains(char::is_numeric) && !word.contains(char::is_alphabetic)
}
