//! Every kernel that this machine has, against a plain triple loop.
//!
//! Made-up caches of a few kilobytes send small matrices down the paths that large ones take.

use super::driver;
use super::float::Float;
use super::machine::Machine;
use super::product::Product;
use super::team::Team;
use crate::{ThreadPool, ThreadPoolBuilder};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, NdFloat, Slice};
use nearfork_core::__internal::Level;
use quickcheck::{Arbitrary, Gen};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[path = "../../tests/support/property.rs"]
mod property;

/// How a matrix lies in its allocation.
#[derive(Clone, Copy, Debug)]
struct Placement {
    transposed: bool,
    steps: [isize; 2],
    /// Elements round the matrix. Without any, a sanitizer sees an access past the edge.
    margin: usize,
    /// An axis along which a factor repeats one lane.
    broadcast: Option<usize>,
}

impl Placement {
    const PLAIN: Self = Self { transposed: false, steps: [1, 1], margin: 0, broadcast: None };

    fn arbitrary(g: &mut Gen) -> Self {
        Self {
            transposed: bool::arbitrary(g),
            steps: [pick(g, &[1, 1, 1, -1, 2]), pick(g, &[1, 1, 1, 1, 1, 1, -1, 2, -3, 5])],
            margin: pick(g, &[0, 0, 1, 3]),
            broadcast: Some(usize::from(u8::arbitrary(g) % 16)).filter(|&axis| axis < 2),
        }
    }

    /// An allocation full of NaN, which spoils the result if it is read.
    fn allocate<T: NdFloat>(self, rows: usize, cols: usize) -> Array2<T> {
        let lens = if self.transposed { [cols, rows] } else { [rows, cols] };
        let len = |axis: usize| lens[axis] * self.steps[axis].unsigned_abs() + 2 * self.margin;
        Array2::from_elem((len(0), len(1)), T::nan())
    }

    fn view<T>(self, allocation: &mut Array2<T>) -> ArrayViewMut2<'_, T> {
        let view = allocation.slice_each_axis_mut(|axis| {
            Slice::from(self.margin..axis.len - self.margin).step_by(self.steps[axis.axis.index()])
        });
        if self.transposed { view.reversed_axes() } else { view }
    }
}

fn pick<T: Copy>(g: &mut Gen, choices: &[T]) -> T {
    *g.choose(choices).expect("there are choices")
}

#[derive(Clone, Debug)]
struct Case {
    shape: (usize, usize, usize),
    placements: [Placement; 3],
    alpha: f32,
    beta: f32,
    l1: usize,
    cpus_per_l3: usize,
    /// Fewer than a pool's threads, or not.
    cpus: usize,
    seed: u64,
}

impl Arbitrary for Case {
    fn arbitrary(g: &mut Gen) -> Self {
        let limits = [[20, 20, 20], [40, 40, 80], [80, 40, 40], [4, 900, 4], [20, 400, 12]];
        let thin = [[90, 150, 4], [4, 150, 90], [1, 90, 300], [300, 90, 1], [70, 3, 150]];
        let wide = [[14, 70, 200], [50, 60, 300], [30, 30, 300], [300, 30, 40], [400, 12, 300]];
        let limits = pick(g, &[&limits[..], &thin, &wide].concat());
        let [rows, depth, cols] = limits.map(|limit| 1 + usize::arbitrary(g) % limit);
        Self {
            shape: (rows, depth, cols),
            placements: [(); 3].map(|()| Placement::arbitrary(g)),
            alpha: pick(g, &[1.0, 1.0, -0.7, 0.0]),
            beta: pick(g, &[0.0, 0.0, 1.0, 1.3]),
            l1: pick(g, &[512, 1024, 2048, 49152]),
            cpus_per_l3: pick(g, &[1, 2, 64]),
            cpus: pick(g, &[2, 64, 64]),
            seed: u64::arbitrary(g),
        }
    }
}

impl Case {
    fn plain(shape: (usize, usize, usize), l1: usize) -> Self {
        let (placements, beta) = ([Placement::PLAIN; 3], (shape.2 % 2) as f32);
        Self { shape, placements, alpha: 1.5, beta, l1, cpus_per_l3: 1, cpus: 1, seed: 7 }
    }

    fn machine(&self, level: Level) -> Machine {
        let Self { l1, cpus_per_l3, cpus, .. } = *self;
        Machine { level, l1, l2: 4 * l1, l3: 64 * l1, cpus_per_l3, cpus, leaf_cost: l1 / 4 }
    }

