//! Divides the key space into geometrically growing intervals, one for each round.
//!
//! The round of a vertex is a table lookup on the highest bits of its key, so the order is never sorted.

use crate::graph::Adjacency;

/// This many of the highest bits of a key are its bucket, which determines its round.
const BUCKET_BITS: u32 = 12;
const BUCKET_COUNT: usize = 1 << BUCKET_BITS;
/// The first round covers about `FIRST_ROUND_DENSITY / (1 + mean_degree)` of the key space, so that few of
/// its vertices are adjacent.
const FIRST_ROUND_DENSITY: f64 = 0.25;
/// The first round has this many further buckets. With fewer, the growth would round down to no bucket.
const MIN_FIRST_ROUND_BUCKETS: usize = 4;
/// Each round extends the covered key space by this fraction. A smaller value defers fewer vertices, but
/// makes the memory accesses of a round sparser.
const GROWTH_RATE: f64 = 0.33;
/// The number of keys that are computed in one vectorized loop.
const HASH_BATCH_SIZE: usize = 256;

/// A non-decreasing map from keys to fewer than 32 rounds.
pub(super) struct RoundSchedule {
    bucket_to_round: Vec<u8>,
}

impl RoundSchedule {
    pub fn new(adjacency: &Adjacency) -> Self {
        let mean_degree = adjacency.targets.len() as f64 / adjacency.n().max(1) as f64;
        let first_round_buckets = (FIRST_ROUND_DENSITY * BUCKET_COUNT as f64 / (1.0 + mean_degree)) as usize
            + MIN_FIRST_ROUND_BUCKETS;
        let (mut bucket_to_round, mut round) = (vec![0; first_round_buckets], 0);
        while bucket_to_round.len() < BUCKET_COUNT {
            let end = (bucket_to_round.len() as f64 * (1.0 + GROWTH_RATE)) as usize;
            round += 1;
            bucket_to_round.resize(end.min(BUCKET_COUNT), round);
        }
        Self { bucket_to_round }
    }

    pub fn round_count(&self) -> usize {
        usize::from(self.bucket_to_round[BUCKET_COUNT - 1]) + 1
    }

    /// Sets `rounds[i]` to the round of the vertex `first_vertex + i`.
    pub fn assign_rounds(&self, first_vertex: usize, rounds: &mut [u8], get_key: impl Fn(u32) -> u64) {
        look_up_rounds(first_vertex, rounds, get_key, &self.bucket_to_round);
    }
}

/// The keys are computed in a loop without the table lookup, so that the compiler can vectorize the hash.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+avx512vl"))]
fn look_up_rounds<K: Fn(u32) -> u64>(
    first_vertex: usize,
    rounds: &mut [u8],
    get_key: K,
    bucket_to_round: &[u8],
) {
    let mut buckets = [0_u16; HASH_BATCH_SIZE];
    for (batch_index, rounds) in rounds.chunks_mut(HASH_BATCH_SIZE).enumerate() {
        let vertices = (first_vertex + batch_index * HASH_BATCH_SIZE) as u32..;
        buckets[..rounds.len()]
            .iter_mut()
            .zip(vertices)
            .for_each(|(bucket, v)| *bucket = (get_key(v) >> (u64::BITS - BUCKET_BITS)) as u16);
        rounds
            .iter_mut()
            .zip(buckets)
            .for_each(|(round, bucket)| *round = bucket_to_round[usize::from(bucket)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Offsets;

    #[test]
    fn ascending_keys_get_consecutive_rounds_at_any_mean_degree() {
        for degree in [0, 10, 100_000] {
            let offsets = Offsets::Narrow(vec![0, degree].into());
            let schedule =
                RoundSchedule::new(&Adjacency { offsets, targets: vec![0; degree as usize].into() });
            let mut rounds = vec![0; BUCKET_COUNT];
            schedule.assign_rounds(0, &mut rounds, |v| u64::from(v) << (u64::BITS - BUCKET_BITS));
            rounds.dedup();
            assert!(rounds.into_iter().map(usize::from).eq(0..schedule.round_count()));
            assert!(schedule.round_count() < 32);
        }
    }
}
