//! The parallel primitives from which every algorithm is built.
//!
//! One call is a *parallel section*, which consists of *tasks*. The input alone determines the task
//! boundaries, and results are returned in task order, so a reduction over them gives the same bits on any
//! number of threads.

use std::cell::Cell;
use std::iter::Sum;
use std::mem::MaybeUninit;
use std::ops::{AddAssign, Range};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::job_context::check_interrupt;
use super::memory;
use super::scheduling::distribute_tasks;

/// The number of items for each task of a loop that spends about a nanosecond on an item.
pub const CHUNK_SIZE: usize = 1 << 14;
/// A task of [`sum_by_key`] reads at least this many items for each key, which amortizes its table.
const MIN_ITEMS_PER_KEY: usize = 16;
/// [`sort`] sorts a slice of up to this length sequentially.
const MAX_SEQUENTIAL_SORT_LEN: usize = 4 * CHUNK_SIZE;

thread_local! {
    static IS_IN_SECTION: Cell<bool> = const { Cell::new(false) };
    static PARALLEL_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Returns and resets the time that this thread has spent in outermost sections with several tasks.
pub(super) fn take_parallel_time() -> Duration {
    IS_IN_SECTION.set(false);
    PARALLEL_TIME.take()
}

/// The number of threads on which sections run. It may determine buffer sizes, but never a result.
pub fn thread_count() -> usize {
    if rayon::current_thread_index().is_some() { rayon::current_num_threads() } else { 1 }
}

/// Runs `run_task(0)` to `run_task(task_count - 1)` concurrently, in any order.
pub fn for_each(task_count: usize, run_task: impl Fn(usize) + Sync) {
    run_section(task_count, &run_task);
}

/// This function is not generic, so that it is compiled once.
fn run_section(task_count: usize, run_task: &(dyn Fn(usize) + Sync)) {
    let start = (task_count > 1 && !IS_IN_SECTION.replace(true)).then(Instant::now);
    let worker_count = thread_count().min(task_count);
    if worker_count <= 1 {
        for task in 0..task_count {
            check_interrupt();
            run_task(task);
        }
    } else {
        distribute_tasks(task_count, worker_count, run_task);
    }
    if let Some(start) = start {
        IS_IN_SECTION.set(false);
        PARALLEL_TIME.set(PARALLEL_TIME.get() + start.elapsed());
    }
}

/// Runs `run_task(index, item)` as one task for each of `items`, and returns the results in order.
pub fn map_items<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    run_task: impl Fn(usize, I) -> T + Sync,
) -> Vec<T> {
    // Each mutex is locked once, by one task, to move the item out and the result in.
    let cells: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    for_each(cells.len(), |index| {
        let (item, result) = &mut *cells[index].lock().unwrap();
        *result = item.take().map(|item| run_task(index, item));
    });
    cells.into_iter().filter_map(|cell| cell.into_inner().unwrap().1).collect()
}

/// Returns the results of `run_task(0)` to `run_task(task_count - 1)`.
pub fn map<T: Send>(task_count: usize, run_task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    map_items(0..task_count, |task, _| run_task(task))
}

/// Splits `0..len` into consecutive ranges of `range_len` indices. The last one may be shorter.
pub fn split_range(len: usize, range_len: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    (0..len.div_ceil(range_len)).map(move |index| index * range_len..len.min((index + 1) * range_len))
}

/// Runs one task for each range of [`CHUNK_SIZE`] indices below `len`, and returns the results in order.
pub fn map_ranges<T: Send>(len: usize, run_task: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    map_items(split_range(len, CHUNK_SIZE), |_, range| run_task(range))
}

/// Splits `values` into consecutive slices of the given `lengths`.
pub fn split_slice<T>(
    mut values: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.into_iter().map(move |len| values.split_off_mut(..len).expect("the lengths fit in the slice"))
}

/// Calls `update(index, &mut values[index])` for every index.
pub fn update_each<T: Send>(values: &mut [T], update: impl Fn(usize, &mut T) + Sync) {
    map_items(values.chunks_mut(CHUNK_SIZE), |chunk, values| {
        values.iter_mut().enumerate().for_each(|(offset, value)| update(chunk * CHUNK_SIZE + offset, value));
    });
}

