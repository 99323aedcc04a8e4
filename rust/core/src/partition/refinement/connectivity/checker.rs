//! Finds the vertices that the removal of one vertex disconnects from the rest of its part.
//!
//! One breadth-first search starts at each neighbor of the vertex in its part. The searches share a queue, and
//! two that meet are merged in a union-find structure. A search that runs out of vertices has found a component
//! that depends on the removed vertex. The last active search is the remainder of the part and is not completed,
//! so the cost is usually that of a small neighborhood. An arc budget bounds it in any case.
//!
//! In graphs with skewed degrees, searches reach the neighbors of a high-degree vertex long before they meet each
//! other. [`ConnectivityChecker::index_hubs`] records such a hub for each part. All searches that reach the hub or
//! one of its neighbors are then merged at once.

use crate::multilevel::LevelGraph;
use crate::runtime::{memory, parallel};

/// The arc budget of a call is at least `MIN_ARC_BUDGET + MIN_ARC_BUDGET_PER_NEIGHBOR * degree`.
const MIN_ARC_BUDGET: usize = 400;
/// The budget grows with the degree because each neighbor starts a search.
const MIN_ARC_BUDGET_PER_NEIGHBOR: usize = 40;
/// The index of the search that stands for the hub. It is always a root and is never expanded. It becomes active
/// when another search is merged into it, and stays active.
const HUB_SEARCH: usize = 0;

/// A node of the union-find structure over the searches.
#[derive(Clone, Copy)]
struct SearchNode {
    parent: usize,
    /// At a root, the number of the search's vertices that have not been expanded; otherwise 0. A search is active
    /// while this is positive.
    pending_count: usize,
}

enum SearchOutcome {
    BudgetExceeded,
    /// `remainder` is the root of the search whose vertices stay, or `None` if the vertex has no neighbor in its part.
    Completed {
        remainder: Option<usize>,
    },
}

/// The reusable buffers of [`ConnectivityChecker::find_dependent_vertices`].
pub struct ConnectivityChecker<'a> {
    graph: &'a LevelGraph<'a>,
    /// If false, no search is run and no vertex depends on another.
    is_enabled: bool,
    /// For a visited vertex, 1 plus the index of the search that reached it. All entries are 0 between calls.
    search_marks: Vec<u32>,
    /// The removed vertex, followed by the visited vertices in order. It is also the queue of the searches.
    visited: Vec<u32>,
    searches: Vec<SearchNode>,
    scanned_arc_count: usize,
    /// For a hub and for its neighbors in its part, 1 plus the hub; otherwise 0. It is empty before `index_hubs`.
    hub_marks: Vec<u32>,
    /// The hub that [`HUB_SEARCH`] stands for while it is active.
    active_hub: usize,
}

impl<'a> ConnectivityChecker<'a> {
    pub fn new(graph: &'a LevelGraph<'a>, is_enabled: bool) -> Self {
        Self {
            graph,
            is_enabled,
            search_marks: memory::alloc_zeroed_lazy(if is_enabled { graph.n() } else { 0 }),
            visited: Vec::new(),
            searches: Vec::new(),
            scanned_arc_count: 0,
            hub_marks: Vec::new(),
            active_hub: 0,
        }
    }

    /// Records the vertex of highest degree in each of the `k` parts as its hub. Later moves do not invalidate the
    /// index, because a search compares the current labels of a vertex and its hub.
    pub fn index_hubs(&mut self, labels: &[u32], k: usize) {
        let adjacency = &self.graph.adjacency;
        let mut max_degree_vertices = vec![(0, 0); k];
        for (&part, v) in labels.iter().zip(0..) {
            let best = &mut max_degree_vertices[part as usize];
            *best = (*best).max((adjacency.degree(v as usize), v));
        }
        self.hub_marks = parallel::tabulate(labels.len(), |_| 0);
        for (_, hub) in max_degree_vertices.into_iter().filter(|&(degree, _)| degree > 0) {
            let closed_neighborhood = adjacency.neighbors(hub as usize).iter().chain([&hub]);
            for &u in closed_neighborhood.filter(|&&u| labels[u as usize] == labels[hub as usize]) {
                self.hub_marks[u as usize] = hub + 1;
            }
        }
    }

