//! Atomics with std's sizes. Operations take effect in the order of time, whatever their ordering.

use crate::cache::Access;
use crate::{Cause, in_turn, with};
use std::panic::Location;
use std::sync::atomic as real;

pub use real::Ordering;

fn load<T>(word: &T) {
    in_turn(|it| {
        it.wait_for(std::ptr::from_ref(word).addr(), Access::Read);
        it.spend(Cause::Instructions, it.costs.access);
    });
}

#[track_caller]
fn store<T>(word: &T) {
    let access = Access::Write(Location::caller());
    in_turn(|it| {
        it.post(std::ptr::from_ref(word).addr(), access);
        it.spend(Cause::Instructions, it.costs.access);
    });
}

#[track_caller]
fn update<T>(word: &T) {
    let access = Access::Write(Location::caller());
    in_turn(|it| {
        it.post(std::ptr::from_ref(word).addr(), access);
        it.fence();
    });
}

pub fn fence(order: Ordering) {
    if order == Ordering::SeqCst {
        with(|it| it.fence());
    }
}

macro_rules! updates {
    ($type:ty: $($name:ident)*) => {$(
        #[track_caller]
        pub fn $name(&self, value: $type, order: Ordering) -> $type {
            update(self);
            self.0.$name(value, order)
        }
    )*};
}

macro_rules! atomic {
    ($name:ident $(<$item:ident>)?, $type:ty $(, $more:ident)*) => {
        #[derive(Debug, Default)]
        #[repr(transparent)]
        pub struct $name$(<$item>)?(pub(super) real::$name$(<$item>)?);

        impl$(<$item>)? From<$type> for $name$(<$item>)? {
            fn from(value: $type) -> Self {
                Self::new(value)
            }
        }

        impl$(<$item>)? $name$(<$item>)? {
            pub const fn new(value: $type) -> Self {
                Self(real::$name::new(value))
            }

            pub fn as_ptr(&self) -> *mut $type {
                self.0.as_ptr()
            }

            pub fn load(&self, order: Ordering) -> $type {
                load(self);
                self.0.load(order)
            }

            #[track_caller]
            pub fn store(&self, value: $type, order: Ordering) {
                if order == Ordering::SeqCst { update(self) } else { store(self) }
                self.0.store(value, order);
            }

            updates!($type: swap $($more)*);

            #[track_caller]
            pub fn compare_exchange(
                &self,
                old: $type,
                new: $type,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$type, $type> {
                update(self);
                self.0.compare_exchange(old, new, success, failure)
            }

            #[track_caller]
            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                mut change: impl FnMut($type) -> Option<$type>,
            ) -> Result<$type, $type> {
                let mut old = self.load(fetch);
                while let Some(new) = change(old) {
                    match self.compare_exchange(old, new, set, fetch) {
                        Ok(old) => return Ok(old),
                        Err(newer) => old = newer,
                    }
                }
                Err(old)
            }
        }
    };
}

atomic!(AtomicBool, bool);
atomic!(AtomicPtr<T>, *mut T);
atomic!(AtomicU8, u8);
atomic!(AtomicU32, u32, fetch_add);
atomic!(AtomicU64, u64, fetch_add, fetch_sub, fetch_or, fetch_and);
atomic!(AtomicUsize, usize, fetch_add, fetch_sub);
