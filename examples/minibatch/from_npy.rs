//! Reading a table from NumPy's format.

use std::io::{BufReader, Seek};
use std::{fs::File, path::Path};

use ndarray::Array2;
use ndarray_npy::{ReadableElement, npy::header::Header, read_npy};

use crate::table::{Table, declared_text};
use crate::{Options, Result};

pub fn read(path: &Path, options: &Options) -> Result<Table> {
    let mut file = BufReader::new(File::open(path)?);
    let length = file.get_ref().metadata()?.len();
    let Header { type_descriptor, shape, .. } =
        Header::from_reader(&mut file).map_err(|error| {
            format!(
                "the .npy header is truncated or damaged (the file has {length} bytes): {error}"
            )
        })?;
    let &[rows, width] = shape.as_slice() else {
        return Err(format!("the array has the shape {shape:?}, but a table has two axes").into());
    };
    if rows == 0 || width == 0 {
        return Err(format!("the array of {rows} x {width} is empty").into());
    }
    let source = Source { path, length, start: file.stream_position()?, rows, width };
    let cells = match type_descriptor.as_string().and_then(|name| name.get(1..)) {
        Some("f8") => source.cells(|cell: f64| cell),
        Some("f4") => source.cells::<f32>(f64::from),
        Some("i8") => source.cells(|cell: i64| cell as f64),
        Some("u8") => source.cells(|cell: u64| cell as f64),
        Some("i4") => source.cells::<i32>(f64::from),
        Some("u4") => source.cells::<u32>(f64::from),
        Some("i2") => source.cells::<i16>(f64::from),
        Some("u2") => source.cells::<u16>(f64::from),
        Some("i1") => source.cells::<i8>(f64::from),
        Some("u1") => source.cells::<u8>(f64::from),
        Some("b1") => source.cells::<bool>(f64::from),
        _ => Err(format!("cannot read the dtype {type_descriptor}: save it as float32").into()),
    }?;
    // The library would count the columns without the label's.
    if let Some(((row, column), _)) = cells.indexed_iter().find(|(_, cell)| cell.is_infinite()) {
        return Err(format!("the cell [{row}, {column}] is infinite").into());
    }
    let names = Vec::from_iter((0..width).map(|index| index.to_string()));
    let is_text = declared_text(&names, options)?;
    Table::new(cells, names, is_text, options)
}

/// A file of `length` bytes whose cells begin at `start`.
struct Source<'a> {
    path: &'a Path,
    length: u64,
    start: u64,
    rows: usize,
    width: usize,
}

impl Source<'_> {
    fn cells<A: ReadableElement + Copy>(&self, widen: fn(A) -> f64) -> Result<Array2<f64>> {
        let Self { path, length, start, rows, width } = *self;
        // Checked here, because the reader allocates whatever the header claims.
        let bytes = rows.saturating_mul(width).saturating_mul(size_of::<A>());
        let needed = start.saturating_add(bytes as u64);
        if length < needed {
            let cause =
                format!("it ends at byte {length}, but {rows} x {width} cells end at {needed}");
            return Err(format!("the file is truncated: {cause}").into());
        }
        Ok(read_npy::<_, Array2<A>>(path)?.mapv(widen))
    }
}
