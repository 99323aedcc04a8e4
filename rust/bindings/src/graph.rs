//! A validated graph whose arrays are NumPy arrays, whether the caller or the core created them.
//!
//! The caller can modify borrowed arrays at any time. They are therefore reachable only through methods that
//! first compare them with the checksum from their validation.

use std::sync::OnceLock;

use numpy::PyReadonlyArray1;
use partita_core::Error;
use partita_core::graph::{
    Adjacency, Graph as CoreGraph, GraphAttributes, Offsets, Symmetrize, VertexValues,
};
use partita_core::runtime::{Timing, parallel};
use pyo3::prelude::*;

use crate::arrays::{
    IndexSlice, PyIndexArray, PyWeightArray, as_id_slice, into_readonly_array, into_readonly_weight_array,
};
use crate::errors::make_exception;
use crate::execution::{ExecutionOptions, create_reserve};

/// The estimated steps for each row of an edge list that is built into a graph.
pub const BUILD_STEPS_PER_EDGE: usize = 16;

/// Every job on a graph reserves this much memory for each vertex, to unwind if it runs out of memory.
const RESERVE_BYTES_PER_VERTEX: usize = 48;
/// A long job, which also allocates for the arcs, reserves this much more for each vertex and arc.
const RESERVE_BYTES_PER_ELEMENT: usize = 8;
/// A job counts as long from this many estimated steps for each vertex and arc.
const LONG_JOB_STEPS_PER_ELEMENT: usize = 16;

#[pyclass(frozen, module = "partita._native")]
pub struct Graph {
    indptr: Py<PyAny>,
    indices: Py<PyAny>,
    /// The array of weights, which is kept even if all are 1.
    weights: Option<Py<PyAny>>,
    /// Whether the caller owns an array that jobs read. The arrays that the core created are read-only.
    is_borrowed: bool,
    /// The hash of each row, which [`Graph::run_job_on_rows`] computes on its first call.
    row_hashes: OnceLock<Vec<u64>>,
    #[pyo3(get)]
    names: Option<Py<PyAny>>,
    #[pyo3(get)]
    n: usize,
    #[pyo3(get)]
    m: usize,
    /// Whether some edge has a weight other than 1.
    #[pyo3(get)]
    weighted: bool,
    attributes: GraphAttributes,
}

/// The caller's arrays, which a graph of the core may borrow.
#[derive(Default)]
struct CallerArrays {
    indptr: Option<Py<PyAny>>,
    indices: Option<Py<PyAny>>,
    weights: Option<Py<PyAny>>,
}

/// The `indptr`, `indices` and `weights` of a CSR matrix, in the order of `Graph.from_csr`.
#[derive(IntoPyObject)]
struct CsrArrays(Py<PyAny>, Py<PyAny>, Option<Py<PyAny>>);

/// One array for each column of per-vertex values.
type ValueColumns = Vec<Py<PyAny>>;

impl Graph {
    /// Moves the arrays of `graph`, which must own all of them, into NumPy.
    pub fn from_owned(py: Python<'_>, graph: CoreGraph, names: Option<Py<PyAny>>) -> PyResult<Self> {
        Self::new(py, graph, CallerArrays::default(), names)
    }

    /// Moves the arrays that `graph` owns into NumPy, and keeps the `caller_arrays` that it borrows.
    fn new(
        py: Python<'_>,
        graph: CoreGraph,
        caller_arrays: CallerArrays,
        names: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let (n, m, weighted) = (graph.n(), graph.m(), graph.weights().is_some());
        let (Adjacency { offsets, targets }, weights, attributes) = graph.into_parts();
        let owned_indptr = match offsets {
            Offsets::Narrow(offsets) => into_readonly_array::<_, i32>(py, offsets)?,
            Offsets::Wide(offsets) => into_readonly_array::<_, i64>(py, offsets)?,
        };
        let owned_indices = into_readonly_array::<_, i32>(py, targets)?;
        let has_weight_array = weights.is_some();
        let owned_weights = weights.map_or(Ok(None), |weights| into_readonly_weight_array(py, weights))?;
        Ok(Self {
            is_borrowed: owned_indptr.is_none()
                || owned_indices.is_none()
                || (weighted && owned_weights.is_none()),
            indptr: owned_indptr.or(caller_arrays.indptr).expect("borrowed offsets belong to the caller"),
            indices: owned_indices.or(caller_arrays.indices).expect("borrowed targets belong to the caller"),
            weights: owned_weights.or(caller_arrays.weights).filter(|_| has_weight_array),
            row_hashes: OnceLock::new(),
            names,
            n,
            m,
            weighted,
            attributes,
        })
    }

