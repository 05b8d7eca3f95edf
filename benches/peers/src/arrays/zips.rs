//! `par_zip` against ndarray's `Zip`, serial and on rayon.

use std::{cell::RefCell, hint::black_box};

use ndarray::{Array, Array1, ArrayView, Axis, Dimension, Slice, Zip};
use nearfork::{array::par_zip, iter::ParallelIterator};
use peers::{Bench, Row, Target, Times, median};

use super::layouts::{FLAT, Layout, permuted};
use super::{noise, repeated};

const SIDES: [usize; 6] = [16, 64, 128, 256, 1024, 4096];

#[derive(Clone, Copy)]
enum By {
    Nearfork,
    Serial,
    Rayon,
}

struct Arrays<D> {
    out: Array<f64, D>,
    x: Array<f64, D>,
    y: Array<f64, D>,
    row: Array1<f64>,
}

/// Changes `out`, or returns a new array.
type Kernel<D> = fn(By, &mut Arrays<D>) -> Option<Array<f64, D>>;

macro_rules! for_each {
    ($by:ident, $zip:expr, |$($item:ident),+| $body:expr) => {{
        match $by {
            By::Nearfork => par_zip($zip).for_each(move |($($item,)+)| $body),
            By::Serial => $zip.for_each(move |$($item),+| $body),
            By::Rayon => $zip.par_for_each(move |$($item),+| $body),
        }
        None
    }};
}

/// Five points, on the first axis and the last.
fn stencil<D: Dimension>(by: By, Arrays { out, x, .. }: &mut Arrays<D>) -> Option<Array<f64, D>> {
    let last = Axis(x.ndim() - 1);
    let (rows, columns) = (x.len_of(Axis(0)) - 2, x.len_of(last) - 2);
    let shifted = |down: usize, right: usize| -> ArrayView<'_, f64, D> {
        let band = x.slice_axis(Axis(0), Slice::from(down..down + rows));
        band.slice_axis_move(last, Slice::from(right..right + columns))
    };
    let inside = out.slice_axis_mut(Axis(0), Slice::from(1..=rows));
    let zip = Zip::from(inside.slice_axis_move(last, Slice::from(1..=columns))).and(shifted(1, 1));
    let zip = zip.and(shifted(0, 1)).and(shifted(2, 1)).and(shifted(1, 0)).and(shifted(1, 2));
    for_each!(by, zip, |out, c, n, s, w, e| *out = c + 0.1 * (n + s + w + e - 4.0 * c))
}

fn axpy<D: Dimension>(by: By, Arrays { out, x, .. }: &mut Arrays<D>) -> Option<Array<f64, D>> {
    let (zip, alpha) = (Zip::from(out).and(&*x), black_box(0.5));
    for_each!(by, zip, |out, x| *out += alpha * x)
}

fn broadcast_add<D: Dimension>(by: By, arrays: &mut Arrays<D>) -> Option<Array<f64, D>> {
    let zip = Zip::from(&mut arrays.out).and(&arrays.x).and_broadcast(&arrays.row);
    for_each!(by, zip, |out, x, offset| *out = x + offset)
}

fn map_collect<D: Dimension>(by: By, arrays: &mut Arrays<D>) -> Option<Array<f64, D>> {
    let zip = Zip::from(&arrays.x).and(&arrays.y);
    Some(match by {
        By::Nearfork => par_zip(zip).map_collect(|(x, y)| x * y + 1.0),
        By::Serial => zip.map_collect(|x, y| x * y + 1.0),
        By::Rayon => zip.par_map_collect(|x, y| x * y + 1.0),
    })
}

/// The times of one case: ours, serial, on rayon from the main thread, and from inside its pool.
type Case = [Times; 4];

pub fn run(bench: &Bench) {
    let mut all = Vec::new();
    for side in SIDES {
        let first = all.len();
        for (name, layout) in FLAT {
            kernels(bench, name, layout, side, &mut all);
        }
        kernels(bench, "permuted", permuted, side, &mut all);
        if all.len() > first + 1 {
            judge(bench, &format!("zips: {side}², geometric mean"), geometric_mean(&all[first..]));
        }
    }
    if all.len() > 1 {
        let [ours, _, rayon, inside] = geometric_mean(&all);
        for (index, peer, times) in [(2, "rayon", rayon), (3, "rayon inside its pool", inside)] {
            let middle = median(all.iter().map(|case| case[0].speedup_over(&case[index])));
            let name = format!("zips: geometric mean of all (the median ratio is {middle:.2})");
            bench.print(Row::new(&name, &ours, peer, &times, Target::Speedup(1.2)));
        }
    }
}

/// Each contender's mean over the cases, round by round.
fn geometric_mean(cases: &[Case]) -> Case {
    std::array::from_fn(|contender| {
        let of_round = |round: usize| {
            let logarithms = cases.iter().map(|case| case[contender].0[round].ln());
            (logarithms.sum::<f64>() / cases.len() as f64).exp()
        };
        Times((0..cases[0][contender].0.len()).map(of_round).collect())
    })
}

/// Prints a row against the faster of the serial loop and rayon's.
fn judge(bench: &Bench, work: &str, [ours, serial, rayon, inside]: Case) {
    let mut peers = [("serial", serial), ("rayon", rayon)];
    peers.sort_by(|a, b| a.1.median().total_cmp(&b.1.median()));
    let [(best, best_times), (other, other_times)] = &peers;
    let target = match best_times.median() {
        ..6e-6 => Target::Within { factor: 1.0, slack: 300e-9 },
        _ => Target::NotSlower,
    };
    let row = Row::new(work, &ours, best, best_times, target).beside(other, other_times);
    bench.print(row.beside("inside its pool", &inside));
}

fn kernels<D: Dimension>(
    bench: &Bench,
    name: &str,
    layout: Layout<D>,
    side: usize,
    all: &mut Vec<Case>,
) {
    let kernels: [(_, Kernel<D>); 4] = [
        ("stencil", stencil),
        ("axpy", axpy),
        ("broadcast add", broadcast_add),
        ("map-collect", map_collect),
    ];
    let mut arrays = None;
    for (work, kernel) in kernels {
        let work = format!("zips: {side}², {name}, {work}");
        if !bench.wants(&work) {
            continue;
        }
        let arrays = arrays.get_or_insert_with(|| {
            let [out, x, y] = [(); 3].map(|()| layout(side, side));
            RefCell::new(Arrays { out, x, y, row: (0..side).map(noise).collect() })
        });
        let result = |by| {
            let arrays = &mut *arrays.borrow_mut();
            arrays.out.fill(1.0);
            kernel(by, arrays).unwrap_or_else(|| arrays.out.clone())
        };
        let expected = result(By::Serial);
        assert!(
            result(By::Nearfork) == expected && result(By::Rayon) == expected,
            "a wrong result"
        );

        let time = |by, arrays: &mut _| repeated(&mut || drop(black_box(kernel(by, arrays))));
        let case = bench.compare([
            &mut || time(By::Nearfork, &mut arrays.borrow_mut()),
            &mut || time(By::Serial, &mut arrays.borrow_mut()),
            &mut || time(By::Rayon, &mut arrays.borrow_mut()),
            &mut || {
                let arrays = &mut *arrays.borrow_mut();
                rayon::scope(|_| time(By::Rayon, arrays))
            },
        ]);
        all.push(case.clone());
        judge(bench, &work, case);
    }
}
