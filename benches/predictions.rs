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

fn known_shapes() -> Result<(), SpeedupError> {
    let chain = || (0..200).for_each(|_| _ = nearfork::join(|| spin(100), || ()));
    let balanced = || tree(256, 2, &|| spin(100));
    let quarter_serial = || {
        spin(6400);
        tree(256, 2, &|| spin(75));
    };
    let shapes: [(&str, &(dyn Fn() + Sync), f64, f64); 3] = [
        ("chain", &chain, 20e-3, 20e-3),
        ("balanced tree", &balanced, 25.6e-3, 0.1e-3),
        ("25% serial", &quarter_serial, 25.6e-3, 6.475e-3),
    ];
    println!("Error of the profile, and the serial fraction: true, profiled, fitted to a sweep");
    for (name, program, work, span) in shapes {
        let sweep = Sweep::strong(name, || (), |()| nearfork::sequential(program), |()| program());
        let report = sweep.profile(64).run()?;
        let profile = report.profile.expect("it was asked for");
        println!(
            "{name:14} work {:+5.1}%  span {:+5.1}%  {:.4}  {:.4}  {:.4}",
            (profile.work / work - 1.0) * 100.0,
            (profile.span / span - 1.0) * 100.0,
            span / work,
            profile.serial_fraction(),
            report.curves[0].serial_fraction.unwrap_or(f64::NAN),
        );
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
        let sweep = Sweep::strong(name, || (), |()| nearfork::sequential(program), |()| program());
        for point in &sweep.threads([4, 16, 64]).rounds(7).run()?.curves[0].points[1..] {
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
