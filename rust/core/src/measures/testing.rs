//! Random instances and assertions that the tests of the measures share.

use std::fmt::Debug;

use proptest::prelude::*;

use super::labels::Labels;
use crate::graph::{Graph, WeightArray};
use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph, make_random_labels};

/// An edge with `u <= v`.
#[derive(Clone, Copy, Debug)]
pub struct WeightedEdge {
    pub u: usize,
    pub v: usize,
    pub weight: f64,
}

/// A small labeled graph, with the edge list on which the naive definitions are evaluated.
#[derive(Debug)]
pub struct SmallInstance {
    pub graph: Graph<'static>,
    pub edges: Vec<WeightedEdge>,
    pub label_values: Vec<u32>,
}

impl SmallInstance {
    pub fn labels(&self) -> Labels<'_> {
        Labels::new(&self.graph, &self.label_values).unwrap()
    }

    pub fn is_cut(&self, u: usize, v: usize) -> bool {
        self.label_values[u] != self.label_values[v]
    }

    /// Returns the total weight of the edges `(u, v)` that satisfy `predicate`.
    pub fn sum_weights(&self, predicate: impl Fn(usize, usize) -> bool) -> f64 {
        self.edges.iter().filter(|edge| predicate(edge.u, edge.v)).map(|edge| edge.weight).sum()
    }

    /// Returns the sum of `term(is_cut, weight)` over all pairs. `weight` is `None` for a pair without an edge.
    pub fn sum_over_pairs(&self, term: impl Fn(bool, Option<f64>) -> f64) -> f64 {
        let find_weight =
            |u, v| self.edges.iter().find(|edge| (edge.u, edge.v) == (u, v)).map(|edge| edge.weight);
        let pairs = (0..self.graph.n()).flat_map(|v| (0..v).map(move |u| (u, v)));
        pairs.map(|(u, v)| term(self.is_cut(u, v), find_weight(u, v))).sum()
    }

    /// Returns M.
    pub fn compute_max_weight(&self) -> f64 {
        self.edges
            .iter()
            .map(|edge| edge.weight)
            .filter(|&weight| weight > 0.0)
            .reduce(f64::max)
            .unwrap_or(1.0)
    }

    /// Returns the vertices of each label that occurs.
    pub fn list_clusters(&self) -> Vec<Vec<usize>> {
        let n = self.graph.n();
        let list_members =
            |label| (0..n).filter(|&v| self.label_values[v] as usize == label).collect::<Vec<_>>();
        (0..=n).map(list_members).filter(|members| !members.is_empty()).collect()
    }
}

/// Generates graphs of up to 8 vertices with loops and unused labels. The weights are integers from
/// `min_weight` to 5, or quarters of them, so naive sums are exact.
pub fn generate_small_instances(min_weight: i64) -> impl Strategy<Value = SmallInstance> {
    (1..=8_usize, any::<bool>()).prop_flat_map(move |(n, has_floats)| {
        let endpoints = (0..n, 0..n).prop_map(|(u, v)| (u.min(v), u.max(v)));
        let weight_by_pair = prop::collection::btree_map(endpoints, min_weight..=5, 0..=n * (n + 1) / 4);
        (weight_by_pair, prop::collection::vec(0..=n.min(3) as u32, n)).prop_map(
            move |(weight_by_pair, label_values)| {
                let scale = if has_floats { 0.25 } else { 1.0 };
                let edges: Vec<_> = weight_by_pair
                    .iter()
                    .map(|(&(u, v), &weight)| WeightedEdge { u, v, weight: weight as f64 * scale })
                    .collect();
                let weights = if has_floats {
                    WeightArray::F64(edges.iter().map(|edge| edge.weight).collect())
                } else {
                    WeightArray::I64(weight_by_pair.into_values().collect())
                };
                let (sources, targets): (Vec<_>, Vec<_>) =
                    edges.iter().map(|edge| (edge.u as u32, edge.v as u32)).unzip();
                let graph = Graph::from_edges(n, &sources, &targets, Some(&weights), None).unwrap();
                SmallInstance { graph, edges, label_values }
            },
        )
    })
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-12, "expected {expected}, but got {actual}");
}

/// Asserts that `compute` returns bit-identical results on 1, 2 and 7 threads and after renumbering the labels,
/// on a graph with inexact float weights that is large enough for several tasks.
pub fn assert_deterministic<T: Debug>(compute: impl Fn(&Graph, Labels) -> T + Sync) {
    let n = 20_000;
    let adjacency = make_irregular_graph(n, 2 * n, 0).adjacency().clone();
    assert!(adjacency.split_into_tasks().len() > 2);
    let get_weight = |key: usize| 1.0 / (1 + key % 97) as f64;
    let edge_weights =
        (0..n).flat_map(|u| adjacency.neighbors(u).iter().map(move |&v| get_weight(u + v as usize)));
    let edge_weights = WeightArray::F64(edge_weights.collect());
    let mut graph = Graph::from_csr(adjacency, Some(edge_weights), None).unwrap();
    graph.set_vertex_weights(&WeightArray::F64((0..n).map(get_weight).collect()), 1).unwrap();
    // The `Debug` text of a float determines its bits.
    let format_result =
        |values: &[u32]| format!("{:?}", compute(&graph, Labels::new(&graph, values).unwrap()));
    // The two label counts select the dense and the bucketed sums of `Labels`.
    for label_count in [10, n / 2] {
        let values = make_random_labels(n, label_count, 1);
        let expected = assert_same_on_any_thread_count(|| format_result(&values));
        let renumbered: Vec<_> = values.iter().map(|label| n as u32 - 2 * label).collect();
        assert_eq!(format_result(&renumbered), expected);
    }
}
