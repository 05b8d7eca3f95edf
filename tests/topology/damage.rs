//! Damaged trees give a coarser machine, never a panic or a lost CPU.

use crate::support::property;
use crate::tree::{CPU, Tree, replace};
use nearfork::topology::{Cache, Distance, Node, Topology};

/// Checks what [`Topology`] promises of any machine.
pub fn assert_consistent(machine: &Topology) {
    let cpus = machine.cpus();
    assert!(!cpus.is_empty() && cpus.is_sorted_by(|a, b| a < b));
    let sorted = |mut cpus: Vec<usize>| {
        cpus.sort_unstable();
        cpus
    };
    let cached = |caches: &[Cache]| caches.iter().flat_map(Cache::cpus).copied().collect();
    let (cores, packages) = (machine.cores().concat(), machine.packages().concat());
    for members in [cores, packages, cached(machine.l2()), cached(machine.l3())].map(sorted) {
        assert!(members.is_sorted_by(|a, b| a < b) && members.iter().all(|cpu| cpus.contains(cpu)));
    }
    assert_eq!(sorted(machine.nodes().iter().flat_map(Node::cpus).copied().collect()), cpus);
    assert_eq!(sorted(machine.placement()), cpus);
    assert!(machine.kinds().is_empty() || sorted(machine.kinds().concat()) == cpus);
    assert!((1..=cpus.len()).contains(&machine.parallelism()));
    assert!(!machine.memory_nodes().is_empty());
    for &node in machine.memory_nodes() {
        assert_eq!(machine.node_distance(node, node), Some(10));
    }
    for (&a, &b) in cpus.iter().flat_map(|a| cpus.iter().map(move |b| (a, b))) {
        assert_eq!(machine.distance(a, b), machine.distance(b, a));
        let apart = machine.node_of(a) != machine.node_of(b);
        assert_eq!(machine.distance(a, b) == Distance::Remote, apart);
    }
}

const NONSENSE: [&str; 12] = [
    "",
    "\n",
    "\0\0\0",
    "-1\n",
    "7-2\n",
    "0-99999999999\n",
    "18446744073709551615K\n",
    "ffffffff,ffffffff\n",
    "0 0 0\n",
    "é,,-\n",
    "0::/../..\n",
    "1 - \n",
];

/// A file's new text, or `None` to delete it.
fn damaged(tree: &Tree, path: &str, how: u8, detail: usize) -> Option<String> {
    let text = &tree.0[path];
    // A well-formed cpuset of other CPUs is not damage that anything could notice.
    let may_lie = !path.contains("cpuset");
    match how % 4 {
        0 => None,
        1 => Some(text[..detail % text.len()].to_owned()),
        2 if may_lie => tree.0.values().nth(detail % tree.0.len()).cloned(),
        _ => Some(NONSENSE[detail % NONSENSE.len()].to_owned()),
    }
}

#[test]
fn damaged_trees_keep_every_usable_cpu() {
    thread_local! {
        static INTACT: (Tree, tempfile::TempDir) = {
            let (mut tree, root) = (crate::cgroups::limited(), tempfile::tempdir().unwrap());
            for cpu in 0..8 {
                tree.set(format!("{CPU}/cpu{cpu}/cpu_capacity"), 400 + cpu % 2 * 600);
            }
            tree.write(root.path());
            (tree, root)
        };
    }
    fn holds(blows: Vec<(u32, u8, u32)>) {
        INTACT.with(|(tree, root)| {
            // Half of the blows fall on the few files that speak for the whole machine.
            let all: Vec<_> = tree.0.keys().collect();
            let few: Vec<_> = tree.0.keys().filter(|path| !path.contains("/cpu/cpu")).collect();
            let mut repairs = Tree::default();
            for (file, how, detail) in blows {
                let paths = if how < 128 { &all } else { &few };
                let path = paths[file as usize % paths.len()];
                repairs.0.insert(path.clone(), tree.0[path].clone());
                let text = damaged(tree, path, how, detail as usize);
                replace(&root.path().join(path), text.as_deref());
            }
            let machine = Topology::from_root(root.path()).unwrap();
            repairs.write(root.path());
            assert_consistent(&machine);
            // A CPU may go only if both the files that say it is online were hit.
            let was_hit = |name: String| repairs.0.contains_key(&format!("{CPU}/{name}"));
            for cpu in 1..=6 {
                let unvouched = was_hit("online".into()) && was_hit(format!("cpu{cpu}/online"));
                assert!(unvouched || machine.cpus().contains(&cpu), "CPU {cpu} was lost");
            }
        });
    }
    property::check(200, 60, holds as fn(_));
}

#[test]
fn a_list_of_online_cpus_that_is_cut_short_loses_none() {
    let mut tree = Tree::of(&Topology::flat(12));
    tree.remove("online").0.insert(format!("{CPU}/online"), "0-1".into());
    (0..12).for_each(|cpu| _ = tree.set(format!("{CPU}/cpu{cpu}/uevent"), ""));
    assert_eq!(tree.read(), Topology::flat(12));
}

#[test]
fn the_nodes_name_the_cpus_if_nothing_else_does() {
    let machine = Tree::of(&crate::tree::two_sockets()).remove(CPU).read();
    assert_eq!((machine.cpus().len(), machine.node_of(7)), (8, Some(1)));
}
