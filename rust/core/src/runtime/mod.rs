//! The execution environment of the algorithms: threads, cancellation, progress, memory and random numbers.
//!
//! The algorithms never name a thread pool. The primitives in [`parallel`] distribute tasks over the rayon
//! pool that the calling thread belongs to, and run them sequentially on any other thread. Rayon's global
//! pool, which does not survive a fork, is therefore never started. [`run`] runs a job on a dedicated pool and
//! monitors it; [`run_inline`] avoids that overhead for a small job.

mod budget;
mod job;
mod job_context;
pub mod memory;
pub mod parallel;
mod pool;
pub mod random;
mod scheduling;

pub use job::{Timing, run, run_inline};
pub use job_context::{Progress, check_interrupt, report_progress, run_with_deadline};
pub use pool::{MAX_THREADS, get_default_thread_count};
