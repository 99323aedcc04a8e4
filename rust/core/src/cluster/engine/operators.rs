//! The operators of the population search, after VieClus (Biedermann et al., 2018).
//!
//! An individual is a vector of finalized labels. Each operator costs a few multilevel cycles, or a few runs
//! of the dense annealer. Its variants are listed in tables, in which repetition sets their frequencies.

use std::cmp::Reverse;

use super::components::split_disconnected_clusters;
use super::contraction_map::{ContractionMap, relabel_by_min_vertex};
use super::crossover::recombine_by_region;
use super::dense_annealer::{DenseAnnealer, MAX_DENSE_VERTICES};
use super::graph::ClusteringGraph;
use super::presets::GREEDY_CYCLE;
use super::solver::ClusteringSolver;
use crate::evolution::{EvolutionaryOperators, compute_cut_distance};
use crate::graph::project_values;
use crate::runtime::random::Seed;

/// Up to this many vertices and arcs, each individual is computed sequentially, in parallel with the others.
const MAX_SEQUENTIAL_INDIVIDUAL_SIZE: usize = 1 << 20;
/// Recombination solves the overlay graph once for each time that it fits into the graph, up to this count.
const MAX_OVERLAY_ATTEMPTS: usize = 8;
/// Multiplying the temperatures by this dissolves most clusters.
const HIGH_TEMPERATURE_FACTOR: f32 = 6.0;

/// With small clusters, the dense annealer is faster than local moving only if its matrix has at most
/// `MAX_MATRIX_SIZE_RATIO × graph size + MATRIX_SIZE_ALLOWANCE` entries.
const MAX_MATRIX_SIZE_RATIO: usize = 8;
const MATRIX_SIZE_ALLOWANCE: usize = 4096;
/// Dense annealing of a new individual gets the base number of sweeps once more after this many individuals.
const INDIVIDUALS_PER_SWEEP_INCREASE: usize = 2;
/// A mutation by dense annealing takes this multiple of the base number of sweeps.
const DENSE_MUTATION_SWEEP_FACTOR: usize = 6;
/// A mutation by dense annealing starts at one of these fractions of the temperature at which clusters form.
const DENSE_MUTATION_TEMPERATURES: [f32; 3] = [0.5, 0.65, 0.8];

/// A way to create an individual.
#[derive(Clone, Copy)]
enum Construction {
    /// This falls back to `Cycles` if the graph does not suit the dense annealer.
    DenseAnnealing,
    Cycles,
    /// The first cycle runs at [`HIGH_TEMPERATURE_FACTOR`] times its temperature.
    HighTemperatureCycles,
}

/// Successive individuals use these in turn.
const CONSTRUCTIONS: [Construction; 8] = [
    Construction::DenseAnnealing,
    Construction::DenseAnnealing,
    Construction::DenseAnnealing,
    Construction::Cycles,
    Construction::DenseAnnealing,
    Construction::DenseAnnealing,
    Construction::DenseAnnealing,
    Construction::HighTemperatureCycles,
];

/// The optimizer of a mutation, or of an attempt on the overlay graph, if the graph suits both.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Optimizer {
    DenseAnnealing,
    Cycles,
}

const OPTIMIZERS: [Optimizer; 2] = [Optimizer::DenseAnnealing, Optimizer::Cycles];

/// The clustering from which a cycle on the overlay graph starts.
#[derive(Clone, Copy)]
enum OverlayStart {
    Singletons,
    BestSoFar,
}

const OVERLAY_STARTS: [OverlayStart; 3] =
    [OverlayStart::Singletons, OverlayStart::BestSoFar, OverlayStart::BestSoFar];

/// A mutation by cycles for a preset with a coarsening bias.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BiasedMutation {
    /// A misplaced boundary can be too long for annealing to move, but a new clustering draws it elsewhere.
    RecombineWithNewClustering,
    Anneal,
}

const BIASED_MUTATIONS: [BiasedMutation; 2] =
    [BiasedMutation::RecombineWithNewClustering, BiasedMutation::Anneal];

