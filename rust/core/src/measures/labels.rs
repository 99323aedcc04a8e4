//! Validated labels, and parallel sums over the vertices of each label.

use std::ops::Range;

use super::formula_terms::count_pairs;
use crate::Result;
use crate::collections::{Buckets, KeyBlocks};
use crate::error::bail_invalid;
use crate::graph::{Adjacency, Graph, WeightSum};
use crate::runtime::{memory, parallel};

/// Up to this many labels, each task keeps its own dense array of sums. With more labels those arrays would
/// cost more than bucketing the terms by label.
const MAX_DENSE_LABEL_COUNT: usize = 4096;
/// The maximum number of tasks of a dense sum, which bounds the sequential pass that merges their arrays.
const MAX_DENSE_TASK_COUNT: usize = 128;

/// The part or cluster of each vertex of a graph. The labels need not be consecutive, and a label that no vertex
/// has does not count as a part or cluster.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub(super) values: &'a [u32],
    /// The maximum label plus 1, or 0 if there are no vertices.
    pub(super) label_bound: usize,
}

impl<'a> Labels<'a> {
    /// Checks that `values` has one label for each vertex, and that no label exceeds the number of vertices.
    pub fn new(graph: &Graph, values: &'a [u32]) -> Result<Self> {
        let n = graph.n();
        if values.len() != n {
            bail_invalid!("there are {} labels, but the graph has {n} vertices", values.len());
        }
        let chunk_maxima =
            parallel::map_ranges(n, |range| values[range].iter().fold(0, |max, &label| label.max(max)));
        let label_bound = chunk_maxima.into_iter().max().map_or(0, |label| label as usize + 1);
        if label_bound > n + 1 {
            bail_invalid!("label {} exceeds the number of vertices, {n}", label_bound - 1);
        }
        Ok(Self { values, label_bound })
    }

    /// Returns the number of vertices with each label from 0 to the maximum.
    pub fn compute_sizes(self) -> Vec<u64> {
        let chunks = parallel::split_range(self.values.len(), parallel::CHUNK_SIZE).collect();
        self.sum_over_chunks(chunks, |_| [1_i64]).into_iter().map(|[size]| size as u64).collect()
    }

    /// Returns the number of pairs whose vertices have the same label.
    pub(super) fn count_internal_pairs(self) -> u64 {
        self.compute_sizes().into_iter().map(count_pairs).sum()
    }

    /// Returns, for each label, the element-wise sum of `compute_terms(v)` over its vertices. The tasks are
    /// balanced by the degrees in `adjacency`, so `compute_terms` can iterate over the arcs of `v`.
    pub(super) fn sum_by_label<T: WeightSum, const N: usize>(
        self,
        adjacency: &Adjacency,
        compute_terms: impl Fn(usize) -> [T; N] + Sync,
    ) -> Vec<[T; N]> {
        let chunks = adjacency.split_into_tasks();
        if T::IS_EXACT || self.label_bound <= MAX_DENSE_LABEL_COUNT {
            return self.sum_over_chunks(chunks, compute_terms);
        }
        // Dense and bucketed float sums round differently, so unused labels must not decide between them. If
        // few labels are used, they are compacted first.
        let sizes = self.compute_sizes();
        let used_labels = parallel::filter_indices(self.label_bound, |label| sizes[label] > 0);
        if used_labels.len() > MAX_DENSE_LABEL_COUNT {
            return self.sum_over_chunks(chunks, compute_terms);
        }
        let mut ranks = memory::alloc_zeroed(self.label_bound);
        parallel::invert_mapping(&used_labels, &mut ranks);
        let values = parallel::tabulate(self.values.len(), |v| ranks[self.values[v] as usize]);
        let compact_sums =
            Labels { values: &values, label_bound: used_labels.len() }.sum_over_chunks(chunks, compute_terms);
        let mut sums = memory::alloc_zeroed(self.label_bound);
        used_labels.iter().zip(compact_sums).for_each(|(&label, sum)| sums[label as usize] = sum);
        sums
    }

    /// Computes the sums for each label, given consecutive vertex ranges `chunks` that cover all vertices.
    fn sum_over_chunks<T: WeightSum, const N: usize>(
        self,
        chunks: Vec<Range<usize>>,
        compute_terms: impl Fn(usize) -> [T; N] + Sync,
    ) -> Vec<[T; N]> {
        let add_terms = |sum: &mut [T; N], terms: [T; N]| (0..N).for_each(|index| sum[index] += terms[index]);
        let mut sums = memory::alloc_zeroed(self.label_bound);
        if self.label_bound <= MAX_DENSE_LABEL_COUNT || chunks.len() == 1 {
            let tasks = chunks.chunks(chunks.len().div_ceil(MAX_DENSE_TASK_COUNT).max(1));
            let sums_by_task = parallel::map_items(tasks, |_, task_chunks| {
                let mut task_sums = vec![[T::default(); N]; self.label_bound];
                (task_chunks[0].start..task_chunks[task_chunks.len() - 1].end)
                    .for_each(|v| add_terms(&mut task_sums[self.values[v] as usize], compute_terms(v)));
                task_sums
            });
            for task_sums in sums_by_task {
                sums.iter_mut().zip(task_sums).for_each(|(sum, terms)| add_terms(sum, terms));
            }
            return sums;
        }
        // The terms are bucketed by blocks of labels, and each task then owns the sums of one block.
        let blocks = KeyBlocks::new(self.label_bound, chunks.len());
        let buckets = Buckets::new(
            self.values.len(),
            blocks.block_count(),
            |v| blocks.block_of(self.values[v]),
            |v| (self.values[v], compute_terms(v)),
        );
        let block_lens = (0..blocks.block_count()).map(|block| blocks.keys(block).len());
        parallel::map_items(parallel::split_slice(&mut sums, block_lens), |block, block_sums| {
            let first_label = blocks.keys(block).start;
            buckets
                .get(block)
                .iter()
                .for_each(|&(label, terms)| add_terms(&mut block_sums[label as usize - first_label], terms));
        });
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{make_grid, make_random_labels};

    #[test]
    fn dense_compacted_and_bucketed_sums_equal_sequential_sums() {
        let graph = make_grid(150);
        for (label_count, stride) in [(10, 1), (10, 1000), (2 * MAX_DENSE_LABEL_COUNT, 2)] {
            let values: Vec<_> =
                make_random_labels(graph.n(), label_count, 0).iter().map(|label| label * stride).collect();
            let labels = Labels::new(&graph, &values).unwrap();
            let mut expected = vec![[0.0; 2]; labels.label_bound];
            for (v, &label) in values.iter().enumerate() {
                let [size, index_sum] = &mut expected[label as usize];
                (*size, *index_sum) = (*size + 1.0, *index_sum + v as f64);
            }
            assert!(labels.sum_by_label(graph.adjacency(), |v| [1.0, v as f64]) == expected);
            assert!(labels.compute_sizes().into_iter().eq(expected.iter().map(|&[size, _]| size as u64)));
        }
    }

    #[test]
    fn wrong_length_and_large_labels_are_rejected() {
        let graph = make_grid(2);
        assert!(Labels::new(&graph, &[0, 0, 0, 4]).is_ok());
        assert!(Labels::new(&graph, &[0, 0, 0, 5]).is_err());
        assert!(Labels::new(&graph, &[0, 0, 0]).is_err());
    }
}
