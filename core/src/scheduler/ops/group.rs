//! Jobs that borrow from the stack of a thread that waits for all of them: the core of `scope`,
//! `install` and `broadcast`.

use super::blocking::new_latch;
use super::enter::{enter, is_sequential};
use super::spawn::{push, send_to_all};
use crate::scheduler::job::{Heritage, Job, Latch, Order};
use crate::scheduler::profile::{self, Mark, Path};
use crate::scheduler::registry::Registry;
use crate::scheduler::sys::{
    Arc, Cancellation, Mutex, Payload, Relaxed, catch, discard, graver, lose, unmodelled,
};
use crate::scheduler::worker::{Context, block_on, wait, wait_outside};
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::resume_unwind;
use std::ptr::NonNull;
use std::rc::Rc;

/// Exists only inside `Group::run`, which returns after all of its jobs.
pub struct Group<'scope> {
    /// Borrowed by `run`. A clone would make every scope write to one shared counter.
    registry: NonNull<Arc<Registry>>,
    latch: Arc<Latch>,
    deferred: Option<Box<Deferred>>,
    panic: Mutex<Option<Payload>>,
    /// Spares most groups the lock. The latch orders it.
    has_panicked: unmodelled::AtomicBool,
    /// Invariant, so that no job can borrow for less than `'scope`.
    scope: PhantomData<fn(&'scope ()) -> &'scope ()>,
}

/// Inside `sequential`, the jobs that the owner will run after the body, and the region of any
/// measurement that they belong to.
struct Deferred {
    jobs: Mutex<VecDeque<(Job, Path)>>,
    region: Mark,
}

impl Deferred {
    #[inline(never)]
    fn if_sequential() -> Option<Box<Self>> {
        is_sequential().then(|| Box::new(Self { jobs: Mutex::default(), region: profile::open() }))
    }
}

#[inline(never)]
fn keep_latch(latch: Arc<Latch>) {
    Context::with_inside(|cx| cx.keep_latch(latch));
}

// SAFETY: the pointer stands for a shared borrow of something Sync; all else is Send and Sync.
unsafe impl Send for Group<'_> {}
// SAFETY: as for Send.
unsafe impl Sync for Group<'_> {}

/// A type that is a [`Group`] under a public name.
///
/// # Safety
/// The type is `repr(transparent)` over `Group<'scope>`.
pub unsafe trait Handle<'scope>: Sync + Sized {}

// SAFETY: it is the type itself.
unsafe impl<'scope> Handle<'scope> for Group<'scope> {}

