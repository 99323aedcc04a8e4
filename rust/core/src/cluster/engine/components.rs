//! The splitting of clusters into connected components, in about O(n + m) time.
//!
//! Only edges of positive weight connect. No pair across two components then has a positive term in the
//! objective, so a split never lowers it.

use super::graph::ClusteringGraph;
use crate::graph::find_components_by_row;

/// Returns the canonical labels of the connected components of the clusters that `get_label` defines.
pub fn split_disconnected_clusters<L: PartialEq>(
    graph: &ClusteringGraph,
    get_label: impl Fn(usize) -> L + Sync,
) -> Vec<u32> {
    find_components_by_row(&graph.adjacency, |v, component| {
        let label = get_label(v);
        graph.for_each_lower_arc(v, |u, weight| {
            component.union_if((weight > 0) & (get_label(u) == label), u as u32)
        });
    })
}

/// Returns canonical labels of connected clusters that contain none of the `cannot_link_pairs`.
///
/// The second vertex of a violated pair becomes a singleton, whatever that costs. `labels` must be below n.
pub fn normalize_clustering(
    graph: &ClusteringGraph,
    cannot_link_pairs: &[[u32; 2]],
    mut labels: Vec<u32>,
) -> Vec<u32> {
    for pair in cannot_link_pairs {
        let [u, v] = pair.map(|v| v as usize);
        if labels[u] == labels[v] {
            labels[v] = (graph.n() + v) as u32;
        }
    }
    let labels = split_disconnected_clusters(graph, |v| labels[v]);
    debug_assert!(cannot_link_pairs.iter().all(|&[u, v]| labels[u as usize] != labels[v as usize]));
    debug_assert_eq!(graph.find_violating_vertex(&labels), None);
    labels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::testing::make_signed_graph;
    use crate::testing::{build_graph, make_random_labels};

    #[test]
    fn splitting_never_lowers_the_objective() {
        let input = make_signed_graph(200, 500, 1);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        for (seed, resolution) in (0..).zip([0.0, 0.1, 2.0]) {
            let labels = make_random_labels(200, 4, seed);
            let compute_objective =
                |labels| graph.compute_objective(labels, graph.scale_resolution(resolution));
            let split_labels = split_disconnected_clusters(&graph, |v| labels[v]);
            assert!(compute_objective(&split_labels) >= compute_objective(&labels));
        }
    }

    #[test]
    fn a_violated_cannot_link_pair_is_separated() {
        let path = build_graph(5, (0..4).map(|v| (v, v + 1)));
        let graph = ClusteringGraph::for_potts_model(&path, 0.0);
        assert_eq!(normalize_clustering(&graph, &[[0, 2]], vec![4; 5]), [0, 0, 2, 3, 3]);
    }
}
