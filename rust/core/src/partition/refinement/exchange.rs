//! First-improvement local search over exchanges of two vertices, used as a mutation on tiny graphs. Finding one
//! exchange takes O(n · (n + m)) time.
//!
//! Under tight maximum part weights no single vertex can move, and on a dense graph bisection gives the same few
//! partitions for every seed. An exchange of two vertices with equal weights preserves all part weights.

use crate::multilevel::LevelGraph;
use crate::partition::partitioned_graph::PartitionedGraph;

/// The largest number of vertices for which a scan of all pairs costs no more than annealing.
pub const MAX_EXCHANGE_VERTICES: usize = 32;

/// Exchanges free vertices with equal weights until no such exchange lowers the cut.
pub fn improve_by_exchanges(graph: &LevelGraph, partition: &mut PartitionedGraph) {
    let list_pairs = || (0..graph.n()).flat_map(|v| (0..v).map(move |u| [u, v]));
    while let Some(pair) = list_pairs()
        .find(|&pair| can_exchange(graph, pair) && compute_exchange_gain(graph, partition.labels(), pair) > 0)
    {
        partition.swap_vertices(graph, pair);
    }
}

fn can_exchange(graph: &LevelGraph, [u, v]: [usize; 2]) -> bool {
    let has_equal_weights =
        |constraint| graph.constraint_weight(u, constraint) == graph.constraint_weight(v, constraint);
    graph.is_free(u) && graph.is_free(v) && (0..graph.constraint_count()).all(has_equal_weights)
}

/// Computes the reduction of the cut if the two vertices exchange their parts. An edge between them is ignored,
/// because the exchange does not change whether it is cut.
fn compute_exchange_gain(graph: &LevelGraph, labels: &[u32], [first, second]: [usize; 2]) -> i64 {
    let mut gain = 0;
    for (v, partner) in [(first, second), (second, first)] {
        graph.for_each_arc(v, |u, weight| {
            let sign = i64::from(labels[u] == labels[partner]) - i64::from(labels[u] == labels[v]);
            gain += i64::from(weight) * sign * i64::from(u != partner && u != v);
        });
    }
    gain
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_consistent, fix_vertices, set_random_vertex_weights,
    };
    use crate::testing::{make_irregular_graph, make_random_labels, to_level_graph, with_random_weights};

    #[test]
    fn exchanges_reach_a_local_optimum_with_the_same_part_weights() {
        for seed in 0..20 {
            let input = with_random_weights(&make_irregular_graph(16, 50, seed), 1, 9);
            let (mut graph, labels) = (to_level_graph(&input), make_random_labels(16, 3, seed));
            set_random_vertex_weights(&mut graph, 1, 2, seed);
            fix_vertices(&mut graph, &labels, 5);
            let start = PartitionedGraph::new(&graph, labels, 3);
            let mut partition = start.clone();
            improve_by_exchanges(&graph, &mut partition);

            assert_consistent(&graph, &partition);
            assert_eq!(partition.part_weights(), start.part_weights());
            let cut = graph.compute_cut(partition.labels());
            assert!(cut <= graph.compute_cut(start.labels()));
            for [u, v] in (0..16).flat_map(|v| (0..v).map(move |u| [u, v])) {
                let mut exchanged = partition.labels().to_vec();
                exchanged.swap(u, v);
                let gain = cut - graph.compute_cut(&exchanged);
                assert_eq!(compute_exchange_gain(&graph, partition.labels(), [u, v]), gain);
                assert!(gain <= 0 || !can_exchange(&graph, [u, v]));
            }
        }
    }
}
