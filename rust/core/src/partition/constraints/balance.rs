//! The bounds on the part weights, in the integer vertex weights of a [`LevelGraph`].
//!
//! An array with an entry for each part and constraint is stored with one row for each part. A position in it is a
//! weight index; see [`BalanceConstraints::weight_index`]. The violation of a part weight is its distance from the
//! interval between its minimum and its maximum.

use std::ops::Range;

use crate::multilevel::LevelGraph;
use crate::partition::partitioned_graph::PartitionedGraph;

/// The relative error that is allowed for in `total_weight * target_fraction`, so that a target weight that is an
/// integer is not rounded to the next one.
pub const ROUNDING_TOLERANCE: f64 = 4.0 * f64::EPSILON;
/// Refinement penalizes a part that is this many times as far below its target weight as it may be above it.
/// Otherwise small parts dissolve, and the others cannot meet their maximum weights.
const UNDERLOAD_TOLERANCE_FACTOR: f64 = 8.0;
/// The same factor with several constraints. It is lower because a part that is full in one constraint cannot use its
/// residual capacity in another.
const MULTI_CONSTRAINT_UNDERLOAD_TOLERANCE_FACTOR: f64 = 2.0;

/// The constraints on the parts that every phase of the solver observes.
#[derive(Clone)]
pub struct BalanceConstraints {
    pub constraint_count: usize,
    /// The maximum part weights, by weight index.
    pub max_part_weights: Vec<i64>,
    /// The minimum part weights, by weight index.
    pub min_part_weights: Vec<i64>,
    /// The fraction of the constraint's total weight that a part has under perfect balance, by weight index.
    pub target_fractions: Vec<f64>,
    /// For each constraint, the factor that makes its weights comparable with those of the others. It is 1 for a
    /// single constraint.
    pub constraint_scales: Vec<f64>,
    /// Whether each part must be connected within each component of the graph.
    pub requires_connectivity: bool,
}

impl BalanceConstraints {
    /// The number of parts.
    pub fn k(&self) -> usize {
        self.max_part_weights.len() / self.constraint_count
    }

    #[inline(always)]
    pub fn weight_index(&self, part: u32, constraint: usize) -> usize {
        part as usize * self.constraint_count + constraint
    }

    /// The weight indices of `part` in all constraints.
    #[inline(always)]
    pub fn weight_indices(&self, part: u32) -> Range<usize> {
        self.weight_index(part, 0)..self.weight_index(part, self.constraint_count)
    }

    pub fn has_min_weights(&self) -> bool {
        self.min_part_weights.iter().any(|&min_weight| min_weight > 0)
    }

    /// Returns whether the two parts have the same bounds, so that exchanging their labels preserves balance.
    pub fn have_equal_bounds(&self, parts: [usize; 2]) -> bool {
        let [first, second] = parts.map(|part| self.weight_indices(part as u32));
        self.max_part_weights[first.clone()] == self.max_part_weights[second.clone()]
            && self.min_part_weights[first] == self.min_part_weights[second]
    }

    /// Computes how far `weight` is outside the bounds at `weight_index`.
    #[inline(always)]
    pub fn compute_violation(&self, weight_index: usize, weight: i64) -> i64 {
        (weight - self.max_part_weights[weight_index]).max(0)
            + (self.min_part_weights[weight_index] - weight).max(0)
    }

    /// Sums the scaled violations of all `part_weights`. The sum of each constraint is rounded up, so the result is 0
    /// only if no bound is violated.
    pub fn compute_total_violation(&self, part_weights: &[i64]) -> i64 {
        let sum_for_constraint = |constraint: usize| {
            let indices = (constraint..part_weights.len()).step_by(self.constraint_count);
            let sum = indices
                .map(|index| self.compute_violation(index, part_weights[index]))
                .fold(0, i64::saturating_add);
            if self.constraint_count == 1 {
                sum
            } else {
                (sum as f64 * self.constraint_scales[constraint]).ceil() as i64
            }
        };
        (0..self.constraint_count).map(sum_for_constraint).sum()
    }

    /// Returns whether all `part_weights` are within their bounds.
    pub fn are_satisfied_by(&self, part_weights: &[i64]) -> bool {
        self.compute_total_violation(part_weights) == 0
    }

    /// Computes the largest ratio of a violation to the corresponding maximum part weight.
    pub fn compute_max_relative_violation(&self, part_weights: &[i64]) -> f64 {
        let compute_ratio = |(index, &weight): (usize, &i64)| {
            self.compute_violation(index, weight) as f64 / self.max_part_weights[index].max(1) as f64
        };
        part_weights.iter().enumerate().map(compute_ratio).fold(0.0, f64::max)
    }

