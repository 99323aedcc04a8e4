//! The halo and the subgraph of one part of a partition.
//!
//! The halo of a part is the set of vertices outside it that have a neighbor in it. Both functions read only
//! the rows of the members, and take O(a log a) time for their `a` arcs.
//!
//! In both, `labels` has the part of each vertex, and `members` lists all vertices of one part in increasing
//! order.

use super::edge_selection::{gather_weights, get_vertices_per_task, select_edges, tabulate_vertex_values};
use super::input::Graph;
use super::weights::WeightArray;
use crate::Result;
use crate::runtime::parallel;

/// Returns the halo of the part `members`, in increasing order.
///
/// ```
/// use partita_core::graph::{Graph, halo::find_halo};
/// let path = Graph::from_edges(4, &[0, 1, 2], &[1, 2, 3], None, None).unwrap();
/// assert_eq!(find_halo(&path, &[0, 0, 1, 1], &[0, 1]), [2]);
/// ```
pub fn find_halo(graph: &Graph, labels: &[u32], members: &[u32]) -> Vec<u32> {
    let adjacency = graph.adjacency();
    let chunks = parallel::map_items(members.chunks(get_vertices_per_task(adjacency)), |_, vertices| {
        let mut outer_neighbors = Vec::new();
        for &v in vertices {
            let is_outside = |&&u: &&u32| labels[u as usize] != labels[v as usize];
            outer_neighbors.extend(adjacency.neighbors(v as usize).iter().filter(is_outside));
        }
        outer_neighbors
    });
    let mut halo: Vec<u32> = parallel::concat(&chunks);
    parallel::sort(&mut halo);
    halo.dedup();
    halo
}

/// Returns the subgraph that the part `members` induces, with its loops, weights and vertex sizes.
///
/// Vertex `i` of the subgraph is `members[i]`. With `include_halo`, the vertices of [`find_halo`] follow, and
/// have only their edges to the members.
pub fn extract_part_subgraph(
    graph: &Graph,
    labels: &[u32],
    members: &[u32],
    include_halo: bool,
) -> Result<Graph<'static>> {
    let halo = if include_halo { find_halo(graph, labels, members) } else { Vec::new() };
    // Each edge is listed once: an inner edge from its lower endpoint, and a halo edge from the member.
    let map_arc = |index: usize, u: u32| {
        let v = members[index];
        let target = if labels[u as usize] == labels[v as usize] {
            // The members increase strictly, so `u` is at most `u - v` entries after `v`.
            let max_distance = u.checked_sub(v)? as usize;
            let candidates = &members[index..members.len().min(index + max_distance)];
            index + candidates.partition_point(|&member| member < u)
        } else {
            members.len() + halo.binary_search(&u).ok()?
        };
        Some([index as u32, target as u32])
    };
    let edges = select_edges(graph.adjacency(), members.len(), |index| members[index] as usize, map_arc);
    let weights = graph.weights().map(|weights| gather_weights(weights, &edges.arcs));
    let vertices = [members, &halo].concat();
    let endpoints = [edges.sources.into(), edges.targets.into()];
    let mut subgraph = Graph::from_edge_arrays(vertices.len(), endpoints, weights, None)?;

    let gather_rows = |columns: &[WeightArray]| {
        tabulate_vertex_values(vertices.len(), columns.len(), |index, column| {
            columns[column].get(vertices[index] as usize)
        })
    };
    if let Some(weights) = &graph.attributes().vertex_weights {
        subgraph.set_vertex_weights(&gather_rows(weights.columns()), weights.columns().len())?;
    }
    if let Some(sizes) = &graph.attributes().vertex_sizes {
        subgraph.set_vertex_sizes(&gather_rows(sizes.columns()))?;
    }
    Ok(subgraph)
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;
    use crate::graph::Scalar;
    use crate::graph::edge_selection::list_arcs;
    use crate::testing::{
        assert_same_on_any_thread_count, make_irregular_graph, make_random_labels, with_random_weights,
    };

    fn list_members(labels: &[u32], part: u32) -> Vec<u32> {
        (0..labels.len() as u32).filter(|&v| labels[v as usize] == part).collect()
    }

    #[test]
    fn halo_and_subgraph_equal_their_definitions_on_any_thread_count() {
        let unweighted = make_irregular_graph(20_000, 40_000, 1);
        let graph = with_random_weights(&unweighted, 0, 9);
        let labels = make_random_labels(graph.n(), 2, 2);
        let (members, arcs) = (list_members(&labels, 1), list_arcs(&graph));
        let is_member = |v: u32| labels[v as usize] == 1;
        let expected_halo: BTreeSet<u32> =
            arcs.keys().filter(|&&[v, u]| is_member(v) && !is_member(u)).map(|&[_, u]| u).collect();
        let halo = assert_same_on_any_thread_count(|| find_halo(&graph, &labels, &members));
        assert!(halo.iter().eq(&expected_halo));

        for (include_halo, vertices) in [(false, members.clone()), (true, [&members[..], &halo].concat())] {
            let local_ids: BTreeMap<u32, u32> = vertices.iter().copied().zip(0..).collect();
            let expected_arcs: BTreeMap<_, _> = arcs
                .iter()
                .filter(|&(&[v, u], _)| is_member(v) || is_member(u))
                .filter_map(|([v, u], &weight)| Some(([*local_ids.get(v)?, *local_ids.get(u)?], weight)))
                .collect();
            let (vertex_count, subgraph_arcs) = assert_same_on_any_thread_count(|| {
                let subgraph = extract_part_subgraph(&graph, &labels, &members, include_halo).unwrap();
                (subgraph.n(), list_arcs(&subgraph))
            });
            assert_eq!(vertex_count, vertices.len());
            assert!(subgraph_arcs == expected_arcs);
        }
    }

    #[test]
    fn subgraph_keeps_member_loops_and_vertex_values() {
        let mut graph = Graph::from_edges(3, &[0, 1, 1, 2], &[0, 0, 2, 2], None, None).unwrap();
        graph.set_vertex_weights(&WeightArray::I64(vec![1, 2, 3, 4, i64::MAX, 6].into()), 2).unwrap();
        graph.set_vertex_sizes(&WeightArray::F64(vec![0.5, 1.5, 2.5].into())).unwrap();
        let subgraph = extract_part_subgraph(&graph, &[0, 1, 1], &[1, 2], true).unwrap();
        assert!(list_arcs(&subgraph).into_keys().eq([[0, 1], [0, 2], [1, 0], [1, 1], [2, 0]]));
        let list_values = |column: &WeightArray| [0, 1, 2].map(|v| column.get(v));
        assert_eq!(list_values(&subgraph.vertex_weights()[0]), [3, i64::MAX.into(), 1].map(Scalar::Integer));
        assert_eq!(list_values(&subgraph.vertex_weights()[1]), [4, 6, 2].map(Scalar::Integer));
        let sizes = subgraph.attributes().vertex_sizes.as_ref().unwrap();
        assert_eq!(list_values(&sizes.columns()[0]), [1.5, 2.5, 0.5].map(Scalar::Float));
    }
}
