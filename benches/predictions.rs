//! Checks the profiler against real clocks: on programs of known shape, and against the real
//! scheduler on more workers than there are cores, with leaves that sleep.

use nearfork::speedup::{Profile, SpeedupError, Sweep};
use std::time::{Duration, Instant};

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
fn known_shapes() -> Result<(), SpeedupError> {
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
            (profile.work / work - 1.0) * 100.0,
            (profile.span / span - 1.0) * 100.0,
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

fn sleeping_trees() -> Result<(), SpeedupError> {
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
            let (measured, band) = (point.self_speedup, profile.predict(point.threads));
            println!(
                "{name:14} {:2} workers  {:5.2} ({:.2}-{:.2})  predicted {band:.2?}  {}",
                point.threads,
                measured.median,
                measured.low,
                measured.high,
                if band.contains(&measured.median) { "inside" } else { "outside" },
            );
        }
    }
    Ok(())
}

fn main() -> Result<(), SpeedupError> {
    known_shapes().and_then(|()| sleeping_trees())
}
