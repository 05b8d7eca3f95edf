//! Runs nearfork's scheduler and loop driver, unchanged, on a modelled machine.

mod baseline;
mod calibration;
mod check;
mod costs;
mod host;
mod models;
mod plot;
mod report;
mod runtime;
mod sweeps;
mod workloads;

use clap::builder::{PossibleValue, RangedU64ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use machine::{Costs, MOST_CORES};
use models::{MACHINES, Model};
use std::path::PathBuf;
use std::process::ExitCode;
use workloads::WORKLOADS;

#[global_allocator]
static HEAP: machine::Heap = machine::Heap;

const SCHEDULERS: [(&str, &str); 4] = [
    ("simulated", "nearfork, on the modelled machine"),
    ("baseline", "textbook work stealing, on the modelled machine"),
    ("real", "nearfork, on this machine"),
    ("rayon", "rayon, on this machine"),
];

fn choice(name: &'static str, values: &[(&'static str, &'static str)]) -> Arg {
    let values = values.iter().map(|&(name, help)| PossibleValue::new(name).help(help));
    Arg::new(name).value_parser(values.collect::<Vec<_>>())
}

fn parse_scale(text: &str) -> Result<(String, f64), String> {
    let (name, factor) = text.split_once('=').ok_or("write it as COST=FACTOR")?;
    if name != "latency" && !Costs::NAMES.contains(&name) {
        return Err(format!("the costs are latency, {}", Costs::NAMES.join(", ")));
    }
    let factor = factor.parse().ok().filter(|it| (0.01..=100.0).contains(it));
    Ok((name.into(), factor.ok_or("the factor is a number from 0.01 to 100")?))
}

fn cores() -> Arg {
    let range = RangedU64ValueParser::<usize>::new().range(1..=MOST_CORES as u64);
    Arg::new("CORES").value_parser(range).required(true)
}

fn seed() -> Arg {
    Arg::new("SEED").value_parser(value_parser!(u64)).required(true)
}

fn command() -> Command {
    let machine = choice("machine", &MACHINES).long("machine").default_value("epyc");
    let scale = Arg::new("scale").long("scale").value_name("COST=FACTOR").value_parser(parse_scale);
    let costs = Arg::new("COSTS").value_parser([Costs::NAMES, &["latency"]].concat());
    let plot =
        Arg::new("plot").long("plot").value_name("FILE").value_parser(value_parser!(PathBuf));
    let count = Arg::new("COUNT").value_parser(value_parser!(u64));
    let command = |name, about| Command::new(name).about(about);
    command(
        "benches/simulate",
        "Runs a workload on a modelled machine. The last line is the efficiency.",
    )
    .args([choice("WORKLOAD", &WORKLOADS).required(true), cores(), seed(), machine.clone()])
    .arg(choice("on", &SCHEDULERS).long("on").default_value("simulated"))
    .arg(scale.action(ArgAction::Append).help("Multiplies one of the model's costs"))
    .args_conflicts_with_subcommands(true)
    .subcommands([
        command("curves", "Simulates every workload, with the baseline in brackets").args([
            cores().num_args(1..),
            machine,
            plot.help("Also draws them, as SVG"),
        ]),
        command("real", "Measures every workload on this machine, with rayon in brackets")
            .arg(cores().num_args(1..)),
        command("sensitivity", "Simulates with each of these costs halved and doubled")
            .args([cores(), costs.num_args(1..).required(true)]),
        command(
            "calibrate",
            "Measures this machine's costs, and compares two cores with a model of them",
        ),
        command("check", "Checks the pool's promises under a seeded schedule, or COUNT of them")
            .args([seed(), count]),
    ])
}

fn one<T: Clone + Send + Sync + 'static>(arguments: &ArgMatches, name: &str) -> T {
    arguments.get_one::<T>(name).expect("it is required, or has a default").clone()
}

fn all<T: Clone + Send + Sync + 'static>(arguments: &ArgMatches, name: &str) -> Vec<T> {
    arguments.get_many(name).into_iter().flatten().cloned().collect()
}

fn run_one(it: &ArgMatches) -> Result<(), String> {
    let mut model = Model::new(&one::<String>(it, "machine"), one(it, "CORES"), one(it, "SEED"));
    for (name, factor) in all::<(String, f64)>(it, "scale") {
        *model.costs.named(&name).unwrap_or(&mut model.latency) *= factor;
    }
    let name = &one::<String>(it, "WORKLOAD");
    match one::<String>(it, "on").as_str() {
        "simulated" => report::simulate::<runtime::Simulated>(name, &model)?,
        "baseline" => report::simulate::<baseline::Baseline>(name, &model)?,
        "real" => report::measure::<runtime::Nearfork>(name, model.cores, model.seed),
        _ => report::measure::<runtime::Rayon>(name, model.cores, model.seed),
    }
    Ok(())
}

fn run(arguments: &ArgMatches) -> Result<(), String> {
    // A run depends on its arguments alone.
    for (name, _) in std::env::vars_os() {
        if ["NEARFORK_", "RAYON_"].iter().any(|it| name.to_string_lossy().starts_with(it)) {
            // SAFETY: the process has one thread so far.
            unsafe { std::env::remove_var(name) };
        }
    }
    match arguments.subcommand() {
        None => run_one(arguments),
        Some(("curves", it)) => {
            sweeps::curves(&all(it, "CORES"), &one::<String>(it, "machine"), it.get_one("plot"))
        }
        Some(("real", it)) => sweeps::real(&all(it, "CORES")),
        Some(("sensitivity", it)) => sweeps::sensitivity(one(it, "CORES"), &all(it, "COSTS")),
        Some(("calibrate", _)) => calibration::print(),
        Some((_, it)) => match it.get_one("COUNT") {
            Some(&count) => sweeps::check(one(it, "SEED"), count),
            None => check::check(Model::new("epyc", 0, one(it, "SEED"))),
        },
    }
}

fn main() -> ExitCode {
    run(&command().get_matches()).map_or_else(
        |error| (eprintln!("simulate: {error}"), ExitCode::FAILURE).1,
        |()| ExitCode::SUCCESS,
    )
}
