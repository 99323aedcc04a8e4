//! Converts one balance constraint to 64-bit integers that the solver can add without overflow.
//!
//! With the total weight `T`, the target fraction `f` and the imbalance `ε`, the maximum weight of a part is
//! `⌊(1 + ε) · ⌈f · T⌉⌋` for integer weights, and `(1 + ε) · f · T` for float weights.
//!
//! Float weights are scaled to a total of about `2^TOTAL_WEIGHT_BITS`. Integer weights with a smaller total are used
//! as they are. Larger ones are divided by their greatest common divisor and, if that is not enough, rounded up to a
//! coarser unit. Rounded bounds are conservative: a partition that satisfies them satisfies the exact ones.

use std::borrow::Cow;

use crate::graph::{Scalar, WeightArray};
use crate::measures::TargetFractions;
use crate::runtime::parallel;

/// The number of bits of the total weight. The remaining bits of an `i64` allow for sums of bounds and weights.
const TOTAL_WEIGHT_BITS: u32 = 61;
/// Float weights may violate their bounds by this relative error, so that ten weights of 0.1 can be split evenly.
pub const FLOAT_TOLERANCE: f64 = 1e-12;
/// A float weight or bound is clamped to this multiple of the total, which is infeasible but still fits an `i64`.
const MAX_RELATIVE_WEIGHT: f64 = 2.0;

/// One balance constraint as the caller has specified it.
pub struct ConstraintSpec {
    /// The index of its column among the graph's vertex weights.
    pub index: usize,
    pub imbalance: f64,
    /// The minimum weight of each part. It is empty if there are none.
    pub min_weights: Vec<Scalar>,
}

impl ConstraintSpec {
    /// Computes the maximum weight of `part` in the units of the input, whose weights sum to `total_weight`.
    pub fn compute_input_max_weight(
        &self,
        total_weight: Scalar,
        fractions: &TargetFractions,
        part: usize,
    ) -> Scalar {
        match total_weight {
            Scalar::Integer(total) => {
                Scalar::Integer(self.compute_integer_bounds(total as u128, fractions)[part].max as i128)
            }
            Scalar::Float(total) => {
                Scalar::Float((1.0 + self.imbalance) * fractions.get(part, self.index) * total)
            }
        }
    }

    /// Computes the exact bounds of each part for integer weights. The maximum is clamped to `total_weight` and the
    /// minimum to `total_weight + 1`, which changes the feasibility of no part weight.
    fn compute_integer_bounds(
        &self,
        total_weight: u128,
        fractions: &TargetFractions,
    ) -> Vec<WeightBounds<u128>> {
        // The upper limit prevents overflow, and `abs` removes the sign of -0.0.
        let imbalance_text = self.imbalance.min(u32::MAX.into()).abs().to_string();
        let compute_bounds = |part: usize| {
            let min_weight = match self.min_weights.get(part) {
                Some(&Scalar::Integer(weight)) => weight as u128,
                Some(&Scalar::Float(weight)) => weight.ceil() as u128,
                None => 0,
            };
            let target_weight = fractions.compute_target_weight(total_weight, part, self.index);
            let max_weight = apply_decimal_imbalance(target_weight, &imbalance_text);
            WeightBounds { min: min_weight.min(total_weight + 1), max: max_weight.min(total_weight) }
        };
        (0..fractions.k()).map(compute_bounds).collect()
    }
}

/// Computes `⌊(1 + ε) · target_weight⌋` exactly, where `ε` is the decimal number `imbalance_text`. Multiplying floats
/// instead would give 114 for `ε = 0.15` and a target of 100.
fn apply_decimal_imbalance(target_weight: u128, imbalance_text: &str) -> u128 {
    let (integer_digits, fraction_digits) = imbalance_text.split_once('.').unwrap_or((imbalance_text, ""));
    let integer_part: u128 = integer_digits.parse().expect("a finite float is printed as decimal digits");
    // This is long multiplication from the last digit, of which only the carry is kept.
    let multiply_digit = |carry, digit: u8| (target_weight * u128::from(digit - b'0') + carry) / 10;
    target_weight * (1 + integer_part) + fraction_digits.bytes().rev().fold(0, multiply_digit)
}

/// The inclusive bounds on the weight of one part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WeightBounds<T> {
    pub min: T,
    pub max: T,
}

/// The first part that violates each kind of bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViolatingParts {
    pub underloaded: Option<usize>,
    pub overloaded: Option<usize>,
}

/// The original values of integer weights that had to be rounded.
struct ExactWeights<'a> {
    weights: &'a [i64],
    bounds: Vec<WeightBounds<u128>>,
}

