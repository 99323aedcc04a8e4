//! A stable parallel counting sort, in two stages for a large key space.
//!
//! [`Buckets`] counts the items of each (chunk, bucket) pair, and then lets each chunk fill its own slice of
//! each bucket. That takes O(items + chunks × buckets) time and no atomics. To sort by many keys, [`KeyBlocks`]
//! assigns a range of keys to each bucket, and [`KeyGroups`] sorts each bucket sequentially.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::runtime::{memory, parallel};

/// With more buckets, the write positions of a chunk no longer stay in the cache.
const MAX_BUCKETS: usize = 512;
/// This limit bounds the sequential construction of the table of (chunk, bucket) slices.
pub const MAX_CHUNKS: usize = 128;
/// A chunk has at least this many items for each bucket, which amortizes its row of that table.
const MIN_ITEMS_PER_BUCKET: usize = 32;

/// Items that are grouped by a small key. Each bucket keeps the input order of its items.
pub struct Buckets<T> {
    /// Bucket `b` consists of `items[starts[b]..starts[b + 1]]`.
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Zeroable + Copy + Send> Buckets<T> {
    /// Puts `get_item(i)` into the bucket `get_bucket(i)`, for every `i` below `len`.
    pub fn new(
        len: usize,
        bucket_count: usize,
        get_bucket: impl Fn(usize) -> usize + Sync,
        get_item: impl Fn(usize) -> T + Sync,
    ) -> Self {
        let chunk_len =
            len.div_ceil(MAX_CHUNKS).max(parallel::CHUNK_SIZE).max(MIN_ITEMS_PER_BUCKET * bucket_count);
        Self::from_chunks(
            parallel::split_range(len, chunk_len),
            bucket_count,
            |&index| get_bucket(index),
            get_item,
        )
    }

    /// Puts `get_item(x)` into the bucket `get_bucket(&x)`, for every `x` of the `chunks`. Each chunk is a task.
    pub fn from_chunks<X, C: Iterator<Item = X> + Clone + Send>(
        chunks: impl Iterator<Item = C> + Clone,
        bucket_count: usize,
        get_bucket: impl Fn(&X) -> usize + Sync,
        get_item: impl Fn(X) -> T + Sync,
    ) -> Self {
        let counts_by_chunk = parallel::map_items(chunks.clone(), |_, chunk| {
            let mut counts = vec![0; bucket_count];
            chunk.for_each(|x| counts[get_bucket(&x)] += 1);
            counts
        });
        let len = counts_by_chunk.iter().flatten().sum();
        let mut items = memory::alloc_zeroed(len);
        let mut starts = vec![0];
        let mut outputs_by_chunk: Vec<Vec<_>> =
            counts_by_chunk.iter().map(|_| Vec::with_capacity(bucket_count)).collect();
        let mut remaining = &mut items[..];
        for bucket in 0..bucket_count {
            for (outputs, counts) in outputs_by_chunk.iter_mut().zip(&counts_by_chunk) {
                outputs.push(
                    remaining.split_off_mut(..counts[bucket]).expect("the counts sum to len").iter_mut(),
                );
            }
            starts.push(len - remaining.len());
        }
        parallel::map_items(chunks.zip(outputs_by_chunk), |_, (chunk, mut outputs)| {
            chunk.for_each(|x| {
                let output = outputs[get_bucket(&x)].next().expect("the item was counted");
                *output = get_item(x);
            });
        });
        Self { starts, items }
    }
}

impl<T> Buckets<T> {
    pub fn bucket_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The indices of the items of `bucket` among all items.
    pub fn range(&self, bucket: usize) -> Range<usize> {
        self.starts[bucket]..self.starts[bucket + 1]
    }

    pub fn get(&self, bucket: usize) -> &[T] {
        &self.items[self.range(bucket)]
    }

    pub fn get_mut(&mut self, bucket: usize) -> &mut [T] {
        &mut self.items[self.starts[bucket]..self.starts[bucket + 1]]
    }