/// The changes to the first cycle of a mutation. Another resolution splits or merges the least stable
/// clusters.
#[derive(Clone, Copy)]
struct Perturbation {
    resolution_factor: f64,
    temperature_factor: f32,
}

const PERTURBATIONS: [Perturbation; 5] = [
    Perturbation { resolution_factor: 0.67, temperature_factor: 1.0 },
    Perturbation { resolution_factor: 1.0, temperature_factor: 1.0 },
    Perturbation { resolution_factor: 1.5, temperature_factor: 1.0 },
    Perturbation { resolution_factor: 2.25, temperature_factor: 1.0 },
    Perturbation { resolution_factor: 1.0, temperature_factor: HIGH_TEMPERATURE_FACTOR },
];

// The seed streams of a recombination.
const OFFSPRING_REFINEMENT_STREAM: usize = 0;
const FIRST_ATTEMPT_STREAM: usize = 1;
// The seed streams of an attempt on the overlay graph.
const ATTEMPT_START_STREAM: usize = 0;
const ATTEMPT_CYCLE_STREAM: usize = 1;
const ATTEMPT_REFINEMENT_STREAM: usize = 2;
// The seed streams of a mutation.
const MUTATION_VARIANT_STREAM: usize = 0;
const PERTURBATION_STREAM: usize = 1;
const MUTATION_ANNEALING_STREAM: usize = 2;
const MUTATION_REFINEMENT_STREAM: usize = 3;
const MUTATION_OPTIMIZER_STREAM: usize = 4;
const NEW_CLUSTERING_STREAM: usize = 5;
const MUTATION_RECOMBINATION_STREAM: usize = 6;

/// Returns the entry of `variants` at `index`, which wraps around. The index is a counter or a hash.
fn select_variant<T: Copy>(variants: &[T], index: u64) -> T {
    variants[(index % variants.len() as u64) as usize]
}

/// The evolutionary operators for the graph and the objective of one solver.
pub struct ClusteringOperators<'a> {
    solver: ClusteringSolver<'a>,
    /// This is set if the graph is small and dense enough.
    dense_annealer: Option<DenseAnnealer<'a>>,
    objective_upper_bound: f64,
}

impl<'a> ClusteringOperators<'a> {
    pub fn new(solver: ClusteringSolver<'a>) -> Self {
        let ClusteringSolver { graph, scaled_resolution, config, .. } = solver;
        let is_dense = graph.n().pow(2) <= MAX_MATRIX_SIZE_RATIO * graph.size() + MATRIX_SIZE_ALLOWANCE;
        let suits_dense_annealer =
            graph.n() <= MAX_DENSE_VERTICES && (is_dense || !config.has_small_clusters);
        Self {
            solver: ClusteringSolver { is_parallel: graph.size() > MAX_SEQUENTIAL_INDIVIDUAL_SIZE, ..solver },
            dense_annealer: suits_dense_annealer.then(|| DenseAnnealer::new(graph, scaled_resolution)),
            objective_upper_bound: graph.compute_upper_bound(scaled_resolution),
        }
    }

