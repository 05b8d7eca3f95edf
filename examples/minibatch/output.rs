//! Files that appear only when they are whole, and never replace an input or each other.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::{error::Error, fmt::Display};

use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};
use tempfile::NamedTempFile;

use crate::{Options, Result, Shard};

/// Where this process writes, if anywhere.
pub struct Destinations {
    pub features: Option<PathBuf>,
    pub labels: Option<PathBuf>,
    pub fit: Option<PathBuf>,
}

impl Destinations {
    pub fn new(options: &Options, shard: Shard) -> Result<Self> {
        let inputs =
            [(&options.file, "it is the input"), (&options.load_fit, "it is the loaded fit")];
        let mut taken = Vec::from_iter(
            inputs
                .into_iter()
                .filter_map(|(path, cause)| Some((fs::canonicalize(path.as_ref()?).ok()?, cause))),
        );
        let mut claim = |option: &str, pattern: Option<&String>, ranks: usize| -> Result<_> {
            let Some(pattern) = pattern else { return Ok(None) };
            if ranks > 1 && !pattern.contains("{rank}") {
                let cause = format!("{ranks} ranks would all write {pattern}");
                return Err(format!("{cause}: put {{rank}} in {option}").into());
            }
            let path = PathBuf::from(pattern.replace("{rank}", &shard.rank.to_string()));
            let resolved = resolved(&path).map_err(|error| failure(&path, error))?;
            if let Some((_, cause)) = taken.iter().find(|(other, _)| *other == resolved) {
                return Err(failure(&path, cause));
            }
            taken.push((resolved.clone(), "another option names it too"));
            Ok(Some(if path.is_symlink() { resolved } else { path }))
        };
        Ok(Self {
            features: claim("--out", options.out.as_ref(), shard.world_size)?,
            labels: claim("--labels-out", options.labels_out.as_ref(), shard.world_size)?,
            // Every rank has the same fit, and puts a whole file in place.
            fit: claim("--save-fit", options.save_fit.as_ref(), 1)?,
        })
    }
}

/// The one spelling of a regular file's `path`, whether or not the file exists yet.
fn resolved(path: &Path) -> Result<PathBuf> {
    match (fs::canonicalize(path), path.file_name()) {
        (Ok(existing), _) if existing.is_file() => Ok(existing),
        (Err(_), Some(name)) => Ok(fs::canonicalize(path.with_file_name("."))?.join(name)),
        _ => Err("it is not a regular file".into()),
    }
}

pub struct Output {
    path: PathBuf,
    /// Deleted when it is dropped.
    draft: BufWriter<NamedTempFile>,
    contents: String,
}

impl Output {
    /// A .npy file of this `shape`, to which cells of type `A` are appended in row-major order.
    pub fn npy<A: WritableElement>(path: PathBuf, shape: &[usize], dtype: &str) -> Result<Self> {
        let sides = Vec::from_iter(shape.iter().map(usize::to_string)).join(" x ");
        let mut output = Self::create(path, format!("{sides} {dtype}"))?;
        let (type_descriptor, shape) = (A::type_descriptor(), shape.to_vec());
        let header = Header { type_descriptor, layout: Layout::Standard, shape };
        header.write(&mut output.draft).map_err(|error| failure(&output.path, error))?;
        Ok(output)
    }

    pub fn text(path: PathBuf, text: &str, contents: &str) -> Result<Self> {
        let mut output = Self::create(path, contents.to_owned())?;
        output.append(text.as_bytes())?;
        Ok(output)
    }

    fn create(path: PathBuf, contents: String) -> Result<Self> {
        let folder = path.parent().unwrap_or(&path);
        // Unlike the crate's own way to create it, this gives the file the usual permissions.
        let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft));
        let draft = BufWriter::new(draft.map_err(|error| failure(&path, error))?);
        Ok(Self { path, draft, contents })
    }

    pub fn append<A: WritableElement>(&mut self, cells: &[A]) -> Result<()> {
        A::write_slice(cells, &mut self.draft).map_err(|error| failure(&self.path, error))
    }

    /// Writes all out before it puts any in place, so a full disk leaves no new features beside old labels.
    pub fn finish_all(mut outputs: Vec<Self>) -> Result<()> {
        for Self { path, draft, .. } in &mut outputs {
            draft.flush().map_err(|error| failure(path, error))?;
        }
        for Self { path, draft, contents } in outputs {
            draft.into_parts().0.persist(&path).map_err(|error| failure(&path, error.error))?;
            println!("wrote {contents} to {}", path.display());
        }
        Ok(())
    }
}

fn failure(path: &Path, cause: impl Display) -> Box<dyn Error> {
    format!("cannot write {}: {cause}", path.display()).into()
}
