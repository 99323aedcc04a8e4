//! The partitioner for the maximum communication volume.
//!
//! It creates starting partitions with the multilevel partitioner, and anneals their volumes on the finest
//! level. The part shapes of a starting partition largely determine what annealing can reach, so an
//! evolutionary search screens several of them with short annealing runs, and only the best get a full run.

use super::config::VolumePartitionConfig;
use super::constraints::balance::BalanceConstraints;
use super::instance::PartitionInstance;
use super::migration::compute_migration_cost_factor;
use super::multilevel_partitioner::MultilevelPartitioner;
use super::partitioned_graph::PartitionedGraph;
use super::presets::create_volume_config;
use super::refinement::annealing::{VolumeAnnealingConfig, compute_part_volumes, find_max_volume};
use super::refinement::balancing::{fill_empty_parts, rebalance_partition};
use super::refinement::connectivity::are_parts_connected;
use super::refinement::{RefinementContext, RefinerConfig, run_refiner};
use crate::evolution::{EvolutionaryOperators, Population};
use crate::multilevel::LevelGraph;
use crate::options::Preset;
use crate::runtime::random::Seed;
use crate::runtime::{parallel, report_progress};

/// The number of screened individuals that get a full annealing run.
const SELECTED_CANDIDATE_COUNT: usize = 2;

// The seed streams. The multilevel partitioner derives its own from the same seed.
const QUENCH_STREAM: usize = 0;
const COMBINATION_VARIANT_STREAM: usize = 2;
const ANNEALING_STREAM: usize = 4;
const PERTURBATION_STREAM: usize = 5;

#[derive(Clone)]
pub struct VolumePartitioner<'a> {
    graph: &'a LevelGraph<'a>,
    /// See [`RefinementContext::vertex_sizes`].
    vertex_sizes: Option<&'a [f32]>,
    /// The number of isolated vertices that were removed from `graph`. Each can later fill an empty part.
    isolated_vertex_count: usize,
    constraints: &'a BalanceConstraints,
    config: VolumePartitionConfig,
    /// Whether annealing runs are the short ones that screen individuals.
    is_screening: bool,
}

/// The quality of a partition. The derived order compares the fields in turn, and lower is better. The
/// volumes are stored as the bits of an `f64`, which for non-negative values have the order of the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VolumeCost {
    violation: i64,
    /// The maximum volume of a part, including the migration cost.
    max_volume_bits: u64,
    total_volume_bits: u64,
}

impl<'a> VolumePartitioner<'a> {
    pub fn new(
        instance: &'a PartitionInstance,
        vertex_sizes: Option<&'a [f32]>,
        constraints: &'a BalanceConstraints,
        preset: Preset,
    ) -> Self {
        let graph = instance.reduced_graph();
        Self {
            graph,
            vertex_sizes,
            isolated_vertex_count: instance.isolated_vertex_count(),
            constraints,
            config: create_volume_config(preset, graph, constraints),
            is_screening: false,
        }
    }

    /// `reports_progress` should be set only if this run is the whole job.
    pub fn solve(&self, reports_progress: bool, seed: Seed) -> PartitionedGraph {
        let report = |phase, fraction| {
            if reports_progress {
                report_progress(phase, fraction)
            }
        };
        report("partitioning", 0.0);
        if self.config.evolution.population_size == 1 {
            let partition = self.create_multilevel_partitioner(0).create_individual(0, seed);
            report("lowering volumes", 0.4);
            return self.refine_volume(partition, seed.child(ANNEALING_STREAM));
        }
        let screening_partitioner = Self { is_screening: true, ..self.clone() };
        let mut population = Population::new(&screening_partitioner);
        population.evolve(self.config.evolution, seed, |fraction| report("searching", 0.4 + 0.3 * fraction));
        report("lowering volumes", 0.7);
        let selected = population.into_individuals().take(SELECTED_CANDIDATE_COUNT);
        // Annealing can end in a worse partition than it started from, so both are candidates.
        let candidates = parallel::map_items(selected, |index, screened| {
            let refined = self.refine_volume(screened.clone(), seed.child(ANNEALING_STREAM).child(index));
            [refined, screened].map(|partition| (self.compute_cost(&partition), partition))
        });
        let (_, best) = candidates
            .into_iter()
            .flatten()
            .min_by_key(|&(cost, _)| cost)
            .expect("the population is not empty");
        best
    }