    /// Yields the items of each bucket.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        parallel::split_slice(&mut self.items, self.starts.windows(2).map(|pair| pair[1] - pair[0]))
    }

    /// Keeps the first `bucket_count` buckets, and frees the memory of the others.
    pub fn truncate(&mut self, bucket_count: usize) {
        self.starts.truncate(bucket_count + 1);
        self.items.truncate(self.starts[bucket_count]);
        self.items.shrink_to_fit();
    }

    /// Returns all items, ordered by bucket.
    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}

/// A division of the keys into blocks of 2^`shift` consecutive keys.
#[derive(Clone, Copy)]
pub struct KeyBlocks {
    key_count: usize,
    shift: u32,
}

impl KeyBlocks {
    /// Divides `0..key_count` into at most `target_block_count` blocks, a limit that is first clamped to
    /// `1..=MAX_BUCKETS`.
    pub fn new(key_count: usize, target_block_count: usize) -> Self {
        let block_len = key_count.div_ceil(target_block_count.clamp(1, MAX_BUCKETS)).next_power_of_two();
        Self { key_count, shift: block_len.ilog2() }
    }

    pub fn block_count(self) -> usize {
        self.key_count.div_ceil(1 << self.shift)
    }

    #[inline(always)]
    pub fn block_of(self, key: u32) -> usize {
        key as usize >> self.shift
    }

    pub fn keys(self, block: usize) -> Range<usize> {
        block << self.shift..self.key_count.min((block + 1) << self.shift)
    }
}

/// Reusable buffers for a sequential counting sort of the items of one block.
#[derive(Default)]
pub struct KeyGroups<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy> KeyGroups<T> {
    /// Replaces the contents by `items`, stably sorted by `get_key`, whose values lie in `keys`.
    pub fn fill(&mut self, items: &[T], keys: Range<usize>, get_key: impl Fn(&T) -> u32) {
        // The count of the key at offset i is stored at i + 2. After the prefix sum, entry i + 1 is the write
        // cursor of that key, and after the writes it is the start of the next key.
        self.starts.clear();
        self.starts.resize(keys.len() + 2, 0);
        items.iter().for_each(|item| self.starts[get_key(item) as usize - keys.start + 2] += 1);
        (1..self.starts.len()).for_each(|index| self.starts[index] += self.starts[index - 1]);
        self.items.clear();
        self.items.extend_from_slice(items);
        for item in items {
            let cursor = &mut self.starts[get_key(item) as usize - keys.start + 1];
            self.items[*cursor] = *item;
            *cursor += 1;
        }
    }

    /// All items, ordered by key.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The indices in [`KeyGroups::items`] of the items with the key `keys.start + offset`.
    #[inline(always)]
    pub fn range(&self, offset: usize) -> Range<usize> {
        self.starts[offset]..self.starts[offset + 1]
    }

    /// The items with the key `keys.start + offset`.
    pub fn get_mut(&mut self, offset: usize) -> &mut [T] {
        let range = self.range(offset);
        &mut self.items[range]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, make_random_labels};

    #[test]
    fn the_two_stages_sort_stably() {
        let keys = make_random_labels(100_000, 3000, 1);
        let get_item = |index: usize| (keys[index], index);
        let blocks = KeyBlocks::new(3000, 9);
        let sorted = assert_same_on_any_thread_count(|| {
            let buckets = Buckets::new(
                keys.len(),
                blocks.block_count(),
                |index| blocks.block_of(keys[index]),
                get_item,
            );
            let (mut groups, mut sorted) = (KeyGroups::default(), Vec::new());
            for block in 0..buckets.bucket_count() {
                groups.fill(buckets.get(block), blocks.keys(block), |item| item.0);
                (0..blocks.keys(block).len())
                    .for_each(|offset| sorted.extend_from_slice(groups.get_mut(offset)));
            }
            sorted
        });
        let mut expected: Vec<_> = (0..keys.len()).map(get_item).collect();
        expected.sort();
        assert_eq!(sorted, expected);
    }
}
