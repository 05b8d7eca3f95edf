//! Reading a table from CSV, in two passes.

use ndarray::Array2;

use crate::columns::{Chosen, Columns};
use crate::records::{Csv, excerpt};
use crate::spelling::look_alikes;
use crate::survey::{Cell, Notation, Survey};
use crate::table::{Allowed, Field, Kind, Table};
use crate::{Fit, Options, Result};

/// Turns one column's cells into numbers.
struct Reader<'a> {
    column: &'a Chosen<'a>,
    survey: Survey,
    field: Field,
    allowed: Allowed,
}

pub fn parse(text: &str, options: &Options, fit: Option<&Fit>) -> Result<Table> {
    let csv = Csv::new(text, options.dialect)?;
    let names = csv.names();
    let columns = Columns::choose(&names, options, fit)?;
    let notation = Notation::of(options, fit);

    let (mut surveys, mut rows) = (Vec::from_iter(columns.all().map(|_| Survey::default())), 0);
    let skipped = csv.for_each_row(options.keeps_empty_rows, |record| {
        rows += 1;
        for (column, survey) in columns.all().zip(&mut surveys) {
            survey.add(notation.read(&record.cells[column.index], is_text(column)));
        }
        Ok(())
    })?;
    let numeric = columns.all().zip(&surveys).filter(|(_, survey)| survey.numbers > 0);
    let as_number = |cell: &str| notation.read(cell, false).number();
    csv.refuse_numbers_as_names(numeric.map(|(column, _)| column.index), as_number)?;

    let mut warnings = csv.warnings(columns.all().map(|column| column.index));
    warnings.extend(skipped.map(|it| format!("{it}; --keep-empty-rows keeps such lines as rows")));
    warnings.extend(columns.all().zip(&surveys).filter_map(|(column, survey)| {
        Some(format!("column {}: {}", column.index + 1, look_alikes(&survey.distinct_words)?))
    }));

    let parts = columns.all().zip(surveys).zip(Allowed::each(&columns, options, fit));
    let readers = Vec::from_iter(parts.map(|((column, survey), allowed)| {
        let field = column.known.cloned().unwrap_or_else(|| {
            let words = Vec::from_iter(survey.distinct_words.iter().cloned());
            let kind = if words.is_empty() { Kind::Numbers } else { Kind::Words(words) };
            Field { name: names[column.index].clone(), kind }
        });
        Reader { column, survey, field, allowed }
    }));
    let width = columns.features.len();
    let (mut features, mut labels) = (Vec::with_capacity(rows * width), Vec::new());
    csv.for_each_row(options.keeps_empty_rows, |record| {
        for (place, reader) in readers.iter().enumerate() {
            let index = reader.column.index;
            let cell = reader.read(&record.cells[index], &notation);
            let cell = cell.map_err(|cause| csv.fault(record, index, &cause))?;
            if place < width { features.push(cell) } else { labels.push(cell) }
        }
        Ok(())
    })?;
    let fields = readers.into_iter().map(|reader| reader.field).collect();
    let mut table =
        Table::new(Array2::from_shape_vec((rows, width), features)?, labels, fields, columns)?;
    table.warnings.splice(..0, warnings);
    Ok(table)
}

/// Whether the column's numbers are words too.
fn is_text(column: &Chosen<'_>) -> bool {
    column.known.map_or(column.is_text, |field| matches!(field.kind, Kind::Words(_)))
}

impl Reader<'_> {
    fn read(&self, text: &str, notation: &Notation<'_>) -> std::result::Result<f64, String> {
        let cell = notation.read(text, is_text(self.column));
        let is_judged = self.column.known.is_none() && !self.column.is_text;
        if is_judged && let Some(doubt) = self.survey.doubt(&cell, text, notation, &self.field.name)
        {
            return Err(doubt);
        }
        let number = match (cell, &self.field.kind) {
            (Cell::Missing, _) => f64::NAN,
            (Cell::Number(number), _) => number,
            // An unknown word gets the place after the last.
            (Cell::Word(word), Kind::Words(words)) => {
                words.binary_search_by(|known| known.as_str().cmp(word)).unwrap_or(words.len())
                    as f64
            }
            (Cell::Word(word), _) => return Err(notation.refusal(word)),
        };
        self.allowed.refusal(number).map_or(Ok(number), |it| Err(format!("{} {it}", excerpt(text))))
    }
}
