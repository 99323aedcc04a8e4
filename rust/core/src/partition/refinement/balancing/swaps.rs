//! Balancing by swaps, for one constraint without minimum weights. It applies when no vertex of an overloaded part
//! fits into another part.
//!
//! An outgoing vertex of the overloaded part is swapped with a lighter incoming vertex of a target part that can take
//! the difference. Each step makes the swap with the lowest `(max(cut_increase, 0) + 1) / overload_reduction` among a
//! sample. The members of each part are sorted by weight, so the incoming vertices are found by binary search. A
//! budget limits the number of outgoing candidates to O(n).

use std::collections::BTreeSet;

use crate::collections::{Buckets, KeyBlocks};
use crate::multilevel::LevelGraph;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::runtime::{check_interrupt, parallel};

/// At most `BASE_BUDGET + BUDGET_PER_VERTEX * n` pairs of an outgoing vertex and a target part are rated.
const BUDGET_PER_VERTEX: usize = 128;
/// The share of the budget that does not depend on the size, which small instances need.
const BASE_BUDGET: usize = 1 << 16;
/// The sample of target parts has at most this many of the parts that are adjacent to the overloaded one.
const MAX_ADJACENT_TARGETS: usize = 16;
/// The sample also has this many of the parts with the largest residual capacity.
const MAX_CAPACITY_TARGETS: usize = 4;
/// The sample of outgoing vertices has at most this size, and is evenly spaced in the order of weight.
const MAX_OUTGOING_CANDIDATES: usize = 256;
/// The number of incoming vertices that are rated for each outgoing vertex and target part.
const MAX_INCOMING_CANDIDATES: usize = 3;
/// Only this many arcs of a vertex are read, which bounds the cost of a high-degree candidate.
const MAX_SCANNED_ARCS: usize = 256;

/// Swaps free vertices until each part is within `max_part_weights` or has no swap that reduces its overload, or
/// until the budget is exhausted. No swap overloads its target part.
pub fn balance_by_swaps(graph: &LevelGraph, partition: &mut PartitionedGraph, max_part_weights: &[i64]) {
    let mut balancer = SwapBalancer::new(graph, partition, max_part_weights);
    for part in 0..max_part_weights.len() as u32 {
        while balancer.get_residual_capacity(part) < 0 && balancer.remaining_budget > 0 {
            let Some(swap) = balancer.find_swap(part) else { break };
            balancer.apply_swap(swap);
        }
    }
}

/// A vertex that is ordered by its weight, and then by its index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct WeightedVertex {
    weight: i64,
    vertex: u32,
}

#[derive(Clone, Copy)]
struct VertexSwap {
    /// The vertex that leaves the overloaded part.
    outgoing: WeightedVertex,
    incoming: WeightedVertex,
    cost: f64,
}

struct SwapBalancer<'a> {
    graph: &'a LevelGraph<'a>,
    partition: &'a mut PartitionedGraph,
    max_part_weights: &'a [i64],
    /// The free vertices of each part, sorted.
    members: Vec<Vec<WeightedVertex>>,
    /// The parts with a positive residual capacity, keyed by that capacity.
    parts_by_capacity: BTreeSet<(i64, u32)>,
    remaining_budget: usize,
}

impl<'a> SwapBalancer<'a> {
    fn new(
        graph: &'a LevelGraph<'a>,
        partition: &'a mut PartitionedGraph,
        max_part_weights: &'a [i64],
    ) -> Self {
        let k = max_part_weights.len();
        let mut balancer = Self {
            graph,
            members: sort_members_by_weight(graph, partition.labels(), k),
            partition,
            max_part_weights,
            parts_by_capacity: BTreeSet::new(),
            remaining_budget: BASE_BUDGET + BUDGET_PER_VERTEX * graph.n(),
        };
        balancer.parts_by_capacity =
            (0..k as u32).filter_map(|part| balancer.make_capacity_entry(part)).collect();
        balancer
    }

    fn get_residual_capacity(&self, part: u32) -> i64 {
        self.max_part_weights[part as usize] - self.partition.part_weights()[part as usize]
    }

