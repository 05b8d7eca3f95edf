//! The pool that serves every thread that has no other.

use crate::scheduler::registry::Registry;
use crate::scheduler::shared::{Role, Settings, sizing::Sizing, sizing::caller_waits};
use crate::scheduler::sys::{
    Acquire, Arc, Finally, OnceLock, Release, const_thread_local, process, unmodelled,
};
use crate::scheduler::worker::{Context, new_pool, register, watch_for_forks};
use std::cell::Cell;
use std::rc::Rc;

static GLOBAL: OnceLock<Arc<Registry>> = OnceLock::new();

const_thread_local! {
    /// Keeps a caller in the pool between calls.
    static CALLER: Cell<Option<Rc<Context>>> = Cell::new(None);
}

/// The global pool; a default one unless `set` came first.
#[inline]
pub fn registry() -> &'static Arc<Registry> {
    let make_default = || {
        let (callers_work, is_sized) = (!caller_waits(), Sizing::default().is_chosen());
        let settings =
            Settings { start_on_demand: true, callers_work, is_sized, ..Settings::default() };
        let _ = set::<()>(|| Ok(new_pool(Sizing::default().resolve(None), settings)));
        GLOBAL.get().expect("it was just made")
    };
    GLOBAL.get().unwrap_or_else(make_default).live()
}

/// Makes the global pool. Returns `None`, without calling `make`, if there is one already.
#[cold]
pub fn set<E>(make: impl FnOnce() -> Result<Arc<Registry>, E>) -> Option<Result<(), E>> {
    // A lock that names its holder's process, so that a forked child can take it over.
    static MAKER: unmodelled::AtomicUsize = unmodelled::AtomicUsize::new(0);

    watch_for_forks();
    let this_process = process::generation() + 1;
    // Acquire pairs with the Release below.
    while MAKER.swap(this_process, Acquire) == this_process {
        std::thread::yield_now();
    }
    let _unlock = Finally(|| MAKER.store(0, Release));
    GLOBAL.get().is_none().then(|| make().map(|registry| drop(GLOBAL.set(registry))))
}

/// Calls `f` with this thread's context, as a caller of the global pool if it has no other.
#[inline]
pub fn with_context<R>(f: impl FnOnce(&Context) -> R) -> R {
    Context::with_current(|current| match current {
        Some(cx) => f(cx),
        None => caller().bind(f),
    })
}

#[inline(always)]
fn caller() -> Rc<Context> {
    let join_pool = || register(Arc::clone(registry()), Role::Caller);
    let kept = CALLER.try_with(|caller| {
        let mut kept = caller.take();
        // A forked child must not so much as drop what its parent's threads may have been changing.
        std::mem::forget(kept.take_if(|cx| !cx.registry.succession.is_of_this_process()));
        let cx = kept.unwrap_or_else(join_pool);
        caller.set(Some(Rc::clone(&cx)));
        cx
    });
    // A call from a thread-local's destructor is in the pool only while it lasts.
    kept.unwrap_or_else(|_| join_pool())
}
