//! Sums that do not depend on the order of their terms, and therefore not on the numbering of the clusters.
//!
//! Let `unit` be the largest power of two that does not exceed the largest term. Each term is truncated to a
//! multiple of 2⁻¹²⁴ × `unit`, and these multiples are added as integers. This takes two passes over the terms.

use crate::graph::{Scalar, WeightSum, floor_power_of_two};

/// The fixed-point form of a term has two digits in this base. A term is below 2 × `unit`, so each digit fits
/// in an `i64`.
const DIGIT_BASE: f64 = (1_u64 << 62) as f64;

/// Returns the sum of non-negative `terms`.
pub(super) fn sum_floats(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let unit = floor_power_of_two(terms.clone().fold(f64::MIN_POSITIVE, f64::max));
    if unit.is_infinite() {
        return unit;
    }
    let (scale, mut high_sum, mut low_sum) = (1.0 / unit, 0_i128, 0_i128);
    for term in terms {
        let scaled = term * scale * DIGIT_BASE;
        let high_digit = scaled as i64;
        high_sum += i128::from(high_digit);
        low_sum += i128::from(((scaled - high_digit as f64) * DIGIT_BASE) as i64);
    }
    (high_sum as f64 + low_sum as f64 / DIGIT_BASE) / DIGIT_BASE * unit
}

/// Returns the exact sum of integer `terms`, or the result of [`sum_floats`] for floats.
pub(super) fn sum_weights<T: WeightSum>(terms: impl Iterator<Item = T> + Clone) -> Scalar {
    if T::IS_EXACT { terms.sum::<T>().to_scalar() } else { Scalar::Float(sum_floats(terms.map(T::to_f64))) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn sum_is_accurate_and_independent_of_order(
            mantissas in prop::collection::vec(0.0..1.0_f64, 0..50),
            exponent in -1070..1000_i32,
        ) {
            let scale = 2.0_f64.powi(exponent / 2) * 2.0_f64.powi(exponent - exponent / 2);
            let terms = mantissas.iter().map(|mantissa| mantissa.powi(9) * scale);
            let (sum, naive_sum) = (sum_floats(terms.clone()), terms.clone().sum::<f64>());
            prop_assert_eq!(sum, sum_floats(terms.rev()));
            prop_assert!((sum - naive_sum).abs() <= 1e-14 * naive_sum);
        }
    }
}
