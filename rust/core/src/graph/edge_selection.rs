//! Lists the arcs of some vertices as the edges of a derived graph, in parallel and in O(arcs read).
//!
//! Halos, part subgraphs and quotient graphs are built from such lists. Only the rows of the given vertices
//! are read, so the cost of extracting one part does not depend on the size of the graph.

use super::adjacency::Adjacency;
use super::weights::{Scalar, WeightArray};
use crate::runtime::parallel;

/// The approximate number of vertices plus arcs that one task reads.
const TASK_SIZE: usize = 1 << 15;

/// Edges of a derived graph, in the order of the arcs that they come from.
#[derive(Default)]
pub(super) struct EdgeSelection {
    pub sources: Vec<u32>,
    pub targets: Vec<u32>,
    /// The arc of the original graph that each edge comes from.
    pub arcs: Vec<usize>,
}

/// Returns the number of vertices of average degree that one task should read.
pub(super) fn get_vertices_per_task(adjacency: &Adjacency) -> usize {
    TASK_SIZE / (1 + adjacency.targets.len() / adjacency.n().max(1)) + 1
}

/// Reads the arcs of `get_vertex(index)` for each `index < vertex_count`. The arc to `neighbor` becomes the
/// edge `map_arc(index, neighbor)`, unless that is `None`.
pub(super) fn select_edges(
    adjacency: &Adjacency,
    vertex_count: usize,
    get_vertex: impl Fn(usize) -> usize + Sync,
    map_arc: impl Fn(usize, u32) -> Option<[u32; 2]> + Sync,
) -> EdgeSelection {
    let tasks = parallel::split_range(vertex_count, get_vertices_per_task(adjacency));
    let chunks = parallel::map_items(tasks, |_, indices| {
        let mut chunk = EdgeSelection::default();
        for index in indices {
            let v = get_vertex(index);
            for (arc, &neighbor) in adjacency.arcs(v).zip(adjacency.neighbors(v)) {
                if let Some([source, target]) = map_arc(index, neighbor) {
                    chunk.sources.push(source);
                    chunk.targets.push(target);
                    chunk.arcs.push(arc);
                }
            }
        }
        chunk
    });
    let mut edges = EdgeSelection::default();
    parallel::extend(&mut edges.sources, chunks.iter().map(|chunk| chunk.sources.iter().copied()));
    parallel::extend(&mut edges.targets, chunks.iter().map(|chunk| chunk.targets.iter().copied()));
    parallel::extend(&mut edges.arcs, chunks.iter().map(|chunk| chunk.arcs.iter().copied()));
    edges
}

/// Returns the entries of `weights` at `arcs`, widened to 64 bits.
pub(super) fn gather_weights(weights: &WeightArray, arcs: &[usize]) -> WeightArray<'static> {
    fn gather<S: Copy + Sync, T: Copy + Send + From<S>>(values: &[S], arcs: &[usize]) -> Vec<T> {
        parallel::tabulate(arcs.len(), |edge| values[arcs[edge]].into())
    }
    match weights {
        WeightArray::I32(values) => WeightArray::I64(gather(values, arcs).into()),
        WeightArray::I64(values) => WeightArray::I64(gather(values, arcs).into()),
        WeightArray::F32(values) => WeightArray::F64(gather(values, arcs).into()),
        WeightArray::F64(values) => WeightArray::F64(gather(values, arcs).into()),
    }
}

/// Returns the row-major table of `get_value(row, column)`: as `i64` if all values are integers that fit,
/// and otherwise as `f64`.
pub(super) fn tabulate_vertex_values(
    row_count: usize,
    column_count: usize,
    get_value: impl Fn(usize, usize) -> Scalar + Sync,
) -> WeightArray<'static> {
    let len = row_count * column_count;
    let get_entry = |index: usize| get_value(index / column_count, index % column_count);
    let get_integer = |index: usize| match get_entry(index) {
        Scalar::Integer(value) => i64::try_from(value).ok(),
        Scalar::Float(_) => None,
    };
    if parallel::find_first(len, |index| get_integer(index).is_none()).is_none() {
        WeightArray::I64(parallel::tabulate(len, |index| get_integer(index).unwrap_or(0)).into())
    } else {
        WeightArray::F64(parallel::tabulate(len, |index| get_entry(index).to_f64()).into())
    }
}

/// Lists the weight of each arc by its endpoints, for comparisons in tests.
#[cfg(test)]
pub(super) fn list_arcs(graph: &super::input::Graph) -> std::collections::BTreeMap<[u32; 2], Scalar> {
    let adjacency = graph.adjacency();
    let get_weight = |arc| graph.weights().map_or(Scalar::Integer(1), |weights| weights.get(arc));
    (0..graph.n())
        .flat_map(|v| adjacency.arcs(v).map(move |arc| ([v as u32, adjacency.targets[arc]], get_weight(arc))))
        .collect()
}
