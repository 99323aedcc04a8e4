//! Size-constrained label propagation (Meyerhenke, Sanders and Schulz, 2014), on the deterministic
//! [local-moving driver](crate::local_moving). A round takes O(n + m) time.
//!
//! All vertices start as singletons. Each joins the best adjacent cluster that stays within the weight limit.
//!
//! Singletons of different slices can request each other's cluster. If all those requests were accepted, no
//! two vertices would merge, and coarsening would stall. So in the first round, the request of a vertex is
//! rejected if its target is the cluster of a smaller vertex that leaves it in the same sub-round. Every
//! cycle of requests contains such a request, so every chain of accepted ones ends in a cluster that keeps a member.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::cluster_selection::ClusterSelector;
use super::level_graph::LevelGraph;
use crate::collections::{DenseRatingMap, RatingMap};
use crate::graph::BatchPrefetcher;
use crate::local_moving::{CommitRule, Move, MoveLog, MoveRequest, SliceView, SubroundDriver};
use crate::runtime::memory;
use crate::runtime::parallel::{self, ScratchPool};
use crate::runtime::random::Seed;

/// With this many sub-rounds in a round, most adjacent vertices do not choose at the same time.
const MAX_SUBROUND_COUNT: usize = 8;
/// The number of vertices plus arcs in a slice.
const SLICE_SIZE: usize = 1 << 14;
/// A graph with fewer slices is processed as one slice, sequentially.
const MIN_PARALLEL_SLICE_COUNT: usize = 4;
/// Labels that are equal modulo this share a rating, which keeps the rating map in the cache. Such collisions
/// are rare, and at worst cost a little quality.
const MAX_RATING_MAP_LEN: usize = 1 << 16;
/// Vertex weights are shifted to the right until their total has at most this many bits, so that cluster
/// weights fit in `u32`.
const TOTAL_WEIGHT_BITS: u32 = 30;
/// If the weight limit is at most about this many mean vertex weights, clusters become full early. The first
/// round then uses [`ClusterSelector::select_by_relative_connection`].
const SMALL_CLUSTER_SIZE: i64 = 10;
/// The `weight_offset` of that rule, in mean vertex weights.
const RELATIVE_WEIGHT_OFFSET: f32 = 4.0;

/// The parameters for clustering one level.
#[derive(Clone, Copy)]
pub struct LabelPropagationConfig<'a> {
    pub max_cluster_weight: i64,
    /// In the first round only vertices that are still singletons move. In later rounds all do.
    pub round_count: usize,
    /// Vertices with different IDs never share a cluster.
    pub community_ids: Option<&'a [u32]>,
}

/// Returns the cluster of each vertex, as a label below n.
pub fn propagate_labels(graph: &LevelGraph, config: LabelPropagationConfig, seed: Seed) -> Vec<u32> {
    let n = graph.n();
    let mut slices = graph.adjacency.split_by_work(SLICE_SIZE);
    if slices.len() < MIN_PARALLEL_SLICE_COUNT {
        slices = std::iter::once(0..n).collect();
    }
    let subround_count = MAX_SUBROUND_COUNT.min(slices.len().div_ceil(2));
    let list_running_slices = |subround: usize| -> Vec<_> {
        slices.chunks(subround_count).map(|block| block.get(subround).cloned().unwrap_or(n..n)).collect()
    };
    let subrounds: Vec<_> = (0..subround_count).map(list_running_slices).collect();
    let copy_len = subrounds.iter().map(|running| running.iter().map(Range::len).sum()).max().unwrap_or(0);
    let weight_shift = (graph.total_vertex_weight.max(1).ilog2() + 1).saturating_sub(TOTAL_WEIGHT_BITS);
    let get_initial_weight = |v| if v < n { get_scaled_weight(graph, v, weight_shift) } else { u32::MAX };
    let mut labels = parallel::tabulate(n + copy_len + 1, |v| v as u32);
    let mut cluster_weights = parallel::tabulate(n + copy_len + 1, get_initial_weight);
    let state = LabelPropagation {
        graph,
        config,
        labels: memory::as_atomic_slice(&mut labels),
        cluster_weights: memory::as_atomic_slice(&mut cluster_weights),
        weight_shift,
        max_scaled_weight: (config.max_cluster_weight.min(graph.total_vertex_weight) >> weight_shift) as u32,
        prefetcher: BatchPrefetcher::new(graph, n),
    };
    let mut driver =
        SubroundDriver::new(state.labels, &[state.cluster_weights], &slices, subround_count, || ());
    let scratch = ScratchPool::default();
    for round in 0..config.round_count {
        for running in &subrounds {
            let visit_slice = |view, _, _: &mut (), log: &mut MoveLog<()>| {
                scratch.with(
                    || DenseRatingMap::new(state.labels.len().min(MAX_RATING_MAP_LEN)),
                    |connections| state.visit_slice(view, round, seed.child(round), connections, log),
                )
            };
            driver.propose_moves(running, 0..running.len(), |_, _, _| true, visit_slice);
            driver.commit_moves(&WeightLimitRule { state: &state, running, is_first_round: round == 0 });
        }
    }
    labels.truncate(n);
    labels
}

