//! The scheduler's thresholds and time-outs. Times are in nanoseconds, except the milliseconds that
//! `patience` takes. Most affect only speed, but each `Patience` also decides when a stalled pool
//! exceeds its size or shares an index.

// Stealing.

/// Work that has been pending for less than this is left to its owner, who may be about to reach
/// it: a steal costs both sides about as much.
pub const RIPE: u64 = 1_500;

/// How long an owner has to answer a request before its arms are published by force.
pub const ANSWER: u64 = 6_000;

/// The least time between two barriers of one pool, since each interrupts every running thread.
pub const fn barrier_gap(cores: usize) -> u64 {
    if cores > 20 { 1_000 * cores as u64 } else { 20_000 }
}

/// A barrier is given up once this many in a row have taken this long.
pub const SLOW_BARRIERS: usize = 4;
pub const SLOW_BARRIER: u64 = 1_000_000;

/// How many forks with real fences cost about as much as registering for the barrier, and how many
/// a thread makes before it reports them.
pub const FENCED_FORKS: usize = 1 << 19;
pub const FENCED_BATCH: u32 = 1 << 12;

/// How long after its first pool a process reads the topology, which takes 0.1 ms for each CPU.
pub const DETECT_AFTER: u64 = 20_000_000;

/// How many external threads without work thieves may have to pass over.
pub const IDLE_EXTERNALS: usize = 8;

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

/// How long a thief's batch of jobs should last, and how many times larger than its last it may be.
pub const BATCH_NANOS: u64 = 20_000;
pub const BATCH_GROWTH: u64 = 4;

/// The largest buffer that is kept for reuse, in jobs.
pub const MAX_KEPT: usize = 4 * MAX_BATCH;

/// A thread that sends jobs from outside yields when this many are queued, and at each doubling.
pub const BACKLOG: usize = 1 << 11;

/// The most latches that a thread keeps for reuse.
pub const KEPT_LATCHES: usize = 32;

/// With more queues than this, a job joins an older queue of its scope instead of opening one.
pub const FEW_QUEUES: usize = 8;

/// After this many jobs of one queue in a row, a thread expects the last to spawn another.
pub const LONG_RUN: usize = if cfg!(nearfork_loom) { 0 } else { 8 };

/// The most detached jobs that a thread runs in a row before it searches as usual.
pub const DETACHED_RUN: usize = 256;

/// How long a worker that has run a broadcast job yields for the next, for each worker of its pool:
/// about what it costs to wake one.
pub const BROADCAST_PAUSE: u64 = 8_000;

/// How long a broadcast job waits for a stream of local jobs to end.
pub const PINNED_WAIT: u64 = 1_000_000_000;

/// How far into a queue a labelled job is looked for, which keeps a task's join constant in cost.
pub const LABEL_REACH: usize = 32;

/// How often a thread that never runs out of its own jobs checks whether they are becoming fewer.
pub const STREAM_CHECK: u64 = 500_000_000;

/// While they are not, it starts with the injector once in this many jobs, and once with a steal.
pub const FAIR_TURNS: u8 = 8;

/// It then also prefers its oldest queue once in this many.
pub const OLDEST_QUEUE_TURNS: u8 = 64;

/// How often, and at least how far apart, a thread looks for work that it cannot yet steal before it
/// takes an outside job instead.
pub const LOOKS_BEFORE_OUTSIDE: u8 = if cfg!(nearfork_loom) { 1 } else { 8 };
pub const LOOK_GAP: u64 = 5_000;

// Searching and sleeping.

/// How long a thread that has run out of work keeps searching: about what a sleep and a wake cost.
pub const SPIN: u64 = 60_000;

/// In a pool with a few threads for each core, how much longer it does while others have its core.
pub const MOST_AWAY: u64 = 5_000_000;

/// As `SPIN`, with nothing in sight, for a worker of a small pool that was last woken after a long rest.
pub const BRIEF_SPIN: u64 = 6_000;

/// How long it keeps searching after a timed park, if something looks promising.
pub const GLANCE: u64 = 30_000;

/// The pause between searches doubles between these, since each disturbs the victims' caches.
pub const PAUSE: [u64; 2] = [250, 4_000];

/// A yield that takes this long suggests that other programs want every core. Threads then sleep
/// instead, since one that has slept gets its core back at once.
pub const SLOW_YIELD: u64 = 500_000;

