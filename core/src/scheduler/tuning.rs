//! Every number that trades one cost against another. Times are in nanoseconds. No result depends
//! on any of them.

// Stealing.

/// Work that has been pending for less than this is left to its owner, who may be about to reach
/// it: a steal costs both sides about as much.
pub const RIPE: u64 = 1_500;

/// How long an owner has to answer a request before its arms are published by force.
pub const ANSWER: u64 = 6_000;

/// The least time between two barriers of one pool, since each interrupts every running thread.
pub const BARRIER_GAP: u64 = 20_000;

/// How long a thief tries only its own node while something there looks promising.
pub const NEAR_FIRST: u64 = 30_000;

/// How long a thief leaves a `with_affinity` loop alone. A smaller imbalance costs less than moving
/// the data to another cache and back.
pub const AFFINE: u64 = 8_000;

/// On another node, an arm that is this many times younger than the oldest is tried last.
pub const YOUNG_ARM_RATIO: u64 = 4;

// Queues.

/// The most jobs that one steal moves, which bounds how long it keeps the victim's lock.
pub const MAX_BATCH: usize = 128;

/// The largest buffer that is kept for reuse, in jobs.
pub const MAX_KEPT: usize = 4 * MAX_BATCH;

/// How far into a queue a labelled job is looked for, which keeps a task's join constant in cost.
pub const LABEL_REACH: usize = 32;

/// Once in this many jobs a thread starts with the injector, and once with a steal, so that no
/// stream of one kind starves another.
pub const FAIR_TURNS: u8 = 8;

/// Once in this many jobs a thread prefers its oldest queue. Futures that keep waking each other
/// keep a newer one open for ever.
pub const OLDEST_QUEUE_TURNS: u8 = 64;

// Searching and sleeping.

/// How long a thread that has run out of work keeps searching: about what a sleep and a wake cost.
pub const SPIN: u64 = 60_000;

/// How long it keeps searching after a timed park, if something looks promising.
pub const GLANCE: u64 = 30_000;

/// The pause between searches doubles between these, since each disturbs the victims' caches.
pub const PAUSE: [u64; 2] = [250, 4_000];

/// A timed park doubles between these. The longest is the delay that unannounced arms can suffer.
pub const TIMED_PARK: [u64; 2] = [50_000, 800_000];

/// How long a pool keeps a poller after it was last used.
pub const POLL: u64 = 40_000_000;

/// How many of a pool's threads may search at once.
pub fn most_searchers(threads: usize) -> usize {
    threads.isqrt().max(2)
}

// Waking and starting threads.

/// Less work than this is over before a sleeping thread could join in.
pub const WORTH_A_WAKE: u64 = 50_000;

/// An outside call that took this long wakes a worker at the start of its next run.
pub const LONG_CALL: u64 = 30_000;

/// How long a spare with no duty waits for one, and the sentry's longest sleep.
pub const LINGER: u64 = 40_000_000;

/// How long a pool does without a worker that the system refused, before it asks again.
pub const RETRY: u64 = 50_000_000;

/// The most spare threads of a pool, unless its builder says otherwise.
pub const MOST_SPARES: usize = 256;

const _: () = {
    // One search lasts long enough to request, force, and let the arm ripen.
    assert!(ANSWER + BARRIER_GAP + RIPE < GLANCE && GLANCE < SPIN);
    // A thief tries that at home, and still gets to other nodes and to affine work before it sleeps.
    assert!(ANSWER + BARRIER_GAP + RIPE < NEAR_FIRST && NEAR_FIRST < SPIN && AFFINE < GLANCE);
    // An idle pool is silent after 100 ms, even if its sentry sleeps and then lingers.
    assert!(POLL + TIMED_PARK[1] < 100_000_000 && 2 * LINGER < 100_000_000);
};
