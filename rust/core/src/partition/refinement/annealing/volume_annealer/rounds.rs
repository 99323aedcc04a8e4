//! Runs the sweeps of the volume annealer, in one or more rounds that share a cooling schedule.
//!
//! A round builds the pin counts and the tasks for one region and runs consecutive sweeps on it. The last
//! round ends with the quench: extra sweeps that lower the temperature to 0 and, in their second half, forbid
//! overloading moves.
//!
//! A sweep visits each vertex once and consists of sub-rounds. In each, the tasks move vertices in parallel,
//! against their shares of the residual capacities, and then the deferred updates of the shared nets are
//! applied. A net is shared if its center has a neighbor in another task. Tasks see stale counts and labels
//! in shared nets, so the number of sub-rounds grows with the fraction of the boundary whose nets are shared.

use std::ops::Range;

use super::config::VolumeAnnealingConfig;
use super::net::NetAttributes;
use super::pin_counts::{PinCountStorage, PinCountUpdate, PinCounts};
use super::smooth_max::SmoothMaxCost;
use super::task::{SubroundParams, VolumeAnnealingTask, VolumeEstimate};
use super::volumes::find_max_volume;
use crate::annealing::{CoolingSchedule, Quench, interpolate_geometric};
use crate::collections::{Buckets, KeyBlocks};
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::refinement::annealing::balance_penalty::PartLoad;
use crate::partition::refinement::annealing::capacity::{
    ShareInterval, divide_by_interval, draw_rounding_offset,
};
use crate::partition::refinement::annealing::multipliers::LagrangeMultipliers;
use crate::partition::refinement::annealing::scaling::{
    compute_part_weight_factors, compute_vertex_weight_factor,
};
use crate::partition::refinement::context::RefinementContext;
use crate::runtime::parallel;
use crate::runtime::random::{ExponentialRng, Seed};

/// The temperature at the end of the cooling phase, in mean vertex sizes.
const FINAL_TEMPERATURE: f32 = 0.1;
/// The steepness of the [`SmoothMaxCost`] rises over the cooling phase, so that it approaches the maximum.
const INITIAL_STEEPNESS: f32 = 12.0;
const FINAL_STEEPNESS: f32 = 64.0;
/// The quench has [`MIN_QUENCH_SWEEP_COUNT`] sweeps, plus this fraction of the cooling sweeps.
const QUENCH_SWEEP_FRACTION: f32 = 0.1;
const MIN_QUENCH_SWEEP_COUNT: usize = 3;
/// The final penalty coefficient is for weights that are measured in mean vertex weights.
const QUENCH: Quench = Quench::Gradual { final_penalty_coefficient: 3.0 };

/// The number of sub-rounds per sweep if the nets of all boundary vertices are shared.
const MAX_SUBROUND_COUNT: f64 = 8.0;
/// This value is added to a task's boundary size in each part, so that every task has a share of every part.
const BASE_BOUNDARY_SIZE: f64 = 0.01;

/// Nets are prefetched if they outnumber those that fit in the cache, and if the number of sub-rounds shows
/// that many neighbors have distant IDs.
const MAX_CACHED_NET_COUNT: usize = 30_000;
const MIN_SUBROUND_COUNT_FOR_PREFETCH: usize = 3;
/// The least number of deferred updates that justifies another task.
const MIN_UPDATES_PER_TASK: usize = 512;
/// The header of a net is prefetched this many updates ahead, and its entries, which the header locates,
/// half as many ahead.
const HEADER_PREFETCH_DISTANCE: usize = 12;
const ENTRY_PREFETCH_DISTANCE: usize = HEADER_PREFETCH_DISTANCE / 2;

