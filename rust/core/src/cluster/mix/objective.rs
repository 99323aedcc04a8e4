//! The scalar cost that the annealer minimizes in place of the four measures.
//!
//! ```text
//! cost = Σ over non-empty clusters C of cost(C) + infeasibility penalty
//! cost(C) = Σ over the three additive measures i of coefficient_i × term_i(C)
//!           + density_penalty × max(0, min_density × pair_count(C) − internal_weight(C)) − cluster_offset
//! coefficient_i = objective_weight_i / Σ over clusters C of term_i(C)
//! ```
//!
//! The coefficients are recomputed before each sweep, so a change of the cost approximates the weighted sum
//! of the relative changes of the measures. Conductance and expansion are means, which also depend on the
//! number of clusters. `cluster_offset` linearizes that: a cluster counts by how far its terms exceed the
//! current means. The minimum density is not additive, so it is a soft constraint on each cluster.

use std::ops::{Add, Div, Mul};

use super::candidate::MIN_COVERAGE;
use super::cluster_stats::{AdditiveMeasures, ClusterStats, IntraClusterTotals, MIN_DIVISOR};
use crate::runtime::parallel;

/// The cost of a unit of missing coverage. The measures cost about 1 in total, so feasibility comes first.
const INFEASIBILITY_PENALTY: f64 = 1e6;
/// At the start, the weight that a cluster lacks for the minimum density costs this multiple of the
/// performance cost of the pairs that it would support.
const INITIAL_DENSITY_PENALTY: f64 = 3.0;
/// That multiple grows quadratically to this, so that the density is enforced by the end.
const FINAL_DENSITY_PENALTY: f64 = 100.0;
/// Before each sweep, an objective weight grows by this multiple of the amount by which its measure, relative
/// to its reference, exceeds the mean of the three.
const ADAPTATION_RATE: f64 = 3.0;
/// The limits on the relative change of an objective weight in one sweep.
const MIN_WEIGHT_GROWTH: f64 = -0.3;
const MAX_WEIGHT_GROWTH: f64 = 0.4;
/// The limits on an adapted objective weight, which starts at 1.
const MIN_OBJECTIVE_WEIGHT: f64 = 0.1;
const MAX_OBJECTIVE_WEIGHT: f64 = 10.0;

/// The parameters of the cost. They are valid after the first call of
/// [`ScalarizedObjective::update_coefficients`].
pub struct ScalarizedObjective {
    graph_stats: ClusterStats,
    min_density: f64,
    /// The measures that should improve by equal fractions. Without them, only performance has a weight.
    reference_measures: Option<AdditiveMeasures>,
    objective_weights: AdditiveMeasures,
    coefficients: AdditiveMeasures,
    density_penalty: f64,
    cluster_offset: f64,
}

impl ScalarizedObjective {
    pub fn new(
        graph_stats: ClusterStats,
        min_density: f64,
        reference_measures: Option<AdditiveMeasures>,
    ) -> Self {
        let objective_weights = match reference_measures {
            Some(_) => AdditiveMeasures::splat(1.0),
            None => AdditiveMeasures { performance_deficit: 1.0, conductance: 0.0, expansion: 0.0 },
        };
        Self {
            graph_stats,
            min_density,
            reference_measures,
            objective_weights,
            coefficients: AdditiveMeasures::splat(0.0),
            density_penalty: 0.0,
            cluster_offset: 0.0,
        }
    }

    /// Linearizes the cost at `clusters`, with more weight on the measures that have improved least.
    /// `progress` is the fraction of the sweeps that are complete.
    pub fn update_coefficients(&mut self, clusters: &[ClusterStats], progress: f64) {
        let (term_sums, cluster_count) = self.sum_terms(clusters);
        if let Some(reference_measures) = self.reference_measures {
            let divisors = AdditiveMeasures {
                performance_deficit: self.graph_stats.pair_count(),
                conductance: cluster_count,
                expansion: cluster_count,
            };
            let reference_sums = divisors.zip_with(reference_measures, f64::mul);
            let ratios =
                term_sums.zip_with(reference_sums, |sum, reference_sum| sum / reference_sum.max(MIN_DIVISOR));
            let mean_ratio = ratios.mean();
            self.objective_weights = self.objective_weights.zip_with(ratios, |weight, ratio| {
                let growth =
                    (ADAPTATION_RATE * (ratio - mean_ratio)).clamp(MIN_WEIGHT_GROWTH, MAX_WEIGHT_GROWTH);
                (weight * (1.0 + growth)).clamp(MIN_OBJECTIVE_WEIGHT, MAX_OBJECTIVE_WEIGHT)
            });
        }
        self.coefficients = self.objective_weights.zip_with(term_sums, f64::div);
        self.cluster_offset =
            (self.objective_weights.conductance + self.objective_weights.expansion) / cluster_count;
        let penalty_factor =
            INITIAL_DENSITY_PENALTY + (FINAL_DENSITY_PENALTY - INITIAL_DENSITY_PENALTY) * progress * progress;
        self.density_penalty =
            self.coefficients.performance_deficit / self.min_density.max(MIN_DIVISOR) * penalty_factor;
    }

