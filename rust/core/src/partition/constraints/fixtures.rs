//! Constrained instances and assertions for the unit tests of partitioning.

use super::balance::BalanceConstraints;
use crate::multilevel::{ConstraintWeights, LevelGraph, NOT_FIXED};
use crate::partition::partitioned_graph::{PartitionedGraph, compute_part_sizes};
use crate::partition::refinement::connectivity::are_parts_connected;
use crate::runtime::random::Seed;

/// Makes constraints for `k` equal parts, with the maximum weight `⌊(1 + imbalance) · ⌈total / k⌉⌋`.
pub fn make_constraints(graph: &LevelGraph, k: usize, imbalance: f64) -> BalanceConstraints {
    let constraint_count = graph.constraint_count();
    let compute_max_weight = |index: usize| {
        let total_weight = graph.total_constraint_weight(index % constraint_count) as f64;
        ((1.0 + imbalance) * (total_weight / k as f64).ceil()) as i64
    };
    BalanceConstraints {
        constraint_count,
        max_part_weights: (0..k * constraint_count).map(compute_max_weight).collect(),
        min_part_weights: vec![0; k * constraint_count],
        target_fractions: vec![1.0 / k as f64; k * constraint_count],
        constraint_scales: vec![1.0; constraint_count],
        requires_connectivity: false,
    }
}

/// Gives each vertex `constraint_count` pseudo-random weights from 1 to `max_weight`.
pub fn set_random_vertex_weights(
    graph: &mut LevelGraph,
    constraint_count: usize,
    max_weight: usize,
    seed: u64,
) {
    // A child stream keeps the weights independent of labels that are drawn from the same `seed`.
    let mut rng = Seed::new(seed).child(0).to_rng();
    let weights: Vec<_> =
        (0..graph.n() * constraint_count).map(|_| 1 + rng.next_below(max_weight) as i64).collect();
    graph.total_vertex_weight = weights.iter().sum();
    graph.vertex_weights = Some(weights.chunks(constraint_count).map(|row| row.iter().sum()).collect());
    if constraint_count > 1 {
        graph.constraints.weights =
            Some(std::borrow::Cow::Owned(ConstraintWeights::new(weights, constraint_count, None)));
    }
}

/// Fixes every `stride`th vertex to its entry in `labels`.
pub fn fix_vertices(graph: &mut LevelGraph, labels: &[u32], stride: usize) {
    let get_fixed_part = |v: usize| if v.is_multiple_of(stride) { labels[v] } else { NOT_FIXED };
    graph.constraints.fixed_parts = Some((0..graph.n()).map(get_fixed_part).collect());
}

fn keeps_fixed_vertices(graph: &LevelGraph, labels: &[u32]) -> bool {
    (0..graph.n()).all(|v| graph.is_free(v) || labels[v] == graph.fixed_part(v))
}

/// Asserts that the tracked part weights are those of the labels, and that the fixed vertices are in their parts.
pub fn assert_consistent(graph: &LevelGraph, partition: &PartitionedGraph) {
    let k = partition.part_weights().len() / graph.constraint_count();
    assert_eq!(
        partition.part_weights(),
        PartitionedGraph::new(graph, partition.labels().to_vec(), k).part_weights()
    );
    assert!(keeps_fixed_vertices(graph, partition.labels()));
}

/// Asserts that `partition` is consistent, has no empty part and satisfies `constraints`.
pub fn assert_feasible(graph: &LevelGraph, partition: &PartitionedGraph, constraints: &BalanceConstraints) {
    assert_consistent(graph, partition);
    assert!(
        is_feasible(graph, partition, constraints),
        "the part weights are {:?}",
        partition.part_weights()
    );
}

fn is_feasible(graph: &LevelGraph, partition: &PartitionedGraph, constraints: &BalanceConstraints) -> bool {
    let is_within_bounds = |(index, weight): (usize, &i64)| {
        (constraints.min_part_weights[index]..=constraints.max_part_weights[index]).contains(weight)
    };
    partition.part_weights().iter().enumerate().all(is_within_bounds)
        && !compute_part_sizes(partition.labels(), constraints.k()).contains(&0)
        && (!constraints.requires_connectivity || are_parts_connected(graph, partition.labels()))
}

/// Decides by enumerating all `k^n` labelings whether any is feasible.
pub fn has_feasible_partition(graph: &LevelGraph, constraints: &BalanceConstraints) -> bool {
    let (n, k) = (graph.n() as u32, constraints.k() as u32);
    (0..k.pow(n))
        .map(|code| (0..n).map(|v| code / k.pow(v) % k).collect::<Vec<_>>())
        .filter(|labels| keeps_fixed_vertices(graph, labels))
        .any(|labels| is_feasible(graph, &PartitionedGraph::new(graph, labels, k as usize), constraints))
}
