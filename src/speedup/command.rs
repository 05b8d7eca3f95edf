//! Running another program with a thread count.

use super::{SpeedupError, Timer, error::cannot_start};
use std::collections::VecDeque;
use std::io::{self, PipeWriter, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::{thread, time::Duration};

const VARIABLES: [&str; 3] = ["RAYON_NUM_THREADS", "NEARFORK_NUM_THREADS", "OMP_NUM_THREADS"];

const KEPT_BYTES: usize = 4096;
const KEPT_LINES: usize = 10;

/// How long a failed command's output may take to end. What it left running can keep the pipe open.
const PATIENCE: Duration = Duration::from_secs(1);

/// Runs `line` once, under the timer.
pub(super) fn run(
    line: &str,
    curve: &str,
    threads: usize,
    timer: Timer<'_>,
) -> Result<(), SpeedupError> {
    let (count, tail) = (threads.to_string(), Tail::default());
    let line = line.replace("{threads}", &count);
    let mut start = || {
        let (pipe, ended) = tail.follow()?;
        let mut shell = shell(&line);
        shell.envs(VARIABLES.map(|name| (name, &count)));
        shell.stdin(Stdio::null()).stdout(pipe.try_clone()?).stderr(pipe);
        let mut status = None;
        timer(&mut || status = Some(shell.status()));
        io::Result::Ok((status.expect("the timer ran the command")?, ended))
    };
    let (status, ended) = start().map_err(|cause| cannot_start(curve, threads, cause.into()))?;
    if status.success() {
        return Ok(());
    }
    _ = ended.recv_timeout(PATIENCE);
    Err(SpeedupError::CommandFailed { command: line, status, output: tail.last_lines() })
}

#[cfg(not(windows))]
fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "--", line]);
    shell
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/S /C \"{line}\""));
    shell
}

/// The last bytes of an output.
#[derive(Clone, Default)]
struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Tail {
    /// Returns a pipe to write to, and a channel that closes once all of it has been read.
    fn follow(&self) -> io::Result<(PipeWriter, mpsc::Receiver<()>)> {
        let ((mut reader, writer), (reading, ended)) = (io::pipe()?, mpsc::channel());
        let mut tail = self.clone();
        thread::Builder::new().spawn(move || drop((io::copy(&mut reader, &mut tail), reading)))?;
        Ok((writer, ended))
    }

    fn last_lines(&self) -> String {
        let mut bytes = self.0.lock().expect("nothing panics under it");
        let text = String::from_utf8_lossy(bytes.make_contiguous());
        let lines = Vec::from_iter(text.trim_end().lines());
        lines[lines.len().saturating_sub(KEPT_LINES)..].join("\n")
    }
}

impl Write for Tail {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.0.lock().expect("nothing panics under it");
        bytes.extend(more);
        let excess = bytes.len().saturating_sub(KEPT_BYTES);
        bytes.drain(..excess);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
