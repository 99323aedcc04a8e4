//! Balances connected parts by moving weight along shortest paths in the quotient graph, whose vertices are the parts.
//!
//! A path leads from an overloaded part to the nearest part with residual capacity, or to an underloaded part from the
//! nearest part with a surplus. Each part on it passes weight to the next by moves that keep both connected. If that
//! does not reduce the violation, the moves are undone and the edge or the part that caused the failure is blocked.
//!
//! A round rebuilds the quotient graph and treats each violated bound in turn. After a round without progress, parts
//! are seeded in other components, and if that fails too, the connectivity checks get a larger budget. A work budget
//! of O(n + m) is renewed whenever the total violation has fallen by a constant fraction.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::component_seeding::seed_parts_in_components;
use super::connected_mover::{ConnectedMover, WeightTransfer};
use crate::graph::find_components;
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::partition::refinement::connectivity::are_parts_connected;
use crate::runtime::{check_interrupt, parallel};

/// The work budget is this many passes over the graph, plus [`BASE_WORK_BUDGET`].
const WORK_BUDGET_PASSES: usize = 40;
/// The share of the work budget, in arcs, that does not depend on the size, which small graphs need.
const BASE_WORK_BUDGET: usize = 1 << 20;
/// The work budget is renewed when the total violation has fallen by more than `1 / RENEWAL_DIVISOR` of its value at
/// the last renewal.
const RENEWAL_DIVISOR: i64 = 4;
/// The work that is charged for sorting and storing one boundary entry of the quotient graph.
const WORK_PER_BOUNDARY_ENTRY: usize = 4;

/// Reduces the violation of a partition whose parts are connected, and keeps them connected.
pub fn balance_along_paths(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
) {
    let work_budget = WORK_BUDGET_PASSES * graph.size() + BASE_WORK_BUDGET;
    let mut mover = ConnectedMover::new(graph, partition, constraints, work_budget);
    let compute_violation =
        |mover: &ConnectedMover| constraints.compute_total_violation(mover.partition().part_weights());
    let mut violation = compute_violation(&mover);
    let mut violation_at_renewal = violation;
    let mut components = None;
    while violation > 0 && mover.remaining_work > 0 {
        let previous_violation = violation;
        PathBalancer::new(&mut mover).run_round();
        if compute_violation(&mover) >= previous_violation {
            let components =
                components.get_or_insert_with(|| find_components(&graph.adjacency, |_, _, _| true));
            seed_parts_in_components(&mut mover, components);
        }
        violation = compute_violation(&mover);
        if violation >= previous_violation && !mover.try_raise_arc_budget() {
            break;
        }
        if violation < violation_at_renewal - violation_at_renewal / RENEWAL_DIVISOR {
            violation_at_renewal = violation;
            mover.remaining_work = work_budget;
        }
    }
    debug_assert!(are_parts_connected(graph, partition.labels()));
}

/// An arc of the quotient graph.
#[derive(Clone)]
struct QuotientArc {
    to: u32,
    /// The free vertices of the source part that were adjacent to the part `to` at the start of the round.
    boundary_vertices: Vec<u32>,
}

/// An element of the quotient graph that the path search avoids.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum BlockedElement {
    /// Too little weight could move from one part to the other.
    Arc { from: u32, to: u32 },
    /// The path to this part did not reduce the violation, although all its transfers were complete.
    Endpoint(u32),
}

/// The state of one round.
struct PathBalancer<'a, 'b> {
    mover: &'b mut ConnectedMover<'a>,
    /// The outgoing arcs of each part.
    quotient_arcs: Vec<Vec<QuotientArc>>,
    /// The elements that have failed for the current part and constraint.
    blocked: FxHashSet<BlockedElement>,
}

impl<'a, 'b> PathBalancer<'a, 'b> {
    fn new(mover: &'b mut ConnectedMover<'a>) -> Self {
        let quotient_arcs = build_quotient_graph(mover);
        mover.index_hubs();
        Self { mover, quotient_arcs, blocked: FxHashSet::default() }
    }

