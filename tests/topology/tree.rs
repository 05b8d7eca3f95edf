//! Made-up copies of `/sys` and `/proc`.

use nearfork::topology::{Cache, Topology};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub const CPU: &str = "sys/devices/system/cpu";
pub const NODE: &str = "sys/devices/system/node";

/// Files by their path from the root.
#[derive(Clone, Default)]
pub struct Tree(pub BTreeMap<String, String>);

fn list(ids: &[usize]) -> String {
    ids.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}

fn mask(ids: &[usize]) -> String {
    let mut words = vec![0_u32; ids.iter().max().map_or(1, |last| last / 32 + 1)];
    ids.iter().for_each(|id| words[id / 32] |= 1 << (id % 32));
    let digits: Vec<_> = words.iter().rev().map(|word| format!("{word:08x}")).collect();
    digits.join(",")
}

/// Replaces or deletes a file. Overwriting it in place would make ext4 wait for the disk.
pub fn replace(path: &Path, text: Option<&str>) {
    if path.exists() {
        fs::remove_file(path).unwrap();
    }
    if let Some(text) = text {
        fs::write(path, text).unwrap();
    }
}

/// Eight CPUs: cores of two threads with an L2 each, two cores to a package, L3 and node.
pub fn two_sockets() -> Topology {
    let mut machine = Topology::builder().l1_data_size(32 << 10);
    for core in 0..4 {
        machine = machine.core([core, core + 4]).l2([core, core + 4], 1 << 20);
    }
    for (node, cpus) in [[0, 1, 4, 5], [2, 3, 6, 7]].into_iter().enumerate() {
        machine = machine.node(node, cpus).package(cpus).l3(cpus, 8 << 20);
    }
    machine.node_distance(0, 1, 21).build().unwrap()
}

impl Tree {
    /// What a recent kernel would show for `machine`, without kinds or cgroups.
    pub fn of(machine: &Topology) -> Tree {
        let mut tree = Tree::default();
        tree.set(format!("{CPU}/online"), list(machine.cpus()));
        for &cpu in machine.cpus() {
            tree.set(format!("{CPU}/cpu{cpu}/online"), 1);
            tree.cache(cpu, 0, 1, "Instruction", &[cpu], Some(64 << 10));
            tree.cache(cpu, 1, 1, "Data", &[cpu], machine.l1_data_size());
        }
        let levels = [("thread_siblings", machine.cores()), ("core_siblings", machine.packages())];
        for (name, groups) in levels {
            for (cpu, group) in groups.iter().flat_map(|g| g.iter().map(move |cpu| (cpu, g))) {
                tree.set(format!("{CPU}/cpu{cpu}/topology/{name}_list"), list(group));
                tree.set(format!("{CPU}/cpu{cpu}/topology/{name}"), mask(group));
            }
        }
        for (level, caches) in [(2, machine.l2()), (3, machine.l3())] {
            for (&cpu, cache) in caches.iter().flat_map(|c| c.cpus().iter().map(move |i| (i, c))) {
                tree.cache(cpu, level, level, "Unified", cache.cpus(), Cache::size(cache));
            }
        }
        let ids: Vec<_> = machine.nodes().iter().map(|node| node.id()).collect();
        tree.set(format!("{NODE}/online"), list(&ids));
        for node in machine.nodes() {
            let row: Vec<_> = node.distances().iter().map(u32::to_string).collect();
            tree.set(format!("{NODE}/node{}/distance", node.id()), row.join(" "));
            tree.set(format!("{NODE}/node{}/cpulist", node.id()), list(node.cpus()));
            tree.set(format!("{NODE}/node{}/cpumap", node.id()), mask(node.cpus()));
        }
        tree
    }

    fn cache(
        &mut self,
        cpu: usize,
        index: usize,
        level: usize,
        kind: &str,
        cpus: &[usize],
        size: Option<usize>,
    ) {
        let Some(size) = size else { return };
        let file = |name| format!("{CPU}/cpu{cpu}/cache/index{index}/{name}");
        self.set(file("level"), level).set(file("type"), kind);
        self.set(file("size"), format!("{}K", size >> 10));
        self.set(file("shared_cpu_list"), list(cpus)).set(file("shared_cpu_map"), mask(cpus));
    }

    /// Writes a file of one or more whole lines.
    pub fn set(&mut self, path: impl Into<String>, text: impl ToString) -> &mut Self {
        self.0.insert(path.into(), text.to_string() + "\n");
        self
    }

    /// Removes every file whose path contains `part`.
    pub fn remove(&mut self, part: &str) -> &mut Self {
        let before = self.0.len();
        self.0.retain(|path, _| !path.contains(part));
        assert!(self.0.len() < before, "no path contains {part}");
        self
    }

    /// Replaces `from` with `to` in every path.
    pub fn rename(&mut self, from: &str, to: &str) -> &mut Self {
        let files = std::mem::take(&mut self.0).into_iter();
        self.0 = files.map(|(path, text)| (path.replace(from, to), text)).collect();
        self
    }

    pub fn write(&self, root: &Path) {
        for (path, text) in &self.0 {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            replace(&path, Some(text));
        }
    }

    pub fn read(&self) -> Topology {
        let root = tempfile::tempdir().unwrap();
        self.write(root.path());
        Topology::from_root(root.path()).unwrap()
    }
}
