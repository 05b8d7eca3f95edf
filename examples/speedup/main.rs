//! Measures each kernel's speedup beside serial code and rayon, and predicts it for more cores.
//!
//! ```sh
//! cargo run --release --example speedup
//! cargo run --release --example speedup -- --kernel fib --size 35 --threads 1,2,4 --out plots
//! ```

mod kernels;
#[path = "../common/outcome.rs"]
mod outcome;
mod runner;

use clap::{ArgMatches, Command, arg, builder::PossibleValue, value_parser};
use kernels::Kernel;
use outcome::Result;
use runner::Runner;
use std::{fs, path::PathBuf, process::ExitCode};

const LEGEND: &str = "\
Speedup is over serial code; self-speedup, and its prediction, over the same code on one thread.
Capacity is the speedup of a control whose threads share nothing; the prediction allows for it.
Overhead, idle and inflation are the shares of all the threads' time that were lost to the parallel
code's extra steps, to having nothing to run, and to the same work running slower in parallel.";

fn command() -> Command {
    let describe = |kernel: &Kernel| {
        let size = format!("size: {} [default: {}]", kernel.size_means, kernel.default_size);
        PossibleValue::new(kernel.name).help(size)
    };
    let count = || value_parser!(u16).range(1..=nearfork::max_num_threads() as i64);
    Command::new("speedup")
        .about("Measures speedup beside serial code and rayon, and predicts it for more cores")
        .args([
            arg!(--kernel <LIST> "Kernels to run [default: all]")
                .value_parser(kernels::ALL.iter().map(describe).collect::<Vec<_>>())
                .value_delimiter(','),
            arg!(--size <N> "The size of the chosen kernels' problem")
                .value_parser(value_parser!(usize))
                .requires("kernel"),
            arg!(--threads <LIST> "Thread counts, such as 1,2,4 [default: up to the CPU count]")
                .value_parser(count())
                .value_delimiter(','),
            arg!(--rounds <N> "How often each is timed")
                .value_parser(value_parser!(u16).range(1..))
                .default_value("12"),
            arg!(--cores <N> "The core count to predict for")
                .value_parser(count())
                .default_value("64"),
            arg!(--out <DIR> "A folder for each kernel's JSON, CSV and SVG files")
                .value_parser(value_parser!(PathBuf)),
        ])
}

fn run(arguments: &ArgMatches) -> Result {
    let number = |name| usize::from(*arguments.get_one::<u16>(name).expect("it has a default"));
    let out = arguments.get_one::<PathBuf>("out").map(PathBuf::as_path);
    if let Some(folder) = out {
        fs::create_dir_all(folder)
            .map_err(|it| format!("cannot make {}: {it}", folder.display()))?;
    }
    let is_chosen = |kernel: &&Kernel| {
        let names = arguments.get_many::<String>("kernel");
        names.is_none_or(|mut names| names.any(|name| name == kernel.name))
    };
    for kernel in kernels::ALL.iter().filter(is_chosen) {
        let threads = arguments.get_many::<u16>("threads");
        let threads = threads.map(|counts| counts.map(|&count| count.into()).collect());
        let (rounds, cores) = (number("rounds"), number("cores"));
        let size = arguments.get_one("size").copied().unwrap_or(kernel.default_size);
        (kernel.run)(size, &Runner { kernel: kernel.name, threads, rounds, cores, out })?;
    }
    println!("{LEGEND}");
    Ok(())
}

fn main() -> ExitCode {
    outcome::exit_code(run(&command().get_matches()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use nearfork::speedup::Report;

    fn run_with(words: &[&str]) -> Result {
        run(&command().try_get_matches_from([&["speedup"], words].concat())?)
    }

    #[test]
    fn every_kernel_agrees_with_its_serial_form_and_is_saved() {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("new");
        for Kernel { name, .. } in kernels::ALL {
            let options = ["--size=12", "--threads=3", "--rounds=2", "--cores=8"];
            run_with(&[&["--kernel", name, "--out", out.to_str().unwrap()], &options[..]].concat())
                .unwrap();
            let read = |extension| fs::read_to_string(out.join(name).with_extension(extension));
            let report = Report::from_json(&read("json").unwrap()).unwrap();
            assert_eq!((report.rounds, report.curves[1].points[1].threads), (2, 3));
            assert_eq!(
                [read("csv").unwrap(), read("svg").unwrap()],
                [report.to_csv(), report.to_svg()]
            );
        }
    }

    #[test]
    fn bad_options_are_named() {
        for (words, cause) in [
            (&["--threads=1,0"][..], "--threads"),
            (&["--threads="], "--threads"),
            (&["--rounds=0"], "--rounds"),
            (&["--kernel=fob"], "fob"),
            (&["--size=5"], "--kernel"),
            (&["--kernel=fib", "--size=94"], "overflows"),
        ] {
            let message = run_with(words).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
