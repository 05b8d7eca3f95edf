//! Configuring and building pools.

use super::build_error::{Cause, ThreadPoolBuildError};
use super::placement::{Pin, Placement};
use super::thread_pool::ThreadPool;
use super::worker_thread::{CustomSpawn, DefaultSpawn, ThreadBuilder, ThreadSpawn};
use crate::scheduler::parts::{
    Context, Settings, Size, Sizing, adopt, caller_waits, global, new_pool,
};
use crate::topology::Topology;
use std::any::Any;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

/// Configures a [`ThreadPool`], or the global pool.
///
/// # Examples
///
/// ```
/// let pool = nearfork::ThreadPoolBuilder::new()
///     .num_threads(2)
///     .thread_name(|index| format!("solver-{index}"))
///     .build()?;
/// let name = pool.install(|| std::thread::current().name().unwrap().to_owned());
/// assert!(name.starts_with("solver-"));
/// # Ok::<(), nearfork::ThreadPoolBuildError>(())
/// ```
pub struct ThreadPoolBuilder<S = DefaultSpawn> {
    options: Options,
    spawner: S,
}

#[derive(Default)]
struct Options {
    sizing: Sizing,
    use_current_thread: bool,
    caller_waits: Option<bool>,
    thread_name: Option<Box<dyn FnMut(usize) -> String>>,
    placement: Placement,
    settings: Settings,
}

impl Default for ThreadPoolBuilder {
    fn default() -> Self {
        Self { options: Options::default(), spawner: DefaultSpawn }
    }
}

impl ThreadPoolBuilder {
    /// A builder with every setting at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds a pool whose threads may borrow from the caller, lends it to `with_pool`, and waits
    /// for those threads to end.
    ///
    /// `wrapper` is called on each new thread and must call [`ThreadBuilder::run`].
    ///
    /// # Examples
    ///
    /// ```
    /// let ended = std::sync::Mutex::new(0);
    /// nearfork::ThreadPoolBuilder::new().num_threads(2).build_scoped(
    ///     |worker| {
    ///         worker.run();
    ///         *ended.lock().unwrap() += 1;
    ///     },
    ///     |pool| pool.join(|| (), || ()),
    /// )?;
    /// assert_eq!(*ended.lock().unwrap(), 2);
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`build`](Self::build).
    pub fn build_scoped<W, F, R>(self, wrapper: W, with_pool: F) -> Result<R, ThreadPoolBuildError>
    where
        W: Fn(ThreadBuilder) + Sync,
        F: FnOnce(&ThreadPool) -> R,
    {
        let wrapper = &wrapper;
        std::thread::scope(|threads| {
            let start = |worker: ThreadBuilder| {
                worker.std_builder()?.spawn_scoped(threads, move || wrapper(worker)).map(drop)
            };
            self.spawn_handler(start).build().map(|pool| with_pool(&pool))
        })
    }
}

impl<S> ThreadPoolBuilder<S> {
    /// Sets the number of threads, clamped to [`max_num_threads`](crate::max_num_threads).
    ///
    /// With 0, the default, the number comes from `NEARFORK_NUM_THREADS`, else from
    /// `RAYON_NUM_THREADS` or its old name `RAYON_RS_NUM_CPUS`, else from the CPUs that the process
    /// may use.
    pub fn num_threads(mut self, num_threads: usize) -> Self {
        self.options.sizing.size = (num_threads > 0).then_some(Size::Threads(num_threads));
        self
    }

    /// Sizes the pool as a multiple of the usable CPUs, rounded up, in place of
    /// [`num_threads`](Self::num_threads). `NEARFORK_NUM_THREADS=x0.5` does the same from outside.
    ///
    /// # Examples
    ///
    /// ```
    /// let builder = nearfork::ThreadPoolBuilder::new().threads_per_cpu(0.5);
    /// let pool = builder.min_threads(2).max_threads(8).build()?;
    /// assert!((2..=8).contains(&pool.current_num_threads()));
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    pub fn threads_per_cpu(mut self, factor: f64) -> Self {
        self.options.sizing.size = Some(Size::PerCpu(factor));
        self
    }

    /// Sets a floor on the number of threads, wherever that number comes from.
    pub fn min_threads(mut self, min: usize) -> Self {
        self.options.sizing.min = Some(min);
        self
    }

    /// Sets a ceiling on the number of threads, wherever that number comes from.
    pub fn max_threads(mut self, max: usize) -> Self {
        self.options.sizing.max = Some(max);
        self
    }

    /// Bounds the spare threads that [`blocking`](crate::blocking) and [`max_wait`](Self::max_wait)
    /// start; the default is 256. A pool may exceed it to run an `install` that would otherwise
    /// deadlock, as when two pools install into each other.
    pub fn max_extra_threads(mut self, max: usize) -> Self {
        self.options.settings.max_extra_threads = Some(max);
        self
    }

