//! Parallel sums by label, for as many labels as there are vertices. O(n).
//!
//! [`parallel::sum_by_key`] gives each task a table of all keys, and so is sequential if there are that many.
//! Here all tasks add to one array atomically. Integer addition is commutative, so the result is deterministic.

use std::sync::atomic::Ordering::Relaxed;

use crate::runtime::{memory, parallel};

/// A task accumulates sums in a direct-mapped cache of this size, and flushes an entry only when another label
/// needs it. A frequent label therefore causes no contention between cores.
const CACHE_LEN: usize = 1024;

/// Returns the wrapping sum of the `values` of each label below `label_count`.
pub fn sum_by_label(labels: &[u32], values: &[u32], label_count: usize) -> Vec<u32> {
    let mut sums = memory::alloc_zeroed::<u32>(label_count);
    if labels.len() <= parallel::CHUNK_SIZE {
        for (&label, &value) in labels.iter().zip(values) {
            sums[label as usize] = sums[label as usize].wrapping_add(value);
        }
        return sums;
    }
    let shared_sums = memory::as_atomic_slice(&mut sums);
    let flush = |(label, sum): (u32, u32)| {
        if sum != 0 {
            shared_sums[label as usize].fetch_add(sum, Relaxed);
        }
    };
    parallel::map_ranges(labels.len(), |range| {
        let mut cache = [(0, 0_u32); CACHE_LEN];
        for (&label, &value) in labels[range.clone()].iter().zip(&values[range]) {
            let entry = &mut cache[(label.wrapping_mul(0x9e37_79b9) >> (32 - CACHE_LEN.ilog2())) as usize];
            if entry.0 != label {
                flush(std::mem::replace(entry, (label, 0)));
            }
            entry.1 = entry.1.wrapping_add(value);
        }
        cache.into_iter().for_each(flush);
    });
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, make_random_labels};

    #[test]
    fn sums_equal_those_of_sum_by_key() {
        for (len, label_count) in [(100, 7), (100_000, 7), (100_000, 50_000)] {
            let (labels, values) = (make_random_labels(len, label_count, 1), make_random_labels(len, 99, 2));
            let expected =
                parallel::sum_by_key(len, label_count, |index| (labels[index] as usize, values[index]));
            assert_eq!(
                assert_same_on_any_thread_count(|| sum_by_label(&labels, &values, label_count)),
                expected
            );
        }
    }
}
