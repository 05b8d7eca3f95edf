//! What the kernels need of a vector register.

use crate::linalg::number::Number;

/// A register of `LANES` numbers.
///
/// # Safety
/// Every method needs the type's instruction set. A load or store touches `LANES` elements at any
/// alignment; a masked one touches only those of its mask, and loads zero for the others.
pub(super) trait Vector: Copy {
    type Element: Number;
    type Mask: Copy;

    const LANES: usize;
    /// The vectors in a row of a tile.
    const PER_TILE_ROW: usize;

    unsafe fn zero() -> Self;
    unsafe fn splat(value: Self::Element) -> Self;
    unsafe fn load(from: *const Self::Element) -> Self;
    unsafe fn store(self, to: *mut Self::Element);

    /// Selects the first `len` lanes, up to all of them.
    unsafe fn mask(len: usize) -> Self::Mask;
    /// Selects the lanes whose bits are set.
    unsafe fn lanes(bits: u32) -> Self::Mask;
    unsafe fn load_masked(from: *const Self::Element, mask: Self::Mask) -> Self;
    unsafe fn store_masked(self, to: *mut Self::Element, mask: Self::Mask);

    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    /// `self * factor + addend`, rounded once.
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;
    unsafe fn sum(self) -> Self::Element;

    unsafe fn or(self, other: Self) -> Self;
    /// Takes each 32 bits from the place that `sources` names.
    unsafe fn shuffle(self, sources: &[i32; 16]) -> Self;
    /// Takes a lane from each in turn: the first halves, then the second halves.
    unsafe fn interleave(self, other: Self) -> (Self, Self);

    #[inline(always)]
    unsafe fn load_some(from: *const Self::Element, mask: Option<Self::Mask>) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            match mask {
                Some(mask) => Self::load_masked(from, mask),
                None => Self::load(from),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_some(self, to: *mut Self::Element, mask: Option<Self::Mask>) {
        // SAFETY: the caller's contract.
        unsafe {
            match mask {
                Some(mask) => self.store_masked(to, mask),
                None => self.store(to),
            }
        }
    }
}
