//! Moves weight between two parts without disconnecting either, with an undo log and a work budget.
//!
//! A vertex moves together with its dependent vertices, which its removal would disconnect from the rest of its part.

use std::collections::BinaryHeap;

use super::greedy::MAX_RERATING_DEGREE;
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::partition::refinement::connectivity::ConnectivityChecker;

/// The arc budget of a connectivity check at first. It is small because most checks end in a small neighborhood.
const INITIAL_ARC_BUDGET: usize = 400;
/// The factor by which [`ConnectedMover::try_raise_arc_budget`] raises it.
const ARC_BUDGET_GROWTH: usize = 16;

/// A request to move weight of one constraint between two parts.
#[derive(Clone, Copy)]
pub struct WeightTransfer {
    pub from: u32,
    pub to: u32,
    pub constraint: usize,
    /// The transfer ends when it has moved at least this weight.
    pub target_weight: i64,
    /// The transfer never moves more than this weight.
    pub max_weight: i64,
}

/// A vertex that can move in a transfer. The fields are compared in order, and higher is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MoveCandidate {
    /// Whether the constraint of the transfer is the dominant one of the vertex.
    is_dominant: bool,
    gain: i64,
    vertex: u32,
}

struct LoggedMove {
    vertex: u32,
    from: u32,
}

/// A partition with connected parts, and the operations that keep them connected.
pub struct ConnectedMover<'a> {
    pub graph: &'a LevelGraph<'a>,
    pub constraints: &'a BalanceConstraints,
    partition: &'a mut PartitionedGraph,
    checker: ConnectivityChecker<'a>,
    arc_budget: usize,
    /// The remaining work budget, in scanned arcs. Transfers stop when it is 0.
    pub remaining_work: usize,
    /// The moves since the last commit or rollback.
    undo_log: Vec<LoggedMove>,
}

impl<'a> ConnectedMover<'a> {
    pub fn new(
        graph: &'a LevelGraph<'a>,
        partition: &'a mut PartitionedGraph,
        constraints: &'a BalanceConstraints,
        work_budget: usize,
    ) -> Self {
        Self {
            graph,
            constraints,
            partition,
            checker: ConnectivityChecker::new(graph, true),
            arc_budget: INITIAL_ARC_BUDGET,
            remaining_work: work_budget,
            undo_log: Vec::new(),
        }
    }

    pub fn partition(&self) -> &PartitionedGraph {
        self.partition
    }

    pub fn charge_work(&mut self, work: usize) {
        self.remaining_work = self.remaining_work.saturating_sub(work);
    }

    /// Raises the arc budget of the connectivity checks, or returns false if it already covers the whole graph.
    pub fn try_raise_arc_budget(&mut self) -> bool {
        let is_limiting = self.arc_budget < self.graph.size();
        if is_limiting {
            self.arc_budget *= ARC_BUDGET_GROWTH;
        }
        is_limiting
    }

    /// Calls [`ConnectivityChecker::index_hubs`] with the current labels.
    pub fn index_hubs(&mut self) {
        self.checker.index_hubs(self.partition.labels(), self.constraints.k());
    }

    /// Returns the weight that `part` can gain, which is negative if it is overloaded.
    pub fn get_residual_capacity(&self, part: u32, constraint: usize) -> i64 {
        let index = self.constraints.weight_index(part, constraint);
        self.constraints.max_part_weights[index] - self.partition.part_weights()[index]
    }

    /// Returns the weight that `part` can lose, which is negative if it is underloaded.
    pub fn get_surplus(&self, part: u32, constraint: usize) -> i64 {
        let index = self.constraints.weight_index(part, constraint);
        self.partition.part_weights()[index] - self.constraints.min_part_weights[index]
    }

    pub fn compute_violation(&self, part: u32, constraint: usize) -> i64 {
        let index = self.constraints.weight_index(part, constraint);
        self.constraints.compute_violation(index, self.partition.part_weights()[index])
    }

    /// Sums the scaled violations of `parts` over all constraints.
    pub fn sum_violations(&self, parts: &[u32]) -> f64 {
        let sum_for_constraint = |constraint: usize| {
            let violation: i64 = parts.iter().map(|&part| self.compute_violation(part, constraint)).sum();
            violation as f64 * self.constraints.constraint_scales[constraint]
        };
        (0..self.constraints.constraint_count).map(sum_for_constraint).sum()
    }

    /// Commits the logged moves if they brought [`Self::sum_violations`] of `parts` below `previous_violation`, and
    /// otherwise undoes them. Returns whether they were committed.
    pub fn commit_if_improved(&mut self, parts: &[u32], previous_violation: f64) -> bool {
        let is_improved = self.sum_violations(parts) < previous_violation;
        if is_improved {
            self.undo_log.clear();
        }
        while let Some(LoggedMove { vertex, from }) = self.undo_log.pop() {
            self.partition.move_vertex(self.graph, vertex as usize, from);
        }
        is_improved
    }

    /// Lists the neighbors of the vertices in the undo log, with repetitions.
    pub fn list_neighbors_of_moved_vertices(&self) -> Vec<u32> {
        let list_neighbors = |logged: &LoggedMove| self.graph.adjacency.neighbors(logged.vertex as usize);
        self.undo_log.iter().flat_map(list_neighbors).copied().collect()
    }

