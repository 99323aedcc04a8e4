//! Parses and serializes graph files and label files. Python handles compression and writes the files.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use partita_core::formats::{self, Format, ReadOptions, TableLayout, VertexNames};
use partita_core::graph::Graph as CoreGraph;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyString};

use crate::arrays::{PyVector, as_id_slice, into_array, into_id_array, make_readonly};
use crate::errors::make_exception;
use crate::execution::{ExecutionOptions, create_reserve};
use crate::graph::{Graph, parse_symmetrize};

/// The estimated steps for each byte that is parsed or written.
const STEPS_PER_BYTE: usize = 4;
/// The estimated steps for each vertex and arc of a METIS file that is written, at about 4 bytes each.
const METIS_WRITE_STEPS_PER_ELEMENT: usize = 4 * STEPS_PER_BYTE;
/// The line of a high-degree vertex in a METIS file is assumed to have at most this many bytes.
const MAX_METIS_LINE_BYTES: usize = 64 << 20;
/// Parsing a METIS line allocates up to this multiple of its length, which is reserved for the case that
/// the job runs out of memory.
const RESERVE_BYTES_PER_LINE_BYTE: usize = 8;

/// The input of [`parse_graph`].
#[derive(FromPyObject)]
pub enum GraphSource<'py> {
    #[pyo3(transparent)]
    Contents(Bound<'py, PyBytes>),
    /// The path and the length in bytes of an uncompressed regular file.
    File(PathBuf, usize),
}

/// A dictionary with the fields of a [`TableLayout`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TableLayoutDict {
    skipped_line_count: usize,
    field_count: usize,
    endpoint_columns: [usize; 2],
    weight_column: Option<usize>,
    delimiter: Option<u8>,
    has_trailing_delimiter: bool,
}

impl From<TableLayoutDict> for TableLayout {
    fn from(layout: TableLayoutDict) -> Self {
        Self {
            skipped_line_count: layout.skipped_line_count,
            field_count: layout.field_count,
            endpoint_columns: layout.endpoint_columns,
            weight_column: layout.weight_column,
            delimiter: layout.delimiter,
            has_trailing_delimiter: layout.has_trailing_delimiter,
        }
    }
}

/// Parses a graph in a text `format`. `layout` describes the rows of an edge list or a table.
#[pyfunction]
pub fn parse_graph(
    py: Python<'_>,
    source: GraphSource,
    format: &str,
    symmetrize: Option<&str>,
    unweighted: bool,
    layout: Option<TableLayoutDict>,
    execution: ExecutionOptions,
) -> PyResult<Graph> {
    let to_exception = |error| make_exception(py, error, None);
    let options = ReadOptions {
        format: format.parse().map_err(to_exception)?,
        symmetrize: parse_symmetrize(symmetrize).map_err(to_exception)?,
        unweighted,
        layout: layout.map_or_else(TableLayout::default, TableLayout::from),
    };
    let byte_count = match &source {
        GraphSource::Contents(bytes) => bytes.as_bytes().len(),
        GraphSource::File(_, byte_count) => *byte_count,
    };
    let max_line_bytes =
        if options.format == Format::Metis { byte_count.min(MAX_METIS_LINE_BYTES) } else { 0 };
    let _reserve = create_reserve(RESERVE_BYTES_PER_LINE_BYTE * max_line_bytes).map_err(to_exception)?;
    let file_contents;
    let data = match &source {
        GraphSource::Contents(bytes) => bytes.as_bytes(),
        GraphSource::File(path, _) => {
            // Streaming does not hold the whole file in memory. If it gives `None`, the file is read whole.
            let stream_graph = || {
                Ok(match options.format {
                    Format::Metis => {
                        formats::stream_metis(path, options).map(|graph| (graph, VertexNames::None))
                    }
                    Format::EdgeList => formats::stream_edge_list(path, options),
                    Format::Pace => None,
                })
            };
            if let Some((graph, names)) = execution.run_job(py, byte_count, None, stream_graph)? {
                return wrap_named_graph(py, graph, names);
            }
            file_contents = execution.run_job(py, byte_count, None, || Ok(formats::read_file(path)))??;
            &file_contents
        }
    };
    let (graph, names) =
        execution.run_job(py, STEPS_PER_BYTE * data.len(), None, || formats::parse_graph(data, options))?;
    wrap_named_graph(py, graph, names)
}

fn wrap_named_graph(py: Python<'_>, graph: CoreGraph, names: VertexNames) -> PyResult<Graph> {
    let name_array = match names {
        VertexNames::None => None,
        VertexNames::Integers(names) => Some(names.into_pyarray(py).into_any()),
        VertexNames::Text(names) => {
            let strings = names.iter().map(|name| PyString::new(py, name).into_any().unbind());
            Some(PyArray1::from_iter(py, strings).into_any())
        }
    };
    Graph::from_owned(py, graph, name_array.map(make_readonly).transpose()?)
}

/// The vertex names of a graph that was read from a file.
#[derive(FromPyObject)]
pub enum PyVertexNames<'py> {
    Integers(PyReadonlyArray1<'py, i64>),
    Text(Vec<PyBackedStr>),
}

fn copy_names(names: Option<PyVertexNames>) -> PyResult<VertexNames> {
    Ok(match names {
        None => VertexNames::None,
        Some(PyVertexNames::Integers(names)) => VertexNames::Integers(names.as_slice()?.to_vec()),
        Some(PyVertexNames::Text(names)) => VertexNames::Text(names.iter().map(|name| &**name).collect()),
    })
}

/// Parses a label file for a graph with `n` vertices.
#[pyfunction]
pub fn parse_labels(
    py: Python<'_>,
    data: &[u8],
    n: usize,
    names: Option<PyVertexNames>,
    execution: ExecutionOptions,
) -> PyResult<PyVector<i32>> {
    let names = copy_names(names)?;
    let parse = || formats::parse_labels(data, n, &names);
    Ok(into_id_array(py, execution.run_job(py, STEPS_PER_BYTE * data.len(), None, parse)?))
}

/// Parses a file of fixed labels for a graph with `n` vertices. A free vertex gets -1.
#[pyfunction]
pub fn parse_fixed_labels(
    py: Python<'_>,
    data: &[u8],
    n: usize,
    names: Option<PyVertexNames>,
    execution: ExecutionOptions,
) -> PyResult<PyVector<i32>> {
    let names = copy_names(names)?;
    let parse = || formats::parse_fixed_labels(data, n, &names);
    Ok(into_array(py, execution.run_job(py, STEPS_PER_BYTE * data.len(), None, parse)?))
}

/// Returns the contents of a label file.
#[pyfunction]
pub fn write_labels<'py>(
    py: Python<'py>,
    labels: PyReadonlyArray1<i32>,
    names: Option<PyVertexNames>,
    execution: ExecutionOptions,
) -> PyResult<Bound<'py, PyBytes>> {
    let (labels, names) = (as_id_slice(&labels)?, copy_names(names)?);
    let serialize = || Ok(formats::write_labels(labels, &names));
    Ok(PyBytes::new(py, &execution.run_job(py, STEPS_PER_BYTE * size_of_val(labels), None, serialize)?))
}

/// Returns the contents of a METIS file, as an array so that they are not copied.
#[pyfunction]
pub fn write_metis(py: Python<'_>, graph: &Graph, execution: ExecutionOptions) -> PyResult<PyVector<u8>> {
    let (contents, _) = graph
        .run_job(py, &execution, METIS_WRITE_STEPS_PER_ELEMENT, |graph| Ok(formats::write_metis(graph)))?;
    Ok(into_array(py, contents))
}
