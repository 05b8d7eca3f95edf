//! Runs a test's body in a process of its own, for a fresh global pool or another environment.

use super::watchdog::watchdog;
use std::process::{self, Command, Output};
use std::{env, thread};

const IS_CHILD: &str = "NEARFORK_TEST_CHILD";
const FINISHED: &str = "the child's body finished";

/// A way to run the current test again, alone, in a new process.
#[derive(Clone, Debug)]
#[must_use = "the body runs only when the child is started"]
pub struct Child {
    test: String,
    variables: Vec<(String, String)>,
}

impl Child {
    /// In the child, runs `body` under a watchdog and exits; in the parent, only returns.
    ///
    /// Call it once, first thing, on the test's own thread.
    pub fn running(body: impl FnOnce() + Send + 'static) -> Child {
        if env::var_os(IS_CHILD).is_some() {
            watchdog(body);
            println!("{FINISHED}");
            process::exit(0);
        }
        Child { test: current_test(), variables: Vec::new() }
    }

    /// The same child with one more environment variable.
    pub fn env(&self, name: &str, value: impl ToString) -> Child {
        let mut child = self.clone();
        child.variables.push((name.to_owned(), value.to_string()));
        child
    }

    /// Runs the child to its end, whatever that is.
    pub fn output(&self) -> Output {
        this_binary()
            .args([&self.test, "--exact", "--nocapture", "--include-ignored"])
            .env(IS_CHILD, "1")
            .env_remove("NEARFORK_NUM_THREADS")
            .env_remove("RAYON_NUM_THREADS")
            .env_remove("RAYON_RS_NUM_CPUS")
            .envs(self.variables.iter().cloned())
            .output()
            .expect("the test binary starts")
    }

    /// Runs the child, asserts that its body finished, and returns its standard error.
    #[track_caller]
    pub fn succeeds(&self) -> String {
        let output = self.output();
        let finished = String::from_utf8_lossy(&output.stdout).contains(FINISHED);
        assert!(
            output.status.success() && finished,
            "with {:?}: {}",
            self.variables,
            transcript(&output)
        );
        String::from_utf8_lossy(&output.stderr).into_owned()
    }
}

/// The running test's full name, which the harness gives to its thread.
pub fn current_test() -> String {
    let thread = thread::current();
    thread.name().expect("a test's own thread").to_owned()
}

/// A command that starts this test binary, in the emulator if it is for another processor.
pub fn this_binary() -> Command {
    let binary = env::current_exe().expect("the test binary has a path");
    let Some(emulator) = env::var_os("NEARFORK_TEST_EMULATOR") else { return Command::new(binary) };
    let mut command = Command::new(emulator);
    command.arg(binary);
    command
}

/// How a process ended and all that it printed.
pub fn transcript(output: &Output) -> String {
    format!(
        "{}\n{}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    )
}
