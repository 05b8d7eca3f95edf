//! Yielding a core, unless other programs would keep it for a whole time slice.

use super::clock;
use super::sync::{Relaxed, unmodelled::AtomicU64, yield_now};
use crate::scheduler::tuning::{CROWDED, SLOW_YIELD};

/// Offers this core to other threads. Returns false instead if one has lately kept it for long.
pub fn give_way() -> bool {
    static CROWDED_UNTIL: AtomicU64 = AtomicU64::new(0);
    static SPELL: AtomicU64 = AtomicU64::new(0);
    let (before, until) = (clock::exact_nanos(), CROWDED_UNTIL.load(Relaxed));
    if before < until {
        return false;
    }
    yield_now();
    let after = clock::exact_nanos();
    // Threads that were delayed together count once.
    if after - before > SLOW_YIELD && CROWDED_UNTIL.load(Relaxed) == until {
        let ([shortest, longest], last) = (CROWDED, SPELL.load(Relaxed));
        let spell = if before - until < last { longest.min(8 * last) } else { shortest };
        SPELL.store(spell, Relaxed);
        CROWDED_UNTIL.store(after + spell, Relaxed);
    }
    true
}
