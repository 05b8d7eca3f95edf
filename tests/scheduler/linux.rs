//! What Linux tells of this process's threads, and limits that a child puts on itself.

use crate::support::child::Child;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, mem, thread};

/// So large that one stack dwarfs all other allocations.
const HUGE_STACK: u64 = 256 << 20;

#[derive(Debug, PartialEq)]
pub struct Activity {
    pub asleep: bool,
    pub sleeps: u64,
    pub preemptions: u64,
}

/// The activity of every thread but the calling one.
pub fn other_threads() -> BTreeMap<PathBuf, Activity> {
    let me = fs::canonicalize("/proc/thread-self").unwrap();
    let tasks = fs::read_dir(me.parent().unwrap()).unwrap();
    tasks
        .map(|task| task.unwrap().path())
        .filter(|task| *task != me)
        .filter_map(|task| activity(&task).map(|activity| (task, activity)))
        .collect()
}

/// Waits until no other thread has run for longer than the 100 ms that a pool may stay alert.
///
/// Asserts that none was alert for longer, by counting its sleeps: a poll comes every 0.8 ms, and
/// load only makes them fewer.
pub fn settle() -> BTreeMap<PathBuf, Activity> {
    const MOST_SLEEPS: u64 = 200;

    let first = other_threads();
    loop {
        let before = other_threads();
        for (id, now) in &before {
            let sleeps = now.sleeps - first.get(id).map_or(0, |then| then.sleeps);
            assert!(sleeps <= MOST_SLEEPS, "a thread with no work has woken {sleeps} times");
        }
        thread::sleep(Duration::from_millis(150));
        if before.values().all(|thread| thread.asleep) && other_threads() == before {
            return before;
        }
    }
}

/// `None` if the thread has just exited.
fn activity(task: &Path) -> Option<Activity> {
    let status = fs::read_to_string(task.join("status")).ok()?;
    let count = |name| field(&status, name).parse::<u64>().unwrap();
    Some(Activity {
        asleep: field(&status, "State:") == "S",
        sleeps: count("voluntary_ctxt_switches:"),
        preemptions: count("nonvoluntary_ctxt_switches:"),
    })
}

fn field<'a>(status: &'a str, name: &str) -> &'a str {
    let rest = status.lines().find_map(|line| line.strip_prefix(name));
    rest.unwrap().split_whitespace().next().unwrap()
}

/// A child whose `body` may call [`allow_more_threads`].
pub fn rationed_child(body: fn()) -> Child {
    // With glibc's default, each thread would also reserve address space for a heap.
    Child::running(body).env("MALLOC_ARENA_MAX", 1).env("RUST_MIN_STACK", HUGE_STACK)
}

/// Leaves address space for only `count` more [`HUGE_STACK`]s. Unlike a process limit, this binds root.
pub fn allow_more_threads(count: u64) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let used = field(&status, "VmSize:").parse::<u64>().unwrap() * 1024;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for writes.
    succeeded(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) });
    limit.rlim_cur = (used + count * HUGE_STACK + HUGE_STACK / 2) as libc::rlim_t;
    // SAFETY: `limit` is valid for reads.
    succeeded(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) });
}

/// Counts this thread's frames. The address of a local would not do: a sanitizer moves it off the stack.
#[cfg(target_env = "gnu")]
pub fn stack_depth() -> libc::c_int {
    let mut frames = vec![std::ptr::null_mut(); 4096];
    // SAFETY: `frames` is valid for as many writes as its length.
    unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as libc::c_int) }
}

/// Confines this thread, and those it starts, to the CPU it is on.
pub fn confine_to_one_cpu() {
    // SAFETY: all zeroes is the empty set, `CPU_SET` checks its index, and the size is the set's.
    succeeded(unsafe {
        let mut cpus: libc::cpu_set_t = mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cpus);
        libc::sched_setaffinity(0, size_of_val(&cpus), &cpus)
    });
}

/// Whether this process can issue an expedited `membarrier`, which it must first register for.
pub fn registered_for_membarrier() -> bool {
    let command = libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED;
    // SAFETY: the call takes no pointers and changes no memory.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Makes `membarrier` fail on every thread of this process, as a sandbox may.
#[cfg(target_arch = "x86_64")]
pub fn refuse_membarrier() {
    use libc::*;

    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, mem::offset_of!(seccomp_data, nr) as u32),
        step(BPF_JMP | BPF_JEQ | BPF_K, 1, SYS_membarrier as u32),
        step(BPF_RET | BPF_K, 0, SECCOMP_RET_ERRNO | EPERM as u32),
        step(BPF_RET | BPF_K, 0, SECCOMP_RET_ALLOW),
    ];
    let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the one pointer is to a program that outlives the call, which copies it.
    unsafe {
        succeeded(prctl(PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64));
        let all_threads = SECCOMP_FILTER_FLAG_TSYNC;
        succeeded(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, all_threads, &program) as c_int);
    }
}

#[track_caller]
fn succeeded(code: libc::c_int) {
    assert_eq!(code, 0, "{}", io::Error::last_os_error());
}

/// Adds a signal to those that the calling thread blocks.
#[allow(dead_code)]
pub fn set_blocked(signal: libc::c_int) {
    // SAFETY: a set is plain integers, and the calls touch no other memory.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, signal);
        assert_eq!(libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut()), 0);
    }
}
