//! Contracts each cluster to one vertex, in parallel and in O(n + m) time.
//!
//! A counting sort groups the fine vertices by coarse vertex. The row of a coarse vertex is the sum of the rows
//! of its members, accumulated in a rating map. Its neighbors appear in the order of their first occurrence.

use std::ops::Range;

use super::adjacency::Adjacency;
use super::csr_builder::{BuiltCsr, CsrChunk, build_csr};
use super::prefetch::BatchPrefetcher;
use super::weighted::WeightedGraph;
use crate::collections::{Buckets, DenseRatingMap, KeyBlocks, KeyGroups, RatingMap};
use crate::runtime::parallel::{self, ScratchPool};

/// The approximate number of fine vertices plus arcs for each task.
const TASK_SIZE: usize = 1 << 14;
/// The output buffers of a task grow by this many entries more than the current row needs.
const BUFFER_GROWTH: usize = 1024;

/// The (coarse vertex, fine vertex) pairs of a range of coarse vertices, grouped by coarse vertex.
type Members = KeyGroups<(u32, u32)>;

/// Returns the adjacency lists, the edge weights and the vertex weights of the coarse graph. It has no loops,
/// no edges of weight 0, and no edges at the coarse vertex `excluded_vertex`. Its rows are not sorted.
pub fn contract_graph<G: WeightedGraph>(
    graph: &G,
    fine_to_coarse: &[u32],
    coarse_n: usize,
    excluded_vertex: Option<u32>,
) -> (Adjacency<'static>, Vec<G::EdgeWeight>, Vec<G::VertexWeight>) {
    let arc_count = graph.adjacency().targets.len();
    let (max_arc_count, scratch) = (arc_count.min(coarse_n.saturating_mul(coarse_n)), ScratchPool::default());
    let prefetcher = BatchPrefetcher::new(graph, fine_to_coarse.len());
    let contraction = Contraction { graph, fine_to_coarse, excluded_vertex, prefetcher };
    let size = fine_to_coarse.len() + arc_count;
    let built = build_coarse_rows(
        fine_to_coarse,
        coarse_n,
        max_arc_count,
        size,
        |members, coarse_vertices, chunk| {
            scratch.with(
                || DenseRatingMap::new(coarse_n),
                |ratings| contraction.write_rows(members, coarse_vertices, ratings, chunk),
            )
        },
    );
    (built.adjacency, built.weights, parallel::concat(&built.results))
}

/// Returns rows that list the vertices with each label below `label_count`, in ascending order.
pub fn group_by_label(labels: &[u32], label_count: usize) -> Adjacency<'static> {
    let write_rows = |members: &Members, task_labels: Range<usize>, chunk: &mut CsrChunk<()>| {
        chunk.targets.extend(members.items().iter().map(|&(_, v)| v));
        (0..task_labels.len()).for_each(|offset| chunk.end_row_at(members.range(offset).end));
    };
    build_coarse_rows(labels, label_count, labels.len(), labels.len(), write_rows).adjacency
}

/// Divides the coarse vertices into about `input_size / TASK_SIZE` ranges, and calls `write_rows` with the
/// members of each range, to write one row for each of its coarse vertices.
fn build_coarse_rows<W: Copy + Send + Sync, R: Send>(
    fine_to_coarse: &[u32],
    coarse_n: usize,
    max_arc_count: usize,
    input_size: usize,
    write_rows: impl Fn(&Members, Range<usize>, &mut CsrChunk<W>) -> R + Sync,
) -> BuiltCsr<W, R> {
    let blocks = KeyBlocks::new(coarse_n, input_size / TASK_SIZE);
    let buckets = Buckets::new(
        fine_to_coarse.len(),
        blocks.block_count(),
        |v| blocks.block_of(fine_to_coarse[v]),
        |v| (fine_to_coarse[v], v as u32),
    );
    let scratch = ScratchPool::default();
    build_csr(blocks.block_count(), coarse_n, max_arc_count, |block, chunk| {
        scratch.with(Members::default, |members| {
            members.fill(buckets.get(block), blocks.keys(block), |&(coarse_vertex, _)| coarse_vertex);
            write_rows(members, blocks.keys(block), chunk)
        })
    })
}

/// The input that the tasks of [`contract_graph`] share.
struct Contraction<'a, G> {
    graph: &'a G,
    fine_to_coarse: &'a [u32],
    excluded_vertex: Option<u32>,
    prefetcher: BatchPrefetcher,
}

