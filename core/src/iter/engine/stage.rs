//! Element-wise adaptors. std's iterators do the work on each item, which keeps loops vectorised.

use super::{Adapt, Piece, Policy, Position, Sink, Source};
use crate::iter::ParallelIterator;

/// Turns the items of a block into other items.
pub trait Stage<In>: Sync {
    type Out;
    /// Made once for each run that sees a block.
    type State;

    fn new_state(&self) -> Self::State;

    /// Whether it will let no more items through.
    #[inline]
    fn is_closed(&self) -> bool {
        false
    }

    fn apply(
        &self,
        state: &mut Self::State,
        items: impl Iterator<Item = In>,
    ) -> impl Iterator<Item = Self::Out>;
}

/// A stage that makes exactly one item of each, and so keeps an iterator indexed.
pub trait ItemStage<In>: Stage<In> {
    fn convert(&self, state: &mut Self::State, item: In) -> Self::Out;
}

/// Feeds `base` to `sink` through `stage`.
#[inline]
pub(crate) fn drive_staged<I: ParallelIterator, T: Stage<I::Item>, S: Sink<T::Out>>(
    base: I,
    stage: &T,
    sink: &S,
    acc: S::Acc,
    at: &Position<'_>,
) -> S::Acc {
    base.feed_to(&StagedSink { stage, sink }, (None, acc), at).1
}

struct StagedSink<'a, T, S> {
    stage: &'a T,
    sink: &'a S,
}

impl<In, T: Stage<In>, S: Sink<T::Out>> Sink<In> for StagedSink<'_, T, S> {
    type Acc = (Option<T::State>, S::Acc);
    type Out = S::Out;

    const FRONT_FIRST: bool = S::FRONT_FIRST;
    const MAY_FILL: bool = S::MAY_FILL;

    #[inline]
    fn start(&self, at: &Position<'_>) -> Self::Acc {
        (None, self.sink.start(at))
    }

    #[inline]
    fn feed(
        &self,
        acc: Self::Acc,
        items: impl Iterator<Item = In>,
        at: &Position<'_>,
    ) -> Self::Acc {
        let mut state = acc.0.unwrap_or_else(|| self.stage.new_state());
        let acc = self.sink.feed(acc.1, self.stage.apply(&mut state, items), at);
        (Some(state), acc)
    }

    #[inline]
    fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> S::Out {
        self.sink.finish(acc.1, at)
    }

    fn reopen(&self, out: S::Out) -> Self::Acc {
        (None, self.sink.reopen(out))
    }

    #[inline]
    fn append(&self, acc: Self::Acc, right: S::Out, at: &Position<'_>) -> Self::Acc {
        (acc.0, self.sink.append(acc.1, right, at))
    }

    #[inline]
    fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
        self.sink.is_full(acc.map(|acc| &acc.1), at)
    }
}

pub(crate) struct StagedPiece<P, T> {
    pub(crate) base: P,
    pub(crate) stage: T,
}

impl<In, T: ItemStage<In> + Copy + Send> Adapt<In> for StagedPiece<(), T> {
    type Item = T::Out;

    #[inline]
    fn adapt(
        self,
        base: impl Piece<Item = In>,
        policy: Policy,
    ) -> (impl Piece<Item = T::Out>, Policy) {
        (StagedPiece { base, stage: self.stage }, policy)
    }
}

impl<P: Piece, T: ItemStage<P::Item> + Copy + Send> Piece for StagedPiece<P, T> {
    type Item = T::Out;
    type State = (P::State, Option<T::State>);

    const HAS_SEAMS: bool = P::HAS_SEAMS;

    #[inline]
    fn seam(&self) -> usize {
        self.base.seam()
    }

    #[inline]
    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.base.split_at(index);
        (Self { base: left, stage: self.stage }, Self { base: right, stage: self.stage })
    }

    #[inline]
    fn items(
        self,
        (base, own): &mut Self::State,
    ) -> impl DoubleEndedIterator<Item = T::Out> + ExactSizeIterator {
        let own = own.get_or_insert_with(|| self.stage.new_state());
        self.base.items(base).map(move |item| self.stage.convert(own, item))
    }
}

