//! Converts the edge weights to the solver's 32-bit integers.
//!
//! 32-bit integer weights whose total fits are used as they are. Other weights are scaled so that a reference weight,
//! at first the total edge weight, becomes [`QUANTIZED_RANGE`], and are rounded, but never from a positive value to 0.
//! Loops and edges of weight 0 cannot add to the cut and are removed. If the parts must be connected, an edge of weight
//! 0 gets the weight 1 instead, because it can connect a part.

use super::constraints::specification::InputConstraints;
use super::instance::PartitionInstance;
use crate::Result;
use crate::graph::{Graph, WeightArray, WeightSum, with_weight};
use crate::measures::{self, Labels};
use crate::multilevel::LevelGraph;
use crate::runtime::parallel;

/// The quantized value of the reference weight. Weights of more than twice the reference saturate at `u32::MAX`.
const QUANTIZED_RANGE: f64 = (1_u64 << 31) as f64;
/// Quantization is too coarse if the mean cut edge has fewer units than this.
const MIN_UNITS_PER_CUT_EDGE: f64 = 4.0;
/// A graph is solved again only if that shrinks the reference weight by more than this factor, so the repetitions end.
const MIN_RESCALING_FACTOR: f64 = 4.0;

/// Returns the first reference weight, which is the total edge weight.
pub fn get_total_edge_weight(graph: &Graph) -> f64 {
    graph.attributes().stats.total_absolute_weight / 2.0
}

/// Returns the input graph with quantized edge weights. Without a `reference_weight`, each edge has the weight 1.
pub fn quantize_graph<'a>(input: &'a InputConstraints, reference_weight: Option<f64>) -> LevelGraph<'a> {
    let (graph, stats) = (input.graph, input.graph.attributes().stats);
    let quantized_zero = u32::from(input.balance.requires_connectivity);
    let edge_weights =
        graph.weights().zip(reference_weight).map(|(weights, reference_weight)| match weights {
            WeightArray::I32(weights)
                if get_total_edge_weight(graph) <= QUANTIZED_RANGE
                    && stats.min_weight >= quantized_zero.into() =>
            {
                bytemuck::cast_slice(weights).into()
            }
            _ => with_weight!(Some(weights), |get_weight| {
                let quantize = |weight: f64| {
                    if weight > 0.0 {
                        ((weight / reference_weight * QUANTIZED_RANGE + 0.5) as u32).max(1)
                    } else {
                        quantized_zero
                    }
                };
                parallel::tabulate(weights.len(), |arc| quantize(get_weight(arc).to_f64())).into()
            }),
        });
    let has_zero_weights = edge_weights.is_some() && quantized_zero == 0 && stats.min_weight == 0.0;
    let quantized = input.build_level_graph(edge_weights);
    if stats.loop_count == 0 && !has_zero_weights {
        return quantized;
    }
    // Extracting a subgraph drops the arcs of weight 0, which the loops are given here.
    let all_vertices = parallel::tabulate(quantized.n(), |v| v as u32);
    quantized.extract_subgraph(&all_vertices, |v, u, weight| (u as u32, weight * u32::from(u != v)))
}

/// Returns the vertex sizes of the reduced graph of `instance`, divided by their mean, or `None` if all are equal.
pub fn normalize_vertex_sizes(graph: &Graph, instance: &PartitionInstance) -> Option<Vec<f32>> {
    let input_sizes = measures::get_vertex_sizes(graph)?;
    let sizes = instance.restrict_values(parallel::tabulate(graph.n(), |v| input_sizes.get(v).to_f64()));
    parallel::find_first(sizes.len(), |v| sizes[v] != sizes[0])?;
    let total_size = parallel::sum_by_key(sizes.len(), 1, |v| (0, sizes[v]))[0];
    Some(parallel::tabulate(sizes.len(), |v| (sizes[v] / total_size * sizes.len() as f64) as f32))
}

