//! `Context`: a thread's own view of its pool, and the state that it sets before a job and restores
//! after it.

use super::search::Searcher;
use crate::parcel::Drained;
use crate::scheduler::deque::{self, Frame, Nested, Owner, OwnerKey};
use crate::scheduler::idle::{Presence, Urgency};
use crate::scheduler::job::{Ancestry, Heritage, Job, Latch, Order, Queue, Team};
use crate::scheduler::profile;
use crate::scheduler::registry::Registry;
use crate::scheduler::shared::{Locked, Remote, Role, Status};
use crate::scheduler::sys::{Arc, Finally, const_thread_local};
use crate::scheduler::tuning::{KEPT_LATCHES, LONG_RUN};
use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, forget};
use std::ptr;
use std::rc::Rc;

/// Aligned, since every use writes its reference count, which must share no cache line.
#[repr(align(128))]
pub struct Context {
    pub registry: Arc<Registry>,
    pub remote: Arc<Remote>,
    pub presence: Presence,
    pub(super) searcher: Searcher,
    /// Whether it is a program's own thread that was made a worker.
    pub adopted: bool,
    key: OwnerKey,
    job: Running,
    _drained: Drained,
}

/// What a thread knows of the job that it is in.
#[derive(Default)]
struct Running {
    /// False for an external thread between calls.
    inside: Cell<bool>,
    /// Whether it has used its remote in this call, which must then be tidied.
    touched: Cell<bool>,
    ancestry: RefCell<Ancestry>,
    sequential: Cell<bool>,
    /// Those to whom it has yet to deal parts of the loop that it has begun or stolen.
    team: Cell<Team>,
    /// Spares most scopes an allocation.
    latches: RefCell<Vec<Arc<Latch>>>,
}

const_thread_local! {
    /// It has no destructor, so other thread-locals' destructors can use it.
    static CURRENT: ManuallyDrop<Cell<Option<Rc<Context>>>> = ManuallyDrop::new(Cell::new(None));
}

impl Context {
    /// Makes the calling thread's context. An external thread is in the pool until it is dropped.
    pub(super) fn new(registry: Arc<Registry>, role: Role, adopted: bool) -> Rc<Self> {
        let remote = match role {
            Role::Worker(index) => Arc::clone(&registry.workers[index]),
            Role::Caller | Role::Spare => Remote::new(role),
        };
        let key = OwnerKey::claim(remote.lock().deque());
        let presence = Presence::new(Arc::clone(&registry.idle), Arc::clone(&remote));
        let searcher = Searcher::new(Arc::clone(&registry), Arc::clone(&remote));
        let job = Running { inside: remote.worker().is_some().into(), ..Running::default() };
        Rc::new(Self {
            registry,
            remote,
            presence,
            searcher,
            adopted,
            key,
            job,
            _drained: Drained::new(),
        })
    }

    #[inline]
    pub(super) fn replace_current(context: Option<Rc<Self>>) -> Option<Rc<Self>> {
        CURRENT.with(|current| current.replace(context))
    }

    /// Makes the one thread of a forked child an outsider, whatever it was in the parent.
    pub(super) extern "C" fn forget_current() {
        forget((Self::replace_current(None), profile::set_aside(None)));
        deque::forget_arms();
    }

    /// Makes this the thread's context while `f` runs.
    #[inline]
    pub fn bind<R>(self: &Rc<Self>, f: impl FnOnce(&Self) -> R) -> R {
        let mut previous = Self::replace_current(Some(Rc::clone(self)));
        let _unbind = Finally(|| _ = Self::replace_current(previous.take()));
        let _nested = Nested::enter();
        f(self)
    }

    #[inline]
    pub fn current() -> Option<Rc<Self>> {
        let current = Self::replace_current(None);
        forget(Self::replace_current(current.clone()));
        current
    }

    #[inline]
    pub fn with_current<R>(f: impl FnOnce(Option<&Self>) -> R) -> R {
        f(Self::current().as_deref())
    }

    /// As `with_current`, but cheaper, for a question that neither panics nor asks for the context.
    #[inline(always)]
    pub fn peek<R>(question: impl FnOnce(&Self) -> R) -> Option<R> {
        let current = Self::replace_current(None);
        let answer = current.as_deref().map(question);
        forget(Self::replace_current(current));
        answer
    }

    /// Calls `f` if this thread is inside a job.
    #[inline]
    pub fn with_inside<R>(f: impl FnOnce(&Self) -> R) -> Option<R> {
        Self::with_current(|cx| cx.filter(|cx| cx.is_inside()).map(f))
    }

    /// A coroutine may have kept this context past the end of its `bind`.
    #[inline]
    fn nest(&self) -> Nested {
        if Self::peek(|current| ptr::eq(current, self)) != Some(true) {
            deque::out_of_order();
        }
        Nested::enter()
    }

