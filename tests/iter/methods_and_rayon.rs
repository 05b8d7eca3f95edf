//! One pipeline, compiled against both libraries.

use crate::support::pools::pool;
use crate::support::property;

#[test]
fn arbitrary_pipelines_agree_with_rayon() {
    macro_rules! outcomes {
        ($library:ident, $values:expr, $max_len:expr) => {{
            use $library::prelude::*;
            let values = $values.clone().into_par_iter();
            let values = values.with_max_len($max_len).chain(vec![3, 4]);
            let spread = values.flat_map(|n| 0..n % 5).filter(|n| *n != 2);
            let sides: (Vec<u8>, Vec<u8>) = spread.clone().partition(|n| n % 2 == 0);
            (sides, spread.clone().collect::<Vec<_>>(), spread.max_by_key(|n| n / 2))
        }};
    }
    fn agrees(values: Vec<u8>, max_len: u8) {
        let expected = outcomes!(rayon, values, usize::MAX);
        for pool in [1, 2, 3, 8].map(pool) {
            assert_eq!(pool.install(|| outcomes!(nearfork, values, max_len.into())), expected);
        }
    }
    property::check(20, 300, agrees as fn(_, _));
}
