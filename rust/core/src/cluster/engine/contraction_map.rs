//! The map from the vertices of one level to those of the next coarser level.

use std::sync::atomic::Ordering::Relaxed;

use super::graph::ClusteringGraph;
use crate::graph::{compact_labels, find_distinct_labels, project_values, restrict_labels};
use crate::runtime::{memory, parallel};

/// A contraction is worth a level if it removes more than one vertex in this many.
const MIN_SHRINKAGE_DIVISOR: usize = 16;
/// The arc count of a coarse graph is estimated from one coarse vertex in this many. The number is prime, so
/// that the sample does not align with regular vertex numberings.
const ARC_SAMPLE_STRIDE: u32 = 251;

/// A clustering whose clusters are numbered as the vertices of a coarse graph.
pub struct ContractionMap {
    pub fine_to_coarse: Vec<u32>,
    /// The label that each coarse vertex had in the clustering, in ascending order. For canonical labels,
    /// that is its smallest fine vertex.
    pub representatives: Vec<u32>,
    pruned_singletons: Option<PrunedSingletons>,
}

/// The vertices that remain singletons on all coarser levels. One coarse vertex without edges stands for
/// them.
#[derive(Clone, Copy)]
struct PrunedSingletons {
    coarse_vertex: u32,
    count: usize,
}

impl ContractionMap {
    /// Creates the map of `labels`, which must be below their count.
    pub fn new(mut labels: Vec<u32>) -> Self {
        let distinct = find_distinct_labels(&labels);
        let representatives = parallel::tabulate(distinct.labels.len(), |index| distinct.labels[index]);
        compact_labels(&mut labels, distinct);
        Self { fine_to_coarse: labels, representatives, pruned_singletons: None }
    }

    /// Creates the map of `labels` that local moving found from singletons, and prunes the singletons that
    /// gain from no neighbor. Such a vertex gains from no set of neighbors either, so coarser levels do not
    /// need it.
    pub fn with_pruning(mut labels: Vec<u32>, graph: &ClusteringGraph, scaled_resolution: f64) -> Self {
        // Pruning removes edges, so a pruned vertex and its neighbors would appear to be interior. Where
        // refinement skips interior vertices, only vertices without a positive edge are therefore pruned.
        let scaled_resolution =
            if graph.has_stable_interiors(scaled_resolution) { 0.0 } else { scaled_resolution };
        let pruned_vertices = parallel::filter_indices(labels.len(), |v| {
            labels[v] as usize == v && !graph.has_attracting_neighbor(v, scaled_resolution)
        });
        let Some(&first_pruned) = pruned_vertices.first() else { return Self::new(labels) };
        let shared_labels = memory::as_atomic_slice(&mut labels);
        parallel::map_ranges(pruned_vertices.len(), |range| {
            pruned_vertices[range]
                .iter()
                .for_each(|&v| shared_labels[v as usize].store(first_pruned, Relaxed))
        });
        let map = Self::new(labels);
        let coarse_vertex = map.fine_to_coarse[first_pruned as usize];
        Self {
            pruned_singletons: Some(PrunedSingletons { coarse_vertex, count: pruned_vertices.len() }),
            ..map
        }
    }

    pub fn coarse_n(&self) -> usize {
        self.representatives.len()
    }

    #[inline(always)]
    pub fn is_pruned(&self, v: usize) -> bool {
        self.pruned_singletons.is_some_and(|pruned| self.fine_to_coarse[v] == pruned.coarse_vertex)
    }

    /// Returns the number of vertices that the contraction removes by merging, as opposed to pruning.
    pub fn count_merges(&self) -> usize {
        self.fine_to_coarse.len()
            - self.coarse_n()
            - self.pruned_singletons.map_or(0, |pruned| pruned.count - 1)
    }

    /// Returns whether enough of the unpruned vertices are merged to justify a level.
    pub fn shrinks_enough(&self) -> bool {
        let unpruned_count =
            self.fine_to_coarse.len() - self.pruned_singletons.map_or(0, |pruned| pruned.count);
        self.count_merges() > unpruned_count / MIN_SHRINKAGE_DIVISOR
    }

