//! PIVOT for correlation clustering (Ailon, Charikar and Newman, 2005), in parallel.
//!
//! The sequential algorithm visits the vertices in order. A vertex that is still unclustered becomes a pivot,
//! and forms a cluster with its unclustered positive neighbors. On a complete unweighted instance and a
//! random order, the expected cost is at most three times the optimum.
//!
//! `order` represents the order by a 64-bit key for each vertex, and `schedule` divides the keys into rounds.
//! `rounds` runs them, with one task for each `shard` of the vertices.

mod order;
mod rounds;
mod schedule;
mod shard;

pub use order::PivotOrder;

use self::order::{compute_ranks, make_id_hasher};
use self::rounds::assign_pivots;
use crate::Result;
use crate::error::bail_invalid;
use crate::graph::{Adjacency, Graph, WeightSum, relabel_by_size, with_weight};
use crate::runtime::parallel;

/// The result of [`run_pivot`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PivotClustering {
    /// The cluster of each vertex. Clusters are numbered by descending size, and then by their smallest
    /// vertex.
    pub labels: Vec<u32>,
    /// The pivot of each cluster. The pivots are the greedy maximal independent set of the positive edges.
    pub pivots: Vec<u32>,
}

/// Computes exactly the clustering of sequential PIVOT for `order`. Loops and edges of weight at most 0 are
/// ignored.
///
/// For a random order and positive weights, the expected work is linear in `n` and the degrees of the pivots.
///
/// ```
/// use partita_core::correlation::pivot::{PivotOrder, run_pivot};
/// use partita_core::graph::Graph;
/// let path = Graph::from_edges(4, &[0, 1, 2], &[1, 2, 3], None, None).unwrap();
/// let clustering = run_pivot(&path, PivotOrder::Given(&[1, 3, 0, 2])).unwrap();
/// assert_eq!((clustering.labels, clustering.pivots), (vec![0, 0, 0, 1], vec![1, 3]));
/// ```
pub fn run_pivot(graph: &Graph, order: PivotOrder) -> Result<PivotClustering> {
    let n = graph.n();
    let mut labels = match order {
        PivotOrder::Seeded { seed, ids: None } => {
            let hash_id = make_id_hasher(seed);
            assign_pivots_on_positive_edges(graph, |v| hash_id(v.into()))
        }
        PivotOrder::Seeded { seed, ids: Some(ids) } => {
            if ids.len() != n {
                bail_invalid!("ids has {} entries, but the graph has {n} vertices", ids.len());
            }
            let hash_id = make_id_hasher(seed);
            assign_pivots_on_positive_edges(graph, |v| hash_id(ids[v as usize]))
        }
        PivotOrder::Given(order) => {
            // The schedule expects keys that are distributed evenly over all 64-bit values.
            let (ranks, key_spacing) = (compute_ranks(order, n)?, u64::MAX / n.max(1) as u64);
            assign_pivots_on_positive_edges(graph, |v| u64::from(ranks[v as usize]) * key_spacing)
        }
    };
    let pivots = relabel_by_size(&mut labels, n);
    Ok(PivotClustering { labels, pivots })
}

/// Calls [`assign_pivots`] on the edges of positive weight.
fn assign_pivots_on_positive_edges(graph: &Graph, get_key: impl Fn(u32) -> u64 + Sync) -> Vec<u32> {
    let adjacency = graph.adjacency();
    if graph.attributes().stats.min_weight > 0.0 {
        return assign_pivots(adjacency, get_key);
    }
    // Every other arc becomes a loop, which PIVOT ignores. The offsets can then be reused.
    adjacency.assert_rows_are_disjoint();
    let tasks = adjacency.split_into_tasks();
    let targets = with_weight!(graph.weights(), |get_weight| {
        parallel::concat(&parallel::map_items(tasks, |_, vertices| {
            let map_targets = |v: usize| {
                adjacency.arcs(v).map(move |arc| {
                    if get_weight(arc).to_f64() > 0.0 { adjacency.targets[arc] } else { v as u32 }
                })
            };
            vertices.flat_map(map_targets).collect()
        }))
    });
    assign_pivots(&Adjacency { targets: targets.into(), ..adjacency.borrowed() }, get_key)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_grid, make_irregular_graph, with_random_weights,
    };

    /// Asserts that `order` gives the clustering of sequential PIVOT on `sequence`, on any thread count.
    fn assert_equals_sequential_pivot(graph: &Graph, order: PivotOrder, sequence: &[u32]) {
        let (adjacency, mut expected) = (graph.adjacency(), vec![None; graph.n()]);
        for &v in sequence {
            if expected[v as usize].is_none() {
                expected[v as usize] = Some(v);
                for arc in adjacency.arcs(v as usize) {
                    if graph.weights().is_none_or(|weights| weights.get(arc).to_f64() > 0.0) {
                        expected[adjacency.targets[arc] as usize].get_or_insert(v);
                    }
                }
            }
        }
        let PivotClustering { labels, pivots } =
            assert_same_on_any_thread_count(|| run_pivot(graph, order).unwrap());
        assert!(labels.iter().map(|&label| Some(pivots[label as usize])).eq(expected));
    }

    #[test]
    fn a_seeded_order_equals_sequential_pivot() {
        let (irregular, hash_id) = (make_irregular_graph(30_000, 120_000, 1), make_id_hasher(7));
        let (signed, dense) = (with_random_weights(&irregular, -1, 2), make_irregular_graph(300, 20_000, 2));
        for graph in [irregular, signed, dense, build_graph(3, [(0, 0), (0, 1)]), build_graph(0, [])] {
            let mut sequence: Vec<u32> = (0..graph.n() as u32).collect();
            sequence.sort_by_key(|&v| hash_id(v.into()));
            assert_equals_sequential_pivot(&graph, PivotOrder::Seeded { seed: 7, ids: None }, &sequence);
            let ids: Vec<i64> = (0..graph.n() as i64).map(|v| 1_000 - 3 * v).collect();
            sequence.sort_by_key(|&v| hash_id(ids[v as usize]));
            assert_equals_sequential_pivot(
                &graph,
                PivotOrder::Seeded { seed: 7, ids: Some(&ids) },
                &sequence,
            );
        }
    }

    /// In row-major order, almost every vertex of a grid is deferred until the sequential phase.
    #[test]
    fn an_order_with_long_dependency_chains_equals_sequential_pivot() {
        let graph = make_grid(175);
        let sequence: Vec<u32> = (0..graph.n() as u32).collect();
        assert_equals_sequential_pivot(&graph, PivotOrder::Given(&sequence), &sequence);
    }
}
