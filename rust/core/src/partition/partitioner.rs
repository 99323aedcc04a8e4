//! Drives one call: it quantizes the graph, runs the solver for the objective, and checks the result against
//! the caller's constraints.
//!
//! The first result comes from one run, with restarts if it is infeasible. With initial labels,
//! repartitioning competes with partitioning from scratch. Any budget is then spent on an evolutionary
//! search. With a budget, the first result uses the fast preset, and the requested preset applies only to the
//! search.

use std::time::Instant;

use super::constraints::specification::InputConstraints;
use super::diagnostics::{make_balance_error, make_separation_error};
use super::instance::PartitionInstance;
use super::migration;
use super::multilevel_partitioner::MultilevelPartitioner;
use super::options::{PartitionObjective, PartitionOptions};
use super::partitioned_graph::{PartitionedGraph, compute_part_sizes};
use super::presets::create_cut_config;
use super::quantization::{
    compute_input_cut, get_total_edge_weight, normalize_vertex_sizes, quantize_graph, solve_with_rescaling,
};
use super::refinement::connectivity::{are_parts_connected, connect_fixed_vertices};
use super::volume_partitioner::VolumePartitioner;
use crate::evolution::AnytimeSearch;
use crate::measures::{self, Labels};
use crate::options::{Budget, Preset, Solution};
use crate::runtime::random::Seed;
use crate::{Error, Result};

/// If feasibility depends on the seed, up to `RESTART_WORK_BUDGET / (n + arc_count)` attempts are made,
/// clamped to `MIN_ATTEMPTS..=MAX_ATTEMPTS`.
const RESTART_WORK_BUDGET: usize = 1 << 20;
/// Even the largest graph gets one restart.
const MIN_ATTEMPTS: usize = 2;
/// This bounds the time that a small infeasible instance takes to fail.
const MAX_ATTEMPTS: usize = 12;
/// Attempt `i > 0` uses the stream `RESTART_STREAM_OFFSET + i`, which is above the streams of the first
/// attempt.
const RESTART_STREAM_OFFSET: usize = 100;
/// The seed of the paths between fixed vertices when the initial labels are the only feasible result.
const FALLBACK_SEED: u64 = 0;

/// The arguments of one call.
#[derive(Clone, Copy)]
pub struct Partitioner<'a> {
    pub input: &'a InputConstraints<'a>,
    pub options: &'a PartitionOptions<'a>,
}

/// Labels that satisfy the constraints, and the instance on which a search continues from them.
pub struct FeasibleResult<'a> {
    pub labels: Vec<u32>,
    instance: PartitionInstance<'a>,
}

impl<'a> Partitioner<'a> {
    /// Solves the call that began at `start`. While it spends a budget, it calls `observe` with each best
    /// solution so far.
    pub fn run(self, start: Instant, observe: impl FnMut(&Solution)) -> Result<Solution> {
        let result = match self.options.initial {
            Some(initial) => self.repartition(initial)?,
            None => self.solve_with_restarts(None, self.options.search.first_run_preset())?,
        };
        match self.options.search.budget {
            Some(budget) => self.search_within_budget(result, budget, start, observe),
            None => Ok(Solution { labels: result.labels, step_count: 0 }),
        }
    }

    /// Returns whether a run can fail on constraints that a run with another seed satisfies.
    pub fn needs_restarts(self) -> bool {
        let balance = &self.input.balance;
        balance.requires_connectivity || balance.has_min_weights() || balance.constraint_count > 1
    }

