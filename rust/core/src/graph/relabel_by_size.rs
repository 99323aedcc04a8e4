//! The numbering of clusters in all results: by descending size, and then by smallest vertex.

use std::cmp::Reverse;

use crate::collections::Buckets;
use crate::runtime::{memory, parallel};

/// Each size below this has its own bucket. The few larger clusters share one, which is sorted by comparison.
const BUCKET_COUNT: usize = 128;
/// Each task has a counter for every label, so the number of tasks is limited. It does not affect the result.
const MAX_TASK_COUNT: usize = 8;
const MIN_VERTICES_PER_TASK: usize = 8 * parallel::CHUNK_SIZE;

/// The labels of one range of vertices.
#[derive(Default)]
struct LabelHistogram {
    /// The number of vertices with each label.
    counts: Vec<u32>,
    /// The labels that occur, in the order of their first occurrence.
    distinct_labels: Vec<u32>,
}

impl LabelHistogram {
    fn new(labels: &[u32], label_count: usize) -> Self {
        let mut counts = memory::alloc_zeroed::<u32>(label_count);
        let mut distinct_labels = memory::alloc_zeroed::<u32>(label_count.min(labels.len()) + 1);
        let mut distinct_count = 0;
        for &label in labels {
            let count = &mut counts[label as usize];
            distinct_labels[distinct_count] = label;
            distinct_count += usize::from(*count == 0);
            *count += 1;
        }
        distinct_labels.truncate(distinct_count);
        Self { counts, distinct_labels }
    }
}

/// Renumbers `labels`, which are below `label_count`, and returns the old label of each new one. O(n).
pub(crate) fn relabel_by_size(labels: &mut [u32], label_count: usize) -> Vec<u32> {
    let n = labels.len();
    let task_count =
        parallel::thread_count().min(MAX_TASK_COUNT).min(n.div_ceil(MIN_VERTICES_PER_TASK)).max(1);
    let range_len = n.div_ceil(task_count).max(1);
    let histograms =
        parallel::map_items(labels.chunks(range_len), |_, labels| LabelHistogram::new(labels, label_count));
    // Singletons come last and are often the majority of the clusters, so they bypass the sort.
    let (clusters, singletons): (Vec<_>, Vec<_>) =
        parallel::map(histograms.len(), |task| list_new_clusters(&histograms, task)).into_iter().unzip();
    let clusters = parallel::concat(&clusters);
    let get_bucket = |index: usize| BUCKET_COUNT.saturating_sub(clusters[index].1 as usize);
    let mut by_size = Buckets::new(clusters.len(), BUCKET_COUNT, get_bucket, |index| clusters[index]);
    by_size.get_mut(0).sort_by_key(|&(_, size)| Reverse(size));
    let mut old_labels =
        memory::alloc_with_capacity(clusters.len() + singletons.iter().map(Vec::len).sum::<usize>());
    parallel::extend(
        &mut old_labels,
        by_size.into_items().chunks(parallel::CHUNK_SIZE).map(|chunk| chunk.iter().map(|&(label, _)| label)),
    );
    parallel::extend(&mut old_labels, singletons.iter().map(|labels| labels.iter().copied()));
    // The first histogram is no longer needed, and has an entry for each label.
    let mut new_labels = histograms.into_iter().next().unwrap_or_default().counts;
    parallel::invert_mapping(&old_labels, &mut new_labels);
    parallel::map_items(labels.chunks_mut(range_len), |_, labels| {
        labels.iter_mut().for_each(|label| *label = new_labels[*label as usize])
    });
    old_labels
}

/// Lists the clusters whose smallest vertex is in the range of `task`, in the order of that vertex. Returns
/// (label, size) for those with several vertices, and the labels of the singletons.
fn list_new_clusters(histograms: &[LabelHistogram], task: usize) -> (Vec<(u32, u32)>, Vec<u32>) {
    let labels = &histograms[task].distinct_labels;
    let (mut clusters, mut singletons) = (vec![(0, 0); labels.len()], vec![0; labels.len()]);
    let (mut cluster_count, mut singleton_count) = (0, 0);
    for &label in labels {
        let sum_counts = |histograms: &[LabelHistogram]| {
            histograms.iter().map(|histogram| histogram.counts[label as usize]).sum::<u32>()
        };
        let (is_new, size) = (sum_counts(&histograms[..task]) == 0, sum_counts(&histograms[task..]));
        // The label is written to both lists, and at most one of them keeps it. This avoids a branch.
        (clusters[cluster_count], singletons[singleton_count]) = ((label, size), label);
        cluster_count += usize::from(is_new & (size > 1));
        singleton_count += usize::from(is_new & (size == 1));
    }
    clusters.truncate(cluster_count);
    singletons.truncate(singleton_count);
    (clusters, singletons)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, make_random_labels};

    #[test]
    fn clusters_are_ordered_by_size_and_then_by_smallest_vertex() {
        let n = 3 * MIN_VERTICES_PER_TASK;
        let input: Vec<_> = make_random_labels(n, n, 1)
            .iter()
            .map(|&value| n as u32 / (1 + value) + value % 2 * value)
            .collect();
        let (labels, old_labels) = assert_same_on_any_thread_count(|| {
            let mut labels = input.clone();
            let old_labels = relabel_by_size(&mut labels, 2 * n);
            (labels, old_labels)
        });
        assert!(labels.iter().map(|&label| old_labels[label as usize]).eq(input));
        let mut keys = vec![(0_i64, n); old_labels.len()];
        for (v, &label) in labels.iter().enumerate() {
            let (negated_size, smallest_vertex) = &mut keys[label as usize];
            (*negated_size, *smallest_vertex) = (*negated_size - 1, v.min(*smallest_vertex));
        }
        assert!(keys.is_sorted());
    }
}
