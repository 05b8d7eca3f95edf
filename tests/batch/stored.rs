//! The stored formats. The fixtures are what each version wrote: never edit them.

use crate::noise;
use ndarray::{Array2, array};
use nearfork::batch::{Column, Cursor, Impute, Plan, Preprocessor, Remainder, Statistics, Unknown};
use nearfork::batch::{Stream, StreamCursor};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, from_str, json, to_string, to_value};
use std::fmt::Debug;

const CURSOR: &str = include_str!("fixtures/cursor-1.json");
const CURSOR_2: &str = include_str!("fixtures/cursor-2.json");
const STREAM_CURSOR: &str = include_str!("fixtures/stream-cursor-1.json");
const PREPROCESSOR: &str = include_str!("fixtures/preprocessor-1.json");
const STATISTICS: &str = include_str!("fixtures/statistics-1.json");

fn table() -> Array2<f64> {
    array![[1.0, 7.0, f64::NAN], [f64::NAN, 2.0, f64::NAN], [5.0, f64::NAN, f64::NAN]]
}

/// Also compares the order of the fields, on which formats without names rely.
#[track_caller]
fn assert_stored_as<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T, fixture: &str) {
    assert_eq!(&from_str::<T>(fixture).unwrap(), value);
    assert_eq!(to_string(value).unwrap(), String::from_iter(fixture.split_whitespace()));
}

