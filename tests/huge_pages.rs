//! Advice about huge pages ends with the call that gave it. This has a binary to itself, and one
//! test, because its allocator keeps large buffers mapped after they are freed, as jemalloc does.

#![cfg(target_os = "linux")]

#[path = "support/panics.rs"]
#[allow(dead_code)]
mod panics;

use nearfork::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const LARGE: usize = 4 << 20;

/// Whether the allocator asks for huge pages itself, and for how many bytes it has.
static ADVISES: AtomicBool = AtomicBool::new(false);
static ADVISED: AtomicUsize = AtomicUsize::new(0);

struct Hoarder;

// SAFETY: a large block is a fresh mapping, and every other is the system allocator's.
unsafe impl GlobalAlloc for Hoarder {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (size, access) = (layout.size(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the caller's contract; the advice is about the new mapping.
        unsafe {
            if size < LARGE {
                return System.alloc(layout);
            }
            let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let block = libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0);
            if ADVISES.load(Relaxed) && libc::madvise(block, size, libc::MADV_HUGEPAGE) == 0 {
                ADVISED.fetch_add(size, Relaxed);
            }
            if block == libc::MAP_FAILED { std::ptr::null_mut() } else { block.cast() }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if layout.size() < LARGE {
            // SAFETY: the caller's contract.
            unsafe { System.dealloc(block, layout) };
        }
    }
}

#[global_allocator]
static ALLOCATOR: Hoarder = Hoarder;

/// The bytes of all mappings that stand under advice to use huge pages.
fn advised_bytes() -> usize {
    let (maps, mut size, mut total) = (std::fs::read_to_string("/proc/self/smaps").unwrap(), 0, 0);
    for line in maps.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["Size:", kib, _] => size = 1024 * kib.parse::<usize>().unwrap(),
            ["VmFlags:", ref flags @ ..] if flags.contains(&"hg") => total += size,
            _ => {}
        }
    }
    total
}

fn huge_page_failures() -> String {
    let counters = std::fs::read_to_string("/proc/vmstat").unwrap_or_default();
    counters.lines().filter(|line| line.starts_with("thp_fault_fallback")).collect()
}

#[test]
fn advice_is_left_as_it_was_found() {
    const LEN: usize = 9000;
    let pages = || (0..LEN).into_par_iter().map(|index| [(index * 7919 % LEN) as u8; 4096]);
    let calls: [(&str, &dyn Fn()); 5] = [
        ("collect", &|| drop(pages().collect::<Vec<_>>())),
        ("unzip", &|| drop(pages().map(|page| (page, 0)).unzip::<_, _, Vec<_>, Vec<_>>())),
        ("filter", &|| drop(pages().filter(|_| true).collect::<Vec<_>>())),
        ("a sort", &|| pages().collect::<Vec<_>>().par_sort_by_cached_key(|page| page[0])),
        ("a panic", &|| {
            let failing = pages().inspect(|_| panics::throw(()));
            panics::thrown_by::<(), _>(|| failing.collect::<Vec<_>>());
        }),
    ];
    let before = advised_bytes();
    for (name, call) in calls {
        call();
        assert_eq!(advised_bytes(), before, "after {name}");
    }

    ADVISES.store(true, Relaxed);
    let failures = huge_page_failures();
    calls[0].1();
    // Where the kernel has no huge page to give, the allocator's advice does not show.
    if huge_page_failures() == failures {
        assert_eq!(advised_bytes(), before + ADVISED.load(Relaxed), "the allocator's was lost");
    }
}
