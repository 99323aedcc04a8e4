//! Extracts a subgraph in parallel, in time linear in the arcs of its vertices.

use super::adjacency::Adjacency;
use super::csr_builder::build_csr;

/// The approximate number of vertices plus arcs that one task reads.
const TASK_SIZE: usize = 1 << 15;

/// The image of an arc in the subgraph.
pub struct MappedArc<W> {
    /// The index of the target in the subgraph. It is ignored unless `is_kept` holds.
    pub target: u32,
    pub weight: W,
    pub is_kept: bool,
}

/// Builds the graph whose vertex `i` is `get_vertex(i)`, for `i < vertex_count`. No vertex may occur twice.
/// Each arc from `v` to `u` becomes `map_arc(v, u, arc)`, and keeps its position relative to the other
/// arcs of `v`. Returns the adjacency lists and the arc weights; `W = ()` stores none.
pub fn extract_subgraph<W: Copy + Default + Send + Sync>(
    adjacency: &Adjacency,
    vertex_count: usize,
    get_vertex: impl Fn(usize) -> usize + Sync,
    map_arc: impl Fn(usize, usize, usize) -> MappedArc<W> + Sync,
) -> (Adjacency<'static>, Vec<W>) {
    let arc_count = adjacency.targets.len();
    let vertices_per_task = TASK_SIZE / (1 + arc_count / adjacency.n().max(1)) + 1;
    let task_count = vertex_count.div_ceil(vertices_per_task);
    let built = build_csr(task_count, vertex_count, arc_count, |task, chunk| {
        let vertices =
            (task * vertices_per_task..vertex_count.min((task + 1) * vertices_per_task)).map(&get_vertex);
        let capacity = vertices.clone().map(|v| adjacency.degree(v)).sum();
        chunk.targets.resize(capacity, 0);
        chunk.weights.resize(capacity, W::default());
        let mut end = 0;
        for v in vertices {
            for (arc, &u) in adjacency.arcs(v).zip(adjacency.neighbors(v)) {
                // Every arc is written, and the next one overwrites a dropped one. This avoids a branch.
                let mapped = map_arc(v, u as usize, arc);
                (chunk.targets[end], chunk.weights[end]) = (mapped.target, mapped.weight);
                end += usize::from(mapped.is_kept);
            }
            chunk.end_row_at(end);
        }
        chunk.targets.truncate(end);
        chunk.weights.truncate(if size_of::<W>() == 0 { 0 } else { end });
    });
    (built.adjacency, built.weights)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph};

    #[test]
    fn the_subgraph_has_exactly_the_kept_arcs() {
        let graph = make_irregular_graph(20_000, 80_000, 1);
        let map_arc = |_, u, arc| MappedArc { target: u as u32 / 2, weight: arc, is_kept: u % 2 == 0 };
        let (degrees, targets, arcs) = assert_same_on_any_thread_count(|| {
            let (subgraph, arcs) =
                extract_subgraph(graph.adjacency(), graph.n() / 2, |index| 2 * index, map_arc);
            (
                (0..subgraph.n()).map(|v| subgraph.degree(v)).collect::<Vec<_>>(),
                subgraph.targets.to_vec(),
                arcs,
            )
        });
        let adjacency = graph.adjacency();
        let list_kept_arcs = |v| adjacency.arcs(v).filter(|&arc| adjacency.targets[arc].is_multiple_of(2));
        let even_vertices = (0..graph.n()).step_by(2);
        assert!(even_vertices.clone().map(|v| list_kept_arcs(v).count()).eq(degrees));
        assert!(even_vertices.flat_map(list_kept_arcs).eq(arcs.iter().copied()));
        assert!(arcs.iter().map(|&arc| adjacency.targets[arc] / 2).eq(targets));
    }
}