    /// The number of vertices plus arcs, with each loop counted as two arcs.
    pub fn element_count(&self) -> usize {
        self.n + 2 * self.m
    }

    /// Runs `job`, whose estimated cost is `steps_per_element` for each vertex and arc, after verifying that
    /// the arrays are unchanged.
    pub fn run_job<T: Send>(
        &self,
        py: Python<'_>,
        execution: &ExecutionOptions,
        steps_per_element: usize,
        job: impl FnOnce(&CoreGraph) -> partita_core::Result<T> + Send,
    ) -> PyResult<(T, Timing)> {
        let element_count = self.element_count();
        let mut reserve_bytes = RESERVE_BYTES_PER_VERTEX * self.n;
        if steps_per_element >= LONG_JOB_STEPS_PER_ELEMENT {
            reserve_bytes += RESERVE_BYTES_PER_ELEMENT * element_count;
        }
        self.with_unverified_view(py, |graph| {
            let result =
                execution.try_run_job(py, element_count.saturating_mul(steps_per_element), || {
                    let _reserve = create_reserve(reserve_bytes)?;
                    self.check_unchanged(graph)?;
                    job(graph)
                })?;
            // A progress callback may have modified the arrays during the job, which can also cause a panic.
            if execution.callback.is_some() || matches!(result, Err(Error::Internal(_))) {
                let without_callback = ExecutionOptions { threads: execution.threads, callback: None };
                without_callback.run_job(py, element_count, None, || self.check_unchanged(graph))?;
            }
            result.map_err(|error| make_exception(py, error, self.names.as_ref()))
        })
    }

    /// Runs `job`, which reads only the rows of `vertices` and takes about `steps_per_arc` for each of their
    /// arcs. Only those rows are verified, so after the first call the cost does not depend on the others.
    pub fn run_job_on_rows<T: Send>(
        &self,
        py: Python<'_>,
        execution: &ExecutionOptions,
        vertices: IndexSlice,
        steps_per_arc: usize,
        job: impl FnOnce(&CoreGraph, &[u32]) -> partita_core::Result<T> + Send,
    ) -> PyResult<T> {
        if self.is_borrowed && self.row_hashes.get().is_none() {
            let hash_rows = |graph: &CoreGraph| Ok(parallel::tabulate(self.n, |v| graph.hash_row(v)));
            let (row_hashes, _) = self.run_job(py, execution, 1, hash_rows)?;
            // Another thread may have stored the same hashes in the meantime.
            _ = self.row_hashes.set(row_hashes);
        }
        self.with_unverified_view(py, |graph| {
            let (vertices, arc_count) = execution.run_job(py, vertices.len(), None, || {
                let vertices = vertices.to_ids("vertices", self.n)?;
                self.check_rows_unchanged(graph, &vertices)?;
                let arc_count: usize = vertices.iter().map(|&v| graph.adjacency().degree(v as usize)).sum();
                Ok((vertices, arc_count))
            })?;
            execution
                .run_job(py, steps_per_arc * (vertices.len() + arc_count), None, || job(graph, &vertices))
        })
    }

