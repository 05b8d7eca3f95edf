//! Measuring work and span while a program runs sequentially.
//!
//! During a measurement the deque's split point stays closed, so every fork takes the slow path and
//! reports here, and the fast path needs no extra code. A *strand* is the code between two reports.
//! Work is the total time of all strands, and span that of the longest chain of strands that must
//! run one after another.

mod conveyor;
mod history;
mod schedule;

pub(crate) use conveyor::Conveyor;
pub use history::History;
pub use schedule::CORES;

use crate::scheduler::sys::{Finally, const_thread_local};
use schedule::{Section, Times};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

const_thread_local! {
    /// The cores that this thread pretends to have.
    static PRETENDED: Cell<Option<usize>> = Cell::new(None);
    /// The measurement that it is in. It has no destructor, so an access need not check whether the
    /// thread is ending.
    static TRACE: ManuallyDrop<RefCell<Option<Box<Trace>>>> = ManuallyDrop::new(RefCell::new(None));
}

/// Reads a clock, in nanoseconds.
pub type Clock = fn() -> u64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Costs {
    /// What a report adds to the strand before it.
    pub report_nanos: f64,
    /// What it costs to move work to another thread.
    pub steal_nanos: f64,
    /// What it costs more if that thread sleeps.
    pub wake_nanos: f64,
    /// How long idle threads stay awake. The ideal times also take a branch shorter than this for
    /// one that could be split more finely.
    pub brief_nanos: f64,
}

/// The length of the longest chain that leads to a point of the program, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    pub span: f64,
    /// The same, with the cost of a steal added wherever work could be stolen.
    pub burdened: f64,
}

