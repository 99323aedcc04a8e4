//! Correlation clustering by local search.

use bytemuck::cast_slice;
use numpy::PyReadonlyArray1;
use partita_core::cluster::LinkConstraints;
use partita_core::correlation::{self, CorrelationInstance};
use partita_core::graph::Scalar;
use partita_core::measures;
use pyo3::prelude::*;

use crate::arrays::{PyIndexArray, PyScalar, as_optional_slice};
use crate::execution::ExecutionOptions;
use crate::graph::Graph;
use crate::search::{NativeSearchOptions, SolverOutput};

/// The estimated steps of the default preset for each vertex and arc.
const STEPS_PER_ELEMENT: usize = 16;

/// The fields of [`measures::CorrelationCosts`].
#[derive(Clone, Copy, FromPyObject)]
pub struct CorrelationCosts {
    pub signed: bool,
    pub absent: Option<PyScalar>,
}

impl From<CorrelationCosts> for measures::CorrelationCosts {
    fn from(CorrelationCosts { signed, absent }: CorrelationCosts) -> Self {
        Self { signed, absent: absent.map(Scalar::from) }
    }
}

/// The fields of a [`CorrelationInstance`]. Each array of links is flat: `[u0, v0, u1, v1, ...]`.
#[derive(FromPyObject)]
pub struct CorrelationProblem<'py> {
    signed: bool,
    absent: Option<PyScalar>,
    must_link: PyReadonlyArray1<'py, i32>,
    cannot_link: PyReadonlyArray1<'py, i32>,
    sources: Option<PyReadonlyArray1<'py, i32>>,
    initial: Option<PyIndexArray<'py>>,
    ids: Option<PyReadonlyArray1<'py, i64>>,
}

impl CorrelationProblem<'_> {
    /// Returns the instance without its initial labels, whose conversion belongs inside the job.
    pub fn as_instance(&self) -> PyResult<CorrelationInstance<'_>> {
        Ok(CorrelationInstance {
            costs: CorrelationCosts { signed: self.signed, absent: self.absent }.into(),
            links: LinkConstraints {
                must: cast_slice(self.must_link.as_slice()?),
                cannot: cast_slice(self.cannot_link.as_slice()?),
            },
            sources: as_optional_slice(&self.sources)?.map(cast_slice),
            ids: as_optional_slice(&self.ids)?,
            initial: None,
        })
    }
}

/// Returns an output whose solution is the labels.
#[pyfunction]
pub fn correlation_clustering(
    py: Python<'_>,
    graph: &Graph,
    problem: CorrelationProblem,
    search: NativeSearchOptions,
    execution: ExecutionOptions,
) -> PyResult<SolverOutput> {
    let instance = problem.as_instance()?;
    let initial = problem.initial.as_ref().map(PyIndexArray::as_slice).transpose()?;
    let steps = search.adjust_for_sequential_clustering(graph, STEPS_PER_ELEMENT);
    search.run_solver(py, graph, &execution, steps, |graph, search, observer| {
        let initial = initial.map(|labels| labels.to_ids("initial", graph.n() + 1)).transpose()?;
        let instance = CorrelationInstance { initial: initial.as_deref(), ..instance };
        correlation::solve_correlation_clustering(graph, instance, search, observer)
    })
}
