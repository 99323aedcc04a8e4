//! For each vertex, the number of its neighbors in each part, stored as a [`Net`]. These counts determine the
//! communication volumes and the effect of a move on them. They take O(n + m) memory for any `k`.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::net::{HEADER_WORD_COUNT, Net, NetAttributes, TableFormat};
use crate::multilevel::LevelGraph;
use crate::runtime::{memory, parallel};

/// The bit of [`PinCountUpdate::flagged_net`] that is set if the center itself moves. No vertex ID has it.
const CENTER_MOVE_FLAG: u32 = 1 << 31;

/// The effect on one net of a vertex that moves from `source` to `target`.
#[derive(Clone, Copy)]
pub struct PinCountUpdate {
    flagged_net: u32,
    pub source: u32,
    pub target: u32,
}

impl PinCountUpdate {
    /// The center of `net` moves.
    #[inline(always)]
    pub fn for_center(net: u32, source: u32, target: u32) -> Self {
        Self { flagged_net: net | CENTER_MOVE_FLAG, source, target }
    }

    /// A neighbor of the center of `net` moves.
    #[inline(always)]
    pub fn for_neighbor(net: u32, source: u32, target: u32) -> Self {
        Self { flagged_net: net, source, target }
    }

    #[inline(always)]
    pub fn net(self) -> u32 {
        self.flagged_net & !CENTER_MOVE_FLAG
    }

    /// Converts the update to plain words, for containers that need a type that can be zeroed.
    #[inline(always)]
    pub fn to_words(self) -> [u32; 3] {
        [self.flagged_net, self.source, self.target]
    }

    #[inline(always)]
    pub fn from_words([flagged_net, source, target]: [u32; 3]) -> Self {
        Self { flagged_net, source, target }
    }
}

/// The arrays behind [`PinCounts`].
pub struct PinCountStorage {
    /// The headers, with one spare header's worth of words for alignment. The padding depends on the address
    /// of the allocation, so the words must not be copied to another one.
    header_words: Vec<u32>,
    entries: Vec<u32>,
    adjacent_part_counts: Vec<u32>,
}

/// A view of all nets, through which tasks can update different nets at the same time.
#[derive(Clone, Copy)]
pub struct PinCounts<'a> {
    headers: &'a [[AtomicU32; HEADER_WORD_COUNT]],
    entries: &'a [AtomicU32],
    adjacent_part_counts: &'a [AtomicU32],
}

impl PinCountStorage {
    /// Counts the pins for `labels`, which are below `k`. `task_ranges` tile the vertices, and a net is
    /// shared if its center has a neighbor in another range.
    pub fn new(
        graph: &LevelGraph,
        labels: &[u32],
        k: usize,
        task_ranges: &[Range<usize>],
        get_attributes: impl Fn(usize) -> NetAttributes + Sync,
    ) -> Self {
        let get_format = |v| TableFormat::new(graph.adjacency.degree(v), k);
        let entry_counts = parallel::map_items(task_ranges, |_, range| {
            range.clone().map(|v| get_format(v).entry_count()).sum::<usize>()
        });
        let (mut first_entries, mut total_entry_count) = (Vec::with_capacity(task_ranges.len()), 0);
        for entry_count in entry_counts {
            first_entries.push(total_entry_count);
            total_entry_count += entry_count;
        }
        let mut storage = Self {
            header_words: memory::alloc_zeroed((graph.n() + 1) * HEADER_WORD_COUNT),
            entries: memory::alloc_zeroed(total_entry_count),
            adjacent_part_counts: memory::alloc_zeroed(graph.n()),
        };
        let pin_counts = storage.as_pin_counts();
        parallel::map_items(task_ranges.iter().zip(first_entries), |_, (range, mut table_start)| {
            for v in range.clone() {
                let (net, neighbors) = (pin_counts.get_net(v), graph.adjacency.neighbors(v));
                let is_shared = neighbors.iter().any(|&u| !range.contains(&(u as usize)));
                net.initialize(labels[v], get_attributes(v), is_shared, table_start, get_format(v));
                table_start += get_format(v).entry_count();
                pin_counts.adjacent_part_counts[v].store(net.add_neighbors(neighbors, labels), Relaxed);
            }
        });
        storage
    }