    /// Starts a job on a spare thread once it has been queued this long, if it is detached or was
    /// sent from outside the pool.
    ///
    /// Without it, such a job waits for a worker to finish what it is doing, which may be a long
    /// parallel loop. With it, the operating system shares the cores between the job and that loop.
    ///
    /// # Examples
    ///
    /// ```
    /// let builder = nearfork::ThreadPoolBuilder::new().num_threads(1);
    /// let pool = builder.max_wait(std::time::Duration::from_millis(1)).build().unwrap();
    /// let (release, released) = std::sync::mpsc::channel::<()>();
    /// pool.spawn(move || _ = released.recv());
    /// assert_eq!(pool.submit(|| "served").join(), "served");
    /// drop(release);
    /// ```
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.options.settings.max_wait = Some(max_wait);
        self
    }

    /// Makes workers run the detached jobs and tasks that they spawn oldest first, as
    /// [`spawn_fifo`](crate::spawn_fifo) does. That suits a stream of events; the default, newest
    /// first, suits recursion.
    pub fn fifo_spawns(mut self) -> Self {
        self.options.settings.fifo = true;
        self
    }

    /// Names each worker's thread from its index.
    pub fn thread_name<F>(mut self, closure: F) -> Self
    where
        F: FnMut(usize) -> String + 'static,
    {
        self.options.thread_name = Some(Box::new(closure));
        self
    }

    /// Sets the stack size of the pool's threads, in bytes.
    pub fn stack_size(mut self, stack_size: usize) -> Self {
        self.options.settings.stack_size = Some(stack_size);
        self
    }

    /// Binds each worker to one CPU, or to one node. By default the system may move workers freely.
    ///
    /// Workers are placed in the order of [`Topology::placement`], within the process's own mask.
    /// A calling thread is never bound. Threads and processes that a job starts inherit its worker's
    /// binding, except for nearfork's own pools.
    ///
    /// # Examples
    ///
    /// ```
    /// let pool = nearfork::ThreadPoolBuilder::new().pin(nearfork::Pin::Cores).build()?;
    /// assert_eq!(pool.install(|| nearfork::kernels::fib(20)), Ok(6765));
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    pub fn pin(mut self, pin: Pin) -> Self {
        self.options.placement.pin = Some(pin);
        self
    }

    /// Confines the pool to these CPUs, by the kernel's numbers. They also give its default size.
    pub fn cpus(mut self, cpus: impl IntoIterator<Item = usize>) -> Self {
        self.options.placement.cpus = Some(cpus.into_iter().collect());
        self
    }

    /// Confines the pool to the CPUs of these NUMA nodes. They also give its default size.
    pub fn nodes(mut self, nodes: impl IntoIterator<Item = usize>) -> Self {
        self.options.placement.nodes = Some(nodes.into_iter().collect());
        self
    }

    /// Schedules by this topology instead of the machine's, and takes the default size from it.
    ///
    /// Unless the pool is also [pinned](Self::pin), nothing is bound: worker `i` is simply taken to be
    /// on CPU `placement()[i]`. That simulates another machine.
    pub fn topology(mut self, topology: Topology) -> Self {
        self.options.placement.topology = Some(topology);
        self
    }

    /// Makes the building thread worker 0 for the rest of its life, in place of a new thread.
    ///
    /// It runs the pool's jobs only while it waits in a parallel call or yields, and no handler is
    /// called for it. The pool's memory is never freed.
    pub fn use_current_thread(mut self) -> Self {
        self.options.use_current_thread = true;
        self
    }

    /// Sets whether threads that call into the global pool wait, as rayon's do, instead of running
    /// items themselves. It overrides `NEARFORK_CALLER`. The callers of other pools always wait.
    ///
    /// Choose this if items must not run on the calling thread, as when it belongs to an async
    /// runtime and the items call that runtime's `block_on`. Each call then costs a wake, and the
    /// pool's size is never exceeded for a caller's sake.
    ///
    /// # Examples
    ///
    /// ```
    /// nearfork::ThreadPoolBuilder::new().caller_waits(true).build_global()?;
    /// let this_thread = || std::thread::current().id();
    /// assert_ne!(nearfork::join(this_thread, || ()).0, this_thread());
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    pub fn caller_waits(mut self, waits: bool) -> Self {
        self.options.caller_waits = Some(waits);
        self
    }

    /// Sets where the panics of detached jobs and of the other handlers go. Without a handler, or
    /// if it panics itself, the process aborts.
    ///
    /// # Examples
    ///
    /// ```
    /// let (sender, panics) = std::sync::mpsc::channel();
    /// let handler = move |payload| sender.send(payload).unwrap();
    /// let pool = nearfork::ThreadPoolBuilder::new().panic_handler(handler).build().unwrap();
    /// pool.spawn(|| panic!("out of ink"));
    /// assert_eq!(panics.recv().unwrap().downcast_ref(), Some(&"out of ink"));
    /// ```
    pub fn panic_handler<H>(mut self, panic_handler: H) -> Self
    where
        H: Fn(Box<dyn Any + Send>) + Send + Sync + 'static,
    {
        self.options.settings.panic_handler = Some(Arc::new(panic_handler));
        self
    }

    /// Sets a closure that each worker calls, with its index, before its first job.
    pub fn start_handler<H>(mut self, start_handler: H) -> Self
    where
        H: Fn(usize) + Send + Sync + 'static,
    {
        self.options.settings.start_handler = Some(Arc::new(start_handler));
        self
    }

    /// Sets a closure that each worker calls, with its index, after its last job.
    pub fn exit_handler<H>(mut self, exit_handler: H) -> Self
    where
        H: Fn(usize) + Send + Sync + 'static,
    {
        self.options.settings.exit_handler = Some(Arc::new(exit_handler));
        self
    }

    /// Lets the program start the workers' threads itself. `spawn` is called once for each, while
    /// the pool is built.
    ///
    /// # Examples
    ///
    /// ```
    /// let pool = nearfork::ThreadPoolBuilder::new()
    ///     .spawn_handler(|worker| std::thread::Builder::new().spawn(|| worker.run()).map(drop))
    ///     .build()?;
    /// assert_eq!(pool.join(|| 1, || 2), (1, 2));
    /// # Ok::<(), nearfork::ThreadPoolBuildError>(())
    /// ```
    pub fn spawn_handler<F>(self, spawn: F) -> ThreadPoolBuilder<CustomSpawn<F>>
    where
        F: FnMut(ThreadBuilder) -> io::Result<()>,
    {
        ThreadPoolBuilder { options: self.options, spawner: CustomSpawn(spawn) }
    }
}

