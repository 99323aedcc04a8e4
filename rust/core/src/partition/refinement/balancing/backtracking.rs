//! Finds a feasible partition by depth-first search over the assignments of vertices to parts.
//!
//! The vertices are assigned heaviest first, and each tries its current part before the others, so the result stays
//! close to the given partition. The search is exact for small instances. For others it gives up after
//! `BASE_STEP_BUDGET + STEP_BUDGET_PER_VERTEX * n` steps.

use super::packing::{INTERRUPT_CHECK_INTERVAL, sort_heaviest_first};
use crate::multilevel::{LevelGraph, NOT_FIXED};
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::refinement::connectivity::are_parts_connected;
use crate::runtime::{check_interrupt, parallel};

/// The number of steps that every instance gets. A step tries one part for one vertex, or undoes one assignment.
const BASE_STEP_BUDGET: usize = 1 << 20;
/// The further steps for each vertex, so that the search can reach a complete assignment of a large graph.
const STEP_BUDGET_PER_VERTEX: usize = 4;
/// The symmetry test compares a part with this many of its predecessors, which bounds the cost of a step.
const SYMMETRY_WINDOW: usize = 16;

/// Returns labels that satisfy `constraints` and the fixed vertices and that leave no part empty, or `None` if there
/// are none or the budget is exhausted.
pub fn find_feasible_labels(
    graph: &LevelGraph,
    current_labels: &[u32],
    constraints: &BalanceConstraints,
) -> Option<Vec<u32>> {
    let k = constraints.k();
    let order = sort_heaviest_first(graph, &parallel::tabulate(graph.n(), |v| v as u32));
    let mut assignment = PartialAssignment::new(graph, constraints, current_labels);
    // A vertex tries the parts `(current_label + offset) % k`. The stack holds the offsets of the assigned vertices,
    // which are a prefix of `order`, and `offset` is the next one to try for the vertex after them.
    let (mut offset_stack, mut offset) = (Vec::new(), 0);
    let mut step_count = 0;
    while step_count < BASE_STEP_BUDGET + STEP_BUDGET_PER_VERTEX * graph.n() {
        step_count += 1;
        if step_count % INTERRUPT_CHECK_INTERVAL == 0 {
            check_interrupt();
        }
        let unassigned_count = graph.n() - offset_stack.len();
        let is_pruned = assignment.empty_part_count > unassigned_count;
        if unassigned_count == 0 && !is_pruned && constraints.are_satisfied_by(&assignment.part_weights) {
            if !constraints.requires_connectivity || are_parts_connected(graph, &assignment.labels) {
                return Some(assignment.labels);
            }
            step_count += graph.size();
        }
        if unassigned_count == 0 || is_pruned || offset == k {
            offset = offset_stack.pop()? + 1;
            assignment.unassign_vertex(order[offset_stack.len()] as usize);
            continue;
        }
        let v = order[offset_stack.len()] as usize;
        let get_part = |offset: usize| (current_labels[v] as usize + offset) % k;
        let part = get_part(offset);
        let is_allowed = match graph.fixed_part(v) {
            NOT_FIXED => !(offset.saturating_sub(SYMMETRY_WINDOW)..offset)
                .any(|earlier| assignment.are_parts_symmetric(part, get_part(earlier))),
            fixed_part => fixed_part as usize == part,
        };
        if is_allowed && assignment.fits_part(v, part) {
            assignment.assign_vertex(v, part);
            offset_stack.push(std::mem::take(&mut offset));
        } else {
            offset += 1;
        }
    }
    None
}

/// An assignment of some of the vertices. The labels of the others are meaningless.
struct PartialAssignment<'a> {
    graph: &'a LevelGraph<'a>,
    constraints: &'a BalanceConstraints,
    labels: Vec<u32>,
    part_weights: Vec<i64>,
    part_sizes: Vec<usize>,
    empty_part_count: usize,
}

impl<'a> PartialAssignment<'a> {
    fn new(graph: &'a LevelGraph<'a>, constraints: &'a BalanceConstraints, labels: &[u32]) -> Self {
        Self {
            graph,
            constraints,
            labels: labels.to_vec(),
            part_weights: vec![0; constraints.max_part_weights.len()],
            part_sizes: vec![0; constraints.k()],
            empty_part_count: constraints.k(),
        }
    }

    fn assign_vertex(&mut self, v: usize, part: usize) {
        self.graph.add_vertex_weights(v, &mut self.part_weights, part as u32, 1);
        self.empty_part_count -= usize::from(self.part_sizes[part] == 0);
        self.part_sizes[part] += 1;
        self.labels[v] = part as u32;
    }

    fn unassign_vertex(&mut self, v: usize) {
        let part = self.labels[v] as usize;
        self.graph.add_vertex_weights(v, &mut self.part_weights, part as u32, -1);
        self.part_sizes[part] -= 1;
        self.empty_part_count += usize::from(self.part_sizes[part] == 0);
    }

    /// Returns whether `part` stays within its maximum weights if `v` is added.
    fn fits_part(&self, v: usize, part: usize) -> bool {
        self.constraints.weight_indices(part as u32).enumerate().all(|(constraint, index)| {
            self.part_weights[index] + self.graph.constraint_weight(v, constraint)
                <= self.constraints.max_part_weights[index]
        })
    }

    /// Returns whether the two parts are interchangeable for all remaining vertices, so that only one needs to be
    /// tried. If connectivity is required, the members of a part matter, and only empty parts are interchangeable.
    fn are_parts_symmetric(&self, part: usize, other: usize) -> bool {
        let get_weights = |part: usize| &self.part_weights[self.constraints.weight_indices(part as u32)];
        let is_empty = self.part_sizes[part] == 0;
        is_empty == (self.part_sizes[other] == 0)
            && (is_empty || !self.constraints.requires_connectivity)
            && get_weights(part) == get_weights(other)
            && self.constraints.have_equal_bounds([part, other])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_feasible, fix_vertices, has_feasible_partition, make_constraints, set_random_vertex_weights,
    };
    use crate::partition::partitioned_graph::PartitionedGraph;
    use crate::runtime::random::Seed;
    use crate::testing::{make_irregular_graph, make_random_labels, to_level_graph};

    #[test]
    fn backtracking_agrees_with_brute_force() {
        let mut feasible_count = 0;
        for seed in 0..200 {
            let mut rng = Seed::new(seed).to_rng();
            let input = make_irregular_graph(7, 10, seed);
            let (mut graph, labels) = (to_level_graph(&input), make_random_labels(7, 3, seed));
            set_random_vertex_weights(&mut graph, 1 + rng.next_below(2), 6, seed);
            fix_vertices(&mut graph, &labels, 3 + rng.next_below(5));
            let mut constraints = make_constraints(&graph, 3, 0.15);
            constraints.requires_connectivity = rng.next_below(2) == 0;
            constraints.min_part_weights[0] = rng.next_below(8) as i64;

            let found = find_feasible_labels(&graph, &labels, &constraints);
            assert_eq!(found.is_some(), has_feasible_partition(&graph, &constraints), "seed={seed}");
            if let Some(labels) = found {
                assert_feasible(&graph, &PartitionedGraph::new(&graph, labels.clone(), 3), &constraints);
                assert_eq!(find_feasible_labels(&graph, &labels, &constraints), Some(labels));
                feasible_count += 1;
            }
        }
        assert!((20..180).contains(&feasible_count));
    }
}
