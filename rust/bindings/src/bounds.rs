//! Lower bounds for correlation clustering, and bad triangles.

use bytemuck::{cast_slice, cast_vec};
use numpy::PyReadonlyArray1;
use partita_core::correlation::bounds::{self, InequalityKind, LowerBound};
use pyo3::prelude::*;

use crate::arrays::{PyVector, as_id_slice, into_array, into_id_array, make_offset_array};
use crate::correlation::CorrelationCosts;
use crate::execution::ExecutionOptions;
use crate::graph::Graph;
use crate::search::{NativeSearchOptions, SolverOutput};

/// The estimated steps for each vertex and arc to pack or list conflicting subgraphs.
const PACKING_STEPS_PER_ELEMENT: usize = 1 << 10;
/// The estimated steps for each vertex and arc to count the bad triangles.
const COUNTING_STEPS_PER_ELEMENT: usize = 16;

#[derive(FromPyObject)]
pub struct BoundOptions {
    method: String,
    /// The cost of a known clustering. The search ends early if the bound reaches it.
    upper_bound: Option<f64>,
}

/// The fields of a `partita.Certificate`, and whether its bound may be rounded up.
#[pyclass(frozen, get_all, module = "partita._native")]
pub struct Packing {
    shape: &'static str,
    offsets: PyVector<i64>,
    vertices: PyVector<i32>,
    amounts: PyVector<i64>,
    unit: f64,
    has_integer_costs: bool,
}

impl Packing {
    fn new(py: Python<'_>, LowerBound { packing, unit, .. }: LowerBound) -> Self {
        Self {
            shape: if packing.kind == InequalityKind::Star { "stars" } else { "cycles" },
            offsets: make_offset_array(py, packing.inequalities.ends),
            vertices: into_id_array(py, packing.inequalities.values),
            amounts: into_array(py, packing.amounts),
            unit: unit.to_cost(1),
            has_integer_costs: unit.is_integral,
        }
    }
}

/// Returns an output with a [`Packing`].
#[pyfunction]
pub fn lower_bound(
    py: Python<'_>,
    graph: &Graph,
    costs: CorrelationCosts,
    options: BoundOptions,
    search: NativeSearchOptions,
    execution: ExecutionOptions,
) -> PyResult<SolverOutput> {
    let steps = search.estimate_steps(PACKING_STEPS_PER_ELEMENT);
    let (bound, timing) = graph.run_job(py, &execution, steps, |graph| {
        let search = search.to_core()?;
        let options = bounds::BoundOptions {
            method: options.method.parse()?,
            upper_bound: options.upper_bound,
            budget: search.budget,
            seed: search.seed,
        };
        bounds::compute_lower_bound(graph, costs.into(), options)
    })?;
    let work = bound.step_count;
    SolverOutput::new(py, Packing::new(py, bound), work, timing)
}

/// Converts the floating-point `amounts` of `triangles`, three vertices each, to an exactly feasible packing.
#[pyfunction]
pub fn fit_triangles(
    py: Python<'_>,
    graph: &Graph,
    costs: CorrelationCosts,
    triangles: PyReadonlyArray1<i32>,
    amounts: PyReadonlyArray1<f64>,
    execution: ExecutionOptions,
) -> PyResult<Packing> {
    let (triangles, amounts) = (cast_slice(as_id_slice(&triangles)?), amounts.as_slice()?);
    let (bound, _) = graph.run_job(py, &execution, PACKING_STEPS_PER_ELEMENT, |graph| {
        bounds::fit_triangle_packing(graph, costs.into(), triangles, amounts)
    })?;
    Ok(Packing::new(py, bound))
}

#[pyfunction]
pub fn count_bad_triangles(py: Python<'_>, graph: &Graph, execution: ExecutionOptions) -> PyResult<u128> {
    let (count, _) = graph.run_job(py, &execution, COUNTING_STEPS_PER_ELEMENT, |graph| {
        Ok(bounds::count_bad_triangles(graph))
    })?;
    Ok(count)
}

/// Returns a flat array with the center and the two leaves of each bad triangle.
#[pyfunction]
pub fn bad_triangles(py: Python<'_>, graph: &Graph, execution: ExecutionOptions) -> PyResult<PyVector<i32>> {
    let (triangles, _) = graph
        .run_job(py, &execution, PACKING_STEPS_PER_ELEMENT, |graph| Ok(bounds::list_bad_triangles(graph)))?;
    Ok(into_id_array(py, cast_vec(triangles)))
}
