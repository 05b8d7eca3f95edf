//! Turns a hang into a test failure.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Far more than any test needs, even on a loaded machine. Emulators and sanitizers are many
/// times slower.
const PATIENCE: Duration =
    Duration::from_secs(if cfg!(any(nearfork_emulated, nearfork_sanitized)) { 600 } else { 10 });

/// Runs `body` on a fresh thread, and panics if it panics or never ends.
pub fn watchdog<R: Send + 'static>(body: impl FnOnce() -> R + Send + 'static) -> R {
    let (alive, ended) = mpsc::channel::<()>();
    let runner = thread::spawn(move || {
        let _alive = alive;
        body()
    });
    if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
        panic!("hung: still running after {PATIENCE:?}");
    }
    runner.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// Blocks in the OS until `condition` holds. Call it under a [`watchdog`].
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_micros(100));
    }
}
