//! A seeded program under a seeded schedule with random stalls, which checks the pool's promises.

use crate::models::Model;
use fastrand::Rng;
use machine::sync::{Condvar, Mutex};
use machine::{Cause, thread, work};
use simulated_core::{self as pool, prelude::*};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const DEPTH: u32 = 4;

machine::thread_local! {
    /// The innermost call that this thread is in.
    static INSIDE: Cell<Option<Path>> = Cell::new(None);
}

/// Names a call by its way from the root, with a byte for each step.
#[derive(Clone, Copy, Debug)]
struct Path(u64);

impl Path {
    fn child(self, index: usize) -> Self {
        Self(self.0 << 8 | index as u64)
    }

    fn descends_from(self, other: Self) -> bool {
        (1..8).any(|steps| self.0 >> (8 * steps) == other.0)
    }
}

/// What the program sees of itself. These atomics take no modelled time.
struct Program {
    seed: u64,
    /// By thread index.
    taken: Vec<AtomicBool>,
    in_progress: AtomicUsize,
    asks_for_indices: bool,
    detached: AtomicUsize,
}

impl Program {
    fn leaf(&self, dice: &mut Rng) -> usize {
        let index =
            self.asks_for_indices.then(|| pool::current_thread_index().expect("it is a job"));
        assert!(index.is_none_or(|it| !self.taken[it].swap(true, Relaxed)), "an index is shared");
        assert!(self.in_progress.fetch_add(1, Relaxed) < self.taken.len(), "the size is no limit");
        work(1e5_f64.powf(dice.f64()));
        // Lets the others catch up, and so see this leaf in progress.
        machine::hint::spin_loop();
        self.in_progress.fetch_sub(1, Relaxed);
        index.inspect(|&it| self.taken[it].store(false, Relaxed));
        1
    }