    /// Carries out `transfer` as far as possible, and returns the weight that was moved. Vertices move in order of
    /// gain, starting from `start_vertices` and continuing with the neighbors of the moved vertices.
    pub fn transfer_weight(&mut self, transfer: WeightTransfer, start_vertices: &[u32]) -> i64 {
        let (graph, WeightTransfer { from, to, constraint, target_weight, max_weight }) =
            (self.graph, transfer);
        self.charge_work(start_vertices.iter().map(|&v| graph.adjacency.degree(v as usize)).sum());
        let mut queue: BinaryHeap<_> =
            start_vertices.iter().filter_map(|&v| self.rate_candidate(transfer, v)).collect();
        let mut moved_weight = 0;
        while moved_weight < target_weight
            && self.remaining_work > 0
            && let Some(MoveCandidate { vertex, .. }) = queue.pop()
        {
            let v = vertex as usize;
            if self.partition.labels()[v] != from {
                continue;
            }
            // Exceeding the target leaves the receiving part more weight to pass on. A group may do so only as the
            // first move, and only if it is the last candidate or the arc budget was raised for lack of progress.
            let may_overshoot =
                moved_weight == 0 && (queue.is_empty() || self.arc_budget > INITIAL_ARC_BUDGET);
            let weight_limit = if may_overshoot {
                max_weight
            } else {
                target_weight.max(graph.constraint_weight(v, constraint)).min(max_weight)
            };
            let log_start = self.undo_log.len();
            moved_weight += self.try_move_group(v, to, constraint, weight_limit - moved_weight);
            for log_index in log_start..self.undo_log.len() {
                for &u in graph.adjacency.neighbors(self.undo_log[log_index].vertex as usize) {
                    let degree = graph.adjacency.degree(u as usize);
                    if degree <= MAX_RERATING_DEGREE && self.partition.labels()[u as usize] == from {
                        queue.extend(self.rate_candidate(transfer, u));
                        self.charge_work(degree);
                    }
                }
            }
        }
        moved_weight
    }

    /// Moves `v` and its dependent vertices to the part `to`, and returns their weight in `constraint`. Moves nothing
    /// and returns 0 if that weight exceeds `max_weight` or the connectivity check fails. The part `to` must be
    /// adjacent to `v`, or have no vertex in its component.
    pub fn try_move_group(&mut self, v: usize, to: u32, constraint: usize, max_weight: i64) -> i64 {
        let dependents = self.checker.find_dependent_vertices(self.partition.labels(), v, self.arc_budget);
        let group = dependents.unwrap_or_default().to_vec();
        self.charge_work(self.checker.scanned_arc_count());
        let group_weight = group.iter().map(|&u| self.graph.constraint_weight(u as usize, constraint)).sum();
        if group_weight > max_weight {
            return 0;
        }
        for vertex in group {
            self.undo_log.push(LoggedMove { vertex, from: self.partition.labels()[vertex as usize] });
            self.partition.move_vertex(self.graph, vertex as usize, to);
        }
        group_weight
    }

    /// Returns `None` unless `vertex` is in the part `transfer.from` and adjacent to the part `transfer.to`.
    fn rate_candidate(&self, transfer: WeightTransfer, vertex: u32) -> Option<MoveCandidate> {
        let (labels, v) = (self.partition.labels(), vertex as usize);
        let (mut source_connection, mut target_connection) = (0, 0);
        self.graph.for_each_arc(v, |u, weight| {
            source_connection += i64::from(weight) * i64::from(labels[u] == transfer.from);
            target_connection += i64::from(weight) * i64::from(labels[u] == transfer.to);
        });
        (labels[v] == transfer.from && target_connection > 0).then(|| MoveCandidate {
            is_dominant: self.graph.find_dominant_constraint(v) == transfer.constraint,
            gain: target_connection - source_connection,
            vertex,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::make_constraints;
    use crate::testing::{build_graph, to_level_graph};

    #[test]
    fn dependent_vertices_move_along_and_a_worse_state_is_rolled_back() {
        // The leaf 7 depends on vertex 5 of the path from 0 to 6.
        let tree = build_graph(8, (0..6).map(|v| (v, v + 1)).chain([(5, 7)]));
        let graph = to_level_graph(&tree);
        let constraints = make_constraints(&graph, 2, 0.0);
        let mut partition = PartitionedGraph::new(&graph, vec![0, 0, 0, 0, 0, 0, 1, 0], 2);
        let mut mover = ConnectedMover::new(&graph, &mut partition, &constraints, usize::MAX);
        let transfer = WeightTransfer { from: 0, to: 1, constraint: 0, target_weight: 3, max_weight: 3 };
        let balanced_labels = [0, 0, 0, 0, 1, 1, 1, 1];

        assert_eq!(mover.transfer_weight(WeightTransfer { max_weight: 1, ..transfer }, &[5]), 0);
        assert_eq!(mover.transfer_weight(transfer, &[5]), 3);
        assert!(mover.commit_if_improved(&[0, 1], 3.0));
        assert_eq!(mover.partition().labels(), balanced_labels);

        assert_eq!(mover.transfer_weight(transfer, &[3]), 3);
        assert!(!mover.commit_if_improved(&[0, 1], 0.0));
        assert_eq!(mover.partition().labels(), balanced_labels);
    }
}
