//! A CSV table: a header line, then rows of numbers with a label in the last column.

use std::error::Error;

use crate::records::{Csv, excerpt};

/// Beyond this, squared distances can overflow, and all would tie.
const LARGEST_FEATURE: f64 = 1e150;

/// Labelled rows of equally many numbers.
#[derive(Debug, PartialEq)]
pub struct Table {
    pub width: usize,
    pub features: Vec<f64>,
    pub labels: Vec<String>,
    pub label_column: String,
}

pub fn parse_table(text: &str) -> Result<Table, Box<dyn Error>> {
    let csv = Csv { text, delimiter: b',' };
    let mut records = csv.records();
    let header = records.next().ok_or("the file is empty")??;
    let width = header.len() - 1;
    if width == 0 {
        let cause = "the header has one column; it needs two or more, separated by commas";
        return Err(csv.fault(&header, 0, cause));
    }

    let (mut features, mut labels) = (Vec::new(), Vec::new());
    for record in records {
        let record = record?;
        for (index, cell) in record.iter().take(width).enumerate() {
            features.push(parse_feature(cell).map_err(|cause| csv.fault(&record, index, &cause))?);
        }
        match &record[width] {
            "" => return Err(csv.fault(&record, width, "the label is empty")),
            // An unclosed quote would otherwise swallow the rows after it.
            label if label.contains(['\r', '\n']) => {
                let cause = "the label spans lines; is a closing quote missing?";
                return Err(csv.fault(&record, width, cause));
            }
            label => labels.push(label.to_owned()),
        }
    }
    Ok(Table { width, features, labels, label_column: header[width].to_owned() })
}

fn parse_feature(cell: &str) -> Result<f64, String> {
    let cause = match cell.parse::<f64>() {
        Ok(value) if value.abs() <= LARGEST_FEATURE => return Ok(value),
        Ok(value) if value.is_finite() => "is too large to square",
        Ok(_) => "is not a finite number",
        Err(_) => "is not a number",
    };
    Err(format!("{} {cause}", excerpt(cell)))
}
