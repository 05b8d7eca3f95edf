//! Printing an example's error, and choosing its exit code.

use std::{error::Error, process::ExitCode};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Prints an error as a sentence, which `main` would not do if it returned one.
pub fn exit_code(outcome: Result) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
