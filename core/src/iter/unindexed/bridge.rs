//! A sequential iterator as a source, shared under a lock.
//!
//! Up to one puller for each thread takes items from the source. Items that `size_hint` promises
//! are taken in batches, sized by time, and a batch is a loop that can be stolen from like any
//! other. The rest are taken one by one, since the next may be long in coming.

use crate::iter::engine::{Pace, Position, Sink, Source as _, fork, is_over, new_run};
use crate::iter::plumbing::unindexed_methods;
use crate::iter::{IntoParallelIterator, ParallelIterator};
use crate::scheduler::{self, clock::Moment};
use std::iter;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// What a batch should take to pull and run: enough to hide a contended lock.
const BATCH_NANOS: u64 = 20_000;

/// Bounds the memory of a batch, and how far it runs ahead of a search.
const BATCH_BYTES: usize = 64 << 10;

/// Items taken one by one are judged in streaks of this many.
const STREAK: usize = 32;

/// An item that runs in less costs more to hand from core to core than sharing it gains.
const CHEAP_NANOS: u64 = 50;

/// How long a helper leaves cheap items to the others before it tries again.
const REST: Duration = Duration::from_micros(100);

/// Gives `par_bridge` to sequential iterators.
pub trait ParallelBridge: Sized {
    /// A parallel iterator over the same items, in no particular order.
    ///
    /// One thread at a time calls `next`. Cheap items are read ahead, but only as many as the
    /// lower bound of `size_hint` promises. So an item from a channel is never kept waiting for
    /// the next, and a source that may block should promise none, as [`std::iter::from_fn`] does.
    /// `next` runs under a lock, so it should not ask for its
    /// [thread's index](crate::current_thread_index). To keep the order, use [`pipeline`](crate::pipeline()).
    ///
    /// ```
    /// # use nearfork::prelude::*;
    /// let (orders, inbox) = std::sync::mpsc::channel();
    /// std::thread::spawn(move || (1..=4).try_for_each(|order| orders.send(order)));
    /// assert_eq!(inbox.into_iter().par_bridge().map(|order| order * 10).sum::<i32>(), 100);
    /// ```
    fn par_bridge(self) -> IterBridge<Self>;
}

impl<T: Iterator<Item: Send> + Send> ParallelBridge for T {
    fn par_bridge(self) -> IterBridge<Self> {
        IterBridge { iter: self }
    }
}

/// The iterator of [`par_bridge`](ParallelBridge::par_bridge).
#[derive(Clone, Debug)]
pub struct IterBridge<Iter> {
    iter: Iter,
}

impl<Iter: Iterator<Item: Send> + Send> ParallelIterator for IterBridge<Iter> {
    type Item = Iter::Item;

    fn __feed<S: Sink<Iter::Item>>(this: Self, sink: &S, acc: S::Acc, at: &Position<'_>) -> S::Acc {
        let threads = crate::current_num_threads();
        if threads == 1 {
            return at.guard(|| pull_alone(this.iter, sink, acc, at));
        }
        let bridge = Bridge {
            source: Mutex::new(Source { iter: this.iter, taken: 0, ended: false, resting: 0 }),
            ended: Condvar::new(),
            pullers: Mutex::new(vec![thread::current().id()]),
            sink,
            at,
        };
        bridge.crew(if at.is_fixed() { 1 } else { threads }, true, acc)
    }

    unindexed_methods!();
}

/// With nobody to share with, there is no need of a lock or a clock.
fn pull_alone<T, S: Sink<T>>(
    mut source: impl Iterator<Item = T>,
    sink: &S,
    mut acc: S::Acc,
    whole: &Position<'_>,
) -> S::Acc {
    let mut index = 0;
    while !is_over(sink, &acc, &whole.step(index))
        && let Some(item) = source.next()
    {
        let at = whole.step(index);
        acc = at.guard(|| sink.feed(acc, iter::once(item), &at));
        index = index.saturating_add(1);
    }
    acc
}

struct Source<I> {
    iter: I,
    taken: usize,
    ended: bool,
    /// How many helpers wait on the condition variable.
    resting: usize,
}

struct Bridge<'a, I, S> {
    source: Mutex<Source<I>>,
    ended: Condvar,
    pullers: Mutex<Vec<ThreadId>>,
    sink: &'a S,
    at: &'a Position<'a>,
}

