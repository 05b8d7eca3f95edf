//! What works on rayon works as well here: start-up, spawns, nesting, many callers and busy machines.

// `pools_work.rs` is compiled once for each library.
#![allow(clippy::duplicate_mod)]

#[path = "."]
mod on_nearfork {
    use nearfork as library;
    pub mod pools_work;
}

#[path = "."]
mod on_rayon {
    use rayon as library;
    pub mod pools_work;
}

use peers::{Bench, Row, THREADS, Target, Times, timed};

use on_nearfork::pools_work as ours;
use on_rayon::pools_work as rayons;

/// Makes a measurement that needs a process of its own, in which no pool exists yet.
pub fn probe(probe: &str) -> f64 {
    match probe.split_once(' ') {
        Some(("nearfork", name)) => ours::probe(name),
        Some(("rayon", name)) => rayons::probe(name),
        _ => panic!("there is no probe {probe:?}"),
    }
}

/// Calls a function of `pools_work.rs` for each library, nearfork first.
macro_rules! for_both {
    ($function:ident($($argument:expr),*)) => {
        [
            &mut (|| ours::$function($($argument),*)) as &mut dyn FnMut() -> _,
            &mut || rayons::$function($($argument),*),
        ]
    };
}

type Turns<'a, T> = [&'a mut dyn FnMut() -> T; 2];

pub fn run(bench: &Bench) {
    starting(bench);
    forks(bench);
    spawns(bench);
    growing_vectors(bench);
    broadcasts(bench);
    many_callers(bench);
    beside_other_work(bench);
    resting(bench);
    let mut sizes = nesting(bench);
    sizes.extend(queued_spawns(bench));
    print_sizes(&sizes);
}

fn report(bench: &Bench, work: &str, target: Target, turns: Turns<'_, f64>) {
    if bench.wants(work) {
        let [ours, rayon] = bench.compare(turns);
        bench.print(Row::new(work, &ours, "rayon", &rayon, target));
    }
}

/// Is `Bench::compare` for turns that give a second figure too. Returns each figure's two series.
fn compare_pairs(bench: &Bench, turns: Turns<'_, (f64, f64)>) -> [[Times; 2]; 2] {
    let [ours, rayon] = turns;
    let [mut our_seconds, mut rayons_seconds] = [(); 2].map(|()| Times::default());
    let keep = |seconds: &mut Times, (first, second)| {
        seconds.0.push(second);
        first
    };
    let firsts = bench.compare([&mut || keep(&mut our_seconds, ours()), &mut || {
        keep(&mut rayons_seconds, rayon())
    }]);
    [firsts, [our_seconds, rayons_seconds]]
}

fn in_child(bench: &Bench, library: &str, name: &str) -> f64 {
    bench.in_child(&format!("{library} {name}"), &[("RAYON_NUM_THREADS", &THREADS.to_string())])
}

fn starting(bench: &Bench) {
    // With the default size, which has to be looked up.
    let child = |library: &str, name: &str| bench.in_child(&format!("{library} {name}"), &[]);
    for call in ["join", "loop", "build"] {
        let work = format!("first call beside a second thread: {call}");
        let first = |library| child(library, &format!("first {call}"));
        report(
            bench,
            &work,
            Target::NotSlower,
            [&mut || first("nearfork"), &mut || first("rayon")],
        );
    }
    for (name, work) in [("loop", "one small loop"), ("tree", "1,000 scopes"), ("fib", "fib(27)")] {
        let work = format!("whole process with a second thread: {work}");
        let whole = |library| timed(|| child(library, &format!("first {name}"))).1;
        report(
            bench,
            &work,
            Target::NotSlower,
            [&mut || whole("nearfork"), &mut || whole("rayon")],
        );
    }
}

fn forks(bench: &Bench) {
    report(bench, "fib(27)", Target::Speedup(3.5), for_both!(time_fib()));
    let work = "loop of 1,000 cheap items from the main thread";
    report(bench, work, Target::Speedup(10.0), for_both!(cheap_loop()));
}

fn spawns(bench: &Bench) {
    let tie = |work, turns: Turns<'_, f64>| report(bench, work, Target::NotSlower, turns);
    tie("detached spawns: a tree of 2^16 leaves", for_both!(spawn_tree(16)));
    tie("detached spawns: a chain of 100,000", for_both!(spawn_chain(100_000)));
    tie("scope spawns: a chain of 100,000", for_both!(scope_chain(100_000)));
    tie("unbalanced tree with a scope for each node", for_both!(scope_tree(2_000)));
}

/// Each in a child, since what one row leaves in the allocator's caches decides the next.
fn growing_vectors(bench: &Bench) {
    for bytes in [1, 8, 24, 32] {
        let work = format!("loop whose items grow vectors of {bytes}-byte elements");
        let time = |library| in_child(bench, library, &format!("grow {bytes}"));
        report(bench, &work, Target::NotSlower, [&mut || time("nearfork"), &mut || time("rayon")]);
    }
}

