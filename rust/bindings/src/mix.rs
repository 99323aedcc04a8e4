//! Clustering for the mix objective of the 10th DIMACS Implementation Challenge.

use partita_core::cluster::{self, MixResult};
use partita_core::runtime::Timing;
use pyo3::prelude::*;

use crate::arrays::{PyVector, into_id_array};
use crate::execution::ExecutionOptions;
use crate::graph::Graph;
use crate::search::{IntoSolverOutput, NativeSearchOptions, SolverOutput};

/// The estimated steps of the default preset for each vertex and arc.
const STEPS_PER_ELEMENT: usize = 512;

#[pyclass(frozen, get_all, module = "partita._native")]
pub struct MixCandidate {
    labels: PyVector<i32>,
    performance: f64,
    min_density: f64,
    average_conductance: f64,
    average_expansion: f64,
}

#[pyclass(frozen, get_all, module = "partita._native")]
pub struct MixSolution {
    /// The Pareto front, with the best candidate first.
    front: Vec<Py<MixCandidate>>,
    /// The mean of the four ranks of the best candidate.
    mean_rank: f64,
}

impl IntoSolverOutput for MixResult {
    fn into_output(self, py: Python<'_>, timing: Timing) -> PyResult<SolverOutput> {
        let front = self.pareto_front.into_iter().map(|candidate| {
            let [performance, min_density, average_conductance, average_expansion] = candidate.measures;
            let labels = into_id_array(py, candidate.labels);
            Py::new(
                py,
                MixCandidate { labels, performance, min_density, average_conductance, average_expansion },
            )
        });
        let solution = MixSolution { front: front.collect::<PyResult<_>>()?, mean_rank: self.mean_rank };
        SolverOutput::new(py, solution, self.step_count, timing)
    }
}

/// Returns an output with a [`MixSolution`].
#[pyfunction]
pub fn mix_clustering(
    py: Python<'_>,
    graph: &Graph,
    search: NativeSearchOptions,
    execution: ExecutionOptions,
) -> PyResult<SolverOutput> {
    search.run_solver(py, graph, &execution, STEPS_PER_ELEMENT, |graph, search, observer| {
        cluster::solve_mix_clustering(graph, search, observer)
    })
}
