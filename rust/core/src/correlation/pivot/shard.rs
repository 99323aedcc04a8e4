//! Selects the pivots of one round among a contiguous range of vertices.
//!
//! The *state* of a vertex is one byte: [`CLAIMED`], or else the round that covers its key. A pivot needs no
//! state of its own, because all its neighbors are claimed and no later candidate is adjacent to it.
//!
//! Whether a vertex is claimed is unpredictable, and most adjacency lists are short. The arcs of a batch of
//! candidates are therefore copied to flat arrays, and then filtered by loops without branches: each loop
//! writes every element, and advances its output index only for those that it keeps.

use super::schedule::RoundSchedule;
use crate::graph::Adjacency;
use crate::runtime::{memory, parallel};

/// The state of a claimed vertex. It is greater than every round.
pub(super) const CLAIMED: u8 = u8::MAX;
/// The arcs of the candidate at this distance are prefetched, and the offset of the one at twice the
/// distance.
const PREFETCH_DISTANCE: usize = 12;
/// An adjacency list of at most this many arcs is copied as a block of exactly this size, which needs no
/// loop.
const COPY_BLOCK_SIZE: usize = 16;
/// The number of candidates in a batch. Their arcs usually fit in the first-level cache.
const BATCH_SIZE: usize = 256;

/// A record that `pivot` is adjacent to `vertex`, which joins it unless a pivot with a smaller key also
/// claims it.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub vertex: u32,
    pub pivot: u32,
}

/// The arcs of a batch of candidates, as parallel arrays that are longer than the number of arcs.
#[derive(Default)]
struct ArcBuffer {
    sources: Vec<u32>,
    targets: Vec<u32>,
}

/// The vertices and buffers of one task. The alignment prevents false sharing between tasks.
#[repr(align(128))]
pub(super) struct Shard {
    first_vertex: u32,
    /// The vertices of round `r` are `vertices_by_round[round_starts[r]..round_starts[r + 1]]`.
    vertices_by_round: Vec<u32>,
    round_starts: Vec<usize>,
    /// The candidates that the latest round has deferred.
    pub deferred: Vec<u32>,
    /// Whether the vertex `first_vertex + i` is in `deferred`.
    is_deferred: Vec<bool>,
    arcs: ArcBuffer,
    /// The claims of the current round.
    claims: Vec<Claim>,
}

impl Shard {
    /// Creates the shard of `states.len()` vertices from `first_vertex` on, and writes their rounds to
    /// `states`.
    pub fn new(
        adjacency: &Adjacency,
        first_vertex: usize,
        states: &mut [u8],
        get_key: impl Fn(u32) -> u64,
        schedule: &RoundSchedule,
    ) -> Self {
        let round_count = schedule.round_count();
        schedule.assign_rounds(first_vertex, states, get_key);
        // An isolated vertex is its own pivot. It gets the round `round_count`, which never runs.
        for (state, v) in states.iter_mut().zip(first_vertex..) {
            *state = if adjacency.arcs(v).is_empty() { round_count as u8 } else { *state };
        }
        // This is a counting sort by round. The count of round `r` is stored at `r + 2`, so the prefix sum
        // puts its start at `r + 1`. That entry serves as the write position, and ends as the start of round
        // `r + 1`.
        let mut round_starts = vec![0; round_count + 3];
        states.iter().for_each(|&round| round_starts[usize::from(round) + 2] += 1);
        (1..round_starts.len()).for_each(|index| round_starts[index] += round_starts[index - 1]);
        let mut vertices_by_round = vec![0; states.len()];
        for (&round, v) in states.iter().zip(first_vertex as u32..) {
            let position = &mut round_starts[usize::from(round) + 1];
            vertices_by_round[*position] = v;
            *position += 1;
        }
        Self {
            first_vertex: first_vertex as u32,
            vertices_by_round,
            round_starts,
            deferred: Vec::new(),
            is_deferred: vec![false; states.len()],
            arcs: ArcBuffer::default(),
            claims: Vec::new(),
        }
    }
}

/// The read-only input of one task in one round.
pub(super) struct PivotSelector<'a, K> {
    pub adjacency: &'a Adjacency<'a>,
    pub get_key: K,
    /// The states of all vertices at the start of the round.
    pub states: &'a [u8],
}

