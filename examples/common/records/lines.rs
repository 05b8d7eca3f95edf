//! Text from a file, and its records with the numbers of their lines.

use std::{fs, path::Path};

use csv::{ReaderBuilder, StringRecord, Trim};

use super::Result;

/// Reads UTF-8, or UTF-16 that has a byte-order mark. `formats` names all that the program reads.
pub fn read_text(path: &Path, formats: &str) -> Result<String> {
    let bytes = fs::read(path)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let is_stray = |it| it == '\0' || is_malformed && it == char::REPLACEMENT_CHARACTER;
    let Some(place) = text.find(is_stray) else { return Ok(text.into_owned()) };
    let line = 1 + text[..place].matches('\n').count();
    Err(format!(
        "line {line} has a NUL, or a byte that is not UTF-8. The formats that can be read are {formats}; \
         convert or unpack any other, such as Parquet, Excel, .npz or .gz"
    )
    .into())
}

/// The trimmed cells of a line, or of several if a quoted cell spans them.
pub struct Record {
    pub cells: StringRecord,
    /// Counted from 1.
    pub line: usize,
    /// How many lines just above hold nothing but spaces.
    pub blanks_above: usize,
}

impl Record {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn is_empty(&self) -> bool {
        self.cells.as_slice().is_empty()
    }
}

/// The records of a `text` whose lines end in LF, after the first `skipped` lines.
pub fn records(text: &str, delimiter: u8, skipped: usize) -> impl Iterator<Item = Record> {
    let text = &text[text.split_inclusive('\n').take(skipped).map(str::len).sum()..];
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    let mut blanks = 0;
    reader.from_reader(text.as_bytes()).into_records().filter_map(move |cells| {
        let cells = cells.expect("UTF-8 is cut at an ASCII byte");
        // The reader's position lies before any empty lines.
        let position = cells.position().expect("a reader made it");
        let rest = &text[position.byte() as usize..];
        let empty = rest.bytes().take_while(|&byte| byte == b'\n').count();
        let line = skipped + position.line() as usize + empty;
        blanks += empty;
        if cells.len() == 1 && cells[0].is_empty() && !rest[empty..].starts_with('"') {
            blanks += 1;
            return None;
        }
        Some(Record { cells: unquoted(cells), line, blanks_above: std::mem::take(&mut blanks) })
    })
}

/// The reader leaves the quotes on a cell that starts with a space.
fn unquoted(cells: StringRecord) -> StringRecord {
    if !cells.as_slice().contains('"') {
        return cells;
    }
    StringRecord::from_iter(cells.iter().map(|cell| {
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
    }))
}
