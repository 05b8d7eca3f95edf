//! Macros that declare an adaptor's public type and its impls.

/// Declares an adaptor over a base iterator `I`: the public type, its `new`, and how it feeds a sink.
///
/// `drive` says how it drives another crate's consumer, which an adaptor with an `opt_len` must. The
/// braces hold any other methods of `ParallelIterator`.
macro_rules! adaptor {
    (
        $(#[$doc:meta])*
        pub struct $name:ident<I $(, $param:ident $(: $bound:path)?)*> { $($field:ident: $type:ty),* }
        impl[$($life:lifetime,)? $($extra:ident),*] Item = $item:ty where [$($bounds:tt)*]
        feed |$this:ident, $sink:ident, $acc:ident, $at:ident| $feed:expr;
        $(drive |$driven:ident, $consumer:ident| $drive:expr;)?
        $({ $($methods:tt)* })?
    ) => {
        $(#[$doc])*
        #[must_use = "iterator adaptors are lazy and do nothing unless consumed"]
        #[derive(Clone)]
        pub struct $name<I $(, $param $(: $bound)?)*> {
            base: I,
            $($field: $type,)*
        }

        impl<I $(, $param $(: $bound)?)*> $name<I $(, $param)*> {
            #[inline]
            pub(crate) fn new(base: I $(, $field: $type)*) -> Self {
                Self { base $(, $field)* }
            }
        }

        impl<I: std::fmt::Debug $(, $param $(: $bound)?)*> std::fmt::Debug for $name<I $(, $param)*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).field("base", &self.base).finish_non_exhaustive()
            }
        }

        impl<$($life,)? I $(, $param)* $(, $extra)*> ParallelIterator for $name<I $(, $param)*>
        where
            I: ParallelIterator,
            $($bounds)*
        {
            type Item = $item;

            #[inline]
            fn __feed<S: Sink<$item>>($this: Self, $sink: &S, $acc: S::Acc, $at: &Position<'_>) -> S::Acc {
                $feed
            }

            $crate::iter::plumbing::unindexed_methods!($(|$driven, $consumer| $drive)?);

            $($($methods)*)?
        }
    };
}
pub(in crate::iter) use adaptor;

/// Declares an adaptor that makes one item of each, and so stays indexed. The last expression makes
/// an `ItemStage` of references to the fields. See `elementwise.rs`.
macro_rules! stage {
    (
        $(#[$doc:meta])*
        pub struct $name:ident<I $(, $param:ident)*> { $($field:ident: $type:ty),* }
        impl[$($life:lifetime,)? $($extra:ident),*] Item = $item:ty where [$($bounds:tt)*]
        => $stage:expr
    ) => {
        $crate::iter::adaptors::adaptor! {
            $(#[$doc])*
            pub struct $name<I $(, $param)*> { $($field: $type),* }
            impl[$($life,)? $($extra),*] Item = $item where [$($bounds)*]
            feed |this, sink, acc, at| {
                engine::drive_staged(this.base, &Self::stage($(&this.$field),*), sink, acc, at)
            };
            drive |this, base| {
                let stage = &Self::stage($(&this.$field),*);
                this.base.drive_unindexed($crate::iter::plumbing::Staged { stage, base })
            };
            {
                #[inline]
                fn opt_len(&self) -> Option<usize> {
                    self.base.opt_len()
                }
            }
        }

        impl<$($life,)? I: ParallelIterator $(, $param)* $(, $extra)*> $name<I $(, $param)*>
        where
            $($bounds)*
        {
            // A function of its own, so that its closures' types do not contain the sink's.
            #[inline]
            fn stage($($field: &$type),*) -> impl engine::ItemStage<I::Item, Out = $item> {
                $stage
            }
        }

        impl<$($life,)? I $(, $param)* $(, $extra)*> IndexedParallelIterator for $name<I $(, $param)*>
        where
            I: IndexedParallelIterator,
            $($bounds)*
        {
            #[inline]
            fn len(&self) -> usize {
                self.base.len()
            }

            const __AFFINITY: bool = I::__AFFINITY;

            $crate::iter::plumbing::indexed_methods!(|this, callback| {
                let stage = Self::stage($(&this.$field),*);
                engine::adapted(this.base, engine::StagedPiece { base: (), stage }, callback)
            });
        }
    };
}
pub(super) use stage;

/// Declares an adaptor's `__AFFINITY` and `__RUNS_CLOSURES`: each is true if it is for any base.
macro_rules! splits_as {
    ($($base:ty),+) => {
        const __AFFINITY: bool = $(<$base>::__AFFINITY)||+;
        const __RUNS_CLOSURES: bool = $(<$base>::__RUNS_CLOSURES)||+;
    };
}
pub(in crate::iter) use splits_as;

/// Declares all of `Sink` but `feed`, for a sink that hands its items on to `self.sink` and adds
/// nothing to the accumulator.
macro_rules! runs_of_inner_sink {
    ($inner:ident) => {
        runs_of_inner_sink!($inner, without is_full);

        const WANTS: Wants = $inner::WANTS;

        #[inline]
        fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
            self.sink.is_full(acc, at)
        }
    };
    ($inner:ident, without is_full) => {
        type Acc = $inner::Acc;
        type Out = $inner::Out;

        #[inline]
        fn start(&self, at: &Position<'_>) -> Self::Acc {
            self.sink.start(at)
        }

        #[inline]
        fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> Self::Out {
            self.sink.finish(acc, at)
        }

        fn flush(&self, acc: Self::Acc, at: &Position<'_>) -> Self::Acc {
            self.sink.flush(acc, at)
        }

        fn reopen(&self, out: Self::Out) -> Self::Acc {
            self.sink.reopen(out)
        }

        #[inline]
        fn append(&self, acc: Self::Acc, right: Self::Out, at: &Position<'_>) -> Self::Acc {
            self.sink.append(acc, right, at)
        }
    };
}
pub(super) use runs_of_inner_sink;
