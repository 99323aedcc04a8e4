//! A k-way partition of one level, with the part weights and boundary flags that refiners need.

use std::sync::atomic::Ordering::Relaxed;

use crate::graph::{WeightedGraph, project_values};
use crate::multilevel::LevelGraph;
use crate::runtime::random::Seed;
use crate::runtime::{memory, parallel};

/// The number of vertices and arcs that the estimate of the mean cut edge weight aims to sample.
const CUT_SAMPLE_SIZE: usize = 1 << 14;
/// The largest distance between sampled vertices, so that the sample still meets a thin boundary.
const MAX_CUT_SAMPLE_STRIDE: usize = 13;
/// The largest number of vertex pairs that a random perturbation swaps.
const MAX_RANDOM_SWAP_COUNT: usize = 3;
/// The number of vertices per task in a loop that reads the adjacency list of each.
pub const ROW_SCAN_CHUNK_SIZE: usize = 1024;

/// A partition of a [`LevelGraph`]. It does not borrow the graph, so that it can outlive a coarse level; the
/// methods take the graph as a parameter. The label of a vertex is the index of its part, in `0..k`. Neither
/// the cut nor any gains are cached.
///
/// Every method maintains two invariants, which [`Self::debug_validate`] checks. A method that takes part
/// weights, weight deltas or an `update` closure relies on its caller for the first.
///
/// 1. `part_weights` holds the sums of the vertex weights by label.
/// 2. Every boundary vertex, that is, one with a neighbor in another part, is a boundary candidate. Other
///    vertices may be candidates too, so a move never has to rescan the neighbors' adjacency lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionedGraph {
    labels: Vec<u32>,
    /// Indexed by the weight index `part * constraint_count + constraint`.
    part_weights: Vec<i64>,
    /// 1 for a boundary candidate and 0 otherwise. The flags are bytes so that tasks can set them atomically.
    boundary_candidates: Vec<u8>,
}

/// The assignment of `vertex` to the part `target`.
#[derive(Clone, Copy)]
pub struct VertexMove {
    pub vertex: u32,
    pub target: u32,
}

/// The moves of one task, and their total effect on the part weights.
pub struct MoveBatch {
    pub moves: Vec<VertexMove>,
    /// Pairs of a weight index and the weight that the moves add there.
    pub weight_deltas: Vec<(u32, i64)>,
}

/// A vertex with the key by which it is grouped.
#[derive(Clone, Copy, Default)]
pub struct KeyedVertex {
    pub key: u32,
    pub vertex: u32,
}

/// Returns the number of vertices in each of `k` parts.
pub fn compute_part_sizes(labels: &[u32], k: usize) -> Vec<usize> {
    parallel::sum_by_key(labels.len(), k, |v| (labels[v] as usize, 1))
}

fn compute_part_weights(graph: &LevelGraph, labels: &[u32], k: usize) -> Vec<i64> {
    let constraint_count = graph.constraint_count();
    let sum_constraint = |constraint| {
        parallel::sum_by_key(graph.n(), k, |v| (labels[v] as usize, graph.constraint_weight(v, constraint)))
    };
    let sums: Vec<_> = (0..constraint_count).map(sum_constraint).collect();
    (0..k * constraint_count).map(|index| sums[index % constraint_count][index / constraint_count]).collect()
}

impl PartitionedGraph {
    /// Creates a partition into `k` parts in which every vertex is a boundary candidate.
    pub fn new(graph: &LevelGraph, labels: Vec<u32>, k: usize) -> Self {
        let part_weights = compute_part_weights(graph, &labels, k);
        Self::from_labels_and_weights(labels, part_weights)
    }

    /// Creates a partition whose `part_weights` are already known.
    pub fn from_labels_and_weights(labels: Vec<u32>, part_weights: Vec<i64>) -> Self {
        let boundary_candidates = parallel::tabulate(labels.len(), |_| 1);
        Self { labels, part_weights, boundary_candidates }
    }

    #[inline(always)]
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The part weights, indexed by `part * constraint_count + constraint`.
    #[inline(always)]
    pub fn part_weights(&self) -> &[i64] {
        &self.part_weights
    }

    /// Returns true for every boundary vertex, and possibly for other vertices.
    #[inline(always)]
    pub fn is_boundary_candidate(&self, v: usize) -> bool {
        self.boundary_candidates[v] == 1
    }