fn broadcasts(bench: &Bench) {
    for threads in [8, 64] {
        let work = format!("broadcast on {threads} threads");
        if bench.wants(&work) {
            let (mut ours, mut rayon) = (ours::broadcaster(threads), rayons::broadcaster(threads));
            report(bench, &work, Target::NotSlower, [&mut ours, &mut rayon]);
        }
    }
}

fn many_callers(bench: &Bench) {
    let work = "8 threads that install loops of 16 items: time for each call";
    report(bench, work, Target::NotSlower, for_both!(many_installs(8)));
    for callers in [2, 3, 5, 8, 64, 200, 500] {
        for (asks, how) in [(false, "no index"), (true, "with the index")] {
            let works =
                ["time for each call", "p99"].map(|it| format!("{callers} callers, {how}: {it}"));
            if works.iter().any(|work| bench.wants(work)) {
                let figures = compare_pairs(bench, for_both!(many_callers(callers, asks, 1)));
                for (work, [ours, rayon]) in works.iter().zip(figures) {
                    bench.print(Row::new(work, &ours, "rayon", &rayon, Target::NotSlower));
                }
            }
        }
    }
    for callers in [2, 4, 16] {
        let work = format!("{callers} callers, calls 12 times as long: time for each call");
        let (mut ours, mut rayon) = (
            || ours::many_callers(callers, false, 12).0,
            || rayons::many_callers(callers, false, 12).0,
        );
        report(bench, &work, Target::NotSlower, [&mut ours, &mut rayon]);
    }
    // In a child, so that the idle callers leave no trace in other rows.
    let after_idle = |library| in_child(bench, library, "short-lived callers");
    let work = "short-lived callers after 1,000 idle ones";
    report(
        bench,
        work,
        Target::NotSlower,
        [&mut || after_idle("nearfork"), &mut || after_idle("rayon")],
    );
}

fn beside_other_work(bench: &Bench) {
    let work = "empty install while other threads keep every core busy";
    report(bench, work, Target::Speedup(0.8), for_both!(install_on_busy_cores()));
    for batch in ["loop", "scope", "joins"] {
        let work = format!("delay of a short call beside a long batch of 50 µs items: {batch}");
        report(bench, &work, Target::Time(1e-3), for_both!(delay_beside(batch)));
    }
}

fn resting(bench: &Bench) {
    let cpu = |library| in_child(bench, library, "bursts");
    let work = "CPU for each burst of 200 µs, 60 ms apart";
    report(bench, work, Target::NotSlower, [&mut || cpu("nearfork"), &mut || cpu("rayon")]);
}

/// A number of bytes for each library, and how many times rayon's nearfork's may be.
struct Size {
    work: String,
    bytes: [Times; 2],
    factor: f64,
}

fn nesting(bench: &Bench) -> Vec<Size> {
    let mut sizes = Vec::new();
    let kinds = [("loops", 1_000, 1.5), ("scopes", 8_000, 2.0), ("spawned scopes", 8_000, 2.0)];
    for (kind, levels, factor) in kinds {
        let work = format!("{levels} nested {kind} on 1 thread");
        let stack = format!("{work}: stack for each level");
        if bench.wants(&stack) {
            let (mut ours, mut rayon) = (ours::nester(kind, levels), rayons::nester(kind, levels));
            let [[ours, rayon], bytes] = compare_pairs(bench, [&mut ours, &mut rayon]);
            bench.print(Row::new(&work, &ours, "rayon", &rayon, Target::NotSlower));
            sizes.push(Size { work: stack, bytes, factor });
        }
    }
    sizes
}

/// The peak depends on how far the workers fall behind, so it too takes several rounds.
fn queued_spawns(bench: &Bench) -> Option<Size> {
    let (work, memory) = ("10^7 spawns from main", "10^7 spawns from main: peak memory");
    if !bench.wants(memory) || !cfg!(target_os = "linux") {
        return None;
    }
    let (mut times, mut bytes) = <([Times; 2], [Times; 2])>::default();
    for _ in 0..bench.options.rounds.min(3) {
        for (side, library) in ["nearfork", "rayon"].into_iter().enumerate() {
            let (peak, time) = timed(|| in_child(bench, library, "spawns"));
            times[side].0.push(time);
            bytes[side].0.push(peak);
        }
    }
    bench.print(Row::new(work, &times[0], "rayon", &times[1], Target::NotSlower));
    Some(Size { work: memory.to_owned(), bytes, factor: 1.05 })
}

fn print_sizes(sizes: &[Size]) {
    if !sizes.is_empty() {
        println!(
            "\n| Work | nearfork, bytes | rayon, bytes | Target | Result (share of allowed size) |"
        );
        println!("|---|--:|--:|---|---|");
    }
    for Size { work, bytes: [ours, rayon], factor } in sizes {
        let target = Target::Within { factor: *factor, slack: 0.0 };
        let percent = 100.0 * target.share_used(ours, rayon);
        let result = if percent <= 100.0 { "met" } else { "**missed**" };
        let (ours, rayon) = (ours.median(), rayon.median());
        println!("| {work} | {ours:.0} | {rayon:.0} | {target} | {result} ({percent:.0}%) |");
    }
}