    /// Builds the coarse graph.
    pub fn contract_graph(&self, graph: &ClusteringGraph) -> ClusteringGraph<'static> {
        let excluded_vertex = self.pruned_singletons.map(|pruned| pruned.coarse_vertex);
        graph.contract(&self.fine_to_coarse, self.coarse_n(), excluded_vertex)
    }

    /// Returns the label of the fine vertex `v` in the projection of a clustering of the coarse graph.
    #[inline(always)]
    pub fn project_label(&self, v: usize, get_coarse_label: impl Fn(usize) -> u32) -> u32 {
        let label = self.representatives[get_coarse_label(self.fine_to_coarse[v] as usize) as usize];
        if self.is_pruned(v) { v as u32 } else { label }
    }

    /// Returns the community of each coarse vertex, whose fine vertices must have equal `community_ids` below
    /// the fine vertex count. The pruned singletons get that count as an ID of their own.
    pub fn restrict_community_ids(&self, community_ids: &[u32]) -> Vec<u32> {
        let mut coarse_ids = restrict_labels(community_ids, &self.fine_to_coarse, self.coarse_n());
        if let Some(pruned) = self.pruned_singletons {
            coarse_ids[pruned.coarse_vertex as usize] = self.fine_to_coarse.len() as u32;
        }
        coarse_ids
    }

    /// Composes this map with `next`, which contracts its coarse vertices further.
    pub fn compose_with(&mut self, next: &Self) {
        parallel::update_each(&mut self.fine_to_coarse, |_, coarse_vertex| {
            *coarse_vertex = next.fine_to_coarse[*coarse_vertex as usize]
        });
        self.representatives = project_values(&self.representatives, &next.representatives);
        if let Some(pruned) = &mut self.pruned_singletons {
            pruned.coarse_vertex = next.fine_to_coarse[pruned.coarse_vertex as usize];
        }
    }

    /// Estimates the arc count of the coarse graph from a sample of its vertices.
    pub fn estimate_coarse_arc_count(&self, graph: &ClusteringGraph) -> usize {
        let is_sampled = |v: usize| {
            self.fine_to_coarse[v] % ARC_SAMPLE_STRIDE == ARC_SAMPLE_STRIDE / 2 && !self.is_pruned(v)
        };
        // A coarse arc is packed as `source << 32 | target`, so that sorting brings duplicates together.
        let arcs_by_task = parallel::map_ranges(self.fine_to_coarse.len(), |vertices| {
            let mut arcs = Vec::new();
            for v in vertices.filter(|&v| is_sampled(v)) {
                let source = self.fine_to_coarse[v];
                let neighbors = graph.adjacency.neighbors(v).iter().filter(|&&u| !self.is_pruned(u as usize));
                let targets =
                    neighbors.map(|&u| self.fine_to_coarse[u as usize]).filter(|&target| target != source);
                arcs.extend(targets.map(|target| u64::from(source) << 32 | u64::from(target)));
            }
            arcs.sort_unstable();
            arcs.dedup();
            arcs
        });
        let mut arcs = parallel::concat(&arcs_by_task);
        parallel::sort(&mut arcs);
        arcs.dedup();
        arcs.len() * ARC_SAMPLE_STRIDE as usize
    }
}

/// Makes `labels`, which must be below `label_bound`, canonical.
pub fn relabel_by_min_vertex(mut labels: Vec<u32>, label_bound: usize) -> Vec<u32> {
    // The table holds the bitwise complement of each minimum, so that it can start as zeroed memory.
    let mut complements = memory::alloc_zeroed::<u32>(label_bound);
    let shared_complements = memory::as_atomic_slice(&mut complements);
    parallel::map_ranges(labels.len(), |vertices| {
        for v in vertices {
            let (entry, complement) = (&shared_complements[labels[v] as usize], !(v as u32));
            // The load avoids most of the atomic read-modify-write operations.
            if entry.load(Relaxed) < complement {
                entry.fetch_max(complement, Relaxed);
            }
        }
    });
    parallel::update_each(&mut labels, |_, label| *label = !complements[*label as usize]);
    labels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, build_graph, make_grid, make_random_labels};

    #[test]
    fn pruned_singletons_share_a_coarse_vertex_and_are_projected_as_singletons() {
        let input = build_graph(6, [(1, 2), (2, 4)]);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        let mut map = ContractionMap::with_pruning(vec![0, 2, 2, 3, 4, 5], &graph, 0.0);
        assert_eq!(map.fine_to_coarse, [0, 1, 1, 0, 2, 0]);
        assert_eq!(map.count_merges(), 1);
        assert_eq!(map.restrict_community_ids(&[0, 1, 1, 1, 1, 5]), [6, 1, 1]);

        map.compose_with(&ContractionMap::new(vec![0, 2, 2]));
        assert_eq!(map.count_merges(), 2);
        let labels: Vec<_> =
            (0..6).map(|v| map.project_label(v, |coarse_vertex| coarse_vertex as u32)).collect();
        assert_eq!(labels, [0, 4, 4, 3, 4, 5]);
    }

    #[test]
    fn the_estimated_arc_count_is_close_to_the_exact_one() {
        let input = make_grid(200);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        let map = ContractionMap::new((0..40_000).map(|v| v / 4).collect());
        let exact_count = map.contract_graph(&graph).adjacency.targets.len();
        assert!(map.estimate_coarse_arc_count(&graph).abs_diff(exact_count) < exact_count / 10);
    }

    #[test]
    fn each_cluster_is_relabeled_by_its_smallest_vertex() {
        let labels = make_random_labels(100_000, 50, 1);
        let min_vertices: Vec<_> = (0..50)
            .map(|cluster| labels.iter().position(|&label| label == cluster).unwrap() as u32)
            .collect();
        let relabeled = assert_same_on_any_thread_count(|| relabel_by_min_vertex(labels.clone(), 50));
        assert!(relabeled == project_values(&min_vertices, &labels));
    }
}
