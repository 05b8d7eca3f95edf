//! A stream that is sorted by class, at two sizes. Its chunks are computed: no disk is measured.

use std::fs;

use ndarray::{Array1, Array2};
use nearfork::batch::Stream;
use peers::{Bench, Row, Target, format_time, timed};

use super::noise;

const CHUNK_ROWS: usize = 50_000;
const WIDTH: usize = 16;
const CLASSES: usize = 10;
const BATCH_SIZE: usize = 256;

pub fn run(bench: &Bench) {
    let work = "stream of 10^8 rows, first batch";
    if !bench.wants(work) {
        return;
    }
    let in_child = |what: &str, rows: usize| bench.in_child(&format!("{what} {rows}"), &[]);
    let [large, small] = bench
        .compare([&mut || in_child("first", 100_000_000), &mut || in_child("first", 10_000_000)]);
    bench.print(Row::new(work, &large, "10^7 rows", &small, Target::Time(0.2)));
    for rows in [100_000_000, 10_000_000] {
        in_child("epoch", rows);
    }
}

/// The seconds to the first batch or of the whole epoch, in a process that has done nothing else.
pub fn probe(name: &str) -> f64 {
    let (what, rows) = name.split_once(' ').unwrap();
    let (rows, chunks) = rows.parse().map(|rows: usize| (rows, rows / CHUNK_ROWS)).unwrap();
    let read = move |chunk: usize| {
        let cells = (0..CHUNK_ROWS * WIDTH).map(|index| f32::from(noise(chunk + index)));
        let x = Array2::from_shape_vec((CHUNK_ROWS, WIDTH), cells.collect())?;
        Ok((x, Array1::from_elem(CHUNK_ROWS, (chunk * CLASSES / chunks) as u8)))
    };
    let stream = Stream::gather(chunks, BATCH_SIZE, read).unwrap().shuffle(1, CLASSES).unwrap();
    if what == "first" {
        let mut batches = None;
        let (first, seconds) = timed(|| batches.insert(stream.epoch(0)).next().unwrap().unwrap());
        assert_eq!(first.data.0.dim(), (BATCH_SIZE, WIDTH));
        return seconds;
    }
    let (mut delivered, mut fewest) = (0, u32::MAX);
    let ((), seconds) = timed(|| {
        for batch in stream.epoch(0) {
            let (_, labels) = batch.unwrap().data;
            delivered += labels.len();
            fewest = fewest.min(labels.fold(0_u32, |seen, class| seen | 1 << class).count_ones());
        }
    });
    assert_eq!(delivered, rows);
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
    let (time, peak) = (format_time(seconds), peak.trim());
    eprintln!("{rows} rows: epoch {time}, peak memory {peak}, at least {fewest} classes a batch");
    seconds
}
