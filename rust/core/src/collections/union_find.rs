//! Disjoint sets that many tasks can merge concurrently (Anderson and Woll, 1991).
//!
//! The root of a set is always its smallest item, so the result does not depend on the order of the merges.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::runtime::{memory, parallel};

/// A shared view of the parent array. A root is its own parent.
#[derive(Clone, Copy)]
pub struct UnionFind<'a>(&'a [AtomicU32]);

impl UnionFind<'_> {
    /// Starts with a singleton for each item below `len`, lets `merge_sets` merge them, and returns the
    /// smallest item of each item's set.
    pub fn compute_roots(len: usize, merge_sets: impl FnOnce(UnionFind)) -> Vec<u32> {
        let mut parents = parallel::tabulate(len, |item| item as u32);
        let sets = UnionFind(memory::as_atomic_slice(&mut parents));
        merge_sets(sets);
        parallel::tabulate(len, |item| sets.find(item as u32))
    }

    #[inline(always)]
    fn parent(self, item: u32) -> u32 {
        self.0[item as usize].load(Relaxed)
    }

    /// Returns the root of `item`, with path halving.
    #[inline(always)]
    pub fn find(self, mut item: u32) -> u32 {
        loop {
            let parent = self.parent(item);
            let grandparent = self.parent(parent);
            if parent == grandparent {
                return parent;
            }
            self.0[item as usize].store(grandparent, Relaxed);
            item = grandparent;
        }
    }

    /// Merges the sets of `a` and `b`, and returns the root of the union at the time of the merge.
    #[inline]
    pub fn union(self, mut a: u32, mut b: u32) -> u32 {
        loop {
            (a, b) = (self.find(a), self.find(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return low;
            }
        }
    }
}

/// The set of one vertex, for a loop over its adjacency list. It caches the last known root.
pub struct RowSet<'a> {
    sets: UnionFind<'a>,
    root: u32,
}

impl<'a> RowSet<'a> {
    pub fn new(sets: UnionFind<'a>, item: u32) -> Self {
        Self { sets, root: item }
    }

    /// Merges this set with that of `item` if `condition` holds. The only branch is rarely taken, because
    /// most neighbors already have the cached root as their parent.
    #[inline(always)]
    pub fn union_if(&mut self, condition: bool, item: u32) {
        if condition & (self.sets.parent(item) != self.root) {
            self.root = self.sets.union(self.root, item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_same_on_any_thread_count;

    #[test]
    fn concurrent_merges_give_the_smallest_item_of_each_set() {
        // Item i is merged with item i + 5, in a scattered order, so the sets are the residues modulo 5.
        let pair_count = 100_003;
        let roots = assert_same_on_any_thread_count(|| {
            UnionFind::compute_roots(pair_count + 5, |sets| {
                parallel::map_ranges(pair_count, |range| {
                    range
                        .map(|index| (index * 7919 % pair_count) as u32)
                        .for_each(|i| _ = sets.union(i, i + 5))
                });
            })
        });
        assert!(roots.iter().enumerate().all(|(item, &root)| root as usize == item % 5));
    }
}
