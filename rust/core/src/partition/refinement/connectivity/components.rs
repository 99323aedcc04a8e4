//! Tests whether the parts are connected, and connects them if they are not. Both take near-linear time.
//!
//! A part component is a connected component of the subgraph that a part induces. Among the part components of one
//! part in one component of the graph, the one with fixed vertices is kept, or else the heaviest. The others are
//! fragments, and each of them is reassigned to an adjacent part.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::collections::UnionFind;
use crate::graph::find_components;
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::runtime::{check_interrupt, parallel};

/// The priority that a fixed vertex adds to its part component. It exceeds any sum of vertex weights.
const FIXED_VERTEX_PRIORITY: i128 = 1 << 64;
/// When a fragment chooses its part, the edge weight to a part counts this many times if the move adds no violation.
const FEASIBLE_TARGET_FACTOR: u64 = 2;

/// Returns whether each part has at most one part component in each component of `graph`.
pub fn are_parts_connected(graph: &LevelGraph, labels: &[u32]) -> bool {
    find_fragments(graph, labels, |_| true).is_none()
}

struct PartComponents {
    /// For each vertex, the root of its part component, which is the vertex with the lowest index.
    roots: Vec<u32>,
    /// At a root, whether its part component is a fragment.
    is_fragment: Vec<bool>,
}

/// Returns `None` if there is no fragment. `is_boundary_candidate` must hold for all boundary vertices.
fn find_fragments(
    graph: &LevelGraph,
    labels: &[u32],
    is_boundary_candidate: impl Fn(usize) -> bool + Sync,
) -> Option<PartComponents> {
    let adjacency = &graph.adjacency;
    let roots = find_components(adjacency, |v, u, _| labels[v] == labels[u]);
    // An isolated vertex is a whole component of the graph, so it is never a fragment and needs no index.
    let root_list =
        parallel::filter_indices(graph.n(), |v| roots[v] as usize == v && adjacency.degree(v) > 0);
    let distinct_parts: FxHashSet<_> = root_list.iter().map(|&root| labels[root as usize]).collect();
    if distinct_parts.len() == root_list.len() {
        return None;
    }
    let mut index_by_root = vec![0; graph.n()];
    parallel::invert_mapping(&root_list, &mut index_by_root);
    let get_index = |v: usize| index_by_root[roots[v] as usize];

    // Uniting the part components along the cut edges gives the components of the graph.
    let graph_components = UnionFind::compute_roots(root_list.len(), |sets| {
        parallel::map_items(adjacency.split_into_tasks(), |_, vertices| {
            for v in vertices.filter(|&v| is_boundary_candidate(v)) {
                for &u in adjacency.neighbors(v).iter().filter(|&&u| labels[u as usize] < labels[v]) {
                    sets.union(get_index(v), get_index(u as usize));
                }
            }
        });
    });
    let priorities = parallel::sum_by_key(graph.n(), root_list.len(), |v| {
        let priority =
            i128::from(!graph.is_free(v)) * FIXED_VERTEX_PRIORITY + i128::from(graph.vertex_weight(v));
        // An isolated vertex has the default index 0, to which it must add nothing.
        (get_index(v) as usize, priority * i128::from(adjacency.degree(v) > 0))
    });

    let (mut kept_indices, mut is_fragment) = (FxHashMap::default(), vec![false; graph.n()]);
    for (index, &root) in root_list.iter().enumerate() {
        let kept_index =
            kept_indices.entry((labels[root as usize], graph_components[index])).or_insert(index);
        if *kept_index != index {
            let is_better = priorities[index] > priorities[*kept_index];
            let fragment_index = if is_better { std::mem::replace(kept_index, index) } else { index };
            is_fragment[root_list[fragment_index] as usize] = true;
        }
    }
    (kept_indices.len() < root_list.len()).then_some(PartComponents { roots, is_fragment })
}

/// Makes the parts connected, even at the cost of balance, and returns whether there was any fragment. Within each
/// component of `graph`, the fixed vertices of a part must be connected to each other through that part.
pub fn reassign_fragments(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
) -> bool {
    let Some(PartComponents { roots, mut is_fragment }) =
        find_fragments(graph, partition.labels(), |v| partition.is_boundary_candidate(v))
    else {
        return false;
    };
    // Sorting makes the vertices of each fragment contiguous.
    let fragment_vertices = parallel::filter_indices(graph.n(), |v| is_fragment[roots[v] as usize]);
    let mut keyed_vertices: Vec<_> = fragment_vertices.into_iter().map(|v| (roots[v as usize], v)).collect();
    parallel::sort(&mut keyed_vertices);
    let (fragment_roots, fragment_vertices): (Vec<u32>, Vec<u32>) = keyed_vertices.into_iter().unzip();

    // A fragment that is adjacent only to fragments is skipped, and queued again when one of those is reassigned.
    let mut queue: VecDeque<_> = fragment_roots.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
    while let Some(root) = queue.pop_front() {
        if !is_fragment[root as usize] {
            continue;
        }
        check_interrupt();
        let start = fragment_roots.partition_point(|&other| other < root);
        let members = &fragment_vertices[start..fragment_roots.partition_point(|&other| other <= root)];
        let (mut adjacent_fragments, mut connections) = (Vec::new(), FxHashMap::default());
        for &v in members {
            graph.for_each_arc(v as usize, |u, weight| {
                if !is_fragment[roots[u] as usize] {
                    *connections.entry(partition.labels()[u]).or_default() += u64::from(weight);
                } else if roots[u] != root {
                    adjacent_fragments.push(roots[u]);
                }
            });
        }
        let Some(to) = select_target_part(graph, partition, constraints, members, &connections) else {
            continue;
        };
        members.iter().for_each(|&v| partition.move_vertex(graph, v as usize, to));
        is_fragment[root as usize] = false;
        queue.extend(adjacent_fragments);
    }
    debug_assert!(are_parts_connected(graph, partition.labels()));
    true
}

