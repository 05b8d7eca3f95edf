//! Reading a table from NumPy's format.

use std::io::{BufReader, Seek};
use std::{collections::HashSet, fs::File, path::Path};

use ndarray::{Array2, ArrayView1};
use ndarray_npy::{ReadableElement, npy::header::Header, read_npy};

use crate::columns::Columns;
use crate::survey::Notation;
use crate::table::{Allowed, Field, Kind, Table, is_rounded};
use crate::{Fit, Options, Result};

pub fn read(path: &Path, options: &Options, fit: Option<&Fit>) -> Result<Table> {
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
    let mut cells = match type_descriptor.as_string().and_then(|name| name.get(1..)) {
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
    let names = Vec::from_iter((0..width).map(|index| index.to_string()));
    let columns = Columns::choose(&names, options, fit)?;
    let notation = Notation::of(options, fit);
    cells.mapv_inplace(|cell| if notation.is_missing(cell) { f64::NAN } else { cell });
    // The library would count the columns without the label's.
    let is_used = HashSet::<_>::from_iter(columns.all().map(|column| column.index));
    let is_bad = |((_, index), cell): &(_, &f64)| cell.is_infinite() && is_used.contains(index);
    if let Some(((row, index), _)) = cells.indexed_iter().find(is_bad) {
        return Err(format!("the cell [{row}, {index}] is infinite").into());
    }

    let mut fields = Vec::new();
    for (column, allowed) in columns.all().zip(Allowed::each(&columns, options, fit)) {
        let (index, cells) = (column.index, cells.column(column.index));
        let field = column.known.cloned().unwrap_or_else(|| {
            let kind = if column.is_text { Kind::Codes(distinct(cells)) } else { Kind::Numbers };
            Field { name: names[index].clone(), kind }
        });
        if matches!(field.kind, Kind::Words(_)) {
            return Err(format!("the fit has words in column {index}, which only CSV holds").into());
        }
        if matches!(field.kind, Kind::Codes(_)) && cells.iter().any(|&cell| is_rounded(cell)) {
            let cause = "has categories of 2^53 or more, which float64 cannot tell apart";
            return Err(format!("column {index} {cause}: number them from 0").into());
        }
        let refusal = |(row, &cell)| Some((row, cell, allowed.refusal(cell)?));
        if let Some((row, cell, cause)) =
            (0..).zip(column.known.map(|_| cells).into_iter().flatten()).find_map(refusal)
        {
            return Err(format!("the cell [{row}, {index}], {cell}, {cause}").into());
        }
        fields.push(field);
    }
    let labels = columns.label.as_ref().map_or(Vec::new(), |it| cells.column(it.index).to_vec());
    // Row-major, whatever the file's order, so that a shuffled batch reads few cache lines.
    let features = Array2::from_shape_fn((rows, columns.features.len()), |(row, place)| {
        cells[[row, columns.features[place].index]]
    });
    Table::new(features, labels, fields, columns)
}

fn distinct(cells: ArrayView1<'_, f64>) -> Vec<f64> {
    let mut numbers = Vec::from_iter(cells.iter().copied().filter(|cell| !cell.is_nan()));
    numbers.sort_unstable_by(f64::total_cmp);
    numbers.dedup();
    numbers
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
