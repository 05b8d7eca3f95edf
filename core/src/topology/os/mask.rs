//! Sets of CPUs or nodes, as Linux takes and gives them.

use libc::c_ulong;
use std::io;

pub(super) const WORD_BITS: usize = c_ulong::BITS as usize;
/// Far above any kernel's limit on CPUs or nodes.
const MAX_BITS: usize = 1 << 20;

pub(super) fn mask_of(ids: &[usize]) -> Vec<c_ulong> {
    let mut mask = Vec::new();
    for id in ids.iter().filter(|&&id| id < MAX_BITS) {
        mask.resize(mask.len().max(id / WORD_BITS + 1), 0);
        mask[id / WORD_BITS] |= 1 << (id % WORD_BITS);
    }
    mask
}

/// Offers `fill` ever wider masks, until one is as wide as the kernel's.
pub(super) fn read_mask(
    mut fill: impl FnMut(&mut [c_ulong]) -> io::Result<()>,
) -> Option<Vec<usize>> {
    let mut mask = vec![0; 1024 / WORD_BITS];
    while let Err(error) = fill(&mut mask) {
        if error.raw_os_error() != Some(libc::EINVAL) || mask.len() * WORD_BITS >= MAX_BITS {
            return None;
        }
        mask.resize(mask.len() * 2, 0);
    }
    let is_set = |id: &usize| (mask[id / WORD_BITS] >> (id % WORD_BITS)) & 1 == 1;
    let words = mask.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
    Some((0..words * WORD_BITS).filter(is_set).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_grows_to_the_kernels_width() {
        let cpus = [0, 63, 64, 1023, 1024, 5000];
        let kernel = mask_of(&cpus);
        let read = read_mask(|mask| {
            let too_narrow = || io::Error::from_raw_os_error(libc::EINVAL);
            mask.get_mut(..kernel.len()).ok_or_else(too_narrow)?.copy_from_slice(&kernel);
            Ok(())
        });
        assert_eq!(read.unwrap(), cpus);
    }

    #[test]
    fn a_mask_that_is_always_refused_is_unknown() {
        for code in [libc::EINVAL, libc::EPERM] {
            assert_eq!(read_mask(|_| Err(io::Error::from_raw_os_error(code))), None);
        }
    }
}
