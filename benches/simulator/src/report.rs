//! One run of a workload, and what is printed of it. The last line is the efficiency.

use crate::host::{Host, Modelled, Real, median};
use crate::models::Model;
use crate::runtime::Runtime;
use crate::workloads::{Cost, Workload};
use machine::{Cause, Ledger};
use std::time::Duration;

const HOT_LINES: usize = 6;
const REAL_ROUNDS: usize = 15;

/// Starts a pool, and lets it get past the time in which it has not read the topology yet.
fn prepare<R: Runtime>(name: &str, cores: usize, seed: u64) -> Workload {
    R::start(cores);
    R::Host::sleep(Duration::from_millis(25));
    R::sum(1_000 * cores, |_| (R::Host::work(1e3), 0).1);
    Workload::new::<R>(name, cores, seed)
}

pub fn simulate<R: Runtime<Host = Modelled>>(name: &str, model: &Model) -> Result<(), String> {
    let (owned, &Model { cores, seed, .. }) = (name.to_owned(), model);
    let (cost, ledger, before, after) = model.run(move || {
        let workload = prepare::<R>(&owned, cores, seed);
        workload.warm_up::<Modelled>();
        let before = R::steals();
        machine::take_ledger();
        (workload.run(), machine::take_ledger(), before, R::steals())
    })?;
    if (ledger.nanos(Cause::Work) / cost.work - 1.0).abs() > 1e-4 {
        return Err("the leaves that ran are not those that were counted".into());
    }
    println!("Simulated: {name} on {cores} cores of the machine `{}`, seed {seed}", model.name);
    describe(cost, ledger.elapsed);
    let (steals, remote) = (after[0] - before[0], after[1] - before[1]);
    println!("{} wakes and {} barriers", ledger.wakes, ledger.barriers);
    println!("{steals} steals, of which across sockets: {remote}");
    explain(&ledger, cores);
    println!("\nEfficiency:\n{:.4}", cost.efficiency(cores, ledger.elapsed));
    Ok(())
}

pub fn measure<R: Runtime<Host = Real>>(name: &str, cores: usize, seed: u64) {
    let (workload, mut cost) = (prepare::<R>(name, cores, seed), Cost::default());
    let round = |_| (workload.warm_up::<Real>(), Real::time(|| cost = workload.run())).1;
    let nanos = median((0..REAL_ROUNDS).map(round));
    println!(
        "Measured: {name} on {cores} threads of this machine, the median of {REAL_ROUNDS} runs"
    );
    describe(cost, nanos);
    println!("\nEfficiency:\n{:.4}", cost.efficiency(cores, nanos));
}

fn describe(Cost { work, span }: Cost, nanos: f64) {
    println!("Work {:.3} ms, span {:.3} ms, time {:.3} ms", work / 1e6, span / 1e6, nanos / 1e6);
}

fn explain(ledger: &Ledger, cores: usize) {
    let percent = |nanos: f64| 100.0 * nanos / (ledger.elapsed * cores as f64);
    println!("\nWhere the cores' time went:");
    for cause in Cause::ALL.into_iter().filter(|&cause| ledger.nanos(cause) > 0.0) {
        let label = match cause {
            Cause::Work => "work",
            Cause::Instructions => "the scheduler's instructions",
            Cause::Misses => "waiting for cache lines",
            Cause::Allocation => "allocation",
            Cause::Spinning => "spinning",
            Cause::System => "yielding, parking, waking and starting threads",
            Cause::Barriers => "barriers and their interrupts",
            Cause::Stalls => "stalls",
        };
        println!("{:7.2}%  {label}", percent(ledger.nanos(cause)));
    }
    let busy: f64 = Cause::ALL.into_iter().map(|cause| ledger.nanos(cause)).sum();
    println!("{:7.2}%  no thread on the core", (100.0 - percent(busy)).max(0.0));
    println!("\nThe hottest cache lines, by where they were last written:");
    for hot in ledger.hot_lines.iter().take(HOT_LINES) {
        let file = hot.writer.file().rsplit("/src/").next().unwrap_or_default();
        let (share, line) = (percent(hot.nanos), hot.writer.line());
        println!("{share:7.2}%  {file}:{line}, {} misses on {} lines", hot.misses, hot.lines);
    }
}
