//! The model against times that can be worked out by hand. Each test's thread runs one machine.

use machine::sync::atomic::{AtomicU64, Ordering::SeqCst};
use machine::sync::{Condvar, Mutex};
use machine::{Cause, Costs, Failure, Spec, now, take_ledger, thread, work};
use std::sync::Arc;
use std::time::Duration;

const LATENCY: f64 = 100.0;
const MILLI: f64 = 1e6;

fn spec(cores: usize, seed: u64) -> Spec<'static> {
    let costs = Costs::default();
    Spec { cores, latency: &|_, _| LATENCY, costs, seed, stalls: 0.0, limit: 1e3 * MILLI }
}

/// Runs `each` on that many new threads, and waits for them.
fn on_threads(count: usize, each: impl Fn(usize) + Clone + Send + 'static) {
    let start = |index| {
        let each = each.clone();
        thread::spawn(move || each(index))
    };
    (0..count).map(start).collect::<Vec<_>>().into_iter().for_each(|it| it.join().unwrap());
}

#[test]
fn threads_overlap_only_as_far_as_there_are_cores() {
    let time_on = |cores| {
        let four_jobs = || (on_threads(4, |_| work(10.0 * MILLI)), now() as f64 / MILLI).1;
        std::thread::spawn(move || machine::run(spec(cores, 1), four_jobs)).join().unwrap().unwrap()
    };
    assert_eq!([1, 2, 4, 8].map(|cores| time_on(cores).round()), [40.0, 20.0, 10.0, 10.0]);
}

#[test]
fn writes_to_one_line_are_served_one_at_a_time_and_reads_together() {
    #[repr(align(128))]
    struct Line(AtomicU64);

    // Eight threads use the line at one instant, and the slowest of them says how long it took.
    let slowest = |access: fn(&AtomicU64)| {
        let (line, waits) = (Arc::new(Line(0.into())), Arc::new(std::sync::Mutex::new(Vec::new())));
        line.0.store(1, SeqCst);
        let (start, all) = (now() + MILLI as u64, Arc::clone(&waits));
        on_threads(8, move |_| {
            work((start - now()) as f64);
            let before = now();
            access(&line.0);
            waits.lock().unwrap().push(now() - before);
        });
        (*all.lock().unwrap().iter().max().unwrap() as f64 / LATENCY).floor()
    };
    let both =
        move || (slowest(|it| _ = it.fetch_add(1, SeqCst)), slowest(|it| _ = it.load(SeqCst)));
    let (writes, reads) = machine::run(spec(9, 1), both).unwrap();
    assert_eq!(writes, 8.0);
    assert!((1.0..=2.0).contains(&reads), "{reads}");
}

#[test]
fn a_barrier_interrupts_the_running_threads_alone() {
    let charged = machine::run(spec(8, 1), || {
        (0..3).for_each(|_| {
            _ = thread::spawn(|| (0..9_999).for_each(|_| machine::hint::spin_loop()))
        });
        thread::spawn(|| thread::sleep(Duration::from_millis(9)));
        work(0.1 * MILLI);
        take_ledger();
        machine::barrier();
        work(0.1 * MILLI);
        take_ledger().nanos(Cause::Barriers)
    });
    let Costs { barrier, barrier_target, interrupt, .. } = Costs::default();
    assert_eq!(charged, Ok(barrier + 2.0 * barrier_target + 3.0 * interrupt));
}

#[test]
fn a_seed_replays_its_schedule_and_another_does_not() {
    let order_for = |seed| {
        let race = || {
            let order = Arc::new(Mutex::new(Vec::new()));
            let shared = Arc::clone(&order);
            on_threads(6, move |index| (0..50).for_each(|_| shared.lock().unwrap().push(index)));
            order.lock().unwrap().clone()
        };
        let run = move || machine::run(Spec { stalls: 0.05, ..spec(4, seed) }, race);
        std::thread::spawn(run).join().unwrap().unwrap()
    };
    assert_eq!(order_for(1), order_for(1));
    assert_ne!(order_for(1), order_for(2));
    assert_eq!(order_for(2).len(), 300);
}

#[test]
fn a_lost_wake_is_a_deadlock() {
    let (lock, never) = (Mutex::new(()), Condvar::default());
    let outcome = machine::run(spec(2, 1), move || drop(never.wait(lock.lock().unwrap())));
    assert_eq!(outcome, Err(Failure::Deadlock));
}

#[test]
fn an_endless_program_runs_out_of_time() {
    let endless = || (0..u64::MAX).for_each(|_| thread::sleep(Duration::from_millis(100)));
    assert_eq!(machine::run(spec(2, 1), endless), Err(Failure::OutOfTime));
}
