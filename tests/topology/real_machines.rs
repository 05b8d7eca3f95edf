//! Copies of real machines' `/sys` and `/proc`, checked against answers from another tool.
//!
//! `NEARFORK_TOPOLOGIES` names a folder of pairs: `NAME.tar.gz` holds `sys` and `proc`, and
//! `NAME.json` what the topology example should print for it.

use nearfork::topology::Topology;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn folder() -> PathBuf {
    env::var_os("NEARFORK_TOPOLOGIES").expect("NEARFORK_TOPOLOGIES names a folder").into()
}

fn unpack(archive: &Path) -> Topology {
    let root = tempfile::tempdir().unwrap();
    let tar = Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(root.path()).status();
    assert!(tar.unwrap().success(), "cannot unpack {}", archive.display());
    Topology::from_root(root.path()).unwrap()
}

/// Each machine, and the path of its answer.
fn machines() -> Vec<(Topology, PathBuf)> {
    let files = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let answers = files.filter(|path| path.extension().is_some_and(|end| end == "json"));
    answers.map(|answer| (unpack(&answer.with_extension("tar.gz")), answer)).collect()
}

#[test]
#[ignore = "needs a folder of machines in NEARFORK_TOPOLOGIES"]
fn each_matches_its_answer() {
    let machines = machines();
    assert!(!machines.is_empty(), "{} holds no machine", folder().display());
    for (machine, answer) in machines {
        let expected: serde_json::Value =
            serde_json::from_slice(&fs::read(&answer).unwrap()).unwrap();
        assert_eq!(crate::example::to_json(&machine), expected, "{}", answer.display());
        crate::damage::assert_consistent(&machine);
        println!("matches {}", answer.display());
    }
}

#[test]
#[ignore = "needs a folder of machines in NEARFORK_TOPOLOGIES"]
fn on_those_with_large_nodes_few_steals_cross_nodes() {
    let has_large_nodes = |machine: &Topology| {
        machine.nodes().len() > 1 && machine.nodes().iter().all(|node| node.cpus().len() >= 16)
    };
    let machines = machines().into_iter().map(|(machine, _)| machine);
    let large: Vec<_> = machines.filter(has_large_nodes).collect();
    assert!(!large.is_empty(), "{} holds no such machine", folder().display());
    large.iter().for_each(crate::simulated::assert_few_steals_cross_nodes);
}
