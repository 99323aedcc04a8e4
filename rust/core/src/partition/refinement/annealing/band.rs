//! Selects the band of vertices near the boundary, and divides it into subproblems for parallel tasks.
//!
//! Adjacent vertices in different subproblems move without seeing each other's moves, so few edges should
//! join two subproblems. The parts get random ranks, and the band is grouped by the lowest rank among the
//! parts of a vertex and its neighbors. Both sides of the boundary between two parts then fall into the same
//! group, and groups touch only where three parts meet. Another seed gives other ranks, and so other groups.
//!
//! The cost is O(n) per layer, plus the degrees of the boundary candidates and of the band's vertices.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::collections::{Buckets, KeyBlocks};
use crate::multilevel::LevelGraph;
use crate::partition::partitioned_graph::{KeyedVertex, PartitionedGraph, ROW_SCAN_CHUNK_SIZE};
use crate::runtime::random::Seed;
use crate::runtime::{memory, parallel};

/// While a band is built, this mark denotes a vertex that is in the band but has no position yet.
const PENDING: u32 = u32::MAX;
/// A split point moves to the end of a group if that is closer than the mean subproblem size divided by this.
const SPLIT_TOLERANCE_DIVISOR: usize = 5;
/// The seed stream of the part ranks.
const RANK_STREAM: usize = 0;

/// Which vertices a band contains, and how it is divided.
#[derive(Clone, Copy)]
pub struct BandShape {
    /// The largest distance of a vertex from the boundary.
    pub depth: usize,
    pub includes_fixed_vertices: bool,
    /// A band with fewer vertices is a single subproblem.
    pub min_split_size: usize,
    /// The upper bound on the mean number of vertices per subproblem of a band that is split.
    pub max_subproblem_size: usize,
}

pub struct Band<'a> {
    /// The vertices, ordered by subproblem.
    vertices: Vec<u32>,
    /// The range of `vertices` for each subproblem.
    subproblem_ranges: Vec<Range<usize>>,
    /// For each vertex of the graph, its index in `vertices` plus 1, or 0 if it is not in the band.
    positions: &'a mut [u32],
}

impl<'a> Band<'a> {
    /// Builds the band of a partition into `k` parts. `positions` is a buffer of `graph.n()` zeros, which
    /// [`Self::clear_positions`] restores for the next band.
    pub fn new(
        graph: &LevelGraph,
        partition: &mut PartitionedGraph,
        k: usize,
        shape: BandShape,
        positions: &'a mut [u32],
        seed: Seed,
    ) -> Self {
        debug_assert!(positions.iter().all(|&position| position == 0));
        // Until the positions are known, the buffer holds the marks of the searches below.
        let marks = memory::as_atomic_slice(positions);
        // XOR with a random mask permutes the parts, and keeps aligned blocks of part numbers together.
        // Recursive bisection makes the parts of such a block close in the graph.
        let rank_count = k.next_power_of_two();
        let rank_mask = seed.hash(RANK_STREAM) as u32 & (rank_count as u32 - 1);
        let mut layers = vec![partition.collect_boundary(graph, move |part| part ^ rank_mask)];
        for depth in 0..shape.depth {
            layers.push(find_next_layer(graph, &layers[depth], marks));
        }
        let mut entries = parallel::concat(&layers);
        if graph.constraints.fixed_parts.is_some() && !shape.includes_fixed_vertices {
            entries.retain(|entry| {
                marks[entry.vertex as usize].store(0, Relaxed);
                graph.is_free(entry.vertex as usize)
            });
        }
        let rank_blocks = KeyBlocks::new(rank_count, usize::MAX);
        let mut groups = Buckets::new(
            entries.len(),
            rank_blocks.block_count(),
            |index| rank_blocks.block_of(entries[index].key),
            |index| entries[index].vertex,
        );
        let subproblem_ranges =
            split_groups(graph, &mut groups, count_subproblems(entries.len(), shape), marks);
        let mut band = Self { vertices: groups.into_items(), subproblem_ranges, positions };
        band.write_positions(|index| index as u32 + 1);
        band
    }

