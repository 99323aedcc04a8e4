//! A correlation clustering instance whose weights are integer multiples of a [`CostUnit`].
//!
//! Each weight is rounded toward 0 and clamped to `±max_weight`. Neither operation increases the cost of any
//! clustering, so a lower bound for the integer instance also holds for the original one.

use std::ops::Range;

use super::cost_unit::CostUnit;
use crate::Result;
use crate::error::bail_invalid;
use crate::graph::{Adjacency, Graph, Scalar};
use crate::measures::CorrelationCosts;
use crate::runtime::parallel;

/// Edges and unlisted pairs share one `u32` index space, of which the edges may use at most half.
const MAX_EDGE_COUNT: usize = i32::MAX as usize;
/// An instance is dense if at least one in this many entries of its adjacency matrix is an arc.
const DENSE_ENTRIES_PER_ARC: usize = 4;

/// A signed graph with sorted adjacency lists. A pair *attracts* if its weight is positive and *repels* if it
/// is negative. A disagreement separates an attracting pair or joins a repelling one, and costs `|weight|`.
#[derive(Clone)]
pub struct IntegerInstance<'a> {
    pub adjacency: Adjacency<'a>,
    /// The weight of each arc. A loop has the weight 0.
    pub weights: Vec<i64>,
    /// The cost of joining an unlisted pair, which therefore has the weight `-absent_cost`.
    pub absent_cost: i64,
    /// An upper bound on the absolute value of every weight.
    pub max_weight: i64,
    pub unit: CostUnit,
}

/// Consecutive indices for the edges, including loops, ordered by their larger and then by their smaller
/// endpoint.
pub struct EdgeIndex {
    pub arc_to_edge: Vec<u32>,
    pub edge_weights: Vec<i64>,
}

/// Returns an error if `graph` has too many edges for an [`EdgeIndex`].
pub fn check_edge_count(graph: &Graph) -> Result<()> {
    if graph.m() > MAX_EDGE_COUNT {
        bail_invalid!("graph has {} edges, but lower bounds support at most {MAX_EDGE_COUNT}", graph.m());
    }
    Ok(())
}

impl<'a> IntegerInstance<'a> {
    /// Converts `graph` and `costs` to integers.
    ///
    /// If `upper_bound`, the cost of a known clustering, is given, `max_weight` is twice that. An optimal
    /// clustering then still agrees with every clamped pair, and a huge weight does not reduce the precision
    /// of the others. Otherwise `max_weight` is the total positive weight, which is the cost of singletons.
    pub fn new(graph: &'a Graph, costs: CorrelationCosts, upper_bound: Option<f64>) -> Result<Self> {
        let (absent_cost, adjacency) = (costs.validate_for(graph)?, graph.adjacency().borrowed());
        adjacency.assert_rows_are_disjoint();
        let arc_count = adjacency.targets.len();
        let get_weight = |arc: usize| graph.weights().map_or(Scalar::Integer(1), |weights| weights.get(arc));
        let weight_limit = upper_bound.map_or(f64::MAX, |cost| (2.0 * cost).min(f64::MAX));
        // Each of the two arcs of an edge contributes half of its weight.
        let partial_sums = parallel::map_ranges(arc_count, |arcs| {
            arcs.map(|arc| get_weight(arc).to_f64().clamp(0.0, weight_limit) / 2.0).sum::<f64>()
        });
        let total_positive_weight = partial_sums.into_iter().sum::<f64>().min(f64::MAX);
        let is_fractional = |cost: Scalar| cost.to_f64().fract() != 0.0;
        let is_integral = !is_fractional(absent_cost)
            && parallel::find_first(arc_count, |arc| is_fractional(get_weight(arc))).is_none();
        let max_weight = if upper_bound.is_some() { weight_limit } else { total_positive_weight };
        // The total of a packing is at most the cost of singletons, so this unit also bounds every total,
        // unless `total_positive_weight` saturated at `f64::MAX`.
        let unit = CostUnit::for_max_cost(total_positive_weight.max(max_weight), is_integral);
        let max_weight = unit.round_up(unit.to_units(Scalar::Float(max_weight)));
        let mut weights = parallel::tabulate(arc_count, |arc| {
            unit.to_units(get_weight(arc)).clamp(-max_weight, max_weight)
        });
        if graph.attributes().stats.loop_count > 0 {
            let find_loop = |v: usize| adjacency.find_arc(v, v as u32);
            let loop_vertices = parallel::filter_indices(graph.n(), |v| find_loop(v).is_some());
            loop_vertices.iter().filter_map(|&v| find_loop(v as usize)).for_each(|arc| weights[arc] = 0);
        }
        let absent_cost = unit.to_units(absent_cost).min(max_weight);
        Ok(Self { adjacency, weights, absent_cost, max_weight, unit })
    }

    /// Returns the number of vertices.
    pub fn n(&self) -> usize {
        self.adjacency.n()
    }

