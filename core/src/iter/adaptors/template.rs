//! The initial value of adaptors such as `map_with` and `fold_with`, which each run clones.

use std::sync::{Mutex, PoisonError};

/// Lets threads clone a value that is `Send` but not `Sync`.
#[derive(Debug)]
pub(crate) struct Template<T>(Mutex<T>);

impl<T> Template<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }
}

impl<T: Clone> Template<T> {
    pub(crate) fn instance(&self) -> T {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl<T: Clone> Clone for Template<T> {
    fn clone(&self) -> Self {
        Self::new(self.instance())
    }
}
