//! Batched software prefetching for loops over adjacency lists. It never changes a result.
//!
//! If vertex IDs have no locality, such a loop has a cache miss at each step of the chain vertex → offset →
//! neighbors → their labels → the cluster weights. [`BatchPrefetcher`] holds a list of IDs for a batch of
//! upcoming vertices, and advances the whole list by one step of that chain at a time. Its loops are so
//! short that the processor has dozens of loads in flight.

use std::ops::Range;

use super::weighted::WeightedGraph;
use crate::runtime::memory::prefetch;

/// With fewer vertices, an array with an entry for each stays in the cache, and prefetching is disabled.
const MIN_VERTEX_COUNT: usize = 1 << 19;
/// Prefetching is enabled if more than a quarter of this many sampled arcs are long.
const SAMPLED_ARC_COUNT: usize = 64;
/// An arc is long if the IDs of its endpoints differ by more than this.
const LONG_ARC_DISTANCE: usize = MIN_VERTEX_COUNT / 4;
/// The expected number of arcs in a batch.
const TARGET_BATCH_ARC_COUNT: usize = 1024;
/// Further arcs of a batch are not prefetched, because they would be evicted before the loop reads them.
const MAX_BATCH_ARC_COUNT: usize = 4096;

/// The prefetching state of one loop. Each task uses its own clone.
#[derive(Clone, Default)]
pub struct BatchPrefetcher {
    /// The number of loop iterations in a batch, or 0 if prefetching is disabled.
    batch_len: usize,
    /// The iterations of the current batch.
    batch: Range<usize>,
    /// The current IDs: first the vertices of the batch, then their neighbors, and so on.
    ids: Vec<u32>,
    /// Holds the previous `ids` during [`Self::expand_to_neighbors`].
    sources: Vec<u32>,
}

impl BatchPrefetcher {
    /// Creates a prefetcher for a loop that reads all arcs of `graph` in `iteration_count` iterations.
    pub fn new(graph: &impl WeightedGraph, iteration_count: usize) -> Self {
        let adjacency = graph.adjacency();
        let arc_count = adjacency.targets.len();
        let is_long = |&arc: &usize| {
            adjacency.find_source(arc).abs_diff(adjacency.targets[arc] as usize) > LONG_ARC_DISTANCE
        };
        let sample = (0..arc_count).step_by(1 + arc_count / SAMPLED_ARC_COUNT);
        let is_enabled =
            adjacency.n() >= MIN_VERTEX_COUNT && sample.filter(is_long).count() > SAMPLED_ARC_COUNT / 4;
        let batch_len = if is_enabled {
            1 + TARGET_BATCH_ARC_COUNT * iteration_count / (iteration_count + arc_count)
        } else {
            0
        };
        Self { batch_len, ..Self::default() }
    }

    #[inline(always)]
    pub fn is_enabled(&self) -> bool {
        self.batch_len > 0
    }

    /// Starts a batch at iteration `remaining.start`, and sets the IDs to its vertices. `get_vertex(iteration)`
    /// returns a vertex and whether the loop will read its row; other vertices are omitted. Returns `None` if
    /// prefetching is disabled or the current batch already covers that iteration.
    #[inline(always)]
    pub fn begin_batch(
        &mut self,
        remaining: Range<usize>,
        mut get_vertex: impl FnMut(usize) -> (u32, bool),
    ) -> Option<&mut Self> {
        if !self.is_enabled() || (remaining.start > self.batch.start && remaining.start < self.batch.end) {
            return None;
        }
        self.batch = remaining.start..remaining.end.min(remaining.start + self.batch_len);
        self.ids.resize(self.batch.len(), 0);
        let mut count = 0;
        for (v, is_read) in self.batch.clone().map(&mut get_vertex) {
            self.ids[count] = v;
            count += usize::from(is_read);
        }
        self.ids.truncate(count);
        Some(self)
    }

    /// Prefetches the rows of the current IDs, and replaces the IDs by their neighbors.
    pub fn expand_to_neighbors(&mut self, graph: &impl WeightedGraph) -> &mut Self {
        let adjacency = graph.adjacency();
        std::mem::swap(&mut self.ids, &mut self.sources);
        self.ids.clear();
        self.sources.iter().for_each(|&v| adjacency.prefetch_offset(v as usize));
        for arcs in self.sources.iter().map(|&v| adjacency.arcs(v as usize)) {
            for arc in [arcs.start, arcs.end.saturating_sub(1)] {
                prefetch(&adjacency.targets, arc);
                graph.prefetch_weights(arc);
            }
        }
        for row in self.sources.iter().map(|&v| adjacency.neighbors(v as usize)) {
            self.ids.extend_from_slice(&row[..row.len().min(MAX_BATCH_ARC_COUNT - self.ids.len())]);
        }
        self
    }

    /// Prefetches `values[id]` for each current ID. It does nothing if `values` is empty.
    #[inline(never)]
    pub fn prefetch_entries<T>(&mut self, values: &[T]) -> &mut Self {
        if !values.is_empty() {
            self.ids.iter().for_each(|&id| prefetch(values, id as usize));
        }
        self
    }

    /// Prefetches `values[id]` for each current ID, and replaces the ID by `get_id(&values[id])`.
    #[inline(never)]
    pub fn map_ids<T>(&mut self, values: &[T], get_id: impl Fn(&T) -> u32) -> &mut Self {
        self.prefetch_entries(values).ids.iter_mut().for_each(|id| *id = get_id(&values[*id as usize]));
        self
    }
}
