//! Expands the upper triangle of an adjacency matrix to symmetric rows, in O(n + m) time.
//!
//! The rows are written in batches of blocks, and each batch frees the entries that it has read. The peak
//! memory is therefore about two entries for each edge.

use bytemuck::Zeroable;

use super::adjacency::{Adjacency, Offsets};
use crate::collections::{Buckets, KeyBlocks, MAX_CHUNKS};
use crate::runtime::{memory, parallel};

const MAX_BATCH_COUNT: usize = 16;
/// A batch has at least this many blocks for each thread, for load balance.
const MIN_BLOCKS_PER_THREAD: usize = 4;

/// A (row, column, weight) triplet.
pub(super) type MatrixEntry<W> = (u32, u32, W);

/// Maps a block of rows to its bucket, or a bucket to its block. The buckets are in reverse order, because
/// the first rows are consumed first and a vector can only free its end.
#[inline(always)]
pub(super) fn reverse_block_index(blocks: KeyBlocks, index: usize) -> usize {
    blocks.block_count() - 1 - index
}

/// The entries with `row <= column` of an `n × n` matrix.
pub(super) struct UpperTriangle<W> {
    pub n: usize,
    pub blocks: KeyBlocks,
    /// Each bucket starts with the entries of its block, sorted and without duplicates.
    pub entries: Buckets<MatrixEntry<W>>,
    /// The number of those entries for each block.
    pub lengths: Vec<usize>,
}

impl<W: Zeroable + Copy + Send + Sync> UpperTriangle<W> {
    pub fn into_symmetric_csr(self) -> (Adjacency<'static>, Vec<W>) {
        let (blocks, block_count) = (self.blocks, self.blocks.block_count());
        let chunks =
            parallel::split_range(block_count, block_count.div_ceil(MAX_CHUNKS).max(1)).map(|chunk| {
                chunk.flat_map(|block| self.block_entries(block)).filter(|entry| entry.0 != entry.1)
            });
        let get_bucket = |entry: &&MatrixEntry<W>| reverse_block_index(blocks, blocks.block_of(entry.1));
        let lower = Buckets::from_chunks(chunks, block_count, get_bucket, |&(u, v, weight)| (v, u, weight));
        let mut first_arcs = vec![0];
        for (block, upper_len) in self.lengths.iter().enumerate() {
            first_arcs
                .push(first_arcs[block] + upper_len + lower.range(reverse_block_index(blocks, block)).len());
        }
        if first_arcs[block_count] <= i32::MAX as usize {
            self.write_rows(
                lower,
                &first_arcs,
                |offset| offset as u32,
                |offsets| Offsets::Narrow(offsets.into()),
            )
        } else {
            self.write_rows(
                lower,
                &first_arcs,
                |offset| offset as u64,
                |offsets| Offsets::Wide(offsets.into()),
            )
        }
    }

    fn block_entries(&self, block: usize) -> &[MatrixEntry<W>] {
        &self.entries.get(reverse_block_index(self.blocks, block))[..self.lengths[block]]
    }

    /// Merges the triangle with its strict transpose `lower`. `first_arcs` has the first arc of each block.
    fn write_rows<O: Zeroable + Send>(
        mut self,
        mut lower: Buckets<MatrixEntry<W>>,
        first_arcs: &[usize],
        convert_offset: impl Fn(usize) -> O + Sync,
        wrap_offsets: impl Fn(Vec<O>) -> Offsets<'static>,
    ) -> (Adjacency<'static>, Vec<W>) {
        let (blocks, block_count) = (self.blocks, self.blocks.block_count());
        let (mut offsets, arc_count) = (memory::alloc_zeroed(self.n + 1), first_arcs[block_count]);
        let (mut targets, mut weights) = (memory::alloc_zeroed(arc_count), memory::alloc_zeroed(arc_count));
        let row_counts = (0..block_count).map(|block| blocks.keys(block).len());
        let arc_counts = first_arcs.windows(2).map(|pair| pair[1] - pair[0]);
        let arc_outputs = parallel::split_slice(&mut targets, arc_counts.clone())
            .zip(parallel::split_slice(&mut weights, arc_counts));
        let mut outputs = parallel::split_slice(&mut offsets[1..], row_counts).zip(arc_outputs);
        let batch_len =
            block_count.div_ceil(MAX_BATCH_COUNT).max(MIN_BLOCKS_PER_THREAD * parallel::thread_count());
        for batch in parallel::split_range(block_count, batch_len) {
            parallel::map_items(
                batch.clone().zip(&mut outputs),
                |_, (block, (row_ends, (targets, weights)))| {
                    // Both halves are sorted by column within a row, so a stable counting sort gives sorted rows.
                    let halves = [lower.get(reverse_block_index(blocks, block)), self.block_entries(block)];
                    let first_row = blocks.keys(block).start;
                    let mut cursors = vec![0; row_ends.len()];
                    for half in halves {
                        half.iter().for_each(|entry| cursors[entry.0 as usize - first_row] += 1);
                    }
                    let mut prefix_sum = 0;
                    for (cursor, row_end) in cursors.iter_mut().zip(row_ends) {
                        prefix_sum += std::mem::replace(cursor, prefix_sum);
                        *row_end = convert_offset(first_arcs[block] + prefix_sum);
                    }
                    for half in halves {
                        for &(u, v, weight) in half {
                            let cursor = &mut cursors[u as usize - first_row];
                            (targets[*cursor], weights[*cursor]) = (v, weight);
                            *cursor += 1;
                        }
                    }
                },
            );
            lower.truncate(block_count - batch.end);
            self.entries.truncate(block_count - batch.end);
        }
        drop(outputs);
        (Adjacency { offsets: wrap_offsets(offsets), targets: targets.into() }, weights)
    }
}
