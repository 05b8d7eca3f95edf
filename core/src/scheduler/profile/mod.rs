//! Measuring work and span while a program runs sequentially.
//!
//! The deque stays closed, so every fork takes the slow path and reports here; the fast path knows
//! nothing of this. A *strand* is the code between two reports. Work is the sum of all strands, and
//! span the longest chain of strands that must run one after another.

mod conveyor;
mod history;

pub(crate) use conveyor::Conveyor;
pub use history::History;

use crate::scheduler::sys::{Finally, const_thread_local};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

const_thread_local! {
    /// The cores that this thread pretends to have.
    static CORES: Cell<Option<usize>> = Cell::new(None);
    /// The measurement that it is in. With no destructor, this costs no check.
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
}

/// The length of the longest chain that leads to a point of the program, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    pub span: f64,
    /// The same, were everything stolen that could be.
    pub burdened: f64,
}

impl Path {
    fn max(self, other: Self) -> Self {
        Self { span: self.span.max(other.span), burdened: self.burdened.max(other.burdened) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// Noise in the correction for reports can take this below the span, or below zero.
    pub work_nanos: f64,
    pub path: Path,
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
    /// The longest branch that has ended in the innermost region and is yet to be waited for.
    ended: Path,
}

/// The start of a branch, and what the region round it had ended so far.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    path: Path,
    ended: Path,
}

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
        self.totals.path.span += nanos.max(0.0);
        self.totals.path.burdened += nanos.max(0.0);
    }

    fn open(&mut self) -> Mark {
        self.end_strand(Event::Open);
        Mark { path: self.totals.path, ended: std::mem::take(&mut self.ended) }
    }

    /// Waits for every branch since `mark`.
    fn close(&mut self, mark: Mark) {
        self.end_strand(Event::Close);
        self.totals.path = self.totals.path.max(std::mem::replace(&mut self.ended, mark.ended));
    }

    /// Leaves the running branch for a later `close`, and starts one that could be stolen at `from`.
    fn switch(&mut self, from: Path) {
        self.totals.forks += 1;
        self.ended = self.ended.max(self.totals.path);
        self.totals.path = Path { burdened: from.burdened + self.costs.steal_nanos, ..from };
    }
}

/// Sets any measurement aside until the guard is dropped: to it, all that runs meanwhile is one
/// strand. The thread pretends to have `cores`, if given.
pub fn set_aside(cores: Option<usize>) -> impl Drop {
    let (cores, mut trace) = (CORES.with(|it| it.replace(cores)), TRACE.with(|it| it.take()));
    Finally(move || {
        TRACE.with(|it| it.replace(trace.take()));
        CORES.with(|it| it.set(cores));
    })
}

/// Measures `f`, whose forks no thief may be able to see.
pub fn record(costs: Costs, clock: Clock, history: &mut History, f: &mut dyn FnMut()) -> Totals {
    let (totals, ended, earlier) = (Totals::default(), Path::default(), std::mem::take(history));
    let trace = Box::new(Trace { clock, costs, last_report: 0, totals, history: earlier, ended });
    TRACE.with(|it| it.replace(Some(trace)));
    report(|trace| trace.last_report = clock());
    f();
    close(Mark::default());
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
    CORES.with(Cell::get)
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
        trace.close(mark);
        trace.switch(mark.path);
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