/// The state that persists across the rounds of one annealing run.
pub struct VolumeAnnealer<'a> {
    constraints: &'a BalanceConstraints,
    config: &'a VolumeAnnealingConfig,
    schedule: CoolingSchedule,
    /// The index in `schedule` of the first sweep of the next round.
    next_sweep: usize,
    multipliers: LagrangeMultipliers<'a>,
    /// For each weight index (`part * constraint_count + constraint`), the width of the penalty-free interval
    /// below the maximum weight, and the factor that normalizes the weight.
    tolerances: Vec<i64>,
    part_weight_factors: Vec<f32>,
    vertex_weight_factor: f32,
    /// The factor that converts a penalty coefficient from mean vertex weights to normalized weights.
    penalty_unit: f32,
    migration_penalty: f32,
    seed: Seed,
}

/// The state of one round.
struct VolumeRound<'a> {
    graph: &'a LevelGraph<'a>,
    pin_counts: PinCounts<'a>,
    tasks: Vec<VolumeAnnealingTask>,
    subround_count: usize,
    part_weights: Vec<i64>,
    volumes: Vec<f64>,
}

impl<'a> VolumeAnnealer<'a> {
    /// `graph` is the whole level, even if the rounds run on subgraphs of it.
    pub fn new(
        graph: &LevelGraph,
        context: &RefinementContext<'a>,
        config: &'a VolumeAnnealingConfig,
        migration_penalty: f32,
    ) -> Self {
        let (constraints, cooling_sweep_count) = (context.constraints, config.total_sweep_count());
        let vertex_weight_factor = compute_vertex_weight_factor(graph);
        let mean_weight = graph.mean_vertex_weight() as f32 * vertex_weight_factor;
        Self {
            constraints,
            config,
            schedule: CoolingSchedule {
                cooling_sweep_count,
                initial_temperature: config.initial_temperature * context.temperature_factor,
                final_temperature: FINAL_TEMPERATURE,
                initial_penalty_coefficient: config.initial_penalty_coefficient,
                quench_sweep_count: (QUENCH_SWEEP_FRACTION * cooling_sweep_count as f32) as usize
                    + MIN_QUENCH_SWEEP_COUNT,
                quench: QUENCH,
            },
            next_sweep: 0,
            multipliers: LagrangeMultipliers::new(constraints),
            tolerances: constraints.compute_weight_tolerances(graph),
            part_weight_factors: compute_part_weight_factors(graph, constraints.k()),
            vertex_weight_factor,
            penalty_unit: 1.0 / (mean_weight * mean_weight),
            migration_penalty,
            seed: context.seed,
        }
    }

    /// Runs the next round on `graph`, with one task for each of `task_ranges`. Updates `labels` and
    /// `part_weights`, and returns the volumes.
    ///
    /// The last round includes the quench. Its result is the state after the quench sweep with the least
    /// balance violation and, among those, the least maximum volume. The result of any other round is the
    /// state after its last sweep.
    pub fn run_round(
        &mut self,
        graph: &LevelGraph,
        task_ranges: &[Range<usize>],
        get_attributes: impl Fn(usize) -> NetAttributes + Sync,
        labels: &mut [u32],
        part_weights: &mut [i64],
    ) -> Vec<f64> {
        let k = self.constraints.k();
        let mut storage = PinCountStorage::new(graph, labels, k, task_ranges, get_attributes);
        let pin_counts = storage.as_pin_counts();
        let (tasks, subround_count) = create_tasks(pin_counts, task_ranges, k);
        let volumes = pin_counts.compute_volumes(k);
        let mut round = VolumeRound {
            graph,
            pin_counts,
            tasks,
            subround_count,
            part_weights: part_weights.to_vec(),
            volumes,
        };
        let mut sweeps = self.next_sweep..self.next_sweep + self.config.sweep_count;
        if sweeps.end == self.schedule.cooling_sweep_count {
            sweeps.end = self.schedule.sweep_count();
        }
        self.next_sweep = sweeps.end;
        let (mut best_cost, mut best_volumes) = (None, Vec::new());
        for sweep in sweeps.clone() {
            self.run_sweep(&mut round, sweep);
            let is_candidate = self.schedule.is_quench_sweep(sweep) || sweep + 1 == sweeps.end;
            let cost = (
                self.constraints.compute_total_violation(&round.part_weights),
                find_max_volume(&round.volumes),
            );
            if is_candidate && best_cost.is_none_or(|best_cost| cost <= best_cost) {
                parallel::update_each(labels, |v, label| *label = pin_counts.get_net(v).label());
                part_weights.copy_from_slice(&round.part_weights);
                best_volumes.clone_from(&round.volumes);
                best_cost = Some(cost);
            }
        }
        best_volumes
    }

