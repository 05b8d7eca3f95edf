//! A multiply against as many multiply-adds with no loads or stores: the ratio is the share of peak.

use std::{arch::x86_64::*, hint::black_box, thread};

use peers::{Bench, Row, THREADS, Target, timed};

use super::{Number, Problem, cube, pool};

/// Enough independent sums to keep two multipliers of latency 4 busy.
const CHAINS: usize = 16;

pub fn run(bench: &Bench) {
    if is_x86_feature_detected!("avx512f") {
        for (threads, side) in [(1, 1024), (THREADS, 1024), (1, 2048), (THREADS, 2048)] {
            share_of_peak::<f64>(bench, threads, side);
            share_of_peak::<f32>(bench, threads, side);
        }
    }
}

fn share_of_peak<T: Number>(bench: &Bench, threads: usize, side: usize) {
    let work = format!("peak {} {threads}t {side}³", std::any::type_name::<T>());
    if !bench.wants(&work) {
        return;
    }
    // The instruction takes as long on either type.
    let instructions = side.pow(3) * size_of::<T>() / size_of::<__m512d>();
    // SAFETY: `run` has found the instruction set.
    let spin = || timed(|| unsafe { multiply_add(instructions / threads / CHAINS) }).1;
    let (problem, pool) = (Problem::<T>::new(cube(side)), pool(threads));
    let [ours, peak] = bench.compare([&mut || problem.ours(Some(&pool)), &mut || {
        let times = thread::scope(|scope| {
            let spinners = Vec::from_iter((0..threads).map(|_| scope.spawn(spin)));
            Vec::from_iter(spinners.into_iter().map(|it| it.join().expect("it cannot panic")))
        });
        // The cores' rates add up.
        threads as f64 / times.iter().map(|time| time.recip()).sum::<f64>()
    }]);
    let rate = 2e-9 * side.pow(3) as f64 / peak.median();
    let name = format!("bare FMA ({rate:.0} GFLOP/s)");
    bench.print(Row::new(&work, &ours, &name, &peak, Target::Speedup(0.7)));
}

#[target_feature(enable = "avx512f")]
fn multiply_add(rounds: usize) -> [__m512d; CHAINS] {
    let [factor, term] = black_box([_mm512_set1_pd(0.5); 2]);
    let mut sums = black_box([term; CHAINS]);
    for _ in 0..rounds {
        for sum in &mut sums {
            *sum = _mm512_fmadd_pd(factor, term, *sum);
        }
    }
    sums
}