    /// Computes the reduction of the scaled violation if `get_moved_weight(constraint)` moves from the first of two
    /// different `parts` to the second.
    #[inline(always)]
    pub fn compute_violation_reduction(
        &self,
        part_weights: &[i64],
        parts: [u32; 2],
        get_moved_weight: impl Fn(usize) -> i64,
    ) -> f64 {
        let compute_reduction = |index: usize, added_weight: i64| {
            self.compute_violation(index, part_weights[index])
                - self.compute_violation(index, part_weights[index] + added_weight)
        };
        let sum_for_constraint = |constraint: usize| {
            let [from_index, to_index] = parts.map(|part| self.weight_index(part, constraint));
            let moved_weight = get_moved_weight(constraint);
            let reduction =
                compute_reduction(from_index, -moved_weight) + compute_reduction(to_index, moved_weight);
            reduction as f64 * self.constraint_scales[constraint]
        };
        (0..self.constraint_count).map(sum_for_constraint).sum()
    }

    /// Computes [`Self::compute_violation_reduction`] for the move of `v` to the part `to`.
    #[inline(always)]
    pub fn compute_move_violation_reduction(
        &self,
        graph: &LevelGraph,
        partition: &PartitionedGraph,
        v: usize,
        to: u32,
    ) -> f64 {
        self.compute_violation_reduction(
            partition.part_weights(),
            [partition.labels()[v], to],
            |constraint| graph.constraint_weight(v, constraint),
        )
    }

    /// The part weight at `weight_index` under perfect balance of `graph`, rounded down.
    pub fn target_part_weight(&self, graph: &LevelGraph, weight_index: usize) -> i64 {
        let total_weight = graph.total_constraint_weight(weight_index % self.constraint_count);
        (total_weight as f64 * self.target_fractions[weight_index] * (1.0 + ROUNDING_TOLERANCE)) as i64
    }

    /// Widens the bounds so that each part may miss its target weight by half a mean vertex weight of the coarse
    /// `graph`, whose heavy vertices cannot meet tight bounds.
    pub fn relax_for_level(&self, graph: &LevelGraph) -> Self {
        let mut relaxed = self.clone();
        for index in 0..self.max_part_weights.len() {
            let target_weight = self.target_part_weight(graph, index);
            let margin = graph.mean_constraint_weight(index % self.constraint_count) / 2;
            relaxed.max_part_weights[index] = self.max_part_weights[index].max(target_weight + margin);
            relaxed.min_part_weights[index] = self.min_part_weights[index].min(target_weight - margin).max(0);
        }
        relaxed
    }

    /// Computes, by weight index, how far a part may be below its maximum weight before refinement penalizes it. The
    /// lowest weight without a penalty is never below the minimum part weight.
    pub fn compute_weight_tolerances(&self, graph: &LevelGraph) -> Vec<i64> {
        let factor = if self.constraint_count == 1 {
            UNDERLOAD_TOLERANCE_FACTOR
        } else {
            MULTI_CONSTRAINT_UNDERLOAD_TOLERANCE_FACTOR
        };
        let compute_tolerance = |index: usize| {
            let (target_weight, max_weight) =
                (self.target_part_weight(graph, index), self.max_part_weights[index]);
            let slack =
                (max_weight - target_weight).max(graph.mean_constraint_weight(index % self.constraint_count));
            let allowed_underload = (factor * slack as f64).min(target_weight as f64) as i64;
            max_weight - self.min_part_weights[index].max(target_weight - allowed_underload)
        };
        (0..self.max_part_weights.len()).map(compute_tolerance).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::partition::constraints::fixtures::{make_constraints, set_random_vertex_weights};
    use crate::partition::partitioned_graph::PartitionedGraph;
    use crate::testing::{make_grid, make_random_labels, to_level_graph};

    #[test]
    fn a_move_reduces_the_total_violation_as_predicted() {
        let grid = make_grid(5);
        let mut graph = to_level_graph(&grid);
        set_random_vertex_weights(&mut graph, 2, 9, 1);
        let mut constraints = make_constraints(&graph, 4, 0.05);
        (constraints.min_part_weights, constraints.constraint_scales) = (vec![25; 8], vec![1.0, 3.0]);
        let mut partition = PartitionedGraph::new(&graph, make_random_labels(25, 4, 2), 4);
        for v in 0..25 {
            let to = (partition.labels()[v] + 1) % 4;
            let before = constraints.compute_total_violation(partition.part_weights());
            let predicted = constraints.compute_move_violation_reduction(&graph, &partition, v, to);
            partition.move_vertex(&graph, v, to);
            assert_eq!(
                predicted,
                (before - constraints.compute_total_violation(partition.part_weights())) as f64
            );
        }
    }

    #[test]
    fn bounds_are_relaxed_by_half_a_vertex() {
        let grid = make_grid(10);
        let mut graph = to_level_graph(&grid);
        (graph.vertex_weights, graph.total_vertex_weight) = (Some(vec![10; 100].into()), 1000);
        let mut constraints = make_constraints(&graph, 2, 0.0);
        (constraints.min_part_weights, constraints.max_part_weights) = (vec![499, 0], vec![501, 600]);
        let relaxed = constraints.relax_for_level(&graph);
        assert_eq!((relaxed.min_part_weights, relaxed.max_part_weights), (vec![495, 0], vec![505, 600]));
        assert_eq!(constraints.compute_weight_tolerances(&graph), [2, 600]);
    }
}
