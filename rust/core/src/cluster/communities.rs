//! Community detection by modularity or the constant Potts model: at one resolution, at several, or at the
//! one that gives a requested number of communities.

use std::cmp::{Ordering, Reverse};
use std::str::FromStr;

use super::engine::components::split_disconnected_clusters;
use super::engine::graph::ClusteringGraph;
use super::engine::presets::PresetFamily;
use super::engine::problem::{ClusteringProblem, ClusteringRequest, CommunityConstraints};
use super::engine::search::run_preset;
use crate::graph::{Graph, find_distinct_labels};
use crate::measures::{self, Labels, check_resolution};
use crate::options::{Preset, SearchOptions, Solution};
use crate::runtime::random::Seed;
use crate::runtime::report_progress;
use crate::{Error, Result};

/// The search for a resolution multiplies or divides it by this until the requested count is bracketed.
const BRACKET_EXPANSION_FACTOR: f64 = 4.0;
/// The bisection ends when its bounds have this ratio, since randomness then decides the count.
const MIN_BRACKET_RATIO: f64 = 1.0005;
/// The search for a resolution clusters the graph at most this many times.
const MAX_RESOLUTION_PROBES: usize = 32;

/// The function that community detection maximizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CommunityObjective {
    /// Modularity, as [`measures::compute_modularity`] defines it.
    #[default]
    Modularity,
    /// The constant Potts model: the edge weight inside communities, minus the resolution for each pair of
    /// vertices in the same community.
    Cpm,
}

impl FromStr for CommunityObjective {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "modularity" => Ok(Self::Modularity),
            "cpm" => Ok(Self::Cpm),
            _ => Err(Error::invalid_parameter("objective", r#""modularity" or "cpm""#, format!("{text:?}"))),
        }
    }
}

/// A validated graph with an objective and constraints, in which communities can be detected repeatedly.
///
/// Communities are numbered in order of decreasing size, except for fixed labels. Each is connected, if the
/// vertices with the same fixed label count as connected to each other.
///
/// ```
/// use partita_core::{cluster::CommunityDetector, graph::Graph};
/// let triangles = Graph::from_edges(6, &[0, 1, 2, 3, 4, 5, 2], &[1, 2, 0, 4, 5, 3, 3], None, None).unwrap();
/// let detector = CommunityDetector::new(&triangles, Default::default(), Default::default()).unwrap();
/// let solution = detector.solve(1.0, None, None, Default::default(), |_| {}).unwrap();
/// assert_eq!(solution.labels, [0, 0, 0, 1, 1, 1]);
/// ```
pub struct CommunityDetector<'a> {
    graph: &'a Graph<'a>,
    objective: CommunityObjective,
    problem: ClusteringProblem<'a>,
}

impl<'a> CommunityDetector<'a> {
    /// Prepares `graph` in linear time. It fails if an edge weight is negative or `constraints` are invalid.
    pub fn new(
        graph: &'a Graph<'a>,
        objective: CommunityObjective,
        constraints: CommunityConstraints,
    ) -> Result<Self> {
        graph.check_non_negative_weights()?;
        graph.adjacency().assert_rows_are_disjoint();
        let clustering_graph = match objective {
            CommunityObjective::Modularity => ClusteringGraph::for_modularity(graph),
            CommunityObjective::Cpm => ClusteringGraph::for_potts_model(graph, 0.0),
        };
        let problem = ClusteringProblem::with_community_constraints(clustering_graph, constraints)?;
        Ok(Self { graph, objective, problem })
    }

    /// Detects the communities at `resolution`. Without a budget, it takes close to linear time.
    ///
    /// The result is no worse than `initial_labels`, unless those violate a constraint. If `target_count` is
    /// set, results are compared first by how close their number of communities is to it, and then by the
    /// objective. While a budget is spent, `observe` is called with each new best result.
    pub fn solve(
        &self,
        resolution: f64,
        initial_labels: Option<&[u32]>,
        target_count: Option<usize>,
        options: SearchOptions,
        observe: impl FnMut(&Solution),
    ) -> Result<Solution> {
        check_resolution(resolution)?;
        if let Some(labels) = initial_labels {
            Labels::new(self.graph, labels)?;
        }
        let compute_score = |labels: &[u32]| {
            let count_error = target_count.map(|count| count.abs_diff(count_clusters(labels)));
            (Reverse(count_error), self.compute_objective(labels, resolution))
        };
        let request = ClusteringRequest {
            resolution,
            preset_family: PresetFamily::Communities,
            initial_labels: initial_labels.map(|labels| self.problem.import_initial_labels(labels)),
            fallback_labels: None,
            options,
        };
        Ok(self.problem.solve(request, compute_score, observe))
    }

