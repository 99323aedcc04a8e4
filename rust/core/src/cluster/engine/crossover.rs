//! Partition crossover of two clusterings (iterative partial transcription; Möbius et al., 1999).
//!
//! Clusters of the two parents that overlap are merged into regions, which no cluster of either parent
//! crosses. The objective is a sum over these regions, so the offspring that takes the better parent in each
//! is at least as good as both. It takes about O(n + m) time.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::graph::ClusteringGraph;
use crate::collections::{UnionFind, sum_by_label};
use crate::runtime::{memory, parallel};

/// Returns the labels of the better parent in each region, and those of `second` where the two are equally
/// good. The labels of both parents must be canonical, and so are those of the result.
pub fn recombine_by_region(
    graph: &ClusteringGraph,
    scaled_resolution: f64,
    first: &[u32],
    second: &[u32],
) -> Vec<u32> {
    let n = graph.n();
    let regions = UnionFind::compute_roots(n, |sets| {
        parallel::map_ranges(n, |vertices| {
            for v in vertices {
                sets.union(sets.union(first[v], second[v]), v as u32);
            }
        });
    });
    let [first_cluster_weights, second_cluster_weights] =
        [first, second].map(|labels| sum_by_label(labels, &graph.null_model_weights, n));
    // This is twice the objective of `second` minus that of `first` in each region. Integer sums do not
    // depend on the order of the tasks.
    let region_gains = memory::alloc_zeroed::<AtomicI64>(n);
    parallel::map_items(graph.adjacency.split_into_tasks(), |_, vertices| {
        for v in vertices {
            let weight_increase = f64::from(second_cluster_weights[second[v] as usize])
                - f64::from(first_cluster_weights[first[v] as usize]);
            let mut gain =
                (-graph.get_null_model_penalty(v, scaled_resolution).evaluate(weight_increase)) as i64;
            graph.for_each_arc(v, |u, weight| {
                let change = i64::from(second[u] == second[v]) - i64::from(first[u] == first[v]);
                gain = gain.wrapping_add(weight * change);
            });
            if gain != 0 {
                region_gains[regions[v] as usize].fetch_add(gain, Relaxed);
            }
        }
    });
    let takes_second = |v: usize| region_gains[regions[v] as usize].load(Relaxed) >= 0;
    let offspring = parallel::tabulate(n, |v| if takes_second(v) { second[v] } else { first[v] });
    debug_assert!(
        (0..).zip(&offspring).all(|(v, &label)| label <= v && offspring[label as usize] == label),
        "the labels must be canonical"
    );
    offspring
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::components::split_disconnected_clusters;
    use crate::cluster::engine::testing::make_signed_graph;
    use crate::testing::{assert_same_on_any_thread_count, make_random_labels};

    #[test]
    fn the_offspring_beats_both_parents_on_any_thread_count() {
        let n = 40_000;
        let input = make_signed_graph(n, 2 * n, 1);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        let [first, second] = [1, 2].map(|seed| {
            let labels = make_random_labels(n, 8, seed);
            split_disconnected_clusters(&graph, |v| labels[v])
        });
        for scaled_resolution in [0.0, 0.5, 4.0].map(|resolution| graph.scale_resolution(resolution)) {
            let recombine = || recombine_by_region(&graph, scaled_resolution, &first, &second);
            let offspring = assert_same_on_any_thread_count(recombine);
            let compute_objective = |labels| graph.compute_objective(labels, scaled_resolution);
            assert!(
                compute_objective(&offspring) > compute_objective(&first).max(compute_objective(&second))
            );
        }
    }
}
