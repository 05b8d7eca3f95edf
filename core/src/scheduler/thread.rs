//! A thread's own view of the pool that it works in, and the way in and out of that pool.

use super::clock::Moment;
use super::entry::LongCalls;
use super::frames::{Frame, Local, Nested, thread_is_ending};
use super::global;
use super::guests::GuestList;
use super::lineage::{self, Heritage, Lineage, Node};
use super::member::{self, Member};
use super::registry::Registry;
use super::sync::{Arc, MODELLED, Relaxed, const_thread_local};
use super::trace::Trace;
use super::unwind::Finally;
use super::wake::Urgency;
use std::cell::{Cell, OnceCell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Worker(usize),
    /// A thread of the program's own that calls into the global pool.
    Caller,
    /// A thread that the pool started because its workers could not run a job.
    Spare,
}

impl Role {
    pub(super) fn worker_index(self) -> Option<usize> {
        match self {
            Self::Worker(index) => Some(index),
            Self::Caller | Self::Spare => None,
        }
    }
}

pub(crate) struct Thread {
    pub(crate) registry: Arc<Registry>,
    pub(super) member: Arc<Member>,
    pub(super) role: Role,
    /// The seat that it holds while it runs.
    pub(super) held: Cell<Option<usize>>,
    /// Whether it is inside `blocking`, and the seat that it let go of for that.
    pub(super) blocked: Cell<bool>,
    pub(super) lent: Cell<Option<usize>>,
    /// Counts the jobs that it takes, to vary where it looks first.
    pub(super) turn: Cell<u8>,
    /// A caller's successor in a forked child.
    heir: OnceCell<Rc<Self>>,
    /// False for a caller between calls.
    inside: Cell<bool>,
    /// Whether it has used its member in this call, which must then be tidied.
    pub(super) touched: Cell<bool>,
    lineage: RefCell<Lineage>,
    sequential: Cell<bool>,
    pub(super) long_calls: LongCalls,
    /// Whether it is a program's own thread that was made a worker.
    pub(super) adopted: Cell<bool>,
    /// When it last ran out of work.
    pub(super) idle_since: Cell<Option<Moment>>,
    /// Whether it is looking for work on behalf of a yield.
    pub(super) yielding: Cell<bool>,
    /// The seat that a caller last counted against.
    pub(super) last_seat: Cell<Option<usize>>,
    /// The measurement of work and span that it is in, and the cores that this pretends to have.
    pub(super) trace: RefCell<Option<Box<Trace>>>,
    pub(super) traced_cores: Cell<Option<usize>>,
    /// Breaks ties between victims that are equally near.
    pub(super) rotation: Cell<usize>,
    pub(super) guests: RefCell<GuestList>,
}

const_thread_local! {
    /// Set only during `Thread::bind`, or for ever after `Thread::adopt`. It has no destructor, so
    /// other thread-locals' destructors can use it.
    static CURRENT: ManuallyDrop<Cell<Option<Rc<Thread>>>> = ManuallyDrop::new(Cell::new(None));
}

const_thread_local! {
    /// Keeps a caller registered between calls.
    static CALLER: OnceCell<Rc<Thread>> = OnceCell::new();
}

std::thread_local!(static FAREWELL: Farewell = const { Farewell });

/// Puts an ending thread out of thieves' reach. It may end inside a job: by `process::exit`, or
/// with a coroutine that was suspended there and leaked.
struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        thread_is_ending();
        if Thread::with_inside(Thread::is_between_jobs) == Some(true) {
            Thread::with_inside(Thread::resign);
            CURRENT.with(|current| current.set(None));
        }
        Thread::with_inside(Thread::show_all);
    }
}

impl Thread {
    /// Makes the record of the calling thread; a guest is registered until it is dropped.
    pub(super) fn new(registry: Arc<Registry>, role: Role) -> Rc<Self> {
        if !MODELLED {
            _ = FAREWELL.try_with(|_| ());
        }
        let member = match role.worker_index() {
            Some(index) => Arc::clone(&registry.workers[index]),
            None => {
                let member = Arc::default();
                registry.guests.add(&member);
                member
            }
        };
        Local::with(|local| local.use_barrier(registry.barrier));
        Rc::new(Self {
            registry,
            member,
            role,
            held: Cell::new(role.worker_index()),
            inside: Cell::new(role.worker_index().is_some()),
            blocked: Cell::new(false),
            lent: Cell::new(None),
            turn: Cell::new(0),
            heir: OnceCell::new(),
            touched: Cell::new(false),
            lineage: RefCell::new(None),
            sequential: Cell::new(false),
            long_calls: LongCalls::default(),
            adopted: Cell::new(false),
            idle_since: Cell::new(None),
            yielding: Cell::new(false),
            last_seat: Cell::new(None),
            trace: RefCell::new(None),
            traced_cores: Cell::new(None),
            guests: RefCell::default(),
            rotation: Cell::new(role.worker_index().unwrap_or(0)),
        })
    }

