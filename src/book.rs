//! Runs the code in the README and the book as doctests.

macro_rules! chapters {
    ($($(#[$condition:meta])? $name:ident: $path:literal,)*) => {$(
        $(#[$condition])?
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

chapters! {
    readme: "README.md",
    tutorial: "book/src/tutorial.md",
    pools: "book/src/pools.md",
    which_pool: "book/src/which-pool.md",
    topology: "book/src/topology.md",
    iterators: "book/src/iterators.md",
    splitting: "book/src/splitting.md",
    #[cfg(feature = "ndarray")]
    arrays: "book/src/arrays.md",
    #[cfg(feature = "ndarray")]
    batches: "book/src/batches.md",
    sort: "book/src/sort.md",
    from_rayon: "book/src/from-rayon.md",
    #[cfg(feature = "ndarray")]
    linalg: "book/src/linalg.md",
    speedup: "book/src/speedup.md",
}
