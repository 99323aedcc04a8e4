//! The algorithms that improve a given partition or restore its feasibility.
//!
//! A refiner is a function of the graph, the [`PartitionedGraph`] and a [`RefinementContext`]. It must not
//! move fixed vertices (see `graph.is_free`), and its result must not depend on the thread count. A
//! sequential loop that can run for more than a few milliseconds must call `runtime::check_interrupt`. The
//! methods of [`PartitionedGraph`] maintain the part weights and the boundary candidates, so refiners can
//! run in any order.
//!
//! A refiner may receive and leave a partition that is unbalanced or has disconnected or empty parts. The
//! multilevel partitioner rebalances after the last refiner of the finest level, or of every level if the
//! parts must be connected. Empty parts are filled after uncoarsening. No refiner's result is rolled back,
//! even if it has a higher cut.
//!
//! When repartitioning, `graph.constraints.previous_parts` is set and the objective includes migration. A
//! refiner should then charge `migration::compute_migration_penalty` for each unit of vertex weight that is
//! outside its previous part.
//!
//! To add a refiner, write its module, add a variant to [`RefinerConfig`] and an arm to [`run_refiner`], and
//! list the variant in a preset and in `list_refiners` in `tests.rs`. `example.rs` is a minimal refiner, and
//! `docs/architecture.md` has the steps in detail.

pub mod annealing;
pub mod balancing;
pub mod connectivity;
mod context;
#[cfg(test)]
mod example;
pub mod exchange;
#[cfg(test)]
pub mod test_instances;
#[cfg(test)]
mod tests;

use annealing::{BandAnnealingConfig, GlobalAnnealingConfig, VolumeAnnealingConfig};
pub use context::RefinementContext;

use super::partitioned_graph::PartitionedGraph;
use crate::multilevel::LevelGraph;

/// A refiner with its parameters.
#[derive(Clone, Copy, Debug)]
#[allow(clippy::enum_variant_names, reason = "a refiner need not be an annealer")]
pub enum RefinerConfig {
    /// Anneals the cut in a band around the boundary. It suits meshes.
    BandAnnealing(BandAnnealingConfig),
    /// Anneals the cut on all vertices. It suits irregular graphs.
    GlobalAnnealing(GlobalAnnealingConfig),
    /// Anneals the maximum communication volume, with the vertex sizes of the context.
    VolumeAnnealing(VolumeAnnealingConfig),
    /// Anneals the maximum communication volume on the coarse levels only, with estimated vertex sizes.
    CoarseVolumeAnnealing(VolumeAnnealingConfig),
    /// Moves boundary vertices greedily.
    #[cfg(test)]
    GreedyExample,
}

/// Runs one refiner on `partition`. A build with debug assertions then checks the part weights and the
/// boundary candidates, but not the balance or the fixed vertices.
pub fn run_refiner(
    refiner: &RefinerConfig,
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    context: &RefinementContext,
) {
    match refiner {
        RefinerConfig::BandAnnealing(config) => annealing::anneal_band(graph, partition, context, config),
        RefinerConfig::GlobalAnnealing(config) => {
            annealing::anneal_globally(graph, partition, context, config)
        }
        RefinerConfig::VolumeAnnealing(config) => annealing::anneal_volume(graph, partition, context, config),
        RefinerConfig::CoarseVolumeAnnealing(config) => {
            annealing::anneal_coarse_volume(graph, partition, context, config)
        }
        #[cfg(test)]
        RefinerConfig::GreedyExample => example::refine_greedily(graph, partition, context),
    }
    partition.debug_validate(graph);
}