    pub fn as_pin_counts(&mut self) -> PinCounts<'_> {
        // The headers start at a multiple of their size, so that none spans two cache lines.
        let header_size = size_of::<[u32; HEADER_WORD_COUNT]>();
        let padding = self.header_words.as_ptr().align_offset(header_size).min(HEADER_WORD_COUNT);
        let word_count = self.adjacent_part_counts.len() * HEADER_WORD_COUNT;
        let (headers, _) =
            memory::as_atomic_slice(&mut self.header_words)[padding..][..word_count].as_chunks();
        PinCounts {
            headers,
            entries: memory::as_atomic_slice(&mut self.entries),
            adjacent_part_counts: memory::as_atomic_slice(&mut self.adjacent_part_counts),
        }
    }
}

impl<'a> PinCounts<'a> {
    pub fn net_count(self) -> usize {
        self.headers.len()
    }

    /// Returns the net whose center is `v`.
    #[inline(always)]
    pub fn get_net(self, v: usize) -> Net<'a> {
        Net { header: &self.headers[v], entries: self.entries }
    }

    /// The number of parts other than its own in which `v` has a neighbor.
    #[inline(always)]
    pub fn adjacent_part_count(self, v: usize) -> u32 {
        self.adjacent_part_counts[v].load(Relaxed)
    }

    #[inline(always)]
    pub fn prefetch_header(self, v: usize) {
        memory::prefetch(self.headers, v);
    }

    /// Prefetches the table entry of `part` in the net of `v`. This reads the net's header.
    #[inline(always)]
    pub fn prefetch_entry(self, v: usize, part: u32) {
        memory::prefetch(self.entries, self.get_net(v).get_first_probe_index(part));
    }

    /// Applies `update`, and calls `add_volume(part, delta)` for its effects on the volumes.
    #[inline(always)]
    pub fn apply_update(self, update: PinCountUpdate, mut add_volume: impl FnMut(u32, f32)) {
        let (v, PinCountUpdate { source, target, .. }) = (update.net() as usize, update);
        let (net, old_count) = (self.get_net(v), self.adjacent_part_count(v));
        if update.flagged_net & CENTER_MOVE_FLAG != 0 {
            let (source_pin_count, target_pin_count) = net.move_center(source, target);
            let new_count = count_adjacent_parts_after_move(old_count, source_pin_count, target_pin_count);
            self.adjacent_part_counts[v].store(new_count, Relaxed);
            add_volume(source, -net.size() * old_count as f32);
            add_volume(target, net.size() * new_count as f32);
        } else {
            let delta = -i32::from(net.remove_pin(source)) + i32::from(net.add_pins(target, 1));
            self.adjacent_part_counts[v].store(old_count.saturating_add_signed(delta), Relaxed);
            add_volume(net.label(), net.size() * delta as f32);
        }
    }

    /// Returns the volume of each of `k` parts.
    pub fn compute_volumes(self, k: usize) -> Vec<f64> {
        parallel::sum_by_key(self.net_count(), k, |v| {
            let net = self.get_net(v);
            (net.label() as usize, f64::from(net.size() * self.adjacent_part_count(v) as f32))
        })
    }
}

