//! The order in which PIVOT visits the vertices, as a key for each vertex. A smaller key comes first.

use crate::Result;
use crate::error::bail_invalid;
use crate::runtime::parallel;

/// The seed of Spark's `xxhash64`.
const SPARK_SEED: u64 = 42;

/// The order in which PIVOT visits the vertices.
#[derive(Clone, Copy, Debug)]
pub enum PivotOrder<'a> {
    /// Ascending order of Spark's `xxhash64(seed, id)` of two 64-bit integers, as a signed number. The hash
    /// is a bijection of the id, so distinct ids never tie.
    Seeded {
        /// The first argument of the hash.
        seed: u64,
        /// A distinct id for each vertex. The default is its index.
        ids: Option<&'a [i64]>,
    },
    /// A permutation of the vertices, from first to last.
    Given(&'a [u32]),
}

/// Returns the function from an id to its key for [`PivotOrder::Seeded`].
pub(super) fn make_id_hasher(seed: u64) -> impl Fn(i64) -> u64 + Copy {
    // Spark hashes each argument with the hash of the previous one as the seed.
    let seed_hash = xxh64(seed, SPARK_SEED);
    // Flipping the sign bit turns the signed order into the unsigned order.
    move |id| xxh64(id as u64, seed_hash) ^ (1 << 63)
}

/// Computes XXH64 of the eight little-endian bytes of `value`. A library's function for any length is not
/// inlined, and then takes a sixth of PIVOT's time.
#[inline(always)]
fn xxh64(value: u64, seed: u64) -> u64 {
    const PRIME_1: u64 = 0x9e37_79b1_85eb_ca87;
    const PRIME_2: u64 = 0xc2b2_ae3d_27d4_eb4f;
    const PRIME_3: u64 = 0x1656_67b1_9e37_79f9;
    const PRIME_4: u64 = 0x85eb_ca77_c2b2_ae63;
    const PRIME_5: u64 = 0x27d4_eb2f_1656_67c5;
    const INPUT_BYTES: u64 = 8;
    let lane = value.wrapping_mul(PRIME_2).rotate_left(31).wrapping_mul(PRIME_1);
    let accumulator = seed.wrapping_add(PRIME_5).wrapping_add(INPUT_BYTES) ^ lane;
    let mut hash = accumulator.rotate_left(27).wrapping_mul(PRIME_1).wrapping_add(PRIME_4);
    hash = (hash ^ (hash >> 33)).wrapping_mul(PRIME_2);
    hash = (hash ^ (hash >> 29)).wrapping_mul(PRIME_3);
    hash ^ (hash >> 32)
}

/// Returns the position of each vertex in `order`, or an error if that is not a permutation of `0..n`.
pub(super) fn compute_ranks(order: &[u32], n: usize) -> Result<Vec<u32>> {
    const NO_RANK: u32 = u32::MAX;
    if order.len() != n {
        bail_invalid!("order has {} entries, but the graph has {n} vertices", order.len());
    }
    if let Some(rank) = parallel::find_first(n, |rank| order[rank] as usize >= n) {
        // The cast restores a negative value that the caller has reinterpreted as unsigned.
        bail_invalid!(
            "order[{rank}] is {}, but a vertex id must be at least 0 and below {n}",
            order[rank] as i32
        );
    }
    let mut ranks = parallel::tabulate(n, |_| NO_RANK);
    parallel::invert_mapping(order, &mut ranks);
    if let Some(v) = parallel::find_first(n, |v| ranks[v] == NO_RANK) {
        bail_invalid!(
            "order must be a permutation of the vertices, but it has a duplicate and omits vertex {v}"
        );
    }
    Ok(ranks)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_hash_equals_the_xxh64_of_the_library(value: u64, seed: u64) {
            proptest::prop_assert_eq!(xxh64(value, seed), xxhash_rust::xxh64::xxh64(&value.to_le_bytes(), seed));
        }
    }

    #[test]
    fn ranks_exist_only_for_a_permutation() {
        assert_eq!(compute_ranks(&[2, 0, 1], 3).unwrap(), [1, 2, 0]);
        let get_message = |order: &[u32]| compute_ranks(order, 3).unwrap_err().to_string();
        assert!(get_message(&[0, 1]).starts_with("order has 2 entries"));
        assert!(get_message(&[0, u32::MAX, 1]).starts_with("order[1] is -1"));
        assert!(get_message(&[0, 2, 2]).ends_with("omits vertex 1"));
    }
}
