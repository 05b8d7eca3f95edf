//! What the topology buys and costs: sweeps that stay in L2, steals that stay on a node, detection.

#[path = "../../workloads/steals.rs"]
mod steals;

use nearfork::topology::Topology;
use peers::{Bench, Row, THREADS, Target, median, timed};
use steals::Simulation;

const SWEEPS: u32 = 1000;
const CHUNK: usize = 4096;

pub fn run(bench: &Bench) {
    if let Some(probe) = &bench.options.probe {
        return println!("{}", first_detection(probe));
    }
    for percent in [50, 75] {
        sweeps(bench, percent);
    }
    detection(bench);
    for machine in [steals::eighty_cpus(), steals::hundred_and_twenty_eight_cpus()] {
        victim_order(bench, &machine);
    }
}

#[inline(never)]
fn increment(cells: &mut [u32]) {
    cells.iter_mut().for_each(|cell| *cell += 1);
}

/// The time of one of many sweeps over the same cells.
fn sweep_time(len: usize, sweep: impl Fn(&mut [u32])) -> f64 {
    let mut cells = vec![0; len];
    let mut repeat = |count| (0..count).for_each(|_| sweep(&mut cells));
    repeat(SWEEPS / 10);
    let ((), time) = timed(|| repeat(SWEEPS));
    assert!(cells.iter().all(|&cell| cell == SWEEPS + SWEEPS / 10), "a sweep missed a cell");
    time / f64::from(SWEEPS)
}

fn sweeps(bench: &Bench, percent: usize) {
    let l2 = Topology::current().l2().first().and_then(|cache| cache.size()).unwrap_or(1 << 20);
    let bytes = THREADS * l2 * percent / 100;
    let work = format!("sweeps over {} KiB, {percent}% of the L2 caches", bytes >> 10);
    if !bench.wants(&work) {
        return;
    }
    let len = bytes / size_of::<u32>();
    let with_affinity = |cells: &mut [u32]| {
        use nearfork::prelude::*;
        cells.par_chunks_mut(CHUNK).with_affinity().for_each(increment);
    };
    let plain = |cells: &mut [u32]| {
        use nearfork::prelude::*;
        cells.par_chunks_mut(CHUNK).for_each(increment);
    };
    let with_rayon = |cells: &mut [u32]| {
        use rayon::prelude::*;
        cells.par_chunks_mut(CHUNK).for_each(increment);
    };
    let [ours, plain, outside, inside, serial] = bench.compare([
        &mut || sweep_time(len, with_affinity),
        &mut || sweep_time(len, plain),
        &mut || sweep_time(len, with_rayon),
        // Called from one of its own workers, rayon pays for no hand-over.
        &mut || rayon::scope(|_| sweep_time(len, with_rayon)),
        &mut || sweep_time(len, increment),
    ]);
    let row = Row::new(&work, &ours, "rayon", &outside, Target::Speedup(1.0));
    bench.print(row.beside("serial", &serial).beside("no affinity", &plain));
    let work = format!("{work}, rayon called from its pool");
    bench.print(Row::new(&work, &ours, "rayon", &inside, Target::Speedup(1.0)));
}

fn first_detection(probe: &str) -> f64 {
    match probe {
        "nearfork" => timed(Topology::detect).1,
        "std" => timed(std::thread::available_parallelism).1,
        _ => panic!("there is no probe {probe:?}"),
    }
}

fn detection(bench: &Bench) {
    let work = "detection, in a new process";
    if bench.wants(work) {
        let [ours, std] = bench
            .compare([&mut || bench.in_child("nearfork", &[]), &mut || bench.in_child("std", &[])]);
        bench.print(Row::new(work, &ours, "`available_parallelism`", &std, Target::Time(1e-3)));
    }
}

fn victim_order(bench: &Bench, machine: &Topology) {
    let work = format!("sleeping leaves on {} simulated CPUs", machine.cpus().len());
    if !bench.wants(&work) {
        return;
    }
    let turn = |simulation: &Simulation, counts: &mut Vec<f64>| {
        let (steals, time) = timed(|| simulation.cross_node_steals());
        counts.push(steals as f64);
        time
    };
    let (near, flat) = (Simulation::nearest_first(machine), Simulation::uniform(machine));
    let (mut near_steals, mut flat_steals) = (Vec::new(), Vec::new());
    let [ours, uniform] = bench
        .compare([&mut || turn(&near, &mut near_steals), &mut || turn(&flat, &mut flat_steals)]);
    let (near_steals, flat_steals) = (median(near_steals), median(flat_steals));
    let work = format!("{work}: {near_steals} cross-node steals against {flat_steals}");
    let target = Target::Within { factor: 1.1, slack: 0.0 };
    bench.print(Row::new(&work, &ours, "uniform order", &uniform, target));
}
