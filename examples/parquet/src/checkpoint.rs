//! A folder with the cursor of each rank.

use std::{fs, path::Path};

use nearfork::batch::StreamCursor;
use tempfile::NamedTempFile;

use crate::Result;

/// The file appears only when it is whole.
pub fn save(folder: &Path, rank: usize, cursor: &StreamCursor) -> Result {
    fs::create_dir_all(folder)?;
    let draft = NamedTempFile::new_in(folder)?;
    fs::write(&draft, serde_json::to_vec(cursor)?)?;
    draft.persist(folder.join(format!("cursor-{rank}.json")))?;
    Ok(())
}

pub fn load(folder: &Path) -> Result<Vec<StreamCursor>> {
    let mut cursors = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("cursor-") {
            cursors.push(serde_json::from_slice(&fs::read(entry.path())?)?);
        }
    }
    Ok(cursors)
}
