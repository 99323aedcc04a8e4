//! Sparsifies a dense graph by sampling its edges, in O(n + m) time.
//!
//! Contracting an irregular graph removes many vertices but few edges, so its coarsest graph is nearly
//! complete. A sample of the edges is enough for the initial partition.

use super::level_graph::LevelGraph;
use crate::runtime::parallel;
use crate::runtime::random::Seed;

/// Returns a graph with about `target_degree` arcs for each vertex, in which every cut has the same expected
/// weight as in `graph`. The threshold t of an edge is the smaller weighted degree of its endpoints, divided by
/// `target_degree`. An edge of weight w < t gets the weight t with probability w / t, and is dropped otherwise.
pub fn sparsify_graph(graph: &LevelGraph, target_degree: usize, seed: Seed) -> LevelGraph<'static> {
    let compute_threshold = |v| (graph.weighted_degree(v) / target_degree as u64).min(u32::MAX.into()) as u32;
    let thresholds =
        parallel::concat(&parallel::map_items(graph.adjacency.split_into_tasks(), |_, vertices| {
            vertices.map(compute_threshold).collect()
        }));
    let all_vertices: Vec<u32> = (0..graph.n() as u32).collect();
    graph.extract_subgraph(&all_vertices, |v, u, weight| {
        let threshold = thresholds[v].min(thresholds[u]);
        // The sample is uniform in `0..threshold`, and equal for both arcs of the edge.
        let sample = ((seed.hash(u.min(v) * graph.n() + u.max(v)) >> 32) * u64::from(threshold)) >> 32;
        (u as u32, weight.max(threshold) * u32::from(sample < weight.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{make_irregular_graph, make_random_labels, to_level_graph, with_random_weights};

    #[test]
    fn sampling_removes_most_arcs_and_roughly_preserves_a_cut() {
        let input = with_random_weights(&make_irregular_graph(500, 80_000, 1), 1, 9);
        let (graph, labels) = (to_level_graph(&input), make_random_labels(500, 2, 2));
        let sample = sparsify_graph(&graph, 30, Seed::new(3));
        assert!(sample.arc_count() < graph.arc_count() / 4);
        assert!((sample.compute_cut(&labels) as f64 / graph.compute_cut(&labels) as f64 - 1.0).abs() < 0.05);
    }
}
