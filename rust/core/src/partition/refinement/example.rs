//! A minimal refiner, as an example of the interface: one sequential greedy pass over the boundary, in O(n +
//! Σ degree²) time. Unlike a refiner for a real preset, it omits `check_interrupt` and the migration penalty.

use super::context::RefinementContext;
use crate::multilevel::LevelGraph;
use crate::partition::partitioned_graph::PartitionedGraph;

/// Moves each free boundary vertex to the adjacent part that lowers the cut most, among those to which the
/// move does not increase the balance violation.
pub fn refine_greedily(graph: &LevelGraph, partition: &mut PartitionedGraph, context: &RefinementContext) {
    for v in 0..graph.n() {
        if !partition.is_boundary_candidate(v) || !graph.is_free(v) {
            continue;
        }
        let labels = partition.labels();
        let compute_connection = |part: u32| {
            let mut connection = 0;
            graph.for_each_arc(v, |u, weight| connection += i64::from(weight) * i64::from(labels[u] == part));
            connection
        };
        let is_valid_target = |&part: &u32| {
            part != labels[v]
                && context.constraints.compute_move_violation_reduction(graph, partition, v, part) >= 0.0
        };
        let adjacent_parts = graph.adjacency.neighbors(v).iter().map(|&u| labels[u as usize]);
        if let Some(target) =
            adjacent_parts.filter(is_valid_target).max_by_key(|&part| compute_connection(part))
            && compute_connection(target) > compute_connection(labels[v])
        {
            partition.move_vertex(graph, v, target);
        }
    }
}

mod tests {
    use crate::partition::multilevel_partitioner::MultilevelPartitioner;
    use crate::partition::presets::{ByInstanceSize, CutPreset, FAST};
    use crate::partition::refinement::RefinerConfig;
    use crate::partition::refinement::test_instances::make_constraints;
    use crate::runtime::random::Seed;
    use crate::testing::{make_grid, to_level_graph};

    #[test]
    fn a_refiner_in_a_preset_list_lowers_the_cut_of_the_multilevel_partitioner() {
        let grid = make_grid(100);
        let graph = to_level_graph(&grid);
        let constraints = make_constraints(&graph, 8);
        let compute_cut_with = |refiners: &'static [RefinerConfig]| {
            let preset = CutPreset { mesh_refiners: ByInstanceSize::uniform(refiners), ..FAST };
            let config = preset.create_config(&graph, &constraints);
            let partition =
                MultilevelPartitioner::new(&graph, &constraints, &config, false).solve(Seed::new(0));
            assert_eq!(constraints.compute_total_violation(partition.part_weights()), 0);
            partition.compute_cut(&graph)
        };
        assert!(compute_cut_with(&[RefinerConfig::GreedyExample]) < compute_cut_with(&[]));
    }
}
