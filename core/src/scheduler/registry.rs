//! `Registry`, which holds the parts of one pool and starts its threads.

use crate::scheduler::idle::{Idle, Start};
use crate::scheduler::shared::{Settings, Shared, layout::Inherited};
use crate::scheduler::sys::{
    Arc, Barrier, JoinHandle, MODELLED, Mutex, ThreadBuilder, process::Succession, unmodelled_local,
};
use std::cell::Cell;

/// What a thread that the pool starts does.
pub type Main = fn(Arc<Registry>, Start);

/// One pool's state, which its handle and all its threads share. It is aligned so that its
/// reference count, which detached jobs write, shares no cache line with the fields that searching
/// threads read.
#[repr(align(128))]
pub struct Registry {
    shared: Arc<Shared>,
    pub idle: Arc<Idle>,
    /// The masks of the thread that made the pool. The pool's threads get them, whichever thread
    /// starts them.
    pub inherited: Inherited,
    pub succession: Succession<Self>,
    main: Main,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl std::ops::Deref for Registry {
    type Target = Shared;

    #[inline]
    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl Registry {
    pub fn new(threads: usize, settings: Settings, main: Main) -> Arc<Self> {
        Barrier::prepare();
        let inherited = Inherited::from_current_thread();
        let cores = inherited.cores_for(threads);
        let shared = Arc::new(Shared::new(threads, cores, settings));
        Arc::new_cyclic(|registry: &std::sync::Weak<Self>| {
            let registry = registry.clone();
            let launch = move |start| registry.upgrade().is_some_and(|it| it.launch(start));
            let idle = Arc::new(Idle::new(Arc::clone(&shared), Box::new(launch)));
            let (succession, threads) = Default::default();
            Self { shared, idle, inherited, succession, main, threads }
        })
    }

    /// This pool or, in a forked child, a fresh one with its settings.
    #[inline]
    pub fn live(self: &Arc<Self>) -> &Arc<Self> {
        self.succession.heir(|| self.renewed()).map_or(self, Self::live)
    }

    #[cold]
    fn renewed(&self) -> Arc<Self> {
        let settings = self.settings.clone();
        let settings = Settings { start_on_demand: true, adopts_builder: false, ..settings };
        Self::new(self.num_threads(), settings, self.main)
    }

    fn launch(self: Arc<Self>, start: Start) -> bool {
        let registry = Arc::clone(&self);
        let main = move || {
            registry.settings.layout.settle(None, registry.inherited.is_bound());
            (registry.main)(registry, start);
        };
        let sized = self.settings.stack_size.map(|size| ThreadBuilder::new().stack_size(size));
        let thread = self.inherited.start(sized.unwrap_or_else(ThreadBuilder::new), main);
        thread.map(|it| self.keep_thread(it)).is_ok()
    }

    /// Keeps a thread's handle for `join_threads`.
    pub fn keep_thread(&self, thread: JoinHandle<()>) {
        let mut threads = self.threads.lock();
        // Spares come and go. Pruning only when full keeps this linear.
        #[cfg(not(nearfork_loom))]
        if threads.len() == threads.capacity() {
            threads.retain(|thread| !thread.is_finished());
        }
        threads.push(thread);
    }

    /// Waits until every thread of a pool that is ending has ended.
    pub fn join_threads(&self) {
        // A launch keeps its handle before it is counted out, and any thread may begin another.
        let next = || (self.idle.wait_for_workers(), self.threads.lock().pop()).1;
        // A thread that panicked has aborted the process.
        std::iter::from_fn(next).for_each(|thread| _ = thread.join());
    }

    /// Counts out one user of the pool: its handle, or a `TerminateGuard`. The threads end after
    /// the last.
    pub fn let_go(&self) {
        if self.remove_user() && self.succession.is_of_this_process() {
            self.idle.notify_ending();
        }
    }
}

/// Keeps a pool's workers from ending.
pub struct TerminateGuard(Arc<Registry>);

impl TerminateGuard {
    /// A guard that this thread's detached jobs share, so that they write to no count of the pool's.
    pub fn shared(registry: &Arc<Registry>) -> Arc<Self> {
        unmodelled_local!(static LAST: Cell<std::sync::Weak<TerminateGuard>> = const { Cell::new(std::sync::Weak::new()) });
        let reuse = |last: &Cell<std::sync::Weak<Self>>| {
            let weak = last.take();
            let (guard, weak) = match weak.upgrade().filter(|it| Arc::ptr_eq(&it.0, registry)) {
                Some(guard) => (guard, weak),
                None => {
                    let guard = Arc::new(Self::new(registry));
                    let weak = Arc::downgrade(&guard);
                    (guard, weak)
                }
            };
            last.set(weak);
            guard
        };
        let reused = (!MODELLED).then(|| LAST.try_with(reuse).ok()).flatten();
        reused.unwrap_or_else(|| Arc::new(Self::new(registry)))
    }

    pub fn new(registry: &Arc<Registry>) -> Self {
        registry.add_user();
        Self(Arc::clone(registry))
    }

    pub fn registry(&self) -> &Registry {
        &self.0
    }
}

impl Drop for TerminateGuard {
    fn drop(&mut self) {
        self.0.let_go();
    }
}
