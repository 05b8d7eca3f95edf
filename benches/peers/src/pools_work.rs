//! The work of the `pools` suite, for the `library` of the module that includes this file.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Arc, Barrier, mpsc};
use std::time::{Duration, Instant};
use std::{fs, hint::black_box, thread};

use cpu_time::ProcessTime;
use peers::{THREADS, back_to_back, median, once, timed};

use super::library::prelude::*;
use super::library::{self, Scope, ThreadPool, ThreadPoolBuilder};

const MILLISECOND: Duration = Duration::from_millis(1);

pub fn probe(name: &str) -> f64 {
    match name {
        "first join" => beside_a_thread((1, 2), || library::join(|| 1, || 2)),
        "first loop" => beside_a_thread(4_950, || (0..black_box(100)).into_par_iter().sum::<u64>()),
        "first build" => beside_a_thread(1, || pool_of(THREADS).install(|| 1)),
        "first tree" => beside_a_thread(serial_nodes(0, 100), || nodes(0, 100)),
        "first fib" => beside_a_thread(196_418, || fib(black_box(27))),
        "short-lived callers" => short_lived_callers(),
        "bursts" => cpu_of_bursts(),
        "grow 1" => growing_vectors::<1>(),
        "grow 8" => growing_vectors::<8>(),
        "grow 24" => growing_vectors::<24>(),
        "grow 32" => growing_vectors::<32>(),
        "spawns" => peak_of_spawns(),
        _ => panic!("there is no probe {name:?}"),
    }
}

fn pool_of(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().expect("cannot start a pool")
}

/// Scrambles `seed`, at about a nanosecond a step.
fn churn(seed: u64, steps: u64) -> u64 {
    (0..steps).fold(seed, |state, _| (state ^ state >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
}

fn beside_a_thread<T: PartialEq + std::fmt::Debug>(expected: T, work: impl FnOnce() -> T) -> f64 {
    let (sender, started) = mpsc::channel();
    thread::spawn(move || {
        sender.send(()).expect("the receiver waits");
        loop {
            thread::park();
        }
    });
    started.recv().expect("the thread starts");
    once(expected, work)
}

// Forks

fn fib(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) = library::join(move || fib(n - 1), move || fib(n - 2));
    a + b
}

pub fn time_fib() -> f64 {
    back_to_back(3 * MILLISECOND, 196_418, || fib(black_box(27)))
}

pub fn cheap_loop() -> f64 {
    let items = Vec::from_iter(0..1_000_u64);
    let sum = || black_box(&items).par_iter().map(|item| item * item).sum::<u64>();
    back_to_back(2 * MILLISECOND, 332_833_500, sum)
}

/// Returns the time of a loop whose items spend theirs in the allocator.
fn growing_vectors<const BYTES: usize>() -> f64 {
    let grow = |_| {
        let mut vector = Vec::new();
        (0..black_box(40)).for_each(|_| vector.push([1_u8; BYTES]));
        black_box(vector).len()
    };
    let item = |_| (0..60).map(grow).sum::<usize>();
    back_to_back(10 * MILLISECOND, 16 * 60 * 40, || {
        (0..16).into_par_iter().map(item).sum::<usize>()
    })
}

// Spawns

/// Counts finished leaves without a cache line that all threads write.
struct Leaves {
    below: AtomicUsize,
    parent: Result<Arc<Leaves>, mpsc::Sender<()>>,
}

impl Leaves {
    fn finish_one(&self) {
        // AcqRel chains each leaf's end to the root's message.
        if self.below.fetch_sub(1, AcqRel) == 1 {
            match &self.parent {
                Ok(parent) => parent.finish_one(),
                Err(root) => root.send(()).expect("the receiver waits"),
            }
        }
    }
}

pub fn spawn_tree(levels: u32) -> f64 {
    fn grow(levels: u32, parent: Arc<Leaves>) {
        if levels == 0 {
            return parent.finish_one();
        }
        let node = Arc::new(Leaves { below: AtomicUsize::new(2), parent: Ok(parent) });
        for node in [node.clone(), node] {
            library::spawn(move || grow(levels - 1, node));
        }
    }

    let (end, ended) = mpsc::channel();
    let root = Arc::new(Leaves { below: AtomicUsize::new(1), parent: Err(end) });
    once(Ok(()), || {
        library::spawn(move || grow(levels, root));
        ended.recv()
    })
}

pub fn spawn_chain(length: u64) -> f64 {
    fn link(done: u64, length: u64, end: mpsc::Sender<u64>) {
        match done < length {
            true => library::spawn(move || link(done + 1, length, end)),
            false => end.send(done).expect("the receiver waits"),
        }
    }

    let (end, ended) = mpsc::channel();
    once(Ok(length), || {
        link(0, length, end);
        ended.recv()
    })
}

pub fn scope_chain(length: u64) -> f64 {
    fn link<'a>(scope: &Scope<'a>, left: u64, done: &'a mut u64) {
        if left > 0 {
            *done += 1;
            scope.spawn(move |scope| link(scope, left - 1, done));
        }
    }

    once(length, || {
        let mut done = 0;
        library::scope(|scope| link(scope, length, &mut done));
        done
    })
}