    /// Calls `read` with a view of the arrays, of which only the dtypes and lengths are verified.
    fn with_unverified_view<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&CoreGraph) -> PyResult<T>,
    ) -> PyResult<T> {
        let make_error = || make_exception(py, Error::ArraysModified, None);
        let indptr: PyIndexArray = self.indptr.extract(py).map_err(|_| make_error())?;
        let indices: PyReadonlyArray1<i32> = self.indices.extract(py).map_err(|_| make_error())?;
        let weights = self.non_unit_weights().map(|weights| weights.extract::<PyWeightArray>(py));
        let weights = weights.transpose().map_err(|_| make_error())?;
        let adjacency =
            Adjacency { offsets: indptr.as_slice()?.as_offsets(), targets: as_id_slice(&indices)?.into() };
        let weights = weights.as_ref().map(PyWeightArray::as_weights).transpose()?;
        let graph = CoreGraph::from_parts(adjacency, weights, self.attributes.clone()).ok();
        read(&graph.filter(|graph| graph.n() == self.n).ok_or_else(make_error)?)
    }

    fn non_unit_weights(&self) -> Option<&Py<PyAny>> {
        self.weights.as_ref().filter(|_| self.weighted)
    }

    fn check_unchanged(&self, graph: &CoreGraph) -> partita_core::Result<()> {
        if self.is_borrowed && !graph.is_intact() { Err(Error::ArraysModified) } else { Ok(()) }
    }

    /// Compares the rows of `vertices` with `row_hashes`, which only a borrowed graph has.
    fn check_rows_unchanged(&self, graph: &CoreGraph, vertices: &[u32]) -> partita_core::Result<()> {
        let Some(row_hashes) = self.row_hashes.get() else { return Ok(()) };
        let has_changed = |index: usize| {
            let v = vertices[index] as usize;
            graph.hash_row(v) != row_hashes[v]
        };
        parallel::find_first(vertices.len(), has_changed).map_or(Ok(()), |_| Err(Error::ArraysModified))
    }
}

pub fn parse_symmetrize(text: Option<&str>) -> partita_core::Result<Option<Symmetrize>> {
    text.map(str::parse).transpose()
}

fn copy_columns(py: Python<'_>, values: Option<&VertexValues>) -> PyResult<ValueColumns> {
    let columns = values.map_or(&[][..], VertexValues::columns);
    columns.iter().filter_map(|column| into_readonly_weight_array(py, column.clone()).transpose()).collect()
}

#[pymethods]
impl Graph {
    /// Validates a CSR matrix, and borrows its arrays if they are in canonical form.
    #[staticmethod]
    fn from_csr(
        indptr: Bound<'_, PyAny>,
        indices: Bound<'_, PyAny>,
        weights: Option<Bound<'_, PyAny>>,
        symmetrize: Option<&str>,
        names: Option<Py<PyAny>>,
        execution: ExecutionOptions,
    ) -> PyResult<Self> {
        let py = indptr.py();
        let (offsets, targets) = (indptr.extract::<PyIndexArray>()?, indices.extract::<PyIndexArray>()?);
        let arc_weights = weights.as_ref().map(|weights| weights.extract::<PyWeightArray>()).transpose()?;
        let (offsets, targets) = (offsets.as_slice()?, targets.as_slice()?);
        let arc_weights = arc_weights.as_ref().map(PyWeightArray::as_weights).transpose()?;
        let graph = execution.run_job(py, offsets.len() + targets.len(), names.as_ref(), || {
            let targets = targets.to_ids("indices", offsets.len().saturating_sub(1))?;
            let adjacency = Adjacency { offsets: offsets.as_offsets(), targets };
            CoreGraph::from_csr(adjacency, arc_weights, parse_symmetrize(symmetrize)?)
        })?;
        let caller_arrays = CallerArrays {
            indptr: Some(indptr.unbind()),
            indices: Some(indices.unbind()),
            weights: weights.map(Bound::unbind),
        };
        Self::new(py, graph, caller_arrays, names)
    }

