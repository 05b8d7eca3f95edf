//! Names and numbers as people read them.

use super::Point;
use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;

/// Makes a name fit on one line. Control characters would also steer a terminal, and XML forbids them.
pub(super) fn one_line(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// One line of at most so many letters, and an ellipsis if there were more.
pub(super) fn shortened(name: &str, letters: usize) -> String {
    let mut text = one_line(name);
    if let Some((end, _)) = text.char_indices().nth(letters) {
        text.replace_range(end.., "…");
    }
    text
}

/// Three significant digits, or all of a whole number's.
pub(super) fn figure(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

/// The unit that suits a time, and how many of it make a second.
pub(super) fn unit_for(seconds: f64) -> (&'static str, f64) {
    let units = [("s", 1.0), ("ms", 1e3), ("µs", 1e6)];
    units.into_iter().find(|(_, scale)| seconds * scale >= 1.0).unwrap_or(("ns", 1e9))
}

pub(super) fn time(seconds: f64) -> String {
    let (unit, scale) = unit_for(seconds);
    format!("{} {unit}", figure(seconds * scale))
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(super) fn band(range: RangeInclusive<f64>) -> String {
    format!("{}-{}", figure(*range.start()), figure(*range.end()))
}

pub(super) fn percent(share: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    // Adding zero turns -0 into 0.
    format!("{:.decimals$}%", (share * 100.0 * scale).round() / scale + 0.0)
}

pub(super) fn threads_cell(point: &Point) -> String {
    format!("{}{}", if point.beyond.is_some() { "*" } else { "" }, point.threads)
}

/// A table without its empty columns. The first row holds the headings.
pub(super) struct Grid {
    pub(super) rows: Vec<Vec<String>>,
    /// Whether the last column holds words, like the first. Words go to the left, figures to the right.
    pub(super) ends_in_words: bool,
}

impl Grid {
    pub(super) fn new<Row: AsRef<[String]>>(
        headings: impl IntoIterator<Item: Into<String>>,
        body: Vec<Row>,
    ) -> Self {
        let mut rows = vec![Vec::new(); body.len() + 1];
        for (column, heading) in headings.into_iter().enumerate() {
            let cells = body.iter().map(|row| row.as_ref()[column].clone());
            if column == 0 || cells.clone().any(|cell| !cell.is_empty()) {
                let cells = std::iter::once(heading.into()).chain(cells);
                rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
            }
        }
        Self { rows, ends_in_words: false }
    }

    pub(super) fn has_words_in(&self, column: usize) -> bool {
        column == 0 || self.ends_in_words && column + 1 == self.rows[0].len()
    }
}

impl Display for Grid {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max();
        let widths = Vec::from_iter((0..self.rows[0].len()).filter_map(width));
        for row in &self.rows {
            let cells = Vec::from_iter(row.iter().enumerate().map(|(column, cell)| {
                let padding = " ".repeat(widths[column] - cell.chars().count());
                if self.has_words_in(column) { cell.clone() + &padding } else { padding + cell }
            }));
            writeln!(f, "{}", cells.join("  ").trim_end())?;
        }
        Ok(())
    }
}
