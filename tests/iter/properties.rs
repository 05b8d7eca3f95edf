//! Random pipelines give what std's iterators and rayon give, wherever work is stolen.
//!
//! A plan is a random series of passes and then a consumer. Each pass is one loop through several
//! adaptors, with random arguments. One macro holds that code for all three libraries.

use crate::support::drops::{Drops, Tracked};
use crate::support::panics::{catch, throw};
use crate::support::pools::{THREADS, pool};
use crate::support::property::check;
use crate::support::watchdog::{wait_until, watchdog};
use nearfork::ThreadPool;
use quickcheck::{Arbitrary, Gen};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

const PASSES: usize = 11;
const CONSUMERS: usize = 14;

static RAYON: LazyLock<[rayon::ThreadPool; 4]> = LazyLock::new(|| {
    THREADS.map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
});

/// One loop: which one, its arguments, and the indices at which it waits for a thief.
#[derive(Clone, Debug)]
struct Step {
    kind: usize,
    /// Both from 1 to 6.
    small: [usize; 2],
    /// Up to a little more than the input's length.
    large: usize,
    min_len: usize,
    max_len: usize,
    gates: [usize; 3],
}

impl Arbitrary for Step {
    fn arbitrary(g: &mut Gen) -> Self {
        let mut below = |limit| u32::arbitrary(g).reverse_bits() as usize % limit;
        Step {
            kind: below(PASSES * CONSUMERS),
            small: [1 + below(6), 1 + below(6)],
            large: below(220),
            min_len: [1, 1, 1, 2, 9][below(5)],
            max_len: [usize::MAX, usize::MAX, usize::MAX, 1, 7][below(5)],
            gates: [below(8), below(40), below(150)],
        }
    }
}

/// A value that knows where it came from, and whose drops are counted.
struct Item {
    index: usize,
    value: u64,
    drops: Tracked<Drops>,
}

impl Item {
    fn new(index: usize, value: u64, drops: &Drops) -> Self {
        Item { index, value, drops: drops.track(drops.clone()) }
    }

    /// Neither commutative nor associative, so that any mistake in pairing shows.
    fn with(mut self, other: u64) -> Self {
        self.value = self.value.wrapping_mul(31).wrapping_add(other) % 1009;
        self
    }

    fn is_multiple_of(&self, divisor: usize) -> bool {
        self.value.is_multiple_of(divisor as u64)
    }
}

impl Clone for Item {
    fn clone(&self) -> Self {
        Item::new(self.index, self.value, &self.drops.value)
    }
}

/// What a loop calls with each item's index as it leaves the source.
type Visit<'a> = &'a (dyn Fn(usize) + Sync);

fn items(values: &[u64], drops: &Drops) -> Vec<Item> {
    values.iter().enumerate().map(|(index, &value)| Item::new(index, value, drops)).collect()
}

fn values(items: impl IntoIterator<Item = Item>) -> Vec<u64> {
    items.into_iter().map(|item| item.value).collect()
}

fn concatenate(mut left: Vec<Item>, mut right: Vec<Item>) -> Vec<Item> {
    left.append(&mut right);
    left
}

