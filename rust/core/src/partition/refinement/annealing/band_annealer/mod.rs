//! Simulated annealing of the edge cut in a band around the boundary.
//!
//! The energy is
//!
//! ```text
//! cut + migration_penalty · migrated_weight + Σ penalty_coefficient · violation² / 2
//! ```
//!
//! where the sum is the [balance penalty](super::balance_penalty). In a sweep, each vertex `v` considers its
//! best other part, and moves there if
//!
//! ```text
//! gain + temperature · noise_scale(v) · X > penalty_delta
//! ```
//!
//! `gain` is the decrease of the first two terms of the energy, `penalty_delta` is the increase of the third,
//! and `noise_scale(v)` is the Euclidean norm of the edge weights of `v`, with a limit for heavy edges. `X`
//! is approximately `−log₂` of a uniform random number, so this is the Metropolis criterion.
//!
//! Each round builds a [`Band`] and gives its subproblems their [`shares`] of the residual capacities. A task
//! copies a subproblem into a [`subgraph`] that fits in the cache, anneals it with all other vertices frozen
//! ([`sweep`]), and reverts the changes that did not help ([`rollback`]). Besides building the band, a round
//! costs O(sweep count · arcs of the band) at most.

mod rollback;
mod shares;
mod subgraph;
mod sweep;
#[cfg(test)]
mod tests;

use subgraph::{LocalSubgraph, SubgraphSource};

use super::band::{Band, BandShape};
use super::scaling::compute_noise_weight_limit;
use crate::multilevel::LevelGraph;
use crate::partition::migration::compute_migration_penalty;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::partition::refinement::context::RefinementContext;
use crate::runtime::memory;
use crate::runtime::parallel::{self, ScratchPool};

/// On a smaller band, the edges between subproblems would cost more than a second thread gains.
const MIN_SPLIT_SIZE: usize = 1000;
/// A subproblem with this many vertices fits in the second-level cache.
const MAX_SUBPROBLEM_SIZE: usize = 4096;
/// The initial temperature of a round falls linearly with the round index, and would reach this fraction of
/// the first round's after the last round.
const LAST_ROUND_TEMPERATURE_FRACTION: f32 = 0.3;
/// Every round cools to this fraction of the first round's initial temperature.
const FINAL_TEMPERATURE_FRACTION: f32 = 0.2;

#[derive(Clone, Copy, Debug)]
pub struct BandAnnealingConfig {
    /// The number of times that a band is built and annealed.
    pub round_count: usize,
    /// The largest distance from the boundary at which vertices may move.
    pub depth: usize,
    /// The number of cooling sweeps per round.
    pub sweep_count: usize,
    /// The temperature at the start of the first round, relative to the noise scale of each vertex.
    pub initial_temperature: f32,
}

/// Lowers the cut of `partition`. The part weights end close to their bounds, but may violate them.
pub fn anneal_band(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    context: &RefinementContext,
    config: &BandAnnealingConfig,
) {
    let (constraints, level_seed) = (context.constraints, context.derive_level_seed(graph));
    let temperature = config.initial_temperature * context.temperature_factor;
    let migration_penalty = compute_migration_penalty(graph, || partition.compute_cut(graph) as f64);
    let noise_weight_limit = compute_noise_weight_limit(graph, partition);
    let shape = BandShape {
        depth: config.depth,
        includes_fixed_vertices: false,
        min_split_size: MIN_SPLIT_SIZE,
        max_subproblem_size: MAX_SUBPROBLEM_SIZE,
    };
    let (mut positions, subgraphs) = (memory::alloc_zeroed(graph.n()), ScratchPool::default());
    for round in 0..config.round_count {
        let seed = level_seed.child(round);
        let band = Band::new(graph, partition, constraints.k(), shape, &mut positions, seed);
        let shares = shares::compute_subproblem_shares(graph, partition, constraints, &band, seed);
        let source = SubgraphSource {
            graph,
            labels: partition.labels(),
            k: constraints.k(),
            band: &band,
            noise_weight_limit,
            migration_penalty,
        };
        let fraction =
            1.0 - (1.0 - LAST_ROUND_TEMPERATURE_FRACTION) * round as f32 / config.round_count as f32;
        let (initial_temperature, final_temperature) =
            (fraction * temperature, FINAL_TEMPERATURE_FRACTION * temperature);
        let create_subgraph = || LocalSubgraph::new(constraints.requires_connectivity);
        let batches = parallel::map(band.subproblem_count(), |subproblem| {
            subgraphs.with(create_subgraph, |subgraph| {
                subgraph.load(&source, subproblem, &shares[subproblem]);
                subgraph.anneal(
                    config.sweep_count,
                    initial_temperature,
                    final_temperature,
                    seed.child(subproblem),
                );
                subgraph.revert_negative_gain_components();
                subgraph.collect_moves(&source, subproblem)
            })
        });
        band.clear_positions();
        partition.apply_moves(graph, &batches);
    }
}
