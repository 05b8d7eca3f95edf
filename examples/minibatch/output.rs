//! A .npy file that is written batch by batch, and appears only when it is whole.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::{error::Error, fmt::Display};

use ndarray::Array2;
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};
use tempfile::NamedTempFile;

use crate::{Options, Result, Shard};

/// Where this process writes, if anywhere.
pub fn destination(options: &Options, shard: Shard) -> Result<Option<PathBuf>> {
    let Some(pattern) = &options.out else { return Ok(None) };
    if shard.world_size > 1 && !pattern.contains("{rank}") {
        let ranks = shard.world_size;
        return Err(
            format!("{ranks} ranks would all write {pattern}: put {{rank}} in --out").into()
        );
    }
    let path = PathBuf::from(pattern.replace("{rank}", &shard.rank.to_string()));
    let Ok(existing) = fs::canonicalize(&path) else { return Ok(Some(path)) };
    if options
        .file
        .as_ref()
        .is_some_and(|input| fs::canonicalize(input).is_ok_and(|it| it == existing))
    {
        return Err(failure(&path, "it is the input"));
    }
    if !existing.is_file() {
        return Err(failure(&path, "it is not a regular file"));
    }
    Ok(Some(existing))
}

pub struct Output {
    path: PathBuf,
    /// Deleted when it is dropped.
    draft: BufWriter<NamedTempFile>,
}

impl Output {
    pub fn create(path: PathBuf, (rows, width): (usize, usize)) -> Result<Self> {
        let folder = path.parent().unwrap_or(&path);
        // Unlike the crate's own way to create it, this gives the file the usual permissions.
        let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft));
        let mut draft = BufWriter::new(draft.map_err(|error| failure(&path, error))?);
        let (type_descriptor, shape) = (f32::type_descriptor(), vec![rows, width]);
        let header = Header { type_descriptor, layout: Layout::Standard, shape };
        header.write(&mut draft).map_err(|error| failure(&path, error))?;
        Ok(Self { path, draft })
    }

    pub fn append(&mut self, features: &Array2<f32>) -> Result<()> {
        let cells = features.as_slice().expect("a batch is row-major");
        f32::write_slice(cells, &mut self.draft).map_err(|error| failure(&self.path, error))
    }

    pub fn finish(self) -> Result<PathBuf> {
        let Self { path, mut draft } = self;
        draft.flush().map_err(|error| failure(&path, error))?;
        draft.into_parts().0.persist(&path).map_err(|error| failure(&path, error.error))?;
        Ok(path)
    }
}

fn failure(path: &Path, cause: impl Display) -> Box<dyn Error> {
    format!("cannot write {}: {cause}", path.display()).into()
}
