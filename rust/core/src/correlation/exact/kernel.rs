//! Kernelization: contracts pairs of vertices that some optimal clustering joins (Böcker, Briesemeister and
//! Klau, 2011).
//!
//! Two rules contract an edge between `u` and `v` of weight `w_uv > 0`:
//!
//! - dominant edge: `w_uv ≥ Σ_{t ≠ u} |w_vt|`, so moving `v` to the cluster of `u` never increases the cost;
//! - twins: `w_ut = w_vt` for every other vertex `t`.
//!
//! The rules are applied in passes until neither matches, and each pass sorts the remaining pairs. The
//! optimum of the input equals the optimum of the kernel plus an offset, unless it reaches the instance's
//! `max_weight`.

use crate::collections::UnionFind;
use crate::correlation::bounds::integer_instance::IntegerInstance;
use crate::graph::csr_builder::build_csr;
use crate::graph::{compact_labels, find_distinct_labels};
use crate::runtime::check_interrupt;

/// Two vertices with a signed weight. If a pair occurs more than once, the costs of its occurrences add up.
#[derive(Clone, Copy)]
pub struct WeightedPair {
    pub u: u32,
    pub v: u32,
    pub weight: i64,
}

/// An instance to which no reduction rule applies.
pub struct Kernel {
    /// Its `absent_cost` is 0: every pair with a cost is an edge.
    pub instance: IntegerInstance<'static>,
    /// The kernel vertex that contains each input vertex.
    pub vertex_to_kernel: Vec<u32>,
    /// The cost of a kernel clustering on the input, minus its cost on the kernel.
    pub objective_offset: i64,
}

/// Returns a vertex with which the given vertex can be contracted.
type ReductionRule = fn(&IntegerInstance, usize) -> Option<u32>;

/// A pass applies the first of these rules that matches any vertex.
const REDUCTION_RULES: &[ReductionRule] = &[find_dominant_neighbor, find_twin];

impl Kernel {
    /// Kernelizes the instance on `groups.len()` vertices in which only `pairs` have a cost.
    ///
    /// Vertices with equal `groups`, whose values must be below `groups.len()`, are contracted first. The
    /// kernel takes its `unit` and its `max_weight` from `parent`.
    pub fn new(mut pairs: Vec<WeightedPair>, mut groups: Vec<u32>, parent: &IntegerInstance) -> Self {
        let mut vertex_to_kernel: Vec<u32> = (0..groups.len() as u32).collect();
        let mut objective_offset = 0;
        loop {
            check_interrupt();
            let distinct_groups = find_distinct_labels(&groups);
            let n = compact_labels(&mut groups, distinct_groups);
            vertex_to_kernel.iter_mut().for_each(|v| *v = groups[*v as usize]);
            objective_offset += contract_pairs(&mut pairs, &groups, parent.max_weight);
            let instance = build_instance(&pairs, n, parent);
            let has_contraction =
                |roots: &Vec<u32>| roots.iter().enumerate().any(|(v, &root)| root as usize != v);
            match REDUCTION_RULES.iter().map(|&rule| apply_rule(&instance, rule)).find(has_contraction) {
                Some(roots) => groups = roots,
                None => return Self { instance, vertex_to_kernel, objective_offset },
            }
        }
    }
}

/// Replaces the vertices of `pairs` by their `groups`, and merges equal pairs into a sorted list with
/// `u < v`.
///
/// Returns the cost that every clustering of the groups pays: the repulsion inside a group, and the smaller
/// of the attraction and the repulsion between two groups.
fn contract_pairs(pairs: &mut Vec<WeightedPair>, groups: &[u32], max_weight: i64) -> i64 {
    for pair in pairs.iter_mut() {
        let (u, v) = (groups[pair.u as usize], groups[pair.v as usize]);
        (pair.u, pair.v) = (u.min(v), u.max(v));
    }
    pairs.sort_unstable_by_key(|pair| (pair.u, pair.v));
    let (mut merged_pairs, mut fixed_cost) = (Vec::new(), 0);
    for equal_pairs in pairs.chunk_by(|a, b| (a.u, a.v) == (b.u, b.v)) {
        let sum_with_sign = |sign: i64| {
            equal_pairs.iter().map(|pair| (sign * pair.weight).max(0)).fold(0, i64::saturating_add)
        };
        let (attraction, repulsion) = (sum_with_sign(1), sum_with_sign(-1));
        let WeightedPair { u, v, .. } = equal_pairs[0];
        fixed_cost += if u == v { repulsion } else { attraction.min(repulsion) };
        if u != v && attraction != repulsion {
            merged_pairs.push(WeightedPair {
                u,
                v,
                weight: (attraction - repulsion).clamp(-max_weight, max_weight),
            });
        }
    }
    *pairs = merged_pairs;
    fixed_cost
}

