//! Catching, keeping and disposing of panics.

use super::sync::Arc;
use std::any::Any;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub type Payload = Box<dyn Any + Send>;

pub type PanicHandler = Option<Arc<dyn Fn(Payload) + Send + Sync>>;

/// Runs `f` and returns its panic as a value. The panic is always resumed or reported, so
/// asserting unwind safety hides nothing.
#[inline(always)]
pub fn catch<R>(f: impl FnOnce() -> R) -> Result<R, Payload> {
    catch_unwind(AssertUnwindSafe(f))
}

/// Drops a value that a panic has made useless. A panic in its destructor is caught and dropped
/// too.
pub fn discard<T>(value: T) {
    let mut outcome = catch(|| drop(value));
    while let Err(payload) = outcome {
        outcome = catch(|| drop(payload));
    }
}

/// The payload with which cancelled work unwinds.
pub struct Cancellation;

/// Of two panics keeps the first, unless that is a cancellation, which must not hide a real panic.
pub fn graver(first: Payload, second: Payload) -> Payload {
    let (kept, lost) = if first.is::<Cancellation>() { (second, first) } else { (first, second) };
    discard(lost);
    kept
}

/// Runs `f`, and ends the process if it unwinds: other threads may still use this one's stack.
pub fn abort_on_panic<R>(f: impl FnOnce() -> R) -> R {
    catch(f).unwrap_or_else(|_payload| abort_with("a panic has nowhere to go"))
}

#[cold]
pub fn abort_with(reason: &str) -> ! {
    // Unlike `eprintln!`, this does not panic if stderr is closed.
    _ = writeln!(std::io::stderr(), "nearfork: {reason}; aborting");
    std::process::abort()
}

/// Runs `f` and passes its panic to the handler. Without a handler the process ends.
pub fn report_panic(handler: &PanicHandler, f: impl FnOnce()) {
    if let Err(payload) = catch(f) {
        abort_on_panic(|| handle_panic(handler, payload).map(resume_unwind));
    }
}

/// Passes a panic to the handler, or hands it back if there is none.
pub fn handle_panic(handler: &PanicHandler, payload: Payload) -> Option<Payload> {
    let Some(handler) = handler else { return Some(payload) };
    abort_on_panic(|| handler(payload));
    None
}

/// Runs a closure when dropped, on return and on unwinding alike.
pub struct Finally<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Finally<F> {
    #[inline]
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Drops what a panic made useless, then lets that panic go on.
#[cold]
#[inline(never)]
pub fn lose<T>(value: T, payload: Payload) -> ! {
    discard(value);
    resume_unwind(payload)
}
