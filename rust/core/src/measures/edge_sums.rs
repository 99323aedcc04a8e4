//! Parallel sums over the edges of a labeled graph.

use super::formula_terms::count_pairs;
use super::labels::Labels;
use crate::graph::{Graph, WeightSum};
use crate::runtime::parallel;

/// The relation of an edge to the labels. Exactly one flag is set. The flags take the place of an enum so that
/// terms can be selected without branches.
#[derive(Clone, Copy)]
pub(super) struct EdgeClass {
    pub is_cut: bool,
    /// Whether the endpoints are distinct and have the same label.
    pub is_internal: bool,
    pub is_loop: bool,
}

/// Returns the element-wise sum of `compute_terms(arc, class)` over one arc of each edge.
pub(super) fn sum_over_edges<T: WeightSum, const N: usize>(
    graph: &Graph,
    labels: Labels,
    compute_terms: impl Fn(usize, EdgeClass) -> [T; N] + Sync,
) -> [T; N] {
    let (adjacency, labels) = (graph.adjacency(), labels.values);
    let add_terms = |mut sum: [T; N], terms: [T; N]| {
        (0..N).for_each(|index| sum[index] += terms[index]);
        sum
    };
    let task_sums = parallel::map_items(adjacency.split_into_tasks(), |_, vertices| {
        let mut sum = [T::default(); N];
        for u in vertices {
            let label = labels[u];
            // The arcs with `v <= u` cover each edge once, and they are a prefix of the sorted row.
            for (arc, &v) in
                adjacency.arcs(u).zip(adjacency.neighbors(u)).take_while(|&(_, &v)| v as usize <= u)
            {
                let (is_cut, is_loop) = (labels[v as usize] != label, v as usize == u);
                sum = add_terms(
                    sum,
                    compute_terms(arc, EdgeClass { is_cut, is_internal: !is_cut & !is_loop, is_loop }),
                );
            }
        }
        sum
    });
    task_sums.into_iter().fold([T::default(); N], add_terms)
}

/// The numbers of cut and internal pairs that have no edge.
#[derive(Clone, Copy, Default)]
pub(super) struct NonEdgeCounts {
    pub cut: u64,
    pub internal: u64,
}

/// Counts the pairs without an edge in O(n + m) time, by subtracting the edges from all pairs.
pub(super) fn count_non_edges(graph: &Graph, labels: Labels) -> NonEdgeCounts {
    let [cut_edge_count, internal_edge_count] =
        sum_over_edges(graph, labels, |_, class| [class.is_cut, class.is_internal].map(i64::from));
    let internal_pair_count = labels.count_internal_pairs();
    NonEdgeCounts {
        cut: count_pairs(graph.n() as u64) - internal_pair_count - cut_edge_count as u64,
        internal: internal_pair_count - internal_edge_count as u64,
    }
}
