//! Textbook work stealing: a fenced deque for each thread, and random victims.
//!
//! A thread whose second arm was stolen runs any job that it can steal. A loop is halved down to an
//! eighth of a thread's share, or 2,048 items. Thieves spin for a millisecond before they sleep, and
//! each push wakes one sleeper.

use crate::host::Modelled;
use crate::runtime::Runtime;
use machine::cell::UnsafeCell;
use machine::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::*, fence};
use machine::sync::{Condvar, Mutex};
use std::cell::Cell;
use std::iter::Sum;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64 as Uncharged;

const SPIN_NANOS: u64 = 1_000_000;
const ATTEMPTS_A_YIELD: u64 = 16;
const CAPACITY: usize = 1 << 14;

/// A second arm, in its owner's frame.
struct Job<'a> {
    arm: UnsafeCell<&'a mut (dyn FnMut() + Send)>,
    is_done: AtomicBool,
}

#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

struct Deque {
    top: Apart<AtomicUsize>,
    bottom: Apart<AtomicUsize>,
    jobs: Box<[AtomicPtr<()>]>,
    /// Its thread's socket, for the count of steals alone.
    socket: Uncharged,
}

impl Deque {
    fn new() -> Self {
        let jobs = (0..CAPACITY).map(|_| AtomicPtr::default()).collect();
        Self { top: Apart(1.into()), bottom: Apart(1.into()), jobs, socket: 0.into() }
    }

    fn push(&self, job: *mut ()) {
        let bottom = self.bottom.0.load(Relaxed);
        assert!(bottom - self.top.0.load(Acquire) < CAPACITY, "the deque is full");
        self.jobs[bottom % CAPACITY].store(job, Relaxed);
        self.bottom.0.store(bottom + 1, Release);
    }

    /// Takes the newest job back. Returns false if it was stolen.
    fn pop(&self) -> bool {
        let bottom = self.bottom.0.load(Relaxed) - 1;
        self.bottom.0.store(bottom, Relaxed);
        // Pairs with the fence in `steal`: one of the two sees the other's claim.
        fence(SeqCst);
        let top = self.top.0.load(Relaxed);
        top < bottom || {
            let won = top == bottom && self.claim(top);
            self.bottom.0.store(bottom + 1, Relaxed);
            won
        }
    }

    fn claim(&self, top: usize) -> bool {
        self.top.0.compare_exchange(top, top + 1, SeqCst, Relaxed).is_ok()
    }

    fn steal(&self) -> Option<*mut ()> {
        let top = self.top.0.load(Acquire);
        fence(SeqCst);
        let job =
            (top < self.bottom.0.load(Acquire)).then(|| self.jobs[top % CAPACITY].load(Relaxed));
        job.filter(|_| self.claim(top))
    }
}

struct Pool {
    threads: usize,
    /// The workers', then those that callers borrow.
    deques: Vec<Deque>,
    /// How many have ever been in use, and those of them that are free.
    victims: Apart<AtomicUsize>,
    free: Apart<Mutex<Vec<usize>>>,
    sleepers: Apart<AtomicUsize>,
    /// Wakes that no sleeper has taken yet.
    wakes: Apart<Mutex<usize>>,
    woken: Condvar,
    steals: [Uncharged; 2],
}

static POOL: OnceLock<Pool> = OnceLock::new();

machine::thread_local! {
    static OWN: Cell<Option<usize>> = Cell::new(None);
    static DICE: Cell<u64> = Cell::new(machine::thread::id() as u64);
}

fn pool() -> &'static Pool {
    POOL.get().expect("the pool has started")
}

fn socket() -> u64 {
    simulated_core::topology::Topology::current().node_of(machine::core()).unwrap_or(0) as u64
}