/// For how long they do. It grows eightfold each time that the next slow yield follows as soon.
pub const CROWDED: [u64; 2] = [1_000_000, 250_000_000];

/// A timed park doubles between these. The longest is the delay that unannounced arms can suffer.
pub const TIMED_PARK: [u64; 2] = [50_000, 800_000];

/// How long a pool keeps a poller after it was last used. A worker that is woken after a longer rest
/// does not poll, since that would not have spared the wake.
pub const POLL: u64 = 5_000_000;

/// How many of a pool's threads may search at once. A few for each core keep the cores from idling.
/// Among more, the thief that happens to have a core is seldom a near one.
pub fn most_searchers(threads: usize, cores: usize) -> usize {
    threads.isqrt().max(4 * cores)
}

// Large pools.

/// A pool with more cores is large.
pub const FEW_CORES: usize = 8;

/// How many threads one search tries: of those that share a cache, the rest of the node, and others.
pub const PROBES: [usize; 3] = [6, 3, 1];

/// The pause between two such searches.
pub const SAMPLING_PAUSE: u64 = 300;

/// About how long a steal from another node keeps its victim's lock.
pub const VISIT: u64 = 1_000;

/// The most by which a time that a thread reads from another may lie after its own last reading.
pub const SKEW: u64 = 100_000;

/// While outside jobs wait, a thief looks at every thread this often.
pub const SCAN_GAP: u64 = 200_000;

/// How long a thief takes the threads to be where they were.
pub const PLACES_LAST: u64 = 2_000_000;

/// How many workers share one count of searchers.
pub const SEARCHERS_A_LINE: usize = 16;

/// As `SPIN`. Waking many takes longer, and each worker has its own time, so that they do not queue
/// for the lock on their way to sleep.
pub fn spin_in_a_large_pool(cores: usize, worker: usize) -> u64 {
    SPIN + 2_000 * (cores + worker % cores) as u64
}

/// The pause between tries for a lock of the whole pool doubles between these. One cache line must
/// serve all that wait.
pub fn lock_pause(cores: usize) -> [u64; 2] {
    [500, 400 * cores as u64]
}

/// After that long a thread sleeps on the lock of the sleepers.
pub const LOCK_PATIENCE: u64 = 20_000_000;

/// How many sleepers a worker wakes if it finds a job after a sleep.
pub fn fan_out(cores: usize) -> usize {
    cores.saturating_sub(2).min(3)
}

/// The deepest latch whose ancestors are searched for sleeping waiters, to spare the lock.
pub const SHALLOW: usize = 64;

// Dealing.

/// The least work that is dealt to a thread.
pub const LEAST_SHARE: u64 = 5_000;

/// By how much the ends of equal shares may differ.
pub const SHARES_DIFFER: u64 = 5_000;

/// How long a worker that has ended its share of a dealt loop waits for the next, before it searches;
/// and how long the thieves of a large pool leave a new share alone.
pub fn time_to_deal(cores: usize) -> u64 {
    SHARES_DIFFER.max(2_500 * u64::from(cores.ilog2()))
}

// Waking and starting threads.

/// Less work than this is over before a sleeping thread could join in.
pub const WORTH_A_WAKE: u64 = 50_000;

/// The work that repays each of several wakes at once.
pub const WORTH_A_HELPER: u64 = 100_000;

/// An outside call that took this long wakes a worker at the start of its next run.
pub const LONG_CALL: u64 = 30_000;

/// The least time between two moves of a worker off a CPU that another thread of its pool is using.
pub const MOVE_GAP: u64 = 10_000_000;

/// How long a spare with no duty waits for one, and the sentry's longest sleep.
pub const LINGER: u64 = 40_000_000;

/// How long a pool does without a worker that the system refused, before it asks again.
pub const RETRY: u64 = 50_000_000;

// Slots.

/// How long a thread spins for a slot before it sleeps. A searcher gives its own up within this.
pub const CLAIM_SPIN: u64 = 10_000;

/// How many new callers may go before an older one, so that they wake on idle CPUs.
pub const OVERTAKING: usize = 16;

/// How long no new caller may start before running threads make room for one.
pub const OVERDUE: u64 = 300_000;

/// A call that starts this soon after the thread's last is taken to be as long.
pub const AT_ONCE: u64 = 500_000;

/// After this long no new caller waits for a call to end, and pending work goes before new callers.
pub const LONG_TURN: u64 = 4_000_000;

/// How often a thread offers its core to the caller that woke it. The system may decline an offer.
pub const OFFERS: usize = 4;