impl<G: WeightedGraph> Contraction<'_, G> {
    /// Writes the rows of `coarse_vertices`, and returns their vertex weights.
    fn write_rows(
        &self,
        members: &Members,
        coarse_vertices: Range<usize>,
        ratings: &mut DenseRatingMap<G::Sum>,
        chunk: &mut CsrChunk<G::EdgeWeight>,
    ) -> Vec<G::VertexWeight> {
        let Self { graph, fine_to_coarse, excluded_vertex, .. } = *self;
        let (pairs, mut prefetcher) = (members.items(), self.prefetcher.clone());
        let (mut end, mut vertex_weights) = (0, Vec::with_capacity(coarse_vertices.len()));
        for (offset, coarse_vertex) in coarse_vertices.map(|v| v as u32).enumerate() {
            let mut vertex_weight = G::VertexWeight::default();
            if excluded_vertex == Some(coarse_vertex) {
                pairs[members.range(offset)]
                    .iter()
                    .for_each(|&(_, v)| vertex_weight += graph.vertex_weight(v as usize));
                vertex_weights.push(vertex_weight);
                chunk.end_row_at(end);
                continue;
            }
            for index in members.range(offset) {
                if let Some(batch) =
                    prefetcher.begin_batch(index..pairs.len(), |index| (pairs[index].1, true))
                {
                    let neighbors =
                        batch.prefetch_entries(graph.vertex_weight_slice()).expand_to_neighbors(graph);
                    neighbors.map_ids(fine_to_coarse, |&id| id).prefetch_entries(ratings.ratings());
                } else if !prefetcher.is_enabled() {
                    graph.prefetch_ahead(&pairs[index..], |&(_, v)| v);
                }
                let v = pairs[index].1 as usize;
                vertex_weight += graph.vertex_weight(v);
                graph.add_ratings(v, ratings, move |u| fine_to_coarse[u]);
            }
            vertex_weights.push(vertex_weight);
            ratings.take(coarse_vertex);
            ratings.take(excluded_vertex.unwrap_or(coarse_vertex));
            if chunk.targets.len() < end + ratings.len() {
                chunk.targets.resize(end + ratings.len() + BUFFER_GROWTH, 0);
                chunk.weights.resize(end + ratings.len() + BUFFER_GROWTH, G::EdgeWeight::default());
            }
            let targets = &mut chunk.targets[..];
            let weights = &mut chunk.weights[..targets.len()];
            for (target, weight) in ratings.drain() {
                // A repeated or removed target has the rating 0, and the next entry overwrites it.
                (targets[end], weights[end]) = (target, G::narrow_weight(weight));
                end += usize::from(weight != G::Sum::default());
            }
            chunk.end_row_at(end);
        }
        chunk.targets.truncate(end);
        chunk.weights.truncate(end);
        vertex_weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::project_values;
    use crate::testing::{
        assert_same_on_any_thread_count, make_irregular_graph, make_random_labels, to_level_graph,
        with_random_weights,
    };

    #[test]
    fn contraction_preserves_every_cut_and_the_vertex_weights() {
        let input = with_random_weights(&make_irregular_graph(20_000, 80_000, 1), 1, 9);
        let (fine, fine_to_coarse) = (to_level_graph(&input), make_random_labels(20_000, 3000, 2));
        assert_same_on_any_thread_count(|| {
            let coarse = fine.contract(&fine_to_coarse, 3000);
            let labels = make_random_labels(3000, 5, 3);
            assert_eq!(
                coarse.compute_cut(&labels),
                fine.compute_cut(&project_values(&labels, &fine_to_coarse))
            );
            let members = group_by_label(&fine_to_coarse, 3000);
            for v in 0..coarse.n() {
                assert!(
                    members.neighbors(v).iter().all(|&member| fine_to_coarse[member as usize] == v as u32)
                );
                assert_eq!(coarse.vertex_weight(v), members.degree(v) as i64);
                assert!(!coarse.adjacency.neighbors(v).contains(&(v as u32)));
            }
            (coarse.adjacency.targets.to_vec(), coarse.edge_weights.unwrap().to_vec())
        });
    }

    #[test]
    fn the_excluded_vertex_keeps_its_weight_and_has_no_edges() {
        let input = make_irregular_graph(200, 800, 1);
        let fine_to_coarse: Vec<_> = (0..200).map(|v| v % 10).collect();
        let (adjacency, _, vertex_weights) =
            contract_graph(&to_level_graph(&input), &fine_to_coarse, 10, Some(4));
        assert_eq!((adjacency.degree(4), vertex_weights[4]), (0, 20));
        assert!(!adjacency.targets.contains(&4));
    }
}
