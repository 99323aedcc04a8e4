//! Separation of the cycle inequalities `x_uv + Σ_{p ∈ path} x_p ≥ 1`, for a repelling edge between `u` and
//! `v` and a path of attracting edges between them (after Lange, Karrenbauer and Andres, 2018).
//!
//! For each repelling edge, a bidirectional Dijkstra search looks for a path whose values sum to less than
//! `1 − x_uv − min_violation`. Each search reads a limited number of arcs, so for a fixed effort all searches
//! together read O(m) arcs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::successors;

use rustc_hash::FxHashMap;

use super::query::SeparationQuery;
use crate::correlation::bounds::jagged_array::JaggedArray;
use crate::correlation::bounds::pair_index::PairIndex;
use crate::graph::find_components_by_row;
use crate::runtime::{check_interrupt, parallel};

/// A search may read `effort * max(MIN_ARC_BUDGET, arc_count / search_count)` arcs.
const MIN_ARC_BUDGET: usize = 128;
/// The length of an edge is its value plus `HOP_LENGTH / sqrt(effort)`, which favors paths with few edges
/// where the values are 0.
const HOP_LENGTH: f32 = 0.01;
const SEARCHES_PER_TASK: usize = 128;

/// A repelling edge that may lie on a violated cycle.
#[derive(Clone, Copy)]
struct RepellingEdge {
    ends: [u32; 2],
    /// The values of the path must sum to less than this limit.
    value_limit: f32,
}

/// Returns at most one cycle for each repelling edge, as the path between the ends of that edge. Unlisted
/// pairs are not searched, even if they repel. `find_path` states when a cycle may not be violated.
pub fn separate_cycles(pair_index: &PairIndex, query: SeparationQuery) -> Vec<JaggedArray> {
    let edges = find_repelling_edges(pair_index, query);
    let arc_budget =
        MIN_ARC_BUDGET.max(pair_index.arc_to_pair.len() / edges.len().max(1)).saturating_mul(query.effort);
    parallel::map_items(edges.chunks(SEARCHES_PER_TASK), |_, edges| {
        let (mut cycles, mut search) = (JaggedArray::default(), BidirectionalSearch::default());
        for &edge in edges {
            check_interrupt();
            if let Some(path) = search.find_path(pair_index, query, edge, arc_budget) {
                cycles.push(path);
            }
        }
        cycles
    })
}

/// Lists the repelling edges that have a value below `1 − min_violation` and whose ends are connected by
/// attracting edges of such values. No other edge lies on a violated cycle.
fn find_repelling_edges(pair_index: &PairIndex, query: SeparationQuery) -> Vec<RepellingEdge> {
    let (values, cycle_value_limit) = (query.values, 1.0 - query.min_violation);
    let adjacency = &pair_index.instance.adjacency;
    let components = find_components_by_row(adjacency, |v, set| {
        for (u, pair) in pair_index.attracting_neighbors(v).filter(|&(u, _)| (u as usize) < v) {
            set.union_if(values[pair as usize] < cycle_value_limit, u);
        }
    });
    parallel::concat(&parallel::map_items(adjacency.split_into_tasks(), |_, vertices| {
        let mut edges = Vec::new();
        for v in vertices {
            for ((u, weight), arc) in pair_index.instance.weighted_neighbors(v).zip(adjacency.arcs(v)) {
                let value_limit = cycle_value_limit - values[pair_index.arc_to_pair[arc] as usize];
                if weight < 0
                    && (u as usize) < v
                    && value_limit > 0.0
                    && components[u as usize] == components[v]
                {
                    edges.push(RepellingEdge { ends: [u, v as u32], value_limit });
                }
            }
        }
        edges
    }))
}

/// The shortest known path from one end of the repelling edge to a vertex.
#[derive(Clone, Copy)]
struct PathLabel {
    length: f32,
    /// The sum of the values, which is the length without the hop lengths.
    value_sum: f32,
    /// The previous vertex of the path. The start vertex is its own parent.
    parent: u32,
}

/// The shortest known path between the two ends.
#[derive(Clone, Copy)]
struct Connection {
    length: f32,
    /// The adjacent vertices at which the two sides meet, indexed by side.
    meeting_vertices: [u32; 2],
}

/// The reusable buffers of a search. Side `i` starts from `ends[i]`.
#[derive(Default)]
struct BidirectionalSearch {
    labels: [FxHashMap<u32, PathLabel>; 2],
    /// Min-heaps of vertices, keyed by the bits of their length: non-negative floats are ordered like their
    /// bits.
    queues: [BinaryHeap<Reverse<(u32, u32)>>; 2],
    path: Vec<u32>,
}

