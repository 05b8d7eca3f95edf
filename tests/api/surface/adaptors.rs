//! What each adaptor's type implements. A closure is never `Debug`, and is `Clone` only for `Clone`.

use super::lib::iter::{IndexedParallelIterator as Indexed, ParallelIterator as Parallel, *};
use std::fmt::Debug;

/// Adaptors that are indexed whenever their inputs `I` and `J` are.
macro_rules! keep_the_index {
    ($([$($generics:tt)*] $type:ty => $item:ty;)*) => {$(
        implements! {
            [X: Send, I: Parallel<Item = X>, J: Parallel<Item = X>, $($generics)*] {
                $type: [Parallel<Item = $item>];
            }
            [X: Send, I: Indexed<Item = X>, J: Indexed<Item = X>, $($generics)*] {
                $type: [Indexed<Item = $item>];
            }
        }
    )*};
}

keep_the_index! {
    [R: Send, F: Fn(X) -> R + Sync + Send] Map<I, F> => R;
    [R: Send, T: Send + Clone, F: Fn(&mut T, X) -> R + Sync + Send] MapWith<I, T, F> => R;
    [R: Send, T, N: Fn() -> T + Sync + Send, F: Fn(&mut T, X) -> R + Sync + Send] MapInit<I, N, F> => R;
    [F: Fn(&X) + Sync + Send] Inspect<I, F> => X;
    [F: Fn(&mut X) + Sync + Send] Update<I, F> => X;
    [] PanicFuse<I> => X;
    [] Chain<I, J> => X;
    [] Either<I, J> => X;
}

