//! Reading a table from CSV, and telling its numeric columns from its text.

use std::collections::{BTreeMap, BTreeSet};

use csv::StringRecord;
use ndarray::Array2;
use unicode_normalization::UnicodeNormalization;

use crate::records::{Csv, excerpt};
use crate::table::{Table, declared_text};
use crate::{Options, Result};

const MISSING: [&str; 11] =
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"];

enum Cell<'a> {
    Missing,
    Number(f64),
    Word(&'a str),
}

impl<'a> Cell<'a> {
    fn new(cell: &'a str, is_text: bool) -> Self {
        let cell = unquoted(cell);
        match cell.parse::<f64>() {
            Ok(number) if number.is_finite() && !is_text => Self::Number(number),
            _ if MISSING.contains(&cell) => Self::Missing,
            _ => Self::Word(cell),
        }
    }
}

/// The reader leaves the quotes on a cell that starts with a space.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}

/// What a first pass finds in a column.
#[derive(Clone, Default)]
struct Survey {
    numbers: usize,
    words: usize,
    distinct_words: BTreeSet<String>,
}

pub fn parse(text: &str, options: &Options) -> Result<Table> {
    let csv = Csv { text, delimiter: options.delimiter.unwrap_or(b',') };
    let first = csv.records().next().ok_or("the file is empty")??;
    if options.delimiter.is_none() {
        refuse_other_separator(csv, &first)?;
    }
    let has_header = options.header != Some(false);
    let name = |(index, cell): (usize, &str)| {
        if has_header { unquoted(cell).to_owned() } else { index.to_string() }
    };
    let mut names = Vec::from_iter(first.iter().enumerate().map(name));
    let declared = declared_text(&names, options)?;
    let records = || csv.records().skip(has_header.into());

    let (mut surveys, mut rows) = (vec![Survey::default(); names.len()], 0);
    for record in records() {
        let record = record?;
        rows += 1;
        for (index, (cell, survey)) in record.iter().zip(&mut surveys).enumerate() {
            survey.add(Cell::new(cell, declared[index]));
        }
    }
    if options.header.is_none() {
        refuse_numbers_as_names(csv, &first, &surveys)?;
    }

    // A separator at the end of each line makes a column without a name or a value.
    let is_void = |index: usize| first[index].is_empty() && surveys[index].is_empty();
    let width = (0..names.len()).rfind(|&index| !is_void(index)).map_or(0, |last| last + 1);
    names.truncate(width);

    let codes = Vec::from_iter(surveys.iter().map(Survey::codes));
    let mut cells = Vec::with_capacity(rows * names.len());
    for record in records() {
        let record = record?;
        for (index, text) in record.iter().enumerate().take(width) {
            let cell = Cell::new(text, declared[index]);
            if !declared[index]
                && let Some(doubt) = surveys[index].doubt(&cell)
            {
                let (text, name) = (excerpt(text), &names[index]);
                let advice = format!("if the column holds categories, pass --text {name:?}");
                return Err(csv.fault(&record, index, &format!("{text} {doubt}; {advice}")));
            }
            cells.push(match cell {
                Cell::Missing => f64::NAN,
                Cell::Number(number) => number,
                Cell::Word(word) => codes[index][word],
            });
        }
    }
    let is_text = surveys[..width].iter().map(|survey| survey.words > 0).collect();
    let columns = names.iter().zip(&surveys).enumerate();
    let warnings = columns.filter_map(|(index, (name, survey))| {
        Some(format!("column {}: {}", index + 1, survey.warning(name)?))
    });
    let warnings = warnings.collect();
    let mut table =
        Table::new(Array2::from_shape_vec((rows, width), cells)?, names, is_text, options)?;
    table.warnings = warnings;
    Ok(table)
}

impl Survey {
    fn add(&mut self, cell: Cell<'_>) {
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

    fn is_empty(&self) -> bool {
        self.numbers + self.words == 0
    }

    /// What is odd about the column, but may be meant.
    fn warning(&self, name: &str) -> Option<String> {
        let mut by_letters = BTreeMap::new();
        for word in &self.distinct_words {
            let letters =
                word.nfkc().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase);
            if let Some(other) = by_letters.insert(String::from_iter(letters), word) {
                let (other, word) = (excerpt(other), excerpt(word));
                return Some(format!("{other} and {word} look alike, but are two categories"));
            }
        }
        let is_nameless = name.is_empty() && !self.is_empty();
        is_nameless.then(|| "it has no name, but is used like any other".to_owned())
    }

    fn codes(&self) -> BTreeMap<&str, f64> {
        self.distinct_words.iter().map(String::as_str).zip((0u32..).map(f64::from)).collect()
    }

    /// Why `cell` may not mean what the rest of its column suggests.
    fn doubt(&self, cell: &Cell<'_>) -> Option<&'static str> {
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

fn refuse_other_separator(csv: Csv<'_>, header: &StringRecord) -> Result<()> {
    let count = |separator| header.as_slice().matches(separator).count();
    let commas = header.len() - 1;
    let is_likelier = |separator| count(separator) > commas && (separator != ' ' || commas == 0);
    let Some(separator) = [';', '\t', '|', ' '].into_iter().find(|&it| is_likelier(it)) else {
        return Ok(());
    };
    let advice = format!("pass --delimiter {separator:?}, or --delimiter , if commas are right");
    Err(csv.fault(header, 0, &format!("the cells seem to be separated by {separator:?}; {advice}")))
}

/// Without a header, the first row would silently be lost.
fn refuse_numbers_as_names(csv: Csv<'_>, header: &StringRecord, surveys: &[Survey]) -> Result<()> {
    let numeric = (0..surveys.len()).filter(|&index| surveys[index].numbers > 0);
    let mut names = numeric.map(|index| (index, Cell::new(&header[index], false)));
    if names.clone().any(|(_, name)| matches!(name, Cell::Word(_))) {
        return Ok(());
    }
    let cause = "the first line has numbers where names belong; pass --header no or --header yes";
    let number = names.find(|(_, name)| matches!(name, Cell::Number(_)));
    number.map_or(Ok(()), |(index, _)| Err(csv.fault(header, index, cause)))
}
