//! Macros that declare sources.

/// Makes a type an indexed source, from its length and its piece.
macro_rules! indexed_source {
    (
        impl[$($generics:tt)*] $type:ty, Item = $item:ty;
        len |$measured:pat_param| $len:expr; piece |$this:pat_param| $piece:expr
    ) => {
        impl<$($generics)*> $crate::iter::ParallelIterator for $type {
            type Item = $item;

            $crate::iter::plumbing::driven_as_piece!();
        }

        impl<$($generics)*> $crate::iter::IndexedParallelIterator for $type {
            fn len(&self) -> usize {
                let $measured = self;
                $len
            }

            $crate::iter::plumbing::indexed_methods!(source |$this| $piece);
        }
    };
}
pub(in crate::iter) use indexed_source;

/// Declares a public iterator that forwards to an inner one.
///
/// `is` lists what it is besides a `ParallelIterator` (`Indexed`, or `Clone` whatever its items
/// are), and `from` gives the `IntoParallelIterator` impl that makes it.
macro_rules! wrapper {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident[$($generics:tt)*]($inner:ty $(, borrows $borrowed:ty)?);
        impl[$($bounded:tt)*] Item = $item:ty;
        $(is $($traits:ident),+;)?
        $(from[$($extra:ident),*] |$value:ident: $collection:ty| $make:expr;)?
    ) => {
        $(#[$attribute])*
        #[derive(Debug)]
        pub struct $name<$($generics)*> {
            inner: $inner,
            $(borrow: std::marker::PhantomData<$borrowed>,)?
        }

        impl<$($generics)*> $name<$($generics)*> {
            #[inline]
            pub(super) fn new(inner: $inner) -> Self {
                Self { inner, $(borrow: std::marker::PhantomData::<$borrowed>)? }
            }
        }

        impl<$($bounded)*> $crate::iter::ParallelIterator for $name<$($generics)*> {
            type Item = $item;

            #[inline]
            fn __feed<Snk: $crate::iter::engine::Sink<Self::Item>>(
                this: Self,
                sink: &Snk,
                acc: Snk::Acc,
                at: &$crate::iter::engine::Position<'_>,
            ) -> Snk::Acc {
                $crate::iter::ParallelIterator::__feed(this.inner, sink, acc, at)
            }

            #[inline]
            fn drive_unindexed<Cons>(self, consumer: Cons) -> Cons::Result
            where
                Cons: $crate::iter::plumbing::UnindexedConsumer<Self::Item>,
            {
                self.inner.drive_unindexed(consumer)
            }

            #[inline]
            fn opt_len(&self) -> Option<usize> {
                self.inner.opt_len()
            }
        }

        wrapper!(@is [$($($traits)+)?] $name [$($generics)*] [$($bounded)*]);
        wrapper!(
            @from $name [$($generics)*] [$($bounded)*] $item;
            $([$($extra),*] $value $collection, $make)?
        );
    };
    (@is [] $($rest:tt)*) => {};
    (@is [Clone $($more:ident)*] $name:ident [$($generics:tt)*] $bounded:tt) => {
        impl<$($generics)*> Clone for $name<$($generics)*> {
            fn clone(&self) -> Self {
                Self::new(self.inner.clone())
            }
        }

        wrapper!(@is [$($more)*] $name [$($generics)*] $bounded);
    };
    (@is [Indexed $($more:ident)*] $name:ident [$($generics:tt)*] [$($bounded:tt)*]) => {
        impl<$($bounded)*> $crate::iter::IndexedParallelIterator for $name<$($generics)*> {
            #[inline]
            fn len(&self) -> usize {
                self.inner.len()
            }

            const __RUNS_CLOSURES: bool = false;

            $crate::iter::plumbing::indexed_methods!(|this, callback| {
                $crate::iter::IndexedParallelIterator::__with_piece(this.inner, callback)
            });
        }

        wrapper!(@is [$($more)*] $name [$($generics)*] [$($bounded)*]);
    };
    (@from $name:ident $generics:tt $bounded:tt $item:ty;) => {};
    (
        @from $name:ident [$($generics:tt)*] [$($bounded:tt)*] $item:ty;
        [$($extra:ident),*] $value:ident $collection:ty, $make:expr
    ) => {
        impl<$($bounded)* $(, $extra)*> $crate::iter::IntoParallelIterator for $collection {
            type Iter = $name<$($generics)*>;
            type Item = $item;

            #[inline]
            fn into_par_iter(self) -> Self::Iter {
                let $value = self;
                $name::new($make)
            }
        }
    };
}
pub(super) use wrapper;

/// Lets references to a container be iterated as its slice.
macro_rules! iterated_as_slice {
    ($container:ty $(, const $len:ident)?) => {
        impl<'data, T: Sync $(, const $len: usize)?> IntoParallelIterator for &'data $container {
            type Iter = $crate::iter::sources::slice::Iter<'data, T>;
            type Item = &'data T;

            #[inline]
            fn into_par_iter(self) -> Self::Iter {
                <&[T]>::into_par_iter(self)
            }
        }

        impl<'data, T: Send $(, const $len: usize)?> IntoParallelIterator for &'data mut $container {
            type Iter = $crate::iter::sources::slice::IterMut<'data, T>;
            type Item = &'data mut T;

            #[inline]
            fn into_par_iter(self) -> Self::Iter {
                <&mut [T]>::into_par_iter(self)
            }
        }
    };
}
pub(super) use iterated_as_slice;

/// Lets a collection be drained whole, by way of a vector, into the `Drain` that is in scope.
macro_rules! drained {
    (impl[$($generics:tt)*] $collection:ty => $drain:ty, Item = $item:ty) => {
        impl<$($generics)*> $crate::iter::ParallelDrainFull for $collection {
            type Iter = $drain;
            type Item = $item;

            fn par_drain(self) -> $drain {
                Drain::new(vec::IntoIter::gather(self.drain()))
            }
        }
    };
}
pub(super) use drained;