/// Returns the vector of `get_value(0)` to `get_value(len - 1)`.
pub fn tabulate<T: Copy + Send>(len: usize, get_value: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut values = memory::alloc_with_capacity(len);
    extend(&mut values, split_range(len, CHUNK_SIZE).map(|range| range.map(&get_value)));
    values
}

/// Appends the items of all `chunks` to `values`, with one task for each chunk.
pub fn extend<T: Copy + Send, C: ExactSizeIterator<Item = T> + Send>(
    values: &mut Vec<T>,
    chunks: impl IntoIterator<Item = C>,
) {
    let chunks: Vec<C> = chunks.into_iter().collect();
    let lengths: Vec<usize> = chunks.iter().map(C::len).collect();
    let added_count = lengths.iter().sum();
    if added_count <= CHUNK_SIZE {
        return chunks.into_iter().for_each(|chunk| values.extend(chunk));
    }
    memory::check_available_memory::<T>(added_count);
    values.reserve(added_count);
    map_items(split_slice(values.spare_capacity_mut(), lengths).zip(chunks), |_, (output, chunk)| {
        let written_count =
            output.iter_mut().zip(chunk).map(|(entry, item)| *entry = MaybeUninit::new(item)).count();
        assert_eq!(written_count, output.len());
    });
    // SAFETY: the output slices cover the first `added_count` spare entries, and each task has asserted that
    // it wrote its whole slice; a panic unwinds past this line. Zeroing the entries first would be a
    // sequential pass.
    unsafe { values.set_len(values.len() + added_count) };
}

/// Like [`extend`], but a full vector is copied in parallel to one with a capacity of at least `expected_len`.
pub fn extend_with_capacity_hint<T: Copy + Send + Sync, C: ExactSizeIterator<Item = T> + Send>(
    values: &mut Vec<T>,
    chunks: impl IntoIterator<Item = C>,
    expected_len: usize,
) {
    let chunks: Vec<C> = chunks.into_iter().collect();
    let new_len = values.len() + chunks.iter().map(C::len).sum::<usize>();
    if new_len > values.capacity() {
        let old_values = std::mem::replace(values, memory::alloc_with_capacity(new_len.max(expected_len)));
        extend(values, old_values.chunks(CHUNK_SIZE).map(|chunk| chunk.iter().copied()));
    }
    extend(values, chunks);
}

/// Concatenates `chunks`.
pub fn concat<T: Copy + Send + Sync>(chunks: &[Vec<T>]) -> Vec<T> {
    let mut values = memory::alloc_with_capacity(chunks.iter().map(Vec::len).sum());
    extend(&mut values, chunks.iter().map(|chunk| chunk.iter().copied()));
    values
}

/// Returns the indices below `len` that satisfy `predicate`, in ascending order.
pub fn filter_indices(len: usize, predicate: impl Fn(usize) -> bool + Sync) -> Vec<u32> {
    concat(&map_ranges(len, |range| {
        let mut selected = vec![0; range.len()];
        let mut count = 0;
        for index in range {
            // Every index is written, and the next one overwrites a rejected one. This avoids a branch.
            selected[count] = index as u32;
            count += usize::from(predicate(index));
        }
        selected[..count].to_vec()
    }))
}

/// Returns the sum of the values of each key below `key_count`, over the (key, value) pairs `get_item(0)` to
/// `get_item(len - 1)`. Each task has a table of all keys, so it is parallel only if there are few keys.
pub fn sum_by_key<T: Copy + Default + AddAssign + Sum + Send + Sync>(
    len: usize,
    key_count: usize,
    get_item: impl Fn(usize) -> (usize, T) + Sync,
) -> Vec<T> {
    let partial_sums =
        map_items(split_range(len, (MIN_ITEMS_PER_KEY * key_count).max(CHUNK_SIZE)), |_, range| {
            let mut sums = vec![T::default(); key_count];
            range.map(&get_item).for_each(|(key, value)| sums[key] += value);
            sums
        });
    tabulate(key_count, |key| partial_sums.iter().map(|sums| sums[key]).sum())
}

