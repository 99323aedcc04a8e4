//! The native steps of exact correlation clustering, which `partita._correlation.exact` combines with HiGHS.
//!
//! A variable is the disagreement on one vertex pair of a kernel. The costs of a [`Relaxation`] are integers,
//! in multiples of [`Decomposition::unit`].

use numpy::PyReadonlyArray1;
use partita_core::correlation::exact::{self, LpRows};
use pyo3::prelude::*;

use crate::arrays::{PyVector, as_id_slice, into_array, into_id_array, make_offset_array};
use crate::correlation::CorrelationProblem;
use crate::execution::{ExecutionOptions, UNBOUNDED_STEPS};
use crate::graph::Graph;
use crate::search::NativeSearchOptions;

/// Constraints of an LP: the sum of `variables[offsets[i]..offsets[i + 1]]` is at least `lower_bounds[i]`.
#[pyclass(frozen, get_all, module = "partita._native")]
pub struct CoveringRows {
    offsets: PyVector<i64>,
    variables: PyVector<i32>,
    lower_bounds: PyVector<f64>,
}

impl CoveringRows {
    fn new(py: Python<'_>, rows: LpRows) -> Self {
        Self {
            offsets: make_offset_array(py, rows.variables.ends),
            variables: into_id_array(py, rows.variables.values),
            lower_bounds: into_array(py, rows.rhs),
        }
    }
}

/// The kernel and the bounds of one unsolved component; see [`exact::Relaxation`].
#[pyclass(module = "partita._native")]
pub struct Relaxation(exact::Relaxation);

#[pymethods]
impl Relaxation {
    /// A copy of the vertices of the component.
    #[getter]
    fn vertices(&self, py: Python<'_>) -> PyVector<i32> {
        into_id_array(py, self.0.vertices.clone())
    }

    /// A copy of the kernel vertex of each of `vertices`.
    #[getter]
    fn kernel_vertices(&self, py: Python<'_>) -> PyVector<i32> {
        into_id_array(py, self.0.vertex_to_kernel.clone())
    }

    /// The cost that every clustering of the kernel has in addition to its disagreements.
    #[getter]
    fn constant_cost(&self) -> i64 {
        self.0.objective_offset
    }

    #[getter]
    fn upper_bound(&self) -> i64 {
        self.0.upper_bound
    }

    /// The bound that the packing proves.
    #[getter]
    fn lower_bound(&self) -> i64 {
        self.0.lower_bound()
    }

    /// Returns the `indptr`, `indices` and `weights` of the kernel, which is a signed graph.
    fn copy_kernel_csr(&self, py: Python<'_>) -> (PyVector<i64>, PyVector<i32>, PyVector<i64>) {
        let adjacency = self.0.kernel_adjacency();
        (
            make_offset_array(py, (0..adjacency.n()).map(|v| adjacency.arcs(v).end)),
            into_id_array(py, adjacency.targets.to_vec()),
            into_array(py, self.0.kernel_weights().to_vec()),
        )
    }

    /// Improves the packing until it proves `upper_bound`, gains less than `min_relative_gain`, or exhausts
    /// the budget of `search`. Returns its estimate of the solution of the LP.
    fn improve_packing(
        &mut self,
        py: Python<'_>,
        upper_bound: i64,
        min_relative_gain: f64,
        search: NativeSearchOptions,
        execution: ExecutionOptions,
    ) -> PyResult<PyVector<f32>> {
        self.0.upper_bound = upper_bound;
        let solve = || Ok(self.0.solve_packing(min_relative_gain, search.to_core()?.budget));
        Ok(into_array(py, execution.run_job(py, UNBOUNDED_STEPS, None, solve)?))
    }

    fn get_variable_costs(&self, py: Python<'_>) -> PyVector<i64> {
        into_array(py, self.0.objective_coefficients())
    }

    /// Returns for each variable whether the kernel `labels` have a disagreement on it.
    fn find_disagreements(&self, py: Python<'_>, labels: PyReadonlyArray1<i32>) -> PyResult<PyVector<bool>> {
        Ok(into_array(py, self.0.compute_disagreements(as_id_slice(&labels)?)))
    }

    /// Returns the items of the packing as rows.
    fn build_initial_rows(&mut self, py: Python<'_>) -> CoveringRows {
        CoveringRows::new(py, self.0.build_initial_rows())
    }

    /// Returns rows that `solution` violates and that no earlier call returned.
    fn find_violated_rows(
        &mut self,
        py: Python<'_>,
        solution: PyReadonlyArray1<f32>,
        seed: u64,
        execution: ExecutionOptions,
    ) -> PyResult<CoveringRows> {
        let solution = solution.as_slice()?;
        let rows =
            execution.run_job(py, UNBOUNDED_STEPS, None, || Ok(self.0.separate_rows(solution, seed)))?;
        Ok(CoveringRows::new(py, rows))
    }

    /// Rounds a fractional `solution` to labels of the kernel.
    fn round_solution(
        &mut self,
        py: Python<'_>,
        solution: PyReadonlyArray1<f32>,
        seed: u64,
        execution: ExecutionOptions,
    ) -> PyResult<PyVector<i32>> {
        let (relaxation, solution) = (&mut self.0, solution.as_slice()?);
        let labels =
            execution.run_job(py, UNBOUNDED_STEPS, None, || relaxation.round_solution(solution, seed))?;
        Ok(into_id_array(py, labels))
    }
}

/// An instance that is split into independent components.
#[pyclass(frozen, get_all, module = "partita._native")]
pub struct Decomposition {
    /// The components whose clustering is not proved optimal.
    open_relaxations: Vec<Py<Relaxation>>,
    /// The component of each vertex.
    component_ids: PyVector<i32>,
    /// The lower bound of the components that are solved, as a cost of the instance.
    solved_bound: f64,
    /// The largest pair count of a component that was skipped for its size, or 0 if none was.
    oversized_pair_count: u64,
    /// The cost of the instance that corresponds to the integer cost 1.
    unit: f64,
    has_integer_costs: bool,
}

/// Splits an instance, given `labels` that satisfy its links and cost `upper_bound`. A component with more
/// than `max_pair_count` pairs is skipped.
#[pyfunction]
pub fn decompose_instance(
    py: Python<'_>,
    graph: &Graph,
    problem: CorrelationProblem,
    labels: PyReadonlyArray1<i32>,
    upper_bound: f64,
    max_pair_count: u64,
    execution: ExecutionOptions,
) -> PyResult<Decomposition> {
    let (instance, labels) = (problem.as_instance()?, as_id_slice(&labels)?);
    let (decomposition, _) = graph.run_job(py, &execution, UNBOUNDED_STEPS, |graph| {
        exact::decompose_instance(graph, instance.costs, instance.links, labels, upper_bound, max_pair_count)
    })?;
    let relaxations =
        decomposition.unsolved.into_iter().map(|relaxation| Py::new(py, Relaxation(relaxation)));
    Ok(Decomposition {
        open_relaxations: relaxations.collect::<PyResult<_>>()?,
        component_ids: into_id_array(py, decomposition.component_labels),
        solved_bound: decomposition.solved_lower_bound,
        oversized_pair_count: decomposition.max_skipped_pair_count,
        unit: decomposition.unit.to_cost(1),
        has_integer_costs: decomposition.unit.is_integral,
    })
}
