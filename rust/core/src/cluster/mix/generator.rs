//! The generation of candidates, each by annealing a baseline, another candidate or a new CPM clustering.

use super::annealer::{AnnealingTargets, MultiObjectiveAnnealer};
use super::baselines::{BaselineSet, Baselines, ResolutionResult, ResolutionSolver};
use super::candidate::{MIN_COVERAGE, MixCandidate, MixLosses};
use super::cluster_stats::AdditiveMeasures;
use crate::cluster::engine::enumeration::enumerate_clusterings;
use crate::cluster::engine::graph::ClusteringGraph;
use crate::cluster::engine::problem::ClusteringProblem;
use crate::graph::{Graph, relabel_by_size};
use crate::options::Preset;
use crate::runtime::parallel;
use crate::runtime::random::Seed;
use crate::{Error, Result};

/// A CPM baseline is solved again at this multiple of its resolution, since a better solver finds larger
/// clusters.
const RESOLUTION_FACTOR: f64 = 1.1;
/// Annealing aims at this multiple of the minimum density of its initial clustering.
const MIN_DENSITY_FACTOR: f64 = 1.12;
/// A variation draws its resolution factor from 1 to 1 plus this.
const MAX_RESOLUTION_INCREASE: f64 = 0.2;
/// A variation draws its density factor from 1 to 1 plus this.
const MAX_DENSITY_INCREASE: f64 = 0.3;
/// Each of these two factors is drawn from this many evenly spaced values.
const FACTOR_VALUE_COUNT: usize = 100;
/// The [`AnnealingTargets::initial_temperature`] of all runs that are not greedy.
const INITIAL_TEMPERATURE: f64 = 0.12;
/// CPM maximizes performance at this resolution, in units of the largest edge weight.
const PERFORMANCE_RESOLUTION: f64 = 0.5;

/// The number of sweeps for the only candidate of the fast preset.
const FAST_SWEEP_COUNT: usize = 2;
/// The search for a feasible clustering bisects the resolution this many times.
const FEASIBILITY_BISECTION_STEPS: usize = 12;
/// The search for a feasible clustering anneals for this many sweeps.
const FEASIBILITY_SWEEP_COUNT: usize = 32;
/// Up to this many vertices, which have 4,140 clusterings, infeasibility is proved by enumeration.
const MAX_ENUMERATION_VERTICES: usize = 8;

// The seed streams of a candidate that starts from a new CPM clustering.
const CLUSTERING_STREAM: usize = 0;
const ANNEALING_STREAM: usize = 1;

/// The effort of the default or the strong preset.
#[derive(Clone, Copy)]
struct GeneratorConfig {
    /// The preset of the engine for new CPM clusterings.
    clustering_preset: Preset,
    /// The number of CPM baselines from which a candidate is derived.
    cpm_candidate_count: usize,
    /// The number of sweeps that anneal a candidate on all measures.
    sweep_count: usize,
    /// The number of bisection steps toward the resolution with the best feasible performance.
    performance_bisection_steps: usize,
    /// The number of greedy sweeps that then improve the performance.
    performance_sweep_count: usize,
}

const DEFAULT_CONFIG: GeneratorConfig = GeneratorConfig {
    clustering_preset: Preset::Default,
    cpm_candidate_count: 1,
    sweep_count: 12,
    performance_bisection_steps: 1,
    performance_sweep_count: 3,
};

const STRONG_CONFIG: GeneratorConfig = GeneratorConfig {
    clustering_preset: Preset::Strong,
    cpm_candidate_count: 2,
    sweep_count: 48,
    performance_bisection_steps: 4,
    performance_sweep_count: 12,
};

/// The origin of a candidate of a preset.
enum CandidateSource<'a> {
    CpmBaseline {
        resolution: f64,
    },
    ModularityBaseline(&'a MixCandidate),
    /// The finest CPM clustering with enough coverage, which has the best performance.
    FinestCoveredClustering,
}

/// The clustering that a variation anneals.
#[derive(Clone, Copy)]
enum Variation {
    /// This falls back to `BestMember` if no CPM baseline is improvable.
    NewCpmClustering,
    RandomMember,
    BestMember,
}

const VARIATIONS: [Variation; 3] =
    [Variation::NewCpmClustering, Variation::RandomMember, Variation::BestMember];

/// Two CPM results whose resolutions enclose the one at which the coverage falls below [`MIN_COVERAGE`], if
/// the bisection found such a pair.
struct CoverageBracket {
    covered: ResolutionResult,
    uncovered: ResolutionResult,
}

/// A graph with its baselines, from which candidates can be generated in parallel.
pub struct CandidateGenerator<'a> {
    graph: &'a Graph<'a>,
    cpm_problem: ClusteringProblem<'a>,
    annealer: MultiObjectiveAnnealer,
    pub baselines: Baselines,
}

