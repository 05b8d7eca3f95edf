//! Thread ids, and what the system says that another thread of this process is doing. A pool asks
//! for the latter only when its threads seem to have stalled.

use super::sync::{Relaxed, unmodelled::AtomicUsize};

/// What a thread is doing.
#[derive(Clone, Copy)]
pub enum Activity {
    Running,
    /// The system does not say.
    Unknown,
    /// It waits for a time, a file or a child process.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Asleep,
    /// It waits for a lock, a channel or a condition.
    Blocked,
}

/// Whether `activity` can tell a thread that runs from one that does not.
#[cfg(target_os = "linux")]
const OBSERVABLE: bool = !cfg!(any(miri, nearfork_loom, nearfork_sim));

/// A positive number that no other live thread of the process has. On Linux it is the system's id.
#[allow(unreachable_code)]
pub fn current_id() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    #[cfg(nearfork_sim)]
    return machine::thread::id() + 1;
    #[cfg(target_os = "linux")]
    if OBSERVABLE {
        // SAFETY: gettid(2) takes no arguments and cannot fail.
        return unsafe { libc::syscall(libc::SYS_gettid) } as usize;
    }
    NEXT.fetch_add(1, Relaxed)
}

#[allow(unreachable_code)]
pub fn activity(_thread: usize) -> Activity {
    #[cfg(nearfork_sim)]
    return match machine::thread::waits_on_a_lock(_thread - 1) {
        None => Activity::Running,
        Some(false) => Activity::Asleep,
        Some(true) => Activity::Blocked,
    };
    #[cfg(target_os = "linux")]
    if OBSERVABLE {
        let buffer = &mut [0; 64];
        // The state follows the thread's name, which may hold anything.
        let state = |stat: &[u8]| stat.rsplit(|&byte| byte == b')').next()?.get(1).copied();
        let call = |text: &[u8]| str::from_utf8(text).ok()?.split(' ').next()?.parse().ok();
        let Some(state) = read(_thread, "stat", buffer).and_then(state) else {
            return Activity::Unknown;
        };
        return match (state != b'R').then(|| read(_thread, "syscall", buffer).and_then(call)) {
            None => Activity::Running,
            Some(None | Some(libc::SYS_futex)) => Activity::Blocked,
            Some(Some(_)) => Activity::Asleep,
        };
    }
    Activity::Unknown
}

/// Reads the start of one of a thread's files in `/proc`. It allocates nothing, so that a parallel
/// call that needs no allocation makes none while it waits.
#[cfg(target_os = "linux")]
fn read<'a>(thread: usize, file: &str, buffer: &'a mut [u8; 64]) -> Option<&'a [u8]> {
    use std::io::{Cursor, Read, Write};

    let mut path = Cursor::new([0; 64]);
    write!(path, "/proc/self/task/{thread}/{file}").ok()?;
    let path = str::from_utf8(&path.get_ref()[..path.position() as usize]).ok()?;
    let length = std::fs::File::open(path).ok()?.read(buffer).ok()?;
    Some(&buffer[..length])
}