    /// Returns the sums of the terms of the non-empty `clusters`, and their count. All are raised above 0.
    fn sum_terms(&self, clusters: &[ClusterStats]) -> (AdditiveMeasures, f64) {
        let zero = (AdditiveMeasures::splat(0.0), 0.0);
        let add = |(sums, count): (AdditiveMeasures, f64),
                   (other_sums, other_count): (AdditiveMeasures, f64)| {
            (sums.zip_with(other_sums, f64::add), count + other_count)
        };
        let partial_sums = parallel::map_ranges(clusters.len(), |range| {
            let non_empty_clusters = clusters[range].iter().filter(|cluster| cluster.size > 0.0);
            non_empty_clusters.map(|cluster| (cluster.compute_terms(self.graph_stats), 1.0)).fold(zero, add)
        });
        let (sums, count) = partial_sums.into_iter().fold(zero, add);
        (sums.zip_with(AdditiveMeasures::splat(MIN_DIVISOR), f64::max), count.max(1.0))
    }

    /// Returns the internal weight that `cluster` lacks for the minimum density.
    #[inline(always)]
    pub fn compute_density_deficit(&self, cluster: ClusterStats) -> f64 {
        (self.min_density * cluster.pair_count() - cluster.internal_weight).max(0.0)
    }

    /// Returns `cost(cluster)`, which is 0 for an empty cluster.
    #[inline(always)]
    pub fn compute_cluster_cost(&self, cluster: ClusterStats) -> f64 {
        let cost = self.coefficients.zip_with(cluster.compute_terms(self.graph_stats), f64::mul).sum();
        if cluster.size > 0.0 {
            cost + self.density_penalty * self.compute_density_deficit(cluster) - self.cluster_offset
        } else {
            0.0
        }
    }

    /// Estimates the cost of cutting a unit of weight between two clusters with the sums of `cluster`.
    #[inline(always)]
    pub fn estimate_cut_cost(&self, cluster: ClusterStats) -> f64 {
        let AdditiveMeasures { performance_deficit, conductance, expansion } = self.coefficients;
        performance_deficit
            + 2.0 * (conductance / cluster.volume().max(MIN_DIVISOR) + expansion / cluster.size)
    }

    /// Returns [`INFEASIBILITY_PENALTY`] times the Euclidean norm of the amounts by which the coverage and
    /// the mirror coverage fall short of [`MIN_COVERAGE`].
    #[inline(always)]
    pub fn compute_infeasibility_penalty(&self, totals: IntraClusterTotals) -> f64 {
        let ClusterStats { internal_weight: edge_weight, loop_weight, .. } = self.graph_stats;
        let total_weight = edge_weight + loop_weight;
        let total_missing_weight = self.graph_stats.pair_count() - edge_weight;
        let weight_deficit = MIN_COVERAGE * total_weight - totals.internal_weight - loop_weight;
        let missing_weight_excess =
            totals.pair_count - totals.internal_weight - (1.0 - MIN_COVERAGE) * total_missing_weight;
        if (weight_deficit <= 0.0) & (missing_weight_excess <= 0.0) {
            return 0.0;
        }
        let coverage_deficit = weight_deficit.max(0.0) / total_weight.max(MIN_DIVISOR);
        let mirror_deficit = missing_weight_excess.max(0.0) / total_missing_weight.max(MIN_DIVISOR);
        INFEASIBILITY_PENALTY * (coverage_deficit * coverage_deficit + mirror_deficit * mirror_deficit).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two triangles that one edge joins.
    const GRAPH_STATS: ClusterStats =
        ClusterStats { size: 6.0, internal_weight: 7.0, cut_weight: 0.0, loop_weight: 0.0 };
    const TRIANGLE: ClusterStats =
        ClusterStats { size: 3.0, internal_weight: 3.0, cut_weight: 1.0, loop_weight: 0.0 };

    #[test]
    fn the_measure_that_is_worst_relative_to_its_reference_gains_weight() {
        // The two triangles have the reference performance and expansion, but twice the reference
        // conductance.
        let reference = AdditiveMeasures {
            performance_deficit: 1.0 / 15.0,
            conductance: 0.5 / 7.0,
            expansion: 1.0 / 3.0,
        };
        let mut objective = ScalarizedObjective::new(GRAPH_STATS, 0.0, Some(reference));
        objective.update_coefficients(&[TRIANGLE, ClusterStats::default(), TRIANGLE], 0.0);
        let weights = objective.objective_weights;
        assert!(weights.conductance > 1.0 && weights.performance_deficit < 1.0 && weights.expansion < 1.0);
        // The offset cancels the cost of average conductance and expansion.
        assert!((2.0 * objective.compute_cluster_cost(TRIANGLE) - weights.performance_deficit).abs() < 1e-12);
    }

    #[test]
    fn only_a_coverage_or_mirror_coverage_below_one_half_is_penalized() {
        let objective = ScalarizedObjective::new(GRAPH_STATS, 0.0, None);
        let compute_penalty = |internal_weight, pair_count| {
            objective.compute_infeasibility_penalty(IntraClusterTotals { internal_weight, pair_count })
        };
        assert_eq!(compute_penalty(6.0, 6.0), 0.0);
        assert_eq!(compute_penalty(0.0, 0.0), 0.5 * INFEASIBILITY_PENALTY);
        assert_eq!(compute_penalty(7.0, 15.0), 0.5 * INFEASIBILITY_PENALTY);
    }
}
