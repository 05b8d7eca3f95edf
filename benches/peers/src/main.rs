//! Prints a table of nearfork against its peers: `cargo run --release -p peers -- scheduler`.

#[cfg(feature = "affinity")]
mod affinity;
#[cfg(feature = "arrays")]
mod arrays;
#[cfg(feature = "batch")]
mod batch;
#[cfg(feature = "dependents")]
mod dependents;
#[cfg(feature = "iterators")]
mod iterators;
#[cfg(feature = "iterators-more")]
mod iterators_more;
#[cfg(feature = "latency")]
mod latency;
#[cfg(feature = "loops")]
mod loops;
#[cfg(feature = "matmul")]
mod matmul;
#[cfg(feature = "pools")]
mod pools;
#[cfg(feature = "scheduler")]
mod scheduler;
#[cfg(feature = "sort")]
mod sort;
#[cfg(any(feature = "latency", feature = "scheduler"))]
#[cfg_attr(not(feature = "scheduler"), allow(dead_code))]
#[path = "../../workloads/mod.rs"]
mod workloads;

use std::{path::PathBuf, process::ExitCode};

use clap::{Command, arg, builder::PossibleValuesParser, value_parser};
use peers::{Bench, Options, THREADS};

type Suite = (&'static str, fn(&Bench));

const SUITES: &[Suite] = &[
    #[cfg(feature = "affinity")]
    ("affinity", affinity::run),
    #[cfg(feature = "arrays")]
    ("arrays", arrays::run),
    #[cfg(feature = "batch")]
    ("batch", batch::run),
    #[cfg(feature = "dependents")]
    ("dependents", dependents::run),
    #[cfg(feature = "iterators")]
    ("iterators", iterators::run),
    #[cfg(feature = "iterators-more")]
    ("iterators-more", iterators_more::run),
    #[cfg(feature = "latency")]
    ("latency", latency::run),
    #[cfg(feature = "loops")]
    ("loops", loops::run),
    #[cfg(feature = "matmul")]
    ("matmul", matmul::run),
    #[cfg(feature = "pools")]
    ("pools", pools::run),
    #[cfg(feature = "scheduler")]
    ("scheduler", scheduler::run),
    #[cfg(feature = "sort")]
    ("sort", sort::run),
];

fn options() -> Options {
    let suites = PossibleValuesParser::new(SUITES.iter().map(|(name, _)| name));
    let mut matches = Command::new("peers")
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .args([
            arg!(<SUITE> "The table to print").value_parser(suites),
            arg!([FILTER] "Measure only the rows whose name contains this"),
            arg!(--rounds <N> "Turns for each contender")
                .value_parser(value_parser!(u32).range(1..))
                .default_value("15"),
            arg!(--verbose "Also print the rows behind each summary row"),
            arg!(--plot <FILE> "Also draw the ratios, as SVG").value_parser(value_parser!(PathBuf)),
            arg!(--probe <NAME>).hide(true),
        ])
        .get_matches();
    Options {
        suite: matches.remove_one("SUITE").expect("it is required"),
        filter: matches.remove_one("FILTER").unwrap_or_default(),
        rounds: matches.remove_one("rounds").expect("it has a default"),
        verbose: matches.get_flag("verbose"),
        plot: matches.remove_one("plot"),
        probe: matches.remove_one("probe"),
    }
}

fn main() -> ExitCode {
    let bench = Bench::new(options());
    let options = &bench.options;
    if cfg!(debug_assertions) && options.probe.is_none() {
        eprintln!("warning: these times mean nothing without --release");
    }
    // These probes measure what it costs to start a pool, so none may exist yet.
    #[cfg(feature = "pools")]
    if let ("pools", Some(probe)) = (options.suite.as_str(), &options.probe) {
        println!("{}", pools::probe(probe));
        return ExitCode::SUCCESS;
    }
    let ours = nearfork::ThreadPoolBuilder::new().num_threads(THREADS);
    ours.build_global().expect("cannot start nearfork's pool");
    let rayon = rayon::ThreadPoolBuilder::new().num_threads(THREADS);
    rayon.build_global().expect("cannot start rayon's pool");

    for (_, run) in SUITES.iter().filter(|(name, _)| *name == options.suite) {
        run(&bench);
    }

    match bench.score() {
        _ if options.probe.is_some() => {}
        (_, 0) => {
            eprintln!("error: no row's name contains {:?}", options.filter);
            return ExitCode::FAILURE;
        }
        (met, rows) => println!(
            "\n{met} of {rows} targets met. Medians of {} rounds, on {THREADS} threads unless a row says otherwise.",
            options.rounds
        ),
    }
    if let Some(path) = &options.plot
        && let Err(error) = peers::plot::draw(path, &options.suite, &bench.ratios())
    {
        eprintln!("error: {}: {error}", path.display());
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
