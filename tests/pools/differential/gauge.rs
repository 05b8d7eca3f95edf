//! Counts the items in progress, and judges the count by the promise that a size is a limit.

use std::env;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Half the time without an item's end after which a waiting caller may go ahead. A busy machine
/// can cause such a stall in any program, so a test has to notice it and allow for it.
const STALL: Duration = Duration::from_millis(50);

/// A pool lets callers go ahead sooner once it has stalled, so a stall counts for this long.
const AFTERMATH: Duration = Duration::from_secs(4);

/// The last stall in this process, since the global pool outlives each gauge.
static LAST_STALL: Mutex<Option<Instant>> = Mutex::new(None);

/// What a gauge has seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    /// The most items in progress at any time.
    pub most: usize,
    /// The most items in progress, leaving out stalls and their aftermath.
    pub most_unstalled: usize,
    pub stalled: bool,
}

struct State {
    running: usize,
    last_end: Instant,
    load: Load,
}

/// The items in progress in one pool.
pub struct Gauge {
    global: bool,
    state: Mutex<State>,
}

impl Gauge {
    /// Only the global pool's callers run items, so only its stalls matter.
    pub fn new(global: bool) -> Self {
        let state = State { running: 0, last_end: Instant::now(), load: Load::default() };
        Gauge { global, state: Mutex::new(state) }
    }

    /// Runs `item`, which must not call into a pool to wait.
    pub fn during<R>(&self, item: impl FnOnce() -> R) -> R {
        self.update(|state, excused| {
            state.running += 1;
            state.load.most = state.load.most.max(state.running);
            if !excused {
                state.load.most_unstalled = state.load.most_unstalled.max(state.running);
            }
        });
        let result = item();
        self.update(|state, _| {
            state.running -= 1;
            state.last_end = Instant::now();
        });
        result
    }

    fn update(&self, change: impl FnOnce(&mut State, bool)) {
        let mut state = self.state.lock().unwrap();
        let mut last_stall = LAST_STALL.lock().unwrap();
        if self.global && state.last_end.elapsed() >= STALL {
            state.load.stalled = true;
            *last_stall = Some(Instant::now());
        }
        // A caller that went ahead stays ahead until its call ends.
        let excused = state.load.stalled || last_stall.is_some_and(|it| it.elapsed() < AFTERMATH);
        change(&mut state, self.global && excused);
    }

    pub fn load(&self) -> Load {
        self.state.lock().unwrap().load
    }
}

/// How many items a pool may have in progress.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    usually: usize,
    after_a_stall: usize,
}

impl Limit {
    pub fn exactly(size: usize) -> Self {
        Limit { usually: size, after_a_stall: size }
    }

    /// The limit that this process's environment sets, with so many threads calling from outside.
    pub fn of_global_pool(size: usize, callers: usize) -> Self {
        let chosen = env::var("RAYON_NUM_THREADS").is_ok_and(|size| size != "0");
        let waits = env::var("NEARFORK_CALLER").is_ok_and(|caller| caller == "waits");
        let usually = if chosen { size } else { 2 * size };
        Limit { usually, after_a_stall: if waits { usually } else { usually + callers } }
    }

    pub fn allows(self, load: Load) -> bool {
        load.most_unstalled <= self.usually && load.most <= self.after_a_stall
    }
}