impl<'a> CandidateGenerator<'a> {
    /// Computes the baselines of `graph`, which must have no negative weight.
    pub fn new(graph: &'a Graph<'a>, baseline_set: BaselineSet, seed: Seed) -> Self {
        let cpm_problem = ClusteringProblem::new(ClusteringGraph::for_potts_model(graph, 0.0));
        let baselines = Baselines::compute(graph, &cpm_problem, baseline_set, seed);
        let annealer = MultiObjectiveAnnealer::new(&cpm_problem.graph, graph.attributes().stats.max_weight);
        Self { graph, cpm_problem, annealer, baselines }
    }

    /// Generates the candidates of `preset`. They need not be feasible.
    pub fn generate_for_preset(&self, preset: Preset, seed: Seed) -> Vec<MixCandidate> {
        let config = match preset {
            Preset::Fast => {
                let improve = |baseline: &ResolutionResult| {
                    self.improve_all_measures(&baseline.candidate, MIN_DENSITY_FACTOR, FAST_SWEEP_COUNT, seed)
                };
                return self.baselines.iter_improvable_cpm().take(1).map(improve).collect();
            }
            Preset::Default => DEFAULT_CONFIG,
            Preset::Strong => STRONG_CONFIG,
        };
        let cpm_baselines = self.baselines.iter_improvable_cpm().take(config.cpm_candidate_count);
        let sources = cpm_baselines
            .map(|baseline| CandidateSource::CpmBaseline { resolution: baseline.resolution })
            .chain(self.baselines.modularity.as_ref().map(CandidateSource::ModularityBaseline))
            .chain([CandidateSource::FinestCoveredClustering]);
        parallel::map_items(sources, |index, source| {
            let seed = seed.child(index);
            match source {
                CandidateSource::CpmBaseline { resolution } => {
                    self.cluster_and_improve(resolution * RESOLUTION_FACTOR, MIN_DENSITY_FACTOR, config, seed)
                }
                CandidateSource::ModularityBaseline(baseline) => {
                    self.improve_all_measures(baseline, MIN_DENSITY_FACTOR, config.sweep_count, seed)
                }
                CandidateSource::FinestCoveredClustering => self.maximize_performance(config, seed),
            }
        })
    }

    /// Generates a candidate by one of the [`VARIATIONS`], with random parameters. `front` must not be empty.
    pub fn generate_variation(&self, front: &[MixCandidate], seed: Seed) -> MixCandidate {
        let mut rng = seed.to_rng();
        let mut draw_factor = |max_increase: f64| {
            1.0 + max_increase * rng.next_below(FACTOR_VALUE_COUNT) as f64 / FACTOR_VALUE_COUNT as f64
        };
        let resolution_factor = draw_factor(MAX_RESOLUTION_INCREASE);
        let density_factor = draw_factor(MAX_DENSITY_INCREASE);
        let cpm_baselines: Vec<_> = self.baselines.iter_improvable_cpm().collect();
        match VARIATIONS[rng.next_below(VARIATIONS.len())] {
            Variation::NewCpmClustering if !cpm_baselines.is_empty() => {
                let resolution =
                    cpm_baselines[rng.next_below(cpm_baselines.len())].resolution * resolution_factor;
                self.cluster_and_improve(resolution, density_factor, STRONG_CONFIG, seed)
            }
            Variation::RandomMember => {
                let member = &front[rng.next_below(front.len())];
                self.improve_all_measures(member, density_factor, STRONG_CONFIG.sweep_count, seed)
            }
            Variation::NewCpmClustering | Variation::BestMember => {
                self.improve_all_measures(&front[0], density_factor.sqrt(), STRONG_CONFIG.sweep_count, seed)
            }
        }
    }

    /// Searches for any feasible clustering. It is meant for graphs so dense that no other candidate is
    /// feasible.
    pub fn find_feasible_clustering(&self, seed: Seed) -> Result<MixCandidate> {
        let n = self.graph.n();
        // From a resolution of the largest edge weight upward, singletons are optimal.
        let CoverageBracket { covered, uncovered } =
            self.bisect_resolution(1.0, FEASIBILITY_BISECTION_STEPS, seed);
        let starts = [covered.candidate, uncovered.candidate, MixCandidate::new(self.graph, vec![0; n])];
        let targets = AnnealingTargets {
            min_density: 0.0,
            reference_measures: None,
            sweep_count: FEASIBILITY_SWEEP_COUNT,
            initial_temperature: INITIAL_TEMPERATURE,
        };
        let mut attempts =
            parallel::map_items(&starts, |index, start| self.anneal(start, targets, seed.child(index)));
        attempts.extend(starts);
        let can_enumerate = n <= MAX_ENUMERATION_VERTICES;
        if can_enumerate && !attempts.iter().any(MixCandidate::is_feasible) {
            let mut all_candidates = enumerate_clusterings(n).map(|labels| self.create_candidate(labels));
            attempts.extend(all_candidates.find(MixCandidate::is_feasible));
        }
        let best = attempts
            .into_iter()
            .max_by(|a, b| a.get_smaller_coverage().total_cmp(&b.get_smaller_coverage()))
            .expect("the starts are among the attempts");
        if best.is_feasible() {
            return Ok(best);
        }
        let MixCandidate { labels, coverage, mirror_coverage, .. } = best;
        let verdict = if can_enumerate { "no clustering has" } else { "no clustering was found with" };
        let message = format!(
            "{verdict} coverage and mirror coverage of at least {MIN_COVERAGE}; \
             the best attempt has {coverage:.6} and {mirror_coverage:.6}"
        );
        Err(Error::infeasible(message, labels))
    }

