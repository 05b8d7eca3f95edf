//! Jobs from threads that have no queues in a pool.

use crate::scheduler::job::Queues;
use crate::scheduler::sys::{AtomicBool, Mutex, Relaxed, store_if_changed};

#[derive(Default)]
pub struct Injector {
    queues: Mutex<Queues>,
    occupied: AtomicBool,
}

impl Injector {
    /// Exact only after one of the fences of `idle`, like a status.
    pub fn is_occupied(&self) -> bool {
        self.occupied.load(Relaxed)
    }

    pub fn with<R>(&self, f: impl FnOnce(&mut Queues) -> R) -> R {
        let mut queues = self.queues.lock();
        let result = f(&mut queues);
        store_if_changed!(self.occupied, !queues.is_empty());
        result
    }
}
