//! The fraction of the total vertex weight that each part should have.
//!
//! The fractions are stored as rationals, so that rounding a target weight up is exact: a target of 0.1 and a
//! total weight of 30 give 3, although the float 0.1 is slightly more than one tenth.

use crate::Result;
use crate::error::bail_invalid;

/// Targets that are not all integers must sum to 1 within this tolerance, which admits 0.33333 for one third.
const SUM_TOLERANCE: f64 = 1e-4;
/// A rational replaces a normalized target if their relative difference is at most this, which covers the
/// rounding of the input and of the normalization.
const RATIONAL_TOLERANCE: f64 = 4.0 * f64::EPSILON;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Fraction {
    numerator: u64,
    denominator: u64,
}

impl Fraction {
    const ZERO: Self = Self { numerator: 0, denominator: 1 };

    /// Returns the first convergent of the continued fraction of `value` that is within [`RATIONAL_TOLERANCE`]
    /// of it. `value` is in `0..=1`, and is first rounded up to a multiple of 2⁻⁶³.
    fn approximate(value: f64) -> Self {
        const SCALE: u128 = 1 << 63;
        // Euclid's algorithm yields the terms of the continued fraction.
        let (mut dividend, mut divisor) = (((value * SCALE as f64).ceil() as u128).min(SCALE), SCALE);
        let (mut previous, mut current) = (Self::ZERO, Self { numerator: 1, denominator: 0 });
        loop {
            let quotient = (dividend / divisor) as u64;
            let next = Self {
                numerator: quotient * current.numerator + previous.numerator,
                denominator: quotient * current.denominator + previous.denominator,
            };
            (previous, current) = (current, next);
            (dividend, divisor) = (divisor, dividend % divisor);
            if divisor == 0 || (current.to_f64() - value).abs() <= RATIONAL_TOLERANCE * value {
                return current;
            }
        }
    }

    fn to_f64(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }
}

/// The target fraction of each part and constraint. The fractions of each constraint sum to 1.
#[derive(Clone, Debug)]
pub struct TargetFractions {
    k: usize,
    /// A row-major matrix with `k` rows. It has one column for each constraint, or one column that applies to
    /// all constraints, or no column if every fraction is 1/k.
    fractions: Vec<Fraction>,
}

impl TargetFractions {
    /// Gives each of `k` parts the fraction 1/k.
    pub fn equal(k: usize) -> Self {
        Self { k, fractions: Vec::new() }
    }

    /// Validates and normalizes `targets`, which has `k` entries or `k` rows of `constraint_count` entries.
    ///
    /// Each column must sum to 1 or consist of integers, which are relative weights. No entry can be negative,
    /// and each part needs a positive one.
    pub fn new(targets: &[f64], k: usize, constraint_count: usize) -> Result<Self> {
        if targets.len() != k && targets.len() != k * constraint_count {
            bail_invalid!(
                "targets has {} entries, but it needs one for each of {k} parts, or rows of {constraint_count}",
                targets.len()
            );
        }
        let column_count = targets.len() / k.max(1);
        if let Some(index) = targets.iter().position(|target| !(0.0..f64::INFINITY).contains(target)) {
            let (part, target) = (index / column_count, targets[index]);
            bail_invalid!("the target of part {part} is {target}, but it must be finite and positive");
        }
        if let Some(part) =
            targets.chunks(column_count.max(1)).position(|row| row.iter().all(|&target| target == 0.0))
        {
            bail_invalid!("the target of part {part} is 0, but no part may be empty");
        }
        let mut fractions = vec![Fraction::ZERO; targets.len()];
        for column in 0..column_count {
            let iter_column = || targets[column..].iter().step_by(column_count);
            // Compensated summation accumulates the rounding error of each addition separately.
            let (sum, compensation) =
                iter_column().fold((0.0, 0.0), |(sum, compensation): (f64, f64), &target| {
                    (sum + target, compensation + (sum.max(target) - (sum + target) + sum.min(target)))
                });
            let is_integral =
                sum > 0.0 && sum.is_finite() && iter_column().all(|target| target.fract() == 0.0);
            if (sum - 1.0).abs() > SUM_TOLERANCE && !is_integral {
                bail_invalid!(
                    "targets add up to {sum}, but they must add up to 1 or be integer relative weights"
                );
            }
            for (fraction, target) in fractions[column..].iter_mut().step_by(column_count).zip(iter_column())
            {
                *fraction = Fraction::approximate(target / (sum + compensation));
            }
        }
        Ok(Self { k, fractions })
    }

    /// Returns the number of parts.
    pub fn k(&self) -> usize {
        self.k
    }

    /// Returns the fraction of `part` for `constraint` as a float.
    pub(crate) fn get(&self, part: usize, constraint: usize) -> f64 {
        self.get_fraction(part, constraint).to_f64()
    }

    /// Returns ⌈fraction × `total_weight`⌉ exactly. The division comes first, so no product overflows.
    pub(crate) fn compute_target_weight(&self, total_weight: u128, part: usize, constraint: usize) -> u128 {
        let fraction = self.get_fraction(part, constraint);
        let (numerator, denominator) = (u128::from(fraction.numerator), u128::from(fraction.denominator));
        total_weight / denominator * numerator
            + (total_weight % denominator * numerator).div_ceil(denominator)
    }

    fn get_fraction(&self, part: usize, constraint: usize) -> Fraction {
        match self.fractions.len() / self.k {
            0 => Fraction { numerator: 1, denominator: self.k as u64 },
            column_count => self.fractions[part * column_count + constraint.min(column_count - 1)],
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn target_weights_are_exact_for_integer_and_normalized_targets(
            proportions in prop::collection::vec(1..1000_u128, 1..20),
            total_weight in prop_oneof![0..1000_u128, 0..1_u128 << 100],
        ) {
            let sum: u128 = proportions.iter().sum();
            for divisor in [1.0, sum as f64] {
                let targets: Vec<_> = proportions.iter().map(|&proportion| proportion as f64 / divisor).collect();
                // A single column applies to both constraints.
                let fractions = TargetFractions::new(&targets, targets.len(), 2).unwrap();
                for (part, proportion) in proportions.iter().enumerate() {
                    let expected = (total_weight * proportion).div_ceil(sum);
                    prop_assert_eq!(fractions.compute_target_weight(total_weight, part, part % 2), expected);
                }
            }
        }
    }

    #[test]
    fn each_column_is_normalized_separately() {
        let fractions = TargetFractions::new(&[1.0, 0.0, 3.0, 1.0], 2, 2).unwrap();
        assert_eq!(
            [0, 1].map(|part| [fractions.get(part, 0), fractions.get(part, 1)]),
            [[0.25, 0.0], [0.75, 1.0]]
        );
        assert_eq!(TargetFractions::equal(3).compute_target_weight(10, 2, 1), 4);
    }

    #[test]
    fn invalid_targets_are_rejected() {
        for (targets, fragment) in [
            (&[0.5, 0.25, 0.25][..], "has 3 entries"),
            (&[2.0, -1.0], "part 1 is -1"),
            (&[f64::NAN, 1.0], "part 0 is NaN"),
            (&[1.0, 0.0], "part 1 is 0"),
            (&[0.5, 0.75], "add up to 1.25"),
        ] {
            let message = TargetFractions::new(targets, 2, 1).unwrap_err().to_string();
            assert!(message.contains(fragment), "{message}");
        }
    }
}
