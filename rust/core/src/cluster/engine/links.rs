//! Must-link and cannot-link constraints, and their validation.

use std::collections::VecDeque;

use crate::collections::UnionFind;
use crate::error::bail_invalid;
use crate::graph::Graph;
use crate::runtime::parallel;
use crate::{Error, Result};

/// Hard constraints on pairs of vertices.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkConstraints<'a> {
    /// The pairs that must share a cluster.
    pub must: &'a [[u32; 2]],
    /// The pairs that must not share a cluster.
    pub cannot: &'a [[u32; 2]],
}

impl LinkConstraints<'_> {
    /// Returns whether there are no pairs of either kind.
    pub(crate) fn is_empty(self) -> bool {
        self.must.is_empty() && self.cannot.is_empty()
    }

    /// Returns whether `labels` satisfy the constraints of all pairs.
    pub(crate) fn are_satisfied_by(self, labels: &[u32]) -> bool {
        let is_joined = |&[u, v]: &[u32; 2]| labels[u as usize] == labels[v as usize];
        self.must.iter().all(is_joined) && !self.cannot.iter().any(is_joined)
    }

    /// Returns, for each of `n` vertices, the smallest vertex that must-link pairs connect it to.
    ///
    /// It fails if a pair has a vertex that is not below `n`, or if a cannot-link pair lies within one group.
    pub(crate) fn compute_must_link_groups(self, n: usize) -> Result<Vec<u32>> {
        check_vertex_range("must_link", self.must, n)?;
        check_vertex_range("cannot_link", self.cannot, n)?;
        let groups = UnionFind::compute_roots(n, |sets| {
            parallel::map_ranges(self.must.len(), |range| {
                self.must[range].iter().for_each(|&[u, v]| _ = sets.union(u, v))
            });
        });
        let is_conflict = |index: usize| {
            let [u, v] = self.cannot[index];
            groups[u as usize] == groups[v as usize]
        };
        if let Some(index) = parallel::find_first(self.cannot.len(), is_conflict) {
            let [source, target] = self.cannot[index];
            let path = find_shortest_path(&build_pair_graph(n, self.must), source, target);
            return Err(Error::LinkConflict(path));
        }
        Ok(groups)
    }
}

fn check_vertex_range(name: &str, pairs: &[[u32; 2]], n: usize) -> Result<()> {
    let is_out_of_range = |index: usize| pairs[index].iter().any(|&v| v as usize >= n);
    if let Some(index) = parallel::find_first(pairs.len(), is_out_of_range) {
        // The cast shows a negative index of the caller as it was given.
        let pair = pairs[index].map(|v| v as i32);
        bail_invalid!("{name}[{index}] is {pair:?}, but the graph has {n} vertices");
    }
    Ok(())
}

/// Builds the unweighted graph whose edges are `pairs`. Their vertices must be below `n`.
pub fn build_pair_graph(n: usize, pairs: &[[u32; 2]]) -> Graph<'static> {
    let [sources, targets] = [0, 1].map(|end| parallel::tabulate(pairs.len(), |index| pairs[index][end]));
    Graph::from_edges(n, &sources, &targets, None, None).expect("the vertices of the pairs are below n")
}

/// Finds a shortest path from `source` to `target`, which must be connected, by breadth-first search from
/// `target`.
fn find_shortest_path(graph: &Graph, source: u32, target: u32) -> Vec<u32> {
    let mut successors = vec![None; graph.n()];
    let mut queue = VecDeque::from([target]);
    while let Some(v) = queue.pop_front().filter(|&v| v != source) {
        for &u in graph.adjacency().neighbors(v as usize) {
            if u != target && successors[u as usize].is_none() {
                successors[u as usize] = Some(v);
                queue.push_back(u);
            }
        }
    }
    std::iter::successors(Some(source), |&v| successors[v as usize]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_are_the_components_of_the_must_link_pairs() {
        let links = LinkConstraints { must: &[[4, 2], [2, 1]], cannot: &[[0, 4]] };
        let groups = links.compute_must_link_groups(5).unwrap();
        assert_eq!(groups, [0, 1, 1, 3, 1]);
        assert!(links.are_satisfied_by(&groups));
        assert!(!links.are_satisfied_by(&[0; 5]) && !links.are_satisfied_by(&[0, 1, 2, 3, 4]));
    }

    #[test]
    fn a_conflict_reports_a_shortest_must_link_path() {
        let links = LinkConstraints { must: &[[0, 1], [1, 2], [2, 3], [0, 4], [4, 3]], cannot: &[[0, 3]] };
        assert!(
            matches!(links.compute_must_link_groups(5), Err(Error::LinkConflict(path)) if path == [0, 4, 3])
        );
    }

    #[test]
    fn a_vertex_out_of_range_is_rejected() {
        let error = LinkConstraints { must: &[], cannot: &[[0, 2]] }.compute_must_link_groups(2).unwrap_err();
        assert_eq!(error.to_string(), "cannot_link[0] is [0, 2], but the graph has 2 vertices");
    }
}
