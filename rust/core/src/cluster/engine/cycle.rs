//! One multilevel cycle: local moving, contraction, recursion on the coarse graph, projection and refinement.
//!
//! This is Louvain with multilevel refinement (Rotta and Noack, 2011). With [`Aggregation::Subclusters`] it
//! is Leiden (Traag, Waltman and van Eck, 2019). A level takes O(n + m) time for each sweep.
//!
//! To bound the memory, each coarse graph has an arc budget. A level that would exceed it is not built: its
//! vertices are clustered on an implicit contraction, and it gets no refinement.

use super::config::{Aggregation, CycleConfig, LevelConfig};
use super::contraction_map::{ContractionMap, relabel_by_min_vertex};
use super::graph::ClusteringGraph;
use super::local_moving::{ACTIVE, INTERIOR, LocalMoving, LocalMovingConfig};
use super::presets::sweep_all_vertices;
use super::thresholds::MoveThresholds;
use crate::runtime::parallel;
use crate::runtime::random::Seed;

/// The arc budget of the first coarse graph, as a fraction of the size of the input. It halves with each
/// level, so all coarse graphs together are smaller than the input.
const ARC_BUDGET_FRACTION: f64 = 0.45;
/// No arc budget is below this, since the memory of such a graph is negligible.
const MIN_ARC_BUDGET: usize = 1 << 20;
/// Up to this many vertices and arcs, a level is cheap, so it is contracted even if few vertices merge.
const MAX_ALWAYS_CONTRACTED_SIZE: usize = 1 << 16;
/// The number of sweeps in which singletons form subclusters. Leiden uses one.
const SUBCLUSTER_SWEEPS: usize = 1;
/// The number of sweeps in which singletons form clusters on an implicit contraction.
const IMPLICIT_CLUSTER_SWEEPS: usize = 2;
/// An implicit contraction keeps this fraction of the resolution bias, since its null-model weights are
/// larger.
const IMPLICIT_BIAS_FRACTION: f64 = 0.25;

// The seed streams of one level.
const COARSENING_STREAM: usize = 0;
const SUBCLUSTER_STREAM: usize = 1;
const COARSE_LEVEL_STREAM: usize = 2;
const REFINEMENT_STREAM: usize = 3;
const IMPLICIT_LEVEL_STREAM: usize = 4;

/// A multilevel cycle that is ready to run.
#[derive(Clone, Copy, Debug)]
pub struct MultilevelCycle {
    pub config: CycleConfig,
    pub scaled_resolution: f64,
    pub is_parallel: bool,
}

/// The clustering of one level.
struct LevelClustering {
    labels: Vec<u32>,
    /// The activation counter in which local moving left each vertex.
    counters: Vec<u8>,
}

/// The sets of vertices that become the vertices of the next level.
struct Aggregates {
    map: ContractionMap,
    /// If the aggregates are subclusters, this is the cluster of each fine vertex.
    community_ids: Option<Vec<u32>>,
    /// The thresholds for merging the aggregates further.
    thresholds: MoveThresholds,
}

impl MultilevelCycle {
    /// Runs the cycle from `initial_labels`, which must be below n and satisfy the constraints, or else from
    /// singletons. The resulting labels are below n.
    pub fn run(self, graph: &ClusteringGraph, initial_labels: Option<Vec<u32>>, seed: Seed) -> Vec<u32> {
        let arc_budget = ((graph.size() as f64 * ARC_BUDGET_FRACTION) as usize).max(MIN_ARC_BUDGET);
        let labels = self.solve_level(graph, initial_labels, arc_budget, seed).labels;
        debug_assert!(labels.len() == graph.n() && labels.iter().all(|&label| (label as usize) < graph.n()));
        debug_assert_eq!(graph.find_violating_vertex(&labels), None);
        labels
    }

