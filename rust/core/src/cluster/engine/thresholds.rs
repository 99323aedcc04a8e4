//! The thresholds that a move must pass, and their bias during coarsening.
//!
//! At a low resolution, clusters spread across weak boundaries before the strong structure has formed, and no
//! single move undoes that. A biased level therefore demands more of a merge than the objective does, as
//! agglomeration by average linkage would. The bias is estimated from a sample of the level's own edges, so
//! it adapts as the vertices grow from level to level.

use super::graph::ClusteringGraph;

/// The bias is estimated from at most this many evenly spaced vertices.
const SAMPLE_SIZE: usize = 48;
/// A coarsening bias of 1 adds this fraction of the median [`BestMerge::density`] to the resolution.
const RESOLUTION_BIAS_FACTOR: f64 = 0.2;
/// A coarsening bias of 1 demands this fraction of the median [`BestMerge::gain`] as the minimum score.
const MIN_SCORE_FACTOR: f64 = 0.55;
/// The best merge of a vertex is discounted if its positive gains sum to more than this multiple of the best
/// gain. A vertex with many equally good neighbors risks little by choosing any of them.
const MAX_UNDISCOUNTED_GAIN_RATIO: f64 = 3.0;

/// The parameters by which local moving scores and accepts clusters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MoveThresholds {
    /// The factor `λ` in the score `w(v, C) − λ × a_v × a_C` of a cluster `C` for a vertex `v`.
    pub scaled_resolution: f64,
    /// A vertex joins another cluster only if its score exceeds this.
    pub min_score: f64,
}

impl MoveThresholds {
    /// Creates the unbiased thresholds, with which local moving maximizes the objective itself.
    pub fn new(scaled_resolution: f64) -> Self {
        Self { scaled_resolution, min_score: 0.0 }
    }

    /// Creates thresholds that are raised in proportion to `coarsening_bias` and to what the median vertex
    /// gains from its best neighbor. Only neighbors with equal `community_ids` count.
    pub fn with_coarsening_bias(
        graph: &ClusteringGraph,
        scaled_resolution: f64,
        coarsening_bias: f64,
        community_ids: Option<&[u32]>,
    ) -> Self {
        if coarsening_bias <= 0.0 {
            return Self::new(scaled_resolution);
        }
        let sample = (0..graph.n()).step_by(1 + graph.n() / SAMPLE_SIZE);
        let mut merges: Vec<_> =
            sample.filter_map(|v| find_best_merge(graph, v, scaled_resolution, community_ids)).collect();
        if merges.is_empty() {
            return Self::new(scaled_resolution);
        }
        let median_density = select_median(&mut merges, |merge| merge.density);
        let median_gain = select_median(&mut merges, |merge| merge.gain);
        Self {
            scaled_resolution: scaled_resolution + coarsening_bias * RESOLUTION_BIAS_FACTOR * median_density,
            min_score: coarsening_bias * MIN_SCORE_FACTOR * median_gain,
        }
    }
}

/// The discounted maxima over the neighbors `u` of a vertex `v`.
struct BestMerge {
    /// The maximum of `w_uv − λ × a_u × a_v`.
    gain: f64,
    /// The maximum of that gain divided by `a_u × a_v`, which has the unit of a scaled resolution.
    density: f64,
}

/// Returns `None` if `v` gains from no neighbor.
fn find_best_merge(
    graph: &ClusteringGraph,
    v: usize,
    scaled_resolution: f64,
    community_ids: Option<&[u32]>,
) -> Option<BestMerge> {
    let (mut max_gain, mut max_density, mut total_gain) = (0.0_f64, 0.0_f64, 0.0);
    graph.for_each_arc(v, |u, weight| {
        // The density needs this product, so the null-model term is computed from it.
        let weight_product = f64::from(graph.null_model_weights[v]) * f64::from(graph.null_model_weights[u]);
        let gain = weight as f64 - scaled_resolution * weight_product;
        if gain > 0.0 && u != v && community_ids.is_none_or(|ids| ids[u] == ids[v]) {
            max_gain = max_gain.max(gain);
            max_density = max_density.max(gain / weight_product);
            total_gain += gain;
        }
    });
    (max_gain > 0.0).then(|| {
        let discount = (MAX_UNDISCOUNTED_GAIN_RATIO * max_gain / total_gain).min(1.0);
        BestMerge { gain: max_gain * discount, density: max_density * discount }
    })
}

fn select_median(merges: &mut [BestMerge], get_value: impl Fn(&BestMerge) -> f64) -> f64 {
    let (_, median, _) =
        merges.select_nth_unstable_by(merges.len() / 2, |a, b| get_value(a).total_cmp(&get_value(b)));
    get_value(median)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::testing::make_singletons;
    use crate::testing::build_graph;

    #[test]
    fn the_bias_is_a_fraction_of_the_median_gain_within_communities() {
        let input = build_graph(10, (0..10).map(|v| (v, (v + 1) % 10)));
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        let edge_weight = graph.scale_resolution(1.0);
        let expected = MoveThresholds {
            scaled_resolution: RESOLUTION_BIAS_FACTOR * edge_weight,
            min_score: MIN_SCORE_FACTOR * edge_weight,
        };
        assert_eq!(MoveThresholds::with_coarsening_bias(&graph, 0.0, 1.0, None), expected);
        let unbiased = MoveThresholds::new(0.0);
        assert_eq!(MoveThresholds::with_coarsening_bias(&graph, 0.0, 0.0, None), unbiased);
        assert_eq!(
            MoveThresholds::with_coarsening_bias(&graph, 0.0, 1.0, Some(&make_singletons(10))),
            unbiased
        );
    }
}
