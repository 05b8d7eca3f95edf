//! Describing a sweep, and running the caller's code for it.

use super::error::{Cause, cannot_start};
use super::experiment::Experiment;
use super::rounds::{Code, Plan, Trial};
use super::{Report, Scaling, SpeedupError};
use std::{collections::BTreeMap, error::Error, fmt, hint::black_box};

type Run<'a, I, O> = Box<dyn FnMut(I) -> O + 'a>;
type Start<'a, I, O> = Box<dyn FnMut(usize) -> Result<Run<'a, I, O>, Cause> + 'a>;

/// An experiment that times serial and parallel code at several thread counts.
///
/// Every run gets a fresh input of type `I` and returns a result of type `O`. Making the input, and
/// checking and dropping the result, are not timed; code that works in place should return its
/// input. After a round to warm up, each round times everything once, in a shuffled order.
///
/// # Examples
///
/// ```
/// use nearfork::{prelude::*, speedup::Sweep};
///
/// let input = || (0..1000).rev().collect::<Vec<u32>>();
/// let serial = |mut keys: Vec<u32>| { keys.sort(); keys };
/// let parallel = |mut keys: Vec<u32>| { keys.par_sort(); keys };
/// let report = Sweep::strong("sort", input, serial, parallel).threads([1, 2]).rounds(6).run()?;
/// assert_eq!(report.curves[0].points[1].samples.len(), 6);
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[must_use = "nothing is measured until the sweep is run"]
pub struct Sweep<'a, I, O> {
    experiment: Experiment<'a>,
    input: Box<dyn FnMut(usize) -> I + 'a>,
    serial: Run<'a, I, O>,
    parallel: Box<dyn FnMut(I) -> O + Send + 'a>,
    contenders: Vec<Start<'a, I, O>>,
}

impl Sweep<'_, (), ()> {
    /// Describes a sweep of any program. `line` is run by `sh`, or on Windows by `cmd`.
    ///
    /// Each `{threads}` in it becomes the thread count, and `RAYON_NUM_THREADS`,
    /// `NEARFORK_NUM_THREADS` and `OMP_NUM_THREADS` are set to the count too. The run on one thread
    /// stands for the serial code. The program gets no input, and its output is hidden. If a run
    /// fails, the sweep ends with an error that holds its status and its last ten lines of output.
    /// The curve is named `command`, and has no profile and no timeline.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::speedup::Sweep;
    ///
    /// let report = Sweep::command("build", "echo make -j{threads}").threads([2]).rounds(3).run()?;
    /// println!("{}", report.summary());
    ///
    /// let error = Sweep::command("broken", "echo no rule&& exit 2").run().unwrap_err();
    /// assert!(error.to_string().ends_with("2\n  no rule"));
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn command(name: impl Into<String>, line: impl Into<String>) -> Self {
        let mut sweep = Self::strong(name, || (), |()| (), |()| ()).curve_name("command");
        sweep.experiment.plan.command = Some(line.into());
        sweep
    }
}

impl<'a, I: Send, O: Send> Sweep<'a, I, O> {
    /// Describes a sweep of one problem on more and more threads.
    ///
    /// `serial` should be the best code that does not fork. Each thread count has a pool of its
    /// own, built beforehand, and `parallel` is called in that pool's `install`.
    pub fn strong(
        name: impl Into<String>,
        mut input: impl FnMut() -> I + 'a,
        serial: impl FnMut(I) -> O + 'a,
        parallel: impl FnMut(I) -> O + Send + 'a,
    ) -> Self {
        let mut sweep = Self::weak(name, move |_| input(), serial, parallel);
        sweep.experiment.plan.scaling = Scaling::Strong;
        sweep
    }

    /// Describes a sweep in which the problem grows: `input` is given the thread count to size it for.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{prelude::*, speedup::Sweep};
    ///
    /// let size = |threads| 1000 * threads as u64;
    /// let serial = |n: u64| (0..n).map(u64::isqrt).sum::<u64>();
    /// let parallel = |n: u64| (0..n).into_par_iter().map(u64::isqrt).sum();
    /// let report = Sweep::weak("roots", size, serial, parallel).threads([2]).rounds(3).run()?;
    /// assert!(report.to_string().contains("serial ×2"));
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn weak(
        name: impl Into<String>,
        input: impl FnMut(usize) -> I + 'a,
        serial: impl FnMut(I) -> O + 'a,
        parallel: impl FnMut(I) -> O + Send + 'a,
    ) -> Self {
        Self {
            experiment: Experiment::new(name.into()),
            input: Box::new(input),
            serial: Box::new(serial),
            parallel: Box::new(parallel),
            contenders: Vec::new(),
        }
    }

    /// Sets the thread counts. One is always among them, since self-speedup needs it.
    ///
    /// The default is the powers of two up to the CPUs that the process can use, that number, and
    /// the number of physical cores.
    pub fn threads(mut self, counts: impl IntoIterator<Item = usize>) -> Self {
        self.experiment.plan.threads = Vec::from_iter(counts);
        self
    }

    /// Sets how many times each point is timed. The default is 15.
    pub fn rounds(mut self, rounds: usize) -> Self {
        self.experiment.plan.rounds = rounds;
        self
    }

    /// Adds a [`Profile`](super::Profile) of the parallel code, split as for `cores` cores.
    ///
    /// For weak scaling it is of the one-thread problem, and the report predicts nothing.
    pub fn profile(mut self, cores: usize) -> Self {
        self.experiment.profiled_cores = Some(cores);
        self
    }

