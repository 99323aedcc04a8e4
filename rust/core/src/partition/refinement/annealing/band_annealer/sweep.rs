//! The annealing sweeps over one [`LocalSubgraph`].
//!
//! A member's connections to its own part and to its target are updated whenever a neighbor moves. A member
//! that cannot move therefore costs O(1) per sweep, and its arcs are scanned only if a third part may have
//! become better than its target.

use std::hint::select_unpredictable;

use super::subgraph::{LocalArc, LocalSubgraph, LocalVertex, get_member_weights};
use crate::annealing::{CoolingSchedule, Quench, SweepParams};
use crate::partition::refinement::annealing::balance_penalty::select_max;
use crate::runtime::check_interrupt;
use crate::runtime::random::{ExponentialRng, Seed};

/// The penalty coefficient of the first sweep, in multiples of [`LocalSubgraph::penalty_unit`]. At an
/// overload of one mean vertex, another mean vertex has a marginal penalty of this fraction of the mean noise
/// scale.
const INITIAL_PENALTY_COEFFICIENT: f32 = 0.06;
const MAX_QUENCH_SWEEP_COUNT: usize = 6;
const QUENCH: Quench = Quench::Abrupt { penalty_growth_per_sweep: 2.0 };
/// The quench ends early when no part is overloaded and at most one in this many members has moved.
const CONVERGENCE_DIVISOR: usize = 200;

impl LocalSubgraph {
    /// Runs `cooling_sweep_count` cooling sweeps and then a quench.
    pub fn anneal(
        &mut self,
        cooling_sweep_count: usize,
        initial_temperature: f32,
        final_temperature: f32,
        seed: Seed,
    ) {
        let schedule = CoolingSchedule {
            cooling_sweep_count,
            initial_temperature,
            final_temperature,
            initial_penalty_coefficient: self.penalty_unit * INITIAL_PENALTY_COEFFICIENT,
            quench_sweep_count: MAX_QUENCH_SWEEP_COUNT,
            quench: QUENCH,
        };
        let run_sweep =
            if self.constraint_count == 1 { Self::run_sweep::<true> } else { Self::run_sweep::<false> };
        // The weights are moved out, so that a sweep can borrow them while it mutates the subgraph.
        let constraint_weights = std::mem::take(&mut self.constraint_weights);
        let mut rng = ExponentialRng::new(seed);
        for sweep in 0..schedule.sweep_count() {
            check_interrupt();
            let params = schedule.compute_sweep_params(sweep);
            self.penalty.begin_sweep(params, self.constraint_count);
            let move_count = run_sweep(self, &constraint_weights, params, &mut rng);
            if schedule.is_quench_sweep(sweep)
                && move_count * CONVERGENCE_DIVISOR <= self.member_count
                && self.penalty.loads.iter().all(|load| load.overload <= 0.0)
            {
                break;
            }
        }
        self.constraint_weights = constraint_weights;
    }

    /// Visits every member once, and returns the number of moves.
    fn run_sweep<const SINGLE_CONSTRAINT: bool>(
        &mut self,
        constraint_weights: &[f32],
        params: SweepParams,
        shared_rng: &mut ExponentialRng,
    ) -> usize {
        // A local copy of the generator can stay in a register.
        let (mut move_count, mut rng, constraint_count) = (0, *shared_rng, self.constraint_count);
        for v in 0..self.member_count {
            let (member, weight) = (&self.vertices[v], self.vertices[v].weight);
            let weights =
                get_member_weights::<SINGLE_CONSTRAINT>(constraint_weights, constraint_count, v, &weight);
            let noise = rng.sample() * params.temperature * member.noise_scale;
            let required_rating =
                member.own_connection - self.penalty.estimate_penalty(member.part, weights) - noise;
            let target_rating =
                member.target_connection - self.penalty.estimate_penalty(member.target, weights);
            if select_max(target_rating, member.second_best_bound) <= required_rating {
                continue;
            }
            if member.second_best_bound > target_rating || member.target == member.part {
                self.update_target(v, weights);
            }
            let LocalVertex { part, target, own_connection, target_connection, .. } = self.vertices[v];
            if self.penalty.try_apply_move(
                part,
                target,
                weights,
                target_connection - own_connection + noise,
                params,
            ) {
                self.move_to_target(v);
                move_count += 1;
            }
        }
        *shared_rng = rng;
        move_count
    }

