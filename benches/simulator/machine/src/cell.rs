//! Plain memory whose cache line is charged for, behind loom's interface.

use crate::{cache::Access, with};
use std::panic::Location;

#[repr(transparent)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        with(|it| it.wait_for(self.0.get().addr(), Access::Read));
        read(self.0.get())
    }

    /// It may read as well, so the line is waited for.
    #[track_caller]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        let access = Access::Write(Location::caller());
        with(|it| it.wait_for(self.0.get().addr(), access));
        write(self.0.get())
    }
}
