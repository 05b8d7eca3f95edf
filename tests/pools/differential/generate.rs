//! Makes programs that must end on rayon.
//!
//! A rayon thread that waits in a `join`, scope, `install` or broadcast takes up any job of its
//! pool, on top of the wait. So a program hangs there in two ways: every thread blocks in the
//! program's own code, or a job blocks on something that lies buried beneath a blocked job. These
//! rules exclude both.
//!
//! 1. **One thread of each pool stays free.** A step gets an allowance of threads that it may block,
//!    which starts at one less than the pool's size. A barrier of *k* jobs takes *k* - 1, since the
//!    last to arrive releases the rest; a channel, a question or a new thread takes one. Parallel
//!    parts share the allowance, and a job that may outlive its step gets none. The free thread
//!    sooner or later starts every pending job. Threads outside the pools block for nothing.
//! 2. **Barriers and channels need only that thread.** Their jobs are forked with no wait in
//!    between, and each goes to the barrier or channel first thing, so none is buried before it
//!    arrives. A loop of no more items than threads gives each item a job of its own.
//! 3. **Every other wait is for work that began later.** A job is buried only beneath jobs that
//!    began later too, so these waits form no cycle.
//! 4. **A broadcast waits for older work**, since it needs the threads that are blocked. So in a
//!    program with broadcasts, a pool's thread blocks only for leaves, which cannot be buried.
//! 5. **No lock that a job takes is held across a call that waits or yields.** The callers have a
//!    lock of their own, which they do hold across such calls.
//! 6. **Outside jobs and calls start in order.** So every job of a call may block for a leaf that its
//!    caller sent off before.

use super::program::*;
use std::sync::Arc;

/// Where a step will run, and what it may do there.
#[derive(Clone, Copy)]
struct Setting {
    /// `None` outside every pool.
    pool: Option<usize>,
    /// The pool of the enclosing scope.
    scope: Option<usize>,
    allowance: [usize; POOLS],
    /// About how many steps it may run.
    size: usize,
}

impl Setting {
    /// The pool that its parallel calls go to.
    fn target(self) -> usize {
        self.pool.unwrap_or(GLOBAL)
    }

    fn inside(self) -> Self {
        Setting { pool: Some(self.target()), ..self }
    }

    fn detached(self, pool: usize) -> Self {
        Setting { pool: Some(pool), scope: None, ..self }
    }

    fn never_blocking(self) -> Self {
        Setting { allowance: [0; POOLS], ..self }
    }

    fn shrunk(self, divisor: usize) -> Self {
        Setting { size: self.size / divisor, ..self }
    }

    /// What is left while this thread blocks, if it may.
    fn blocked(mut self) -> Option<Self> {
        if let Some(pool) = self.pool {
            self.allowance[pool] = self.allowance[pool].checked_sub(1)?;
        }
        Some(self)
    }
}

struct Generator {
    state: u64,
    sizes: [usize; POOLS],
    broadcasts: bool,
    yields: bool,
    asks_for_indices: bool,
}

pub fn program(seed: u64, global_size: usize) -> Program {
    let mut it = Generator {
        state: seed,
        sizes: [global_size; POOLS],
        broadcasts: false,
        yields: false,
        asks_for_indices: false,
    };
    it.sizes = [global_size, it.pick(&[1, 2, 2, 3, 4, 8]), it.pick(&[1, 2, 3])];
    (it.broadcasts, it.yields, it.asks_for_indices) = (it.one_in(3), it.one_in(2), !it.one_in(4));
    let count = it.pick(&[1, 1, 2, 3, 5, 12]);
    let size = it.pick(&[8, 30, 100]).max(4 * count);
    let whole = Setting { pool: None, scope: None, allowance: it.sizes.map(|n| n - 1), size };
    let shares = it.share(whole, count);
    let callers = shares.into_iter().map(|share| it.caller(share)).collect();
    Program { sizes: it.sizes, callers }
}

fn step(kind: Kind, parts: impl IntoIterator<Item = Arc<Step>>) -> Arc<Step> {
    Arc::new(Step { kind, parts: parts.into_iter().collect() })
}

