//! Tables of many runs. A process can run the machine once, so each run is a child.

use crate::plot;
use crate::workloads::{AMPLE, WORKLOADS};
use rayon::prelude::*;
use std::path::PathBuf;
use std::process::Command;

/// Those that have ample parallelism.
fn workloads() -> impl Iterator<Item = &'static str> + Clone {
    WORKLOADS.iter().map(|&(name, _)| name).take(AMPLE)
}

fn output(arguments: &str) -> Result<String, String> {
    let run = |program| Command::new(program).args(arguments.split_whitespace()).output();
    let output = std::env::current_exe().and_then(run).map_err(|error| error.to_string())?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(format!("`{arguments}` failed:\n{}", String::from_utf8_lossy(&output.stderr))),
    }
}

/// The number that ends the first line with these words, or the last line.
fn figure(output: &str, words: Option<&str>) -> f64 {
    let line = output.lines().rfind(|line| words.is_none_or(|words| line.contains(words)));
    line.and_then(|it| it.rsplit(' ').next()?.parse().ok()).expect("a run prints it")
}

/// The outputs of one run on each of two schedulers.
fn both(arguments: &str, schedulers: [&str; 2]) -> Result<[String; 2], String> {
    let [ours, other] = schedulers.map(|on| output(&format!("{arguments} --on {on}")));
    Ok([ours?, other?])
}

fn print_header(first: &str, columns: impl Iterator<Item = String> + Clone) {
    println!("| {first} |{}", columns.clone().map(|it| format!(" {it} |")).collect::<String>());
    println!("|---|{}", columns.map(|_| "--:|").collect::<String>());
}

fn efficiencies(outputs: &[String; 2]) -> String {
    format!(" {:.3} ({:.3}) |", figure(&outputs[0], None), figure(&outputs[1], None))
}

/// Efficiency by cores, with the baseline's in brackets, and the steals that crossed sockets.
pub fn curves(cores: &[usize], machine: &str, plot: Option<&PathBuf>) -> Result<(), String> {
    let mut curves = Vec::new();
    let last = "Steals across sockets, on the most cores".to_owned();
    print_header("Workload", cores.iter().map(|it| format!("{it} cores")).chain([last]));
    for name in workloads() {
        let run = |cores| {
            both(&format!("{name} {cores} 1 --machine {machine}"), ["simulated", "baseline"])
        };
        let runs: Vec<_> = cores.par_iter().map(run).collect::<Result<_, _>>()?;
        let remote = [0, 1].map(|it| figure(&runs[runs.len() - 1][it], Some("across sockets")));
        let cells: String = runs.iter().map(efficiencies).collect();
        println!("| `{name}` |{cells} {} ({}) |", remote[0], remote[1]);
        curves.push((
            name,
            runs.iter().map(|both| both.each_ref().map(|it| figure(it, None))).collect(),
        ));
    }
    let draw = |path: &PathBuf| {
        plot::draw(path, cores, &curves).map_err(|error| format!("{}: {error}", path.display()))
    };
    plot.map_or(Ok(()), draw)
}

/// The same on this machine, with rayon's in brackets.
pub fn real(cores: &[usize]) -> Result<(), String> {
    print_header("Workload", cores.iter().map(|it| format!("{it} threads")));
    for name in workloads() {
        let run = |cores| Ok(efficiencies(&both(&format!("{name} {cores} 1"), ["real", "rayon"])?));
        println!("| `{name}` |{}", cores.iter().map(run).collect::<Result<String, String>>()?);
    }
    Ok(())
}

/// The least efficiency of the five single calls, and that of the repeated loops, with each cost
/// halved and doubled. In brackets is how far the worst of those lies above the baseline's.
pub fn sensitivity(cores: usize, costs: &[String]) -> Result<(), String> {
    let columns = ["Five, halved", "Five, doubled", "Repeated, halved", "Repeated, doubled"];
    print_header("Cost", columns.into_iter().map(str::to_owned));
    let names: Vec<_> = workloads().take(6).collect();
    for cost in costs {
        let mut cells = [const { String::new() }; 4];
        for (column, factor) in [0.5, 2.0].into_iter().enumerate() {
            let run = |name| {
                let arguments = format!("{name} {cores} 1 --scale {cost}={factor}");
                Ok(both(&arguments, ["simulated", "baseline"])?.map(|it| figure(&it, None)))
            };
            let runs: Vec<_> = names.par_iter().map(run).collect::<Result<_, String>>()?;
            for (group, runs) in [&runs[..5], &runs[5..]].into_iter().enumerate() {
                let least = |of: fn(&[f64; 2]) -> f64| runs.iter().map(of).fold(1.0, f64::min);
                let (ours, lead) = (least(|it| it[0]), least(|it| it[0] - it[1]));
                cells[2 * group + column] = format!(" {ours:.2} ({lead:+.2}) |");
            }
        }
        println!("| `{cost}` |{}", cells.concat());
    }
    Ok(())
}

/// Checks that many seeds, and that the first replays exactly.
pub fn check(first: u64, count: u64) -> Result<(), String> {
    let run = |seed| output(&format!("check {seed}"));
    if run(first)? != run(first)? {
        return Err(format!("seed {first} does not replay"));
    }
    (first..first.saturating_add(count))
        .into_par_iter()
        .try_for_each(|seed| run(seed).map(drop))?;
    println!("{count} seeds passed");
    Ok(())
}
