//! The multilevel k-way partitioner for the edge cut.
//!
//! One run coarsens the graph by label propagation, partitions the coarsest graph by recursive bisection,
//! and projects the partition back level by level, running the configured refiners on each. Its time is
//! close to linear in the size of the graph.
//!
//! The partitioner also provides the operators of an evolutionary search (after KaFFPaE, Sanders and Schulz,
//! 2012). Combination and mutation are V-cycles: runs that contract no edge that a parent cuts, and that
//! start from a parent's partition on the coarsest graph.

use std::borrow::Cow;

use super::config::PartitionConfig;
use super::constraints::balance::BalanceConstraints;
use super::dense_core::find_dense_core;
use super::initial::partition_by_recursive_bisection;
use super::migration::compute_migration_cost_factor;
use super::partitioned_graph::PartitionedGraph;
use super::refinement::balancing::rebalance_partition;
use super::refinement::exchange::{MAX_EXCHANGE_VERTICES, improve_by_exchanges};
use super::refinement::{RefinementContext, run_refiner};
use crate::evolution::{EvolutionaryOperators, Population, compute_cut_distance};
use crate::multilevel::{CoarseningConfig, Hierarchy, LevelGraph, sparsify_graph};
use crate::runtime::random::Seed;
use crate::runtime::{parallel, report_progress};

/// The maximum weight of a coarse vertex, in mean vertex weights of a graph at the contraction limit.
const MAX_CLUSTER_WEIGHT_FACTOR: f64 = 2.5;

/// A dense coarsest graph is sparsified for initial partitioning. Its target arc count is the maximum of this
/// degree times its vertex count, [`MIN_SPARSIFIED_ARC_COUNT`], and the input's size divided by
/// [`SPARSIFIED_SIZE_DIVISOR`].
const MIN_SPARSIFIED_DEGREE: usize = 12;
const MIN_SPARSIFIED_ARC_COUNT: usize = 20_000;
const SPARSIFIED_SIZE_DIVISOR: usize = 40;
/// Sparsification is skipped unless the mean degree exceeds the target degree by this factor.
const MIN_SPARSIFICATION_FACTOR: usize = 3;

/// On a coarse level, a balance violation of 1% of the total weight counts as this many percent of the cut.
const COARSE_VIOLATION_COST: f64 = 4.0;
/// With a migration cost, cuts are multiplied by this value, so that rounding keeps the cost on a small cut.
const MIGRATION_COST_RESOLUTION: i64 = 256;

/// A mutation multiplies the refiners' temperatures by a random one of these factors.
const MUTATION_TEMPERATURE_FACTORS: [f32; 4] = [1.0, 1.0, 2.0, 5.0];
/// On a tiny graph, one in this many mutations is a V-cycle, and the others exchange vertices.
const TINY_GRAPH_V_CYCLE_PERIOD: u64 = 4;
/// The most bits of the second parent's label that a combination packs into a community ID.
const MAX_SECOND_LABEL_BITS: u32 = 16;

// The seed streams of a run from scratch.
const COARSENING_STREAM: usize = 0;
const INITIAL_PARTITIONING_STREAM: usize = 1;
const REFINEMENT_STREAM: usize = 2;
const SPARSIFICATION_STREAM: usize = 3;
// The seed streams of a V-cycle, besides `COARSENING_STREAM`, and of a mutation.
const V_CYCLE_VARIANT_STREAM: usize = 0;
const V_CYCLE_REFINEMENT_STREAM: usize = 1;
const MUTATION_TEMPERATURE_STREAM: usize = 1;
const MUTATION_KIND_STREAM: usize = 2;
const PERTURBATION_STREAM: usize = 4;

/// Partitions one graph, which is the input or, during the evolutionary search, a coarse level of it.
#[derive(Clone, Copy)]
pub struct MultilevelPartitioner<'a> {
    graph: &'a LevelGraph<'a>,
    /// Whether `graph` is the input. A partition of a coarser level is refined further, so it only has to
    /// meet relaxed constraints.
    is_finest: bool,
    /// The number of vertices plus arcs of the input.
    finest_graph_size: usize,
    constraints: &'a BalanceConstraints,
    config: &'a PartitionConfig,
    /// See [`RefinementContext::temperature_factor`].
    temperature_factor: f32,
    reports_progress: bool,
}

/// The quality of a partition. The derived order compares `violation` first, and lower is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CutCost {
    /// The total balance violation on the finest level, and 0 on a coarse level.
    violation: i64,
    /// The cut, including the migration cost and, on a coarse level, the cost of the balance violation.
    penalized_cut: i64,
}

