//! How a worker gets its thread.

use crate::scheduler::parts::{Context, Registry, run_worker};
use std::sync::Arc;
use std::{fmt, io, thread};

/// A worker that has no thread yet. A [spawn handler](crate::ThreadPoolBuilder::spawn_handler) must
/// start one and call [`run`](Self::run) on it.
pub struct ThreadBuilder {
    pub(super) registry: Arc<Registry>,
    pub(super) index: usize,
    pub(super) name: Option<String>,
}

impl ThreadBuilder {
    /// The worker's index in its pool.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The name that [`thread_name`](crate::ThreadPoolBuilder::thread_name) gave it.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The size that [`stack_size`](crate::ThreadPoolBuilder::stack_size) asked for.
    pub fn stack_size(&self) -> Option<usize> {
        self.registry.settings.stack_size
    }

    /// Works for the pool on the calling thread until the pool ends.
    ///
    /// # Panics
    ///
    /// If the calling thread is inside a job already.
    pub fn run(self) {
        let busy = Context::with_inside(|_| ()).is_some();
        assert!(!busy, "ThreadBuilder::run was called on a thread that already works in a pool");
        run_worker(self.registry, self.index);
    }

    /// std's builder, with this worker's name and stack size.
    pub(super) fn std_builder(&self) -> io::Result<thread::Builder> {
        std_builder(self.name(), self.stack_size())
    }
}

/// std's builder, or an error where that would panic on the name.
pub(super) fn std_builder(
    name: Option<&str>,
    stack_size: Option<usize>,
) -> io::Result<thread::Builder> {
    let mut builder = thread::Builder::new();
    if let Some(name) = name {
        if name.contains('\0') {
            let message = format!("the thread name {name:?} contains a NUL byte");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        builder = builder.name(name.to_owned());
    }
    if let Some(size) = stack_size {
        builder = builder.stack_size(size);
    }
    Ok(builder)
}

impl fmt::Debug for ThreadBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadBuilder")
            .field("index", &self.index)
            .field("name", &self.name)
            .field("stack_size", &self.stack_size())
            .finish_non_exhaustive()
    }
}

/// A way to start workers. Not nameable outside the crate, and so sealed.
pub trait ThreadSpawn {
    /// Whether the program chose it, and may rely on what it does to the thread.
    const CUSTOM: bool;

    fn spawn(&mut self, worker: ThreadBuilder) -> io::Result<()>;
}

/// Starts workers with `std::thread`.
#[derive(Debug, Default)]
pub struct DefaultSpawn;

impl ThreadSpawn for DefaultSpawn {
    const CUSTOM: bool = false;

    fn spawn(&mut self, worker: ThreadBuilder) -> io::Result<()> {
        let builder = worker.std_builder()?;
        // In a model the registry keeps the model's handles, not std's.
        #[cfg(any(nearfork_loom, nearfork_sim))]
        builder.spawn(|| worker.run())?;
        #[cfg(not(any(nearfork_loom, nearfork_sim)))]
        {
            let registry = Arc::clone(&worker.registry);
            // A builder that goes on to wait for the pool leaves its own CPU free.
            registry.keep_thread(match registry.settings.callers_work {
                true => registry.inherited.start(builder, || worker.run())?,
                false => builder.spawn(crate::scheduler::parts::fork_safe(|| worker.run()))?,
            });
        }
        Ok(())
    }
}

/// Starts workers with the program's handler.
#[derive(Debug)]
pub struct CustomSpawn<F>(pub(super) F);

impl<F: FnMut(ThreadBuilder) -> io::Result<()>> ThreadSpawn for CustomSpawn<F> {
    const CUSTOM: bool = true;

    fn spawn(&mut self, worker: ThreadBuilder) -> io::Result<()> {
        (self.0)(worker)
    }
}
