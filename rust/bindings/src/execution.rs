//! Runs a job of the core without the GIL, while the calling thread handles Ctrl-C and reports progress.
//!
//! Each job comes with a rough estimate of its cost, in steps of about one nanosecond. The estimate only
//! decides whether the job runs on the calling thread or on a pool, so it never affects the result.

use partita_core::Error;
use partita_core::runtime::{self, Progress, Timing};
use partita_memory::EmergencyReserve;
use pyo3::prelude::*;

use crate::errors::make_exception;

/// The estimate for a job whose duration has no bound. Such a job always runs on a pool, and can be cancelled.
pub const UNBOUNDED_STEPS: usize = usize::MAX;

/// A job with fewer steps runs on the calling thread, because it ends before sleeping threads would wake.
const MIN_PARALLEL_STEPS: usize = 1 << 18;

/// The memory that is reserved for the small allocations with which a job unwinds after it runs out of memory.
const BASE_RESERVE_BYTES: usize = 16 << 20;

/// The phase that the callback receives after the job has succeeded.
const FINAL_PHASE: &str = "done";

/// The options that every call shares.
#[derive(FromPyObject)]
pub struct ExecutionOptions {
    /// The maximum number of threads, or `None` for all cores.
    pub threads: Option<usize>,
    /// A function of the name of the phase and the fraction that is complete.
    pub callback: Option<Py<PyAny>>,
}

impl ExecutionOptions {
    /// Runs `job`, and raises its error with the vertices named by `names`.
    pub fn run_job<T: Send>(
        &self,
        py: Python<'_>,
        estimated_steps: usize,
        names: Option<&Py<PyAny>>,
        job: impl FnOnce() -> partita_core::Result<T> + Send,
    ) -> PyResult<T> {
        let (value, _) =
            self.try_run_job(py, estimated_steps, job)?.map_err(|error| make_exception(py, error, names))?;
        Ok(value)
    }

    /// Runs `job`. The outer error comes from Ctrl-C or the callback, and the inner one from the job.
    pub fn try_run_job<T: Send>(
        &self,
        py: Python<'_>,
        estimated_steps: usize,
        job: impl FnOnce() -> partita_core::Result<T> + Send,
    ) -> PyResult<partita_core::Result<(T, Timing)>> {
        let mut interruption = None;
        let should_continue = |progress| {
            interruption = Python::attach(|py| self.poll(py, progress)).err();
            interruption.is_none()
        };
        let result = py.detach(|| {
            let _reserve = create_reserve(BASE_RESERVE_BYTES)?;
            if estimated_steps < MIN_PARALLEL_STEPS {
                runtime::run_inline(job)
            } else {
                let thread_count = self.threads.unwrap_or_else(runtime::get_default_thread_count);
                runtime::run(thread_count, job, should_continue)
            }
        });
        if let Some(error) = interruption {
            return Err(error);
        }
        if let (Some(callback), Ok(_)) = (&self.callback, &result) {
            callback.call1(py, (FINAL_PHASE, 1.0))?;
        }
        Ok(result)
    }

    /// Runs Python's signal handlers, and calls the callback once the job has named a phase.
    fn poll(&self, py: Python<'_>, progress: Progress) -> PyResult<()> {
        py.check_signals()?;
        if let Some(callback) = self.callback.as_ref().filter(|_| !progress.phase.is_empty()) {
            callback.call1(py, (progress.phase, progress.fraction))?;
        }
        Ok(())
    }
}

/// Maps `byte_count` bytes that the allocator releases if an allocation fails.
pub fn create_reserve(byte_count: usize) -> partita_core::Result<EmergencyReserve> {
    EmergencyReserve::new(byte_count).ok_or(Error::OutOfMemory(byte_count))
}
