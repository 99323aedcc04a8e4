//! Balancing: algorithms that bring the part weights within their bounds and add little to the cut.
//!
//! [`rebalance_partition`] follows refinement. It uses the [`greedy`] balancer, or the [`path_balancer`] if the parts
//! must be connected. [`repair_partition`] runs once on the final partition, and treats any violation that is left
//! as a bin packing problem.

mod backtracking;
mod component_seeding;
mod connected_mover;
mod empty_parts;
mod greedy;
mod packing;
mod path_balancer;
mod random_search;
mod swaps;

pub use empty_parts::fill_empty_parts;
pub use packing::{assign_heaviest_first, pack_evenly};

use super::connectivity::reassign_fragments;
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::PartitionedGraph;

/// Makes the parts connected if `constraints` require that, and then reduces the violation as far as vertex moves
/// can. Returns whether `partition` was disconnected or unbalanced before the call.
pub fn rebalance_partition(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
) -> bool {
    let was_disconnected =
        constraints.requires_connectivity && reassign_fragments(graph, partition, constraints);
    if constraints.are_satisfied_by(partition.part_weights()) {
        return was_disconnected;
    }
    if constraints.requires_connectivity {
        path_balancer::balance_along_paths(graph, partition, constraints);
    } else {
        greedy::balance_greedily(graph, partition, constraints);
    }
    true
}

/// Fills the empty parts of a partition that has been rebalanced. While it is unbalanced, this tries swaps, then a
/// new packing that ignores the edges, and then backtracking. Swaps and the new packing are skipped if the parts
/// must be connected. The partition is replaced only by one with a lower maximum relative violation.
pub fn repair_partition(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
) {
    let is_balanced = |partition: &PartitionedGraph| constraints.are_satisfied_by(partition.part_weights());
    if !is_balanced(partition) && !constraints.requires_connectivity {
        packing::improve_packing(graph, partition, constraints);
    }
    fill_empty_parts(graph, partition, constraints, 0);
    if is_balanced(partition) {
        return;
    }
    let mut replacement = (!constraints.requires_connectivity).then(|| pack_evenly(graph, constraints));
    if !replacement.as_ref().is_some_and(is_balanced)
        && let Some(labels) = backtracking::find_feasible_labels(graph, partition.labels(), constraints)
    {
        replacement = Some(PartitionedGraph::new(graph, labels, constraints.k()));
    }
    let rate =
        |partition: &PartitionedGraph| constraints.compute_max_relative_violation(partition.part_weights());
    if let Some(replacement) = replacement.filter(|replacement| rate(replacement) < rate(partition)) {
        *partition = replacement;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_consistent, assert_feasible, fix_vertices, has_feasible_partition, make_constraints,
        set_random_vertex_weights,
    };
    use crate::testing::{make_irregular_graph, make_random_labels, to_level_graph};

    #[test]
    fn a_small_instance_is_balanced_whenever_brute_force_can_balance_it() {
        let mut feasible_count = 0;
        for seed in 0..120 {
            let input = make_irregular_graph(7, 10, seed);
            let (mut graph, labels) = (to_level_graph(&input), make_random_labels(7, 3, seed));
            set_random_vertex_weights(&mut graph, 1, 9, seed);
            fix_vertices(&mut graph, &labels, 7);
            let mut constraints = make_constraints(&graph, 3, 0.05);
            constraints.requires_connectivity = seed >= 60;
            let mut partition = PartitionedGraph::new(&graph, labels, 3);
            rebalance_partition(&graph, &mut partition, &constraints);
            repair_partition(&graph, &mut partition, &constraints);
            assert_consistent(&graph, &partition);
            if has_feasible_partition(&graph, &constraints) {
                assert_feasible(&graph, &partition, &constraints);
                feasible_count += 1;
            }
        }
        assert!((20..120).contains(&feasible_count));
    }
}
