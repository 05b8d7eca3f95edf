//! Reading a table from CSV, in two passes.

use ndarray::Array2;

use crate::records::{Csv, excerpt};
use crate::spelling::look_alikes;
use crate::survey::{Cell, Survey};
use crate::table::{Table, declared_text};
use crate::{Options, Result};

pub fn parse(text: &str, options: &Options) -> Result<Table> {
    let csv = Csv::new(text, options.dialect)?;
    let names = csv.names();
    let declared = declared_text(&names, options)?;

    let (mut surveys, mut rows) = (vec![Survey::default(); names.len()], 0);
    for record in csv.rows() {
        let record = record?;
        rows += 1;
        for (index, (cell, survey)) in record.iter().zip(&mut surveys).enumerate() {
            survey.add(Cell::new(cell, declared[index]));
        }
    }
    let numeric = (0..names.len()).filter(|&index| surveys[index].numbers > 0);
    csv.refuse_numbers_as_names(numeric, |cell| Cell::new(cell, false).number())?;

    let codes = Vec::from_iter(surveys.iter().map(Survey::codes));
    let mut cells = Vec::with_capacity(rows * names.len());
    for record in csv.rows() {
        let record = record?;
        for (index, text) in record.iter().enumerate() {
            let cell = Cell::new(text, declared[index]);
            if !declared[index]
                && let Some(doubt) = surveys[index].doubt(&cell)
            {
                let (text, name) = (excerpt(text), &names[index]);
                let advice = format!("if the column holds categories, pass --text {name:?}");
                return Err(csv.fault(&record, index, &format!("{text} {doubt}; {advice}")));
            }
            cells.push(cell.number().unwrap_or_else(|| codes[index][text]));
        }
    }
    let is_text = surveys.iter().map(|survey| survey.words > 0).collect();
    let mut warnings = csv.warnings();
    warnings.extend((1..).zip(&surveys).filter_map(|(column, survey)| {
        Some(format!("column {column}: {}", look_alikes(&survey.distinct_words)?))
    }));
    let cells = Array2::from_shape_vec((rows, names.len()), cells)?;
    let mut table = Table::new(cells, names, is_text, options)?;
    table.warnings = warnings;
    Ok(table)
}
