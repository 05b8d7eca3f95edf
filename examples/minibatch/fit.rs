//! What `--save-fit` stores: all that is needed to give another file the same features and labels.

use std::{collections::HashSet, fs, path::Path};

use nearfork::batch::{Column, Impute, Preprocessor, Unknown};
use serde::{Deserialize, Serialize};

use crate::table::{Field, Kind, Table};
use crate::{Options, Result};

const VERSION: u64 = 1;

/// Its fields are the stored format.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fit {
    version: u64,
    /// The preprocessor's columns.
    pub features: Vec<Field>,
    pub label: Option<Field>,
    pub dropped: Vec<String>,
    /// What `--na` gave.
    pub na: Vec<String>,
    pub preprocessor: Preprocessor,
}

impl Fit {
    pub fn new(table: &Table, options: &Options) -> Result<Self> {
        let columns = Vec::from_iter(table.fields.iter().map(|field| match field.kind {
            Kind::Numbers | Kind::Integers => Column::standardize().impute(Impute::Mean),
            Kind::Codes(_) | Kind::Words(_) => Column::one_hot(Unknown::Error),
        }));
        let rows = 0..table.features.nrows();
        Ok(Self {
            version: VERSION,
            features: table.fields.clone(),
            label: table.label.as_ref().map(|(field, _)| field.clone()),
            dropped: table.dropped.clone(),
            na: options.na.clone(),
            preprocessor: Preprocessor::fit(table.features.view(), rows, &columns)?,
        })
    }

    pub fn load(path: &Path, options: &Options) -> Result<Self> {
        let fit = Self::read(path).and_then(Self::checked);
        let mut fit =
            fit.map_err(|error| format!("cannot load the fit {}: {error}", path.display()))?;
        for column in (0..fit.features.len()).filter(|_| options.ignores_unknown) {
            if let Some(known) = fit.preprocessor.categories(column) {
                fit.preprocessor =
                    fit.preprocessor.with_categories(column, known, Unknown::Ignore)?;
            }
        }
        Ok(fit)
    }

    pub fn to_json(&self) -> Result<String> {
        let mut names = HashSet::new();
        let mut fields = self.features.iter().chain(&self.label);
        if let Some(Field { name, .. }) = fields.find(|field| !names.insert(&field.name)) {
            let advice = "rename one, or pass --drop with its index";
            return Err(
                format!("a fit needs distinct names, but two are {name:?}; {advice}").into()
            );
        }
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    fn read(path: &Path) -> Result<Self> {
        let stored: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
        match stored["version"].as_u64() {
            Some(VERSION) | None => Ok(serde_json::from_value(stored)?),
            Some(other) => Err(format!("it has version {other}, but {VERSION} is known").into()),
        }
    }

    fn checked(self) -> Result<Self> {
        let is_sorted = |field: &Field| match &field.kind {
            Kind::Words(words) => words.is_sorted_by(|a, b| a < b),
            Kind::Codes(codes) => codes.is_sorted_by(|a, b| a < b),
            Kind::Numbers | Kind::Integers => true,
        };
        let agrees = |(column, field): (usize, &Field)| {
            let known = self.preprocessor.categories(column);
            known.map(|it| it.iter().filter(|it| !it.is_nan()).count()) == field.kind.categories()
        };
        let is_whole = self.features.len() == self.preprocessor.input_width()
            && self.features.iter().enumerate().all(agrees)
            && self.features.iter().chain(&self.label).all(is_sorted);
        if is_whole { Ok(self) } else { Err("its columns do not suit its preprocessor".into()) }
    }
}