    pub fn into_labels(self) -> Vec<u32> {
        self.labels
    }

    /// Returns the same partition on the next finer level.
    pub fn project(self, fine_to_coarse: &[u32]) -> Self {
        Self {
            labels: project_values(&self.labels, fine_to_coarse),
            boundary_candidates: project_values(&self.boundary_candidates, fine_to_coarse),
            part_weights: self.part_weights,
        }
    }

    /// Moves `v` to the part `target` in O(degree) time, without checking any constraint, not even whether
    /// `v` is fixed. Moving `v` back restores the labels and the part weights, but `v` and its neighbors
    /// remain boundary candidates.
    pub fn move_vertex(&mut self, graph: &LevelGraph, v: usize, target: u32) {
        graph.move_vertex_weights(v, &mut self.part_weights, [self.labels[v], target]);
        self.labels[v] = target;
        self.boundary_candidates[v] = 1;
        graph.for_each_arc(v, |u, _| self.boundary_candidates[u] = 1);
    }

    /// Moves each of two vertices to the part of the other.
    pub fn swap_vertices(&mut self, graph: &LevelGraph, [u, v]: [usize; 2]) {
        let (u_part, v_part) = (self.labels[u], self.labels[v]);
        self.move_vertex(graph, u, v_part);
        self.move_vertex(graph, v, u_part);
    }

    /// Swaps up to [`MAX_RANDOM_SWAP_COUNT`] random pairs of free vertices. This perturbation escapes from
    /// the local optima of a small graph, to which bisection and single moves always return.
    pub fn swap_random_vertices(mut self, graph: &LevelGraph, seed: Seed) -> Self {
        if graph.n() == 0 {
            return self;
        }
        let mut rng = seed.to_rng();
        for _ in 0..rng.next_below(MAX_RANDOM_SWAP_COUNT + 1) {
            let pair = [rng.next_below(graph.n()), rng.next_below(graph.n())];
            if pair.iter().all(|&v| graph.is_free(v)) {
                self.swap_vertices(graph, pair);
            }
        }
        self
    }

    /// Applies `batches` in parallel. No vertex may occur in more than one move. The part weights change only
    /// by the `weight_deltas`, which the caller must compute.
    pub fn apply_moves(&mut self, graph: &LevelGraph, batches: &[MoveBatch]) {
        let labels = memory::as_atomic_slice(&mut self.labels);
        let candidates = memory::as_atomic_bytes(&mut self.boundary_candidates);
        parallel::for_each(batches.len(), |index| {
            for &VertexMove { vertex, target } in &batches[index].moves {
                labels[vertex as usize].store(target, Relaxed);
                candidates[vertex as usize].store(1, Relaxed);
                graph.for_each_arc(vertex as usize, |u, _| candidates[u].store(1, Relaxed));
            }
        });
        for &(weight_index, delta) in batches.iter().flat_map(|batch| &batch.weight_deltas) {
            self.part_weights[weight_index as usize] += delta;
        }
    }

    /// Calls `update(labels, part_weights)`, which must keep the two consistent, and then makes every vertex
    /// a boundary candidate.
    pub fn update_all_labels<R>(&mut self, update: impl FnOnce(&mut [u32], &mut [i64]) -> R) -> R {
        let result = update(&mut self.labels, &mut self.part_weights);
        parallel::update_each(&mut self.boundary_candidates, |_, flag| *flag = 1);
        result
    }

    /// Like [`Self::update_all_labels`], for the distinct vertices in `region`, whose labels `update`
    /// receives in that order. It may change only the labels of vertices whose neighbors are all in `region`.
    pub fn update_region_labels<R>(
        &mut self,
        region: &[u32],
        update: impl FnOnce(&mut [u32], &mut [i64]) -> R,
    ) -> R {
        let mut region_labels = project_values(&self.labels, region);
        let result = update(&mut region_labels, &mut self.part_weights);
        let labels = memory::as_atomic_slice(&mut self.labels);
        let candidates = memory::as_atomic_bytes(&mut self.boundary_candidates);
        parallel::map_ranges(region.len(), |range| {
            for (&v, &part) in region[range.clone()].iter().zip(&region_labels[range]) {
                labels[v as usize].store(part, Relaxed);
                candidates[v as usize].store(1, Relaxed);
            }
        });
        result
    }

