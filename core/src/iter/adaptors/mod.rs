//! Adaptors of any parallel iterator.

mod chain;
mod either;
mod elementwise;
mod filter;
mod flat_map;
mod fold;
mod intersperse;
mod progress;
mod template;
mod unordered;

pub use chain::Chain;
pub use elementwise::*;
pub use filter::Filter;
pub use flat_map::{FlatMap, FlatMapIter, Flatten, FlattenIter};
pub use fold::{Fold, FoldWith, TryFold, TryFoldWith};
pub use intersperse::Intersperse;
pub use progress::ReportProgress;
pub(crate) use template::Template;
pub use unordered::{PanicFuse, SkipAny, SkipAnyWhile, TakeAny, TakeAnyWhile, WhileSome};

/// Declares the public type of an adaptor over a base iterator `I`, for one that `stage!` cannot
/// express.
macro_rules! adaptor_type {
    (
        $(#[$doc:meta])*
        pub struct $name:ident<I $(, $param:ident $(: $bound:path)?)*> { $($field:ident: $type:ty),* }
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
    };
}
pub(super) use adaptor_type;

/// The constants by which an adaptor passes on what its bases say about splitting.
macro_rules! splits_as {
    ($($base:ty),+) => {
        const __AFFINITY: bool = $(<$base>::__AFFINITY)||+;
        const __RUNS_CLOSURES: bool = $(<$base>::__RUNS_CLOSURES)||+;
    };
}
pub(super) use splits_as;

/// The rest of a sink that hands items on to `self.sink` and keeps nothing of its own in a run.
macro_rules! runs_of_inner_sink {
    ($inner:ident) => {
        runs_of_inner_sink!($inner, without is_full);

        const MAY_FILL: bool = $inner::MAY_FILL;

        #[inline]
        fn is_full(&self, acc: Option<&Self::Acc>, at: &Position<'_>) -> bool {
            self.sink.is_full(acc, at)
        }
    };
    ($inner:ident, without is_full) => {
        type Acc = $inner::Acc;
        type Out = $inner::Out;

        const FRONT_FIRST: bool = $inner::FRONT_FIRST;

        #[inline]
        fn start(&self, at: &Position<'_>) -> Self::Acc {
            self.sink.start(at)
        }

        #[inline]
        fn finish(&self, acc: Self::Acc, at: &Position<'_>) -> Self::Out {
            self.sink.finish(acc, at)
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
use runs_of_inner_sink;