    /// Returns whether enough pairs are listed for stars to consist of listed pairs alone.
    pub fn is_dense(&self) -> bool {
        DENSE_ENTRIES_PER_ARC * self.weights.len() >= self.n().pow(2)
    }

    /// Computes the cost of one cluster of all vertices, saturated to `i64`. The graph has `loop_count`
    /// loops.
    pub fn compute_single_cluster_cost(&self, loop_count: usize) -> i64 {
        let sum_repulsion =
            |arcs: Range<usize>| self.weights[arcs].iter().map(|&weight| i128::from(-weight.min(0))).sum();
        let listed_cost: i128 =
            parallel::map_ranges::<i128>(self.weights.len(), sum_repulsion).into_iter().sum();
        let unlisted_arc_count =
            self.n() as i128 * (self.n() as i128 - 1) - (self.weights.len() - loop_count) as i128;
        ((listed_cost + unlisted_arc_count * i128::from(self.absent_cost)) / 2).try_into().unwrap_or(i64::MAX)
    }

    /// Iterates over the neighbor and the weight of each arc of `v`.
    pub fn weighted_neighbors(&self, v: usize) -> impl Iterator<Item = (u32, i64)> {
        self.adjacency.neighbors(v).iter().copied().zip(self.weights[self.adjacency.arcs(v)].iter().copied())
    }

    /// Numbers the edges in O(m log Δ) time for the maximum degree Δ.
    pub fn build_edge_index(&self) -> EdgeIndex {
        let count_neighbors_below = |v: usize, bound: usize| {
            self.adjacency.neighbors(v).partition_point(|&u| (u as usize) < bound) as u32
        };
        // An exclusive prefix sum turns the number of edges with the larger endpoint `v` into the first
        // index.
        let mut first_edges = parallel::tabulate(self.n(), |v| count_neighbors_below(v, v + 1));
        let mut edge_count = 0;
        first_edges.iter_mut().for_each(|entry| (*entry, edge_count) = (edge_count, edge_count + *entry));
        let index_arcs = |_, vertices: Range<usize>| {
            let (mut arc_to_edge, mut edge_weights) = (Vec::new(), Vec::new());
            for v in vertices {
                for (position, (u, weight)) in (0..).zip(self.weighted_neighbors(v)) {
                    if u as usize <= v {
                        edge_weights.push(weight);
                        arc_to_edge.push(first_edges[v] + position);
                    } else {
                        arc_to_edge.push(first_edges[u as usize] + count_neighbors_below(u as usize, v));
                    }
                }
            }
            (arc_to_edge, edge_weights)
        };
        let (index_chunks, weight_chunks): (Vec<_>, Vec<_>) =
            parallel::map_items(self.adjacency.split_into_tasks(), index_arcs).into_iter().unzip();
        EdgeIndex {
            arc_to_edge: parallel::concat(&index_chunks),
            edge_weights: parallel::concat(&weight_chunks),
        }
    }

    /// Finds one of the two arcs between `u` and `v`, by binary search in the shorter adjacency list.
    pub fn find_arc_between(&self, u: u32, v: u32) -> Option<usize> {
        let has_u_lower_degree = self.adjacency.degree(u as usize) < self.adjacency.degree(v as usize);
        let (source, target) = if has_u_lower_degree { (u, v) } else { (v, u) };
        self.adjacency.find_arc(source as usize, target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{SIGNED, UNSIGNED, compute_cost, make_small_instances};
    use crate::testing::{build_graph, make_irregular_graph, with_random_weights};

    #[test]
    fn the_single_cluster_cost_equals_the_sum_over_all_pairs() {
        let graph_with_loop = (build_graph(4, [(0, 0), (0, 1), (1, 2)]), UNSIGNED);
        for (graph, costs) in make_small_instances().into_iter().chain([graph_with_loop]) {
            let instance = IntegerInstance::new(&graph, costs, None).unwrap();
            let cost = instance.compute_single_cluster_cost(graph.attributes().stats.loop_count);
            assert_eq!(cost, compute_cost(&instance, &vec![0; graph.n()]));
        }
    }

    #[test]
    fn both_arcs_of_an_edge_have_its_index_and_weight() {
        let graph = with_random_weights(&make_irregular_graph(10_000, 40_000, 1), -5, 5);
        let instance = IntegerInstance::new(&graph, SIGNED, None).unwrap();
        let EdgeIndex { arc_to_edge, edge_weights } = instance.build_edge_index();
        let (adjacency, mut next_edge) = (graph.adjacency(), 0);
        for v in 0..graph.n() {
            for arc in adjacency.arcs(v).filter(|&arc| (adjacency.targets[arc] as usize) < v) {
                let reverse_arc = adjacency.find_arc(adjacency.targets[arc] as usize, v as u32).unwrap();
                assert_eq!([arc_to_edge[arc], arc_to_edge[reverse_arc]], [next_edge; 2]);
                assert_eq!(edge_weights[next_edge as usize], instance.weights[arc]);
                next_edge += 1;
            }
        }
        assert_eq!(edge_weights.len(), graph.m());
    }
}
