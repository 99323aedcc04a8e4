//! The [`ClusteringConfig`] of each preset, for each family of instances. The values are tuned on benchmarks.

use super::config::{Aggregation, ClusteringConfig, CycleConfig, LevelConfig, PopulationSearchConfig};
use super::local_moving::LocalMovingConfig;
use crate::evolution::EvolutionConfig;
use crate::options::Preset;

/// A family of instances that has presets of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresetFamily {
    /// Community detection by modularity or the constant Potts model.
    Communities,
    /// Unweighted correlation clustering in which a non-edge costs at least as much as an edge. The clusters
    /// stay so small that single moves achieve more than contraction.
    ClusterEditing,
    /// All other correlation clustering. With little or no penalty on the size of a cluster, a coarsening
    /// bias achieves more than annealing or further cycles.
    WeightedCorrelation,
}

impl PresetFamily {
    pub fn get_config(self, preset: Preset) -> ClusteringConfig {
        match (self, preset) {
            (Self::Communities, Preset::Fast) => COMMUNITIES_FAST,
            (Self::Communities, Preset::Default) => COMMUNITIES_DEFAULT,
            (Self::Communities, Preset::Strong) => COMMUNITIES_STRONG,
            (Self::ClusterEditing, Preset::Fast) => CLUSTER_EDITING_FAST,
            (Self::ClusterEditing, Preset::Default) => CLUSTER_EDITING_DEFAULT,
            (Self::ClusterEditing, Preset::Strong) => CLUSTER_EDITING_STRONG,
            (Self::WeightedCorrelation, Preset::Fast) => WEIGHTED_CORRELATION_FAST,
            (Self::WeightedCorrelation, Preset::Default) => WEIGHTED_CORRELATION_DEFAULT,
            (Self::WeightedCorrelation, Preset::Strong) => WEIGHTED_CORRELATION_STRONG,
        }
    }
}

/// Local moving without annealing, with enough sweeps to come close to a local optimum.
pub const GREEDY_REFINEMENT: LocalMovingConfig = sweep_active_vertices(12);
/// A Leiden cycle without annealing.
pub const GREEDY_CYCLE: CycleConfig = make_leiden_cycle(GREEDY_REFINEMENT, GREEDY_REFINEMENT);

const COMMUNITIES_FAST: ClusteringConfig = ClusteringConfig {
    first_cycle: CycleConfig::from_level(make_louvain_level(
        sweep_all_vertices(2),
        LocalMovingConfig { annealing_sweeps: 1, initial_temperature: 0.1, ..sweep_active_vertices(2) },
    )),
    cycle_after_matching: None,
    annealing_cycle: make_leiden_cycle(
        LocalMovingConfig { annealing_sweeps: 10, initial_temperature: 0.15, ..sweep_active_vertices(12) },
        LocalMovingConfig { annealing_sweeps: 8, initial_temperature: 0.15, ..sweep_active_vertices(10) },
    ),
    annealing_cycle_count: 0,
    greedy_cycle_count: 0,
    population_search: None,
    has_small_clusters: false,
    dense_sweeps_per_temperature: 2,
};

const COMMUNITIES_DEFAULT: ClusteringConfig = ClusteringConfig {
    first_cycle: CycleConfig::from_level(make_louvain_level(
        sweep_all_vertices(2),
        LocalMovingConfig { annealing_sweeps: 7, initial_temperature: 0.17, ..sweep_active_vertices(8) },
    )),
    greedy_cycle_count: 1,
    ..COMMUNITIES_FAST
};

const COMMUNITIES_STRONG: ClusteringConfig = ClusteringConfig {
    annealing_cycle: {
        let refinement = LocalMovingConfig {
            annealing_sweeps: 32,
            initial_temperature: 0.28,
            ..sweep_active_vertices(36)
        };
        make_leiden_cycle(refinement, refinement)
    },
    annealing_cycle_count: 1,
    population_search: Some(PopulationSearchConfig {
        small_graph: EvolutionConfig { population_size: 16, generation_count: 16 },
        large_graph: EvolutionConfig { population_size: 2, generation_count: 1 },
    }),
    ..COMMUNITIES_DEFAULT
};

const CORRELATION_SEARCH: PopulationSearchConfig = PopulationSearchConfig {
    small_graph: EvolutionConfig { population_size: 8, generation_count: 8 },
    large_graph: EvolutionConfig { population_size: 2, generation_count: 2 },
};

const CLUSTER_EDITING_FAST: ClusteringConfig = ClusteringConfig {
    first_cycle: make_single_level_cycle(LocalMovingConfig {
        annealing_sweeps: 2,
        initial_temperature: 0.1,
        ..sweep_active_vertices(3)
    }),
    cycle_after_matching: Some(make_single_level_cycle(sweep_active_vertices(2))),
    annealing_cycle: make_single_level_cycle(LocalMovingConfig {
        annealing_sweeps: 100,
        initial_temperature: 0.11,
        ..sweep_active_vertices(110)
    }),
    annealing_cycle_count: 0,
    greedy_cycle_count: 0,
    population_search: None,
    has_small_clusters: true,
    dense_sweeps_per_temperature: 16,
};

