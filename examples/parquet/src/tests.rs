//! The example from its arguments to its batches.

use std::{fs::File, sync::Arc};

use arrow_array::{ArrayRef, Float32Array, Int64Array, RecordBatch, StringArray};
use parquet::{arrow::ArrowWriter, file::properties::WriterProperties};
use tempfile::TempDir;

use super::*;

const ROWS: i64 = 1000;

/// Ten row groups. `id` counts the rows, and `x` is 3 in the even ones, 1 in the odd, and null twice.
fn table() -> TempDir {
    let x = |row: i64| (row >= 2).then_some(if row % 2 == 0 { 3.0 } else { 1.0 });
    let batch = RecordBatch::try_from_iter([
        ("name", Arc::new(StringArray::from(vec!["a"; ROWS as usize])) as ArrayRef),
        ("id", Arc::new(Int64Array::from_iter_values(0..ROWS))),
        ("__index_level_0__", Arc::new(Int64Array::from_iter_values(0..ROWS))),
        ("x", Arc::new(Float32Array::from_iter((0..ROWS).map(x)))),
    ]);
    let (batch, folder) = (batch.unwrap(), TempDir::new().unwrap());
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(100)).build();
    let file = File::create(folder.path().join("in")).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    folder
}

/// Each label and feature that the ranks deliver. In `line`, `@` stands for the `folder`.
fn delivered(folder: &TempDir, line: &str, world_size: usize) -> Result<Vec<(i64, f32)>> {
    let word = |word: &str| word.strip_prefix('@').map_or(word.into(), |it| folder.path().join(it));
    let arguments = command().get_matches_from(format!("stream {line}").split(' ').map(word));
    let mut rows = Vec::new();
    for rank in 0..world_size {
        let keep = |(x, y): Data| rows.extend(y.iter().map(|&id| id as i64).zip(x));
        run(&arguments, Shard { rank, world_size }, keep)?;
    }
    Ok(rows)
}

#[test]
fn other_ranks_deliver_the_rest() {
    let (folder, line) = (table(), "@in --label id --batch-size 16 --buffer 2");
    let mut rows = delivered(&folder, &format!("{line} --steps 7 --save @first"), 2).unwrap();
    assert_eq!(rows.len(), 2 * 7 * 16);
    rows.extend(delivered(&folder, &format!("{line} --resume @first"), 3).unwrap());
    assert!(!rows.is_sorted_by_key(|row| row.0));
    rows.sort_by_key(|row| row.0);
    assert!(rows.iter().map(|row| row.0).eq(0..ROWS));
    for (id, x) in rows {
        let expected = if id < 2 { 0.0 } else { [1.0, -1.0][id as usize % 2] };
        assert!((x - expected).abs() < 0.01, "row {id} gave {x}");
    }
}

#[test]
fn bad_input_is_named() {
    let folder = table();
    fs::write(folder.path().join("text"), "id,x\n1,2\n3,4\n").unwrap();
    delivered(&folder, "@in --label id --steps 1 --save @first", 1).unwrap();
    for (line, ranks, expected) in [
        ("@text --label id", 1, "text: Parquet error"),
        ("@in --label name", 1, "not among the numeric columns [\"id\", \"x\"]"),
        ("@in --label id", 11, "11 ranks cannot share its 10 row groups"),
        ("@in --label id --shuffle 5 --resume @first", 1, "its seed is 0, not 5"),
        ("@in --label id --resume @first --save @first", 1, "--save needs a new folder"),
    ] {
        let message = delivered(&folder, line, ranks).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