    fn filled<T: NdFloat>(&self, operand: usize, rows: usize, cols: usize) -> Array2<T> {
        let (placement, mut state) = (self.placements[operand], self.seed ^ operand as u64);
        let mut allocation = placement.allocate(rows, cols);
        placement.view(&mut allocation).map_inplace(|element| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            *element = T::from(state as i64 as f64 / i64::MAX as f64).unwrap();
        });
        allocation
    }

    /// Checks the product at `level` on each pool, and that all give the same bits.
    fn check<T: Float + NdFloat>(&self, level: Level, pools: &[ThreadPool]) {
        let (rows, depth, cols) = self.shape;
        let (alpha, beta) = (T::from(self.alpha).unwrap(), T::from(self.beta).unwrap());
        let (mut a, mut b) = (self.filled(0, rows, depth), self.filled(1, depth, cols));
        let lanes = |placement: Placement, allocation| {
            let mut view: ArrayViewMut2<'_, T> = placement.view(allocation);
            placement.broadcast.inspect(|&axis| view.collapse_axis(Axis(axis), 0));
            view
        };
        let (a, b) = (lanes(self.placements[0], &mut a), lanes(self.placements[1], &mut b));
        let (a, b) = (a.broadcast((rows, depth)).unwrap(), b.broadcast((depth, cols)).unwrap());
        let output = self.placements[2];
        let mut before: Array2<T> =
            if beta.is_zero() { output.allocate(rows, cols) } else { self.filled(2, rows, cols) };

        let machine = self.machine(level);
        let mut results = pools.iter().map(|pool| {
            let mut after = before.clone();
            let c = output.view(&mut after).into();
            let product = Product { alpha, a: a.into(), b: b.into(), beta, c };
            pool.install(|| driver::multiply(&machine, product));
            after
        });
        let mut after = results.next().expect("there is a pool");
        let bits = |array: &Array2<T>| array.map(|element| element.integer_decode());
        assert!(results.all(|other| bits(&other) == bits(&after)), "{level:?}: threads matter");

        let (old, mut new) = (output.view(&mut before), output.view(&mut after));
        assert_within_bound(alpha, a, b, beta, old.view(), new.view(), level);
        new.fill(T::nan());
        assert!(after.iter().all(|element| element.is_nan()), "{level:?}: wrote outside `c`");
    }
}

/// The bound is `(depth + 2) * epsilon * (|alpha| |a| |b| + |beta| |c|)`: half of it for the
/// kernels, in any order of summing, and half for this loop.
fn assert_within_bound<T: NdFloat>(
    alpha: T,
    a: ArrayView2<'_, T>,
    b: ArrayView2<'_, T>,
    beta: T,
    old: ArrayView2<'_, T>,
    new: ArrayView2<'_, T>,
    level: Level,
) {
    let wide = |value: T| value.to_f64().unwrap();
    let lanes = |matrix: ArrayView2<'_, T>| -> Vec<Vec<f64>> {
        matrix.outer_iter().map(|lane| lane.iter().copied().map(wide).collect()).collect()
    };
    let (rows, cols, depth) = (lanes(a), lanes(b.t()), a.ncols());
    for ((row, col), &found) in new.indexed_iter() {
        let (mut sum, mut size) = (0.0, 0.0);
        for (left, right) in rows[row].iter().zip(&cols[col]) {
            sum += left * right;
            size += (left * right).abs();
        }
        let kept = if beta.is_zero() { 0.0 } else { wide(beta) * wide(old[(row, col)]) };
        let expected = wide(alpha) * sum + kept;
        let bound =
            (depth + 2) as f64 * wide(T::epsilon()) * (wide(alpha).abs() * size + kept.abs());
        let error = (wide(found) - expected).abs();
        assert!(error <= bound, "{level:?}: {found} at ({row}, {col}) should be {expected}");
    }
}

fn pools(sizes: &[usize]) -> Vec<ThreadPool> {
    sizes.iter().map(|&size| ThreadPoolBuilder::new().num_threads(size).build().unwrap()).collect()
}

fn any_case_holds<T: Float + NdFloat>(case: Case) {
    thread_local!(static POOLS: Vec<ThreadPool> = pools(&[1, 3]));
    POOLS.with(|pools| Level::available().for_each(|level| case.check::<T>(level, pools)));
}

const CASES: u64 = 150;

#[test]
fn any_f32_product_is_right_and_the_same_on_any_pool() {
    property::check(CASES, 100, any_case_holds::<f32> as fn(Case));
}

