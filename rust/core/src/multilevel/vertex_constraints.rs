//! The optional constraint data of the vertices of a level: fixed parts, previous parts and multi-constraint
//! weights.

use std::borrow::Cow;

use crate::graph::{group_by_label, project_values, restrict_labels};
use crate::runtime::parallel;

/// The fixed part of a free vertex.
pub const NOT_FIXED: u32 = u32::MAX;
/// The community ID that is reserved for fixed vertices.
const FIXED_COMMUNITY_ID: u32 = u32::MAX;

#[derive(Default)]
pub struct VertexConstraints<'a> {
    /// The part to which each vertex is fixed, or [`NOT_FIXED`]. On a coarse level, all vertices that are fixed
    /// to one part have been contracted to one vertex.
    pub fixed_parts: Option<Cow<'a, [u32]>>,
    /// The part of each vertex before repartitioning. Free vertices of different parts are not contracted.
    pub previous_parts: Option<Cow<'a, [u32]>>,
    /// The weights of a multi-constraint instance. The vertex weight of the level then combines them.
    pub weights: Option<Cow<'a, ConstraintWeights>>,
}

/// The weight of each vertex in each balance constraint.
#[derive(Clone)]
pub struct ConstraintWeights {
    /// A row-major matrix with a row for each vertex and a column for each constraint.
    pub values: Vec<i64>,
    /// The sum of each column.
    pub totals: Vec<i64>,
    /// The mean of the positive values of each column, rounded up.
    pub means: Vec<i64>,
    /// `values`, with each column multiplied by the [`compute_normalization_factor`] of its mean.
    pub normalized_values: Vec<f32>,
}

/// Returns the factor that scales weights with this `mean` to a mean in [1, 2), for `f32` arithmetic. It is a
/// power of two, so that small integers stay exact.
pub fn compute_normalization_factor(mean: i64) -> f32 {
    1.0 / (1_u64 << mean.ilog2()) as f32
}

impl ConstraintWeights {
    /// The means are computed unless they are given. A subgraph passes those of its graph.
    pub fn new(values: Vec<i64>, constraint_count: usize, means: Option<&[i64]>) -> Self {
        let sum_columns = |transform: fn(i64) -> i64| {
            parallel::sum_by_key(values.len(), constraint_count, |index| {
                (index % constraint_count, transform(values[index]))
            })
        };
        let totals = sum_columns(|value| value);
        let means = means.map(<[i64]>::to_vec).unwrap_or_else(|| {
            let positive_counts = sum_columns(|value| (value > 0).into());
            let compute_mean =
                |(&total, count): (&i64, i64)| (total as u64).div_ceil(count.max(1) as u64).max(1) as i64;
            totals.iter().zip(positive_counts).map(compute_mean).collect()
        });
        let factors: Vec<_> = means.iter().copied().map(compute_normalization_factor).collect();
        let normalized_values = parallel::tabulate(values.len(), |index| {
            values[index] as f32 * factors[index % constraint_count]
        });
        Self { values, totals, means, normalized_values }
    }

    #[inline(always)]
    pub fn constraint_count(&self) -> usize {
        self.totals.len()
    }

    #[inline(always)]
    pub fn get(&self, v: usize, constraint: usize) -> i64 {
        self.values[v * self.constraint_count() + constraint]
    }
}