    /// Returns `v`, followed by the vertices that must leave its part with it so that the rest stays connected.
    /// Returns `None` if one of them is fixed, or if the searches exceed `arc_budget` (see [`MIN_ARC_BUDGET`]).
    pub fn find_dependent_vertices(&mut self, labels: &[u32], v: usize, arc_budget: usize) -> Option<&[u32]> {
        self.visited.clear();
        self.visited.push(v as u32);
        if self.is_enabled {
            let min_budget = MIN_ARC_BUDGET + MIN_ARC_BUDGET_PER_NEIGHBOR * self.graph.adjacency.degree(v);
            match self.run_searches(labels, v, arc_budget.max(min_budget)) {
                SearchOutcome::Completed { remainder } => self.unmark_and_discard(remainder),
                SearchOutcome::BudgetExceeded => {
                    self.unmark_and_discard(None);
                    return None;
                }
            }
        }
        self.visited.iter().all(|&u| self.graph.is_free(u as usize)).then_some(&self.visited)
    }

    /// The number of arcs that the last call of [`Self::find_dependent_vertices`] scanned within its budget.
    pub fn scanned_arc_count(&self) -> usize {
        self.scanned_arc_count
    }

    /// Clears `search_marks`, and removes the vertices of the search `discarded_root` from `visited`.
    fn unmark_and_discard(&mut self, discarded_root: Option<usize>) {
        let mut kept_count = 1;
        for index in 1..self.visited.len() {
            let u = self.visited[index];
            let search = std::mem::take(&mut self.search_marks[u as usize]) as usize - 1;
            if Some(self.find_root(search)) != discarded_root {
                self.visited[kept_count] = u;
                kept_count += 1;
            }
        }
        self.visited.truncate(kept_count);
    }

    /// Searches the part of `removed` without that vertex, until at most one search is active.
    fn run_searches(&mut self, labels: &[u32], removed: usize, arc_budget: usize) -> SearchOutcome {
        let (adjacency, part) = (&self.graph.adjacency, labels[removed]);
        let list_part_neighbors = |u: usize| {
            adjacency.neighbors(u).iter().map(|&w| w as usize).filter(|&w| labels[w] == part && w != removed)
        };
        self.searches.clear();
        self.searches.push(SearchNode { parent: HUB_SEARCH, pending_count: 0 });
        self.scanned_arc_count = adjacency.degree(removed);
        let mut active_count = 0;
        for u in list_part_neighbors(removed) {
            let search = self.searches.len();
            self.searches.push(SearchNode { parent: search, pending_count: 0 });
            active_count += 1;
            active_count -= self.visit_vertex(labels, removed, u, search);
        }
        let mut queue_head = 1;
        while active_count > 1 {
            let u = self.visited[queue_head] as usize;
            let search = self.find_root(self.search_marks[u] as usize - 1);
            queue_head += 1;
            if search == HUB_SEARCH {
                continue;
            }
            for w in list_part_neighbors(u) {
                active_count -= self.visit_vertex(labels, removed, w, search);
                if self.searches[search].parent == HUB_SEARCH {
                    break;
                }
            }
            if self.scanned_arc_count + adjacency.degree(u) > arc_budget {
                return SearchOutcome::BudgetExceeded;
            }
            self.scanned_arc_count += adjacency.degree(u);
            if self.searches[search].parent == search {
                self.searches[search].pending_count -= 1;
                let is_exhausted = self.searches[search].pending_count == 0;
                // The last two searches can merge and run out of vertices in the same step.
                if is_exhausted && active_count == 1 {
                    return SearchOutcome::Completed { remainder: Some(search) };
                }
                active_count -= usize::from(is_exhausted);
            }
        }
        SearchOutcome::Completed { remainder: self.searches.iter().position(|node| node.pending_count > 0) }
    }

    /// Extends the root `search` to `u`, and merges it with any search that it meets there. Returns the decrease
    /// in the number of active searches, which is 0 or 1.
    fn visit_vertex(&mut self, labels: &[u32], removed: usize, u: usize, search: usize) -> usize {
        let met_search = if self.search_marks[u] == 0 {
            self.search_marks[u] = search as u32 + 1;
            self.visited.push(u as u32);
            self.searches[search].pending_count += 1;
            let hub = self.hub_marks.get(u).and_then(|mark| mark.checked_sub(1)).map(|hub| hub as usize);
            let reaches_hub =
                hub.is_some_and(|hub| hub != removed && labels[hub] == labels[u] && self.try_select_hub(hub));
            if reaches_hub { HUB_SEARCH } else { search }
        } else {
            self.find_root(self.search_marks[u] as usize - 1)
        };
        if met_search == search {
            return 0;
        }
        let (root, child, were_both_active) = if met_search == HUB_SEARCH {
            (HUB_SEARCH, search, self.searches[HUB_SEARCH].pending_count > 0)
        } else {
            (search, met_search, true)
        };
        let merged =
            std::mem::replace(&mut self.searches[child], SearchNode { parent: root, pending_count: 0 });
        self.searches[root].pending_count += merged.pending_count;
        usize::from(were_both_active)
    }

