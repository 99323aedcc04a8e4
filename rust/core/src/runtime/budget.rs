//! Runs the steps of a search under a time or step budget.

use std::time::{Duration, Instant};

use super::job_context::{report_progress, run_with_deadline};
use crate::options::Budget;

impl Budget {
    /// Calls `run_step(0)`, `run_step(1)` and so on until one returns `false` or the budget, counted from
    /// `start`, is exhausted. Returns the number of completed steps.
    ///
    /// The deadline unwinds a step from any [`check_interrupt`](super::check_interrupt), so a step must not
    /// modify the state of the search before its last one.
    pub fn run_until_exhausted(self, start: Instant, mut run_step: impl FnMut(u64) -> bool) -> u64 {
        for step in 0.. {
            let (deadline, fraction) = match self {
                Self::Time(limit) => (
                    start.checked_add(limit),
                    start.elapsed().div_duration_f64(limit.max(Duration::from_nanos(1))),
                ),
                Self::Steps(step_count) if step < step_count => (None, step as f64 / step_count as f64),
                Self::Steps(_) => return step,
            };
            report_progress("searching", fraction);
            match run_with_deadline(deadline, || run_step(step)) {
                Some(true) => {}
                Some(false) => return step + 1,
                None => return step,
            }
        }
        u64::MAX
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_count_includes_only_completed_steps() {
        assert_eq!(Budget::Steps(5).run_until_exhausted(Instant::now(), |_| true), 5);
        assert_eq!(Budget::Steps(5).run_until_exhausted(Instant::now(), |step| step < 2), 3);
        assert_eq!(Budget::Time(Duration::ZERO).run_until_exhausted(Instant::now(), |_| true), 0);
    }
}
