//! A complete run of a preset, with its population search if it has one.

use std::ops::Range;

use super::operators::ClusteringOperators;
use super::solver::ClusteringSolver;
use crate::evolution::Population;
use crate::runtime::random::Seed;
use crate::runtime::report_progress;

/// The fraction of the reported progress that the creation of the initial population accounts for.
const INITIAL_POPULATION_PROGRESS: f64 = 0.4;
/// The seed stream of the individual that starts from the initial labels. [`Population::evolve`] does not use
/// it.
const WARM_START_STREAM: usize = 0;

/// Runs `solver.config` from `initial_labels`, or else from singletons, and returns finalized labels. The
/// progress that it reports runs through `progress_range`.
pub fn run_preset(
    solver: ClusteringSolver,
    initial_labels: Option<Vec<u32>>,
    seed: Seed,
    progress_range: Range<f64>,
) -> Vec<u32> {
    let Range { start, end } = progress_range;
    let report_fraction = |fraction: f64| report_progress("clustering", start + fraction * (end - start));
    let Some(search_config) = solver.config.population_search else {
        return solver.run_cycles(initial_labels, seed, report_fraction);
    };
    report_fraction(0.0);
    let operators = ClusteringOperators::new(solver);
    let mut population = Population::new(&operators);
    if initial_labels.is_some() {
        population.add(solver.run_cycles(initial_labels, seed.child(WARM_START_STREAM), |_| {}));
    }
    population.evolve(search_config.select_for_size(solver.graph.size()), seed, |fraction| {
        report_fraction(INITIAL_POPULATION_PROGRESS + (1.0 - INITIAL_POPULATION_PROGRESS) * fraction)
    });
    population.into_best()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::graph::ClusteringGraph;
    use crate::cluster::engine::presets::PresetFamily;
    use crate::cluster::engine::testing::{compute_optimum, make_signed_graph};
    use crate::options::Preset;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph};

    fn assert_strong_preset_is_optimal(graph: &ClusteringGraph, family: PresetFamily, resolution: f64) {
        let solver = ClusteringSolver::for_test(graph, resolution, family.get_config(Preset::Strong));
        let objective = solver.compute_objective(&run_preset(solver, None, Seed::new(1), 0.0..1.0));
        let optimum = compute_optimum(graph, solver.scaled_resolution);
        assert!(objective >= optimum * (1.0 - 1e-6), "{family:?}: {objective} < {optimum}");
    }

    #[test]
    fn the_strong_presets_match_brute_force_on_tiny_graphs() {
        for seed in 0..8 {
            let (unsigned, signed) = (make_irregular_graph(8, 16, seed), make_signed_graph(8, 24, seed));
            let graph = ClusteringGraph::for_modularity(&unsigned);
            assert_strong_preset_is_optimal(&graph, PresetFamily::Communities, 1.0);
            let graph = ClusteringGraph::for_potts_model(&unsigned, 1.0);
            assert_strong_preset_is_optimal(&graph, PresetFamily::ClusterEditing, 1.0);
            let graph = ClusteringGraph::for_potts_model(&signed, 0.0);
            assert_strong_preset_is_optimal(&graph, PresetFamily::WeightedCorrelation, 0.0);
        }
    }

    #[test]
    fn a_population_search_gives_the_same_labels_on_any_thread_count() {
        let input = make_irregular_graph(120, 400, 1);
        let graph = ClusteringGraph::for_modularity(&input);
        let solver =
            ClusteringSolver::for_test(&graph, 1.0, PresetFamily::Communities.get_config(Preset::Strong));
        assert_same_on_any_thread_count(|| run_preset(solver, None, Seed::new(1), 0.0..1.0));
    }
}
