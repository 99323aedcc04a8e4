//! Runs a job, and converts its interruption or panic to an error.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::job_context::{Progress, convert_panic_payload};
use super::parallel::take_parallel_time;
use super::pool::PoolLease;
use super::scheduling::run_idle_loop;
use crate::{Error, Result};

/// The interval between calls of the monitor. It is well below the 0.2 s within which Ctrl-C must take effect.
const MONITOR_INTERVAL: Duration = Duration::from_millis(40);

/// The running time of a job.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// The wall-clock time from start to end.
    pub total: Duration,
    /// The part of `total` that was spent in parallel sections with at least two tasks.
    pub parallel: Duration,
}

/// Runs `job` on `thread_count` threads, while the calling thread calls `monitor` every 40 ms.
///
/// When `monitor` returns `false`, the job is interrupted and the result is [`Error::Cancelled`].
///
/// ```
/// use partita_core::runtime::{parallel, run};
/// let (squares, _) = run(2, || Ok(parallel::map(4, |i| i * i)), |_| true).unwrap();
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
pub fn run<T: Send>(
    thread_count: usize,
    job: impl FnOnce() -> Result<T> + Send,
    mut monitor: impl FnMut(Progress) -> bool,
) -> Result<(T, Timing)> {
    let pool = PoolLease::acquire(thread_count)?;
    let (sender, receiver) = mpsc::sync_channel(1);
    let (pending_job, is_finished) = (Mutex::new(Some((job, sender))), AtomicBool::new(false));
    pool.workers().in_place_scope(|scope| {
        // The first worker to start runs the job. The others wait for its tasks in the idle loop.
        scope.spawn_broadcast(|_, _| {
            let claimed_job = pending_job.lock().unwrap().take();
            if let Some((job, sender)) = claimed_job {
                let result = run_inline(job);
                is_finished.store(true, Relaxed);
                drop(sender.send(result));
            }
            run_idle_loop(&is_finished);
        });
        let mut is_cancelled = false;
        loop {
            match receiver.recv_timeout(MONITOR_INTERVAL) {
                Ok(result) if !is_cancelled => return result,
                Err(RecvTimeoutError::Timeout) => {
                    if !is_cancelled && !monitor(pool.context().progress()) {
                        is_cancelled = true;
                        pool.context().cancel();
                    }
                }
                _ => return Err(Error::Cancelled),
            }
        }
    })
}

/// Runs `job` on the calling thread, and converts a panic or a failed allocation to an error.
pub fn run_inline<T>(job: impl FnOnce() -> Result<T>) -> Result<(T, Timing)> {
    take_parallel_time();
    let start = Instant::now();
    let value =
        catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|payload| Err(convert_panic_payload(payload)))?;
    Ok((value, Timing { total: start.elapsed(), parallel: take_parallel_time() }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::{memory, parallel};

    #[test]
    fn the_monitor_cancels_an_endless_job_and_the_pool_stays_usable() {
        let loop_forever = || -> Result<()> {
            loop {
                parallel::for_each(8, |_| {});
            }
        };
        assert!(matches!(run(2, loop_forever, |_| false), Err(Error::Cancelled)));
        assert_eq!(run(2, || Ok(parallel::map(3, |i| i)), |_| true).unwrap().0, [0, 1, 2]);
    }

    #[test]
    fn a_panic_and_a_failed_allocation_become_errors() {
        let index_out_of_bounds = || Ok(parallel::map(4, |i| [1, 2][i]));
        assert!(matches!(run(2, index_out_of_bounds, |_| true), Err(Error::Internal(_))));
        let allocate_too_much = || Ok(memory::alloc_zeroed::<u64>(1 << 58).len());
        assert!(matches!(run_inline(allocate_too_much), Err(Error::OutOfMemory(_))));
    }
}
