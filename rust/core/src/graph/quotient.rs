//! The quotient graph of a labeling, which has one vertex for each label.
//!
//! The cut edges are listed with the labels as endpoints, and the graph builder merges the parallel ones, in
//! O(n + m + c log c) time for `c` cut edges. Unlike the contraction that the solvers use, this accepts every
//! weight type, keeps edges of weight 0, and adds float weights in an order that does not depend on the
//! numbering of the vertices.

use super::edge_selection::{gather_weights, select_edges, tabulate_vertex_values};
use super::input::Graph;
use super::weights::{Scalar, WeightArray, WeightSum, with_weight};
use crate::Result;
use crate::error::bail_invalid;
use crate::runtime::parallel;

/// The meaning of the edge weights of a quotient graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuotientWeight {
    /// The total weight of the edges between two groups. Integer weights give integer sums, unless the weight
    /// of the whole cut exceeds `i64`.
    TotalWeight,
    /// The number of edges between two groups.
    EdgeCount,
}

/// Builds the loop-free graph of the groups `0..group_count`, where vertex `v` is in group `labels[v]`.
///
/// The weight of a vertex is the total vertex weight of its group in each constraint, or the size of the
/// group if `graph` has no vertex weights.
///
/// ```
/// use partita_core::graph::Graph;
/// use partita_core::graph::quotient::{QuotientWeight, build_quotient};
/// let path = Graph::from_edges(4, &[0, 1, 2], &[1, 2, 3], None, None).unwrap();
/// let quotient = build_quotient(&path, &[0, 0, 1, 1], 2, QuotientWeight::TotalWeight).unwrap();
/// assert_eq!((quotient.n(), quotient.m()), (2, 1));
/// ```
pub fn build_quotient(
    graph: &Graph,
    labels: &[u32],
    group_count: usize,
    edge_weight: QuotientWeight,
) -> Result<Graph<'static>> {
    check_labels(labels, graph.n(), group_count)?;
    let map_arc = |v: usize, u: u32| {
        let (source, target) = (labels[v], labels[u as usize]);
        (source < target).then_some([source, target])
    };
    let cut = select_edges(graph.adjacency(), graph.n(), |v| v, map_arc);
    let weights = match graph.weights().filter(|_| edge_weight == QuotientWeight::TotalWeight) {
        Some(weights) => convert_to_floats_on_overflow(gather_weights(weights, &cut.arcs)),
        None => WeightArray::I64(parallel::tabulate(cut.arcs.len(), |_| 1).into()),
    };
    let endpoints = [cut.sources.into(), cut.targets.into()];
    let merged = Graph::from_edge_arrays(group_count, endpoints, Some(weights), None)?;
    // The merged cut edges are not duplicates in the caller's input, which is what `merged_count` reports.
    let (adjacency, weights, mut attributes) = merged.into_parts();
    attributes.merged_count = 0;
    let mut quotient = Graph::from_parts(adjacency, weights, attributes)?;

    let totals: Vec<_> = match graph.vertex_weights() {
        [] => vec![sum_by_group(None, labels, group_count)],
        columns => columns.iter().map(|column| sum_by_group(Some(column), labels, group_count)).collect(),
    };
    let vertex_weights =
        tabulate_vertex_values(group_count, totals.len(), |group, column| totals[column][group]);
    quotient.set_vertex_weights(&vertex_weights, totals.len())?;
    Ok(quotient)
}

fn check_labels(labels: &[u32], vertex_count: usize, group_count: usize) -> Result<()> {
    if labels.len() != vertex_count {
        bail_invalid!("there are {} labels, but the graph has {vertex_count} vertices", labels.len());
    }
    if let Some(v) = parallel::find_first(vertex_count, |v| labels[v] as usize >= group_count) {
        bail_invalid!("labels[{v}] is {}, but there are {group_count} groups", labels[v] as i32);
    }
    Ok(())
}

