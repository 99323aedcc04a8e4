//! Checksums of CSR arrays, which detect that borrowed arrays have been modified since validation.
//!
//! The checksum of a graph is the wrapping sum of the XXH3 hashes of the row ranges of
//! [`Adjacency::split_into_tasks`]. Validation hashes each range while it is in the cache, and a later check is
//! one parallel pass at memory bandwidth.

use std::ops::Range;

use bytemuck::cast_slice;
use twox_hash::XxHash3_64;

use super::adjacency::{Adjacency, Offsets};
use super::weights::{StoredWeight, WeightArray, WeightSum, with_slice};

/// Hashes a range of rows. If all their weights are 1, the hash equals that for `weights = None`.
pub(super) fn hash_rows(adjacency: &Adjacency, weights: Option<&WeightArray>, rows: Range<usize>) -> u64 {
    let offsets: &[u8] = match &adjacency.offsets {
        Offsets::Narrow(offsets) => cast_slice(&offsets[rows.start..=rows.end]),
        Offsets::Wide(offsets) => cast_slice(&offsets[rows.start..=rows.end]),
    };
    let hash = XxHash3_64::oneshot_with_seed(rows.start as u64, offsets);
    let arcs = adjacency.offsets.get(rows.start)..adjacency.offsets.get(rows.end);
    // Offsets that are out of range have changed, and their hash is enough to detect that.
    let Some(targets) = adjacency.targets.get(arcs.clone()) else { return hash };
    let hash = XxHash3_64::oneshot_with_seed(hash, cast_slice(targets));
    let Some(weights) = weights else { return hash };
    with_slice!(weights, |values| {
        let values = &values[arcs];
        let are_ones = values.iter().all(|value| value.widen().to_f64() == 1.0);
        if are_ones { hash } else { XxHash3_64::oneshot_with_seed(hash, cast_slice(values)) }
    })
}
