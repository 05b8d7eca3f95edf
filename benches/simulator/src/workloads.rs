//! Programs whose leaves only take time. Each returns its own work and span.

use crate::host::Host;
use crate::runtime::Runtime;
use std::iter::Sum;
use std::time::Duration;

/// The nanoseconds of work for each core.
const SHARE: f64 = 5e6;

/// The first so many workloads have work for every core.
pub const AMPLE: usize = 8;

/// Names and what they do.
pub const WORKLOADS: [(&str, &str); 11] = [
    ("fib", "`join` down to leaves of about 0.25 µs"),
    ("skynet", "a loop of ten children for each node, down to leaves of 0.2 to 2 µs"),
    ("uts", "an unbalanced tree of nodes of about 0.5 µs, each with four children or none"),
    ("loop", "one loop of items of 0.1 µs"),
    ("skew", "one loop of items of 1 µs, with half of its work in adjacent items of 0.1 ms"),
    ("repeated", "50 loops in a row, each with 100 µs for each core in items of 0.1 µs"),
    ("callers", "a thread for every four cores, each of which calls 20 loops of 1 ms"),
    ("sleeping", "`fib`, after the pool has been idle for 0.2 s"),
    ("half-serial", "one leaf, and then a loop with as much work in items of 0.1 µs"),
    ("tiny-loops", "500 loops in a row, each of 20 µs in all, in items of 0.1 µs"),
    ("short-loops", "100 loops in a row, each of 200 µs whatever the cores, in items of 0.1 µs"),
];

/// In nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub work: f64,
    pub span: f64,
}

impl Cost {
    fn beside(self, other: Self) -> Self {
        Self { work: self.work + other.work, span: self.span.max(other.span) }
    }

    fn then(self, other: Self) -> Self {
        Self { work: self.work + other.work, span: self.span + other.span }
    }

    /// The least time that a machine could take, over the time that it took.
    pub fn efficiency(self, cores: usize, nanos: f64) -> f64 {
        (self.work / cores as f64).max(self.span) / nanos
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Self::beside)
    }
}

fn leaf<R: Runtime>(nanos: f64) -> Cost {
    R::Host::work(nanos);
    Cost { work: nanos, span: nanos }
}

fn fib<R: Runtime>(n: u32, nanos: f64) -> Cost {
    if n < 2 {
        return leaf::<R>(nanos);
    }
    let (a, b) = R::join(|| fib::<R>(n - 1, nanos), || fib::<R>(n - 2, nanos));
    a.beside(b)
}

fn skynet<R: Runtime>(depth: u32, nanos: f64) -> Cost {
    if depth == 0 { leaf::<R>(nanos) } else { R::sum(10, |_| skynet::<R>(depth - 1, nanos)) }
}

/// A node of a binomial tree, whose subtree has 100 nodes on average and may have 100,000.
#[derive(Clone, Copy)]
struct Node(u64);

impl Node {
    fn children(self) -> usize {
        if self.0 % 400 < 99 { 4 } else { 0 }
    }

    fn child(self, index: usize) -> Self {
        Self(fastrand::Rng::with_seed(self.0.rotate_left(7) ^ index as u64).u64(..))
    }

    fn count(self, children: usize) -> usize {
        let below = (0..children).map(|index| self.child(index)).map(|it| it.count(it.children()));
        1 + below.sum::<usize>()
    }

    fn search<R: Runtime>(self, children: usize, nanos: f64) -> Cost {
        let below = |index| self.child(index).search::<R>(self.child(index).children(), nanos);
        let own = leaf::<R>(nanos);
        if children == 0 { own } else { own.then(R::sum(children, below)) }
    }
}

fn uniform<R: Runtime>(work: f64) -> Cost {
    R::sum((work / 100.0) as usize, |_| leaf::<R>(100.0))
}

fn in_a_row(times: usize, step: impl Fn() -> Cost) -> Cost {
    (0..times).fold(Cost::default(), |so_far, _| so_far.then(step()))
}

/// A workload at one size.
pub struct Workload {
    run: Box<dyn Fn() -> Cost>,
    /// How long the pool is idle before each run.
    rest: Duration,
}

impl Workload {
    pub fn new<R: Runtime>(name: &str, cores: usize, seed: u64) -> Self {
        let work = SHARE * cores as f64;
        let run: Box<dyn Fn() -> Cost> = match name {
            "fib" | "sleeping" => {
                let leaves = std::iter::successors(Some((1.0, 1.0)), |&(a, b)| Some((b, a + b)));
                let enough = (0..).zip(leaves).find(|(_, (leaves, _))| work / leaves < 320.0);
                let (n, (leaves, _)) = enough.expect("the series has no end");
                Box::new(move || fib::<R>(n, work / leaves))
            }
            "skynet" => {
                let depth = (work / 200.0).log10() as u32;
                Box::new(move || skynet::<R>(depth, work / 10_f64.powi(depth as i32)))
            }
            "uts" => {
                let (root, children) = (Node(seed).child(0), (work / 500.0 / 100.0) as usize);
                let nanos = work / root.count(children) as f64;
                Box::new(move || root.search::<R>(children, nanos))
            }
            "loop" => Box::new(move || uniform::<R>(work)),
            "skew" => {
                let (light, heavy) = ((work / 2e3) as usize, (work / 2e5) as usize);
                let first = fastrand::Rng::with_seed(seed).usize(..light);
                let nanos =
                    move |index| if (first..first + heavy).contains(&index) { 1e5 } else { 1e3 };
                Box::new(move || R::sum(light + heavy, |index| leaf::<R>(nanos(index))))
            }
            "repeated" => Box::new(move || in_a_row(50, || uniform::<R>(work / 50.0))),
            "callers" => Box::new(move || callers::<R>(cores.div_ceil(4).max(2), work)),
            "half-serial" => Box::new(move || leaf::<R>(SHARE).then(uniform::<R>(SHARE))),
            "tiny-loops" => Box::new(move || in_a_row(500, || uniform::<R>(2e4))),
            "short-loops" => Box::new(|| in_a_row(100, || uniform::<R>(2e5))),
            _ => unreachable!("the arguments name a workload"),
        };
        Self { run, rest: Duration::from_millis(if name == "sleeping" { 200 } else { 0 }) }
    }

    /// Runs it once, and leaves the pool as the next run should find it.
    pub fn warm_up<H: Host>(&self) {
        self.run();
        if !self.rest.is_zero() {
            H::sleep(self.rest);
        }
    }

    pub fn run(&self) -> Cost {
        (self.run)()
    }
}

/// The threads start each other in a tree, so that starting them takes little of the time.
fn callers<R: Runtime>(count: usize, work: f64) -> Cost {
    if count == 1 {
        return in_a_row(20, || uniform::<R>(work / 20.0));
    }
    let (half, share) = (count / 2, work / count as f64);
    let others = R::Host::spawn(move || callers::<R>(half, share * half as f64));
    callers::<R>(count - half, share * (count - half) as f64).beside(others())
}
