//! Reductions join their blocks in a balanced tree, whether or not anything is stolen.

use crate::support::pools::on_each_pool;
use nearfork::prelude::*;
use std::iter::{Product, Sum};

const LEN: usize = 4096;

/// An operand that grows like a big integer, and counts what it has cost to make.
#[derive(Default)]
struct Growing {
    digits: Box<usize>,
    cost: usize,
}

impl Growing {
    fn join(self, other: Self) -> Self {
        let digits = *self.digits + *other.digits;
        Self { digits: Box::new(digits), cost: self.cost + other.cost + digits }
    }
}

impl Sum for Growing {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.reduce(Self::join).unwrap_or_default()
    }
}

impl Product for Growing {
    fn product<I: Iterator<Item = Self>>(all: I) -> Self {
        all.sum()
    }
}

fn operands() -> impl ParallelIterator<Item = Growing> {
    (0..LEN).into_par_iter().map(|_| Growing { digits: Box::new(1), cost: 0 })
}

/// Checks with thieves and without.
fn stolen_or_not(check: impl Fn() + Sync) {
    on_each_pool(&|| {
        check();
        nearfork::sequential(&check);
    });
}

#[test]
fn growing_operands_cost_a_fraction_of_one_chain() {
    let reductions: [fn() -> Option<Growing>; 7] = [
        || operands().reduce_with(Growing::join),
        || Some(operands().reduce(Growing::default, Growing::join)),
        || Some(operands().sum()),
        || Some(operands().product()),
        || operands().filter(|_| true).reduce_with(Growing::join),
        || operands().map(Some).try_reduce(Growing::default, |a, b| Some(a.join(b))),
        || operands().map(Some).try_reduce_with(|a, b| Some(a.join(b)))?,
    ];
    stolen_or_not(|| {
        for (which, reduce) in reductions.iter().enumerate() {
            let Growing { digits, cost } = reduce().unwrap();
            assert_eq!(*digits, LEN);
            assert!(cost < LEN * LEN / 2 / 4, "reduction {which} cost {cost}");
        }
    });
}

#[test]
fn a_float_sum_goes_past_where_one_chain_stalls() {
    // Adding one to this changes nothing, so a chain that starts with it loses every later item.
    const STALLED: f32 = (1 << 24) as f32;
    let len = 1 << 16;
    let items = || (0..=len).into_par_iter().map(|n| if n == 0 { STALLED } else { 1.0 });
    stolen_or_not(|| {
        for sum in [items().sum(), items().reduce(|| 0.0, |a, b| a + b)] {
            assert!(sum - STALLED > 0.99 * len as f32, "{sum}");
        }
    });
}