impl<S: ThreadSpawn> ThreadPoolBuilder<S> {
    /// Builds the pool and starts its threads.
    ///
    /// # Errors
    ///
    /// If the sizing is impossible, a named CPU or node is not usable, a thread cannot be started, or
    /// [`use_current_thread`](Self::use_current_thread) was asked of a thread that already works in
    /// a pool. Threads that did start are ended, so another attempt starts afresh.
    pub fn build(self) -> Result<ThreadPool, ThreadPoolBuildError> {
        let Self { options, mut spawner } = self;
        let Options {
            sizing, use_current_thread, mut thread_name, placement, mut settings, ..
        } = options;
        if let Some(fault) = sizing.fault() {
            return Err(ThreadPoolBuildError(Cause::Setting(fault)));
        }
        let already_in_a_pool = || ThreadPoolBuildError(Cause::CurrentThreadInPool);
        if use_current_thread && Context::with_current(|thread| thread.is_some()) {
            return Err(already_in_a_pool());
        }
        let topology =
            placement.resolve().map_err(|error| ThreadPoolBuildError(Cause::Placement(error)))?;
        let threads = sizing.resolve(topology.as_ref());
        settings.is_sized = sizing.is_chosen();
        settings.prepares_threads = S::CUSTOM || settings.start_handler.is_some();
        settings.adopts_builder = use_current_thread;
        settings.layout = placement.layout(topology);
        // An early return drops the pool, which ends the workers that have started.
        let pool = ThreadPool { registry: new_pool(threads, settings) };
        for index in usize::from(use_current_thread)..threads {
            let name = thread_name.as_mut().map(|name_of| name_of(index));
            let worker = ThreadBuilder { registry: pool.registry.clone(), index, name };
            spawner.spawn(worker).map_err(|error| ThreadPoolBuildError(Cause::Spawn(error)))?;
        }
        // The program's closures have run since the check above, and may have built a pool.
        if use_current_thread && !adopt(pool.registry.clone()) {
            return Err(already_in_a_pool());
        }
        Ok(pool)
    }

    /// Builds the global pool, which serves parallel calls made outside any other.
    ///
    /// Calling threads take part in the global pool's work. Given a stack size, a start or spawn
    /// handler, pinning or chosen CPUs, it keeps all work on its own threads instead, so that jobs can
    /// rely on those.
    ///
    /// # Errors
    ///
    /// If the global pool exists already, as it does after the first parallel call; and as for
    /// [`build`](Self::build), after which another attempt may be made.
    pub fn build_global(mut self) -> Result<(), ThreadPoolBuildError> {
        let settings = &mut self.options.settings;
        let must_wait = self.options.caller_waits.unwrap_or_else(caller_waits)
            || S::CUSTOM
            || self.options.placement.binds_threads()
            || settings.stack_size.is_some()
            || settings.start_handler.is_some();
        settings.callers_work = !must_wait;
        let never_ending = |pool| std::mem::ManuallyDrop::<ThreadPool>::new(pool).registry.clone();
        global::set(|| self.build().map(never_ending))
            .unwrap_or(Err(ThreadPoolBuildError(Cause::GlobalPoolExists)))
    }
}

impl<S> fmt::Debug for ThreadPoolBuilder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadPoolBuilder")
            .field("sizing", &self.options.sizing)
            .field("use_current_thread", &self.options.use_current_thread)
            .field("stack_size", &self.options.settings.stack_size)
            .finish_non_exhaustive()
    }
}
