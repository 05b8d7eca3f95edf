//! The scheduler's targets: cheap forks, self-tuning loops, no stranded work and a silent pool.

use std::{hint::black_box, sync::LazyLock, thread, time::Duration};

use cpu_time::{ProcessTime, ThreadTime};
use nearfork::kernels;
use peers::{Bench, Row, THREADS, Target, Turn, back_to_back, median, once, timed};

use crate::workloads::*;

const MICROSECOND: Duration = Duration::from_micros(1);
const MILLISECOND: Duration = Duration::from_millis(1);

pub fn run(bench: &Bench) {
    if let Some(probe) = &bench.options.probe {
        return println!("{}", run_probe(probe));
    }
    for threads in [1, THREADS] {
        forks(bench, threads);
    }
    searches(bench);
    cheap_loops(bench);
    compute_loops(bench);
    long_leaves(bench);
    short_leaves(bench);
    skewed_loops(bench);
    sleeping_items(bench);
    scope_spawns(bench);
    cpu_use(bench);
    real_fences(bench);
}

/// Makes a measurement that needs a process of its own.
fn run_probe(probe: &str) -> f64 {
    let threads = |count: &str| count.parse().expect("a thread count");
    match probe.split(' ').collect::<Vec<_>>()[..] {
        ["ticking", "nearfork"] => cpu_per_tick::<Nearfork>(),
        ["ticking", "rayon"] => cpu_per_tick::<Rayon>(),
        ["ticking", "serial"] => cpu_per_tick::<Serial>(),
        ["idle", "nearfork"] => cpu_when_idle::<Nearfork>(),
        ["idle", "rayon"] => cpu_when_idle::<Rayon>(),
        ["fib", "nearfork", count] => {
            let pool = our_pool(threads(count));
            warm(FIB_RESULT, || pool.install(our_fib))
        }
        ["fib", "rayon", count] => {
            let pool = rayon_pool(threads(count));
            warm(FIB_RESULT, || pool.install(rayon_fib))
        }
        _ => panic!("there is no probe {probe:?}"),
    }
}

