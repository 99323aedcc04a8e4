//! Tests of every solver through the crate's public interface. The results are checked against definitions that
//! are computed here from the edge list. A debug build also runs the solvers' own assertions and overflow checks.

use std::collections::HashMap;
use std::fmt::Debug;

use partita_core::cluster::{
    CommunityConstraints, CommunityDetector, CommunityObjective, solve_mix_clustering,
};
use partita_core::correlation::bounds::{BoundOptions, compute_lower_bound};
use partita_core::correlation::pivot::{PivotOrder, run_pivot};
use partita_core::correlation::{CorrelationInstance, solve_correlation_clustering};
use partita_core::graph::{Adjacency, Graph, Offsets, Scalar, WeightArray};
use partita_core::measures::{
    Labels, compute_edge_cut, compute_imbalance, compute_modularity, compute_pair_measures,
};
use partita_core::options::{Budget, Preset, SearchOptions};
use partita_core::partition::{PartitionObjective, PartitionOptions, partition_graph};
use partita_core::runtime::random::Seed;
use partita_core::runtime::run;
use partita_core::{Error, Result};
use proptest::prelude::*;

/// Makes a cycle in which each vertex has a chord of `chord_length`, or else a chord to a random vertex with a bias
/// toward low indices. The edge weights span four orders of magnitude if `is_weighted`.
fn make_chorded_cycle(n: u32, chord_length: Option<u32>, is_weighted: bool) -> Graph<'static> {
    let draw_skewed = |v: u32| (Seed::new(1).hash(v as usize) % u64::from(n)).pow(3) / u64::from(n).pow(2);
    let sources: Vec<u32> = (0..n).chain(0..n).collect();
    let chord_ends = (0..n).map(|v| chord_length.map_or(draw_skewed(v) as u32, |length| (v + length) % n));
    let targets: Vec<u32> = (0..n).map(|v| (v + 1) % n).chain(chord_ends).collect();
    let weights = WeightArray::F64((0..2 * n).map(|edge| 1.5_f64.powi((edge % 23) as i32)).collect());
    Graph::from_edges(n as usize, &sources, &targets, is_weighted.then_some(&weights), "sum".parse().ok())
        .unwrap()
}

/// Makes a cycle of cliques that are joined by single edges, and returns it with the clique of each vertex.
fn make_clique_cycle(clique_count: u32, clique_size: u32) -> (Graph<'static>, Vec<u32>) {
    let n = clique_count * clique_size;
    let clique_edges = (0..n).flat_map(|v| (v - v % clique_size..v).map(move |u| (u, v)));
    let bridges = (1..=clique_count).map(|clique| (clique * clique_size - 1, clique * clique_size % n));
    let (sources, targets): (Vec<_>, Vec<_>) = clique_edges.chain(bridges).unzip();
    let graph = Graph::from_edges(n as usize, &sources, &targets, None, None).unwrap();
    (graph, (0..n).map(|v| v / clique_size).collect())
}

/// Lists each edge that is not a loop once.
fn list_edges<'a>(graph: &'a Graph) -> impl Iterator<Item = (usize, usize)> + 'a {
    let list_arcs = move |v: usize| graph.adjacency().neighbors(v).iter().map(move |&u| (u as usize, v));
    (0..graph.n()).flat_map(list_arcs).filter(|(u, v)| u < v)
}

fn count_cut_edges(graph: &Graph, labels: &[u32]) -> usize {
    list_edges(graph).filter(|&(u, v)| labels[u] != labels[v]).count()
}

fn count_label_sizes(labels: &[u32]) -> HashMap<u32, usize> {
    let mut sizes = HashMap::new();
    labels.iter().for_each(|&label| *sizes.entry(label).or_default() += 1);
    sizes
}

/// Counts the cut edges and the non-adjacent pairs within clusters of an unweighted graph.
fn count_disagreements(graph: &Graph, labels: &[u32]) -> usize {
    let joined_pair_count: usize = count_label_sizes(labels).values().map(|size| size * (size - 1) / 2).sum();
    let cut_edge_count = count_cut_edges(graph, labels);
    cut_edge_count + joined_pair_count - (list_edges(graph).count() - cut_edge_count)
}

