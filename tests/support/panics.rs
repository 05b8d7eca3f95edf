//! Deliberate panics that print nothing and can be told from a failed assertion.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Panics with `payload`, without calling the panic hook.
pub fn throw(payload: impl Any + Send) -> ! {
    resume_unwind(Box::new(payload))
}

/// Catches a panic whose payload is a `P`; any other goes on unwinding.
pub fn catch<P: Any, R>(body: impl FnOnce() -> R) -> Result<R, P> {
    catch_unwind(AssertUnwindSafe(body)).map_err(|payload| match payload.downcast() {
        Ok(expected) => *expected,
        Err(other) => resume_unwind(other),
    })
}

/// The payload of the panic that `body` must end in.
#[track_caller]
pub fn thrown_by<P: Any, R>(body: impl FnOnce() -> R) -> P {
    catch(body).err().expect("the call should have panicked")
}

/// The message of the panic that `body` must end in.
#[track_caller]
pub fn panic_message<R>(body: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(body)).err().expect("the call should panic");
    let fixed = payload.downcast_ref::<&str>().map(|message| message.to_string());
    fixed.unwrap_or_else(|| *payload.downcast().unwrap())
}
