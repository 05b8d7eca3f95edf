//! What the public functions take for a matrix.
//!
//! ndarray's `AsArray` is not used, because it also accepts slices and nested arrays. Callers would
//! then need more type annotations, such as the dimension after `into_dimensionality`.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

mod sealed {
    pub trait Sealed<T, D> {}
}

/// An array to read: a view, or a reference to any array or view.
///
/// Pass `a.view()` or `&a`. Rust cannot infer the type of an `.into()` here.
///
/// It is sealed: no other crate can implement it.
pub trait Input<T, D>: sealed::Sealed<T, D> {
    #[doc(hidden)]
    fn __view(this: &Self) -> ArrayView<'_, T, D>;
}

/// An array to write: a mutable view, or a mutable reference to an array or to such a view.
///
/// It is sealed: no other crate can implement it.
pub trait Output<T, D>: sealed::Sealed<T, D> {
    #[doc(hidden)]
    fn __view(this: &mut Self) -> ArrayViewMut<'_, T, D>;
}

macro_rules! operands {
    ($trait:ident, $view:ident, $method:ident, $data:ident $(, $mut:tt)?) => {
        operands!(@one $trait, $view, $method, [] $view<'_, T, D> $(, $mut)?);
        operands!(@one $trait, $view, $method, [] &$($mut)? ArrayRef<T, D> $(, $mut)?);
        operands!(@one $trait, $view, $method, [S: $data<Elem = T>] &$($mut)? ArrayBase<S, D, T> $(, $mut)?);
    };
    (@one $trait:ident, $view:ident, $method:ident, [$($storage:tt)*] $type:ty $(, $mut:tt)?) => {
        impl<T, D, $($storage)*> sealed::Sealed<T, D> for $type {}

        impl<T, D: Dimension, $($storage)*> $trait<T, D> for $type {
            #[inline]
            fn __view(this: &$($mut)? Self) -> $view<'_, T, D> {
                this.$method()
            }
        }
    };
}

operands!(Input, ArrayView, view, Data);
operands!(Output, ArrayViewMut, view_mut, DataMut, mut);
