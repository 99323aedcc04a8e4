//! The PIVOT algorithm for correlation clustering.

use numpy::PyReadonlyArray1;
use partita_core::correlation::pivot::{PivotOrder, run_pivot};
use pyo3::prelude::*;

use crate::arrays::{PyIndexArray, PyVector, as_optional_slice, into_id_array};
use crate::execution::ExecutionOptions;
use crate::graph::Graph;
use crate::search::SolverOutput;

/// The estimated steps for each vertex and arc. Only the arcs of the pivots are read.
const STEPS_PER_ELEMENT: usize = 1;

#[pyclass(frozen, get_all, module = "partita._native")]
pub struct PivotSolution {
    labels: PyVector<i32>,
    /// The pivot of each cluster.
    centers: PyVector<i32>,
}

/// Returns an output with a [`PivotSolution`]. Without an `order`, the vertices are ordered by a hash of
/// `seed` and their `ids`, which default to their indices.
#[pyfunction]
pub fn pivot(
    py: Python<'_>,
    graph: &Graph,
    order: Option<PyIndexArray>,
    seed: u64,
    ids: Option<PyReadonlyArray1<i64>>,
    execution: ExecutionOptions,
) -> PyResult<SolverOutput> {
    let order = order.as_ref().map(PyIndexArray::as_slice).transpose()?;
    let ids = as_optional_slice(&ids)?;
    let (clustering, timing) = graph.run_job(py, &execution, STEPS_PER_ELEMENT, |graph| {
        let order = order.map(|order| order.to_ids("order", graph.n())).transpose()?;
        run_pivot(graph, order.as_deref().map_or(PivotOrder::Seeded { seed, ids }, PivotOrder::Given))
    })?;
    let (labels, centers) = (into_id_array(py, clustering.labels), into_id_array(py, clustering.pivots));
    SolverOutput::new(py, PivotSolution { labels, centers }, 0, timing)
}
