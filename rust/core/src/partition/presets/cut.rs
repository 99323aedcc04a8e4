//! The presets for the edge cut. The size of a graph is its number of vertices plus its number of arcs.

use crate::evolution::EvolutionConfig;
use crate::multilevel::{CoarseningConfig, LevelGraph};
use crate::options::Preset;
use crate::partition::config::{CoarseningVariant, PartitionConfig};
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::graph_class::{GraphClass, classify_graph};
use crate::partition::initial::InitialPartitioningConfig;
use crate::partition::refinement::RefinerConfig;
use crate::partition::refinement::annealing::{BandAnnealingConfig, GlobalAnnealingConfig};

/// An instance is small if its graph size and its `k` are below these limits. It takes milliseconds and its
/// cut varies most between seeds, so a second attempt gains more than longer annealing.
const SMALL_GRAPH_SIZE_LIMIT: usize = 300_000;
const SMALL_K_LIMIT: usize = 16;

/// Parts are tiny if `k` exceeds the first value and their mean vertex count is below the second. Every
/// vertex is then on the boundary, so long annealing gains little, and on a mesh so do good bisections.
const TINY_PARTS_K_THRESHOLD: usize = 4096;
const TINY_PART_SIZE_LIMIT: usize = 8;

/// The maximum weight of a cluster, in mean vertex weights of its level. Contraction removes few edges of an
/// irregular graph, so such a graph gets few levels, whose clusters are whole communities.
const MESH_GROWTH_FACTOR: f32 = 6.0;
const IRREGULAR_GROWTH_FACTOR: f32 = 50.0;
/// The last two of the four coarsening variants for an irregular graph divide the growth factor by this
/// value, since some graphs are partitioned better with more levels.
const SLOW_COARSENING_DIVISOR: f32 = 3.0;
/// The number of label propagation rounds per level of a mesh.
const MESH_CLUSTERING_ROUND_COUNT: usize = 1;

/// The number of vertices per part in the coarsest graph.
const MESH_COARSE_VERTICES_PER_PART: usize = 30;
const IRREGULAR_COARSE_VERTICES_PER_PART: usize = 15;
/// With unequal targets, the contraction limit is computed as if all parts were as small as the smallest,
/// but for at most this multiple of `k`.
const MAX_EFFECTIVE_K_FACTOR: usize = 4;
/// Several balance constraints need finer vertices, so they multiply the contraction limit by this factor.
const MULTI_CONSTRAINT_CONTRACTION_FACTOR: usize = 2;
/// Below this number of vertices, each bisection attempt of the initial partitioner coarsens on its own.
const MIN_CONTRACTION_LIMIT: usize = 300;

/// The parameters of one preset for all instances.
pub struct CutPreset {
    /// The refiners that run on every level of a mesh, in this order.
    pub mesh_refiners: ByInstanceSize<&'static [RefinerConfig]>,
    /// The refiners that run on every level of an irregular graph, in this order.
    pub irregular_refiners: ByInstanceSize<&'static [RefinerConfig]>,
    /// The number of label propagation rounds per level of an irregular graph.
    pub irregular_clustering_round_count: ByInstanceSize<usize>,
    /// The number of attempts at the first bisection. Deeper bisections get fewer.
    pub bisection_attempt_count: usize,
    /// The least number of attempts at any bisection, for `k` below [`SMALL_K_LIMIT`] and for any other `k`.
    pub small_k_min_attempt_count: usize,
    pub large_k_min_attempt_count: usize,
    /// Whether a mesh with tiny parts is bisected by growing a single region, without coarsening.
    pub allows_flat_bisection: bool,
    /// The first rule that covers `k` applies. A smaller `k` gets a larger population, because its
    /// individuals differ more.
    pub evolution_rules: &'static [EvolutionRule],
    /// The evolutionary search runs on a level of at most the input's size divided by this value, clamped to
    /// `min_evolution_graph_size..=max_evolution_graph_size`.
    pub evolution_graph_size_divisor: usize,
    pub min_evolution_graph_size: usize,
    pub max_evolution_graph_size: usize,
}

/// A parameter with one value for small instances (see [`SMALL_GRAPH_SIZE_LIMIT`]) and one for all others.
#[derive(Clone, Copy)]
pub struct ByInstanceSize<T> {
    small: T,
    large: T,
}

impl<T: Copy> ByInstanceSize<T> {
    pub const fn uniform(value: T) -> Self {
        Self { small: value, large: value }
    }

    fn select(self, is_small: bool) -> T {
        if is_small { self.small } else { self.large }
    }
}

/// The evolutionary search for up to `max_k` parts.
pub struct EvolutionRule {
    max_k: usize,
    population_size: ByInstanceSize<usize>,
    generation_count: usize,
}

