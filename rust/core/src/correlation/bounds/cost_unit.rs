//! The fixed-point representation of costs, in which the feasibility of a packing is checked exactly.

use crate::graph::Scalar;

/// The `max_cost` that selects the unit is less than `2^(PRECISION_BITS + 1)` units. Such integers are exact
/// as `f64`, and sums of thousands of them fit in `i64`.
const PRECISION_BITS: i32 = 50;
/// Every `f64` is a multiple of `2^MIN_EXPONENT`.
const MIN_EXPONENT: i32 = -1074;
const MANTISSA_BITS: u32 = 52;
const EXPONENT_BIAS: i32 = 1023;
/// With fractional costs, a bound within a relative gap of `2^-OPTIMALITY_GAP_BITS` counts as optimal.
const OPTIMALITY_GAP_BITS: u32 = 32;

/// The power of two of which all integer costs and amounts are multiples.
#[derive(Clone, Copy, Debug)]
pub struct CostUnit {
    /// One unit is the cost `2^exponent`.
    pub exponent: i32,
    /// Whether all costs of the instance are integers, and therefore the cost of every clustering is.
    pub is_integral: bool,
}

impl CostUnit {
    /// Selects the exponent `max(floor(log2(max_cost)) − PRECISION_BITS, MIN_EXPONENT)`. For an integral
    /// instance, `max_cost` counts as at least 1.
    pub(super) fn for_max_cost(max_cost: f64, is_integral: bool) -> Self {
        let bits = max_cost.max(if is_integral { 1.0 } else { 0.0 }).to_bits().max(1);
        // This is `floor(log2(max_cost)) − MIN_EXPONENT`. The exponent field of a subnormal float is 0, and
        // the position of its highest set bit gives the logarithm.
        let shifted_log2 =
            (bits >> MANTISSA_BITS).saturating_sub(1) as i32 + bits.ilog2().min(MANTISSA_BITS) as i32;
        Self { exponent: (shifted_log2 - PRECISION_BITS).max(0) + MIN_EXPONENT, is_integral }
    }

    /// Converts a number of units to a cost.
    pub fn to_cost(self, units: i64) -> f64 {
        scale_by_power_of_two(units as f64, self.exponent)
    }

    /// Converts a signed cost to units, rounding toward 0. A float outside the range of `i64` saturates.
    pub(crate) fn to_units(self, cost: Scalar) -> i64 {
        match cost {
            // A conversion to `f64` could round a large integer up. The shift must fit in `i128`.
            Scalar::Integer(cost) if self.exponent >= 0 => (cost / (1 << self.exponent.min(126))) as i64,
            cost => scale_by_power_of_two(cost.to_f64(), -self.exponent) as i64,
        }
    }

    /// Rounds the non-negative `units` up to the next integer cost if the instance is integral. The result
    /// is a lower bound whenever `units` is one.
    pub(crate) fn round_up(self, units: i64) -> i64 {
        let granularity =
            if self.is_integral { 1_u64 << (-self.exponent).clamp(0, PRECISION_BITS) } else { 1 };
        (units as u64).next_multiple_of(granularity) as i64
    }

    /// Returns whether `lower_bound` proves that a clustering of cost `upper_bound` is optimal, up to the
    /// relative gap `2^-OPTIMALITY_GAP_BITS` if the costs are fractional. Both are in units.
    pub(crate) fn proves_optimality(self, lower_bound: i64, upper_bound: i64) -> bool {
        let tolerance = if self.is_integral { 0 } else { upper_bound >> OPTIMALITY_GAP_BITS };
        self.round_up(lower_bound) >= upper_bound - tolerance
    }
}

/// Computes `value * 2^exponent` with two factors, because `2^exponent` may not be a normal float.
fn scale_by_power_of_two(value: f64, exponent: i32) -> f64 {
    let power_of_two = |exponent: i32| f64::from_bits(((exponent + EXPONENT_BIAS) as u64) << MANTISSA_BITS);
    value * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversion_rounds_toward_zero_at_every_magnitude() {
        for cost in [5e-324, 3e-310, 1e-300, 0.1, 1.0, 12_345.678, 1e300, f64::MAX] {
            let unit = CostUnit::for_max_cost(cost, false);
            let units = unit.to_units(Scalar::Float(cost));
            assert!(unit.to_cost(units) <= cost && cost < unit.to_cost(units + 1));
            assert!(units.ilog2() == PRECISION_BITS as u32 || unit.exponent == MIN_EXPONENT);
            assert_eq!(unit.to_units(Scalar::Float(-cost)), -units);
        }
    }

    #[test]
    fn only_an_integral_instance_rounds_its_bound_up() {
        for is_integral in [false, true] {
            let unit = CostUnit::for_max_cost(10.0, is_integral);
            let [lower_bound, upper_bound] = [2.25, 3.0].map(|cost| unit.to_units(Scalar::Float(cost)));
            assert_eq!(unit.proves_optimality(lower_bound, upper_bound), is_integral);
        }
    }
}
