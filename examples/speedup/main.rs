//! Prints speedup for each thread count, beside serial code and rayon.
//!
//! ```sh
//! cargo run --release --example speedup
//! ```

mod kernels;
mod runner;

use clap::{ArgMatches, Command, arg, builder::PossibleValue, value_parser};
use kernels::Kernel;
use runner::{Outcome, Runner};
use std::process::ExitCode;

fn arguments() -> ArgMatches {
    let describe = |kernel: &Kernel| {
        let size = format!("size: {} [default: {}]", kernel.size_means, kernel.default_size);
        PossibleValue::new(kernel.name).help(size)
    };
    Command::new("speedup")
        .about("Prints speedup for each thread count, beside serial code and rayon")
        .args([
            arg!(--kernel <LIST> "Kernels to run [default: all]")
                .value_parser(kernels::ALL.iter().map(describe).collect::<Vec<_>>())
                .value_delimiter(','),
            arg!(--size <N> "The size of the problem")
                .value_parser(value_parser!(usize))
                .requires("kernel"),
            arg!(--threads <LIST> "Thread counts, such as 1,2,4")
                .value_parser(value_parser!(u16).range(1..))
                .value_delimiter(',')
                .default_value("1,2"),
            arg!(--rounds <N> "Runs of each contender")
                .value_parser(value_parser!(u16).range(1..))
                .default_value("15"),
        ])
        .get_matches()
}

fn run(arguments: &ArgMatches) -> Outcome {
    let counts = |name| arguments.get_many::<u16>(name).into_iter().flatten().map(|&n| n.into());
    let runner = Runner { threads: counts("threads").collect(), rounds: counts("rounds").sum() };
    let is_chosen = |kernel: &&Kernel| {
        let names = arguments.get_many::<String>("kernel");
        names.is_none_or(|mut names| names.any(|name| name == kernel.name))
    };
    let size = arguments.get_one("size").copied();
    let mut chosen = kernels::ALL.iter().filter(is_chosen);
    chosen.try_for_each(|kernel| (kernel.run)(size.unwrap_or(kernel.default_size), &runner))
}

fn main() -> ExitCode {
    match run(&arguments()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
