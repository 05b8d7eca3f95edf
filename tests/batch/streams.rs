//! Streams: every row once, mixing, resuming, bounds and failure.

use crate::message;
use crate::support::panics::{throw, thrown_by};
use crate::support::pools::{dawdle, on_each_pool, pool};
use crate::support::property::check;
use crate::support::watchdog::{wait_until, watchdog};
use ndarray::{Array1, Array2, ShapeBuilder};
use nearfork::batch::{Stream, StreamBatch, StreamBatches, StreamCursor};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// A chunk, a row and its first random number.
type Draw = (usize, usize, u64);

/// Some are empty, and some longer than a batch.
fn rows_of(chunk: usize) -> usize {
    chunk * 7 % 9
}

/// With no `buffer`, it is not shuffled.
fn stream(chunks: usize, batch_size: usize, buffer: usize) -> Stream<Vec<Draw>> {
    let read = |chunk| Ok(Vec::from_iter((0..rows_of(dawdle(chunk))).map(|row| (chunk, row))));
    let draw = |&(chunk, row): &_, random: &mut nearfork::batch::RowRng| {
        Ok((chunk, row, random.next_u64()))
    };
    let stream = Stream::samples(chunks, batch_size, read, draw, Ok).unwrap().seed(3);
    if buffer > 0 { stream.shuffle(3, buffer).unwrap() } else { stream }
}

fn all<X: Send + 'static>(batches: StreamBatches<X>) -> Vec<StreamBatch<X>> {
    batches.map(Result::unwrap).collect()
}

fn stored(cursor: &StreamCursor) -> StreamCursor {
    serde_json::from_str(&serde_json::to_string(cursor).unwrap()).unwrap()
}

#[test]
fn unshuffled_rows_come_in_order_in_full_batches() {
    let batches = all(stream(12, 5, 0).epoch(0));
    let expected = (0..12).flat_map(|chunk| (0..rows_of(chunk)).map(move |row| (chunk, row)));
    assert!(batches.iter().flat_map(|it| it.rows.clone()).eq(expected.clone()));
    assert!(batches.iter().flat_map(|it| &it.data).map(|it| (it.0, it.1)).eq(expected));
    assert!(batches.iter().map(|it| it.rows.len()).eq([5; 9].into_iter().chain([3])));
    assert_eq!(stream(12, 5, 0).drop_last(true).epoch(0).count(), 9);
    assert_eq!(stream(0, 5, 2).epoch(0).count() + stream(1, 5, 2).epoch(0).count(), 0);
}

#[test]
fn resuming_anywhere_gives_the_remaining_batches_on_any_pool() {
    for (buffer, batch_size, ranks) in [(0, 4, 1), (0, 3, 2), (1, 20, 1), (3, 4, 2), (50, 1, 3)] {
        let stream = stream(14, batch_size, buffer).shard(ranks - 1, ranks).unwrap();
        let expected = all(stream.epoch(2));
        on_each_pool(&|| {
            assert_eq!(all(stream.resume(stream.epoch(2).cursor()).unwrap()), expected);
            for (place, batch) in expected.iter().enumerate() {
                let stream = stream.clone().prefetch(1 + place % 5).unwrap();
                assert_eq!(
                    all(stream.resume(&stored(&batch.cursor)).unwrap()),
                    expected[place + 1..]
                );
            }
        });
        assert_ne!(all(stream.epoch(3))[0].data, expected[0].data);
    }
}

#[test]
fn changing_the_ranks_loses_and_repeats_nothing() {
    fn property(chunks: u8, buffer: u8, runs: Vec<(u8, u8, u16)>) {
        let (chunks, buffer) = (4 + usize::from(chunks % 30), usize::from(buffer % 5));
        let (mut cursors, mut seen) = (Vec::new(), Vec::new());
        let runs = runs.into_iter().take(4).map(|(ranks, size, steps)| (ranks, size, Some(steps)));
        for (ranks, size, steps) in runs.chain([(2, 2, None)]) {
            let (ranks, size) = (1 + usize::from(ranks % 4), 1 + usize::from(size % 4));
            let run = |rank| {
                let stream = stream(chunks, size, buffer).shard(rank, ranks).unwrap();
                let mut batches = if cursors.is_empty() {
                    stream.epoch(1)
                } else {
                    stream.reshard(&cursors).unwrap()
                };
                // Each rank stops at a point of its own.
                let steps = steps.map_or(usize::MAX, |it| usize::from(it >> (3 * rank)) % 8);
                seen.extend(batches.by_ref().take(steps).flat_map(|it| it.unwrap().data));
                let cursor = stored(batches.cursor());
                assert_eq!(all(stream.resume(&cursor).unwrap()), all(batches));
                cursor
            };
            cursors = (0..ranks).rev().map(run).collect();
        }
        seen.sort_unstable();
        assert_eq!(seen, all(stream(chunks, 1000, 0).epoch(1)).remove(0).data);
    }
    check(40, 10, property as fn(_, _, _));
}

