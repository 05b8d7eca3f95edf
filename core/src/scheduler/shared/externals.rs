//! The external threads of a pool that may have work: its callers and its spares.

use super::Remote;
use crate::parcel::rare_vec;
use crate::scheduler::sys::{Arc, AtomicUsize, Moment, Mutex, Relaxed};
use crate::scheduler::tuning::IDLE_EXTERNALS;
use crossbeam_utils::CachePadded;

type List = Arc<Threads>;

/// Any thread may be the last to hold a list, so both its blocks have the size of a
/// [`Parcel`](crate::parcel::Parcel).
struct Threads(Vec<Arc<Remote>>, #[expect(dead_code, reason = "it only takes up room")] [u64; 45]);

#[cfg(target_pointer_width = "64")]
const _: () = assert!(crate::parcel::is_rare_in_an_arc::<Threads>());

impl Default for Threads {
    fn default() -> Self {
        Self(rare_vec(), [0; 45])
    }
}

impl Clone for Threads {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.0.extend_from_slice(&self.0);
        copy
    }
}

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
    list: Option<List>,
    /// When `read_lazily` last tried for the lock.
    tried: Moment,
}

impl ExternalsCopy {
    pub fn threads(&self) -> &[Arc<Remote>] {
        self.list.as_ref().map_or(&[], |list| &list.0)
    }
}

impl Externals {
    /// Lists a thread, which holds its own lock. Threads that have no work are struck off once there
    /// are several, so that idle callers cost thieves nothing; each lists itself again when it must.
    pub fn add(&self, remote: &Arc<Remote>, cores: usize) {
        self.update(|list| {
            let (most, is_idle) =
                (IDLE_EXTERNALS.max(cores), |it: &&Arc<Remote>| it.status().is_empty());
            if list.len() >= most && list.iter().filter(is_idle).count() >= most {
                list.retain(|it| !it.unlist_if_idle());
            }
            list.push(Arc::clone(remote));
        });
    }

    pub fn remove(&self, remote: &Arc<Remote>) {
        self.update(|list| list.retain(|it| !Arc::ptr_eq(it, remote)));
    }

    fn update(&self, change: impl FnOnce(&mut Vec<Arc<Remote>>)) {
        let mut list = self.list.lock();
        change(&mut Arc::make_mut(&mut list).0);
        self.version.fetch_add(1, Relaxed);
    }

    /// As `read`, but it tries for the lock only once in `gap` nanoseconds, since hundreds of threads
    /// may want it.
    pub fn read_lazily<'a>(&self, copy: &'a mut ExternalsCopy, gap: u64) -> &'a [Arc<Remote>] {
        if self.version.load(Relaxed) != copy.version && copy.tried.has_aged(gap) {
            copy.tried = Moment::now();
            self.list.try_lock().inspect(|list| self.copy(list, copy));
        }
        copy.threads()
    }

    /// Brings a copy up to date, and lends it.
    pub fn read<'a>(&self, copy: &'a mut ExternalsCopy) -> &'a [Arc<Remote>] {
        if self.version.load(Relaxed) != copy.version {
            self.copy(&self.list.lock(), copy);
        }
        copy.threads()
    }

    /// The list is locked.
    fn copy(&self, list: &List, copy: &mut ExternalsCopy) {
        (copy.version, copy.list) = (self.version.load(Relaxed), Some(Arc::clone(list)));
    }
}
