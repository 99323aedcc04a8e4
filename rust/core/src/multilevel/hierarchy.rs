//! The stack of successively coarser graphs. Each level is clustered by label propagation and contracted.

use super::label_propagation::{LabelPropagationConfig, propagate_labels};
use super::level_graph::LevelGraph;
use super::two_hop::cluster_two_hop;
use crate::graph::{compact_labels, find_distinct_labels, restrict_labels};
use crate::runtime::random::Seed;

/// Two-hop clustering follows label propagation if the ratio of clusters to vertices exceeds this.
const TWO_HOP_THRESHOLD: f64 = 0.6;
/// Coarsening ends if that ratio still exceeds this, because another level would cost more than it gains.
const CONVERGENCE_THRESHOLD: f64 = 0.9;

/// The parameters that determine the speed of coarsening.
#[derive(Clone, Copy, Debug)]
pub struct CoarseningConfig {
    /// The maximum weight of a cluster, in mean vertex weights of its level.
    pub max_growth_factor: f32,
    /// The number of rounds of label propagation on each level.
    pub round_count: usize,
}

struct CoarseLevel {
    graph: LevelGraph<'static>,
    /// The vertex of `graph` that contains each vertex of the next finer graph.
    fine_to_coarse: Vec<u32>,
}

pub struct Hierarchy<'a> {
    finest: &'a LevelGraph<'a>,
    /// The coarsest level is the last.
    coarse_levels: Vec<CoarseLevel>,
}

impl<'a> Hierarchy<'a> {
    /// Coarsens until `is_small_enough` holds or the graph no longer shrinks. No cluster of free vertices
    /// exceeds `max_cluster_weight`.
    ///
    /// Vertices with different `community_ids` are not contracted, and on return the vector holds the IDs of
    /// the coarsest graph. Vertices that are fixed to the same part are contracted, and must have equal IDs.
    pub fn new(
        finest: &'a LevelGraph<'a>,
        config: CoarseningConfig,
        max_cluster_weight: i64,
        is_small_enough: impl Fn(&LevelGraph) -> bool,
        mut community_ids: Option<&mut Vec<u32>>,
        seed: Seed,
    ) -> Self {
        let mut hierarchy = Self { finest, coarse_levels: Vec::new() };
        while !is_small_enough(hierarchy.coarsest()) {
            let graph = hierarchy.coarsest();
            let given_ids = community_ids.as_deref().map(|ids| &ids[..]);
            let constrained_ids = graph.constraints.compute_community_ids(given_ids);
            let growth_limit =
                f64::from(config.max_growth_factor) * graph.total_vertex_weight as f64 / graph.n() as f64;
            let level_config = LabelPropagationConfig {
                max_cluster_weight: max_cluster_weight.min(growth_limit.ceil() as i64),
                round_count: config.round_count,
                community_ids: constrained_ids.as_deref().or(given_ids),
            };
            let Some(level) = coarsen_graph(graph, level_config, seed.child(hierarchy.coarse_levels.len()))
            else {
                break;
            };
            if let Some(ids) = &mut community_ids {
                let coarse_ids = restrict_labels(ids, &level.fine_to_coarse, level.graph.n());
                debug_assert!(
                    ids.iter().zip(&level.fine_to_coarse).all(|(&id, &v)| id == coarse_ids[v as usize])
                );
                **ids = coarse_ids;
            }
            hierarchy.coarse_levels.push(level);
        }
        hierarchy
    }

    pub fn coarsest(&self) -> &LevelGraph<'a> {
        self.coarse_levels.last().map_or(self.finest, |level| &level.graph)
    }

    /// Whether the coarsest graph is the finest one.
    pub fn has_single_level(&self) -> bool {
        self.coarse_levels.is_empty()
    }

    /// Frees the coarsest graph, and returns the map from the vertices of the next finer graph to its vertices.
    pub fn pop(&mut self) -> Option<Vec<u32>> {
        self.coarse_levels.pop().map(|level| level.fine_to_coarse)
    }
}

/// Clusters and contracts `graph`. Returns `None` if that would remove too few vertices.
fn coarsen_graph(graph: &LevelGraph, config: LabelPropagationConfig, seed: Seed) -> Option<CoarseLevel> {
    let mut labels = propagate_labels(graph, config, seed);
    graph.constraints.merge_fixed_vertices(&mut labels);
    let mut clusters = find_distinct_labels(&labels);
    let compute_ratio = |cluster_count: usize| cluster_count as f64 / graph.n() as f64;
    if compute_ratio(clusters.labels.len()) > TWO_HOP_THRESHOLD {
        cluster_two_hop(graph, config, &mut labels);
        graph.constraints.merge_fixed_vertices(&mut labels);
        clusters = find_distinct_labels(&labels);
    }
    if compute_ratio(clusters.labels.len()) > CONVERGENCE_THRESHOLD {
        return None;
    }
    let coarse_n = compact_labels(&mut labels, clusters);
    Some(CoarseLevel { graph: graph.contract(&labels, coarse_n), fine_to_coarse: labels })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::project_values;
    use crate::testing::{assert_same_on_any_thread_count, build_graph, make_grid, to_level_graph};

    const CONFIG: CoarseningConfig = CoarseningConfig { max_growth_factor: 6.0, round_count: 1 };

    #[test]
    fn a_partition_given_as_communities_keeps_its_cut_on_every_level() {
        let input = make_grid(200);
        let graph = to_level_graph(&input);
        let stripes: Vec<_> = (0..graph.n() as u32).map(|v| v % 200 / 50).collect();
        assert_same_on_any_thread_count(|| {
            let mut ids = stripes.clone();
            let mut hierarchy =
                Hierarchy::new(&graph, CONFIG, 500, |graph| graph.n() <= 300, Some(&mut ids), Seed::new(1));
            let coarsest = hierarchy.coarsest();
            let weights: Vec<_> = (0..coarsest.n()).map(|v| coarsest.vertex_weight(v)).collect();
            assert!(weights.len() <= 300 && weights.iter().all(|&weight| weight <= 500));
            while !hierarchy.has_single_level() {
                assert_eq!(hierarchy.coarsest().compute_cut(&ids), 3 * 200);
                ids = project_values(&ids, &hierarchy.pop().unwrap());
            }
            assert_eq!(ids, stripes);
            weights
        });
    }

    #[test]
    fn two_hop_clustering_coarsens_a_star_with_isolated_vertices() {
        let input = build_graph(20_000, (1..10_000).map(|leaf| (0, leaf)));
        let graph = to_level_graph(&input);
        assert_same_on_any_thread_count(|| {
            let hierarchy = Hierarchy::new(&graph, CONFIG, 500, |graph| graph.n() <= 200, None, Seed::new(1));
            assert!(hierarchy.coarsest().n() <= 200);
            hierarchy.coarsest().vertex_weights.as_deref().map(<[_]>::to_vec)
        });
    }
}
