//! The sorts' targets, against rayon and std.

#[path = "../../workloads/keys.rs"]
mod keys;

use std::hint::black_box;

use keys::{Shape, noise};
use nearfork::slice::{ParallelSlice as OurSlice, ParallelSliceMut as Ours};
use peers::{Bench, Row, Target, Times, once, timed};
use rayon::slice::ParallelSliceMut as Rayon;

const LARGE: usize = 10_000_000;
const MEDIUM: usize = 1_000_000;

/// A key, and the record's first index.
type Record = (u64, u64);

fn compare_keys<T>(a: &(u64, T), b: &(u64, T)) -> std::cmp::Ordering {
    a.0.cmp(&b.0)
}

#[inline]
fn compare_floats(a: &f64, b: &f64) -> std::cmp::Ordering {
    a.partial_cmp(b).expect("there is no NaN")
}

/// Takes some tens of nanoseconds.
fn compare_slowly(a: &Record, b: &Record) -> std::cmp::Ordering {
    black_box((0..20).fold(a.0, |key, _| noise(key)));
    compare_keys(a, b)
}

/// The same sort by nearfork, rayon and std.
struct Contest<T> {
    name: &'static str,
    sorts: [fn(&mut [T]); 3],
    make: fn(Shape, usize) -> Vec<T>,
    in_order: fn(&T, &T) -> bool,
    /// Summed over the items, this shows that none was lost.
    hash: fn(&T) -> u64,
}

const U64: Contest<u64> = Contest {
    name: "u64, unstable",
    sorts: [Ours::par_sort_unstable, Rayon::par_sort_unstable, <[_]>::sort_unstable],
    make: |shape, len| shape.keys(len, 1),
    in_order: u64::le,
    hash: |&key| noise(key),
};

const STABLE_U64: Contest<u64> =
    Contest { name: "u64, stable", sorts: [Ours::par_sort, Rayon::par_sort, <[_]>::sort], ..U64 };

const U32: Contest<u32> = Contest {
    name: "u32, unstable",
    sorts: [Ours::par_sort_unstable, Rayon::par_sort_unstable, <[_]>::sort_unstable],
    make: |shape, len| shape.keys(len, 1).into_iter().map(|key| key as u32).collect(),
    in_order: u32::le,
    hash: |&key| noise(key.into()),
};

const F64: Contest<f64> = Contest {
    name: "f64, total order",
    sorts: [
        Ours::par_sort_floats,
        |items| Rayon::par_sort_unstable_by(items, f64::total_cmp),
        |items| items.sort_unstable_by(f64::total_cmp),
    ],
    make: |shape, len| shape.keys(len, 1).into_iter().map(|key| key as i64 as f64).collect(),
    in_order: f64::le,
    hash: |key| noise(key.to_bits()),
};

const COMPARED_F64: Contest<f64> = Contest {
    name: "f64, unstable by `total_cmp`",
    sorts: [|items| Ours::par_sort_unstable_by(items, f64::total_cmp), F64.sorts[1], F64.sorts[2]],
    ..F64
};

const PARTIAL_F64: Contest<f64> = Contest {
    name: "f64, unstable by `partial_cmp`",
    sorts: [
        |items| Ours::par_sort_unstable_by(items, compare_floats),
        |items| Rayon::par_sort_unstable_by(items, compare_floats),
        |items| items.sort_unstable_by(compare_floats),
    ],
    ..F64
};

const RECORDS: Contest<Record> = Contest {
    name: "records, unstable",
    sorts: [
        |items| Ours::par_sort_unstable_by_key(items, |record| record.0),
        |items| Rayon::par_sort_unstable_by_key(items, |record| record.0),
        |items| items.sort_unstable_by_key(|record| record.0),
    ],
    make: |shape, len| shape.records(len, 1),
    in_order: |a, b| a.0 <= b.0,
    hash: |record| noise(record.0 ^ noise(record.1)),
};

const STABLE_RECORDS: Contest<Record> = Contest {
    name: "records, stable",
    sorts: [
        |items| Ours::par_sort_by_key(items, |record| record.0),
        |items| Rayon::par_sort_by_key(items, |record| record.0),
        |items| items.sort_by_key(|record| record.0),
    ],
    in_order: Record::lt,
    ..RECORDS
};

