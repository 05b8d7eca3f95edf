//! A call into the global pool from a thread that is not inside a job.

use super::cancel::Watch;
use super::clock::Moment;
use super::thread::Thread;
use super::wake::Urgency;
use std::cell::Cell;

/// A call that took this long was worth a wake.
const LONG_CALL_NANOS: u64 = 30_000;

/// Roughly, the place in the program that a call comes from. Two places may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site(usize);

impl Site {
    /// The site of a value whose type holds a closure.
    #[inline]
    pub(crate) fn of<T>(_: &T) -> Self {
        Self(std::any::type_name::<T>().as_ptr().addr())
    }
}

/// The sites whose last call from this thread was long. A fork reads no clock, so a call made of a
/// few long leaves cannot tell in time that it needs help; the next one from the same site can.
#[derive(Default)]
pub(super) struct LongCalls([Cell<Option<Site>>; 7]);

/// Runs `f` as a job: at once if this thread is in one already, else as a call into the global
/// pool. Give a site if `f` will not call `share_now` early by itself. `f` is given the
/// cancellation to obey.
#[inline]
pub fn enter<R: Send>(site: Option<Site>, f: impl FnOnce(Option<&Watch>) -> R + Send) -> R {
    fn watched(site: Option<Site>, f: &mut (dyn FnMut(Option<&Watch>) + Send)) {
        enter_erased(site, &mut |_| Watch::obey(f));
    }

    let (mut f, mut result) = (Some(f), None);
    watched(site, &mut |watch| result = f.take().map(|f| f(watch)));
    result.expect("the call ran")
}

/// Whether this thread is inside `sequential`, so that nothing that it forks can be stolen.
pub fn is_sequential() -> bool {
    Thread::with_inside(Thread::is_sequential) == Some(true)
}

/// `f` is told whether it had to move to one of the pool's own threads.
pub(super) fn enter_erased(site: Option<Site>, f: &mut (dyn FnMut(bool) + Send)) {
    Thread::with_any(|thread| {
        if thread.traced_cores.get().is_some() {
            super::trace::region(|| f(false));
        } else if thread.is_inside() {
            f(false);
        } else if thread.registry.settings.own_threads_only {
            thread.registry.install(|| f(true));
        } else if let Some(site) = site {
            thread.call(|| thread.remembering(site, f));
        } else {
            thread.call(|| f(false));
        }
    });
}

impl Thread {
    fn remembering(&self, site: Site, f: &mut (dyn FnMut(bool) + Send)) {
        let slot = &self.long_calls.0[site.0 % self.long_calls.0.len()];
        let was_long = slot.get() == Some(site);
        if was_long {
            self.touched.set(true);
            self.seat_self();
            self.notify(Urgency::Now);
        }
        let start = Moment::now();
        f(false);
        let is_long = start.elapsed_nanos() > LONG_CALL_NANOS;
        if is_long != was_long {
            slot.set(is_long.then_some(site));
        }
    }
}