    /// Resets the buffer that was passed to [`Self::new`] to zeros, in time linear in the size of the band.
    pub fn clear_positions(mut self) {
        self.write_positions(|_| 0);
    }

    fn write_positions(&mut self, get_value: impl Fn(usize) -> u32 + Sync) {
        let (vertices, positions) = (&self.vertices, memory::as_atomic_slice(self.positions));
        parallel::map_ranges(vertices.len(), |range| {
            range.for_each(|index| positions[vertices[index] as usize].store(get_value(index), Relaxed))
        });
    }

    pub fn vertices(&self) -> &[u32] {
        &self.vertices
    }

    /// For each vertex of the graph, its index in [`Self::vertices`] plus 1, or 0 if it is not in the band.
    pub fn positions(&self) -> &[u32] {
        self.positions
    }

    pub fn subproblem_ranges(&self) -> &[Range<usize>] {
        &self.subproblem_ranges
    }

    pub fn subproblem_count(&self) -> usize {
        self.subproblem_ranges.len()
    }

    pub fn subproblem_vertices(&self, subproblem: usize) -> &[u32] {
        &self.vertices[self.subproblem_ranges[subproblem].clone()]
    }
}

/// The result is a power of two, so that common thread counts divide it.
fn count_subproblems(band_size: usize, shape: BandShape) -> usize {
    if band_size < shape.min_split_size {
        return 1;
    }
    band_size.div_ceil(shape.max_subproblem_size).next_power_of_two().max(2)
}

/// Returns the neighbors of `layer` that are in no earlier layer, each with the lowest key among its
/// neighbors in `layer`.
fn find_next_layer(graph: &LevelGraph, layer: &[KeyedVertex], marks: &[AtomicU32]) -> Vec<KeyedVertex> {
    parallel::map_items(layer.chunks(ROW_SCAN_CHUNK_SIZE), |_, chunk| {
        chunk.iter().for_each(|entry| marks[entry.vertex as usize].store(PENDING, Relaxed))
    });
    // A reached vertex is marked with `PENDING - 1 - key`, which is above 0 and below `PENDING`. The atomic
    // maximum thus keeps the lowest key in any order of execution, and leaves the earlier layers unchanged.
    parallel::map_items(layer.chunks(ROW_SCAN_CHUNK_SIZE), |_, chunk| {
        for entry in chunk {
            let mark = PENDING - 1 - entry.key;
            for &u in graph.adjacency.neighbors(entry.vertex as usize) {
                if marks[u as usize].load(Relaxed) < mark {
                    marks[u as usize].fetch_max(mark, Relaxed);
                }
            }
        }
    });
    let reached = parallel::filter_indices(graph.n(), |v| (1..PENDING).contains(&marks[v].load(Relaxed)));
    parallel::tabulate(reached.len(), |index| {
        let vertex = reached[index];
        KeyedVertex { key: PENDING - 1 - marks[vertex as usize].load(Relaxed), vertex }
    })
}

/// Divides the concatenated `groups` into `subproblem_count` ranges of about equal length. A range ends
/// between two groups if that is near its ideal end. A group that is split is put in breadth-first order, so
/// that few edges join its pieces.
fn split_groups(
    graph: &LevelGraph,
    groups: &mut Buckets<u32>,
    subproblem_count: usize,
    marks: &[AtomicU32],
) -> Vec<Range<usize>> {
    let group_ranges: Vec<_> = (0..groups.bucket_count()).map(|group| groups.range(group)).collect();
    let band_size = group_ranges.last().map_or(0, |range| range.end);
    let (mut split_points, mut is_split) = (vec![0], vec![false; group_ranges.len()]);
    for ideal_point in (1..subproblem_count).map(|subproblem| subproblem * band_size / subproblem_count) {
        let group = group_ranges.partition_point(|range| range.end <= ideal_point);
        let Range { start, end } = group_ranges[group];
        let nearest_end = if ideal_point - start < end - ideal_point { start } else { end };
        let is_near =
            nearest_end.abs_diff(ideal_point) * SPLIT_TOLERANCE_DIVISOR < band_size / subproblem_count;
        is_split[group] |= !is_near;
        split_points.push(if is_near { nearest_end } else { ideal_point });
    }
    split_points.push(band_size);
    let groups_to_sort = groups.iter_mut().zip(is_split).filter(|&(_, is_split)| is_split);
    parallel::map_items(groups_to_sort, |index, (group, _)| {
        sort_breadth_first(graph, group, marks, index as u32 + 1)
    });
    split_points.windows(2).map(|points| points[0]..points[1]).collect()
}

