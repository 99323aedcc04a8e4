//! The factors that make the annealers independent of the scale of the vertex and edge weights.
//!
//! A normalized weight is an integer vertex weight multiplied by a power of two, chosen so that the mean is
//! from 1 to 2. A vertex has one normalized weight for each balance constraint.

use crate::multilevel::{LevelGraph, compute_normalization_factor};
use crate::partition::partitioned_graph::PartitionedGraph;

/// Several constraints are balanced against each other only through the differences between the vertices'
/// weight vectors, so the cut annealers multiply their penalty coefficient by this factor.
const MULTI_CONSTRAINT_PENALTY_FACTOR: f32 = 8.0;
/// The result of [`compute_noise_weight_limit`], in mean weights of a cut edge.
const NOISE_WEIGHT_LIMIT_FACTOR: f32 = 2.0;

/// Returns the factor that normalizes [`LevelGraph::vertex_weight`].
pub fn compute_vertex_weight_factor(graph: &LevelGraph) -> f32 {
    compute_normalization_factor(graph.mean_vertex_weight())
}

/// Returns the factor that normalizes the weights of `constraint`.
pub fn compute_constraint_weight_factor(graph: &LevelGraph, constraint: usize) -> f32 {
    compute_normalization_factor(graph.mean_constraint_weight(constraint))
}

/// Returns the normalization factor for each weight index of `k` parts.
pub fn compute_part_weight_factors(graph: &LevelGraph, k: usize) -> Vec<f32> {
    let compute_factor = |constraint| compute_constraint_weight_factor(graph, constraint);
    (0..graph.constraint_count()).map(compute_factor).collect::<Vec<_>>().repeat(k)
}

/// Returns the normalized weights of `v`. With a single constraint, that is `vertex_weight` alone, which the
/// caller has normalized. `SINGLE_CONSTRAINT` makes the length a constant, so that loops over the result
/// compile to scalar code.
#[inline(always)]
pub fn get_normalized_weights<'a, const SINGLE_CONSTRAINT: bool>(
    graph: &'a LevelGraph,
    v: usize,
    vertex_weight: &'a f32,
) -> &'a [f32] {
    match &graph.constraints.weights {
        Some(weights) if !SINGLE_CONSTRAINT => {
            &weights.normalized_values[v * weights.constraint_count()..][..weights.constraint_count()]
        }
        _ => std::slice::from_ref(vertex_weight),
    }
}

/// Returns the factor by which the cut annealers multiply their penalty coefficient on `graph`.
pub fn get_penalty_factor(graph: &LevelGraph) -> f32 {
    if graph.constraint_count() > 1 { MULTI_CONSTRAINT_PENALTY_FACTOR } else { 1.0 }
}

/// Returns the limit on the mean edge weight from which the noise scale of a vertex is computed. Edges much
/// heavier than the cut edges stay uncut, and noise on their scale would outweigh the gains of the others.
pub fn compute_noise_weight_limit(graph: &LevelGraph, partition: &PartitionedGraph) -> f32 {
    NOISE_WEIGHT_LIMIT_FACTOR * partition.estimate_mean_cut_weight(graph)
}
