//! What each thread of a pool did during one run.

use super::timer::PAUSE;
use crate::ThreadPool;
use nearfork_core::__internal::timeline::{Entry, Event, Recording, now, tapes};
use std::thread;

/// The events of all threads together, unless that would leave one with fewer than `FEWEST_EVENTS`.
const MOST_EVENTS: usize = 1 << 16;
const FEWEST_EVENTS: usize = 256;

/// What each thread of a pool did during one run: when it worked, looked for work and slept, and
/// when it stole and from how far.
///
/// [`Sweep::timeline`](super::Sweep::timeline) adds one to a report, whose page draws it. Forks are
/// not recorded, and cost the same as ever. There is room for 65,536 events, or for 256 of each
/// thread if that is more; the timeline ends where the first thread's share is used up.
///
/// # Examples
///
/// ```
/// use nearfork::{ThreadPoolBuilder, kernels::fib, speedup::Timeline};
///
/// let pool = ThreadPoolBuilder::new().num_threads(2).build()?;
/// let (answer, timeline) = Timeline::record(&pool, || pool.install(|| fib(20)));
/// assert_eq!(answer?, 6765);
/// println!("{} steals in {} s", timeline.steals(), timeline.seconds);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Timeline {
    /// The size of the pool.
    pub threads: usize,
    /// How long the run took.
    pub seconds: f64,
    /// How much of that is on the timeline: all of it, unless there was no room.
    pub recorded_seconds: f64,
    /// The workers in order, then any other threads that took part.
    pub(super) tracks: Vec<Track>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Track {
    pub(super) name: String,
    /// When each activity began, from zero. It lasts until the next.
    changes: Vec<(f64, Activity)>,
    /// The time of each, and its [`Distance`](crate::topology::Distance) as a number.
    pub(super) steals: Vec<(f64, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(super) enum Activity {
    Working,
    Searching,
    Asleep,
}

impl Timeline {
    /// Calls `f` on this thread, and records what the threads of `pool` do meanwhile.
    ///
    /// It first waits 2 ms, for the pool to fall asleep. A pool takes one recording at a time.
    pub fn record<R>(pool: &ThreadPool, f: impl FnOnce() -> R) -> (R, Self) {
        let recorder = Recorder::start(pool);
        thread::sleep(PAUSE);
        let (start, result, end) = (now(), f(), now());
        (result, Self::of(&recorder.stop(), start, end))
    }

    /// How many steals it holds.
    pub fn steals(&self) -> usize {
        self.tracks.iter().map(|track| track.steals.len()).sum()
    }

    /// From a recording for each worker, and a last one for all other threads.
    fn of(recordings: &[Recording], start: u64, end: u64) -> Self {
        let cut = recordings.iter().filter_map(|it| it.full_at).fold(end, u64::min);
        let (others, workers) = recordings.split_last().expect("a pool has tapes");
        let track = |name, entries: &mut dyn Iterator<Item = &Entry>| {
            Track::of(name, entries.take_while(|entry| entry.nanos < cut), start)
        };
        let worker = |(index, it): (usize, &Recording)| {
            track(format!("worker {index}"), &mut it.entries.iter())
        };
        let mut tracks = Vec::from_iter(workers.iter().enumerate().map(worker));
        let mut seen = Vec::new();
        for &Entry { thread, .. } in &others.entries {
            if !seen.contains(&thread) {
                seen.push(thread);
                let own = &mut others.entries.iter().filter(|entry| entry.thread == thread);
                tracks.push(track(format!("helper {}", seen.len()), own));
            }
        }
        let (seconds, recorded_seconds) = (since(start, end), since(start, cut));
        Self { threads: workers.len(), seconds, recorded_seconds, tracks }
    }
}

fn since(start: u64, nanos: u64) -> f64 {
    nanos.saturating_sub(start) as f64 / 1e9
}

impl Track {
    fn of<'a>(name: String, entries: impl Iterator<Item = &'a Entry>, start: u64) -> Self {
        let (mut changes, mut steals) = (vec![(0.0, Activity::Asleep)], Vec::new());
        for entry in entries {
            let at = since(start, entry.nanos);
            let activity = match entry.event {
                Event::Steal(distance) => {
                    steals.extend((entry.nanos >= start).then_some((at, distance)));
                    continue;
                }
                Event::JobStart | Event::Idle(false) => Activity::Working,
                Event::JobEnd | Event::Idle(true) | Event::Wake => Activity::Searching,
                Event::Sleep => Activity::Asleep,
            };
            changes.pop_if(|(began, _)| *began == at);
            if changes.last().is_none_or(|&(_, last)| last != activity) {
                changes.push((at, activity));
            }
        }
        Self { name, changes, steals }
    }
}

/// Stops the tapes even if the run panics.
struct Recorder<'a>(&'a ThreadPool);

