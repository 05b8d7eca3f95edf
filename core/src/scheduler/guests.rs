//! The callers and spare threads of a pool: a set that thieves read without a lock.

use super::member::Member;
use super::sync::{Arc, Mutex};

type List = Vec<Arc<Member>>;

impl Guests {
    pub(super) fn add(&self, member: &Arc<Member>) {
        self.update(|list| list.push(Arc::clone(member)));
    }

    pub(super) fn remove(&self, member: &Arc<Member>) {
        self.update(|list| list.retain(|other| !Arc::ptr_eq(other, member)));
    }
}

#[cfg(not(nearfork_loom))]
pub(super) use copy_on_write::Guests;
#[cfg(all(unix, not(any(miri, nearfork_loom))))]
pub(super) use copy_on_write::collector;

#[cfg(not(nearfork_loom))]
mod copy_on_write {
    use super::super::sync::{AcqRel, Acquire, AtomicUsize, Relaxed};
    use super::{Arc, List, Member, Mutex};
    use crossbeam_epoch::{Atomic, Collector, Guard, LocalHandle, Owned};
    use std::sync::OnceLock;

    /// Our own, since the default one runs other crates' deferred code, here under our locks.
    pub(in crate::scheduler) fn collector() -> &'static Collector {
        static COLLECTOR: OnceLock<Collector> = OnceLock::new();
        COLLECTOR.get_or_init(Collector::new)
    }

    fn pin() -> Guard {
        thread_local!(static HANDLE: LocalHandle = collector().register());
        HANDLE.try_with(LocalHandle::pin).unwrap_or_else(|_| collector().register().pin())
    }

    #[derive(Default)]
    pub(in crate::scheduler) struct Guests {
        list: Atomic<List>,
        /// Spares the pools that have no guests the cost of pinning.
        len: AtomicUsize,
        writer: Mutex<()>,
    }

    impl Guests {
        pub(in crate::scheduler) fn with<R>(&self, read: impl FnOnce(&[Arc<Member>]) -> R) -> R {
            if self.len.load(Relaxed) == 0 {
                return read(&[]);
            }
            let guard = pin();
            // SAFETY: a replaced list is freed only after every guard that could see it is gone.
            // Acquire pairs with the swap in `update`.
            let list = unsafe { self.list.load(Acquire, &guard).as_ref() };
            read(list.map_or(&[], Vec::as_slice))
        }

        pub(super) fn update(&self, change: impl FnOnce(&mut List)) {
            let _writer = self.writer.lock();
            let mut list = self.with(<[_]>::to_vec);
            change(&mut list);
            self.len.store(list.len(), Relaxed);
            let guard = pin();
            let old = self.list.swap(Owned::new(list), AcqRel, &guard);
            if !old.is_null() {
                // SAFETY: the swap made `old` unreachable, and only this writer has it.
                unsafe { guard.defer_destroy(old) };
                guard.flush();
            }
        }
    }

    impl Drop for Guests {
        fn drop(&mut self) {
            // SAFETY: nobody else can reach the set, and a list in it was never retired.
            drop(unsafe { std::mem::take(&mut self.list).try_into_owned() });
        }
    }
}

/// Loom cannot see inside crossbeam-epoch, so its models copy the list under a lock.
#[cfg(nearfork_loom)]
#[derive(Default)]
pub(super) struct Guests(Mutex<List>);

#[cfg(nearfork_loom)]
impl Guests {
    pub(super) fn with<R>(&self, read: impl FnOnce(&[Arc<Member>]) -> R) -> R {
        let list = self.0.lock().clone();
        read(&list)
    }

    fn update(&self, change: impl FnOnce(&mut List)) {
        change(&mut self.0.lock());
    }
}