#[track_caller]
fn assert_refused<T: DeserializeOwned + Debug>(fixture: &str, edits: &[(&str, Value, &str)]) {
    for (pointer, value, expected) in
        edits.iter().chain(&[("/version", json!(9), "format version 9")])
    {
        let mut stored: Value = fixture.parse().unwrap();
        *stored.pointer_mut(pointer).unwrap() = value.clone();
        let message = serde_json::from_value::<T>(stored).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(from_str::<T>(&format!("{{{}", fixture.split_once(',').unwrap().1)).is_err());
    assert!(from_str::<T>(&fixture.replacen(',', ", \"extra\": 0,", 1)).is_err());
}

#[test]
fn a_cursor_of_version_1() {
    let plan = Plan::new(vec![9, 2, 4, 7, 5], 1).unwrap().shuffle(42);
    let plan = plan.shard(1, 2, Remainder::Pad).unwrap();
    assert_stored_as(&plan.cursor(3, 1).unwrap(), CURSOR);
    let rest = plan.resume(&from_str(CURSOR).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(rest.flat_map(|batch| batch.rows)), [4, 9]);

    for (remainder, name) in [(Remainder::Drop, "drop"), (Remainder::Uneven, "uneven")] {
        let plan = Plan::new(0..5, 1).unwrap().shard(0, 1, remainder).unwrap();
        let stored = &to_value(plan.cursor(0, 0).unwrap()).unwrap()["plan"];
        assert!(stored["digest"] == 4_089_813_789_318_720_u64 && stored["remainder"] == name);
    }
    assert_refused::<Cursor>(
        CURSOR,
        &[
            ("/version", json!(2), "has the field `order`"),
            ("/batches", json!(4), "number of batches is 4"),
            ("/plan/batch_size", json!(0), "batch size is 0"),
            ("/plan/world_size", json!(0), "world size, 0"),
        ],
    );
}

#[test]
fn a_cursor_of_version_2() {
    let plan = Plan::new(0..5, 1).unwrap().seed(5).weighted(12, |row| row as f64 + 1.0).unwrap();
    let plan = plan.bucket(2, |row| row % 2).unwrap();
    let old = plan.clone().shard(0, 3, Remainder::Pad).unwrap().cursor(2, 1).unwrap();
    let plan = plan.shard(1, 2, Remainder::Pad).unwrap();
    assert_stored_as(&plan.reshard(&old).unwrap().next().unwrap().cursor, CURSOR_2);
    let rest = plan.resume(&from_str(CURSOR_2).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(rest.flat_map(|batch| batch.rows)), [4, 4, 4, 2]);
    assert_refused::<Cursor>(
        CURSOR_2,
        &[
            ("/version", json!(1), "has the field `order`"),
            ("/batches", json!(6), "number of batches is 6"),
            ("/order/handover/start", json!(13), "start is 13"),
            ("/order/handover/step", json!(0), "rows in a step is 0"),
        ],
    );
}

/// As bincode and postcard store them.
#[test]
fn cursors_open_from_fields_without_names() {
    for fixture in [CURSOR, CURSOR_2] {
        let named: Value = fixture.parse().unwrap();
        let fields = ["version", "plan", "epoch", "batches", "order"].map(|name| named.get(name));
        let listed = Value::from_iter(fields.into_iter().flatten().cloned());
        assert_eq!(serde_json::from_value::<Cursor>(listed).unwrap(), from_str(fixture).unwrap());
    }
}

#[test]
fn a_stream_cursor_of_version_1() {
    let stream = Stream::gather(11, 4, |chunk| Ok(vec![chunk; 2])).unwrap();
    let stream = stream.shuffle(5, 3).unwrap().shard(1, 2).unwrap();
    assert_stored_as(&stream.epoch(2).next().unwrap().unwrap().cursor, STREAM_CURSOR);
    let rest = stream.resume(&from_str(STREAM_CURSOR).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(rest.flat_map(|it| it.unwrap().data)), [3, 5, 2, 2, 4, 8, 4, 8]);
    assert_refused::<StreamCursor>(
        STREAM_CURSOR,
        &[
            ("/buffers", json!(3), "number of buffers is 3"),
            ("/next", json!(6), "next buffer is 6"),
            ("/backlog/0/buffer", json!(3), "buffer in the backlog is 3"),
            ("/backlog/0/used", json!(6), "number of used rows is 6"),
            ("/stream/shuffle", json!(0), "chunks in a buffer is 0"),
        ],
    );
}

#[test]
fn a_preprocessor_of_version_1() {
    let columns = [
        Column::min_max().impute(Impute::Mean),
        Column::one_hot(Unknown::Error),
        Column::one_hot(Unknown::Ignore).impute(Impute::Median),
    ];
    assert_stored_as(&Preprocessor::fit(table().view(), 0..3, &columns).unwrap(), PREPROCESSOR);
    let features: Array2<f32> =
        from_str::<Preprocessor>(PREPROCESSOR).unwrap().transform(table().view()).unwrap();
    assert_eq!(features, array![[0., 0., 1., 0., 1.], [0.5, 1., 0., 0., 1.], [1., 0., 0., 1., 1.]]);
    assert_refused::<Preprocessor>(
        PREPROCESSOR,
        &[
            ("/columns/0/output/scaled/scale", json!(0.0), "column 0: the scale"),
            ("/columns/1/output/one_hot/categories", json!([7, 2]), "column 1: the categories"),
            ("/columns/1/output/one_hot/categories", json!([2, 2]), "column 1: the categories"),
            ("/columns/1/fill", json!(2), "column 1: NaN is both"),
            (
                "/columns/2/output/one_hot/categories",
                json!([]),
                "column 2: there are no categories",
            ),
        ],
    );
}

#[test]
fn statistics_of_version_1() {
    assert_stored_as(&Statistics::of(table().view(), 0..3).unwrap(), STATISTICS);
    assert_refused::<Statistics>(
        STATISTICS,
        &[
            ("/rows", json!(1), "column 0: the count"),
            ("/columns/1/count", json!(0), "column 1: the count"),
            ("/columns/1/min", json!(9), "column 1: the mean"),
            ("/columns/1/squares", json!(-1), "column 1: the sum of squares"),
        ],
    );
}

#[test]
fn every_bit_comes_back() {
    let fitted =
        Preprocessor::fit(noise(9, 200).view(), 0..9, &[Column::standardize(); 200]).unwrap();
    assert_eq!(from_str::<Preprocessor>(&to_string(&fitted).unwrap()).unwrap(), fitted);
}