#[test]
fn ranks_get_equally_many_chunks_and_buffers_keep_their_size() {
    for (chunks, ranks, buffer) in [(10, 4, 8), (23, 3, 2), (23, 5, 4), (7, 7, 3), (100, 6, 5)] {
        let stream = Stream::gather(chunks, 1, |chunk| Ok(vec![chunk; 2])).unwrap();
        for number in 0..5 {
            let stream = stream.clone().shuffle(1, buffer).unwrap();
            for rank in 0..ranks {
                let batches = all(stream.clone().shard(rank, ranks).unwrap().epoch(number));
                assert!((chunks / ranks..=chunks.div_ceil(ranks)).contains(&(batches.len() / 2)));
                let mut half_used = BTreeSet::new();
                for batch in batches {
                    half_used = &half_used ^ &BTreeSet::from([batch.data[0]]);
                    assert!(half_used.len() <= buffer);
                }
            }
        }
    }
}

#[test]
fn data_sorted_by_class_gives_mixed_batches() {
    let read = |chunk| {
        let x = Array2::from_shape_fn((100, 2).f(), |(row, column)| [chunk, row][column]);
        Ok((x, Array1::from_elem(100, chunk / 10)))
    };
    let stream = Stream::gather(40, 100, read).unwrap().shuffle(1, 8).unwrap().shard(1, 2).unwrap();
    for StreamBatch { data: (x, y), rows, .. } in all(stream.epoch(0)) {
        assert!(x.outer_iter().map(|row| (row[0], row[1])).eq(rows.iter().copied()));
        assert!(y.iter().copied().eq(rows.iter().map(|(chunk, _)| chunk / 10)));
        assert!((0..4).all(|class| y.iter().filter(|&&it| it == class).count() >= 5), "{y}");
    }
}

#[test]
fn reading_stays_a_buffer_ahead_however_many_chunks_there_are() {
    watchdog(|| {
        let (reads, drops) = (Arc::new(AtomicUsize::new(0)), Arc::new(()));
        let (count, held) = (Arc::clone(&reads), Arc::clone(&drops));
        let read = move |_| Ok((count.fetch_add(1, SeqCst), vec![Arc::clone(&held); 50]).1);
        let stream = Stream::samples(usize::MAX / 8, 10, read, |_, _| Ok(()), Ok).unwrap();
        let stream = stream.shuffle(1, 4).unwrap();
        pool(2).install(|| {
            let mut batches = stream.epoch(0);
            for taken in 1..=200 {
                batches.next().unwrap().unwrap();
                assert!(reads.load(SeqCst) <= 4 * (taken / 20 + 3));
                assert!(Arc::strong_count(&drops) <= 3 + 3 * 4 * 50);
            }
            let (cursor, before) = (batches.cursor().clone(), reads.load(SeqCst));
            drop(batches);
            stream.resume(&cursor).unwrap().next().unwrap().unwrap();
            assert!(reads.load(SeqCst) <= before + 4 * 3);
        });
        drop(stream);
        wait_until(|| Arc::strong_count(&drops) == 1);
    });
}