    /// Makes this the current thread's record while `f` runs.
    #[inline]
    pub(super) fn bind<R>(self: &Rc<Self>, f: impl FnOnce() -> R) -> R {
        let mut previous = CURRENT.with(|current| current.replace(Some(Rc::clone(self))));
        let _unbind = Finally(|| CURRENT.with(|current| current.set(previous.take())));
        let _nested = Nested::enter();
        f()
    }

    /// Makes the calling thread worker 0 of a pool for the rest of its life, unless it has a pool.
    pub(crate) fn adopt(registry: Arc<Registry>) -> bool {
        let is_free = Self::with_current(|it| it.is_none()) && FAREWELL.try_with(|_| ()).is_ok();
        if is_free {
            let thread = Self::new(registry, Role::Worker(0));
            thread.adopted.set(true);
            CURRENT.with(|current| current.set(Some(thread)));
        }
        is_free
    }

    /// Makes the one thread of a forked child an outsider, whatever it was in the parent.
    #[cfg(all(unix, not(any(miri, nearfork_loom))))]
    pub(super) fn forget_current() {
        std::mem::forget(CURRENT.with(|current| current.take()));
        Local::with(Local::clear);
    }

    #[inline]
    pub(crate) fn with_current<R>(f: impl FnOnce(Option<&Self>) -> R) -> R {
        let thread = CURRENT.with(|current| {
            let thread = current.take();
            std::mem::forget(current.replace(thread.clone()));
            thread
        });
        f(thread.as_deref())
    }

    /// Calls `f` if this thread is inside a job.
    #[inline]
    pub(crate) fn with_inside<R>(f: impl FnOnce(&Self) -> R) -> Option<R> {
        Self::with_current(|thread| thread.filter(|thread| thread.inside.get()).map(f))
    }

    /// Calls `f` with this thread's record, as a caller of the global pool if it has no other.
    #[inline]
    pub(crate) fn with_any<R>(f: impl FnOnce(&Self) -> R) -> R {
        let register = || Self::new(Arc::clone(global::registry()), Role::Caller);
        Self::with_current(|thread| match thread {
            Some(thread) => f(thread),
            None if CALLER.try_with(|_| ()).is_ok() => CALLER.with(|caller| {
                let mut thread = caller.get_or_init(register);
                while !thread.registry.is_of_this_process() {
                    thread = thread.heir.get_or_init(register);
                }
                thread.bind(|| f(thread))
            }),
            // A call from a thread-local's destructor registers for its own duration.
            None => {
                let thread = register();
                thread.bind(|| f(&thread))
            }
        })
    }

    /// Runs `f` as a job on this thread.
    #[inline]
    pub(crate) fn call<R>(&self, f: impl FnOnce() -> R) -> R {
        let outermost = !self.inside.replace(true);
        let _leave = outermost.then(|| Finally(|| self.leave()));
        let _nested = outermost.then(|| self.nest());
        f()
    }

    /// A coroutine may have kept this record past the end of its `bind`.
    #[inline]
    fn nest(&self) -> Nested {
        if !Self::with_current(|current| current.is_some_and(|it| ptr::eq(it, self))) {
            super::frames::out_of_order();
        }
        Nested::enter()
    }

    fn leave(&self) {
        if self.touched.take() {
            let mut state = self.member.lock();
            Local::with(|local| state.frames.show_all(local));
            state.calling = false;
            let seat = state.seat.take();
            drop(state);
            if let Some(seat) = seat {
                self.vacate(seat);
            }
            if !self.registry.used.load(Relaxed) {
                self.registry.used.store(true, Relaxed);
            }
        }
        self.inside.set(false);
    }