macro_rules! loops {
    ($module:ident, $($prelude:ident)::+, $intersperse:ident) => {
        mod $module {
            use super::{CONSUMERS, Drops, Item, PASSES, Step, Visit, concatenate, items, values};
            use $($prelude)::+::*;

            pub fn pass(step: &Step, input: &[u64], drops: &Drops, visit: Visit<'_>) -> Vec<u64> {
                let Step { small: [a, b], large, .. } = *step;
                let source = items(input, drops).into_par_iter();
                let source = source.with_min_len(step.min_len).with_max_len(step.max_len);
                let source = source.inspect(|item| visit(item.index));
                let other = items(&Vec::from_iter(0..large as u64), drops).into_par_iter();
                let pair = |(left, right): (Item, Item)| left.with(right.value);
                let numbered = |(index, item): (usize, Item)| item.with(index as u64);
                let copies = |item: Item| (0..item.value % 4).map(|n| item.clone().with(n)).collect();
                let copies: &(dyn Fn(Item) -> Vec<Item> + Sync) = &copies;
                let output: Vec<Item> = match step.kind % PASSES {
                    0 => source.skip(a).step_by(b).enumerate().map(numbered).collect(),
                    1 => source.rev().zip(other.skip(a)).map(pair).rev().collect(),
                    2 => other.take(a).chain(source).take(large).enumerate().map(numbered).collect(),
                    3 => source.interleave(other).skip(a).rev().step_by(b).collect(),
                    4 => source.chunks(a).rev().skip(b - 1).flatten_iter().collect(),
                    5 => source.filter(|item| !item.is_multiple_of(a + 1)).chain(other).collect(),
                    6 => source.take(large).flat_map(copies).map(|item| item.with(1)).collect(),
                    7 => {
                        let spaced = source.$intersperse(Item::new(0, 7, drops));
                        spaced.skip(a - 1).step_by(b).zip(other).map(pair).collect()
                    }
                    8 => {
                        let kept = |item: Item| (!item.is_multiple_of(b + 1)).then(|| item.with(2));
                        source.flat_map_iter(copies).filter_map(kept).collect()
                    }
                    9 => {
                        let runs = source.step_by(a).fold_with(Vec::new(), |run, item| {
                            concatenate(run, vec![item])
                        });
                        runs.flatten().collect()
                    }
                    _ => {
                        let folded = source.fold_chunks_with(a, 0, |sum, item| item.with(sum).value);
                        other.zip(folded).map(|(item, sum)| item.with(sum)).collect()
                    }
                };
                values(output)
            }

            pub fn consume(step: &Step, input: &[u64], drops: &Drops, visit: Visit<'_>) -> Vec<u64> {
                let Step { small: [a, b], large, .. } = *step;
                let source = items(input, drops).into_par_iter();
                let source = source.with_min_len(step.min_len).with_max_len(step.max_len);
                let source = source.inspect(|item| visit(item.index));
                let is_rare = |item: &Item| item.is_multiple_of(a * b * 3);
                let is_common = |item: &Item| !item.is_multiple_of(a + 1);
                let twice = |item: Item| [item.clone(), item.with(3)];
                let index = |index: usize| index as u64;
                let place = |item: Item| vec![item.index as u64, item.value];
                let key = |item: &Item| item.value % b as u64;
                match step.kind % CONSUMERS {
                    0 => vec![source.filter(is_common).map(|item| item.value).sum()],
                    1 => vec![index(source.step_by(a).filter(is_common).count())],
                    2 => source.filter(is_common).min_by_key(key).map_or(vec![], place),
                    3 => source.rev().max_by_key(key).map_or(vec![], place),
                    4 => source.flat_map(twice).find_first(is_rare).map_or(vec![], place),
                    5 => source.flat_map(twice).find_last(is_rare).map_or(vec![], place),
                    6 => Vec::from_iter(source.skip(b).position_first(|x| is_rare(&x)).map(index)),
                    7 => source.rev().positions(|item| is_rare(&item)).map(index).collect(),
                    8 => vec![source.take(large).any(|item| is_rare(&item)).into()],
                    9 => values(source.chunks(b).reduce_with(concatenate).unwrap_or_default()),
                    10 => {
                        let (common, rest): (Vec<_>, Vec<_>) = source.partition(is_common);
                        values(concatenate(common, rest))
                    }
                    11 => {
                        let pairs = source.map(|item| (item.clone().with(5), item));
                        let (left, right): (Vec<_>, Vec<_>) = pairs.unzip();
                        values(concatenate(left, right))
                    }
                    12 => {
                        let checked = source.map(|item| (item.value != large as u64).then_some(item));
                        checked.collect::<Option<Vec<_>>>().map_or(vec![u64::MAX], values)
                    }
                    _ => {
                        let entries = source.map(|item| (key(&item), item));
                        values(entries.collect::<std::collections::BTreeMap<_, _>>().into_values())
                    }
                }
            }
        }
    };
}

loops!(with_nearfork, nearfork::prelude, intersperse);
loops!(with_rayon, rayon::prelude, intersperse);
// std reserves the name `intersperse`.
loops!(with_std, super::serial, separated_by);

/// Rayon's names for what std's iterators do.
mod serial {
    use std::vec::IntoIter;

    pub trait Source: IntoIterator + Sized {
        fn into_par_iter(self) -> Self::IntoIter {
            self.into_iter()
        }
    }

    impl<T> Source for Vec<T> {}

    pub trait Serial: Iterator + Sized {
        fn with_min_len(self, _: usize) -> Self {
            self
        }

        fn with_max_len(self, _: usize) -> Self {
            self
        }

        fn interleave(self, other: impl Iterator<Item = Self::Item>) -> IntoIter<Self::Item> {
            let mut all = Vec::from_iter(self.enumerate().chain(other.enumerate()));
            all.sort_by_key(|(index, _)| *index);
            Vec::from_iter(all.into_iter().map(|(_, item)| item)).into_iter()
        }

        fn chunks(mut self, size: usize) -> IntoIter<Vec<Self::Item>> {
            let chunks = std::iter::repeat_with(|| Vec::from_iter(self.by_ref().take(size)));
            Vec::from_iter(chunks.take_while(|chunk| !chunk.is_empty())).into_iter()
        }