    fn run_round(mut self) {
        let constraints = self.mover.constraints;
        for part in 0..constraints.k() as u32 {
            for constraint in 0..constraints.constraint_count {
                self.blocked.clear();
                while self.mover.remaining_work > 0 && self.mover.compute_violation(part, constraint) > 0 {
                    check_interrupt();
                    let is_underloaded = self.mover.get_surplus(part, constraint) < 0;
                    let Some(path) = self.find_path(part, constraint, is_underloaded) else { break };
                    self.balance_along_path(path, constraint, is_underloaded);
                }
            }
        }
    }

    /// Returns the weight that `endpoint` can give to an underloaded part, or else take from an overloaded one.
    fn get_slack(&self, endpoint: u32, constraint: usize, is_underloaded: bool) -> i64 {
        if is_underloaded {
            self.mover.get_surplus(endpoint, constraint)
        } else {
            self.mover.get_residual_capacity(endpoint, constraint)
        }
    }

    /// Finds the nearest part with slack by breadth-first search. The path starts there and ends at `violating_part`.
    fn find_path(
        &mut self,
        violating_part: u32,
        constraint: usize,
        is_underloaded: bool,
    ) -> Option<Vec<u32>> {
        let mut parents = FxHashMap::from_iter([(violating_part, violating_part)]);
        let mut queue = VecDeque::from([violating_part]);
        while let Some(part) = queue.pop_front() {
            self.mover.charge_work(self.quotient_arcs[part as usize].len());
            if part != violating_part
                && self.get_slack(part, constraint, is_underloaded) > 0
                && !self.blocked.contains(&BlockedElement::Endpoint(part))
            {
                let get_parent = |part: &u32| (*part != violating_part).then(|| parents[part]);
                return Some(std::iter::successors(Some(part), get_parent).collect());
            }
            for &QuotientArc { to: neighbor, .. } in &self.quotient_arcs[part as usize] {
                // Weight moves toward an underloaded part, against the direction of the search.
                let (from, to) = if is_underloaded { (neighbor, part) } else { (part, neighbor) };
                if !parents.contains_key(&neighbor)
                    && !self.blocked.contains(&BlockedElement::Arc { from, to })
                {
                    parents.insert(neighbor, part);
                    queue.push_back(neighbor);
                }
            }
        }
        None
    }

    /// Moves weight along a result of [`Self::find_path`]. If that does not reduce the violation of the parts on
    /// `path`, it undoes the moves and blocks one element of the path.
    fn balance_along_path(&mut self, mut path: Vec<u32>, constraint: usize, is_underloaded: bool) {
        let (endpoint, violating_part) = (path[0], path[path.len() - 1]);
        let violation = self.mover.compute_violation(violating_part, constraint);
        let slack = self.get_slack(endpoint, constraint, is_underloaded);
        if !is_underloaded {
            path.reverse();
        }
        let previous_violation = self.mover.sum_violations(&path);
        // Moving `violation + slack` or more would give the endpoint at least the violation that is removed.
        let (mut target_weight, max_weight) = (violation.min(slack), violation + slack - 1);
        // This is the arc that moved nothing, or else the first that moved less than its target.
        let mut bottleneck = None;
        for (&from, &to) in path.iter().zip(&path[1..]) {
            let arc = self.quotient_arcs[from as usize].iter().find(|arc| arc.to == to);
            let transfer = WeightTransfer { from, to, constraint, target_weight, max_weight };
            let moved_weight =
                self.mover.transfer_weight(transfer, arc.map_or(&[], |arc| &arc.boundary_vertices));
            if moved_weight < target_weight && (bottleneck.is_none() || moved_weight == 0) {
                bottleneck = Some(BlockedElement::Arc { from, to });
            }
            if moved_weight == 0 {
                break;
            }
            target_weight = moved_weight;
        }
        if !self.mover.commit_if_improved(&path, previous_violation) {
            self.blocked.insert(bottleneck.unwrap_or(BlockedElement::Endpoint(endpoint)));
        }
    }
}