impl<'a> Recorder<'a> {
    fn start(pool: &'a ThreadPool) -> Self {
        let room = (MOST_EVENTS / tapes(pool).len()).max(FEWEST_EVENTS);
        tapes(pool).for_each(|tape| tape.start(room));
        Self(pool)
    }

    fn stop(&self) -> Vec<Recording> {
        tapes(self.0).map(|tape| tape.stop()).collect()
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}

#[cfg(any(feature = "plot", feature = "serde"))]
mod reading {
    use super::{Activity, Track};
    use std::ops::Range;

    impl Track {
        /// Each activity with its times, up to `end`.
        pub(in crate::speedup) fn stretches(
            &self,
            end: f64,
        ) -> impl Iterator<Item = (Range<f64>, Activity)> {
            let ends = self.changes.iter().skip(1).map(|&(at, _)| at).chain([end]);
            self.changes.iter().zip(ends).map(|(&(start, activity), end)| (start..end, activity))
        }

        /// Where the victim of a steal was.
        pub(in crate::speedup) fn place(distance: u8) -> &'static str {
            let near = ["same core", "same L2", "same L3", "same node"];
            near.get(usize::from(distance)).unwrap_or(&"another node")
        }
    }

    impl Activity {
        pub(in crate::speedup) fn name(self) -> &'static str {
            match self {
                Self::Working => "working",
                Self::Searching => "looking for work",
                Self::Asleep => "asleep",
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Activity::*, Event::*, *};

    fn recording(events: &[(u64, Event)]) -> Recording {
        let (mut recording, thread) = (Recording::default(), thread::current().id());
        let entry = |&(seconds, event)| Entry { nanos: seconds * 1_000_000_000, thread, event };
        recording.entries = events.iter().map(entry).collect();
        recording
    }

    #[test]
    fn events_become_stretches_from_the_start_until_a_tape_is_full() {
        let thief = [(1, Steal(0)), (2, Wake), (11, Steal(2)), (12, Idle(false)), (13, JobStart)];
        let waiter = [(12, JobStart), (14, Idle(true)), (15, Sleep), (16, Wake), (19, Idle(false))];
        let mut recordings = [&thief[..], &[], &waiter].map(recording);
        recordings[0].full_at = Some(18_000_000_000);
        let timeline = Timeline::of(&recordings, 10_000_000_000, 30_000_000_000);

        assert_eq!((timeline.threads, timeline.seconds, timeline.recorded_seconds), (2, 20.0, 8.0));
        let [thief, sleeper, helper] = &timeline.tracks[..] else { panic!("{timeline:?}") };
        assert_eq!(
            (&thief.changes[..], &thief.steals[..]),
            (&[(0.0, Searching), (2.0, Working)][..], &[(1.0, 2)][..])
        );
        assert_eq!(sleeper.changes, [(0.0, Asleep)]);
        let expected =
            [(0.0, Asleep), (2.0, Working), (4.0, Searching), (5.0, Asleep), (6.0, Searching)];
        assert_eq!((&helper.name[..], &helper.changes[..]), ("helper 1", &expected[..]));
    }
}
