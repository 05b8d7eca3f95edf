//! Programs of known shape on a fake clock, which moves only when it is told to or is read.

use super::*;
use crate::prelude::*;
use crate::{join, scope, sequential};
use std::cell::Cell;

const READ_NANOS: u64 = 30;
const STEAL_MICROS: f64 = 5.0;

thread_local! {
    static NOW: Cell<u64> = const { Cell::new(0) };
    /// The clock jumps by a millisecond at every so many reads.
    static INTERRUPT_EVERY: Cell<u64> = const { Cell::new(u64::MAX) };
    static READS: Cell<u64> = const { Cell::new(0) };
}

fn clock() -> u64 {
    READS.set(READS.get() + 1);
    let interrupted = READS.get().is_multiple_of(INTERRUPT_EVERY.get());
    NOW.set(NOW.get() + READ_NANOS + if interrupted { 1_000_000 } else { 0 });
    NOW.get()
}

fn spend(micros: u64) {
    NOW.set(NOW.get() + micros * 1000);
}

fn measure(cores: usize, mut f: impl FnMut()) -> Profile {
    let steal_cost = StealCost { awake: STEAL_MICROS / 1e6, asleep: 50e-6 };
    let program: Program<'_> = &mut |timer| {
        timer(&mut f);
        Ok(())
    };
    Profiler { clock, steal_cost }.profile(cores, program).unwrap()
}

fn tree(depth: u32, leaf_micros: u64) {
    if depth == 0 {
        return spend(leaf_micros);
    }
    join(|| tree(depth - 1, leaf_micros), || tree(depth - 1, leaf_micros));
}

#[track_caller]
fn assert_micros(seconds: f64, expected: f64) {
    let micros = seconds * 1e6;
    assert!((micros / expected - 1.0).abs() < 0.01, "{micros} µs is not {expected}");
}

#[track_caller]
fn assert_shape(profile: &Profile, work_micros: f64, span_micros: f64) {
    assert_micros(profile.work, work_micros);
    assert_micros(profile.span, span_micros);
    assert!(profile.is_steady);
}

#[test]
fn a_chain_is_all_span() {
    let profile = measure(8, || (0..100).for_each(|_| _ = join(|| (), || spend(10))));
    assert_shape(&profile, 1000.0, 1000.0);
    assert_micros(profile.burdened_span, 1000.0 + 100.0 * STEAL_MICROS);
    assert_eq!(profile.forks, 100);
    assert!(*profile.predict(64).end() < 1.01);
}

#[test]
fn a_balanced_tree_has_the_span_of_a_leaf() {
    let profile = measure(8, || tree(6, 100));
    assert_shape(&profile, 6400.0, 100.0);
    assert_micros(profile.burdened_span, 100.0 + 6.0 * STEAL_MICROS);
    assert_eq!((profile.forks, profile.parallelism().round()), (63, 64.0));
    assert_eq!(profile.burdened_parallelism().round(), 49.0);
}

#[test]
fn a_quarter_serial_program_gets_its_fraction() {
    let profile = measure(8, || {
        spend(25_600);
        tree(8, 300);
    });
    assert_shape(&profile, 102_400.0, 25_900.0);
    assert!((profile.serial_fraction() - 0.25).abs() < 0.005);
    for cores in [2, 4, 16, 64, 256] {
        let amdahl = 1.0 / (0.25 + 0.75 / cores as f64);
        assert!(profile.predict(cores).contains(&(amdahl * 0.999)), "{cores}");
    }
}

#[test]
fn clock_reads_are_taken_off_even_where_they_outweigh_the_work() {
    // Each level reads the clock for 120 ns, and spends 20.
    fn fine(depth: u32) {
        NOW.set(NOW.get() + 20);
        if depth > 0 {
            join(|| fine(depth - 1), || fine(depth - 1));
        }
    }
    let profile = measure(8, || fine(10));
    assert_shape(&profile, 2047.0 * 0.02, 11.0 * 0.02);
}

