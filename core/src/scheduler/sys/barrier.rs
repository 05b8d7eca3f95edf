//! The thief's half of the fence that a fork leaves out.

use super::sync::{OnceLock, Relaxed, SeqCst, fence, unmodelled::AtomicBool};

/// Only a hint to owners: a forced publish goes by what its owner says under the lock.
static REFUSED: AtomicBool = AtomicBool::new(false);

/// How an owner's store to its list is ordered before its load of its split point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Barrier {
    /// The thief interrupts every running thread of the process; owners pay nothing.
    Process,
    /// Both sides issue real fences.
    #[default]
    Fence,
}

impl Barrier {
    /// Chooses once for the process, before any pool has a thread.
    pub fn get() -> Self {
        static CHOSEN: OnceLock<Barrier> = OnceLock::new();
        *CHOSEN.get_or_init(|| {
            let declined = std::env::var_os("NEARFORK_BARRIER").is_some_and(|name| name == "fence");
            if !declined && system::register() { Self::Process } else { Self::Fence }
        })
    }

    /// The choice of a forked child, whose parent chose `self`.
    pub fn renewed(self) -> Self {
        if self == Self::Process && !system::register() {
            // A thread may come to this pool from a later one, which took it off real fences.
            REFUSED.store(true, Relaxed);
            return Self::Fence;
        }
        self
    }

    /// Acts as a full fence in this thread and, at some point of its program, in every owner.
    /// Returns false if the system refused, as a sandbox entered after `get` may.
    #[must_use]
    pub fn issue(self) -> bool {
        // Pairs with the fence in `Local::fence_and_load_split`, or the one that the system runs.
        fence(SeqCst);
        // A process that was restored from a checkpoint may have lost its registration.
        let issued =
            self == Self::Fence || !Self::was_refused() && (system::issue() || system::register());
        if !issued {
            REFUSED.store(true, Relaxed);
        }
        issued
    }

    /// Whether the system has stopped issuing barriers, so that owners must turn to real fences.
    pub fn was_refused() -> bool {
        REFUSED.load(Relaxed)
    }
}

#[cfg(all(target_os = "linux", not(any(miri, nearfork_loom))))]
mod system {
    const PRIVATE_EXPEDITED: libc::c_int = 1 << 3;
    const REGISTER_PRIVATE_EXPEDITED: libc::c_int = 1 << 4;

    fn membarrier(command: libc::c_int) -> bool {
        // SAFETY: membarrier(2) takes three integers and touches no memory of ours.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
    }

    pub fn register() -> bool {
        membarrier(REGISTER_PRIVATE_EXPEDITED) && issue()
    }

    pub fn issue() -> bool {
        membarrier(PRIVATE_EXPEDITED)
    }
}

#[cfg(all(windows, not(any(miri, nearfork_loom))))]
mod system {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn FlushProcessWriteBuffers();
    }

    pub fn register() -> bool {
        true
    }

    pub fn issue() -> bool {
        FlushProcessWriteBuffers();
        true
    }
}

#[cfg(any(not(any(target_os = "linux", windows)), miri, nearfork_loom))]
mod system {
    pub fn register() -> bool {
        false
    }

    /// Under loom, owners run the fence themselves.
    pub fn issue() -> bool {
        cfg!(nearfork_loom)
    }
}