impl Generator {
    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) % bound as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn caller(&mut self, setting: Setting) -> Arc<Step> {
        let calls = 1 + self.below(3);
        let each = Setting { size: (setting.size / calls).max(3), ..setting };
        let call = |_| {
            let call = self.step(each);
            if self.one_in(6) { step(Kind::CallersLock, [call]) } else { call }
        };
        step(Kind::Sequence, (0..calls).map(call))
    }

    /// Divides a setting among parallel parts: often unevenly, so that large barriers occur.
    fn share(&mut self, whole: Setting, count: usize) -> Vec<Setting> {
        let mut shares = vec![whole.never_blocking().shrunk(count); count];
        let favourite = self.one_in(2).then(|| self.below(count));
        for pool in 0..POOLS {
            for _ in 0..whole.allowance[pool] {
                shares[favourite.unwrap_or_else(|| self.below(count))].allowance[pool] += 1;
            }
        }
        shares[favourite.unwrap_or(0)].size += whole.size / 4;
        shares
    }

    fn parallel(&mut self, kind: Kind, form: Form, setting: Setting, count: usize) -> Arc<Step> {
        let shares = self.share(Self::within(form, setting), count);
        step(kind, shares.into_iter().map(|share| self.step(share)))
    }

    fn within(form: Form, setting: Setting) -> Setting {
        match form {
            Form::Scope { .. } => Setting { scope: Some(setting.target()), ..setting.inside() },
            _ => setting.inside(),
        }
    }

    fn form(&mut self) -> Form {
        let scope = Form::Scope { fifo: self.one_in(3), in_place: self.one_in(3) };
        self.pick(&[Form::Join, Form::Join, Form::Loop, Form::LoopOfSingles, scope, scope])
    }

    fn item(&mut self) -> Item {
        let micros = self.pick(&[2, 20, 200]);
        let (spin, sleep) = (Pause::SpinMicros(micros / 2), Pause::SleepMicros(micros));
        Item {
            id: self.below(1 << 16) as u64,
            pause: self.pick(&[Pause::None, Pause::None, Pause::Yield, spin, sleep, sleep]),
            lock: self.one_in(5).then(|| self.below(LOCKS)),
            asks_for_index: self.asks_for_indices && self.one_in(2),
        }
    }

    /// A route, and the setting of the job that takes it.
    fn route(&mut self, setting: Setting) -> (Route, Setting) {
        match (self.below(5), setting.scope) {
            (0..3, Some(pool)) => (Route::EnclosingScope, Setting { pool: Some(pool), ..setting }),
            (3, _) => {
                let pool = self.built_pool();
                (Route::Pool(pool), setting.detached(pool))
            }
            _ => (Route::Detached { fifo: self.one_in(3) }, setting.detached(setting.target())),
        }
    }

    fn built_pool(&mut self) -> usize {
        self.pick(&[1, 1, 2])
    }

    fn step(&mut self, setting: Setting) -> Arc<Step> {
        if setting.size <= 1 {
            return step(Kind::Leaf(self.item()), []);
        }
        let setting = Setting { size: setting.size - 1, ..setting };
        loop {
            if let Some(step) = self.attempt(setting) {
                return step;
            }
        }
    }

    /// Draws a kind of step, and makes one if the setting allows it.
    fn attempt(&mut self, setting: Setting) -> Option<Arc<Step>> {
        let (form, target) = (self.form(), setting.target());
        let may_block = setting.allowance[target];
        let in_pool = setting.pool.is_some();
        Some(match self.below(26) {
            0..2 => step(Kind::Sequence, [0; 2].map(|_| self.step(setting.shrunk(2)))),
            2..6 => {
                let count = self.pick(&[1, 2, 2, 2, 3, 5]);
                self.parallel(Kind::Fork(form), form, setting, count)
            }
            6 => {
                let count = self.pick(&[0, 4, 9, 40]);
                let each = Self::within(form, setting).never_blocking().shrunk(1 + count / 4);
                step(Kind::Repeat(form, count), [self.step(each)])
            }
            7..9 if may_block > 0 => {
                let count = 2 + self.below(may_block).max(self.below(may_block));
                let kind = Kind::Meet(form, self.item());
                self.parallel(kind, form, setting, count)
            }
            9 if may_block > 0 => {
                let kind = Kind::Pipe { form, capacity: self.below(3), item: self.item() };
                self.parallel(kind, form, setting, 2)
            }
            10..12 => {
                let (fifo, in_place) = (self.one_in(3), self.one_in(3));
                let body = if in_place { setting } else { setting.inside() };
                let body = self.step(Setting { scope: Some(target), ..body });
                step(Kind::Scope { fifo, in_place }, [body])
            }
            12..14 => {
                let (route, there) = self.route(setting.never_blocking().shrunk(2));
                let spawn = step(Kind::Spawn(route), [self.step(there)]);
                step(Kind::Sequence, [spawn, self.step(setting.shrunk(2))])
            }
            14..17 => {
                let (route, there) = self.route(setting.blocked()?);
                let only_a_leaf = self.broadcasts && in_pool || self.one_in(3);
                let there = if only_a_leaf { Setting { size: 0, ..there } } else { there };
                step(Kind::Ask(route, self.item()), [self.step(there)])
            }
            17 if in_pool && !self.broadcasts => {
                let outside = Setting { pool: None, ..setting.blocked()? };
                step(Kind::Thread(self.item()), [self.step(outside)])
            }
            18 if in_pool && self.yields => {
                let job = Setting { scope: None, ..setting.never_blocking().shrunk(2) };
                step(Kind::YieldUntilStarted { local: !self.one_in(3) }, [self.step(job)])
            }
            19 if in_pool && self.yields => {
                let give_way = step(Kind::Yield { local: self.one_in(2) }, []);
                step(Kind::Sequence, [give_way, self.step(setting)])
            }
            20..22 => {
                let pool = self.built_pool();
                step(Kind::Install(pool), [self.step(Setting { pool: Some(pool), ..setting })])
            }
            22 if self.broadcasts => {
                let each = setting.inside().never_blocking().shrunk(self.sizes[target].max(2));
                let each = self.step(Setting { scope: None, ..each });
                step(Kind::Broadcast { detached: self.one_in(3) }, [each])
            }
            23 if in_pool && self.asks_for_indices => step(Kind::KeepIndex, [self.step(setting)]),
            24.. if !in_pool => {
                let route = match setting.scope {
                    Some(GLOBAL) => Route::EnclosingScope,
                    _ => Route::Detached { fifo: false },
                };
                step(Kind::Prefetch(route, form, self.pick(&[2, 5, 12]), self.item()), [])
            }
            _ => return None,
        })
    }
}
