//! The objectives of correlation clustering.

use super::edge_sums::{EdgeClass, NonEdgeCounts, count_non_edges, sum_over_edges};
use super::labels::Labels;
use crate::graph::{Graph, Scalar, WeightSum, with_weight};
use crate::{Error, Hint, Result};

/// The options that turn a graph into an instance of correlation clustering.
#[derive(Clone, Copy, Debug, Default)]
pub struct CorrelationCosts {
    /// Whether negative edge weights are allowed.
    pub signed: bool,
    /// The cost of an internal pair that has no edge. The default is 0 if `signed`, and 1 otherwise.
    pub absent: Option<Scalar>,
}

impl CorrelationCosts {
    /// Checks that `graph` and these options form a valid instance, and returns `absent` or its default.
    pub fn validate_for(self, graph: &Graph) -> Result<Scalar> {
        if !self.signed {
            graph.check_non_negative_weights_with_hint(Hint::SignedInstance)?;
        }
        let absent = self.absent.unwrap_or(Scalar::Integer((!self.signed).into()));
        if !(0.0..f64::INFINITY).contains(&absent.to_f64()) {
            return Err(Error::invalid_parameter("absent", "finite and not negative", absent));
        }
        Ok(absent)
    }
}

/// The two objectives of correlation clustering, for which a pair without an edge has w = −`absent`. Loops
/// contribute to neither.
#[derive(Clone, Copy, Debug)]
pub struct CorrelationScores {
    /// Σ max(w, 0) over the cut pairs + Σ max(−w, 0) over the internal pairs.
    pub disagreements: Scalar,
    /// Σ max(w, 0) over the internal pairs + Σ max(−w, 0) over the cut pairs.
    pub agreements: Scalar,
}

/// Computes the [`CorrelationScores`] in O(n + m) time.
pub fn compute_correlation_scores(
    graph: &Graph,
    labels: Labels,
    costs: CorrelationCosts,
) -> Result<CorrelationScores> {
    let absent = costs.validate_for(graph)?;
    let [edge_disagreements, edge_agreements] = with_weight!(graph.weights(), |get_weight| {
        sum_over_edges(graph, labels, |arc, class| score_edge(get_weight(arc), class))
            .map(WeightSum::to_scalar)
    });
    let non_edges =
        if absent.to_f64() > 0.0 { count_non_edges(graph, labels) } else { NonEdgeCounts::default() };
    Ok(CorrelationScores {
        disagreements: edge_disagreements.add_product(absent, non_edges.internal),
        agreements: edge_agreements.add_product(absent, non_edges.cut),
    })
}

/// Returns the contributions of one edge as `[disagreement, agreement]`.
#[inline(always)]
fn score_edge<T: WeightSum>(weight: T, EdgeClass { is_cut, is_internal, .. }: EdgeClass) -> [T; 2] {
    let positive_weight = weight.keep_if(weight > T::default());
    let negative_magnitude = positive_weight - weight;
    [
        positive_weight.keep_if(is_cut) + negative_magnitude.keep_if(is_internal),
        positive_weight.keep_if(is_internal) + negative_magnitude.keep_if(is_cut),
    ]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::measures::testing::{assert_deterministic, generate_small_instances};
    use crate::testing::{make_grid, with_random_weights};

    proptest! {
        #[test]
        fn scores_match_their_definitions(instance in generate_small_instances(-5), absent in 0..3_i128) {
            let costs = CorrelationCosts { signed: true, absent: Some(Scalar::Integer(absent)) };
            let actual = compute_correlation_scores(&instance.graph, instance.labels(), costs).unwrap();
            let sum_magnitudes = |counts_agreements: bool| instance.sum_over_pairs(|is_cut, weight| {
                let weight = weight.unwrap_or(-absent as f64);
                if (is_cut == (weight < 0.0)) == counts_agreements { weight.abs() } else { 0.0 }
            });
            prop_assert_eq!(actual.disagreements.to_f64(), sum_magnitudes(false));
            prop_assert_eq!(actual.agreements.to_f64(), sum_magnitudes(true));
        }
    }

    #[test]
    fn scores_are_deterministic() {
        assert_deterministic(|graph, labels| {
            compute_correlation_scores(graph, labels, CorrelationCosts::default()).unwrap()
        });
    }

    #[test]
    fn signed_option_controls_negative_weights_and_the_default_cost() {
        let (unsigned, signed) =
            (CorrelationCosts::default(), CorrelationCosts { signed: true, absent: None });
        let negative_graph = with_random_weights(&make_grid(2), -2, -1);
        assert_eq!(unsigned.validate_for(&make_grid(2)).unwrap(), Scalar::Integer(1));
        assert_eq!(signed.validate_for(&negative_graph).unwrap(), Scalar::Integer(0));
        assert_eq!(unsigned.validate_for(&negative_graph).unwrap_err().hint(), Some(Hint::SignedInstance));
    }
}
