//! Where pages lie, and how large they are.

use std::mem::MaybeUninit;

/// The size in bytes of an ordinary page.
pub(crate) fn page_size() -> usize {
    system::page_size().unwrap_or(4096)
}

/// While it lives, the untouched whole pages of a buffer go in turn to those of the given nodes
/// that this thread's own policy allows, or by that policy if there are none. It would outlast the
/// allocation, so drop this first; pages that were touched stay where they are.
pub(crate) struct Interleaving(Option<*mut [MaybeUninit<u8>]>);

impl Interleaving {
    pub(crate) fn new<T>(memory: &mut [MaybeUninit<T>], nodes: &[usize]) -> Self {
        // A policy for a range overrides the thread's, which is what `numactl --membind` sets.
        let nodes = system::allowed_by_policy(nodes);
        let pages = whole_pages(memory).filter(|_| !nodes.is_empty()).map(std::ptr::from_mut);
        // Even a call that fails may have changed some of the range, so `drop` always undoes it.
        Self(pages.inspect(|&pages| system::set_policy(pages, &nodes)))
    }
}

impl Drop for Interleaving {
    fn drop(&mut self) {
        self.0.inspect(|&pages| system::set_policy(pages, &[]));
    }
}

/// Discards the whole pages inside `memory`, so that the next write to each places it afresh.
pub(crate) fn release_pages<T>(memory: &mut [MaybeUninit<T>]) {
    if let Some(pages) = whole_pages(memory) {
        system::release(pages);
    }
}

/// While it lives, the untouched capacity of a vector gets huge pages. The advice would outlast
/// the allocation, so drop this before the vector is freed or grown.
pub(crate) struct HugePages {
    start: usize,
    length: usize,
}

impl HugePages {
    /// Linux cannot take advice back, only reverse it. That is the same where huge pages are given
    /// on request alone and the allocator has made none, so elsewhere this does nothing.
    pub(crate) fn under<T>(vec: &mut Vec<T>) -> Option<Self> {
        // Rounded outwards, since a mapping that the advice had split could not be grown in place.
        let skew = vec.as_ptr().addr() % page_size();
        let (start, length) = (vec.as_ptr().addr() - skew, skew + vec.capacity() * size_of::<T>());
        system::lacks_huge_pages(whole_pages(vec.spare_capacity_mut())?).then(|| {
            system::advise_huge_pages(start, length, true);
            Self { start, length }
        })
    }
}

impl Drop for HugePages {
    fn drop(&mut self) {
        system::advise_huge_pages(self.start, self.length, false);
    }
}

/// Writes to each whole page inside `memory`, which places those that have no node yet.
pub(crate) fn touch_pages<T>(memory: &mut [MaybeUninit<T>]) {
    for page in whole_pages(memory).into_iter().flat_map(|all| all.chunks_mut(page_size())) {
        std::hint::black_box(page[0].write(0));
    }
}

fn whole_pages<T>(memory: &mut [MaybeUninit<T>]) -> Option<&mut [MaybeUninit<u8>]> {
    let (start, size) = (memory.as_mut_ptr().cast::<MaybeUninit<u8>>(), size_of_val(memory));
    // SAFETY: these are the bytes of `memory`, borrowed for as long, and both types allow any
    // content.
    let bytes = unsafe { std::slice::from_raw_parts_mut(start, size) };
    let page = page_size();
    let aligned = bytes.get_mut(start.addr().wrapping_neg() % page..)?;
    let length = aligned.len() / page * page;
    (length > 0).then(|| &mut aligned[..length])
}

#[cfg(all(target_os = "linux", not(any(miri, nearfork_sim))))]
mod system {
    use super::super::mask::{WORD_BITS, mask_of, read_mask};
    use libc::{c_int, c_long};
    use std::mem::MaybeUninit;
    use std::{fs, io, ptr};

    const MPOL_DEFAULT: c_long = 0;
    const MPOL_INTERLEAVE: c_long = 3;
    const MPOL_F_RELATIVE_NODES: c_int = 1 << 14;

