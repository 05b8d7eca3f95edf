//! Random pipelines give what std's iterators and rayon give, wherever work is stolen.
//!
//! A plan is a random series of passes and then a consumer. Each pass is one loop through several
//! adaptors, with random arguments. Between them they use every adaptor type and every sink.

mod item;
mod loops;
mod serial;

use crate::support::panics::{catch, throw};
use crate::support::pools::{THREADS, pool};
use crate::support::property::check;
use crate::support::watchdog::{wait_until, watchdog};
use item::{Blown, Ledger};
use loops::{CONSUME, CONSUMERS, Loop, PASS, PASSES, Step};
use nearfork::ThreadPool;
use quickcheck::{Arbitrary, Gen};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

static RAYON: LazyLock<[rayon::ThreadPool; 4]> = LazyLock::new(|| {
    THREADS.map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
});

/// Holds up chosen items of one loop until another thread has taken some of what lies after them.
struct Gates<'a> {
    pool: &'a ThreadPool,
    indices: [usize; 3],
    /// Only one item waits at a time, so that some thread is always left to steal.
    turn: Mutex<()>,
    forced: AtomicUsize,
}

impl<'a> Gates<'a> {
    fn new(pool: &'a ThreadPool, step: &Step) -> Self {
        Gates { pool, indices: step.gates, turn: Mutex::new(()), forced: AtomicUsize::new(0) }
    }

    fn visit(&self, index: usize) {
        let has_pending = || self.pool.current_thread_has_pending_tasks() == Some(true);
        if self.pool.current_num_threads() > 1
            && self.indices.contains(&index)
            && let Ok(_turn) = self.turn.try_lock()
        {
            let steals = self.pool.stats().steals;
            if has_pending() {
                wait_until(|| self.pool.stats().steals > steals);
                self.forced.fetch_add(1, Relaxed);
            }
        }
    }
}

#[derive(Clone, Debug)]
struct Plan {
    input: Vec<u64>,
    passes: Vec<Step>,
    consumer: Step,
}

impl Arbitrary for Plan {
    fn arbitrary(g: &mut Gen) -> Self {
        let input = Vec::<u32>::arbitrary(g).into_iter().map(|n| u64::from(n % 1009)).collect();
        let passes = (0..*g.choose(&[0, 1, 2, 3]).unwrap()).map(|_| Step::arbitrary(g)).collect();
        Plan { input, passes, consumer: Step::arbitrary(g) }
    }
}

#[test]
fn random_pipelines_agree_with_std_and_rayon_under_forced_steals() {
    const CASES: usize = 250;
    static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| THREADS.map(pool));
    static FORCED: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];

    fn agrees(plan: Plan) {
        let steps = plan.passes.iter().map(|step| (step, PASS)).chain([(&plan.consumer, CONSUME)]);
        steps.fold(plan.input.clone(), |input, (step, [std, rayon, ours])| {
            let expected = std(step, &input, &Ledger::default(), &|_| ());
            for ((pool, peer), forced) in POOLS.iter().zip(&*RAYON).zip(&FORCED) {
                let threads = pool.current_num_threads();
                let peers = peer.install(|| rayon(step, &input, &Ledger::default(), &|_| ()));
                assert_eq!(peers, expected, "rayon on {threads} threads: {step:?}");

                let (gates, ledger) = (Gates::new(pool, step), Ledger::default());
                let result = pool.install(|| ours(step, &input, &ledger, &|at| gates.visit(at)));
                assert_eq!(result, expected, "on {threads} threads: {step:?}");
                ledger.drops.assert_balanced();
                forced.fetch_add(gates.forced.into_inner(), Relaxed);
            }
            expected
        });
    }

    watchdog(|| check(CASES as u64, 200, agrees as fn(Plan)));
    for (pool, forced) in POOLS.iter().zip(&FORCED).skip(1) {
        let forced = forced.load(Relaxed);
        assert!(forced >= CASES, "only {forced} steals were forced on {pool:?}");
        assert!(pool.stats().steals >= forced as u64);
    }
}

/// Each pass and each consumer, as std, rayon and nearfork run it, with arguments for 12 items.
fn every_loop() -> impl Iterator<Item = (Step, [Loop; 3])> {
    let (min_len, max_len) = (1, usize::MAX);
    let step =
        move |kind| Step { kind, small: [2, 3], large: 14, min_len, max_len, gates: [0, 3, 7] };
    let passes = (0..PASSES).map(move |kind| (step(kind), PASS));
    passes.chain((0..CONSUMERS).map(move |kind| (step(kind), CONSUME)))
}

#[test]
fn a_panic_at_any_position_of_any_pipeline_drops_each_value_once() {
    watchdog(|| {
        let (pools, input) = (THREADS.map(pool), Vec::from_iter(1..=12));
        for (step, [.., ours]) in every_loop() {
            for (pool, fatal) in pools.iter().flat_map(|pool| (0..12).map(move |at| (pool, at))) {
                let (gates, ledger) = (Gates::new(pool, &step), Ledger::default());
                let thrown = AtomicUsize::new(0);
                let visit = |index| {
                    gates.visit(index);
                    if index == fatal {
                        thrown.fetch_add(1, Relaxed);
                        throw(index);
                    }
                };
                let outcome = catch(|| pool.install(|| ours(&step, &input, &ledger, &visit)));
                // Some loops skip the item, or stop before it.
                assert_eq!(outcome.err(), (thrown.into_inner() > 0).then_some(fatal), "{step:?}");
                ledger.drops.assert_balanced();
            }
        }
    });
}

#[test]
fn a_panic_in_any_closure_clone_or_merge_drops_each_value_once() {
    watchdog(|| {
        let (pool, input) = (pool(3), Vec::from_iter(1..=12));
        for (step, [std, _, ours]) in every_loop() {
            let survivor = (1..).find_map(|uses| {
                let (gates, ledger) = (Gates::new(&pool, &step), Ledger::blowing_at(uses));
                let run = || ours(&step, &input, &ledger, &|at| gates.visit(at));
                let outcome = catch::<Blown, _>(|| pool.install(run)).ok();
                assert_eq!(outcome.is_none(), ledger.has_blown(), "use {uses} in {step:?}");
                ledger.drops.assert_balanced();
                outcome
            });
            assert_eq!(survivor, Some(std(&step, &input, &Ledger::default(), &|_| ())), "{step:?}");
        }
    });
}
