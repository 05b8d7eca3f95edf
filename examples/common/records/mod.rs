//! The rows of a CSV text, with errors that give the line and the column.

mod dialect;
mod layout;
mod lines;
mod names;

pub use dialect::Dialect;
pub use lines::{Record, read_text};
pub use names::find_column;

use std::{borrow::Cow, error::Error};

use csv::StringRecord;

use super::outcome::Result;
use layout::Layout;

/// The most line numbers in a message.
const MOST_LISTED: usize = 10;

/// A CSV text that has a first line.
pub struct Csv<'a> {
    /// Its lines end in LF.
    text: Cow<'a, str>,
    layout: Layout,
    has_header: Option<bool>,
    /// A separator at the end of each line makes a column without a name or a value. It is left out.
    width: usize,
}

impl<'a> Csv<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Result<Self> {
        let mut text = Cow::from(text.trim_start_matches('\u{feff}'));
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let layout = Layout::of(&text, dialect)?;
        let mut csv = Self { text, layout, has_header: dialect.has_header, width: 0 };
        let (all, mut width) = (csv.layout.first.cells.len(), 0);
        for Record { cells, .. } in csv.records() {
            let is_filled = |&index: &usize| !cells[index].is_empty();
            width = (width..all.min(cells.len())).rfind(is_filled).map_or(width, |last| last + 1);
            if width == all {
                break;
            }
        }
        csv.width = width;
        Ok(csv)
    }

    /// The header's cells, or else each column's index.
    pub fn names(&self) -> Vec<String> {
        let name = |(index, cell): (usize, &str)| {
            if self.has_header() { cell.to_owned() } else { index.to_string() }
        };
        self.layout.first.cells.iter().take(self.width).enumerate().map(name).collect()
    }

    /// Names a title, and those of the `used` columns that have no name: often they are row numbers.
    pub fn warnings(&self, used: impl Iterator<Item = usize>) -> Vec<String> {
        let names = self.names();
        let warning = |index| format!("column {} has no name, but is used all the same", index + 1);
        let nameless = used.filter(|&index| names[index].is_empty()).map(warning);
        self.title().into_iter().chain(nameless).collect()
    }

    /// Visits the rows of data, each with a cell for every name. A line without a value is a row only if
    /// it `keeps_empty`; if any is skipped, the result says which. Blank lines at the end never count.
    pub fn for_each_row(
        &self,
        keeps_empty: bool,
        mut visit: impl FnMut(&Record) -> Result,
    ) -> Result<Option<String>> {
        let (mut listed, mut skipped) = (Vec::new(), 0);
        for record in self.records().skip(self.has_header().into()) {
            for line in
                record.line - record.blanks_above..record.line + usize::from(record.is_empty())
            {
                if keeps_empty {
                    let cells = StringRecord::from(vec![""; self.width]);
                    visit(&Record { cells, line, blanks_above: 0 })?;
                } else {
                    listed.extend((skipped < MOST_LISTED).then(|| line.to_string()));
                    skipped += 1;
                }
            }
            if !record.is_empty() {
                visit(&self.fitted(record)?)?;
            }
        }
        let listed = listed.join(", ");
        Ok(match skipped {
            0 => None,
            1 => Some(format!("skipped line {listed}, which has no value")),
            2..=MOST_LISTED => Some(format!("skipped lines {listed}, which have no value")),
            _ => Some(format!("skipped {skipped} lines that have no value, first {listed}")),
        })
    }

    /// Fails if the first line may be data, which would silently be lost: if `as_number` finds a
    /// number there in a `numeric` column, and no word. It gives NaN for a missing cell.
    pub fn refuse_numbers_as_names(
        &self,
        numeric: impl Iterator<Item = usize>,
        as_number: impl Fn(&str) -> Option<f64>,
    ) -> Result {
        let first = &self.layout.first;
        let cells = numeric.map(|index| Some((index, as_number(&first.cells[index])?)));
        let cells = cells.collect::<Option<Vec<_>>>().filter(|_| self.has_header.is_none());
        let number = cells.into_iter().flatten().find(|(_, cell)| !cell.is_nan());
        let cause =
            "the first line has numbers where names belong; pass --header no or --header yes";
        number.map_or(Ok(()), |(index, _)| Err(self.fault(first, index, cause)))
    }

    /// An error at the cell of `record` with this `index`.
    pub fn fault(&self, record: &Record, index: usize, cause: &str) -> Box<dyn Error> {
        let Record { cells, line, .. } = record;
        let is_second = self.records().nth(1).is_some_and(|second| second.line == *line);
        let hint = if is_second && cells.iter().all(|cell| cell.starts_with(char::is_alphabetic)) {
            format!(" (if this line has the names, pass --skip {})", line - 1)
        } else {
            self.title().map_or(String::new(), |title| format!(" ({title})"))
        };
        format!("line {line}, column {}: {cause}{hint}", index + 1).into()
    }

    fn title(&self) -> Option<String> {
        let Layout { first: Record { line, .. }, title, .. } = &self.layout;
        let title = excerpt(title.as_ref()?.cells.iter().find(|cell| !cell.is_empty())?);
        Some(format!(
            "{title} was taken for a title, and line {line} for the table's first; --skip sets that"
        ))
    }

    fn has_header(&self) -> bool {
        self.has_header != Some(false)
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        lines::records(&self.text, self.layout.delimiter, self.layout.first.line - 1)
    }

    fn fitted(&self, mut record: Record) -> Result<Record> {
        let (found, expected) = (record.cells.len(), self.layout.first.cells.len());
        if found != expected {
            let cause = format!("the first line has {expected} cells, but this one has {found}");
            return Err(self.fault(&record, found.min(expected), &cause));
        }
        record.cells.truncate(self.width);
        Ok(record)
    }
}

/// The start of `cell`, in quotes, for a message.
pub fn excerpt(cell: &str) -> String {
    format!("{:?}", String::from_iter(cell.chars().take(40)))
}