/// Returns whether the vertices with each label induce a connected subgraph.
fn are_labels_connected(graph: &Graph, labels: &[u32]) -> bool {
    let (mut is_visited, mut component_count) = (vec![false; graph.n()], 0);
    for start in 0..graph.n() {
        component_count += usize::from(!is_visited[start]);
        let mut stack = vec![start];
        while let Some(v) = stack.pop() {
            if labels[v] == labels[start] && !std::mem::replace(&mut is_visited[v], true) {
                stack.extend(graph.adjacency().neighbors(v).iter().map(|&u| u as usize));
            }
        }
    }
    component_count == count_label_sizes(labels).len()
}

fn assert_same_grouping(actual: &[u32], expected: &[u32]) {
    let find_first_members = |labels: &[u32]| {
        Vec::from_iter(labels.iter().map(|label| labels.iter().position(|other| other == label)))
    };
    assert_eq!(find_first_members(actual), find_first_members(expected));
}

/// Asserts that `labels` partition the connected `graph` into `k` parts under all constraints of `options`.
fn assert_feasible(graph: &Graph, k: usize, options: &PartitionOptions, labels: &[u32]) {
    let part_sizes = count_label_sizes(labels);
    assert!(part_sizes.len() == k && part_sizes.keys().all(|&part| (part as usize) < k));
    let imbalance = compute_imbalance(graph, Labels::new(graph, labels).unwrap(), Some(k)).unwrap();
    assert!(imbalance <= options.imbalance.iter().copied().fold(0.0, f64::max) + 1e-12);
    let mut fixed_parts = options.fixed.unwrap_or_default().iter().zip(labels);
    assert!(fixed_parts.all(|(&fixed_part, &label)| fixed_part < 0 || fixed_part as u32 == label));
    assert!(!options.connected || are_labels_connected(graph, labels));
}

/// Asserts that `solve` gives the result of the calling thread in pools of 1, 2 and 7 threads.
fn assert_same_on_any_thread_count<T: Debug + PartialEq + Send>(solve: impl Fn() -> Result<T> + Sync) {
    let expected = solve().unwrap();
    for thread_count in [1, 2, 7] {
        let (actual, _) = run(thread_count, &solve, |_| true).unwrap();
        assert!(actual == expected, "the result differs on {thread_count} threads");
    }
}

