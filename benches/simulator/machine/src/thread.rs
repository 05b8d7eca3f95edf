//! Modelled threads, and their thread-locals.

use crate::sync::{Condvar, Mutex};
use crate::{Cause, in_turn, kernel, with};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::Duration;

pub struct Builder(());

pub struct JoinHandle<T>(Arc<(Mutex<Option<T>>, Condvar)>);

impl Builder {
    #[allow(clippy::new_without_default, reason = "std's has none")]
    pub fn new() -> Self {
        Self(())
    }

    /// Every thread has the same.
    pub fn stack_size(self, _: usize) -> Self {
        self
    }

    pub fn spawn<T: 'static>(
        self,
        main: impl FnOnce() -> T + Send + 'static,
    ) -> std::io::Result<JoinHandle<T>> {
        Ok(spawn(main))
    }
}

pub fn spawn<T: 'static>(main: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let end = Arc::new((Mutex::new(None), Condvar::default()));
    let handle = JoinHandle(Arc::clone(&end));
    let main = Box::new(move || {
        let result = main();
        drop_locals();
        *end.0.lock().expect("no lock is poisoned") = Some(result);
        end.1.notify_all();
    });
    in_turn(|it| it.spawn(main));
    handle
}

impl<T> JoinHandle<T> {
    pub fn is_finished(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// A panic in any thread ends the whole run, so this does not fail.
    pub fn join(self) -> std::thread::Result<T> {
        let mut result = self.0.0.lock().expect("no lock is poisoned");
        loop {
            match result.take() {
                Some(result) => return Ok(result),
                None => result = self.0.1.wait(result).expect("no lock is poisoned"),
            }
        }
    }
}

pub fn yield_now() {
    if in_turn(|it| (it.spend(Cause::System, it.costs.call), it.give_way()).1) {
        kernel::suspend();
    }
}

pub fn sleep(time: Duration) {
    in_turn(|it| it.sleep(0, Some(time.as_nanos() as f64)));
    kernel::suspend();
}

/// A number that no other thread has.
pub fn id() -> usize {
    with(|it| it.id())
}

/// Whether that thread is asleep, and if so whether on a lock or a condition.
pub fn waits_on_a_lock(thread: usize) -> Option<bool> {
    with(|it| it.futex_of(thread).map(|word| word != 0))
}

enum Local {
    Unmade,
    Live(Box<dyn Any>),
    Dropped,
}

std::thread_local! {
    /// By thread, then by key. Those of threads that never end are never dropped.
    static LOCALS: ManuallyDrop<RefCell<Vec<Vec<Local>>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static KEYS: Cell<usize> = const { Cell::new(0) };
}

fn with_local<R>(key: usize, f: impl FnOnce(&mut Local) -> R) -> R {
    // Inside the kernel, so that these tables are not charged for.
    with(|it| {
        LOCALS.with(|all| {
            let all = &mut *all.borrow_mut();
            all.resize_with(all.len().max(it.id() + 1), Vec::new);
            let own = &mut all[it.id()];
            own.resize_with(own.len().max(key + 1), || Local::Unmade);
            f(&mut own[key])
        })
    })
}

/// Drops those that have a destructor, newest key first. The rest stay usable, as std's do.
fn drop_locals() {
    for key in (0..KEYS.get()).rev().filter(|key| key % 2 == 1) {
        drop(with_local(key, |local| std::mem::replace(local, Local::Dropped)));
    }
}

pub struct LocalKey<T> {
    make: fn() -> T,
    /// Odd if the type has a destructor.
    key: std::sync::OnceLock<usize>,
}

/// The thread is ending, and has dropped the value.
#[derive(Debug)]
pub struct AccessError;

impl<T: 'static> LocalKey<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { make, key: std::sync::OnceLock::new() }
    }

    pub fn try_with<R>(&self, f: impl FnOnce(&T) -> R) -> Result<R, AccessError> {
        let new_key = || KEYS.replace(KEYS.get() + 2) + usize::from(std::mem::needs_drop::<T>());
        let key = *self.key.get_or_init(new_key);
        loop {
            let found = with_local(key, |local| match local {
                Local::Unmade => Ok(None),
                Local::Live(value) => Ok(value.downcast_ref::<T>().map(std::ptr::from_ref)),
                Local::Dropped => Err(AccessError),
            });
            if let Some(value) = found? {
                // SAFETY: the box is dropped only after the thread's main function has returned, and
                // not while a call of this is under way.
                return Ok(f(unsafe { &*value }));
            }
            let value = Box::new((self.make)());
            with_local(key, |local| *local = Local::Live(value));
        }
    }

    pub fn with<R>(&self, f: impl FnOnce(&T) -> R) -> R {
        self.try_with(f).expect("the thread-local is live")
    }
}

impl<T: Copy + 'static> LocalKey<Cell<T>> {
    pub fn get(&self) -> T {
        self.with(Cell::get)
    }

    pub fn set(&self, value: T) {
        self.with(|cell| cell.set(value));
    }
}

#[macro_export]
macro_rules! thread_local {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr);* $(;)?) => {$(
        static $name: $crate::thread::LocalKey<$type> = $crate::thread::LocalKey::new(|| $value);
    )*};
}
