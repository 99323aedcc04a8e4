//! The star and cycle inequalities, and feasible solutions of their packing LP.
//!
//! In the formulas, `x_uv` is 1 if a clustering disagrees with the pair of `u` and `v`, and 0 otherwise.

use std::iter::successors;

use super::integer_instance::IntegerInstance;
use super::jagged_array::JaggedArray;
use crate::runtime::check_interrupt;

/// The type of an inequality, which defines its pairs and its right-hand side from a list of vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InequalityKind {
    /// A center `c`, followed by `k ≥ 2` leaves that it attracts and that repel each other:
    /// `Σ_l x_cl + Σ_{l < l'} x_ll' ≥ k − 1`. If `j` leaves share the cluster of `c`, the left-hand side is
    /// at least `k − j + j (j − 1) / 2`, which is at least `k − 1` for every integer `j`.
    #[default]
    Star,
    /// A path `v_1, …, v_k` of attracting pairs whose ends repel: `Σ_i x_{v_i v_{i+1}} + x_{v_k v_1} ≥ 1`. A
    /// clustering either cuts the path or joins its ends.
    Cycle,
}

impl InequalityKind {
    /// Returns the right-hand side of an inequality on `vertex_count` vertices.
    pub(crate) fn get_rhs(self, vertex_count: usize) -> usize {
        match self {
            Self::Star => vertex_count - 2,
            Self::Cycle => 1,
        }
    }

    /// Calls `visit` with each pair of the inequality on `vertices`.
    pub(crate) fn for_each_pair(self, vertices: &[u32], mut visit: impl FnMut(u32, u32)) {
        for (index, &v) in vertices.iter().enumerate() {
            match self {
                Self::Star => vertices[..index].iter().for_each(|&u| visit(u, v)),
                Self::Cycle => visit(v, vertices[(index + 1) % vertices.len()]),
            }
        }
    }

    /// Calls `visit(u, sign)` for each pair of `vertices[position]` with another vertex `u`. `sign` is 1 if
    /// the pair must attract and -1 if it must repel.
    fn for_each_partner(self, vertices: &[u32], position: usize, mut visit: impl FnMut(u32, i64)) {
        let last = vertices.len() - 1;
        match self {
            Self::Star => (0..=last)
                .filter(|&other| other != position)
                .for_each(|other| visit(vertices[other], if position.min(other) == 0 { 1 } else { -1 })),
            Self::Cycle => {
                if position == 0 {
                    visit(vertices[last], -1)
                } else {
                    visit(vertices[position - 1], 1)
                }
                if position == last { visit(vertices[0], -1) } else { visit(vertices[position + 1], 1) }
            }
        }
    }
}

/// A feasible solution of the packing LP: on each pair, the amounts of the inequalities that contain it sum
/// to at most the cost of a disagreement on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Packing {
    /// The type of all its inequalities.
    pub kind: InequalityKind,
    /// The vertices of each inequality.
    pub inequalities: JaggedArray,
    /// The positive amount of each inequality, in cost units.
    pub amounts: Vec<i64>,
    /// The sum of amount times right-hand side, which is a lower bound in cost units.
    pub total: i64,
}

impl Packing {
    /// Collects the inequalities, given as vertices and an amount, whose amount is positive.
    pub(super) fn new<'a>(
        kind: InequalityKind,
        inequalities: impl Iterator<Item = (&'a [u32], i64)>,
    ) -> Self {
        let mut packing = Self { kind, ..Self::default() };
        for (vertices, amount) in inequalities.filter(|&(_, amount)| amount > 0) {
            packing.inequalities.push(vertices);
            packing.amounts.push(amount);
            packing.total += amount * kind.get_rhs(vertices.len()) as i64;
        }
        packing
    }

    /// Returns whether each pair has the sign that its inequalities require, and a load of at most its
    /// capacity.
    ///
    /// This check is for debug assertions and tests. It handles the pairs of one vertex at a time, so that it
    /// needs no memory for the quadratically many pairs of a star.
    pub(super) fn is_feasible(&self, instance: &IntegerInstance) -> bool {
        let JaggedArray { ends, values } = &self.inequalities;
        // The occurrences of each vertex in `values` form a linked list.
        let mut last_occurrences = vec![None; instance.n()];
        let previous_occurrences: Vec<_> = values
            .iter()
            .enumerate()
            .map(|(index, &v)| last_occurrences[v as usize].replace(index))
            .collect();
        // The weight of each pair of the current vertex, moved toward 0 by the pair's load.
        let mut residuals = vec![-instance.absent_cost; instance.n()];
        let (mut changed_vertices, mut is_feasible) = (Vec::new(), true);
        for (v, &last_occurrence) in last_occurrences.iter().enumerate() {
            check_interrupt();
            for (u, weight) in instance.weighted_neighbors(v) {
                residuals[u as usize] = weight;
                changed_vertices.push(u);
            }
            for occurrence in successors(last_occurrence, |&index| previous_occurrences[index]) {
                let inequality = ends.partition_point(|&end| end <= occurrence);
                let vertices = self.inequalities.get(inequality);
                let position = occurrence + vertices.len() - ends[inequality];
                self.kind.for_each_partner(vertices, position, |u, sign| {
                    // Each pair is checked at its larger vertex. `u == v` is an invalid repeated vertex.
                    if u as usize <= v {
                        residuals[u as usize] -= sign * self.amounts[inequality];
                        is_feasible &= u as usize != v && sign * residuals[u as usize] >= 0;
                        changed_vertices.push(u);
                    }
                });
            }
            changed_vertices.drain(..).for_each(|u| residuals[u as usize] = -instance.absent_cost);
        }
        is_feasible
    }
}

#[cfg(test)]
mod tests {
    use super::InequalityKind::{Cycle, Star};
    use super::*;
    use crate::correlation::bounds::brute_force::UNSIGNED;
    use crate::testing::build_graph;

    #[test]
    fn the_feasibility_check_rejects_overloads_and_wrong_signs() {
        let graph = build_graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)]);
        let instance = IntegerInstance::new(&graph, UNSIGNED, None).unwrap();
        let capacity = instance.absent_cost;
        let is_feasible = |kind, inequalities: &[&[u32]], amount: i64| {
            Packing::new(kind, inequalities.iter().map(|&vertices| (vertices, amount))).is_feasible(&instance)
        };
        assert!(is_feasible(Star, &[&[0, 1, 3]], capacity));
        assert!(is_feasible(Cycle, &[&[1, 0, 3]], capacity));
        assert!(!is_feasible(Star, &[&[0, 1, 3]], capacity + 1));
        // The first two stars share only an unlisted pair, and the next two only an edge.
        for stars in [[&[0, 1, 3][..], &[2, 1, 3]], [&[0, 1, 3], &[1, 0, 2]]] {
            assert!(is_feasible(Star, &stars, capacity / 2));
            assert!(!is_feasible(Star, &stars, capacity / 2 + 1));
        }
        assert!(!is_feasible(Star, &[&[0, 1, 2]], 1));
        assert!(!is_feasible(Star, &[&[0, 1, 1]], 1));
        assert!(!is_feasible(Cycle, &[&[0, 1, 2, 3]], 1));
    }
}