    /// Returns how many leaves ran, which is the same in parallel and in order.
    fn call(self: &Arc<Self>, path: Path, depth: u32, is_parallel: bool) -> usize {
        let outer = INSIDE.with(|inside| inside.replace(Some(path)));
        assert!(outer.is_none_or(|it| path.descends_from(it)), "{path:x?} runs inside {outer:x?}");
        let dice = &mut Rng::with_seed(self.seed ^ path.0.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let child = |index| self.call(path.child(index), depth - 1, is_parallel);
        let widest = if depth == DEPTH { 4 * self.taken.len() } else { 5 };
        let children = dice.usize(1..=widest.min(256));
        let leaves = match dice.u8(u8::from(depth == DEPTH) * 3..12) {
            kind if depth == 0 || kind < 3 && !is_parallel => {
                if is_parallel {
                    self.leaf(dice)
                } else {
                    1
                }
            }
            0 => self.leaf(dice),
            1 => (pool::blocking(|| thread::sleep(Duration::from_micros(dice.u64(..8_000)))), 1).1,
            2 => self.detach(dice.u64(..)),
            3..6 if !is_parallel => child(0) + child(1),
            3..6 => <[_; 2]>::from(pool::join(|| child(0), || child(1))).iter().sum(),
            _ if !is_parallel => (0..children).map(child).sum(),
            6..10 => (0..children).into_par_iter().map(child).sum(),
            _ => {
                let (sum, child) = (&AtomicUsize::new(0), &child);
                let job =
                    |index| move |_: &pool::Scope<'_>| _ = sum.fetch_add(child(index), Relaxed);
                pool::scope(|scope| (0..children).for_each(|index| scope.spawn(job(index))));
                sum.load(Relaxed)
            }
        };
        INSIDE.set(outer);
        leaves
    }

    fn detach(self: &Arc<Self>, seed: u64) -> usize {
        let this = Arc::clone(self);
        self.detached.fetch_add(1, Relaxed);
        pool::spawn(move || {
            assert!(INSIDE.get().is_none(), "a detached job runs inside a call");
            this.leaf(&mut Rng::with_seed(seed));
            this.detached.fetch_sub(1, Relaxed);
        });
        1
    }
}

/// Has every thread take one item, each of which waits for all. So no item may be stranded.
fn meet(threads: usize) {
    let (arrived, all) = (Mutex::new(0), Condvar::default());
    (0..threads).into_par_iter().for_each(|_| {
        let mut count = arrived.lock().expect("no lock is poisoned");
        *count += 1;
        if *count == threads {
            all.notify_all();
        }
        while *count < threads {
            count = all.wait(count).expect("no lock is poisoned");
        }
    });
}

/// Repeats a loop, so that it is dealt. Its items stay in order, and its parts within their limits.
fn repeat(dice: &mut Rng) {
    let (len, least, nanos) = (dice.usize(2..3_000), dice.usize(1..40), 1e3_f64.powf(dice.f64()));
    let items = |len: usize| (0..len).into_par_iter().inspect(move |_| work(nanos));
    let push = |mut part: Vec<usize>, item| (part.push(item), part).1;
    for _ in 0..5 {
        let parts: Vec<_> = items(len).with_min_len(least).fold(Vec::new, push).collect();
        assert!(parts.iter().all(|part| part.len() >= least.min(len)), "a part is too short");
        assert!(parts.into_iter().flatten().eq(0..len), "items are lost or out of order");
    }
    for _ in 0..5 {
        let parts = items(1_024).with_min_len(64).with_max_len(64).fold(|| (), |(), _| ());
        assert_eq!(parts.count(), 16, "a fixed split depends on the schedule");
    }
}

fn run(seed: u64, threads: usize) -> usize {
    let dice = &mut Rng::with_seed(seed);
    let taken = (0..threads).map(|_| false.into()).collect();
    let (in_progress, detached) = Default::default();
    let program =
        Arc::new(Program { seed, taken, in_progress, asks_for_indices: dice.bool(), detached });
    let mut leaves = 0;
    for round in 1..=3 {
        let start = |caller| {
            let (program, path) = (Arc::clone(&program), Path(round).child(caller));
            let call = move |is_parallel| program.call(path, DEPTH, is_parallel);
            thread::spawn(move || (call(true), call(false)))
        };
        let most = if dice.bool() { 1 } else { 8 };
        let callers: Vec<_> = (0..dice.usize(1..=most)).map(start).collect();
        for (ran, expected) in callers.into_iter().flat_map(thread::JoinHandle::join) {
            assert_eq!(ran, expected, "each leaf runs once");
            leaves += ran;
        }
        repeat(dice);
        match dice.u8(..4) {
            0 => assert!(pool::broadcast(|it| it.index()).into_iter().eq(0..threads)),
            1 => meet(threads),
            _ => thread::sleep(Duration::from_nanos(1e8_f64.powf(dice.f64()) as u64)),
        }
    }
    while program.detached.load(Relaxed) > 0 {
        thread::sleep(Duration::from_millis(1));
    }
    thread::sleep(Duration::from_millis(100));
    machine::take_ledger();
    thread::sleep(Duration::from_secs(1));
    assert_eq!(
        machine::take_ledger().nanos(Cause::Instructions),
        0.0,
        "an idle pool is not silent"
    );
    leaves
}

/// The seed chooses the threads, the cores, the program and the schedule.
pub fn check(mut model: Model) -> Result<(), String> {
    let dice = &mut Rng::with_seed(!model.seed);
    let (seed, threads) = (model.seed, (3.0 * 21.6_f64.powf(dice.f64())) as usize);
    model.cores = if dice.u8(..4) == 0 { dice.usize(2..=threads) } else { threads };
    model.stalls = [0.0, 1e-4, 1e-3, 5e-3][dice.usize(..4)];
    // SAFETY: the process has one real thread.
    unsafe { std::env::set_var("NEARFORK_NUM_THREADS", threads.to_string()) };
    let (leaves, end) = model.run(move || (run(seed, threads), machine::now()))?;
    println!(
        "{threads} threads on {} cores ran {leaves} leaves, and ended at {end} ns",
        model.cores
    );
    Ok(())
}