/// The identities and child counts of a node's children. A node has 0.9 children on average, so
/// most subtrees are tiny and a few are large.
fn children(node: u64, count: u64) -> impl Iterator<Item = (u64, u64)> + Send {
    (1..=count).map(move |place| {
        let child = churn(node.wrapping_add(place << 32), 20);
        (child, if (child >> 32) % 40 < 9 { 4 } else { 0 })
    })
}

fn serial_nodes(node: u64, count: u64) -> u64 {
    1 + children(node, count).map(|(child, count)| serial_nodes(child, count)).sum::<u64>()
}

fn nodes(node: u64, count: u64) -> u64 {
    let total = &AtomicU64::new(1);
    library::scope(|scope| {
        for (child, count) in children(node, count) {
            scope.spawn(move |_| _ = total.fetch_add(nodes(child, count), Relaxed));
        }
    });
    total.load(Relaxed)
}

pub fn scope_tree(root_children: u64) -> f64 {
    back_to_back(3 * MILLISECOND, serial_nodes(0, root_children), || nodes(0, root_children))
}

/// Returns the process's peak of resident bytes, after it has spawned ten million jobs.
fn peak_of_spawns() -> f64 {
    const JOBS: usize = 10_000_000;
    static RAN: AtomicUsize = AtomicUsize::new(0);

    (0..JOBS).for_each(|_| library::spawn(|| _ = RAN.fetch_add(1, Relaxed)));
    while RAN.load(Relaxed) < JOBS {
        thread::sleep(MILLISECOND);
    }
    let status = fs::read_to_string("/proc/self/status").expect("Linux tells the peak");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    1024.0 * peak.and_then(|kib| kib.trim().parse::<f64>().ok()).expect("a peak in KiB")
}

pub fn broadcaster(threads: usize) -> impl FnMut() -> f64 {
    let pool = pool_of(threads);
    let indices = move || pool.broadcast(|context| context.index());
    move || back_to_back(8 * MILLISECOND, Vec::from_iter(0..threads), &indices)
}

// Nesting

/// An address in the current frame.
#[inline(always)]
fn stack_position() -> usize {
    let marker = 0_u8;
    black_box(&raw const marker).addr()
}

fn nested_loops(levels: usize, bottom: &AtomicUsize) {
    if levels == 0 {
        return bottom.store(stack_position(), Relaxed);
    }
    let item = |place| {
        if place == 0 {
            nested_loops(levels - 1, bottom)
        }
    };
    (0..black_box(2)).into_par_iter().for_each(item);
}

