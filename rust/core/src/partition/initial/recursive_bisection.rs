//! K-way partitioning by recursive bisection, with O(log k) bisections on each vertex.
//!
//! The two sides of a bisection are split in parallel. Unless vertices are fixed, each side receives a contiguous
//! range of parts, so parts with close indices are close in the graph. Refinement relies on that when it groups
//! parts into tasks.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::bisection::{InitialPartitioningConfig, bisect_graph};
use super::bounds::BisectionBounds;
use crate::multilevel::{LevelGraph, NOT_FIXED};
use crate::partition::constraints::balance::BalanceConstraints;
use crate::runtime::random::Seed;
use crate::runtime::{memory, parallel};

/// The stream of a subproblem's own bisection. The subproblems of its sides use the streams 0 and 1.
const BISECTION_STREAM: usize = 2;
/// With fixed vertices, each side receives at least `part_count / MIN_SIDE_DIVISOR` parts, which keeps the depth
/// of the recursion logarithmic.
const MIN_SIDE_DIVISOR: usize = 4;

/// Returns the part of each vertex. Fixed vertices are in their parts, but the part weights may violate
/// `constraints` slightly and a part may be empty.
pub fn partition_by_recursive_bisection(
    graph: &LevelGraph,
    constraints: &BalanceConstraints,
    config: InitialPartitioningConfig,
    seed: Seed,
) -> Vec<u32> {
    let mut labels = memory::alloc_zeroed(graph.n());
    let vertex_ids = Vec::from_iter(0..graph.n() as u32);
    let parts = Vec::from_iter(0..constraints.k() as u32);
    let bisector = RecursiveBisector { constraints, labels: memory::as_atomic_slice(&mut labels) };
    bisector.split_graph(graph, &vertex_ids, parts, config, seed);
    debug_assert!((0..graph.n()).all(|v| graph.is_free(v) || labels[v] == graph.fixed_part(v)));
    labels
}

/// The data that all subproblems share.
struct RecursiveBisector<'a> {
    constraints: &'a BalanceConstraints,
    /// The output. Concurrent subproblems write to disjoint entries.
    labels: &'a [AtomicU32],
}

impl RecursiveBisector<'_> {
    /// Partitions `graph` into `parts`. `vertex_ids` maps its vertices to those of the top-level graph.
    fn split_graph(
        &self,
        graph: &LevelGraph,
        vertex_ids: &[u32],
        mut parts: Vec<u32>,
        config: InitialPartitioningConfig,
        seed: Seed,
    ) {
        if graph.n() <= 1 || parts.len() == 1 {
            let is_single_fixed_vertex = graph.n() == 1 && !graph.is_free(0);
            return self.assign_part(
                vertex_ids,
                if is_single_fixed_vertex { graph.fixed_part(0) } else { parts[0] },
            );
        }
        // The parts before `split_index` belong to side 0.
        let bisect = |parts: &[u32], split_index: usize, fixed_sides: Option<Vec<u32>>| {
            let mut view = graph.borrowed();
            view.constraints.fixed_parts = fixed_sides.map(Into::into);
            let bounds = BisectionBounds::new(graph, self.constraints, parts.split_at(split_index).into());
            bisect_graph(&view, &bounds, config, seed.child(BISECTION_STREAM))
        };
        let (mut split_index, mut fixed_sides) = (parts.len() / 2, None);
        if parallel::find_first(graph.n(), |v| !graph.is_free(v)).is_some() {
            if parts.len() > 2 {
                // The index of a part is unrelated to the position of its fixed vertices, so a bisection that
                // ignores them decides which parts share a side.
                let unconstrained_sides = bisect(&parts, split_index, None);
                split_index = sort_parts_by_side(graph, &unconstrained_sides, &mut parts);
            }
            fixed_sides = Some(compute_fixed_sides(graph, &parts, split_index));
        }
        let sides = bisect(&parts, split_index, fixed_sides);

        let parts_by_side: [_; 2] = parts.split_at(split_index).into();
        let mut members = [Vec::new(), Vec::new()];
        let append_to_side = |(v, &side): (usize, &u8)| {
            members[usize::from(side)].push(v as u32);
            members[usize::from(side)].len() as u32 - 1
        };
        let subgraph_ids: Vec<u32> = sides.iter().enumerate().map(append_to_side).collect();
        parallel::for_each(2, |side| {
            let vertex_ids: Vec<u32> = members[side].iter().map(|&v| vertex_ids[v as usize]).collect();
            if let &[part] = parts_by_side[side] {
                return self.assign_part(&vertex_ids, part);
            }
            // An arc to the other side gets the weight 0, which drops it.
            let map_arc =
                |_, u: usize, weight| (subgraph_ids[u], weight * u32::from(usize::from(sides[u]) == side));
            let subgraph = graph.extract_subgraph(&members[side], map_arc);
            let parts = parts_by_side[side].to_vec();
            self.split_graph(&subgraph, &vertex_ids, parts, config.reduce_attempts(), seed.child(side));
        });
    }

    fn assign_part(&self, vertex_ids: &[u32], part: u32) {
        vertex_ids.iter().for_each(|&v| self.labels[v as usize].store(part, Relaxed));
    }
}