    fn run_sweep(&mut self, round: &mut VolumeRound, sweep: usize) {
        let mut sweep_params = self.schedule.compute_sweep_params(sweep);
        sweep_params.penalty_coefficient *= self.penalty_unit;
        // The multipliers apply to whole parts, so they take the coefficient without the task count factor.
        self.multipliers.set_penalty_coefficient(sweep_params.penalty_coefficient);
        if self.config.scales_penalty_by_task_count {
            sweep_params.penalty_coefficient *= round.tasks.len() as f32;
        }
        let steepness =
            interpolate_geometric(INITIAL_STEEPNESS, FINAL_STEEPNESS, self.schedule.compute_progress(sweep));
        let subround_count = round.subround_count;
        for subround in 0..subround_count {
            let params = SubroundParams {
                sweep: sweep_params,
                cost: SmoothMaxCost::new(&round.volumes, steepness),
                weight_factor: self.vertex_weight_factor,
                migration_penalty: self.migration_penalty,
                // A move to a part that is not adjacent would disconnect that part.
                random_target_rate: if self.constraints.requires_connectivity {
                    0
                } else {
                    self.config.random_target_rate
                },
                prefetches_nets: subround_count >= MIN_SUBROUND_COUNT_FOR_PREFETCH
                    && round.pin_counts.net_count() > MAX_CACHED_NET_COUNT,
                subround,
                subround_count,
            };
            self.run_subround(round, params, self.seed.child(sweep).child(subround));
            self.multipliers
                .update(&round.part_weights, self.config.multiplier_step_size / subround_count as f32);
        }
    }

    fn run_subround(&self, round: &mut VolumeRound, params: SubroundParams, seed: Seed) {
        let VolumeRound { graph, pin_counts, tasks, part_weights, volumes, .. } = round;
        let (task_count, constraint_count) = (tasks.len(), self.constraints.constraint_count);
        let run_task = if constraint_count == 1 {
            VolumeAnnealingTask::run_subround::<true>
        } else {
            VolumeAnnealingTask::run_subround::<false>
        };
        parallel::map_items(&mut *tasks, |task_index, task| {
            task.penalty.loads.clear();
            task.volume_estimates.clear();
            for (part, &interval) in task.share_intervals.iter().enumerate() {
                for index in part * constraint_count..(part + 1) * constraint_count {
                    let capacity = self.multipliers.compute_residual_capacity(part_weights, index);
                    let share = divide_by_interval(
                        capacity,
                        self.tolerances[index],
                        interval,
                        draw_rounding_offset(seed, index),
                    );
                    task.penalty.loads.push(PartLoad::from_share(share, self.part_weight_factors[index]));
                }
                // The limit keeps a task with a tiny share of the part from overestimating the total change.
                let extrapolation_factor = (1.0 / interval.width()).min(task_count as f32);
                task.volume_estimates
                    .push(VolumeEstimate { volume: volumes[part] as f32, extrapolation_factor });
            }
            run_task(task, graph, *pin_counts, params, ExponentialRng::new(seed.child(task_index)));
        });
        for task in &*tasks {
            part_weights.iter_mut().zip(&task.weight_deltas).for_each(|(weight, delta)| *weight += delta);
            volumes.iter_mut().zip(&task.volume_deltas).for_each(|(volume, delta)| *volume += delta);
        }
        apply_deferred_updates(*pin_counts, tasks, volumes);
    }
}