/// It makes none while this many new callers wait for each slot.
pub const LONG_QUEUE: usize = 8;

/// The least time for which the last worker sees whether callers get on without it. While they do
/// not, the time between its trials doubles between these multiples of a trial's length.
pub const TRIAL: u64 = 150_000;
pub const TRIAL_GAP: [u64; 2] = [20, 320];

/// How long a thread waits for a slot whose holder gets on, before that one stands back; and for
/// how long it then does. The first is also the longest that detached jobs hold a new caller back.
pub const STARVED: u64 = 1_000_000_000;
pub const STAND_BACK: u64 = 1_000_000;

/// How long callers get the last slot with care after they have stalled a pool.
pub const WARY: u64 = 60_000_000_000;

/// How long a waiter sleeps before a spare may take its place.
pub const GRACE: u64 = 5_000_000;

/// The longest pause between two looks at a pool that may have stalled.
pub const WATCH: u64 = 10_000_000;

/// How long the holders of slots may pass no job and no fork before they are taken to be stuck, by
/// what the liveliest of them is doing.
#[derive(Clone, Copy)]
pub struct Patience {
    pub blocked: u64,
    pub asleep: u64,
    pub running: u64,
    /// Whether it is shorter when the pool has lately stalled.
    pub hastens: bool,
}

const fn patience(millis: [u64; 3], hastens: bool) -> Patience {
    let [blocked, asleep, running] = millis;
    const NANOS: u64 = 1_000_000;
    Patience { blocked: blocked * NANOS, asleep: asleep * NANOS, running: running * NANOS, hastens }
}

const NEVER: u64 = u64::MAX >> 20;

/// Before a new caller starts without a slot.
pub const FOR_A_NEW_CALLER: Patience = patience([100, 100, 1_000], true);
pub const FOR_A_NEW_CALLER_BESIDE_INDICES: Patience = patience([1_000; 3], false);

/// Before a caller without a slot helps with a scope whose jobs are running already, or the lookout runs
/// skipped jobs.
pub const FOR_A_HELPER: Patience = patience([500, NEVER, NEVER], true);

/// Before a worker starts a job, or a thread that lent its slot goes on, without one. A program
/// with one caller gets here too, and on a busy machine a lock may be held for long.
pub const FOR_THE_POOL: Patience = patience([500, 3_000, 3_000], true);

/// As `FOR_THE_POOL`, where several calls share a chosen size with workers. Slow items are likelier there.
pub const FOR_A_SHARED_POOL: Patience = patience([3_000; 3], true);

/// Before a waiter makes way for a spare, in a pool whose threads the program prepares.
pub const FOR_A_STRANGER: Patience = patience([50, 3_000, 3_000], true);

/// Before a thread that has no slot is told an index that a blocked thread has too.
pub const FOR_AN_INDEX: Patience = patience([3_000, NEVER, NEVER], false);

/// How many times longer patience with one slot lasts while others get on.
pub const BESIDE_PROGRESS: u64 = 10;

/// The most patience there is where the system does not say what threads are doing.
pub const UNOBSERVED: u64 = 3_000_000_000;

/// In a spell of haste each stall divides patience by four, up to this in all.
pub const HASTIEST: u64 = 256;

/// A spell that begins within this time of the last one's end is twice as long, up to the longest.
pub const FORGET: u64 = 4_000_000_000;
pub const LONGEST_HASTE: u64 = 16_000_000_000;

/// The most spare threads of a pool, unless its builder says otherwise.
pub const MOST_SPARES: usize = 256;

const _: () = {
    // One search lasts long enough to request, force, and let the arm ripen.
    assert!(ANSWER + barrier_gap(FEW_CORES) + RIPE < GLANCE && GLANCE < SPIN);
    // An outside job is put off for as long.
    assert!(cfg!(nearfork_loom) || GLANCE < LOOK_GAP * (LOOKS_BEFORE_OUTSIDE as u64 - 1));
    // A thief tries that at home, and still gets to other nodes and to affine work before it sleeps.
    assert!(
        ANSWER + barrier_gap(FEW_CORES) + RIPE < NEAR_FIRST && NEAR_FIRST < SPIN && AFFINE < GLANCE
    );
    // An idle pool is silent after 100 ms, even if its sentry sleeps and then lingers.
    assert!(POLL + TIMED_PARK[1] < 100_000_000 && 2 * LINGER < 100_000_000);
};
