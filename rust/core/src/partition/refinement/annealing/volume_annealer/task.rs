//! Moves the vertices of one range in a sub-round.
//!
//! A proposal is first tested against an upper bound on its gain, which reads only the headers of the
//! neighbors' nets, and then evaluated from the pin counts. An accepted move immediately updates the nets
//! that only this task reads, and defers the updates of shared nets to the end of the sub-round. Until then,
//! even this task reads the old counts and labels from the shared nets.

use std::ops::Range;

use super::net::MAX_K_FOR_EXACT_MASKS;
use super::pin_counts::{PinCountUpdate, PinCounts, count_adjacent_parts_after_move};
use super::smooth_max::SmoothMaxCost;
use crate::annealing::SweepParams;
use crate::multilevel::LevelGraph;
use crate::partition::refinement::annealing::balance_penalty::BalancePenalty;
use crate::partition::refinement::annealing::capacity::ShareInterval;
use crate::partition::refinement::annealing::scaling::get_normalized_weights;
use crate::runtime::check_interrupt;
use crate::runtime::random::ExponentialRng;

/// The most neighbors of one vertex whose nets are prefetched.
const MAX_PREFETCHED_NEIGHBORS: usize = 32;
/// 2³² divided by the golden ratio. Multiplying by it derives a second random number from the first.
const GOLDEN_RATIO_MULTIPLIER: u32 = 0x9e37_79b9;

/// The parameters of one sub-round, which are the same for all tasks.
#[derive(Clone, Copy)]
pub struct SubroundParams {
    pub sweep: SweepParams,
    pub cost: SmoothMaxCost,
    /// The factor that normalizes a vertex weight.
    pub weight_factor: f32,
    /// The cost per unit of weight that is outside its previous part.
    pub migration_penalty: f32,
    /// The number of proposals in 256 whose target need not be adjacent.
    pub random_target_rate: u32,
    pub prefetches_nets: bool,
    /// The vertex at offset `i` of a range is visited if `i % subround_count == subround`.
    pub subround: usize,
    pub subround_count: usize,
}

/// One task's estimate of the volume of a part during a sub-round.
#[derive(Clone, Copy)]
pub struct VolumeEstimate {
    /// The volume at the start of the sub-round, plus `extrapolation_factor` times the changes that this task
    /// has predicted for its accepted moves.
    pub volume: f32,
    /// The estimated ratio of the volume change by all tasks to that by this task. The tasks see the same
    /// marginal costs, so without this factor each would make the whole correction and they would overshoot.
    pub extrapolation_factor: f32,
}

/// A move that has passed the test against the upper bound on its gain.
#[derive(Clone, Copy)]
struct ScreenedMove {
    v: usize,
    source: u32,
    target: u32,
    /// The number of other parts adjacent to `v` after the move.
    new_adjacent_part_count: u32,
    /// The noise, scaled by the marginal cost, minus the changes in the balance and migration penalties. The
    /// volume cost must increase by less than this.
    max_cost_increase: f32,
}

/// The state of one range of vertices. The alignment prevents false sharing between tasks.
#[repr(align(128))]
#[derive(Default)]
pub struct VolumeAnnealingTask {
    vertices: Range<usize>,
    /// For each part, an interval whose width is the fraction of the part's boundary vertices that were in
    /// `vertices` at the start of the round.
    pub share_intervals: Vec<ShareInterval>,
    /// The loads and the volume estimates are set before each sub-round.
    pub penalty: BalancePenalty,
    pub volume_estimates: Vec<VolumeEstimate>,
    /// For each part, the marginal cost at its estimated volume.
    marginal_costs: Vec<f32>,
    /// The results of the last sub-round. `volume_deltas` lacks the effects of the deferred updates.
    pub deferred_updates: Vec<PinCountUpdate>,
    pub weight_deltas: Vec<i64>,
    pub volume_deltas: Vec<f64>,
    /// The effect of the current proposal on each volume, which is all zero between proposals.
    proposal_deltas: Vec<f32>,
    /// A superset of the parts with a nonzero entry in `proposal_deltas`.
    affected_parts: Vec<u32>,
}

impl VolumeAnnealingTask {
    pub fn new(vertices: Range<usize>, share_intervals: Vec<ShareInterval>) -> Self {
        Self { vertices, share_intervals, ..Self::default() }
    }