const COMPARED_RECORDS: Contest<Record> = Contest {
    name: "records, unstable by comparison",
    sorts: [
        |items| Ours::par_sort_unstable_by(items, compare_keys),
        |items| Rayon::par_sort_unstable_by(items, compare_keys),
        |items| items.sort_unstable_by(compare_keys),
    ],
    ..RECORDS
};

const STABLE_COMPARED_RECORDS: Contest<Record> = Contest {
    name: "records, stable by comparison",
    sorts: [
        |items| Ours::par_sort_by(items, compare_keys),
        |items| Rayon::par_sort_by(items, compare_keys),
        |items| items.sort_by(compare_keys),
    ],
    ..STABLE_RECORDS
};

const SLOWLY_COMPARED_RECORDS: Contest<Record> = Contest {
    name: "records, stable by a dear comparison",
    sorts: [
        |items| Ours::par_sort_by(items, compare_slowly),
        |items| Rayon::par_sort_by(items, compare_slowly),
        |items| items.sort_by(compare_slowly),
    ],
    ..STABLE_RECORDS
};

const CACHED_RECORDS: Contest<Record> = Contest {
    name: "records, cached key",
    sorts: [
        |items| Ours::par_sort_by_cached_key(items, |record| record.0),
        |items| Rayon::par_sort_by_cached_key(items, |record| record.0),
        |items| items.sort_by_cached_key(|record| record.0),
    ],
    ..STABLE_RECORDS
};

const STRINGS: Contest<String> = Contest {
    name: "strings, unstable",
    sorts: [Ours::par_sort_unstable, Rayon::par_sort_unstable, <[_]>::sort_unstable],
    make: |shape, len| shape.strings(len, 1),
    in_order: String::le,
    hash: |text| noise(text.parse().expect("it is a key")),
};

const STABLE_STRINGS: Contest<String> = Contest {
    name: "strings, stable",
    sorts: [Ours::par_sort, Rayon::par_sort, <[_]>::sort],
    ..STRINGS
};

/// Items that point to the heap, under an order that does not look there.
const NAMED_RECORDS: Contest<(u64, String)> = Contest {
    name: "records with a string, unstable by comparison",
    sorts: [
        |items| Ours::par_sort_unstable_by(items, compare_keys),
        |items| Rayon::par_sort_unstable_by(items, compare_keys),
        |items| items.sort_unstable_by(compare_keys),
    ],
    make: |shape, len| shape.keys(len, 1).into_iter().zip(shape.strings(len, 2)).collect(),
    in_order: |a, b| a.0 <= b.0,
    hash: |record| noise(record.0 ^ (STRINGS.hash)(&record.1)),
};

/// Calls the method on each of the contests, whose types differ.
macro_rules! each {
    ([$($contest:ident),*].$method:ident $arguments:tt) => { $($contest.$method $arguments;)* };
}

pub fn run(bench: &Bench) {
    if let Some(probe) = &bench.options.probe {
        each!([U64, U32, F64, RECORDS, STABLE_RECORDS].answer(probe));
        return;
    }
    each!([U64, U32, F64].large(bench, Shape::Random, 2.5, None));
    each!([U64, U32, F64].with_avx2(bench));
    RECORDS.large(bench, Shape::Random, 1.3, Some(1.7));
    each!([COMPARED_F64, PARTIAL_F64, COMPARED_RECORDS].large(bench, Shape::Random, 1.35, None));
    STABLE_COMPARED_RECORDS.large(bench, Shape::Random, 1.0, None);
    STABLE_RECORDS.large(bench, Shape::Random, 1.5, None);
    STABLE_RECORDS.large(bench, Shape::Few(100), 1.5, None);
    for shape in Shape::ALL {
        each!([U64, STABLE_U64, RECORDS, STABLE_RECORDS].medium(bench, shape));
        each!([COMPARED_RECORDS, STABLE_COMPARED_RECORDS].medium(bench, shape));
        each!([STRINGS, STABLE_STRINGS].medium(bench, shape));
        each!([COMPARED_RECORDS, STABLE_COMPARED_RECORDS].crowded(bench, shape));
    }
    for shape in [Shape::Random, Shape::Saw(5)] {
        SLOWLY_COMPARED_RECORDS.against_the_faster(bench, "8,000", 8000, shape);
    }
    NAMED_RECORDS.medium(bench, Shape::Random);
    each!([U64, STABLE_U64, RECORDS, STABLE_RECORDS, CACHED_RECORDS].lengths(bench));
    each!([COMPARED_RECORDS, STABLE_COMPARED_RECORDS].lengths(bench));
    CACHED_RECORDS.large(bench, Shape::Random, 1.0, None);
    argsort(bench);
    let numbers: [Select<u64>; 2] = [
        |items, index| *Ours::par_select_nth_unstable(items, index).1,
        |items, index| *items.select_nth_unstable(index).1,
    ];
    median(bench, &U64, numbers);
    let records: [Select<Record>; 2] = [
        |items, index| Ours::par_select_nth_unstable_by_key(items, index, |record| record.0).1.0,
        |items, index| items.select_nth_unstable_by_key(index, |record| record.0).1.0,
    ];
    median(bench, &RECORDS, records);
}

