//! The balance term of the annealers' energy, as one task sees it.
//!
//! Balance is a soft constraint. Each task has a [`CapacityShare`] of every part, which defines an interval
//! for the total weight that the task may add to the part. If that weight is above or below the interval by
//! `x`, the energy increases by
//!
//! ```text
//! penalty_coefficient · x² / 2
//! ```
//!
//! for each part and constraint. A vertex with a high gain can therefore enter a full part and displace
//! vertices that lose little by leaving, which gathers the dense core of an irregular graph in one part.
//!
//! All weights in this module are normalized (see [`scaling`](super::scaling)). A parameter `weights` holds
//! the weights of one vertex, so its length is the number of constraints.

use super::capacity::CapacityShare;
use crate::annealing::SweepParams;

/// With a single constraint and at most this many parts, the least loaded part is searched again whenever
/// it is full. Otherwise the search, which is linear in `k`, runs once per call of `begin_sweep`.
const MAX_K_FOR_REPEATED_SEARCH: usize = 64;

/// One weight of one part, relative to a task's share. It has no penalty while `−tolerance ≤ overload ≤ 0`.
#[derive(Clone, Copy)]
pub struct PartLoad {
    /// The weight that the task has added, minus its share of the residual capacity.
    pub overload: f32,
    tolerance: f32,
}

impl PartLoad {
    /// The load of a part of which the task has no share: adding weight has a penalty, and removing it has
    /// none.
    pub const WITHOUT_SHARE: Self = Self { overload: 0.0, tolerance: f32::MAX };

    /// Returns the load before the task has moved any vertex.
    #[inline(always)]
    pub fn from_share(share: CapacityShare, normalization_factor: f32) -> Self {
        Self {
            overload: -share.capacity as f32 * normalization_factor,
            tolerance: share.tolerance * normalization_factor,
        }
    }

    /// Returns the distance from the penalty-free interval after adding `added_weight`. It is positive above
    /// the interval and negative below it.
    #[inline(always)]
    fn compute_violation(self, added_weight: f32) -> f32 {
        let overload = self.overload + added_weight;
        select_max(overload, 0.0) - select_max(-self.tolerance - overload, 0.0)
    }

    /// Returns the change in the penalty from adding `added_weight`, for a penalty coefficient of 1.
    #[inline(always)]
    pub fn compute_penalty_delta(self, added_weight: f32) -> f32 {
        let (before, after) = (self.compute_violation(0.0), self.compute_violation(added_weight));
        0.5 * (after - before) * (after + before)
    }
}

/// The loads of all parts for one task.
#[derive(Default)]
pub struct BalancePenalty {
    /// Indexed by `part * constraint_count + constraint`. After changing them, call [`Self::begin_sweep`].
    pub loads: Vec<PartLoad>,
    /// For each load, the derivative of the penalty with respect to the weight.
    marginal_penalties: Vec<f32>,
    /// The part whose largest overload was smallest at the last search.
    least_loaded_part: u32,
    /// Whether a vertex may move only to a part in which it has a neighbor. This type applies it only in
    /// `find_fallback_part`; the methods that evaluate or apply a move do not check it.
    requires_adjacent_target: bool,
}

impl BalancePenalty {
    pub fn new(requires_adjacent_target: bool) -> Self {
        Self { requires_adjacent_target, ..Self::default() }
    }

    #[inline(always)]
    pub fn requires_adjacent_target(&self) -> bool {
        self.requires_adjacent_target
    }

    /// Recomputes the marginal penalties and the least loaded part from the loads.
    pub fn begin_sweep(&mut self, params: SweepParams, constraint_count: usize) {
        self.marginal_penalties.clear();
        self.marginal_penalties
            .extend(self.loads.iter().map(|load| params.penalty_coefficient * load.compute_violation(0.0)));
        self.update_least_loaded_part(constraint_count);
    }