    /// Runs `preset` once. If that is infeasible and [`Self::needs_restarts`], it runs [`Preset::Fast`] with
    /// other seeds. If all attempts fail, the error is that of the one that needs the lowest imbalances.
    pub fn solve_with_restarts(
        self,
        previous_parts: Option<&'a [u32]>,
        preset: Preset,
    ) -> Result<FeasibleResult<'a>> {
        let graph_size = self.input.graph.n() + self.input.graph.adjacency().targets.len();
        let attempt_count = if self.needs_restarts() {
            (RESTART_WORK_BUDGET / graph_size).clamp(MIN_ATTEMPTS, MAX_ATTEMPTS)
        } else {
            1
        };
        let seed = Seed::new(self.options.search.seed);
        let mut best = self.solve_once(previous_parts, preset, seed);
        for attempt in 1..attempt_count {
            let Some(best_imbalance) = sum_required_imbalances(&best) else { break };
            let result =
                self.solve_once(previous_parts, Preset::Fast, seed.child(RESTART_STREAM_OFFSET + attempt));
            if sum_required_imbalances(&result).is_none_or(|imbalance| imbalance < best_imbalance) {
                best = result;
            }
        }
        best
    }

    /// Improves `initial`, or partitions from scratch if that is better even with its migration cost. Returns
    /// `initial` itself if it is feasible and its objective is no higher than that of the result.
    fn repartition(self, initial: &'a [u32]) -> Result<FeasibleResult<'a>> {
        let compute_cost = |result: &Result<FeasibleResult>| match result {
            Ok(FeasibleResult { labels, instance }) => Ok(self.compute_objective(labels)?
                * migration::compute_migration_cost_factor(instance.full_graph(), Some(initial), labels)),
            Err(Error::Infeasible { .. }) => Ok(f64::INFINITY),
            Err(error) => Err(Error::Internal(error.to_string())),
        };
        let preset = self.options.search.first_run_preset();
        let mut best = self.solve_with_restarts(Some(initial), preset);
        // A fast run decides whether partitioning from scratch is worth a run of `preset`.
        let from_scratch = self.solve_with_restarts(None, Preset::Fast);
        if compute_cost(&from_scratch)? < compute_cost(&best)? || best.is_err() {
            best = from_scratch;
            if preset != Preset::Fast {
                let with_preset = self.solve_with_restarts(None, preset);
                if compute_cost(&with_preset)? <= compute_cost(&best)? {
                    best = with_preset;
                }
            }
        }
        if !self.is_feasible(initial) {
            return best;
        }
        let instance = match best {
            Ok(result) if self.compute_objective(initial)? <= self.compute_objective(&result.labels)? => {
                result.instance
            }
            Ok(result) => return Ok(result),
            Err(_) => self.build_instance(
                get_total_edge_weight(self.input.graph),
                Some(initial),
                Seed::new(FALLBACK_SEED),
            )?,
        };
        Ok(FeasibleResult { labels: initial.to_vec(), instance })
    }

    fn solve_once(
        self,
        previous_parts: Option<&'a [u32]>,
        preset: Preset,
        seed: Seed,
    ) -> Result<FeasibleResult<'a>> {
        let constraints = &self.input.balance;
        // With a budget, the search reports the progress.
        let reports_progress = self.options.search.budget.is_none();
        let solve_at_scale = |reference_weight| {
            let instance = self.build_instance(reference_weight, previous_parts, seed)?;
            let graph = instance.reduced_graph();
            let partition = match self.options.objective {
                PartitionObjective::Cut => {
                    let config = create_cut_config(preset, graph, constraints);
                    MultilevelPartitioner::new(graph, constraints, &config, reports_progress).solve(seed)
                }
                PartitionObjective::Volume => {
                    let sizes = normalize_vertex_sizes(self.input.graph, &instance);
                    VolumePartitioner::new(&instance, sizes.as_deref(), constraints, preset)
                        .solve(reports_progress, seed)
                }
            };
            Ok(FeasibleResult { labels: self.finalize_partition(&instance, partition)?, instance })
        };
        match self.options.objective {
            PartitionObjective::Cut => {
                solve_with_rescaling(self.input.graph, solve_at_scale, |result| &result.labels)
            }
            PartitionObjective::Volume => solve_at_scale(get_total_edge_weight(self.input.graph)),
        }
    }

    /// Runs the evolutionary search, which replaces `first_result` only by feasible labels with a lower
    /// objective.
    fn search_within_budget(
        self,
        first_result: FeasibleResult,
        budget: Budget,
        start: Instant,
        observe: impl FnMut(&Solution),
    ) -> Result<Solution> {
        let FeasibleResult { labels, instance } = first_result;
        let mut best_objective = self.compute_objective(&labels)?;
        if best_objective == 0.0 {
            return Ok(Solution { labels, step_count: 0 });
        }
        let accept_if_better = |partition: &PartitionedGraph| {
            let labels = self.finalize_partition(&instance, partition.clone()).ok()?;
            best_objective =
                self.compute_objective(&labels).ok().filter(|&objective| objective < best_objective)?;
            Some(labels)
        };
        let (graph, constraints) = (instance.reduced_graph(), &self.input.balance);
        let (preset, seed, graph_size) =
            (self.options.search.preset, Seed::new(self.options.search.seed), graph.size());
        Ok(match self.options.objective {
            PartitionObjective::Cut => {
                let config = create_cut_config(preset, graph, constraints);
                let solver = MultilevelPartitioner::new(graph, constraints, &config, false);
                let search = AnytimeSearch { operators: &solver, graph_size, budget, start, seed };
                search.run(labels, || solver.solve(seed), accept_if_better, observe)
            }
            PartitionObjective::Volume => {
                let sizes = normalize_vertex_sizes(self.input.graph, &instance);
                let solver = VolumePartitioner::new(&instance, sizes.as_deref(), constraints, preset);
                let search = AnytimeSearch { operators: &solver, graph_size, budget, start, seed };
                search.run(labels, || solver.solve(false, seed), accept_if_better, observe)
            }
        })
    }

    /// Quantizes the weights to integers, with an edge weight scale derived from `reference_weight`, and
    /// removes isolated vertices where the constraints allow it. If the parts must be connected, it also
    /// fixes paths between the fixed vertices.
    fn build_instance(
        self,
        reference_weight: f64,
        previous_parts: Option<&'a [u32]>,
        seed: Seed,
    ) -> Result<PartitionInstance<'a>> {
        // The communication volume does not depend on the edge weights.
        let uses_edge_weights = self.options.objective == PartitionObjective::Cut;
        let mut graph = quantize_graph(self.input, uses_edge_weights.then_some(reference_weight));
        graph.constraints.previous_parts = previous_parts.map(Into::into);
        if let Some(fixed_parts) = self.input.fixed_parts.as_ref().filter(|_| self.options.connected) {
            let connected_parts = connect_fixed_vertices(&graph, fixed_parts, seed)
                .map_err(|[u, v]| make_separation_error(self.input, fixed_parts[u as usize], [u, v]))?;
            graph.constraints.fixed_parts = Some(connected_parts.into());
        }
        Ok(PartitionInstance::new(graph, &self.input.balance))
    }

    /// Converts a partition of the reduced graph to labels of the input: it inserts the isolated vertices and
    /// tries to repair balance violations and empty parts. Returns an error if the result is still
    /// infeasible.
    fn finalize_partition(
        self,
        instance: &PartitionInstance,
        partition: PartitionedGraph,
    ) -> Result<Vec<u32>> {
        let (graph, constraints) = (instance.full_graph(), &self.input.balance);
        let partition = instance.complete_partition(partition, self.input.fixed_parts.as_deref());
        let satisfies_scaled_bounds = constraints.are_satisfied_by(partition.part_weights());
        let mut labels = partition.into_labels();
        // A part can stay empty only if all free vertices are needed to connect fixed ones.
        if graph.constraints.fixed_parts.is_some() && self.has_empty_part(&labels) {
            let message = format!(
                "no feasible partition found for k={}: connecting the fixed vertices leaves a part empty",
                constraints.k()
            );
            return Err(Error::infeasible(message, labels));
        }
        // Rounded weights can violate their bounds although the exact weights do not.
        if !satisfies_scaled_bounds && !self.input.is_balanced(&labels) {
            return Err(make_balance_error(self.input, labels));
        }
        // The part indices of a partition from scratch are unrelated to the initial ones.
        if let Some(initial) = self.options.initial.filter(|_| graph.constraints.previous_parts.is_none()) {
            migration::renumber_parts(graph, constraints, initial, &mut labels);
        }
        debug_assert!(self.is_feasible(&labels));
        Ok(labels)
    }

    fn has_empty_part(self, labels: &[u32]) -> bool {
        compute_part_sizes(labels, self.input.balance.k()).contains(&0)
    }

    /// Checks `labels` against all constraints of the call.
    fn is_feasible(self, labels: &[u32]) -> bool {
        self.input.keeps_fixed_vertices(labels)
            && !self.has_empty_part(labels)
            && self.input.is_balanced(labels)
            && (!self.options.connected || are_parts_connected(&quantize_graph(self.input, None), labels))
    }

    /// Computes the objective in the weights of the input.
    fn compute_objective(self, labels: &[u32]) -> Result<f64> {
        let graph = self.input.graph;
        match self.options.objective {
            PartitionObjective::Cut => compute_input_cut(graph, labels),
            PartitionObjective::Volume => {
                Ok(measures::compute_communication_volume(graph, Labels::new(graph, labels)?)?.max.to_f64())
            }
        }
    }
}

/// For an infeasible result, returns the sum of the imbalances that it needs, or infinity if no imbalance
/// would help.
fn sum_required_imbalances(result: &Result<FeasibleResult>) -> Option<f64> {
    let Err(Error::Infeasible { imbalance, .. }) = result else { return None };
    Some(imbalance.as_ref().map_or(f64::INFINITY, |imbalances| imbalances.iter().sum()))
}
