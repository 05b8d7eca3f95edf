//! Results that are written into spare capacity: in place if their number is known, else by buffers.

use crate::drops::Drops;
use crate::panics::{throw, thrown_by};
use crate::{Signal, on_threads};
use nearfork::iter::Either;
use nearfork::prelude::*;

const LEN: usize = 4;

/// The numbers below `LEN`, some of which another thread takes.
fn shared() -> impl IndexedParallelIterator<Item = usize> {
    let signal = Signal::default();
    (0..LEN).into_par_iter().inspect(move |&index| signal.force_steal(index, LEN))
}

#[expect(clippy::vec_box, reason = "Miri sees a box that is lost or freed twice")]
fn boxes(values: impl IntoIterator<Item = usize>) -> Vec<Box<usize>> {
    values.into_iter().map(Box::new).collect()
}

#[test]
fn a_known_number_of_items_is_written_in_place() {
    on_threads(2, || {
        let mut all = boxes([9]);
        all.par_extend(shared().map(Box::new));
        assert_eq!(all, boxes([9].into_iter().chain(0..LEN)));
        let halves: (Vec<_>, Vec<_>) = shared().map(|n| (Box::new(n), ())).unzip();
        assert_eq!(halves, (boxes(0..LEN), vec![(); LEN]));
        let groups: Vec<_> = shared().flat_map_iter(|n| [2 * n, 2 * n + 1].map(Box::new)).collect();
        assert_eq!(groups, boxes(0..2 * LEN));
    });
}

#[test]
fn an_unknown_number_of_items_goes_through_buffers() {
    on_threads(2, || {
        let even = || shared().filter(|n| n % 2 == 0);
        assert_eq!(even().collect::<Vec<_>>(), [0, 2]);
        let mut all = boxes([9]);
        all.par_extend(shared().map(Box::new).filter(|n| **n > 1));
        assert_eq!(all, boxes([9, 2, 3]));
        let sides: (Vec<_>, Vec<_>) = shared().partition_map(|n| {
            if n < 2 { Either::Left(Box::new(n)) } else { Either::Right([n; 3]) }
        });
        assert_eq!(sides, (boxes(0..2), (2..LEN).map(|n| [n; 3]).collect()));
    });
}

#[test]
fn large_buffers_grow_and_are_joined_by_several_threads() {
    on_threads(2, || {
        let large = |n| (Box::new(n), [0u8; 140_000]);
        let all: Vec<_> = shared().filter_map(|n| (n != 2).then(|| large(n))).collect();
        assert!(all.iter().map(|item| *item.0).eq([0, 1, 3]));
    });
}

#[test]
fn a_panic_or_an_error_drops_what_was_collected() {
    on_threads(2, || {
        let drops = Drops::default();
        for victim in [0, LEN - 1] {
            let items = || shared().map(|n| if n == victim { throw(()) } else { drops.track(n) });
            thrown_by::<(), Vec<_>>(|| items().collect());
            thrown_by::<(), Vec<_>>(|| items().filter(|_| true).collect());
            thrown_by::<(), (Vec<_>, Vec<_>)>(|| items().map(|it| (it, drops.track(0))).unzip());
            thrown_by::<(), Vec<_>>(|| items().flat_map_iter(|it| [it, drops.track(0)]).collect());
            let results = shared().map(|n| if n == victim { Err(n) } else { Ok(drops.track(n)) });
            assert_eq!(results.collect::<Result<Vec<_>, _>>().unwrap_err(), victim);
        }
        drops.assert_balanced();
    });
}