/// Sorts `group` by a breadth-first search of the subgraph that it induces. No vertex outside `group` may
/// have the mark `unvisited_mark`.
fn sort_breadth_first(graph: &LevelGraph, group: &mut [u32], marks: &[AtomicU32], unvisited_mark: u32) {
    group.iter().for_each(|&v| marks[v as usize].store(unvisited_mark, Relaxed));
    let try_visit = |v: u32| {
        let is_unvisited = marks[v as usize].load(Relaxed) == unvisited_mark;
        if is_unvisited {
            marks[v as usize].store(PENDING, Relaxed);
        }
        is_unvisited
    };
    let (mut order, mut queue) = (Vec::with_capacity(group.len()), VecDeque::new());
    for &root in group.iter().filter(|&&root| try_visit(root)) {
        queue.push_back(root);
        while let Some(v) = queue.pop_front() {
            order.push(v);
            queue.extend(graph.adjacency.neighbors(v as usize).iter().copied().filter(|&u| try_visit(u)));
        }
    }
    group.copy_from_slice(&order);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::multilevel::NOT_FIXED;
    use crate::testing::{make_grid, to_level_graph};

    #[test]
    fn the_subproblems_tile_the_vertices_within_the_depth_of_the_boundary() {
        const SIDE: usize = 40;
        let grid = make_grid(SIDE as u32);
        let mut graph = to_level_graph(&grid);
        // Each part has 10 rows of the grid, and the first column is fixed.
        let labels: Vec<_> = (0..graph.n()).map(|v| (v / SIDE / 10) as u32).collect();
        let get_fixed_part = |v: usize| if v.is_multiple_of(SIDE) { labels[v] } else { NOT_FIXED };
        graph.constraints.fixed_parts = Some((0..graph.n()).map(get_fixed_part).collect());
        let (mut partition, mut positions) = (PartitionedGraph::new(&graph, labels, 4), vec![0; graph.n()]);
        for (depth, includes_fixed_vertices) in [(0, true), (2, true), (2, false)] {
            let shape =
                BandShape { depth, includes_fixed_vertices, min_split_size: 50, max_subproblem_size: 50 };
            let band = Band::new(&graph, &mut partition, 4, shape, &mut positions, Seed::new(3));
            for v in 0..graph.n() {
                let is_near = [9, 10, 19, 20, 29, 30].iter().any(|&row| (v / SIDE).abs_diff(row) <= depth);
                let is_expected = is_near && (includes_fixed_vertices || graph.is_free(v));
                let index = band.vertices().iter().position(|&u| u as usize == v);
                assert_eq!(index.is_some(), is_expected);
                assert_eq!(band.positions()[v] as usize, index.map_or(0, |index| index + 1));
            }
            let subproblems: Vec<_> =
                (0..band.subproblem_count()).map(|index| band.subproblem_vertices(index)).collect();
            assert_eq!(subproblems.concat(), band.vertices());
            assert!(subproblems.iter().all(|vertices| (1..=70).contains(&vertices.len())));
            band.clear_positions();
            assert!(positions.iter().all(|&position| position == 0));
        }
    }
}
