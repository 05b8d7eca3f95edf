//! The callers and spare threads of a pool.

use super::member::Member;
use super::sync::{Arc, AtomicUsize, Mutex, Relaxed};

/// A set that is copied on write. Thieves keep a copy, and lock only after a change.
#[derive(Default)]
pub(super) struct Guests {
    list: Mutex<Arc<[Arc<Member>]>>,
    /// Raised by each change. The fences of `wake` order it, as they do a status.
    version: AtomicUsize,
}

/// One thread's copy of the set.
#[derive(Default)]
pub(super) struct GuestList(usize, Arc<[Arc<Member>]>);

impl Guests {
    pub(super) fn add(&self, member: &Arc<Member>) {
        self.update(|list| list.iter().chain([member]).cloned().collect());
    }

    pub(super) fn remove(&self, member: &Arc<Member>) {
        self.update(|list| list.iter().filter(|it| !Arc::ptr_eq(it, member)).cloned().collect());
    }

    fn update(&self, change: impl FnOnce(&[Arc<Member>]) -> Arc<[Arc<Member>]>) {
        let mut list = self.list.lock();
        *list = change(&list);
        self.version.fetch_add(1, Relaxed);
    }

    pub(super) fn with<R>(&self, read: impl FnOnce(&[Arc<Member>]) -> R) -> R {
        self.with_copy(&mut GuestList::default(), read)
    }

    pub(super) fn with_copy<R>(
        &self,
        copy: &mut GuestList,
        read: impl FnOnce(&[Arc<Member>]) -> R,
    ) -> R {
        let version = self.version.load(Relaxed);
        if version != copy.0 {
            let list = self.list.lock();
            *copy = GuestList(self.version.load(Relaxed), Arc::clone(&list));
        }
        read(&copy.1)
    }
}
