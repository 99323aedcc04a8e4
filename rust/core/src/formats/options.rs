//! The options that describe the format of a graph file.

use std::str::FromStr;

use crate::graph::Symmetrize;
use crate::{Error, Result};

/// A text format for graphs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A header `n m [fmt [ncon]]`, followed by one line of neighbors for each vertex.
    Metis,
    /// A header `p cep n m` (PACE) or `p edge n m` (DIMACS), followed by one line for each edge.
    Pace,
    /// One row for each edge, with the columns that a [`TableLayout`] describes.
    #[default]
    EdgeList,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "metis" => Ok(Self::Metis),
            "pace" | "dimacs" => Ok(Self::Pace),
            "edgelist" => Ok(Self::EdgeList),
            _ => Err(Error::invalid_parameter(
                "format",
                r#""metis", "pace" or "edgelist""#,
                format_args!("{name:?}"),
            )),
        }
    }
}

/// The options for reading a graph file.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The format of the file.
    pub format: Format,
    /// The rule that combines the two directions of an edge. Without one, differing directions are an error.
    pub symmetrize: Option<Symmetrize>,
    /// Whether to discard the edge weights of a METIS file.
    pub unweighted: bool,
    /// The columns of a [`Format::EdgeList`] file.
    pub layout: TableLayout,
}

/// The rows and columns of an edge list. Column indices start at 0.
#[derive(Clone, Copy, Debug)]
pub struct TableLayout {
    /// The number of lines before the first edge.
    pub skipped_line_count: usize,
    /// The number of fields in each row.
    pub field_count: usize,
    /// The columns of the source and of the target.
    pub endpoint_columns: [usize; 2],
    /// The column of the edge weight, or `None` for an unweighted graph.
    pub weight_column: Option<usize>,
    /// The ASCII field delimiter of a CSV file, or `None` if whitespace separates the fields.
    pub delimiter: Option<u8>,
    /// Whether each CSV row must end with `delimiter`. `field_count` includes the resulting empty field.
    pub has_trailing_delimiter: bool,
}

impl Default for TableLayout {
    fn default() -> Self {
        Self {
            skipped_line_count: 0,
            field_count: 2,
            endpoint_columns: [0, 1],
            weight_column: None,
            delimiter: None,
            has_trailing_delimiter: false,
        }
    }
}
