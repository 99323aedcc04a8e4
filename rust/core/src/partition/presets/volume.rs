//! The presets for the communication volume. The size of a graph is its number of vertices plus its number
//! of arcs.

use super::cut::create_cut_config;
use crate::evolution::EvolutionConfig;
use crate::multilevel::LevelGraph;
use crate::options::Preset;
use crate::partition::config::{PartitionConfig, VolumePartitionConfig};
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::graph_class::GraphClass;
use crate::partition::refinement::RefinerConfig;
use crate::partition::refinement::annealing::{VolumeAnnealingConfig, VolumeAnnealingRegion};

/// The largest `k` that counts as medium for the population size.
const MAX_MEDIUM_K: usize = 128;
/// The ratio of the sweeps of a full run to those of a screening run.
const MESH_SCREENING_DIVISOR: usize = 5;
const IRREGULAR_SCREENING_DIVISOR: usize = 6;

/// The annealers of all presets. The sweep count is replaced for each run, and so is the round count on the
/// finest level.
pub const MESH_ANNEALING: VolumeAnnealingConfig = VolumeAnnealingConfig {
    region: VolumeAnnealingRegion::Band { round_count: 2, depth: 3 },
    sweep_count: 1,
    initial_temperature: 0.35,
    initial_penalty_coefficient: 0.03,
    scales_penalty_by_task_count: false,
    multiplier_step_size: 0.1,
    random_target_rate: 0,
};
pub const IRREGULAR_ANNEALING: VolumeAnnealingConfig = VolumeAnnealingConfig {
    region: VolumeAnnealingRegion::Global,
    sweep_count: 1,
    initial_temperature: 0.45,
    initial_penalty_coefficient: 0.15,
    scales_penalty_by_task_count: true,
    multiplier_step_size: 0.4,
    random_target_rate: 40,
};

/// The parameters of one preset for all instances.
struct VolumePreset {
    /// The population has at most as many individuals as have this graph size in total.
    max_population_graph_size: usize,
    /// The largest population for `k ≤ 2`, for `k ≤ MAX_MEDIUM_K` and for any other `k`. Individuals differ
    /// most if `k` is small.
    bisection_max_population_size: usize,
    medium_k_max_population_size: usize,
    large_k_max_population_size: usize,
    generation_count: usize,
    /// The sweeps per round of volume annealing on the coarse levels, or `None` to refine only their cut.
    coarse_sweep_count: Option<usize>,
    /// The bounds on the sweep count of a full run on the finest level.
    mesh_sweep_bounds: SweepBounds,
    irregular_sweep_bounds: SweepBounds,
    /// The arc budget of a full run is `base_arc_budget + arc_budget_per_size * graph size`.
    base_arc_budget: usize,
    arc_budget_per_size: usize,
}

#[derive(Clone, Copy)]
struct SweepBounds {
    min: usize,
    max: usize,
}

const FAST: VolumePreset = VolumePreset {
    max_population_graph_size: 0,
    bisection_max_population_size: 1,
    medium_k_max_population_size: 1,
    large_k_max_population_size: 1,
    generation_count: 0,
    coarse_sweep_count: None,
    mesh_sweep_bounds: SweepBounds { min: 6, max: 30 },
    irregular_sweep_bounds: SweepBounds { min: 4, max: 8 },
    base_arc_budget: 1_000_000,
    arc_budget_per_size: 1,
};

const DEFAULT: VolumePreset = VolumePreset {
    max_population_graph_size: 1_000_000,
    bisection_max_population_size: 8,
    medium_k_max_population_size: 4,
    large_k_max_population_size: 1,
    generation_count: 0,
    coarse_sweep_count: Some(10),
    mesh_sweep_bounds: SweepBounds { min: 8, max: 300 },
    irregular_sweep_bounds: SweepBounds { min: 10, max: 60 },
    base_arc_budget: 6_000_000,
    arc_budget_per_size: 2,
};

const STRONG: VolumePreset = VolumePreset {
    max_population_graph_size: 12_000_000,
    bisection_max_population_size: 16,
    medium_k_max_population_size: 12,
    large_k_max_population_size: 4,
    generation_count: 3,
    coarse_sweep_count: Some(24),
    mesh_sweep_bounds: SweepBounds { min: 40, max: 900 },
    irregular_sweep_bounds: SweepBounds { min: 30, max: 200 },
    base_arc_budget: 60_000_000,
    arc_budget_per_size: 15,
};

/// Resolves `preset` for the volume objective. The starting partitions always use the fast cut preset.
pub fn create_volume_config(
    preset: Preset,
    graph: &LevelGraph,
    constraints: &BalanceConstraints,
) -> VolumePartitionConfig {
    let preset = match preset {
        Preset::Fast => &FAST,
        Preset::Default => &DEFAULT,
        Preset::Strong => &STRONG,
    };
    let cut_config = create_cut_config(Preset::Fast, graph, constraints);
    let (annealing, sweep_bounds, screening_divisor) = match cut_config.graph_class {
        GraphClass::Mesh => (MESH_ANNEALING, preset.mesh_sweep_bounds, MESH_SCREENING_DIVISOR),
        GraphClass::Irregular => {
            (IRREGULAR_ANNEALING, preset.irregular_sweep_bounds, IRREGULAR_SCREENING_DIVISOR)
        }
    };
    let multilevel_variants = match preset.coarse_sweep_count {
        None => vec![cut_config],
        Some(sweep_count) => list_multilevel_variants(
            cut_config,
            VolumeAnnealingConfig { sweep_count, ..annealing },
            constraints.k(),
        ),
    };
    VolumePartitionConfig {
        multilevel_variants,
        evolution: EvolutionConfig {
            population_size: preset.compute_population_size(graph, constraints.k()),
            generation_count: preset.generation_count,
        },
        annealing,
        arc_budget: preset.base_arc_budget + preset.arc_budget_per_size * graph.size(),
        min_sweep_count: sweep_bounds.min,
        max_sweep_count: sweep_bounds.max,
        screening_divisor,
    }
}

impl VolumePreset {
    fn compute_population_size(&self, graph: &LevelGraph, k: usize) -> usize {
        let max_size = match k {
            ..=2 => self.bisection_max_population_size,
            3..=MAX_MEDIUM_K => self.medium_k_max_population_size,
            _ => self.large_k_max_population_size,
        };
        let size = (self.max_population_graph_size / graph.size().max(1)).min(max_size);
        // Individuals are created in parallel, so an even number keeps two threads busy.
        (size - size % 2).max(1)
    }
}

/// Mixes runs that refine only the cut with runs that also anneal the volumes of the coarse levels.
///
/// Coarse volume annealing evens out the part shapes of a mesh with `k > 2`, where two runs in three use it.
/// Elsewhere it helps only on some graphs, and one run in three uses it.
fn list_multilevel_variants(
    cut_only: PartitionConfig,
    coarse_annealing: VolumeAnnealingConfig,
    k: usize,
) -> Vec<PartitionConfig> {
    let mut with_volume = cut_only.clone();
    with_volume.refiners.push(RefinerConfig::CoarseVolumeAnnealing(coarse_annealing));
    if cut_only.graph_class == GraphClass::Mesh && k > 2 {
        vec![with_volume.clone(), cut_only, with_volume]
    } else {
        vec![cut_only.clone(), with_volume, cut_only]
    }
}
