//! The schedulers that a workload can run on.

use crate::host::{Host, Modelled, Real};
use std::iter::Sum;

pub trait Runtime: 'static {
    type Host: Host;

    /// Makes the one pool of the process, and has each of its threads start.
    fn start(threads: usize);

    fn join<T: Send>(a: impl FnOnce() -> T + Send, b: impl FnOnce() -> T + Send) -> (T, T);

    /// A parallel loop.
    fn sum<T: Send + Sum>(len: usize, item: impl Fn(usize) -> T + Send + Sync) -> T;

    /// How many steals there have been, and how many of them from another socket.
    fn steals() -> [u64; 2] {
        [0; 2]
    }
}

macro_rules! like_rayon {
    ($name:ident, $library:ident, $host:ty { $($more:tt)* }) => {
        pub struct $name;

        impl Runtime for $name {
            type Host = $host;

            fn join<T: Send>(a: impl FnOnce() -> T + Send, b: impl FnOnce() -> T + Send) -> (T, T) {
                $library::join(a, b)
            }

            fn sum<T: Send + Sum>(len: usize, item: impl Fn(usize) -> T + Send + Sync) -> T {
                use $library::prelude::*;
                (0..len).into_par_iter().map(item).sum()
            }

            $($more)*
        }
    };
}

like_rayon!(Simulated, simulated_core, Modelled {
    /// The default pool has a thread for each modelled core.
    fn start(_: usize) {
        simulated_core::broadcast(|_| ());
    }

    fn steals() -> [u64; 2] {
        let stats = simulated_core::stats();
        [stats.steals, stats.steals_at(simulated_core::topology::Distance::Remote)]
    }
});

like_rayon!(Nearfork, nearfork_core, Real {
    fn start(threads: usize) {
        let builder = nearfork_core::ThreadPoolBuilder::new().num_threads(threads);
        builder.build_global().expect("the system starts the threads");
    }
});

like_rayon!(Rayon, rayon, Real {
    fn start(threads: usize) {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
        builder.build_global().expect("the system starts the threads");
    }
});