impl<'a> MultilevelPartitioner<'a> {
    /// `reports_progress` should be set only if this run is the whole job.
    pub fn new(
        graph: &'a LevelGraph<'a>,
        constraints: &'a BalanceConstraints,
        config: &'a PartitionConfig,
        reports_progress: bool,
    ) -> Self {
        Self {
            graph,
            is_finest: true,
            finest_graph_size: graph.size(),
            constraints,
            config,
            temperature_factor: 1.0,
            reports_progress,
        }
    }

    /// Coarsens until the graph is small enough for the evolutionary search, searches on that level, and
    /// uncoarsens the best individual. Each individual is a multilevel run of its own from that level. With a
    /// population of one, this is a single multilevel run. The result can be unbalanced or have empty parts.
    pub fn solve(&self, seed: Seed) -> PartitionedGraph {
        self.report_progress("coarsening", 0.0);
        if self.config.evolution.population_size == 1 {
            return self.create_individual(0, seed);
        }
        let coarsening = self.config.get_coarsening_variant(0).config;
        let hierarchy = self.coarsen(coarsening, self.config.max_evolution_graph_size, None, seed);
        let coarse_partitioner = self.for_coarsest_level(&hierarchy);
        let mut population = Population::new(&coarse_partitioner);
        self.report_progress("searching", 0.1);
        population.evolve(self.config.evolution, seed, |fraction| {
            self.report_progress("searching", 0.3 + 0.3 * fraction)
        });
        let best = population.into_best();
        self.uncoarsen(hierarchy, best, seed.child(REFINEMENT_STREAM))
    }

    fn report_progress(&self, phase: &'static str, fraction: f64) {
        if self.reports_progress {
            report_progress(phase, fraction);
        }
    }

    /// Returns the partitioner for the coarsest graph of `hierarchy`, which was built from `self.graph`.
    fn for_coarsest_level<'b>(&'b self, hierarchy: &'b Hierarchy) -> MultilevelPartitioner<'b> {
        MultilevelPartitioner {
            graph: hierarchy.coarsest(),
            is_finest: self.is_finest && hierarchy.has_single_level(),
            reports_progress: false,
            ..*self
        }
    }