    /// Returns the labels for each of `resolutions`, in the given order. They are computed from the highest
    /// resolution down, and each run starts from the result of the previous one.
    pub fn sweep_resolutions(&self, resolutions: &[f64], preset: Preset, seed: u64) -> Result<Vec<Vec<u32>>> {
        resolutions.iter().try_for_each(|&resolution| check_resolution(resolution))?;
        let mut descending_order: Vec<_> = (0..resolutions.len()).collect();
        descending_order.sort_by(|&a, &b| resolutions[b].total_cmp(&resolutions[a]));
        let config = PresetFamily::Communities.get_config(preset);
        let get_progress = |run_count: usize| run_count as f64 / resolutions.len() as f64;
        let mut results = vec![Vec::new(); resolutions.len()];
        let mut previous_labels = None;
        for (run, index) in descending_order.into_iter().enumerate() {
            let config =
                if previous_labels.is_some() { config.for_finer_initial_clustering() } else { config };
            let solver = self.problem.create_solver(resolutions[index], config);
            let labels = run_preset(
                solver,
                previous_labels,
                Seed::new(seed),
                get_progress(run)..get_progress(run + 1),
            );
            previous_labels = Some(labels.clone());
            results[index] = self.problem.export_labels(labels);
        }
        Ok(results)
    }

    /// Searches for the resolution at which the first run of [`CommunityDetector::solve`] with `options`
    /// finds `count` communities, by geometric bisection. It returns the closest of the resolutions that it
    /// tried.
    pub fn find_resolution(&self, count: usize, options: SearchOptions) -> Result<f64> {
        let (graph, n) = (&self.problem.graph, self.graph.n());
        if !(1..=n).contains(&count) {
            return Err(Error::invalid_parameter(
                "count",
                format!("from 1 to the number of vertices, {n}"),
                count,
            ));
        }
        // Resolution 0 gives the connected components, and no resolution gives fewer communities.
        if graph.constraints.is_none() && count <= count_clusters(&split_disconnected_clusters(graph, |_| ()))
        {
            return Ok(0.0);
        }
        let mut resolution = match self.objective {
            CommunityObjective::Modularity => 1.0,
            // This is half the density of `count` communities of equal size that contain all the edge weight.
            CommunityObjective::Cpm => {
                self.graph.attributes().stats.total_absolute_weight / n as f64 / (2 * n / count) as f64
            }
        };
        let config = PresetFamily::Communities.get_config(options.first_run_preset());
        let (mut lower_bound, mut upper_bound) = (None, None);
        let (mut best_resolution, mut min_count_error) = (resolution, usize::MAX);
        for probe in 0..MAX_RESOLUTION_PROBES {
            report_progress("searching the resolution", probe as f64 / MAX_RESOLUTION_PROBES as f64);
            let solver = self.problem.create_solver(resolution, config);
            let found_count = count_clusters(&run_preset(solver, None, Seed::new(options.seed), 0.0..0.0));
            if found_count.abs_diff(count) < min_count_error {
                (best_resolution, min_count_error) = (resolution, found_count.abs_diff(count));
            }
            match found_count.cmp(&count) {
                Ordering::Less => lower_bound = Some(resolution),
                Ordering::Equal => break,
                Ordering::Greater => upper_bound = Some(resolution),
            }
            resolution = match (lower_bound, upper_bound) {
                (Some(lower), Some(upper)) if upper < lower * MIN_BRACKET_RATIO => break,
                (Some(lower), Some(upper)) => lower.sqrt() * upper.sqrt(),
                (Some(lower), None) => (lower * BRACKET_EXPANSION_FACTOR).min(f64::MAX),
                (None, _) => resolution / BRACKET_EXPANSION_FACTOR,
            };
        }
        Ok(best_resolution)
    }

