//! Selects the parser for a format.

use super::edge_list::parse_edge_list;
use super::metis::parse_metis;
use super::options::{Format, ReadOptions};
use super::pace::parse_pace;
use super::text::TextSpan;
use super::vertex_names::VertexNames;
use crate::Result;
use crate::graph::Graph;

/// Parses the contents of a graph file, and returns the graph and the names of its vertices.
///
/// ```
/// use partita_core::formats::{ReadOptions, VertexNames, parse_graph};
/// let (graph, names) = parse_graph(b"7 9\n9 12\n", ReadOptions::default()).unwrap();
/// assert_eq!((graph.m(), names), (2, VertexNames::Integers(vec![7, 9, 12])));
/// ```
pub fn parse_graph(bytes: &[u8], options: ReadOptions) -> Result<(Graph<'static>, VertexNames)> {
    let text = TextSpan::from_file(bytes)?;
    match options.format {
        Format::Metis => Ok((parse_metis(text, options)?, VertexNames::None)),
        Format::Pace => parse_pace(text),
        Format::EdgeList => parse_edge_list(text, options),
    }
}
