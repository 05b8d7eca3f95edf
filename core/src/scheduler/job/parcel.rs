//! Memory that one thread allocates and another may free.
//!
//! glibc keeps a freed block for the thread that freed it, but grows it under the lock of the thread
//! that allocated it. Were it the size of a new `Vec`, the program's two threads would from then on
//! compete for one lock. So these blocks have a size that growing vectors pass over.

use std::mem::MaybeUninit;
use std::ops::RangeInclusive;

/// The sizes that glibc rounds up to 120 bytes. Vectors start at 32 bytes or less, or at a multiple.
pub const RARE_SIZES: RangeInclusive<usize> = 105..=120;

/// Room on the heap for another thread's result.
pub struct Parcel<T>(Box<Content<T>>);

enum Content<T> {
    Value(Option<T>),
    #[expect(dead_code, reason = "it only takes up room")]
    Padding([MaybeUninit<u8>; *RARE_SIZES.start()]),
}

impl<T> Default for Parcel<T> {
    #[inline]
    fn default() -> Self {
        Self(Box::default())
    }
}

impl<T> Default for Content<T> {
    #[inline]
    fn default() -> Self {
        Self::Value(None)
    }
}

impl<T> Parcel<T> {
    #[inline]
    pub fn slot(&mut self) -> &mut Option<T> {
        match &mut *self.0 {
            Content::Value(value) => value,
            Content::Padding(_) => unreachable!(),
        }
    }
}