fn nested_scopes(levels: usize, bottom: &AtomicUsize) {
    if levels == 0 {
        return bottom.store(stack_position(), Relaxed);
    }
    library::scope(|scope| {
        scope.spawn(|_| ());
        nested_scopes(levels - 1, bottom);
    });
}

fn spawned_scopes(levels: usize, bottom: &AtomicUsize) {
    if levels == 0 {
        return bottom.store(stack_position(), Relaxed);
    }
    library::scope(|scope| scope.spawn(|_| spawned_scopes(levels - 1, bottom)));
}

/// Each turn gives the time for all levels, and the bytes of stack for each.
pub fn nester(kind: &str, levels: usize) -> impl FnMut() -> (f64, f64) {
    let nest = match kind {
        "loops" => nested_loops,
        "scopes" => nested_scopes,
        _ => spawned_scopes,
    };
    let builder = ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 20);
    let pool = builder.build().expect("cannot start a pool");
    move || {
        pool.install(|| {
            let (top, bottom) = (stack_position(), AtomicUsize::new(0));
            let ((), time) = timed(|| nest(levels, &bottom));
            let bytes = top.abs_diff(bottom.into_inner());
            assert!(bytes < 256 << 20, "the innermost level did not run on this stack");
            // Rounding down drops the frames that occur only once.
            (time, (bytes / levels) as f64)
        })
    }
}

// Callers

const REQUEST_ITEMS: u64 = 32;

/// An item of about a microsecond.
fn request_item(item: u64) -> u64 {
    churn(item, black_box(600)) >> 32
}

/// Returns the wall time for each call of `length` requests' items, and the 99th percentile of the
/// calls' durations.
pub fn many_callers(callers: usize, asks_for_index: bool, length: usize) -> (f64, f64) {
    let (calls_each, items) = ((1_000 / callers / length).max(3), REQUEST_ITEMS * length as u64);
    let expected: u64 = (0..items).map(request_item).sum();
    let item = |item| {
        if asks_for_index {
            assert!(library::current_thread_index().is_some_and(|index| index < THREADS));
        }
        request_item(item)
    };
    let (start, end) = (Barrier::new(callers), Barrier::new(callers));
    let caller = || {
        let mut durations = Vec::with_capacity(calls_each);
        start.wait();
        let began = Instant::now();
        let call = || (0..items).into_par_iter().map(item).sum::<u64>();
        durations.extend((0..calls_each).map(|_| once(expected, call)));
        let ended = Instant::now();
        // No thread exits under the timer.
        end.wait();
        (began, ended, durations)
    };
    let runs: Vec<_> = thread::scope(|threads| {
        let callers = Vec::from_iter((0..callers).map(|_| threads.spawn(caller)));
        callers.into_iter().map(|caller| caller.join().expect("a right result")).collect()
    });
    let began = runs.iter().map(|run| run.0).min().expect("there are callers");
    let ended = runs.iter().map(|run| run.1).max().expect("there are callers");
    let mut durations = Vec::from_iter(runs.into_iter().flat_map(|run| run.2));
    durations.sort_by(f64::total_cmp);
    let calls = durations.len();
    ((ended - began).as_secs_f64() / calls as f64, durations[(calls * 99).div_ceil(100) - 1])
}

/// Returns the time for each call, while so many threads `install` short loops into one pool.
pub fn many_installs(callers: usize) -> f64 {
    const CALLS_EACH: usize = 200;

    let (pool, items) = (pool_of(THREADS), 0..REQUEST_ITEMS / 2);
    let expected: u64 = items.clone().map(request_item).sum();
    let call = || pool.install(|| items.clone().into_par_iter().map(request_item).sum::<u64>());
    let caller = || (0..CALLS_EACH).for_each(|_| assert_eq!(call(), expected));
    let all = || thread::scope(|threads| (0..callers).for_each(|_| _ = threads.spawn(caller)));
    timed(all).1 / (callers * CALLS_EACH) as f64
}

