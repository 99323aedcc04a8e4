//! Approximates the packing LP by the method of multipliers with column generation.
//!
//! The LP maximizes `Σ_i b_i y_i` subject to `load_p = Σ_{i: p ∈ P_i} y_i ≤ c_p` and `y ≥ 0`. The capacity
//! constraint of pair `p` has the multiplier `λ_p ≥ 0`. With the penalty coefficient `ρ`, a sweep updates
//! each amount in turn by coordinate ascent on the augmented Lagrangian (Hildreth, 1957), and then all
//! multipliers:
//!
//! ```text
//! μ_p = λ_p + ρ (load_p / c_p − 1)                                        kept up to date with y
//! y_i ← max(0, y_i + (b_i − Σ_{p ∈ P_i} max(0, μ_p)) / Σ_{p ∈ P_i} ρ / c_p)
//! λ_p ← max(0, μ_p)
//! ```
//!
//! The divisor includes the pairs with `μ_p < 0`, so it is an upper bound on the curvature, and the update of
//! `y_i` never passes the maximum along its coordinate.
//!
//! A sweep takes time linear in the pairs of the stored inequalities. The multipliers approach a solution of
//! the covering LP, so separation on them yields the columns to add; columns of amount 0 are removed. The
//! amounts are floats and overload pairs slightly, so a feasible packing is extracted in integer arithmetic.

use rustc_hash::FxHashSet;

use super::jagged_array::JaggedArray;
use super::packing::Packing;
use super::pair_index::PairIndex;
use super::separation::{InequalityFamily, SeparationQuery};
use crate::runtime::random::{Seed, mix_bits};
use crate::runtime::{check_interrupt, parallel};

/// The penalty coefficient `ρ`: the increase of a multiplier in one sweep if the load is twice the capacity.
const PENALTY_COEFFICIENT: f32 = 0.5;
/// The number of sweeps after each separation.
const SWEEP_COUNT: usize = 8;
/// A separation takes about as long as reading this many pairs for each arc.
const SEPARATION_WORK_PER_ARC: usize = 16;
/// Updating this many multipliers, which is sequential in memory, takes about as long as reading one pair.
const MULTIPLIER_UPDATES_PER_WORK_UNIT: usize = 8;
/// A new column must be violated by more than this value.
const MIN_VIOLATION: f32 = 0.002;
/// The greedy packing ends after this many rounds, or after a round that contributes at most
/// `MIN_GREEDY_IMPROVEMENT` of the sum of the amounts.
const MAX_GREEDY_ROUNDS: usize = 24;
const MIN_GREEDY_IMPROVEMENT: f64 = 0.003;
/// The greedy packing separates stars with the effort `GREEDY_STAR_WORK / arc_count`, clamped to
/// `1..=MAX_GREEDY_STAR_EFFORT`, so that only small instances pay for a thorough search.
const GREEDY_STAR_WORK: usize = 1 << 20;
const MAX_GREEDY_STAR_EFFORT: usize = 4;
/// The greedy packing gives this value to saturated pairs. Separation never selects a pair of value above 1.
const SATURATED_PAIR_VALUE: f32 = 2.0;

/// The variable of one inequality in the packing LP.
#[derive(Clone, Copy)]
struct Column {
    /// `y_i`, in cost units.
    amount: f64,
    /// `b_i`.
    rhs: f32,
    /// The result of [`hash_pairs`] for the inequality.
    hash: u64,
}

/// The penalty term of one pair during the sweeps.
#[derive(Clone, Copy)]
struct PairPenalty {
    /// `μ_p`, which may be negative.
    trial_multiplier: f32,
    /// `ρ / c_p`, the increase of `trial_multiplier` for each unit of load.
    slope: f32,
}

/// The columns, amounts and multipliers of the packing LP for one family of inequalities.
pub struct PackingLpSolver<'a> {
    pub pair_index: PairIndex<'a>,
    pub family: InequalityFamily,
    columns: Vec<Column>,
    column_vertices: JaggedArray,
    /// The pair indices `P_i` of each column.
    pub column_pairs: JaggedArray,
    column_hashes: FxHashSet<u64>,
    /// `λ_p` after the last sweep, by pair index. It is empty until the first round of column generation or
    /// the first sweep, which start from `λ = 0`.
    pub multipliers: Vec<f32>,
    /// The approximate number of pairs read by column generation and sweeps, as a deterministic measure of
    /// time. It excludes `pack_greedily` and `extract_packing`.
    pub work: usize,
}

/// Hashes the pair indices of an inequality, independently of their order. Inequalities with equal hashes are
/// treated as duplicates, so a collision can weaken a bound but cannot invalidate it.
pub fn hash_pairs(pairs: &[u32]) -> u64 {
    pairs.iter().fold(0, |hash, &pair| hash.wrapping_add(mix_bits(u64::from(pair) + 1)))
}