impl<K: Fn(u32) -> u64> PivotSelector<'_, K> {
    #[inline(always)]
    fn is_unclaimed(&self, v: u32) -> bool {
        self.states[v as usize] != CLAIMED
    }

    /// Returns the claims of the vertices of `shard` that become pivots in `round`, and updates
    /// `shard.deferred`.
    pub fn select_pivots(&self, shard: &mut Shard, round: usize) -> Vec<Claim> {
        shard.claims.clear();
        let mut candidates = std::mem::take(&mut shard.deferred);
        candidates.iter().for_each(|&v| shard.is_deferred[(v - shard.first_vertex) as usize] = false);
        let retried_count = compact_slice(&mut candidates, |v| self.is_unclaimed(v));
        candidates.truncate(retried_count);
        let new_vertices =
            &mut shard.vertices_by_round[shard.round_starts[round]..shard.round_starts[round + 1]];
        let new_count = compact_slice(new_vertices, |v| self.is_unclaimed(v));
        candidates.extend_from_slice(&new_vertices[..new_count]);
        for batch in parallel::split_range(candidates.len(), BATCH_SIZE) {
            let arc_count = self.gather_arcs(&mut shard.arcs, &candidates[batch.start..], batch.len());
            self.claim_or_defer(shard, &candidates[batch], arc_count, round as u8);
        }
        // A pivot that was deferred may have a smaller key than pivots that have claimed its neighbors since
        // then, so it claims all its neighbors. Any other pivot has a larger key than those of all earlier
        // rounds.
        let is_pivot = |&&v: &&u32| !shard.is_deferred[(v - shard.first_vertex) as usize];
        for &pivot in candidates[..retried_count].iter().filter(is_pivot) {
            let neighbors = self.adjacency.neighbors(pivot as usize);
            shard.claims.extend(neighbors.iter().map(|&vertex| Claim { vertex, pivot }));
        }
        shard.claims.clone()
    }

    /// Copies the arcs of `candidates[..batch_size]` to `buffer`, and returns their number. The remaining
    /// `candidates` are used only for prefetching.
    fn gather_arcs(&self, buffer: &mut ArcBuffer, candidates: &[u32], batch_size: usize) -> usize {
        let ArcBuffer { sources, targets } = buffer;
        let (adjacency, all_targets, mut end) = (self.adjacency, &self.adjacency.targets[..], 0);
        for (index, &v) in candidates[..batch_size].iter().enumerate() {
            if let Some([near, .., far]) =
                candidates.get(index + PREFETCH_DISTANCE..=index + 2 * PREFETCH_DISTANCE)
            {
                adjacency.prefetch_offset(*far as usize);
                memory::prefetch(all_targets, adjacency.offsets.get(*near as usize));
            }
            let (first_arc, neighbors) = (adjacency.offsets.get(v as usize), adjacency.neighbors(v as usize));
            if targets.len() < end + neighbors.len() + COPY_BLOCK_SIZE {
                targets.resize(2 * (end + neighbors.len() + COPY_BLOCK_SIZE), 0);
                sources.resize(targets.len(), 0);
            }
            // The surplus of a block lies beyond `end`, where the next candidate overwrites it.
            let block = all_targets.get(first_arc..first_arc + COPY_BLOCK_SIZE);
            if let Some(block) = block.filter(|_| neighbors.len() <= COPY_BLOCK_SIZE) {
                targets[end..end + COPY_BLOCK_SIZE].copy_from_slice(block);
                sources[end..end + COPY_BLOCK_SIZE].fill(v);
            } else {
                targets[end..end + neighbors.len()].copy_from_slice(neighbors);
                sources[end..end + neighbors.len()].fill(v);
            }
            end += neighbors.len();
        }
        end
    }

    /// Defers each of `candidates` that has an unclaimed neighbor with a smaller key. The others claim their
    /// unclaimed neighbors. `shard.arcs` must hold the `arc_count` arcs of `candidates`.
    fn claim_or_defer(&self, shard: &mut Shard, candidates: &[u32], arc_count: usize, round: u8) {
        let Shard {
            arcs: ArcBuffer { sources, targets }, claims, is_deferred, deferred, first_vertex, ..
        } = shard;
        let (targets, sources, states) = (&mut targets[..arc_count], &mut sources[..arc_count], self.states);
        // Each arc to an unclaimed vertex, except a loop, becomes a tentative claim.
        let mut claim_count = 0;
        for arc in 0..arc_count {
            let (u, v) = (targets[arc], sources[arc]);
            (targets[claim_count], sources[claim_count]) = (u, v);
            claim_count += usize::from((states[u as usize] != CLAIMED) & (u != v));
        }
        let first_claim = claims.len();
        let claimed_arcs = targets[..claim_count].iter().zip(&sources[..claim_count]);
        claims.extend(claimed_arcs.map(|(&vertex, &pivot)| Claim { vertex, pivot }));
        // Only a claim on another candidate needs a comparison of keys, because later rounds have larger
        // keys. The indices of these conflicts reuse the buffer of the targets.
        let (conflicts, mut conflict_count) = (targets, 0);
        for (index, claim) in claims[first_claim..].iter().enumerate() {
            conflicts[conflict_count] = index as u32;
            conflict_count += usize::from(states[claim.vertex as usize] <= round);
        }
        for &index in &conflicts[..conflict_count] {
            let Claim { vertex, pivot } = claims[first_claim + index as usize];
            is_deferred[(pivot - *first_vertex) as usize] |= (self.get_key)(vertex) < (self.get_key)(pivot);
        }
        if conflict_count > 0 {
            let must_defer = |v: u32| is_deferred[(v - *first_vertex) as usize];
            deferred.extend(candidates.iter().filter(|&&v| must_defer(v)));
            let kept_count = compact_slice(&mut claims[first_claim..], |claim| !must_defer(claim.pivot));
            claims.truncate(first_claim + kept_count);
        }
    }
}

/// Moves the `items` that satisfy `is_kept` to the front in their order, without a branch, and returns their
/// number.
#[inline(always)]
fn compact_slice<T: Copy>(items: &mut [T], is_kept: impl Fn(T) -> bool) -> usize {
    let mut count = 0;
    for index in 0..items.len() {
        let item = items[index];
        items[count] = item;
        count += usize::from(is_kept(item));
    }
    count
}
