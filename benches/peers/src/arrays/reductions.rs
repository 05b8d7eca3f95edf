//! Reductions along an axis, against serial ndarray and NumPy.
//!
//! It needs a Python with NumPy: `python3`, or the one that the variable `PYTHON` names.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{env, hint::black_box};

use ndarray::{Array, Axis, Dimension, RemoveAxis};
use nearfork::prelude::*;
use peers::{Bench, Row, Target, timed};

use super::layouts::{FLAT, Layout, permuted};
use super::repeated;

type Reduction<D> = fn(&Array<f64, D>, Axis) -> Array<f64, <D as Dimension>::Smaller>;

/// Gives the script a line, and returns its answer.
type NumPy<'a> = &'a mut dyn FnMut(&str) -> (f64, f64);

pub fn run(bench: &Bench) {
    const ADVICE: &str = "the script failed: set PYTHON to a Python that has NumPy";
    let mut script = None;
    let mut numpy = |request: &str| {
        let script = script.get_or_insert_with(|| {
            let mut python = Command::new(env::var_os("PYTHON").unwrap_or("python3".into()));
            python.args(["-c", include_str!("reductions.py")]).env("OPENBLAS_NUM_THREADS", "1");
            python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(ADVICE)
        });
        writeln!(script.stdin.as_ref().unwrap(), "{request}").expect(ADVICE);
        let mut line = String::new();
        BufReader::new(script.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (seconds, total) = line.trim().split_once(' ').expect(ADVICE);
        (seconds.parse().unwrap(), total.parse().unwrap())
    };
    beside_a_bare_read(bench);
    for shape in [(16_384, 256), (256, 16_384)] {
        for (name, layout) in FLAT {
            reductions(bench, name, layout, shape, &mut numpy);
        }
        reductions(bench, "permuted", permuted, shape, &mut numpy);
    }
    // Waiting closes the script's input, which ends it.
    script.map(|mut script| script.wait());
}

/// Shows whether memory is the limit: the peer only reads the same bytes, on the same threads.
fn beside_a_bare_read(bench: &Bench) {
    for axis in [0, 1] {
        let work = format!("reductions: a bare read beside the sum of axis {axis}");
        if !bench.wants(&work) {
            continue;
        }
        let array = FLAT[0].1(16_384, 256);
        let read = |part: &[f64]| _ = black_box(part.iter().fold(0, |all, x| all ^ x.to_bits()));
        let [ours, bare] = bench.compare([
            &mut || repeated(&mut || drop(black_box(array.par_sum_axis(Axis(axis))))),
            &mut || repeated(&mut || array.as_slice().unwrap().par_chunks(1 << 14).for_each(read)),
        ]);
        bench.print(Row::new(&work, &ours, "reading", &bare, Target::NotSlower));
    }
}

fn reductions<D: RemoveAxis>(
    bench: &Bench,
    name: &str,
    layout: Layout<D>,
    (rows, columns): (usize, usize),
    numpy: NumPy<'_>,
) {
    let functions: [(_, Reduction<D>, Reduction<D>); 3] = [
        ("sum", |a, axis| a.par_sum_axis(axis), |a, axis| a.sum_axis(axis)),
        ("mean", |a, axis| a.par_mean_axis(axis).unwrap(), |a, axis| a.mean_axis(axis).unwrap()),
        ("var", |a, axis| a.par_var_axis(axis, 0).unwrap(), |a, axis| a.var_axis(axis, 0.0)),
    ];
    let mut array = None;
    for (function, ours, serial) in functions {
        for axis in [0, D::NDIM.unwrap() - 1] {
            let work = format!("reductions: {rows} x {columns}, {name}, {function} of axis {axis}");
            if !bench.wants(&work) {
                continue;
            }
            let array = &*array.get_or_insert_with(|| layout(rows, columns));
            let expected = serial(array, Axis(axis)).sum();
            let checked = |(seconds, total): (f64, f64)| {
                assert!((total / expected - 1.0).abs() < 1e-9, "a contender gave a wrong result");
                seconds
            };
            let turn = |reduce: Reduction<D>| {
                black_box(reduce(array, Axis(axis)));
                let (result, seconds) = timed(|| reduce(array, Axis(axis)));
                checked((seconds, result.sum()))
            };
            let request = format!("{name} {rows} {columns} {function} {axis}");
            let [ours, serial, numpy] =
                bench.compare([&mut || turn(ours), &mut || turn(serial), &mut || {
                    checked(numpy(&request))
                }]);
            let mut peers = [("ndarray", serial), ("NumPy", numpy)];
            peers.sort_by(|a, b| a.1.median().total_cmp(&b.1.median()));
            let [(best, best_times), (other, other_times)] = &peers;
            let row = Row::new(&work, &ours, best, best_times, Target::Speedup(1.5));
            bench.print(row.beside(other, other_times));
        }
    }
}