fn make_search_options(preset: Preset, seed: u64) -> SearchOptions {
    SearchOptions { preset, budget: None, seed }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_partition_is_feasible_at_the_requested_or_the_advised_imbalance(
        n in 40..1500_u32,
        chord_length in proptest::option::of(2..40_u32),
        is_weighted: bool,
        k in 1..40_usize,
        imbalance in proptest::sample::select(&[0.0, 0.03, 2.0]),
        preset in proptest::sample::select(&[Preset::Fast, Preset::Default]),
        objective in proptest::sample::select(&[PartitionObjective::Cut, PartitionObjective::Volume]),
        connected: bool,
        is_constrained: bool,
        seed: u64,
    ) {
        let mut graph = make_chorded_cycle(n, chord_length, is_weighted);
        let fixed: Vec<_> = (0..n as i32).map(|v| if v % 500 == 0 { v % k as i32 } else { -1 }).collect();
        let initial: Vec<_> = (0..n).map(|v| v * v / n * k as u32 / n).collect();
        let search = make_search_options(preset, seed);
        let mut options =
            PartitionOptions { imbalance: &[imbalance], objective, connected, search, ..Default::default() };
        if is_constrained {
            // The totals of the two constraints are too large for the solver's integers.
            let weights = (0..2 * i64::from(n)).map(|index| (index % 7) << 53).collect();
            graph.set_vertex_weights(&WeightArray::I64(weights), 2).unwrap();
            (options.fixed, options.initial) = (Some(&fixed[..]), Some(&initial[..]));
        }
        match partition_graph(&graph, k, &options) {
            Err(Error::Infeasible { imbalance: Some(advice), attempt, .. }) => {
                prop_assert!((connected || is_constrained) && imbalance < 1.0);
                let options = PartitionOptions { imbalance: &advice, ..options };
                assert_feasible(&graph, k, &options, &attempt);
                assert_feasible(&graph, k, &options, &partition_graph(&graph, k, &options).unwrap().labels);
            }
            result => assert_feasible(&graph, k, &options, &result.unwrap().labels),
        }
    }

    #[test]
    fn communities_are_connected_and_respect_the_size_limit(
        n in 40..600_u32,
        chord_length in proptest::option::of(2..40_u32),
        is_weighted: bool,
        max_size in proptest::option::of(2..30_usize),
        seed: u64,
    ) {
        let graph = make_chorded_cycle(n, chord_length, is_weighted);
        let constraints = CommunityConstraints { max_size, fixed: None };
        let detector = CommunityDetector::new(&graph, CommunityObjective::Modularity, constraints).unwrap();
        let detect = |initial, seed| {
            detector.solve(1.0, initial, None, make_search_options(Preset::Fast, seed), |_| {}).unwrap().labels
        };
        let rate = |labels| compute_modularity(&graph, Labels::new(&graph, labels).unwrap(), 1.0).unwrap();
        let labels = detect(None, seed);
        prop_assert!(are_labels_connected(&graph, &labels));
        prop_assert!(count_label_sizes(&labels).values().all(|&size| size <= max_size.unwrap_or(usize::MAX)));
        prop_assert!(rate(&labels) > 0.1);
        let improved_labels = detect(Some(&labels), !seed);
        prop_assert!(rate(&improved_labels) >= rate(&labels) - 1e-12);
    }

    #[test]
    fn correlation_clustering_is_between_the_lower_bound_and_pivot(
        n in 40..300_u32,
        chord_length in proptest::option::of(2..5_u32),
        seed: u64,
    ) {
        let graph = make_chorded_cycle(n, chord_length, false);
        let search = make_search_options(Preset::Fast, seed);
        let solution = solve_correlation_clustering(&graph, CorrelationInstance::default(), search, |_| {}).unwrap();
        let cost = count_disagreements(&graph, &solution.labels);
        let pivot_labels = run_pivot(&graph, PivotOrder::Seeded { seed, ids: None }).unwrap().labels;
        prop_assert!(cost <= count_disagreements(&graph, &pivot_labels));
        let bound = compute_bound(&graph, seed).unwrap();
        prop_assert!((cost as f64 / 2.0..=cost as f64).contains(&bound), "bound={bound}, cost={cost}");
    }
}

fn compute_bound(graph: &Graph, seed: u64) -> Result<f64> {
    let bound = compute_lower_bound(graph, Default::default(), BoundOptions { seed, ..Default::default() })?;
    Ok(bound.unit.to_cost(bound.packing.total))
}

#[test]
fn partitioning_finds_the_minimum_cut_of_a_clique_cycle() {
    let (graph, _) = make_clique_cycle(24, 8);
    for preset in [Preset::Fast, Preset::Default, Preset::Strong] {
        for (k, connected) in [(2, false), (6, false), (6, true)] {
            let options =
                PartitionOptions { connected, search: make_search_options(preset, 1), ..Default::default() };
            let labels = partition_graph(&graph, k, &options).unwrap().labels;
            assert_feasible(&graph, k, &options, &labels);
            assert_eq!(count_cut_edges(&graph, &labels), k, "{preset:?}, connected={connected}");
        }
    }
}

#[test]
fn initial_labels_and_a_budget_never_raise_the_cut() {
    let graph = make_chorded_cycle(500, None, false);
    let solve = |initial, search| {
        partition_graph(&graph, 5, &PartitionOptions { initial, search, ..Default::default() })
            .unwrap()
            .labels
    };
    let fast_search = make_search_options(Preset::Fast, 1);
    let searched_labels = solve(None, SearchOptions { budget: Some(Budget::Steps(3)), ..fast_search });
    let searched_cut = count_cut_edges(&graph, &searched_labels);
    assert!(searched_cut <= count_cut_edges(&graph, &solve(None, fast_search)));
    assert!(count_cut_edges(&graph, &solve(Some(&searched_labels), fast_search)) <= searched_cut);
}

