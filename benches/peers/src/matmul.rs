//! Matrix multiply beside faer, on the same memory. Shapes are rows x inner x columns.
//!
//! A row's name is its group, type, thread count and shape, so `"thin f64 2t"` is a filter.

#[cfg(target_arch = "x86_64")]
mod peak;
mod strides;

use std::{any::type_name, cell::RefCell, hint::black_box};

use faer::{Accum, MatMut, MatRef, Par, traits::ComplexField};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, NdFloat, ShapeBuilder};
use nearfork::linalg::{Element, matmul_into, transpose_into};
use nearfork::{ThreadPool, ThreadPoolBuilder, prelude::*};
use peers::{Bench, Row, THREADS, Target, Times, Turn, timed};

/// Rows, inner dimension, columns, and which of the factors are column-major.
type Shape = (usize, usize, usize, &'static str);

const fn cube(side: usize) -> Shape {
    (side, side, side, "")
}

const SQUARE: &[Shape] = &[
    cube(255),
    cube(256),
    cube(257),
    cube(511),
    cube(512),
    cube(513),
    cube(1023),
    cube(1024),
    cube(1025),
    (1024, 1024, 1024, "Aᵀ"),
    (1024, 1024, 1024, "Bᵀ"),
];
const LARGE: &[Shape] = &[cube(2047), cube(2048), cube(2049)];
const HUGE: &[Shape] = &[cube(4095), cube(4096), cube(4097)];
const SMALL: &[Shape] =
    &[cube(4), cube(8), cube(16), cube(24), cube(32), cube(48), cube(64), cube(96), cube(128)];
const THIN: &[Shape] = &[
    (64, 4096, 4096, ""),
    (4096, 64, 4096, ""),
    (4096, 4096, 64, ""),
    (100_000, 16, 16, ""),
    (20_000, 64, 10, "Bᵀ"),
    (8, 2048, 2048, ""),
    (2048, 2048, 8, ""),
    (16, 100_000, 16, ""),
    (64, 50_000, 64, "Aᵀ"),
    (256, 256, 1, ""),
    (1, 256, 256, ""),
    (4096, 4096, 1, ""),
    (1, 4096, 4096, ""),
];

/// A turn repeats a short multiply for this many seconds.
const TURN: f64 = 1e-3;

const WITHIN_15_PERCENT: Target = Target::Within { factor: 1.15, slack: 0.0 };

trait Number: Element + NdFloat + ComplexField {}
impl Number for f32 {}
impl Number for f64 {}

trait Multiply<T>: Fn(ArrayView2<'_, T>, ArrayView2<'_, T>, ArrayViewMut2<'_, T>) + Sync {}
impl<T, F> Multiply<T> for F where
    F: Fn(ArrayView2<'_, T>, ArrayView2<'_, T>, ArrayViewMut2<'_, T>) + Sync
{
}

pub fn run(bench: &Bench) {
    #[cfg(target_arch = "x86_64")]
    peak::run(bench);
    run_for::<f64>(bench);
    run_for::<f32>(bench);
}

fn run_for<T: Number>(bench: &Bench) {
    for threads in [1, THREADS] {
        let group = |name, shapes: &[Shape]| -> Vec<_> {
            shapes.iter().filter_map(|&shape| one_shape::<T>(bench, name, threads, shape)).collect()
        };
        for (name, shapes) in [("square", SQUARE), ("large", LARGE), ("huge", HUGE)] {
            group(name, shapes);
        }
        let odd_shapes = [group("odd small", SMALL), group("odd thin", THIN)].concat();
        if threads > 1 && odd_shapes.len() == SMALL.len() + THIN.len() {
            geometric_means::<T>(bench, &odd_shapes);
        }
    }
    strides::run::<T>(bench);
    for side in [256, 1024] {
        crowded::<T>(bench, side);
    }
    for (count, side) in [(4096, 16), (256, 64), (32, 256), (3, 768)] {
        in_a_loop::<T>(bench, count, side);
    }
    for side in [256, 1000, 4096] {
        transpose::<T>(bench, side);
    }
}

/// Small whole numbers, so that every order of summing gives the exact result.
fn whole_numbers<T: Number>(rows: usize, cols: usize, column_major: bool) -> Array2<T> {
    let mut state = (rows * 31 + cols) as u64;
    Array2::from_shape_simple_fn((rows, cols).set_f(column_major), || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        T::from((state >> 61) as i8 - 4).expect("it is small")
    })
}

/// Two factors, and what is needed to check their product in quadratic time.
struct Problem<T> {
    a: Array2<T>,
    b: Array2<T>,
    c: RefCell<Array2<T>>,
    probe: Array1<f64>,
    expected: Array1<f64>,
}

fn apply<T: Number>(matrix: &Array2<T>, vector: &Array1<f64>) -> Array1<f64> {
    let term = |(element, weight): (&T, &f64)| element.to_f64().expect("it is a float") * weight;
    matrix.outer_iter().map(|row| row.iter().zip(vector).map(term).sum()).collect()
}

impl<T: Number> Problem<T> {
    fn new((rows, depth, cols, turned): Shape) -> Self {
        let a = whole_numbers(rows, depth, turned.contains('A'));
        let b = whole_numbers(depth, cols, turned.contains('B'));
        let probe = Array1::from_shape_fn(cols, |col| (col % 61 + 1) as f64);
        let expected = apply(&a, &apply(&b, &probe));
        Self { a, b, c: RefCell::new(Array2::zeros((rows, cols))), probe, expected }
    }

    /// Spoils the result, lets `work` compute it, checks it, and returns the time `work` gives.
    fn turn(&self, work: impl FnOnce(&Array2<T>, &Array2<T>, &mut Array2<T>) -> f64) -> f64 {
        let mut c = self.c.borrow_mut();
        c.fill(T::nan());
        let time = work(&self.a, &self.b, &mut c);
        assert!(apply(&c, &self.probe) == self.expected, "a contender gave a wrong result");
        time
    }

    /// Repeats `multiply` inside `pool`, or else on this thread.
    fn time(&self, pool: Option<&ThreadPool>, multiply: impl Multiply<T>) -> f64 {
        self.turn(|a, b, c| {
            let mut work = || repeated(|| multiply(black_box(a).view(), b.view(), c.view_mut()));
            if let Some(pool) = pool { pool.install(work) } else { work() }
        })
    }

    fn ours(&self, pool: Option<&ThreadPool>) -> f64 {
        self.time(pool, ours)
    }

    /// It runs where [`Self::ours`] does, since the cores of a shared machine differ in speed.
    fn serial_faer(&self, pool: Option<&ThreadPool>) -> f64 {
        self.time(pool, |a, b, c| faer(a, b, c, Par::Seq))
    }

    /// It runs inside rayon's pool, which spares it a hand-over in each call.
    fn threaded_faer(&self) -> f64 {
        let par = Par::rayon(THREADS);
        self.turn(|a, b, c| {
            rayon::scope(|_| repeated(|| faer(black_box(a).view(), b.view(), c.view_mut(), par)))
        })
    }
}

/// Returns the time of one call, after a warm-up unless the call is long.
fn repeated(mut work: impl FnMut()) -> f64 {
    let mut calls = 1;
    loop {
        let ((), time) = timed(|| (0..calls).for_each(|_| work()));
        if time > 20.0 * TURN || time > TURN && calls > 1 {
            return time / f64::from(calls);
        }
        calls *= 2;
    }
}

#[inline]
fn ours<T: Number>(a: ArrayView2<'_, T>, b: ArrayView2<'_, T>, c: ArrayViewMut2<'_, T>) {
    matmul_into(T::one(), a, b, T::zero(), c).expect("the shapes match");
}

#[inline]
fn to_faer<T>(view: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let ((rows, cols), strides) = (view.dim(), view.strides());
    // SAFETY: the same elements, for the same lifetime.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), rows, cols, strides[0], strides[1]) }
}

#[inline]
fn to_faer_mut<T>(mut view: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let (first, (rows, cols), strides) = (view.as_mut_ptr(), view.dim(), view.strides());
    // SAFETY: the same elements, for the same lifetime.
    unsafe { MatMut::from_raw_parts_mut(first, rows, cols, strides[0], strides[1]) }
}

#[inline]
fn faer<T: Number>(a: ArrayView2<'_, T>, b: ArrayView2<'_, T>, c: ArrayViewMut2<'_, T>, par: Par) {
    // Transposed, row-major operands are in faer's own column-major order.
    let (a, b, c) =
        (to_faer(a).transpose(), to_faer(b).transpose(), to_faer_mut(c).transpose_mut());
    faer::linalg::matmul::matmul(c, Accum::Replace, b, a, T::one(), par);
}

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().expect("cannot start a nearfork pool")
}

/// Prints one row. Returns our times, faer's on as many threads, and faer's best.
fn one_shape<T: Number>(
    bench: &Bench,
    group: &str,
    threads: usize,
    shape: Shape,
) -> Option<[Times; 3]> {
    let (rows, depth, cols, turned) = shape;
    let work = format!("{group} {} {threads}t {rows}x{depth}x{cols} {turned}", type_name::<T>());
    if !bench.wants(&work) {
        return None;
    }
    let problem = Problem::<T>::new(shape);
    let flops = 2.0 * (rows * depth * cols) as f64;
    let lone = (threads == 1).then(|| pool(1));
    let serial = || problem.serial_faer(lone.as_ref());
    let mut turns: [Turn<'_>; 3] = [
        &mut || problem.ours(lone.as_ref()),
        &mut || if threads == 1 { serial() } else { problem.threaded_faer() },
        &mut || serial(),
    ];
    // On little work faer can be faster with its threads off, and then that is the time to beat.
    let contenders = if threads > 1 && flops < 5e8 { 3 } else { 2 };
    let times = bench.compare_all(&mut turns[..contenders]);
    let (ours, threaded, last) = (&times[0], &times[1], &times[contenders - 1]);

    let work = format!("{} ({:.0} GFLOP/s)", work.trim_end(), flops / ours.median() / 1e9);
    let serial_is_best = last.median() < threaded.median();
    bench.print(if serial_is_best {
        Row::new(&work, ours, "serial faer", last, Target::NotSlower).beside("threaded", threaded)
    } else {
        Row::new(&work, ours, "faer", threaded, Target::NotSlower)
    });
    Some([ours, threaded, if serial_is_best { last } else { threaded }].map(Times::clone))
}

fn geometric_means<T: Number>(bench: &Bench, shapes: &[[Times; 3]]) {
    let mean = |contender: usize| {
        let of_round = |round: usize| {
            let logarithms = shapes.iter().map(|times| times[contender].0[round].ln());
            (logarithms.sum::<f64>() / shapes.len() as f64).exp()
        };
        Times((0..bench.options.rounds as usize).map(of_round).collect())
    };
    let work = format!("odd {} {THREADS}t geometric mean", type_name::<T>());
    let row = Row::new(&work, &mean(0), "faer's best", &mean(2), Target::Speedup(1.2));
    bench.print(row.beside("threaded", &mean(1)));
}

/// Judges the first of `times` against the fastest of the others.
fn against_the_best(bench: &Bench, work: &str, ours: &Times, others: &[(&str, &Times)]) {
    let fastest = others.iter().min_by(|a, b| a.1.median().total_cmp(&b.1.median()));
    let &(name, best) = fastest.expect("there are others");
    let rest = others.iter().filter(|other| other.0 != name);
    let row = Row::new(work, ours, name, best, WITHIN_15_PERCENT);
    bench.print(rest.fold(row, |row, (name, times)| row.beside(name, times)));
}

/// Four times as many workers as cores.
fn crowded<T: Number>(bench: &Bench, side: usize) {
    let work = format!("arranged {} {side}³ on {} workers", type_name::<T>(), 4 * THREADS);
    if bench.wants(&work) {
        let (problem, crowd) = (Problem::<T>::new(cube(side)), pool(4 * THREADS));
        let [ours, fitted, faer] = bench.compare([
            &mut || problem.ours(Some(&crowd)),
            &mut || problem.ours(None),
            &mut || problem.threaded_faer(),
        ]);
        against_the_best(
            bench,
            &work,
            &ours,
            &[("a worker a core", &fitted), ("faer, the same", &faer)],
        );
    }
}

/// Parallel multiplies inside a parallel loop, against parallelism at only one of the two levels.
fn in_a_loop<T: Number>(bench: &Bench, count: usize, side: usize) {
    let work = format!("arranged {} {count} of {side}³ in a par_iter", type_name::<T>());
    if !bench.wants(&work) {
        return;
    }
    let problem = Problem::<T>::new((count * side, side, side, ""));
    let turn = |outer_is_parallel: bool, multiply: &dyn Multiply<T>| {
        problem.turn(|a, b, c| {
            let a = a.as_slice().expect("it is row-major");
            let c = c.as_slice_mut().expect("it is row-major");
            let one = |(a, c): (&[T], &mut [T])| {
                let a = ArrayView2::from_shape((side, side), a).expect("it is square");
                let c = ArrayViewMut2::from_shape((side, side), c).expect("it is square");
                multiply(a, b.view(), c);
            };
            let len = side * side;
            repeated(|| match outer_is_parallel {
                true => a.par_chunks(len).zip(c.par_chunks_mut(len)).for_each(one),
                false => a.chunks(len).zip(c.chunks_mut(len)).for_each(one),
            })
        })
    };
    let [nested, outer, inner, faer] = bench.compare([
        &mut || turn(true, &|a, b, c| ours(a, b, c)),
        &mut || turn(true, &|a, b, c| nearfork::sequential(|| ours(a, b, c))),
        &mut || turn(false, &|a, b, c| ours(a, b, c)),
        &mut || turn(true, &|a, b, c| faer(a, b, c, Par::Seq)),
    ]);
    let others = [("loop only", &outer), ("multiply only", &inner), ("loop of serial faer", &faer)];
    against_the_best(bench, &work, &nested, &others);
}

fn transpose<T: Number>(bench: &Bench, side: usize) {
    let work = format!("transpose {} {side}x{side}", type_name::<T>());
    if !bench.wants(&work) {
        return;
    }
    let (a, out) =
        (whole_numbers::<T>(side, side, false), RefCell::new(Array2::zeros((side, side))));
    let turn = |transpose: &dyn Fn(ArrayViewMut2<'_, T>)| {
        let mut out = out.borrow_mut();
        out.fill(T::nan());
        let time = repeated(|| transpose(out.view_mut()));
        assert!(*out == a.t(), "a contender gave a wrong result");
        time
    };
    let [ours, ndarray, faer] = bench.compare([
        &mut || turn(&|out| transpose_into(a.view(), out).expect("the shapes match")),
        &mut || turn(&|mut out| out.assign(&a.t())),
        &mut || turn(&|out| to_faer_mut(out).copy_from(to_faer(a.t()))),
    ]);
    let row = Row::new(&work, &ours, "ndarray", &ndarray, Target::NotSlower);
    bench.print(row.beside("faer", &faer));
}
