//! Balanced partitioning.

use numpy::PyReadonlyArray1;
use partita_core::graph::Scalar;
use partita_core::partition::{self as core_partition, partition_with_observer};
use pyo3::prelude::*;

use crate::arrays::{PyIndexArray, PyScalar, as_optional_slice};
use crate::execution::ExecutionOptions;
use crate::graph::Graph;
use crate::search::{NativeSearchOptions, SolverOutput};

/// The estimated steps of the default preset for each vertex and arc.
const STEPS_PER_ELEMENT: usize = 128;

/// The number of parts, and the fields of [`core_partition::PartitionOptions`] other than `search`.
#[derive(FromPyObject)]
pub struct PartitionOptions<'py> {
    k: usize,
    imbalance: Vec<f64>,
    objective: String,
    targets: Option<Vec<f64>>,
    min_weights: Vec<PyScalar>,
    fixed: Option<PyReadonlyArray1<'py, i32>>,
    connected: bool,
    initial: Option<PyIndexArray<'py>>,
}

/// Returns an output whose solution is the labels.
#[pyfunction]
pub fn partition(
    py: Python<'_>,
    graph: &Graph,
    options: PartitionOptions,
    search: NativeSearchOptions,
    execution: ExecutionOptions,
) -> PyResult<SolverOutput> {
    let PartitionOptions { k, imbalance, objective, targets, min_weights, fixed, connected, initial } =
        options;
    let min_weights: Vec<_> = min_weights.into_iter().map(Scalar::from).collect();
    let fixed = as_optional_slice(&fixed)?;
    let initial = initial.as_ref().map(PyIndexArray::as_slice).transpose()?;
    search.run_solver(py, graph, &execution, STEPS_PER_ELEMENT, |graph, search, observer| {
        let initial = initial.map(|labels| labels.to_ids("initial", k)).transpose()?;
        let options = core_partition::PartitionOptions {
            imbalance: &imbalance,
            objective: objective.parse()?,
            targets: targets.as_deref(),
            min_weights: &min_weights,
            fixed,
            connected,
            initial: initial.as_deref(),
            search,
        };
        partition_with_observer(graph, k, &options, observer)
    })
}