#[test]
fn a_failing_chunk_comes_after_all_earlier_batches_and_can_be_tried_again() {
    let reading = |fails: fn(usize) -> Result<(), &'static str>| {
        Stream::gather(9, 4, move |chunk| Ok(fails(dawdle(chunk)).map(|()| vec![chunk; 6])?))
            .unwrap()
    };
    let (sound, torn) =
        (reading(|_| Ok(())), reading(|it| if it >= 5 { Err("torn") } else { Ok(()) }));
    let panicking = reading(|chunk| if chunk >= 5 { throw(chunk) } else { Ok(()) });
    let expected = all(sound.epoch(0));
    on_each_pool(&|| {
        let mut batches = torn.epoch(0);
        assert!(batches.by_ref().take(7).map(Result::unwrap).eq(expected[..7].to_vec()));
        assert_eq!(message(batches.next().unwrap()), "chunk 5: torn");
        assert!(batches.next().is_none());
        assert_eq!(all(sound.resume(batches.cursor()).unwrap()), expected[7..]);

        let mut batches = panicking.epoch(0);
        assert_eq!(batches.by_ref().take(7).flatten().count(), 7);
        assert_eq!(thrown_by::<usize, _>(|| batches.next()), 5);
        assert!(batches.next().is_none());
    });
}

#[test]
fn a_failing_transform_comes_in_place_of_its_batch() {
    let sample = |&it: &usize, _: &mut _| if it == 7 { Err("torn".into()) } else { Ok(it) };
    let stream =
        Stream::samples(3, 3, |chunk| Ok(Vec::from_iter(4 * chunk..4 * chunk + 4)), sample, Ok);
    let stream = stream.unwrap().map(|it, _| if it[0] == 3 { Err("odd".into()) } else { Ok(it) });
    on_each_pool(&|| {
        let outcomes =
            stream.epoch(0).map(|it| it.map_or_else(|it| it.to_string(), |_| String::new()));
        let whole = "chunk 0: the batch that starts with row 3 could not be made: odd";
        assert!(outcomes.eq(["", whole, "chunk 1: a transform failed on row 3: torn", ""]));
    });
}

#[test]
fn bad_input_is_named() {
    let ones = |chunks, batch_size| Stream::gather(chunks, batch_size, |_| Ok(vec![1; 4]));
    let base = || ones(4, 2).unwrap();
    assert!(message(ones(4, 0)).contains("batch size is 0"));
    assert!(message(ones(usize::MAX, 1)).contains("number of chunks"));
    assert!(message(base().shuffle(1, 0)).contains("chunks in a buffer is 0"));
    assert!(message(base().prefetch(0)).contains("prefetch is 0"));
    assert!(message(base().shard(2, 2)).contains("rank is 2"));
    assert!(message(base().shard(0, 5)).ends_with("at most the number of chunks, 4"));

    let uneven = Stream::gather(1, 2, |_| Ok((vec![1; 3], vec![1; 2]))).unwrap();
    let expected = "chunk 0: there are 3 rows of features, but 2 labels";
    assert_eq!(message(uneven.epoch(0).next().unwrap()), expected);
    let widening = Stream::gather(2, 2, |chunk| Ok(Array2::<u8>::zeros((1, 1 + chunk)))).unwrap();
    assert!(
        message(widening.epoch(0).next().unwrap()).starts_with("chunk 1: a row has the shape [2]")
    );

    let cursor = |rank, number| all(base().shard(rank, 2).unwrap().epoch(number)).remove(0).cursor;
    let both = [cursor(0, 0), cursor(1, 0)];
    assert!(message(base().resume(&both[0])).ends_with("its world size is 2, not 1"));
    assert!(message(ones(5, 2).unwrap().reshard(&both)).ends_with("number of chunks is 4, not 5"));
    assert!(message(base().shuffle(0, 2).unwrap().reshard(&both)).contains("shuffle is none"));
    let taken_over = base().reshard(&both).unwrap().cursor().clone();
    let taken_over = base().shard(1, 2).unwrap().reshard(&[taken_over]).unwrap().cursor().clone();
    for (cursors, expected) in [
        (vec![], "number of cursors is 0"),
        (vec![cursor(1, 0)], "ranks is [1], but must be each of the 2 old ranks once"),
        (vec![cursor(1, 0), cursor(1, 0)], "ranks is [1, 1]"),
        (vec![cursor(0, 0), cursor(1, 1)], "epoch of a cursor is 1"),
        (vec![cursor(0, 0), taken_over], "in the same run as the first"),
    ] {
        assert!(message(base().reshard(&cursors)).contains(expected), "{expected}");
    }
    let shrunk = Stream::gather(4, 2, |_| Ok(vec![1])).unwrap().shard(0, 2).unwrap();
    let outcome = shrunk.resume(&both[0]).unwrap().next().unwrap();
    assert!(message(outcome).ends_with("rows in the chunks in use is 4, not 1"));
}