    /// Clusters `graph` with `config.finest_level`. The next level should have at most `arc_budget` arcs.
    fn solve_level(
        self,
        graph: &ClusteringGraph,
        initial_labels: Option<Vec<u32>>,
        arc_budget: usize,
        seed: Seed,
    ) -> LevelClustering {
        let level = self.config.finest_level;
        let unbiased_thresholds = MoveThresholds::new(self.scaled_resolution);
        let forms_new_clusters = initial_labels.is_none() && level.aggregation == Aggregation::Clusters;
        let thresholds =
            if forms_new_clusters { self.bias_thresholds(graph, None) } else { unbiased_thresholds };
        let labels = match initial_labels {
            Some(labels) if level.coarsening.max_sweeps == 0 => labels,
            _ => self.move_vertices(
                graph,
                initial_labels,
                level.coarsening,
                thresholds,
                None,
                seed.child(COARSENING_STREAM),
            ),
        };
        if level.aggregation == Aggregation::None {
            return LevelClustering { labels, counters: vec![ACTIVE; graph.n()] };
        }

        let mut aggregates = if forms_new_clusters {
            let map = ContractionMap::with_pruning(labels, graph, self.scaled_resolution);
            Aggregates { map, community_ids: None, thresholds }
        } else if level.aggregation == Aggregation::Subclusters {
            self.find_subclusters(graph, labels, seed.child(SUBCLUSTER_STREAM))
        } else {
            Aggregates { map: ContractionMap::new(labels), community_ids: None, thresholds }
        };
        let coarse_cycle = Self { config: CycleConfig::from_level(self.config.coarse_levels), ..self };
        let has_merges = aggregates.map.count_merges() > 0;
        if !has_merges && level.coarsening.max_sweeps == 0 {
            // The initial clusters are singletons and no vertex has moved, so the coarse graph equals this
            // one.
            return coarse_cycle.solve_level(graph, None, arc_budget, seed);
        }
        if has_merges && graph.size() > arc_budget {
            self.coarsen_to_arc_budget(graph, &mut aggregates, arc_budget, seed.child(IMPLICIT_LEVEL_STREAM));
        }

        let Aggregates { map, community_ids, .. } = aggregates;
        if !has_merges || (graph.size() > MAX_ALWAYS_CONTRACTED_SIZE && !map.shrinks_enough()) {
            if thresholds != unbiased_thresholds {
                // The bias may be what prevents further merges, so the level is repeated without it.
                let finest_level = LevelConfig { coarsening_bias: 0.0, ..level };
                let unbiased_cycle = Self { config: CycleConfig { finest_level, ..self.config }, ..self };
                return unbiased_cycle.solve_level(graph, None, arc_budget, seed);
            }
            // This is the coarsest level, and its aggregates are its clusters.
            let get_label = |v| map.project_label(v, |coarse_vertex| coarse_vertex as u32);
            let get_counter = |v| if has_merges { ACTIVE } else { get_initial_state(graph, v) };
            return LevelClustering {
                labels: parallel::tabulate(graph.n(), get_label),
                counters: parallel::tabulate(graph.n(), get_counter),
            };
        }

        // Subclusters start in the clusters that they came from.
        let coarse_labels =
            community_ids.map(|ids| relabel_by_min_vertex(map.restrict_community_ids(&ids), graph.n() + 1));
        let coarse_clustering = coarse_cycle.solve_level(
            &map.contract_graph(graph),
            coarse_labels,
            (arc_budget / 2).max(MIN_ARC_BUDGET),
            seed.child(COARSE_LEVEL_STREAM),
        );
        self.project_and_refine(graph, &map, &coarse_clustering, seed.child(REFINEMENT_STREAM))
    }

    fn bias_thresholds(self, graph: &ClusteringGraph, community_ids: Option<&[u32]>) -> MoveThresholds {
        let coarsening_bias = self.config.finest_level.coarsening_bias;
        MoveThresholds::with_coarsening_bias(graph, self.scaled_resolution, coarsening_bias, community_ids)
    }

    /// Splits the clusters of `labels` into subclusters. If too few vertices merge, it keeps the clusters
    /// whole.
    fn find_subclusters(self, graph: &ClusteringGraph, labels: Vec<u32>, seed: Seed) -> Aggregates {
        let thresholds = self.bias_thresholds(graph, Some(&labels));
        let subclusters = self.move_vertices(
            graph,
            None,
            sweep_all_vertices(SUBCLUSTER_SWEEPS),
            thresholds,
            Some(&labels),
            seed,
        );
        let map = ContractionMap::with_pruning(subclusters, graph, self.scaled_resolution);
        match Some(map).filter(ContractionMap::shrinks_enough) {
            Some(map) => Aggregates { map, community_ids: Some(labels), thresholds },
            None => Aggregates { map: ContractionMap::new(labels), community_ids: None, thresholds },
        }
    }