/// Calls `solve` with the total edge weight as the reference weight, and again with smaller ones while quantization is
/// too coarse for the labels of its result.
///
/// A few very heavy edges can make all light edges round to the same value. An edge that is heavier than a known cut
/// is never worth cutting and may saturate, so that cut is the next reference weight. A repetition is discarded if it
/// fails or gives a higher cut.
pub fn solve_with_rescaling<T>(
    graph: &Graph,
    solve: impl Fn(f64) -> Result<T>,
    get_labels: impl Fn(&T) -> &[u32],
) -> Result<T> {
    let mut reference_weight = get_total_edge_weight(graph);
    let mut best = solve(reference_weight)?;
    while let Some(cut) = find_finer_reference_weight(graph, get_labels(&best), reference_weight)? {
        match solve(cut) {
            Ok(result) if compute_input_cut(graph, get_labels(&result))? <= cut => {
                (best, reference_weight) = (result, cut)
            }
            _ => break,
        }
    }
    Ok(best)
}

/// Computes the cut of `labels` in the weights of the input.
pub fn compute_input_cut(graph: &Graph, labels: &[u32]) -> Result<f64> {
    Ok(measures::compute_edge_cut(graph, Labels::new(graph, labels)?)?.to_f64())
}

/// Returns the cut of `labels` if quantization by `reference_weight` is too coarse for its edges.
fn find_finer_reference_weight(graph: &Graph, labels: &[u32], reference_weight: f64) -> Result<Option<f64>> {
    let min_resolved_weight = MIN_UNITS_PER_CUT_EDGE * (reference_weight / QUANTIZED_RANGE);
    let is_exact =
        matches!(graph.weights(), None | Some(WeightArray::I32(_))) && reference_weight <= QUANTIZED_RANGE;
    if is_exact || graph.attributes().stats.min_weight >= min_resolved_weight {
        return Ok(None);
    }
    let unweighted_graph = LevelGraph {
        adjacency: graph.adjacency().borrowed(),
        edge_weights: None,
        vertex_weights: None,
        total_vertex_weight: graph.n() as i64,
        constraints: Default::default(),
    };
    let cut = compute_input_cut(graph, labels)?;
    let is_too_coarse = cut > 0.0 && cut < min_resolved_weight * unweighted_graph.compute_cut(labels) as f64;
    Ok((is_too_coarse && cut * MIN_RESCALING_FACTOR < reference_weight).then_some(cut))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::partition::options::PartitionOptions;

    /// Makes a path with three edges, and a loop at its last vertex.
    fn make_path_with_loop(weights: [f64; 4]) -> Graph<'static> {
        let weights = WeightArray::F64(weights.to_vec().into());
        Graph::from_edges(4, &[0, 1, 2, 3], &[1, 2, 3, 3], Some(&weights), None).unwrap()
    }

    fn quantize_arcs(graph: &Graph, connected: bool, reference_weight: f64) -> Vec<u32> {
        let input =
            InputConstraints::new(graph, 2, &PartitionOptions { connected, ..Default::default() }).unwrap();
        quantize_graph(&input, Some(reference_weight)).edge_weights.unwrap().to_vec()
    }

    #[test]
    fn loops_and_zero_weights_are_removed_unless_they_can_connect_a_part() {
        let graph = make_path_with_loop([0.5, 0.0, 1e-30, 0.25]);
        assert_eq!(quantize_arcs(&graph, false, 1.0), [1 << 30, 1 << 30, 1, 1]);
        assert_eq!(quantize_arcs(&graph, true, 1.0), [1 << 30, 1 << 30, 1, 1, 1, 1]);
        assert_eq!(quantize_arcs(&graph, false, 1e-30), [u32::MAX, u32::MAX, 1 << 31, 1 << 31]);
    }

    #[test]
    fn a_cut_of_unresolved_edges_is_the_next_reference_weight() {
        for (heavy_weight, expected_call_count) in [(10.0, 1), (1e30, 2)] {
            let (graph, calls) =
                (make_path_with_loop([heavy_weight, 0.5, 1.5, 1.0]), RefCell::new(Vec::new()));
            let solve = |reference_weight| {
                calls.borrow_mut().push(reference_weight);
                Ok(vec![0, 0, 1, 1])
            };
            solve_with_rescaling(&graph, solve, |labels| labels).unwrap();
            assert_eq!(calls.into_inner(), [get_total_edge_weight(&graph), 0.5][..expected_call_count]);
        }
    }
}
