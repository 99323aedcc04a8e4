//! Graph generators and assertions that the unit tests share.

use std::fmt::Debug;

use crate::graph::{Graph, WeightArray};
use crate::multilevel::LevelGraph;
use crate::runtime::random::Seed;
use crate::runtime::run;

/// Runs `compute` on 1, 2 and 7 threads, asserts that the results are equal, and returns the first.
pub fn assert_same_on_any_thread_count<T: Debug + PartialEq + Send>(compute: impl Fn() -> T + Sync) -> T {
    let run_on = |thread_count| run(thread_count, || Ok(compute()), |_| true).unwrap().0;
    let expected = run_on(1);
    for thread_count in [2, 7] {
        assert!(run_on(thread_count) == expected, "the result differs on {thread_count} threads");
    }
    expected
}

/// Builds an unweighted graph from a list of edges.
pub fn build_graph(n: usize, edges: impl IntoIterator<Item = (u32, u32)>) -> Graph<'static> {
    let (sources, targets): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
    Graph::from_edges(n, &sources, &targets, None, None).unwrap()
}

/// Makes a square grid whose vertices are numbered row by row.
pub fn make_grid(side: u32) -> Graph<'static> {
    let horizontal = (0..side * side).filter(|v| v % side + 1 < side).map(|v| (v, v + 1));
    build_graph((side * side) as usize, horizontal.chain((0..side * (side - 1)).map(|v| (v, v + side))))
}

/// Makes a loop-free random graph with skewed degrees and at most `edge_count` edges.
pub fn make_irregular_graph(n: usize, edge_count: usize, seed: u64) -> Graph<'static> {
    let mut rng = Seed::new(seed).to_rng();
    let draw_edge = |_| {
        let bound = 1 + rng.next_below(n);
        (rng.next_below(bound) as u32, rng.next_below(n) as u32)
    };
    build_graph(n, (0..edge_count).map(draw_edge).filter(|(u, v)| u != v))
}

/// Returns `graph` with pseudo-random integer edge weights from `min_weight` to `max_weight`.
pub fn with_random_weights(graph: &Graph, min_weight: i64, max_weight: i64) -> Graph<'static> {
    let (adjacency, mut rng) = (graph.adjacency(), Seed::new(0).to_rng());
    let list_edges =
        |v: u32| adjacency.neighbors(v as usize).iter().filter(move |&&u| u <= v).map(move |&u| (u, v));
    let (sources, targets): (Vec<_>, Vec<_>) = (0..graph.n() as u32).flat_map(list_edges).unzip();
    let draw_weight = |_| min_weight + rng.next_below((max_weight - min_weight + 1) as usize) as i64;
    let weights = WeightArray::I64(sources.iter().map(draw_weight).collect());
    Graph::from_edges(graph.n(), &sources, &targets, Some(&weights), None).unwrap()
}

/// Converts a loop-free graph with small positive integer edge weights to a level with unit vertex weights.
pub fn to_level_graph<'a>(graph: &'a Graph) -> LevelGraph<'a> {
    let convert =
        |weights: &WeightArray| (0..weights.len()).map(|arc| weights.get(arc).to_f64() as u32).collect();
    LevelGraph {
        adjacency: graph.adjacency().borrowed(),
        edge_weights: graph.weights().map(convert),
        vertex_weights: None,
        total_vertex_weight: graph.n() as i64,
        constraints: Default::default(),
    }
}

/// Draws `n` labels below `label_count`.
pub fn make_random_labels(n: usize, label_count: usize, seed: u64) -> Vec<u32> {
    let mut rng = Seed::new(seed).to_rng();
    (0..n).map(|_| rng.next_below(label_count) as u32).collect()
}