/// Converts integer `weights` to floats if a sum of some of them could overflow `i64`.
fn convert_to_floats_on_overflow(weights: WeightArray<'static>) -> WeightArray<'static> {
    let WeightArray::I64(integers) = &weights else { return weights };
    let absolute_sum: i128 = integers.iter().map(|&weight| i128::from(weight).abs()).sum();
    if absolute_sum <= i64::MAX.into() {
        return weights;
    }
    WeightArray::F64(parallel::tabulate(integers.len(), |edge| integers[edge] as f64).into())
}

/// Returns the total of `vertex_weights` in each group. Without weights, each vertex counts as 1.
fn sum_by_group(vertex_weights: Option<&WeightArray>, labels: &[u32], group_count: usize) -> Vec<Scalar> {
    with_weight!(vertex_weights, |get_weight| {
        let totals = parallel::sum_by_key(labels.len(), group_count, |v| (labels[v] as usize, get_weight(v)));
        totals.into_iter().map(WeightSum::to_scalar).collect()
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::graph::edge_selection::list_arcs;
    use crate::testing::{
        assert_same_on_any_thread_count, make_irregular_graph, make_random_labels, with_random_weights,
    };

    #[test]
    fn quotient_equals_its_definition_on_any_thread_count() {
        const GROUP_COUNT: usize = 300;
        let unweighted = make_irregular_graph(20_000, 40_000, 1);
        let mut graph = with_random_weights(&unweighted, 0, 9);
        let vertex_weights: Vec<f64> = (0..graph.n()).map(|v| v as f64 / 7.0).collect();
        graph.set_vertex_weights(&WeightArray::F64(vertex_weights[..].into()), 1).unwrap();
        let labels = make_random_labels(graph.n(), GROUP_COUNT, 2);
        let mut expected_totals = [0.0; GROUP_COUNT];
        labels
            .iter()
            .zip(&vertex_weights)
            .for_each(|(&label, weight)| expected_totals[label as usize] += weight);

        for edge_weight in [QuotientWeight::TotalWeight, QuotientWeight::EdgeCount] {
            let mut expected_arcs = BTreeMap::new();
            for (endpoints, weight) in list_arcs(&graph) {
                let [source, target] = endpoints.map(|v| labels[v as usize]);
                if source != target {
                    let is_count = edge_weight == QuotientWeight::EdgeCount;
                    *expected_arcs.entry([source, target]).or_insert(0.0) +=
                        if is_count { 1.0 } else { weight.to_f64() };
                }
            }
            let (arcs, totals) = assert_same_on_any_thread_count(|| {
                let quotient = build_quotient(&graph, &labels, GROUP_COUNT, edge_weight).unwrap();
                assert_eq!(quotient.attributes().merged_count, 0);
                let get_total = |group| quotient.vertex_weights()[0].get(group).to_f64();
                (list_arcs(&quotient), (0..GROUP_COUNT).map(get_total).collect::<Vec<_>>())
            });
            assert!(
                arcs.into_iter().map(|(endpoints, weight)| (endpoints, weight.to_f64())).eq(expected_arcs)
            );
            assert!(
                totals.iter().zip(expected_totals).all(|(total, expected)| (total - expected).abs() < 1e-6)
            );
        }
    }

    #[test]
    fn integer_sums_are_exact_until_they_overflow() {
        let sum_cut = |weights: [i64; 2]| {
            let weights = WeightArray::I64(weights[..].into());
            let star = Graph::from_edges(3, &[0, 0], &[1, 2], Some(&weights), None).unwrap();
            list_arcs(&build_quotient(&star, &[0, 1, 1], 2, QuotientWeight::TotalWeight).unwrap())[&[0, 1]]
        };
        assert!(matches!(sum_cut([i64::MAX - 1, 1]), Scalar::Integer(sum) if sum == i64::MAX.into()));
        assert!(matches!(sum_cut([i64::MAX, i64::MAX]), Scalar::Float(sum) if sum == 2f64.powi(64)));
    }

    #[test]
    fn an_empty_group_has_size_zero_and_invalid_labels_are_rejected() {
        let edge = Graph::from_edges(2, &[0], &[1], None, None).unwrap();
        let quotient = build_quotient(&edge, &[2, 2], 3, QuotientWeight::EdgeCount).unwrap();
        assert_eq!(quotient.m(), 0);
        assert_eq!(
            [0, 1, 2].map(|group| quotient.vertex_weights()[0].get(group)),
            [0, 0, 2].map(Scalar::Integer)
        );
        assert!(build_quotient(&edge, &[0, 3], 3, QuotientWeight::EdgeCount).is_err());
        assert!(build_quotient(&edge, &[0], 3, QuotientWeight::EdgeCount).is_err());
    }
}
