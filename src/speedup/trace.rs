//! A timeline in the Trace Event Format, whose times are in microseconds.

use super::timeline::{Timeline, Track};
use serde_json::json;

impl Timeline {
    /// Writes the JSON trace that Perfetto and `chrome://tracing` open, as a process of that `name`.
    /// Needs the feature `serde`.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{ThreadPoolBuilder, kernels::fib, speedup::Timeline};
    ///
    /// let pool = ThreadPoolBuilder::new().num_threads(2).build()?;
    /// let (_, timeline) = Timeline::record(&pool, || pool.install(|| fib(20)));
    /// assert!(timeline.to_trace("fib(20)").contains("worker 1"));
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    pub fn to_trace(&self, name: &str) -> String {
        // Whole nanoseconds, so that no stretch overlaps the next by a rounding error.
        let nanos = |seconds: f64| (seconds * 1e9).round();
        let label = |kind, thread, name| json!({"ph": "M", "name": kind, "pid": 1, "tid": thread, "args": {"name": name}});
        let mut events = vec![label("process_name", 1, name)];
        for (thread, track) in (1..).zip(&self.tracks) {
            events.push(label("thread_name", thread, &track.name));
            events.extend(track.stretches(self.recorded_seconds).map(|(times, activity)| {
                let (start, end) = (nanos(times.start), nanos(times.end));
                json!({
                    "ph": "X", "name": activity.name(), "pid": 1, "tid": thread,
                    "ts": start / 1e3, "dur": (end - start) / 1e3,
                })
            }));
            events.extend(track.steals.iter().map(|&(at, distance)| {
                json!({
                    "ph": "i", "s": "t", "name": "steal", "pid": 1, "tid": thread,
                    "ts": nanos(at) / 1e3, "args": {"distance": Track::place(distance)},
                })
            }));
        }
        if self.recorded_seconds < self.seconds {
            let at = nanos(self.recorded_seconds) / 1e3;
            let name = "no room for more events";
            events.push(json!({"ph": "i", "s": "p", "name": name, "pid": 1, "tid": 1, "ts": at}));
        }
        json!({"traceEvents": events, "displayTimeUnit": "ns"}).to_string() + "\n"
    }
}