    fn create_multilevel_partitioner(&self, variant_index: usize) -> MultilevelPartitioner<'_> {
        let config = self.config.get_multilevel_variant(variant_index);
        MultilevelPartitioner::new(self.graph, self.constraints, config, false)
    }

    /// Anneals the volumes of `partition` and then restores the constraints.
    fn refine_volume(&self, mut partition: PartitionedGraph, seed: Seed) -> PartitionedGraph {
        let annealing = self.config.annealing.with_total_sweep_count(self.compute_sweep_count(&partition));
        // An empty part lowers the volumes of the others, so it must be filled before costs are compared.
        fill_empty_parts(self.graph, &mut partition, self.constraints, self.isolated_vertex_count);
        let initial = partition.clone();
        self.anneal(&mut partition, annealing, seed);
        if !self.restore_constraints(&mut partition) {
            return partition;
        }
        // Rebalancing ignores the volumes, so a quench follows it. Either annealing run can empty tiny parts
        // again, so the partitions before each of them remain candidates.
        let rebalanced = partition.clone();
        let quench =
            VolumeAnnealingConfig { initial_temperature: 0.0, ..annealing.with_total_sweep_count(1) };
        self.anneal(&mut partition, quench, seed.child(QUENCH_STREAM));
        self.restore_constraints(&mut partition);
        let is_initial_valid =
            !self.constraints.requires_connectivity || are_parts_connected(self.graph, initial.labels());
        let candidates = [partition, rebalanced].into_iter().chain(is_initial_valid.then_some(initial));
        candidates
            .min_by_key(|candidate| self.compute_cost(candidate))
            .expect("there are at least two candidates")
    }

    /// Returns the number of sweeps over the boundary of `partition` that the arc budget allows.
    fn compute_sweep_count(&self, partition: &PartitionedGraph) -> usize {
        let count_arcs = |v| usize::from(partition.is_boundary_candidate(v)) * self.graph.adjacency.degree(v);
        let boundary_arc_count: usize =
            parallel::map_ranges(self.graph.n(), |range| range.map(count_arcs).sum::<usize>())
                .into_iter()
                .sum();
        let config = &self.config;
        let sweep_count = (config.arc_budget / boundary_arc_count.max(1))
            .clamp(config.min_sweep_count, config.max_sweep_count);
        if self.is_screening { sweep_count.div_ceil(config.screening_divisor) } else { sweep_count }
    }

    fn anneal(&self, partition: &mut PartitionedGraph, annealing: VolumeAnnealingConfig, seed: Seed) {
        let context = RefinementContext {
            constraints: self.constraints,
            seed,
            is_finest: true,
            finest_graph_size: self.graph.size(),
            graph_class: self.config.get_multilevel_variant(0).graph_class,
            temperature_factor: 1.0,
            vertex_sizes: self.vertex_sizes,
        };
        run_refiner(&RefinerConfig::VolumeAnnealing(annealing), self.graph, partition, &context);
    }

    /// Rebalances `partition` and fills its empty parts. Returns whether either step was needed.
    fn restore_constraints(&self, partition: &mut PartitionedGraph) -> bool {
        let was_infeasible = rebalance_partition(self.graph, partition, self.constraints);
        let had_empty_parts =
            fill_empty_parts(self.graph, partition, self.constraints, self.isolated_vertex_count);
        partition.debug_validate(self.graph);
        was_infeasible || had_empty_parts
    }
}

impl EvolutionaryOperators for VolumePartitioner<'_> {
    type Individual = PartitionedGraph;
    type Cost = VolumeCost;

    fn create_individual(&self, variant_index: usize, seed: Seed) -> PartitionedGraph {
        let partition =
            self.create_multilevel_partitioner(variant_index).create_individual(variant_index, seed);
        self.refine_volume(partition, seed.child(ANNEALING_STREAM))
    }

    fn combine(&self, better: &PartitionedGraph, other: &PartitionedGraph, seed: Seed) -> PartitionedGraph {
        let variant_index = seed.hash(COMBINATION_VARIANT_STREAM) as usize;
        let child = self.create_multilevel_partitioner(variant_index).combine(better, other, seed);
        let perturbed = child.swap_random_vertices(self.graph, seed.child(PERTURBATION_STREAM));
        self.refine_volume(perturbed, seed.child(ANNEALING_STREAM))
    }

    fn mutate(&self, parent: &PartitionedGraph, seed: Seed) -> PartitionedGraph {
        let perturbed = parent.clone().swap_random_vertices(self.graph, seed.child(PERTURBATION_STREAM));
        self.refine_volume(perturbed, seed)
    }

    fn compute_cost(&self, partition: &PartitionedGraph) -> VolumeCost {
        let volumes = compute_part_volumes(self.graph, partition, self.vertex_sizes);
        let previous_parts = self.graph.constraints.previous_parts.as_deref();
        let migration_factor = compute_migration_cost_factor(self.graph, previous_parts, partition.labels());
        VolumeCost {
            violation: self.constraints.compute_total_violation(partition.part_weights()),
            max_volume_bits: (find_max_volume(&volumes) * migration_factor).to_bits(),
            total_volume_bits: volumes.iter().sum::<f64>().to_bits(),
        }
    }

    fn is_optimal(&self, cost: VolumeCost) -> bool {
        cost == VolumeCost { violation: 0, max_volume_bits: 0, total_volume_bits: 0 }
    }

    fn compute_distance(&self, a: &PartitionedGraph, b: &PartitionedGraph) -> u64 {
        self.create_multilevel_partitioner(0).compute_distance(a, b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::refinement::test_instances::make_constraints;
    use crate::testing::{assert_same_on_any_thread_count, make_grid, make_irregular_graph, to_level_graph};

    #[test]
    fn solve_improves_the_starting_partition_on_any_thread_count() {
        for input in [make_grid(30), make_irregular_graph(600, 3000, 0)] {
            let constraints = make_constraints(&to_level_graph(&input), 5);
            let instance = PartitionInstance::new(to_level_graph(&input), &constraints);
            let partitioner = VolumePartitioner::new(&instance, None, &constraints, Preset::Fast);
            let initial = partitioner.create_multilevel_partitioner(0).create_individual(0, Seed::new(0));
            let partition = assert_same_on_any_thread_count(|| partitioner.solve(false, Seed::new(0)));
            assert_eq!(partitioner.compute_cost(&partition).violation, 0);
            assert!(partitioner.compute_cost(&partition) < partitioner.compute_cost(&initial));
        }
    }
}
