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
