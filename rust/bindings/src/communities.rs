//! Community detection at one resolution or at several, and the search for a resolution.

use numpy::PyReadonlyArray1;
use partita_core::cluster::{CommunityConstraints, CommunityDetector};
use partita_core::graph::Graph as CoreGraph;
use pyo3::prelude::*;

use crate::arrays::{PyIndexArray, as_optional_slice, into_id_array};
use crate::execution::{ExecutionOptions, UNBOUNDED_STEPS};
use crate::graph::Graph;
use crate::search::{NativeSearchOptions, SolverOutput};

/// The estimated steps of the default preset for each vertex and arc, at one resolution.
const STEPS_PER_ELEMENT: usize = 64;

/// The objective and the constraints, which are the same at every resolution.
#[derive(FromPyObject)]
pub struct CommunityProblem<'py> {
    objective: String,
    max_size: Option<usize>,
    fixed: Option<PyReadonlyArray1<'py, i32>>,
}

/// A [`CommunityProblem`] that other threads may read without the GIL.
struct CommunityProblemView<'a> {
    objective: &'a str,
    constraints: CommunityConstraints<'a>,
}

impl CommunityProblem<'_> {
    fn as_view(&self) -> PyResult<CommunityProblemView<'_>> {
        let constraints =
            CommunityConstraints { max_size: self.max_size, fixed: as_optional_slice(&self.fixed)? };
        Ok(CommunityProblemView { objective: &self.objective, constraints })
    }
}

impl CommunityProblemView<'_> {
    fn create_detector<'g>(&self, graph: &'g CoreGraph) -> partita_core::Result<CommunityDetector<'g>> {
        CommunityDetector::new(graph, self.objective.parse()?, self.constraints)
    }
}

/// The options of a search at one resolution.
#[derive(FromPyObject)]
pub struct CommunityOptions<'py> {
    resolution: f64,
    initial: Option<PyIndexArray<'py>>,
    /// The number of communities for which `resolution` was chosen, if any.
    count: Option<usize>,
}

/// Returns an output whose solution is the labels.
#[pyfunction]
pub fn communities(
    py: Python<'_>,
    graph: &Graph,
    problem: CommunityProblem,
    options: CommunityOptions,
    search: NativeSearchOptions,
    execution: ExecutionOptions,
) -> PyResult<SolverOutput> {
    let CommunityOptions { resolution, initial, count } = options;
    let problem = problem.as_view()?;
    let initial = initial.as_ref().map(PyIndexArray::as_slice).transpose()?;
    let steps = search.adjust_for_sequential_clustering(graph, STEPS_PER_ELEMENT);
    search.run_solver(py, graph, &execution, steps, |graph, search, observer| {
        let initial = initial.map(|labels| labels.to_ids("initial", graph.n() + 1)).transpose()?;
        problem.create_detector(graph)?.solve(resolution, initial.as_deref(), count, search, observer)
    })
}

/// Returns a resolution that gives about `count` communities.
#[pyfunction]
pub fn find_resolution(
    py: Python<'_>,
    graph: &Graph,
    problem: CommunityProblem,
    count: usize,
    search: NativeSearchOptions,
    execution: ExecutionOptions,
) -> PyResult<f64> {
    let problem = problem.as_view()?;
    let (resolution, _) = graph.run_job(py, &execution, UNBOUNDED_STEPS, |graph| {
        problem.create_detector(graph)?.find_resolution(count, search.to_core()?)
    })?;
    Ok(resolution)
}

/// Returns an output whose solution is a list with the labels at each of the `resolutions`.
#[pyfunction]
pub fn resolution_sweep(
    py: Python<'_>,
    graph: &Graph,
    problem: CommunityProblem,
    resolutions: Vec<f64>,
    search: NativeSearchOptions,
    execution: ExecutionOptions,
) -> PyResult<SolverOutput> {
    let problem = problem.as_view()?;
    let (labelings, timing) =
        graph.run_job(py, &execution, STEPS_PER_ELEMENT * resolutions.len(), |graph| {
            let search = search.to_core()?;
            problem.create_detector(graph)?.sweep_resolutions(&resolutions, search.preset, search.seed)
        })?;
    let label_arrays: Vec<_> = labelings.into_iter().map(|labels| into_id_array(py, labels)).collect();
    SolverOutput::new(py, label_arrays, 0, timing)
}