#[test]
fn interrupts_do_not_become_the_span() {
    INTERRUPT_EVERY.set(3001);
    // A short strand that is interrupted still counts for 100 ns, the most it can have taken.
    for (leaf_micros, most_micros) in [(10, 10.5), (0, 0.5)] {
        let profile = measure(8, || tree(12, leaf_micros));
        assert!(profile.span * 1e6 < most_micros, "{profile:?}");
    }
    assert_micros(measure(8, || tree(12, 10)).work, 40_960.0);
}

#[test]
fn interrupts_do_not_become_the_span_of_a_loop() {
    // Uneven real delays would make the loop split differently in each run.
    let mut delay = 0;
    let profile = measure(4, || {
        delay += 1;
        (0..6000).into_par_iter().for_each(|item| {
            if (item + delay) % 7 == 0 {
                std::thread::yield_now();
            }
            spend(if item == 500 * delay { 100_000 } else { 1 });
        });
    });
    assert!(profile.span < 1.1e-3, "{profile:?}");
}

#[test]
fn a_job_starts_where_it_was_spawned() {
    let profile = measure(8, || {
        scope(|scope| {
            spend(100);
            scope.spawn(|scope| {
                spend(200);
                scope.spawn(|_| spend(400));
                spend(50);
            });
            spend(300);
            scope.spawn(|_| spend(100));
        });
        spend(1000);
    });
    assert_shape(&profile, 2150.0, 1700.0);
    assert_eq!(profile.forks, 3);
}

#[test]
fn a_loop_ends_before_what_follows_it() {
    let profile = measure(8, || {
        (0..64).into_par_iter().with_max_len(1).for_each(|i| spend(if i == 0 { 900 } else { 100 }));
        spend(500);
    });
    assert_shape(&profile, 7700.0, 1400.0);
}

#[test]
fn loops_split_for_the_stated_cores() {
    let profile = measure(32, || {
        let cores = crate::current_num_threads();
        let runs = (0..3200).into_par_iter().fold(|| (), |(), _| spend(1)).count();
        assert_eq!(runs, cores);
        spend(runs as u64 * 10);
    });
    assert_micros(profile.work, 3520.0);
    assert_micros(profile.unsplit_work, 3210.0);
    assert!(profile.span < 425e-6, "{profile:?}");
}

#[test]
fn forks_inside_an_affine_loop_are_seen() {
    let profile = measure(4, || {
        (0..8).into_par_iter().with_affinity().for_each(|_| tree(4, 100));
    });
    assert_shape(&profile, 12_800.0, 100.0);
}

#[test]
fn a_pipeline_is_held_by_its_source_its_sink_or_its_window() {
    for (source, sink, window, span) in [
        (10, 1, 1000, 100.0 * 10.0 + 1000.0 + 1.0),
        (1, 20, 1000, 1.0 + 1000.0 + 100.0 * 20.0),
        (0, 0, 4, 25.0 * 1000.0),
        (5, 5, 1, 100.0 * 1010.0),
    ] {
        let profile = measure(8, || {
            let items = (0..100).map(|_| spend(source));
            let sink = |()| {
                spend(sink);
                std::ops::ControlFlow::<()>::Continue(())
            };
            _ = crate::pipeline(items, window, |()| spend(1000), sink);
        });
        assert_shape(&profile, 100.0 * (source + 1000 + sink) as f64, span);
    }
}

#[test]
fn a_bridge_is_held_by_its_source() {
    let profile = measure(8, || {
        // The filter hides the length, so that items are pulled one at a time.
        let items = (0..100).filter(|_| true).inspect(|_| spend(10));
        items.par_bridge().for_each(|item| spend(if item == 0 { 5000 } else { 1000 }));
        spend(100);
    });
    assert_shape(&profile, 105_100.0, 5110.0);
}