/// Besides the fast preset, this is used for restarts, for the first result under a budget, for the trial run
/// from scratch in repartitioning, for the default preset with tiny parts, and for the starting partitions of
/// every volume preset.
pub const FAST: CutPreset = CutPreset {
    mesh_refiners: ByInstanceSize::uniform(&[RefinerConfig::BandAnnealing(BandAnnealingConfig {
        round_count: 2,
        depth: 0,
        sweep_count: 6,
        initial_temperature: 0.2,
    })]),
    irregular_refiners: ByInstanceSize {
        small: &[RefinerConfig::GlobalAnnealing(GlobalAnnealingConfig {
            sweep_count: 6,
            initial_temperature: 0.12,
        })],
        large: &[RefinerConfig::GlobalAnnealing(GlobalAnnealingConfig {
            sweep_count: 4,
            initial_temperature: 0.12,
        })],
    },
    irregular_clustering_round_count: ByInstanceSize { small: 2, large: 1 },
    bisection_attempt_count: 4,
    small_k_min_attempt_count: 1,
    large_k_min_attempt_count: 1,
    allows_flat_bisection: true,
    evolution_rules: &[EvolutionRule {
        max_k: usize::MAX,
        population_size: ByInstanceSize { small: 2, large: 1 },
        generation_count: 0,
    }],
    evolution_graph_size_divisor: 1,
    min_evolution_graph_size: SMALL_GRAPH_SIZE_LIMIT,
    max_evolution_graph_size: usize::MAX,
};

const DEFAULT: CutPreset = CutPreset {
    mesh_refiners: ByInstanceSize {
        small: &[RefinerConfig::BandAnnealing(BandAnnealingConfig {
            round_count: 2,
            depth: 0,
            sweep_count: 12,
            initial_temperature: 0.25,
        })],
        large: &[RefinerConfig::BandAnnealing(BandAnnealingConfig {
            round_count: 4,
            depth: 0,
            sweep_count: 14,
            initial_temperature: 0.25,
        })],
    },
    irregular_refiners: ByInstanceSize {
        small: &[RefinerConfig::GlobalAnnealing(GlobalAnnealingConfig {
            sweep_count: 10,
            initial_temperature: 0.18,
        })],
        large: &[RefinerConfig::GlobalAnnealing(GlobalAnnealingConfig {
            sweep_count: 16,
            initial_temperature: 0.18,
        })],
    },
    irregular_clustering_round_count: ByInstanceSize::uniform(2),
    bisection_attempt_count: 4,
    small_k_min_attempt_count: 4,
    large_k_min_attempt_count: 1,
    allows_flat_bisection: true,
    evolution_rules: &[
        EvolutionRule { max_k: 128, population_size: ByInstanceSize::uniform(2), generation_count: 1 },
        EvolutionRule { max_k: usize::MAX, population_size: ByInstanceSize::uniform(1), generation_count: 0 },
    ],
    evolution_graph_size_divisor: 12,
    min_evolution_graph_size: 500_000,
    max_evolution_graph_size: 2_000_000,
};

const STRONG: CutPreset = CutPreset {
    mesh_refiners: ByInstanceSize::uniform(&[RefinerConfig::BandAnnealing(BandAnnealingConfig {
        round_count: 3,
        depth: 1,
        sweep_count: 24,
        initial_temperature: 0.28,
    })]),
    irregular_refiners: ByInstanceSize::uniform(&[RefinerConfig::GlobalAnnealing(GlobalAnnealingConfig {
        sweep_count: 24,
        initial_temperature: 0.18,
    })]),
    irregular_clustering_round_count: ByInstanceSize::uniform(2),
    bisection_attempt_count: 8,
    small_k_min_attempt_count: 2,
    large_k_min_attempt_count: 2,
    allows_flat_bisection: false,
    evolution_rules: &[
        EvolutionRule { max_k: 4, population_size: ByInstanceSize::uniform(12), generation_count: 4 },
        EvolutionRule { max_k: 16, population_size: ByInstanceSize::uniform(6), generation_count: 3 },
        EvolutionRule { max_k: usize::MAX, population_size: ByInstanceSize::uniform(4), generation_count: 4 },
    ],
    evolution_graph_size_divisor: 2,
    min_evolution_graph_size: 4_000_000,
    max_evolution_graph_size: usize::MAX,
};

/// Resolves `preset` for the cut objective. With tiny parts, the default preset equals the fast one.
pub fn create_cut_config(
    preset: Preset,
    graph: &LevelGraph,
    constraints: &BalanceConstraints,
) -> PartitionConfig {
    let cut_preset = match preset {
        Preset::Fast => &FAST,
        Preset::Default if has_tiny_parts(graph, constraints.k()) => &FAST,
        Preset::Default => &DEFAULT,
        Preset::Strong => &STRONG,
    };
    cut_preset.create_config(graph, constraints)
}

