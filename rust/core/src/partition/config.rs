//! The parameters of the two partitioners, resolved from a preset for one graph and its constraints.

use super::graph_class::GraphClass;
use super::initial::InitialPartitioningConfig;
use super::refinement::RefinerConfig;
use super::refinement::annealing::VolumeAnnealingConfig;
use crate::evolution::EvolutionConfig;
use crate::multilevel::CoarseningConfig;

/// The parameters of the multilevel partitioner.
#[derive(Clone)]
pub struct PartitionConfig {
    pub graph_class: GraphClass,
    /// The individuals of a population cycle through these variants. There is at least one.
    pub coarsening_variants: Vec<CoarseningVariant>,
    /// Coarsening stops at a graph with at most this number of vertices in total, not per part.
    pub contraction_limit: usize,
    pub initial_partitioning: InitialPartitioningConfig,
    /// The refiners that run on every level, in this order.
    pub refiners: Vec<RefinerConfig>,
    pub evolution: EvolutionConfig,
    /// The evolutionary search runs on the first level whose vertex count plus arc count is at most this
    /// value, or on the coarsest level if there is none.
    pub max_evolution_graph_size: usize,
}

/// One way to coarsen the graph.
#[derive(Clone, Copy)]
pub struct CoarseningVariant {
    pub config: CoarseningConfig,
    /// Whether a run from scratch keeps the dense core and the periphery in different coarse vertices.
    pub separates_dense_core: bool,
}

impl PartitionConfig {
    pub fn get_coarsening_variant(&self, variant_index: usize) -> CoarseningVariant {
        self.coarsening_variants[variant_index % self.coarsening_variants.len()]
    }
}

/// The parameters of the volume partitioner.
#[derive(Clone)]
pub struct VolumePartitionConfig {
    /// The multilevel runs that create the starting partitions cycle through these variants. There is at
    /// least one.
    pub multilevel_variants: Vec<PartitionConfig>,
    pub evolution: EvolutionConfig,
    /// The annealer for the finest level. Its sweep count is set for each run, from the fields below.
    pub annealing: VolumeAnnealingConfig,
    /// A full run has as many sweeps as visit this number of arcs at boundary vertices, within
    /// `min_sweep_count..=max_sweep_count`.
    pub arc_budget: usize,
    pub min_sweep_count: usize,
    pub max_sweep_count: usize,
    /// The sweep count of a screening run is that of a full run divided by this value.
    pub screening_divisor: usize,
}

impl VolumePartitionConfig {
    pub fn get_multilevel_variant(&self, variant_index: usize) -> &PartitionConfig {
        &self.multilevel_variants[variant_index % self.multilevel_variants.len()]
    }
}
