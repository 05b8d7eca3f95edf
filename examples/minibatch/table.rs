//! A table in memory, whatever file it came from.

use ndarray::{Array1, Array2};
use nearfork::batch::Preprocessor;
use serde::{Deserialize, Serialize};

use crate::columns::{Chosen, Columns};
use crate::records::excerpt;
use crate::{Fit, Options, Result};

/// With more categories than this, a column is suspect if most rows have one of their own.
const MANY_CATEGORIES: usize = 20;
/// With more than this, it is suspect in any case.
const TOO_MANY_CATEGORIES: usize = 1000;

/// Whether several integers may have been rounded to this `number`.
pub fn is_rounded(number: f64) -> bool {
    number.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64
}

/// A missing cell is NaN, and a word is its place among its column's sorted words.
pub struct Table {
    pub features: Array2<f64>,
    pub fields: Vec<Field>,
    pub label: Option<(Field, Array1<f64>)>,
    pub dropped: Vec<String>,
    pub warnings: Vec<String>,
}

/// A column's name and what it holds. It is part of a fit's stored format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Numbers,
    /// Labels that are all whole numbers.
    Integers,
    /// Numbers that stand for categories, in ascending order.
    Codes(Vec<f64>),
    /// Likewise for words.
    Words(Vec<String>),
}

impl Kind {
    pub fn categories(&self) -> Option<usize> {
        match self {
            Self::Numbers | Self::Integers => None,
            Self::Codes(codes) => Some(codes.len()),
            Self::Words(words) => Some(words.len()),
        }
    }
}

/// What a loaded fit allows in one column. Its own words are known by their places.
pub struct Allowed {
    /// Ascending, or `None` if any number will do.
    values: Option<Vec<f64>>,
    missing: bool,
    advice: &'static str,
}

impl Allowed {
    /// One for each of the features, and then one for the label.
    pub fn each(columns: &Columns<'_>, options: &Options, fit: Option<&Fit>) -> Vec<Self> {
        let allowed = |(place, column): (usize, &Chosen<'_>)| {
            let (values, is_feature) = match column.known.map(|field| &field.kind) {
                _ if place < columns.features.len() => {
                    let fit = fit.filter(|_| !options.ignores_unknown);
                    (fit.and_then(|fit| fit.preprocessor.categories(place)), true)
                }
                _ if options.labels_out.is_none() => (None, false),
                Some(Kind::Words(words)) => {
                    (Some((0..words.len()).map(|it| it as f64).collect()), false)
                }
                _ => (None, false),
            };
            let missing = !is_feature || values.iter().flatten().any(|value| value.is_nan());
            let advice = match is_feature {
                true => "is no category of the fit; pass --ignore-unknown to give it zeros",
                false => "is no class of the fit",
            };
            Self { values, missing, advice }
        };
        columns.all().enumerate().map(allowed).collect()
    }

    /// What is wrong with a `cell`, if anything is.
    pub fn refusal(&self, cell: f64) -> Option<&'static str> {
        let values = self.values.as_ref()?;
        let is_known = values.get(values.partition_point(|&it| it < cell)) == Some(&cell);
        if is_known || self.missing && cell.is_nan() { None } else { Some(self.advice) }
    }
}

impl Table {
    /// `fields` has one for each of the features, and then one for the label.
    pub fn new(
        features: Array2<f64>,
        labels: Vec<f64>,
        mut fields: Vec<Field>,
        columns: Columns<'_>,
    ) -> Result<Self> {
        let rows = features.nrows();
        if rows == 0 {
            return Err("there are no rows of data".into());
        }
        let label = columns.label.map(|column| {
            let mut field = fields.pop().expect("it is the last");
            let is_whole = |&it: &f64| it.fract() == 0.0 && !is_rounded(it);
            field.kind = match field.kind {
                Kind::Words(words) => Kind::Words(words),
                Kind::Numbers if column.known.is_some() => Kind::Numbers,
                _ if labels.iter().all(is_whole) => Kind::Integers,
                _ => Kind::Numbers,
            };
            (field, labels.into())
        });
        let mut warnings = Vec::from_iter(columns.warning);
        let fitted_here = fields.iter().zip(&columns.features).filter(|(_, it)| it.known.is_none());
        warnings.extend(fitted_here.filter_map(|(Field { name, kind }, _)| {
            let most = rows.div_ceil(2).clamp(MANY_CATEGORIES, TOO_MANY_CATEGORIES);
            let (count, name) = (kind.categories().filter(|&count| count > most)?, excerpt(name));
            Some(format!(
                "{name} has {count} distinct values in {rows} rows, and each becomes a feature; \
                 if they are ids or free text, pass --drop {name}"
            ))
        }));
        Ok(Self { features, fields, label, dropped: columns.dropped, warnings })
    }

    /// Says how the table was read, so that a surprise shows.
    pub fn describe(&self, fitted: &Preprocessor) -> String {
        let ((rows, columns), features) = (self.features.dim(), fitted.output_width());
        let missing = self.features.iter().filter(|cell| cell.is_nan()).count();
        let mut text = format!(
            "{rows} rows, {missing} missing cells; {columns} columns give {features} features"
        );
        for (column, Field { name, .. }) in self.fields.iter().enumerate() {
            if let Some(categories) = fitted.categories(column) {
                text += &format!("\n  {name:?} is one-hot, with {} categories", categories.len());
            }
        }
        if let Some((Field { name, kind: Kind::Words(words) }, _)) = &self.label {
            let (classes, first) = (words.len(), &words[..words.len().min(MANY_CATEGORIES)]);
            text += &format!("\n  the label {name:?} has {classes} classes, from 0: {first:?}");
        }
        text
    }
}
