//! The state that a running job shares with the thread that monitors it: the cancellation flag, the deadline
//! and the progress.
//!
//! A job is interrupted by unwinding with an [`Error`] as the payload. That keeps `Result` out of the inner
//! loops. `resume_unwind` does not run the panic hook, so nothing is printed.

use std::any::Any;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use crate::Error;

/// The value of [`JobContext::deadline`] while no deadline is set.
const NO_DEADLINE: u64 = 0;

/// The progress of a job.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The name of the running phase. It is empty before the first report.
    pub phase: &'static str,
    /// The estimated completed fraction of the job, from 0 to 1.
    pub fraction: f64,
}

/// One context belongs to each thread pool, and serves the jobs of that pool one after another.
#[derive(Default)]
pub(super) struct JobContext {
    is_cancelled: AtomicBool,
    /// The deadline in nanoseconds since [`EPOCH`], or [`NO_DEADLINE`].
    deadline: AtomicU64,
    progress: Mutex<Progress>,
}

/// The origin of deadlines, which makes them integers that can be stored atomically.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The payload that unwinds to [`run_with_deadline`].
struct DeadlineExceeded;

thread_local! {
    static CURRENT_CONTEXT: OnceCell<Arc<JobContext>> = const { OnceCell::new() };
}

impl JobContext {
    /// Makes this the context of the calling thread for the rest of the thread's life.
    pub(super) fn bind_to_current_thread(self: &Arc<Self>) {
        CURRENT_CONTEXT.with(|current| drop(current.set(self.clone())));
    }

    /// Prepares the context for the next job.
    pub(super) fn reset(&self) {
        self.is_cancelled.store(false, Relaxed);
        *self.progress.lock().unwrap() = Progress::default();
    }

    pub(super) fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub(super) fn progress(&self) -> Progress {
        *self.progress.lock().unwrap()
    }
}

/// Unwinds if the job was cancelled, an allocation has failed or the deadline has passed. Every parallel task
/// starts with this call. A sequential loop that can run for more than a few milliseconds must call it too.
#[inline]
pub fn check_interrupt() {
    if let Some(size) = partita_memory::get_failed_allocation_size() {
        unwind_with_error(Error::OutOfMemory(size));
    }
    CURRENT_CONTEXT.with(|current| {
        let Some(context) = current.get() else { return };
        if context.is_cancelled.load(Relaxed) {
            unwind_with_error(Error::Cancelled);
        }
        let deadline = context.deadline.load(Relaxed);
        if deadline != NO_DEADLINE && EPOCH.elapsed().as_nanos() >= deadline.into() {
            resume_unwind(Box::new(DeadlineExceeded));
        }
    });
}

/// Returns the result of `work`, or `None` if it calls [`check_interrupt`] after `deadline`. A job has a
/// single deadline, so calls must be neither nested nor concurrent.
pub fn run_with_deadline<T>(deadline: Option<Instant>, work: impl FnOnce() -> T) -> Option<T> {
    let context = CURRENT_CONTEXT.with(|current| current.get_or_init(Arc::default).clone());
    let to_nanoseconds = |deadline: Instant| {
        deadline.saturating_duration_since(*EPOCH).as_nanos().clamp(1, u64::MAX.into()) as u64
    };
    context.deadline.store(deadline.map_or(NO_DEADLINE, to_nanoseconds), Relaxed);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        check_interrupt();
        work()
    }));
    context.deadline.store(NO_DEADLINE, Relaxed);
    match outcome {
        Err(payload) if !payload.is::<DeadlineExceeded>() => resume_unwind(payload),
        outcome => outcome.ok(),
    }
}

/// Publishes the progress of the job. A `fraction` below the published one is raised to it.
pub fn report_progress(phase: &'static str, fraction: f64) {
    CURRENT_CONTEXT.with(|current| {
        if let Some(context) = current.get() {
            let mut progress = context.progress.lock().unwrap();
            *progress = Progress { phase, fraction: fraction.clamp(progress.fraction, 1.0) };
        }
    });
}

#[cold]
pub(super) fn unwind_with_error(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// Recovers the error of [`unwind_with_error`]. The payload of any other panic becomes [`Error::Internal`].
pub(super) fn convert_panic_payload(payload: Box<dyn Any + Send>) -> Error {
    match payload.downcast::<Error>() {
        Ok(error) => *error,
        Err(payload) => {
            let message = payload.downcast_ref::<String>().map(String::as_str);
            let message = message.or(payload.downcast_ref::<&str>().copied());
            Error::Internal(message.unwrap_or("panic without a message").into())
        }
    }
}
