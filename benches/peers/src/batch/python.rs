//! A contender in Python.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

const ADVICE: &str = "the script failed: set PYTHON to a Python that has NumPy and PyTorch";

/// A process that holds its data, and sleeps between its turns.
pub struct Python(Child);

impl Python {
    pub fn start(script: &str, arguments: &[usize]) -> Self {
        let python = Command::new(env::var_os("PYTHON").unwrap_or_else(|| "python3".into()))
            .args(["-c", script])
            .args(arguments.iter().map(usize::to_string))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut python = Self(python.expect("cannot start Python: set PYTHON"));
        python.turn();
        python
    }

    /// Has the script run an epoch, and returns the numbers that it prints.
    pub fn turn(&mut self) -> Vec<f64> {
        writeln!(self.0.stdin.as_ref().unwrap()).expect(ADVICE);
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line.trim().split(' ').map(|number| number.parse().expect(ADVICE)).collect()
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // Waiting closes the script's input, which ends it.
        _ = self.0.wait();
    }
}
