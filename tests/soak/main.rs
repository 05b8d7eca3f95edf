//! Runs random programs made of everything, with injected delays, and checks their results, their
//! drops, isolation, the exclusiveness of indices, that they end, and that memory stays flat.
//! Beside them, it compares other random programs with their runs on rayon.
//!
//! `SOAK_SECONDS=1800` runs for that long instead of a fixed few rounds. `SOAK_SEED` sets the first
//! round's seed; a failure prints its own.

#[path = "../support/mod.rs"]
mod support;

#[path = "../pools/differential/mod.rs"]
mod differential;
mod program;
mod world;

use program::{Random, Step};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};
use support::child::{this_binary, transcript};
use support::panics::catch;
use support::watchdog::{wait_until, watchdog};
use world::{Planned, World};

const SHORT_ROUNDS: u64 = 25;

/// The size of the global pool and the barrier, for each of the processes that run side by side.
const PROCESSES: [(usize, &str); 4] = [(1, "process"), (3, "fence"), (8, "process"), (64, "fence")];

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect(name))
}

#[test]
fn random_programs_do_what_they_should() {
    let first_seed = setting("SOAK_SEED").unwrap_or(0);
    let start = |(number, (threads, barrier)): (u64, (usize, &str))| {
        let mut command = this_binary();
        command.args(["--exact", "one_process", "--ignored", "--nocapture"]);
        command.env("NEARFORK_NUM_THREADS", threads.to_string()).env("NEARFORK_BARRIER", barrier);
        command.env("SOAK_SEED", first_seed.wrapping_add(number << 32).to_string());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = (0..).zip(PROCESSES).map(start).collect();
    for (child, (threads, barrier)) in children.into_iter().zip(PROCESSES) {
        let output = child.wait_with_output().unwrap();
        println!(
            "NEARFORK_NUM_THREADS={threads} NEARFORK_BARRIER={barrier}: {}",
            transcript(&output)
        );
        assert!(output.status.success());
    }
}

#[test]
fn random_programs_behave_as_on_rayon() {
    // The seeds from 0 on belong to the quick run in `tests/pools`.
    let first_seed = setting("SOAK_SEED").unwrap_or(1_000);
    differential::compare(first_seed, 2, setting("SOAK_SECONDS").map(Duration::from_secs));
}

#[test]
#[ignore = "run by the test above, or by hand to repeat a failure"]
fn one_process() {
    let (first_seed, began) = (setting("SOAK_SEED").unwrap_or(0), Instant::now());
    let length = setting("SOAK_SECONDS").map(Duration::from_secs);
    let goes_on = |round: &u64| length.map_or(*round < SHORT_ROUNDS, |it| began.elapsed() < it);
    let mut memory = Vec::new();
    for number in (0..).take_while(goes_on) {
        let seed = first_seed.wrapping_add(number);
        let outcome = std::panic::catch_unwind(|| watchdog(move || round(seed)));
        assert!(outcome.is_ok(), "failed with SOAK_SEED={seed}");
        memory.extend(resident_kib());
    }
    if length.is_some() {
        check_flat(&memory);
    }
}

fn round(seed: u64) {
    let mut random = Random(seed);
    let world = World::random(&mut random);
    let programs: Vec<_> = (0..1 + random.below(3) as u64)
        .map(|caller| {
            let size = random.pick(&[10, 60, 400]);
            Step::random(&mut random, size, caller << 32)
        })
        .collect();
    std::thread::scope(|callers| {
        for program in &programs {
            callers.spawn(|| {
                let value = catch::<Planned, _>(|| world.run(program).value);
                assert_eq!(value.ok(), program.expected());
            });
        }
    });
    // A task lets go of the world just after its result is in.
    wait_until(|| Arc::strong_count(&world) == 1);
    let world = Arc::into_inner(world).unwrap();
    world.drops.assert_balanced();
    world.shut_down();
}

fn resident_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|it| it.strip_prefix("VmRSS:"))?.split_whitespace().next()?.parse().ok()
}

/// Allows for the allocator's arenas, which fill up early and are never given back.
fn check_flat(memory: &[u64]) {
    let peaks: Vec<u64> = memory
        .chunks(memory.len().div_ceil(4).max(1))
        .filter_map(|it| it.iter().copied().max())
        .collect();
    println!("{} rounds; peak resident KiB in each quarter: {peaks:?}", memory.len());
    if let [_, second, _, last] = peaks[..] {
        assert!(last <= second + second / 4 + 4096, "memory grows");
    }
}
