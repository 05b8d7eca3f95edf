//! Memory that one thread allocates and another may free.
//!
//! glibc caches a freed block with the thread that freed it, but reallocates it under the lock of the
//! arena that it came from. If that thread reused it for a growing vector, two threads would keep
//! competing for one lock. So these blocks have a size that a new vector is unlikely to ask for.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, RangeInclusive};

/// Sizes that glibc treats alike; now and then it gives 16 bytes more. A vector starts with 8 bytes or
/// with four items, so smaller sizes are common.
const RARE_SIZES: RangeInclusive<usize> = 393..=408;

/// Whether an `Arc<T>` has such a size, with its two counts.
#[cfg(target_pointer_width = "64")]
pub(crate) const fn is_rare_in_an_arc<T>() -> bool {
    let size = size_of::<([usize; 2], T)>();
    *RARE_SIZES.start() <= size && size <= *RARE_SIZES.end()
}

/// An empty vector that has such a size until it outgrows it.
pub(crate) fn rare_vec<T>() -> Vec<T> {
    Vec::with_capacity(*RARE_SIZES.end() / size_of::<T>())
}

/// A box of such a size, unless its value is larger.
pub struct Parcel<T>(Box<Padded<T>>);

#[allow(clippy::large_enum_variant)]
enum Padded<T> {
    Value(T),
    #[expect(dead_code, reason = "it only takes up room")]
    Padding([MaybeUninit<u8>; *RARE_SIZES.start()]),
}

impl<T> Parcel<T> {
    #[inline]
    pub(crate) fn new(value: T) -> Self {
        Self(Box::new(Padded::Value(value)))
    }

    #[inline]
    pub(crate) fn into_inner(self) -> T {
        let Padded::Value(value) = *self.0 else { unreachable!() };
        value
    }
}

impl<T: Default> Default for Parcel<T> {
    /// A large value is not copied through the caller's frame, which may recur.
    #[inline(never)]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Deref for Parcel<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        let Padded::Value(value) = &*self.0 else { unreachable!() };
        value
    }
}

impl<T> DerefMut for Parcel<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        let Padded::Value(value) = &mut *self.0 else { unreachable!() };
        value
    }
}

/// Holds the smallest blocks that this thread has freed. A new thread has freed one of its parent's,
/// which would be the start of its every `String`.
pub(crate) struct Drained(#[expect(dead_code, reason = "it only holds them")] [Box<u8>; 7]);

impl Drained {
    pub(crate) fn new() -> Self {
        Self(std::array::from_fn(|_| Box::new(0)))
    }
}
