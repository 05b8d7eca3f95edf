//! Space for packed panels and partial sums, which each thread keeps between calls.

use super::machine::CACHE_LINE;
use super::number::Number;
use std::cell::RefCell;
use std::thread::LocalKey;

/// A thread's idle buffers. Their lengths are powers of two, so few kinds pile up.
pub(super) struct Shelf<T>(RefCell<Vec<Vec<T>>>);

impl<T> Shelf<T> {
    const fn new() -> Self {
        Self(RefCell::new(Vec::new()))
    }

    fn take(&self, len: usize) -> Option<Vec<T>> {
        let mut buffers = self.0.borrow_mut();
        let position = buffers.iter().rposition(|buffer| buffer.len() == len)?;
        Some(buffers.swap_remove(position))
    }
}

/// A number for which each thread has a shelf.
pub(super) trait Shelved: Number {
    fn shelf() -> &'static LocalKey<Shelf<Self>>;
}

macro_rules! shelved {
    ($type:ty) => {
        impl Shelved for $type {
            #[inline]
            fn shelf() -> &'static LocalKey<Shelf<Self>> {
                thread_local!(static SHELF: Shelf<$type> = const { Shelf::new() });
                &SHELF
            }
        }
    };
}

shelved!(f32);
shelved!(f64);

/// Lends `work` `len` elements of any value, which start on a cache line. Calls may nest.
pub(super) fn with_scratch<T: Shelved>(len: usize, work: impl FnOnce(&mut [T])) {
    let slack = CACHE_LINE / size_of::<T>();
    let size = len.max(1024).next_power_of_two() + slack;
    // The shelf is gone if this is a call from another thread-local's destructor.
    let kept = T::shelf().try_with(|shelf| shelf.take(size)).ok().flatten();
    let mut buffer = kept.unwrap_or_else(|| vec![T::zero(); size]);
    let start = buffer.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
    work(&mut buffer[start..][..len]);
    let _ = T::shelf().try_with(|shelf| shelf.0.borrow_mut().push(buffer));
}