    /// Returns the entry of `part` in `parts_by_capacity`, or `None` if it has no residual capacity.
    fn make_capacity_entry(&self, part: u32) -> Option<(i64, u32)> {
        let capacity = self.get_residual_capacity(part);
        (capacity > 0).then_some((capacity, part))
    }

    fn list_parts_by_decreasing_capacity(&self) -> impl Iterator<Item = u32> {
        self.parts_by_capacity.iter().rev().map(|&(_, part)| part)
    }

    /// Searches samples of the outgoing vertices and target parts, and all of them if the samples have no swap.
    fn find_swap(&mut self, overloaded_part: u32) -> Option<VertexSwap> {
        let stride = self.members[overloaded_part as usize].len().div_ceil(MAX_OUTGOING_CANDIDATES).max(1);
        let sampled_targets = self.sample_target_parts(overloaded_part, stride);
        self.find_cheapest_swap(overloaded_part, stride, sampled_targets).or_else(|| {
            let all_targets = self.list_parts_by_decreasing_capacity().collect();
            self.find_cheapest_swap(overloaded_part, 1, all_targets)
        })
    }

    /// Returns parts with residual capacity: those adjacent to every `stride`th member of `overloaded_part`, followed
    /// by those with the largest capacity.
    fn sample_target_parts(&self, overloaded_part: u32, stride: usize) -> Vec<u32> {
        let candidates = self.members[overloaded_part as usize].iter().step_by(stride);
        let neighbors = candidates.flat_map(|candidate| {
            self.graph.adjacency.neighbors(candidate.vertex as usize).iter().take(MAX_SCANNED_ARCS)
        });
        let mut targets: Vec<u32> = neighbors.map(|&u| self.partition.labels()[u as usize]).collect();
        targets.retain(|&part| self.get_residual_capacity(part) > 0);
        targets.sort_unstable();
        targets.dedup();
        targets.truncate(MAX_ADJACENT_TARGETS);
        targets.extend(self.list_parts_by_decreasing_capacity().take(MAX_CAPACITY_TARGETS));
        targets
    }

    /// Finds the cheapest swap of every `stride`th member of `overloaded_part` with a member of one of `targets`.
    /// Once a swap is known, no more targets are searched than a sample has.
    fn find_cheapest_swap(
        &mut self,
        overloaded_part: u32,
        stride: usize,
        targets: Vec<u32>,
    ) -> Option<VertexSwap> {
        let overload = -self.get_residual_capacity(overloaded_part);
        let mut best: Option<VertexSwap> = None;
        for (searched_count, target) in targets.into_iter().enumerate() {
            let has_searched_enough =
                best.is_some() && searched_count >= MAX_ADJACENT_TARGETS + MAX_CAPACITY_TARGETS;
            if self.remaining_budget == 0 || has_searched_enough {
                break;
            }
            check_interrupt();
            let (target_members, capacity) =
                (&self.members[target as usize], self.get_residual_capacity(target));
            for &outgoing in self.members[overloaded_part as usize].iter().step_by(stride) {
                self.remaining_budget = self.remaining_budget.saturating_sub(1);
                // The members from `fitting_start` on keep the target within its maximum weight, and those before
                // `sufficient_end` remove the whole overload. The heaviest sufficient ones use the least capacity. If
                // they do not fit, the lightest fitting ones remove the most overload.
                let fitting_start =
                    target_members.partition_point(|member| member.weight < outgoing.weight - capacity);
                let sufficient_end =
                    target_members.partition_point(|member| member.weight <= outgoing.weight - overload);
                let start = fitting_start.max(sufficient_end.saturating_sub(MAX_INCOMING_CANDIDATES));
                let candidates = target_members[start..].iter().take(MAX_INCOMING_CANDIDATES);
                for &incoming in candidates.filter(|incoming| incoming.weight < outgoing.weight) {
                    let cut_increase = self.estimate_cut_increase(outgoing.vertex, target)
                        + self.estimate_cut_increase(incoming.vertex, overloaded_part);
                    let overload_reduction = (outgoing.weight - incoming.weight).min(overload);
                    let cost = (cut_increase.max(0) + 1) as f64 / overload_reduction as f64;
                    if best.is_none_or(|best| cost < best.cost) {
                        best = Some(VertexSwap { outgoing, incoming, cost });
                    }
                }
            }
        }
        best
    }