        fn fold_chunks_with<T: Copy>(
            self,
            size: usize,
            init: T,
            fold: impl Fn(T, Self::Item) -> T,
        ) -> impl Iterator<Item = T> {
            self.chunks(size).map(move |chunk| chunk.into_iter().fold(init, &fold))
        }

        fn separated_by(self, separator: Self::Item) -> impl Iterator<Item = Self::Item>
        where
            Self::Item: Clone,
        {
            self.flat_map(move |item| [separator.clone(), item]).skip(1)
        }

        fn flat_map_iter<T>(self, map: impl Fn(Self::Item) -> Vec<T>) -> impl Iterator<Item = T> {
            self.flat_map(map)
        }

        fn flatten_iter<T>(self) -> impl Iterator<Item = T>
        where
            Self::Item: IntoIterator<Item = T>,
        {
            self.flatten()
        }

        fn fold_with<T>(self, init: T, fold: impl Fn(T, Self::Item) -> T) -> IntoIter<T> {
            vec![self.fold(init, fold)].into_iter()
        }

        fn reduce_with(self, op: fn(Self::Item, Self::Item) -> Self::Item) -> Option<Self::Item> {
            self.reduce(op)
        }

        fn find_first(mut self, test: impl Fn(&Self::Item) -> bool) -> Option<Self::Item> {
            self.find(test)
        }

        fn find_last(self, test: impl Fn(&Self::Item) -> bool) -> Option<Self::Item> {
            self.filter(test).last()
        }

        fn position_first(mut self, test: impl Fn(Self::Item) -> bool) -> Option<usize> {
            self.position(test)
        }

        fn positions(self, test: impl Fn(Self::Item) -> bool) -> impl Iterator<Item = usize> {
            self.enumerate().filter_map(move |(index, item)| test(item).then_some(index))
        }
    }

    impl<I: Iterator> Serial for I {}
}

type Loop = fn(&Step, &[u64], &Drops, Visit<'_>) -> Vec<u64>;

const PASS: [Loop; 3] = [with_std::pass, with_rayon::pass, with_nearfork::pass];
const CONSUME: [Loop; 3] = [with_std::consume, with_rayon::consume, with_nearfork::consume];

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
    const CASES: usize = 200;
    static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| THREADS.map(pool));
    static FORCED: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];

    fn agrees(plan: Plan) {
        let steps = plan.passes.iter().map(|step| (step, PASS)).chain([(&plan.consumer, CONSUME)]);
        steps.fold(plan.input.clone(), |input, (step, [std, rayon, ours])| {
            let expected = std(step, &input, &Drops::default(), &|_| ());
            for ((pool, peer), forced) in POOLS.iter().zip(&*RAYON).zip(&FORCED) {
                let threads = pool.current_num_threads();
                let peers = peer.install(|| rayon(step, &input, &Drops::default(), &|_| ()));
                assert_eq!(peers, expected, "rayon on {threads} threads: {step:?}");

                let (gates, drops) = (Gates::new(pool, step), Drops::default());
                let result = pool.install(|| ours(step, &input, &drops, &|at| gates.visit(at)));
                assert_eq!(result, expected, "on {threads} threads: {step:?}");
                drops.assert_balanced();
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

#[test]
fn a_panic_at_any_position_of_any_pipeline_drops_each_value_once() {
    watchdog(|| {
        let (pools, input) = (THREADS.map(pool), Vec::from_iter(1..=12));
        let passes = (0..PASSES).map(|kind| (kind, with_nearfork::pass as Loop));
        let consumers = (0..CONSUMERS).map(|kind| (kind, with_nearfork::consume as Loop));
        for (kind, ours) in passes.chain(consumers) {
            let (min_len, max_len) = (1, usize::MAX);
            let step = Step { kind, small: [2, 3], large: 14, min_len, max_len, gates: [0, 3, 7] };
            for (pool, fatal) in pools.iter().flat_map(|pool| (0..12).map(move |at| (pool, at))) {
                let (gates, drops) = (Gates::new(pool, &step), Drops::default());
                let thrown = AtomicUsize::new(0);
                let visit = |index| {
                    gates.visit(index);
                    if index == fatal {
                        thrown.fetch_add(1, Relaxed);
                        throw(index);
                    }
                };
                let outcome = catch(|| pool.install(|| ours(&step, &input, &drops, &visit)));
                // Some loops skip the item, or stop before it.
                assert_eq!(outcome.err(), (thrown.into_inner() > 0).then_some(fatal), "{step:?}");
                drops.assert_balanced();
            }
        }
    });
}
