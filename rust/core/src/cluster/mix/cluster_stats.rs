//! The sums from which the measures of a cluster follow in constant time.
//!
//! All weights are in units of the largest edge weight.

use std::ops::{Add, Sub};

/// This replaces a divisor of 0.
pub const MIN_DIVISOR: f64 = 1e-30;

/// The sums of a set of vertices.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClusterStats {
    /// The number of vertices.
    pub size: f64,
    /// The weight of the edges with both ends in the set, loops excluded.
    pub internal_weight: f64,
    /// The weight of the edges with exactly one end in the set.
    pub cut_weight: f64,
    pub loop_weight: f64,
}

impl ClusterStats {
    /// Returns the sums of the union with the disjoint set `other`. Edges of total weight `connection` join
    /// the two.
    #[inline(always)]
    pub fn add_set(self, other: Self, connection: f64) -> Self {
        self.combine_sums(other, connection, f64::add)
    }

    /// Returns the sums without the subset `other`. Edges of total weight `connection` join it to the
    /// remainder.
    #[inline(always)]
    pub fn remove_set(self, other: Self, connection: f64) -> Self {
        self.combine_sums(other, connection, f64::sub)
    }

    #[inline(always)]
    fn combine_sums(self, other: Self, connection: f64, operation: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            size: operation(self.size, other.size),
            internal_weight: operation(self.internal_weight, other.internal_weight + connection),
            cut_weight: operation(self.cut_weight, other.cut_weight - 2.0 * connection),
            loop_weight: operation(self.loop_weight, other.loop_weight),
        }
    }

    /// The number of unordered pairs of distinct vertices.
    #[inline(always)]
    pub fn pair_count(self) -> f64 {
        0.5 * self.size * (self.size - 1.0)
    }

    /// The sum of the weighted degrees, in which a loop counts twice.
    #[inline(always)]
    pub fn volume(self) -> f64 {
        2.0 * (self.internal_weight + self.loop_weight) + self.cut_weight
    }

    /// Returns the terms of this cluster in the three sums. `graph_stats` are the sums of all vertices.
    ///
    /// The performance deficit of a clustering is the sum of its terms divided by the number of all pairs.
    /// The other two measures are the means of their terms.
    #[inline(always)]
    pub fn compute_terms(self, graph_stats: Self) -> AdditiveMeasures {
        let (volume, cut_weight) = (self.volume(), self.cut_weight);
        // Only rounding can make the smaller volume less than the cut.
        let smaller_volume = volume.min(graph_stats.volume() - volume).max(cut_weight).max(MIN_DIVISOR);
        let smaller_size = self.size.min(graph_stats.size - self.size).max(1.0);
        AdditiveMeasures {
            performance_deficit: self.pair_count() - self.internal_weight + 0.5 * cut_weight,
            conductance: cut_weight / smaller_volume,
            expansion: cut_weight / smaller_size,
        }
    }
}

/// A value for each of the three measures that are sums or means over clusters.
#[derive(Clone, Copy, Debug)]
pub struct AdditiveMeasures {
    pub performance_deficit: f64,
    pub conductance: f64,
    pub expansion: f64,
}

impl AdditiveMeasures {
    pub const fn splat(value: f64) -> Self {
        Self { performance_deficit: value, conductance: value, expansion: value }
    }

    /// Applies `operation` to the two values of each measure.
    #[inline(always)]
    pub fn zip_with(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            performance_deficit: operation(self.performance_deficit, other.performance_deficit),
            conductance: operation(self.conductance, other.conductance),
            expansion: operation(self.expansion, other.expansion),
        }
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.performance_deficit + self.conductance + self.expansion
    }

    pub fn mean(self) -> f64 {
        self.sum() / 3.0
    }
}

/// The sums over all clusters that determine the coverage and the mirror coverage.
#[derive(Clone, Copy, Debug, Default)]
pub struct IntraClusterTotals {
    pub internal_weight: f64,
    pub pair_count: f64,
}
