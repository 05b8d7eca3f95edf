//! `par_bridge`: a sequential iterator that threads share under a lock.
//!
//! Each thread that joins in, a *puller*, takes one item at a time. It takes no batch, because the
//! next item may be slow to come, or may not come until this one has been run.

use crate::iter::ParallelIterator;
use crate::iter::engine::{Pace, Position, Run, Sink, is_over};
use crate::iter::plumbing::unindexed_methods;
use crate::scheduler::clock::Moment;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::{hint, iter};

/// How often a puller reads the clock to see whether it should call for help.
const LOOK_NANOS: u32 = 20_000;

/// An item that runs in fewer nanoseconds costs more to hand from core to core than sharing gains.
const CHEAP_NANOS: u64 = 64;

/// After a cheap item, a helper pauses for `CHEAP_NANOS` for each item that other pullers took
/// since its last, up to this many. So it hardly pauses while they are stuck in slow items.
const LONGEST_REST: usize = 128;

/// Gives `par_bridge` to sequential iterators.
pub trait ParallelBridge: Sized {
    /// A parallel iterator over the same items, in no particular order.
    ///
    /// One thread at a time calls `next`, and nothing is read ahead, so an item from a channel is
    /// never kept waiting for the next. `next` runs under a lock, so it should not ask for its
    /// [thread's index](crate::current_thread_index). To keep the order, use
    /// [`pipeline`](crate::pipeline()).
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
        if threads == 1 || at.is_fixed() {
            return at.guard(|| pull_alone(this.iter, sink, acc, at));
        }
        let source = Mutex::new(Source { iter: this.iter, taken: Some(0) });
        // Allocated in full here. If a helper grew it, each thread would free memory that the other
        // had allocated (see `parcel.rs`).
        let mut pullers = Vec::with_capacity(threads + 1);
        pullers.push(thread::current().id());
        let bridge = Bridge { source, pullers: Mutex::new(pullers), at };
        let mut run = Run::new(sink, acc);
        bridge.crew(&mut run, threads, true);
        run.take()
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
    /// `None` once it has ended.
    taken: Option<usize>,
}

struct Bridge<'a, I> {
    source: Mutex<Source<I>>,
    pullers: Mutex<Vec<ThreadId>>,
    at: &'a Position<'a>,
}

impl<I: Iterator<Item: Send> + Send> Bridge<'_, I> {
    /// Pulls on this thread, with `size - 1` more pullers on offer.
    fn crew<S: Sink<I::Item>>(&self, run: &mut Run<'_, I::Item, S>, size: usize, leads: bool) {
        if size == 1 {
            return run.advance(self.at, |sink, acc| self.pull(sink, acc, leads));
        }
        let help = |run: &mut Run<'_, _, _>, _: &mut _| {
            if self.enlist() {
                self.crew(run, size / 2, false);
            }
        };
        run.fork(|run| self.crew(run, size - size / 2, leads), &mut Some(()), || *self.at, help);
    }

    /// Whether this thread is new to the crew. A source that yields to the pool may come here while
    /// its own thread holds the lock.
    fn enlist(&self) -> bool {
        let me = thread::current().id();
        let mut pullers = self.pullers.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = !pullers.contains(&me);
        pullers.extend(is_new.then_some(me));
        is_new
    }

    fn pull<S: Sink<I::Item>>(&self, sink: &S, mut acc: S::Acc, leads: bool) -> S::Acc {
        let code = if leads { Self::pull::<S> as *const () as usize } else { 0 };
        let (mut pace, mut block, mut pulled) = (Pace::endless(LOOK_NANOS, code), 1, 0);
        let (mut measured, mut expected) = (crate::scheduler::trace::Conveyor::new(None), 0);
        let is_done = |acc: &_, index| is_over(sink, acc, &self.at.part(index, usize::MAX - index));
        // A run that is full must not wait for the lock, whose holder may be blocked.
        while !is_done(&acc, expected)
            && let Ok(mut source) = self.source.lock()
            && let Some(index) = source.taken.filter(|&index| !is_done(&acc, index))
        {
            measured.before_pull();
            let item = source.iter.next();
            source.taken = item.is_some().then(|| index.saturating_add(1));
            drop(source);
            let Some(item) = item else { break };
            measured.before_map();
            let (at, by_others) = (self.at.part(index, 1), index - expected);
            let began = (!leads && by_others > 0).then(Moment::now);
            acc = at.guard(|| sink.feed(acc, iter::once(item), &at));
            if let Some(began) = began.filter(|began| began.elapsed_nanos() < CHEAP_NANOS) {
                while !began.has_aged(CHEAP_NANOS * by_others.min(LONGEST_REST) as u64) {
                    hint::spin_loop();
                }
            }
            (expected, pulled) = (index.saturating_add(1), pulled + 1);
            if pulled >= block {
                (block, pulled) = (pace.next_block(pulled), 0);
            }
        }
        acc
    }
}
