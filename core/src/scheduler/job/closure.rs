//! A queued closure. Small ones are stored inline, because allocating on one thread and freeing on
//! another costs more than the rest of a spawn.

use std::mem::MaybeUninit;

type Storage = MaybeUninit<[usize; 5]>;

/// A closure that runs once. Dropping it unrun leaks the closure.
pub struct Job {
    call: unsafe fn(*mut Storage),
    storage: Storage,
    pub(super) label: Label,
    /// When it was queued: by the exact clock where `max_wait` applies, and otherwise by the injector's count, or 0.
    pub arrival: u64,
}

/// Identifies a queued job, so that a thread that joins its `Task` can find it in the queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

impl Label {
    pub const NONE: Self = Self(0);

    /// The label of a job that keeps `state` alive.
    pub fn of<T>(state: &T) -> Self {
        Self(std::ptr::from_ref(state).addr())
    }
}

impl Job {
    pub fn new(label: Label, f: impl FnOnce() + Send + 'static) -> Self {
        // SAFETY: `f` borrows nothing.
        Self { label, ..unsafe { Self::borrowing(f) } }
    }

    /// # Safety
    /// All that `f` borrows must live until the job has run.
    #[inline]
    pub unsafe fn borrowing<F: FnOnce() + Send>(f: F) -> Self {
        if fits::<F>() { Self::store(f) } else { Self::store(Box::new(f)) }
    }

    #[inline]
    fn store<F: FnOnce() + Send>(f: F) -> Self {
        unsafe fn call<F: FnOnce()>(storage: *mut Storage) {
            // SAFETY: `store` wrote an `F` there, and `run` consumes the job, so it is read once.
            let f = unsafe { storage.cast::<F>().read() };
            f();
        }

        assert!(fits::<F>());
        let mut storage = Storage::uninit();
        // SAFETY: the storage is large and aligned enough, as asserted. `F` is Send, so the job is.
        unsafe { storage.as_mut_ptr().cast::<F>().write(f) };
        Self { call: call::<F>, storage, label: Label::NONE, arrival: 0 }
    }

    #[inline]
    pub fn arrived_at(self, arrival: u64) -> Self {
        Self { arrival, ..self }
    }

    #[inline(always)]
    pub fn run(mut self) {
        // SAFETY: `call` was made for the type in `storage`, whose borrows are live by the
        // contract of `borrowing`.
        unsafe { (self.call)(&raw mut self.storage) }
    }
}

const fn fits<F>() -> bool {
    size_of::<F>() <= size_of::<Storage>() && align_of::<F>() <= align_of::<Storage>()
}