    /// Merges `aggregates` on implicit contractions, until the coarse graph is estimated to have at most
    /// `arc_budget` arcs or too few aggregates merge.
    fn coarsen_to_arc_budget(
        self,
        graph: &ClusteringGraph,
        aggregates: &mut Aggregates,
        arc_budget: usize,
        seed: Seed,
    ) {
        let Aggregates { map, community_ids, thresholds } = aggregates;
        let resolution_bias =
            (thresholds.scaled_resolution - self.scaled_resolution) * IMPLICIT_BIAS_FRACTION;
        let thresholds =
            MoveThresholds { scaled_resolution: self.scaled_resolution + resolution_bias, ..*thresholds };
        let sweep_count = if community_ids.is_some() { SUBCLUSTER_SWEEPS } else { IMPLICIT_CLUSTER_SWEEPS };
        while map.estimate_coarse_arc_count(graph) > arc_budget {
            let coarse_community_ids = community_ids.as_ref().map(|ids| map.restrict_community_ids(ids));
            let coarse_labels = self.move_vertices(
                &graph.contract_implicitly(&map.fine_to_coarse, map.coarse_n()),
                None,
                sweep_all_vertices(sweep_count),
                thresholds,
                coarse_community_ids.as_deref(),
                seed.child(map.coarse_n()),
            );
            let next_map = ContractionMap::new(coarse_labels);
            map.compose_with(&next_map);
            if !next_map.shrinks_enough() {
                return;
            }
        }
    }

    /// Projects `coarse_clustering` to `graph`, and refines it by local moving.
    fn project_and_refine(
        self,
        graph: &ClusteringGraph,
        map: &ContractionMap,
        coarse_clustering: &LevelClustering,
        seed: Seed,
    ) -> LevelClustering {
        let LevelConfig { refinement, accept_worse, .. } = self.config.finest_level;
        let LevelClustering { labels: coarse_labels, counters: coarse_counters } = coarse_clustering;
        let has_stable_interiors = graph.has_stable_interiors(self.scaled_resolution);
        let get_label = |v: usize| map.project_label(v, |coarse_vertex| coarse_labels[coarse_vertex]);
        // All fine vertices of an interior coarse vertex are interior.
        let get_counter = |v: usize| {
            let is_interior = coarse_counters[map.fine_to_coarse[v] as usize] == INTERIOR;
            if (has_stable_interiors & is_interior) | map.is_pruned(v) { INTERIOR } else { ACTIVE }
        };
        let refine = |config| {
            let local_moving = LocalMoving::new(graph, Some(get_label), get_counter, self.is_parallel);
            local_moving.run(config, MoveThresholds::new(self.scaled_resolution), None, seed)
        };
        // Where gains are small relative to the degrees, as in a clique, annealing can break up more than its
        // last sweeps restore.
        let result = Some(refine(refinement))
            .filter(|result| accept_worse || result.estimated_gain >= 0.0)
            .unwrap_or_else(|| {
                refine(LocalMovingConfig { annealing_sweeps: 0, initial_temperature: 0.0, ..refinement })
            });
        LevelClustering { labels: result.labels, counters: result.counters }
    }

    /// Runs local moving from `initial_labels`, or else from singletons, with all non-isolated vertices
    /// active.
    fn move_vertices(
        self,
        graph: &ClusteringGraph,
        initial_labels: Option<Vec<u32>>,
        config: LocalMovingConfig,
        thresholds: MoveThresholds,
        community_ids: Option<&[u32]>,
        seed: Seed,
    ) -> Vec<u32> {
        // The closure owns the labels, so they are freed as soon as local moving has copied them.
        let get_label = initial_labels.map(|labels| move |v| labels[v]);
        let local_moving =
            LocalMoving::new(graph, get_label, |v| get_initial_state(graph, v), self.is_parallel);
        local_moving.run(config, thresholds, community_ids, seed).labels
    }
}