    /// This thread's own member, locked.
    #[inline]
    pub(super) fn lock(&self) -> member::Locked<'_> {
        let mut state = self.member.lock();
        state.calling = self.role == Role::Caller && self.inside.get() && !self.blocked.get();
        self.touched.set(true);
        state
    }

    /// Whether this thread is inside a job of the given pool.
    #[inline]
    pub(crate) fn works_in(&self, registry: &Registry) -> bool {
        self.inside.get() && ptr::eq(&*self.registry, registry)
    }

    /// Whether this thread can run jobs while it waits for some that it gave to `registry`.
    pub(crate) fn can_help(&self, registry: &Registry) -> bool {
        let may_call = ptr::eq(&*self.registry, registry) && !registry.settings.own_threads_only;
        self.inside.get() || may_call
    }

    /// Whether this is an adopted worker in its program's own code.
    pub(super) fn is_between_jobs(&self) -> bool {
        self.adopted.get() && Local::with(|local| self.lock().frames.is_at_rest(local))
    }

    /// Runs a job that was not found by a look, so that it does not pass for the program's own code.
    pub(crate) fn as_a_job(&self, job: impl FnOnce()) {
        if self.adopted.get() {
            let lineage = self.lineage.borrow().clone();
            self.in_segment(lineage, self.is_sequential(), job);
        } else {
            job();
        }
    }

    pub(super) fn is_inside(&self) -> bool {
        self.inside.get()
    }

    pub(crate) fn is_caller(&self) -> bool {
        self.role == Role::Caller
    }

    pub(crate) fn is_sequential(&self) -> bool {
        self.sequential.get()
    }

    pub(super) fn with_lineage<R>(&self, f: impl FnOnce(Option<&Node>) -> R) -> R {
        f(self.lineage.borrow().as_deref())
    }

    /// A node that this thread will wait for, below the one that it works for.
    pub(super) fn new_node(&self) -> Arc<Node> {
        self.new_node_with(|_| ())
    }

    pub(super) fn new_node_with(&self, change: impl FnOnce(&mut Heritage)) -> Arc<Node> {
        let mut heritage = self.with_lineage(lineage::heritage);
        // See `Watch::obey`.
        heritage.watch.take_if(|_| std::thread::panicking());
        change(&mut heritage);
        Node::under(heritage, self.lineage.borrow().clone(), Arc::clone(&self.member.parker))
    }

    /// Runs `f` in a segment of its own, working for `lineage`.
    pub(super) fn in_segment<R>(
        &self,
        lineage: Lineage,
        sequential: bool,
        f: impl FnOnce() -> R,
    ) -> R {
        Local::with(|local| self.lock().frames.begin_segment(local, lineage.clone(), sequential));
        let mut outer = self.lineage.replace(lineage);
        let was_sequential = self.sequential.replace(sequential);
        let _restore = Finally(|| {
            Local::with(|local| self.lock().frames.end_segment(local));
            self.lineage.replace(outer.take());
            self.sequential.set(was_sequential);
        });
        let _nested = self.nest();
        f()
    }

    /// Runs `f` with nothing that it forks on offer to other threads.
    pub(crate) fn sequentially<R>(&self, f: impl FnOnce() -> R) -> R {
        let lineage = self.lineage.borrow().clone();
        let _unmeasured = self.pause_measuring();
        self.call(|| self.in_segment(lineage, true, f))
    }

    /// To a measurement, all that runs until the guard is dropped is one strand.
    pub(super) fn pause_measuring(&self) -> Finally<impl FnMut()> {
        let (mut trace, cores) = (self.trace.take(), self.traced_cores.take());
        Finally(move || {
            self.trace.replace(trace.take());
            self.traced_cores.set(cores);
        })
    }

    /// The slow path of a fork.
    pub(super) fn announce_fork(&self) {
        // Most outside calls are over before a shown arm could ripen, so theirs can wait to be asked.
        let show = self.touched.get();
        let was_whole = Local::with(|local| {
            let frames = &mut self.lock().frames;
            if show { frames.answer(local) } else { frames.open(local) }
        });
        if was_whole {
            self.notify(Urgency::Lazy);
        }
    }

    /// The slow path of a join. Returns whether the arm was stolen, once the thief has finished.
    pub(super) fn settle(&self, frame: *const Frame) -> bool {
        let thief = Local::with(|local| self.lock().frames.settle(local, frame));
        thief.map(|node| self.wait(&node, &|| node.is_done())).is_some()
    }

    /// Shows all of this thread's arms, for as long as it forks no more.
    pub(super) fn show_all(&self) {
        Local::with(|local| self.lock().frames.show_all(local));
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if self.role.worker_index().is_none() && self.registry.is_of_this_process() {
            self.hand_over_jobs();
            self.registry.guests.remove(&self.member);
        }
    }
}
