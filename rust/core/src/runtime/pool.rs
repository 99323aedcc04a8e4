//! Thread pools that are reused between jobs and are safe across a fork.
//!
//! Each job has exclusive use of a pool, so concurrent calls cannot cancel each other. One idle pool is
//! cached together with the ID of the process that started it. A forked child inherits that pool without
//! its threads, and must neither use nor drop it.

use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::job_context::JobContext;
use crate::{Error, Result};

/// The maximum thread count of a job.
pub const MAX_THREADS: usize = 1024;

/// The stack size of a worker. Nested sections accumulate on its stack while it steals tasks, and only the
/// pages that it touches cost memory.
const STACK_BYTES: usize = 16 << 20;

struct Pool {
    workers: ThreadPool,
    context: Arc<JobContext>,
    process_id: u32,
}

/// This mutex is only acquired with `try_lock`, because a fork can copy it in the locked state.
static IDLE_POOL: Mutex<Option<Pool>> = Mutex::new(None);

/// Returns `RAYON_NUM_THREADS` if it is set, and otherwise the number of cores that the affinity mask and
/// the CPU quota of this process allow.
pub fn get_default_thread_count() -> usize {
    let requested = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
    let count_cores = || std::thread::available_parallelism().map_or(1, usize::from);
    requested.filter(|&count| count > 0).unwrap_or_else(count_cores).min(MAX_THREADS)
}

/// The exclusive use of a pool. Dropping the lease caches the pool, unless another one is cached.
pub(super) struct PoolLease(Option<Pool>);

impl PoolLease {
    /// Takes the cached pool if it has `thread_count` threads, and otherwise starts a new one.
    pub(super) fn acquire(thread_count: usize) -> Result<Self> {
        if !(1..=MAX_THREADS).contains(&thread_count) {
            return Err(Error::invalid_parameter(
                "threads",
                format!("between 1 and {MAX_THREADS}"),
                thread_count,
            ));
        }
        let process_id = std::process::id();
        match IDLE_POOL.try_lock().ok().and_then(|mut idle_pool| idle_pool.take()) {
            Some(inherited) if inherited.process_id != process_id => std::mem::forget(inherited),
            Some(pool) if pool.workers.current_num_threads() == thread_count => {
                pool.context.reset();
                return Ok(Self(Some(pool)));
            }
            _ => {}
        }
        let context = Arc::new(JobContext::default());
        let worker_context = context.clone();
        let workers = ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("partita-{index}"))
            .start_handler(move |_| worker_context.bind_to_current_thread())
            .build()
            .map_err(|error| match partita_memory::can_allocations_fail() {
                true => Error::OutOfMemory(thread_count * STACK_BYTES),
                false => Error::InvalidInput(format!("could not start {thread_count} threads: {error}")),
            })?;
        Ok(Self(Some(Pool { workers, context, process_id })))
    }

    fn pool(&self) -> &Pool {
        self.0.as_ref().expect("a lease holds its pool until it is dropped")
    }

    pub(super) fn workers(&self) -> &ThreadPool {
        &self.pool().workers
    }

    pub(super) fn context(&self) -> &JobContext {
        &self.pool().context
    }
}

impl Drop for PoolLease {
    fn drop(&mut self) {
        if let Ok(mut idle_pool) = IDLE_POOL.try_lock()
            && idle_pool.is_none()
        {
            *idle_pool = self.0.take();
        }
    }
}