#[test]
fn any_f64_product_is_right_and_the_same_on_any_pool() {
    property::check(CASES, 100, any_case_holds::<f64> as fn(Case));
}

/// Equal rows of `a`, equal columns of `b` and a constant `c` must give a constant result.
fn place_does_not_matter<T: Float + NdFloat>(case: Case) {
    let (rows, depth, cols) = case.shape;
    let [a_place, b_place, c_place] = case.placements;
    let term = |index: usize| T::from((index as f64 + (case.seed % 99) as f64).sin()).unwrap();
    let (mut a, mut b) = (a_place.allocate(rows, depth), b_place.allocate(depth, cols));
    let (mut a, mut b) = (a_place.view(&mut a), b_place.view(&mut b));
    a.indexed_iter_mut().for_each(|((_, index), element)| *element = term(index));
    b.indexed_iter_mut().for_each(|((index, _), element)| *element = term(3 * index + 1));
    for level in Level::available() {
        let mut c = c_place.allocate(rows, cols);
        let mut c = c_place.view(&mut c);
        c.fill(term(7));
        let (alpha, beta) = (T::from(case.alpha).unwrap(), T::from(case.beta).unwrap());
        let (a, b) = (a.view().into(), b.view().into());
        driver::multiply(
            &case.machine(level),
            Product { alpha, a, b, beta, c: c.view_mut().into() },
        );
        assert!(c.iter().all(|&element| element == c[(0, 0)]), "{level:?}");
    }
}

#[test]
fn equal_rows_and_columns_give_equal_bits_wherever_they_lie() {
    property::check(CASES, 100, place_does_not_matter::<f32> as fn(Case));
    property::check(CASES, 100, place_does_not_matter::<f64> as fn(Case));
    for (rows, cols) in (5..=9).flat_map(|rows| (1..=4).map(move |cols| (rows, cols))) {
        for depth in [63, 200] {
            place_does_not_matter::<f32>(Case::plain((rows, depth, cols), 49152));
        }
    }
}

#[test]
fn every_step_of_every_operand_is_right() {
    let pools = pools(&[1]);
    for (step, transposed) in
        (-5..=5).filter(|&step| step != 0).flat_map(|it| [(it, false), (it, true)])
    {
        let placement = Placement { transposed, steps: [1, step], ..Placement::PLAIN };
        let shapes = [(7, 9, 16), (5, 3, 13), (18, 35, 33), (19, 70, 1)];
        for (operand, shape) in (0..3).flat_map(|it| shapes.map(|shape| (it, shape))) {
            let mut case = Case::plain(shape, 49152);
            case.placements[operand] = placement;
            for level in Level::available() {
                case.check::<f32>(level, &pools);
                case.check::<f64>(level, &pools);
            }
        }
    }
}

/// Checks row-major products of these shapes with every kernel.
fn check_plain(l1: usize, shapes: impl Iterator<Item = (usize, usize, usize)>) {
    let pools = pools(&[1]);
    for shape in shapes {
        let case = Case::plain(shape, l1);
        for level in Level::available() {
            case.check::<f32>(level, &pools);
            case.check::<f64>(level, &pools);
        }
    }
}

#[test]
fn every_edge_tile_is_right() {
    check_plain(1 << 17, (1..=9).flat_map(|rows| (1..=66).map(move |cols| (rows, 5, cols))));
}

#[test]
fn every_edge_tile_of_a_streamed_factor_is_right() {
    let widths = |rows| (129..=192).step_by(5).map(move |cols| (rows, 32, cols));
    check_plain(512, [1, 3, 7, 8, 15].into_iter().flat_map(widths));
}

#[test]
fn a_crowded_pool_runs_no_more_parts_at_once_than_there_are_cpus() {
    let machine = Machine { cpus: 2, ..Machine::current().clone() };
    // Relaxed: tallies that publish nothing.
    let [running, most, ended] = [0; 3].map(AtomicUsize::new);
    let leaf = |(), _| {
        most.fetch_max(running.fetch_add(1, Relaxed) + 1, Relaxed);
        std::thread::sleep(std::time::Duration::from_micros(200));
        running.fetch_sub(1, Relaxed);
        ended.fetch_add(1, Relaxed);
    };
    let job = |team: Team<'_>| team.divide((), 200, 1, |(), _| ((), ()), leaf);
    pools(&[8])[0].install(|| Team::gather(&machine, usize::MAX, job));
    assert_eq!(ended.into_inner(), 200);
    assert!(most.into_inner() <= 2);
}
