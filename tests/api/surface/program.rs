//! The part that runs: a little of each area, with its results as text.

use super::lib::{self, iter::Either, prelude::*};
use super::targets::Tally;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub fn run() -> Vec<String> {
    let text = "near fork\r\njoin  päth\n\nsteal near".repeat(20);
    let mut numbers: Vec<i32> = (0..500).into_par_iter().map(|n| n * 7919 % 101).collect();
    let pool = lib::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let spawned = AtomicUsize::new(0);
    pool.scope(|scope| scope.spawn_broadcast(|_, at| _ = spawned.fetch_add(at.index(), Relaxed)));

    macro_rules! printed {
        ($($result:expr,)*) => { vec![$(format!("{} = {:?}", stringify!($result), $result)),*] };
    }
    printed![
        spawned,
        pool.broadcast(|context| context.num_threads()),
        lib::join(|| text.par_lines().count(), || text.par_chars().max()),
        text.par_split_whitespace().map(|word| (word.len(), word)).collect::<BTreeMap<_, _>>(),
        numbers.par_windows(2).position_first(|pair| pair[0] == 100),
        numbers.par_iter().enumerate().min_by_key(|(_, n)| **n),
        numbers.par_iter().partition_map::<Tally, Vec<_>, _, _, _>(|&n| match n {
            0..95 => Either::Left(n),
            _ => Either::Right(n),
        }),
        numbers.par_drain(100..).map(u8::try_from).collect::<Result<Tally, _>>(),
        {
            numbers.par_sort_by_key(|n| n % 10);
            &numbers
        },
        lib::iter::walk_tree_postfix(1, |&n| (2 * n..2 * n + 2).filter(|&child| child < 30))
            .collect::<Vec<u8>>(),
        (1..=100u64).par_bridge().sum::<u64>(),
    ]
}
