//! Balancing as bin packing. Vertices are assigned by the worst-fit-decreasing rule in O(n log n) time, without
//! regard to the edges, and the result is improved by swaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::empty_parts::fill_empty_parts;
use super::random_search::balance_by_random_search;
use super::swaps::balance_by_swaps;
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::{BalanceConstraints, ROUNDING_TOLERANCE};
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::runtime::{check_interrupt, parallel};

/// A sequential loop with cheap steps checks for cancellation once in this many steps.
pub const INTERRUPT_CHECK_INTERVAL: usize = 1 << 12;

/// Returns `vertices` with the fixed ones first, and otherwise by decreasing weight and increasing index.
pub fn sort_heaviest_first(graph: &LevelGraph, vertices: &[u32]) -> Vec<u32> {
    let get_key = |v: u32| (graph.is_free(v as usize), -graph.vertex_weight(v as usize), v);
    let mut keys = parallel::tabulate(vertices.len(), |index| get_key(vertices[index]));
    parallel::sort(&mut keys);
    parallel::tabulate(keys.len(), |index| {
        let (.., v) = keys[index];
        v
    })
}

/// Assigns each of the free `vertices`, heaviest first, to the part with the largest residual capacity in its
/// dominant constraint. This sets their `labels` and adds them to `part_weights`, which must not include them yet.
pub fn assign_heaviest_first(
    graph: &LevelGraph,
    labels: &mut [u32],
    part_weights: &mut [i64],
    constraints: &BalanceConstraints,
    mut vertices: Vec<u32>,
) {
    if graph.vertex_weights.is_some() {
        vertices = sort_heaviest_first(graph, &vertices);
    }
    for constraint in 0..constraints.constraint_count {
        let make_entry = |part: u32| {
            let index = constraints.weight_index(part, constraint);
            (constraints.max_part_weights[index] - part_weights[index], Reverse(part))
        };
        let mut parts_by_capacity: BinaryHeap<_> = (0..constraints.k() as u32).map(make_entry).collect();
        let members =
            vertices.iter().map(|&v| v as usize).filter(|&v| graph.find_dominant_constraint(v) == constraint);
        for (step, v) in members.enumerate() {
            if step % INTERRUPT_CHECK_INTERVAL == 0 {
                check_interrupt();
            }
            let mut top = parts_by_capacity.peek_mut().expect("k is positive");
            let (residual_capacity, Reverse(part)) = &mut *top;
            labels[v] = *part;
            graph.add_vertex_weights(v, part_weights, *part, 1);
            *residual_capacity -= graph.constraint_weight(v, constraint);
        }
    }
}

/// Reduces the violation by exchanging vertices between parts, which can disconnect them.
pub fn improve_packing(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
) {
    if constraints.constraint_count == 1 && !constraints.has_min_weights() {
        balance_by_swaps(graph, partition, &constraints.max_part_weights)
    } else {
        balance_by_random_search(graph, partition, constraints)
    }
}

/// Packs the vertices as close to the target weights as the heuristics can, with the fixed vertices in their parts.
/// The parts need not be connected.
///
/// The result does not depend on `constraints.max_part_weights`. Since [`super::repair_partition`] falls back on it,
/// partitioning without required connectivity succeeds under any bounds that this result satisfies.
pub fn pack_evenly(graph: &LevelGraph, constraints: &BalanceConstraints) -> PartitionedGraph {
    let tight_constraints = BalanceConstraints {
        max_part_weights: compute_tight_max_weights(graph, constraints),
        requires_connectivity: false,
        ..constraints.clone()
    };
    let mut labels =
        parallel::tabulate(graph.n(), |v| if graph.is_free(v) { 0 } else { graph.fixed_part(v) });
    let mut part_weights = vec![0; constraints.max_part_weights.len()];
    for v in parallel::filter_indices(graph.n(), |v| !graph.is_free(v)) {
        graph.add_vertex_weights(v as usize, &mut part_weights, graph.fixed_part(v as usize), 1);
    }
    let free_vertices = parallel::filter_indices(graph.n(), |v| graph.is_free(v));
    assign_heaviest_first(graph, &mut labels, &mut part_weights, &tight_constraints, free_vertices);
    let mut partition = PartitionedGraph::from_labels_and_weights(labels, part_weights);
    improve_packing(graph, &mut partition, &tight_constraints);
    fill_empty_parts(graph, &mut partition, &tight_constraints, 0);
    partition
}

/// Returns the target weights, rounded up. Where the heaviest vertex does not fit into the part with the largest
/// target, they are scaled up until it does.
fn compute_tight_max_weights(graph: &LevelGraph, constraints: &BalanceConstraints) -> Vec<i64> {
    let mut max_weights = vec![0; constraints.max_part_weights.len()];
    for constraint in 0..constraints.constraint_count {
        let indices = (constraint..max_weights.len()).step_by(constraints.constraint_count);
        let total_weight = graph.total_constraint_weight(constraint) as f64;
        let max_vertex_weight =
            (0..graph.n()).map(|v| graph.constraint_weight(v, constraint)).max().unwrap_or(0);
        let max_fraction =
            indices.clone().map(|index| constraints.target_fractions[index]).fold(0.0, f64::max);
        for index in indices {
            let fraction = constraints.target_fractions[index];
            let target_weight = (total_weight * fraction * (1.0 - ROUNDING_TOLERANCE)).ceil();
            max_weights[index] = target_weight.max(max_vertex_weight as f64 * fraction / max_fraction) as i64;
        }
    }
    max_weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_feasible, fix_vertices, make_constraints, set_random_vertex_weights,
    };
    use crate::testing::{assert_same_on_any_thread_count, build_graph, make_random_labels, to_level_graph};

    #[test]
    fn the_even_packing_is_tight_and_independent_of_the_imbalance() {
        let input = build_graph(40_000, []);
        let mut graph = to_level_graph(&input);
        set_random_vertex_weights(&mut graph, 1, 100, 1);
        fix_vertices(&mut graph, &make_random_labels(40_000, 7, 2), 10);
        let constraints = make_constraints(&graph, 7, 0.0);
        let labels = assert_same_on_any_thread_count(|| pack_evenly(&graph, &constraints).into_labels());
        let partition = pack_evenly(&graph, &make_constraints(&graph, 7, 0.5));
        assert_eq!(partition.labels(), labels);
        assert_feasible(&graph, &partition, &constraints);
    }
}