impl<'a> PackingLpSolver<'a> {
    pub fn new(pair_index: PairIndex<'a>, family: InequalityFamily) -> Self {
        Self {
            pair_index,
            family,
            columns: Vec::new(),
            column_vertices: JaggedArray::default(),
            column_pairs: JaggedArray::default(),
            column_hashes: FxHashSet::default(),
            multipliers: Vec::new(),
            work: 0,
        }
    }

    /// Adds a column for the inequality on `vertices`, unless it is a duplicate or exceeds the pair limit.
    /// `choose_amount` receives its pair indices and the weights of all pairs, and returns the initial
    /// amount, or `None` to reject it. `pair_buffer` is scratch memory.
    pub fn add_inequality(
        &mut self,
        vertices: &[u32],
        pair_buffer: &mut Vec<u32>,
        choose_amount: impl FnOnce(&[u32], &[i64]) -> Option<f64>,
    ) {
        let kind = self.family.kind();
        if !self.pair_index.assign_pairs(kind, vertices, pair_buffer) {
            return;
        }
        let hash = hash_pairs(pair_buffer);
        if !self.column_hashes.contains(&hash)
            && let Some(amount) = choose_amount(pair_buffer, &self.pair_index.pair_weights)
        {
            self.column_hashes.insert(hash);
            self.columns.push(Column { amount, rhs: kind.get_rhs(vertices.len()) as f32, hash });
            self.column_vertices.push(vertices);
            self.column_pairs.push(pair_buffer);
        }
    }

    /// Iterates over the right-hand side `b_i` of each column's inequality.
    pub fn rhs_values(&self) -> impl Iterator<Item = f32> {
        self.columns.iter().map(|column| column.rhs)
    }

    /// Builds the initial columns. Each round separates inequalities without a saturated pair, and gives each
    /// the minimum residual capacity of its pairs as its amount.
    pub fn pack_greedily(&mut self, seed: Seed) {
        debug_assert!(self.columns.is_empty());
        let (mut residual_capacities, mut pair_buffer, mut amount_sum) = (Vec::new(), Vec::new(), 0.0);
        let arc_count = self.pair_index.arc_to_pair.len();
        let star_effort = (GREEDY_STAR_WORK / arc_count.max(1)).clamp(1, MAX_GREEDY_STAR_EFFORT);
        for round in 0..MAX_GREEDY_ROUNDS {
            let values = parallel::tabulate(self.pair_index.pair_count(), |pair| {
                if residual_capacities.get(pair) == Some(&0) { SATURATED_PAIR_VALUE } else { 0.0 }
            });
            // A rising effort packs short cycles first, which use less capacity for the same amount.
            let effort = if self.family == InequalityFamily::Cycles { 1 + round / 2 } else { star_effort };
            let query = SeparationQuery {
                values: &values,
                min_violation: MIN_VIOLATION,
                effort,
                seed: seed.child(round),
            };
            let previous_sum = amount_sum;
            for inequalities in self.family.separate(&self.pair_index, query) {
                check_interrupt();
                for vertices in inequalities.iter() {
                    self.add_inequality(vertices, &mut pair_buffer, |pairs, pair_weights| {
                        // The pairs that got an index since the last call start with their full capacity.
                        let new_pair_weights = &pair_weights[residual_capacities.len()..];
                        residual_capacities.extend(new_pair_weights.iter().map(|weight| weight.abs()));
                        let amount = reserve_capacity(&mut residual_capacities, pairs, i64::MAX) as f64;
                        amount_sum += amount;
                        (amount > 0.0).then_some(amount)
                    });
                }
            }
            if amount_sum - previous_sum <= MIN_GREEDY_IMPROVEMENT * amount_sum {
                return;
            }
        }
    }

    /// Adds inequalities that the multipliers violate, runs the sweeps, and removes the columns of amount 0.
    pub fn run_column_generation_round(&mut self, effort: usize, seed: Seed) {
        self.multipliers.resize(self.pair_index.pair_count(), 0.0);
        let query = SeparationQuery { values: &self.multipliers, min_violation: MIN_VIOLATION, effort, seed };
        let mut pair_buffer = Vec::new();
        for inequalities in self.family.separate(&self.pair_index, query) {
            check_interrupt();
            for vertices in inequalities.iter() {
                self.add_inequality(vertices, &mut pair_buffer, |_, _| Some(0.0));
            }
        }
        self.work += SEPARATION_WORK_PER_ARC * self.pair_index.arc_to_pair.len();
        self.run_sweeps(1.0);
        self.remove_unused_columns();
    }

    fn remove_unused_columns(&mut self) {
        let columns = &self.columns;
        for column in columns.iter().filter(|column| column.amount == 0.0) {
            self.column_hashes.remove(&column.hash);
        }
        self.column_vertices.retain(|index| columns[index].amount > 0.0);
        self.column_pairs.retain(|index| columns[index].amount > 0.0);
        self.columns.retain(|column| column.amount > 0.0);
    }

