//! The rows of a CSV text, with errors that give the line and the column.

mod dialect;
mod names;

pub use dialect::Dialect;
pub use names::find_column;

use std::{error::Error, fs, path::Path};

use csv::{ReaderBuilder, StringRecord, Trim};

use super::outcome::Result;

const MOST_TITLE_LINES: usize = 10;

/// Unlike that of `fs::read_to_string`, its error gives the place of a bad byte.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8(fs::read(path)?).map_err(|error| format!("{error}; save it as UTF-8"))?)
}

/// A CSV text that has a first line.
pub struct Csv<'a> {
    text: &'a str,
    dialect: Dialect,
    first: StringRecord,
    /// The columns that count: see `is_void`.
    width: usize,
}

impl<'a> Csv<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Result<Self> {
        let first = records(text, dialect).next().ok_or("the file is empty")??;
        let mut csv = Self { text, dialect, width: first.len(), first };
        csv.refuse_separators(&[';', '\t', '|'])?;
        csv.refuse_title()?;
        // Last, because titles and names have spaces too.
        if csv.first.len() == 1 {
            csv.refuse_separators(&[' '])?;
        }
        csv.width = (0..csv.width).rfind(|&index| !csv.is_void(index)).map_or(0, |last| last + 1);
        Ok(csv)
    }

    /// The header's cells, or else each column's index.
    pub fn names(&self) -> Vec<String> {
        let name = |(index, cell): (usize, &str)| {
            if self.has_header() { cell.to_owned() } else { index.to_string() }
        };
        self.first.iter().take(self.width).enumerate().map(name).collect()
    }

    /// Names the columns without a name, which are often row numbers that nobody meant to keep.
    pub fn warnings(&self) -> Vec<String> {
        let nameless = (1..).zip(self.names()).filter(|(_, name)| name.is_empty());
        let warning =
            |(column, _)| format!("column {column} has no name, but is used all the same");
        nameless.map(warning).collect()
    }

    /// The rows of data, each with a cell for every name.
    pub fn rows(&self) -> impl Iterator<Item = Result<StringRecord>> {
        records(self.text, self.dialect).skip(self.has_header().into()).map(|record| {
            let mut record = record?;
            let (found, expected) = (record.len(), self.first.len());
            if found != expected {
                let cause =
                    format!("the first line has {expected} cells, but this one has {found}");
                return Err(self.fault(&record, found.min(expected), &cause));
            }
            record.truncate(self.width);
            Ok(record)
        })
    }

    /// Fails if the first line may be data, which would silently be lost: if `as_number` finds a
    /// number there in a `numeric` column, and no word. It gives NaN for a missing cell.
    pub fn refuse_numbers_as_names(
        &self,
        numeric: impl Iterator<Item = usize>,
        as_number: fn(&str) -> Option<f64>,
    ) -> Result {
        let cells = numeric.map(|index| Some((index, as_number(&self.first[index])?)));
        let cells = cells.collect::<Option<Vec<_>>>().filter(|_| self.dialect.has_header.is_none());
        let number = cells.into_iter().flatten().find(|(_, cell)| !cell.is_nan());
        let cause =
            "the first line has numbers where names belong; pass --header no or --header yes";
        number.map_or(Ok(()), |(index, _)| Err(self.fault(&self.first, index, cause)))
    }

    /// An error at the cell of `record` with this `index`.
    pub fn fault(&self, record: &StringRecord, index: usize, cause: &str) -> Box<dyn Error> {
        // The reader's position lies before any blank lines, and before the LF of a CRLF.
        let position = record.position().expect("a reader made it").byte() as usize;
        let rest = self.text[position..].trim_start_matches(['\u{feff}', '\r', '\n']);
        let before = self.text[..self.text.len() - rest.len()].replace("\r\n", "\n");
        let (line, column) = (1 + before.matches(['\r', '\n']).count(), index + 1);
        format!("line {line}, column {column}: {cause}").into()
    }

    fn has_header(&self) -> bool {
        self.dialect.has_header != Some(false)
    }

    /// A separator at the end of each line makes a column without a name or a value.
    fn is_void(&self, index: usize) -> bool {
        let mut lines = records(self.text, self.dialect).flatten();
        lines.all(|record| record.get(index).is_none_or(str::is_empty))
    }

    fn refuse_title(&self) -> Result {
        let filled = |record: &StringRecord| record.iter().filter(|cell| !cell.is_empty()).count();
        let mut top = records(self.text, self.dialect).take(MOST_TITLE_LINES + 1).flatten();
        if self.dialect.has_header.is_none() && top.any(|it| filled(&it) > 2 * filled(&self.first))
        {
            let cause = "this seems to be a title; delete the lines above the column names, \
                         or pass --header yes if these are the names";
            return Err(self.fault(&self.first, 0, cause));
        }
        Ok(())
    }

    /// Fails if the first line has more of one of the `others` than of commas.
    fn refuse_separators(&self, others: &[char]) -> Result {
        let is_likelier =
            |&&it: &&char| self.first.as_slice().matches(it).count() >= self.first.len();
        let separator = others.iter().find(is_likelier);
        let Some(separator) = separator.filter(|_| self.dialect.delimiter.is_none()) else {
            return Ok(());
        };
        let advice =
            format!("pass --delimiter {separator:?}, or --delimiter , if commas are right");
        let cause = format!("the cells seem to be separated by {separator:?}; {advice}");
        Err(self.fault(&self.first, 0, &cause))
    }
}

/// Every line that is not blank, with its cells trimmed.
fn records(text: &str, dialect: Dialect) -> impl Iterator<Item = csv::Result<StringRecord>> {
    ReaderBuilder::new()
        .delimiter(dialect.delimiter.unwrap_or(b','))
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
        .map(|record| record.map(unquoted))
        .filter(|record| !record.as_ref().is_ok_and(|it| it.as_slice().is_empty()))
}

/// The reader leaves the quotes on a cell that starts with a space.
fn unquoted(record: StringRecord) -> StringRecord {
    if !record.as_slice().contains('"') {
        return record;
    }
    let mut bare = StringRecord::from_iter(record.iter().map(|cell| {
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
    }));
    bare.set_position(record.position().cloned());
    bare
}

/// The start of `cell`, in quotes, for a message.
pub fn excerpt(cell: &str) -> String {
    format!("{:?}", String::from_iter(cell.chars().take(40)))
}
