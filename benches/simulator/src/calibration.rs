//! Benchmarks that scheduling dominates, run on two modelled cores and on two real ones. No cost was
//! fitted to them.

use crate::costs;
use crate::host::{Host, Modelled, Real, median};
use crate::models::Model;
use crate::runtime::{Nearfork, Runtime};
use std::time::Duration;

const ROUNDS: usize = 31;
const CALLS: usize = 50;

macro_rules! benchmarks {
    ($library:ident, $host:ty) => {{
        use $library::{broadcast, join, prelude::*, scope, spawn};
        let work = <$host>::work;
        let warm =
            |call: &dyn Fn()| <$host>::time(|| (0..CALLS).for_each(|_| call())) / CALLS as f64;
        let items = |len: usize| (0..len).into_par_iter().for_each(|_| work(500.0));
        let benchmarks: [(_, &dyn Fn() -> f64); _] = [
            ("`join` of two leaves of 20 µs", &|| warm(&|| _ = join(|| work(2e4), || work(2e4)))),
            ("A loop of 60 items of 0.5 µs", &|| warm(&|| items(60))),
            ("A loop of 200 such items, after 10 ms idle", &|| {
                <$host>::sleep(Duration::from_millis(10));
                <$host>::time(|| items(200))
            }),
            ("A scope of 8 jobs of 2 µs", &|| {
                warm(&|| scope(|scope| (0..8).for_each(|_| scope.spawn(|_| work(2e3)))))
            }),
            ("A detached job, until it has run", &|| {
                warm(&|| {
                    let done = std::sync::Arc::new(<$host as Host>::Flag::default());
                    spawn({
                        let done = done.clone();
                        move || done.store(true, std::sync::atomic::Ordering::Release)
                    });
                    while !done.load(std::sync::atomic::Ordering::Acquire) {}
                })
            }),
            ("An empty `broadcast`", &|| warm(&|| _ = broadcast(|_| ()))),
        ];
        broadcast(|_| ());
        <$host>::sleep(Duration::from_millis(25));
        benchmarks.map(|(name, run)| (name, median((0..ROUNDS).map(|_| run()))))
    }};
}

/// The model takes the costs of this machine, as they are just now.
pub fn print() -> Result<(), String> {
    let (mut model, costs) = (Model::new("measured", 2, 1), costs::measure()?);
    for &(name, nanos) in &costs {
        *model.costs.named(name).unwrap_or(&mut model.latency) = nanos.max(0.0);
    }
    Nearfork::start(2);
    let real = benchmarks!(nearfork_core, Real);
    let simulated = model.run(|| benchmarks!(simulated_core, Modelled))?;
    costs::print(&costs);
    println!("\n| Benchmark | Measured, µs | Simulated, µs | Error |\n|---|--:|--:|--:|");
    for ((name, real), (_, simulated)) in real.into_iter().zip(simulated) {
        let error = 100.0 * (simulated / real - 1.0);
        println!("| {name} | {:.2} | {:.2} | {error:+.0}% |", real / 1e3, simulated / 1e3);
    }
    Ok(())
}
