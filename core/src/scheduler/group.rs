//! Jobs that borrow from the stack of a thread that waits for all of them: the core of `scope`,
//! `install` and `broadcast`.

use super::clock::Moment;
use super::job::Job;
use super::lanes::Order;
use super::lineage::Node;
use super::registry::Registry;
use super::sync::{Arc, Mutex};
use super::thread::Thread;
use super::trace::{self, Path};
use super::unwind::{Cancellation, Payload, abort_on_panic, catch, discard, graver};
use super::wait::block_on;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::resume_unwind;
use std::ptr::NonNull;

/// Exists only inside `Group::run`, which returns after all of its jobs.
pub(crate) struct Group<'scope> {
    /// Borrowed by `run`. A clone would make every scope write to one shared counter.
    registry: NonNull<Arc<Registry>>,
    node: Arc<Node>,
    /// Inside `sequential`, the jobs that the owner will run after the body.
    deferred: Option<Mutex<VecDeque<(Job, Path)>>>,
    panic: Mutex<Option<Payload>>,
    /// Invariant, so that no job can borrow for less than `'scope`.
    scope: PhantomData<fn(&'scope ()) -> &'scope ()>,
}

// SAFETY: the pointer stands for a shared borrow of something Sync; all else is Send and Sync.
unsafe impl Send for Group<'_> {}
// SAFETY: as for Send.
unsafe impl Sync for Group<'_> {}

/// A type that is a [`Group`] under a public name.
///
/// # Safety
/// The type is `repr(transparent)` over `Group<'scope>`.
pub(crate) unsafe trait Handle<'scope>: Sync + Sized {}

// SAFETY: it is the type itself.
unsafe impl<'scope> Handle<'scope> for Group<'scope> {}

/// Declares a public name for a [`Group`].
macro_rules! group_handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name<'scope>($crate::scheduler::Group<'scope>);

        #[allow(unsafe_code)]
        // SAFETY: declared just above as transparent over a group.
        unsafe impl<'scope> $crate::scheduler::Handle<'scope> for $name<'scope> {}
    };
}
pub(crate) use group_handle;

/// A job's way back to its group.
#[derive(Clone, Copy)]
struct GroupPtr<'scope>(NonNull<Group<'scope>>);

// SAFETY: it stands for a shared borrow of something Sync.
unsafe impl Send for GroupPtr<'_> {}

impl<'scope> GroupPtr<'scope> {
    /// # Safety
    /// The caller is a job of the group, which `run` therefore still keeps in place.
    unsafe fn run<H: Handle<'scope>>(self, f: impl FnOnce(&H)) {
        // SAFETY: the caller's contract.
        let group = unsafe { self.0.as_ref() };
        if let Err(payload) = catch(|| {
            group.check_cancellation();
            f(group.handle());
        }) {
            group.keep_panic(payload);
        }
    }
}