/// Returns the outgoing arcs of each part, sorted by target part, and charges the work to `mover`.
fn build_quotient_graph(mover: &mut ConnectedMover) -> Vec<Vec<QuotientArc>> {
    let (graph, partition) = (mover.graph, mover.partition());
    let labels = partition.labels();
    let mut boundary_entries =
        parallel::concat(&parallel::map_items(graph.adjacency.split_into_tasks(), |_, vertices| {
            let mut entries = Vec::new();
            for v in vertices.filter(|&v| partition.is_boundary_candidate(v) && graph.is_free(v)) {
                let adjacent_parts = graph.adjacency.neighbors(v).iter().map(|&u| labels[u as usize]);
                entries.extend(
                    adjacent_parts.filter(|&to| to != labels[v]).map(|to| ([labels[v], to], v as u32)),
                );
            }
            entries.dedup();
            entries
        }));
    parallel::sort(&mut boundary_entries);
    boundary_entries.dedup();
    let mut quotient_arcs = vec![Vec::new(); mover.constraints.k()];
    for entries in boundary_entries.chunk_by(|(parts, _), (next_parts, _)| parts == next_parts) {
        let ([from, to], _) = entries[0];
        let boundary_vertices = entries.iter().map(|&(_, v)| v).collect();
        quotient_arcs[from as usize].push(QuotientArc { to, boundary_vertices });
    }
    mover.charge_work(graph.n() + WORK_PER_BOUNDARY_ENTRY * boundary_entries.len());
    quotient_arcs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_consistent, assert_feasible, fix_vertices, make_constraints,
    };
    use crate::testing::{assert_same_on_any_thread_count, build_graph, make_grid, to_level_graph};

    fn make_connected_constraints(graph: &LevelGraph, k: usize, imbalance: f64) -> BalanceConstraints {
        BalanceConstraints { requires_connectivity: true, ..make_constraints(graph, k, imbalance) }
    }

    #[test]
    fn weight_passes_through_a_full_part_in_both_directions() {
        let path = build_graph(9, (0..8).map(|v| (v, v + 1)));
        let graph = to_level_graph(&path);
        let overload_constraints = make_connected_constraints(&graph, 3, 0.0);
        let underload_constraints =
            BalanceConstraints { min_part_weights: vec![3; 3], ..make_connected_constraints(&graph, 3, 2.0) };
        for constraints in [overload_constraints, underload_constraints] {
            let mut partition = PartitionedGraph::new(&graph, vec![0, 0, 0, 0, 0, 1, 1, 1, 2], 3);
            balance_along_paths(&graph, &mut partition, &constraints);
            assert_eq!(partition.labels(), [0, 0, 0, 1, 1, 1, 2, 2, 2]);
        }
    }

    #[test]
    fn uneven_stripes_of_a_grid_are_balanced_on_any_thread_count() {
        let grid = make_grid(160);
        let mut graph = to_level_graph(&grid);
        let labels: Vec<u32> = (0..160 * 160).map(|v| (v / 160 / 22).min(7)).collect();
        fix_vertices(&mut graph, &labels, 160 * 44 + 1);
        let constraints = make_connected_constraints(&graph, 8, 0.01);
        assert_same_on_any_thread_count(|| {
            let mut partition = PartitionedGraph::new(&graph, labels.clone(), 8);
            balance_along_paths(&graph, &mut partition, &constraints);
            assert_feasible(&graph, &partition, &constraints);
            partition.into_labels()
        });
    }

    #[test]
    fn a_star_stays_connected_although_it_cannot_be_balanced() {
        let star = build_graph(20, (1..20).map(|v| (0, v)));
        let graph = to_level_graph(&star);
        let mut partition = PartitionedGraph::new(&graph, (0..20).map(|v| v / 19).collect(), 2);
        balance_along_paths(&graph, &mut partition, &make_connected_constraints(&graph, 2, 0.0));
        assert_consistent(&graph, &partition);
        assert!(are_parts_connected(&graph, partition.labels()));
    }
}
