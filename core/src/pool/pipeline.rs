//! A parallel map between a sequential source and a sequential sink.

use crate::scheduler::parts::{AtomicBool, Group, Mutex, Order, with_context};
use crate::scheduler::trace::Conveyor;
use crate::scheduler::unwind::{Finally, Payload, catch};
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

/// Maps the items of a sequential `source` in parallel, and gives the results to `sink` in order.
///
/// At most `window` items have left the source and not yet passed through the sink, so memory stays
/// bounded however slow the sink is. Source and sink run on the calling thread, and need not be
/// `Send`; that thread also maps items when it would otherwise wait. When `sink` breaks, nothing
/// more is read or started, and what was in flight is dropped before the call returns.
///
/// Each item costs a few lock operations, so give it a microsecond of work or more. While `source`
/// blocks, `sink` gets nothing, so with a window above one the source must not wait for the sink.
///
/// # Examples
///
/// ```
/// use std::ops::ControlFlow;
///
/// let mut parsed = Vec::new();
/// let outcome = nearfork::pipeline("1 2 three 4".split(' '), 16, str::parse::<u32>, |result| {
///     match result {
///         Ok(number) => ControlFlow::Continue(parsed.push(number)),
///         Err(error) => ControlFlow::Break(error),
///     }
/// });
/// assert!(outcome.is_break());
/// assert_eq!(parsed, [1, 2]);
/// ```
///
/// # Panics
///
/// If `window` is zero. A panic in `map` is resumed when the sink would have got that item.
#[track_caller]
pub fn pipeline<I, M, S, U, B>(source: I, window: usize, map: M, mut sink: S) -> ControlFlow<B>
where
    I: IntoIterator<Item: Send>,
    M: Fn(I::Item) -> U + Sync,
    S: FnMut(U) -> ControlFlow<B>,
    U: Send,
{
    assert!(window != 0, "window must not be zero");
    let mut source = source.into_iter().fuse();
    with_context(|thread| {
        let threads = thread.registry.num_threads();
        let limit = Some(window);
        let caller_maps = thread.is_inside() || thread.may_call(&thread.registry);
        let (window, most_helpers) = match (thread.is_sequential(), caller_maps) {
            (true, _) => (1, 0),
            // With a window of one there is nothing to overlap.
            (false, true) => (window, (threads - 1).max(1).min(window - 1)),
            (false, false) => (window, threads),
        };
        let line = Line::new(map, threads);
        Group::run(&thread.registry, |group: &Group<'_>| {
            let _stop = Finally(|| line.state.lock().stopped = true);
            let mut in_flight = 0;
            let mut measured = Conveyor::new(limit);
            let mut pull = |measured: &mut Conveyor| {
                measured.before_pull();
                source.next().inspect(|_| measured.before_map())
            };
            // A coroutine may have suspended the source or sink past the end of `thread`'s binding.
            let map = || line.map_one(group, false);
            let has_result = || line.has_oldest_result();
            let map_here =
                || with_context(|it| it.call_in_a_slot(&has_result, map)).unwrap_or(true);
            loop {
                group.check_cancellation();
                if let Some(result) = line.take_oldest_result() {
                    measured.before_sink();
                    sink(result.unwrap_or_else(|payload| std::panic::resume_unwind(payload)))?;
                    in_flight -= 1;
                } else if let Some(item) =
                    (in_flight < window).then(|| pull(&mut measured)).flatten()
                {
                    in_flight += 1;
                    if line.push(item, most_helpers) {
                        group.spawn(Order::OldestFirst, |group: &Group<'_>| line.help(group));
                    }
                } else if in_flight == 0 {
                    return ControlFlow::Continue(());
                } else if !(caller_maps && map_here()) {
                    group.wait_until(&|| line.has_oldest_result() || group.is_idle());
                }
            }
        })
    })
}

/// What the caller shares with its helper jobs: the map, and the items between source and sink.
struct Line<T, U, M> {
    map: M,
    threads: usize,
    state: Mutex<State<T, U>>,
    /// Mirrors the state for the caller to poll. The result itself is read under the lock.
    oldest_is_ready: AtomicBool,
}

struct State<T, U> {
    unstarted: VecDeque<T>,
    /// One slot for each started item that the sink has not had.
    results: VecDeque<Option<Result<U, Payload>>>,
    delivered: usize,
    mapping: usize,
    /// Helper jobs that are queued or running.
    helpers: usize,
    stopped: bool,
}

impl<T, U, M: Fn(T) -> U> Line<T, U, M> {
    fn new(map: M, threads: usize) -> Self {
        let state = State {
            unstarted: VecDeque::new(),
            results: VecDeque::new(),
            delivered: 0,
            mapping: 0,
            helpers: 0,
            stopped: false,
        };
        Self { map, threads, state: Mutex::new(state), oldest_is_ready: AtomicBool::new(false) }
    }

    /// Adds an item, and returns whether another helper should be spawned.
    fn push(&self, item: T, most_helpers: usize) -> bool {
        let mut state = self.state.lock();
        state.unstarted.push_back(item);
        let needs_helper = state.helpers < most_helpers.min(state.unstarted.len() + state.mapping);
        state.helpers += usize::from(needs_helper);
        needs_helper
    }

    fn has_oldest_result(&self) -> bool {
        self.oldest_is_ready.load(Relaxed)
    }

    fn take_oldest_result(&self) -> Option<Result<U, Payload>> {
        let mut state = self.has_oldest_result().then(|| self.state.lock())?;
        let result = state.results.pop_front()?;
        state.delivered = state.delivered.wrapping_add(1);
        self.oldest_is_ready.store(matches!(state.results.front(), Some(Some(_))), Relaxed);
        result
    }

    fn help(&self, group: &Group<'_>) {
        while self.map_one(group, true) {}
    }

    /// Maps the oldest unstarted item. Returns false if there is none to start.
    fn map_one(&self, group: &Group<'_>, as_helper: bool) -> bool {
        let mut state = self.state.lock();
        let may_start = !state.stopped && state.mapping < self.threads;
        let Some(item) = may_start.then(|| state.unstarted.pop_front()).flatten() else {
            state.helpers -= usize::from(as_helper);
            return false;
        };
        let number = state.delivered.wrapping_add(state.results.len());
        state.results.push_back(None);
        state.mapping += 1;
        drop(state);

        let result = catch(|| {
            group.check_cancellation();
            (self.map)(item)
        });

        let mut state = self.state.lock();
        let slot = number.wrapping_sub(state.delivered);
        state.mapping -= 1;
        state.stopped |= result.is_err();
        state.results[slot] = Some(result);
        if slot == 0 {
            self.oldest_is_ready.store(true, Relaxed);
            drop(state);
            group.nudge();
        }
        true
    }
}
