//! Divides the residual capacity of a part among tasks that move vertices at the same time.
//!
//! The residual capacity is the maximum weight of the part minus its weight, and is negative if the part is
//! overloaded. The shares are integers that sum to it exactly, so the part meets its maximum weight if every
//! task stays within its share. Each share is the task's proportional share, rounded at random so that no
//! task is favored. The three functions differ in how the proportions are given and in how they round.

use crate::runtime::random::{Rng, Seed};

/// The random bits of a rounding offset in a [`SequentialDivision`] and in [`draw_rounding_offset`].
const SEQUENTIAL_OFFSET_BITS: u32 = 16;
const INTERVAL_OFFSET_BITS: u32 = 24;

/// The change in one weight of one part that a task may make without a balance penalty: from
/// `capacity − tolerance` to `capacity`.
#[derive(Clone, Copy, Debug)]
pub struct CapacityShare {
    pub capacity: i64,
    /// The task's share of the part's weight tolerance, which is the width of the penalty-free interval below
    /// the maximum weight.
    pub tolerance: f32,
}

/// Returns one of `task_count` equal shares, where `task_count` is a power of two. The tasks must pass
/// consecutive values of `rotation`, which selects the tasks that receive the remainder of the division.
#[inline(always)]
pub fn divide_evenly(capacity: i64, tolerance: i64, task_count: usize, rotation: usize) -> CapacityShare {
    debug_assert!(task_count.is_power_of_two());
    // The arithmetic shift rounds down, also for a negative capacity.
    let capacity = (capacity + (rotation % task_count) as i64) >> task_count.ilog2();
    CapacityShare { capacity, tolerance: tolerance as f32 / task_count as f32 }
}

/// A task's proportion, as a subinterval of `[0, 1]`. The intervals of all tasks tile `[0, 1]`.
#[derive(Clone, Copy, Debug)]
pub struct ShareInterval {
    pub start: f64,
    pub end: f64,
}

impl ShareInterval {
    #[inline(always)]
    pub fn width(self) -> f32 {
        (self.end - self.start) as f32
    }
}

/// Returns a number in `[0, 1)` that depends only on `seed` and `weight_index`.
#[inline(always)]
pub fn draw_rounding_offset(seed: Seed, weight_index: usize) -> f64 {
    (seed.hash(weight_index) >> (u64::BITS - INTERVAL_OFFSET_BITS)) as f64
        / f64::from(1 << INTERVAL_OFFSET_BITS)
}

/// Returns the share `⌊capacity · end + rounding_offset⌋ − ⌊capacity · start + rounding_offset⌋`. All tasks
/// must pass the same `rounding_offset` in `[0, 1)`, so that the sum of their shares telescopes.
#[inline(always)]
pub fn divide_by_interval(
    capacity: i64,
    tolerance: i64,
    interval: ShareInterval,
    rounding_offset: f64,
) -> CapacityShare {
    let round = |fraction: f64| (capacity as f64 * fraction + rounding_offset).floor();
    CapacityShare {
        capacity: (round(interval.end) - round(interval.start)) as i64,
        tolerance: tolerance as f32 * interval.width(),
    }
}

/// A division in proportion to integer share weights, in which the tasks take their shares one by one.
pub struct SequentialDivision {
    remaining_capacity: i64,
    remaining_share_weight: u64,
    total_share_weight: u64,
    tolerance: i64,
}

impl SequentialDivision {
    pub fn new(capacity: i64, tolerance: i64, total_share_weight: u64) -> Self {
        Self {
            remaining_capacity: capacity,
            remaining_share_weight: total_share_weight,
            total_share_weight,
            tolerance,
        }
    }

    /// Removes the share of a task with a positive `share_weight`. The last task gets all that remains.
    pub fn take_share(&mut self, share_weight: u32, rng: &mut Rng) -> CapacityShare {
        let rounding_offset =
            rng.next_below(1 << SEQUENTIAL_OFFSET_BITS) as f64 / f64::from(1 << SEQUENTIAL_OFFSET_BITS);
        let exact_share =
            self.remaining_capacity as f64 * f64::from(share_weight) / self.remaining_share_weight as f64;
        self.remaining_share_weight -= u64::from(share_weight);
        let is_last = self.remaining_share_weight == 0;
        let capacity =
            if is_last { self.remaining_capacity } else { (exact_share + rounding_offset).floor() as i64 };
        self.remaining_capacity -= capacity;
        CapacityShare {
            capacity,
            tolerance: self.tolerance as f32 * share_weight as f32 / self.total_share_weight as f32,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TOLERANCE: i64 = 1000;

    /// Asserts that the shares sum to `capacity` and are within `max_error` of their proportions.
    fn assert_proportional(shares: &[CapacityShare], capacity: i64, share_weights: &[u32], max_error: f64) {
        assert_eq!(shares.iter().map(|share| share.capacity).sum::<i64>(), capacity);
        let total_weight = f64::from(share_weights.iter().sum::<u32>());
        for (share, &weight) in shares.iter().zip(share_weights) {
            let fraction = f64::from(weight) / total_weight;
            assert!((share.capacity as f64 - capacity as f64 * fraction).abs() <= max_error);
            assert!((f64::from(share.tolerance) - TOLERANCE as f64 * fraction).abs() < 1e-2);
        }
    }

    proptest! {
        #[test]
        fn even_shares_are_equal_and_sum_to_the_capacity(
            capacity in -5000..5000_i64,
            log_task_count in 0..6_u32,
            rotation in 0..100_usize,
        ) {
            let task_count = 1 << log_task_count;
            let compute_share = |task| divide_evenly(capacity, TOLERANCE, task_count, rotation + task);
            let shares: Vec<_> = (0..task_count).map(compute_share).collect();
            assert_proportional(&shares, capacity, &vec![1; task_count], 1.0);
        }

        #[test]
        fn interval_shares_are_proportional_and_sum_to_the_capacity(
            capacity in -5000..5000_i64,
            share_weights in prop::collection::vec(1..100_u32, 1..9),
            seed: u64,
        ) {
            let sum_prefix = |len: usize| f64::from(share_weights[..len].iter().sum::<u32>());
            let total_weight = sum_prefix(share_weights.len());
            let compute_share = |task| {
                let (start, end) = (sum_prefix(task) / total_weight, sum_prefix(task + 1) / total_weight);
                let rounding_offset = draw_rounding_offset(Seed::new(seed), 0);
                divide_by_interval(capacity, TOLERANCE, ShareInterval { start, end }, rounding_offset)
            };
            let shares: Vec<_> = (0..share_weights.len()).map(compute_share).collect();
            assert_proportional(&shares, capacity, &share_weights, 1.0);
        }

        #[test]
        fn sequential_shares_are_proportional_and_sum_to_the_capacity(
            capacity in -5000..5000_i64,
            share_weights in prop::collection::vec(1..100_u32, 1..9),
            seed: u64,
        ) {
            let total_weight = share_weights.iter().sum::<u32>().into();
            let mut division = SequentialDivision::new(capacity, TOLERANCE, total_weight);
            let mut rng = Seed::new(seed).to_rng();
            let shares: Vec<_> =
                share_weights.iter().map(|&weight| division.take_share(weight, &mut rng)).collect();
            // A share inherits part of the rounding error of each earlier share.
            assert_proportional(&shares, capacity, &share_weights, share_weights.len() as f64);
        }
    }
}
