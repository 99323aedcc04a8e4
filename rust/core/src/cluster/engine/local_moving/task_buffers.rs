//! The buffers that one block reuses in every sub-round.

use super::activation::ACTIVE;
use super::conflicts::Conflict;
use crate::graph::BatchPrefetcher;

/// Counters are scanned in chunks of this length, which one vector comparison can skip.
const SCAN_CHUNK_LEN: usize = 16;

#[derive(Default)]
pub struct TaskBuffers {
    /// The active vertices of the running slice, in ascending order.
    pub active_vertices: Vec<u32>,
    pub prefetcher: BatchPrefetcher,
    /// The first `affected_count` entries are the vertices whose counters are to be decremented.
    affected_vertices: Vec<u32>,
    affected_count: usize,
    /// The conflicts of all requests of the running slice.
    pub conflicts: Vec<Conflict>,
    /// Scratch space for the (neighbor, weight) pairs of one vertex.
    pub arc_buffer: Vec<(u32, i64)>,
    /// The sum of the gains of the proposed moves, each as it was rated.
    pub estimated_gain: f64,
}

impl TaskBuffers {
    pub fn new(prefetcher: BatchPrefetcher) -> Self {
        Self { prefetcher, ..Self::default() }
    }

    /// Resets the buffers for the slice that starts at `first_vertex` and has the activation `counters`.
    /// Returns whether it has an active vertex.
    pub fn begin_slice(&mut self, counters: &[u8], first_vertex: usize) -> bool {
        self.conflicts.clear();
        (self.affected_count, self.estimated_gain) = (0, 0.0);
        self.active_vertices.resize(counters.len(), 0);
        let mut count = 0;
        for (chunk, counters) in counters.chunks(SCAN_CHUNK_LEN).enumerate() {
            if counters.len() < SCAN_CHUNK_LEN
                || counters.iter().fold(false, |any, &counter| any | (counter == ACTIVE))
            {
                for (offset, &counter) in counters.iter().enumerate() {
                    self.active_vertices[count] = (first_vertex + SCAN_CHUNK_LEN * chunk + offset) as u32;
                    count += usize::from(counter == ACTIVE);
                }
            }
        }
        self.active_vertices.truncate(count);
        count > 0
    }

    /// Records those `neighbors` of a moved vertex whose entry in `labels` differs from its `target`.
    #[inline(always)]
    pub fn record_affected_neighbors(&mut self, neighbors: &[u32], labels: &[u32], target: u32) {
        if self.affected_vertices.len() < self.affected_count + neighbors.len() {
            self.affected_vertices.resize(2 * (self.affected_count + neighbors.len()), 0);
        }
        let (output, mut count) = (&mut self.affected_vertices[self.affected_count..], 0);
        for (&u, &label) in neighbors.iter().zip(labels) {
            output[count] = u;
            count += usize::from(label != target);
        }
        self.affected_count += count;
    }

    /// The recorded neighbors. A vertex occurs once for each move that affects it.
    pub fn affected_vertices(&self) -> &[u32] {
        &self.affected_vertices[..self.affected_count]
    }
}
