//! Asks Linux where threads and pages are, without going through the library.

use std::{mem, ptr};

/// The calling thread's affinity mask.
pub fn mask() -> Vec<usize> {
    // SAFETY: all zeros is an empty set, the call writes only within it, and so do the tests read.
    unsafe {
        let mut set = mem::zeroed();
        assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
        (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
    }
}

/// The node on which the calling thread is running.
pub fn current_node() -> usize {
    let (mut node, unused) = (0_u32, ptr::null_mut::<u32>());
    // SAFETY: the call writes one `u32` to each pointer that is not null.
    assert_eq!(unsafe { libc::syscall(libc::SYS_getcpu, unused, &raw mut node, unused) }, 0);
    node as usize
}

/// The node that holds the page where `value` starts.
pub fn node_holding<T>(value: &T) -> usize {
    let (page, mut node, stay) = (ptr::from_ref(value), -1_i32, ptr::null::<i32>());
    // SAFETY: given no target nodes, the call reads one address and writes one status.
    let result = unsafe {
        libc::syscall(libc::SYS_move_pages, 0, 1_usize, &raw const page, stay, &raw mut node, 0)
    };
    assert_eq!(result, 0);
    node.try_into().expect("the page is in memory")
}

/// Binds the memory of this thread, and of those it starts, to the nodes whose bits are set.
pub fn bind_memory(nodes: libc::c_ulong) {
    const MPOL_BIND: libc::c_long = 2;
    let bits = libc::c_ulong::BITS as usize;
    // SAFETY: the call reads at most that many bits.
    let result =
        unsafe { libc::syscall(libc::SYS_set_mempolicy, MPOL_BIND, &raw const nodes, bits) };
    assert_eq!(result, 0);
}

/// Makes this thread's reads of an affinity mask fail unless they have room for 2,048 CPUs, as on
/// a kernel with that many possible ones.
#[cfg(target_arch = "x86_64")]
pub fn widen_masks() {
    use libc::*;

    let step = |code: u32, jt, jf, k| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, 0, 0, offset as u32);
    let mut filter = [
        load(mem::offset_of!(seccomp_data, nr)),
        step(BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_sched_getaffinity as u32),
        load(mem::offset_of!(seccomp_data, args) + size_of::<u64>()),
        step(BPF_JMP | BPF_JGE | BPF_K, 1, 0, 2048 / 8),
        step(BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EINVAL as u32),
        step(BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW),
    ];
    let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the one pointer is to a program that outlives the call, which copies it.
    unsafe {
        assert_eq!(prctl(PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64), 0);
        assert_eq!(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program), 0);
    }
}
