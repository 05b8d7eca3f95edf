//! The command line of an example that works on one labelled table.

mod outcome;
mod records;
mod spelling;
mod table;

pub use outcome::Result;
pub use records::Dialect;
pub use table::Table;

use std::{path::PathBuf, process::ExitCode};

use clap::{ArgMatches, Command, arg, value_parser};

/// Adds the arguments that name a file to `command`, and gives that file's table to `work`.
pub fn run_on_file(command: Command, work: fn(&Table, &ArgMatches) -> Result) -> ExitCode {
    let file = arg!(<FILE> "CSV: a header line, then rows of numbers with a label")
        .value_parser(value_parser!(PathBuf));
    let label = arg!(--label <COLUMN> "The labels: a name, or an index from 0 [default: the last]");
    let arguments = command.args([file, label]).args(Dialect::arguments()).get_matches();
    let label = arguments.get_one::<String>("label").map(String::as_str);
    let path: &PathBuf = arguments.get_one("FILE").expect("it is required");
    let outcome = records::read_text(path, "CSV and TSV, saved as UTF-8 or UTF-16")
        .and_then(|text| Table::parse(&text, Dialect::of(&arguments), label))
        .inspect(|table| table.warnings.iter().for_each(|it| eprintln!("warning: {it}")))
        .and_then(|table| work(&table, &arguments));
    outcome::exit_code(outcome.map_err(|error| format!("{}: {error}", path.display()).into()))
}