/// Creates a task for each range, with shares in proportion to its boundary vertices in each part. Also
/// returns the number of sub-rounds per sweep.
fn create_tasks(
    pin_counts: PinCounts,
    task_ranges: &[Range<usize>],
    k: usize,
) -> (Vec<VolumeAnnealingTask>, usize) {
    // At first, the interval of a task in a part is `0..boundary size`.
    let tasks_and_counts = parallel::map_items(task_ranges, |_, range| {
        let mut intervals = vec![ShareInterval { start: 0.0, end: BASE_BOUNDARY_SIZE }; k];
        let mut shared_net_count = 0;
        for net in
            range.clone().filter(|&v| pin_counts.adjacent_part_count(v) > 0).map(|v| pin_counts.get_net(v))
        {
            intervals[net.label() as usize].end += 1.0;
            shared_net_count += usize::from(net.is_shared());
        }
        (VolumeAnnealingTask::new(range.clone(), intervals), shared_net_count)
    });
    let (mut tasks, shared_net_counts): (Vec<_>, Vec<_>) = tasks_and_counts.into_iter().unzip();
    let mut total_boundary_size = 0.0;
    for part in 0..k {
        let boundary_size: f64 = tasks.iter().map(|task| task.share_intervals[part].end).sum();
        total_boundary_size += boundary_size;
        let mut prefix_sum = 0.0;
        for interval in tasks.iter_mut().map(|task| &mut task.share_intervals[part]) {
            interval.start = prefix_sum / boundary_size;
            prefix_sum += interval.end;
            interval.end = prefix_sum / boundary_size;
        }
    }
    let shared_net_count: usize = shared_net_counts.iter().sum();
    let subround_count =
        (MAX_SUBROUND_COUNT * shared_net_count as f64 / total_boundary_size).round() as usize;
    (tasks, subround_count.max(1))
}

/// Applies the deferred updates of `tasks`, and adds their effects to `volumes`. The updates are grouped
/// into blocks of nets, which run in parallel. Each net receives its updates in the order of the tasks.
fn apply_deferred_updates(pin_counts: PinCounts, tasks: &[VolumeAnnealingTask], volumes: &mut [f64]) {
    let mut updates = Vec::new();
    parallel::extend(&mut updates, tasks.iter().map(|task| task.deferred_updates.iter().copied()));
    if updates.is_empty() {
        return;
    }
    let blocks =
        KeyBlocks::new(pin_counts.net_count(), tasks.len().min(updates.len() / MIN_UPDATES_PER_TASK));
    let updates_by_block = Buckets::new(
        updates.len(),
        blocks.block_count(),
        |index| blocks.block_of(updates[index].net()),
        |index| updates[index].to_words(),
    );
    let deltas_by_block = parallel::map(blocks.block_count(), |block| {
        let (mut deltas, updates) = (vec![0.0; volumes.len()], updates_by_block.get(block));
        for (index, &words) in updates.iter().enumerate() {
            if let Some(&[near, .., far]) =
                updates.get(index + ENTRY_PREFETCH_DISTANCE..index + HEADER_PREFETCH_DISTANCE + 1)
            {
                let (near, far) = (PinCountUpdate::from_words(near), PinCountUpdate::from_words(far));
                pin_counts.prefetch_header(far.net() as usize);
                pin_counts.prefetch_entry(near.net() as usize, near.source);
                pin_counts.prefetch_entry(near.net() as usize, near.target);
            }
            let add_volume = |part: u32, delta: f32| deltas[part as usize] += f64::from(delta);
            pin_counts.apply_update(PinCountUpdate::from_words(words), add_volume);
        }
        deltas
    });
    for deltas in deltas_by_block {
        volumes.iter_mut().zip(deltas).for_each(|(volume, delta)| *volume += delta);
    }
}
