//! The graph of one level of the multilevel hierarchy. It has no loops, positive integer edge weights and
//! integer vertex weights.

use std::borrow::Cow;

use super::vertex_constraints::{NOT_FIXED, VertexConstraints};
use crate::collections::DenseRatingMap;
use crate::graph::{Adjacency, MappedArc, WeightedGraph, contract_graph, extract_subgraph, project_values};
use crate::runtime::{memory, parallel};

pub struct LevelGraph<'a> {
    pub adjacency: Adjacency<'a>,
    /// The weight of each arc, or `None` if all are 1.
    pub edge_weights: Option<Cow<'a, [u32]>>,
    /// The weight of each vertex, or `None` if all are 1.
    pub vertex_weights: Option<Cow<'a, [i64]>>,
    pub total_vertex_weight: i64,
    pub constraints: VertexConstraints<'a>,
}

impl LevelGraph<'_> {
    #[inline(always)]
    pub fn n(&self) -> usize {
        self.adjacency.n()
    }

    pub fn arc_count(&self) -> usize {
        self.adjacency.targets.len()
    }

    /// The number of vertices plus arcs, which measures the cost of a pass over the graph.
    pub fn size(&self) -> usize {
        self.n() + self.arc_count()
    }

    #[inline(always)]
    pub fn vertex_weight(&self, v: usize) -> i64 {
        self.vertex_weights.as_ref().map_or(1, |weights| weights[v])
    }

    /// The mean vertex weight, rounded up. It is at least 1.
    pub fn mean_vertex_weight(&self) -> i64 {
        (self.total_vertex_weight as u64).div_ceil(self.n().max(1) as u64).max(1) as i64
    }

    /// The number of balance constraints. A single constraint balances [`LevelGraph::vertex_weight`].
    #[inline(always)]
    pub fn constraint_count(&self) -> usize {
        self.constraints.weights.as_ref().map_or(1, |weights| weights.constraint_count())
    }

    #[inline(always)]
    pub fn constraint_weight(&self, v: usize, constraint: usize) -> i64 {
        self.constraints
            .weights
            .as_ref()
            .map_or_else(|| self.vertex_weight(v), |weights| weights.get(v, constraint))
    }

    pub fn total_constraint_weight(&self, constraint: usize) -> i64 {
        self.constraints
            .weights
            .as_ref()
            .map_or(self.total_vertex_weight, |weights| weights.totals[constraint])
    }

    /// The mean weight in `constraint`. With several constraints, vertices of weight 0 are not counted.
    pub fn mean_constraint_weight(&self, constraint: usize) -> i64 {
        self.constraints
            .weights
            .as_ref()
            .map_or_else(|| self.mean_vertex_weight(), |weights| weights.means[constraint])
    }

    /// Returns the constraint in which `v` has the largest fraction of the total weight.
    #[inline(always)]
    pub fn find_dominant_constraint(&self, v: usize) -> usize {
        let get_fraction = |&constraint: &usize| {
            self.constraint_weight(v, constraint) as f64
                / self.total_constraint_weight(constraint).max(1) as f64
        };
        (0..self.constraint_count()).max_by(|a, b| get_fraction(a).total_cmp(&get_fraction(b))).unwrap_or(0)
    }

    /// Adds `factor` times the weights of `v` to the row `part` of the (part, constraint) matrix `part_weights`.
    #[inline(always)]
    pub fn add_vertex_weights(&self, v: usize, part_weights: &mut [i64], part: u32, factor: i64) {
        let count = self.constraint_count();
        for constraint in 0..count {
            part_weights[part as usize * count + constraint] +=
                factor * self.constraint_weight(v, constraint);
        }
    }

    /// Moves the weights of `v` between two rows of the (part, constraint) matrix `part_weights`.
    #[inline(always)]
    pub fn move_vertex_weights(&self, v: usize, part_weights: &mut [i64], [from, to]: [u32; 2]) {
        if self.constraints.weights.is_none() {
            part_weights[from as usize] -= self.vertex_weight(v);
            part_weights[to as usize] += self.vertex_weight(v);
        } else {
            self.add_vertex_weights(v, part_weights, from, -1);
            self.add_vertex_weights(v, part_weights, to, 1);
        }
    }

    /// The part to which `v` is fixed, or [`NOT_FIXED`].
    #[inline(always)]
    pub fn fixed_part(&self, v: usize) -> u32 {
        self.constraints.fixed_parts.as_ref().map_or(NOT_FIXED, |parts| parts[v])
    }

    #[inline(always)]
    pub fn is_free(&self, v: usize) -> bool {
        self.fixed_part(v) == NOT_FIXED
    }

    /// Returns a view of the same graph and weights, without fixed or previous parts.
    pub fn borrowed(&self) -> LevelGraph<'_> {
        let weights = self.constraints.weights.as_deref().map(Cow::Borrowed);
        LevelGraph {
            adjacency: self.adjacency.borrowed(),
            edge_weights: self.edge_weights.as_deref().map(Into::into),
            vertex_weights: self.vertex_weights.as_deref().map(Into::into),
            total_vertex_weight: self.total_vertex_weight,
            constraints: VertexConstraints { weights, ..VertexConstraints::default() },
        }
    }

    /// The neighbors of `v`, and the weights of its arcs if the graph is weighted.
    #[inline(always)]
    pub fn row(&self, v: usize) -> (&[u32], Option<&[u32]>) {
        let arcs = self.adjacency.arcs(v);
        (&self.adjacency.targets[arcs.clone()], self.edge_weights.as_ref().map(|weights| &weights[arcs]))
    }

    #[inline(always)]
    pub fn weighted_degree(&self, v: usize) -> u64 {
        let (targets, weights) = self.row(v);
        weights.map_or(targets.len() as u64, |weights| weights.iter().map(|&weight| u64::from(weight)).sum())
    }

    /// Calls `visit(neighbor, edge_weight)` for each arc of `v`.
    #[inline(always)]
    pub fn for_each_arc(&self, v: usize, mut visit: impl FnMut(usize, u32)) {
        match self.row(v) {
            (targets, None) => targets.iter().for_each(|&u| visit(u as usize, 1)),
            (targets, Some(weights)) => {
                targets.iter().zip(weights).for_each(|(&u, &weight)| visit(u as usize, weight))
            }
        }
    }

    /// Returns the total weight of the edges whose endpoints have different `labels`.
    pub fn compute_cut(&self, labels: &[u32]) -> i64 {
        let partial_sums = parallel::map_items(self.adjacency.split_into_tasks(), |_, vertices| {
            let mut sum = 0;
            for v in vertices {
                self.for_each_arc(v, |u, weight| {
                    sum += i64::from(weight) * i64::from(labels[u] != labels[v])
                });
            }
            sum
        });
        partial_sums.into_iter().sum::<i64>() / 2
    }

    /// Returns the coarse graph in which each vertex `v` is part of `fine_to_coarse[v]`. An edge weight that
    /// would exceed `u32::MAX` saturates.
    pub fn contract(&self, fine_to_coarse: &[u32], coarse_n: usize) -> LevelGraph<'static> {
        let (adjacency, edge_weights, vertex_weights) = contract_graph(self, fine_to_coarse, coarse_n, None);
        debug_assert_eq!(vertex_weights.iter().sum::<i64>(), self.total_vertex_weight);
        debug_assert!(
            edge_weights.contains(&u32::MAX)
                || edge_weights.iter().map(|&weight| i64::from(weight)).sum::<i64>() / 2
                    == self.compute_cut(fine_to_coarse)
        );
        LevelGraph {
            adjacency,
            edge_weights: Some(edge_weights.into()),
            vertex_weights: Some(vertex_weights.into()),
            total_vertex_weight: self.total_vertex_weight,
            constraints: self.constraints.contract(fine_to_coarse, coarse_n),
        }
    }

    /// Returns the subgraph whose vertex `i` is `vertices[i]`. `map_arc(v, u, weight)` returns the index of `u` in
    /// `vertices` and the new weight of the arc, which is 0 to drop it. An unweighted graph stays unweighted.
    pub fn extract_subgraph(
        &self,
        vertices: &[u32],
        map_arc: impl Fn(usize, usize, u32) -> (u32, u32) + Sync,
    ) -> LevelGraph<'static> {
        let get_vertex = |index: usize| vertices[index] as usize;
        let (adjacency, edge_weights) = if let Some(weights) = self.edge_weights.as_deref() {
            let (adjacency, weights) =
                extract_subgraph(&self.adjacency, vertices.len(), get_vertex, |v, u, arc| {
                    let (target, weight) = map_arc(v, u, weights[arc]);
                    MappedArc { target, weight, is_kept: weight != 0 }
                });
            (adjacency, Some(weights.into()))
        } else {
            let (adjacency, _) = extract_subgraph(&self.adjacency, vertices.len(), get_vertex, |v, u, _| {
                let (target, weight) = map_arc(v, u, 1);
                MappedArc { target, weight: (), is_kept: weight != 0 }
            });
            (adjacency, None)
        };
        let vertex_weights = self.vertex_weights.as_deref().map(|weights| project_values(weights, vertices));
        LevelGraph {
            adjacency,
            edge_weights,
            total_vertex_weight: vertex_weights
                .as_ref()
                .map_or(vertices.len() as i64, |weights| weights.iter().sum()),
            vertex_weights: vertex_weights.map(Into::into),
            constraints: self.constraints.select_vertices(vertices),
        }
    }
}

impl WeightedGraph for LevelGraph<'_> {
    type Sum = u32;
    type EdgeWeight = u32;
    type VertexWeight = i64;

    fn adjacency(&self) -> &Adjacency<'_> {
        &self.adjacency
    }

    #[inline(always)]
    fn vertex_weight(&self, v: usize) -> i64 {
        LevelGraph::vertex_weight(self, v)
    }

    fn vertex_weight_slice(&self) -> &[i64] {
        self.vertex_weights.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    fn add_ratings(&self, v: usize, ratings: &mut DenseRatingMap, get_key: impl Fn(usize) -> u32) {
        ratings.add_arcs(self.row(v), get_key);
    }

    #[inline(always)]
    fn prefetch_weights(&self, arc: usize) {
        if let Some(weights) = &self.edge_weights {
            memory::prefetch(weights, arc);
        }
    }

    #[inline(always)]
    fn narrow_weight(sum: u32) -> u32 {
        sum
    }
}
