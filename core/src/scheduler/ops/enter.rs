//! The ways into a job: a call into the global pool, `sequential`, and a measurement.

use super::{cancel::obey_cancellation, global::with_context, group::install};
use crate::scheduler::job::CancelScope;
use crate::scheduler::profile::{self, Clock, Costs, History, Totals};
use crate::scheduler::sys::{Moment, const_thread_local};
use crate::scheduler::tuning::{ANSWER, LONG_CALL};
use crate::scheduler::worker::Context;
use std::cell::Cell;

/// Roughly, the place in the program that a call comes from. Two places may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site(pub(super) usize);

impl Site {
    /// The site of a value whose type holds a closure.
    #[inline]
    pub(crate) fn of<T>(_: &T) -> Self {
        Self(std::any::type_name::<T>().as_ptr().addr())
    }
}

const_thread_local! {
    /// The sites whose last call from this thread was long, and how long. A fork reads no clock, so a call made of
    /// a few long leaves cannot tell in time that it needs help; the next one from that site can.
    static LONG_CALLS: [Cell<(Site, u64)>; 7] = [const { Cell::new((Site(0), 0)) }; 7];
}

/// Runs `f` as a job: at once if this thread is in one already, else as a call into the global
/// pool. Give a site if `f` will not say early by itself how much work it expects. `f` is given the
/// cancellation to obey.
#[inline]
pub fn enter<R: Send>(site: Option<Site>, f: impl FnOnce(Option<&CancelScope>) -> R + Send) -> R {
    fn erased(site: Option<Site>, f: &mut (dyn FnMut(Option<&CancelScope>) + Send)) {
        enter_erased(site, &mut |_| obey_cancellation(f));
    }

    let (mut f, mut result) = (Some(f), None);
    erased(site, &mut |cancel| result = f.take().map(|f| f(cancel)));
    result.expect("the call ran")
}

/// `f` is told whether it had to move to one of the pool's own threads.
pub(super) fn enter_erased(site: Option<Site>, f: &mut (dyn FnMut(bool) + Send)) {
    with_context(|cx| match site {
        _ if profile::cores().is_some() => profile::region(|| f(false)),
        _ if cx.is_inside() => f(false),
        _ if !cx.registry.settings.callers_work => install(&cx.registry, || f(true)),
        site => {
            let call = || if let Some(site) = site { remembering(cx, site, f) } else { f(false) };
            cx.call_in_a_slot(&|| false, call);
        }
    });
}

fn remembering(cx: &Context, site: Site, f: &mut (dyn FnMut(bool) + Send)) {
    LONG_CALLS.with(|sites| {
        let entry = &sites[site.0 % sites.len()];
        let (known, last) = entry.get();
        match last {
            _ if known != site => {}
            LONG_CALL.. => cx.call_for_help(last),
            // A thief would otherwise wait that long for an answer, and then issue a barrier.
            ANSWER.. => cx.publish_the_first_arm(),
            _ => {}
        }
        let start = Moment::now();
        f(false);
        let nanos = start.elapsed_nanos();
        if known == site || nanos >= ANSWER {
            entry.set((site, nanos));
        }
    });
}

/// Whether `enter` would change nothing, so that a nested loop can be spared its frames.
#[inline]
pub fn is_in_plain_job() -> bool {
    Context::peek(|cx| cx.is_inside() && !cx.is_cancellable()) == Some(true)
        && profile::cores().is_none()
}

/// Whether this pool has no thread to spare.
pub fn is_saturated() -> bool {
    Context::peek(|cx| cx.registry.idle.is_saturated()) == Some(true)
}

/// Whether this thread is inside `sequential`, so that nothing that it forks can be stolen.
#[inline]
pub fn is_sequential() -> bool {
    Context::peek(Context::is_sequential) == Some(true)
}

/// Runs `f` with nothing that it forks on offer to other threads. Given `cores`, it is split as if
/// the pool had that many threads.
pub fn sequentially<R>(cores: Option<usize>, f: impl FnOnce() -> R) -> R {
    let _outer_measurement = profile::set_aside(cores);
    with_context(|cx| cx.call(|| cx.in_segment(cx.ancestry(), true, f)))
}

/// Runs `f` sequentially, split as if the pool had `cores` threads. Its forks take the fast path.
pub fn pretend<R>(cores: usize, f: impl FnOnce() -> R) -> R {
    sequentially(Some(cores), f)
}

/// Like [`pretend`], but measures `f`. `history` is empty, or holds earlier runs of the same `f`.
pub fn measure(
    cores: usize,
    costs: Costs,
    clock: Clock,
    history: &mut History,
    f: &mut dyn FnMut(),
) -> Totals {
    pretend(cores, || profile::record(costs, clock, history, f))
}
