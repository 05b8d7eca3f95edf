//! Recording what a pool's threads do, and when. A fork's fast path records nothing.
//!
//! Each worker has a *tape*, a list of events, and callers and spares share one. While recording is
//! off, noting an event costs one load from the cache line of the thread's own counters.

use crate::scheduler::sys::{Finally, Mutex, Relaxed, clock::exact_nanos, unmodelled::AtomicBool};
use std::thread::{self, ThreadId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Jobs nest: a thread that waits inside one runs others.
    JobStart,
    JobEnd,
    /// The thread has run out of work, or has some again.
    Idle(bool),
    /// With the victim's [`Distance`](crate::topology::Distance).
    Steal(u8),
    Sleep,
    Wake,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// By [`exact_nanos`].
    pub nanos: u64,
    pub thread: ThreadId,
    pub event: Event,
}

/// What a tape held when it was stopped.
#[derive(Debug, Default)]
pub struct Recording {
    /// In order of time.
    pub entries: Vec<Entry>,
    /// When the first event came for which there was no room.
    pub full_at: Option<u64>,
    limit: usize,
}

#[derive(Default)]
#[allow(missing_debug_implementations)]
pub struct Tape {
    /// Lets `note` skip the lock while recording is off. The lock guards the data.
    is_on: AtomicBool,
    recording: Mutex<Recording>,
}

impl Tape {
    /// Starts afresh, with room for `limit` events. The room is taken now, so a note never allocates.
    pub fn start(&self, limit: usize) {
        let fresh = Recording { entries: Vec::with_capacity(limit), full_at: None, limit };
        let mut recording = self.recording.lock();
        *recording = fresh;
        self.is_on.store(true, Relaxed);
    }

    pub fn stop(&self) -> Recording {
        let mut recording = self.recording.lock();
        self.is_on.store(false, Relaxed);
        std::mem::take(&mut recording)
    }

    #[inline]
    pub fn note(&self, event: Event) {
        if self.is_on.load(Relaxed) {
            self.write(event);
        }
    }

    /// Notes a job's start now, and its end when the guard is dropped.
    #[inline]
    pub fn job(&self) -> impl Drop {
        self.note(Event::JobStart);
        Finally(|| self.note(Event::JobEnd))
    }

    /// Notes a sleep now, and the wake when the guard is dropped.
    #[inline]
    pub fn sleep(&self) -> impl Drop {
        self.note(Event::Sleep);
        Finally(|| self.note(Event::Wake))
    }

    #[cold]
    #[inline(never)]
    fn write(&self, event: Event) {
        let (mut recording, thread) = (self.recording.lock(), thread::current().id());
        // A waiter says that it is idle after every search.
        let is_repeat = matches!(event, Event::Idle(_))
            && recording.entries.last().is_some_and(|it| (it.thread, it.event) == (thread, event));
        if is_repeat || !self.is_on.load(Relaxed) {
            return;
        }
        let nanos = exact_nanos();
        if recording.entries.len() < recording.limit {
            recording.entries.push(Entry { nanos, thread, event });
        } else {
            recording.full_at = Some(nanos);
            self.is_on.store(false, Relaxed);
        }
    }
}

#[cfg(all(test, not(nearfork_loom)))]
mod tests {
    use super::*;

    fn events(recording: &Recording) -> Vec<Event> {
        recording.entries.iter().map(|entry| entry.event).collect()
    }

    #[test]
    fn a_tape_keeps_only_what_changes_while_it_is_on() {
        let tape = Tape::default();
        tape.note(Event::Wake);
        tape.start(9);
        let job = tape.job();
        (0..99).for_each(|_| tape.note(Event::Idle(true)));
        drop((tape.sleep(), job));
        let recording = tape.stop();
        tape.note(Event::Steal(0));

        use Event::*;
        assert_eq!(events(&recording), [JobStart, Idle(true), Sleep, Wake, JobEnd]);
        assert_eq!(recording.full_at, None);
        assert_eq!(tape.stop().entries.capacity(), 0);
    }

    #[test]
    fn a_full_tape_keeps_the_first_events_and_does_not_grow() {
        let tape = Tape::default();
        tape.start(2);
        (0..99).for_each(|distance| tape.note(Event::Steal(distance)));
        let recording = tape.stop();
        assert_eq!(events(&recording), [Event::Steal(0), Event::Steal(1)]);
        assert_eq!(recording.entries.capacity(), 2);
        assert!(recording.full_at >= Some(recording.entries[1].nanos));
    }
}