    /// Computes the objective from the caller's weights, which the engine only approximates.
    fn compute_objective(&self, labels: &[u32], resolution: f64) -> f64 {
        let objective = Labels::new(self.graph, labels).and_then(|labels| match self.objective {
            CommunityObjective::Modularity => measures::compute_modularity(self.graph, labels, resolution),
            CommunityObjective::Cpm => {
                Ok(measures::compute_cluster_measures(self.graph, labels, resolution)?.cpm)
            }
        });
        objective.expect("the graph, the labels and the resolution were validated")
    }
}

fn count_clusters(labels: &[u32]) -> usize {
    find_distinct_labels(labels).labels.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::MAX_SEQUENTIAL_SIZE;
    use crate::cluster::engine::testing::make_ring_of_cliques;
    use crate::options::Budget;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph};

    fn create_detector<'a>(graph: &'a Graph, objective: CommunityObjective) -> CommunityDetector<'a> {
        CommunityDetector::new(graph, objective, CommunityConstraints::default()).unwrap()
    }

    #[test]
    fn constraints_hold_on_any_thread_count() {
        let n = 20_000;
        let graph = make_irregular_graph(n, 3 * n, 1);
        let fixed: Vec<_> = (0..n as i32).map(|v| if v % 1000 == 0 { v % 7 } else { -1 }).collect();
        let constraints = CommunityConstraints { max_size: Some(50), fixed: Some(&fixed) };
        let detector = CommunityDetector::new(&graph, CommunityObjective::Modularity, constraints).unwrap();
        assert!(detector.problem.graph.size() > MAX_SEQUENTIAL_SIZE);
        let options = SearchOptions { preset: Preset::Fast, ..SearchOptions::default() };
        let labels = assert_same_on_any_thread_count(|| {
            detector.solve(1.0, None, None, options, |_| {}).unwrap().labels
        });
        assert!((0..n).all(|v| fixed[v] < 0 || labels[v] == fixed[v] as u32));
        let mut sizes = vec![0; n];
        labels.iter().for_each(|&label| sizes[label as usize] += 1);
        assert!(sizes.iter().all(|&size| size <= 50) && sizes.iter().any(|&size| size > 40));
    }

    #[test]
    fn a_budget_reports_only_improvements_and_a_warm_start_keeps_them() {
        let graph = make_irregular_graph(150, 500, 1);
        let detector = create_detector(&graph, CommunityObjective::Modularity);
        let options = SearchOptions { budget: Some(Budget::Steps(5)), ..SearchOptions::default() };
        let mut objectives = Vec::new();
        let observe =
            |solution: &Solution| objectives.push(detector.compute_objective(&solution.labels, 1.0));
        let best_labels = detector.solve(1.0, None, None, options, observe).unwrap().labels;
        assert!(objectives.len() > 1 && objectives.is_sorted_by(|a, b| a < b), "{objectives:?}");
        let restarted =
            detector.solve(1.0, Some(&best_labels), None, SearchOptions::default(), |_| {}).unwrap();
        assert!(
            detector.compute_objective(&restarted.labels, 1.0)
                >= detector.compute_objective(&best_labels, 1.0)
        );
    }

    #[test]
    fn a_sweep_returns_its_results_in_the_given_order() {
        let graph = make_ring_of_cliques(6, 5);
        let detector = create_detector(&graph, CommunityObjective::Cpm);
        let results = detector.sweep_resolutions(&[0.5, 0.0, 2.0], Preset::Default, 1).unwrap();
        assert_eq!(results.iter().map(|labels| count_clusters(labels)).collect::<Vec<_>>(), [6, 1, 30]);
    }

    #[test]
    fn the_found_resolution_gives_the_requested_count() {
        let (graph, options) = (make_ring_of_cliques(6, 5), SearchOptions::default());
        for objective in [CommunityObjective::Modularity, CommunityObjective::Cpm] {
            let detector = create_detector(&graph, objective);
            for count in [1, 6, 30] {
                let resolution = detector.find_resolution(count, options).unwrap();
                let solution = detector.solve(resolution, None, Some(count), options, |_| {}).unwrap();
                assert_eq!(count_clusters(&solution.labels), count, "{objective:?}");
            }
            assert!(detector.find_resolution(31, options).is_err());
        }
    }
}
