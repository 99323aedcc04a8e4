//! Tests of the contract that every refiner must meet.

use super::annealing::{VolumeAnnealingRegion, compute_part_volumes, find_max_volume};
use super::test_instances::{
    make_constraints, make_context, make_noisy_partition, make_test_graphs, with_two_constraints,
};
use super::*;
use crate::multilevel::NOT_FIXED;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::presets::{IRREGULAR_ANNEALING, MESH_ANNEALING};
use crate::runtime::random::Seed;
use crate::testing::{assert_same_on_any_thread_count, build_graph, make_grid, to_level_graph};

const BAND_REGION: VolumeAnnealingRegion = VolumeAnnealingRegion::Band { round_count: 2, depth: 2 };

fn make_volume_config(region: VolumeAnnealingRegion, sweep_count: usize) -> VolumeAnnealingConfig {
    let preset_config = match region {
        VolumeAnnealingRegion::Band { .. } => MESH_ANNEALING,
        VolumeAnnealingRegion::Global => IRREGULAR_ANNEALING,
    };
    VolumeAnnealingConfig { region, sweep_count, initial_temperature: 0.18, ..preset_config }
}

/// Lists the annealers that run on every level, with `sweep_count` sweeps per round.
fn list_annealers(sweep_count: usize) -> [RefinerConfig; 4] {
    let initial_temperature = 0.18;
    [
        RefinerConfig::BandAnnealing(BandAnnealingConfig {
            round_count: 4,
            depth: 0,
            sweep_count,
            initial_temperature,
        }),
        RefinerConfig::GlobalAnnealing(GlobalAnnealingConfig { sweep_count, initial_temperature }),
        RefinerConfig::VolumeAnnealing(make_volume_config(BAND_REGION, sweep_count)),
        RefinerConfig::VolumeAnnealing(make_volume_config(VolumeAnnealingRegion::Global, sweep_count)),
    ]
}

/// Lists the refiners for the contract tests. Each must move at least one vertex of a noisy partition in the
/// context from `make_coarse_context`, where `is_finest` is false.
fn list_refiners() -> Vec<RefinerConfig> {
    let others = [
        RefinerConfig::CoarseVolumeAnnealing(make_volume_config(BAND_REGION, 2)),
        RefinerConfig::GreedyExample,
    ];
    list_annealers(2).into_iter().chain(others).collect()
}

/// Makes a context in which every refiner is active, including those for the coarse levels only.
fn make_coarse_context<'a>(graph: &LevelGraph, constraints: &'a BalanceConstraints) -> RefinementContext<'a> {
    RefinementContext {
        is_finest: false,
        finest_graph_size: 5 * graph.size(),
        ..make_context(graph, constraints)
    }
}