impl Path {
    fn max(self, other: Self) -> Self {
        Self { span: self.span.max(other.span), burdened: self.burdened.max(other.burdened) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// The time of all strands, less the cost of their reports. Noise in that correction can take
    /// it below the span, or below zero.
    pub work_nanos: f64,
    /// The work without the strands that came out below zero. It is what `times` share out.
    pub shared_nanos: f64,
    pub path: Path,
    pub times: Times,
    pub forks: u64,
    pub strands: u64,
    /// A hash of the order of reports: equal for runs that forked alike.
    pub shape: u64,
}

struct Trace {
    clock: Clock,
    costs: Costs,
    last_report: u64,
    totals: Totals,
    history: History,
    /// How long the running branch has gone without a fork.
    lull: f64,
    /// From the whole program inwards.
    regions: Vec<Region>,
}

/// Code that waits for all that it forks.
struct Region {
    start: Totals,
    lull: f64,
    /// The longest of its branches that have ended.
    ended: (Path, Times),
}

/// An open region, by its depth.
#[derive(Clone, Copy, Default)]
pub struct Mark(usize);

/// What ends a strand.
#[derive(Clone, Copy)]
enum Event {
    Open = 1,
    Close,
    Spawn,
    Start,
    Convey,
}

impl Trace {
    fn end_strand(&mut self, event: Event) {
        let now = (self.clock)();
        let nanos = now.saturating_sub(self.last_report) as f64 - self.costs.report_nanos;
        let nanos = self.history.shortest(self.totals.strands, nanos);
        self.last_report = now;
        self.totals.shape = self.totals.shape.wrapping_mul(1_000_003).wrapping_add(event as u64);
        self.totals.strands += 1;
        self.totals.work_nanos += nanos;
        let nanos = nanos.max(0.0);
        self.totals.shared_nanos += nanos;
        self.totals.path.span += nanos;
        self.totals.path.burdened += nanos;
        self.totals.times = self.totals.times.after(nanos);
        self.lull += nanos;
    }

    fn open(&mut self) -> Mark {
        self.end_strand(Event::Open);
        self.regions.push(Region {
            start: self.totals,
            lull: self.lull,
            ended: Default::default(),
        });
        Mark(self.regions.len() - 1)
    }

    /// Waits for every branch since `mark`, and returns where the region began.
    fn close(&mut self, Mark(depth): Mark) -> Option<(Path, Times)> {
        self.end_strand(Event::Close);
        // A panic leaves inner regions open.
        self.regions.truncate(depth + 1);
        let (Region { start, lull, ended }, now) = (self.regions.get(depth)?, &mut self.totals);
        if now.forks > start.forks {
            (now.path, now.times) = (now.path.max(ended.0), now.times.max(&ended.1));
            let work = now.shared_nanos - start.shared_nanos;
            let section = Section { work, span: now.path.span - start.path.span, lull: *lull };
            now.times.share(&start.times, section, &self.costs);
            self.lull = 0.0;
        }
        self.regions.pop().map(|region| (region.start.path, region.start.times))
    }

    /// Leaves the running branch for a later `close`, and goes on from an earlier point of the region.
    fn go_back_to(&mut self, from: Path) {
        let (Some(Region { start, ended, .. }), now) = (self.regions.last_mut(), &mut self.totals)
        else {
            return;
        };
        *ended = (ended.0.max(now.path), ended.1.max(&now.times));
        (now.path, now.times) = (from, start.times.after(from.span - start.path.span));
    }

    /// Starts a branch that could be stolen at `from`.
    fn switch(&mut self, from: Path) {
        self.totals.forks += 1;
        self.lull = 0.0;
        self.go_back_to(Path { burdened: from.burdened + self.costs.steal_nanos, ..from });
    }
}

/// Sets any measurement aside until the guard is dropped: to it, all that runs meanwhile is one
/// strand. The thread pretends to have `cores`, if given.
pub fn set_aside(cores: Option<usize>) -> impl Drop {
    let (cores, mut trace) = (PRETENDED.with(|it| it.replace(cores)), TRACE.with(|it| it.take()));
    Finally(move || {
        TRACE.with(|it| it.replace(trace.take()));
        PRETENDED.with(|it| it.set(cores));
    })
}

/// Measures `f`. The caller must make sure that no thief can see its forks.
pub fn record(costs: Costs, clock: Clock, history: &mut History, f: &mut dyn FnMut()) -> Totals {
    let (totals, earlier) = (Totals::default(), std::mem::take(history));
    // The pool is taken to be asleep at the start.
    let lull = f64::INFINITY;
    let mut regions = Vec::with_capacity(64);
    regions.push(Region { start: totals, lull, ended: Default::default() });
    let trace = Trace { clock, costs, last_report: 0, totals, history: earlier, lull, regions };
    TRACE.with(|it| it.replace(Some(Box::new(trace))));
    report(|trace| trace.last_report = clock());
    f();
    close(Mark(0));
    let trace = TRACE.with(|it| it.take()).expect("nested measurements put it back");
    *history = trace.history.rewound();
    trace.totals
}

/// Whether this thread's forks must be reported.
pub fn is_on() -> bool {
    report(|_| ()).is_some()
}

/// Passes on a time by which a loop will size its blocks. A measurement that is being repeated
/// gives the time from its first run instead, so that the loop splits the same way again.
#[inline]
pub(crate) fn steady(nanos: u64) -> u64 {
    #[cold]
    fn replay(nanos: u64) -> u64 {
        report(|trace| trace.history.lap(nanos)).unwrap_or(nanos)
    }
    if cores().is_some() { replay(nanos) } else { nanos }
}

/// The core count of the measurement that this thread is in.
#[inline]
pub fn cores() -> Option<usize> {
    PRETENDED.with(Cell::get)
}

fn report<R>(f: impl FnOnce(&mut Trace) -> R) -> Option<R> {
    TRACE.with(|trace| trace.borrow_mut().as_deref_mut().map(f))
}

/// Starts a region, or the first arm of a fork.
#[inline(never)]
pub fn open() -> Mark {
    report(Trace::open).unwrap_or_default()
}

pub fn close(mark: Mark) {
    report(|trace| trace.close(mark));
}

/// Ends the first arm of a fork. What follows, up to the end of the enclosing region, is the second.
#[inline(never)]
pub fn resume(mark: Mark) {
    report(|trace| {
        if let Some((path, times)) = trace.close(mark) {
            trace.switch(path);
            trace.totals.times = times;
        }
    });
}

/// Runs `f`, and then waits for all that it forked.
pub fn region<R>(f: impl FnOnce() -> R) -> R {
    let mark = open();
    let _close = Finally(|| close(mark));
    f()
}

/// The point at which a job is spawned.
pub fn here() -> Path {
    let path = |trace: &mut Trace| {
        trace.end_strand(Event::Spawn);
        trace.totals.path
    };
    report(path).unwrap_or_default()
}

/// Starts a job that was spawned at `from`, in the enclosing region.
pub fn start_job(from: Path) {
    report(|trace| {
        trace.end_strand(Event::Start);
        trace.switch(from);
    });
}
