//! Adaptors of indexed parallel iterators. Most wrap their base's `Piece`, the engine's counterpart
//! of rayon's `Producer`.

mod blocks;
mod chunks;
mod enumerate;
mod interleave;
mod multizip;
mod positions;
mod rev;
mod select;
mod tuning;
mod zip;

pub use blocks::*;
pub use chunks::*;
pub use enumerate::*;
pub use interleave::*;
pub use multizip::*;
pub use positions::*;
pub use rev::*;
pub use select::*;
pub use tuning::*;
pub use zip::{Zip, ZipEq};

/// Declares an indexed adaptor that is driven as a piece: the public type, its `new`, `Debug` (of
/// the fields before the semicolon) and `ParallelIterator`. The block is its indexed impl.
macro_rules! indexed {
    (
        $(#[$doc:meta])*
        pub struct $name:ident<$($param:ident),*> {
            $($field:ident: $type:ty),* $(; $($closure:ident: $closure_type:ty),*)?
        }
        impl[$($extra:ident)?] Item = $item:ty where [$($bounds:tt)*] { $($methods:tt)* }
    ) => {
        $(#[$doc])*
        #[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
        #[derive(Clone)]
        pub struct $name<$($param),*> {
            $($field: $type,)*
            $($($closure: $closure_type,)*)?
        }

        impl<$($param),*> $name<$($param),*> {
            pub(crate) fn new($($field: $type,)* $($($closure: $closure_type,)*)?) -> Self {
                Self { $($field,)* $($($closure,)*)? }
            }
        }

        impl<$($param),*> std::fmt::Debug for $name<$($param),*>
        where
            $($type: std::fmt::Debug,)*
        {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field))*.finish()
            }
        }

        impl<$($param,)* $($extra)?> $crate::iter::ParallelIterator for $name<$($param),*>
        where
            $($bounds)*
        {
            type Item = $item;

            $crate::iter::plumbing::driven_as_piece!();
        }

        impl<$($param,)* $($extra)?> $crate::iter::IndexedParallelIterator for $name<$($param),*>
        where
            $($bounds)*
        {
            $($methods)*
        }
    };
}
use indexed;