/// An isolated vertex starts inactive, since it has no cluster to join.
#[inline(always)]
fn get_initial_state(graph: &ClusteringGraph, v: usize) -> u8 {
    if graph.adjacency.degree(v) == 0 { INTERIOR } else { ACTIVE }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::constraints::ClusterConstraints;
    use crate::cluster::engine::presets::{GREEDY_CYCLE, PresetFamily};
    use crate::cluster::engine::testing::{make_ring_of_cliques, make_signed_graph};
    use crate::options::Preset;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph, make_random_labels};

    fn make_cycle(graph: &ClusteringGraph, config: CycleConfig, resolution: f64) -> MultilevelCycle {
        MultilevelCycle { config, scaled_resolution: graph.scale_resolution(resolution), is_parallel: false }
    }

    fn get_louvain_config() -> CycleConfig {
        PresetFamily::Communities.get_config(Preset::Default).first_cycle
    }

    #[test]
    fn louvain_finds_a_ring_of_cliques() {
        let input = make_ring_of_cliques(12, 6);
        let graph = ClusteringGraph::for_modularity(&input);
        let labels = make_cycle(&graph, get_louvain_config(), 1.0).run(&graph, None, Seed::new(1));
        assert_eq!(relabel_by_min_vertex(labels, 72), (0..72).map(|v| v - v % 6).collect::<Vec<_>>());
    }

    #[test]
    fn a_greedy_cycle_never_lowers_the_objective() {
        let (unsigned, signed) = (make_irregular_graph(300, 900, 1), make_signed_graph(300, 900, 2));
        for graph in
            [ClusteringGraph::for_modularity(&unsigned), ClusteringGraph::for_potts_model(&signed, 0.0)]
        {
            let cycle = make_cycle(&graph, GREEDY_CYCLE, 0.5);
            let compute_objective = |labels: &[u32]| graph.compute_objective(labels, cycle.scaled_resolution);
            let mut labels = make_random_labels(300, 10, 3);
            for seed in 0..10 {
                let previous_objective = compute_objective(&labels);
                labels = cycle.run(&graph, Some(labels), Seed::new(seed));
                assert!(compute_objective(&labels) >= previous_objective, "seed {seed}");
            }
        }
    }

    #[test]
    fn annealing_lowers_the_objective_only_with_accept_worse() {
        let input = make_irregular_graph(300, 1500, 1);
        let graph = ClusteringGraph::for_modularity(&input);
        let louvain = make_cycle(&graph, get_louvain_config(), 1.0);
        let initial_labels = louvain.run(&graph, None, Seed::new(0));
        let compute_objective = |labels: &[u32]| graph.compute_objective(labels, louvain.scaled_resolution);
        let count_losses = |accept_worse| {
            let level = get_louvain_config().scale_temperature(50.0).finest_level;
            let cycle =
                make_cycle(&graph, CycleConfig::from_level(LevelConfig { accept_worse, ..level }), 1.0);
            let results =
                (0..10).map(|seed| cycle.run(&graph, Some(initial_labels.clone()), Seed::new(seed)));
            results.filter(|labels| compute_objective(labels) < compute_objective(&initial_labels)).count()
        };
        assert_eq!(count_losses(false), 0);
        assert!(count_losses(true) > 0);
    }

    #[test]
    fn merging_to_the_arc_budget_respects_the_communities() {
        let input = make_ring_of_cliques(2000, 4);
        let graph = ClusteringGraph::for_modularity(&input);
        let cycle = make_cycle(&graph, GREEDY_CYCLE, 1.0);
        let community_ids: Vec<_> = (0..8000).map(|v| v / 16).collect();
        let mut aggregates = cycle.find_subclusters(&graph, community_ids.clone(), Seed::new(1));
        let arc_budget = aggregates.map.estimate_coarse_arc_count(&graph) / 2;
        cycle.coarsen_to_arc_budget(&graph, &mut aggregates, arc_budget, Seed::new(2));
        assert!(aggregates.map.estimate_coarse_arc_count(&graph) <= arc_budget);
        let ContractionMap { fine_to_coarse, representatives, .. } = aggregates.map;
        let get_representative = |v: usize| representatives[fine_to_coarse[v] as usize] as usize;
        assert!((0..8000).all(|v| community_ids[get_representative(v)] == community_ids[v]));
    }

    #[test]
    fn parallel_cycles_respect_max_size_on_any_thread_count() {
        let n = 8000;
        let input = make_irregular_graph(n, 3 * n, 1);
        let mut graph = ClusteringGraph::for_modularity(&input);
        graph.constraints = Some(ClusterConstraints::new(n, 20, |_| false));
        let run_cycle = |config, initial_labels| {
            let cycle = MultilevelCycle { is_parallel: true, ..make_cycle(&graph, config, 1.0) };
            // The small arc budget forces an implicit contraction.
            cycle.solve_level(&graph, initial_labels, n, Seed::new(1)).labels
        };
        let labels = assert_same_on_any_thread_count(|| {
            run_cycle(GREEDY_CYCLE, Some(run_cycle(get_louvain_config(), None)))
        });
        let mut sizes = vec![0; n];
        labels.iter().for_each(|&label| sizes[label as usize] += 1);
        assert_eq!(sizes.iter().max(), Some(&20));
    }
}
