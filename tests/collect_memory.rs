//! Peak memory of collecting an unknown number of items. It has a binary to itself, and one test,
//! because it counts every allocation of the process.

#[path = "support/peak.rs"]
mod peak;

use nearfork::ThreadPoolBuilder;
use nearfork::prelude::*;

fn assert_lean<T>(name: &str, collect: impl FnOnce() -> Vec<T>) {
    let (result, peak) = peak::peak_during(collect);
    let ratio = peak as f64 / size_of_val(result.as_slice()) as f64;
    println!("{name}: {ratio:.2}");
    assert!(ratio <= 3.0, "{name} took {ratio:.2} times the size of its result");
}

/// `COLLECT_ITEMS=100000000 cargo test --release --test collect_memory -- --nocapture` prints the
/// ratios at another size.
#[test]
fn peak_memory_is_at_most_three_times_the_result() {
    let len = std::env::var("COLLECT_ITEMS").map_or(100_000, |len| len.parse().unwrap());
    for threads in [1, 2, 8] {
        println!("{len} items on {threads} threads");
        ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let all = || (0..len).into_par_iter();
            let bytes = |n: u32| n.to_le_bytes();
            assert_lean("filter", || all().filter(|n| n % 3 > 0).collect());
            assert_lean("flat_map", || all().flat_map(bytes).collect());
            assert_lean("flat_map_iter", || all().flat_map_iter(bytes).collect());
            assert_lean("flat_map of chains", || {
                all().flat_map(|n| Some(n).into_par_iter().chain(Some(n))).collect()
            });
        });
    }
}