impl<T: Clone> Contest<T> {
    /// Sorts a copy of each `len` items of `input`, checks them, and returns the time for one.
    fn turn(&self, contender: usize, input: &[T], len: usize) -> f64 {
        let mut items = input.to_vec();
        let calls = input.len().checked_div(len).unwrap_or(1000);
        let part = |call| call * len..(call + 1) * len;
        let sort = self.sorts[contender];
        let ((), time) =
            timed(|| (0..calls).for_each(|call| sort(black_box(&mut items[part(call)]))));
        let sum = |items: &[T]| items.iter().map(self.hash).fold(0, u64::wrapping_add);
        let sorted = (0..calls).all(|call| items[part(call)].is_sorted_by(self.in_order));
        assert!(sorted && sum(&items) == sum(input), "a contender gave a wrong result");
        time / calls as f64
    }

    fn compare(&self, bench: &Bench, input: &[T], len: usize) -> [Times; 3] {
        let turn = |contender| self.turn(contender, input, len);
        bench.compare([&mut || turn(0), &mut || turn(1), &mut || turn(2)])
    }

    fn large(&self, bench: &Bench, shape: Shape, over_rayon: f64, over_std: Option<f64>) {
        let work = format!("10^7 {}, {shape:?}", self.name);
        if bench.wants(&work) {
            let [ours, rayon, std] = self.compare(bench, &(self.make)(shape, LARGE), LARGE);
            let row =
                |name, peer, ratio| Row::new(&work, &ours, name, peer, Target::Speedup(ratio));
            bench.print(row("rayon", &rayon, over_rayon).beside("std", &std));
            over_std.into_iter().for_each(|ratio| bench.print(row("std", &std, ratio)));
        }
    }

    /// The instruction set is chosen once in a process, so each turn takes a new one.
    fn with_avx2(&self, bench: &Bench) {
        let work = format!("AVX2 only, 10^7 {}", self.name);
        let turn = |contender: usize| {
            bench.in_child(
                &format!("{contender} {LARGE} {}", self.name),
                &[("NEARFORK_SIMD", "avx2")],
            )
        };
        if bench.wants(&work) {
            let [ours, rayon] = bench.compare([&mut || turn(0), &mut || turn(1)]);
            bench.print(Row::new(&work, &ours, "rayon", &rayon, Target::Speedup(1.5)));
        }
    }

    /// Takes one turn if `probe` is a contender's number, a length and this contest's name.
    fn answer(&self, probe: &str) {
        if let [contender, len, name] = probe.splitn(3, ' ').collect::<Vec<_>>()[..]
            && name == self.name
        {
            let [contender, len] = [contender, len].map(|text| text.parse().expect("a number"));
            println!("{}", self.turn(contender, &(self.make)(Shape::Random, len), len));
        }
    }

    fn medium(&self, bench: &Bench, shape: Shape) {
        self.against_the_faster(bench, "10^6", MEDIUM, shape);
    }

    /// Gives both libraries a pool of eight threads, however few CPUs there are.
    fn crowded(&self, bench: &Bench, shape: Shape)
    where
        T: Sync,
    {
        let work = format!("8 threads, {}, {shape:?}", self.name);
        if bench.wants(&work) {
            let input = (self.make)(shape, MEDIUM);
            let ours = nearfork::ThreadPoolBuilder::new().num_threads(8).build().expect("a pool");
            let rayon = rayon::ThreadPoolBuilder::new().num_threads(8).build().expect("a pool");
            let turn = |contender| self.turn(contender, &input, MEDIUM);
            let [ours, rayon] = bench
                .compare([&mut || ours.install(|| turn(0)), &mut || rayon.install(|| turn(1))]);
            bench.print(Row::new(&work, &ours, "rayon", &rayon, Target::Speedup(0.9)));
        }
    }

