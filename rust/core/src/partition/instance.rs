//! Removes the isolated vertices before partitioning, and inserts them afterwards.
//!
//! With one constraint, no minimum weights and no previous partition, a free isolated vertex is equally good in any
//! part. The reduced graph is then partitioned under the maximum part weights of the full graph, so it can use the
//! capacity of the removed vertices as slack. Those vertices finally fill the capacity that is left.

use super::constraints::balance::BalanceConstraints;
use super::partitioned_graph::PartitionedGraph;
use super::refinement::balancing::{assign_heaviest_first, rebalance_partition, repair_partition};
use crate::graph::project_values;
use crate::multilevel::LevelGraph;
use crate::runtime::{memory, parallel};

/// A graph in the solver's integer weights, together with its reduction.
pub struct PartitionInstance<'a> {
    full_graph: LevelGraph<'a>,
    constraints: &'a BalanceConstraints,
    /// The removed vertices.
    isolated_vertices: Vec<u32>,
    /// It is `None` if no vertex was removed.
    reduction: Option<Reduction>,
}

struct Reduction {
    graph: LevelGraph<'static>,
    /// For each vertex of the full graph, its index in `graph`, or 0 if it was removed.
    reduced_ids: Vec<u32>,
}

fn is_removable(graph: &LevelGraph, v: usize) -> bool {
    graph.adjacency.degree(v) == 0 && graph.is_free(v)
}

fn list_kept_vertices(graph: &LevelGraph) -> Vec<u32> {
    parallel::filter_indices(graph.n(), |v| !is_removable(graph, v))
}

impl<'a> PartitionInstance<'a> {
    pub fn new(full_graph: LevelGraph<'a>, constraints: &'a BalanceConstraints) -> Self {
        let is_reducible = constraints.constraint_count == 1
            && !constraints.has_min_weights()
            && full_graph.constraints.previous_parts.is_none();
        let isolated_vertices = if is_reducible {
            parallel::filter_indices(full_graph.n(), |v| is_removable(&full_graph, v))
        } else {
            Vec::new()
        };
        let reduction = (!isolated_vertices.is_empty()).then(|| {
            let kept_vertices = list_kept_vertices(&full_graph);
            let mut reduced_ids = memory::alloc_zeroed(full_graph.n());
            parallel::invert_mapping(&kept_vertices, &mut reduced_ids);
            let graph = full_graph.extract_subgraph(&kept_vertices, |_, u, weight| (reduced_ids[u], weight));
            Reduction { graph, reduced_ids }
        });
        Self { full_graph, constraints, isolated_vertices, reduction }
    }

    /// The graph with all vertices of the input.
    pub fn full_graph(&self) -> &LevelGraph<'a> {
        &self.full_graph
    }

    /// The graph to partition.
    pub fn reduced_graph(&self) -> &LevelGraph<'a> {
        self.reduction.as_ref().map_or(&self.full_graph, |reduction| &reduction.graph)
    }

    /// The number of removed vertices.
    pub fn isolated_vertex_count(&self) -> usize {
        self.isolated_vertices.len()
    }

    /// Selects the entries of the reduced graph's vertices from `values`, which has one for each vertex of the full graph.
    pub fn restrict_values<T: Copy + Send + Sync>(&self, values: Vec<T>) -> Vec<T> {
        if self.reduction.is_none() {
            return values;
        }
        project_values(&values, &list_kept_vertices(&self.full_graph))
    }

    /// Extends a rebalanced partition of the reduced graph to the full graph, and repairs any violation and empty part
    /// as far as possible. Only the caller's `fixed_parts` are observed, and not the paths that connect them.
    pub fn complete_partition(
        &self,
        mut partition: PartitionedGraph,
        fixed_parts: Option<&[u32]>,
    ) -> PartitionedGraph {
        let mut graph = self.full_graph.borrowed();
        graph.constraints.fixed_parts = fixed_parts.map(Into::into);
        if let Some(Reduction { reduced_ids, .. }) = &self.reduction {
            // A removed vertex gets a placeholder label, which is 0 if the reduced graph is empty.
            let get_label = |v: usize| partition.labels().get(reduced_ids[v] as usize).copied().unwrap_or(0);
            let mut labels = parallel::tabulate(graph.n(), get_label);
            let mut part_weights = partition.part_weights().to_vec();
            assign_heaviest_first(
                &graph,
                &mut labels,
                &mut part_weights,
                self.constraints,
                self.isolated_vertices.clone(),
            );
            partition = PartitionedGraph::from_labels_and_weights(labels, part_weights);
        }
        if !self.constraints.are_satisfied_by(partition.part_weights()) {
            rebalance_partition(&graph, &mut partition, self.constraints);
        }
        repair_partition(&graph, &mut partition, self.constraints);
        debug_assert_eq!(
            partition.part_weights(),
            PartitionedGraph::new(&graph, partition.labels().to_vec(), self.constraints.k()).part_weights()
        );
        partition
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{assert_feasible, make_constraints};
    use crate::testing::{build_graph, to_level_graph};

    #[test]
    fn isolated_vertices_fill_the_remaining_capacity() {
        let input = build_graph(9, [(1, 2), (2, 4), (5, 8)]);
        let constraints = make_constraints(&to_level_graph(&input), 3, 0.0);
        let instance = PartitionInstance::new(to_level_graph(&input), &constraints);
        assert_eq!(instance.isolated_vertex_count(), 4);
        assert_eq!(instance.restrict_values((0..9).collect()), [1, 2, 4, 5, 8]);

        let reduced_partition = PartitionedGraph::new(instance.reduced_graph(), vec![0, 0, 0, 1, 1], 3);
        let partition = instance.complete_partition(reduced_partition, None);
        assert_feasible(instance.full_graph(), &partition, &constraints);
        assert_eq!(instance.full_graph().compute_cut(partition.labels()), 0);
    }

    #[test]
    fn minimum_weights_prevent_the_reduction() {
        let input = build_graph(4, [(0, 1)]);
        let mut constraints = make_constraints(&to_level_graph(&input), 2, 0.0);
        constraints.min_part_weights[1] = 1;
        assert_eq!(PartitionInstance::new(to_level_graph(&input), &constraints).reduced_graph().n(), 4);
    }
}