impl<I: Iterator<Item: Send> + Send, S: Sink<I::Item>> Bridge<'_, I, S> {
    /// Pulls on this thread, with `size - 1` more pullers on offer.
    fn crew(&self, size: usize, leads: bool, acc: S::Acc) -> S::Acc {
        if size == 1 {
            return self.at.guard(|| self.pull(leads, acc));
        }
        let lead = || self.crew(size - size / 2, leads, acc);
        let help = |size| new_run(self.sink, self.at, |acc| self.help(size, acc));
        fork(self.sink, lead, &mut Some(size / 2), self.at, help)
    }

    fn help(&self, size: usize, acc: S::Acc) -> S::Acc {
        // A source that yields to the pool may come here while its own thread holds the lock.
        let me = thread::current().id();
        let mut pullers = self.pullers.lock().unwrap_or_else(PoisonError::into_inner);
        if pullers.contains(&me) {
            return acc;
        }
        pullers.push(me);
        drop(pullers);
        self.crew(size, false, acc)
    }

    /// The source, if it has not ended or panicked and this run has a use for more.
    #[inline]
    fn lock(&self, acc: &S::Acc) -> Option<MutexGuard<'_, Source<I>>> {
        let source = self.source.lock().ok()?;
        let rest = self.at.part(source.taken, usize::MAX - source.taken);
        (!source.ended && !is_over(self.sink, acc, &rest)).then_some(source)
    }

    fn pull(&self, leads: bool, mut acc: S::Acc) -> S::Acc {
        let largest =
            if self.at.is_fixed() { 1 } else { BATCH_BYTES / size_of::<I::Item>().max(8) };
        let (mut pace, mut batch, mut streak) = (Pace::endless(BATCH_NANOS), 1, Streak::default());
        let mut measured = scheduler::trace::Conveyor::new(None);
        // A run that is full must not wait for the lock, whose holder may be blocked.
        while !self.is_done(&acc, streak.last)
            && let Some(mut source) = self.lock(&acc)
        {
            measured.before_pull();
            let (index, wanted) = (source.taken, batch.min(largest).min(source.iter.size_hint().0));
            streak.last = index;
            if wanted > 1 {
                let items: Vec<_> = source.iter.by_ref().take(wanted).collect();
                source.advance(items.len(), wanted, &self.ended);
                drop(source);
                measured.before_map();
                acc = items.into_par_iter().feed_to(self.sink, acc, &self.at.part(index, wanted));
                batch = pace.next_block(wanted);
                continue;
            }
            let item = source.iter.next();
            source.advance(usize::from(item.is_some()), 1, &self.ended);
            drop(source);
            let Some(item) = item else { break };
            measured.before_map();
            let (at, began) = (self.at.part(index, 1), (!leads).then(Moment::now));
            acc = at.guard(|| self.sink.feed(acc, iter::once(item), &at));
            if wanted == 1 || index < STREAK {
                batch = pace.next_block(1);
            } else if let Some(is_in_the_way) = streak.add(began.map(Moment::elapsed_nanos)) {
                pace.next_block(STREAK);
                if is_in_the_way {
                    self.rest();
                }
            }
        }
        acc
    }

    #[inline]
    fn is_done(&self, acc: &S::Acc, index: usize) -> bool {
        is_over(self.sink, acc, &self.at.part(index, usize::MAX - index))
    }

    fn rest(&self) {
        if let Ok(mut source) = self.source.lock()
            && !source.ended
        {
            source.resting += 1;
            if let Ok((mut source, _)) = self.ended.wait_timeout(source, REST) {
                source.resting -= 1;
            }
        }
    }
}

impl<I> Source<I> {
    #[inline]
    fn advance(&mut self, got: usize, wanted: usize, ended: &Condvar) {
        self.taken = self.taken.saturating_add(got);
        self.ended = got < wanted;
        if self.ended && self.resting > 0 {
            ended.notify_all();
        }
    }
}

/// The latest items that a puller took one by one.
#[derive(Default)]
struct Streak {
    first: usize,
    last: usize,
    items: usize,
    nanos: u64,
}

impl Streak {
    /// Adds the item at `last`, which a helper times. At the end of a streak, says whether a helper
    /// only fought others for cheap items. If they took none, they are stuck in slow ones.
    #[inline]
    fn add(&mut self, nanos: Option<u64>) -> Option<bool> {
        if self.items == 0 {
            (self.first, self.nanos) = (self.last, 0);
        }
        self.items = (self.items + 1) % STREAK;
        self.nanos = self.nanos.saturating_add(nanos.unwrap_or(u64::MAX));
        let are_cheap = self.nanos < CHEAP_NANOS * STREAK as u64;
        (self.items == 0).then_some(are_cheap && self.last - self.first >= STREAK)
    }
}
