//! Why a sweep or a profile failed, or a saved report could not be read.

use super::text::one_line;
use std::{error::Error, fmt, process::ExitStatus};

pub(super) type Cause = Box<dyn Error + Send + Sync>;

/// Why a sweep or a profile gave no result, or a saved report could not be read.
///
/// # Examples
///
/// ```
/// use nearfork::speedup::{SpeedupError, Sweep};
///
/// let outcome = Sweep::strong("off by one", || 7, |n| n, |n| n + 1).run();
/// assert!(matches!(outcome, Err(SpeedupError::WrongResult { threads: 1, .. })));
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum SpeedupError {
    /// The list of thread counts was empty.
    NoThreadCounts,
    /// A count of threads or cores was zero, or above [`max_num_threads`](crate::max_num_threads).
    #[non_exhaustive]
    CountOutOfRange {
        /// The count.
        count: usize,
    },
    /// The number of rounds was zero.
    NoRounds,
    /// A parallel result disagreed with the serial one.
    #[non_exhaustive]
    WrongResult {
        /// The curve whose code gave it.
        curve: String,
        /// The threads that it ran on, or was split for.
        threads: usize,
    },
    /// Two runs of the serial code disagreed, so there is nothing to check the others against.
    UnsteadySerialResult,
    /// A pool or a contender could not be started.
    #[non_exhaustive]
    CannotStart {
        /// The curve that it was for.
        curve: String,
        /// The threads that it was to have.
        threads: usize,
        /// What went wrong.
        cause: Box<dyn Error + Send + Sync>,
    },
    /// A run of a command did not succeed, or the shell could not start it.
    #[non_exhaustive]
    CommandFailed {
        /// The command, with the thread count filled in.
        command: String,
        /// How it ended.
        status: ExitStatus,
        /// The last lines of its output and its errors.
        output: String,
    },
    /// A saved report is in a format that this release does not know.
    #[non_exhaustive]
    UnknownFormat {
        /// The version that it states.
        version: u64,
    },
    /// The text is not a saved report.
    #[non_exhaustive]
    NotAReport {
        /// What is wrong with it.
        reason: String,
    },
}

impl fmt::Display for SpeedupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoThreadCounts => write!(f, "the list of thread counts is empty"),
            Self::CountOutOfRange { count } => {
                let most = crate::max_num_threads();
                write!(f, "a count of threads or cores must be from 1 to {most}, not {count}")
            }
            Self::NoRounds => write!(f, "the number of rounds must not be zero"),
            Self::WrongResult { curve, threads } => write!(
                f,
                "the result of {curve:?} at a thread count of {threads} differs from the serial one"
            ),
            Self::UnsteadySerialResult => write!(f, "two runs of the serial code disagree"),
            Self::CannotStart { curve, threads, cause } => {
                write!(f, "cannot start {curve:?} at a thread count of {threads}: {cause}")
            }
            Self::CommandFailed { command, status, output } => {
                write!(f, "`{}` failed with {status}", one_line(command))?;
                output.lines().try_for_each(|line| write!(f, "\n  {}", one_line(line)))
            }
            Self::UnknownFormat { version } => {
                write!(f, "the report has format version {version}, which this release cannot read")
            }
            Self::NotAReport { reason } => write!(f, "not a speedup report: {reason}"),
        }
    }
}

impl Error for SpeedupError {}

pub(super) fn check_count(count: usize) -> Result<(), SpeedupError> {
    let is_in_range = (1..=crate::max_num_threads()).contains(&count);
    if is_in_range { Ok(()) } else { Err(SpeedupError::CountOutOfRange { count }) }
}

pub(super) fn cannot_start(curve: &str, threads: usize, cause: Cause) -> SpeedupError {
    SpeedupError::CannotStart { curve: curve.into(), threads, cause }
}
