//! Locks that spin and sleep as std's do on Linux.

pub mod atomic;

use crate::cache::{Access, LINE};
use crate::{Cause, hint, in_turn, kernel, with};
use atomic::{AtomicU32, Ordering::Relaxed};
use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::{LockResult, TryLockError, TryLockResult};
use std::time::Duration;

/// Sleeps until a `wake`, or for that long, unless the word is not as expected.
fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let sleeps = in_turn(|it| {
        it.spend(Cause::System, it.costs.call);
        let nanos = timeout.map(|it| it.as_nanos() as f64);
        (word.0.load(Relaxed) == expected).then(|| it.sleep(word.as_ptr().addr(), nanos))
    });
    sleeps.inspect(|()| kernel::suspend());
}

fn wake(word: &AtomicU32, most: usize) {
    in_turn(|it| it.wake(word.as_ptr().addr(), most));
}

const FREE: u32 = 0;
const HELD: u32 = 1;
/// Held, and some thread may be asleep on it.
const AWAITED: u32 = 2;

/// How often a thread looks at a held lock before it sleeps.
const SPINS: usize = 100;

#[derive(Default)]
#[repr(C)]
pub struct Mutex<T> {
    word: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the word lets one thread at a time have the value.
unsafe impl<T: Send> Sync for Mutex<T> {}

pub struct MutexGuard<'a, T>(&'a Mutex<T>, &'static Location<'static>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self { word: AtomicU32::new(FREE), value: UnsafeCell::new(value) }
    }

    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        match self.word.compare_exchange(FREE, HELD, Relaxed, Relaxed) {
            Ok(_) => Ok(self.guard()),
            Err(_) => Err(TryLockError::WouldBlock),
        }
    }

    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let spin = || {
            (0..SPINS)
                .take_while(|_| self.word.load(Relaxed) == HELD)
                .for_each(|_| hint::spin_loop())
        };
        if let Ok(guard) = self.try_lock() {
            return Ok(guard);
        }
        spin();
        if let Ok(guard) = self.try_lock() {
            return Ok(guard);
        }
        while self.word.swap(AWAITED, Relaxed) != FREE {
            wait(&self.word, AWAITED, None);
            spin();
        }
        Ok(self.guard())
    }

    /// The holder is taken to write every line of the value. Those arrive together, and then as
    /// long passes again for what they point to.
    #[track_caller]
    fn guard(&self) -> MutexGuard<'_, T> {
        let (start, site) = (std::ptr::from_ref(self).addr(), Location::caller());
        with(|it| {
            let lines = start / LINE + 1..(start + size_of::<Self>()).div_ceil(LINE);
            let longest = lines.map(|line| it.request(line * LINE, Access::Write(site))).max();
            it.pass(Cause::Misses, 2 * longest.unwrap_or(0));
            it.spend(Cause::Instructions, it.costs.locked);
        });
        MutexGuard(self, site)
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this thread holds the lock.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this thread holds the lock, by this guard alone.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        let word = &self.0.word;
        // By hand, so that the line is still listed under the place that locked it.
        in_turn(|it| (it.post(word.as_ptr().addr(), Access::Write(self.1)), it.fence()));
        if word.0.swap(FREE, Relaxed) == AWAITED {
            wake(word, 1);
        }
    }
}

/// Counts notifications.
#[derive(Default)]
pub struct Condvar(AtomicU32);

impl Condvar {
    #[track_caller]
    pub fn notify_one(&self) {
        self.0.fetch_add(1, Relaxed);
        wake(&self.0, 1);
    }

    #[track_caller]
    pub fn notify_all(&self) {
        self.0.fetch_add(1, Relaxed);
        wake(&self.0, usize::MAX);
    }

    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        self.sleep(guard, None)
    }

    /// Unlike std's, it does not say whether the time ran out.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> LockResult<MutexGuard<'a, T>> {
        self.sleep(guard, Some(timeout))
    }

    #[track_caller]
    fn sleep<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Option<Duration>,
    ) -> LockResult<MutexGuard<'a, T>> {
        let (mutex, count) = (guard.0, self.0.load(Relaxed));
        drop(guard);
        wait(&self.0, count, timeout);
        mutex.lock()
    }
}
