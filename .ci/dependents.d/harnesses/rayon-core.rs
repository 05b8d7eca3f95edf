//! Mounts rayon-core's unit tests on the stand-in, in modules named as they expect.

use rayon_core::*;

#[path = "../src/test.rs"]
mod test;

#[path = "../src/broadcast"]
mod broadcast {
    mod test;
}

#[path = "../src/join"]
mod join {
    use crate::unwind;
    use rayon_core::*;
    mod test;
}

#[path = "../src/scope"]
mod scope {
    mod test;
}

#[path = "../src/spawn"]
mod spawn {
    use rayon_core::*;
    mod test;
}

#[path = "../src/thread_pool"]
mod thread_pool {
    mod test;
}

// Two private helpers that the tests call, in terms of the public API.

mod unwind {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    pub fn halt_unwinding<R>(body: impl FnOnce() -> R) -> std::thread::Result<R> {
        catch_unwind(AssertUnwindSafe(body))
    }
}

mod registry {
    pub fn in_worker(body: impl FnOnce((), ()) + Send) {
        rayon_core::scope(|_| body((), ()));
    }
}
