//! Kernels that refuse the process-wide barrier, make it slow, or have a great many CPUs. A seccomp
//! filter in a child process plays each of them.

use crate::linux::{confine_to_one_cpu, refuse_membarrier};
use crate::on_nearfork::programs::harness::*;
use crate::support::child::Child;
use libc::*;
use std::mem::{self, offset_of};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{io, ptr, thread};

/// Forks enough, and rests enough, that a pool would start to use the barrier.
fn fork_a_lot() {
    for _ in 0..4 {
        assert_eq!(nearfork::kernels::fib(25).unwrap(), 75_025);
        thread::sleep(Duration::from_millis(15));
    }
}

/// Calls `first` beneath several forks, and blocks until another thread has run all their arms.
fn block_above_arms(first: impl FnOnce() + Send) {
    let ran = Counter::default();
    let block = || {
        first();
        ran.wait_for(3);
    };
    let inner = || nearfork::join(block, || ran.add());
    nearfork::join(|| nearfork::join(inner, || ran.add()), || ran.add());
}

fn with_each_kind_of_pool(program: fn()) {
    let child = child(move |size| match std::env::var_os("BUILT") {
        Some(_) => pool_of(size).install(program),
        None => program(),
    });
    with_sizes(&child, &[2]);
    with_sizes(&child.env("BUILT", 1), &[3]);
}

#[test]
fn no_arm_is_stranded_by_a_filter_added_between_calls() {
    with_each_kind_of_pool(|| {
        fork_a_lot();
        refuse_membarrier();
        (0..5).for_each(|_| block_above_arms(|| ()));
    });
}

#[test]
fn no_arm_is_stranded_by_a_filter_added_while_it_is_pending() {
    with_each_kind_of_pool(|| {
        fork_a_lot();
        in_a_job(|| {
            // No thief may look before the filter is in place.
            let others = occupy(nearfork::current_num_threads() - 1, || ());
            block_above_arms(|| {
                refuse_membarrier();
                drop(others);
            });
        });
    });
}

/// Gives `verdict` to each `call` whose argument at `position` is below `bound`, on every thread.
fn filter(call: c_long, position: usize, bound: u32, verdict: u32) {
    let step = |code: u32, jt, jf, k| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, 0, 0, offset as u32);
    let mut steps = [
        load(offset_of!(seccomp_data, nr)),
        step(BPF_JMP | BPF_JEQ | BPF_K, 0, 3, call as u32),
        load(offset_of!(seccomp_data, args) + 8 * position),
        step(BPF_JMP | BPF_JGE | BPF_K, 1, 0, bound),
        step(BPF_RET | BPF_K, 0, 0, verdict),
        step(BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW),
    ];
    let program = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the one pointer is to a program that outlives the call, which copies it.
    let installed = unsafe {
        prctl(PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64) == 0
            && syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program)
                == 0
    };
    assert!(installed, "{}", io::Error::last_os_error());
}

#[test]
fn a_filter_that_kills_for_a_change_of_mask_is_never_set_off() {
    with_each_kind_of_pool(|| {
        filter(SYS_sched_setaffinity, 1, u32::MAX, SECCOMP_RET_KILL_PROCESS);
        fork_a_lot();
        (0..5).for_each(|_| block_above_arms(|| ()));
        // A spare takes the place of each thread that blocks.
        let (arrived, all) = (Counter::default(), nearfork::current_num_threads() + 2);
        let meet = || nearfork::blocking(|| (arrived.add(), arrived.wait_for(all)));
        nearfork::scope(|scope| (0..all).for_each(|_| scope.spawn(|_| _ = meet())));
    });
}

#[test]
fn callers_that_queue_for_slots_do_not_set_off_such_a_filter() {
    let child = child(|_| {
        filter(SYS_sched_setaffinity, 1, u32::MAX, SECCOMP_RET_KILL_PROCESS);
        from_callers(5, || (0..200).for_each(|_| in_a_job(|| _ = nearfork::kernels::fib(16))));
    });
    with_sizes(&child, &[2]);
}

static SLOW_BARRIERS: AtomicUsize = AtomicUsize::new(0);

/// Makes every `membarrier` take 5 ms longer, as one that waits for an RCU grace period does.
fn slow_down_membarrier() {
    /// As the third argument, which the kernel ignores here, it lets a call through the filter.
    const UNFILTERED: u32 = 1;

    extern "C" fn on_trap(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
        SLOW_BARRIERS.fetch_add(1, Relaxed);
        thread::sleep(Duration::from_millis(5));
        // SAFETY: the kernel passes this thread's saved registers, and `membarrier` takes integers.
        unsafe {
            let registers = &mut (*context.cast::<ucontext_t>()).uc_mcontext.gregs;
            let result = syscall(SYS_membarrier, registers[REG_RDI as usize], 0, UNFILTERED);
            registers[REG_RAX as usize] =
                if result < 0 { -*__errno_location() as _ } else { result };
        }
    }

    // SAFETY: all zeroes is an empty action, and the handler has the type that its flag asks for.
    unsafe {
        let mut action: sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_trap as *const () as usize, SA_SIGINFO);
        assert_eq!(sigaction(SIGSYS, &action, ptr::null_mut()), 0);
    }
    filter(SYS_membarrier, 2, UNFILTERED, SECCOMP_RET_TRAP);
}

fn assert_few_slow_barriers() {
    const STEALS: usize = 100;
    for _ in 0..STEALS {
        in_a_job(|| {
            // A thief that comes late finds the arms hidden, and their owner unable to answer.
            let others = occupy(nearfork::current_num_threads() - 1, || ());
            block_above_arms(|| drop(others));
        });
    }
    let barriers = SLOW_BARRIERS.load(Relaxed);
    assert!(barriers <= STEALS / 4, "{barriers} slow barriers for {STEALS} steals");
}

#[test]
fn a_barrier_that_is_slow_from_the_start_is_given_up() {
    let child = Child::running(|| {
        slow_down_membarrier();
        fork_a_lot();
        assert_few_slow_barriers();
    });
    with_sizes(&child, &[2]);
}

#[test]
fn a_barrier_that_becomes_slow_is_given_up() {
    with_each_kind_of_pool(|| {
        fork_a_lot();
        slow_down_membarrier();
        assert_few_slow_barriers();
    });
}

#[test]
fn the_default_size_follows_the_mask_with_more_than_1024_possible_cpus() {
    let child = Child::running(|| {
        confine_to_one_cpu();
        // Such a kernel refuses a mask that has no room for all its CPUs.
        filter(SYS_sched_getaffinity, 1, 2048 / 8, SECCOMP_RET_ERRNO | EINVAL as u32);
        assert_eq!(nearfork::current_num_threads(), 1);
        assert_eq!(pool_of(0).current_num_threads(), 1);
    });
    child.succeeds();
}