    /// Returns the boundary vertices in ascending order, and removes all other vertices from the candidates.
    /// The key of a vertex is the minimum of `rank_part` over its own part and the parts of its neighbors.
    /// Fixed vertices are included. A caller that needs no key can pass `|part| part`.
    pub fn collect_boundary(
        &mut self,
        graph: &LevelGraph,
        rank_part: impl Fn(u32) -> u32 + Copy + Sync,
    ) -> Vec<KeyedVertex> {
        let candidates = parallel::filter_indices(graph.n(), |v| self.is_boundary_candidate(v));
        let (labels, flags) = (&self.labels[..], memory::as_atomic_bytes(&mut self.boundary_candidates));
        parallel::concat(&parallel::map_items(candidates.chunks(ROW_SCAN_CHUNK_SIZE), move |_, chunk| {
            let (mut boundary, mut count) = (vec![KeyedVertex::default(); chunk.len()], 0);
            for (index, &vertex) in chunk.iter().enumerate() {
                graph.prefetch_ahead(&chunk[index..], |&v| v);
                let own_part = labels[vertex as usize];
                let (mut key, mut differing_bits) = (rank_part(own_part), 0);
                for &u in graph.adjacency.neighbors(vertex as usize) {
                    key = key.min(rank_part(labels[u as usize]));
                    differing_bits |= labels[u as usize] ^ own_part;
                }
                // The append is branch-free: the entry is overwritten unless `count` advances.
                boundary[count] = KeyedVertex { key, vertex };
                count += usize::from(differing_bits != 0);
                flags[vertex as usize].store((differing_bits != 0).into(), Relaxed);
            }
            boundary.truncate(count);
            boundary
        }))
    }

    /// Estimates the mean weight of a cut edge from a sample of the vertices. Returns 1 if the graph has no
    /// edge weights, and otherwise infinity if the sample contains no cut edge.
    pub fn estimate_mean_cut_weight(&self, graph: &LevelGraph) -> f32 {
        if graph.edge_weights.is_none() {
            return 1.0;
        }
        let stride = (graph.size() / CUT_SAMPLE_SIZE).clamp(1, MAX_CUT_SAMPLE_STRIDE);
        let samples = parallel::map_ranges(graph.n(), |range| {
            let (mut total_weight, mut arc_count) = (0, 0);
            for v in range.step_by(stride).filter(|&v| self.is_boundary_candidate(v)) {
                graph.for_each_arc(v, |u, weight| {
                    let is_cut = u64::from(self.labels[u] != self.labels[v]);
                    total_weight += is_cut * u64::from(weight);
                    arc_count += is_cut;
                });
            }
            (total_weight, arc_count)
        });
        let total_weight: u64 = samples.iter().map(|&(weight, _)| weight).sum();
        let arc_count: u64 = samples.iter().map(|&(_, count)| count).sum();
        if arc_count == 0 { f32::INFINITY } else { total_weight as f32 / arc_count as f32 }
    }

    /// Computes the edge cut from the adjacency lists of the boundary candidates.
    pub fn compute_cut(&self, graph: &LevelGraph) -> i64 {
        let sums = parallel::map_items(graph.adjacency.split_into_tasks(), |_, vertices| {
            let mut sum = 0;
            for v in vertices.filter(|&v| self.is_boundary_candidate(v)) {
                graph.for_each_arc(v, |u, weight| {
                    sum += i64::from(weight) * i64::from(self.labels[u] != self.labels[v])
                });
            }
            sum
        });
        let cut = sums.into_iter().sum::<i64>() / 2;
        debug_assert_eq!(cut, graph.compute_cut(&self.labels));
        cut
    }

