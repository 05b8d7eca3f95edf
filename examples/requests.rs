//! Serves simulated requests from tokio while long parallel loops run, on each kind of pool, and
//! prints how long the requests took.
//!
//! ```sh
//! cargo run --release --example requests
//! ```
//!
//! Requests arrive at a steady rate whether or not earlier ones are done. Each computes a little and
//! then sleeps, as if on a database. Meanwhile one parallel loop after another keeps every core busy.

use std::error::Error;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use clap::{Command, arg, value_parser};
use nearfork::{QueuePoolBuilder, ThreadPool, ThreadPoolBuilder};

/// About 50 µs of arithmetic: one item of the batch, or one request's share.
const STEPS: u64 = 32_000;
const QUERY: Duration = Duration::from_millis(2);
const BATCH_ITEMS: u64 = 10_000;

fn compute(seed: u64) -> u64 {
    (0..STEPS)
        .fold(black_box(seed), |state, _| (state ^ (state >> 29)).wrapping_mul(0x9e37_79b9) ^ 1)
}

fn handle(request: u64) -> u64 {
    let answer = compute(request);
    // Outside a job of nearfork's work-stealing pool, this is a plain sleep.
    nearfork::blocking(|| thread::sleep(QUERY));
    answer
}

fn batch_on(pool: &ThreadPool) -> u64 {
    use nearfork::prelude::*;
    pool.install(|| (0..BATCH_ITEMS).into_par_iter().map(compute).reduce(|| 0, |a, b| a ^ b))
}

fn batch_on_rayon(pool: &rayon::ThreadPool) -> u64 {
    use rayon::prelude::*;
    pool.install(|| (0..BATCH_ITEMS).into_par_iter().map(compute).reduce(|| 0, |a, b| a ^ b))
}

#[derive(Clone, Copy)]
struct Load {
    requests: u32,
    /// The time between two arrivals.
    gap: Duration,
}

impl Load {
    /// Sends every request through `submit`, and returns how long each took, shortest first.
    async fn send<F>(self, submit: impl Fn(u64) -> F) -> Vec<Duration>
    where
        F: Future<Output = u64> + Send + 'static,
    {
        let mut arrivals = tokio::time::interval(self.gap);
        let mut replies = Vec::new();
        for request in 0..self.requests {
            arrivals.tick().await;
            let (sent, reply) = (Instant::now(), submit(request.into()));
            replies.push(tokio::spawn(async move {
                black_box(reply.await);
                sent.elapsed()
            }));
        }
        let mut latencies = Vec::new();
        for reply in replies {
            latencies.push(reply.await.expect("no request panics"));
        }
        latencies.sort();
        latencies
    }

    /// Serves the requests while `batch` runs over and over, and prints a row of the table.
    fn serve<F>(
        self,
        name: &str,
        batch: impl Fn() -> u64 + Sync,
        submit: impl Fn(u64) -> F,
    ) -> std::io::Result<()>
    where
        F: Future<Output = u64> + Send + 'static,
    {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let (start, served) = (Instant::now(), AtomicBool::new(false));
        let rate = |count: u64| count as f64 / start.elapsed().as_secs_f64();
        thread::scope(|threads| {
            let batches = threads.spawn(|| {
                let results = std::iter::from_fn(|| (!served.load(Relaxed)).then(&batch));
                rate(results.map(black_box).count() as u64 * BATCH_ITEMS)
            });
            let latencies = runtime.block_on(self.send(submit));
            let request_rate = rate(self.requests.into());
            // Relaxed: the flag publishes nothing.
            served.store(true, Relaxed);
            let item_rate = batches.join().expect("no batch panics");
            let [p50, p99, worst] = [50, 99, 100].map(|percent| {
                latencies[(latencies.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
            });
            println!(
                "| {name:<20} | {request_rate:>10.0} | {p50:>7.1} | {p99:>7.1} | {worst:>9.1} | {item_rate:>13.0} |"
            );
        });
        Ok(())
    }
}

fn load_from_arguments() -> Load {
    let arguments = Command::new("requests")
        .about("Serves simulated requests beside a batch, on each kind of pool")
        .args([
            arg!(--requests <N> "Requests for each pool")
                .value_parser(value_parser!(u32).range(1..))
                .default_value("1000"),
            arg!(--rate <N> "Arrivals a second")
                .value_parser(value_parser!(u32).range(1..=1_000_000))
                .default_value("500"),
        ])
        .get_matches();
    let number = |name| *arguments.get_one::<u32>(name).expect("it has a default");
    Load { requests: number("requests"), gap: Duration::from_secs(1) / number("rate") }
}

fn main() -> Result<(), Box<dyn Error>> {
    let load = load_from_arguments();
    if cfg!(debug_assertions) {
        eprintln!("warning: these times mean nothing without --release");
    }
    println!(
        "| Requests run on      | Requests/s | p50, ms | p99, ms | Worst, ms | Batch items/s |"
    );
    println!(
        "|----------------------|-----------:|--------:|--------:|----------:|--------------:|"
    );

    let pool = ThreadPoolBuilder::new().build()?;
    load.serve("the default pool", || batch_on(&pool), |it| pool.submit(move || handle(it)))?;

    let prompt = ThreadPoolBuilder::new().max_wait(Duration::from_millis(1)).build()?;
    load.serve("`max_wait` of 1 ms", || batch_on(&prompt), |it| prompt.submit(move || handle(it)))?;

    let queue = QueuePoolBuilder::cached(256, Duration::from_secs(1)).build()?;
    load.serve("a cached `QueuePool`", || batch_on(&pool), |it| queue.submit(move || handle(it)))?;

    let rayon = rayon::ThreadPoolBuilder::new().num_threads(pool.current_num_threads()).build()?;
    let submit_to_rayon = |request| {
        let (reply, replied) = tokio::sync::oneshot::channel();
        rayon.spawn(move || _ = reply.send(handle(request)));
        async { replied.await.expect("no request is dropped") }
    };
    load.serve("rayon", || batch_on_rayon(&rayon), submit_to_rayon)?;
    Ok(())
}
