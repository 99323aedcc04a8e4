//! The multipliers of an augmented Lagrangian for the maximum part weights.
//!
//! Under a quadratic penalty alone, a part that attracts vertices stays overloaded, at the weight where the
//! marginal penalty equals their gain. A multiplier accumulates that overload and lowers the capacity that
//! the tasks see by as much, which moves the equilibrium to the true maximum weight.

use crate::partition::constraints::balance::BalanceConstraints;

pub struct LagrangeMultipliers<'a> {
    max_part_weights: &'a [i64],
    /// For each weight index (`part * constraint_count + constraint`), the multiplier divided by the penalty
    /// coefficient. This quotient is a weight in the units of `max_part_weights`, not a normalized one.
    values: Vec<f32>,
    penalty_coefficient: f32,
}

impl<'a> LagrangeMultipliers<'a> {
    pub fn new(constraints: &'a BalanceConstraints) -> Self {
        let max_part_weights = &constraints.max_part_weights[..];
        Self { max_part_weights, values: vec![0.0; max_part_weights.len()], penalty_coefficient: 0.0 }
    }

    /// Rescales the values so that their products with the penalty coefficient stay the same.
    pub fn set_penalty_coefficient(&mut self, penalty_coefficient: f32) {
        let factor = self.penalty_coefficient / penalty_coefficient.max(f32::MIN_POSITIVE);
        self.values.iter_mut().for_each(|value| *value *= factor);
        self.penalty_coefficient = penalty_coefficient;
    }

    /// Returns the residual capacity at `weight_index`, lowered by its multiplier.
    #[inline(always)]
    pub fn compute_residual_capacity(&self, part_weights: &[i64], weight_index: usize) -> i64 {
        self.max_part_weights[weight_index]
            - self.values[weight_index].round() as i64
            - part_weights[weight_index]
    }

    /// Adds `step_size · (weight − maximum weight)` to each value, keeping it from 0 to the maximum weight.
    pub fn update(&mut self, part_weights: &[i64], step_size: f32) {
        for ((value, &weight), &max_weight) in
            self.values.iter_mut().zip(part_weights).zip(self.max_part_weights)
        {
            *value = (*value + step_size * (weight - max_weight) as f32).clamp(0.0, max_weight as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_overloaded_parts_lose_capacity_in_inverse_proportion_to_the_coefficient() {
        let mut multipliers = LagrangeMultipliers {
            max_part_weights: &[100, 100],
            values: vec![0.0; 2],
            penalty_coefficient: 1.0,
        };
        let list_capacities = |multipliers: &LagrangeMultipliers| {
            [0, 1].map(|index| multipliers.compute_residual_capacity(&[100, 90], index))
        };
        multipliers.update(&[116, 74], 0.5);
        assert_eq!(list_capacities(&multipliers), [-8, 10]);
        multipliers.set_penalty_coefficient(4.0);
        assert_eq!(list_capacities(&multipliers), [-2, 10]);
    }
}
