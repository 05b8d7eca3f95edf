//! The rows of a CSV text, with errors that give the line and the column.

use std::error::Error;

use csv::{ReaderBuilder, StringRecord, Trim};

/// A CSV text and the byte between its cells.
#[derive(Clone, Copy)]
pub struct Csv<'a> {
    pub text: &'a str,
    pub delimiter: u8,
}

type Failure = Box<dyn Error>;

impl Csv<'_> {
    /// The header and the rows, trimmed, without those that are blank. All are of one length.
    pub fn records(self) -> impl Iterator<Item = Result<StringRecord, Failure>> {
        let mut width = None;
        ReaderBuilder::new()
            .delimiter(self.delimiter)
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All)
            .from_reader(self.text.as_bytes())
            .into_records()
            .filter(|record| !record.as_ref().is_ok_and(|it| it.iter().all(str::is_empty)))
            .map(move |record| {
                let record = record?;
                let (found, expected) = (record.len(), *width.get_or_insert(record.len()));
                if found != expected {
                    let cause =
                        format!("the header has {expected} columns, but this row has {found}");
                    return Err(self.fault(&record, found.min(expected), &cause));
                }
                Ok(record)
            })
    }

    /// An error at the cell of `record` with this `index`.
    pub fn fault(self, record: &StringRecord, index: usize, cause: &str) -> Failure {
        // The reader's position lies before any blank lines, and before the LF of a CRLF.
        let position = record.position().expect("a reader made it").byte() as usize;
        let rest = self.text[position..].trim_start_matches(['\u{feff}', '\r', '\n']);
        let before = self.text[..self.text.len() - rest.len()].replace("\r\n", "\n");
        let (line, column) = (1 + before.matches(['\r', '\n']).count(), index + 1);
        format!("line {line}, column {column}: {cause}").into()
    }
}

/// The start of `cell`, in quotes, for a message.
pub fn excerpt(cell: &str) -> String {
    format!("{:?}", String::from_iter(cell.chars().take(40)))
}
