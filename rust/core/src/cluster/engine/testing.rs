//! Inputs and reference results for the unit tests of the engine and its clients.

use super::enumeration::enumerate_clusterings;
use super::graph::ClusteringGraph;
use crate::graph::Graph;
use crate::testing::{build_graph, make_irregular_graph, with_random_weights};

pub fn make_singletons(n: usize) -> Vec<u32> {
    (0..n as u32).collect()
}

/// Makes a random graph with at most `edge_count` edges, whose integer weights have both signs.
pub fn make_signed_graph(n: usize, edge_count: usize, seed: u64) -> Graph<'static> {
    with_random_weights(&make_irregular_graph(n, edge_count, seed), -4, 6)
}

/// Makes a ring of cliques of consecutive vertices, in which one edge joins each clique to the next.
pub fn make_ring_of_cliques(clique_count: u32, clique_size: u32) -> Graph<'static> {
    let n = clique_count * clique_size;
    let clique_edges = (0..n).flat_map(|v| (v - v % clique_size..v).map(move |u| (u, v)));
    let ring_edges = (1..=clique_count).map(|clique| (clique * clique_size - 1, clique * clique_size % n));
    build_graph(n as usize, clique_edges.chain(ring_edges))
}

/// Computes the largest objective by brute force.
pub fn compute_optimum(graph: &ClusteringGraph, scaled_resolution: f64) -> f64 {
    let compute_objective = |labels: Vec<u32>| graph.compute_objective(&labels, scaled_resolution);
    enumerate_clusterings(graph.n()).map(compute_objective).fold(f64::MIN, f64::max)
}
