//! Exponential search, which is quick when its answer is near the start.

/// Counts the leading indices below `len` that `accepts` takes, in time logarithmic in the count.
/// Whatever `accepts` answers, the result is at most `len`.
#[inline]
pub(super) fn gallop(len: usize, accepts: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut stride) = (0, 8);
    while stride <= len - low && accepts(low + stride - 1) {
        low += stride;
        stride *= 2;
    }
    let mut high = len.min(low + stride - 1);
    while low < high {
        let middle = low.midpoint(high);
        if accepts(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