impl Pool {
    fn wake_one(&self) {
        if self.sleepers.0.load(Relaxed) > 0
            && self.sleepers.0.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)).is_ok()
        {
            *self.wakes.0.lock().expect("no lock is poisoned") += 1;
            self.woken.notify_one();
        }
    }

    /// A push that it misses is run by its owner, so no fence is spent on that.
    fn sleep(&self) {
        self.sleepers.0.fetch_add(1, Relaxed);
        let mut wakes = self.wakes.0.lock().expect("no lock is poisoned");
        while *wakes == 0 {
            wakes = self.woken.wait(wakes).expect("no lock is poisoned");
        }
        *wakes -= 1;
    }

    /// Tries a random victim. Returns whether it ran a job.
    fn steal(&self, own: usize) -> bool {
        let mut dice = fastrand::Rng::with_seed(DICE.get());
        let (victim, turn) =
            (dice.usize(..self.victims.0.load(Relaxed)), dice.u64(..ATTEMPTS_A_YIELD));
        DICE.set(dice.get_seed());
        let Some(job) = (victim != own).then(|| self.deques[victim].steal()).flatten() else {
            if turn == 0 {
                machine::thread::yield_now()
            } else {
                machine::hint::spin_loop()
            }
            return false;
        };
        self.deques[own].socket.store(socket(), Relaxed);
        self.steals[0].fetch_add(1, Relaxed);
        self.steals[1]
            .fetch_add((self.deques[victim].socket.load(Relaxed) != socket()).into(), Relaxed);
        // SAFETY: the job was claimed once, and its owner stays in `fork` until it is done.
        unsafe {
            let job = &*job.cast::<Job<'_>>();
            job.arm.with_mut(|arm| (*arm)());
            job.is_done.store(true, Release);
        }
        true
    }

    fn serve(&self, own: usize) {
        OWN.set(Some(own));
        let mut busy = machine::now();
        loop {
            if self.steal(own) {
                busy = machine::now();
            } else if machine::now() - busy > SPIN_NANOS {
                self.sleep();
                busy = machine::now();
            }
        }
    }

    fn fork(&self, own: usize, a: &mut dyn FnMut(), b: &mut (dyn FnMut() + Send)) {
        let job = Job { arm: UnsafeCell::new(b), is_done: AtomicBool::new(false) };
        self.deques[own].push(std::ptr::from_ref(&job).cast_mut().cast());
        self.wake_one();
        a();
        if self.deques[own].pop() {
            // SAFETY: no thief has the job.
            return job.arm.with_mut(|arm| unsafe { (*arm)() });
        }
        // Pairs with the store in `steal`.
        while !job.is_done.load(Acquire) {
            self.steal(own);
        }
    }

    /// Lends the calling thread a deque while `f` runs.
    fn call(&self, f: impl FnOnce(usize)) {
        let free = || self.free.0.lock().expect("no lock is poisoned");
        let own = { free().pop() }.unwrap_or_else(|| self.victims.0.fetch_add(1, Relaxed));
        self.deques[own].socket.store(socket(), Relaxed);
        OWN.set(Some(own));
        f(own);
        OWN.set(None);
        free().push(own);
    }
}

pub struct Baseline;

impl Runtime for Baseline {
    type Host = Modelled;

    fn start(threads: usize) {
        let deques = (0..2 * threads + 1).map(|_| Deque::new()).collect();
        let (free, sleepers, wakes, woken, steals) = Default::default();
        let victims = Apart((threads - 1).into());
        POOL.get_or_init(|| Pool {
            threads,
            deques,
            victims,
            free,
            sleepers,
            wakes,
            woken,
            steals,
        });
        pool().call(|_| ());
        (0..threads - 1).for_each(|own| _ = machine::thread::spawn(move || pool().serve(own)));
    }

    fn join<T: Send>(a: impl FnOnce() -> T + Send, b: impl FnOnce() -> T + Send) -> (T, T) {
        let (mut a, mut b, mut first, mut second) = (Some(a), Some(b), None, None);
        let mut fork = |own| {
            let run_b = &mut || second = b.take().map(|b| b());
            pool().fork(own, &mut || first = a.take().map(|a| a()), run_b);
        };
        match OWN.get() {
            Some(own) => fork(own),
            None => pool().call(fork),
        }
        first.zip(second).expect("both arms ran")
    }

    fn sum<T: Send + Sum>(len: usize, item: impl Fn(usize) -> T + Send + Sync) -> T {
        fn halve<T: Send + Sum>(
            range: std::ops::Range<usize>,
            grain: usize,
            item: &(impl Fn(usize) -> T + Sync),
        ) -> T {
            if range.len() <= grain {
                return range.map(item).sum();
            }
            let middle = range.start.midpoint(range.end);
            let left = || halve(range.start..middle, grain, item);
            <[T; 2]>::from(Baseline::join(left, || halve(middle..range.end, grain, item)))
                .into_iter()
                .sum()
        }
        halve(0..len, (len / (8 * pool().threads)).clamp(1, 2_048), &item)
    }

    fn steals() -> [u64; 2] {
        pool().steals.each_ref().map(|count| count.load(Relaxed))
    }
}
