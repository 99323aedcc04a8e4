//! Parses the formats of PACE 2021 and of the DIMACS coloring and clique challenges.
//!
//! The header is `p cep n m` (PACE) or `p edge n m` (DIMACS). Each further line is one edge, `u v` (PACE) or
//! `e u v` (DIMACS), with vertices numbered from 1. Lines that start with `c` are comments.

use super::text::{Line, TextSpan};
use super::vertex_names::VertexNames;
use crate::Result;
use crate::error::bail_invalid;
use crate::graph::{Graph, check_vertex_count};
use crate::runtime::{memory, parallel};

const COMMENT_MARKERS: &[u8] = b"c";

struct PaceHeader {
    n: usize,
    m: u64,
    is_dimacs: bool,
}

/// Parses a PACE or DIMACS file. The vertex names are the numbers `1..=n`.
pub(super) fn parse_pace(mut text: TextSpan<'_>) -> Result<(Graph<'static>, VertexNames)> {
    let Some(header_line) = text.next_data_line(COMMENT_MARKERS) else {
        bail_invalid!("the file is empty: it has no \"p\" line")
    };
    let PaceHeader { n, m, is_dimacs } = parse_header(header_line)?;
    // The size of the file does not bound `n`, but each vertex needs memory for a name and a row offset.
    memory::check_available_memory::<u8>(n.saturating_mul(size_of::<i64>() + size_of::<u32>()));
    let chunk_edges = parallel::map_items(text.split_into_chunks(), |_, chunk| {
        let edges = chunk.data_lines(COMMENT_MARKERS).map(|mut line| {
            let is_edge = !is_dimacs || line.next() == Some(b"e");
            match (line.next_vertex(n), line.next_vertex(n), line.next()) {
                (Some(u), Some(v), None) if is_edge => Ok((u?, v?)),
                _ if is_dimacs => Err(line.make_error("an edge must be \"e\" and two vertex numbers")),
                _ => Err(line.make_error("an edge must be two vertex numbers")),
            }
        });
        edges.collect::<Result<(Vec<u32>, Vec<u32>)>>()
    });
    let (sources, targets): (Vec<_>, Vec<_>) = chunk_edges.into_iter().collect::<Result<_>>()?;
    let (sources, targets) = (parallel::concat(&sources), parallel::concat(&targets));
    let graph = Graph::from_edges(n, &sources, &targets, None, None)?;
    // In published DIMACS files, `m` is the number of lines, the number of distinct edges, or twice the latter.
    let (line_count, edge_count) = (sources.len() as u64, graph.m() as u64);
    if !(m == line_count || is_dimacs && (m == edge_count || m == 2 * edge_count)) {
        return Err(header_line
            .make_error(format_args!("the header says {m} edges, but the file lists {line_count}")));
    }
    Ok((graph, VertexNames::Integers(parallel::tabulate(n, |v| v as i64 + 1))))
}

fn parse_header(mut line: Line) -> Result<PaceHeader> {
    let (field_count, marker, problem_name) = (line.count(), line.next(), line.next().unwrap_or_default());
    let is_dimacs = matches!(problem_name, b"edge" | b"edges" | b"col");
    if field_count != 4 || marker != Some(b"p") || !(is_dimacs || problem_name == b"cep") {
        return Err(
            line.make_error("a PACE file starts with \"p cep n m\", and a DIMACS file with \"p edge n m\"")
        );
    }
    let n = line.next_header_integer("the number of vertices")?;
    check_vertex_count(n).map_err(|error| line.wrap_error(error))?;
    Ok(PaceHeader { n: n as usize, m: line.next_header_integer("the number of edges")?, is_dimacs })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{assert_parse_error, list_arcs};

    fn parse_text(text: &str) -> Result<(Graph<'static>, VertexNames)> {
        parse_pace(TextSpan::from_file(text.as_bytes())?)
    }

    #[test]
    fn all_edge_count_conventions_give_the_same_graph() {
        for text in [
            "c comment\np cep 3 1\n\n3 1\n",
            "p edge 3 1\ne 1 3\ne 3 1\n",
            "p col 3 2\ne 1 3\n",
            "p edges 3 3\ne 1 3\ne 3 1\ne 1 3",
        ] {
            let (graph, names) = parse_text(text).unwrap();
            assert_eq!(list_arcs(&graph), [(0, 2, 1.0), (2, 0, 1.0)]);
            assert_eq!(names, VertexNames::Integers(vec![1, 2, 3]));
        }
    }

    #[test]
    fn errors_report_the_line() {
        for (text, line, fragment) in [
            ("c\np sp 3 1\n", 2, "a PACE file starts with"),
            ("c\np cep 1000000000000 0\n", 2, "at most"),
            ("p cep 3 2\n1 2\n", 1, "2 edges, but the file lists 1"),
            ("p cep 3 2\n1 2\nc\n1 4\n", 4, "from 1 to 3"),
            ("p edge 3 1\n1 2\n", 2, "must be \"e\""),
        ] {
            assert_parse_error(parse_text(text), line, fragment, None);
        }
    }
}
