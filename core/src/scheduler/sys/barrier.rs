//! The process-wide barrier, which a thief issues so that forks need no fence of their own.
//!
//! At first, owners and thieves both use ordinary fences. The process turns to the system's barrier
//! once it has registered for it, and turns back for good if the barrier is refused or slow. Each
//! deque's owner follows when it next takes the slow path.

use super::clock::exact_nanos;
use super::process::fork_safe;
use super::sync::{MODELLED, Relaxed, SeqCst, fence, unmodelled::AtomicUsize};
use crate::environment::setting;
use crate::scheduler::tuning::{FENCED_FORKS, SLOW_BARRIER, SLOW_BARRIERS};
use crate::topology::os;

const UNREGISTERED: usize = 0;
const REGISTERING: usize = 1;
const READY: usize = 2;
const GIVEN_UP: usize = 3;

/// Which of the stages above the process is in. It only advises owners: a thief that forces a
/// publish uses the barrier that the owner recorded under its lock.
static STAGE: AtomicUsize = AtomicUsize::new(UNREGISTERED);

/// How an owner's store to its list is ordered before its load of its split point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    /// The thief interrupts every running thread of the process; owners pay nothing.
    Process,
    /// Both sides issue real fences.
    Fence,
}

#[cfg(nearfork_loom)]
std::thread_local! {
    /// All threads of a model are one thread of the system.
    pub static MODEL_BARRIER: std::cell::Cell<Barrier> = const { std::cell::Cell::new(Barrier::Process) };
}

fn advance(from: usize, to: usize) -> bool {
    STAGE.compare_exchange(from, to, Relaxed, Relaxed).is_ok()
}

fn register() {
    let is_quick = || (0..SLOW_BARRIERS).any(|_| issue_timed() == (true, false));
    advance(REGISTERING, if system::register() && is_quick() { READY } else { GIVEN_UP });
}

/// Returns whether the system issued a barrier, and whether it was slow to answer.
fn issue_timed() -> (bool, bool) {
    let start = exact_nanos();
    // A process that was restored from a checkpoint may have lost its registration.
    let issued = system::issue() || system::register() && system::issue();
    (issued, exact_nanos() - start >= SLOW_BARRIER)
}

impl Barrier {
    /// The one that owners should use.
    #[inline]
    #[allow(unreachable_code)]
    pub fn current() -> Self {
        #[cfg(nearfork_loom)]
        return MODEL_BARRIER.get();
        if STAGE.load(Relaxed) == READY { Self::Process } else { Self::Fence }
    }

    /// Whether the user has forbidden the system's barrier, or it was refused or slow.
    pub fn is_given_up() -> bool {
        STAGE.load(Relaxed) == GIVEN_UP
    }

    /// Registers for the barrier if that costs nothing, or the user says so. Call it before a pool
    /// has a thread.
    pub fn prepare() {
        if matches!(STAGE.load(Relaxed), UNREGISTERED | REGISTERING) {
            let parse = |word: &str| match word {
                "fence" => Some(Self::Fence),
                _ => (word == "process").then_some(Self::Process),
            };
            let choice = setting("NEARFORK_BARRIER", "`fence` or `process`", parse);
            if choice == Some(Self::Fence) {
                STAGE.store(GIVEN_UP, Relaxed);
            } else if choice.is_some() || system::registers_at_once() {
                // The thread that was registering may have been left behind by a fork.
                advance(UNREGISTERED, REGISTERING);
                register();
            }
        }
    }

    /// Notes forks that paid for a real fence. Registering takes many milliseconds, which even the
    /// end of the process waits for, so it starts only once those fences have cost about as much.
    pub fn count_fenced_forks(forks: usize) {
        static FORKS: AtomicUsize = AtomicUsize::new(0);
        if STAGE.load(Relaxed) == UNREGISTERED
            && FORKS.fetch_add(forks, Relaxed) >= FENCED_FORKS
            && advance(UNREGISTERED, REGISTERING)
            && std::thread::Builder::new().stack_size(1 << 16).spawn(fork_safe(register)).is_err()
        {
            register();
        }
    }

    /// Acts as a full fence in this thread and, at some point of its program, in each of these
    /// threads that uses this barrier. Returns false if the system has no way to do that.
    #[must_use]
    pub fn issue(self, owners: impl Iterator<Item = usize>) -> bool {
        static SLOW_IN_A_ROW: AtomicUsize = AtomicUsize::new(0);
        // Pairs with the fence in `Local::fence_and_load_split`, or the one that the system runs.
        fence(SeqCst);
        if self == Self::Fence || MODELLED {
            return true;
        }
        let (issued, is_slow) = issue_timed();
        let slow = if is_slow { SLOW_IN_A_ROW.load(Relaxed) + 1 } else { 0 };
        SLOW_IN_A_ROW.store(slow, Relaxed);
        if !issued || slow >= SLOW_BARRIERS {
            STAGE.store(GIVEN_UP, Relaxed);
        }
        // A sandbox may come to refuse the call. A thread that was running on a CPU has been switched
        // out by the time that this one runs there, and a switch is a full fence.
        issued || os::visit_the_cpus_of(owners)
    }
}

#[cfg(all(target_os = "linux", not(any(miri, nearfork_loom, nearfork_sim))))]
mod system {
    const PRIVATE_EXPEDITED: libc::c_int = 1 << 3;
    const REGISTER_PRIVATE_EXPEDITED: libc::c_int = 1 << 4;

    fn membarrier(command: libc::c_int) -> bool {
        // SAFETY: membarrier(2) takes three integers and touches no memory of ours.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
    }

    /// The kernel waits for a grace period unless this is the process's only thread, as glibc knows.
    pub fn registers_at_once() -> bool {
        // SAFETY: the name is a C string. The symbol, if any, is a byte that is written only while
        // the process has one thread.
        unsafe {
            let flag = libc::dlsym(libc::RTLD_DEFAULT, c"__libc_single_threaded".as_ptr());
            !flag.is_null() && flag.cast::<u8>().read() != 0
        }
    }

    pub fn register() -> bool {
        membarrier(REGISTER_PRIVATE_EXPEDITED)
    }

    pub fn issue() -> bool {
        membarrier(PRIVATE_EXPEDITED)
    }
}

#[cfg(not(all(target_os = "linux", not(any(miri, nearfork_loom, nearfork_sim)))))]
mod system {
    const EXISTS: bool = cfg!(any(nearfork_sim, all(windows, not(any(miri, nearfork_loom)))));

    pub fn registers_at_once() -> bool {
        true
    }

    pub fn register() -> bool {
        EXISTS
    }

    pub fn issue() -> bool {
        #[cfg(nearfork_sim)]
        machine::barrier();
        #[cfg(all(windows, not(any(miri, nearfork_loom, nearfork_sim))))]
        {
            #[link(name = "kernel32")]
            unsafe extern "system" {
                safe fn FlushProcessWriteBuffers();
            }
            FlushProcessWriteBuffers();
        }
        EXISTS
    }
}
