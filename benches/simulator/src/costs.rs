//! Measures this machine's costs for the model, with none of nearfork's code.

use crate::host::{Host, Real, median, needs_two_cores};
use std::hint::{black_box, spin_loop};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// The median time of one call, over 21 rounds of that many.
fn each(calls: u32, mut f: impl FnMut()) -> f64 {
    median((0..21).map(|_| Real::time(|| (0..calls).for_each(|_| f())) / f64::from(calls)))
}

/// Runs `f` while another thread calls `other` over and over.
fn beside<R>(mut other: impl FnMut() + Send, f: impl FnOnce() -> R) -> R {
    let done = AtomicBool::new(false);
    thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(SeqCst) {
                other();
            }
        });
        Real::work(2e7);
        (f(), done.store(true, SeqCst)).0
    })
}

/// Two threads take turns at one word.
fn latency() -> f64 {
    #[repr(align(128))]
    struct Turn(AtomicU64);

    let turn = Turn(AtomicU64::new(0));
    let pass = |from| turn.0.compare_exchange(from, 1 - from, SeqCst, SeqCst).is_ok();
    beside(|| _ = pass(1), || each(10_000, || while !pass(0) {})) / 2.0
}

/// What a wake costs the waker, and how long it is until the sleeper runs, after a sleep of that many
/// nanoseconds.
fn wake(sleep: f64) -> [f64; 2] {
    let ((send, receive), woke) = (mpsc::channel(), AtomicU64::new(0));
    let samples: Vec<_> = thread::scope(|threads| {
        threads.spawn(|| receive.into_iter().for_each(|()| woke.store(Real::now(), SeqCst)));
        let sample = move |_| {
            Real::work(sleep);
            let start = Real::now();
            let call = Real::time(|| send.send(()).expect("the sleeper lives"));
            (call, start)
        };
        let waking = |(call, start): (f64, u64)| {
            while woke.load(SeqCst) < start {}
            [call, (woke.load(SeqCst) - start) as f64]
        };
        (0..(5e8 / sleep) as usize).map(sample).map(waking).collect()
    });
    [0, 1].map(|which| median(samples.iter().map(|sample| sample[which])))
}

fn spawn() -> f64 {
    let start = |_| {
        let mut thread = None;
        let nanos = Real::time(|| thread = Some(thread::spawn(|| ())));
        (thread.map(|it| it.join()), nanos).1
    };
    median((0..201).map(start))
}

/// What a barrier costs its issuer, and what it takes from one other thread.
#[cfg(target_os = "linux")]
fn barrier() -> [f64; 2] {
    // SAFETY: membarrier(2) takes three integers and touches no memory.
    let call = |command: i32| _ = unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) };
    call(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    let (issue, issued) = (|| call(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), AtomicU64::new(0));
    let interrupted = || {
        let (before, nanos) = (issued.load(SeqCst), Real::time(|| Real::work(1e7)));
        (nanos - 1e7) / (issued.load(SeqCst) - before).max(1) as f64
    };
    let now_and_then = || _ = (issue(), issued.fetch_add(1, SeqCst), Real::work(1e4));
    [
        beside(|| Real::work(1e3), || each(1_000, issue)),
        beside(now_and_then, || median((0..21).map(|_| interrupted()))),
    ]
}

/// Nanoseconds, by the names of the model's costs.
pub fn measure() -> Result<Vec<(&'static str, f64)>, String> {
    needs_two_cores()?;
    let word = AtomicU64::new(0);
    let [wake, waking] = wake(2e5);
    let mut costs = vec![
        ("latency", latency()),
        ("fence", each(100_000, || _ = black_box(&word).fetch_add(1, SeqCst))),
        ("clock", each(100_000, || _ = black_box(std::time::Instant::now()))),
        ("pause", each(100_000, spin_loop)),
        ("allocation", each(100_000, || _ = black_box(Box::new([0_u8; 64]))) / 2.0),
        ("call", each(10_000, thread::yield_now)),
        ("wake", wake),
        ("waking", waking),
        ("waking_cold", self::wake(1e7)[1]),
        ("slack", each(21, || thread::sleep(Duration::from_micros(100))) - 1e5 - waking),
        ("spawn", spawn()),
    ];
    #[cfg(target_os = "linux")]
    costs.extend(["barrier", "interrupt"].into_iter().zip(barrier()));
    Ok(costs)
}

pub fn print(costs: &[(&str, f64)]) {
    println!("| Cost | Measured, ns |\n|---|--:|");
    costs.iter().for_each(|(name, nanos)| println!("| `{name}` | {nanos:.1} |"));
}
