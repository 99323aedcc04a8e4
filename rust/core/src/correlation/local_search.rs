//! Correlation clustering by local search, which minimizes the disagreements of complete and signed
//! instances.
//!
//! Joining two adjacent vertices lowers the disagreements by their edge weight, and joining two non-adjacent
//! vertices raises them by `absent_cost`. Minimizing them therefore means maximizing
//!
//! ```text
//! Σ over pairs {u, v} in the same cluster of (w'_uv − absent_cost),
//! ```
//!
//! where `w'_uv = w_uv + absent_cost` for an edge and 0 otherwise. That is the constant Potts model at
//! resolution `absent_cost`, which the clustering engine solves in close to linear time.

use std::cmp::Reverse;

use super::instance::CorrelationInstance;
use super::pivot::{PivotOrder, run_pivot};
use crate::Result;
use crate::cluster::engine::constraints::ClusterConstraints;
use crate::cluster::engine::graph::ClusteringGraph;
use crate::cluster::engine::links::LinkConstraints;
use crate::cluster::engine::presets::PresetFamily;
use crate::cluster::engine::problem::{ClusteringProblem, ClusteringRequest};
use crate::graph::{Graph, WeightArray, relabel_by_size};
use crate::measures::{Labels, compute_correlation_scores};
use crate::options::{SearchOptions, Solution};
use crate::runtime::parallel;

/// Clamping copies all weights, so it is done only if a negative weight exceeds the limit by this factor.
const MIN_CLAMPING_RATIO: f64 = 1024.0;

/// Finds a clustering with few disagreements. Without a budget, it takes close to linear time in the edges.
///
/// On a complete, unweighted instance without constraints, the result has no more disagreements than that of
/// [`run_pivot`] with the same seed. While a budget is spent, `observe` is called with each new best result.
///
/// ```
/// use partita_core::{correlation::solve_correlation_clustering, graph::Graph};
/// let graph = Graph::from_edges(4, &[0, 1, 2, 2], &[1, 2, 0, 3], None, None).unwrap();
/// let result = solve_correlation_clustering(&graph, Default::default(), Default::default(), |_| {});
/// assert_eq!(result.unwrap().labels, [0, 0, 0, 1]);
/// ```
pub fn solve_correlation_clustering(
    graph: &Graph,
    instance: CorrelationInstance,
    options: SearchOptions,
    observe: impl FnMut(&Solution),
) -> Result<Solution> {
    let CorrelationInstance { costs, links, sources, initial: initial_labels, ids } = instance;
    let absent_cost = costs.validate_for(graph)?.to_f64();
    graph.adjacency().assert_rows_are_disjoint();
    if let Some(labels) = initial_labels {
        Labels::new(graph, labels)?;
    }

    let max_repulsion = compute_max_repulsion(graph, links);
    let absent_cost = absent_cost.min(max_repulsion);
    let clamped_graph = clamp_negative_weights(graph, max_repulsion)?;
    let mut clustering_graph =
        ClusteringGraph::for_potts_model(clamped_graph.as_ref().unwrap_or(graph), absent_cost);
    clustering_graph.constraints =
        sources.map(|sources| ClusterConstraints::from_sources(sources, graph.n())).transpose()?;
    let problem = ClusteringProblem::with_links(clustering_graph, links)?;

    let supports_pivot = links.is_empty() && sources.is_none() && graph.attributes().stats.min_weight >= 0.0;
    let pivot_order = PivotOrder::Seeded { seed: options.seed, ids };
    let fallback_labels = if supports_pivot { Some(run_pivot(graph, pivot_order)?.labels) } else { None };
    let is_cluster_editing = graph.weights().is_none() && absent_cost >= 1.0;
    let request = ClusteringRequest {
        resolution: absent_cost,
        preset_family: if is_cluster_editing {
            PresetFamily::ClusterEditing
        } else {
            PresetFamily::WeightedCorrelation
        },
        initial_labels: initial_labels.map(|labels| problem.import_initial_labels(labels)),
        fallback_labels,
        options,
    };
    let compute_score = |labels: &[u32]| {
        let scores =
            Labels::new(graph, labels).and_then(|labels| compute_correlation_scores(graph, labels, costs));
        Reverse(scores.expect("the graph and the costs were validated").disagreements)
    };
    let mut solution = problem.solve(request, compute_score, observe);

    // Importing the initial labels splits a cluster at edges whose fixed-point weights round to 0, which can
    // make them worse. So the result is also compared with the labels as they were given.
    if let Some(initial_labels) = initial_labels
        && sources.is_none()
        && links.are_satisfied_by(initial_labels)
        && compute_score(initial_labels) > compute_score(&solution.labels)
    {
        solution.labels = initial_labels.to_vec();
        relabel_by_size(&mut solution.labels, graph.n() + 1);
    }
    debug_assert!(links.are_satisfied_by(&solution.labels));
    Ok(solution)
}

