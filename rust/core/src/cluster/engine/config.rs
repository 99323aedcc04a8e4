//! The parameters of a clustering run, of a cycle within it, and of a level within a cycle.

use super::local_moving::LocalMovingConfig;
use crate::evolution::EvolutionConfig;

/// Up to this many vertices and arcs, a population search uses [`PopulationSearchConfig::small_graph`].
const MAX_SMALL_GRAPH_SIZE: usize = 10_000;

/// The parameters of a run: the first cycle, then the annealing cycles, then the greedy cycles.
#[derive(Clone, Copy)]
pub struct ClusteringConfig {
    pub first_cycle: CycleConfig,
    /// If set, a very sparse graph starts from a matching, and this cycle replaces `first_cycle`.
    pub cycle_after_matching: Option<CycleConfig>,
    /// The cycle that anneals an existing clustering. The population search also uses it for mutation.
    pub annealing_cycle: CycleConfig,
    pub annealing_cycle_count: usize,
    pub greedy_cycle_count: usize,
    /// If set, the run is a population search whose operators use the cycles above.
    pub population_search: Option<PopulationSearchConfig>,
    /// Whether the clusters are expected to be small. Distant regions are then nearly independent, so a
    /// search does best to improve a single individual in many regions at once.
    pub has_small_clusters: bool,
    /// The base number of sweeps at each temperature of the dense annealer.
    pub dense_sweeps_per_temperature: usize,
}

impl ClusteringConfig {
    /// Adapts the first cycle to an initial clustering whose clusters may have to be split.
    pub fn for_warm_start(self) -> Self {
        let adapt_level = |level: LevelConfig| match level.aggregation {
            Aggregation::Clusters => LevelConfig { aggregation: Aggregation::Subclusters, ..level },
            Aggregation::None | Aggregation::Subclusters => level,
        };
        Self { first_cycle: self.first_cycle.map_levels(adapt_level), ..self }
    }

    /// Adapts the first cycle to an initial clustering from a higher resolution, whose clusters mainly have
    /// to be merged. They are contracted without local moving.
    pub fn for_finer_initial_clustering(mut self) -> Self {
        self.first_cycle.finest_level.coarsening.max_sweeps = 0;
        self
    }
}

/// The effort of a population search, by the size of the graph.
#[derive(Clone, Copy)]
pub struct PopulationSearchConfig {
    pub small_graph: EvolutionConfig,
    pub large_graph: EvolutionConfig,
}

impl PopulationSearchConfig {
    /// Returns the parameters for a graph of `graph_size` vertices and arcs.
    pub fn select_for_size(self, graph_size: usize) -> EvolutionConfig {
        if graph_size <= MAX_SMALL_GRAPH_SIZE { self.small_graph } else { self.large_graph }
    }
}

/// The parameters of a multilevel cycle.
#[derive(Clone, Copy, Debug)]
pub struct CycleConfig {
    pub finest_level: LevelConfig,
    pub coarse_levels: LevelConfig,
}

impl CycleConfig {
    /// Uses `level` on all levels.
    pub const fn from_level(level: LevelConfig) -> Self {
        Self { finest_level: level, coarse_levels: level }
    }

    pub const fn with_coarsening_bias(mut self, coarsening_bias: f64) -> Self {
        self.finest_level.coarsening_bias = coarsening_bias;
        self.coarse_levels.coarsening_bias = coarsening_bias;
        self
    }

    /// Multiplies all temperatures by `factor`. A factor above 1 is meant to perturb the clustering, so it
    /// also sets `accept_worse`.
    pub fn scale_temperature(self, factor: f32) -> Self {
        self.map_levels(|mut level| {
            level.coarsening.initial_temperature *= factor;
            level.refinement.initial_temperature *= factor;
            level.accept_worse |= factor > 1.0;
            level
        })
    }

    fn map_levels(self, transform: impl Fn(LevelConfig) -> LevelConfig) -> Self {
        Self { finest_level: transform(self.finest_level), coarse_levels: transform(self.coarse_levels) }
    }
}

/// The parameters of one level of a cycle.
#[derive(Clone, Copy, Debug)]
pub struct LevelConfig {
    /// The local moving before contraction.
    pub coarsening: LocalMovingConfig,
    /// How far the thresholds are raised while singletons form the vertices of the next level: 0 for not at
    /// all, and 1 for the full amount.
    pub coarsening_bias: f64,
    pub aggregation: Aggregation,
    /// The local moving after projection.
    pub refinement: LocalMovingConfig,
    /// Whether to keep the result of `refinement` if annealing lowered the objective. Otherwise the
    /// refinement is repeated without annealing.
    pub accept_worse: bool,
}

/// The sets of vertices that are contracted into the vertices of the next level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregation {
    /// There is no next level, and no refinement.
    None,
    /// Whole clusters are contracted, as in Louvain.
    Clusters,
    /// Subsets of the clusters are contracted, as in Leiden, so that a subset can still leave its cluster.
    Subclusters,
}
