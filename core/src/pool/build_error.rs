//! Why a pool of either kind could not be built.

use crate::topology::TopologyError;
use std::error::Error;
use std::{fmt, io};

/// Why a pool could not be built.
#[derive(Debug)]
pub struct ThreadPoolBuildError(pub(super) Cause);

#[derive(Debug)]
pub(super) enum Cause {
    GlobalPoolExists,
    CurrentThreadInPool,
    Setting(String),
    Placement(TopologyError),
    Spawn(io::Error),
}

impl fmt::Display for ThreadPoolBuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::GlobalPoolExists => f.write_str("the global pool has already been initialized"),
            Cause::CurrentThreadInPool => {
                f.write_str("use_current_thread: this thread already works in a pool")
            }
            Cause::Setting(fault) => f.write_str(fault),
            Cause::Placement(error) => error.fmt(f),
            Cause::Spawn(error) => write!(f, "could not start a worker thread: {error}"),
        }
    }
}

impl Error for ThreadPoolBuildError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.0 {
            Cause::Spawn(error) => Some(error),
            Cause::Placement(error) => Some(error),
            _ => None,
        }
    }
}
