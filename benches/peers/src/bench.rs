//! One run of a suite: which rows it wants, whose turn it is, and the table so far.

use std::process::{Command, Stdio};
use std::{cell::RefCell, env, path::PathBuf, thread, time::Duration};

use crate::{Row, Times};

/// The pause before each turn. Idle workers of every contender spin for well under a millisecond.
const SETTLE: Duration = Duration::from_millis(2);

/// A contender's turn: it sets up, works, checks its result, and returns the work's seconds.
pub type Turn<'a> = &'a mut dyn FnMut() -> f64;

/// What the command line asked for.
#[derive(Debug)]
pub struct Options {
    /// The name of the suite.
    pub suite: String,
    /// Only rows whose name contains this are measured.
    pub filter: String,
    /// How many turns each contender gets.
    pub rounds: u32,
    /// Whether to print the rows behind a summary row.
    pub verbose: bool,
    /// Where to draw the ratios.
    pub plot: Option<PathBuf>,
    /// In a child process, the one measurement to make: see [`Bench::in_child`].
    pub probe: Option<String>,
}

/// A run of one suite.
#[derive(Debug)]
pub struct Bench {
    /// What the command line asked for.
    pub options: Options,
    rows: RefCell<Vec<Row>>,
}

impl Bench {
    /// Starts a run with an empty table.
    pub fn new(options: Options) -> Self {
        Self { options, rows: RefCell::default() }
    }

    /// Tells whether the row named `work` passes the filter.
    pub fn wants(&self, work: &str) -> bool {
        work.contains(&self.options.filter)
    }

    /// Gives each contender one turn a round, and returns their times in the same order.
    pub fn compare<const N: usize>(&self, mut turns: [Turn<'_>; N]) -> [Times; N] {
        let times = self.compare_all(&mut turns);
        times.try_into().expect("there is one series for each turn")
    }

    /// Is [`compare`](Self::compare) for a number of contenders known only at run time.
    pub fn compare_all(&self, turns: &mut [Turn<'_>]) -> Vec<Times> {
        let mut times = vec![Times::default(); turns.len()];
        for round in 0..self.options.rounds as usize {
            // Each round starts one further on, so that nobody always goes first.
            for place in 0..turns.len() {
                let contender = (round + place) % turns.len();
                thread::sleep(SETTLE);
                times[contender].0.push(turns[contender]());
            }
        }
        times
    }

    /// Runs this suite in a new process with `probe` set, and returns the seconds that it prints.
    pub fn in_child(&self, probe: &str, environment: &[(&str, &str)]) -> f64 {
        let output = Command::new(env::current_exe().expect("cannot find this program"))
            .args([&self.options.suite, "--probe", probe])
            .envs(environment.iter().copied())
            .stderr(Stdio::inherit())
            .output()
            .expect("cannot start a child process");
        assert!(output.status.success(), "{probe}: {}", output.status);
        let printed = String::from_utf8_lossy(&output.stdout);
        printed.trim().parse().expect("a probe prints one number")
    }

    /// Adds a row to the table on standard output.
    pub fn print(&self, row: Row) {
        if self.rows.borrow().is_empty() {
            println!("{}", Row::HEADER);
        }
        println!("{row}");
        self.rows.borrow_mut().push(row);
    }

    /// Returns how many rows met their target, and how many there are.
    pub fn score(&self) -> (usize, usize) {
        let rows = self.rows.borrow();
        (rows.iter().filter(|row| row.is_met()).count(), rows.len())
    }

    /// Returns the ratio of each row that has one.
    pub fn ratios(&self) -> Vec<f64> {
        self.rows.borrow().iter().map(|row| row.ratio).filter(|ratio| ratio.is_finite()).collect()
    }
}