#[test]
fn every_pair_of_refiners_maintains_the_part_weights_and_the_boundary() {
    let grid = make_grid(24);
    for graph in [to_level_graph(&grid), with_two_constraints(to_level_graph(&grid))] {
        let constraints = make_constraints(&graph, 4);
        // A high temperature moves the boundary beyond the candidates that the previous refiner left.
        let context =
            RefinementContext { temperature_factor: 5.0, ..make_coarse_context(&graph, &constraints) };
        for first in list_refiners() {
            for second in list_refiners() {
                let mut partition = make_noisy_partition(&graph, 4);
                for refiner in [first, second] {
                    run_refiner(&refiner, &graph, &mut partition, &context);
                    let expected = PartitionedGraph::new(&graph, partition.labels().to_vec(), 4);
                    assert_eq!(partition.part_weights(), expected.part_weights(), "{first:?}, {second:?}");
                    assert_eq!(
                        partition.compute_cut(&graph),
                        expected.compute_cut(&graph),
                        "{first:?}, {second:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn every_refiner_keeps_fixed_vertices_and_moves_others() {
    for input in make_test_graphs() {
        let mut graph = to_level_graph(&input);
        let (initial, constraints) = (make_noisy_partition(&graph, 5), make_constraints(&graph, 5));
        let get_fixed_part = |v: usize| if v.is_multiple_of(3) { initial.labels()[v] } else { NOT_FIXED };
        graph.constraints.fixed_parts = Some((0..graph.n()).map(get_fixed_part).collect());
        for refiner in list_refiners() {
            let mut partition = initial.clone();
            run_refiner(&refiner, &graph, &mut partition, &make_coarse_context(&graph, &constraints));
            let has_moved = |&v: &usize| partition.labels()[v] != initial.labels()[v];
            let moved: Vec<_> = (0..graph.n()).filter(has_moved).collect();
            assert!(!moved.is_empty() && moved.iter().all(|&v| graph.is_free(v)), "{refiner:?}");
        }
    }
}

#[test]
fn every_refiner_gives_one_result_on_any_thread_count() {
    // The grid is large enough for every annealer to create several tasks.
    let grid = make_grid(290);
    let graph = to_level_graph(&grid);
    let (initial, constraints) = (make_noisy_partition(&graph, 6), make_constraints(&graph, 6));
    let context = make_coarse_context(&graph, &constraints);
    for refiner in list_refiners() {
        assert_same_on_any_thread_count(|| {
            let mut partition = initial.clone();
            run_refiner(&refiner, &graph, &mut partition, &context);
            partition
        });
    }
}

#[test]
fn every_annealer_lowers_the_cut_and_the_volume_and_ends_nearly_balanced() {
    let grid = make_grid(50);
    let graph = to_level_graph(&grid);
    let (initial, constraints) = (make_noisy_partition(&graph, 5), make_constraints(&graph, 5));
    let compute_max_volume = |partition: &_| find_max_volume(&compute_part_volumes(&graph, partition, None));
    for refiner in list_annealers(10) {
        let mut partition = initial.clone();
        run_refiner(&refiner, &graph, &mut partition, &make_context(&graph, &constraints));
        assert!(2 * partition.compute_cut(&graph) < initial.compute_cut(&graph), "{refiner:?}");
        assert!(2.0 * compute_max_volume(&partition) < compute_max_volume(&initial), "{refiner:?}");
        assert!(constraints.compute_total_violation(partition.part_weights()) <= 5, "{refiner:?}");
    }
}

/// The graph is a perfect matching whose edges are all cut. The two ends of an edge would exchange their
/// parts forever if they always decided simultaneously.
#[test]
fn every_annealer_joins_neighbors_that_decide_in_the_same_subround() {
    const EDGE_COUNT: usize = 1 << 17;
    for stride in [1, 8, EDGE_COUNT] {
        let lower_ends = (0..2 * EDGE_COUNT).filter(|v| (v / stride).is_multiple_of(2));
        let matching = build_graph(2 * EDGE_COUNT, lower_ends.map(|v| (v as u32, (v + stride) as u32)));
        let graph = to_level_graph(&matching);
        let constraints = make_constraints(&graph, 2);
        let get_label = |v: usize| ((Seed::new(0).hash(v & !stride) as usize ^ (v / stride)) % 2) as u32;
        let initial = PartitionedGraph::new(&graph, (0..graph.n()).map(get_label).collect(), 2);
        assert_eq!(initial.compute_cut(&graph) as usize, EDGE_COUNT);
        for refiner in list_annealers(16) {
            let mut partition = initial.clone();
            run_refiner(&refiner, &graph, &mut partition, &make_context(&graph, &constraints));
            let cut_fraction = partition.compute_cut(&graph) as f64 / EDGE_COUNT as f64;
            let max_fraction = if matches!(refiner, RefinerConfig::VolumeAnnealing(_)) { 0.1 } else { 0.01 };
            assert!(cut_fraction < max_fraction, "{refiner:?}, stride {stride}: {cut_fraction}");
        }
    }
}
