//! The parts of a pool, and its threads' handles.

use crate::scheduler::idle::{Idle, Start};
use crate::scheduler::shared::{Settings, Shared, layout};
use crate::scheduler::sys::{Arc, Barrier, JoinHandle, Mutex, ThreadBuilder, process::Succession};

/// What a thread that the pool starts does.
pub type Main = fn(Arc<Registry>, Start);

/// Aligned, since every detached job writes its reference count, and searchers read its fields.
#[repr(align(128))]
pub struct Registry {
    shared: Arc<Shared>,
    pub idle: Arc<Idle>,
    /// Whether the thread that made the pool had a mask that its workers must not inherit.
    pub made_by_bound_thread: bool,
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
    pub fn new(threads: usize, settings: Settings, barrier: Barrier, main: Main) -> Arc<Self> {
        let shared = Arc::new(Shared::new(threads, settings, barrier));
        Arc::new_cyclic(|registry: &std::sync::Weak<Self>| {
            let registry = registry.clone();
            let launch = move |start| registry.upgrade().is_some_and(|it| it.launch(start));
            let idle = Arc::new(Idle::new(Arc::clone(&shared), Box::new(launch)));
            let made_by_bound_thread = layout::current_thread_is_bound();
            let (succession, threads) = Default::default();
            Self { shared, idle, made_by_bound_thread, succession, main, threads }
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
        Self::new(self.num_threads(), settings, self.barrier.renewed(), self.main)
    }

    fn launch(self: Arc<Self>, start: Start) -> bool {
        let (registry, from_bound) = (Arc::clone(&self), layout::current_thread_is_bound());
        let main = move || {
            registry.settings.layout.settle(None, from_bound);
            (registry.main)(registry, start);
        };
        let sized = self.settings.stack_size.map(|size| ThreadBuilder::new().stack_size(size));
        sized.unwrap_or_else(ThreadBuilder::new).spawn(main).map(|it| self.keep_thread(it)).is_ok()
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

    /// Gives up one user's share: the pool's handle has the first. The threads end after the last.
    pub fn let_go(&self) {
        if self.remove_user() && self.succession.is_of_this_process() {
            self.idle.notify_ending();
        }
    }
}

/// Keeps a pool's workers from ending.
pub struct TerminateGuard(Arc<Registry>);

impl TerminateGuard {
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
