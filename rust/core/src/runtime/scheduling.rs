//! Distributes the tasks of a parallel section over rayon's workers, and keeps idle workers spinning.
//!
//! A solver runs thousands of sections that last tens of microseconds. Rayon's workers sleep after a few idle
//! microseconds, and waking one takes longer than such a section. Its work stealing also sends a task to any
//! worker, whereas consecutive sections are faster if each worker revisits the data in its own cache.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::job_context::check_interrupt;

/// How long an idle worker of a running job polls for tasks before it sleeps.
const SPIN_TIMEOUT: Duration = Duration::from_millis(1);
/// How long it then sleeps before it polls again.
const IDLE_SLEEP_INTERVAL: Duration = Duration::from_micros(500);

thread_local! {
    /// The number of `rayon::join` halves on this thread's stack that another thread may be waiting for.
    static PENDING_JOIN_COUNT: Cell<usize> = const { Cell::new(0) };
}

/// Increments [`PENDING_JOIN_COUNT`] for as long as it lives.
struct PendingJoinGuard;

impl PendingJoinGuard {
    fn new() -> Self {
        PENDING_JOIN_COUNT.set(PENDING_JOIN_COUNT.get() + 1);
        Self
    }
}

impl Drop for PendingJoinGuard {
    fn drop(&mut self) {
        PENDING_JOIN_COUNT.set(PENDING_JOIN_COUNT.get() - 1);
    }
}

/// The index of the next unclaimed task of a block. The alignment prevents false sharing.
#[repr(align(128))]
struct BlockCursor(AtomicUsize);

/// Runs `run_task(0)` to `run_task(task_count - 1)` on `worker_count` workers. The tasks are divided into one
/// contiguous block for each worker. A worker starts with the block of its thread index, and then claims
/// the remaining tasks of the other blocks.
pub(super) fn distribute_tasks(task_count: usize, worker_count: usize, run_task: &(dyn Fn(usize) + Sync)) {
    let get_block_start = |block: usize| block * task_count / worker_count;
    let cursors: Vec<_> = (0..worker_count).map(|block| BlockCursor(get_block_start(block).into())).collect();
    let run_worker = || {
        let first_block = rayon::current_thread_index().unwrap_or(0);
        for block in (0..worker_count).map(|offset| (first_block + offset) % worker_count) {
            let (BlockCursor(next_task), end) = (&cursors[block], get_block_start(block + 1));
            // The load avoids a write to the cursor of a block that is exhausted.
            while next_task.load(Relaxed) < end
                && let Some(task) = Some(next_task.fetch_add(1, Relaxed)).filter(|&task| task < end)
            {
                check_interrupt();
                run_task(task);
            }
        }
    };
    spawn_workers(worker_count, &run_worker);
}

/// Calls `run_worker` `worker_count` times in parallel, through a binary tree of `rayon::join`.
fn spawn_workers(worker_count: usize, run_worker: &(dyn Fn() + Sync)) {
    if worker_count == 1 {
        return run_worker();
    }
    let is_second_half_done = AtomicBool::new(false);
    rayon::join(
        || {
            spawn_workers(worker_count / 2, run_worker);
            spin_until(|| is_second_half_done.load(Relaxed));
        },
        || {
            let _guard = PendingJoinGuard::new();
            spawn_workers(worker_count - worker_count / 2, run_worker);
            is_second_half_done.store(true, Relaxed);
        },
    );
}

/// Executes pending rayon jobs until `is_done` holds, and returns `true`. Returns `false` if there has been no
/// job for [`SPIN_TIMEOUT`].
fn spin_until(is_done: impl Fn() -> bool) -> bool {
    let mut last_job_time = Instant::now();
    while !is_done() {
        if rayon::yield_now() == Some(rayon::Yield::Executed) {
            last_job_time = Instant::now();
        } else if last_job_time.elapsed() > SPIN_TIMEOUT {
            return false;
        } else {
            std::thread::yield_now();
        }
    }
    true
}

/// Keeps the calling worker available for parallel sections until `is_finished` is set.
pub(super) fn run_idle_loop(is_finished: &AtomicBool) {
    // Rayon can start this function on top of a stolen half of a join. The job cannot finish before that
    // half returns, so waiting here would be a deadlock.
    while PENDING_JOIN_COUNT.get() == 0 && !spin_until(|| is_finished.load(Relaxed)) {
        std::thread::sleep(IDLE_SLEEP_INTERVAL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_same_on_any_thread_count;

    #[test]
    fn each_task_of_nested_sections_runs_once() {
        let run_counts = assert_same_on_any_thread_count(|| {
            let run_counts: Vec<_> = (0..13 * 11).map(|_| AtomicUsize::new(0)).collect();
            distribute_tasks(13, 5, &|outer| {
                distribute_tasks(11, 3, &|inner| _ = run_counts[outer * 11 + inner].fetch_add(1, Relaxed))
            });
            run_counts.into_iter().map(AtomicUsize::into_inner).collect::<Vec<_>>()
        });
        assert_eq!(run_counts, [1; 13 * 11]);
    }
}
