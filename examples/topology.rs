//! Draws a machine as a tree, with the order in which one worker would try the others for work.
//!
//! ```sh
//! cargo run --example topology
//! cargo run --example topology -- --root copy-of-a-machine --json
//! ```

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Command, arg, value_parser};
use nearfork::topology::{Cache, Distance, Node, Topology};
use serde_json::{Value, json};

/// The machine's groups as lists of CPUs, with nodes and distances keyed by node id.
pub fn to_json(machine: &Topology) -> Value {
    let caches = |caches: &[Cache]| Value::from_iter(caches.iter().map(Cache::cpus));
    let by_node = |value: &dyn Fn(&Node) -> Value| {
        Value::from_iter(machine.nodes().iter().map(|node| (node.id().to_string(), value(node))))
    };
    let row = |from: &Node| by_node(&|to| machine.node_distance(from.id(), to.id()).into());
    let mut answer = json!({
        "cpus": machine.cpus(),
        "cores": machine.cores(),
        "l2": caches(machine.l2()),
        "l3": caches(machine.l3()),
        "packages": machine.packages(),
        "nodes": by_node(&|node| node.cpus().into()),
        "distances": by_node(&row),
        "mems": machine.memory_nodes(),
    });
    if !machine.kinds().is_empty() {
        answer["kinds"] = machine.kinds().into();
    }
    answer
}

