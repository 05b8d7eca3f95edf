//! Loops through other crates' iterators: one unedited program, built with and without the patch.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use peers::{Bench, Row, THREADS, Target};

pub fn run(bench: &Bench) {
    let ours = build("patched", &["rayon", "rayon-core"]);
    let (core, rayon) = (build("core-patched", &["rayon-core"]), build("unpatched", &[]));
    for work in output(&mut Command::new(&ours)).lines().filter(|work| bench.wants(work)) {
        let time = |program: &Path| {
            let mut command = Command::new(program);
            let printed = output(command.arg(work).env("RAYON_NUM_THREADS", THREADS.to_string()));
            printed.trim().parse().expect("a loop prints one number")
        };
        let [ours, core, rayon] =
            bench.compare([&mut || time(&ours), &mut || time(&core), &mut || time(&rayon)]);
        let row = Row::new(work, &ours, "rayon", &rayon, target(work));
        bench.print(row.beside("with only its core replaced", &core));
    }
}

fn target(work: &str) -> Target {
    let speedups = [("64 x 64", 20.0), ("skewed", 1.7), ("inner", 1.2)];
    let speedup = speedups.into_iter().find(|(part, _)| work.contains(part));
    speedup.map_or(Target::NotSlower, |(_, speedup)| Target::Speedup(speedup))
}

/// Builds `benches/dependents` with stand-ins for these packages, and returns the program.
fn build(name: &str, stand_ins: &[&str]) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let target = root.join("target/dependents-bench").join(name);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root.join("benches/dependents")).env("CARGO_TARGET_DIR", &target);
    cargo.args(["build", "--quiet", "--release"]);
    for package in stand_ins {
        cargo.arg(format!("--config=patch.crates-io.{package}.path='../../compat/{package}'"));
    }
    // A lock file would keep the last build's choice.
    _ = std::fs::remove_file(root.join("benches/dependents/Cargo.lock"));
    output(&mut cargo);
    target.join("release/dependents")
}

fn output(command: &mut Command) -> String {
    let output = command.stderr(Stdio::inherit()).output().expect("cannot start a child process");
    assert!(output.status.success(), "{command:?}: {}", output.status);
    String::from_utf8(output.stdout).expect("it prints text")
}
