//! The scheduler's source keeps to its layers.

use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom. Each may name only those before it.
const LAYERS: [&str; 11] = [
    "tuning", "sys", "timeline", "profile", "job", "deque", "shared", "idle", "registry", "worker",
    "ops",
];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("core/src/scheduler")
}

/// The name and code of each file of a layer, without comments and tests.
fn sources(layer: &str) -> Vec<(String, String)> {
    fn files_in(path: PathBuf) -> Vec<PathBuf> {
        match fs::read_dir(&path) {
            Ok(folder) => folder.flat_map(|entry| files_in(entry.unwrap().path())).collect(),
            Err(_) => vec![path],
        }
    }
    let folder = Some(root().join(layer)).filter(|it| it.is_dir());
    let files = files_in(folder.unwrap_or_else(|| root().join(format!("{layer}.rs"))));
    let read = |file: PathBuf| {
        let text = fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|line| !line.starts_with("mod tests"));
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (file.strip_prefix(root()).unwrap().display().to_string(), code.join("\n"))
    };
    files
        .into_iter()
        .filter(|file| file.extension().is_some_and(|it| it == "rs"))
        .map(read)
        .collect()
}

/// The word after each `marker`; empty where none follows.
fn words_after<'a>(code: &'a str, marker: &'a str) -> impl Iterator<Item = &'a str> {
    let word = |rest: &'a str| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next();
    code.split(marker).skip(1).filter_map(word)
}

#[test]
fn every_module_is_a_layer() {
    let code = fs::read_to_string(root().join("mod.rs")).unwrap();
    let mut modules: Vec<_> = words_after(&code, "\nmod ").filter(|&it| it != "models").collect();
    modules.sort_by_key(|module| LAYERS.iter().position(|layer| layer == module));
    assert_eq!(modules, LAYERS);
}

#[test]
fn imports_point_only_down() {
    for (height, layer) in LAYERS.iter().enumerate() {
        for (file, code) in sources(layer) {
            // The one macro that is expanded outside the scheduler names its top.
            let code = code.replace("$crate::", "");
            for top in words_after(&code, "crate::") {
                let below = ["scheduler", "topology", "environment", "parcel"];
                assert!(below.contains(&top), "{file} names crate::{top}");
            }
            for named in words_after(&code, "crate::scheduler::") {
                assert!(LAYERS[..height].contains(&named), "{file} names the layer '{named}'");
            }
            let is_top = file.ends_with("mod.rs") || file == format!("{layer}.rs");
            let way_out = if is_top { "super::" } else { "super::super" };
            assert!(!code.contains(way_out), "{file} leaves its layer by {way_out}");
        }
    }
}

/// Otherwise a lower layer could call a higher one's method without importing anything.
#[test]
fn a_types_methods_are_in_the_file_that_declares_it() {
    for (file, code) in LAYERS.into_iter().flat_map(sources) {
        let inherent = |line: &&str| line.starts_with("impl") && !line.contains(" for ");
        for line in code.lines().filter(inherent) {
            let declared = words_after(&code, "struct ").chain(words_after(&code, "enum "));
            let mut words = line.split(|c: char| !c.is_alphanumeric());
            let own: Vec<_> = declared.collect();
            assert!(words.any(|word| own.contains(&word)), "{file}: {line}");
        }
    }
}

#[test]
fn only_the_lowest_layer_takes_atomics_and_locks_from_std() {
    for (file, code) in LAYERS.into_iter().filter(|&layer| layer != "sys").flat_map(sources) {
        for name in words_after(&code, "std::sync::") {
            assert!(["Weak", "Once"].contains(&name), "{file} names std::sync::{name}");
        }
    }
}