    /// Returns the constraints for `self.graph`, which are relaxed on a coarse level.
    fn compute_level_constraints(&self) -> Cow<'a, BalanceConstraints> {
        if self.is_finest {
            Cow::Borrowed(self.constraints)
        } else {
            Cow::Owned(self.constraints.relax_for_level(self.graph))
        }
    }

    /// Coarsens to the contraction limit, or until a graph has at most `target_size` vertices plus arcs.
    /// Vertices with different `community_ids` are not contracted, and the IDs are replaced by those of the
    /// coarsest graph.
    fn coarsen(
        &self,
        coarsening: CoarseningConfig,
        target_size: usize,
        community_ids: Option<&mut Vec<u32>>,
        seed: Seed,
    ) -> Hierarchy<'a> {
        let contraction_limit = self.config.contraction_limit;
        let max_cluster_weight = (MAX_CLUSTER_WEIGHT_FACTOR * self.graph.total_vertex_weight as f64
            / contraction_limit as f64) as i64;
        let is_small = |graph: &LevelGraph| graph.n() <= contraction_limit || graph.size() <= target_size;
        let seed = seed.child(COARSENING_STREAM);
        Hierarchy::new(self.graph, coarsening, max_cluster_weight, is_small, community_ids, seed)
    }

    /// Partitions `self.graph` by recursive bisection, on a sparsified copy if it is dense.
    fn compute_initial_partition(&self, seed: Seed) -> PartitionedGraph {
        let graph = self.graph;
        let target_arc_count =
            (self.finest_graph_size / SPARSIFIED_SIZE_DIVISOR).max(MIN_SPARSIFIED_ARC_COUNT);
        let target_degree = MIN_SPARSIFIED_DEGREE.max(target_arc_count / graph.n().max(1));
        let sparsified = (graph.arc_count() > MIN_SPARSIFICATION_FACTOR * target_degree * graph.n())
            .then(|| sparsify_graph(graph, target_degree, seed.child(SPARSIFICATION_STREAM)));
        let labels = partition_by_recursive_bisection(
            sparsified.as_ref().unwrap_or(graph),
            &self.compute_level_constraints(),
            self.config.initial_partitioning,
            seed.child(INITIAL_PARTITIONING_STREAM),
        );
        PartitionedGraph::new(graph, labels, self.constraints.k())
    }

    /// Projects `partition` from the coarsest graph of `hierarchy` to `self.graph`, and refines it after each
    /// projection.
    fn uncoarsen(
        &self,
        mut hierarchy: Hierarchy,
        mut partition: PartitionedGraph,
        seed: Seed,
    ) -> PartitionedGraph {
        while let Some(fine_to_coarse) = hierarchy.pop() {
            let graph = hierarchy.coarsest();
            self.report_progress("refining", 0.6 + 0.3 * graph.size() as f64 / self.finest_graph_size as f64);
            partition = partition.project(&fine_to_coarse);
            // Freeing the map before the refiners allocate lowers the peak memory.
            drop(fine_to_coarse);
            partition.debug_validate(graph);
            self.for_coarsest_level(&hierarchy).refine(&mut partition, seed);
        }
        partition
    }

    /// Runs the configured refiners on `self.graph`. A refiner may leave the constraints violated, so
    /// rebalancing follows on the finest level, and on every level if the parts must be connected.
    fn refine(&self, partition: &mut PartitionedGraph, seed: Seed) {
        let constraints = &*self.compute_level_constraints();
        let context = RefinementContext {
            constraints,
            seed,
            is_finest: self.is_finest,
            finest_graph_size: self.finest_graph_size,
            graph_class: self.config.graph_class,
            temperature_factor: self.temperature_factor,
            vertex_sizes: None,
        };
        for refiner in &self.config.refiners {
            run_refiner(refiner, self.graph, partition, &context);
        }
        if self.is_finest || constraints.requires_connectivity {
            rebalance_partition(self.graph, partition, constraints);
            partition.debug_validate(self.graph);
        }
    }

    /// Coarsens without contracting vertices with different `community_ids`, and refines on every level,
    /// starting from the labels `community_ids[v] >> label_shift`. The result can be worse than those labels.
    fn run_v_cycle(&self, mut community_ids: Vec<u32>, label_shift: u32, seed: Seed) -> PartitionedGraph {
        let variant = self.config.get_coarsening_variant(seed.hash(V_CYCLE_VARIANT_STREAM) as usize);
        let hierarchy = self.coarsen(variant.config, 0, Some(&mut community_ids), seed);
        let mut labels = community_ids;
        parallel::update_each(&mut labels, |_, label| *label >>= label_shift);
        let mut partition = PartitionedGraph::new(hierarchy.coarsest(), labels, self.constraints.k());
        let refinement_seed = seed.child(V_CYCLE_REFINEMENT_STREAM);
        self.for_coarsest_level(&hierarchy).refine(&mut partition, refinement_seed);
        self.uncoarsen(hierarchy, partition, refinement_seed)
    }
}

