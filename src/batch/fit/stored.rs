//! Storing fitted values, and refusing any that fitting cannot have made.

use super::column::{Fitted, Output};
use super::statistics::Moments;
use super::{Preprocessor, Statistics};
use crate::batch::version::Version1;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Preprocessor", deny_unknown_fields)]
struct StoredPreprocessor<'a> {
    version: Version1,
    columns: Cow<'a, [Fitted]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Statistics", deny_unknown_fields)]
struct StoredStatistics<'a> {
    version: Version1,
    rows: u64,
    columns: Cow<'a, [Option<Moments>]>,
}

impl Serialize for Preprocessor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredPreprocessor { version: Version1, columns: self.columns().into() }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Preprocessor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredPreprocessor { columns, .. } = StoredPreprocessor::deserialize(deserializer)?;
        refuse(columns.iter().map(flaw_of_column))?;
        Ok(Self::new(columns.into_owned()))
    }
}

impl Serialize for Statistics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let columns = self.columns.as_slice().into();
        StoredStatistics { version: Version1, rows: self.rows, columns }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Statistics {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredStatistics { rows, columns, .. } = StoredStatistics::deserialize(deserializer)?;
        refuse(columns.iter().map(|moments| flaw_of_moments(moments.as_ref()?, rows)))?;
        Ok(Self { rows, columns: columns.into_owned() })
    }
}

/// Fails at the first column that has a flaw.
fn refuse<E: Error>(flaws: impl Iterator<Item = Option<&'static str>>) -> Result<(), E> {
    match flaws.enumerate().find_map(|(column, flaw)| Some((column, flaw?))) {
        Some((column, flaw)) => Err(E::custom(format_args!("stored column {column}: {flaw}"))),
        None => Ok(()),
    }
}

fn flaw_of_column(Fitted { fill, output }: &Fitted) -> Option<&'static str> {
    Some(match output {
        _ if fill.is_some_and(|fill| !fill.is_finite()) => "the fill is not finite",
        Output::Scaled { offset, .. } if !offset.is_finite() => "the offset is not finite",
        Output::Scaled { scale, .. } if !(scale.is_normal() && *scale > 0.0) => {
            "the scale is not a positive, normal number"
        }
        Output::OneHot { .. } if output.width() == 0 => "there are no categories",
        Output::OneHot { missing: true, .. } if fill.is_some() => {
            "NaN is both imputed and a category"
        }
        Output::OneHot { categories, .. }
            if !(categories.is_sorted_by(|a, b| a < b)
                && categories.iter().all(|category| category.is_finite())) =>
        {
            "the categories are not finite and ascending"
        }
        _ => return None,
    })
}

fn flaw_of_moments(moments: &Moments, rows: u64) -> Option<&'static str> {
    Some(match *moments {
        _ if !moments.is_finite() => "a value is not finite",
        Moments { count, .. } if !(1..=rows).contains(&count) => {
            "the count is not from 1 to the number of rows"
        }
        Moments { mean, min, max, .. } if !(min..=max).contains(&mean) => {
            "the mean is not from min to max"
        }
        Moments { squares, .. } if squares < 0.0 => "the sum of squares is negative",
        _ => return None,
    })
}
