//! Tests of one subproblem, from loading through annealing and rollback to its moves.

use super::*;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::refinement::test_instances::{
    make_constraints, make_noisy_partition, make_test_graphs,
};
use crate::runtime::random::Seed;
use crate::testing::to_level_graph;

/// Loads the whole boundary as one subproblem, calls `process` on it, and returns the resulting partition.
fn process_boundary(
    graph: &LevelGraph,
    mut partition: PartitionedGraph,
    constraints: &BalanceConstraints,
    process: impl FnOnce(&mut LocalSubgraph),
) -> PartitionedGraph {
    let (k, seed, mut positions) = (constraints.k(), Seed::new(0), vec![0; graph.n()]);
    let shape = BandShape {
        depth: 0,
        includes_fixed_vertices: false,
        min_split_size: usize::MAX,
        max_subproblem_size: 1,
    };
    let band = Band::new(graph, &mut partition, k, shape, &mut positions, seed);
    let shares = shares::compute_subproblem_shares(graph, &partition, constraints, &band, seed);
    let labels = partition.labels();
    let source =
        SubgraphSource { graph, labels, k, band: &band, noise_weight_limit: 9.0, migration_penalty: 0.0 };
    let mut subgraph = LocalSubgraph::new(false);
    subgraph.load(&source, 0, &shares[0]);
    process(&mut subgraph);
    let batch = subgraph.collect_moves(&source, 0);
    partition.apply_moves(graph, &[batch]);
    partition.debug_validate(graph);
    partition
}

/// Returns the cut of the subgraph, counting each edge to a terminal and each edge between members once.
fn compute_local_cut(subgraph: &LocalSubgraph) -> i64 {
    let mut cut = 0;
    for v in 0..subgraph.member_count {
        let arcs = subgraph.get_arcs(v).iter().filter(|arc| arc.head as usize > v);
        let cut_arcs =
            arcs.filter(|arc| subgraph.vertices[arc.head as usize].part != subgraph.vertices[v].part);
        cut += cut_arcs.map(|arc| arc.weight as i64).sum::<i64>();
    }
    cut
}

#[test]
fn tracked_connections_and_the_local_cut_equal_recomputed_ones() {
    for input in make_test_graphs() {
        let graph = to_level_graph(&input);
        let (initial, constraints) = (make_noisy_partition(&graph, 5), make_constraints(&graph, 5));
        let mut local_cut = 0;
        let partition = process_boundary(&graph, initial.clone(), &constraints, |subgraph| {
            assert_eq!(compute_local_cut(subgraph), initial.compute_cut(&graph));
            subgraph.anneal(5, 0.5, 0.1, Seed::new(0));
            for (v, member) in subgraph.vertices[..subgraph.member_count].iter().enumerate() {
                let compute_connection = |part| -> f32 {
                    let arcs = subgraph.get_arcs(v).iter();
                    arcs.filter(|arc| subgraph.vertices[arc.head as usize].part == part)
                        .map(|arc| arc.weight)
                        .sum()
                };
                assert_eq!(member.own_connection, compute_connection(member.part));
                assert!(
                    member.target == member.part
                        || member.target_connection == compute_connection(member.target)
                );
            }
            local_cut = compute_local_cut(subgraph);
        });
        assert_eq!(partition.compute_cut(&graph), local_cut);
        assert!(local_cut < initial.compute_cut(&graph));
    }
}

#[test]
fn rollback_keeps_the_improving_component_and_reverts_the_worsening_one() {
    // On a path, vertex 1 starts in the wrong part, and vertex 6 has a heavy edge to its own part.
    let path = crate::testing::build_graph(10, (0..9).map(|v| (v, v + 1)));
    let mut graph = to_level_graph(&path);
    let get_arc_weight = |v: u32, u: u32| if v + u == 13 { 5 } else { 1 };
    let list_arc_weights =
        |v: u32| path.adjacency().neighbors(v as usize).iter().map(move |&u| get_arc_weight(v, u));
    graph.edge_weights = Some((0..10).flat_map(list_arc_weights).collect());
    let initial = PartitionedGraph::new(&graph, vec![0, 1, 0, 0, 0, 0, 1, 1, 1, 1], 2);
    let partition = process_boundary(&graph, initial, &make_constraints(&graph, 2), |subgraph| {
        // The members are the vertices 0, 1, 2, 5 and 6.
        subgraph.vertices[1].part ^= 1;
        subgraph.vertices[4].part ^= 1;
        subgraph.penalty_unit = 0.0;
        subgraph.revert_negative_gain_components();
    });
    assert_eq!(partition.labels(), [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]);
}
