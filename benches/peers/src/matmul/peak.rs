//! A multiply against as many multiply-adds with no loads or stores: the ratio is the share of peak.

use std::{arch::x86_64::*, env, hint::black_box, thread};

use peers::{Bench, Row, THREADS, Target, timed};

use super::{Number, Problem, cube, pool};

/// Enough independent sums to keep two multipliers of latency 4 busy, and few enough for AVX2.
const CHAINS: usize = 12;

/// A loop of multiply-adds that this processor can run.
#[derive(Clone, Copy)]
struct Bare {
    name: &'static str,
    vector_bytes: usize,
    spin: unsafe fn(usize),
}

macro_rules! bare {
    ($name:literal, $features:literal, $splat:ident, $multiply_add:ident, $bytes:literal) => {{
        #[target_feature(enable = $features)]
        fn spin(rounds: usize) {
            let [factor, term] = black_box([$splat(0.5); 2]);
            let mut sums = black_box([term; CHAINS]);
            for _ in 0..rounds {
                for sum in &mut sums {
                    *sum = $multiply_add(factor, term, *sum);
                }
            }
            black_box(sums.map(|sum| $multiply_add(sum, sum, sum)));
        }
        Bare { name: $name, vector_bytes: $bytes, spin }
    }};
}

/// The peak is that of the instructions that `NEARFORK_SIMD` leaves the multiply.
pub fn run(bench: &Bench) {
    let is_capped = env::var("NEARFORK_SIMD").is_ok_and(|cap| cap == "avx2");
    let bare = if is_x86_feature_detected!("avx512f") && !is_capped {
        bare!("AVX-512", "avx512f", _mm512_set1_pd, _mm512_fmadd_pd, 64)
    } else if is_x86_feature_detected!("fma") {
        bare!("AVX2", "fma", _mm256_set1_pd, _mm256_fmadd_pd, 32)
    } else {
        return;
    };
    for (threads, side) in [(1, 1024), (THREADS, 1024), (1, 2048), (THREADS, 2048)] {
        share_of_peak::<f64>(bench, bare, threads, side);
        share_of_peak::<f32>(bench, bare, threads, side);
    }
}

fn share_of_peak<T: Number>(bench: &Bench, bare: Bare, threads: usize, side: usize) {
    let work = format!("peak {} {threads}t {side}³", std::any::type_name::<T>());
    if !bench.wants(&work) {
        return;
    }
    // The instruction takes as long on either type.
    let instructions = side.pow(3) * size_of::<T>() / bare.vector_bytes;
    // SAFETY: `run` has found the instruction set.
    let spin = || timed(|| unsafe { (bare.spin)(instructions / threads / CHAINS) }).1;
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
    let name = format!("bare {} FMA ({rate:.0} GFLOP/s)", bare.name);
    bench.print(Row::new(&work, &ours, &name, &peak, Target::Speedup(0.7)));
}
