//! The greedy balancer: it repeatedly makes the move with the lowest `cut_increase / violation_reduction`.
//!
//! Refinement leaves little or no violation. A pass therefore rates all vertices in parallel, in O(n + m) time, and
//! makes the few moves that are needed sequentially from a priority queue. With one constraint and unit vertex
//! weights, the result is balanced whenever the fixed vertices and the bounds allow that.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::collections::{DenseRatingMap, RatingMap};
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::runtime::random::mix_bits;
use crate::runtime::{check_interrupt, parallel};

/// After a move, the neighbors with at most this degree are rated again. Rating a vertex after each move of a
/// neighbor costs the square of its degree.
pub const MAX_RERATING_DEGREE: usize = 64;
/// A move can overload its target part, whose vertices are not queued, so up to this many passes are made.
const MAX_PASSES: usize = 8;
/// With several constraints, the fallback part of one constraint can be full in another, so this many pseudo-random
/// parts are rated too.
const SAMPLED_PART_COUNT: usize = 8;

/// Runs passes until the partition is balanced or a pass does not change the total violation.
pub fn balance_greedily(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
) {
    let mut violation = constraints.compute_total_violation(partition.part_weights());
    for _ in 0..MAX_PASSES {
        GreedyBalancer::new(graph, constraints, partition).run_pass(partition);
        let previous_violation = violation;
        violation = constraints.compute_total_violation(partition.part_weights());
        if violation == 0 || violation == previous_violation {
            break;
        }
    }
}

/// The suitability of a part as the target of a move, in one constraint. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TargetPriority {
    /// The weight that the part lacks to reach its minimum, or 0.
    deficit: i64,
    /// The maximum weight minus the current weight, which is negative if the part is overloaded.
    residual_capacity: i64,
}

/// A target part for a vertex. The fields are compared in order, and lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RatedMove {
    /// An integer that is ordered like `cut_increase / violation_reduction`.
    cost: i64,
    to: u32,
}

struct GreedyBalancer<'a> {
    graph: &'a LevelGraph<'a>,
    constraints: &'a BalanceConstraints,
    /// For each constraint, a max-heap of the parts. Outdated entries are deleted lazily, but the top is current.
    target_queues: Vec<BinaryHeap<(TargetPriority, u32)>>,
    /// The number of part weights that are outside their bounds.
    violated_count: usize,
}

impl<'a> GreedyBalancer<'a> {
    fn new(
        graph: &'a LevelGraph<'a>,
        constraints: &'a BalanceConstraints,
        partition: &PartitionedGraph,
    ) -> Self {
        let target_queues = vec![BinaryHeap::new(); constraints.constraint_count];
        let mut balancer = Self { graph, constraints, target_queues, violated_count: 0 };
        (0..constraints.k() as u32).for_each(|part| balancer.register_part(partition, part));
        balancer
    }

    fn run_pass(mut self, partition: &mut PartitionedGraph) {
        let (graph, k) = (self.graph, self.constraints.k());
        let candidates_by_task = parallel::map_items(graph.adjacency.split_into_tasks(), |_, vertices| {
            let mut ratings = DenseRatingMap::new(k);
            vertices
                .filter_map(|v| {
                    Some((Reverse(self.find_best_move(partition, v, &mut ratings)?.cost), v as u32))
                })
                .collect::<Vec<_>>()
        });
        let mut queue = BinaryHeap::from(parallel::concat(&candidates_by_task));
        let mut ratings = DenseRatingMap::new(k);
        while self.violated_count > 0
            && let Some((Reverse(queued_cost), v)) = queue.pop()
        {
            let Some(best) = self.find_best_move(partition, v as usize, &mut ratings) else { continue };
            check_interrupt();
            if best.cost > queued_cost {
                queue.push((Reverse(best.cost), v));
                continue;
            }
            self.move_vertex(partition, v as usize, best.to);
            for &u in graph.adjacency.neighbors(v as usize) {
                if graph.adjacency.degree(u as usize) <= MAX_RERATING_DEGREE
                    && let Some(best) = self.find_best_move(partition, u as usize, &mut ratings)
                {
                    queue.push((Reverse(best.cost), u));
                }
            }
        }
        debug_assert_eq!(
            self.violated_count,
            (0..k as u32).map(|part| self.count_violations(partition, part)).sum()
        );
    }

    fn get_target_priority(
        &self,
        partition: &PartitionedGraph,
        part: u32,
        constraint: usize,
    ) -> TargetPriority {
        let index = self.constraints.weight_index(part, constraint);
        let weight = partition.part_weights()[index];
        TargetPriority {
            deficit: (self.constraints.min_part_weights[index] - weight).max(0),
            residual_capacity: self.constraints.max_part_weights[index] - weight,
        }
    }

    /// Counts the constraints in which `part` is outside its bounds.
    fn count_violations(&self, partition: &PartitionedGraph, part: u32) -> usize {
        (0..self.constraints.constraint_count)
            .map(|constraint| self.get_target_priority(partition, part, constraint))
            .filter(|priority| priority.deficit > 0 || priority.residual_capacity < 0)
            .count()
    }

    /// Adds the current state of `part` to `violated_count` and to `target_queues`.
    fn register_part(&mut self, partition: &PartitionedGraph, part: u32) {
        self.violated_count += self.count_violations(partition, part);
        for constraint in 0..self.constraints.constraint_count {
            let priority = self.get_target_priority(partition, part, constraint);
            self.target_queues[constraint].push((priority, part));
        }
    }

