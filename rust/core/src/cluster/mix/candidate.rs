//! A clustering together with the measures of the mix objective.

use crate::graph::Graph;
use crate::measures::{self, Labels};

/// The rules of the challenge demand this coverage and this mirror coverage.
pub const MIN_COVERAGE: f64 = 0.5;

/// A clustering and its measures.
#[derive(Clone, Debug)]
pub struct MixCandidate {
    /// The cluster of each vertex. Clusters are numbered in order of decreasing size.
    pub labels: Vec<u32>,
    /// The performance, the minimum density, the average conductance and the average expansion, in this
    /// order.
    pub measures: [f64; 4],
    /// The fraction of the edge weight that lies inside clusters.
    pub coverage: f64,
    /// The fraction of the missing weight that lies between clusters. The missing weight of a pair is the
    /// largest edge weight minus its own weight.
    pub mirror_coverage: f64,
}

impl MixCandidate {
    /// Measures `labels` in O(n + m) time. `graph` must have no negative weight.
    pub(super) fn new(graph: &Graph, labels: Vec<u32>) -> Self {
        let validated_labels = Labels::new(graph, &labels).expect("the solver returns valid labels");
        let pairs =
            measures::compute_pair_measures(graph, validated_labels).expect("the graph was validated");
        let clusters = measures::compute_cluster_measures(graph, validated_labels, 0.0)
            .expect("the graph was validated");
        Self {
            labels,
            measures: [
                pairs.performance,
                clusters.min_density,
                clusters.average_conductance,
                clusters.average_expansion,
            ],
            coverage: pairs.coverage,
            mirror_coverage: pairs.mirror_coverage,
        }
    }

    pub(super) fn has_enough_coverage(&self) -> bool {
        self.coverage >= MIN_COVERAGE
    }

    /// Returns the smaller of the coverage and the mirror coverage.
    pub(super) fn get_smaller_coverage(&self) -> f64 {
        self.coverage.min(self.mirror_coverage)
    }

    pub(super) fn is_feasible(&self) -> bool {
        self.get_smaller_coverage() >= MIN_COVERAGE
    }

    pub(super) fn get_min_density(&self) -> f64 {
        -self.get_losses().negated_min_density
    }

    pub(super) fn get_losses(&self) -> MixLosses {
        let [performance, min_density, conductance, expansion] = self.measures;
        MixLosses {
            performance_deficit: 1.0 - performance,
            negated_min_density: -min_density,
            conductance,
            expansion,
        }
    }
}

/// The four measures of a clustering, oriented so that lower is better.
#[derive(Clone, Copy)]
pub struct MixLosses {
    /// This is 1 minus the performance.
    pub performance_deficit: f64,
    pub negated_min_density: f64,
    pub conductance: f64,
    pub expansion: f64,
}

impl MixLosses {
    pub const MEASURE_COUNT: usize = 4;

    /// Pairs each loss with the same loss of `other`.
    pub fn zip(self, other: Self) -> [(f64, f64); Self::MEASURE_COUNT] {
        [
            (self.performance_deficit, other.performance_deficit),
            (self.negated_min_density, other.negated_min_density),
            (self.conductance, other.conductance),
            (self.expansion, other.expansion),
        ]
    }

    /// Returns whether no loss exceeds that of `other`.
    pub fn weakly_dominates(self, other: Self) -> bool {
        self.zip(other).iter().all(|(loss, other_loss)| loss <= other_loss)
    }
}