#[test]
fn clustering_finds_the_cliques_of_a_clique_cycle() {
    let ((graph, cliques), search) = (make_clique_cycle(12, 8), SearchOptions::default());
    for (objective, resolution) in [(CommunityObjective::Modularity, 1.0), (CommunityObjective::Cpm, 0.5)] {
        let detector = CommunityDetector::new(&graph, objective, CommunityConstraints::default()).unwrap();
        assert_same_grouping(
            &detector.solve(resolution, None, None, search, |_| {}).unwrap().labels,
            &cliques,
        );
    }
    let solution =
        solve_correlation_clustering(&graph, CorrelationInstance::default(), search, |_| {}).unwrap();
    assert_same_grouping(&solution.labels, &cliques);
    assert_eq!(compute_bound(&graph, 0).unwrap(), 12.0);
}

#[test]
fn each_mix_candidate_has_both_coverages_of_at_least_one_half() {
    for graph in [make_clique_cycle(12, 8).0, make_chorded_cycle(300, None, true)] {
        let result = solve_mix_clustering(&graph, make_search_options(Preset::Fast, 1), |_| {}).unwrap();
        assert!(!result.pareto_front.is_empty());
        for candidate in result.pareto_front {
            let measures =
                compute_pair_measures(&graph, Labels::new(&graph, &candidate.labels).unwrap()).unwrap();
            assert!(measures.coverage >= 0.5 && measures.mirror_coverage >= 0.5, "{measures:?}");
        }
    }
}

#[test]
fn partitioning_is_independent_of_the_thread_count() {
    for graph in [make_chorded_cycle(60_000, Some(250), false), make_chorded_cycle(60_000, None, true)] {
        assert_same_on_any_thread_count(|| partition_graph(&graph, 20, &PartitionOptions::default()));
    }
}

#[test]
fn clustering_and_bounds_are_independent_of_the_thread_count() {
    let (graph, search) = (make_chorded_cycle(60_000, None, false), make_search_options(Preset::Fast, 1));
    let detector =
        CommunityDetector::new(&graph, CommunityObjective::Modularity, Default::default()).unwrap();
    assert_same_on_any_thread_count(|| detector.solve(1.0, None, None, search, |_| {}));
    assert_same_on_any_thread_count(|| {
        solve_correlation_clustering(&graph, Default::default(), search, |_| {})
    });
    assert_same_on_any_thread_count(|| run_pivot(&graph, PivotOrder::Seeded { seed: 1, ids: None }));
    assert_same_on_any_thread_count(|| compute_bound(&graph, 1));
    assert_same_on_any_thread_count(|| {
        Ok(solve_mix_clustering(&graph, search, |_| {})?.pareto_front.remove(0).labels)
    });
}

/// Run with `cargo test --release -- --ignored`; it needs 9 GB of memory.
#[test]
#[ignore]
fn a_graph_can_have_more_than_two_billion_arcs() {
    let n = 46_342_usize;
    let targets = partita_core::runtime::parallel::tabulate(n * n, |arc| (arc % n) as u32);
    let offsets = Offsets::Wide((0..=n).map(|v| (v * n) as u64).collect());
    let graph = Graph::from_csr(Adjacency { offsets, targets: targets.into() }, None, None).unwrap();
    let parities: Vec<u32> = (0..n as u32).map(|v| v % 2).collect();
    let cut = compute_edge_cut(&graph, Labels::new(&graph, &parities).unwrap()).unwrap();
    assert_eq!((graph.m(), cut), (n * (n + 1) / 2, Scalar::Integer((n * n / 4) as i128)));
    assert_eq!(run_pivot(&graph, PivotOrder::Seeded { seed: 0, ids: None }).unwrap().pivots.len(), 1);
}
