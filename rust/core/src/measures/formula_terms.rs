//! Terms that occur in the formulas of several measures.

use crate::graph::Graph;

/// Returns `numerator / denominator` if `denominator` is positive, and `default` otherwise.
pub(super) fn divide_or(numerator: f64, denominator: f64, default: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { default }
}

/// Returns the number of unordered pairs among `vertex_count` vertices.
pub(super) fn count_pairs(vertex_count: u64) -> u64 {
    vertex_count * vertex_count.saturating_sub(1) / 2
}

/// Returns M: the maximum edge weight, or 1 if no weight is positive.
pub(super) fn get_max_weight(graph: &Graph) -> f64 {
    Some(graph.attributes().stats.max_weight).filter(|&weight| weight > 0.0).unwrap_or(1.0)
}
