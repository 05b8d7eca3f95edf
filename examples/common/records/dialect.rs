//! The options that say how a CSV file is laid out.

use clap::{Arg, ArgMatches, arg};

/// What is `None` has its usual value, unless the file casts doubt on that.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub delimiter: Option<u8>,
    pub has_header: Option<bool>,
}

impl Dialect {
    pub fn arguments() -> [Arg; 2] {
        [
            arg!(--delimiter <CHAR> "What separates CSV cells: a character, or tab [default: ,]")
                .value_parser(delimiter),
            arg!(--header <WHETHER> "Whether the first CSV line names the columns [default: yes]")
                .value_parser(["yes", "no"]),
        ]
    }

    pub fn of(matches: &ArgMatches) -> Self {
        Self {
            delimiter: matches.get_one("delimiter").copied(),
            has_header: matches.get_one::<String>("header").map(|answer| answer == "yes"),
        }
    }
}

fn delimiter(argument: &str) -> Result<u8, &'static str> {
    match argument.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or tab"),
    }
}