/// Returns a repulsion that exceeds the total positive weight at any vertex or must-link group, or infinity
/// if no weight is positive. A stronger one has the same optima, and only leaves fewer bits for the other
/// weights.
fn compute_max_repulsion(graph: &Graph, links: LinkConstraints) -> f64 {
    let adjacency = graph.adjacency();
    let max_degree = if links.must.is_empty() {
        let max_degrees =
            parallel::map_ranges(graph.n(), |vertices| vertices.map(|v| adjacency.degree(v)).max());
        max_degrees.into_iter().flatten().max().unwrap_or(0)
    } else {
        adjacency.targets.len()
    };
    let max_attraction = max_degree as f64 * graph.attributes().stats.max_weight;
    if max_attraction > 0.0 { 2.0 * max_attraction } else { f64::INFINITY }
}

/// Returns `graph` with each weight raised to at least `-max_repulsion`, or `None` if no weight is below
/// [`MIN_CLAMPING_RATIO`] times that limit.
fn clamp_negative_weights<'a>(graph: &'a Graph, max_repulsion: f64) -> Result<Option<Graph<'a>>> {
    let needs_clamping = graph.attributes().stats.min_weight < -MIN_CLAMPING_RATIO * max_repulsion;
    let Some(weights) = graph.weights().filter(|_| needs_clamping) else { return Ok(None) };
    let clamped_weights =
        parallel::tabulate(weights.len(), |arc| weights.get(arc).to_f64().max(-max_repulsion));
    Graph::from_csr(graph.adjacency().borrowed(), Some(WeightArray::F64(clamped_weights.into())), None)
        .map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::enumeration::enumerate_clusterings;
    use crate::cluster::engine::testing::make_signed_graph;
    use crate::measures::CorrelationCosts;
    use crate::options::Preset;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph, make_random_labels};

    const SIGNED_COSTS: CorrelationCosts = CorrelationCosts { signed: true, absent: None };

    fn solve(graph: &Graph, instance: CorrelationInstance, preset: Preset) -> Result<Vec<u32>> {
        let options = SearchOptions { preset, ..SearchOptions::default() };
        Ok(solve_correlation_clustering(graph, instance, options, |_| {})?.labels)
    }

    fn count_disagreements(graph: &Graph, labels: &[u32], costs: CorrelationCosts) -> f64 {
        compute_correlation_scores(graph, Labels::new(graph, labels).unwrap(), costs)
            .unwrap()
            .disagreements
            .to_f64()
    }

    #[test]
    fn the_strong_preset_matches_brute_force_under_links() {
        let links = LinkConstraints { must: &[[0, 6]], cannot: &[[1, 2], [6, 3]] };
        for seed in 0..8 {
            let complete = (make_irregular_graph(7, 14, seed), CorrelationCosts::default());
            for (graph, costs) in [complete, (make_signed_graph(7, 20, seed), SIGNED_COSTS)] {
                let instance = CorrelationInstance { costs, links, ..Default::default() };
                let labels = solve(&graph, instance, Preset::Strong).unwrap();
                let feasible = enumerate_clusterings(7).filter(|labels| links.are_satisfied_by(labels));
                let optimum = feasible
                    .map(|labels| count_disagreements(&graph, &labels, costs))
                    .fold(f64::MAX, f64::min);
                assert!(links.are_satisfied_by(&labels));
                assert_eq!(count_disagreements(&graph, &labels, costs), optimum, "seed {seed}");
            }
        }
    }

    #[test]
    fn cannot_links_and_sources_hold_on_any_thread_count() {
        let n = 20_000;
        let (graph, sources) = (make_signed_graph(n, 3 * n, 1), make_random_labels(n, 4, 2));
        let get_first_edge = |v: usize| Some([v as u32, *graph.adjacency().neighbors(v).first()?]);
        let cannot: Vec<_> = (0..n).step_by(5).filter_map(get_first_edge).collect();
        let links = LinkConstraints { must: &[], cannot: &cannot };
        let instance =
            CorrelationInstance { costs: SIGNED_COSTS, links, sources: Some(&sources), ..Default::default() };
        let labels = assert_same_on_any_thread_count(|| solve(&graph, instance, Preset::Fast).unwrap());
        assert!(links.are_satisfied_by(&labels));
        let distinct_pairs: std::collections::HashSet<_> = labels.iter().zip(&sources).collect();
        assert_eq!(distinct_pairs.len(), n);
    }

    #[test]
    fn must_links_within_one_source_are_rejected() {
        let links = LinkConstraints { must: &[[0, 1], [1, 2]], cannot: &[] };
        let instance = CorrelationInstance { links, sources: Some(&[0, 1, 0, 1]), ..Default::default() };
        let error = solve(&make_irregular_graph(4, 6, 1), instance, Preset::Fast).unwrap_err();
        assert_eq!(
            error.to_string(),
            "must_link joins vertex 2 to another vertex with the same entry in sources"
        );
    }

    #[test]
    fn a_huge_negative_weight_does_not_hide_the_other_weights() {
        let weights = WeightArray::F64(vec![2.0, 1.0, -1e300].into());
        let graph = Graph::from_edges(3, &[0, 1, 0], &[1, 2, 2], Some(&weights), None).unwrap();
        let instance = CorrelationInstance { costs: SIGNED_COSTS, ..Default::default() };
        assert_eq!(solve(&graph, instance, Preset::Default).unwrap(), [0, 0, 1]);
    }
}
