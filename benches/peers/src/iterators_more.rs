//! The iterators' less common sources, adaptors and targets, each against rayon.

use std::{fmt::Debug, hint::black_box};

use peers::{Bench, Row, Target, timed};

/// The same expression in both libraries, as functions of `$input`.
macro_rules! both {
    (|$input:ident: $type:ty| -> $out:ty $body:block) => {{
        let contenders: [fn($type) -> $out; 2] = [
            |$input| {
                #[allow(unused_imports)]
                use nearfork::{iter, prelude::*};
                $body
            },
            |$input| {
                #[allow(unused_imports)]
                use rayon::{iter, prelude::*};
                $body
            },
        ];
        contenders
    }};
}

pub fn run(bench: &Bench) {
    for exponent in [5, 7] {
        let len = 10usize.pow(exponent);
        let size = Size { bench, exponent };
        let numbers = Vec::from_iter((0..len as u64).map(scatter));
        let (slice, text) = (|| numbers.as_slice(), words(&numbers));

        let unzip = both!(|all: &[u64]| -> (Vec<u64>, Vec<u32>) {
            all.par_iter().map(|&n| (n ^ 1, n as u32)).unzip()
        });
        size.row("unzip", slice, unzip);
        let partition = both!(|all: &[u64]| -> (Vec<u64>, Vec<u64>) {
            all.par_iter().copied().partition(|n| n % 3 == 0)
        });
        size.row("partition", slice, partition);
        let any = both!(|all: &[u64]| -> bool {
            let absent = black_box(u64::MAX);
            all.par_iter().any(|&n| n == absent)
        });
        size.row("any, with no match", slice, any);
        let split = both!(|text: &str| -> Vec<&str> { text.par_split_whitespace().collect() });
        size.row("par_split_whitespace-collect of bytes", || text.as_str(), split);
        let owned = both!(|all: Vec<u64>| -> Vec<u64> {
            all.into_par_iter().map(|n| n ^ n >> 7).collect()
        });
        size.row("map-collect of an owned Vec", || numbers.clone(), owned);
        let sum = both!(|all: &[u64]| -> u64 { all.par_iter().step_by(black_box(3)).sum() });
        size.row("step_by-sum", slice, sum);
        let kept =
            both!(|all: &[u64]| -> Vec<&u64> { all.par_iter().step_by(black_box(3)).collect() });
        size.row("step_by-collect", slice, kept);
        let postfix = both!(|len: usize| -> usize {
            iter::walk_tree_postfix(1, |&node| children(node, len)).sum()
        });
        size.row("walk_tree_postfix-sum", || len, postfix);
        let postfix = both!(|len: usize| -> Vec<usize> {
            iter::walk_tree_postfix(1, |&node| children(node, len)).collect()
        });
        size.row("walk_tree_postfix-collect", || len, postfix);
    }
    bridge_on_one_thread(bench);
}

fn scatter(n: u64) -> u64 {
    let n = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (n ^ n >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32
}

/// A byte for each number. One in six is a space.
fn words(numbers: &[u64]) -> String {
    numbers.iter().map(|n| if n % 6 == 0 { ' ' } else { 'a' }).collect()
}

/// The children of a node in a binary heap of `len` nodes.
fn children(node: usize, len: usize) -> std::ops::Range<usize> {
    2 * node..(2 * node + 2).min(len + 1)
}

struct Size<'a> {
    bench: &'a Bench,
    exponent: u32,
}

impl Size<'_> {
    fn row<I, R: PartialEq + Debug>(
        &self,
        name: &str,
        input: impl Fn() -> I,
        [ours, rayon]: [impl Fn(I) -> R; 2],
    ) {
        let work = format!("{name}, 10^{} items", self.exponent);
        if !self.bench.wants(&work) {
            return;
        }
        let expected = rayon(input());
        let runs = (4_000_000 / 10usize.pow(self.exponent)).max(1);
        let turn = |contender: &dyn Fn(I) -> R| {
            let one = |_| {
                let input = black_box(input());
                let (result, time) = timed(|| contender(input));
                assert!(result == expected, "a contender gave a wrong result");
                time
            };
            // A short run is timed with the caches filled and the workers awake.
            (0..runs / 4).for_each(|run| _ = one(run));
            (0..runs).map(one).sum::<f64>() / runs as f64
        };
        let [ours, rayon] = self.bench.compare([&mut || turn(&ours), &mut || turn(&rayon)]);
        self.bench.print(Row::new(&work, &ours, "rayon", &rayon, Target::NotSlower));
    }
}

fn bridge_on_one_thread(bench: &Bench) {
    let ours = nearfork::ThreadPoolBuilder::new().num_threads(1).build().expect("no thread");
    let rayon = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("no thread");
    let sums = both!(|len: u64| -> u64 {
        let mut numbers = 0..len;
        std::iter::from_fn(|| numbers.next()).par_bridge().map(scatter).sum()
    });
    let contenders: [&dyn Fn(u64) -> u64; 2] =
        [&|len| ours.install(|| sums[0](len)), &|len| rayon.install(|| sums[1](len))];
    let name = "par_bridge with no size hint, one thread";
    Size { bench, exponent: 6 }.row(name, || 1_000_000, contenders);
}
