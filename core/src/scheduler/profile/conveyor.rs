//! Work and span for `pipeline` and `par_bridge`, which share items through a queue, not by forks.
//!
//! In parallel, items are pulled in sequence, mapped side by side, and perhaps consumed in order. A
//! measured run finishes each item before the next, so this module rearranges its timings into that
//! shape.

use super::{Event, Path, Trace, is_on, report};
use std::collections::VecDeque;

/// Told of each pull, map and sink of one pipeline or bridge. It does nothing unless the thread is
/// being measured.
pub(crate) struct Conveyor(Option<Box<Paths>>);

#[derive(Default)]
struct Paths {
    /// How many items may be between pull and sink, if there is a limit.
    window: Option<usize>,
    /// Where the last pull ended, while its item is under way.
    pulled: Option<Path>,
    /// Where all the items so far have ended.
    done: Path,
    /// The same after each item in the window.
    in_window: VecDeque<Path>,
}

impl Conveyor {
    pub(crate) fn new(window: Option<usize>) -> Self {
        Self(is_on().then(|| Box::new(Paths { window, ..Paths::default() })))
    }

    /// A pull follows the last pull, and the end of the item that makes room in the window.
    #[inline]
    pub(crate) fn before_pull(&mut self) {
        self.step(|paths, trace| {
            let Some(mut start) = paths.pulled.take() else { return };
            paths.done = paths.done.max(trace.totals.path);
            if let Some(window) = paths.window {
                paths.in_window.push_back(paths.done);
                if paths.in_window.len() == window {
                    start = start.max(paths.in_window.pop_front().unwrap_or_default());
                }
            }
            trace.go_back_to(start);
        });
    }

    /// A map follows its pull, on any thread.
    #[inline]
    pub(crate) fn before_map(&mut self) {
        self.step(|paths, trace| {
            paths.pulled = Some(trace.totals.path);
            trace.totals.forks += 1;
            trace.totals.path.burdened += trace.costs.steal_nanos;
        });
    }

    /// A sink follows its map, and all earlier items.
    #[inline]
    pub(crate) fn before_sink(&mut self) {
        self.step(|paths, trace| trace.totals.path = trace.totals.path.max(paths.done));
    }

    #[inline]
    fn step(&mut self, change: fn(&mut Paths, &mut Trace)) {
        if let Some(paths) = &mut self.0 {
            paths.step(change);
        }
    }
}

impl Paths {
    #[cold]
    fn step(&mut self, change: fn(&mut Self, &mut Trace)) {
        report(|trace| {
            trace.end_strand(Event::Convey);
            change(self, trace);
        });
    }
}

impl Drop for Conveyor {
    /// What comes next waits for every item, as a sink does.
    fn drop(&mut self) {
        self.before_sink();
    }
}