    /// Returns whether [`HUB_SEARCH`] stands for `hub`. Moves can bring several hubs into one part, and only the
    /// first that a call reaches is selected.
    fn try_select_hub(&mut self, hub: usize) -> bool {
        if self.searches[HUB_SEARCH].pending_count == 0 {
            self.active_hub = hub;
        }
        self.active_hub == hub
    }

    /// Finds the root of `search`, with path halving.
    fn find_root(&mut self, mut search: usize) -> usize {
        while self.searches[search].parent != search {
            self.searches[search].parent = self.searches[self.searches[search].parent].parent;
            search = self.searches[search].parent;
        }
        search
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::multilevel::NOT_FIXED;
    use crate::testing::{build_graph, make_irregular_graph, make_random_labels, to_level_graph};

    /// Finds the vertices that a depth-first search reaches from `start` within its part, without `excluded`.
    fn find_reachable(
        graph: &LevelGraph,
        labels: &[u32],
        start: u32,
        excluded: Option<u32>,
    ) -> BTreeSet<u32> {
        let (mut reached, mut stack) = (BTreeSet::from([start]), vec![start]);
        while let Some(v) = stack.pop() {
            for &u in graph.adjacency.neighbors(v as usize) {
                if labels[u as usize] == labels[start as usize] && Some(u) != excluded && reached.insert(u) {
                    stack.push(u);
                }
            }
        }
        reached
    }

    #[test]
    fn exactly_one_component_stays_behind() {
        for seed in 0..40 {
            let input = make_irregular_graph(50, 60 + 3 * seed as usize, seed);
            let (graph, labels) = (to_level_graph(&input), make_random_labels(50, 2, seed));
            // The hub index is absent, current, or computed for other labels.
            for indexed_labels in [None, Some(labels.clone()), Some(make_random_labels(50, 2, seed + 100))] {
                let mut checker = ConnectivityChecker::new(&graph, true);
                indexed_labels.inspect(|labels| checker.index_hubs(labels, 2));
                for v in 0..50 {
                    let dependents =
                        checker.find_dependent_vertices(&labels, v as usize, usize::MAX).unwrap();
                    assert_eq!(dependents[0], v);
                    let mut remainder = find_reachable(&graph, &labels, v, None);
                    let has_part_neighbor = remainder.len() > 1;
                    assert!(dependents.iter().all(|u| remainder.remove(u)));
                    assert_eq!(!remainder.is_empty(), has_part_neighbor);
                    if let Some(&start) = remainder.first() {
                        assert_eq!(remainder, find_reachable(&graph, &labels, start, Some(v)));
                    }
                }
            }
        }
    }

    #[test]
    fn an_exceeded_budget_gives_no_result() {
        let cycle = build_graph(1000, (0..1000).map(|v| (v, (v + 1) % 1000)));
        let (graph, labels) = (to_level_graph(&cycle), [0; 1000]);
        let mut checker = ConnectivityChecker::new(&graph, true);
        assert_eq!(checker.find_dependent_vertices(&labels, 0, 0), None);
        assert_eq!(checker.find_dependent_vertices(&labels, 0, graph.size()), Some(&[0][..]));
    }

    #[test]
    fn a_fixed_dependent_vertex_gives_no_result() {
        let path = build_graph(6, (0..5).map(|v| (v, v + 1)));
        let mut graph = to_level_graph(&path);
        graph.constraints.fixed_parts = Some((0..6).map(|v| if v == 0 { 0 } else { NOT_FIXED }).collect());
        let mut checker = ConnectivityChecker::new(&graph, true);
        assert_eq!(checker.find_dependent_vertices(&[0; 6], 1, 0), None);
        assert_eq!(checker.find_dependent_vertices(&[0; 6], 4, 0), Some(&[4, 5][..]));
    }
}