/// One balance constraint in the solver's integer weights.
pub struct WeightConstraint<'a> {
    pub spec: ConstraintSpec,
    /// The vertex weights, or `None` if all are 1.
    pub weights: Option<Cow<'a, [i64]>>,
    pub total_weight: i64,
    /// The bounds of each part.
    pub bounds: Vec<WeightBounds<i64>>,
    exact: Option<ExactWeights<'a>>,
}

impl<'a> WeightConstraint<'a> {
    /// Creates a constraint in which each of `n` vertices has the weight 1.
    pub fn with_unit_weights(n: usize, spec: ConstraintSpec, fractions: &TargetFractions) -> Self {
        let narrow =
            |bounds: WeightBounds<u128>| WeightBounds { min: bounds.min as i64, max: bounds.max as i64 };
        let bounds = spec.compute_integer_bounds(n as u128, fractions).into_iter().map(narrow).collect();
        Self { spec, weights: None, total_weight: n as i64, bounds, exact: None }
    }

    /// Converts a column of [`crate::graph::Graph::vertex_weights`] that has a positive total.
    pub fn new(weights: &'a WeightArray, spec: ConstraintSpec, fractions: &TargetFractions) -> Self {
        let mut constraint = match weights {
            WeightArray::I64(weights) => Self::from_integers(weights, spec, fractions),
            WeightArray::F64(weights) => Self::from_floats(weights, spec, fractions),
            _ => unreachable!("a graph stores its vertex weights in 64 bits"),
        };
        constraint.bounds.iter_mut().for_each(|bounds| bounds.max = bounds.max.min(constraint.total_weight));
        constraint
    }

    fn from_integers(weights: &'a [i64], spec: ConstraintSpec, fractions: &TargetFractions) -> Self {
        let exact_total: u128 = weights.iter().map(|&weight| weight as u128).sum();
        let exact_bounds = spec.compute_integer_bounds(exact_total, fractions);
        let common_divisor = if exact_total >> TOTAL_WEIGHT_BITS == 0 {
            1
        } else {
            weights.iter().fold(0, |divisor, &weight| num_integer::gcd(weight, divisor)) as u128
        };
        let divisor = common_divisor * (((exact_total / common_divisor) >> TOTAL_WEIGHT_BITS) + 1);
        let is_rounded = divisor > common_divisor;
        let scaled_weights: Cow<[i64]> = if divisor == 1 {
            weights.into()
        } else {
            parallel::tabulate(weights.len(), |v| (weights[v] as u128).div_ceil(divisor) as i64).into()
        };
        // Rounding up overstates the weight of each vertex by less than 1, so a positive minimum is raised by `n`.
        let rounding_margin = if is_rounded { weights.len() as u128 } else { 0 };
        let scale_bounds = |bounds: &WeightBounds<u128>| WeightBounds {
            min: (bounds.min.div_ceil(divisor) + rounding_margin.min(bounds.min)) as i64,
            max: (bounds.max / divisor) as i64,
        };
        Self {
            spec,
            total_weight: scaled_weights.iter().sum(),
            weights: Some(scaled_weights),
            bounds: exact_bounds.iter().map(scale_bounds).collect(),
            exact: is_rounded.then_some(ExactWeights { weights, bounds: exact_bounds }),
        }
    }

    fn from_floats(weights: &[f64], spec: ConstraintSpec, fractions: &TargetFractions) -> Self {
        let input_total: f64 = weights.iter().sum();
        let scale = |weight: f64| {
            (weight / input_total).min(MAX_RELATIVE_WEIGHT) * (1_u64 << TOTAL_WEIGHT_BITS) as f64
        };
        let scaled_weights = parallel::tabulate(weights.len(), |v| scale(weights[v]).round() as i64);
        let total_weight: i64 = scaled_weights.iter().sum();
        let total_capacity = (1.0 + spec.imbalance) * (1.0 + FLOAT_TOLERANCE) * total_weight as f64;
        let compute_bounds = |part: usize| {
            let min_weight = spec.min_weights.get(part).map_or(0.0, |weight| scale(weight.to_f64()));
            WeightBounds {
                min: (min_weight * (1.0 - FLOAT_TOLERANCE)).ceil() as i64,
                max: (total_capacity * fractions.get(part, spec.index)) as i64,
            }
        };
        let bounds = (0..fractions.k()).map(compute_bounds).collect();
        Self { spec, weights: Some(scaled_weights.into()), total_weight, bounds, exact: None }
    }

