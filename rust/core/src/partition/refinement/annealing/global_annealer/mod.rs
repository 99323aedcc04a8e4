//! Simulated annealing of the edge cut on all vertices, in place. A sweep costs O(n + m) at most.
//!
//! The energy is
//!
//! ```text
//! cut + migration_penalty · migrated_weight + Σ penalty_coefficient · violation² / 2
//! ```
//!
//! where the sum is the [balance penalty](super::balance_penalty), with capacities lowered by
//! [Lagrange multipliers](super::multipliers). A vertex `v` moves to its best other part if
//!
//! ```text
//! gain + temperature · noise_scale(v) · X > penalty_delta
//! ```
//!
//! `gain` is the decrease of the first two terms of the energy, `penalty_delta` is the increase of the third,
//! and `noise_scale(v)` is proportional to the weighted degree of `v`, with a limit for heavy edges. `X` is
//! approximately `−log₂` of a uniform random number, so this is the Metropolis criterion.
//!
//! Each [`task`] owns a range of vertices. A sweep consists of [`SUBROUND_COUNT`] sub-rounds, in each of
//! which every `SUBROUND_COUNT`-th vertex decides against frozen labels, so that few neighbors decide at
//! once. The moves are applied at the end of the sub-round.

mod task;

use task::{CompactLabel, GlobalAnnealingTask, SUBROUND_COUNT};

use super::balance_penalty::PartLoad;
use super::capacity::divide_evenly;
use super::multipliers::LagrangeMultipliers;
use super::scaling::{
    compute_noise_weight_limit, compute_part_weight_factors, compute_vertex_weight_factor, get_penalty_factor,
};
use crate::annealing::{CoolingSchedule, Quench};
use crate::graph::BatchPrefetcher;
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::migration::compute_migration_penalty;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::partition::refinement::context::RefinementContext;
use crate::runtime::parallel;
use crate::runtime::random::{ExponentialRng, Seed};

/// The work of a vertex in a sweep, in arcs.
const VERTEX_WORK: usize = 4;
/// The target work of a task per sweep is the larger of these two, since a task keeps a load for every part.
const TASK_WORK: usize = 200_000;
const TASK_WORK_PER_PART: usize = 256;
const MIN_TASK_COUNT: usize = 2;
const MAX_TASK_COUNT: usize = 256;

/// In the first sweep, the marginal penalty of a mean vertex equals the mean noise scale when a part is
/// overloaded by its mean weight divided by this value. So weak a penalty lets a dense core gather in one
/// part before other vertices are displaced from it.
const INITIAL_PENALTY_SCALE: f32 = 10.0;
/// The limit on the initial penalty coefficient, in mean noise scales per squared mean vertex weight.
const MAX_INITIAL_PENALTY_COEFFICIENT: f32 = 0.05;
/// Only the finest level is quenched. On a coarse level, the next level corrects the balance.
const FINEST_QUENCH_SWEEP_COUNT: usize = 2;
const QUENCH: Quench = Quench::Abrupt { penalty_growth_per_sweep: 3.0 };
/// The fraction of a part's overload that is added to its multiplier per sweep.
const MULTIPLIER_STEP_SIZE: f32 = 1.0;

/// A coarse level of an irregular graph has nearly as many edges as the input, and less to gain. Its sweeps
/// cost this fraction of those on the finest level, but number at most [`MAX_COARSE_SWEEP_FACTOR`] times as
/// many.
const COARSE_WORK_FRACTION: f64 = 0.2;
const MAX_COARSE_SWEEP_FACTOR: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct GlobalAnnealingConfig {
    /// The number of sweeps at a positive temperature on the finest level.
    pub sweep_count: usize,
    /// The temperature of the first sweep, relative to the noise scale of each vertex.
    pub initial_temperature: f32,
}

/// Lowers the cut of `partition`. The part weights end close to their bounds, and closer on the finest level,
/// but may violate them.
pub fn anneal_globally(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    context: &RefinementContext,
    config: &GlobalAnnealingConfig,
) {
    let sweep_count = compute_sweep_count(graph, context, config);
    if sweep_count == 0 {
        return;
    }
    let constraints = context.constraints;
    let mut tasks = create_tasks(graph, partition, constraints);
    let schedule = CoolingSchedule {
        // The additional sweep is at temperature 0.
        cooling_sweep_count: sweep_count + 1,
        initial_temperature: config.initial_temperature * context.temperature_factor,
        final_temperature: 0.0,
        initial_penalty_coefficient: compute_initial_penalty_coefficient(graph, constraints.k(), &tasks),
        quench_sweep_count: if context.is_finest { FINEST_QUENCH_SWEEP_COUNT } else { 0 },
        quench: QUENCH,
    };
    let run_sweeps = match constraints.k() {
        ..=0x100 => run_sweeps::<u8>,
        0x101..=0x1_0000 => run_sweeps::<u16>,
        _ => run_sweeps::<u32>,
    };
    let seed = context.derive_level_seed(graph);
    partition.update_all_labels(|labels, part_weights| {
        run_sweeps(graph, constraints, &schedule, &mut tasks, labels, part_weights, seed)
    });
}