implements! {
    ['a, T: 'a + Clone + Send + Sync, I: Parallel<Item = &'a T>] { Cloned<I>: [Parallel<Item = T>]; }
    ['a, T: 'a + Clone + Send + Sync, I: Indexed<Item = &'a T>] { Cloned<I>: [Indexed<Item = T>]; }
    ['a, T: 'a + Copy + Send + Sync, I: Parallel<Item = &'a T>] { Copied<I>: [Parallel<Item = T>]; }
    ['a, T: 'a + Copy + Send + Sync, I: Indexed<Item = &'a T>] { Copied<I>: [Indexed<Item = T>]; }
    [I: Parallel<Item: Clone>] { Intersperse<I>: [Parallel<Item = I::Item>]; }
    [I: Indexed<Item: Clone>] { Intersperse<I>: [Indexed<Item = I::Item>]; }
    [I: Parallel] { Intersperse<I>: [Send]; }

    [I: Parallel, P: Fn(&I::Item) -> bool + Sync + Send] {
        Filter<I, P>: [Parallel<Item = I::Item>];
        TakeAny<I>: [Parallel<Item = I::Item>];
        SkipAny<I>: [Parallel<Item = I::Item>];
        TakeAnyWhile<I, P>: [Parallel<Item = I::Item>];
        SkipAnyWhile<I, P>: [Parallel<Item = I::Item>];
    }
    [I: Parallel, R: Send, F: Fn(I::Item) -> Option<R> + Sync + Send] {
        FilterMap<I, F>: [Parallel<Item = R>];
    }
    [I: Parallel, J: IntoParallelIterator, F: Fn(I::Item) -> J + Sync + Send] {
        FlatMap<I, F>: [Parallel<Item = J::Item>];
    }
    [I: Parallel, J: IntoIterator<Item: Send>, F: Fn(I::Item) -> J + Sync + Send] {
        FlatMapIter<I, F>: [Parallel<Item = J::Item>];
    }
    [J: IntoParallelIterator + Send, I: Parallel<Item = J>] { Flatten<I>: [Parallel<Item = J::Item>]; }
    [J: IntoIterator<Item: Send> + Send, I: Parallel<Item = J>] {
        FlattenIter<I>: [Parallel<Item = J::Item>];
    }
    [T: Send, I: Parallel<Item = Option<T>>] { WhileSome<I>: [Parallel<Item = T>]; }
    [I: Parallel, T: Send, N: Fn() -> T + Sync + Send, F: Fn(T, I::Item) -> T + Sync + Send] {
        Fold<I, N, F>: [Parallel<Item = T>];
    }
    [I: Parallel, T: Send + Clone, F: Fn(T, I::Item) -> T + Sync + Send] {
        FoldWith<I, T, F>: [Parallel<Item = T>];
    }

    [I: Indexed, J: Indexed, K: Indexed<Item = I::Item>] {
        ExponentialBlocks<I>: [Parallel<Item = I::Item>];
        UniformBlocks<I>: [Parallel<Item = I::Item>];
        MinLen<I>: [Indexed<Item = I::Item>];
        MaxLen<I>: [Indexed<Item = I::Item>];
        Zip<I, J>: [Indexed<Item = (I::Item, J::Item)>];
        ZipEq<I, J>: [Indexed<Item = (I::Item, J::Item)>];
        MultiZip<(I, J)>: [Indexed<Item = (I::Item, J::Item)>];
        Interleave<I, K>: [Indexed<Item = I::Item>];
        InterleaveShortest<I, K>: [Indexed<Item = I::Item>];
        Chunks<I>: [Indexed<Item = Vec<I::Item>>];
        Enumerate<I>: [Indexed<Item = (usize, I::Item)>];
        StepBy<I>: [Indexed<Item = I::Item>];
        Skip<I>: [Indexed<Item = I::Item>];
        Take<I>: [Indexed<Item = I::Item>];
        Rev<I>: [Indexed<Item = I::Item>];
    }
    [I: Indexed, P: Fn(I::Item) -> bool + Sync + Send] { Positions<I, P>: [Parallel<Item = usize>]; }
    [I: Indexed, T: Send, N: Fn() -> T + Sync + Send, F: Fn(T, I::Item) -> T + Sync + Send] {
        FoldChunks<I, N, F>: [Indexed<Item = T>];
    }
    [I: Indexed, T: Send + Clone, F: Fn(T, I::Item) -> T + Sync + Send] {
        FoldChunksWith<I, T, F>: [Indexed<Item = T>];
    }
}

/// Each type is `Clone`, `Debug` and `must_use`, and can be named with no bound on `I`.
macro_rules! lazy_values {
    ($([$($bound:tt)*] $($type:ty),*;)*) => {$(lazy_values!(@each [$($bound)*] $($type),*);)*};
    (@each $bound:tt $($type:ty),*) => {$(lazy_values!(@one $bound $type);)*};
    (@one [$($bound:tt)*] $type:ty) => {
        implements! {
            [I: Clone + $($bound)*, T: Clone, F: Clone] { $type: [Clone]; }
            [I: Debug + $($bound)*, T: Debug, F] { $type: [Debug]; }
        }
        const _: () = {
            #[expect(unused_must_use)]
            fn ignore<I: $($bound)*, T, F>(make: fn(I, T, F) -> $type) {
                make(super::any(), super::any(), super::any());
            }
        };
    };
}

lazy_values! {
    [Sized]
    Chain<I, T>, Chunks<I>, Cloned<I>, Copied<I>, Enumerate<I>, ExponentialBlocks<I>, Filter<I, F>,
    FilterMap<I, F>, FlatMap<I, F>, FlatMapIter<I, F>, Flatten<I>, FlattenIter<I>, Fold<I, F, F>,
    FoldChunks<I, F, F>, FoldChunksWith<I, T, F>, FoldWith<I, T, F>, Inspect<I, F>,
    Interleave<I, T>, InterleaveShortest<I, T>, Map<I, F>, MapInit<I, F, F>, MapWith<I, T, F>,
    MaxLen<I>, MinLen<I>, PanicFuse<I>, Positions<I, F>, Rev<I>, Skip<I>, SkipAny<I>,
    SkipAnyWhile<I, F>, StepBy<I>, Take<I>, TakeAny<I>, TakeAnyWhile<I, F>, UniformBlocks<I>,
    Update<I, F>, WhileSome<I>, Zip<I, T>, ZipEq<I, T>;
    [Parallel<Item: Clone + Debug>]
    Intersperse<I>, TryFold<I, Option<T>, F, F>, TryFoldWith<I, Option<T>, F>;
}