    /// Lets each movable boundary vertex of the sub-round propose one move.
    pub fn run_subround<const SINGLE_CONSTRAINT: bool>(
        &mut self,
        graph: &LevelGraph,
        pin_counts: PinCounts,
        params: SubroundParams,
        mut rng: ExponentialRng,
    ) {
        check_interrupt();
        self.begin_subround(graph.constraint_count(), &params);
        let sweep = params.sweep;
        for v in self.vertices.clone().skip(params.subround).step_by(params.subround_count) {
            let next = v + params.subround_count;
            if params.prefetches_nets && next < self.vertices.end && pin_counts.adjacent_part_count(next) > 0
            {
                let neighbors = graph.adjacency.neighbors(next).iter().take(MAX_PREFETCHED_NEIGHBORS);
                neighbors.for_each(|&u| pin_counts.prefetch_header(u as usize));
            }
            let (net, adjacent_part_count) = (pin_counts.get_net(v), pin_counts.adjacent_part_count(v));
            if adjacent_part_count == 0 || net.is_frozen() {
                continue;
            }
            let (source, weight) = (net.label(), graph.vertex_weight(v) as f32 * params.weight_factor);
            let (noise, neighbors) = (rng.sample() * sweep.temperature, graph.adjacency.neighbors(v));
            let target = self.propose_target(
                pin_counts,
                neighbors,
                source,
                rng.tie_break_bits(),
                params.random_target_rate,
            );
            let weights = get_normalized_weights::<SINGLE_CONSTRAINT>(graph, v, &weight);
            let Some(mut penalty_delta) = self.penalty.compute_penalty_delta(source, target, weights, sweep)
            else {
                continue;
            };
            if let Some(previous_parts) = &graph.constraints.previous_parts {
                let sign = i64::from(previous_parts[v] == source) - i64::from(previous_parts[v] == target);
                penalty_delta += params.migration_penalty * (graph.vertex_weight(v) * sign) as f32;
            }
            let marginal_costs = &self.marginal_costs[..];
            let (source_cost, target_cost) =
                (marginal_costs[source as usize], marginal_costs[target as usize]);
            let new_adjacent_part_count = count_adjacent_parts_after_move(
                adjacent_part_count,
                net.get_pin_count(source),
                net.get_pin_count(target),
            );
            let max_cost_increase = noise * source_cost.max(target_cost) - penalty_delta;
            // The cost is convex, so the gain at the current marginal costs is an upper bound.
            let bound_neighbor_gain = |&u: &u32| {
                let net = pin_counts.get_net(u as usize);
                net.size()
                    * marginal_costs[net.label() as usize]
                    * net.compute_gain_upper_bound(source, target) as f32
            };
            let own_gain = net.size()
                * (source_cost * adjacent_part_count as f32 - target_cost * new_adjacent_part_count as f32);
            if max_cost_increase + own_gain + neighbors.iter().map(bound_neighbor_gain).sum::<f32>() > 0.0 {
                let proposal = ScreenedMove { v, source, target, new_adjacent_part_count, max_cost_increase };
                if self.try_apply_move(graph, pin_counts, proposal, params.cost) {
                    self.penalty.apply_move(source, target, weights, sweep);
                }
            }
        }
    }

    /// Clears the results of the last sub-round, and computes the marginal penalties and costs.
    fn begin_subround(&mut self, constraint_count: usize, params: &SubroundParams) {
        let k = self.volume_estimates.len();
        self.deferred_updates.clear();
        self.proposal_deltas.resize(k, 0.0);
        self.weight_deltas.clear();
        self.weight_deltas.resize(k * constraint_count, 0);
        self.volume_deltas.clear();
        self.volume_deltas.resize(k, 0.0);
        self.penalty.begin_sweep(params.sweep, constraint_count);
        self.marginal_costs.clear();
        let volumes = self.volume_estimates.iter().map(|estimate| estimate.volume);
        self.marginal_costs.extend(volumes.map(|volume| params.cost.compute_marginal_cost(volume)));
    }

    /// Returns the part of the first neighbor outside `source`, searching cyclically from a random neighbor.
    /// Returns `source` if there is none, which stale labels can cause. With probability `random_target_rate
    /// / 256`, returns instead the one of two random parts with the lower marginal cost, which may also be
    /// `source`.
    #[inline(always)]
    fn propose_target(
        &self,
        pin_counts: PinCounts,
        neighbors: &[u32],
        source: u32,
        random_bits: u32,
        random_target_rate: u32,
    ) -> u32 {
        // The high bits select an index, and the low byte selects the kind of proposal.
        let to_index = |bits: u32, len: usize| ((u64::from(bits) * len as u64) >> u32::BITS) as usize;
        if random_bits & 0xff < random_target_rate {
            let costs = &self.marginal_costs;
            let first = to_index(random_bits, costs.len());
            let second = to_index(random_bits.wrapping_mul(GOLDEN_RATIO_MULTIPLIER), costs.len());
            return (if costs[first] < costs[second] { first } else { second }) as u32;
        }
        let (before, after) = neighbors.split_at(to_index(random_bits, neighbors.len()));
        let mut parts = after.iter().chain(before).map(|&u| pin_counts.get_net(u as usize).label());
        parts.find(|&part| part != source).unwrap_or(source)
    }