/// Declares a public name for a [`Group`].
macro_rules! group_handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name<'scope>($crate::scheduler::parts::Group<'scope>);

        #[allow(unsafe_code)]
        // SAFETY: declared just above as transparent over a group.
        unsafe impl<'scope> $crate::scheduler::parts::Handle<'scope> for $name<'scope> {}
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
    #[inline(always)]
    pub fn run<H: Handle<'scope>, R>(registry: &Arc<Registry>, body: impl FnOnce(&H) -> R) -> R {
        Self::run_as(new_latch(), registry, body)
    }

    /// Nested scopes pile this frame up, so all but the body is done in calls of their own.
    #[inline(always)]
    pub(super) fn run_as<H: Handle<'scope>, R>(
        latch: Arc<Latch>,
        registry: &Arc<Registry>,
        body: impl FnOnce(&H) -> R,
    ) -> R {
        let (deferred, panic, has_panicked) =
            (Deferred::if_sequential(), Mutex::new(None), false.into());
        let group = Self {
            registry: registry.into(),
            latch,
            deferred,
            panic,
            has_panicked,
            scope: PhantomData,
        };
        let outcome = catch(|| body(group.handle()));
        let job_panic = group.finish();
        keep_latch(group.latch);
        match (outcome, job_panic) {
            (Ok(result), None) => result,
            (Ok(result), Some(payload)) => lose(result, payload),
            (Err(payload), None) => resume_unwind(payload),
            (Err(payload), Some(job_panic)) => resume_unwind(graver(payload, job_panic)),
        }
    }

    #[cold]
    fn keep_panic(&self, payload: Payload) {
        self.has_panicked.store(true, Relaxed);
        let mut kept = self.panic.lock();
        let is_graver = kept.as_ref().is_none_or(|first| first.is::<Cancellation>());
        let lost = if is_graver { kept.replace(payload) } else { Some(payload) };
        drop(kept);
        discard(lost);
    }

    /// It is `extern "C"`, so that a fault in it aborts instead of unwinding past the jobs.
    #[inline(never)]
    #[allow(improper_ctypes_definitions)]
    extern "C" fn finish(&self) -> Option<Payload> {
        // This thread is the only waiter, so the jobs that it runs itself need no guard or segment.
        let cx = (!self.is_idle()).then(Context::current).flatten();
        if let Some(cx) = cx.filter(|cx| cx.is_inside() && cx.may_run_in_line(&self.latch)) {
            let mut so_far = 0;
            while let Some(job) = cx.pop_of(Some(&self.latch), so_far) {
                job.run();
                so_far += 1;
            }
        }
        self.finish_by_waiting()
    }

    #[inline(never)]
    fn finish_by_waiting(&self) -> Option<Payload> {
        match &self.deferred {
            None => self.wait_for_all(),
            Some(deferred) => {
                let next = || deferred.jobs.lock().pop_front();
                // A broadcast job may have spawned more.
                while let Some((job, spawned_at)) =
                    next().or_else(|| (self.wait_for_all(), next()).1)
                {
                    profile::start_job(spawned_at);
                    job.run();
                }
                profile::close(deferred.region);
            }
        }
        self.has_panicked.load(Relaxed).then(|| self.panic.lock().take())?
    }

    #[inline]
    pub fn wait_for_all(&self) {
        if !self.is_idle() {
            self.wait_until(&|| self.is_idle());
        }
    }

    /// Waits for jobs that no thread but a worker may run, and so takes no slot from one.
    pub fn wait_for_broadcast(&self) {
        let is_outside = Context::with_inside(|_| ()).is_none();
        if is_outside && !self.registry().injector.is_occupied() {
            block_on(&self.latch, &|| self.is_idle());
        }
    }

    /// Whether none of the group's jobs is queued or running.
    pub fn is_idle(&self) -> bool {
        self.latch.is_done()
    }

    /// Wakes the group's owner, to check the condition that it gave to `wait_until`.
    pub fn nudge(&self) {
        self.latch.waiter.unpark();
    }

    /// Runs the group's jobs, or sleeps, until `done`. For the thread that runs the body alone.
    pub fn wait_until(&self, done: &dyn Fn() -> bool) {
        // A thread that was adopted since the group began has another parker than the latch's.
        let is_waiter = |cx: &&Context| Arc::ptr_eq(&cx.remote.parker, &self.latch.waiter);
        Context::with_current(|cx| match cx.filter(is_waiter) {
            Some(cx) if cx.is_inside() => wait(cx, &self.latch, done),
            Some(cx) if cx.may_call(self.registry()) => wait_outside(cx, &self.latch, done),
            _ => block_on(&self.latch, done),
        });
    }

    /// Unwinds if the group has been cancelled.
    #[inline]
    pub fn check_cancellation(&self) {
        if let Some(scope) = &Heritage::of(Some(&self.latch)).cancel {
            scope.check();
        }
    }

    pub fn registry(&self) -> &Arc<Registry> {
        // SAFETY: `run` borrows the registry for longer than the group lives.
        unsafe { self.registry.as_ref() }
    }

    fn handle<H: Handle<'scope>>(&self) -> &H {
        // SAFETY: a handle is transparent over the group.
        unsafe { NonNull::from(self).cast().as_ref() }
    }

    #[inline]
    pub(super) fn job<H: Handle<'scope>>(&self, f: impl FnOnce(&H) + Send + 'scope) -> Job {
        let group = GroupPtr(NonNull::from(self));
        // SAFETY: every job made here is queued under the group's latch or deferred, so `run` does
        // not return before it has run. `'scope` outlives `run`, being one of its parameters.
        unsafe { Job::borrowing(move || group.run(f)) }
    }

    #[inline(always)]
    fn queue(&self, order: Order, job: Job) {
        match &self.deferred {
            Some(deferred) => deferred.jobs.lock().push_back((job, profile::here())),
            None => push(self.registry(), Some(&self.latch), order, job),
        }
    }

    #[inline]
    pub fn spawn<H: Handle<'scope>>(&self, order: Order, f: impl FnOnce(&H) + Send + 'scope) {
        self.queue(order, self.job(f));
    }

    /// Runs `f` on every worker, with its index.
    pub fn spawn_broadcast<H: Handle<'scope>>(&self, f: impl Fn(&H, usize) + Send + Sync + 'scope) {
        let f = Arc::new(f);
        let job_for = |index| {
            let f = Arc::clone(&f);
            self.job(move |handle| f(handle, index))
        };
        for job in send_to_all(self.registry(), Some(&self.latch), job_for) {
            self.queue(Order::OldestFirst, job);
        }
    }
}

/// Runs `body` as a job with a group of its own.
#[inline]
pub fn scoped<'scope, H: Handle<'scope>, R: Send>(body: impl FnOnce(&H) -> R + Send) -> R {
    #[cold]
    #[inline(never)]
    fn entering<'scope, H: Handle<'scope>, R: Send>(body: impl FnOnce(&H) -> R + Send) -> R {
        enter(None, |_| in_a_job(Context::current().expect("it is in a job"), body))
    }

    #[inline(never)]
    fn in_a_job<'scope, H: Handle<'scope>, R>(cx: Rc<Context>, body: impl FnOnce(&H) -> R) -> R {
        Group::run(&cx.registry, body)
    }

    match Context::current().filter(|cx| cx.is_inside() && !std::thread::panicking()) {
        Some(cx) => in_a_job(cx, body),
        None => entering(body),
    }
}

/// Runs `f` on one of a pool's own threads and waits for it.
pub fn install<R: Send>(registry: &Arc<Registry>, f: impl FnOnce() -> R + Send) -> R {
    if Context::with_inside(|cx| cx.works_in(registry) || cx.is_sequential()) == Some(true) {
        return f();
    }
    let mut result = None;
    Group::run(registry, |group: &Group<'_>| {
        group.spawn(Order::OldestFirst, |_: &Group<'_>| result = Some(f()));
    });
    result.expect("the job ran")
}
