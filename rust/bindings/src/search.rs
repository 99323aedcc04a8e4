//! The options and the output that the solvers share.

use std::time::Duration;

use partita_core::cluster::MAX_SEQUENTIAL_SIZE;
use partita_core::graph::Graph as CoreGraph;
use partita_core::options::{Budget, SearchOptions, Solution};
use partita_core::runtime::Timing;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::arrays::into_id_array;
use crate::execution::{ExecutionOptions, UNBOUNDED_STEPS};
use crate::graph::Graph;

/// The strong preset takes about this many times as long as the default one.
const STRONG_PRESET_COST_FACTOR: usize = 16;

/// The return value of a solver.
#[pyclass(frozen, get_all, module = "partita._native")]
pub struct SolverOutput {
    /// The labels, or an object that is specific to the solver.
    solution: Py<PyAny>,
    /// The number of steps of the budget that were completed.
    work: u64,
    seconds: f64,
    /// The part of `seconds` that was spent outside parallel sections.
    serial_seconds: f64,
}

impl SolverOutput {
    pub fn new<'py>(
        py: Python<'py>,
        solution: impl IntoPyObject<'py>,
        work: u64,
        timing: Timing,
    ) -> PyResult<Self> {
        let seconds = timing.total.as_secs_f64();
        let serial_seconds = seconds - timing.parallel.as_secs_f64();
        Ok(Self { solution: solution.into_py_any(py)?, work, seconds, serial_seconds })
    }
}

/// The result of a searching solver of the core.
pub trait IntoSolverOutput: Clone + Send {
    fn into_output(self, py: Python<'_>, timing: Timing) -> PyResult<SolverOutput>;
}

impl IntoSolverOutput for Solution {
    fn into_output(self, py: Python<'_>, timing: Timing) -> PyResult<SolverOutput> {
        SolverOutput::new(py, into_id_array(py, self.labels), self.step_count, timing)
    }
}

/// The preset, the seed and the budget of a search. At most one of `time_limit` and `work` is set.
#[derive(FromPyObject)]
pub struct NativeSearchOptions {
    preset: String,
    seed: u64,
    /// The remaining time in seconds.
    time_limit: Option<f64>,
    work: Option<u64>,
}

impl NativeSearchOptions {
    pub fn to_core(&self) -> partita_core::Result<SearchOptions> {
        let to_duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let budget = self.time_limit.map(to_duration).map(Budget::Time).or(self.work.map(Budget::Steps));
        Ok(SearchOptions { preset: self.preset.parse()?, budget, seed: self.seed })
    }

    /// Estimates the steps for each vertex and arc, given the `default_steps` of the default preset.
    pub fn estimate_steps(&self, default_steps: usize) -> usize {
        if self.time_limit.is_some() || self.work.is_some() {
            UNBOUNDED_STEPS
        } else if self.is_strong() {
            STRONG_PRESET_COST_FACTOR * default_steps
        } else {
            default_steps
        }
    }

    /// Returns `default_steps`, or 0 if the clustering engine solves `graph` sequentially. The estimate 0
    /// keeps such a job on the calling thread, since a pool would only wait for it.
    pub fn adjust_for_sequential_clustering(&self, graph: &Graph, default_steps: usize) -> usize {
        if !self.is_strong() && graph.element_count() <= MAX_SEQUENTIAL_SIZE { 0 } else { default_steps }
    }

    fn is_strong(&self) -> bool {
        self.preset == "strong"
    }

    /// Runs `solve`, which passes each best result so far to its last argument. If Ctrl-C ends the search,
    /// the `KeyboardInterrupt` has the last of those as its attribute `best_output`, with a timing of zero.
    pub fn run_solver<R: IntoSolverOutput>(
        &self,
        py: Python<'_>,
        graph: &Graph,
        execution: &ExecutionOptions,
        default_steps: usize,
        solve: impl FnOnce(&CoreGraph, SearchOptions, &mut dyn FnMut(&R)) -> partita_core::Result<R> + Send,
    ) -> PyResult<SolverOutput> {
        let mut best_result = None;
        let outcome = graph.run_job(py, execution, self.estimate_steps(default_steps), |graph| {
            solve(graph, self.to_core()?, &mut |result| best_result = Some(result.clone()))
        });
        if let (Err(error), Some(best_result)) = (&outcome, best_result)
            && error.is_instance_of::<PyKeyboardInterrupt>(py)
        {
            error.value(py).setattr("best_output", best_result.into_output(py, Timing::default())?)?;
        }
        let (result, timing) = outcome?;
        result.into_output(py, timing)
    }
}
