//! Every item is used under no more than the bounds that rayon asks for.

#![allow(dead_code, clippy::type_complexity, clippy::borrowed_box)]
// The entries of a table share one list of generics.
#![allow(clippy::extra_unused_lifetimes, clippy::extra_unused_type_parameters)]

use super::lib;

/// `[generics] { Type: [bounds]; ... }` checks that each type meets its bounds.
macro_rules! implements {
    ($($generics:tt { $($type:ty: $bounds:tt;)* })*) => {
        $($(implements!(@one $generics $type: $bounds);)*)*
    };
    (@one [$($generics:tt)*] $type:ty: [$($bounds:tt)*]) => {
        const _: () = {
            fn check<$($generics)*>(value: $type) -> impl $($bounds)* {
                value
            }
        };
    };
}

/// `[generics] Receiver { name<Params>(arguments) -> Result where [bounds]; ... }` calls each
/// method with its parameters spelt out, which fixes their number and order.
macro_rules! methods {
    ($($generics:tt $receiver:ty {
        $($name:ident$(<$($param:ident),*>)?($($argument:ty),*) -> $result:ty $(where $bounds:tt)?;)*
    })*) => {
        $($(methods!(@one $generics $receiver, $name [$($($param)*)?] ($($argument),*) $result, $($bounds)?);)*)*
    };
    (
        @one [$($generics:tt)*] $receiver:ty, $name:ident [$($param:ident)*] ($($argument:ty),*)
        $result:ty, $([$($bounds:tt)*])?
    ) => {
        const _: () = {
            #[allow(clippy::multiple_bound_locations)]
            fn check<$($generics)*, $($param),*>(receiver: $receiver) -> $result $(where $($bounds)*)? {
                receiver.$name::<$($param),*>($(super::any::<$argument>()),*)
            }
        };
    };
}

/// Stands for an argument in code that is never run.
fn any<T>() -> T {
    unreachable!("this code is only type-checked")
}

mod adaptors;
mod methods;
mod pool;
pub mod program;
mod sources;
mod targets;
