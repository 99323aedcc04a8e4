//! A large matching as the initial clustering of a very sparse graph (Karp and Sipser, 1981), in O(n + m)
//! time.
//!
//! In cluster editing without triangles, the pairs of a maximum matching are an optimal clustering. Local
//! moving finds an augmenting path only by a random walk, so on a tree or a cycle its result would depend on
//! the order of the first sweep. Here, a vertex with one unmatched neighbor is matched to it, which is always
//! optimal. Any other vertex chooses only when no such vertex remains. That is exact on forests and cycles.
//!
//! The pass is sequential, since on a path each choice depends on the previous one.

use super::graph::ClusteringGraph;
use crate::runtime::random::Seed;
use crate::runtime::{check_interrupt, parallel};

/// From this mean degree upward, annealing alone ends within about 1% of the optimum in every vertex order.
const MAX_MEAN_DEGREE: f64 = 3.5;

/// Returns whether the mean degree of the non-isolated vertices is below [`MAX_MEAN_DEGREE`].
pub fn is_very_sparse(graph: &ClusteringGraph) -> bool {
    let has_low_mean_degree =
        |vertex_count: usize| (graph.adjacency.targets.len() as f64) < MAX_MEAN_DEGREE * vertex_count as f64;
    // The first test takes constant time, and usually makes the second unnecessary.
    has_low_mean_degree(graph.n())
        && has_low_mean_degree(parallel::filter_indices(graph.n(), |v| graph.adjacency.degree(v) > 0).len())
}

/// Returns the canonical labels of a maximal matching among the edges with a positive term in the objective.
pub fn match_vertices(graph: &ClusteringGraph, scaled_resolution: f64, seed: Seed) -> Vec<u32> {
    let n = graph.n();
    // This is the number of unmatched candidates of each vertex, or 0 once the vertex is matched.
    let mut degrees = parallel::tabulate(n, |v| {
        let mut degree = 0_u32;
        for_each_candidate(graph, scaled_resolution, v, |_| degree += 1);
        degree
    });
    let mut labels = parallel::tabulate(n, |v| v as u32);
    let mut leaves = parallel::filter_indices(n, |v| degrees[v] == 1);
    let first_vertex = seed.to_rng().next_below(n);
    let mut remaining_vertices = (first_vertex..n).chain(0..first_vertex);
    let mut visit_count = 0_usize;
    while let Some(v) = leaves.pop().map(|leaf| leaf as usize).or_else(|| remaining_vertices.next()) {
        visit_count += 1;
        if visit_count.is_multiple_of(parallel::CHUNK_SIZE) {
            check_interrupt();
        }
        if degrees[v] == 0 {
            continue;
        }
        // The partner is the unmatched candidate of lowest degree. The degree 0 of a matched one wraps to the
        // largest key.
        let mut best = (u32::MAX, v);
        for_each_candidate(graph, scaled_resolution, v, |u| best = best.min((degrees[u].wrapping_sub(1), u)));
        let (best_key, best_candidate) = best;
        let partner = if best_key == u32::MAX { v } else { best_candidate };
        (degrees[v], degrees[partner]) = (0, 0);
        labels[v.max(partner)] = v.min(partner) as u32;
        for matched_vertex in [v, partner] {
            for_each_candidate(graph, scaled_resolution, matched_vertex, |u| {
                degrees[u] = degrees[u].saturating_sub(1);
                if degrees[u] == 1 {
                    leaves.push(u as u32);
                }
            });
        }
    }
    labels
}

/// Calls `visit(u)` for each neighbor `u` for which the cluster `{u, v}` has a positive objective.
#[inline(always)]
fn for_each_candidate(
    graph: &ClusteringGraph,
    scaled_resolution: f64,
    v: usize,
    mut visit: impl FnMut(usize),
) {
    let penalty = graph.get_null_model_penalty(v, scaled_resolution);
    graph.for_each_arc(v, |u, weight| {
        if u != v && weight as f64 > penalty.evaluate(graph.null_model_weights[u]) {
            visit(u);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::testing::{compute_optimum, make_ring_of_cliques};
    use crate::testing::build_graph;

    #[test]
    fn a_shuffled_path_and_cycle_are_matched_perfectly() {
        let mut order: Vec<u32> = (0..1000).collect();
        Seed::new(0).to_rng().shuffle(&mut order);
        let cycle_edges: Vec<_> = (0..1000).map(|index| (order[index], order[(index + 1) % 1000])).collect();
        for edges in [&cycle_edges[..999], &cycle_edges] {
            let input = build_graph(1000, edges.iter().copied());
            let graph = ClusteringGraph::for_potts_model(&input, 1.0);
            let labels = match_vertices(&graph, graph.scale_resolution(1.0), Seed::new(1));
            assert_eq!(edges.iter().filter(|&&(u, v)| labels[u as usize] == labels[v as usize]).count(), 500);
        }
    }

    #[test]
    fn the_matching_of_a_tree_is_an_optimal_clustering() {
        for seed in (0..20).map(Seed::new) {
            let mut rng = seed.to_rng();
            let tree = build_graph(7, (1..7).map(|v| (rng.next_below(v) as u32, v as u32)));
            let graph = ClusteringGraph::for_potts_model(&tree, 1.0);
            let scaled_resolution = graph.scale_resolution(1.0);
            let labels = match_vertices(&graph, scaled_resolution, seed);
            assert_eq!(
                graph.compute_objective(&labels, scaled_resolution),
                compute_optimum(&graph, scaled_resolution)
            );
        }
    }

    #[test]
    fn isolated_vertices_do_not_make_a_graph_very_sparse() {
        let padded_clique = build_graph(100, (0..6).flat_map(|v| (0..v).map(move |u| (u, v))));
        assert!(!is_very_sparse(&ClusteringGraph::for_potts_model(&padded_clique, 0.0)));
        assert!(is_very_sparse(&ClusteringGraph::for_potts_model(&make_ring_of_cliques(5, 3), 0.0)));
    }
}
