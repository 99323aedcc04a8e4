//! The baselines among which candidates are ranked: the results of modularity and of the constant Potts model
//! (CPM) at several resolutions. Each takes one sequence of multilevel cycles.

use super::candidate::MixCandidate;
use crate::cluster::engine::config::ClusteringConfig;
use crate::cluster::engine::graph::ClusteringGraph;
use crate::cluster::engine::presets::PresetFamily;
use crate::cluster::engine::problem::ClusteringProblem;
use crate::graph::Graph;
use crate::options::Preset;
use crate::runtime::parallel;
use crate::runtime::random::Seed;

/// The resolutions of the CPM baselines, in units of the mean edge weight, in descending order.
const CPM_RESOLUTIONS: [f64; 4] = [0.3, 0.1, MIDDLE_CPM_RESOLUTION, 0.01];
/// Candidates are derived from the CPM baselines at this resolution and below. A finer one ranks last in
/// conductance and expansion however it is improved.
const MIDDLE_CPM_RESOLUTION: f64 = 0.03;
/// While the coarsest CPM baseline has too little coverage, one is added at its resolution divided by this.
const CPM_RESOLUTION_DIVISOR: f64 = 3.0;
/// While the modularity baseline has too little coverage, its resolution is divided by this.
const MODULARITY_RESOLUTION_DIVISOR: f64 = 1.3;
/// Each of the two objectives is solved at no more than this many resolutions.
const MAX_RESOLUTION_COUNT: usize = 40;

/// The baselines to compute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BaselineSet {
    /// CPM starts at [`MIDDLE_CPM_RESOLUTION`] alone, and modularity is omitted.
    Minimal,
    Full,
}

/// A clustering and the resolution at which the engine found it.
#[derive(Clone)]
pub struct ResolutionResult {
    pub resolution: f64,
    pub candidate: MixCandidate,
}

/// One objective of the engine, which is solved at varying resolutions.
#[derive(Clone, Copy)]
pub struct ResolutionSolver<'a> {
    pub graph: &'a Graph<'a>,
    pub problem: &'a ClusteringProblem<'a>,
    /// Its population search is not run.
    pub config: ClusteringConfig,
}

impl<'a> ResolutionSolver<'a> {
    pub fn new(graph: &'a Graph, problem: &'a ClusteringProblem, preset: Preset) -> Self {
        Self { graph, problem, config: PresetFamily::Communities.get_config(preset) }
    }

    pub fn solve(self, resolution: f64, seed: Seed) -> ResolutionResult {
        let labels = self.problem.create_solver(resolution, self.config).run_cycles(None, seed, |_| {});
        ResolutionResult {
            resolution,
            candidate: MixCandidate::new(self.graph, self.problem.export_labels(labels)),
        }
    }

    /// Appends results, each at the previous resolution over `divisor`, until the last has enough coverage.
    fn extend_until_covered(self, results: &mut Vec<ResolutionResult>, divisor: f64, seed: Seed) {
        while let Some(last) = results.last()
            && !last.candidate.has_enough_coverage()
            && results.len() < MAX_RESOLUTION_COUNT
        {
            results.push(self.solve(last.resolution / divisor, seed));
        }
    }
}

/// The baselines of one graph, including the infeasible ones.
pub struct Baselines {
    /// These are in descending order of resolution. There is at least one.
    pub cpm: Vec<ResolutionResult>,
    /// The index in `cpm` of [`MIDDLE_CPM_RESOLUTION`].
    middle_index: usize,
    pub modularity: Option<MixCandidate>,
}

impl Baselines {
    pub fn compute(graph: &Graph, cpm_problem: &ClusteringProblem, set: BaselineSet, seed: Seed) -> Self {
        let modularity_problem = (set == BaselineSet::Full)
            .then(|| ClusteringProblem::new(ClusteringGraph::for_modularity(graph)));
        let modularity_solver =
            modularity_problem.as_ref().map(|problem| ResolutionSolver::new(graph, problem, Preset::Default));
        let cpm_solver = ResolutionSolver::new(graph, cpm_problem, Preset::Fast);
        let cpm_resolutions = match set {
            BaselineSet::Minimal => &[MIDDLE_CPM_RESOLUTION][..],
            BaselineSet::Full => &CPM_RESOLUTIONS,
        };
        let mean_weight =
            graph.attributes().stats.total_absolute_weight / graph.adjacency().targets.len().max(1) as f64;

        // Modularity takes the longest, so it is the first task.
        let modularity_task = modularity_solver.map(|solver| (solver, 1.0));
        let cpm_tasks = cpm_resolutions.iter().map(|resolution| (cpm_solver, resolution * mean_weight));
        let mut results =
            parallel::map_items(modularity_task.into_iter().chain(cpm_tasks), |_, (solver, resolution)| {
                solver.solve(resolution, seed)
            });
        let modularity = modularity_solver.and_then(|solver| {
            let mut modularity_results = vec![results.remove(0)];
            solver.extend_until_covered(&mut modularity_results, MODULARITY_RESOLUTION_DIVISOR, seed);
            Some(modularity_results.pop()?.candidate)
        });
        cpm_solver.extend_until_covered(&mut results, CPM_RESOLUTION_DIVISOR, seed);
        let middle_index = cpm_resolutions.partition_point(|&resolution| resolution > MIDDLE_CPM_RESOLUTION);
        Self { cpm: results, middle_index, modularity }
    }

    /// Iterates over the feasible baselines, which are the ones that count for a rank.
    pub fn iter_feasible(&self) -> impl Iterator<Item = &MixCandidate> {
        let candidates = self.cpm.iter().map(|result| &result.candidate).chain(&self.modularity);
        candidates.filter(|candidate| candidate.is_feasible())
    }

    /// Iterates over the feasible CPM baselines from [`MIDDLE_CPM_RESOLUTION`] down.
    pub fn iter_improvable_cpm(&self) -> impl Iterator<Item = &ResolutionResult> {
        self.cpm[self.middle_index..].iter().filter(|result| result.candidate.is_feasible())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::make_irregular_graph;

    #[test]
    fn resolutions_are_lowered_until_the_coverage_suffices() {
        let graph = make_irregular_graph(1500, 12_000, 1);
        let problem = ClusteringProblem::new(ClusteringGraph::for_potts_model(&graph, 0.0));
        for set in [BaselineSet::Minimal, BaselineSet::Full] {
            let baselines = Baselines::compute(&graph, &problem, set, Seed::new(1));
            assert_eq!(baselines.cpm[baselines.middle_index].resolution, MIDDLE_CPM_RESOLUTION);
            assert!(!baselines.cpm[baselines.middle_index].candidate.has_enough_coverage());
            assert!(baselines.cpm.last().unwrap().candidate.has_enough_coverage());
            let is_modularity_covered =
                baselines.modularity.is_some_and(|candidate| candidate.has_enough_coverage());
            assert_eq!(is_modularity_covered, set == BaselineSet::Full);
        }
    }
}
