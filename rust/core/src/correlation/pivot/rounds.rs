//! Finds the pivots in rounds over growing prefixes of the order (after Blelloch, Fineman and Shun, 2012).
//!
//! A vertex becomes a *candidate* in the round that covers its key, unless a pivot has *claimed* it. A
//! candidate with an unclaimed neighbor of smaller key is *deferred* to the next round. Every other candidate
//! is a pivot of the sequential algorithm, and claims its neighbors. Candidates that are still deferred after
//! the last round are processed sequentially. Finally, each claimed vertex joins the claiming pivot with the
//! smallest key.
//!
//! Tasks share no mutable state. Each has a private copy of the vertex states and returns a list of claims,
//! and all tasks read those lists at the start of the next round.

use super::schedule::RoundSchedule;
use super::shard::{CLAIMED, Claim, PivotSelector, Shard};
use crate::graph::Adjacency;
use crate::runtime::{check_interrupt, memory, parallel};

/// Every shard marks all claims in its own copy of the states, so more shards would gain little.
const MAX_SHARD_COUNT: usize = 16;
/// A smaller range of vertices does not justify a parallel task.
const MIN_VERTICES_PER_TASK: usize = 1 << 12;
/// The number of claims that are filtered at once, in a buffer on the stack.
const CLAIM_BATCH_SIZE: usize = 256;

/// Returns the pivot of each vertex; a pivot is its own. The keys must be distinct, and should be distributed
/// evenly over all 64-bit values. The number of shards depends on the thread count, but the result does not.
pub(super) fn assign_pivots(adjacency: &Adjacency, get_key: impl Fn(u32) -> u64 + Sync) -> Vec<u32> {
    let (n, schedule) = (adjacency.n(), RoundSchedule::new(adjacency));
    let shard_size = n.div_ceil(parallel::thread_count().min(MAX_SHARD_COUNT)).max(MIN_VERTICES_PER_TASK);
    let mut initial_states = memory::alloc_zeroed(n);
    let mut shards = parallel::map_items(initial_states.chunks_mut(shard_size), |index, states| {
        Shard::new(adjacency, index * shard_size, states, &get_key, &schedule)
    });
    let mut state_copies = vec![Vec::new(); shards.len()];
    // Each round appends one list for each shard.
    let mut claim_lists: Vec<Vec<Claim>> = Vec::new();
    for round in 0..schedule.round_count() {
        let previous_claims = &claim_lists[claim_lists.len().saturating_sub(shards.len())..];
        let new_claims =
            parallel::map_items(shards.iter_mut().zip(&mut state_copies), |_, (shard, states)| {
                if round == 0 {
                    *states = memory::alloc_with_capacity(n);
                    states.extend_from_slice(&initial_states);
                }
                mark_claimed(states, previous_claims);
                PivotSelector { adjacency, get_key: &get_key, states }.select_pivots(shard, round)
            });
        claim_lists.extend(new_claims);
    }
    if shards.iter().any(|shard| !shard.deferred.is_empty()) {
        let states = &mut state_copies[0];
        mark_claimed(states, &claim_lists[claim_lists.len() - shards.len()..]);
        claim_lists.push(process_deferred_sequentially(adjacency, &get_key, states, &shards));
    }
    // An entry holds its pivot plus 1, so that the zeroed allocation means "unclaimed". An unclaimed vertex
    // is a pivot.
    let mut pivots = memory::alloc_zeroed::<u32>(n);
    apply_claims(&mut pivots, &claim_lists, |entry, pivot| {
        if *entry == 0 || get_key(pivot) < get_key(*entry - 1) {
            *entry = pivot + 1;
        }
    });
    parallel::update_each(&mut pivots, |v, entry| *entry = entry.checked_sub(1).unwrap_or(v as u32));
    debug_assert!(
        pivots
            .iter()
            .zip(0..)
            .all(|(&pivot, v)| pivots[pivot as usize] == pivot && get_key(pivot) <= get_key(v)),
        "each vertex must be assigned to a pivot that does not come after it"
    );
    pivots
}

fn mark_claimed(states: &mut [u8], claim_lists: &[Vec<Claim>]) {
    for claims in claim_lists {
        claims.iter().for_each(|claim| states[claim.vertex as usize] = CLAIMED);
    }
}

/// Calls `update(&mut entries[claim.vertex], claim.pivot)` for every claim.
///
/// Each thread reads all claims and applies those in its own range of vertices. That is several times faster
/// than threads that write to the same cache lines.
fn apply_claims(entries: &mut [u32], claim_lists: &[Vec<Claim>], update: impl Fn(&mut u32, u32) + Sync) {
    let range_size = entries.len().div_ceil(parallel::thread_count()).max(MIN_VERTICES_PER_TASK);
    parallel::map_items(entries.chunks_mut(range_size), |range_index, entries| {
        // The vertices of these claims are relative to the start of the range.
        let mut local_claims = [Claim { vertex: 0, pivot: 0 }; CLAIM_BATCH_SIZE];
        for batch in claim_lists.iter().flat_map(|claims| claims.chunks(CLAIM_BATCH_SIZE)) {
            let mut count = 0;
            for &Claim { vertex, pivot } in batch {
                // A vertex below the range wraps to a large value. Every claim is written, and the next one
                // overwrites a claim outside the range, which avoids a branch. The remainder removes the
                // bounds check.
                let vertex = vertex.wrapping_sub((range_index * range_size) as u32);
                local_claims[count % CLAIM_BATCH_SIZE] = Claim { vertex, pivot };
                count += usize::from((vertex as usize) < entries.len());
            }
            local_claims[..count]
                .iter()
                .for_each(|claim| update(&mut entries[claim.vertex as usize], claim.pivot));
        }
    });
}

/// Runs sequential PIVOT on the vertices that are still deferred, and returns its claims. A random order
/// leaves few.
fn process_deferred_sequentially(
    adjacency: &Adjacency,
    get_key: impl Fn(u32) -> u64,
    states: &mut [u8],
    shards: &[Shard],
) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut deferred: Vec<_> =
        shards.iter().flat_map(|shard| &shard.deferred).map(|&v| (get_key(v), v)).collect();
    parallel::sort(&mut deferred);
    for (_, pivot) in deferred {
        if states[pivot as usize] != CLAIMED {
            check_interrupt();
            for &vertex in adjacency.neighbors(pivot as usize) {
                states[vertex as usize] = CLAIMED;
                claims.push(Claim { vertex, pivot });
            }
        }
    }
    claims
}