const CLUSTER_EDITING_DEFAULT: ClusteringConfig = ClusteringConfig {
    first_cycle: make_single_level_cycle(LocalMovingConfig {
        annealing_sweeps: 4,
        initial_temperature: 0.07,
        ..sweep_active_vertices(12)
    }),
    cycle_after_matching: Some(make_single_level_cycle(LocalMovingConfig {
        annealing_sweeps: 1,
        initial_temperature: 0.05,
        ..sweep_active_vertices(4)
    })),
    ..CLUSTER_EDITING_FAST
};

const CLUSTER_EDITING_STRONG: ClusteringConfig =
    ClusteringConfig { population_search: Some(CORRELATION_SEARCH), ..CLUSTER_EDITING_DEFAULT };

const WEIGHTED_CORRELATION_FAST: ClusteringConfig = ClusteringConfig {
    first_cycle: CycleConfig::from_level(make_louvain_level(sweep_all_vertices(1), sweep_active_vertices(2)))
        .with_coarsening_bias(0.5),
    cycle_after_matching: None,
    annealing_cycle: {
        let refinement = LocalMovingConfig {
            annealing_sweeps: 10,
            initial_temperature: 0.06,
            ..sweep_active_vertices(16)
        };
        make_leiden_cycle(refinement, refinement).with_coarsening_bias(1.0)
    },
    annealing_cycle_count: 0,
    greedy_cycle_count: 0,
    population_search: None,
    has_small_clusters: true,
    dense_sweeps_per_temperature: 16,
};

const WEIGHTED_CORRELATION_DEFAULT: ClusteringConfig = ClusteringConfig {
    first_cycle: CycleConfig {
        finest_level: make_louvain_level(
            sweep_all_vertices(1),
            LocalMovingConfig { annealing_sweeps: 3, initial_temperature: 0.05, ..sweep_active_vertices(5) },
        ),
        coarse_levels: make_louvain_level(
            sweep_all_vertices(1),
            LocalMovingConfig { annealing_sweeps: 2, initial_temperature: 0.03, ..sweep_active_vertices(4) },
        ),
    }
    .with_coarsening_bias(1.0),
    ..WEIGHTED_CORRELATION_FAST
};

const WEIGHTED_CORRELATION_STRONG: ClusteringConfig = ClusteringConfig {
    annealing_cycle_count: 1,
    population_search: Some(CORRELATION_SEARCH),
    ..WEIGHTED_CORRELATION_DEFAULT
};

/// Configures greedy sweeps that each visit every vertex.
pub const fn sweep_all_vertices(max_sweeps: usize) -> LocalMovingConfig {
    LocalMovingConfig { max_sweeps, visits_all_vertices: true, annealing_sweeps: 0, initial_temperature: 0.0 }
}

/// Configures greedy sweeps that visit a vertex again only after moves of its neighbors.
const fn sweep_active_vertices(max_sweeps: usize) -> LocalMovingConfig {
    LocalMovingConfig { visits_all_vertices: false, ..sweep_all_vertices(max_sweeps) }
}

const fn make_louvain_level(coarsening: LocalMovingConfig, refinement: LocalMovingConfig) -> LevelConfig {
    LevelConfig {
        coarsening,
        coarsening_bias: 0.0,
        aggregation: Aggregation::Clusters,
        refinement,
        accept_worse: false,
    }
}

/// Configures a cycle for an existing clustering, which it splits into subclusters without moving vertices
/// first.
const fn make_leiden_cycle(
    finest_refinement: LocalMovingConfig,
    coarse_refinement: LocalMovingConfig,
) -> CycleConfig {
    let finest_level = LevelConfig {
        coarsening: sweep_all_vertices(0),
        coarsening_bias: 0.0,
        aggregation: Aggregation::Subclusters,
        refinement: finest_refinement,
        accept_worse: true,
    };
    let coarse_levels =
        LevelConfig { coarsening: sweep_all_vertices(1), refinement: coarse_refinement, ..finest_level };
    CycleConfig { finest_level, coarse_levels }
}

/// Configures a cycle that consists of `local_moving` on the input graph.
const fn make_single_level_cycle(local_moving: LocalMovingConfig) -> CycleConfig {
    CycleConfig::from_level(LevelConfig {
        coarsening: local_moving,
        coarsening_bias: 0.0,
        aggregation: Aggregation::None,
        refinement: sweep_active_vertices(0),
        accept_worse: true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parallel local moving checks conflicts, and so guarantees progress, only in sweeps without annealing.
    #[test]
    fn annealing_is_always_followed_by_a_greedy_sweep() {
        let families =
            [PresetFamily::Communities, PresetFamily::ClusterEditing, PresetFamily::WeightedCorrelation];
        let presets = [Preset::Fast, Preset::Default, Preset::Strong];
        let configs = families.into_iter().flat_map(|family| presets.map(|preset| family.get_config(preset)));
        let cycles = configs.flat_map(|config| {
            [config.first_cycle, config.annealing_cycle].into_iter().chain(config.cycle_after_matching)
        });
        for level in cycles.flat_map(|cycle| [cycle.finest_level, cycle.coarse_levels]) {
            for config in [level.coarsening, level.refinement] {
                assert!(config.annealing_sweeps < config.max_sweeps.max(1), "{config:?}");
            }
        }
    }
}