impl BidirectionalSearch {
    /// Returns a path of attracting edges between the ends of `edge` whose values sum to less than its limit,
    /// if one is found within `arc_budget` arcs.
    ///
    /// The limit is checked when the two sides meet. If a meeting vertex later gets a label with a smaller
    /// `length` but a larger `value_sum`, the returned path can exceed the limit. Its inequality is still
    /// valid.
    fn find_path(
        &mut self,
        pair_index: &PairIndex,
        query: SeparationQuery,
        edge: RepellingEdge,
        mut arc_budget: usize,
    ) -> Option<&[u32]> {
        let (RepellingEdge { ends, value_limit }, instance) = (edge, &pair_index.instance);
        for (side, end) in ends.into_iter().enumerate() {
            self.labels[side].clear();
            self.queues[side].clear();
            self.labels[side].insert(end, PathLabel { length: 0.0, value_sum: 0.0, parent: end });
            self.queues[side].push(Reverse((0, end)));
        }
        // The side with less work advances. Starting from the degrees delays expanding a high-degree end.
        let mut side_work = ends.map(|end| instance.adjacency.degree(end as usize));
        let mut best: Option<Connection> = None;
        let hop_length = HOP_LENGTH / (query.effort as f32).sqrt();
        while let [Some(&Reverse((forward_bits, _))), Some(&Reverse((backward_bits, _)))] =
            self.queues.each_ref().map(BinaryHeap::peek)
        {
            let min_new_length = f32::from_bits(forward_bits) + f32::from_bits(backward_bits) + hop_length;
            if arc_budget == 0 || best.is_some_and(|best| min_new_length >= best.length) {
                break;
            }
            let side = usize::from(side_work[1] < side_work[0]);
            let Reverse((length_bits, v)) = self.queues[side].pop()?;
            let v_label = self.labels[side][&v];
            let is_stale = length_bits != v_label.length.to_bits();
            if is_stale {
                continue;
            }
            // If the degree exceeds the budget, a random window of the arcs is read, so that calls with
            // different seeds cover all of them.
            let degree = instance.adjacency.degree(v as usize);
            let window_offset = if degree > arc_budget {
                query.seed.hash((ends[0] ^ ends[1] ^ v) as usize) as usize % (degree - arc_budget + 1)
            } else {
                0
            };
            let first_arc = instance.adjacency.arcs(v as usize).start + window_offset;
            for arc in
                (first_arc..first_arc + degree.min(arc_budget)).filter(|&arc| instance.weights[arc] > 0)
            {
                let (u, value) =
                    (instance.adjacency.targets[arc], query.values[pair_index.arc_to_pair[arc] as usize]);
                let label = PathLabel {
                    length: v_label.length + value + hop_length,
                    value_sum: v_label.value_sum + value,
                    parent: v,
                };
                if label.value_sum >= value_limit {
                    continue;
                }
                if let Some(opposite) = self.labels[1 - side].get(&u) {
                    let length = label.length + opposite.length;
                    if label.value_sum + opposite.value_sum < value_limit
                        && best.is_none_or(|best| length < best.length)
                    {
                        best = Some(Connection {
                            length,
                            meeting_vertices: if side == 0 { [v, u] } else { [u, v] },
                        });
                    }
                } else if self.labels[side].get(&u).is_none_or(|old| label.length < old.length) {
                    self.labels[side].insert(u, label);
                    self.queues[side].push(Reverse((label.length.to_bits(), u)));
                }
            }
            side_work[side] += degree;
            arc_budget = arc_budget.saturating_sub(degree);
        }
        Some(self.trace_path(best?))
    }

    /// Follows the parents from both meeting vertices, and returns the path from side 0 to side 1. It is
    /// simple, because no vertex has a label on both sides.
    fn trace_path(&mut self, connection: Connection) -> &[u32] {
        self.path.clear();
        for (labels, meeting_vertex) in self.labels.iter().zip(connection.meeting_vertices) {
            // Before side 1 is appended, this turns side 0 so that it ends at its meeting vertex.
            self.path.reverse();
            let get_parent = |v: &u32| Some(labels[v].parent).filter(|parent| parent != v);
            self.path.extend(successors(Some(meeting_vertex), get_parent));
        }
        &self.path
    }
}