/// Returns the time for a thread to start, make one call and end.
fn short_lived_callers() -> f64 {
    const IDLE: usize = 1_000;
    const SHORT_LIVED: u32 = 200;

    let call = || assert_eq!(library::join(|| 1, || 2), (1, 2));
    let (called, calls) = mpsc::channel();
    for _ in 0..IDLE {
        let called = called.clone();
        thread::spawn(move || {
            call();
            called.send(()).expect("the receiver waits");
            loop {
                thread::park();
            }
        });
    }
    assert_eq!(calls.iter().take(IDLE).count(), IDLE);
    let one = |_| thread::spawn(call).join().expect("a right result");
    timed(|| (0..SHORT_LIVED).for_each(one)).1 / f64::from(SHORT_LIVED)
}

// Beside other work

/// Returns the time of one `install`: the mean of 500, or of as many as fit in 100 ms.
pub fn install_on_busy_cores() -> f64 {
    let cores = thread::available_parallelism().map_or(THREADS, usize::from);
    let (pool, stop, spinning) =
        (pool_of(THREADS), AtomicBool::new(false), Barrier::new(cores + 1));
    pool.broadcast(|_| ());
    thread::scope(|threads| {
        for _ in 0..cores {
            threads.spawn(|| {
                spinning.wait();
                while !stop.load(Relaxed) {
                    black_box(churn(black_box(1), 100));
                }
            });
        }
        spinning.wait();
        let began = Instant::now();
        let installs =
            (0..500).take_while(|&done| done == 0 || began.elapsed() < 100 * MILLISECOND);
        let (count, time) = timed(|| installs.map(|_| pool.install(|| 1)).sum::<u32>());
        stop.store(true, Relaxed);
        time / f64::from(count)
    })
}

fn halve(range: Range<u64>, item: &(impl Fn(u64) + Sync)) {
    if range.end - range.start < 2 {
        return range.for_each(item);
    }
    let middle = range.start.midpoint(range.end);
    library::join(|| halve(range.start..middle, item), || halve(middle..range.end, item));
}

/// Returns the median time until a call's first arm starts, during a batch of about 40 ms.
pub fn delay_beside(batch: &str) -> f64 {
    const ITEMS: u64 = 1_600;

    let ran = AtomicU64::new(0);
    let item = &|_| {
        let began = Instant::now();
        while began.elapsed() < Duration::from_micros(50) {}
        ran.fetch_add(1, Relaxed);
    };
    let delays = thread::scope(|threads| {
        threads.spawn(|| match batch {
            "loop" => (0..ITEMS).into_par_iter().for_each(item),
            "scope" => library::scope(|s| (0..ITEMS).for_each(|i| s.spawn(move |_| item(i)))),
            _ => halve(0..ITEMS, item),
        });
        let mut delays = Vec::new();
        // Every call is made while at least half of the batch is left.
        while delays.is_empty() || ran.load(Relaxed) < ITEMS / 2 {
            thread::sleep(3 * MILLISECOND);
            let sent = Instant::now();
            delays.push(library::join(|| sent.elapsed(), || ()).0.as_secs_f64());
        }
        delays
    });
    assert_eq!(ran.into_inner(), ITEMS);
    median(delays)
}

/// Returns the process's CPU time for one loop of about 200 µs and the rest after it.
fn cpu_of_bursts() -> f64 {
    const BURSTS: u32 = 4;

    let expected: u64 = (0..200).map(request_item).sum();
    let burst = |_| {
        assert_eq!((0..200_u64).into_par_iter().map(request_item).sum::<u64>(), expected);
        thread::sleep(60 * MILLISECOND);
    };
    // The first two pay for starting the workers and reading the topology.
    (0..2).for_each(burst);
    let start = ProcessTime::now();
    (0..BURSTS).for_each(burst);
    start.elapsed().as_secs_f64() / f64::from(BURSTS)
}
