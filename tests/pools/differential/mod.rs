//! Runs seeded programs on rayon and on nearfork, and compares what happens.
//!
//! `generate.rs` says why every program must end on rayon. Each runs there first, so a mistake in
//! that argument shows as a hang on rayon, and is not blamed on nearfork.

// `machine.rs` is compiled once for each library.
#![allow(clippy::duplicate_mod)]

pub mod gauge;
mod generate;
mod program;

#[path = "."]
mod on_nearfork {
    use nearfork as library;
    pub mod machine;
}

#[path = "."]
mod on_rayon {
    use rayon as library;
    pub mod machine;
}

use crate::support::child::{current_test, this_binary, transcript};
use crate::support::watchdog::watchdog;
use gauge::Limit;
use program::{GLOBAL, Outcome, Program};
use std::panic::catch_unwind;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, thread};

const SEED: &str = "POOLS_SEED";
const SIZE: &str = "RAYON_NUM_THREADS";
const CALLER: &str = "NEARFORK_CALLER";

/// The global pool of each process. A size of 0 means the default.
const PROCESSES: [(usize, &str); 8] = [
    (0, "works"),
    (1, "works"),
    (2, "works"),
    (3, "works"),
    (8, "works"),
    (1, "waits"),
    (2, "waits"),
    (8, "waits"),
];

/// Compares programs in several processes side by side, each of which runs the current test again.
///
/// Each process takes `rounds` seeds, or goes on for `length`. With `POOLS_SEED` set, this process
/// does the work itself, from that seed.
pub fn compare(first_seed: u64, rounds: u64, length: Option<Duration>) {
    if let Ok(seed) = env::var(SEED) {
        let (seed, began) = (seed.parse::<u64>().expect(SEED), Instant::now());
        let goes_on = |round: &u64| length.map_or(*round < rounds, |it| began.elapsed() < it);
        let done = (0..).take_while(goes_on).map(|round| check(seed.wrapping_add(round)));
        let stalls: Vec<bool> = done.collect();
        let stalled = stalls.iter().filter(|&&stalled| stalled).count();
        return println!("{} programs; {stalled} stood still for a while", stalls.len());
    }
    let test = current_test();
    let run = |number: u64, (size, caller): (usize, &str)| {
        let mut command = this_binary();
        command.args([&test, "--exact", "--nocapture"]).stdin(Stdio::null());
        command.env_remove("NEARFORK_NUM_THREADS").env(SIZE, size.to_string()).env(CALLER, caller);
        command.env(SEED, first_seed.wrapping_add(number * 1_000_000_000).to_string());
        let output = command.output().expect("the test binary starts");
        (
            output.status.success(),
            format!("{SIZE}={size} {CALLER}={caller}: {}", transcript(&output)),
        )
    };
    let reports: Vec<_> = thread::scope(|threads| {
        let start = |(number, process)| threads.spawn(move || run(number, process));
        let runs: Vec<_> = (0..).zip(PROCESSES).map(start).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    reports.iter().for_each(|(_, report)| println!("{report}"));
    assert!(reports.iter().all(|&(passed, _)| passed), "a process failed");
}

/// Panics if the libraries differ. Returns whether nearfork's global pool stood still for a while.
fn check(seed: u64) -> bool {
    let program = Arc::new(generate::program(seed, rayon::current_num_threads()));
    let fail = |fault: &str| -> ! {
        let setting = |name| format!("{name}={}", env::var(name).unwrap_or_default());
        let settings = format!("{} {} {SEED}={seed}", setting(SIZE), setting(CALLER));
        panic!("{program}\n{fault}\nrepeat with: {settings} cargo test --test pools seeded");
    };
    let run = |name: &str, machine: fn(&Program) -> Outcome| {
        let program = program.clone();
        let outcome = catch_unwind(|| watchdog(move || machine(&program)));
        let outcome = outcome.unwrap_or_else(|_| fail(&format!("it hung or panicked on {name}")));
        if let Some(fault) = outcome.faults.first() {
            fail(&format!("on {name}, {fault}"));
        }
        outcome
    };
    let rayon = run("rayon", on_rayon::machine::run);
    let ours = run("nearfork", on_nearfork::machine::run);

    if ours.results != rayon.results {
        fail(&format!("the results are {:?}, but {:?} on rayon", ours.results, rayon.results));
    }
    for (pool, &size) in program.sizes.iter().enumerate() {
        let limit = match pool {
            GLOBAL => Limit::of_global_pool(size, program.outside_threads()),
            _ => Limit::exactly(size),
        };
        let (ours, rayon) = (ours.loads[pool], rayon.loads[pool]);
        if !limit.allows(ours) || !Limit::exactly(size).allows(rayon) {
            fail(&format!("pool {pool} had {ours:?} under {limit:?}, and {rayon:?} on rayon"));
        }
    }
    // Rayon may stay below the program's own nesting, if thieves take the deepest parts.
    if ours.deepest > rayon.deepest.max(program.nesting()) {
        let (ours, rayon, nesting) = (ours.deepest, rayon.deepest, program.nesting());
        fail(&format!("a stack held {ours} steps, but {rayon} on rayon; they nest {nesting} deep"));
    }
    ours.loads[GLOBAL].stalled
}