#[inline(always)]
fn get_scaled_weight(graph: &LevelGraph, v: usize, weight_shift: u32) -> u32 {
    ((graph.vertex_weight(v) >> weight_shift) as u32).max(1)
}

/// The state that all tasks share. Both arrays have an entry for each vertex, then the copies of the running
/// slices, and last the entry of the sentinel cluster, which is too heavy for any vertex to join.
struct LabelPropagation<'a> {
    graph: &'a LevelGraph<'a>,
    config: LabelPropagationConfig<'a>,
    labels: &'a [AtomicU32],
    /// Sums of [`get_scaled_weight`].
    cluster_weights: &'a [AtomicU32],
    weight_shift: u32,
    max_scaled_weight: u32,
    prefetcher: BatchPrefetcher,
}

impl LabelPropagation<'_> {
    /// Lets each vertex of the slice choose its cluster, and records the moves in `log`.
    fn visit_slice(
        &self,
        view: SliceView,
        round: usize,
        seed: Seed,
        connections: &mut DenseRatingMap,
        log: &mut MoveLog<()>,
    ) {
        let Self { graph, config, labels, cluster_weights, weight_shift, max_scaled_weight, .. } = *self;
        let weight_offset =
            RELATIVE_WEIGHT_OFFSET * (graph.mean_vertex_weight() >> weight_shift).max(1) as f32;
        let uses_relative_rule =
            round == 0 && config.max_cluster_weight / SMALL_CLUSTER_SIZE <= graph.mean_vertex_weight();
        let sentinel_label = (labels.len() - 1) as u32;
        let may_move = |v: usize| {
            round > 0
                || cluster_weights[view.copy_index(v)].load(Relaxed)
                    == get_scaled_weight(graph, v, weight_shift)
        };
        let get_label = move |u: usize| labels[view.resolve_index(u)].load(Relaxed);
        let get_cluster_weight =
            move |cluster: u32| cluster_weights[view.resolve_index(cluster as usize)].load(Relaxed);
        let add_cluster_weight = |cluster: u32, change: u32| {
            let weight = &cluster_weights[view.copy_index(cluster as usize)];
            weight.store(weight.load(Relaxed).wrapping_add(change), Relaxed);
        };
        let mut prefetcher = self.prefetcher.clone();
        for v in view.vertices() {
            if let Some(batch) = prefetcher.begin_batch(v..view.vertices().end, |v| (v as u32, may_move(v))) {
                let neighbors = batch
                    .expand_to_neighbors(graph)
                    .prefetch_entries(config.community_ids.unwrap_or_default());
                neighbors.map_ids(labels, |label| label.load(Relaxed)).prefetch_entries(cluster_weights);
            }
            if !may_move(v) {
                continue;
            }
            let label = &labels[view.copy_index(v)];
            let (from, vertex_weight) = (label.load(Relaxed), get_scaled_weight(graph, v, weight_shift));
            match config.community_ids {
                None => connections.add_arcs(graph.row(v), get_label),
                Some(ids) => {
                    connections.add_arcs(graph.row(v), move |u| {
                        select_unpredictable(ids[u] == ids[v], get_label(u), sentinel_label)
                    });
                    connections.take(sentinel_label);
                }
            }
            let selector = ClusterSelector {
                current_cluster: from,
                salt: seed.hash(v) as u32,
                max_target_weight: max_scaled_weight.saturating_sub(vertex_weight),
            };
            let to = if uses_relative_rule {
                selector.select_by_relative_connection(connections, get_cluster_weight, weight_offset)
            } else {
                selector.select_by_connection(connections, get_cluster_weight)
            };
            if to == from {
                continue;
            }
            let proposal = Move { vertex: v as u32, from, to };
            if !view.contains(to as usize) {
                label.store(sentinel_label, Relaxed);
                log.record_request(proposal, ());
                continue;
            }
            label.store(to, Relaxed);
            add_cluster_weight(to, vertex_weight);
            if view.contains(from as usize) {
                add_cluster_weight(from, vertex_weight.wrapping_neg());
                log.record_internal_move();
            } else {
                log.record_departure(proposal);
            }
        }
    }
}