impl VertexConstraints<'_> {
    /// Returns the constraints of the subgraph on `vertices`.
    pub fn select_vertices(&self, vertices: &[u32]) -> VertexConstraints<'static> {
        let [fixed_parts, previous_parts] = [&self.fixed_parts, &self.previous_parts]
            .map(|parts| Some(project_values(parts.as_ref()?, vertices).into()));
        let weights = self.weights.as_deref().map(|weights| {
            let count = weights.constraint_count();
            let values = parallel::tabulate(vertices.len() * count, |index| {
                weights.get(vertices[index / count] as usize, index % count)
            });
            Cow::Owned(ConstraintWeights::new(values, count, Some(&weights.means)))
        });
        VertexConstraints { fixed_parts, previous_parts, weights }
    }

    /// Returns the constraints of the coarse graph.
    pub fn contract(&self, fine_to_coarse: &[u32], coarse_n: usize) -> VertexConstraints<'static> {
        let fixed_parts =
            self.fixed_parts.as_ref().map(|parts| restrict_labels(parts, fine_to_coarse, coarse_n));
        let previous_parts = self.previous_parts.as_ref().map(|parts| {
            let mut parts = restrict_labels(parts, fine_to_coarse, coarse_n);
            // The members of a fixed coarse vertex can have different previous parts, among which the
            // restriction chooses nondeterministically. The fixed part replaces that choice.
            if let Some(fixed) = &fixed_parts {
                parallel::update_each(&mut parts, |v, part| {
                    *part = if fixed[v] == NOT_FIXED { *part } else { fixed[v] }
                });
            }
            parts
        });
        let weights = self.weights.as_deref().map(|weights| {
            let (members, count) = (group_by_label(fine_to_coarse, coarse_n), weights.constraint_count());
            let sum_members = |index: usize| {
                members.neighbors(index / count).iter().map(|&v| weights.get(v as usize, index % count)).sum()
            };
            Cow::Owned(ConstraintWeights::new(parallel::tabulate(coarse_n * count, sum_members), count, None))
        });
        VertexConstraints {
            fixed_parts: fixed_parts.map(Into::into),
            previous_parts: previous_parts.map(Into::into),
            weights,
        }
    }

    /// Refines `community_ids` so that they also separate different previous parts, and fixed vertices from
    /// free ones. Returns `None` if there are neither fixed nor previous parts.
    pub fn compute_community_ids(&self, community_ids: Option<&[u32]>) -> Option<Vec<u32>> {
        let n = self.fixed_parts.as_ref().or(self.previous_parts.as_ref())?.len();
        Some(parallel::tabulate(n, |v| {
            let previous_part = self.previous_parts.as_ref().map_or(0, |parts| parts[v]);
            let is_fixed = self.fixed_parts.as_ref().is_some_and(|parts| parts[v] != NOT_FIXED);
            // The new ID is a multiplicative hash of the pair (ID, previous part).
            let id =
                community_ids.map_or(0, |ids| ids[v]).wrapping_add(previous_part.wrapping_mul(0x9e37_79b9));
            if is_fixed { FIXED_COMMUNITY_ID } else { id.min(FIXED_COMMUNITY_ID - 1) }
        }))
    }

    /// Gives all vertices that are fixed to one part the label of the smallest of them. No free vertex may have
    /// the ID of a fixed vertex as its label.
    pub fn merge_fixed_vertices(&self, labels: &mut [u32]) {
        let Some(fixed_parts) = &self.fixed_parts else { return };
        let mut representatives = rustc_hash::FxHashMap::default();
        for v in parallel::filter_indices(fixed_parts.len(), |v| fixed_parts[v] != NOT_FIXED) {
            labels[v as usize] = *representatives.entry(fixed_parts[v as usize]).or_insert(v);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contraction_merges_fixed_vertices_and_sums_each_constraint() {
        let constraints = VertexConstraints {
            fixed_parts: Some(vec![NOT_FIXED, 5, NOT_FIXED, 5].into()),
            previous_parts: Some(vec![2, 0, 2, 1].into()),
            weights: Some(Cow::Owned(ConstraintWeights::new(vec![1, 0, 2, 0, 3, 7, 4, 0], 2, None))),
        };
        let mut labels = [0, 1, 0, 3];
        constraints.merge_fixed_vertices(&mut labels);
        assert_eq!(labels, [0, 1, 0, 1]);
        let coarse = constraints.contract(&labels, 2);
        assert_eq!(*coarse.fixed_parts.unwrap(), [NOT_FIXED, 5]);
        assert_eq!(*coarse.previous_parts.unwrap(), [2, 5]);
        let weights = coarse.weights.unwrap();
        assert_eq!((&weights.values[..], &weights.means[..]), (&[4, 7, 6, 0][..], &[5, 7][..]));
    }
}
