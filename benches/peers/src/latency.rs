//! Life beside blocking calls and urgent work: stand-ins for blocked threads, and `max_wait`.

use std::sync::mpsc;
use std::{hint::black_box, thread, time::Duration, time::Instant};

use peers::{Bench, Row, THREADS, Target, Times, once};

use crate::workloads::{Library, Nearfork, Rayon, churn};

const MILLISECOND: Duration = Duration::from_millis(1);

pub fn run(bench: &Bench) {
    blocked_items(bench);
    jobs_during_a_batch(bench);
}

fn blocked_items(bench: &Bench) {
    fn turn<L: Library>() -> f64 {
        let block = |item| {
            // On one of rayon's threads, this is a plain sleep.
            nearfork::blocking(|| thread::sleep(50 * MILLISECOND));
            item
        };
        // No spare thread is left from the last round.
        thread::sleep(100 * MILLISECOND);
        once(64, || L::map_sum(&[1; 64], block))
    }

    let work = "64 items that each block for 50 ms";
    if bench.wants(work) {
        let [ours, rayon] = bench.compare([&mut turn::<Nearfork>, &mut turn::<Rayon>]);
        bench.print(Row::new(work, &ours, "rayon", &rayon, Target::Time(0.2)));
    }
}

/// A loop that keeps every thread busy for about a quarter of a second, in items of about 50 µs.
struct Batch {
    items: Vec<u64>,
    sum: u64,
}

impl Batch {
    fn item(seed: u64) -> u64 {
        churn(seed, 30_000) >> 32
    }

    fn new() -> Self {
        let items = Vec::from_iter(0..10_000);
        Self { sum: items.iter().copied().map(Self::item).sum(), items }
    }

    fn time<L: Library>(&self) -> f64 {
        once(self.sum, || L::map_sum(black_box(&self.items), Self::item))
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// Sends an empty job every millisecond while `batch` runs. Returns the batch's time, and adds to
/// `delays` the 99th percentile of the time that the jobs took to start.
fn with_jobs(batch: impl FnOnce() -> f64 + Send, spawn: impl Fn(Job), delays: &mut Times) -> f64 {
    let (started, starts) = mpsc::channel();
    let time = thread::scope(|threads| {
        let batch = threads.spawn(batch);
        thread::sleep(MILLISECOND);
        while !batch.is_finished() {
            let (started, sent) = (started.clone(), Instant::now());
            spawn(Box::new(move || started.send(sent.elapsed()).expect("the receiver waits")));
            thread::sleep(MILLISECOND);
        }
        batch.join().expect("the batch gave its result")
    });
    drop(started);
    let mut starts = Vec::from_iter(starts);
    starts.sort();
    delays.0.push(starts[(starts.len() * 99).div_ceil(100) - 1].as_secs_f64());
    time
}

fn jobs_during_a_batch(bench: &Bench) {
    let start = "max_wait of 1 ms: p99 delay of jobs sent during a batch";
    let cost = "max_wait of 1 ms: that batch";
    if !bench.wants(start) && !bench.wants(cost) {
        return;
    }
    let builder = || nearfork::ThreadPoolBuilder::new().num_threads(THREADS);
    let [plain, prompt] = [builder(), builder().max_wait(MILLISECOND)]
        .map(|builder| builder.build().expect("cannot start a nearfork pool"));
    let batch = Batch::new();
    let batch_on = |pool: &nearfork::ThreadPool| pool.install(|| batch.time::<Nearfork>());
    let [mut our_delays, mut plain_delays, mut rayon_delays] = [(); 3].map(|()| Times::default());
    let [ours, alone, _, rayon] = bench.compare([
        &mut || with_jobs(|| batch_on(&prompt), |job| prompt.spawn(job), &mut our_delays),
        &mut || batch_on(&plain),
        &mut || with_jobs(|| batch_on(&plain), |job| plain.spawn(job), &mut plain_delays),
        &mut || with_jobs(|| batch.time::<Rayon>(), rayon::spawn, &mut rayon_delays),
    ]);
    let row = Row::new(start, &our_delays, "rayon", &rayon_delays, Target::Time(0.005));
    bench.print(row.beside("no max_wait", &plain_delays));
    let row = Row::new(cost, &ours, "no jobs", &alone, Target::Within { factor: 1.05, slack: 0.0 });
    bench.print(row.beside("rayon, with jobs", &rayon));
}
