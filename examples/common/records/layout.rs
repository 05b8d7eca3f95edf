//! What separates a table's cells, and where it starts.

use csv_nose::Sniffer;

use super::lines::{Record, records};
use super::{Dialect, Result};

const SAMPLE_LINES: usize = 50;

/// The sniffer also knows spaces, bars and others, which are as likely to be inside a cell.
const DELIMITERS: &[u8] = b",;\t";

pub struct Layout {
    pub delimiter: u8,
    /// The table's first record.
    pub first: Record,
    /// The first line that was taken for a title, if any was.
    pub title: Option<Record>,
}

impl Layout {
    pub fn of(text: &str, dialect: Dialect) -> Result<Self> {
        let skipped = dialect.title_lines.unwrap_or(0);
        let lines = text.lines().skip(skipped).filter(|line| !line.trim().is_empty());
        let sample = Vec::from_iter(lines.take(SAMPLE_LINES)).join("\n") + "\n";
        let mut sniffer = Sniffer::new();
        dialect.delimiter.map(|delimiter| sniffer.delimiter(delimiter));
        let sniffed = sniffer.sniff_bytes(sample.as_bytes()).map_err(|_| "the file is empty")?;

        let likely = sniffed.dialect.delimiter;
        let (delimiter, preamble, width) =
            match dialect.delimiter.is_some() || DELIMITERS.contains(&likely) {
                true => (likely, sniffed.dialect.header.num_preamble_rows, sniffed.num_fields),
                false => (b',', 0, usize::MAX),
            };
        let top = || records(text, delimiter, skipped).take(SAMPLE_LINES);
        let most = top().map(|record| record.filled()).max().unwrap_or(0).min(width);
        let is_title = |place: usize, record: &Record| {
            // A line of the table's width may be a header that starts with `#`, or a row.
            let is_preamble = place < preamble && record.cells.len() != width;
            // A spreadsheet pads a title to that width.
            let is_alone = record.filled() == 1 && !record.cells[0].is_empty() && most > 1;
            let is_sparse =
                dialect.has_header.is_none() && (is_alone || 2 * record.filled() < most);
            dialect.title_lines.is_none() && (is_preamble && record.filled() < most || is_sparse)
        };
        let (_, first) = (top().enumerate())
            .find(|(place, record)| !record.is_empty() && !is_title(*place, record))
            .ok_or("the file is empty")?;

        if first.cells.len() == 1
            && dialect.delimiter.is_none()
            && let Some(other) = first.cells[0]
                .chars()
                .find(|it| [char::from(likely), ';', '\t', '|', ' '].contains(it))
        {
            let line = first.line;
            return Err(format!(
                "line {line}, column 1: the cells seem to be separated by {other:?}; \
                 pass --delimiter {other:?}, or --delimiter , if there is one column"
            )
            .into());
        }
        let title = top().find(|it| !it.is_empty()).filter(|it| it.line < first.line);
        Ok(Self { delimiter, first, title })
    }
}