/// Returns for each vertex the side of its fixed part, or [`NOT_FIXED`].
fn compute_fixed_sides(graph: &LevelGraph, parts: &[u32], split_index: usize) -> Vec<u32> {
    let side_by_part: FxHashMap<_, _> =
        parts.iter().enumerate().map(|(index, &part)| (part, u32::from(index >= split_index))).collect();
    parallel::tabulate(graph.n(), |v| side_by_part.get(&graph.fixed_part(v)).copied().unwrap_or(NOT_FIXED))
}

/// Sorts `parts` by the side that holds the majority of their fixed vertices, and returns the number of parts for
/// side 0. The parts without a majority are in the middle, and bring that number as close to half as they can.
fn sort_parts_by_side(graph: &LevelGraph, sides: &[u8], parts: &mut [u32]) -> usize {
    // A fixed vertex votes -1 on side 0, and 1 on side 1.
    let mut votes = FxHashMap::<u32, i64>::default();
    for v in (0..graph.n()).filter(|&v| !graph.is_free(v)) {
        *votes.entry(graph.fixed_part(v)).or_default() += 2 * i64::from(sides[v]) - 1;
    }
    let get_majority = |part: &u32| votes.get(part).map_or(0, |vote| vote.signum());
    parts.sort_by_key(get_majority);
    let undecided_start = parts.partition_point(|part| get_majority(part) < 0);
    let undecided_end = parts.partition_point(|part| get_majority(part) <= 0);
    let min_part_count = parts.len().div_ceil(MIN_SIDE_DIVISOR);
    (parts.len() / 2)
        .clamp(undecided_start, undecided_end)
        .clamp(min_part_count, parts.len() - min_part_count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_consistent, fix_vertices, make_constraints, set_random_vertex_weights,
    };
    use crate::partition::partitioned_graph::PartitionedGraph;
    use crate::testing::{
        assert_same_on_any_thread_count, make_grid, make_irregular_graph, make_random_labels, to_level_graph,
    };

    const CONFIG: InitialPartitioningConfig =
        InitialPartitioningConfig { attempt_count: 4, min_attempt_count: 1, is_flat: false };

    #[test]
    fn grid_parts_are_balanced_and_compact() {
        let grid = make_grid(40);
        let graph = to_level_graph(&grid);
        for (k, is_flat) in [(2, false), (7, false), (16, false), (16, true)] {
            let constraints = make_constraints(&graph, k, 0.05);
            let config = InitialPartitioningConfig { is_flat, ..CONFIG };
            let labels = partition_by_recursive_bisection(&graph, &constraints, config, Seed::new(1));
            // A tiling with k squares cuts 2 * 40 * (√k - 1) edges.
            let cut_ratio = graph.compute_cut(&labels) as f64 / (80.0 * ((k as f64).sqrt() - 1.0));
            // A flat bisection does not coarsen, so FM leaves a more ragged boundary.
            assert!(cut_ratio <= if is_flat { 2.0 } else { 1.5 }, "k={k}: {cut_ratio}");
            let partition = PartitionedGraph::new(&graph, labels, k);
            assert_eq!(constraints.compute_total_violation(partition.part_weights()), 0, "k={k}");
        }
    }

    #[test]
    fn fixed_vertices_are_kept_on_any_thread_count() {
        let input = make_irregular_graph(3000, 9000, 1);
        for constraint_count in [1, 2] {
            let mut graph = to_level_graph(&input);
            set_random_vertex_weights(&mut graph, constraint_count, 4, 2);
            fix_vertices(&mut graph, &make_random_labels(3000, 9, 3), 100);
            let constraints = make_constraints(&graph, 9, 0.05);
            let labels = assert_same_on_any_thread_count(|| {
                partition_by_recursive_bisection(&graph, &constraints, CONFIG, Seed::new(4))
            });
            assert_consistent(&graph, &PartitionedGraph::new(&graph, labels, 9));
        }
    }

    #[test]
    fn parts_follow_the_side_of_their_fixed_vertices() {
        let grid = make_grid(2);
        let mut graph = to_level_graph(&grid);
        graph.constraints.fixed_parts = Some(vec![0, 3, NOT_FIXED, 1].into());
        let mut parts = [0, 1, 2, 3];
        assert_eq!(sort_parts_by_side(&graph, &[1, 0, 0, 1], &mut parts), 2);
        assert_eq!(parts, [3, 2, 0, 1]);
    }
}
