//! The measures that depend only on whether each pair is cut: edge cut, coverage, mirror coverage and performance.

use super::edge_sums::{EdgeClass, count_non_edges, sum_over_edges};
use super::exact_coverage::check_coverage_thresholds;
use super::formula_terms::{count_pairs, divide_or, get_max_weight};
use super::labels::Labels;
use crate::Result;
use crate::graph::{Graph, Scalar, WeightSum, with_weight};

/// An upper bound on the rounding error of a coverage. A value this close to ½ is compared with ½ exactly.
const MAX_COVERAGE_ERROR: f64 = 1e-6;
/// An `f64` represents every integer up to this one.
const MAX_EXACT_INTEGER: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Computes the edge cut: Σ w over the cut pairs.
///
/// ```
/// use partita_core::graph::{Graph, Scalar};
/// use partita_core::measures::{Labels, compute_edge_cut};
/// let path = Graph::from_edges(3, &[0, 1], &[1, 2], None, None).unwrap();
/// let labels = Labels::new(&path, &[0, 0, 1]).unwrap();
/// assert_eq!(compute_edge_cut(&path, labels).unwrap(), Scalar::Integer(1));
/// ```
pub fn compute_edge_cut(graph: &Graph, labels: Labels) -> Result<Scalar> {
    graph.check_non_negative_weights()?;
    Ok(with_weight!(graph.weights(), |get_weight| {
        let [cut] = sum_over_edges(graph, labels, |arc, class| [get_weight(arc).keep_if(class.is_cut)]);
        cut.to_scalar()
    }))
}

/// The clustering measures that are sums over pairs, in the [notation of this module](crate::measures). Each is
/// 1 if its denominator is 0.
#[derive(Clone, Copy, Debug)]
pub struct PairMeasures {
    /// (Σ w over the internal pairs and the loops) / W.
    pub coverage: f64,
    /// (Σ (M − w) over the cut pairs) / (Σ (M − w) over all pairs).
    pub mirror_coverage: f64,
    /// (Σ w over the internal pairs + Σ (M − w) over the cut pairs) / (M × n(n − 1)/2).
    pub performance: f64,
}

/// Computes the [`PairMeasures`]. Each coverage is at least ½ if and only if its exact value is.
pub fn compute_pair_measures(graph: &Graph, labels: Labels) -> Result<PairMeasures> {
    graph.check_non_negative_weights()?;
    let max_weight = get_max_weight(graph);
    // The deficit of a pair is (M − w) / M. It is summed edge by edge, because a difference of totals would
    // suffer from cancellation.
    let [cut_weight, internal_weight, loop_weight, cut_edge_deficit, internal_edge_deficit] =
        with_weight!(graph.weights(), |get_weight| {
            sum_over_edges(graph, labels, |arc, EdgeClass { is_cut, is_internal, is_loop }| {
                let weight = get_weight(arc).to_f64();
                let deficit = (max_weight - weight) / max_weight;
                [
                    weight.keep_if(is_cut),
                    weight.keep_if(is_internal),
                    weight.keep_if(is_loop),
                    deficit.keep_if(is_cut),
                    deficit.keep_if(is_internal),
                ]
            })
        });
    let non_edges = count_non_edges(graph, labels);
    let cut_deficit = cut_edge_deficit + non_edges.cut as f64;
    let covered_weight = internal_weight + loop_weight;
    let mut coverage = divide_or(covered_weight, covered_weight + cut_weight, 1.0);
    let mut mirror_coverage =
        divide_or(cut_deficit, cut_deficit + internal_edge_deficit + non_edges.internal as f64, 1.0);
    // A large integer weight can differ from M and still round to it, so the error bound does not hold then.
    let is_near_half = |value: f64| (value - 0.5).abs() < MAX_COVERAGE_ERROR;
    if max_weight > MAX_EXACT_INTEGER || is_near_half(coverage) || is_near_half(mirror_coverage) {
        let thresholds = check_coverage_thresholds(graph, labels);
        coverage = clamp_to_half(coverage, thresholds.coverage_reaches_half);
        mirror_coverage = clamp_to_half(mirror_coverage, thresholds.mirror_coverage_reaches_half);
    }
    let pair_count = count_pairs(graph.n() as u64) as f64;
    let performance = divide_or(internal_weight / max_weight + cut_deficit, pair_count, 1.0);
    Ok(PairMeasures { coverage, mirror_coverage, performance })
}

/// Returns the float nearest to `value` that is at least ½ if `reaches_half`, and below ½ otherwise.
fn clamp_to_half(value: f64, reaches_half: bool) -> f64 {
    if reaches_half { value.max(0.5) } else { value.min(0.5_f64.next_down()) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::WeightArray;
    use crate::measures::testing::{assert_close, assert_deterministic, generate_small_instances};

    proptest! {
        #[test]
        fn measures_match_their_definitions(instance in generate_small_instances(0)) {
            let (graph, labels, max_weight) = (&instance.graph, instance.labels(), instance.compute_max_weight());
            let cut = instance.sum_weights(|u, v| instance.is_cut(u, v));
            prop_assert_eq!(compute_edge_cut(graph, labels).unwrap().to_f64(), cut);

            let total_weight = instance.sum_weights(|_, _| true);
            let internal_weight = instance.sum_weights(|u, v| u != v && !instance.is_cut(u, v));
            let get_deficit = |weight: Option<f64>| max_weight - weight.unwrap_or(0.0);
            let cut_deficit = instance.sum_over_pairs(|is_cut, weight| if is_cut { get_deficit(weight) } else { 0.0 });
            let total_deficit = instance.sum_over_pairs(|_, weight| get_deficit(weight));
            let max_score = instance.sum_over_pairs(|_, _| max_weight);
            let actual = compute_pair_measures(graph, labels).unwrap();
            assert_close(actual.coverage, divide_or(total_weight - cut, total_weight, 1.0));
            assert_close(actual.mirror_coverage, divide_or(cut_deficit, total_deficit, 1.0));
            assert_close(actual.performance, divide_or(internal_weight + cut_deficit, max_score, 1.0));
        }
    }

    #[test]
    fn measures_are_deterministic() {
        assert_deterministic(|graph, labels| {
            (compute_edge_cut(graph, labels).unwrap(), compute_pair_measures(graph, labels).unwrap())
        });
    }

    /// Evaluates a triangle in which the first edge is internal and the other two are cut.
    fn evaluate_triangle(weights: WeightArray) -> PairMeasures {
        let graph = Graph::from_edges(3, &[0, 0, 1], &[1, 2, 2], Some(&weights), None).unwrap();
        compute_pair_measures(&graph, Labels::new(&graph, &[0, 0, 1]).unwrap()).unwrap()
    }

    #[test]
    fn rounding_does_not_move_a_coverage_across_one_half() {
        let evaluate_floats = |weights: [f64; 3]| evaluate_triangle(WeightArray::F64(weights[..].into()));
        assert_eq!(evaluate_floats([1.0, 0.75, 0.25]).coverage, 0.5);
        assert_eq!(evaluate_floats([1.0, 1.0, 5e-324]).coverage, 0.5_f64.next_down());
        assert_eq!(evaluate_floats([0.0, 1.0, 5e-324]).mirror_coverage, 0.5_f64.next_down());
        // All three weights round to the same float, but only the internal edge has a deficit.
        let large_integers = WeightArray::I64(vec![(1 << 60) - 1, 1 << 60, 1 << 60].into());
        assert!(evaluate_triangle(large_integers).mirror_coverage < 0.5);
    }
}
