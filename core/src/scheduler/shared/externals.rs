//! The external threads of a pool: its callers and its spares.

use super::Remote;
use crate::scheduler::sys::{Arc, AtomicUsize, Mutex, Relaxed};

type List = Arc<[Arc<Remote>]>;

/// A set that is copied on write. Thieves keep a copy, and lock only after a change.
#[derive(Default)]
pub struct Externals {
    list: Mutex<List>,
    /// Raised by each change. The fences of `idle` order it, as they do a status.
    version: AtomicUsize,
}

/// One thread's copy of the set.
#[derive(Default)]
pub struct ExternalsCopy(usize, List);

impl Externals {
    pub fn add(&self, remote: &Arc<Remote>) {
        self.update(|list| list.iter().chain([remote]).cloned().collect());
    }

    pub fn remove(&self, remote: &Arc<Remote>) {
        self.update(|list| list.iter().filter(|it| !Arc::ptr_eq(it, remote)).cloned().collect());
    }

    fn update(&self, change: impl FnOnce(&List) -> List) {
        let mut list = self.list.lock();
        *list = change(&list);
        self.version.fetch_add(1, Relaxed);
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
