//! Turns a description from sysfs or a builder, which may have gaps and contradictions, into a
//! consistent [`Topology`].

use super::machine::{Cache, Node, Site, Topology};

/// A node's distance from itself, by the firmware's convention.
pub(super) const LOCAL: u32 = 10;
/// The distance between two nodes for which none is given.
pub(super) const REMOTE: u32 = 20;

/// A machine's parts. Until reconciled, groups may overlap or name CPUs that are not usable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Description {
    pub(super) cpus: Vec<usize>,
    pub(super) cores: Vec<Vec<usize>>,
    pub(super) l1_data_size: Option<usize>,
    pub(super) l2: Vec<Cache>,
    pub(super) l3: Vec<Cache>,
    pub(super) packages: Vec<Vec<usize>>,
    pub(super) kinds: Vec<Vec<usize>>,
    /// In order of id.
    pub(super) nodes: Vec<Node>,
    pub(super) memory_nodes: Vec<usize>,
    pub(super) quota: Option<usize>,
    pub(super) is_this_machine: bool,
}

impl Description {
    pub(super) fn flat(cpus: usize) -> Self {
        Self { cpus: (0..cpus).collect(), ..Self::default() }
    }

    /// Makes the parts agree with `cpus`, which must not be empty, and with each other.
    pub(super) fn reconcile(mut self) -> Topology {
        self.cpus = sorted(self.cpus);
        let cpus = &self.cpus;
        let core = partition(cpus, &mut self.cores, |group| group);
        let l2 = partition(cpus, &mut self.l2, |cache| &mut cache.cpus);
        let l3 = partition(cpus, &mut self.l3, |cache| &mut cache.cpus);
        let package = partition(cpus, &mut self.packages, |group| group);
        let kind = self.reconcile_kinds();
        let node = self.reconcile_nodes([&core, &l2, &l3, &package]);
        self.reconcile_distances();
        self.reconcile_memory_nodes();
        self.quota = self.quota.map(|quota| quota.max(1));

        let site = |i| Site { core: core[i], l2: l2[i], l3: l3[i], kind: kind[i], node: node[i] };
        let sites = (0..self.cpus.len()).map(site).collect();
        Topology { sites, remote_distances: self.remote_distances(), parts: self }
    }

    /// A CPU of two kinds is of the faster; one of none is of the slowest.
    fn reconcile_kinds(&mut self) -> Vec<Option<usize>> {
        let claims = first_claims(&self.cpus, self.kinds.iter());
        let in_use = sorted(claims.iter().flatten().copied().collect());
        self.kinds.clear();
        if in_use.len() < 2 {
            return vec![None; self.cpus.len()];
        }
        self.kinds.resize(in_use.len(), Vec::new());
        let assign = |(&cpu, claim): (&usize, Option<usize>)| {
            let kind = claim.and_then(|claim| in_use.binary_search(&claim).ok());
            let kind = kind.unwrap_or(in_use.len() - 1);
            self.kinds[kind].push(cpu);
            Some(kind)
        };
        self.cpus.iter().zip(claims).map(assign).collect()
    }

    /// A CPU in several nodes stays in the first; one in none joins the node of a CPU with which it
    /// shares a core, cache or package.
    fn reconcile_nodes(&mut self, levels: [&[Option<usize>]; 4]) -> Vec<usize> {
        if self.nodes.is_empty() {
            self.nodes.push(Node { id: 0, cpus: Vec::new(), distances: Vec::new() });
        }
        let mut homes = first_claims(&self.cpus, self.nodes.iter().map(|node| &node.cpus));
        for groups in levels {
            let mut home_of_group = vec![None; homes.len()];
            for (group, home) in groups.iter().zip(&homes) {
                if let Some(group) = *group {
                    home_of_group[group] = home_of_group[group].or(*home);
                }
            }
            for (group, home) in groups.iter().zip(&mut homes) {
                *home = home.or_else(|| home_of_group[(*group)?]);
            }
        }
        let last_resort = homes.iter().flatten().next().copied().unwrap_or(0);
        let homes: Vec<_> = homes.into_iter().map(|home| home.unwrap_or(last_resort)).collect();
        self.nodes.iter_mut().for_each(|node| node.cpus.clear());
        for (&cpu, &home) in self.cpus.iter().zip(&homes) {
            self.nodes[home].cpus.push(cpu);
        }
        homes
    }

    fn reconcile_distances(&mut self) {
        let count = self.nodes.len();
        for (position, node) in self.nodes.iter_mut().enumerate() {
            if node.distances.len() != count || node.distances.iter().any(|&far| far < LOCAL) {
                node.distances = vec![REMOTE; count];
            }
            node.distances[position] = LOCAL;
        }
    }

    fn reconcile_memory_nodes(&mut self) {
        let ids = self.nodes.iter().map(|node| node.id);
        let allowed: Vec<_> = ids.clone().filter(|id| self.memory_nodes.contains(id)).collect();
        self.memory_nodes = if allowed.is_empty() { ids.collect() } else { allowed };
    }

    fn remote_distances(&self) -> Vec<u32> {
        let with_cpus = || self.nodes.iter().enumerate().filter(|(_, node)| !node.cpus.is_empty());
        let mut distances = Vec::new();
        for (from, node) in with_cpus() {
            let others = with_cpus().filter(|&(to, _)| to != from);
            distances.extend(others.map(|(to, _)| node.distances[to]));
        }
        sorted(distances)
    }
}

/// The distinct items, ascending.
pub(super) fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// Where in `cpus` those of `members` are that it holds.
pub(super) fn positions(cpus: &[usize], members: &[usize]) -> impl Iterator<Item = usize> {
    members.iter().filter_map(|cpu| cpus.binary_search(cpu).ok())
}

/// For each of `cpus`, the first group that names it.
fn first_claims<'a>(
    cpus: &[usize],
    groups: impl Iterator<Item = &'a Vec<usize>>,
) -> Vec<Option<usize>> {
    let mut claims = vec![None; cpus.len()];
    for (group, members) in groups.enumerate() {
        for position in positions(cpus, members) {
            claims[position].get_or_insert(group);
        }
    }
    claims
}

/// Cuts `groups` down to `cpus`, merges those that overlap and orders them by their first CPU.
/// Returns each CPU's group.
fn partition<G>(
    cpus: &[usize],
    groups: &mut Vec<G>,
    members: fn(&mut G) -> &mut Vec<usize>,
) -> Vec<Option<usize>> {
    // A union-find forest over the groups.
    let mut merged_into: Vec<_> = (0..groups.len()).collect();
    let mut claims = vec![None; cpus.len()];
    for (index, group) in groups.iter_mut().enumerate() {
        for position in positions(cpus, &std::mem::take(members(group))) {
            let earlier = root(&mut merged_into, *claims[position].get_or_insert(index));
            merged_into[earlier] = index;
        }
    }

    let mut unplaced: Vec<_> = groups.drain(..).map(Some).collect();
    let mut placed_at = vec![0; unplaced.len()];
    for (&cpu, claim) in cpus.iter().zip(&mut claims) {
        let Some(index) = claim else { continue };
        let survivor = root(&mut merged_into, *index);
        if let Some(group) = unplaced[survivor].take() {
            placed_at[survivor] = groups.len();
            groups.push(group);
        }
        *index = placed_at[survivor];
        members(&mut groups[*index]).push(cpu);
    }
    claims
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}
