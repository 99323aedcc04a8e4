//! Moves a vertex into each empty part, in order of increasing internal edge weight, which is what a move adds to
//! the cut. It takes O(m + n log n) time, plus the connectivity checks if the parts must be connected.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::{PartitionedGraph, compute_part_sizes};
use crate::partition::refinement::connectivity::ConnectivityChecker;
use crate::runtime::{check_interrupt, parallel};

/// Fills all but `allowed_empty_count` of the empty parts with free vertices, without emptying or disconnecting
/// another part. Returns whether more than `allowed_empty_count` parts were empty before the call.
pub fn fill_empty_parts(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
    allowed_empty_count: usize,
) -> bool {
    // A part with a positive weight is not empty, which usually makes it unnecessary to count the vertices.
    let has_weight = |weights: &[i64]| weights.iter().any(|&weight| weight > 0);
    if partition.part_weights().chunks(constraints.constraint_count).all(has_weight) {
        return false;
    }
    let mut part_sizes = compute_part_sizes(partition.labels(), constraints.k());
    let mut empty_parts: Vec<u32> =
        (0..constraints.k() as u32).filter(|&part| part_sizes[part as usize] == 0).collect();
    empty_parts.truncate(empty_parts.len().saturating_sub(allowed_empty_count));
    if empty_parts.is_empty() {
        return false;
    }
    let mut checker = ConnectivityChecker::new(graph, constraints.requires_connectivity);
    // The strict pass rejects moves that add violation or need a long connectivity check. The second accepts them.
    for is_strict_pass in [true, false] {
        let arc_budget = if is_strict_pass { 0 } else { graph.size() };
        let mut candidates = queue_by_internal_weight(graph, partition.labels());
        while let (Some(&to), Some(Reverse((_, v)))) = (empty_parts.last(), candidates.pop()) {
            check_interrupt();
            let from = partition.labels()[v];
            let Some(group) = checker.find_dependent_vertices(partition.labels(), v, arc_budget) else {
                continue;
            };
            let sum_weights =
                |constraint| group.iter().map(|&u| graph.constraint_weight(u as usize, constraint)).sum();
            let adds_violation = || {
                constraints.compute_violation_reduction(partition.part_weights(), [from, to], sum_weights)
                    < 0.0
            };
            if part_sizes[from as usize] <= group.len() || (is_strict_pass && adds_violation()) {
                continue;
            }
            group.iter().for_each(|&u| partition.move_vertex(graph, u as usize, to));
            part_sizes[from as usize] -= group.len();
            part_sizes[to as usize] = group.len();
            empty_parts.pop();
        }
    }
    debug_assert_eq!(part_sizes, compute_part_sizes(partition.labels(), constraints.k()));
    true
}

/// Returns a min-heap of all vertices, keyed by the weight of their edges within their own part.
fn queue_by_internal_weight(graph: &LevelGraph, labels: &[u32]) -> BinaryHeap<Reverse<(u64, usize)>> {
    BinaryHeap::from(parallel::tabulate(graph.n(), |v| {
        let mut internal_weight = 0;
        graph.for_each_arc(v, |u, weight| {
            internal_weight += u64::from(weight) * u64::from(labels[u] == labels[v])
        });
        Reverse((internal_weight, v))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{assert_feasible, fix_vertices, make_constraints};
    use crate::testing::{make_grid, to_level_graph};

    #[test]
    fn empty_parts_are_filled_up_to_the_allowed_count() {
        let grid = make_grid(4);
        let mut graph = to_level_graph(&grid);
        fix_vertices(&mut graph, &[0; 16], 16);
        for requires_connectivity in [false, true] {
            let constraints =
                BalanceConstraints { requires_connectivity, ..make_constraints(&graph, 9, 9.0) };
            let mut partition = PartitionedGraph::new(&graph, vec![0; 16], 9);
            assert!(fill_empty_parts(&graph, &mut partition, &constraints, 2));
            assert_eq!(partition.part_weights().iter().filter(|&&weight| weight == 0).count(), 2);
            assert!(!fill_empty_parts(&graph, &mut partition, &constraints, 2));
            assert!(fill_empty_parts(&graph, &mut partition, &constraints, 0));
            assert_feasible(&graph, &partition, &constraints);
        }
    }
}
