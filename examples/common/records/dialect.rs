//! The options that say how a CSV file is laid out.

use clap::{Arg, ArgMatches, arg, value_parser};

/// What is `None` is told from the file.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub delimiter: Option<u8>,
    pub title_lines: Option<usize>,
    pub has_header: Option<bool>,
    pub has_decimal_comma: bool,
}

impl Dialect {
    pub fn arguments() -> [Arg; 4] {
        [
            arg!(--delimiter <CHAR> "What separates CSV cells: a character, or tab [default: detected]")
                .value_parser(delimiter),
            arg!(--skip <LINES> "How many lines stand above the CSV table [default: detected]")
                .value_parser(value_parser!(usize)),
            arg!(--header <WHETHER> "Whether the table's first line names the columns [default: yes]")
                .value_parser(["yes", "no"]),
            arg!(--"decimal-comma" "Read 1,5 as one and a half"),
        ]
    }

    pub fn of(matches: &ArgMatches) -> Self {
        Self {
            delimiter: matches.get_one("delimiter").copied(),
            title_lines: matches.get_one("skip").copied(),
            has_header: matches.get_one::<String>("header").map(|answer| answer == "yes"),
            has_decimal_comma: matches.get_flag("decimal-comma"),
        }
    }

    /// The number that `cell` spells. Beside a decimal comma, a point may group thousands.
    pub fn number(&self, cell: &str) -> Option<f64> {
        match self.has_decimal_comma {
            false => cell.parse().ok(),
            true if cell.contains('.') => None,
            true => cell.replace(',', ".").parse().ok(),
        }
    }

    /// What to do about a `cell` that is a number only with the other decimal mark.
    pub fn decimal_advice(&self, cell: &str) -> Option<&'static str> {
        Self { has_decimal_comma: !self.has_decimal_comma, ..*self }.number(cell)?;
        Some(match self.has_decimal_comma {
            false => "if its comma is a decimal mark, pass --decimal-comma",
            true => "with --decimal-comma, a number has no point",
        })
    }
}

fn delimiter(argument: &str) -> Result<u8, &'static str> {
    match argument.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or tab"),
    }
}