    /// Runs `f` as a job on this thread. A caller gives up its slot afterwards.
    #[inline]
    pub fn call<R>(&self, f: impl FnOnce() -> R) -> R {
        let outermost = !self.job.inside.replace(true);
        let _leave = outermost.then(|| Finally(|| self.leave()));
        let _nested = outermost.then(|| self.nest());
        f()
    }

    /// As `call`, but a caller first waits for a slot. It gives up if `done` comes true meanwhile;
    /// whoever makes it so must unpark this thread.
    #[inline]
    pub fn call_in_a_slot<R>(&self, done: &dyn Fn() -> bool, f: impl FnOnce() -> R) -> Option<R> {
        (self.is_inside() || self.presence.enter(done, None)).then(|| self.call(f))
    }

    fn leave(&self) {
        if self.job.touched.get() {
            self.publish_all();
            self.job.touched.set(false);
            self.registry.mark_used();
        }
        if self.is_caller() {
            self.presence.leave();
        }
        self.job.inside.set(false);
    }

    /// Marks a place where this thread could pause, and does if a new caller is overdue.
    #[inline]
    pub fn pass_a_step(&self) {
        if self.presence.step() && !self.is_sequential() {
            self.publish_all();
            self.presence.make_room();
        }
    }

    /// Runs `f` in a segment of its own, working for `ancestry`.
    pub fn in_segment<R>(&self, ancestry: Ancestry, sequential: bool, f: impl FnOnce() -> R) -> R {
        self.with_deque(|mut deque| deque.begin_segment(ancestry.clone(), sequential));
        let mut outer = self.job.ancestry.replace(ancestry);
        let was_sequential = self.job.sequential.replace(sequential);
        let _restore = Finally(|| {
            self.with_deque(|mut deque| deque.end_segment());
            self.job.ancestry.replace(outer.take());
            self.job.latches.borrow_mut().clear();
            self.job.sequential.set(was_sequential);
        });
        let _nested = self.nest();
        f()
    }