    /// Improves `best_labels` on `overlay_graph` in several attempts, and returns the best result.
    fn solve_overlay_graph(
        &self,
        overlay_graph: &ClusteringGraph,
        mut best_labels: Vec<u32>,
        seed: Seed,
    ) -> Vec<u32> {
        // The cycles do not read the cannot-link pairs, and the overlay graph has their edges.
        let solver = ClusteringSolver { graph: overlay_graph, cannot_link_pairs: &[], ..self.solver };
        let config = solver.config;
        let mut best_objective = solver.compute_objective(&best_labels);
        let dense_annealer = self
            .dense_annealer
            .is_some()
            .then(|| DenseAnnealer::new(overlay_graph, solver.scaled_resolution));
        let attempt_count =
            (self.solver.graph.size() / overlay_graph.size().max(1)).clamp(1, MAX_OVERLAY_ATTEMPTS);
        for attempt in 0..attempt_count {
            let seed = seed.child(FIRST_ATTEMPT_STREAM + attempt);
            let cycle_seed = seed.child(ATTEMPT_CYCLE_STREAM);
            let optimizer = select_variant(&OPTIMIZERS, attempt as u64);
            let start = select_variant(&OVERLAY_STARTS, seed.hash(ATTEMPT_START_STREAM));
            let labels = match (&dense_annealer, optimizer, start) {
                (Some(annealer), Optimizer::DenseAnnealing, _) => {
                    annealer.anneal_from_singletons(config.dense_sweeps_per_temperature, seed)
                }
                (_, _, OverlayStart::Singletons) => solver.run_cycle(config.first_cycle, None, cycle_seed),
                (_, _, OverlayStart::BestSoFar) => {
                    solver.run_cycle(config.annealing_cycle, Some(best_labels.clone()), cycle_seed)
                }
            };
            let labels = solver.run_cycle(GREEDY_CYCLE, Some(labels), seed.child(ATTEMPT_REFINEMENT_STREAM));
            let objective = solver.compute_objective(&labels);
            if objective >= best_objective {
                (best_labels, best_objective) = (labels, objective);
            }
        }
        best_labels
    }

    fn refine_and_finalize(&self, labels: Vec<u32>, seed: Seed) -> Vec<u32> {
        self.solver.finalize_labels(self.solver.run_cycle(GREEDY_CYCLE, Some(labels), seed))
    }
}