/// Declares an element-wise adaptor over a base iterator `I`: the public type, its `new`, and its
/// iterator impls. The body sees the fields by reference. With `each |item|` it converts one item
/// and the adaptor stays indexed; with `block |items|` it adapts a std iterator. See `adaptors`.
macro_rules! stage {
    (
        $(#[$doc:meta])*
        pub struct $name:ident<I $(, $param:ident)*> { $($field:ident: $field_type:ty),* }
        impl[$($lifetime:lifetime,)? $($extra:ident),*] Item = $out:ty
        where [$($bounds:tt)*]
        $(state $state:ident: $state_type:ty = $new_state:expr;)?
        => $kind:ident |$input:ident| $body:expr
    ) => {
        $(#[$doc])*
        #[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
        #[derive(Clone)]
        pub struct $name<I $(, $param)*> {
            base: I,
            fields: ($($field_type,)*),
        }

        impl<I $(, $param)*> $name<I $(, $param)*> {
            #[inline]
            pub(crate) fn new(base: I $(, $field: $field_type)*) -> Self {
                Self { base, fields: ($($field,)*) }
            }
        }

        impl<I: std::fmt::Debug $(, $param)*> std::fmt::Debug for $name<I $(, $param)*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).field("base", &self.base).finish_non_exhaustive()
            }
        }

        const _: () = {
            use $crate::iter::engine::{Position, Sink, Stage};

            struct Logic<'fields, I $(, $param)*>(
                &'fields ($($field_type,)*),
                std::marker::PhantomData<fn() -> I>,
            );

            impl<I $(, $param)*> Copy for Logic<'_, I $(, $param)*> {}
            impl<I $(, $param)*> Clone for Logic<'_, I $(, $param)*> {
                fn clone(&self) -> Self {
                    *self
                }
            }

            impl<$($lifetime,)? I $(, $param)* $(, $extra)*> Stage<I::Item> for Logic<'_, I $(, $param)*>
            where
                I: $crate::iter::ParallelIterator,
                $($bounds)*
            {
                type Out = $out;
                type State = ($($state_type,)?);

                #[inline]
                #[allow(unused_variables, clippy::unused_unit)]
                fn new_state(&self) -> Self::State {
                    let ($($field,)*) = self.0;
                    ($($new_state,)?)
                }

                $crate::iter::engine::stage!(@apply $kind ($($field,)*) ($($state,)?) $input $body);
            }

            impl<$($lifetime,)? I $(, $param)* $(, $extra)*> $crate::iter::ParallelIterator
                for $name<I $(, $param)*>
            where
                I: $crate::iter::ParallelIterator,
                $($bounds)*
            {
                type Item = $out;

                #[inline]
                fn __feed<Snk: Sink<$out>>(this: Self, sink: &Snk, acc: Snk::Acc, at: &Position<'_>) -> Snk::Acc {
                    let logic = Logic::<I $(, $param)*>(&this.fields, std::marker::PhantomData);
                    $crate::iter::engine::drive_staged(this.base, &logic, sink, acc, at)
                }

                $crate::iter::engine::stage!(@plumbing $kind [I $(, $param)*]);

                #[inline]
                fn opt_len(&self) -> Option<usize> {
                    self.base.opt_len().filter(|_| stringify!($kind) == "each")
                }
            }

            $crate::iter::engine::stage!(
                @indexed $kind $name [$($lifetime,)? I $(, $param)* $(, $extra)*] [I $(, $param)*]
                [$($bounds)*] ($($field,)*) ($($state,)?) $input $body
            );
        };
    };
    (@apply block $fields:tt $state:tt $input:ident $body:expr) => {
        #[inline]
        #[allow(unused_variables)]
        fn apply(
            &self,
            $state: &mut Self::State,
            $input: impl Iterator<Item = I::Item>,
        ) -> impl Iterator<Item = Self::Out> {
            let $fields = self.0;
            $body
        }
    };
    (@apply each $($rest:tt)*) => {
        #[inline]
        fn apply(
            &self,
            state: &mut Self::State,
            items: impl Iterator<Item = I::Item>,
        ) -> impl Iterator<Item = Self::Out> {
            items.map(move |item| $crate::iter::engine::ItemStage::convert(self, state, item))
        }
    };
    (@plumbing block $params:tt) => {
        $crate::iter::plumbing::unindexed_methods!();
    };
    (@plumbing each [$($params:tt)*]) => {
        $crate::iter::plumbing::unindexed_methods!(|this, consumer| {
            let stage = &Logic::<$($params)*>(&this.fields, std::marker::PhantomData);
            this.base.drive_unindexed($crate::iter::plumbing::Staged { stage, base: consumer })
        });
    };
    (@indexed block $($rest:tt)*) => {};
    (
        @indexed each $name:ident [$($generics:tt)*] [$($params:tt)*] [$($bounds:tt)*]
        $fields:tt $state:tt $input:ident $body:expr
    ) => {
        impl<$($generics)*> $crate::iter::engine::ItemStage<I::Item> for Logic<'_, $($params)*>
        where
            I: $crate::iter::ParallelIterator,
            $($bounds)*
        {
            #[inline]
            #[allow(unused_variables)]
            fn convert(&self, $state: &mut Self::State, $input: I::Item) -> Self::Out {
                let $fields = self.0;
                $body
            }
        }

        impl<$($generics)*> $crate::iter::IndexedParallelIterator for $name<$($params)*>
        where
            I: $crate::iter::IndexedParallelIterator,
            $($bounds)*
        {
            #[inline]
            fn len(&self) -> usize {
                self.base.len()
            }

            const __AFFINITY: bool = I::__AFFINITY;

            $crate::iter::plumbing::indexed_methods!(|this, callback| {
                let stage = Logic::<$($params)*>(&this.fields, std::marker::PhantomData);
                let adapt = $crate::iter::engine::StagedPiece { base: (), stage };
                $crate::iter::engine::adapted(this.base, adapt, callback)
            });
        }
    };
}
pub(crate) use stage;