impl<'scope> Group<'scope> {
    /// Runs `body` on this thread, then waits for the jobs that it gave to `registry`, and theirs.
    /// The body's panic wins over a job's, and an earlier job's over a later one's.
    pub(crate) fn run<H: Handle<'scope>, R>(
        registry: &Arc<Registry>,
        body: impl FnOnce(&H) -> R,
    ) -> R {
        let node = Thread::with_current(|thread| thread.map(Thread::new_node));
        Self::run_as(node.unwrap_or_else(|| Node::new(None, Arc::default())), registry, body)
    }

    fn run_as<H: Handle<'scope>, R>(
        node: Arc<Node>,
        registry: &Arc<Registry>,
        body: impl FnOnce(&H) -> R,
    ) -> R {
        let group = Self::new(node, registry);
        let (outcome, job_panic) =
            trace::region(|| (catch(|| body(group.handle())), group.finish()));
        match (outcome, job_panic) {
            (Ok(result), None) => result,
            (Ok(result), Some(payload)) => {
                discard(result);
                resume_unwind(payload)
            }
            (Err(payload), None) => resume_unwind(payload),
            (Err(payload), Some(job_panic)) => resume_unwind(graver(payload, job_panic)),
        }
    }

    fn new(node: Arc<Node>, registry: &Arc<Registry>) -> Self {
        Thread::with_current(|thread| Self {
            registry: NonNull::from(registry),
            node,
            deferred: thread.is_some_and(Thread::is_sequential).then(Mutex::default),
            panic: Mutex::new(None),
            scope: PhantomData,
        })
    }

    #[cold]
    fn keep_panic(&self, payload: Payload) {
        let mut kept = self.panic.lock();
        let is_graver = kept.as_ref().is_none_or(|first| first.is::<Cancellation>());
        let lost = if is_graver { kept.replace(payload) } else { Some(payload) };
        drop(kept);
        discard(lost);
    }

    fn finish(&self) -> Option<Payload> {
        let next_deferred = || self.deferred.as_ref()?.lock().pop_front();
        let run = |(job, spawned_at): (Job, Path)| {
            trace::start_job(spawned_at);
            job.run();
        };
        abort_on_panic(|| {
            loop {
                std::iter::from_fn(next_deferred).for_each(run);
                self.wait_until(&|| self.is_idle());
                // A broadcast job may have spawned more.
                match next_deferred() {
                    Some(job) => run(job),
                    None => break,
                }
            }
        });
        self.panic.lock().take()
    }

    /// Whether none of the group's jobs is queued or running.
    pub(crate) fn is_idle(&self) -> bool {
        self.node.is_done()
    }

    /// Wakes the group's owner, to check the condition that it gave to `wait_until`.
    pub(crate) fn nudge(&self) {
        self.node.waiter.unpark();
    }

    /// Runs the group's jobs, or sleeps, until `done`. For the thread that runs the body alone.
    pub(crate) fn wait_until(&self, done: &dyn Fn() -> bool) {
        // A thread that was adopted since the group began has another parker than the node's.
        let is_waiter = |thread: &&Thread| Arc::ptr_eq(&thread.member.parker, &self.node.waiter);
        Thread::with_current(|thread| match thread.filter(is_waiter) {
            Some(thread) if thread.can_help(self.registry()) => {
                thread.call(|| thread.wait(&self.node, done));
            }
            _ => block_on(&self.node, done),
        });
    }

    /// Unwinds if the group has been cancelled.
    #[inline]
    pub(crate) fn check_cancellation(&self) {
        if let Some(watch) = &self.node.heritage.watch {
            watch.check();
        }
    }

    pub(crate) fn registry(&self) -> &Arc<Registry> {
        // SAFETY: `run` borrows the registry for longer than the group lives.
        unsafe { self.registry.as_ref() }
    }

    fn handle<H: Handle<'scope>>(&self) -> &H {
        // SAFETY: a handle is transparent over the group.
        unsafe { NonNull::from(self).cast().as_ref() }
    }

    #[inline]
    fn job<H: Handle<'scope>>(&self, f: impl FnOnce(&H) + Send + 'scope) -> Job {
        let group = GroupPtr(NonNull::from(self));
        // SAFETY: every job made here is queued under the group's node or deferred, so `run` does
        // not return before it has run. `'scope` outlives `run`, being one of its parameters.
        unsafe { Job::borrowing(move || group.run(f)) }
    }

    #[inline]
    fn queue(&self, order: Order, job: Job) {
        match &self.deferred {
            Some(deferred) => deferred.lock().push_back((job, trace::here())),
            None => self.registry().push(Some(&self.node), order, job),
        }
    }

    #[inline]
    pub(crate) fn spawn<H: Handle<'scope>>(
        &self,
        order: Order,
        f: impl FnOnce(&H) + Send + 'scope,
    ) {
        self.queue(order, self.job(f));
    }

    /// Runs `f` on every worker, with its index.
    pub(crate) fn spawn_broadcast<H: Handle<'scope>>(
        &self,
        f: impl Fn(&H, usize) + Send + Sync + 'scope,
    ) {
        let f = Arc::new(f);
        let job_for = |index| {
            let f = Arc::clone(&f);
            self.job(move |handle| f(handle, index))
        };
        for job in self.registry().send_to_all(Some(&self.node), job_for) {
            self.queue(Order::OldestFirst, job);
        }
    }
}

/// Calls `f` with each number below `parts`, on the same worker every time unless that one is busy.
pub(crate) fn for_each_at_home(parts: usize, f: &(dyn Fn(usize) + Sync)) {
    Thread::with_any(|thread| {
        if thread.is_sequential() {
            let start = trace::here();
            return trace::region(|| {
                for part in 0..parts {
                    trace::start_job(start);
                    f(part);
                }
            });
        }
        let node = thread.new_node_with(|heritage| heritage.homebound = Some(Moment::now()));
        Group::run_as(node, &thread.registry, |group: &Group<'_>| {
            let job_for = |part| group.job(move |_: &Group<'_>| f(part));
            thread.deal(&group.node, parts, &job_for);
        });
    });
}

impl Registry {
    /// Runs `f` on one of this pool's own threads and waits for it.
    pub(crate) fn install<R: Send>(self: &Arc<Self>, f: impl FnOnce() -> R + Send) -> R {
        let is_here = |thread: &Thread| thread.works_in(self) || thread.is_sequential();
        if Thread::with_inside(is_here) == Some(true) {
            return f();
        }
        let mut result = None;
        Group::run(self, |group: &Group<'_>| {
            group.spawn(Order::OldestFirst, |_: &Group<'_>| result = Some(f()));
        });
        result.expect("the job ran")
    }
}
