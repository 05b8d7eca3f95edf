//! Padded batches of token sequences, against PyTorch's `DataLoader`.

use nearfork::batch::{Loader, Padding, Plan};
use peers::{Bench, Row, THREADS, Target, once};

use super::python::Python;

const SEQUENCES: usize = 32_768;
const BUCKET: usize = 100;

/// From 8 to 509, and mostly short. The script has the same.
fn length(row: usize) -> usize {
    8 + (row * 7919 % 505).pow(3) / 505_usize.pow(2)
}

pub fn run(bench: &Bench, batch_size: usize) {
    let work = format!("padded tokens, {SEQUENCES} sequences in batches of {batch_size}");
    if !bench.wants(&work) {
        return;
    }
    let sequences =
        Vec::from_iter((0..SEQUENCES).map(|row| Vec::from_iter(1..=length(row) as i64)));
    let real: usize = (0..SEQUENCES).map(length).sum();
    let loader = Loader::samples(
        SEQUENCES,
        |row, _| Ok(&sequences[row]),
        |samples| Ok(Padding::new(0).apply(&samples)),
    );
    let shuffled = Plan::new(0..SEQUENCES, batch_size).unwrap().shuffle(1);
    let bucketed = shuffled.clone().bucket(BUCKET, length).unwrap();
    let cells = |plan: &Plan| {
        let mut cells = 0;
        loader.for_each(plan.epoch(0), |batch| cells += batch.features.values.len()).unwrap();
        cells
    };
    let mut marked = 0;
    (loader.for_each(bucketed.epoch(0), |batch| {
        assert_eq!(batch.features.mask, batch.features.values.mapv(|token| token != 0));
        marked += batch.features.mask.iter().filter(|&&it| it).count();
    }))
    .unwrap();
    assert_eq!(marked, real);

    let expected = cells(&bucketed);
    let torch = |workers| {
        let arguments = [SEQUENCES, batch_size, BUCKET, workers];
        let mut python = Python::start(include_str!("tokens.py"), &arguments);
        move || {
            let [seconds, tokens, cells] = python.turn().try_into().unwrap();
            let is_alike = tokens == real as f64 && (cells / expected as f64 - 1.0).abs() < 0.01;
            assert!(is_alike, "a contender gave a wrong result");
            seconds
        }
    };
    let [ours, with_workers, alone] = bench.compare([
        &mut || once(expected, || cells(&bucketed)),
        &mut torch(THREADS),
        &mut torch(0),
    ]);
    let percent = |cells: usize| 100.0 * real as f64 / cells as f64;
    let (sorted, unsorted) = (percent(expected), percent(cells(&shuffled)));
    let work = format!("{work}, {sorted:.1}% real ({unsorted:.1}% without buckets)");
    bench.print(Row::new(&work, &ours, "two workers", &with_workers, Target::Speedup(10.0)));
    bench.print(Row::new(&work, &ours, "no workers", &alone, Target::NotSlower));
}