    /// Computes what moving `v` to the part `to` adds to the cut, from its first [`MAX_SCANNED_ARCS`] arcs.
    fn estimate_cut_increase(&self, v: u32, to: u32) -> i64 {
        let (labels, (neighbors, weights)) = (self.partition.labels(), self.graph.row(v as usize));
        let from = labels[v as usize];
        let compute_increase = |(arc, &u): (usize, &u32)| {
            let sign = i64::from(labels[u as usize] == from) - i64::from(labels[u as usize] == to);
            i64::from(weights.map_or(1, |weights| weights[arc])) * sign
        };
        neighbors.iter().enumerate().take(MAX_SCANNED_ARCS).map(compute_increase).sum()
    }

    fn apply_swap(&mut self, VertexSwap { outgoing, incoming, .. }: VertexSwap) {
        let [overloaded_part, target] =
            [outgoing, incoming].map(|member| self.partition.labels()[member.vertex as usize]);
        self.parts_by_capacity.remove(&(self.get_residual_capacity(target), target));
        self.move_member(outgoing, target);
        self.move_member(incoming, overloaded_part);
        debug_assert!(self.get_residual_capacity(target) >= 0);
        for part in [overloaded_part, target] {
            self.parts_by_capacity.extend(self.make_capacity_entry(part));
        }
    }

    /// Moves `member` to the part `to`, and keeps both member lists sorted.
    fn move_member(&mut self, member: WeightedVertex, to: u32) {
        let source_members = &mut self.members[self.partition.labels()[member.vertex as usize] as usize];
        source_members.remove(source_members.partition_point(|&other| other < member));
        let target_members = &mut self.members[to as usize];
        target_members.insert(target_members.partition_point(|&other| other < member), member);
        self.partition.move_vertex(self.graph, member.vertex as usize, to);
    }
}

/// Returns the sorted free vertices of each of the `k` parts. Blocks of consecutive parts are sorted in parallel.
fn sort_members_by_weight(graph: &LevelGraph, labels: &[u32], k: usize) -> Vec<Vec<WeightedVertex>> {
    let blocks = KeyBlocks::new(k, usize::MAX);
    let vertices_by_block =
        Buckets::new(graph.n(), blocks.block_count(), |v| blocks.block_of(labels[v]), |v| v as u32);
    let members_by_block = parallel::map(blocks.block_count(), |block| {
        let parts = blocks.keys(block);
        let mut members = vec![Vec::new(); parts.len()];
        for &vertex in vertices_by_block.get(block).iter().filter(|&&v| graph.is_free(v as usize)) {
            let weight = graph.vertex_weight(vertex as usize);
            members[labels[vertex as usize] as usize - parts.start].push(WeightedVertex { weight, vertex });
        }
        members.iter_mut().for_each(|part_members| parallel::sort(part_members));
        members
    });
    members_by_block.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_feasible, fix_vertices, make_constraints, set_random_vertex_weights,
    };
    use crate::partition::partitioned_graph::compute_part_sizes;
    use crate::testing::{assert_same_on_any_thread_count, make_grid, to_level_graph};

    #[test]
    fn swaps_balance_parts_of_equal_size_on_any_thread_count() {
        let grid = make_grid(200);
        let mut graph = to_level_graph(&grid);
        set_random_vertex_weights(&mut graph, 1, 1000, 1);
        let labels: Vec<u32> = (0..40_000).map(|v| v / 2000).collect();
        fix_vertices(&mut graph, &labels, 3);
        let constraints = make_constraints(&graph, 20, 0.0001);
        assert_same_on_any_thread_count(|| {
            let mut partition = PartitionedGraph::new(&graph, labels.clone(), 20);
            assert!(!constraints.are_satisfied_by(partition.part_weights()));
            balance_by_swaps(&graph, &mut partition, &constraints.max_part_weights);
            assert_feasible(&graph, &partition, &constraints);
            assert_eq!(compute_part_sizes(partition.labels(), 20), [2000; 20]);
            partition.into_labels()
        });
    }
}
