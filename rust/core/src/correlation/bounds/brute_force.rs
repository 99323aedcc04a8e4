//! Small instances and exhaustive search, for the unit tests of the bounds and of the exact solver.

use super::integer_instance::IntegerInstance;
use crate::graph::{Graph, Scalar};
use crate::measures::CorrelationCosts;
use crate::testing::{make_irregular_graph, with_random_weights};

pub const UNSIGNED: CorrelationCosts = CorrelationCosts { signed: false, absent: None };
pub const SIGNED: CorrelationCosts = CorrelationCosts { signed: true, absent: None };
pub const SIGNED_WITH_ABSENT_COST: CorrelationCosts =
    CorrelationCosts { signed: true, absent: Some(Scalar::Integer(2)) };

/// Makes unweighted, weighted and signed instances of 7 vertices, from sparse to dense.
pub fn make_small_instances() -> Vec<(Graph<'static>, CorrelationCosts)> {
    let make_variants = |seed: u64| {
        let graph = make_irregular_graph(7, 6 + 3 * seed as usize, seed);
        [
            (with_random_weights(&graph, 1, 4), UNSIGNED),
            (with_random_weights(&graph, -3, 5), SIGNED),
            (with_random_weights(&graph, -3, 5), SIGNED_WITH_ABSENT_COST),
            (graph, UNSIGNED),
        ]
    };
    (0..12).flat_map(make_variants).collect()
}

/// Lists the labels of every partition of `n` vertices into clusters, once each.
pub fn list_clusterings(n: usize) -> Vec<Vec<u32>> {
    let append_vertex = |labels: &Vec<u32>| {
        let new_label = labels.iter().max().map_or(0, |label| label + 1);
        (0..=new_label).map(|label| [&labels[..], &[label]].concat()).collect::<Vec<_>>()
    };
    (0..n).fold(vec![Vec::new()], |clusterings, _| clusterings.iter().flat_map(append_vertex).collect())
}

/// Returns the signed weight of a listed or unlisted pair.
pub fn get_pair_weight(instance: &IntegerInstance, u: u32, v: u32) -> i64 {
    instance.find_arc_between(u, v).map_or(-instance.absent_cost, |arc| instance.weights[arc])
}

/// Computes the cost of the disagreements of `labels`, in cost units.
pub fn compute_cost(instance: &IntegerInstance, labels: &[u32]) -> i64 {
    let compute_pair_cost = |(u, v): (u32, u32)| {
        let weight = get_pair_weight(instance, u, v);
        (if labels[u as usize] == labels[v as usize] { -weight } else { weight }).max(0)
    };
    (0..instance.n() as u32).flat_map(|v| (0..v).map(move |u| (u, v))).map(compute_pair_cost).sum()
}

/// Computes the minimum cost over all clusterings, in cost units.
pub fn compute_optimum(instance: &IntegerInstance) -> i64 {
    list_clusterings(instance.n()).iter().map(|labels| compute_cost(instance, labels)).min().unwrap()
}