    /// In a build with debug assertions, recomputes the part weights and the boundary in O(n + m) time and
    /// panics if an invariant is violated. Otherwise does nothing.
    pub fn debug_validate(&self, graph: &LevelGraph) {
        if !cfg!(debug_assertions) {
            return;
        }
        assert_eq!((self.labels.len(), self.boundary_candidates.len()), (graph.n(), graph.n()));
        let k = self.part_weights.len() / graph.constraint_count();
        let expected_weights = compute_part_weights(graph, &self.labels, k);
        assert_eq!(self.part_weights, expected_weights, "the part weights do not match the labels");
        let is_on_boundary =
            |v| graph.adjacency.neighbors(v).iter().any(|&u| self.labels[u as usize] != self.labels[v]);
        let unflagged =
            parallel::find_first(graph.n(), |v| !self.is_boundary_candidate(v) && is_on_boundary(v));
        assert_eq!(unflagged, None, "a boundary vertex is not a boundary candidate");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{make_grid, make_random_labels, to_level_graph, with_random_weights};

    const SIDE: usize = 12;

    /// Splits the grid into three horizontal stripes, with only the boundary vertices as candidates.
    fn make_stripes(graph: &LevelGraph) -> PartitionedGraph {
        let labels = (0..graph.n()).map(|v| (3 * v / graph.n()) as u32).collect();
        let mut partition = PartitionedGraph::new(graph, labels, 3);
        partition.collect_boundary(graph, |part| part);
        partition
    }

    #[test]
    fn collect_boundary_returns_exactly_the_boundary_with_minimum_ranks() {
        let grid = make_grid(SIDE as u32);
        let graph = to_level_graph(&grid);
        let mut partition = make_stripes(&graph);
        let boundary = partition.collect_boundary(&graph, |part| 2 - part);
        let actual: Vec<_> = boundary.iter().map(|entry| (entry.vertex as usize, entry.key)).collect();
        let expected: Vec<_> =
            (3 * SIDE..5 * SIDE).map(|v| (v, 1)).chain((7 * SIDE..9 * SIDE).map(|v| (v, 0))).collect();
        assert_eq!(actual, expected);
        assert_eq!((0..graph.n()).filter(|&v| partition.is_boundary_candidate(v)).count(), 4 * SIDE);
    }

    #[test]
    fn single_and_bulk_moves_maintain_the_invariants() {
        let grid = with_random_weights(&make_grid(SIDE as u32), 1, 9);
        let graph = to_level_graph(&grid);
        let [mut single, mut batched, mut all, mut regional] = [(); 4].map(|()| make_stripes(&graph));
        for (v, target) in make_random_labels(graph.n(), 3, 1).into_iter().enumerate().step_by(7) {
            let source = single.labels()[v];
            single.move_vertex(&graph, v, target);
            let moves = vec![VertexMove { vertex: v as u32, target }];
            batched
                .apply_moves(&graph, &[MoveBatch { moves, weight_deltas: vec![(source, -1), (target, 1)] }]);
            let update = |label: &mut u32, part_weights: &mut [i64]| {
                *label = target;
                graph.move_vertex_weights(v, part_weights, [source, target]);
            };
            all.update_all_labels(|labels, part_weights| update(&mut labels[v], part_weights));
            let region = [&[v as u32], graph.adjacency.neighbors(v)].concat();
            regional
                .update_region_labels(&region, |labels, part_weights| update(&mut labels[0], part_weights));
            for partition in [&single, &batched, &all, &regional] {
                partition.debug_validate(&graph);
                assert_eq!(partition.compute_cut(&graph), graph.compute_cut(single.labels()));
            }
        }
    }

    #[test]
    fn projection_preserves_the_cut_and_the_invariants() {
        let grid = make_grid(SIDE as u32);
        let fine = to_level_graph(&grid);
        let fine_to_coarse: Vec<_> = (0..fine.n() as u32).map(|v| v / 2).collect();
        let coarse = fine.contract(&fine_to_coarse, fine.n() / 2);
        let partition = make_stripes(&coarse);
        let expected_cut = partition.compute_cut(&coarse);
        let projected = partition.project(&fine_to_coarse);
        projected.debug_validate(&fine);
        assert_eq!(projected.compute_cut(&fine), expected_cut);
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "the part weights do not match the labels")]
    fn validation_detects_stale_part_weights() {
        let grid = make_grid(SIDE as u32);
        let graph = to_level_graph(&grid);
        let mut partition = make_stripes(&graph);
        partition.update_all_labels(|labels, _| labels[0] = 1);
        partition.debug_validate(&graph);
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "a boundary vertex is not a boundary candidate")]
    fn validation_detects_stale_boundary_flags() {
        let grid = make_grid(SIDE as u32);
        let graph = to_level_graph(&grid);
        let mut partition = make_stripes(&graph);
        partition.labels.swap(0, graph.n() - 1);
        partition.debug_validate(&graph);
    }
}
