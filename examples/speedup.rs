//! Prints time and speedup for each thread count, beside serial code and rayon.
//!
//! ```sh
//! cargo run --release --example speedup
//! ```

use std::{
    error::Error, hint::black_box, process::ExitCode, thread, time::Duration, time::Instant,
};

use clap::{ArgMatches, Command, arg, value_parser};
use nearfork::kernels::{fib, fib_serial};

fn rayon_fib(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) = rayon::join(move || rayon_fib(n - 1), move || rayon_fib(n - 2));
    a + b
}

/// Trial division, so items differ in cost: most end at once, and primes take ever longer.
#[inline(never)]
fn is_prime(n: u32) -> bool {
    n >= 2 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor))
}

fn count_primes(below: u32) -> u64 {
    use nearfork::prelude::*;
    (0..below).into_par_iter().map(|n| u64::from(is_prime(n))).sum()
}

fn rayon_count_primes(below: u32) -> u64 {
    use rayon::prelude::*;
    (0..below).into_par_iter().map(|n| u64::from(is_prime(n))).sum()
}

fn serial_count_primes(below: u32) -> u64 {
    (0..below).map(|n| u64::from(is_prime(n))).sum()
}

/// One computation in its three forms.
struct Job {
    title: String,
    input: u32,
    expected: u64,
    serial: fn(u32) -> u64,
    nearfork: fn(u32) -> u64,
    rayon: fn(u32) -> u64,
}

impl Job {
    /// Returns the milliseconds that one run takes, and checks its result.
    fn time(&self, run: impl FnOnce(u32) -> u64) -> f64 {
        // Lets the last contender's workers stop spinning.
        thread::sleep(Duration::from_millis(2));
        let start = Instant::now();
        let result = black_box(run(black_box(self.input)));
        let elapsed = start.elapsed();
        assert_eq!(result, self.expected, "{}", self.title);
        elapsed.as_secs_f64() * 1e3
    }

    fn print_table(&self, thread_counts: &[usize], rounds: u32) -> Result<(), Box<dyn Error>> {
        println!("\n{}: {}", self.title, self.expected);
        println!("threads  serial ms  nearfork ms  speedup  rayon ms  speedup  nearfork vs rayon");
        for &threads in thread_counts {
            let ours = nearfork::ThreadPoolBuilder::new().num_threads(threads).build()?;
            let rayon = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            let samples: Vec<_> = (0..rounds)
                .map(|_| Round {
                    serial: self.time(self.serial),
                    ours: self.time(|input| ours.install(|| (self.nearfork)(input))),
                    rayon: self.time(|input| rayon.install(|| (self.rayon)(input))),
                })
                .collect();
            println!(
                "{:7}  {:9.2}  {:11.2}  {:6.2}x  {:8.2}  {:6.2}x  {:16.2}x",
                ours.current_num_threads(),
                median(&samples, |round| round.serial),
                median(&samples, |round| round.ours),
                median(&samples, |round| round.serial / round.ours),
                median(&samples, |round| round.rayon),
                median(&samples, |round| round.serial / round.rayon),
                median(&samples, |round| round.rayon / round.ours),
            );
        }
        Ok(())
    }
}

/// Times taken one after the other, so that a ratio of two is free of the machine's drift.
struct Round {
    serial: f64,
    ours: f64,
    rayon: f64,
}

fn median(rounds: &[Round], figure: fn(&Round) -> f64) -> f64 {
    let mut figures: Vec<_> = rounds.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() - 1) / 2].midpoint(figures[figures.len() / 2])
}

/// Returns the powers of two below the number of CPUs, and that number.
fn default_thread_counts() -> Vec<usize> {
    let cpus = thread::available_parallelism().map_or(1, usize::from);
    let powers = (0..).map(|power| 1 << power).take_while(|&n| n < cpus);
    powers.chain([cpus]).collect()
}

fn arguments() -> ArgMatches {
    Command::new("speedup")
        .about("Prints time and speedup for each thread count, beside serial code and rayon")
        .args([
            arg!(--threads <LIST> "Thread counts, such as 1,2,4 [default: up to the CPU count]")
                .value_parser(value_parser!(u16).range(1..))
                .value_delimiter(','),
            arg!(--fib <N> "The Fibonacci number to compute")
                .value_parser(value_parser!(u32))
                .default_value("32"),
            arg!(--primes <N> "Count the primes below this")
                .value_parser(value_parser!(u32))
                .default_value("300000"),
            arg!(--rounds <N> "Runs of each contender")
                .value_parser(value_parser!(u32).range(1..))
                .default_value("15"),
        ])
        .get_matches()
}

fn run(arguments: &ArgMatches) -> Result<(), Box<dyn Error>> {
    let number = |name| *arguments.get_one::<u32>(name).expect("it has a default");
    let (n, below, rounds) = (number("fib"), number("primes"), number("rounds"));
    let thread_counts = match arguments.get_many::<u16>("threads") {
        Some(counts) => counts.map(|&count| count.into()).collect(),
        None => default_thread_counts(),
    };
    let jobs = [
        Job {
            title: format!("fib({n}), with a join at every step and no cut-off"),
            input: n,
            expected: fib_serial(n)?,
            serial: |n| fib_serial(n).expect("it fitted before"),
            nearfork: |n| fib(n).expect("it fitted before"),
            rayon: rayon_fib,
        },
        Job {
            title: format!("Primes below {below}, with a parallel iterator"),
            input: below,
            expected: serial_count_primes(below),
            serial: serial_count_primes,
            nearfork: count_primes,
            rayon: rayon_count_primes,
        },
    ];
    if cfg!(debug_assertions) {
        eprintln!("warning: these times mean nothing without --release");
    }
    println!("Medians of {rounds} rounds. Speedup is over serial code.");
    jobs.iter().try_for_each(|job| job.print_table(&thread_counts, rounds))
}

fn main() -> ExitCode {
    match run(&arguments()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
