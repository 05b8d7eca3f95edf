//! What each operation costs, apart from moving cache lines.

macro_rules! costs {
    ($($(#[$doc:meta])* $name:ident = $nanos:expr;)*) => {
        /// In nanoseconds.
        #[derive(Clone, Copy, Debug)]
        pub struct Costs {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Default for Costs {
            fn default() -> Self {
                Self { $($name: $nanos as f64,)* }
            }
        }

        impl Costs {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn named(&mut self, name: &str) -> Option<&mut f64> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

// Those that are measured are what `benches/simulate calibrate` gave on a virtual machine with two
// cores of an AMD EPYC.
costs! {
    /// An atomic load or store that hits the cache, with the instructions round it. Assumed.
    access = 0.7;
    /// A fence or a locked instruction that hits the cache. Measured.
    fence = 3;
    /// The plain code that runs while a lock is held. Assumed.
    locked = 10;
    /// Reading the clock. Measured.
    clock = 34;
    /// One turn of a spinning loop. Measured.
    pause = 30;
    /// Allocating or freeing. Measured.
    allocation = 16;
    /// A system call that returns at once, such as a yield. Measured.
    call = 1_300;
    /// Waking a thread, for the waker. Measured.
    wake = 4_200;
    /// From the start of that call until the thread runs. Measured.
    waking = 17_500;
    /// The same, if the thread has slept for over a millisecond. Measured.
    waking_cold = 60_000;
    /// Going to sleep, or giving a core to another thread. Assumed.
    switch = 1_500;
    /// How late a timed sleep ends, besides `waking`. Measured.
    slack = 41_000;
    /// Starting a thread, for the starter. Measured.
    spawn = 15_000;
    /// A barrier, for the thread that issues it, with one other running. Measured.
    barrier = 5_500;
    /// What each further running thread adds to that. Assumed.
    barrier_target = 100;
    /// A barrier, for each thread that it interrupts. Measured.
    interrupt = 3_300;
    /// How long a thread keeps a core that others wait for. Linux's base slice on large machines.
    slice = 3_000_000;
}
