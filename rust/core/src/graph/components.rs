//! Connected components over a subset of the edges, by concurrent union-find, in nearly O(n + m) time.

use super::adjacency::Adjacency;
use crate::collections::{RowSet, UnionFind};
use crate::runtime::parallel;

/// Returns the smallest vertex of each vertex's component, in the graph of the edges for which
/// `is_included(v, u, arc)` holds. Only the arc with `u < v` decides on an edge.
pub fn find_components(
    adjacency: &Adjacency,
    is_included: impl Fn(usize, usize, usize) -> bool + Sync,
) -> Vec<u32> {
    find_components_by_row(adjacency, |v, set| {
        for (arc, &u) in adjacency.arcs(v).zip(adjacency.neighbors(v)) {
            set.union_if((u < v as u32) & is_included(v, u as usize, arc), u);
        }
    })
}

/// [`find_components`] for a caller with a loop of its own: `merge_row(v, set)` merges the set of `v` with
/// those of any other vertices.
pub fn find_components_by_row(
    adjacency: &Adjacency,
    merge_row: impl Fn(usize, &mut RowSet) + Sync,
) -> Vec<u32> {
    UnionFind::compute_roots(adjacency.n(), |sets| {
        parallel::map_items(adjacency.split_into_tasks(), |_, vertices| {
            vertices.for_each(|v| merge_row(v, &mut RowSet::new(sets, v as u32)))
        });
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, make_grid};

    #[test]
    fn the_columns_of_a_grid_are_the_components_of_its_vertical_edges() {
        let (side, graph) = (200, make_grid(200));
        let roots =
            assert_same_on_any_thread_count(|| find_components(graph.adjacency(), |v, u, _| v == u + side));
        assert!(roots.iter().enumerate().all(|(v, &root)| root as usize == v % side));
    }
}
