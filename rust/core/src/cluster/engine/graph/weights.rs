//! Edge weights in fixed-point units.
//!
//! The caller's array is not copied. Each weight is converted, whenever it is read, to an integer number of a
//! unit that gives the total weight about 50 bits. Sums of weights are therefore exact, and depend neither on
//! their order nor on the scale of the input.

use crate::graph::WeightArray;

/// The sum of the absolute weights of all arcs is scaled to between this and twice this.
pub const TOTAL_UNITS: f64 = (1_u64 << 49) as f64;
/// This is 1.5 × 2⁵², where consecutive floats differ by 1. Adding it to a float of magnitude below 2⁵¹
/// rounds that float to the nearest integer, and leaves the integer in the low bits of the sum.
pub const ROUNDING_OFFSET: f64 = (3_u64 << 51) as f64;

/// The weight of each arc, in fixed-point units.
pub enum FixedPointWeights<'a> {
    /// All arcs have this weight.
    Uniform(i64),
    /// The weight of an arc is `convert_to_units(values[arc], scale, offset)`.
    Scaled { values: WeightArray<'a>, scale: f64, offset: f64 },
}

impl<'a> FixedPointWeights<'a> {
    /// Wraps `values` that are already in fixed-point units.
    pub fn from_units(values: WeightArray<'a>) -> Self {
        Self::Scaled { values, scale: 1.0, offset: ROUNDING_OFFSET }
    }
}

/// Evaluates `$body` with `$weights` bound to an iterator over the `i64` weights of the range `$arcs`.
///
/// The body is compiled once for each storage type, so a loop over arcs has no dispatch inside it.
macro_rules! with_weights {
    ($graph:expr, $arcs:expr, |$weights:ident| $body:expr) => {{
        use $crate::cluster::engine::graph::weights::{FixedPointWeights, convert_to_units};
        match &$graph.weights {
            &FixedPointWeights::Uniform(weight) => {
                let $weights = $arcs.map(move |_| weight);
                $body
            }
            &FixedPointWeights::Scaled { ref values, scale, offset } => with_slice!(values, |values| {
                #[allow(clippy::unnecessary_cast)]
                let $weights =
                    values[$arcs].iter().map(move |&value| convert_to_units(value as f64, scale, offset));
                $body
            }),
        }
    }};
}
pub(super) use with_weights;

/// Returns the integer nearest to `value × scale + (offset − ROUNDING_OFFSET)`.
///
/// It is read from the bits of the sum, which is cheaper than a rounding, saturating conversion.
#[inline(always)]
pub fn convert_to_units(value: f64, scale: f64, offset: f64) -> i64 {
    (value * scale + offset).to_bits().wrapping_sub(ROUNDING_OFFSET.to_bits()) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversion_rounds_to_the_nearest_integer() {
        for value in [0.0, 0.4, -0.6, 2.5, -7.25, 2.0 * TOTAL_UNITS, -2.0 * TOTAL_UNITS] {
            assert_eq!(convert_to_units(value, 1.0, ROUNDING_OFFSET), value.round_ties_even() as i64);
        }
        assert_eq!(convert_to_units(1.5, 4.0, ROUNDING_OFFSET + 10.0), 16);
    }
}
