//! A rating map whose size is proportional to the neighborhood: a hash table with linear probing.
//!
//! A [`DenseRatingMap`](super::DenseRatingMap) has an entry for every key, so scattered keys cause cache
//! misses, and every thread needs 8 bytes for each key. The load factor of this table is so low that the
//! branch of a probe is almost always predicted.

use super::rating_map::RatingMap;
use crate::runtime::memory;

const MIN_SLOT_COUNT: usize = 2048;
/// The inverse of the maximum load factor.
const MIN_SLOTS_PER_ITEM: usize = 4;
/// The slot of a key is bits 32 and above of its product with one of these multipliers.
const FIBONACCI_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
const IDENTITY_MULTIPLIER: u64 = 1 << 32;

#[derive(Default)]
pub struct HashRatingMap {
    /// `2 * rating + 1` for an occupied slot, and 0 for a free one.
    encoded_ratings: Vec<i64>,
    /// The key that occupies each slot.
    slot_keys: Vec<u32>,
    /// The key and the slot of each of the `len` added items.
    item_keys: Vec<u32>,
    item_slots: Vec<u32>,
    len: usize,
    /// The number of slots for the current neighborhood, minus 1.
    mask: usize,
    /// A power of two above all keys. A table of this size needs no hashing, and is indexed by the key.
    key_bound: usize,
    multiplier: u64,
}

/// Returns the slot that `key` occupies, or else the free slot for it.
#[inline(always)]
fn find_slot(encoded_ratings: &[i64], slot_keys: &[u32], key: u32, multiplier: u64) -> usize {
    let mask = encoded_ratings.len() - 1;
    let mut slot = (u64::from(key).wrapping_mul(multiplier) >> 32) as usize & mask;
    // The minimum is 0 if the key matches or the slot is free, so one branch tests both.
    while u64::from(slot_keys[slot] ^ key).min(encoded_ratings[slot] as u64) != 0 {
        slot = (slot + 1) & mask;
    }
    slot
}

impl HashRatingMap {
    #[cold]
    fn grow(&mut self, item_count: usize) {
        let slot_count = self.encoded_ratings.len().max(self.mask + 1);
        let item_count = item_count.max(slot_count / MIN_SLOTS_PER_ITEM);
        self.encoded_ratings = memory::alloc_zeroed_lazy(slot_count);
        self.slot_keys = memory::alloc_zeroed_lazy(slot_count);
        self.item_keys = memory::alloc_zeroed_lazy(item_count);
        self.item_slots = memory::alloc_zeroed_lazy(item_count);
    }
}

impl RatingMap<i64> for HashRatingMap {
    fn new(key_count: usize) -> Self {
        Self { key_bound: key_count.next_power_of_two(), ..Self::default() }
    }

    #[inline(always)]
    fn reserve(&mut self, count_items: impl FnOnce() -> usize) {
        let item_count = count_items();
        self.mask =
            (MIN_SLOTS_PER_ITEM * item_count).max(MIN_SLOT_COUNT).next_power_of_two().min(self.key_bound) - 1;
        self.multiplier =
            if self.mask + 1 == self.key_bound { IDENTITY_MULTIPLIER } else { FIBONACCI_MULTIPLIER };
        if self.encoded_ratings.len() <= self.mask || self.item_keys.len() < item_count {
            self.grow(item_count);
        }
    }

    #[inline(always)]
    fn add_each(
        &mut self,
        items: &[u32],
        weights: impl Iterator<Item = i64>,
        get_key: impl Fn(usize) -> u32,
    ) {
        let range = self.len..self.len + items.len();
        self.len = range.end;
        let (ratings, slot_keys) =
            (&mut self.encoded_ratings[..=self.mask], &mut self.slot_keys[..=self.mask]);
        let records = self.item_keys[range.clone()].iter_mut().zip(&mut self.item_slots[range]);
        for (((item_key, item_slot), &item), weight) in records.zip(items).zip(weights) {
            let key = get_key(item as usize);
            let slot = find_slot(ratings, slot_keys, key, self.multiplier);
            (slot_keys[slot], ratings[slot]) = (key, ratings[slot].wrapping_add(weight << 1) | 1);
            (*item_key, *item_slot) = (key, slot as u32);
        }
    }

    #[inline(always)]
    fn drained_keys(&self, len: usize) -> &[u32] {
        &self.item_keys[..len]
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn take(&mut self, key: u32) -> i64 {
        let slot = find_slot(
            &self.encoded_ratings[..=self.mask],
            &self.slot_keys[..=self.mask],
            key,
            self.multiplier,
        );
        let encoded_rating = self.encoded_ratings[slot];
        // An occupied slot stays occupied, so that later probes continue past it.
        self.encoded_ratings[slot] = encoded_rating & 1;
        encoded_rating >> 1
    }

    #[inline(always)]
    fn drain(&mut self) -> impl Iterator<Item = (u32, i64)> {
        let (len, mask) = (std::mem::take(&mut self.len), self.mask);
        let ratings = &mut self.encoded_ratings[..=mask];
        let items = self.item_keys[..len].iter().zip(&self.item_slots[..len]);
        items.map(move |(&key, &slot)| (key, std::mem::take(&mut ratings[slot as usize & mask]) >> 1))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::collections::DenseRatingMap;

    /// Uses `ratings` for three prefixes of `items`, and returns what `take` and `drain` give for each.
    fn rate_prefixes(mut ratings: impl RatingMap<i64>, items: &[(u32, i64)]) -> Vec<(i64, Vec<(u32, i64)>)> {
        let (keys, weights): (Vec<_>, Vec<_>) = items.iter().copied().unzip();
        let rate_prefix = |len: usize| {
            ratings.reserve(|| len);
            ratings.add_each(&keys[..len], weights.iter().copied(), |key| key as u32);
            (ratings.take(keys[0]), ratings.drain().collect())
        };
        [items.len() / 8, items.len(), items.len() / 2].map(rate_prefix).into()
    }

    proptest! {
        #[test]
        fn ratings_equal_those_of_the_dense_map(items in prop::collection::vec((0..900_u32, -2..3_i64), 1..1200)) {
            let scattered: Vec<_> = items.iter().map(|&(key, weight)| (key * key, weight)).collect();
            for (key_count, items) in [(900 * 900, &scattered), (900, &items), (4096, &items)] {
                let expected = rate_prefixes(DenseRatingMap::new(key_count), items);
                prop_assert_eq!(rate_prefixes(HashRatingMap::new(key_count), items), expected);
            }
        }
    }
}