    /// This thread's own remote, locked.
    #[inline(always)]
    pub fn lock(&self) -> Locked<'_> {
        self.job.touched.set(true);
        let mut own = self.remote.lock();
        if !own.list() {
            self.registry.externals.add(&self.remote, self.registry.cores);
        }
        own
    }

    /// Queues a job with this thread. Returns whether that opened a queue.
    #[inline(always)]
    pub fn push(&self, latch: Option<&Arc<Latch>>, order: Order, job: Job) -> bool {
        let mut own = self.lock();
        let arms = Owner::new(own.deque(), &self.key).publish_older();
        own.untidied_queues().push(latch, order, job, arms)
    }

    /// Takes this thread's next job of a latch that it waits or works for, or its next detached one,
    /// having run `so_far` in a row.
    #[inline(always)]
    pub fn pop_of(&self, latch: Option<&Arc<Latch>>, so_far: usize) -> Option<Job> {
        if !self.remote.status().contains(Status::JOBS) {
            return None;
        }
        if self.presence.step() || self.presence.is_awaited() {
            self.publish_all();
            return None;
        }
        let job = self.lock().untidied_queues().pop_of(latch, so_far >= LONG_RUN);
        self.report_skipped_jobs();
        job
    }

    /// As [`Owner::settle`]. The jobs that were queued since the arm was forked are skipped.
    #[inline]
    pub fn settle(&self, frame: *const Frame) -> Option<(Arc<Latch>, Team)> {
        let mut own = self.lock();
        let mut deque = Owner::new(own.deque(), &self.key);
        let (serial, thief) = (deque.serial_of(frame), deque.settle(frame));
        serial.inspect(|&arm| own.queues().skip(|it| !it.is_newer_than(arm) && !it.is_reserved()));
        drop(own);
        self.report_skipped_jobs();
        thief
    }

    #[inline]
    pub(super) fn report_skipped_jobs(&self) {
        if self.remote.status().contains(Status::SKIPPED) {
            self.registry.idle.notify_skipped();
        }
    }

    pub(super) fn add_batch(&self, batch: Queue) {
        let mut own = self.lock();
        let arms = Owner::new(own.deque(), &self.key).publish_older();
        own.queues().add_batch(batch, arms);
    }

    #[inline(always)]
    pub fn with_deque<R>(&self, f: impl FnOnce(Owner<'_>) -> R) -> R {
        f(Owner::new(self.lock().deque(), &self.key))
    }

    /// Publishes all of this thread's arms, for as long as it forks no more.
    pub fn publish_all(&self) {
        let mut own = self.lock();
        Owner::new(own.deque(), &self.key).publish_all();
        own.queues().tidy();
    }

    /// Lets this thread fork freely, and tells the pool if it may not know that.
    pub fn announce_fork(&self) {
        self.pass_a_step();
        // Most outside calls are over before an arm could ripen, so theirs can wait for a request.
        let publish = self.job.touched.get();
        if self.with_deque(|mut deque| deque.open(publish)) {
            self.notify(Urgency::Lazy);
        }
    }

    /// Announces work that descends from the running job.
    #[inline(always)]
    pub fn notify(&self, urgency: Urgency) {
        let place = self.presence.locate();
        self.registry.idle.notify(urgency, self.job.ancestry.borrow().as_deref(), place);
    }

    /// Spares the first arm of an outside call its wait for a request.
    pub fn publish_the_first_arm(&self) {
        self.job.touched.set(true);
    }

    /// Wakes threads for the running job's work, of which there is that many nanoseconds or more.
    pub fn call_for_help(&self, nanos: u64) {
        self.publish_the_first_arm();
        self.notify(Urgency::Lasting(nanos));
    }

    #[inline]
    pub fn index(&self) -> usize {
        self.presence.index()
    }

    #[inline]
    pub fn is_inside(&self) -> bool {
        self.job.inside.get()
    }

    #[inline]
    pub fn is_caller(&self) -> bool {
        self.remote.role == Role::Caller
    }

    pub fn take_team(&self) -> Team {
        self.job.team.take()
    }

    pub fn set_team(&self, team: Team) {
        self.job.team.set(team);
    }

    /// Starts on the share of a loop that was dealt to this thread and its team, if there is one.
    pub fn begin_a_share(&self, team: Team) {
        self.set_team(team);
        if team.size > 0 && self.registry.is_large() {
            self.remote.note_a_share();
        }
    }

    pub fn is_sequential(&self) -> bool {
        self.job.sequential.get()
    }

    /// Whether this is an adopted worker in its program's own code.
    pub fn is_between_jobs(&self) -> bool {
        self.adopted && self.with_deque(|deque| deque.is_at_rest())
    }

    /// Whether this thread is inside a job of the given pool.
    #[inline]
    pub fn works_in(&self, registry: &Registry) -> bool {
        self.is_inside() && ptr::eq(&*self.registry, registry)
    }

    /// Whether this thread, when it is in no job, may take part in the work of `registry`.
    pub fn may_call(&self, registry: &Registry) -> bool {
        ptr::eq(&*self.registry, registry) && registry.settings.callers_work
    }

    pub fn ancestry(&self) -> Ancestry {
        self.job.ancestry.borrow().clone()
    }

    /// What the running job inherits.
    #[inline]
    pub fn heritage(&self) -> Heritage {
        Heritage::of(self.job.ancestry.borrow().as_deref()).clone()
    }

    #[inline]
    pub fn is_cancellable(&self) -> bool {
        Heritage::of(self.job.ancestry.borrow().as_deref()).cancel.is_some()
    }

    /// Whether a job of `latch` may run as part of the running job: it would inherit the same, and
    /// not pass for an adopted thread's own code.
    #[inline]
    pub fn may_run_in_line(&self, latch: &Latch) -> bool {
        !self.adopted
            && Heritage::of(self.job.ancestry.borrow().as_deref()).is(Heritage::of(Some(latch)))
    }

    /// A latch that this thread will wait for, below the one that it works for. Its jobs inherit
    /// what `change` makes of the running job's heritage.
    pub fn new_latch(&self, change: impl FnOnce(Heritage) -> Heritage) -> Arc<Latch> {
        let Heritage { cancel, affine } = self.heritage();
        // The helpers of a destructor that runs during unwinding must not unwind again.
        let heritage = Heritage { cancel: cancel.filter(|_| !std::thread::panicking()), affine };
        Latch::under(change(heritage), self.ancestry(), Arc::clone(&self.remote.parker))
    }

    /// A latch that inherits what the running job does: that of an earlier scope, if one fits.
    #[inline]
    pub fn plain_latch(&self) -> Arc<Latch> {
        let kept = self.job.latches.borrow_mut().pop();
        let fits = |it: &Arc<Latch>| it.is_plain_child_of(&self.job.ancestry.borrow());
        kept.filter(|it| fits(it) && !std::thread::panicking())
            .unwrap_or_else(|| self.new_latch(|it| it))
    }

    /// Keeps the latch of a scope that has ended, if it is this thread's and no other knows of it.
    #[inline]
    pub fn keep_latch(&self, latch: Arc<Latch>) {
        let kept = &mut *self.job.latches.borrow_mut();
        let is_own = Arc::ptr_eq(&latch.waiter, &self.remote.parker);
        if is_own && Arc::strong_count(&latch) == 1 && kept.len() < KEPT_LATCHES {
            kept.push(latch);
        }
    }

    /// Moves the jobs of a thread that is leaving to the injector.
    pub(super) fn hand_over_jobs(&self) {
        let queues = self.remote.lock().queues().take_all();
        for queue in queues {
            let ancestry = queue.ancestry();
            self.registry.injector.add(queue);
            self.registry.idle.notify(
                Urgency::Unattended,
                ancestry.as_deref(),
                self.remote.place(),
            );
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.remote.worker().is_none() && self.registry.succession.is_of_this_process() {
            self.hand_over_jobs();
            if self.remote.lock().list() {
                self.registry.externals.remove(&self.remote);
            }
        }
    }
}