/// Builds the instance on `n` vertices whose edges are `pairs`. Those must be sorted with `u < v`, which
/// makes the adjacency lists sorted.
fn build_instance(pairs: &[WeightedPair], n: usize, parent: &IntegerInstance) -> IntegerInstance<'static> {
    let mut arcs_by_vertex = vec![Vec::new(); n];
    for &WeightedPair { u, v, weight } in pairs {
        arcs_by_vertex[u as usize].push((v, weight));
        arcs_by_vertex[v as usize].push((u, weight));
    }
    let csr = build_csr(1, n, 2 * pairs.len(), |_, chunk| {
        for arcs in &arcs_by_vertex {
            chunk.targets.extend(arcs.iter().map(|&(target, _)| target));
            chunk.weights.extend(arcs.iter().map(|&(_, weight)| weight));
            chunk.end_row();
        }
    });
    IntegerInstance {
        adjacency: csr.adjacency,
        weights: csr.weights,
        absent_cost: 0,
        max_weight: parent.max_weight,
        unit: parent.unit,
    }
}

/// Returns the smallest vertex of each vertex's group after all contractions that `rule` finds. They can be
/// made at once, because the condition of a rule still holds for a vertex after other vertices are
/// contracted.
fn apply_rule(instance: &IntegerInstance, rule: ReductionRule) -> Vec<u32> {
    UnionFind::compute_roots(instance.n(), |sets| {
        for v in 0..instance.n() {
            if let Some(u) = rule(instance, v) {
                sets.union(v as u32, u);
            }
        }
    })
}

/// Finds a neighbor whose positive weight is at least the sum of the other absolute weights of `v`.
fn find_dominant_neighbor(instance: &IntegerInstance, v: usize) -> Option<u32> {
    let (neighbor, weight) = instance.weighted_neighbors(v).max_by_key(|&(_, weight)| weight)?;
    let absolute_sum =
        instance.weighted_neighbors(v).map(|(_, weight)| weight.abs()).fold(0, i64::saturating_add);
    (weight > 0 && weight >= absolute_sum - weight).then_some(neighbor)
}

/// Finds an attracting neighbor below `v` that has the same weight as `v` to every other vertex.
fn find_twin(instance: &IntegerInstance, v: usize) -> Option<u32> {
    let arcs_except = |source: usize, excluded: usize| {
        instance.weighted_neighbors(source).filter(move |&(target, _)| target as usize != excluded)
    };
    instance
        .weighted_neighbors(v)
        .filter(|&(u, weight)| weight > 0 && (u as usize) < v)
        .map(|(u, _)| u)
        .find(|&u| arcs_except(v, u as usize).eq(arcs_except(u as usize, v)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{
        UNSIGNED, compute_cost, compute_optimum, get_pair_weight, list_clusterings, make_small_instances,
    };
    use crate::graph::project_values;
    use crate::testing::build_graph;

    fn kernelize(instance: &IntegerInstance) -> Kernel {
        let n = instance.n() as u32;
        let to_pair = |(u, v)| WeightedPair { u, v, weight: get_pair_weight(instance, u, v) };
        let pairs = (0..n).flat_map(|v| (0..v).map(move |u| (u, v))).map(to_pair).collect();
        Kernel::new(pairs, (0..n).collect(), instance)
    }

    #[test]
    fn the_optimum_is_preserved_up_to_the_offset() {
        let mut contracted_count = 0;
        for (graph, costs) in make_small_instances() {
            // With this upper bound, no weight is clamped.
            let instance = IntegerInstance::new(&graph, costs, Some(1_000.0)).unwrap();
            let kernel = kernelize(&instance);
            assert_eq!(
                compute_optimum(&kernel.instance) + kernel.objective_offset,
                compute_optimum(&instance)
            );
            for labels in list_clusterings(kernel.instance.n()) {
                let expected = compute_cost(&instance, &project_values(&labels, &kernel.vertex_to_kernel));
                assert_eq!(compute_cost(&kernel.instance, &labels) + kernel.objective_offset, expected);
            }
            contracted_count += instance.n() - kernel.instance.n();
        }
        assert!(contracted_count > 0);
    }

    #[test]
    fn twins_contract_a_clique_to_one_vertex() {
        let graph = build_graph(5, (0..5).flat_map(|v| (0..v).map(move |u| (u, v))));
        let kernel = kernelize(&IntegerInstance::new(&graph, UNSIGNED, None).unwrap());
        assert_eq!((kernel.vertex_to_kernel, kernel.objective_offset), (vec![0; 5], 0));
    }
}