/// Returns the number of other parts adjacent to a vertex after it moves, given that number before the move
/// and its numbers of neighbors in the source and the target. The subtraction saturates because the counts
/// of a hub can be approximate (see [`TableFormat::new`]).
#[inline(always)]
pub fn count_adjacent_parts_after_move(old_count: u32, source_pin_count: u32, target_pin_count: u32) -> u32 {
    (old_count + source_pin_count.min(1)).saturating_sub(target_pin_count.min(1))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::partition::refinement::annealing::volume_annealer::net::MAX_K_FOR_EXACT_MASKS;
    use crate::testing::{build_graph, to_level_graph};

    const VERTEX_COUNT: u32 = 24;
    const USED_PART_COUNT: u32 = 9;

    fn recompute_adjacent_part_counts(graph: &LevelGraph, labels: &[u32]) -> Vec<i32> {
        let count_parts = |v: usize| {
            let parts = graph.adjacency.neighbors(v).iter().map(|&u| labels[u as usize]);
            parts.filter(|&part| part != labels[v]).collect::<BTreeSet<_>>().len() as i32
        };
        (0..graph.n()).map(count_parts).collect()
    }

    proptest! {
        /// The used parts are multiples of `stride`. Multiples of 64 collide in the masks and in a hash
        /// table.
        #[test]
        fn pin_counts_gains_and_volumes_equal_recomputed_ones(
            edges in prop::collection::vec((0..VERTEX_COUNT, 1..VERTEX_COUNT), 1..90),
            stride in prop::sample::select(vec![1_u32, 3, 32, 64]),
            initial_parts in prop::collection::vec(0..USED_PART_COUNT, VERTEX_COUNT as usize),
            moves in prop::collection::vec((0..VERTEX_COUNT as usize, 0..USED_PART_COUNT), 60),
        ) {
            let edges = edges.iter().map(|&(u, distance)| (u, (u + distance) % VERTEX_COUNT));
            let input = build_graph(VERTEX_COUNT as usize, edges);
            let (graph, k) = (to_level_graph(&input), (USED_PART_COUNT * stride) as usize);
            let mut labels = Vec::from_iter(initial_parts.iter().map(|part| part * stride));
            let get_size = |v: usize| (v % 3) as f32;
            let get_attributes = |v| NetAttributes { size: get_size(v), is_frozen: false };
            let mut storage = PinCountStorage::new(&graph, &labels, k, &[0..9, 9..graph.n()], get_attributes);
            let pin_counts = storage.as_pin_counts();
            let mut volumes = pin_counts.compute_volumes(k);
            for (v, target) in moves {
                let (source, target, neighbors) = (labels[v], target * stride, graph.adjacency.neighbors(v));
                if source == target {
                    continue;
                }
                let old_counts = recompute_adjacent_part_counts(&graph, &labels);
                labels[v] = target;
                let new_counts = recompute_adjacent_part_counts(&graph, &labels);
                for u in neighbors.iter().map(|&u| u as usize) {
                    let (net, gain) = (pin_counts.get_net(u), old_counts[u] - new_counts[u]);
                    let has_exact_masks = k <= MAX_K_FOR_EXACT_MASKS;
                    prop_assert_eq!(net.compute_connectivity_gain(source, target, has_exact_masks), gain);
                    prop_assert!(net.compute_gain_upper_bound(source, target) >= gain);
                }
                let updates = neighbors.iter().map(|&u| PinCountUpdate::for_neighbor(u, source, target));
                for update in updates.chain([PinCountUpdate::for_center(v as u32, source, target)]) {
                    pin_counts.apply_update(update, |part, delta| volumes[part as usize] += f64::from(delta));
                }
                let mut expected_volumes = vec![0.0; k];
                for u in 0..graph.n() {
                    expected_volumes[labels[u] as usize] += f64::from(get_size(u) * new_counts[u] as f32);
                    for part in [source, target] {
                        let pins =
                            graph.adjacency.neighbors(u).iter().filter(|&&w| labels[w as usize] == part);
                        prop_assert_eq!(pin_counts.get_net(u).get_pin_count(part) as usize, pins.count());
                    }
                }
                prop_assert_eq!(&volumes, &expected_volumes);
            }
        }
    }
}