    /// Returns whether integer weights were rounded, so that `bounds` are stricter than the exact ones.
    pub fn is_rounded(&self) -> bool {
        self.exact.is_some()
    }

    #[inline(always)]
    pub fn weight(&self, v: usize) -> i64 {
        self.weights.as_ref().map_or(1, |weights| weights[v])
    }

    /// Compares the part weights of `n` vertices with their bounds, in the exact weights if they were rounded. A vertex
    /// for which `get_part` returns `None` is not counted.
    pub fn find_violating_parts(
        &self,
        n: usize,
        get_part: impl Fn(usize) -> Option<usize> + Sync,
    ) -> ViolatingParts {
        let get_weight =
            |v: usize| self.exact.as_ref().map_or_else(|| self.weight(v), |exact| exact.weights[v]) as u128;
        let get_bounds = |part: usize| match &self.exact {
            Some(exact) => exact.bounds[part],
            None => WeightBounds { min: self.bounds[part].min as u128, max: self.bounds[part].max as u128 },
        };
        let k = self.bounds.len();
        let part_weights =
            parallel::sum_by_key(n, k, |v| get_part(v).map_or((0, 0), |part| (part, get_weight(v))));
        ViolatingParts {
            underloaded: (0..k).find(|&part| part_weights[part] < get_bounds(part).min),
            overloaded: (0..k).find(|&part| part_weights[part] > get_bounds(part).max),
        }
    }

    /// Calls [`Self::find_violating_parts`] for a complete partition.
    pub fn check_labels(&self, labels: &[u32]) -> ViolatingParts {
        self.find_violating_parts(labels.len(), |v| Some(labels[v] as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_spec(imbalance: f64, min_weights: Vec<Scalar>) -> ConstraintSpec {
        ConstraintSpec { index: 0, imbalance, min_weights }
    }

    #[test]
    fn the_imbalance_is_applied_as_a_decimal() {
        assert_eq!(apply_decimal_imbalance(100, "0.15"), 115);
        assert_eq!(apply_decimal_imbalance(100, "0"), 100);
        assert_eq!(apply_decimal_imbalance(100, "1.29"), 229);
        assert_eq!(apply_decimal_imbalance(10_u128.pow(25), "0.03"), 103 * 10_u128.pow(23));
    }

    #[test]
    fn unit_weights_round_the_target_and_the_minimum_up() {
        let spec = make_spec(0.1, vec![Scalar::Float(2.5), Scalar::Integer(0), Scalar::Integer(1000)]);
        let constraint = WeightConstraint::with_unit_weights(100, spec, &TargetFractions::equal(3));
        assert_eq!(constraint.bounds, [3, 0, 101].map(|min| WeightBounds { min, max: 37 }));
    }

    #[test]
    fn float_weights_can_be_split_evenly() {
        let weights = WeightArray::F64(vec![0.1; 10].into());
        let spec = make_spec(0.0, vec![Scalar::Float(0.5); 2]);
        let constraint = WeightConstraint::new(&weights, spec, &TargetFractions::equal(2));
        assert_eq!(constraint.check_labels(&[0, 0, 0, 0, 0, 1, 1, 1, 1, 1]), ViolatingParts::default());
        let expected = ViolatingParts { underloaded: Some(1), overloaded: Some(0) };
        assert_eq!(constraint.check_labels(&[0, 0, 0, 0, 0, 0, 1, 1, 1, 1]), expected);
    }

    #[test]
    fn huge_weights_are_divided_exactly_if_they_have_a_common_divisor() {
        let weights = WeightArray::I64(vec![1 << 60, 3 << 60, 4 << 60].into());
        let constraint =
            WeightConstraint::new(&weights, make_spec(0.0, Vec::new()), &TargetFractions::equal(2));
        assert!(!constraint.is_rounded());
        assert_eq!((constraint.weights.as_deref(), constraint.bounds[0].max), (Some(&[1, 3, 4][..]), 4));
    }

    #[test]
    fn rounded_weights_are_checked_exactly() {
        let weights = WeightArray::I64(vec![i64::MAX, i64::MAX - 2, 1, 3].into());
        let constraint =
            WeightConstraint::new(&weights, make_spec(0.0, Vec::new()), &TargetFractions::equal(2));
        assert!(constraint.is_rounded());
        assert!(constraint.total_weight < (1 << TOTAL_WEIGHT_BITS) + 4);
        assert_eq!(constraint.check_labels(&[0, 1, 0, 1]).overloaded, None);
        assert_eq!(constraint.check_labels(&[0, 1, 1, 0]).overloaded, Some(0));
    }
}