fn compute_sweep_count(
    graph: &LevelGraph,
    context: &RefinementContext,
    config: &GlobalAnnealingConfig,
) -> usize {
    if context.is_finest {
        return config.sweep_count;
    }
    let factor = COARSE_WORK_FRACTION * context.finest_graph_size as f64 / graph.size() as f64;
    (config.sweep_count as f64 * factor.min(MAX_COARSE_SWEEP_FACTOR)).round() as usize
}

/// Creates a power of two of tasks with equal work, whose ranges tile the vertices in order.
fn create_tasks(
    graph: &LevelGraph,
    partition: &PartitionedGraph,
    constraints: &BalanceConstraints,
) -> Vec<GlobalAnnealingTask> {
    let total_work = graph.n() * VERTEX_WORK + graph.arc_count();
    let task_work = TASK_WORK.max(TASK_WORK_PER_PART * constraints.k());
    let task_count = (total_work / task_work).next_power_of_two().clamp(MIN_TASK_COUNT, MAX_TASK_COUNT);
    let migration_penalty = compute_migration_penalty(graph, || partition.compute_cut(graph) as f64);
    let noise_weight_limit = compute_noise_weight_limit(graph, partition);
    let prefetcher = BatchPrefetcher::new(graph, graph.n());
    parallel::map_items(graph.adjacency.split_evenly(task_count, VERTEX_WORK), |_, vertices| {
        GlobalAnnealingTask::new(
            graph,
            vertices,
            constraints,
            noise_weight_limit,
            migration_penalty,
            prefetcher.clone(),
        )
    })
}

/// A task sees only its share of a part's overload, so the coefficient is proportional to the task count.
fn compute_initial_penalty_coefficient(graph: &LevelGraph, k: usize, tasks: &[GlobalAnnealingTask]) -> f32 {
    let total_noise_scale: f32 = parallel::map_items(tasks, |_, task| task.sum_noise_scales()).iter().sum();
    let total_weight = graph.total_vertex_weight.max(1) as f32 * compute_vertex_weight_factor(graph);
    let scale = (INITIAL_PENALTY_SCALE * (k * tasks.len()) as f32)
        .min(MAX_INITIAL_PENALTY_COEFFICIENT * graph.n() as f32);
    get_penalty_factor(graph) * scale * total_noise_scale / total_weight / total_weight
}

/// Runs all sweeps of `schedule` on a copy of `labels` with the type `L`, and writes the result back.
fn run_sweeps<L: CompactLabel>(
    graph: &LevelGraph,
    constraints: &BalanceConstraints,
    schedule: &CoolingSchedule,
    tasks: &mut [GlobalAnnealingTask],
    labels: &mut [u32],
    part_weights: &mut [i64],
    seed: Seed,
) {
    let task_count = tasks.len();
    let tolerances = constraints.compute_weight_tolerances(graph);
    let weight_factors = compute_part_weight_factors(graph, constraints.k());
    let select_moves = if constraints.constraint_count == 1 && graph.constraints.previous_parts.is_none() {
        GlobalAnnealingTask::select_moves::<L, true>
    } else {
        GlobalAnnealingTask::select_moves::<L, false>
    };
    let mut compact_labels = parallel::tabulate(graph.n(), |v| L::from_label(labels[v]));
    let mut multipliers = LagrangeMultipliers::new(constraints);
    for sweep in 0..schedule.sweep_count() {
        let params = schedule.compute_sweep_params(sweep);
        multipliers.set_penalty_coefficient(params.penalty_coefficient);
        for subround in 0..SUBROUND_COUNT {
            let seed = seed.child(sweep * SUBROUND_COUNT + subround);
            // The streams below `task_count` belong to the tasks. The shift leaves 16 bits, which cannot
            // overflow.
            let rotation = (seed.hash(task_count) >> 48) as usize;
            parallel::map_items(&mut *tasks, |task_index, task| {
                task.set_loads((0..tolerances.len()).map(|index| {
                    let capacity = multipliers.compute_residual_capacity(part_weights, index);
                    let share =
                        divide_evenly(capacity, tolerances[index], task_count, rotation + task_index + index);
                    PartLoad::from_share(share, weight_factors[index])
                }));
                let rng = ExponentialRng::new(seed.child(task_index));
                select_moves(task, graph, &compact_labels, subround, params, rng);
            });
            let task_labels =
                parallel::split_slice(&mut compact_labels, tasks.iter().map(|task| task.vertex_count()));
            parallel::map_items(task_labels.zip(&*tasks), |_, (labels, task)| task.apply_moves(labels));
            tasks.iter().for_each(|task| task.apply_weight_deltas(part_weights));
            multipliers.update(part_weights, MULTIPLIER_STEP_SIZE / SUBROUND_COUNT as f32);
        }
    }
    parallel::update_each(labels, |v, label| *label = compact_labels[v].into());
}