impl EvolutionaryOperators for ClusteringOperators<'_> {
    type Individual = Vec<u32>;
    /// This is the objective, truncated to whole fixed-point units.
    type Cost = Reverse<i64>;

    fn create_individual(&self, variant_index: usize, seed: Seed) -> Vec<u32> {
        let mut solver = self.solver;
        match (select_variant(&CONSTRUCTIONS, variant_index as u64), &self.dense_annealer) {
            (Construction::DenseAnnealing, Some(annealer)) => {
                let sweep_factor = 1 + variant_index / INDIVIDUALS_PER_SWEEP_INCREASE;
                let sweep_count = solver.config.dense_sweeps_per_temperature * sweep_factor;
                solver.finalize_labels(annealer.anneal_from_singletons(sweep_count, seed))
            }
            (Construction::DenseAnnealing, None) | (Construction::Cycles, _) => {
                solver.run_cycles(None, seed, |_| {})
            }
            (Construction::HighTemperatureCycles, _) => {
                solver.config.first_cycle =
                    solver.config.first_cycle.scale_temperature(HIGH_TEMPERATURE_FACTOR);
                solver.run_cycles(None, seed, |_| {})
            }
        }
    }

    /// Contracts the connected sets of vertices that both parents keep together, and solves the resulting
    /// overlay graph, starting from the partition crossover of the parents.
    fn combine(&self, better: &Vec<u32>, other: &Vec<u32>, seed: Seed) -> Vec<u32> {
        let graph = self.solver.graph;
        let map = ContractionMap::new(split_disconnected_clusters(graph, |v| (better[v], other[v])));
        let overlay_graph = map.contract_graph(graph);
        let initial_labels = relabel_by_min_vertex(
            project_values(&self.merge(better, other), &map.representatives),
            graph.n(),
        );
        let overlay_labels = self.solve_overlay_graph(&overlay_graph, initial_labels, seed);
        let labels =
            relabel_by_min_vertex(project_values(&overlay_labels, &map.fine_to_coarse), map.coarse_n());
        self.refine_and_finalize(labels, seed.child(OFFSPRING_REFINEMENT_STREAM))
    }

    fn mutate(&self, parent: &Vec<u32>, seed: Seed) -> Vec<u32> {
        let (solver, config) = (self.solver, self.solver.config);
        let variant_hash = seed.hash(MUTATION_VARIANT_STREAM);
        let optimizer = select_variant(&OPTIMIZERS, seed.hash(MUTATION_OPTIMIZER_STREAM));
        if let Some(annealer) = &self.dense_annealer
            && (config.has_small_clusters || optimizer == Optimizer::DenseAnnealing)
        {
            let temperature_fraction = select_variant(&DENSE_MUTATION_TEMPERATURES, variant_hash);
            let sweep_count = DENSE_MUTATION_SWEEP_FACTOR * config.dense_sweeps_per_temperature;
            return solver.finalize_labels(annealer.anneal(parent, temperature_fraction, sweep_count, seed));
        }
        if config.first_cycle.finest_level.coarsening_bias > 0.0
            && select_variant(&BIASED_MUTATIONS, variant_hash) == BiasedMutation::RecombineWithNewClustering
        {
            let labels = solver.run_cycle(config.first_cycle, None, seed.child(NEW_CLUSTERING_STREAM));
            return self.combine(
                parent,
                &solver.finalize_labels(labels),
                seed.child(MUTATION_RECOMBINATION_STREAM),
            );
        }
        let mut labels = parent.clone();
        if !config.has_small_clusters {
            let Perturbation { resolution_factor, temperature_factor } =
                select_variant(&PERTURBATIONS, variant_hash);
            let scaled_resolution = solver.scaled_resolution * resolution_factor;
            let cycle = config.annealing_cycle.scale_temperature(temperature_factor);
            let perturbed_solver = ClusteringSolver { scaled_resolution, ..solver };
            labels = perturbed_solver.run_cycle(cycle, Some(labels), seed.child(PERTURBATION_STREAM));
        }
        labels =
            solver.run_cycle(config.annealing_cycle, Some(labels), seed.child(MUTATION_ANNEALING_STREAM));
        self.refine_and_finalize(labels, seed.child(MUTATION_REFINEMENT_STREAM))
    }

    fn is_single_individual(&self) -> bool {
        self.solver.config.has_small_clusters && self.dense_annealer.is_none()
    }

    fn merge(&self, incumbent: &Vec<u32>, offspring: &Vec<u32>) -> Vec<u32> {
        recombine_by_region(self.solver.graph, self.solver.scaled_resolution, incumbent, offspring)
    }

    fn compute_cost(&self, labels: &Vec<u32>) -> Self::Cost {
        Reverse(self.solver.compute_objective(labels) as i64)
    }

    fn is_optimal(&self, Reverse(objective): Self::Cost) -> bool {
        objective >= self.objective_upper_bound as i64
    }

    fn compute_distance(&self, first: &Vec<u32>, second: &Vec<u32>) -> u64 {
        compute_cut_distance(&self.solver.graph.adjacency, [first, second], |_| true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::constraints::ClusterConstraints;
    use crate::cluster::engine::presets::PresetFamily;
    use crate::cluster::engine::testing::make_signed_graph;
    use crate::options::Preset;

    #[test]
    fn all_operators_give_feasible_connected_clusters_and_recombination_never_loses() {
        // Only the smaller graph suits the dense annealer.
        for n in [60, MAX_DENSE_VERTICES + 1] {
            let input = make_signed_graph(n, 3 * n, 1);
            let mut graph = ClusteringGraph::for_potts_model(&input, 0.0);
            graph.constraints = Some(ClusterConstraints::new(n, 6, |_| false));
            for family in [PresetFamily::Communities, PresetFamily::WeightedCorrelation] {
                let solver = ClusteringSolver::for_test(&graph, 0.125, family.get_config(Preset::Default));
                let operators = ClusteringOperators::new(solver);
                let mut parent = operators.create_individual(0, Seed::new(0));
                for variant_index in 1..=CONSTRUCTIONS.len() {
                    let seed = Seed::new(variant_index as u64);
                    let other = operators.create_individual(variant_index, seed);
                    let offspring = operators.combine(&parent, &other, seed);
                    let min_parent_cost = operators.compute_cost(&parent).min(operators.compute_cost(&other));
                    assert!(operators.compute_cost(&offspring) <= min_parent_cost);
                    parent = operators.mutate(&offspring, seed);
                    for labels in [&other, &offspring, &parent] {
                        assert_eq!(graph.find_violating_vertex(labels), None);
                        assert!(*labels == split_disconnected_clusters(&graph, |v| labels[v]));
                    }
                }
            }
        }
    }
}