    pub(super) fn page_size() -> Option<usize> {
        // SAFETY: the call has no preconditions.
        usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).ok()
    }

    /// Those of `nodes` that this thread's policy names, or all if it names none.
    pub(super) fn allowed_by_policy(nodes: &[usize]) -> Vec<usize> {
        let mut mode: c_int = 0;
        let named = read_mask(|mask| {
            let (bits, words, none) = (mask.len() * WORD_BITS, mask.as_mut_ptr(), 0_usize);
            // SAFETY: the call writes `mode`, and at most `bits` bits, which `mask` has.
            match unsafe {
                libc::syscall(libc::SYS_get_mempolicy, &raw mut mode, words, bits, none, none)
            } {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        });
        // A policy that cannot be read, or that names no ids but places in a cpuset, is left to act.
        let Some(named) = named.filter(|_| mode & MPOL_F_RELATIVE_NODES == 0) else {
            return vec![];
        };
        nodes.iter().copied().filter(|node| named.is_empty() || named.contains(node)).collect()
    }

    /// Interleaves `pages` over `nodes`; with none, restores the default policy.
    pub(super) fn set_policy(pages: *mut [MaybeUninit<u8>], nodes: &[usize]) {
        let mode = if nodes.is_empty() { MPOL_DEFAULT } else { MPOL_INTERLEAVE };
        let mask = mask_of(nodes);
        // The kernel reads one bit fewer than it is told.
        let bits = mask.len() * WORD_BITS + 1;
        let (start, length, flags) = (pages.cast::<u8>(), pages.len(), 0_usize);
        // SAFETY: the call reads only the words of `mask`, and changes no page's content.
        unsafe { libc::syscall(libc::SYS_mbind, start, length, mode, mask.as_ptr(), bits, flags) };
    }

    /// Whether `pages` are untouched, and would be huge only on our request.
    pub(super) fn lacks_huge_pages(pages: &mut [MaybeUninit<u8>]) -> bool {
        let Some(huge) = size_of_requested_huge_pages() else { return false };
        let (skew, page) = (pages.as_ptr().addr().wrapping_neg() % huge, super::page_size());
        let last = pages.get_mut(skew..).and_then(|rest| rest.chunks_exact_mut(huge).next_back());
        last.is_some_and(|last| {
            // Under the allocator's own advice, one write brings in the whole of a huge page.
            std::hint::black_box(last[0].write(0));
            let mut resident = 1;
            // SAFETY: the call writes one byte for the one page, and reads no memory.
            unsafe { libc::mincore(last[page..].as_mut_ptr().cast(), page, &raw mut resident) };
            resident & 1 == 0
        })
    }

    /// `None` if the kernel gives huge pages always, or never.
    fn size_of_requested_huge_pages() -> Option<usize> {
        let read = |name| fs::read_to_string(format!("/sys/kernel/mm/transparent_hugepage/{name}"));
        read("enabled").ok().filter(|modes| modes.contains("[madvise]"))?;
        read("hpage_pmd_size").ok()?.trim().parse().ok().filter(|&size| size > super::page_size())
    }

    pub(super) fn advise_huge_pages(start: usize, length: usize, is_wanted: bool) {
        let advice = if is_wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
        // SAFETY: this advice changes no page's content or mapping, whoever owns it.
        unsafe { libc::madvise(ptr::without_provenance_mut(start), length, advice) };
    }

    pub(super) fn release(pages: &mut [MaybeUninit<u8>]) {
        release_unless_huge(pages, super::page_size(), |pages| {
            let (start, length) = (pages.as_mut_ptr().cast(), pages.len());
            // SAFETY: these whole pages are ours alone and may hold any content. They stay mapped,
            // and the kernel touches no others, since it is given no range of huge pages.
            unsafe { libc::madvise(start, length, libc::MADV_DONTNEED) == 0 }
        });
    }

    /// Where the allocator uses hugetlb pages, Linux 5.18 to 6.0 rounds the length up to those, and
    /// so wipes what follows the buffer. But it refuses an address inside one, as an odd page's is.
    fn release_unless_huge(
        pages: &mut [MaybeUninit<u8>],
        page: usize,
        mut discard: impl FnMut(&mut [MaybeUninit<u8>]) -> bool,
    ) {
        let last_odd = pages.chunks_mut(page).rfind(|it| it.as_ptr().addr() / page % 2 == 1);
        if last_odd.is_some_and(&mut discard) {
            discard(pages);
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_kernel_that_rounds_up_to_huge_pages_discards_nothing() {
            let (page, huge) = (16, 128);
            let mut memory = vec![MaybeUninit::uninit(); 4 * huge];
            let boundary = memory.as_ptr().align_offset(huge);
            for length in (page..=2 * huge).step_by(page) {
                release_unless_huge(&mut memory[boundary..][..length], page, |pages| {
                    assert_ne!(pages.as_ptr().addr() % huge, 0, "{length} bytes were accepted");
                    false
                });
            }
        }

        #[test]
        fn releasing_spares_the_bytes_around_the_whole_pages() {
            let page = page_size().unwrap();
            let mut memory = vec![MaybeUninit::new(1_u8); 5 * page];
            let boundary = memory.as_ptr().align_offset(page);
            super::super::release_pages(&mut memory[boundary + 1..boundary + 4 * page - 1]);
            // SAFETY: each byte was either left alone or zeroed by the kernel.
            let zeroed = (0..5 * page).filter(|&i| unsafe { memory[i].assume_init() } == 0);
            assert!(zeroed.eq(boundary + page..boundary + 3 * page));
        }
    }
}

#[cfg(not(all(target_os = "linux", not(any(miri, nearfork_sim)))))]
mod system {
    use std::mem::MaybeUninit;

    pub(super) fn page_size() -> Option<usize> {
        None
    }

    pub(super) fn allowed_by_policy(_: &[usize]) -> Vec<usize> {
        Vec::new()
    }

    pub(super) fn set_policy(_: *mut [MaybeUninit<u8>], _: &[usize]) {}

    pub(super) fn lacks_huge_pages(_: &mut [MaybeUninit<u8>]) -> bool {
        false
    }

    pub(super) fn advise_huge_pages(_: usize, _: usize, _: bool) {}

    pub(super) fn release(_: &mut [MaybeUninit<u8>]) {}
}