    /// Runs [`SWEEP_COUNT`] sweeps with `ρ = penalty_factor * PENALTY_COEFFICIENT`.
    pub fn run_sweeps(&mut self, penalty_factor: f32) {
        let (coefficient, pair_weights) =
            (penalty_factor * PENALTY_COEFFICIENT, &self.pair_index.pair_weights);
        self.multipliers.resize(pair_weights.len(), 0.0);
        // `trial_multiplier` starts as `μ_p` for a load of 0, and the loads of the columns are added below.
        let mut penalties = parallel::tabulate(pair_weights.len(), |pair| PairPenalty {
            trial_multiplier: self.multipliers[pair] - coefficient,
            slope: coefficient / pair_weights[pair].abs().max(1) as f32,
        });
        let add_load = |penalties: &mut [PairPenalty], pairs: &[u32], amount: f32| {
            for &pair in pairs {
                let penalty = &mut penalties[pair as usize];
                penalty.trial_multiplier += amount * penalty.slope;
            }
        };
        for (pairs, column) in self.column_pairs.iter().zip(&self.columns) {
            add_load(&mut penalties, pairs, column.amount as f32);
        }
        for _ in 0..SWEEP_COUNT {
            for (index, column) in self.columns.iter_mut().enumerate() {
                if index % parallel::CHUNK_SIZE == 0 {
                    check_interrupt();
                }
                let (pairs, mut multiplier_sum, mut slope_sum) = (self.column_pairs.get(index), 0.0, 0.0);
                for penalty in pairs.iter().map(|&pair| penalties[pair as usize]) {
                    multiplier_sum += penalty.trial_multiplier.max(0.0);
                    slope_sum += penalty.slope;
                }
                let change = f64::from((column.rhs - multiplier_sum) / slope_sum).max(-column.amount);
                if change != 0.0 {
                    column.amount += change;
                    add_load(&mut penalties, pairs, change as f32);
                }
            }
            for (penalty, multiplier) in penalties.iter_mut().zip(&mut self.multipliers) {
                let new_multiplier = penalty.trial_multiplier.max(0.0);
                // The load is unchanged, so `μ_p` changes by the same value as `λ_p`.
                penalty.trial_multiplier = penalty.trial_multiplier + new_multiplier - *multiplier;
                *multiplier = new_multiplier;
            }
            self.work += self.column_pairs.values.len() + penalties.len() / MULTIPLIER_UPDATES_PER_WORK_UNIT;
        }
    }

    /// Converts the amounts to a feasible packing. A first pass limits each amount to the residual capacity
    /// of its pairs, and a second pass increases each by the capacity that then remains.
    pub fn extract_packing(&self) -> Packing {
        let pair_weights = &self.pair_index.pair_weights;
        let mut residual_capacities = parallel::tabulate(pair_weights.len(), |pair| pair_weights[pair].abs());
        let mut amounts: Vec<_> = (self.column_pairs.iter().zip(&self.columns))
            .map(|(pairs, column)| reserve_capacity(&mut residual_capacities, pairs, column.amount as i64))
            .collect();
        for (pairs, amount) in self.column_pairs.iter().zip(&mut amounts) {
            *amount += reserve_capacity(&mut residual_capacities, pairs, i64::MAX);
        }
        let packing = Packing::new(self.family.kind(), self.column_vertices.iter().zip(amounts));
        debug_assert!(packing.is_feasible(&self.pair_index.instance));
        packing
    }
}

/// Subtracts from the residual capacities of `pairs` the largest amount up to `requested_amount` that keeps
/// them non-negative, and returns that amount.
fn reserve_capacity(residual_capacities: &mut [i64], pairs: &[u32], requested_amount: i64) -> i64 {
    let amount =
        pairs.iter().map(|&pair| residual_capacities[pair as usize]).fold(requested_amount, i64::min);
    pairs.iter().for_each(|&pair| residual_capacities[pair as usize] -= amount);
    amount
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::UNSIGNED;
    use crate::correlation::bounds::integer_instance::IntegerInstance;
    use crate::testing::build_graph;

    /// The three bad triangles of a claw share an edge pairwise, so the LP optimum gives each the amount 1/2.
    #[test]
    fn the_sweeps_converge_to_the_fractional_optimum_of_a_claw() {
        let graph = build_graph(4, [(0, 1), (0, 2), (0, 3)]);
        let instance = IntegerInstance::new(&graph, UNSIGNED, None).unwrap();
        let unit = instance.unit;
        let mut solver = PackingLpSolver::new(PairIndex::new(instance), InequalityFamily::Triangles);
        solver.pack_greedily(Seed::new(0));
        assert_eq!(unit.to_cost(solver.extract_packing().total), 1.0);
        (0..20).for_each(|round| solver.run_column_generation_round(1, Seed::new(round)));
        assert!((1.499..=1.5).contains(&unit.to_cost(solver.extract_packing().total)));
        assert!(solver.multipliers[..graph.m()].iter().all(|multiplier| (multiplier - 0.5).abs() < 0.01));
    }
}
