//! The pool that serves every thread that has no other.

use super::process;
use super::registry::{Registry, Settings};
use super::sizing::Sizing;
use super::sync::{Acquire, Arc, Release};
use super::unwind::Finally;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

static GLOBAL: OnceLock<Arc<Registry>> = OnceLock::new();

/// The global pool; a default one unless `set` came first.
#[inline]
pub(crate) fn registry() -> &'static Arc<Registry> {
    let make_default = || {
        let settings = Settings { start_on_demand: true, ..Settings::default() };
        let _ = set::<()>(|| Ok(Registry::new(Sizing::default().resolve(None), settings)));
        GLOBAL.get().expect("it was just made")
    };
    GLOBAL.get().unwrap_or_else(make_default).live()
}

/// Makes the global pool. Returns `None`, without calling `make`, if there is one already.
#[cold]
pub(crate) fn set<E>(make: impl FnOnce() -> Result<Arc<Registry>, E>) -> Option<Result<(), E>> {
    // A lock that names its holder's process, so that a forked child can take it over.
    static MAKER: AtomicUsize = AtomicUsize::new(0);

    process::watch_for_forks();
    let this_process = process::generation() + 1;
    // Acquire pairs with the Release below.
    while MAKER.swap(this_process, Acquire) == this_process {
        std::thread::yield_now();
    }
    let _unlock = Finally(|| MAKER.store(0, Release));
    GLOBAL.get().is_none().then(|| make().map(|registry| drop(GLOBAL.set(registry))))
}