    /// Judges the shape against whichever of rayon and std is faster on it.
    fn against_the_faster(&self, bench: &Bench, count: &str, len: usize, shape: Shape) {
        let work = format!("{count} {}, {shape:?}", self.name);
        if bench.wants(&work) {
            let [ours, rayon, std] = self.compare(bench, &(self.make)(shape, len), len);
            let mut peers = [("rayon", rayon), ("std", std)];
            peers.sort_by(|a, b| a.1.median().total_cmp(&b.1.median()));
            let [(name, best), (other_name, other)] = &peers;
            let row = Row::new(&work, &ours, name, best, Target::NotSlower);
            bench.print(row.beside(other_name, other));
        }
    }

    /// Prints the worst of many lengths, which lie on both sides of each power of two.
    fn lengths(&self, bench: &Bench) {
        let work = format!("n up to 10^5, {}", self.name);
        if !bench.wants(&work) {
            return;
        }
        let near_powers =
            (3..=16).flat_map(|power| [(1 << power) - 1, (1 << power) + 1, 3 << (power - 1)]);
        let rows = (0..7).chain(near_powers).chain([100_000]).map(|len: usize| {
            // Short sorts are timed in bulk, each on its own keys. Longer ones meet a resting pool.
            let calls = if len <= 4096 { 30_000 / len.max(1) } else { 1 };
            let input = (self.make)(Shape::Random, len * calls);
            let [ours, rayon, std] = self.compare(bench, &input, len);
            let target = Target::Within { factor: 1.1, slack: 300e-9 };
            Row::new(&format!("{work}, n = {len}"), &ours, "std", &std, target)
                .beside("rayon", &rayon)
        });
        let mut rows: Vec<_> = rows.collect();
        if bench.options.verbose {
            rows.iter().for_each(|row| bench.print(row.clone()));
        }
        rows.sort_by(|a, b| a.share_used.total_cmp(&b.share_used));
        let mut worst = rows.pop().expect("there are lengths");
        worst.work += " (the worst)";
        bench.print(worst);
    }
}

/// rayon has no argsort; its best form sorts pairs of a key and an index.
fn argsort(bench: &Bench) {
    use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

    let work = "10^7 u64, argsort";
    if !bench.wants(work) {
        return;
    }
    let keys = Shape::Random.keys(LARGE, 1);
    let by_rayon = || -> Vec<usize> {
        let mut pairs: Vec<_> = keys.par_iter().copied().zip(0..LARGE).collect();
        Rayon::par_sort_unstable(&mut pairs[..]);
        pairs.par_iter().map(|pair| pair.1).collect()
    };
    let expected = by_rayon();
    let check = |(indices, time): (Vec<usize>, f64)| {
        assert!(indices == expected, "a contender gave a wrong result");
        time
    };
    let [ours, rayon] = bench
        .compare([&mut || check(timed(|| OurSlice::par_argsort(&keys[..]))), &mut || {
            check(timed(by_rayon))
        }]);
    bench.print(Row::new(work, &ours, "rayon", &rayon, Target::NotSlower));
}

/// Returns the key at a rank.
type Select<T> = fn(&mut [T], usize) -> u64;

/// rayon has no selection, so the peer is std.
fn median<T: Clone>(bench: &Bench, contest: &Contest<T>, selects: [Select<T>; 2]) {
    let work = format!("10^7 {}, median", contest.name);
    if !bench.wants(&work) {
        return;
    }
    let input = (contest.make)(Shape::Random, LARGE);
    let expected = selects[1](&mut input.clone(), LARGE / 2);
    let turn = |contender: usize| {
        let mut items = input.clone();
        once(expected, || selects[contender](&mut items, LARGE / 2))
    };
    let [ours, std] = bench.compare([&mut || turn(0), &mut || turn(1)]);
    bench.print(Row::new(&work, &ours, "std", &std, Target::NotSlower));
}