    /// Builds a graph of `n` vertices from `endpoints`, which are the sources and the targets of its edges.
    #[staticmethod]
    fn from_edges(
        py: Python<'_>,
        n: usize,
        endpoints: (PyIndexArray, PyIndexArray),
        weights: Option<PyWeightArray>,
        symmetrize: Option<&str>,
        names: Option<Py<PyAny>>,
        execution: ExecutionOptions,
    ) -> PyResult<Self> {
        let (sources, targets) = (endpoints.0.as_slice()?, endpoints.1.as_slice()?);
        let weights = weights.as_ref().map(PyWeightArray::as_weights).transpose()?;
        let estimated_steps = n.saturating_add(BUILD_STEPS_PER_EDGE * sources.len());
        let graph = execution.run_job(py, estimated_steps, names.as_ref(), || {
            let (sources, targets) = (sources.to_ids("sources", n)?, targets.to_ids("targets", n)?);
            CoreGraph::from_edges(n, &sources, &targets, weights.as_ref(), parse_symmetrize(symmetrize)?)
        })?;
        Self::from_owned(py, graph, names)
    }

    /// Returns a graph that shares these edges, and has the vertex `weights` and `sizes` that are not `None`.
    /// `weights` is a row-major table with `constraint_count` columns.
    fn with_vertex_values(
        &self,
        py: Python<'_>,
        weights: Option<PyWeightArray>,
        constraint_count: usize,
        sizes: Option<PyWeightArray>,
        execution: ExecutionOptions,
    ) -> PyResult<Self> {
        let weights = weights.as_ref().map(PyWeightArray::as_weights).transpose()?;
        let sizes = sizes.as_ref().map(PyWeightArray::as_weights).transpose()?;
        let (attributes, _) = self.run_job(py, &execution, 1, |graph| {
            let mut graph = graph.clone();
            weights.map_or(Ok(()), |weights| graph.set_vertex_weights(&weights, constraint_count))?;
            sizes.map_or(Ok(()), |sizes| graph.set_vertex_sizes(&sizes))?;
            Ok(graph.attributes().clone())
        })?;
        let share = |array: &Py<PyAny>| array.clone_ref(py);
        Ok(Self {
            indptr: share(&self.indptr),
            indices: share(&self.indices),
            weights: self.weights.as_ref().map(share),
            names: self.names.as_ref().map(share),
            attributes,
            row_hashes: OnceLock::new(),
            ..*self
        })
    }

    /// Returns the arrays after verifying that they are unchanged. The weights are `None` if all are 1.
    fn get_csr_arrays(&self, py: Python<'_>, execution: ExecutionOptions) -> PyResult<CsrArrays> {
        if self.is_borrowed {
            self.run_job(py, &execution, 1, |_| Ok(()))?;
        }
        let weights = self.non_unit_weights().map(|weights| weights.clone_ref(py));
        Ok(CsrArrays(self.indptr.clone_ref(py), self.indices.clone_ref(py), weights))
    }

    /// The array of weights if all were 1 at validation. No checksum covers it.
    #[getter]
    fn unit_weights(&self) -> Option<&Py<PyAny>> {
        self.weights.as_ref().filter(|_| !self.weighted)
    }

    /// Returns copies of the columns of the vertex weights, and of the single column of the vertex sizes.
    /// A list is empty if the graph has no such values.
    fn vertex_values(&self, py: Python<'_>) -> PyResult<(ValueColumns, ValueColumns)> {
        let GraphAttributes { vertex_weights, vertex_sizes, .. } = &self.attributes;
        Ok((copy_columns(py, vertex_weights.as_deref())?, copy_columns(py, vertex_sizes.as_deref())?))
    }

    #[getter]
    fn loop_count(&self) -> usize {
        self.attributes.stats.loop_count
    }

    /// The number of input rows that were merged into another.
    #[getter]
    fn merged(&self) -> usize {
        self.attributes.merged_count
    }

    #[getter]
    fn has_negative_weights(&self) -> bool {
        self.attributes.stats.min_weight < 0.0
    }
}
