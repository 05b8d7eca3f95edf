//! Which of a file's columns are the features and the label.

use std::collections::{HashMap, HashSet};

use crate::records::{excerpt, find_column};
use crate::table::Field;
use crate::{Fit, Options, Result};

/// One column of the file.
pub struct Chosen<'a> {
    pub index: usize,
    /// Whether `--text` names it.
    pub is_text: bool,
    /// How a loaded fit reads it.
    pub known: Option<&'a Field>,
}

pub struct Columns<'a> {
    /// In the order of the output.
    pub features: Vec<Chosen<'a>>,
    pub label: Option<Chosen<'a>>,
    pub dropped: Vec<String>,
    pub warning: Option<String>,
}

impl<'a> Columns<'a> {
    pub fn choose(names: &[String], options: &Options, fit: Option<&'a Fit>) -> Result<Self> {
        let find_all = |option, wanted: &[String]| -> Result<HashSet<usize>> {
            wanted.iter().map(|it| find_column(names, option, it)).collect()
        };
        let (text, dropped) =
            (find_all("--text", &options.text)?, find_all("--drop", &options.drop)?);
        let chosen = |index, known| Chosen { index, is_text: text.contains(&index), known };
        let by_name = ByName::new(names);

        let known = fit.and_then(|fit| fit.label.as_ref());
        let label = match (&options.label, known) {
            (Some(label), _) => Some(find_column(names, "--label", label)?),
            // A file to predict on has no labels.
            (None, Some(field)) => by_name.find(&field.name)?,
            (None, None) => None,
        };
        if options.labels_out.is_some() && label.is_none() {
            return Err("--labels-out needs a column of labels: name it with --label".into());
        }
        let is_free = |index: &usize| label != Some(*index) && !dropped.contains(index);
        let mut rest = Vec::from_iter((0..names.len()).filter(is_free));
        let mut features = Vec::new();
        match fit {
            None => features.extend(rest.drain(..).map(|index| chosen(index, None))),
            Some(fit) => {
                for field in &fit.features {
                    let name = excerpt(&field.name);
                    let index = (by_name.find(&field.name)?).ok_or_else(|| {
                        format!("the fit has a column {name}, but the file has none")
                    })?;
                    if !is_free(&index) {
                        return Err(format!("the fit needs {name} as a feature").into());
                    }
                    features.push(chosen(index, Some(field)));
                }
                let used = HashSet::<_>::from_iter(features.iter().map(|it| it.index));
                rest.retain(|index| !used.contains(index) && !fit.dropped.contains(&names[*index]));
            }
        }
        if features.is_empty() {
            return Err("there are no columns of features".into());
        }
        let extra = Vec::from_iter(rest.iter().map(|&index| excerpt(&names[index]))).join(", ");
        let dropped = (0..names.len()).filter(|index| dropped.contains(index));
        Ok(Self {
            features,
            label: label.map(|index| chosen(index, known)),
            dropped: dropped.map(|index| names[index].clone()).collect(),
            warning: (!rest.is_empty())
                .then(|| format!("left out, as the fit lacks them: {extra}")),
        })
    }

    /// The features, and then the label.
    pub fn all(&self) -> impl Iterator<Item = &Chosen<'a>> + Clone {
        self.features.iter().chain(&self.label)
    }
}

/// Finds columns by name alone, and quickly, since a fit may have thousands.
struct ByName<'a> {
    names: &'a [String],
    in_any_case: HashMap<String, Vec<usize>>,
}

impl<'a> ByName<'a> {
    fn new(names: &'a [String]) -> Self {
        let mut in_any_case = HashMap::<_, Vec<_>>::new();
        for (index, name) in names.iter().enumerate() {
            in_any_case.entry(name.to_lowercase()).or_default().push(index);
        }
        Self { names, in_any_case }
    }

    /// Case matters only if it must.
    fn find(&self, name: &str) -> Result<Option<usize>> {
        let alike = self.in_any_case.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
        let exact = Vec::from_iter(alike.iter().copied().filter(|&it| self.names[it] == name));
        match if exact.is_empty() { alike } else { &exact } {
            [] => Ok(None),
            &[index] => Ok(Some(index)),
            several => Err(format!("columns {several:?} are all named {}", excerpt(name)).into()),
        }
    }
}
