//! The numeric columns of a Parquet file, a row group at a time.

use std::{error::Error, fs::File, path::PathBuf};

use arrow_array::{cast::AsArray, types::Float64Type};
use arrow_schema::{DataType, Field};
use ndarray::{Array1, Array2, ShapeBuilder};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};

use crate::Result;

/// The features and the labels of a row group. A null is NaN.
pub type Group = (Array2<f64>, Array1<f64>);

pub struct Source {
    path: PathBuf,
    metadata: ArrowReaderMetadata,
    /// The numeric columns' indices in the file, and the label's place among them.
    columns: Vec<usize>,
    label: usize,
}

/// pandas stores a shuffled or filtered table's row numbers as a column. They would leak a sorted label.
fn is_used(field: &Field) -> bool {
    let is_numeric = field.data_type().is_numeric() || *field.data_type() == DataType::Boolean;
    is_numeric && !field.name().starts_with("__index_level_")
}

impl Source {
    /// Reads only the file's footer.
    pub fn open(path: PathBuf, label: &str) -> Result<Self> {
        let metadata = ArrowReaderMetadata::load(&File::open(&path)?, Default::default())?;
        let fields = metadata.schema().fields();
        let columns = Vec::from_iter((0..fields.len()).filter(|&it| is_used(&fields[it])));
        let names = Vec::from_iter(columns.iter().map(|&it| fields[it].name()));
        let label = (names.iter().position(|&name| name == label)).ok_or_else(|| {
            format!("--label {label}: it is not among the numeric columns {names:?}")
        })?;
        if columns.len() == 1 {
            return Err("there are no numeric columns besides the label".into());
        }
        Ok(Self { path, metadata, columns, label })
    }

    pub fn groups(&self) -> usize {
        self.metadata.metadata().num_row_groups()
    }

    pub fn width(&self) -> usize {
        self.columns.len() - 1
    }

    /// The names of the columns that are not used.
    pub fn left_out(&self) -> Vec<&String> {
        let fields = self.metadata.schema().fields().iter();
        fields.filter(|field| !is_used(field)).map(|field| field.name()).collect()
    }

    /// Each call opens the file anew, since threads would share a handle's position.
    pub fn read(&self, group: usize) -> std::result::Result<Group, Box<dyn Error + Send + Sync>> {
        let (file, metadata) = (File::open(&self.path)?, self.metadata.clone());
        let wanted = ProjectionMask::roots(metadata.parquet_schema(), self.columns.iter().copied());
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
        let mut columns = vec![Vec::new(); self.columns.len()];
        for batch in reader.with_projection(wanted).with_row_groups(vec![group]).build()? {
            for (cells, column) in columns.iter_mut().zip(batch?.columns()) {
                let column = arrow_cast::cast(column, &DataType::Float64)?;
                let column = column.as_primitive::<Float64Type>().iter();
                cells.extend(column.map(|cell| cell.unwrap_or(f64::NAN)));
            }
        }
        let labels = Array1::from(columns.remove(self.label));
        Ok((Array2::from_shape_vec((labels.len(), self.width()).f(), columns.concat())?, labels))
    }
}
