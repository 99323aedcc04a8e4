//! Counts and lists bad triangles: triples of vertices in which exactly two pairs have a positive weight.
//!
//! With the center `c` and the ends `u` and `v`, every clustering satisfies `x_cu + x_cv + x_uv ≥ 1`, where
//! `x` indicates a disagreement. In the graph of the positive edges, a bad triangle is a wedge (a path of two
//! edges) that is not part of a triangle, so their number is
//! `Σ_v deg(v) (deg(v) − 1) / 2 − 3 * triangle_count`.
//!
//! The pair of `u` and `v` may have the weight 0, in which case `x_uv` is 1 if they share a cluster. Such a
//! triangle is counted and listed, but it has no capacity and cannot contribute to a packing.

use crate::graph::{Adjacency, Graph, MappedArc, extract_subgraph};
use crate::runtime::parallel::{self, ScratchPool};
use crate::runtime::{check_interrupt, memory};

/// The approximate number of vertices plus arcs in a parallel task. It is small because each arc causes a
/// scan of an adjacency list.
const TASK_SIZE: usize = 1 << 11;
const WORD_BITS: usize = u64::BITS as usize;

/// Returns the subgraph on all vertices with the arcs from `v` to `u` for which `is_kept(v, u, arc)` holds.
fn filter_arcs(
    adjacency: &Adjacency,
    is_kept: impl Fn(usize, usize, usize) -> bool + Sync,
) -> Adjacency<'static> {
    let map_arc = |v, u, arc| MappedArc { target: u as u32, weight: (), is_kept: is_kept(v, u, arc) };
    let (subgraph, _) = extract_subgraph(adjacency, adjacency.n(), |v| v, map_arc);
    subgraph
}

/// Returns the edges of positive weight, without loops.
fn extract_positive_edges(graph: &Graph) -> Adjacency<'static> {
    graph.adjacency().assert_rows_are_disjoint();
    filter_arcs(graph.adjacency(), |v, u, arc| {
        u != v && graph.weights().is_none_or(|weights| weights.get(arc).to_f64() > 0.0)
    })
}

/// Directs each edge toward its endpoint of higher degree, with ties toward the higher index. Each triangle
/// then has exactly one vertex with arcs to both others, and out-degrees are O(√m).
fn orient_by_degree(adjacency: &Adjacency) -> Adjacency<'static> {
    filter_arcs(adjacency, |v, u, _| (adjacency.degree(v), v) < (adjacency.degree(u), u))
}

/// Counts the bad triangles in O(m^1.5) time (Chiba and Nishizeki, 1985).
///
/// ```
/// use partita_core::{correlation::bounds::count_bad_triangles, graph::Graph};
/// let paw = Graph::from_edges(4, &[0, 1, 2, 2], &[1, 2, 0, 3], None, None).unwrap();
/// assert_eq!(count_bad_triangles(&paw), 2);
/// ```
pub fn count_bad_triangles(graph: &Graph) -> u128 {
    let positive = extract_positive_edges(graph);
    let oriented = orient_by_degree(&positive);
    let count_ordered_wedges = |v: usize| (positive.degree(v) as u128).pow(2) - positive.degree(v) as u128;
    let ordered_wedge_count: u128 =
        parallel::map_ranges(positive.n(), |vertices| vertices.map(count_ordered_wedges).sum::<u128>())
            .into_iter()
            .sum();
    // The bit matrix is used if it has at most one word for each edge.
    let is_dense = positive.n().pow(2) <= WORD_BITS * oriented.targets.len();
    let triangle_count = if is_dense {
        count_triangles_by_bit_matrix(&oriented)
    } else {
        count_triangles_by_marking(&oriented)
    };
    ordered_wedge_count / 2 - 3 * triangle_count
}

/// Marks the out-neighbors of each vertex, and counts the marked out-neighbors of those.
fn count_triangles_by_marking(oriented: &Adjacency) -> u128 {
    let scratch_pool = ScratchPool::default();
    let task_counts = parallel::map_items(oriented.split_by_work(TASK_SIZE), |_, vertices| {
        let count_at_vertex = |marks: &mut Vec<u8>, v: usize| {
            let neighbors = oriented.neighbors(v);
            neighbors.iter().for_each(|&u| marks[u as usize] = 1);
            let second_neighbors = neighbors.iter().flat_map(|&u| oriented.neighbors(u as usize));
            let triangle_count: u64 = second_neighbors.map(|&w| u64::from(marks[w as usize])).sum();
            neighbors.iter().for_each(|&u| marks[u as usize] = 0);
            triangle_count
        };
        scratch_pool.with(
            || memory::alloc_zeroed_lazy(oriented.n()),
            |marks| vertices.map(|v| count_at_vertex(marks, v)).sum::<u64>(),
        )
    });
    task_counts.into_iter().map(u128::from).sum()
}

