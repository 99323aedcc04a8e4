//! Compares coverage and mirror coverage with ½ in exact arithmetic, in O(n + m) time.
//!
//! Let D = Σ w over the internal pairs − Σ w over the cut pairs. Then:
//!
//! - coverage ≥ ½ if and only if D + Σ w over the loops ≥ 0;
//! - mirror coverage ≥ ½ if and only if D + M × (number of cut pairs − number of internal pairs) ≥ 0.

use super::formula_terms::count_pairs;
use super::labels::Labels;
use crate::graph::{Graph, Scalar, WeightSum, with_weight};
use crate::runtime::parallel;

/// Every finite `f64` is a multiple of 2^−`EXPONENT_OFFSET`, and is below 2^`EXPONENT_OFFSET`.
const EXPONENT_OFFSET: usize = 1074;
/// The number of explicitly stored significand bits of an `f64`.
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The number of vertices and arcs in one task. It is large because each task returns two [`ExactSum`] arrays.
const TASK_WORK: usize = 1 << 20;

/// An exact sum of weights, whose value is Σ `coefficients[i]` × 2^(i − [`EXPONENT_OFFSET`]).
struct ExactSum {
    coefficients: Vec<i128>,
}

impl ExactSum {
    fn new() -> Self {
        Self { coefficients: vec![0; 2 * EXPONENT_OFFSET] }
    }

    /// Adds `weight × factor`. `weight` must not be negative.
    fn add_product(&mut self, weight: Scalar, factor: i128) {
        let (index, significand) = match weight {
            Scalar::Integer(value) => (EXPONENT_OFFSET, value),
            Scalar::Float(value) => {
                let biased_exponent = value.abs().to_bits() >> FRACTION_BITS;
                let fraction = value.to_bits() & ((1 << FRACTION_BITS) - 1);
                // A subnormal has a biased exponent of 0, the scale of exponent 1, and no implicit leading bit.
                (
                    biased_exponent.max(1) as usize - 1,
                    (fraction | biased_exponent.min(1) << FRACTION_BITS).into(),
                )
            }
        };
        self.coefficients[index] += significand * factor;
    }

    fn add_sum(&mut self, other: &Self) {
        self.coefficients
            .iter_mut()
            .zip(&other.coefficients)
            .for_each(|(coefficient, term)| *coefficient += term);
    }

    /// Propagates the carries from the lowest power upward. Each shift rounds down, which preserves whether the
    /// sum is negative.
    fn is_negative(&self) -> bool {
        self.coefficients.iter().fold(0, |carry, coefficient| (carry >> 1) + coefficient) < 0
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct CoverageThresholds {
    pub coverage_reaches_half: bool,
    pub mirror_coverage_reaches_half: bool,
}

/// Determines which of the two coverages are at least ½. No edge weight may be negative.
pub(super) fn check_coverage_thresholds(graph: &Graph, labels: Labels) -> CoverageThresholds {
    let (adjacency, label_values) = (graph.adjacency(), labels.values);
    // M is recomputed, because the statistics of the graph hold it as a rounded float.
    let select_max = |max: Scalar, weight: Scalar| if weight > max { weight } else { max };
    let task_results = with_weight!(graph.weights(), |get_weight| {
        parallel::map_items(adjacency.split_by_work(TASK_WORK), |_, vertices| {
            let (mut difference, mut loop_weight, mut max_weight) =
                (ExactSum::new(), ExactSum::new(), Scalar::Integer(0));
            for u in vertices {
                for (arc, &v) in
                    adjacency.arcs(u).zip(adjacency.neighbors(u)).filter(|&(_, &v)| v as usize <= u)
                {
                    let weight = get_weight(arc).to_scalar();
                    let sign = if label_values[v as usize] == label_values[u] { 1 } else { -1 };
                    let sum = if v as usize == u { &mut loop_weight } else { &mut difference };
                    sum.add_product(weight, sign);
                    max_weight = select_max(max_weight, weight);
                }
            }
            (difference, loop_weight, max_weight)
        })
    });
    let (mut coverage_margin, mut mirror_margin, mut max_weight) =
        (ExactSum::new(), ExactSum::new(), Scalar::Integer(0));
    for (difference, loop_weight, task_max_weight) in task_results {
        mirror_margin.add_sum(&difference);
        coverage_margin.add_sum(&difference);
        coverage_margin.add_sum(&loop_weight);
        max_weight = select_max(max_weight, task_max_weight);
    }
    let cut_pair_surplus =
        i128::from(count_pairs(graph.n() as u64)) - 2 * i128::from(labels.count_internal_pairs());
    mirror_margin.add_product(
        if max_weight.to_f64() > 0.0 { max_weight } else { Scalar::Integer(1) },
        cut_pair_surplus,
    );
    CoverageThresholds {
        coverage_reaches_half: !coverage_margin.is_negative(),
        mirror_coverage_reaches_half: !mirror_margin.is_negative(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::measures::testing::generate_small_instances;

    proptest! {
        #[test]
        fn thresholds_match_their_definitions(instance in generate_small_instances(0)) {
            let max_weight = instance.compute_max_weight();
            let cut = instance.sum_weights(|u, v| instance.is_cut(u, v));
            let mirror_margin = instance.sum_over_pairs(|is_cut, weight| {
                (max_weight - weight.unwrap_or(0.0)) * if is_cut { 1.0 } else { -1.0 }
            });
            let expected = CoverageThresholds {
                coverage_reaches_half: 2.0 * cut <= instance.sum_weights(|_, _| true),
                mirror_coverage_reaches_half: mirror_margin >= 0.0,
            };
            prop_assert_eq!(check_coverage_thresholds(&instance.graph, instance.labels()), expected);
        }
    }

    #[test]
    fn exact_sum_cancels_across_the_whole_exponent_range() {
        let mut sum = ExactSum::new();
        for value in [f64::MAX, 3.0, f64::MIN_POSITIVE] {
            sum.add_product(Scalar::Float(value), 1);
            sum.add_product(Scalar::Float(value / 2.0), -2);
        }
        sum.add_product(Scalar::Integer(3), -1);
        sum.add_product(Scalar::Float(0.75), 4);
        assert!(!sum.is_negative());
        sum.add_product(Scalar::Float(0.0_f64.next_up()), -1);
        assert!(sum.is_negative());
    }
}
