//! When a thread departs from the usual order of a search: its own jobs, then other threads' work,
//! then outside jobs.
//!
//! That order ends what has begun before it begins more, and programs whose jobs wait for each other
//! rely on it. So a later kind goes first only during a stream of own jobs that shows no sign of ending.

use crate::scheduler::sys::Moment;
use crate::scheduler::tuning::{
    FAIR_TURNS, LOOK_GAP, LOOKS_BEFORE_OUTSIDE, OLDEST_QUEUE_TURNS, PINNED_WAIT, SCAN_GAP,
    STREAM_CHECK,
};
use std::cell::Cell;

/// What goes before the newest of a thread's own jobs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exception {
    Outside,
    Steal,
    OldestQueue,
}

/// Searches in a row that have each found a job of the thread's own.
#[derive(Clone, Copy, Default)]
struct Stream {
    turn: u8,
    /// When it was last checked, and how many jobs were queued then.
    checked: Option<Moment>,
    backlog: Option<usize>,
    /// Whether they had not become fewer since the check before.
    is_endless: bool,
}

#[derive(Default)]
pub struct Precedence {
    stream: Cell<Stream>,
    /// When it first passed over a broadcast job.
    pinned_since: Cell<Option<Moment>>,
    /// How often it has put an outside job off for work that it could not yet steal, and when last.
    looks: Cell<(u8, Moment)>,
    last_scan: Cell<Moment>,
}

impl Precedence {
    /// Begins a search by a free thread. `backlog` counts the jobs that it has queued.
    pub fn exception(&self, backlog: impl FnOnce() -> usize) -> Option<Exception> {
        let mut stream = self.stream.get();
        stream.turn = stream.turn.wrapping_add(1);
        let exception = match stream.turn % FAIR_TURNS {
            it if it == FAIR_TURNS / 2 => Some(Exception::Outside),
            0 => Some(Exception::Steal),
            _ => (stream.turn % OLDEST_QUEUE_TURNS == FAIR_TURNS - 2)
                .then_some(Exception::OldestQueue),
        };
        if exception.is_some()
            && stream.checked.get_or_insert_with(Moment::now).elapsed_nanos() > STREAM_CHECK
        {
            let now = backlog();
            stream.is_endless = stream.backlog.replace(now).is_some_and(|before| now >= before);
            stream.checked = Some(Moment::now());
        }
        self.stream.set(stream);
        exception.filter(|_| stream.is_endless)
    }

    pub fn end_stream(&self) {
        self.stream.take();
    }

    /// Whether a broadcast job, if the thread has one, has waited too long for its other jobs.
    pub fn is_pinned_due(&self, has_pinned: bool) -> bool {
        let since = has_pinned.then(|| self.pinned_since.get().unwrap_or_else(Moment::now));
        self.pinned_since.set(since);
        since.is_some_and(|it| it.elapsed_nanos() > PINNED_WAIT)
    }

    pub fn note_pinned(&self) {
        self.pinned_since.set(None);
    }

    /// Whether to look again before taking an outside job, given whether older work `is_pending`.
    /// It counts looks and not time, since the thread may lose its core between two.
    pub fn looks_again(&self, is_pending: bool) -> bool {
        let (looks, last) = self.looks.take();
        let again = is_pending && looks < LOOKS_BEFORE_OUTSIDE;
        if again {
            let counts = looks == 0 || last.has_aged(LOOK_GAP);
            self.looks.set(if counts { (looks + 1, Moment::now()) } else { (looks, last) });
        }
        again
    }

    /// Whether a thief of a large pool should look at every thread before it takes an outside job.
    pub fn is_scan_due(&self) -> bool {
        let is_due = self.looks.get().0 > 0 || self.last_scan.get().has_aged(SCAN_GAP);
        if is_due {
            self.last_scan.set(Moment::now());
        }
        is_due
    }

    pub fn note_job(&self) {
        self.looks.take();
    }
}