/// Intersects the rows of the two endpoints of each arc in an adjacency matrix with one bit for each entry.
fn count_triangles_by_bit_matrix(oriented: &Adjacency) -> u128 {
    let words_per_row = oriented.n().div_ceil(WORD_BITS).max(1);
    let mut matrix = memory::alloc_zeroed::<u64>(oriented.n() * words_per_row);
    parallel::map_items(matrix.chunks_mut(words_per_row), |v, row| {
        oriented
            .neighbors(v)
            .iter()
            .for_each(|&u| row[u as usize / WORD_BITS] |= 1 << (u as usize % WORD_BITS));
    });
    let task_counts = parallel::map_items(oriented.split_by_work(TASK_SIZE), |_, vertices| {
        let get_row = |v: usize| &matrix[v * words_per_row..][..words_per_row];
        vertices.map(|v| count_common_bits(&matrix, get_row(v), oriented.neighbors(v))).sum::<u64>()
    });
    task_counts.into_iter().map(u128::from).sum()
}

/// Sums the sizes of the intersections of `row` with the rows of `matrix` that have the indices `other_rows`.
#[multiversion::multiversion(targets("x86_64+avx2+popcnt"))]
fn count_common_bits(matrix: &[u64], row: &[u64], other_rows: &[u32]) -> u64 {
    let mut count = 0;
    for &other_row in other_rows {
        for (word, other_word) in row.iter().zip(&matrix[other_row as usize * row.len()..]) {
            count += u64::from((word & other_word).count_ones());
        }
    }
    count
}

/// Lists the bad triangles as `[center, u, v]` with `u < v`, in lexicographic order and in O(Σ_v deg(v)²)
/// time.
pub fn list_bad_triangles(graph: &Graph) -> Vec<[u32; 3]> {
    let positive = extract_positive_edges(graph);
    parallel::concat(&parallel::map_items(positive.split_by_work(TASK_SIZE), |_, centers| {
        let mut triangles = Vec::new();
        for center in centers {
            let neighbors = positive.neighbors(center);
            for (position, &u) in neighbors.iter().enumerate() {
                check_interrupt();
                // Both lists are sorted, so one merge finds the later neighbors that are not adjacent to `u`.
                let mut u_neighbors = positive.neighbors(u as usize).iter().peekable();
                for &v in &neighbors[position + 1..] {
                    while u_neighbors.next_if(|&&w| w < v).is_some() {}
                    if u_neighbors.peek() != Some(&&v) {
                        triangles.push([center as u32, u, v]);
                    }
                }
            }
        }
        triangles
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_irregular_graph, with_random_weights,
    };

    fn list_by_brute_force(graph: &Graph) -> Vec<[u32; 3]> {
        let is_positive = |u: u32, v: u32| {
            let arc = graph.adjacency().find_arc(u as usize, v).filter(|_| u != v);
            arc.is_some_and(|arc| graph.weights().is_none_or(|weights| weights.get(arc).to_f64() > 0.0))
        };
        let n = graph.n() as u32;
        let triples =
            (0..n).flat_map(|center| (0..n).flat_map(move |u| (u + 1..n).map(move |v| [center, u, v])));
        triples
            .filter(|&[center, u, v]| is_positive(center, u) && is_positive(center, v) && !is_positive(u, v))
            .collect()
    }

    #[test]
    fn the_count_and_the_list_equal_brute_force() {
        let (sparse, dense) = (make_irregular_graph(100, 150, 1), make_irregular_graph(70, 1_500, 2));
        let signed = with_random_weights(&dense, -2, 3);
        let with_loops = build_graph(3, [(0, 0), (0, 1), (1, 1), (1, 2)]);
        for graph in [sparse, dense, signed, with_loops, build_graph(0, [])] {
            let expected = list_by_brute_force(&graph);
            assert_eq!(count_bad_triangles(&graph), expected.len() as u128);
            assert_eq!(list_bad_triangles(&graph), expected);
        }
    }

    #[test]
    fn both_counting_methods_agree_with_the_list_on_any_thread_count() {
        let graph = make_irregular_graph(4_000, 20_000, 1);
        let oriented = orient_by_degree(graph.adjacency());
        assert_same_on_any_thread_count(|| {
            assert_eq!(count_triangles_by_marking(&oriented), count_triangles_by_bit_matrix(&oriented));
            let triangles = list_bad_triangles(&graph);
            assert_eq!(count_bad_triangles(&graph), triangles.len() as u128);
            triangles
        });
    }
}
