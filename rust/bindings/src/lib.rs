//! The extension module `partita._native`, which converts between Python objects and the core's types.
//!
//! - Arrays arrive with a supported dtype and a contiguous layout, and are borrowed without a copy.
//! - Options arrive as Python dataclasses. A struct that derives `FromPyObject` reads their attributes by the
//!   names of its fields, so the two must match.
//! - Results with several members are frozen classes with one attribute for each.
//!
//! `python/partita/_native.pyi` declares this interface for type checkers.

mod arrays;
mod bounds;
mod communities;
mod correlation;
mod errors;
mod exact;
mod execution;
mod files;
mod graph;
mod measures;
mod mix;
mod partition;
mod pivot;
mod search;
mod subgraphs;

#[global_allocator]
static ALLOCATOR: partita_memory::Allocator = partita_memory::Allocator;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::bounds::{Packing, bad_triangles, count_bad_triangles, fit_triangles, lower_bound};
    #[pymodule_export]
    use super::communities::{communities, find_resolution, resolution_sweep};
    #[pymodule_export]
    use super::correlation::correlation_clustering;
    #[pymodule_export]
    use super::exact::{CoveringRows, Decomposition, Relaxation, decompose_instance};
    #[pymodule_export]
    use super::files::{parse_fixed_labels, parse_graph, parse_labels, write_labels, write_metis};
    #[pymodule_export]
    use super::graph::Graph;
    #[pymodule_export]
    use super::measures::compute_measures;
    #[pymodule_export]
    use super::mix::{MixCandidate, MixSolution, mix_clustering};
    #[pymodule_export]
    use super::partition::partition;
    #[pymodule_export]
    use super::pivot::{PivotSolution, pivot};
    #[pymodule_export]
    use super::search::SolverOutput;
    #[pymodule_export]
    use super::subgraphs::{build_quotient, extract_subgraph, find_halo};

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        // A panic is reported as an exception, so it must not be printed too. The hook belongs to this
        // library's own copy of the standard library and affects no other extension.
        std::panic::set_hook(Box::new(|_| {}));
        pyo3::types::PyModuleMethods::add(module, "__version__", env!("CARGO_PKG_VERSION"))
    }
}