/// Selects the part for the fragment `members` from `connections`, which maps adjacent parts to edge weights. The
/// fragment's own part is among them if an adjacent fragment has been reassigned to it.
fn select_target_part(
    graph: &LevelGraph,
    partition: &PartitionedGraph,
    constraints: &BalanceConstraints,
    members: &[u32],
    connections: &FxHashMap<u32, u64>,
) -> Option<u32> {
    let from = partition.labels()[members[0] as usize];
    let sum_weights =
        |constraint| members.iter().map(|&v| graph.constraint_weight(v as usize, constraint)).sum();
    let fragment_weights: Vec<i64> = (0..constraints.constraint_count).map(sum_weights).collect();
    let rate_part = |(&to, &connection): (&u32, &u64)| {
        let get_weight = |constraint: usize| fragment_weights[constraint];
        let is_feasible = to == from
            || constraints.compute_violation_reduction(partition.part_weights(), [from, to], get_weight)
                >= 0.0;
        (if is_feasible { FEASIBLE_TARGET_FACTOR * connection } else { connection }, to)
    };
    connections.iter().map(rate_part).max().map(|(_, to)| to)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::multilevel::NOT_FIXED;
    use crate::partition::constraints::fixtures::{assert_consistent, make_constraints};
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_irregular_graph, make_random_labels,
        to_level_graph,
    };

    /// Tests the definition directly: vertices with the same part and graph component have the same part component.
    fn is_connected_by_definition(graph: &LevelGraph, labels: &[u32]) -> bool {
        let components = find_components(&graph.adjacency, |_, _, _| true);
        let part_components = find_components(&graph.adjacency, |v, u, _| labels[v] == labels[u]);
        let mut first_seen = FxHashMap::default();
        (0..graph.n()).all(|v| {
            *first_seen.entry((labels[v], components[v])).or_insert(part_components[v]) == part_components[v]
        })
    }

    #[test]
    fn the_connectivity_test_matches_the_definition() {
        let mut connected_count = 0;
        for seed in 0..300 {
            let input = make_irregular_graph(8, 7, seed);
            let (graph, labels) = (to_level_graph(&input), make_random_labels(8, 3, seed + 1));
            let expected = is_connected_by_definition(&graph, &labels);
            assert_eq!(are_parts_connected(&graph, &labels), expected, "seed={seed}");
            connected_count += usize::from(expected);
        }
        assert!((10..290).contains(&connected_count));
    }

    #[test]
    fn random_labels_become_connected_on_any_thread_count() {
        let input = make_irregular_graph(40_000, 50_000, 1);
        let graph = to_level_graph(&input);
        let constraints = make_constraints(&graph, 5, 0.03);
        let labels = assert_same_on_any_thread_count(|| {
            let mut partition = PartitionedGraph::new(&graph, make_random_labels(graph.n(), 5, 2), 5);
            assert!(reassign_fragments(&graph, &mut partition, &constraints));
            assert!(!reassign_fragments(&graph, &mut partition, &constraints));
            assert_consistent(&graph, &partition);
            partition.into_labels()
        });
        assert!(is_connected_by_definition(&graph, &labels));
    }

    #[test]
    fn the_fixed_or_else_the_heaviest_component_is_kept() {
        let path = build_graph(5, (0..4).map(|v| (v, v + 1)));
        for (first_fixed_part, expected) in [(NOT_FIXED, [1, 1, 0, 0, 0]), (0, [0, 1, 1, 1, 1])] {
            let mut graph = to_level_graph(&path);
            graph.constraints.fixed_parts =
                Some([first_fixed_part].into_iter().chain([NOT_FIXED; 4]).collect());
            let mut partition = PartitionedGraph::new(&graph, vec![0, 1, 0, 0, 0], 2);
            reassign_fragments(&graph, &mut partition, &make_constraints(&graph, 2, 0.0));
            assert_eq!(partition.labels(), expected);
        }
    }
}