#[test]
fn sequential_code_is_one_strand_and_forks_after_it_are_seen() {
    let profile = measure(8, || {
        sequential(|| tree(3, 100));
        tree(3, 100);
    });
    assert_shape(&profile, 1600.0, 900.0);
}

#[test]
fn a_program_that_varies_is_flagged() {
    let mut run = 0;
    let profile = measure(8, || {
        run += 1;
        tree(2 + run % 2, 100);
    });
    assert!(!profile.is_steady);
    assert_micros(profile.span, 100.0);
}

#[track_caller]
fn assert_forecast(profile: &Profile, cores: usize, expected: f64) {
    let forecast = profile.forecast(cores);
    assert!((forecast.self_speedup / expected - 1.0).abs() < 0.05, "{forecast} is not {expected}");
    assert!(forecast.high <= 2.0 * forecast.low && profile.predict(cores).contains(&expected));
}

#[test]
fn a_serial_part_counts_only_if_nothing_runs_beside_it() {
    let before = measure(64, || (0..5).for_each(|_| _ = (spend(25_600), tree(8, 100))));
    let beside = measure(64, || _ = join(|| spend(25_600), || tree(8, 100)));
    let nested = measure(64, || scope(|scope| scope.spawn(|_| _ = (spend(25_600), tree(8, 100)))));
    for cores in [2, 3, 8, 64, 5000] {
        let amdahl = 1.0 / (0.5 + 0.5 / cores as f64);
        assert_forecast(&before, cores, amdahl * 0.99);
        assert_forecast(&nested, cores, amdahl * 0.99);
        assert_forecast(&beside, cores, 1.98);
    }
}

#[test]
fn each_section_pays_for_spreading_unless_it_is_too_short_to_share() {
    // 10 µs for each of 64 cores, and six doublings of 5 µs.
    let short = measure(64, || (0..200).for_each(|_| tree(7, 5)));
    assert_forecast(&short, 64, 640.0 / (10.0 + 6.0 * STEAL_MICROS + 1.25));
    let run = short.run(64, 64.0);
    assert!(run.serial < run.sharing / 100.0, "that is a matter of grain");
    assert_forecast(&measure(64, || (0..200).for_each(|_| tree(1, 2))), 64, 1.0);
}

#[test]
fn a_pool_that_has_fallen_asleep_must_be_woken() {
    let sharing = |lull| {
        let profile = measure(2, || (0..100).for_each(|_| _ = (spend(lull), tree(1, 500))));
        profile.run(2, 2.0).sharing
    };
    assert_micros(sharing(1000), 100.0 * (STEAL_MICROS + 45.0 / 2.0));
    assert!(sharing(10) < sharing(1000) / 4.0);
}

#[test]
fn the_items_of_a_bridge_are_side_by_side_though_each_forks() {
    let profile = measure(4, || (0..400).filter(|_| true).par_bridge().for_each(|_| tree(1, 4)));
    assert_forecast(&profile, 4, 3.8);
}

#[test]
fn the_forecast_rises_to_the_parallelism_and_no_further() {
    let profile = measure(64, || tree(8, 10_000));
    assert_eq!(profile.predict(1), 1.0..=1.0);
    assert_forecast(&profile, 16, 15.5);
    assert_forecast(&profile, usize::MAX, 250.0);
    let forecasts = Vec::from_iter((1..2000).map(|cores| profile.forecast(cores)));
    assert!(forecasts.windows(2).all(|pair| pair[1].self_speedup > pair[0].self_speedup * 0.999));
    assert!(forecasts.iter().all(|it| it.high <= (it.cores as f64).min(256.1)));
}

#[test]
fn the_forecast_allows_for_work_that_splitting_adds() {
    let leaf = || if crate::current_num_threads() == 1 { 1000 } else { 2200 };
    let profile = measure(64, || tree(12, leaf()));
    assert_forecast(&profile, 2, 2.0 / 1.2);
    assert_forecast(&profile, 64, 64.0 / 2.2);
}