impl EvolutionaryOperators for MultilevelPartitioner<'_> {
    type Individual = PartitionedGraph;
    type Cost = CutCost;

    /// Performs a multilevel run from scratch, or a V-cycle from the previous parts if the graph has them.
    fn create_individual(&self, variant_index: usize, seed: Seed) -> PartitionedGraph {
        let graph = self.graph;
        if let Some(previous_parts) = &graph.constraints.previous_parts {
            let get_label = |v| if graph.is_free(v) { previous_parts[v] } else { graph.fixed_part(v) };
            return self.run_v_cycle(parallel::tabulate(graph.n(), get_label), 0, seed);
        }
        let variant = self.config.get_coarsening_variant(variant_index);
        let mut core_labels = (variant.separates_dense_core && graph.constraints.fixed_parts.is_none())
            .then(|| find_dense_core(graph, self.constraints));
        let hierarchy = self.coarsen(variant.config, 0, core_labels.as_mut(), seed);
        self.report_progress("initial partition", 0.4);
        let coarse_partitioner = self.for_coarsest_level(&hierarchy);
        let mut partition = coarse_partitioner.compute_initial_partition(seed);
        // For k = 2, the core and the periphery are a second candidate for the initial partition.
        if let Some(core_labels) = core_labels.filter(|_| self.constraints.k() == 2) {
            let core_partition = PartitionedGraph::new(coarse_partitioner.graph, core_labels, 2);
            if coarse_partitioner.compute_cost(&core_partition) < coarse_partitioner.compute_cost(&partition)
            {
                partition = core_partition;
            }
        }
        let refinement_seed = seed.child(REFINEMENT_STREAM);
        coarse_partitioner.refine(&mut partition, refinement_seed);
        self.uncoarsen(hierarchy, partition, refinement_seed)
    }

    fn combine(&self, better: &PartitionedGraph, other: &PartitionedGraph, seed: Seed) -> PartitionedGraph {
        // A community ID packs both labels. For a very large k, only the low bits of the second label fit,
        // which merely allows the contraction of some edges that `other` cuts.
        let label_shift = (self.constraints.k() as u32).leading_zeros().min(MAX_SECOND_LABEL_BITS);
        let (better, other) = (better.labels(), other.labels());
        let pack_labels = |v: usize| better[v] << label_shift | other[v] & ((1 << label_shift) - 1);
        self.run_v_cycle(parallel::tabulate(self.graph.n(), pack_labels), label_shift, seed)
    }

    fn mutate(&self, parent: &PartitionedGraph, seed: Seed) -> PartitionedGraph {
        let is_tiny = self.is_finest && self.graph.n() <= MAX_EXCHANGE_VERTICES;
        // An exchange could disconnect a part.
        let allows_exchanges = is_tiny && !self.constraints.requires_connectivity;
        if allows_exchanges && !seed.hash(MUTATION_KIND_STREAM).is_multiple_of(TINY_GRAPH_V_CYCLE_PERIOD) {
            let mut child = parent.clone().swap_random_vertices(self.graph, seed.child(PERTURBATION_STREAM));
            improve_by_exchanges(self.graph, &mut child);
            return child;
        }
        let factor_index =
            seed.hash(MUTATION_TEMPERATURE_STREAM) as usize % MUTATION_TEMPERATURE_FACTORS.len();
        let partitioner = Self { temperature_factor: MUTATION_TEMPERATURE_FACTORS[factor_index], ..*self };
        partitioner.run_v_cycle(parent.labels().to_vec(), 0, seed)
    }

    fn compute_cost(&self, partition: &PartitionedGraph) -> CutCost {
        let violation = self.compute_level_constraints().compute_total_violation(partition.part_weights());
        let mut cut = partition.compute_cut(self.graph);
        if let Some(previous_parts) = &self.graph.constraints.previous_parts {
            let factor = compute_migration_cost_factor(self.graph, Some(previous_parts), partition.labels());
            cut = ((MIGRATION_COST_RESOLUTION * cut + 1) as f64 * factor) as i64 - 1;
        }
        if self.is_finest {
            return CutCost { violation, penalized_cut: cut };
        }
        let total_weight = self.graph.total_vertex_weight.max(1);
        let factor = 1.0 + COARSE_VIOLATION_COST * violation as f64 / total_weight as f64;
        CutCost { violation: 0, penalized_cut: (cut as f64 * factor) as i64 }
    }

    fn is_optimal(&self, cost: CutCost) -> bool {
        cost == CutCost { violation: 0, penalized_cut: 0 }
    }

    fn compute_distance(&self, a: &PartitionedGraph, b: &PartitionedGraph) -> u64 {
        compute_cut_distance(&self.graph.adjacency, [a.labels(), b.labels()], |v| {
            a.is_boundary_candidate(v) | b.is_boundary_candidate(v)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::Preset;
    use crate::partition::presets::create_cut_config;
    use crate::partition::refinement::test_instances::{make_constraints, make_test_graphs};
    use crate::testing::{assert_same_on_any_thread_count, make_grid, to_level_graph};

    #[test]
    fn solve_is_feasible_and_independent_of_the_thread_count() {
        for input in make_test_graphs() {
            let graph = to_level_graph(&input);
            let constraints = make_constraints(&graph, 4);
            let config = create_cut_config(Preset::Default, &graph, &constraints);
            let partitioner = MultilevelPartitioner::new(&graph, &constraints, &config, false);
            let partition = assert_same_on_any_thread_count(|| partitioner.solve(Seed::new(0)));
            assert_eq!(constraints.compute_total_violation(partition.part_weights()), 0);
        }
    }

    #[test]
    fn combination_without_refiners_reproduces_the_better_parent() {
        let grid = make_grid(60);
        let graph = to_level_graph(&grid);
        let constraints = make_constraints(&graph, 4);
        let config =
            PartitionConfig { refiners: Vec::new(), ..create_cut_config(Preset::Fast, &graph, &constraints) };
        let partitioner = MultilevelPartitioner::new(&graph, &constraints, &config, false);
        let [better, other] = [0, 1].map(|seed| partitioner.create_individual(0, Seed::new(seed)));
        assert!(partitioner.compute_distance(&better, &other) > 0);
        assert_eq!(partitioner.combine(&better, &other, Seed::new(2)).labels(), better.labels());
    }
}
