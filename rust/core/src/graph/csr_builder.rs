//! Builds CSR arrays in parallel when the row lengths are not known in advance.
//!
//! Each task writes consecutive rows to a buffer. The tasks run in batches, and the output of a batch is
//! appended to the arrays while it is still in the cache. The extra memory is the output of one batch.

use super::adjacency::{Adjacency, Offsets};
use crate::runtime::{memory, parallel};

/// The tasks are divided into this many batches, unless that violates one of the next two limits.
const TARGET_BATCH_COUNT: usize = 12;
/// The lower limit balances the load, and the upper limit keeps the output of a batch in the cache.
const MIN_BATCH_TASKS_PER_THREAD: usize = 3;
const MAX_BATCH_TASKS_PER_THREAD: usize = 16;

/// The rows that one task writes. `weights` is either empty or as long as `targets`.
pub(crate) struct CsrChunk<W> {
    /// The end of each completed row in `targets`.
    row_ends: Vec<usize>,
    pub targets: Vec<u32>,
    pub weights: Vec<W>,
}

impl<W> CsrChunk<W> {
    fn new() -> Self {
        Self { row_ends: Vec::new(), targets: Vec::new(), weights: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.row_ends.clear();
        self.targets.clear();
        self.weights.clear();
    }

    /// The index in `targets` at which the current row starts.
    pub fn row_start(&self) -> usize {
        self.row_ends.last().copied().unwrap_or(0)
    }

    /// Completes the current row at the end of `targets`.
    #[inline(always)]
    pub fn end_row(&mut self) {
        self.end_row_at(self.targets.len());
    }

    /// Completes the current row before `targets[end]`, for a task that has resized `targets` in advance.
    #[inline(always)]
    pub fn end_row_at(&mut self, end: usize) {
        self.row_ends.push(end);
    }
}

pub(crate) struct BuiltCsr<W, R> {
    pub adjacency: Adjacency<'static>,
    pub weights: Vec<W>,
    /// The return value of each task.
    pub results: Vec<R>,
}

/// Calls `write_rows(task, chunk)` for every task below `task_count`, and concatenates the chunks in task
/// order. `max_row_count` and `max_arc_count` are upper bounds on the size of the result.
pub(crate) fn build_csr<W: Copy + Send + Sync, R: Send>(
    task_count: usize,
    max_row_count: usize,
    max_arc_count: usize,
    write_rows: impl Fn(usize, &mut CsrChunk<W>) -> R + Sync,
) -> BuiltCsr<W, R> {
    let mut offsets = if max_arc_count <= i32::MAX as usize {
        Offsets::Narrow(create_offsets(max_row_count).into())
    } else {
        Offsets::Wide(create_offsets(max_row_count).into())
    };
    let (mut targets, mut weights, mut results) =
        (memory::alloc_with_capacity(max_arc_count), Vec::new(), Vec::new());
    let thread_count = parallel::thread_count();
    let batch_len = (task_count / TARGET_BATCH_COUNT)
        .clamp(MIN_BATCH_TASKS_PER_THREAD * thread_count, MAX_BATCH_TASKS_PER_THREAD * thread_count);
    let mut chunks: Vec<CsrChunk<W>> = (0..task_count.min(batch_len)).map(|_| CsrChunk::new()).collect();
    for batch in parallel::split_range(task_count, chunks.len().max(1)) {
        let chunks = &mut chunks[..batch.len()];
        results.extend(parallel::map_items(&mut *chunks, |index, stored_chunk| {
            // The chunk moves to the task's stack, where its vector lengths share no cache line with others.
            let mut chunk = std::mem::replace(stored_chunk, CsrChunk::new());
            chunk.clear();
            let result = write_rows(batch.start + index, &mut chunk);
            *stored_chunk = chunk;
            result
        }));
        let mut next_arc = targets.len();
        let row_ends = chunks.iter().map(|chunk| {
            let first_arc = next_arc;
            next_arc += chunk.targets.len();
            chunk.row_ends.iter().map(move |end| first_arc + end)
        });
        match &mut offsets {
            Offsets::Narrow(offsets) => {
                parallel::extend(offsets.to_mut(), row_ends.map(|ends| ends.map(|end| end as u32)))
            }
            Offsets::Wide(offsets) => {
                parallel::extend(offsets.to_mut(), row_ends.map(|ends| ends.map(|end| end as u64)))
            }
        }
        parallel::extend(&mut targets, chunks.iter().map(|chunk| chunk.targets.iter().copied()));
        if weights.is_empty() && chunks.iter().any(|chunk| !chunk.weights.is_empty()) {
            weights = memory::alloc_with_capacity(max_arc_count);
        }
        parallel::extend(&mut weights, chunks.iter().map(|chunk| chunk.weights.iter().copied()));
    }
    targets.shrink_to_fit();
    weights.shrink_to_fit();
    BuiltCsr { adjacency: Adjacency { offsets, targets: targets.into() }, weights, results }
}

/// Returns the offsets of a graph without rows, with capacity for `max_row_count` rows.
fn create_offsets<T: Default>(max_row_count: usize) -> Vec<T> {
    let mut offsets = memory::alloc_with_capacity(max_row_count + 1);
    offsets.push(T::default());
    offsets
}
