//! The external threads of a pool that may have work: its callers and its spares.

use super::Remote;
use crate::scheduler::sys::{Arc, AtomicUsize, Moment, Mutex, Relaxed};
use crate::scheduler::tuning::IDLE_EXTERNALS;
use crossbeam_utils::CachePadded;

type List = Arc<[Arc<Remote>]>;

/// A set that is copied on write. Thieves keep a copy, and lock only after a change.
#[derive(Default)]
pub struct Externals {
    list: CachePadded<Mutex<List>>,
    /// Raised by each change. The fences of `idle` order it, as they do a status.
    version: AtomicUsize,
}

/// One thread's copy of the set.
#[derive(Default)]
pub struct ExternalsCopy {
    version: usize,
    list: List,
    /// When `read_lazily` last tried for the lock.
    tried: Moment,
}

impl ExternalsCopy {
    pub(super) fn threads(&self) -> &[Arc<Remote>] {
        &self.list
    }
}

impl Externals {
    /// Lists a thread, which holds its own lock. Threads that have no work are struck off once there
    /// are several, so that idle callers cost thieves nothing; each lists itself again when it must.
    pub fn add(&self, remote: &Arc<Remote>, cores: usize) {
        self.update(|list| {
            let idle = list.iter().filter(|it| it.status().is_empty()).count();
            let stays =
                |it: &&Arc<Remote>| idle < IDLE_EXTERNALS.max(cores) || !it.unlist_if_idle();
            list.iter().filter(stays).chain([remote]).cloned().collect()
        });
    }

    pub fn remove(&self, remote: &Arc<Remote>) {
        self.update(|list| list.iter().filter(|it| !Arc::ptr_eq(it, remote)).cloned().collect());
    }

    fn update(&self, change: impl FnOnce(&List) -> List) {
        let mut list = self.list.lock();
        *list = change(&list);
        self.version.fetch_add(1, Relaxed);
    }

    /// As `read`, but it tries for the lock only once in `gap` nanoseconds, since hundreds of threads
    /// may want it.
    pub fn read_lazily<'a>(&self, copy: &'a mut ExternalsCopy, gap: u64) -> &'a [Arc<Remote>] {
        if self.version.load(Relaxed) != copy.version && copy.tried.has_aged(gap) {
            copy.tried = Moment::now();
            self.list.try_lock().inspect(|list| self.copy(list, copy));
        }
        &copy.list
    }

    /// Brings a copy up to date, and lends it.
    pub fn read<'a>(&self, copy: &'a mut ExternalsCopy) -> &'a [Arc<Remote>] {
        if self.version.load(Relaxed) != copy.version {
            self.copy(&self.list.lock(), copy);
        }
        &copy.list
    }

    /// The list is locked.
    fn copy(&self, list: &List, copy: &mut ExternalsCopy) {
        (copy.version, copy.list) = (self.version.load(Relaxed), Arc::clone(list));
    }
}
