//! The external threads of a pool that may have work: its callers and its spares.

use super::Remote;
use crate::scheduler::sys::{Arc, AtomicUsize, Moment, Mutex, Relaxed, clock::SharedMoment};
use crate::scheduler::tuning::{IDLE_EXTERNALS, VISIT};
use crossbeam_utils::CachePadded;

type List = Arc<[Arc<Remote>]>;

/// A set that is copied on write. Thieves keep a copy, and lock only after a change.
#[derive(Default)]
pub struct Externals {
    list: CachePadded<Mutex<List>>,
    /// When a thread that could do without last made a copy.
    copied_at: CachePadded<SharedMoment>,
    /// Raised by each change. The fences of `idle` order it, as they do a status.
    version: AtomicUsize,
}

/// One thread's copy of the set.
#[derive(Default)]
pub struct ExternalsCopy(usize, List);

impl ExternalsCopy {
    pub(super) fn threads(&self) -> &[Arc<Remote>] {
        &self.1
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

    /// As `read`, but it leaves the copy as it is if other threads want the lock too.
    pub fn read_lazily<'a>(&self, copy: &'a mut ExternalsCopy) -> &'a [Arc<Remote>] {
        if self.version.load(Relaxed) != copy.0
            && self.copied_at.advance(Moment::now(), VISIT)
            && let Some(list) = self.list.try_lock()
        {
            *copy = ExternalsCopy(self.version.load(Relaxed), Arc::clone(&list));
        }
        &copy.1
    }

    /// Brings a copy up to date, and lends it.
    pub fn read<'a>(&self, copy: &'a mut ExternalsCopy) -> &'a [Arc<Remote>] {
        if self.version.load(Relaxed) != copy.0 {
            let list = self.list.lock();
            *copy = ExternalsCopy(self.version.load(Relaxed), Arc::clone(&list));
        }
        &copy.1
    }
}
