//! The methods of the iterator traits.

use super::lib::iter::{IndexedParallelIterator as Indexed, IntoParallelIterator as Source, *};
use std::cmp::Ordering;
use std::collections::LinkedList;
use std::iter::{Product, Sum};
use std::ops::ControlFlow;
use std::task::Poll;

methods! {
    [I: ParallelIterator<Item = X>, X: Send] I {
        for_each<F>(F) -> () where [F: Fn(X) + Sync + Send];
        for_each_with<F, T>(T, F) -> () where [F: Fn(&mut T, X) + Sync + Send, T: Send + Clone];
        for_each_init<F, N, T>(N, F) -> ()
            where [F: Fn(&mut T, X) + Sync + Send, N: Fn() -> T + Sync + Send];
        count() -> usize;
        opt_len() -> Option<usize>;
        into_par_iter() -> I;

        map<F, R>(F) -> Map<I, F> where [F: Fn(X) -> R + Sync + Send, R: Send];
        map_with<F, T, R>(T, F) -> MapWith<I, T, F>
            where [F: Fn(&mut T, X) -> R + Sync + Send, T: Send + Clone, R: Send];
        map_init<F, N, T, R>(N, F) -> MapInit<I, N, F>
            where [F: Fn(&mut T, X) -> R + Sync + Send, N: Fn() -> T + Sync + Send, R: Send];
        inspect<F>(F) -> Inspect<I, F> where [F: Fn(&X) + Sync + Send];
        update<F>(F) -> Update<I, F> where [F: Fn(&mut X) + Sync + Send];
        filter<P>(P) -> Filter<I, P> where [P: Fn(&X) -> bool + Sync + Send];
        filter_map<P, R>(P) -> FilterMap<I, P> where [P: Fn(X) -> Option<R> + Sync + Send, R: Send];
        flat_map<F, J>(F) -> FlatMap<I, F> where [F: Fn(X) -> J + Sync + Send, J: Source];
        flat_map_iter<F, J>(F) -> FlatMapIter<I, F>
            where [F: Fn(X) -> J + Sync + Send, J: IntoIterator<Item: Send>];
        flatten() -> Flatten<I> where [X: Source];
        flatten_iter() -> FlattenIter<I> where [X: IntoIterator<Item: Send>];
        chain<C>(C) -> Chain<I, C::Iter> where [C: Source<Item = X>];
        intersperse(X) -> Intersperse<I> where [X: Clone];
        panic_fuse() -> PanicFuse<I>;
        take_any(usize) -> TakeAny<I>;
        skip_any(usize) -> SkipAny<I>;
        take_any_while<P>(P) -> TakeAnyWhile<I, P> where [P: Fn(&X) -> bool + Sync + Send];
        skip_any_while<P>(P) -> SkipAnyWhile<I, P> where [P: Fn(&X) -> bool + Sync + Send];

        fold<T, N, F>(N, F) -> Fold<I, N, F>
            where [F: Fn(T, X) -> T + Sync + Send, N: Fn() -> T + Sync + Send, T: Send];
        fold_with<F, T>(T, F) -> FoldWith<I, T, F>
            where [F: Fn(T, X) -> T + Sync + Send, T: Send + Clone];
        reduce<F, N>(N, F) -> X where [F: Fn(X, X) -> X + Sync + Send, N: Fn() -> X + Sync + Send];
        reduce_with<F>(F) -> Option<X> where [F: Fn(X, X) -> X + Sync + Send];
        sum<S>() -> S where [S: Send + Sum<X> + Sum<S>];
        product<P>() -> P where [P: Send + Product<X> + Product<P>];
        min() -> Option<X> where [X: Ord];
        max() -> Option<X> where [X: Ord];
        min_by<F>(F) -> Option<X> where [F: Fn(&X, &X) -> Ordering + Sync + Send];
        max_by<F>(F) -> Option<X> where [F: Fn(&X, &X) -> Ordering + Sync + Send];
        min_by_key<K, F>(F) -> Option<X> where [K: Ord + Send, F: Fn(&X) -> K + Sync + Send];
        max_by_key<K, F>(F) -> Option<X> where [K: Ord + Send, F: Fn(&X) -> K + Sync + Send];

        find_any<P>(P) -> Option<X> where [P: Fn(&X) -> bool + Sync + Send];
        find_first<P>(P) -> Option<X> where [P: Fn(&X) -> bool + Sync + Send];
        find_last<P>(P) -> Option<X> where [P: Fn(&X) -> bool + Sync + Send];
        find_map_any<P, R>(P) -> Option<R> where [P: Fn(X) -> Option<R> + Sync + Send, R: Send];
        find_map_first<P, R>(P) -> Option<R> where [P: Fn(X) -> Option<R> + Sync + Send, R: Send];
        find_map_last<P, R>(P) -> Option<R> where [P: Fn(X) -> Option<R> + Sync + Send, R: Send];
        any<P>(P) -> bool where [P: Fn(X) -> bool + Sync + Send];
        all<P>(P) -> bool where [P: Fn(X) -> bool + Sync + Send];

        collect<C>() -> C where [C: FromParallelIterator<X>];
        collect_vec_list() -> LinkedList<Vec<X>>;
        partition<A, B, P>(P) -> (A, B) where [
            A: Default + Send + ParallelExtend<X>, B: Default + Send + ParallelExtend<X>,
            P: Fn(&X) -> bool + Sync + Send
        ];
        partition_map<A, B, P, L, R>(P) -> (A, B) where [
            A: Default + Send + ParallelExtend<L>, B: Default + Send + ParallelExtend<R>,
            P: Fn(X) -> Either<L, R> + Sync + Send, L: Send, R: Send
        ];
    }
    ['a, I: ParallelIterator<Item = &'a T>] I {
        cloned<T>() -> Cloned<I> where [T: 'a + Clone + Send];
        copied<T>() -> Copied<I> where [T: 'a + Copy + Send];
    }
    [I: ParallelIterator<Item = Option<T>>] I {
        while_some<T>() -> WhileSome<I> where [T: Send];
    }
    [I: ParallelIterator<Item = (A, B)>] I {
        unzip<A, B, C, D>() -> (C, D) where [
            A: Send, B: Send,
            C: Default + Send + ParallelExtend<A>, D: Default + Send + ParallelExtend<B>
        ];
    }

    [I: Indexed<Item = X>, X: Send] I {
        len() -> usize;
        by_exponential_blocks() -> ExponentialBlocks<I>;
        by_uniform_blocks(usize) -> UniformBlocks<I>;
        with_min_len(usize) -> MinLen<I>;
        with_max_len(usize) -> MaxLen<I>;
        collect_into_vec(&mut Vec<X>) -> ();

        zip<Z>(Z) -> Zip<I, Z::Iter> where [Z: Source<Iter: Indexed>];
        zip_eq<Z>(Z) -> ZipEq<I, Z::Iter> where [Z: Source<Iter: Indexed>];
        interleave<J>(J) -> Interleave<I, J::Iter> where [J: Source<Item = X, Iter: Indexed>];
        interleave_shortest<J>(J) -> InterleaveShortest<I, J::Iter>
            where [J: Source<Item = X, Iter: Indexed>];
        chunks(usize) -> Chunks<I>;
        fold_chunks<T, N, F>(usize, N, F) -> FoldChunks<I, N, F>
            where [N: Fn() -> T + Send + Sync, F: Fn(T, X) -> T + Send + Sync, T: Send];
        fold_chunks_with<T, F>(usize, T, F) -> FoldChunksWith<I, T, F>
            where [T: Send + Clone, F: Fn(T, X) -> T + Send + Sync];
        enumerate() -> Enumerate<I>;
        step_by(usize) -> StepBy<I>;
        skip(usize) -> Skip<I>;
        take(usize) -> Take<I>;
        rev() -> Rev<I>;

        cmp<J>(J) -> Ordering where [J: Source<Item = X, Iter: Indexed>, X: Ord];
        partial_cmp<J>(J) -> Option<Ordering> where [J: Source<Iter: Indexed>, X: PartialOrd<J::Item>];
        eq<J>(J) -> bool where [J: Source<Iter: Indexed>, X: PartialEq<J::Item>];
        ne<J>(J) -> bool where [J: Source<Iter: Indexed>, X: PartialEq<J::Item>];
        lt<J>(J) -> bool where [J: Source<Iter: Indexed>, X: PartialOrd<J::Item>];
        le<J>(J) -> bool where [J: Source<Iter: Indexed>, X: PartialOrd<J::Item>];
        gt<J>(J) -> bool where [J: Source<Iter: Indexed>, X: PartialOrd<J::Item>];
        ge<J>(J) -> bool where [J: Source<Iter: Indexed>, X: PartialOrd<J::Item>];

        position_any<P>(P) -> Option<usize> where [P: Fn(X) -> bool + Sync + Send];
        position_first<P>(P) -> Option<usize> where [P: Fn(X) -> bool + Sync + Send];
        position_last<P>(P) -> Option<usize> where [P: Fn(X) -> bool + Sync + Send];
        positions<P>(P) -> Positions<I, P> where [P: Fn(X) -> bool + Sync + Send];
    }
    [I: Indexed<Item = (A, B)>] I {
        unzip_into_vecs<A, B>(&mut Vec<A>, &mut Vec<B>) -> () where [A: Send, B: Send];
    }
}

/// The `try_*` methods, for each type that can end a loop early. Their bound has no public name.
macro_rules! fallible {
    ($($unit:ty, $value:ty;)*) => {$(
        const _: () = {
            fn for_each<I: ParallelIterator + Clone, E: Send, S: Clone + Send, L>(iter: I, state: S) {
                let _: [$unit; 3] = [
                    iter.clone().try_for_each::<_, $unit>(|_| super::any()),
                    iter.clone().try_for_each_with::<_, S, $unit>(state, |_, _| super::any()),
                    iter.try_for_each_init::<_, _, L, $unit>(super::any, |_, _| super::any()),
                ];
            }

            fn fold<I: ParallelIterator, E: Send, T: Send>(iter: I) -> $value {
                let folded: TryFold<I, $value, _, _> =
                    iter.try_fold::<_, $value, _, _>(super::any, |_, _| super::any());
                folded.try_reduce::<_, _, _>(super::any, |_, _| super::any())
            }

            fn fold_with<I: ParallelIterator, E: Send, T: Clone + Send>(iter: I) -> Option<$value> {
                let folded: TryFoldWith<I, $value, _> =
                    iter.try_fold_with::<_, _, $value>(super::any(), |_, _| super::any());
                folded.try_reduce_with::<_, _>(|_, _| super::any())
            }
        };
    )*};
}

fallible! {
    Result<(), E>, Result<T, E>;
    Option<()>, Option<T>;
    ControlFlow<E>, ControlFlow<E, T>;
    Result<(), E>, Poll<Result<T, E>>;
    Result<(), E>, Poll<Option<Result<T, E>>>;
}
