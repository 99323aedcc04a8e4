//! Operations on label arrays and on maps between two vertex sets. Each takes O(n) time and is parallel.

use std::sync::atomic::Ordering::Relaxed;

use crate::runtime::{memory, parallel};

/// The distinct values of a label array.
pub struct DistinctLabels {
    /// The labels that occur, in ascending order.
    pub labels: Vec<u32>,
    /// A buffer with an entry for each possible label, which [`compact_labels`] reuses.
    table: Vec<u32>,
}

/// Finds the distinct values of `labels`, all of which must be below `labels.len()`.
pub fn find_distinct_labels(labels: &[u32]) -> DistinctLabels {
    let mut table = memory::alloc_zeroed::<u32>(labels.len());
    let is_used = memory::as_atomic_slice(&mut table);
    parallel::map_ranges(labels.len(), |range| {
        labels[range].iter().for_each(|&label| is_used[label as usize].store(1, Relaxed))
    });
    DistinctLabels { labels: parallel::filter_indices(labels.len(), |label| table[label] == 1), table }
}

/// Replaces each label by its rank among the `distinct` labels, and returns their count.
pub fn compact_labels(labels: &mut [u32], mut distinct: DistinctLabels) -> usize {
    parallel::invert_mapping(&distinct.labels, &mut distinct.table);
    parallel::update_each(labels, |_, label| *label = distinct.table[*label as usize]);
    distinct.labels.len()
}

/// Returns `coarse_values[fine_to_coarse[v]]` for each fine vertex `v`.
pub fn project_values<T: Copy + Send + Sync>(coarse_values: &[T], fine_to_coarse: &[u32]) -> Vec<T> {
    parallel::tabulate(fine_to_coarse.len(), |v| coarse_values[fine_to_coarse[v] as usize])
}

/// Returns the label of each coarse vertex. Its fine vertices must have equal labels: otherwise the choice
/// among them depends on the thread schedule.
pub fn restrict_labels(fine_labels: &[u32], fine_to_coarse: &[u32], coarse_n: usize) -> Vec<u32> {
    let mut representatives = memory::alloc_zeroed(coarse_n);
    parallel::invert_mapping(fine_to_coarse, &mut representatives);
    project_values(fine_labels, &representatives)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compaction_preserves_label_order() {
        let mut labels = [4, 1, 4, 3, 1];
        let distinct = find_distinct_labels(&labels);
        assert_eq!(distinct.labels, [1, 3, 4]);
        assert_eq!(compact_labels(&mut labels, distinct), 3);
        assert_eq!(labels, [2, 0, 2, 1, 0]);
    }

    #[test]
    fn restriction_inverts_projection() {
        let (coarse_labels, fine_to_coarse) = ([7, 9, 8], [2, 0, 2, 1, 0]);
        let fine_labels = project_values(&coarse_labels, &fine_to_coarse);
        assert_eq!(fine_labels, [8, 7, 8, 9, 7]);
        assert_eq!(restrict_labels(&fine_labels, &fine_to_coarse, 3), coarse_labels);
    }
}