/// Ids as the kernel writes them: `0-3,8`.
fn ranges(ids: &[usize]) -> String {
    let runs = ids.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

fn name_cpus(cpus: &[usize]) -> String {
    format!("CPU{} {}", if cpus.len() == 1 { "" } else { "s" }, ranges(cpus))
}

fn name_cache(level: &str, size: Option<usize>) -> String {
    match size {
        Some(size) if size.is_multiple_of(1 << 20) => format!("{level} ({} MiB)", size >> 20),
        Some(size) => format!("{level} ({} KiB)", size >> 10),
        None => level.to_owned(),
    }
}

/// Every group that has CPUs, larger before smaller. Which level holds which varies by machine.
fn groups(machine: &Topology) -> Vec<(String, &[usize])> {
    let mut groups: Vec<(String, &[usize])> = Vec::new();
    groups.extend(machine.packages().iter().map(|cpus| ("package".to_owned(), &cpus[..])));
    groups.extend(machine.nodes().iter().map(|node| (format!("node {}", node.id()), node.cpus())));
    for (level, caches) in [("L3", machine.l3()), ("L2", machine.l2())] {
        groups.extend(caches.iter().map(|cache| (name_cache(level, cache.size()), cache.cpus())));
    }
    groups.extend(machine.cores().iter().map(|cpus| ("core".to_owned(), &cpus[..])));
    groups.retain(|(_, cpus)| !cpus.is_empty());
    groups.sort_by_key(|(_, cpus)| std::cmp::Reverse(cpus.len()));
    groups
}

/// Draws each group under the first that holds it, and groups of the same CPUs on one line.
fn draw_tree(mut rest: Vec<(String, &[usize])>, indent: &str, lines: &mut Vec<String>) {
    let mut branches = Vec::new();
    while let Some(&(_, cpus)) = rest.first() {
        let is_inside = |other: &[usize]| other.iter().all(|cpu| cpus.binary_search(cpu).is_ok());
        let inside = rest.extract_if(.., |(_, other)| is_inside(other));
        let (same, smaller): (Vec<_>, Vec<_>) = inside.partition(|(_, other)| *other == cpus);
        let names: Vec<_> = same.into_iter().map(|(name, _)| name).collect();
        branches.push((cpus, names.join(", "), smaller));
    }
    branches.sort_by_key(|&(cpus, ..)| cpus);
    let count = branches.len();
    for (index, (cpus, names, smaller)) in branches.into_iter().enumerate() {
        let (twig, trunk) = if index + 1 == count { ("└─", "  ") } else { ("├─", "│ ") };
        lines.push(format!("{indent}{twig} {names}: {}", name_cpus(cpus)));
        draw_tree(smaller, &format!("{indent}{trunk} "), lines);
    }
}

/// The other CPUs in tiers, nearest first.
fn steal_order(machine: &Topology, thief: usize) -> Vec<String> {
    let mut tiers = BTreeMap::<_, Vec<usize>>::new();
    for &victim in machine.cpus().iter().filter(|&&cpu| cpu != thief) {
        let nodes = machine.node_of(thief).zip(machine.node_of(victim));
        let numa = nodes.and_then(|(from, to)| machine.node_distance(from, to));
        tiers.entry((machine.distance(thief, victim), numa)).or_default().push(victim);
    }
    let describe = |(index, ((distance, numa), cpus)): (usize, ((_, Option<u32>), Vec<_>))| {
        let tier = match distance {
            Distance::Core => "same core".to_owned(),
            Distance::L2 => "same L2".to_owned(),
            Distance::L3 => "same L3".to_owned(),
            Distance::Node => "same node".to_owned(),
            _ => format!("nodes at distance {}", numa.unwrap_or_default()),
        };
        format!("  {}. {tier}: {}", index + 1, name_cpus(&cpus))
    };
    tiers.into_iter().enumerate().map(describe).collect()
}

/// The whole report, with the steal order of a worker on the CPU `thief`.
pub fn draw(machine: &Topology, thief: usize) -> String {
    let mut lines = vec![format!("machine: {}", name_cpus(machine.cpus()))];
    draw_tree(groups(machine), "", &mut lines);
    lines.push(String::new());
    if let Some(size) = machine.l1_data_size() {
        lines.push(format!("L1 data cache: {} KiB", size >> 10));
    }
    for (index, cpus) in machine.kinds().iter().enumerate() {
        let speed = if index == 0 { "fastest" } else { "slower" };
        lines.push(format!("{speed} cores: {}", name_cpus(cpus)));
    }
    let idle = machine.nodes().iter().filter(|node| node.cpus().is_empty());
    let idle: Vec<_> = idle.map(Node::id).collect();
    if !idle.is_empty() {
        lines.push(format!("nodes without a usable CPU: {}", ranges(&idle)));
    }
    lines.push(format!("nodes with usable memory: {}", ranges(machine.memory_nodes())));
    lines.push(format!("threads that can run at once: {}", machine.parallelism()));
    lines.push(format!("workers take CPUs in the order {}", ranges(&machine.placement())));
    if machine.cpus().len() > 1 {
        lines.push(format!("\na worker on CPU {thief} steals from:"));
        lines.extend(steal_order(machine, thief));
    }
    lines.join("\n")
}

fn run(arguments: &ArgMatches) -> Result<(), Box<dyn Error>> {
    let machine = match arguments.get_one::<PathBuf>("root") {
        Some(root) => Topology::from_root(root)?,
        None => Topology::detect(),
    };
    let thief = arguments.get_one("cpu").copied().unwrap_or_else(|| machine.placement()[0]);
    // Its error lists the usable CPUs.
    machine.only_cpus(&[thief])?;
    let as_json = arguments.get_flag("json");
    let report = if as_json { to_json(&machine).to_string() } else { draw(&machine, thief) };
    Ok(writeln!(io::stdout(), "{report}")?)
}

fn main() -> ExitCode {
    let command =
        Command::new("topology").about("Draws a machine and a worker's steal order").args([
            arg!(--root <DIR> "Read DIR/sys and DIR/proc, ignoring this process's affinity mask")
                .value_parser(value_parser!(PathBuf)),
            arg!(--cpu <ID> "Show the steal order of a worker on this CPU [default: the first's]")
                .value_parser(value_parser!(usize)),
            arg!(--json "Print the machine as JSON"),
        ]);
    match run(&command.get_matches()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