    #[inline(always)]
    fn update_least_loaded_part(&mut self, constraint_count: usize) {
        let max_overloads = self.loads.chunks_exact(constraint_count).map(|loads| {
            loads[1..].iter().fold(loads[0].overload, |max, load| select_max(max, load.overload))
        });
        let minimum = max_overloads.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b));
        self.least_loaded_part = minimum.map_or(0, |(part, _)| part) as u32;
    }

    #[inline(always)]
    fn get_part_loads(&self, part: u32, constraint_count: usize) -> &[PartLoad] {
        &self.loads[part as usize * constraint_count..][..constraint_count]
    }

    /// Returns the first-order estimate of the penalty for adding `weights` to `part`.
    #[inline(always)]
    pub fn estimate_penalty(&self, part: u32, weights: &[f32]) -> f32 {
        let marginal_penalties = &self.marginal_penalties[part as usize * weights.len()..][..weights.len()];
        weights.iter().zip(marginal_penalties).map(|(weight, penalty)| weight * penalty).sum()
    }

    /// Returns a lightly loaded part to which a vertex of `own_part` may move without having a neighbor in
    /// it, or `own_part` if targets must be adjacent.
    #[inline(always)]
    pub fn find_fallback_part(&mut self, own_part: u32, weights: &[f32]) -> u32 {
        let loads = self.get_part_loads(self.least_loaded_part, weights.len());
        let is_full = loads.iter().zip(weights).any(|(load, weight)| load.overload + weight > 0.0);
        if is_full && self.loads.len() <= MAX_K_FOR_REPEATED_SEARCH && weights.len() == 1 {
            self.update_least_loaded_part(weights.len());
        }
        if self.requires_adjacent_target { own_part } else { self.least_loaded_part }
    }

    /// Returns the change in the penalty from moving `weights` from `source` to `target`, or `None` if the
    /// parts are equal or the move is forbidden.
    ///
    /// Unless `params.allows_overload`, the target must end within its share or no more overloaded than the
    /// source is after the move. With several constraints, those in which the vertex has no weight are
    /// exempt. Underloading the source has a penalty, but is never forbidden.
    #[inline(always)]
    pub fn compute_penalty_delta(
        &self,
        source: u32,
        target: u32,
        weights: &[f32],
        params: SweepParams,
    ) -> Option<f32> {
        let zip_constraints = || {
            self.get_part_loads(source, weights.len())
                .iter()
                .zip(self.get_part_loads(target, weights.len()))
                .zip(weights)
        };
        let is_allowed = |((source, target), &weight): ((&PartLoad, &PartLoad), &f32)| {
            target.overload + weight <= select_max(0.0, source.overload - weight)
                || weights.len() > 1 && weight == 0.0
        };
        let deltas = zip_constraints().map(|((source, target), &weight)| {
            target.compute_penalty_delta(weight) + source.compute_penalty_delta(-weight)
        });
        (source != target && (params.allows_overload || zip_constraints().all(is_allowed)))
            .then(|| params.penalty_coefficient * deltas.sum::<f32>())
    }

    /// Moves `weights` from `source` to `target`.
    #[inline(always)]
    pub fn apply_move(&mut self, source: u32, target: u32, weights: &[f32], params: SweepParams) {
        for (constraint, &weight) in weights.iter().enumerate() {
            for (part, added_weight) in [(source as usize, -weight), (target as usize, weight)] {
                let index = part * weights.len() + constraint;
                self.loads[index].overload += added_weight;
                self.marginal_penalties[index] =
                    params.penalty_coefficient * self.loads[index].compute_violation(0.0);
            }
        }
    }

    /// Applies the move if it is allowed and `noisy_gain` exceeds its penalty. Returns whether it did.
    #[inline(always)]
    pub fn try_apply_move(
        &mut self,
        source: u32,
        target: u32,
        weights: &[f32],
        noisy_gain: f32,
        params: SweepParams,
    ) -> bool {
        let is_accepted = self
            .compute_penalty_delta(source, target, weights, params)
            .is_some_and(|delta| noisy_gain > delta);
        if is_accepted {
            self.apply_move(source, target, weights, params);
        }
        is_accepted
    }
}

/// Returns the larger of two numbers that are not NaN. Unlike `f32::max`, it is one instruction on x86-64.
#[inline(always)]
pub fn select_max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random::Seed;

    const SOFT: SweepParams =
        SweepParams { temperature: 0.0, penalty_coefficient: 2.0, allows_overload: true };
    const HARD: SweepParams = SweepParams { allows_overload: false, ..SOFT };

    fn make_penalty(capacities: &[i64], constraint_count: usize) -> BalancePenalty {
        let mut penalty = BalancePenalty::new(false);
        let make_load = |&capacity| PartLoad::from_share(CapacityShare { capacity, tolerance: 4.0 }, 1.0);
        penalty.loads.extend(capacities.iter().map(make_load));
        penalty.begin_sweep(SOFT, constraint_count);
        penalty
    }

    #[test]
    fn penalty_deltas_match_the_recomputed_energy() {
        let compute_energy = |penalty: &BalancePenalty| -> f32 {
            let compute_distance = |load: &PartLoad| load.overload - load.overload.clamp(-4.0, 0.0);
            penalty
                .loads
                .iter()
                .map(|load| SOFT.penalty_coefficient * compute_distance(load).powi(2) / 2.0)
                .sum()
        };
        let (mut penalty, mut rng) = (make_penalty(&[3, -2, 0, 9, 1, 1], 2), Seed::new(0).to_rng());
        for _ in 0..200 {
            let source = rng.next_below(3) as u32;
            let target = (source + 1 + rng.next_below(2) as u32) % 3;
            let weights = [rng.next_below(4) as f32, rng.next_below(4) as f32];
            let expected = compute_energy(&penalty)
                + penalty.compute_penalty_delta(source, target, &weights, SOFT).unwrap();
            penalty.apply_move(source, target, &weights, SOFT);
            assert_eq!(compute_energy(&penalty), expected);
        }
    }

    #[test]
    fn a_hard_constraint_allows_only_moves_that_fit_or_even_out_an_overload() {
        let penalty = make_penalty(&[1, 0, -3], 1);
        let is_allowed =
            |source, target| penalty.compute_penalty_delta(source, target, &[1.0], HARD).is_some();
        assert!(is_allowed(1, 0) && is_allowed(2, 1));
        assert!(!is_allowed(0, 1) && !is_allowed(1, 2) && !is_allowed(0, 0));
    }

    #[test]
    fn the_fallback_part_changes_when_it_is_full() {
        let mut penalty = make_penalty(&[0, 2, 1], 1);
        assert_eq!(penalty.find_fallback_part(0, &[1.0]), 1);
        penalty.apply_move(0, 1, &[1.0], SOFT);
        penalty.apply_move(2, 1, &[1.0], SOFT);
        assert_eq!(penalty.find_fallback_part(0, &[1.0]), 2);
    }
}
