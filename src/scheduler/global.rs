//! The pool that serves every thread that has no other.

use super::layout;
use super::registry::{MAX_THREADS, Registry, Settings};
use super::sync::{Arc, unpoisoned};
use crate::topology::Topology;
use std::sync::{Mutex, OnceLock};

static GLOBAL: OnceLock<Arc<Registry>> = OnceLock::new();

/// Held while the global pool is made, so that a failed attempt leaves room for another.
static MAKING: Mutex<()> = Mutex::new(());

/// The global pool; a default one unless `set` came first.
#[inline]
pub(crate) fn registry() -> &'static Arc<Registry> {
    GLOBAL.get().unwrap_or_else(|| {
        let _making = unpoisoned(MAKING.lock());
        GLOBAL.get_or_init(|| {
            let settings = Settings { start_on_demand: true, ..Settings::default() };
            Registry::new(default_num_threads(None), settings)
        })
    })
}

/// Makes the global pool. Returns `None`, without calling `make`, if there is one already.
pub(crate) fn set<E>(make: impl FnOnce() -> Result<Arc<Registry>, E>) -> Option<Result<(), E>> {
    let _making = unpoisoned(MAKING.lock());
    GLOBAL.get().is_none().then(|| make().map(|registry| drop(GLOBAL.set(registry))))
}

/// The size of a pool that was given none.
pub(crate) fn default_num_threads(topology: Option<&Topology>) -> usize {
    let from_environment = ["NEARFORK_NUM_THREADS", "RAYON_NUM_THREADS"]
        .into_iter()
        .find_map(|name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?)))
        .and_then(|(name, value)| parse_count(name, &value.to_string_lossy()));
    let usable_cpus = || topology.map_or_else(usable_cpus, Topology::parallelism);
    from_environment.filter(|&count| count > 0).unwrap_or_else(usable_cpus).min(MAX_THREADS)
}

/// std's count is the quicker to get. But it sees only this thread's mask, and no mask at all past
/// 1,024 CPUs.
fn usable_cpus() -> usize {
    match std::thread::available_parallelism().map_or(1, usize::from) {
        count if count <= 1024 && !layout::current_thread_is_bound() => count,
        _ => Topology::current().parallelism(),
    }
}

fn parse_count(name: &str, value: &str) -> Option<usize> {
    match value.trim().parse::<usize>() {
        Ok(count) => Some(count),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Some(usize::MAX),
        Err(_) => {
            static WARNED: std::sync::Once = std::sync::Once::new();
            WARNED.call_once(|| {
                use std::io::Write;
                // Unlike `eprintln!`, this does not panic if stderr is closed.
                let _ = writeln!(
                    std::io::stderr(),
                    "nearfork: {name}={value:?} is not a thread count; using the default"
                );
            });
            None
        }
    }
}