impl CutPreset {
    pub fn create_config(&self, graph: &LevelGraph, constraints: &BalanceConstraints) -> PartitionConfig {
        let (k, graph_class) = (constraints.k(), classify_graph(graph));
        let is_small_k = k < SMALL_K_LIMIT;
        let is_small = is_small_k && graph.size() < SMALL_GRAPH_SIZE_LIMIT;
        let refiners = match graph_class {
            GraphClass::Mesh => self.mesh_refiners,
            GraphClass::Irregular => self.irregular_refiners,
        };
        let contraction_limit = compute_contraction_limit(graph_class, constraints);
        let coarsening_variants = match graph_class {
            GraphClass::Mesh => list_mesh_coarsening_variants(),
            GraphClass::Irregular => list_irregular_coarsening_variants(
                graph.n() as f32 / contraction_limit as f32,
                self.irregular_clustering_round_count.select(is_small),
            ),
        };
        let evolution_rule =
            self.evolution_rules.iter().find(|rule| k <= rule.max_k).expect("the last rule covers every k");
        PartitionConfig {
            graph_class,
            coarsening_variants,
            contraction_limit,
            initial_partitioning: InitialPartitioningConfig {
                attempt_count: self.bisection_attempt_count,
                min_attempt_count: if is_small_k {
                    self.small_k_min_attempt_count
                } else {
                    self.large_k_min_attempt_count
                },
                is_flat: self.allows_flat_bisection
                    && graph_class == GraphClass::Mesh
                    && has_tiny_parts(graph, k),
            },
            refiners: refiners.select(is_small).to_vec(),
            evolution: EvolutionConfig {
                population_size: evolution_rule.population_size.select(is_small),
                generation_count: evolution_rule.generation_count,
            },
            max_evolution_graph_size: (graph.size() / self.evolution_graph_size_divisor)
                .clamp(self.min_evolution_graph_size, self.max_evolution_graph_size),
        }
    }
}

fn has_tiny_parts(graph: &LevelGraph, k: usize) -> bool {
    k > TINY_PARTS_K_THRESHOLD && graph.n() < TINY_PART_SIZE_LIMIT * k
}

fn compute_contraction_limit(graph_class: GraphClass, constraints: &BalanceConstraints) -> usize {
    let vertices_per_part = match graph_class {
        GraphClass::Mesh => MESH_COARSE_VERTICES_PER_PART,
        GraphClass::Irregular => IRREGULAR_COARSE_VERTICES_PER_PART,
    };
    let (k, min_fraction) =
        (constraints.k(), constraints.target_fractions.iter().copied().fold(1.0, f64::min));
    let effective_k = ((1.0 / min_fraction).round() as usize).clamp(k, MAX_EFFECTIVE_K_FACTOR * k);
    let constraint_factor =
        if constraints.constraint_count > 1 { MULTI_CONSTRAINT_CONTRACTION_FACTOR } else { 1 };
    (vertices_per_part * effective_k * constraint_factor).max(MIN_CONTRACTION_LIMIT)
}

fn list_mesh_coarsening_variants() -> Vec<CoarseningVariant> {
    let config =
        CoarseningConfig { max_growth_factor: MESH_GROWTH_FACTOR, round_count: MESH_CLUSTERING_ROUND_COUNT };
    vec![CoarseningVariant { config, separates_dense_core: false }]
}

/// `shrink_factor` is the ratio of the input's vertex count to the contraction limit.
fn list_irregular_coarsening_variants(shrink_factor: f32, round_count: usize) -> Vec<CoarseningVariant> {
    // A growth factor near the square root leaves even a small graph one level before the coarsest.
    let max_growth_factor = (2.0 * shrink_factor.sqrt()).clamp(MESH_GROWTH_FACTOR, IRREGULAR_GROWTH_FACTOR);
    let fast = CoarseningConfig { max_growth_factor, round_count };
    let slow =
        CoarseningConfig { max_growth_factor: max_growth_factor / SLOW_COARSENING_DIVISOR, round_count };
    vec![
        CoarseningVariant { config: fast, separates_dense_core: false },
        CoarseningVariant { config: fast, separates_dense_core: true },
        CoarseningVariant { config: slow, separates_dense_core: false },
        CoarseningVariant { config: slow, separates_dense_core: true },
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::refinement::test_instances::make_constraints;
    use crate::testing::{make_grid, make_irregular_graph, to_level_graph};

    #[test]
    fn the_graph_class_selects_the_refiners_for_every_preset_and_k() {
        let (grid, irregular) = (make_grid(80), make_irregular_graph(6400, 30_000, 0));
        for preset in [Preset::Fast, Preset::Default, Preset::Strong] {
            for k in [2, 16, 5000] {
                let [mesh_refiners, irregular_refiners] = [&grid, &irregular].map(|input| {
                    let graph = to_level_graph(input);
                    create_cut_config(preset, &graph, &make_constraints(&graph, k)).refiners
                });
                assert!(matches!(mesh_refiners[0], RefinerConfig::BandAnnealing(_)));
                assert!(matches!(irregular_refiners[0], RefinerConfig::GlobalAnnealing(_)));
            }
        }
    }

    #[test]
    fn the_contraction_limit_follows_the_smallest_target_up_to_a_bound() {
        let grid = make_grid(10);
        let mut constraints = make_constraints(&to_level_graph(&grid), 20);
        for (min_fraction, effective_k) in [(0.05, 20), (0.025, 40), (0.001, 80)] {
            constraints.target_fractions[0] = min_fraction;
            let expected = MESH_COARSE_VERTICES_PER_PART * effective_k;
            assert_eq!(compute_contraction_limit(GraphClass::Mesh, &constraints), expected);
        }
    }
}
