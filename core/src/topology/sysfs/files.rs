//! The kernel's file formats. A file that is missing or malformed reads as `None`.

use crate::topology::description::sorted;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

/// Eight times any kernel's limit on CPUs. It bounds what a damaged range can cost.
const ID_LIMIT: usize = 1 << 16;
/// Room for the mount table of a host with many containers.
const SIZE_LIMIT: u64 = 16 << 20;

fn raw(path: &Path) -> Option<String> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path).ok()?.take(SIZE_LIMIT).read_to_end(&mut bytes).ok()?;
    // Some kernels put a NUL after the last line.
    Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
}

pub(super) fn text(path: &Path) -> Option<String> {
    Some(raw(path)?.trim().to_owned())
}

pub(super) fn number<T: FromStr>(path: &Path) -> Option<T> {
    text(path)?.parse().ok()
}

/// A size such as `32K`, in bytes.
pub(super) fn size(path: &Path) -> Option<usize> {
    let text = text(path)?;
    let units = [('K', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
    let (digits, unit) =
        units.iter().find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))?;
    digits.parse::<usize>().ok()?.checked_mul(unit).filter(|&size| size > 0)
}

/// A list such as `0-3,8`, sorted.
pub(super) fn list(path: &Path) -> Option<Vec<usize>> {
    parse_list(&text(path)?)
}

/// A list that is not empty and has its final newline, so was not cut short. Only such a list may
/// rule anything out.
pub(super) fn whole_list(path: &Path) -> Option<Vec<usize>> {
    parse_list(raw(path)?.strip_suffix('\n')?.trim()).filter(|ids| !ids.is_empty())
}

fn parse_list(text: &str) -> Option<Vec<usize>> {
    let mut ids = Vec::new();
    for range in text.split_terminator(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
        if first > last || last >= ID_LIMIT || ids.len() >= ID_LIMIT {
            return None;
        }
        ids.extend(first..=last);
    }
    Some(sorted(ids))
}

/// A mask such as `0000,0000003f`: 32-bit words, most significant first.
pub(super) fn mask(path: &Path) -> Option<Vec<usize>> {
    let mut ids = Vec::new();
    for (index, word) in text(path)?.rsplit(',').take(ID_LIMIT / 32).enumerate() {
        let word = u32::from_str_radix(word, 16).ok()?;
        ids.extend((0..32).filter(|bit| (word >> bit) & 1 == 1).map(|bit| index * 32 + bit));
    }
    Some(ids)
}

/// The sorted numbers of a folder's entries that are named `prefix` and a number.
pub(super) fn numbered(folder: &Path, prefix: &str) -> Vec<usize> {
    let entries = folder.read_dir().into_iter().flatten().map_while(Result::ok);
    let ids = entries.filter_map(|entry| {
        entry.file_name().to_str()?.strip_prefix(prefix)?.parse().ok().filter(|&id| id < ID_LIMIT)
    });
    sorted(ids.collect())
}
