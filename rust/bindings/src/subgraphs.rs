//! Halos, subgraphs and quotient graphs. `members` lists the vertices of one part in increasing order.

use numpy::PyReadonlyArray1;
use partita_core::graph::halo;
use partita_core::graph::quotient::{self, QuotientWeight};
use pyo3::prelude::*;

use crate::arrays::{PyIndexArray, PyVector, as_id_slice, into_id_array};
use crate::execution::ExecutionOptions;
use crate::graph::{BUILD_STEPS_PER_EDGE, Graph};

/// The estimated steps for each arc of a pass that reads the label of its target and sorts the cut arcs.
const CUT_SCAN_STEPS_PER_ARC: usize = 4;

#[pyfunction]
pub fn find_halo(
    py: Python<'_>,
    graph: &Graph,
    labels: PyReadonlyArray1<i32>,
    members: PyIndexArray,
    execution: ExecutionOptions,
) -> PyResult<PyVector<i32>> {
    let (labels, members) = (as_id_slice(&labels)?, members.as_slice()?);
    let vertices =
        graph.run_job_on_rows(py, &execution, members, CUT_SCAN_STEPS_PER_ARC, |graph, members| {
            Ok(halo::find_halo(graph, labels, members))
        })?;
    Ok(into_id_array(py, vertices))
}

#[pyfunction]
pub fn extract_subgraph(
    py: Python<'_>,
    graph: &Graph,
    labels: PyReadonlyArray1<i32>,
    members: PyIndexArray,
    include_halo: bool,
    execution: ExecutionOptions,
) -> PyResult<Graph> {
    let (labels, members) = (as_id_slice(&labels)?, members.as_slice()?);
    let subgraph =
        graph.run_job_on_rows(py, &execution, members, BUILD_STEPS_PER_EDGE, |graph, members| {
            halo::extract_part_subgraph(graph, labels, members, include_halo)
        })?;
    Graph::from_owned(py, subgraph, None)
}

#[pyfunction]
pub fn build_quotient(
    py: Python<'_>,
    graph: &Graph,
    labels: PyReadonlyArray1<i32>,
    group_count: usize,
    count_edges: bool,
    execution: ExecutionOptions,
) -> PyResult<Graph> {
    let labels = as_id_slice(&labels)?;
    let edge_weight = if count_edges { QuotientWeight::EdgeCount } else { QuotientWeight::TotalWeight };
    let (quotient, _) = graph.run_job(py, &execution, CUT_SCAN_STEPS_PER_ARC, |graph| {
        quotient::build_quotient(graph, labels, group_count, edge_weight)
    })?;
    Graph::from_owned(py, quotient, None)
}
