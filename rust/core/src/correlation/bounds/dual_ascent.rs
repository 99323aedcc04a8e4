//! Runs a [`PackingLpSolver`] in steps that each end with a feasible packing, and detects convergence.
//!
//! A step consists of four rounds of column generation, each with sweeps of the update
//! `λ_p ← max(0, λ_p + ρ (load_p / c_p − 1))`, and of final sweeps with a larger `ρ`. The total of the
//! extracted packing is not monotone, so the best one is kept.

use super::packing::Packing;
use super::packing_lp::PackingLpSolver;
use super::pair_index::PairIndex;
use super::separation::InequalityFamily;
use crate::runtime::random::Seed;

/// The separation effort of one round of column generation.
struct RoundConfig {
    star_effort: usize,
    cycle_effort: usize,
}

/// The rounds of a step. Only the last one has enough effort to find long cycles.
const ROUNDS: &[RoundConfig] = &[
    RoundConfig { star_effort: 1, cycle_effort: 1 },
    RoundConfig { star_effort: 1, cycle_effort: 2 },
    RoundConfig { star_effort: 1, cycle_effort: 1 },
    RoundConfig { star_effort: 1, cycle_effort: 32 },
];
/// The final sweeps of a step multiply `ρ` by this factor, to reduce the overload that the extraction
/// discards.
const FINAL_PENALTY_FACTOR: f32 = 3.0;
/// While the multipliers oscillate, steps end below the best total. They count as stable if the last step
/// reached this fraction of it, or after `MAX_UNSTABLE_STEPS` steps.
const STABILITY_THRESHOLD: f64 = 0.998;
const MAX_UNSTABLE_STEPS: usize = 64;
/// The stall test examines the last third of the steps, which requires this many.
const MIN_STEPS: usize = 3;

const GREEDY_SEED_STREAM: usize = 0;
/// Step `i` uses the seed stream `FIRST_STEP_SEED_STREAM + i`.
const FIRST_STEP_SEED_STREAM: usize = 1;

/// A packing LP solver with the best feasible packing that it has produced.
pub struct DualAscent<'a> {
    pub solver: PackingLpSolver<'a>,
    pub best_packing: Packing,
    /// Entry `i` is the maximum total of the steps up to `i`. It excludes the greedy packing, which the first
    /// steps may not reach although they make progress.
    best_step_totals: Vec<i64>,
    last_step_total: i64,
    seed: Seed,
}

impl<'a> DualAscent<'a> {
    /// Creates a dual ascent that starts from a greedy packing.
    pub fn new(pair_index: PairIndex<'a>, family: InequalityFamily, seed: Seed) -> Self {
        let mut solver = PackingLpSolver::new(pair_index, family);
        solver.pack_greedily(seed.child(GREEDY_SEED_STREAM));
        let best_packing = solver.extract_packing();
        Self { solver, best_packing, best_step_totals: Vec::new(), last_step_total: 0, seed }
    }

    /// Runs one step. If it is interrupted, `best_packing` is unchanged.
    pub fn run_step(&mut self) {
        let seed = self.seed.child(FIRST_STEP_SEED_STREAM + self.best_step_totals.len());
        for (round, config) in ROUNDS.iter().enumerate() {
            let effort = match self.solver.family {
                InequalityFamily::Triangles | InequalityFamily::Stars => config.star_effort,
                InequalityFamily::Cycles => config.cycle_effort,
            };
            self.solver.run_column_generation_round(effort, seed.child(round));
        }
        self.solver.run_sweeps(FINAL_PENALTY_FACTOR);
        let packing = self.solver.extract_packing();
        self.last_step_total = packing.total;
        self.best_step_totals.push(packing.total.max(self.best_step_totals.last().copied().unwrap_or(0)));
        if packing.total > self.best_packing.total {
            self.best_packing = packing;
        }
    }

    /// Returns whether the multipliers are stable and the last third of the steps improved the total by at
    /// most `tolerance` times the best total or, for integral costs, by at most half the gap to the next
    /// integer.
    pub fn has_stalled(&self, tolerance: f64) -> bool {
        let (totals, best_total) = (&self.best_step_totals, self.best_packing.total);
        let step_count = totals.len();
        let is_stable = self.last_step_total as f64 >= STABILITY_THRESHOLD * best_total as f64
            || step_count >= MAX_UNSTABLE_STEPS;
        // An integral bound is rounded up, so an improvement matters only if it passes the next integer.
        let gap_to_next_integer = self.solver.pair_index.instance.unit.round_up(best_total) - best_total;
        let negligible_improvement = ((tolerance * best_total as f64) as i64).max(gap_to_next_integer / 2);
        step_count >= MIN_STEPS
            && is_stable
            && totals[step_count - 1] - totals[2 * step_count / 3 - 1] <= negligible_improvement
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::UNSIGNED;
    use crate::correlation::bounds::integer_instance::IntegerInstance;
    use crate::testing::make_irregular_graph;

    #[test]
    fn the_steps_improve_on_the_greedy_packing_and_then_stall() {
        let graph = make_irregular_graph(40, 200, 1);
        let instance = IntegerInstance::new(&graph, UNSIGNED, None).unwrap();
        let mut ascent =
            DualAscent::new(PairIndex::new(instance.clone()), InequalityFamily::Stars, Seed::new(0));
        let greedy_total = ascent.best_packing.total;
        while !ascent.has_stalled(1e-2) {
            let previous_total = ascent.best_packing.total;
            ascent.run_step();
            assert!(
                ascent.best_packing.total >= previous_total && ascent.best_packing.is_feasible(&instance)
            );
            assert!(ascent.best_step_totals.len() < MAX_UNSTABLE_STEPS);
        }
        assert!(ascent.best_packing.total > greedy_total);
    }
}
