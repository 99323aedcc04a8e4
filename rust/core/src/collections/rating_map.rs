//! Rating maps sum edge weights by key (a cluster or a coarse vertex), for one neighborhood at a time.
//!
//! One pass over the arcs adds the weights, and a second pass over the recorded keys drains the sums. Neither
//! has a branch that depends on the keys, which makes this about twice as fast as a list of distinct keys.

use bytemuck::Zeroable;

use crate::runtime::memory;

/// A sum of edge weights.
pub trait Rating: Copy + Default + PartialEq + Zeroable + Send {
    fn accumulate(self, weight: Self) -> Self;
}

impl Rating for u32 {
    #[inline(always)]
    fn accumulate(self, weight: Self) -> Self {
        self.saturating_add(weight)
    }
}

impl Rating for i64 {
    #[inline(always)]
    fn accumulate(self, weight: Self) -> Self {
        self.wrapping_add(weight)
    }
}

/// A map from keys to ratings. The calls for one neighborhood are `reserve`, any number of `add_each`, any
/// number of `take`, and `drain`, which leaves the map empty.
pub trait RatingMap<S>: Send {
    /// Creates a map for the keys below `key_count`.
    fn new(key_count: usize) -> Self;
    /// Prepares for `count_items()` items. A map that does not need the count does not evaluate it.
    #[inline(always)]
    fn reserve(&mut self, _count_items: impl FnOnce() -> usize) {}
    /// Adds the weight of each item to the rating of `get_key(item)`.
    fn add_each(&mut self, items: &[u32], weights: impl Iterator<Item = S>, get_key: impl Fn(usize) -> u32);
    /// The keys of the first `len` items of the last drained neighborhood.
    fn drained_keys(&self, len: usize) -> &[u32];
    /// The number of items that were added since the last drain.
    fn len(&self) -> usize;
    /// Returns the rating of `key`, and sets it to zero.
    fn take(&mut self, key: u32) -> S;
    /// Yields (key, rating) for every added item; the rating is zero if the key was yielded before. The
    /// iterator clears the ratings, so it must be exhausted.
    fn drain(&mut self) -> impl Iterator<Item = (u32, S)>;
}

/// A rating map with an array entry for each key. The array length is a power of two, and keys that are
/// equal modulo that length share a rating.
pub struct DenseRatingMap<S = u32> {
    ratings: Vec<S>,
    /// The first `len` entries are the keys of the added items.
    keys: Vec<u32>,
    len: usize,
}

impl<S> DenseRatingMap<S> {
    /// The array of ratings, for prefetching.
    pub fn ratings(&self) -> &[S] {
        &self.ratings
    }
}

impl DenseRatingMap {
    /// Like [`RatingMap::add_each`], for an adjacency list. Without `weights`, each arc has weight 1.
    #[inline(always)]
    pub fn add_arcs(&mut self, row: (&[u32], Option<&[u32]>), get_key: impl Fn(usize) -> u32) {
        match row {
            (neighbors, None) => self.add_each(neighbors, (0..neighbors.len()).map(|_| 1), get_key),
            (neighbors, Some(weights)) => self.add_each(neighbors, weights.iter().copied(), get_key),
        }
    }
}

// The methods slice the array to `..=mask`, which lets the compiler remove the bounds checks.
impl<S: Rating> RatingMap<S> for DenseRatingMap<S> {
    /// Pages that hold no used key cost no physical memory.
    fn new(key_count: usize) -> Self {
        Self { ratings: memory::alloc_zeroed_lazy(key_count.next_power_of_two()), keys: Vec::new(), len: 0 }
    }

    #[inline(always)]
    fn add_each(&mut self, items: &[u32], weights: impl Iterator<Item = S>, get_key: impl Fn(usize) -> u32) {
        let range = self.len..self.len + items.len();
        if self.keys.len() < range.end {
            self.keys.resize(2 * range.end, 0);
        }
        self.len = range.end;
        let (keys, mask) = (self.keys[range].iter_mut().zip(items), self.ratings.len() - 1);
        let ratings = &mut self.ratings[..=mask];
        for ((key, &item), weight) in keys.zip(weights) {
            *key = get_key(item as usize);
            let rating = &mut ratings[*key as usize & mask];
            *rating = rating.accumulate(weight);
        }
    }

    #[inline(always)]
    fn drained_keys(&self, len: usize) -> &[u32] {
        &self.keys[..len]
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn take(&mut self, key: u32) -> S {
        let mask = self.ratings.len() - 1;
        std::mem::take(&mut self.ratings[key as usize & mask])
    }

    #[inline(always)]
    fn drain(&mut self) -> impl Iterator<Item = (u32, S)> {
        let mask = self.ratings.len() - 1;
        let ratings = &mut self.ratings[..=mask];
        self.keys[..std::mem::take(&mut self.len)]
            .iter()
            .map(move |&key| (key, std::mem::take(&mut ratings[key as usize & mask])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draining_yields_each_rating_once_and_clears_the_map() {
        let mut ratings = DenseRatingMap::new(4);
        for _ in 0..2 {
            ratings.add_arcs((&[2, 6, 3, 0, 4], Some(&[5, 1, 2, 9, 4])), |u| u as u32 / 2);
            assert_eq!(ratings.take(0), 9);
            assert!(ratings.drain().eq([(1, 7), (3, 1), (1, 0), (0, 0), (2, 4)]));
        }
    }
}