    /// Adds a [`Timeline`](super::Timeline) of one more run, at the highest count at which each
    /// thread has a core.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let sweep = Sweep::strong("fib", || 15, fib_serial, fib).threads([2]).rounds(1);
    /// assert_eq!(sweep.timeline().run()?.timeline.unwrap().threads, 2);
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn timeline(mut self) -> Self {
        self.experiment.has_timeline = true;
        self
    }

    /// Names the parallel code's curve, which is otherwise `nearfork`.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let sweep = Sweep::strong("fib", || 10, fib_serial, fib).curve_name("no cut-off");
    /// assert_eq!(sweep.rounds(1).run()?.curves[0].name, "no cut-off");
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn curve_name(mut self, name: impl Into<String>) -> Self {
        self.experiment.plan.curves[0] = name.into();
        self
    }

    /// Adds a curve for another implementation, which brings its own threads.
    ///
    /// `start` is called once for each thread count, untimed, and returns the code to time.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let sweep = Sweep::strong("fib", || 10, fib_serial, fib).contender("FIFO", |threads| {
    ///     let pool = nearfork::ThreadPoolBuilder::new().num_threads(threads).fifo_spawns().build()?;
    ///     Ok(move |n| pool.install(|| fib(n)))
    /// });
    /// assert_eq!(sweep.rounds(1).run()?.curves[1].name, "FIFO");
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn contender<F: FnMut(I) -> O + 'a>(
        mut self,
        name: impl Into<String>,
        mut start: impl FnMut(usize) -> Result<F, Box<dyn Error + Send + Sync>> + 'a,
    ) -> Self {
        self.experiment.plan.curves.push(name.into());
        self.contenders.push(Box::new(move |threads| Ok(Box::new(start(threads)?))));
        self
    }

    /// Calls `progress` after each run, untimed, with the runs so far and the runs in all.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let mut seen = Vec::new();
    /// let sweep = Sweep::strong("fib", || 10, fib_serial, fib).threads([1, 2]).rounds(1);
    /// sweep.on_progress(|done, all| seen.push((done, all))).run()?;
    /// // The serial code and two thread counts, in the round to warm up and in the timed one.
    /// assert_eq!(seen, [(1, 6), (2, 6), (3, 6), (4, 6), (5, 6), (6, 6)]);
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn on_progress(mut self, progress: impl FnMut(usize, usize) + 'a) -> Self {
        self.experiment.progress = Box::new(progress);
        self
    }

    /// Runs the sweep, and checks every result against the serial one with `==`.
    ///
    /// # Errors
    ///
    /// If there is no thread count or no round, a count is zero or too large for a pool, a pool or
    /// contender cannot be started, a command fails, or any result differs from the serial one.
    ///
    /// # Panics
    ///
    /// If the measured code does.
    pub fn run(self) -> Result<Report, SpeedupError>
    where
        O: PartialEq,
    {
        self.run_with_check(O::eq)
    }

    /// Like [`run`](Self::run), but `agree` is given the serial result and each other one, and says
    /// whether they agree: floating-point sums, for one, may differ in their last digits.
    ///
    /// # Errors
    ///
    /// As for `run`.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{prelude::*, speedup::Sweep};
    ///
    /// let serial = |n: u32| (0..n).map(|i| f64::from(i).sqrt()).sum::<f64>();
    /// let parallel = |n: u32| (0..n).into_par_iter().map(|i| f64::from(i).sqrt()).sum();
    /// let sweep = Sweep::strong("roots", || 1000, serial, parallel).rounds(1);
    /// sweep.run_with_check(|a, b| (a - b).abs() < 1e-9 * a)?;
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn run_with_check(
        self,
        mut agree: impl FnMut(&O, &O) -> bool,
    ) -> Result<Report, SpeedupError> {
        let Self { mut experiment, mut input, mut serial, mut parallel, contenders } = self;
        experiment.validate()?;
        let mut started = BTreeMap::new();
        for (curve, mut start) in (1..).zip(contenders) {
            for &threads in &experiment.plan.threads {
                let failed = |cause| cannot_start(&experiment.plan.curves[curve], threads, cause);
                started.insert((curve, threads), start(threads).map_err(failed)?);
            }
        }
        let mut serial_results = BTreeMap::new();
        experiment.run(&mut |Trial { scale, code }, pool, timer| {
            let mut run = |input| match (code, pool) {
                (Code::Serial, _) => serial(input),
                (Code::Parallel { curve: 0, .. }, Some(pool)) => pool.install(|| parallel(input)),
                (Code::Parallel { curve: 0, .. }, None) => parallel(input),
                (Code::Parallel { curve, threads }, _) => {
                    started.get_mut(&(curve, threads)).expect("all were started")(input)
                }
            };
            let (mut input, mut result) = (Some(input(scale)), None);
            timer(&mut || result = black_box(black_box(input.take()).map(&mut run)));
            let result = result.expect("the timer ran the code");
            match serial_results.get(&scale) {
                Some(expected) => agree(expected, &result),
                // A problem's first run is the serial one.
                None => serial_results.insert(scale, result).is_none(),
            }
        })
    }
}

impl<I, O> fmt::Debug for Sweep<'_, I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Plan { name, threads, rounds, .. } = &self.experiment.plan;
        let mut sweep = f.debug_struct("Sweep");
        sweep.field("name", name).field("threads", threads).field("rounds", rounds);
        sweep.finish_non_exhaustive()
    }
}