/// Measures nearfork and rayon, and prints the row, if `work` passes the filter.
fn against_rayon(bench: &Bench, work: &str, target: Target, turns: [Turn<'_>; 2]) {
    if bench.wants(work) {
        let [ours, rayon] = bench.compare(turns);
        bench.print(Row::new(work, &ours, "rayon", &rayon, target));
    }
}

/// Measures nearfork, serial code and rayon, and judges the first against the second.
fn against_serial(bench: &Bench, work: &str, target: Target, turns: [Turn<'_>; 3]) -> Row {
    let [ours, serial, rayon] = bench.compare(turns);
    Row::new(work, &ours, "serial", &serial, target).beside("rayon", &rayon)
}

/// Makes the three turns for [`against_serial`] from a function that is generic over the library.
macro_rules! turns {
    ($turn:ident($($argument:expr),*)) => {
        [
            &mut || $turn::<Nearfork>($($argument),*),
            &mut || $turn::<Serial>($($argument),*),
            &mut || $turn::<Rayon>($($argument),*),
        ]
    };
}

fn our_pool(threads: usize) -> nearfork::ThreadPool {
    let builder = nearfork::ThreadPoolBuilder::new().num_threads(threads);
    builder.build().expect("cannot start a nearfork pool")
}

fn rayon_pool(threads: usize) -> rayon::ThreadPool {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
    builder.build().expect("cannot start a rayon pool")
}

fn on_threads(work: &str, threads: usize) -> String {
    let plural = if threads == 1 { "" } else { "s" };
    format!("{work}, {threads} thread{plural}")
}

/// Times work of some milliseconds, with the caches filled and the workers awake.
fn warm(expected: u64, work: impl FnMut() -> u64) -> f64 {
    back_to_back(3 * MILLISECOND, expected, work)
}

/// Times one call on a sleeping pool.
fn from_sleep<L: Library>(expected: u64, work: impl FnOnce() -> u64) -> f64 {
    // One of nearfork's workers keeps watch for up to 100 ms; rayon's sleep at once.
    let rest = if L::NAME == Nearfork::NAME { 110 } else { 10 };
    thread::sleep(rest * MILLISECOND);
    once(expected, work)
}

// Forks

const FIB_INDEX: u32 = 30;
const FIB_RESULT: u64 = 832_040;

fn our_fib() -> u64 {
    kernels::fib(black_box(FIB_INDEX)).expect("it fits")
}

fn rayon_fib() -> u64 {
    fib::<Rayon>(black_box(FIB_INDEX))
}

// chili runs its second arm first, so these swap the arms to keep the order of the others.
fn chili_fib(scope: &mut chili::Scope<'_>, n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (b, a) = scope.join(move |s| chili_fib(s, n - 2), move |s| chili_fib(s, n - 1));
    a + b
}

fn chili_tree_sum(scope: &mut chili::Scope<'_>, tree: &Tree) -> u64 {
    let (right, left) = scope.join(
        move |s| tree.right.as_deref().map_or(0, |t| chili_tree_sum(s, t)),
        move |s| tree.left.as_deref().map_or(0, |t| chili_tree_sum(s, t)),
    );
    tree.value + left + right
}

fn forks(bench: &Bench, threads: usize) {
    let (ours, rayon) = (our_pool(threads), rayon_pool(threads));
    let chili = chili::ThreadPool::with_config(chili::Config {
        thread_count: threads.try_into().ok(),
        ..Default::default()
    });
    let report = |work: &str, turns: [Turn<'_>; 4]| {
        let [ours, rayon, chili, serial] = bench.compare(turns);
        let (factor, slack) = (1.1, 0.0);
        let near_chili = Target::Within { factor, slack };
        let row = Row::new(work, &ours, "rayon", &rayon, Target::Speedup(2.5));
        bench.print(row.beside("serial", &serial));
        bench.print(Row::new(work, &ours, "chili", &chili, near_chili));
    };

    // chili's heartbeat thread runs while a scope exists, so each call makes its own.
    let work = on_threads(&format!("fib({FIB_INDEX})"), threads);
    if bench.wants(&work) {
        let chili_fib = || chili_fib(&mut chili.scope(), black_box(FIB_INDEX));
        report(
            &work,
            [
                &mut || warm(FIB_RESULT, || ours.install(our_fib)),
                &mut || warm(FIB_RESULT, || rayon.install(rayon_fib)),
                &mut || warm(FIB_RESULT, chili_fib),
                &mut || warm(FIB_RESULT, || fib::<Serial>(black_box(FIB_INDEX))),
            ],
        );
    }

    // At 8 MB the tree stays in cache. A larger one measures memory more than forks.
    let layers = 18;
    let work = on_threads(&format!("tree sum of 2^{layers} nodes"), threads);
    if bench.wants(&work) {
        let tree = Tree::full(layers);
        let sum = tree_sum::<Serial>(&tree);
        report(
            &work,
            [
                &mut || warm(sum, || ours.install(|| tree_sum::<Nearfork>(&tree))),
                &mut || warm(sum, || rayon.install(|| tree_sum::<Rayon>(&tree))),
                &mut || warm(sum, || chili_tree_sum(&mut chili.scope(), &tree)),
                &mut || warm(sum, || tree_sum::<Serial>(black_box(&tree))),
            ],
        );
    }
}

fn searches(bench: &Bench) {
    against_rayon(
        bench,
        "n-queens, n = 12",
        Target::NotSlower,
        [&mut || warm(14_200, || queens::<Nearfork>(black_box(12))), &mut || {
            warm(14_200, || queens::<Rayon>(black_box(12)))
        }],
    );
    let root_children = black_box(2000);
    let nodes = unbalanced_tree::<Serial>(root_children);
    against_rayon(
        bench,
        &format!("unbalanced tree of {nodes} nodes"),
        Target::NotSlower,
        [&mut || warm(nodes, || unbalanced_tree::<Nearfork>(root_children)), &mut || {
            warm(nodes, || unbalanced_tree::<Rayon>(root_children))
        }],
    );
}

fn real_fences(bench: &Bench) {
    let environment = [("NEARFORK_BARRIER", "fence")];
    for threads in [1, THREADS] {
        against_rayon(
            bench,
            &on_threads("real fences, fib", threads),
            Target::NotSlower,
            [&mut || bench.in_child(&format!("fib nearfork {threads}"), &environment), &mut || {
                bench.in_child(&format!("fib rayon {threads}"), &environment)
            }],
        );
    }
}

// Loops

/// Returns how many steps of [`churn`] take `time` on this machine.
fn steps_in(time: Duration) -> u64 {
    static SECONDS_PER_STEP: LazyLock<f64> = LazyLock::new(|| {
        let steps = 500_000;
        let times = (0..15).map(|_| timed(|| churn(black_box(1), steps)).1);
        median(times) / steps as f64
    });
    (time.as_secs_f64() / *SECONDS_PER_STEP).round() as u64
}

/// A compute-bound loop. Each item is the number of steps that it takes.
struct ComputeLoop {
    items: Vec<u64>,
    sum: u64,
}

impl ComputeLoop {
    fn new(items: Vec<u64>) -> Self {
        let sum = items.iter().copied().map(Self::item).sum();
        Self { items, sum }
    }

    /// Makes a loop of 1 µs items that takes `time` serially.
    fn even(time: Duration) -> Self {
        Self::new(vec![steps_in(MICROSECOND); time.as_micros() as usize])
    }

    fn item(steps: u64) -> u64 {
        churn(steps, steps) >> 32
    }

    fn run<L: Library>(&self) -> u64 {
        L::map_sum(black_box(&self.items), Self::item)
    }
}

fn cheap_loops(bench: &Bench) {
    fn in_a_row<L: Library>(items: &[u64], sum: u64) -> f64 {
        back_to_back(MILLISECOND / 2, sum, || sum_of_squares::<L>(items))
    }

    /// Times single calls, each made while the workers of a long loop still look for work.
    fn after<L: Library>(long_loop: &ComputeLoop, items: &[u64], sum: u64) -> f64 {
        once(sum, || sum_of_squares::<L>(items));
        median((0..3).map(|_| {
            once(long_loop.sum, || long_loop.run::<L>());
            once(sum, || sum_of_squares::<L>(items))
        }))
    }

    let (factor, slack) = (1.15, 300e-9);
    let target = Target::Within { factor, slack };
    sweep(bench, "map-sum, back to back", |work, items, sum| {
        against_serial(bench, work, target, turns!(in_a_row(items, sum)))
    });
    let long_loop = ComputeLoop::even(MILLISECOND / 2);
    sweep(bench, "map-sum, workers awake", |work, items, sum| {
        against_serial(bench, work, target, turns!(after(&long_loop, items, sum)))
    });
}

/// Measures a sum of squares at three sizes a decade, and prints the worst.
fn sweep(bench: &Bench, name: &str, measure: impl Fn(&str, &[u64], u64) -> Row) {
    let decades = (0..7).flat_map(|power| [2, 5, 10].map(|n| n * 10usize.pow(power)));
    let mut rows = Vec::new();
    for n in [0, 1].into_iter().chain(decades) {
        let work = format!("{name} (n = {n})");
        if bench.wants(&work) {
            let items = small_numbers(n);
            let row = measure(&work, &items, sum_of_squares::<Serial>(&items));
            if bench.options.verbose {
                bench.print(row.clone());
            }
            rows.push(row);
        }
    }
    let (sizes, missed) = (rows.len(), rows.iter().filter(|row| !row.is_met()).count());
    rows.sort_by(|a, b| a.share_used.total_cmp(&b.share_used));
    if let Some(mut worst) = rows.pop() {
        worst.work += &format!(": worst of {sizes} sizes, {missed} missed");
        bench.print(worst);
    }
}

fn compute_loops(bench: &Bench) {
    fn in_a_row<L: Library>(job: &ComputeLoop) -> f64 {
        warm(job.sum, || job.run::<L>())
    }

    fn asleep<L: Library>(job: &ComputeLoop) -> f64 {
        from_sleep::<L>(job.sum, || job.run::<L>())
    }

    for time in [MILLISECOND, 10 * MILLISECOND] {
        let job = ComputeLoop::even(time);
        let report = |state: &str, turns: [Turn<'_>; 3]| {
            let work = format!("compute loop of {time:?}, {state}");
            if bench.wants(&work) {
                bench.print(against_serial(bench, &work, Target::Speedup(1.8), turns));
            }
        };
        report("back to back", turns!(in_a_row(&job)));
        report("pool asleep", turns!(asleep(&job)));
    }
}

fn skewed_loops(bench: &Bench) {
    const ITEMS: usize = 10_000;
    const SLOW_ITEMS: usize = 32;
    const TAIL: usize = ITEMS - SLOW_ITEMS;

    // The middle run ends at the halfway point: astride it, any first split would share it out.
    let places = [
        ("head", 0),
        ("middle", ITEMS / 2 - SLOW_ITEMS),
        ("tail", TAIL),
        ("offset 77", 77),
        ("offset 3331", 3331),
        ("offset 7919", 7919),
    ];
    let mut loops = Vec::new();
    for (place, start) in places {
        let work = format!("skewed loop, slow items at {place}");
        if bench.wants(&work) {
            let mut items = vec![steps_in(MICROSECOND); ITEMS];
            items[start..][..SLOW_ITEMS].fill(steps_in(2 * MILLISECOND));
            loops.push((work, ComputeLoop::new(items)));
        }
    }
    let Some((_, first)) = loops.first() else {
        return;
    };

    // Serial code takes as long wherever the slow items are, so one turn a round serves all rows.
    let mut serial = || once(first.sum, || first.run::<Serial>());
    let mut rayon = || once(first.sum, || first.run::<Rayon>());
    let mut ours: Vec<_> =
        (loops.iter()).map(|(_, job)| || once(job.sum, || job.run::<Nearfork>())).collect();
    let mut turns: Vec<Turn<'_>> = vec![&mut serial, &mut rayon];
    turns.extend(ours.iter_mut().map(|turn| turn as Turn<'_>));
    let times = bench.compare_all(&mut turns);
    let (serial, rayon, ours) = (&times[0], &times[1], &times[2..]);
    let mut rows = (loops.iter().zip(ours))
        .map(|((work, _), ours)| Row::new(work, ours, "serial", serial, Target::Speedup(1.7)));
    let first_row = rows.next().map(|row| row.beside("rayon", rayon));
    for row in first_row.into_iter().chain(rows) {
        bench.print(row);
    }
}

// Leaves that never fork

/// Uses `time` of CPU and returns 1. By the wall clock, two leaves on one core would seem parallel.
fn leaf(time: Duration) -> u64 {
    let start = ThreadTime::now();
    while start.elapsed() < time {
        black_box(churn(black_box(1), 100));
    }
    1
}

fn two_leaves<L: Library>(time: Duration) -> u64 {
    let (a, b) = L::join(|| leaf(time), || leaf(time));
    a + b
}

fn long_leaves(bench: &Bench) {
    fn joined<L: Library>() -> f64 {
        from_sleep::<L>(2, || two_leaves::<L>(20 * MILLISECOND))
    }

    fn looped<L: Library>() -> f64 {
        let item = |millis| leaf(Duration::from_millis(millis));
        from_sleep::<L>(2, || L::map_sum(&[20, 20], item))
    }

    let report =
        |work, turns: [Turn<'_>; 2]| against_rayon(bench, work, Target::Time(22e-3), turns);
    report("two 20 ms leaves, pool asleep", [&mut joined::<Nearfork>, &mut joined::<Rayon>]);
    report("two 20 ms items, pool asleep", [&mut looped::<Nearfork>, &mut looped::<Rayon>]);
}

fn short_leaves(bench: &Bench) {
    fn turn<L: Library>() -> f64 {
        back_to_back(5 * MILLISECOND, 2, || two_leaves::<L>(50 * MICROSECOND))
    }

    let report =
        |work, turns: [Turn<'_>; 2]| against_rayon(bench, work, Target::Time(70e-6), turns);
    report(
        "two 50 µs leaves, back to back, main thread",
        [&mut turn::<Nearfork>, &mut turn::<Rayon>],
    );
    let (ours, rayon) = (our_pool(THREADS), rayon_pool(THREADS));
    let mut our_turn = || ours.install(turn::<Nearfork>);
    let mut rayon_turn = || rayon.install(turn::<Rayon>);
    report("two 50 µs leaves, back to back, inside install", [&mut our_turn, &mut rayon_turn]);
}

fn sleeping_items(bench: &Bench) {
    fn sleep_all<L: Library>() -> u64 {
        L::map_sum(&[20; 64], |millis| {
            thread::sleep(Duration::from_millis(millis));
            1
        })
    }

    let work = "64 sleeping 20 ms items on 64 workers, pool asleep";
    if !bench.wants(work) {
        return;
    }
    let (ours, rayon) = (our_pool(64), rayon_pool(64));
    against_rayon(
        bench,
        work,
        Target::Time(30e-3),
        [&mut || from_sleep::<Nearfork>(64, || ours.install(sleep_all::<Nearfork>)), &mut || {
            from_sleep::<Rayon>(64, || rayon.install(sleep_all::<Rayon>))
        }],
    );
}

// Spawns

fn scope_spawns(bench: &Bench) {
    const JOBS: usize = 100_000;

    fn empty<L: Library>() -> f64 {
        timed(|| spawn_empty::<L>(JOBS)).1 / JOBS as f64
    }

    fn capturing<L: Library>() -> f64 {
        // Not zeros, whose pages would first be touched under the timer.
        let mut counters = vec![1; JOBS];
        let ((), time) = timed(|| spawn_increments::<L>(&mut counters));
        assert!(counters.iter().all(|&counter| counter == 2));
        time / JOBS as f64
    }

    let report =
        |work, turns: [Turn<'_>; 2]| against_rayon(bench, work, Target::Speedup(2.0), turns);
    report("scope spawn, empty", [&mut empty::<Nearfork>, &mut empty::<Rayon>]);
    report("scope spawn, capturing a word", [&mut capturing::<Nearfork>, &mut capturing::<Rayon>]);
}

// CPU use

/// Returns the CPU time that the process spends on one small loop and a millisecond's sleep.
fn cpu_per_tick<L: Library>() -> f64 {
    let items = small_numbers(1000);
    let sum = sum_of_squares::<Serial>(&items);
    let tick = |count: u32| {
        let start = ProcessTime::now();
        for _ in 0..count {
            assert_eq!(sum_of_squares::<L>(&items), sum);
            thread::sleep(MILLISECOND);
        }
        start.elapsed().as_secs_f64() / f64::from(count)
    };
    // The first ticks pay for starting the workers.
    tick(10);
    tick(60)
}

/// Returns the CPU time that other threads use in half a second, from just over 100 ms after a loop.
fn cpu_when_idle<L: Library>() -> f64 {
    L::map_sum(&[2, 2], |millis| leaf(Duration::from_millis(millis)));
    thread::sleep(105 * MILLISECOND);
    // This thread's span encloses the process's, so silence comes out as exactly zero.
    let (own, all) = (ThreadTime::now(), ProcessTime::now());
    thread::sleep(500 * MILLISECOND);
    let (all, own) = (all.elapsed(), own.elapsed());
    all.saturating_sub(own).as_secs_f64()
}

fn cpu_use(bench: &Bench) {
    fn ticking<L: Library>(bench: &Bench) -> f64 {
        bench.in_child(&format!("ticking {}", L::NAME), &[])
    }

    let work = "CPU beyond serial code's, for one small loop a millisecond";
    if bench.wants(work) {
        let [ours, serial, rayon] = bench.compare(turns!(ticking(bench)));
        let [ours, rayon] = [ours, rayon].map(|all| all.pair(&serial, |a, b| (a - b).max(0.0)));
        let row = Row::new(work, &ours, "rayon", &rayon, Target::Speedup(2.0));
        bench.print(row.beside("serial in all", &serial));
    }

    // One wake-up is a miss, so this row needs no rounds.
    let work = "CPU of an idle pool";
    if bench.wants(work) {
        let idle = |probe| peers::Times(vec![bench.in_child(probe, &[])]);
        let (ours, rayon) = (idle("idle nearfork"), idle("idle rayon"));
        bench.print(Row::new(work, &ours, "rayon", &rayon, Target::Time(0.0)));
    }
}