    /// Evaluates `proposal` from the pin counts, and applies it if it is accepted. Returns whether it was, in
    /// which case the caller must update `penalty`. This function is not inlined, so that the loop that
    /// rejects most proposals stays small.
    #[inline(never)]
    fn try_apply_move(
        &mut self,
        graph: &LevelGraph,
        pin_counts: PinCounts,
        proposal: ScreenedMove,
        cost: SmoothMaxCost,
    ) -> bool {
        self.compute_proposal_deltas(graph, pin_counts, proposal);
        let Self { proposal_deltas, affected_parts, volume_estimates, marginal_costs, .. } = self;
        // The trapezoidal rule integrates the marginal cost over the extrapolated change in each volume. The
        // move is charged only for its own `delta`.
        let compute_doubled_increase = |&part: &u32| {
            let (delta, estimate) = (proposal_deltas[part as usize], volume_estimates[part as usize]);
            let new_volume = estimate.volume + estimate.extrapolation_factor * delta;
            delta * (cost.compute_marginal_cost(new_volume) + marginal_costs[part as usize])
        };
        let cost_increase = 0.5 * affected_parts.iter().map(compute_doubled_increase).sum::<f32>();
        let is_accepted = cost_increase < proposal.max_cost_increase;
        for part in affected_parts.iter().map(|&part| part as usize) {
            let (delta, estimate) = (std::mem::take(&mut proposal_deltas[part]), &mut volume_estimates[part]);
            if is_accepted {
                estimate.volume += estimate.extrapolation_factor * delta;
                marginal_costs[part] = cost.compute_marginal_cost(estimate.volume);
            }
        }
        if is_accepted {
            self.record_move(graph, pin_counts, proposal);
        }
        is_accepted
    }

    /// Fills `proposal_deltas` and `affected_parts`.
    #[inline(always)]
    fn compute_proposal_deltas(&mut self, graph: &LevelGraph, pin_counts: PinCounts, proposal: ScreenedMove) {
        let ScreenedMove { v, source, target, new_adjacent_part_count, .. } = proposal;
        let Self { proposal_deltas: deltas, affected_parts, .. } = self;
        let (size, has_exact_masks) = (pin_counts.get_net(v).size(), deltas.len() <= MAX_K_FOR_EXACT_MASKS);
        deltas[source as usize] -= size * pin_counts.adjacent_part_count(v) as f32;
        deltas[target as usize] += size * new_adjacent_part_count as f32;
        affected_parts.clear();
        affected_parts.extend([source, target]);
        for &u in graph.adjacency.neighbors(v) {
            let net = pin_counts.get_net(u as usize);
            let (part, gain) = (net.label(), net.compute_connectivity_gain(source, target, has_exact_masks));
            if (gain != 0) & (deltas[part as usize] == 0.0) & (part != source) & (part != target) {
                affected_parts.push(part);
            }
            deltas[part as usize] -= net.size() * gain as f32;
        }
        // A third part is listed again if its delta has returned to 0, which takes at least four entries.
        if affected_parts.len() > 3 {
            affected_parts.sort_unstable();
            affected_parts.dedup();
        }
    }

    /// Records the weight change of an accepted proposal, and applies or defers the updates of its nets.
    #[inline(always)]
    fn record_move(&mut self, graph: &LevelGraph, pin_counts: PinCounts, proposal: ScreenedMove) {
        let ScreenedMove { v, source, target, .. } = proposal;
        graph.move_vertex_weights(v, &mut self.weight_deltas, [source, target]);
        let mut submit_update = |update: PinCountUpdate| {
            if pin_counts.get_net(update.net() as usize).is_shared() {
                self.deferred_updates.push(update);
            } else {
                pin_counts.apply_update(update, |part, delta| {
                    self.volume_deltas[part as usize] += f64::from(delta)
                });
            }
        };
        submit_update(PinCountUpdate::for_center(v as u32, source, target));
        for &u in graph.adjacency.neighbors(v) {
            submit_update(PinCountUpdate::for_neighbor(u, source, target));
        }
    }
}
