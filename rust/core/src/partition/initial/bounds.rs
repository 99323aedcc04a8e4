//! The target and maximum weights of the two sides of a bisection.
//!
//! Let `capacity` be the sum of the maximum weights of the parts on one side. The target weights of the sides
//! are proportional to their capacities. The slack above the target is divided evenly among this bisection
//! and those that follow on that side:
//!
//! `max_weight = target + (upper_bound - target) / (⌈log₂(part_count)⌉ + 1)`
//!
//! Here `upper_bound` is the capacity, reduced if the other side needs more for its minimum weights.

use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;

/// On a coarse level a side may exceed its target by at least this many mean vertex weights, because heavy
/// vertices cannot meet tight bounds.
const COARSE_LEVEL_MARGIN: f64 = 1.0;
/// The same margin on the graph that is bisected. It is not 0, because k-way refinement removes a small
/// overload at little cost.
const FINEST_LEVEL_MARGIN: f64 = 0.4;

/// The bounds of one constraint. The arrays are indexed by side.
#[derive(Clone, Copy)]
pub struct SideBounds {
    pub target_weights: [i64; 2],
    pub max_weights: [i64; 2],
    /// The constraint's entry of [`BalanceConstraints::constraint_scales`].
    pub scale: f64,
}

/// The bounds of a bisection in all constraints.
pub struct BisectionBounds {
    pub by_constraint: Vec<SideBounds>,
}

impl BisectionBounds {
    /// Computes the bounds for a bisection of `graph` whose sides are later split into `parts_by_side`.
    pub fn new(graph: &LevelGraph, constraints: &BalanceConstraints, parts_by_side: [&[u32]; 2]) -> Self {
        let compute_bounds = |constraint: usize| {
            let sum_by_side = |bounds: &[i64]| {
                let get_bound = |&part: &u32| bounds[constraints.weight_index(part, constraint)] as f64;
                parts_by_side.map(|parts| parts.iter().map(get_bound).sum::<f64>())
            };
            let capacities = sum_by_side(&constraints.max_part_weights);
            let min_weights = sum_by_side(&constraints.min_part_weights);
            let total_weight = graph.total_constraint_weight(constraint);
            let utilization = total_weight as f64 / (capacities[0] + capacities[1]).max(1.0);
            let max_weights = [0, 1].map(|side| {
                let target = capacities[side] * utilization;
                let upper_bound = capacities[side].min(total_weight as f64 - min_weights[1 - side]);
                let bisection_count = parts_by_side[side].len().next_power_of_two().ilog2() + 1;
                (target + (upper_bound - target).max(0.0) / f64::from(bisection_count)).ceil() as i64
            });
            let first_target = (capacities[0] * utilization) as i64;
            SideBounds {
                target_weights: [first_target, total_weight - first_target],
                max_weights,
                scale: constraints.constraint_scales[constraint],
            }
        };
        Self { by_constraint: (0..constraints.constraint_count).map(compute_bounds).collect() }
    }

    /// Raises each maximum weight to at least the target weight plus a margin for the vertices of `graph`.
    pub fn relax_for_level(&self, graph: &LevelGraph, is_finest: bool) -> Self {
        let margin_factor = if is_finest { FINEST_LEVEL_MARGIN } else { COARSE_LEVEL_MARGIN };
        let relax = |(constraint, bounds): (usize, &SideBounds)| {
            let margin = (graph.mean_constraint_weight(constraint) as f64 * margin_factor) as i64;
            let max_weights =
                [0, 1].map(|side| bounds.max_weights[side].max(bounds.target_weights[side] + margin));
            SideBounds { max_weights, ..*bounds }
        };
        Self { by_constraint: self.by_constraint.iter().enumerate().map(relax).collect() }
    }

    /// Sums, over the constraints, the scaled weight by which the more overloaded side exceeds its maximum.
    /// `side_weights` yields the weights of the two sides in each constraint.
    #[inline(always)]
    pub fn compute_overload(&self, side_weights: impl Iterator<Item = [i64; 2]>) -> f64 {
        let scale_overload = |(bounds, weights): (&SideBounds, [i64; 2])| {
            let overload = (weights[0] - bounds.max_weights[0]).max(weights[1] - bounds.max_weights[1]);
            overload.max(0) as f64 * bounds.scale
        };
        // The sum starts at +0.0, not at the -0.0 of `Iterator::sum`, since callers compare its bits.
        self.by_constraint.iter().zip(side_weights).map(scale_overload).fold(0.0, |sum, term| sum + term)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::make_constraints;
    use crate::testing::{make_grid, to_level_graph};

    #[test]
    fn slack_is_divided_among_the_remaining_bisections() {
        let grid = make_grid(30);
        let graph = to_level_graph(&grid);
        let mut constraints = make_constraints(&graph, 3, 0.0);
        constraints.max_part_weights = vec![400; 3];
        let bounds = BisectionBounds::new(&graph, &constraints, [&[0], &[1, 2]]);
        assert_eq!(bounds.by_constraint[0].target_weights, [300, 600]);
        assert_eq!(bounds.by_constraint[0].max_weights, [400, 700]);
        assert_eq!(bounds.compute_overload([[400, 500]].into_iter()), 0.0);
        assert_eq!(bounds.compute_overload([[190, 710]].into_iter()), 10.0);

        constraints.min_part_weights = vec![0, 280, 280];
        let bounds = BisectionBounds::new(&graph, &constraints, [&[0], &[1, 2]]);
        assert_eq!(bounds.by_constraint[0].max_weights, [340, 700]);
    }
}
