//! What a program is made of, and what a run of it tells.

use super::gauge::Load;
use std::fmt;
use std::sync::Arc;

/// The global pool's number. The others are built for each run.
pub const GLOBAL: usize = 0;
pub const POOLS: usize = 3;

/// How many locks the items share.
pub const LOCKS: usize = 2;

pub struct Program {
    pub sizes: [usize; POOLS],
    /// Each runs on a thread of its own, outside every pool.
    pub callers: Vec<Arc<Step>>,
}

pub struct Step {
    pub kind: Kind,
    pub parts: Vec<Arc<Step>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// An item with no parts.
    Leaf(Item),
    /// The parts in turn.
    Sequence,
    /// The parts in parallel.
    Fork(Form),
    /// Its part so many times, in parallel.
    Repeat(Form, usize),
    /// The parts in parallel, each after an item that waits at a barrier for all the others.
    Meet(Form, Item),
    /// Two parts in parallel, after one has sent the other some numbers over a bounded channel.
    Pipe {
        form: Form,
        capacity: usize,
        item: Item,
    },
    /// A scope whose body is its part. The part's steps may spawn into it.
    Scope {
        fifo: bool,
        in_place: bool,
    },
    /// Sends its part off, and goes on.
    Spawn(Route),
    /// Sends its part off, and blocks for its result.
    Ask(Route, Item),
    /// From outside the pools: sends so many items off, then makes a call whose jobs each block for one.
    Prefetch(Route, Form, usize, Item),
    /// Runs its part on a new thread, and blocks until that ends.
    Thread(Item),
    /// Spawns its part, and yields until that has started.
    YieldUntilStarted {
        local: bool,
    },
    Yield {
        local: bool,
    },
    Install(usize),
    /// Its part on every thread of the current pool.
    Broadcast {
        detached: bool,
    },
    /// Its part, with the same thread index after it as before.
    KeepIndex,
    /// Its part, under the lock that only the program's callers take.
    CallersLock,
}

/// A way to run several jobs in parallel and wait for them.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Join,
    Loop,
    LoopOfSingles,
    Scope { fifo: bool, in_place: bool },
}

/// Where a job is sent.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    Detached { fifo: bool },
    EnclosingScope,
    Pool(usize),
}

/// A stretch of a job in which it neither yields nor waits in a pool.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub id: u64,
    pub pause: Pause,
    pub lock: Option<usize>,
    pub asks_for_index: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Pause {
    None,
    Yield,
    SpinMicros(u64),
    SleepMicros(u64),
}

pub struct Outcome {
    /// Each caller's result, which depends on the order of parts, and then the sum of all items.
    pub results: Vec<u64>,
    pub loads: [Load; POOLS],
    /// The most steps on one stack. The count starts again where a thread may take up any job: in
    /// a broadcast's job, and in every yield but a local one that follows a spawn.
    pub deepest: usize,
    /// What was wrong with thread indices and pool sizes.
    pub faults: Vec<String>,
}

impl Program {
    pub fn nesting(&self) -> usize {
        self.callers.iter().map(|step| step.nesting()).max().unwrap_or(0)
    }

    pub fn outside_threads(&self) -> usize {
        self.callers.iter().map(|step| 1 + step.threads()).sum()
    }
}

impl Step {
    fn nesting(&self) -> usize {
        1 + self.parts.iter().map(|part| part.nesting()).max().unwrap_or(0)
    }

    fn threads(&self) -> usize {
        let own = usize::from(matches!(self.kind, Kind::Thread(_)));
        own + self.parts.iter().map(|part| part.threads()).sum::<usize>()
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        writeln!(f, "{:indent$}{:?}", "", self.kind)?;
        self.parts.iter().try_for_each(|part| part.write(f, indent + 2))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "pools of {:?} threads, the global one first", self.sizes)?;
        self.callers.iter().try_for_each(|step| {
            writeln!(f, "a caller:")?;
            step.write(f, 2)
        })
    }
}