    /// Scans the arcs of `v` for the other part with the best rating, among the adjacent parts and the
    /// fallback part, and stores it with the connections and the bound on the second-best rating.
    #[inline(always)]
    fn update_target(&mut self, v: usize, weights: &[f32]) {
        let LocalVertex { part: own_part, first_arc, .. } = self.vertices[v];
        let fallback_part = self.penalty.find_fallback_part(own_part, weights);
        let arcs = &self.arcs[first_arc as usize..self.vertices[v + 1].first_arc as usize];
        let (vertices, connections, penalty) = (&self.vertices[..], &mut self.connections[..], &self.penalty);
        arcs.iter().for_each(|arc| connections[vertices[arc.head as usize].part as usize] += arc.weight);
        let own_connection = std::mem::take(&mut connections[own_part as usize]);
        let (mut target, mut target_connection, mut second_best) =
            (fallback_part, 0.0_f32, f32::NEG_INFINITY);
        let mut best = if fallback_part == own_part {
            f32::NEG_INFINITY
        } else {
            -penalty.estimate_penalty(fallback_part, weights)
        };
        // This loop is branch-free. Taking a connection clears it, so the own part and a part that was seen
        // before have a connection of 0 and are rated −∞.
        for arc in arcs {
            let part = vertices[arc.head as usize].part;
            let connection = std::mem::take(&mut connections[part as usize]);
            let rating = select_unpredictable(
                connection > 0.0,
                connection - penalty.estimate_penalty(part, weights),
                f32::NEG_INFINITY,
            );
            let is_better = rating > best;
            second_best = select_max(second_best, if rating < best { rating } else { best });
            best = select_max(best, rating);
            target = select_unpredictable(is_better, part, target);
            // Selecting the bits compiles to a conditional move, which x86-64 lacks for floats.
            target_connection = f32::from_bits(select_unpredictable(
                is_better,
                connection.to_bits(),
                target_connection.to_bits(),
            ));
        }
        // Any part besides the own part and the target can become the fallback part, with a rating of about
        // 0.
        let has_third_part = penalty.loads.len() > 2 * weights.len() || target == own_part;
        let member = &mut self.vertices[v];
        member.target = target;
        member.own_connection = own_connection;
        member.target_connection = target_connection;
        member.second_best_bound =
            if has_third_part { select_max(second_best, 0.0) } else { f32::NEG_INFINITY };
    }

    /// Moves `v` to its target, makes its old part the new target, and updates its neighbors' connections.
    #[inline(always)]
    fn move_to_target(&mut self, v: usize) {
        let end_arc = self.vertices[v + 1].first_arc as usize;
        let member = &mut self.vertices[v];
        let (source, target) = (member.part, member.target);
        (member.part, member.target) = (target, source);
        std::mem::swap(&mut member.own_connection, &mut member.target_connection);
        for &LocalArc { head, weight } in &self.arcs[member.first_arc as usize..end_arc] {
            let neighbor = &mut self.vertices[head as usize];
            // Masking the bits yields `weight` or 0 without a branch.
            let select_weight =
                |condition: bool| f32::from_bits(weight.to_bits() & u32::from(condition).wrapping_neg());
            neighbor.own_connection +=
                select_weight(neighbor.part == target) - select_weight(neighbor.part == source);
            neighbor.target_connection +=
                select_weight(neighbor.target == target) - select_weight(neighbor.target == source);
            neighbor.second_best_bound +=
                select_weight((neighbor.part != target) & (neighbor.target != target));
        }
    }
}
