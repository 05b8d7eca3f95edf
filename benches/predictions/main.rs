//! Checks profiles, forecasts and verdicts on programs of known shape.
//!
//! `cargo bench --bench predictions -- PART` runs the parts whose names hold that word.

mod programs;

use nearfork::speedup::{Profile, Sweep};
use programs::Form;
use std::process::Command;
use std::time::{Duration, Instant};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Program = (&'static str, fn(Form));

type Part = (&'static str, fn() -> Outcome);

const PARTS: [Part; 4] = [
    ("profiles", known_shapes),
    ("verdicts", two_threads),
    ("sleeping", sleeping_trees),
    ("simulated", simulated),
];

fn spin(micros: u64) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(micros) {}
}

fn sleep(millis: u64) {
    std::thread::sleep(Duration::from_millis(millis));
}

/// Calls `leaf` so many times, giving the first arm of each join one part in `parts` of them.
fn tree(leaves: u32, parts: u32, leaf: &(dyn Fn() + Sync)) {
    if leaves == 1 {
        return leaf();
    }
    let first = leaves.div_ceil(parts);
    nearfork::join(|| tree(first, parts, leaf), || tree(leaves - first, parts, leaf));
}

/// A sweep of `program` against itself run in order.
fn sweep<'a>(name: &str, program: &'a (dyn Fn() + Sync)) -> Sweep<'a, (), ()> {
    Sweep::strong(name, || (), move |()| nearfork::sequential(program), move |()| program())
}

/// Programs that spin for so many microseconds alone, and then in each of 256 leaves.
fn known_shapes() -> Outcome {
    println!("The profile's error; span / work; the serial part, and that fitted to a sweep");
    for (name, alone, leaf) in [
        ("chain", 25_600, 0),
        ("balanced tree", 0, 100),
        ("ten times as long", 0, 1000),
        ("25% serial", 6400, 75),
    ] {
        let program = || {
            (0..alone / 100).for_each(|_| _ = nearfork::join(|| spin(100), || ()));
            tree(256, 2, &|| spin(leaf));
        };
        let (work, span) = ((alone + 256 * leaf) as f64 / 1e6, (alone + leaf) as f64 / 1e6);
        let report = sweep(name, &program).rounds(9).profile(64).run()?;
        let profile = report.profile.expect("it was asked for");
        print!(
            "{name:18} work {:+5.1}%  span {:+5.1}%;  {:.4}, profiled {:.4};  {:.4}",
            error(profile.work, work),
            error(profile.span, span),
            span / work,
            profile.serial_fraction(),
            alone as f64 / 1e6 / work,
        );
        match report.curves[0].serial_fraction {
            Some(fit) => println!(", fitted {:.4} ({:.4}-{:.4})", fit.median, fit.low, fit.high),
            None => println!(", and one core fits nothing"),
        }
    }
    Ok(())
}

fn sleeping_trees() -> Outcome {
    let balanced = || tree(128, 2, &|| sleep(2));
    let lopsided = || tree(150, 5, &|| sleep(2));
    let phases = || {
        sleep(20);
        (0..2).for_each(|_| tree(64, 2, &|| sleep(2)));
    };
    let programs: [(&str, &(dyn Fn() + Sync)); 3] =
        [("balanced", &balanced), ("lopsided", &lopsided), ("three phases", &phases)];
    println!("Self-speedup with sleeping leaves");
    for (name, program) in programs {
        let profile = Profile::measure(64, program)?;
        let report = sweep(name, program).threads([4, 16, 64]).rounds(7).run()?;
        for point in &report.curves[0].points[1..] {
            // Sleeping needs no core, so the band is not the one for this machine's capacity.
            let (measured, forecast) = (point.self_speedup.median, profile.forecast(point.threads));
            println!("{name:14} {:2} workers  {measured:5.2}  predicted {forecast}", point.threads);
        }
    }
    Ok(())
}

/// Programs of 20 ms.
fn two_threads() -> Outcome {
    let programs: [Program; 5] = [
        ("half serial", |form| form.half_serial(2e7)),
        ("100 short loops", |form| form.loops(100, 2e7)),
        ("skewed loop", |form| form.skew(2e7)),
        ("fib", |form| form.fib(2e7)),
        ("loop under a mutex", |form| form.locked(2e7)),
    ];
    println!("Self-speedup on two threads; its estimate; that for 64 cores; the verdict there");
    for (name, run) in programs {
        let sweep = Sweep::strong(name, || (), |()| run(Form::Serial), |()| run(Form::Parallel));
        let report = sweep.threads([2]).profile(64).run()?;
        let forecast = |cores| report.forecast(cores).ok_or("the profile missed something");
        let (measured, estimate) = (report.curves[0].points[1].self_speedup.median, forecast(2)?);
        println!(
            "{name:18} {measured:.2}  {:.2} ({:+3.0}%)  {:16}  {}",
            estimate.self_speedup,
            error(estimate.self_speedup, measured),
            forecast(64)?.to_string(),
            report.verdict().ok_or("there is no verdict")?,
        );
    }
    Ok(())
}

/// The simulator's workloads, at the sizes that it gives them on 64 cores.
fn simulated() -> Outcome {
    let programs: [Program; 5] = [
        ("half-serial", |form| form.half_serial(1e7)),
        ("short-loops", |form| form.loops(100, 2e7)),
        ("repeated", |form| form.loops(50, 3.2e8)),
        ("skew", |form| form.skew(3.2e8)),
        ("fib", |form| form.fib(3.2e8)),
    ];
    println!("Simulated speedup on 64 cores; the estimate; its error; a second estimate's change");
    for (name, run) in programs {
        let forecast = || Profile::measure(64, || run(Form::Parallel)).map(|it| it.forecast(64));
        let (first, speedup, second) = (forecast()?, simulate(name)?, forecast()?);
        println!(
            "{name:12} {speedup:5.2}  {:16}  {:+3.0}%  {:+3.0}%",
            first.to_string(),
            error(first.self_speedup, speedup),
            error(second.self_speedup, first.self_speedup),
        );
    }
    Ok(())
}

/// In percent.
fn error(figure: f64, truth: f64) -> f64 {
    (figure / truth - 1.0) * 100.0
}

/// Work over time, from the line `Work W ms, span S ms, time T ms`.
fn simulate(workload: &str) -> Outcome<f64> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/simulate");
    let output = Command::new(script).args([workload, "64", "1"]).output()?;
    let text = String::from_utf8(output.stdout)?;
    let line = text.lines().find(|line| line.starts_with("Work ")).unwrap_or_default();
    match Vec::from_iter(line.split(' ').filter_map(|word| word.parse::<f64>().ok()))[..] {
        [work, _, time] => Ok(work / time),
        _ => Err(format!("no simulation: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

fn main() -> Outcome {
    let word = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    PARTS.iter().filter(|(name, _)| name.contains(&word)).try_for_each(|(_, run)| run())
}
