//! `/sys/devices/system/node`: NUMA nodes and the distances between them.

use super::files;
use crate::topology::Node;
use std::path::Path;

const FOLDER: &str = "sys/devices/system/node";

/// The online nodes, in order of id.
pub(super) fn read(root: &Path) -> Vec<Node> {
    let all = root.join(FOLDER);
    let ids = files::numbered(&all, "node");
    let read_node = |&id: &usize| {
        let folder = all.join(format!("node{id}"));
        let listed = files::whole_list(&folder.join("cpulist"));
        let cpus = listed
            .or_else(|| files::mask(&folder.join("cpumap")))
            .or_else(|| files::list(&folder.join("cpulist")));
        let distances = if ids.len() > 1 { distances(&all, &folder, &ids) } else { None };
        Node { id, cpus: cpus.unwrap_or_default(), distances: distances.unwrap_or_default() }
    };
    ids.iter().map(read_node).collect()
}

pub(super) fn with_memory(root: &Path) -> Option<Vec<usize>> {
    files::whole_list(&root.join(FOLDER).join("has_memory"))
}

/// One node's distance to each of `ids`. Its file has an entry for each online node, by position.
fn distances(all: &Path, folder: &Path, ids: &[usize]) -> Option<Vec<u32>> {
    let text = files::text(&folder.join("distance"))?;
    let row: Vec<u32> = text.split(' ').map(|entry| entry.parse().ok()).collect::<Option<_>>()?;
    if row.len() == ids.len() {
        return Some(row);
    }
    // Some node's folder is missing, so the columns must be told from the list.
    let online = files::list(&all.join("online")).filter(|online| online.len() == row.len())?;
    ids.iter().map(|id| Some(row[online.binary_search(id).ok()?])).collect()
}
