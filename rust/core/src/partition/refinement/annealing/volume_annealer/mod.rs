//! Simulated annealing of the maximum communication volume.
//!
//! The volume of a part is the sum over its vertices `v` of `size(v)` times the number of other parts that
//! are adjacent to `v`. The energy is
//!
//! ```text
//! Σ_parts C(volume) + migration_penalty · migrated_weight + Σ penalty_coefficient · violation² / 2
//! ```
//!
//! `C` is a convex function that makes the first sum a smooth maximum ([`smooth_max`]). The last sum is the
//! [balance penalty](super::balance_penalty), with capacities lowered by
//! [Lagrange multipliers](super::multipliers). A boundary vertex proposes a move to a random part, usually
//! that of a neighbor, which is accepted if
//!
//! ```text
//! energy_delta < temperature · max(C′(source volume), C′(target volume)) · X
//! ```
//!
//! `X` is approximately `−log₂` of a uniform random number, so this is the Metropolis criterion. The factor
//! `max(C′, C′)` converts the temperature from a volume to an energy, so that the noise relative to a volume
//! change is the same for parts with large and small volumes. `migrated_weight` is the weight of the vertices
//! outside their previous parts, and is 0 unless the graph is being repartitioned.
//!
//! The [`pin_counts`] give the effect of a move on every volume. Each [`task`] moves a range of vertices, and
//! [`rounds`] synchronizes the tasks. A sweep costs O(n + arcs of the boundary) on the annealed region, which
//! is the whole graph or a copy of a [`Band`], plus O(k) per task, constraint and sub-round.

mod config;
mod net;
mod pin_counts;
mod rounds;
mod smooth_max;
mod task;
mod volumes;

pub use config::{VolumeAnnealingConfig, VolumeAnnealingRegion};
use net::NetAttributes;
use rounds::VolumeAnnealer;
use volumes::get_vertex_size;
pub use volumes::{compute_part_volumes, find_max_volume};

use super::band::{Band, BandShape};
use crate::multilevel::LevelGraph;
use crate::partition::graph_class::GraphClass;
use crate::partition::migration::compute_migration_penalty;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::partition::refinement::context::RefinementContext;
use crate::runtime::{memory, parallel};

/// Edges between tasks defer updates and add sub-rounds, so a band is divided into few, large subproblems.
const SUBPROBLEM_SIZE: usize = 16_000;
/// A task keeps a load and a volume for every part, so its target size grows with `k`.
const SUBPROBLEM_SIZE_PER_PART: usize = 2;
/// On the whole graph, the target number of vertices and arcs of a task is `max(TASK_WORK, TASK_WORK_PER_PART
/// · k)`.
const TASK_WORK: usize = 200_000;
const TASK_WORK_PER_PART: usize = 16;
const MAX_TASK_COUNT: usize = 256;
/// The work of a vertex in a sweep, in arcs.
const VERTEX_WORK: usize = 4;

/// About this fraction of the total volume is in parts with a marginal cost near 1. The migration penalty
/// takes that much volume as the value of the objective.
const CRITICAL_VOLUME_FRACTION: f64 = 0.5;
/// The rounding error per vertex and arc that a tracked volume may have if the vertex sizes are not all 1.
const VOLUME_ERROR_TOLERANCE: f64 = 1e-4;

/// Anneals the maximum volume of `partition`, with the vertex sizes of `context`, whose mean must be about 1.
///
/// The result replaces `partition` even if it is worse. The part weights end close to their bounds, but may
/// violate them, and a part may become empty or disconnected.
pub fn anneal_volume(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    context: &RefinementContext,
    config: &VolumeAnnealingConfig,
) {
    let migration_penalty = compute_migration_penalty(graph, || {
        CRITICAL_VOLUME_FRACTION
            * compute_part_volumes(graph, partition, context.vertex_sizes).iter().sum::<f64>()
    });
    let mut annealer = VolumeAnnealer::new(graph, context, config, migration_penalty);
    match config.region {
        VolumeAnnealingRegion::Global => {
            let volumes = anneal_whole_graph(graph, partition, context, &mut annealer);
            debug_assert!(are_volumes_correct(graph, partition, context.vertex_sizes, &volumes));
        }
        VolumeAnnealingRegion::Band { round_count, depth } => {
            let k = context.constraints.k();
            let shape = BandShape {
                depth,
                // A fixed vertex does not move, but its volume changes when its neighbors do.
                includes_fixed_vertices: true,
                min_split_size: SUBPROBLEM_SIZE,
                max_subproblem_size: SUBPROBLEM_SIZE.max(SUBPROBLEM_SIZE_PER_PART * k),
            };
            let mut positions = memory::alloc_zeroed(graph.n());
            for round in 0..round_count {
                let band = Band::new(graph, partition, k, shape, &mut positions, context.seed.child(round));
                let volumes = anneal_band_copy(graph, partition, context, &band, &mut annealer);
                debug_assert!(are_volumes_correct(graph, partition, context.vertex_sizes, &volumes));
                band.clear_positions();
            }
        }
    }
}

