//! Graphs, constraints and partitions for the unit tests of the refiners and partitioners.

use std::borrow::Cow;

use super::context::RefinementContext;
use crate::graph::Graph;
use crate::multilevel::{ConstraintWeights, LevelGraph};
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::constraints::fixtures;
use crate::partition::graph_class::classify_graph;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::runtime::random::Seed;
use crate::testing::{make_grid, make_irregular_graph, make_random_labels, with_random_weights};

/// Makes a mesh and an irregular graph with edge weights.
pub fn make_test_graphs() -> [Graph<'static>; 2] {
    [make_grid(50), with_random_weights(&make_irregular_graph(1500, 6000, 0), 1, 9)]
}

/// Gives `graph`, which must have unit vertex weights, a second balance constraint with weights from 0 to 2.
pub fn with_two_constraints(mut graph: LevelGraph) -> LevelGraph {
    let values = (0..graph.n() as i64).flat_map(|v| [1, v % 3]).collect();
    graph.constraints.weights = Some(Cow::Owned(ConstraintWeights::new(values, 2, None)));
    graph
}

/// Makes the constraints for `k` equal parts with an imbalance of 3%.
pub fn make_constraints(graph: &LevelGraph, k: usize) -> BalanceConstraints {
    fixtures::make_constraints(graph, k, 0.03)
}

/// Makes the context for refining `graph` as the finest level.
pub fn make_context<'a>(graph: &LevelGraph, constraints: &'a BalanceConstraints) -> RefinementContext<'a> {
    RefinementContext {
        constraints,
        seed: Seed::new(1),
        is_finest: true,
        finest_graph_size: graph.size(),
        graph_class: classify_graph(graph),
        temperature_factor: 1.0,
        vertex_sizes: None,
    }
}

/// Splits the vertices into `k` ranges, and then assigns every seventh vertex to a random part.
pub fn make_noisy_partition(graph: &LevelGraph, k: usize) -> PartitionedGraph {
    let random_labels = make_random_labels(graph.n(), k, 0);
    let get_label =
        |v: usize| if v.is_multiple_of(7) { random_labels[v] } else { (v * k / graph.n()) as u32 };
    PartitionedGraph::new(graph, (0..graph.n()).map(get_label).collect(), k)
}
