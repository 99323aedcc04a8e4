//! The top-level search for the mix objective.

use std::time::Instant;

use super::baselines::BaselineSet;
use super::candidate::{MixCandidate, MixLosses};
use super::generator::CandidateGenerator;
use super::pareto_front::{compute_rank, extend_pareto_front};
use crate::Result;
use crate::graph::Graph;
use crate::options::{Preset, SearchOptions};
use crate::runtime::random::Seed;
use crate::runtime::{parallel, report_progress};

/// Each step of a budget after the first generates this many candidates in parallel.
const CANDIDATES_PER_STEP: usize = 2;
/// Without a budget, the baselines account for this fraction of the reported progress.
const BASELINE_PROGRESS: f64 = 0.4;

const BASELINE_STREAM: usize = 0;
const PRESET_STREAM: usize = 1;
const FEASIBILITY_STREAM: usize = 2;
/// Step `i ≥ 1` of a budget uses the seed stream `STEP_STREAM_OFFSET + i`.
const STEP_STREAM_OFFSET: usize = 2;

/// The result of [`solve_mix_clustering`].
#[derive(Clone, Debug)]
pub struct MixResult {
    /// Feasible candidates of which none is at least as good as another in all four measures, best rank
    /// first.
    pub pareto_front: Vec<MixCandidate>,
    /// The mean of the first candidate's four ranks among the baselines. A tie counts as half a rank.
    pub mean_rank: f64,
    /// The number of completed steps of the budget.
    pub step_count: u64,
}

impl MixResult {
    fn add_candidates(
        &mut self,
        candidates: impl IntoIterator<Item = MixCandidate>,
        baselines: &[MixLosses],
    ) {
        extend_pareto_front(&mut self.pareto_front, candidates, baselines);
        if let Some(best) = self.pareto_front.first() {
            self.mean_rank = compute_rank(best.get_losses(), baselines).mean_rank;
        }
    }
}

/// Finds clusterings with coverage and mirror coverage of at least ½ that have high performance and minimum
/// density, and low average conductance and expansion.
///
/// While a budget is spent, `observe` is called with the result after each step. The call fails if an edge
/// weight is negative, or with [`Error::Infeasible`](crate::Error::Infeasible) if it finds no feasible
/// clustering.
pub fn solve_mix_clustering(
    graph: &Graph,
    options: SearchOptions,
    mut observe: impl FnMut(&MixResult),
) -> Result<MixResult> {
    let (start_time, seed) = (Instant::now(), Seed::new(options.seed));
    graph.check_non_negative_weights()?;
    graph.adjacency().assert_rows_are_disjoint();
    report_progress("clustering", 0.0);
    let baseline_set = if options.preset == Preset::Fast && options.budget.is_none() {
        BaselineSet::Minimal
    } else {
        BaselineSet::Full
    };
    let generator = CandidateGenerator::new(graph, baseline_set, seed.child(BASELINE_STREAM));
    let baseline_losses: Vec<_> = generator.baselines.iter_feasible().map(MixCandidate::get_losses).collect();

    report_progress("annealing", if options.budget.is_some() { 0.0 } else { BASELINE_PROGRESS });
    let generate_for_preset = |preset| generator.generate_for_preset(preset, seed.child(PRESET_STREAM));
    let mut result = MixResult { pareto_front: Vec::new(), mean_rank: 1.0, step_count: 0 };
    result.add_candidates(generator.baselines.iter_feasible().cloned(), &baseline_losses);
    result.add_candidates(generate_for_preset(options.first_run_preset()), &baseline_losses);
    if result.pareto_front.is_empty() {
        let candidate = generator.find_feasible_clustering(seed.child(FEASIBILITY_STREAM))?;
        result.add_candidates([candidate], &baseline_losses);
    }

    let Some(budget) = options.budget else { return Ok(result) };
    observe(&result);
    result.step_count = budget.run_until_exhausted(start_time, |step| {
        let candidates = if step == 0 {
            generate_for_preset(options.preset)
        } else {
            let seed = seed.child(STEP_STREAM_OFFSET + step as usize);
            parallel::map(CANDIDATES_PER_STEP, |index| {
                generator.generate_variation(&result.pareto_front, seed.child(index))
            })
        };
        result.add_candidates(candidates, &baseline_losses);
        result.step_count = step + 1;
        observe(&result);
        true
    });
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use crate::cluster::engine::enumeration::enumerate_clusterings;
    use crate::cluster::engine::testing::make_ring_of_cliques;
    use crate::options::Budget;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph};

    #[test]
    fn the_front_of_a_ring_of_cliques_contains_the_cliques() {
        for preset in [Preset::Fast, Preset::Default, Preset::Strong] {
            let options = SearchOptions { preset, ..SearchOptions::default() };
            let result = solve_mix_clustering(&make_ring_of_cliques(8, 8), options, |_| {}).unwrap();
            let expected: Vec<_> = (0..64).map(|v| v / 8).collect();
            assert!(result.pareto_front.iter().any(|candidate| candidate.labels == expected), "{preset:?}");
        }
    }

    #[test]
    fn it_fails_exactly_if_brute_force_finds_no_feasible_clustering() {
        for seed in 0..40 {
            let graph = make_irregular_graph(5, 4 + seed as usize, seed);
            let is_feasible =
                enumerate_clusterings(5).any(|labels| MixCandidate::new(&graph, labels).is_feasible());
            match solve_mix_clustering(&graph, SearchOptions::default(), |_| {}) {
                Ok(result) => assert!(is_feasible && result.pareto_front[0].is_feasible(), "seed {seed}"),
                Err(error) => {
                    assert!(!is_feasible && matches!(error, Error::Infeasible { .. }), "seed {seed}")
                }
            }
        }
    }

    #[test]
    fn a_budget_gives_the_same_front_on_any_thread_count() {
        let graph = make_irregular_graph(300, 900, 1);
        let options = SearchOptions { budget: Some(Budget::Steps(4)), ..SearchOptions::default() };
        assert_same_on_any_thread_count(|| {
            let result = solve_mix_clustering(&graph, options, |_| {}).unwrap();
            result.pareto_front.into_iter().map(|candidate| candidate.labels).collect::<Vec<_>>()
        });
    }
}