/// Sets `inverse[mapping[i]]` to `i`. If a value occurs several times in `mapping`, the thread schedule
/// decides which of its indices is stored.
pub fn invert_mapping(mapping: &[u32], inverse: &mut [u32]) {
    let inverse = memory::as_atomic_slice(inverse);
    map_ranges(mapping.len(), |range| {
        range.for_each(|index| inverse[mapping[index] as usize].store(index as u32, Relaxed))
    });
}

/// Returns the smallest index below `len` that satisfies `predicate`.
pub fn find_first(len: usize, predicate: impl Fn(usize) -> bool + Sync) -> Option<usize> {
    map_ranges(len, |mut range| range.find(|&index| predicate(index))).into_iter().flatten().next()
}

/// Sorts `items` by recursive partitioning at the median. The sort is not stable.
pub fn sort<T: Ord + Send>(items: &mut [T]) {
    if items.len() <= MAX_SEQUENTIAL_SORT_LEN {
        return items.sort_unstable();
    }
    let (lower, _, upper) = items.select_nth_unstable(items.len() / 2);
    map_items([lower, upper], |_, half| sort(half));
}

/// Reusable buffers for tasks. Each thread has its own, which stay in its cache. A task must leave nothing in
/// a buffer that can change the result of the next task.
pub struct ScratchPool<T>(Vec<PerThreadStack<T>>);

/// The idle buffers of one thread. It needs more than one only if it steals a task while it waits inside
/// another. The alignment prevents false sharing.
#[repr(align(128))]
struct PerThreadStack<T>(Mutex<Vec<T>>);

impl<T> Default for ScratchPool<T> {
    fn default() -> Self {
        Self((0..thread_count()).map(|_| PerThreadStack(Mutex::default())).collect())
    }
}

impl<T> ScratchPool<T> {
    /// Calls `run_task` with an idle buffer of this thread, or else with a new one from `create`.
    pub fn with<R>(&self, create: impl FnOnce() -> T, run_task: impl FnOnce(&mut T) -> R) -> R {
        let PerThreadStack(stack) = &self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()];
        let idle_buffer = stack.lock().unwrap().pop();
        let mut buffer = idle_buffer.unwrap_or_else(create);
        let result = run_task(&mut buffer);
        stack.lock().unwrap().push(buffer);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, make_random_labels};

    const LEN: usize = 9 * CHUNK_SIZE + 5;

    #[test]
    fn primitives_match_their_sequential_definitions() {
        let values = make_random_labels(LEN, 1000, 1);
        let is_selected = |index: usize| values[index] == 7 && index > 2 * CHUNK_SIZE;
        let (copy, selected, first) = assert_same_on_any_thread_count(|| {
            (
                tabulate(LEN, |index| values[index]),
                filter_indices(LEN, is_selected),
                find_first(LEN, is_selected),
            )
        });
        assert_eq!(copy, values);
        assert!((0..LEN as u32).filter(|&index| is_selected(index as usize)).eq(selected));
        assert_eq!(first, (0..LEN).find(|&index| is_selected(index)));
    }

    #[test]
    fn sort_matches_the_sequential_sort() {
        let mut values = make_random_labels(LEN, 1000, 2);
        let sorted = assert_same_on_any_thread_count(|| {
            let mut sorted = values.clone();
            sort(&mut sorted);
            sorted
        });
        values.sort_unstable();
        assert_eq!(sorted, values);
    }

    #[test]
    fn float_sums_do_not_depend_on_the_thread_count() {
        let get_item = |index: usize| (index % 3, 1.0 / (1 + index) as f64);
        let sums = assert_same_on_any_thread_count(|| sum_by_key(LEN, 3, get_item));
        let expected: f64 = (0..LEN).step_by(3).map(|index| get_item(index).1).sum();
        assert!((sums[0] - expected).abs() < 1e-10);
    }
}