/// Runs [`anneal_volume`] on a coarse level, and does nothing on the finest level.
///
/// The size of a coarse vertex estimates how many boundary vertices of the input it represents: on a mesh
/// in proportion to its weighted degree, and on an irregular graph in proportion to its weight.
pub fn anneal_coarse_volume(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    context: &RefinementContext,
    config: &VolumeAnnealingConfig,
) {
    if context.is_finest {
        return;
    }
    let mut sizes = match context.graph_class {
        GraphClass::Mesh => parallel::tabulate(graph.n(), |v| graph.weighted_degree(v) as f32),
        GraphClass::Irregular => parallel::tabulate(graph.n(), |v| graph.vertex_weight(v) as f32),
    };
    let mean_size = (sizes.iter().sum::<f32>() / graph.n() as f32).max(1.0);
    parallel::update_each(&mut sizes, |_, size| *size /= mean_size);
    anneal_volume(graph, partition, &RefinementContext { vertex_sizes: Some(&sizes), ..*context }, config);
}

/// Runs one round on all vertices, and returns the tracked volumes.
fn anneal_whole_graph(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    context: &RefinementContext,
    annealer: &mut VolumeAnnealer,
) -> Vec<f64> {
    let task_work = TASK_WORK.max(TASK_WORK_PER_PART * context.constraints.k());
    let task_count = (graph.size() / task_work).next_power_of_two().min(MAX_TASK_COUNT);
    let task_ranges = graph.adjacency.split_evenly(task_count, VERTEX_WORK);
    let get_attributes =
        |v| NetAttributes { size: get_vertex_size(context.vertex_sizes, v), is_frozen: !graph.is_free(v) };
    partition.update_all_labels(|labels, part_weights| {
        annealer.run_round(graph, &task_ranges, get_attributes, labels, part_weights)
    })
}

/// Runs one round on the subgraph that `band` induces, and returns the tracked volumes. They are those of the
/// whole graph, because every boundary vertex is in the band.
fn anneal_band_copy(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    context: &RefinementContext,
    band: &Band,
    annealer: &mut VolumeAnnealer,
) -> Vec<f64> {
    let (vertices, positions) = (band.vertices(), band.positions());
    // `positions[u]` is the index of `u` in `vertices` plus 1, or 0 if `u` is outside the band. Volumes do
    // not depend on edge weights, so an arc gets the weight 1, or 0 to drop it.
    let subgraph = graph
        .extract_subgraph(vertices, |_, u, _| (positions[u].wrapping_sub(1), u32::from(positions[u] != 0)));
    let get_attributes = |index: usize| {
        let v = vertices[index] as usize;
        // Moving such a vertex would change the net of its neighbor outside the band, which is not stored.
        let has_neighbor_outside = subgraph.adjacency.degree(index) < graph.adjacency.degree(v);
        NetAttributes {
            size: get_vertex_size(context.vertex_sizes, v),
            is_frozen: !graph.is_free(v) || has_neighbor_outside,
        }
    };
    partition.update_region_labels(vertices, |labels, part_weights| {
        annealer.run_round(&subgraph, band.subproblem_ranges(), get_attributes, labels, part_weights)
    })
}

/// Returns whether `tracked_volumes`, which were updated move by move, equal the recomputed volumes.
fn are_volumes_correct(
    graph: &LevelGraph,
    partition: &PartitionedGraph,
    vertex_sizes: Option<&[f32]>,
    tracked_volumes: &[f64],
) -> bool {
    let tolerance = if vertex_sizes.is_some() { VOLUME_ERROR_TOLERANCE * graph.size() as f64 } else { 0.0 };
    let expected_volumes = compute_part_volumes(graph, partition, vertex_sizes);
    tracked_volumes
        .iter()
        .zip(expected_volumes)
        .all(|(tracked, expected)| (tracked - expected).abs() <= tolerance)
}