/// Accepts the requests that keep their target within the weight limit and close no cycle.
struct WeightLimitRule<'a> {
    state: &'a LabelPropagation<'a>,
    /// The running slice of each block.
    running: &'a [Range<usize>],
    is_first_round: bool,
}

impl CommitRule<(), ()> for WeightLimitRule<'_> {
    #[inline(always)]
    fn try_commit_move(&self, request: &MoveRequest<()>, (): &()) -> bool {
        let LabelPropagation { graph, labels, cluster_weights, weight_shift, max_scaled_weight, .. } =
            *self.state;
        let (v, to) = (request.proposal.vertex as usize, request.proposal.to as usize);
        let is_target_running = self.running[request.target_block as usize].contains(&to);
        if self.is_first_round & (to < v) & is_target_running && labels[to].load(Relaxed) as usize != to {
            return false;
        }
        let new_weight = cluster_weights[to].load(Relaxed) + get_scaled_weight(graph, v, weight_shift);
        if new_weight <= max_scaled_weight {
            cluster_weights[to].store(new_weight, Relaxed);
        }
        new_weight <= max_scaled_weight
    }

    #[inline(always)]
    fn remove_from_source(&self, departure: Move) {
        let LabelPropagation { graph, config, cluster_weights, weight_shift, .. } = *self.state;
        // In a single round only singletons leave, and their clusters are hardly ever rated again. Skipping
        // the atomic update can only overestimate a weight.
        if config.round_count > 1 {
            let vertex_weight = get_scaled_weight(graph, departure.vertex as usize, weight_shift);
            cluster_weights[departure.from as usize].fetch_sub(vertex_weight, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_grid, make_irregular_graph, make_random_labels,
        to_level_graph,
    };

    #[test]
    fn one_round_merges_every_pair_of_a_matching() {
        // The two endpoints of each edge lie in slices of the same sub-round.
        let pair_count = 2 * MAX_SUBROUND_COUNT * SLICE_SIZE;
        let graph = build_graph(2 * pair_count, (0..pair_count as u32).map(|v| (v, v + pair_count as u32)));
        let config = LabelPropagationConfig { max_cluster_weight: 4, round_count: 1, community_ids: None };
        let labels = propagate_labels(&to_level_graph(&graph), config, Seed::new(0));
        assert!(labels[..pair_count] == labels[pair_count..]);
    }

    #[test]
    fn clusters_respect_the_weight_limit_and_the_communities_on_any_thread_count() {
        for (input, max_cluster_weight, round_count) in
            [(make_grid(200), 6, 1), (make_irregular_graph(40_000, 160_000, 1), 40, 2)]
        {
            let (graph, ids) = (to_level_graph(&input), make_random_labels(input.n(), 2, 2));
            let config =
                LabelPropagationConfig { max_cluster_weight, round_count, community_ids: Some(&ids) };
            let labels = assert_same_on_any_thread_count(|| propagate_labels(&graph, config, Seed::new(3)));
            let sizes = parallel::sum_by_key(graph.n(), graph.n(), |v| (labels[v] as usize, 1_i64));
            assert!(sizes.iter().all(|&size| size <= max_cluster_weight));
            assert!(sizes.iter().filter(|&&size| size > 0).count() < graph.n() * 2 / 3);
            assert!((0..graph.n()).all(|v| ids[v] == ids[labels[v] as usize]));
        }
    }
}
