//! The sequence of multilevel cycles that a [`ClusteringConfig`] describes.

use std::iter::repeat_n;

use super::components::normalize_clustering;
use super::config::{ClusteringConfig, CycleConfig};
use super::cycle::MultilevelCycle;
use super::graph::ClusteringGraph;
use super::local_moving::{ACTIVE, INTERIOR, LocalMoving};
use super::matching::{is_very_sparse, match_vertices};
use super::presets::{GREEDY_CYCLE, GREEDY_REFINEMENT};
use super::thresholds::MoveThresholds;
use crate::runtime::random::Seed;

/// A graph together with the objective, the constraints and the parameters by which it is clustered.
#[derive(Clone, Copy)]
pub struct ClusteringSolver<'a> {
    pub graph: &'a ClusteringGraph<'a>,
    /// The graph must have a cannot-link edge for each of these pairs.
    pub cannot_link_pairs: &'a [[u32; 2]],
    pub scaled_resolution: f64,
    pub config: ClusteringConfig,
    pub is_parallel: bool,
}

impl ClusteringSolver<'_> {
    /// Runs all cycles of `config` from `initial_labels`, or else from singletons, and returns finalized
    /// labels. It calls `report_progress` with the fraction of the cycles that are complete.
    pub fn run_cycles(
        self,
        initial_labels: Option<Vec<u32>>,
        seed: Seed,
        report_progress: impl Fn(f64),
    ) -> Vec<u32> {
        let ClusteringConfig { annealing_cycle, annealing_cycle_count, greedy_cycle_count, .. } = self.config;
        report_progress(0.0);
        let (first_cycle, initial_labels) = match self.config.cycle_after_matching {
            // The matching ignores constraints.
            Some(cycle)
                if initial_labels.is_none()
                    && self.graph.constraints.is_none()
                    && is_very_sparse(self.graph) =>
            {
                (cycle, Some(match_vertices(self.graph, self.scaled_resolution, seed)))
            }
            _ => (self.config.first_cycle, initial_labels),
        };
        let later_cycles = repeat_n(annealing_cycle, annealing_cycle_count)
            .chain(repeat_n(GREEDY_CYCLE, greedy_cycle_count));
        let cycle_count = 1 + annealing_cycle_count + greedy_cycle_count;
        // The seed stream of a cycle is its index.
        let mut labels = self.run_cycle(first_cycle, initial_labels, seed.child(0));
        for (index, cycle) in (1..).zip(later_cycles) {
            report_progress(index as f64 / cycle_count as f64);
            labels = self.run_cycle(cycle, Some(labels), seed.child(index));
        }
        self.finalize_labels(labels)
    }

    /// Runs one cycle from `initial_labels`, or else from singletons. The result is not finalized.
    pub fn run_cycle(self, config: CycleConfig, initial_labels: Option<Vec<u32>>, seed: Seed) -> Vec<u32> {
        let Self { scaled_resolution, is_parallel, .. } = self;
        MultilevelCycle { config, scaled_resolution, is_parallel }.run(self.graph, initial_labels, seed)
    }

    /// Returns canonical labels of connected clusters that satisfy the cannot-link pairs.
    pub fn finalize_labels(self, mut labels: Vec<u32>) -> Vec<u32> {
        // In a parallel sweep, both ends of a pair can join or leave a cluster at once. Sequential local
        // moving from these vertices repairs that at a lower cost than the forced separation in
        // `normalize_clustering`.
        if !self.cannot_link_pairs.is_empty() {
            let mut counters = vec![INTERIOR; labels.len()];
            self.cannot_link_pairs.iter().flatten().for_each(|&v| counters[v as usize] = ACTIVE);
            let is_parallel = false;
            let local_moving =
                LocalMoving::new(self.graph, Some(|v| labels[v]), |v| counters[v], is_parallel);
            let thresholds = MoveThresholds::new(self.scaled_resolution);
            labels = local_moving.run(GREEDY_REFINEMENT, thresholds, None, Seed::new(0)).labels;
        }
        normalize_clustering(self.graph, self.cannot_link_pairs, labels)
    }

    pub fn compute_objective(self, labels: &[u32]) -> f64 {
        self.graph.compute_objective(labels, self.scaled_resolution)
    }
}

#[cfg(test)]
impl<'a> ClusteringSolver<'a> {
    /// Creates a sequential solver without cannot-link pairs.
    pub fn for_test(graph: &'a ClusteringGraph, resolution: f64, config: ClusteringConfig) -> Self {
        let scaled_resolution = graph.scale_resolution(resolution);
        Self { graph, cannot_link_pairs: &[], scaled_resolution, config, is_parallel: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::components::split_disconnected_clusters;
    use crate::cluster::engine::presets::PresetFamily;
    use crate::cluster::engine::testing::make_signed_graph;
    use crate::options::Preset;
    use crate::testing::assert_same_on_any_thread_count;

    #[test]
    fn each_preset_family_finds_the_same_connected_clusters_on_any_thread_count() {
        let input = make_signed_graph(5000, 15_000, 1);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        for family in
            [PresetFamily::Communities, PresetFamily::ClusterEditing, PresetFamily::WeightedCorrelation]
        {
            let solver = ClusteringSolver::for_test(&graph, 0.2, family.get_config(Preset::Default));
            let solver = ClusteringSolver { is_parallel: true, ..solver };
            let labels = assert_same_on_any_thread_count(|| solver.run_cycles(None, Seed::new(1), |_| {}));
            assert!(labels == split_disconnected_clusters(&graph, |v| labels[v]), "{family:?}");
            assert!(solver.compute_objective(&labels) > 0.0, "{family:?}");
        }
    }
}