    /// Solves CPM at `resolution` with one annealing cycle, and improves the result in all measures.
    fn cluster_and_improve(
        &self,
        resolution: f64,
        density_factor: f64,
        config: GeneratorConfig,
        seed: Seed,
    ) -> MixCandidate {
        let mut solver = ResolutionSolver::new(self.graph, &self.cpm_problem, config.clustering_preset);
        solver.config.annealing_cycle_count = 1;
        let start = solver.solve(resolution, seed.child(CLUSTERING_STREAM)).candidate;
        self.improve_all_measures(&start, density_factor, config.sweep_count, seed.child(ANNEALING_STREAM))
    }

    /// Anneals `start` toward `density_factor` times its minimum density, and toward equal relative
    /// improvements of its other three measures.
    fn improve_all_measures(
        &self,
        start: &MixCandidate,
        density_factor: f64,
        sweep_count: usize,
        seed: Seed,
    ) -> MixCandidate {
        let MixLosses { performance_deficit, conductance, expansion, .. } = start.get_losses();
        let targets = AnnealingTargets {
            min_density: (start.get_min_density() * density_factor).min(1.0),
            reference_measures: Some(AdditiveMeasures { performance_deficit, conductance, expansion }),
            sweep_count,
            initial_temperature: INITIAL_TEMPERATURE,
        };
        self.anneal(start, targets, seed)
    }

    /// Greedily improves the performance of the finest CPM clustering with enough coverage.
    fn maximize_performance(&self, config: GeneratorConfig, seed: Seed) -> MixCandidate {
        let bracket =
            self.bisect_resolution(PERFORMANCE_RESOLUTION, config.performance_bisection_steps, seed);
        let start = bracket.covered.candidate;
        let targets = AnnealingTargets {
            min_density: start.get_min_density(),
            reference_measures: None,
            sweep_count: config.performance_sweep_count,
            initial_temperature: 0.0,
        };
        self.anneal(&start, targets, seed)
    }

    /// Narrows the bracket of the CPM baselines by `step_count` steps of geometric bisection. If even the
    /// finest baseline has enough coverage, the first step tries `max_relative_resolution` times the largest
    /// weight.
    fn bisect_resolution(
        &self,
        max_relative_resolution: f64,
        step_count: usize,
        seed: Seed,
    ) -> CoverageBracket {
        let baselines = &self.baselines.cpm;
        let covered_index = baselines
            .iter()
            .position(|result| result.candidate.has_enough_coverage())
            .unwrap_or(baselines.len() - 1);
        let mut covered = baselines[covered_index].clone();
        let mut uncovered = baselines[covered_index.saturating_sub(1)].clone();
        let max_resolution = max_relative_resolution * self.graph.attributes().stats.max_weight.max(0.0);
        let solver = ResolutionSolver::new(self.graph, &self.cpm_problem, Preset::Fast);
        for step in 0..step_count {
            let is_bracketed = !uncovered.candidate.has_enough_coverage();
            let resolution = if is_bracketed {
                covered.resolution.sqrt() * uncovered.resolution.sqrt()
            } else {
                max_resolution
            };
            let result = solver.solve(resolution, seed.child(step));
            if result.candidate.has_enough_coverage() {
                covered = result;
                if !is_bracketed {
                    break;
                }
            } else {
                uncovered = result;
            }
        }
        CoverageBracket { covered, uncovered }
    }

    fn anneal(&self, start: &MixCandidate, targets: AnnealingTargets, seed: Seed) -> MixCandidate {
        self.create_candidate(self.annealer.anneal(&self.cpm_problem.graph, &start.labels, targets, seed))
    }

    /// Renumbers and measures `labels`, which must be at most n.
    fn create_candidate(&self, mut labels: Vec<u32>) -> MixCandidate {
        relabel_by_size(&mut labels, self.graph.n() + 1);
        MixCandidate::new(self.graph, labels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::make_irregular_graph;

    #[test]
    fn bisection_narrows_the_bracket_around_the_minimum_coverage() {
        let graph = make_irregular_graph(400, 1600, 1);
        let generator = CandidateGenerator::new(&graph, BaselineSet::Full, Seed::new(1));
        let CoverageBracket { covered, uncovered } = generator.bisect_resolution(1.0, 6, Seed::new(2));
        assert!(covered.candidate.has_enough_coverage() && !uncovered.candidate.has_enough_coverage());
        assert!((1.0..1.05).contains(&(uncovered.resolution / covered.resolution)));
    }

    #[test]
    fn a_feasible_clustering_of_a_dense_graph_is_found() {
        let graph = make_irregular_graph(30, 600, 1);
        let generator = CandidateGenerator::new(&graph, BaselineSet::Minimal, Seed::new(1));
        assert_eq!(generator.baselines.iter_feasible().count(), 0);
        assert!(generator.find_feasible_clustering(Seed::new(2)).unwrap().is_feasible());
    }
}
