//! How many cores' worth of work the machine does on a given number of busy threads.
//!
//! It is usually less than their number: clocks drop when more cores are busy, two CPUs may share a
//! core, and a virtual machine shares its cores with others. A *control* measures this. Each of its
//! threads repeats a small computation, which involves no scheduler and no memory traffic.

use crate::{ThreadPool, kernels::fib_serial};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// The time for the threads to wake, which is not counted.
const LEAD: Duration = Duration::from_millis(1);
const LEAD_PER_THREAD: Duration = Duration::from_micros(20);
const COUNTED: Duration = Duration::from_millis(4);

/// The seconds for each step of the control, with all the threads of `pool` taking steps.
pub(super) fn seconds_per_step(pool: &ThreadPool) -> f64 {
    let start = Instant::now() + LEAD + LEAD_PER_THREAD * pool.current_num_threads() as u32;
    let steps = pool.broadcast(|_| {
        let ends = std::iter::repeat_with(|| {
            _ = black_box(fib_serial(black_box(12)));
            Instant::now()
        });
        ends.skip_while(|&end| end < start).take_while(|&end| end < start + COUNTED).count()
    });
    COUNTED.as_secs_f64() / steps.iter().sum::<usize>().max(1) as f64
}