    fn move_vertex(&mut self, partition: &mut PartitionedGraph, v: usize, to: u32) {
        let changed_parts = [partition.labels()[v], to];
        self.violated_count -=
            changed_parts.iter().map(|&part| self.count_violations(partition, part)).sum::<usize>();
        partition.move_vertex(self.graph, v, to);
        changed_parts.into_iter().for_each(|part| self.register_part(partition, part));
        for constraint in 0..self.constraints.constraint_count {
            while let Some(&(queued_priority, part)) = self.target_queues[constraint].peek()
                && queued_priority != self.get_target_priority(partition, part, constraint)
            {
                self.target_queues[constraint].pop();
            }
        }
    }

    /// Returns the top of the target queue of the first constraint in which moving `v` can reduce the violation: `v`
    /// has weight in it, and its part is overloaded or some part is underloaded. Returns `None` if there is no such
    /// constraint or `v` is fixed.
    fn find_fallback_part(&self, partition: &PartitionedGraph, v: usize) -> Option<u32> {
        let find_for_constraint = |constraint: usize| {
            let &(priority, part) = self.target_queues[constraint].peek()?;
            let is_violated = priority.deficit > 0
                || self.get_target_priority(partition, partition.labels()[v], constraint).residual_capacity
                    < 0;
            (is_violated && self.graph.constraint_weight(v, constraint) > 0).then_some(part)
        };
        (0..self.constraints.constraint_count).find_map(find_for_constraint).filter(|_| self.graph.is_free(v))
    }

    /// Finds the cheapest move of `v` that reduces the violation. The fallback part and the sampled parts are rated
    /// only if no adjacent part qualifies.
    #[inline(always)]
    fn find_best_move(
        &self,
        partition: &PartitionedGraph,
        v: usize,
        ratings: &mut DenseRatingMap,
    ) -> Option<RatedMove> {
        let fallback_part = self.find_fallback_part(partition, v)?;
        let (constraints, labels) = (self.constraints, partition.labels());
        let from = labels[v];
        ratings.add_arcs(self.graph.row(v), |u| labels[u]);
        let internal_weight = ratings.take(from);
        let rate_move = |(to, connection): (u32, u32)| {
            let reduction = constraints.compute_move_violation_reduction(self.graph, partition, v, to);
            (reduction > 0.0 && to != from).then(|| {
                let cut_increase = f64::from(internal_weight) - f64::from(connection);
                // Non-negative floats are ordered like their bits, so the sign is applied to the integer.
                let magnitude = (cut_increase.abs() / reduction).to_bits() as i64;
                RatedMove { cost: if cut_increase < 0.0 { -magnitude } else { magnitude }, to }
            })
        };
        let best_adjacent =
            ratings.drain().filter(|&(_, connection)| connection > 0).filter_map(rate_move).min();
        best_adjacent.or_else(|| {
            let sample_count = if constraints.constraint_count > 1 { SAMPLED_PART_COUNT } else { 0 };
            let sampled_parts = (0..sample_count).map(|offset| {
                ((mix_bits(v as u64) as usize % constraints.k() + offset) % constraints.k()) as u32
            });
            sampled_parts.chain([fallback_part]).filter_map(|part| rate_move((part, 0))).min()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_feasible, fix_vertices, make_constraints, set_random_vertex_weights,
    };
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_irregular_graph, make_random_labels,
        to_level_graph,
    };

    #[test]
    fn unit_weights_are_balanced_exactly_on_any_thread_count() {
        let input = make_irregular_graph(30_000, 60_000, 1);
        let (mut graph, labels) = (to_level_graph(&input), make_random_labels(30_000, 9, 2));
        fix_vertices(&mut graph, &labels, 3);
        let constraints = make_constraints(&graph, 10, 0.0);
        assert_same_on_any_thread_count(|| {
            let mut partition = PartitionedGraph::new(&graph, labels.clone(), 10);
            balance_greedily(&graph, &mut partition, &constraints);
            assert_feasible(&graph, &partition, &constraints);
            partition.into_labels()
        });
    }

    #[test]
    fn several_constraints_and_minimum_weights_are_satisfied() {
        for seed in 0..10 {
            let input = make_irregular_graph(400, 1000, seed);
            let mut graph = to_level_graph(&input);
            set_random_vertex_weights(&mut graph, 2, 3, seed);
            let mut constraints = make_constraints(&graph, 5, 0.1);
            constraints.min_part_weights =
                constraints.max_part_weights.iter().map(|weight| weight * 3 / 4).collect();
            let mut partition = PartitionedGraph::new(&graph, make_random_labels(400, 3, seed + 1), 5);
            balance_greedily(&graph, &mut partition, &constraints);
            assert_feasible(&graph, &partition, &constraints);
        }
    }

    #[test]
    fn the_boundary_of_a_path_is_shifted() {
        let path = build_graph(8, (0..7).map(|v| (v, v + 1)));
        let graph = to_level_graph(&path);
        let mut partition = PartitionedGraph::new(&graph, vec![0, 0, 0, 0, 0, 0, 0, 1], 2);
        balance_greedily(&graph, &mut partition, &make_constraints(&graph, 2, 0.0));
        assert_eq!(partition.labels(), [0, 0, 0, 0, 1, 1, 1, 1]);
    }
}
