//! Builds a graph from a METIS file in memory or on disk, with one parallel task for each chunk of lines.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::header::{COMMENT_MARKER, MetisHeader, count_vertex_lines, iter_vertex_lines, parse_header};
use super::vertex_lines::{ChunkWeights, parse_vertex_lines};
use crate::error::bail_invalid;
use crate::formats::file_io::read_lines_in_range;
use crate::formats::options::ReadOptions;
use crate::formats::text::TextSpan;
use crate::formats::tokenizer::IntegerTokenizer;
use crate::formats::weight_column::{WeightColumn, concat_columns};
use crate::graph::csr_builder::build_csr;
use crate::graph::{Adjacency, Graph, Offsets};
use crate::runtime::parallel::{self, ScratchPool};
use crate::{Error, Result};

/// A file is streamed only if its header ends within this many bytes.
const MAX_STREAM_HEADER_BYTES: u64 = 1 << 12;
/// The number of bytes that one task reads from a streamed file. They fit in the L2 cache.
const STREAM_CHUNK_BYTES: usize = 1 << 16;

/// Parses a METIS file in memory.
pub(in crate::formats) fn parse_metis(mut text: TextSpan, options: ReadOptions) -> Result<Graph<'static>> {
    let Some(header_line) = text.next_data_line(&[COMMENT_MARKER]) else {
        bail_invalid!("the file is empty: it has no METIS header")
    };
    let header = parse_header(header_line, text)?;
    let (n, chunks) = (header.n, text.split_into_chunks());
    let line_counts = parallel::map(chunks.len(), |index| count_vertex_lines(chunks[index]));
    let total_line_count: usize = line_counts.iter().sum();
    if total_line_count < n {
        return Err(header_line.make_error(format_args!(
            "the header says {n} vertices, but only {total_line_count} lines follow; the file is truncated, or \
             an isolated vertex lacks its blank line"
        )));
    }
    let first_vertices: Vec<usize> =
        line_counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
    let tokenizers = ScratchPool::default();
    let csr = build_csr(chunks.len(), n, bound_arc_count(text.as_bytes().len()), |index, rows| {
        let first_vertex = first_vertices[index];
        let has_surplus_lines = first_vertex + line_counts[index] > n;
        tokenizers.with(IntegerTokenizer::default, |tokenizer| {
            parse_vertex_lines(chunks[index], first_vertex, has_surplus_lines, &header, tokenizer, rows)
        })
    });
    let chunk_weights = csr.results.into_iter().collect::<Result<Vec<_>>>()?;
    build_graph(&header, csr.adjacency, chunk_weights, options).map_err(|error| {
        let source_line = match error {
            Error::InvalidEdge { u, .. } => iter_vertex_lines(text).nth(u as usize),
            _ => None,
        };
        source_line.unwrap_or(header_line).wrap_error(error)
    })
}

/// Reads a METIS file in chunks, without holding its text in memory.
///
/// Returns `None` if the file is invalid or cannot be streamed. [`parse_graph`](crate::formats::parse_graph)
/// then reads it or reports the error.
pub fn stream_metis(path: &Path, options: ReadOptions) -> Option<Graph<'static>> {
    let (file_len, mut prefix) = (path.metadata().ok()?.len() as usize, Vec::new());
    File::open(path).ok()?.take(MAX_STREAM_HEADER_BYTES).read_to_end(&mut prefix).ok()?;
    let mut body = TextSpan::from_file(&prefix).ok()?;
    let header = parse_header(body.next_data_line(&[COMMENT_MARKER])?, body).ok()?;
    // If nothing follows the header in `prefix`, the header may be incomplete. The meaning of `fmt` 100 depends
    // on the whole body.
    if body.as_bytes().is_empty()
        || header.has_vertex_sizes
        || header.is_dimacs_multigraph
        || header.n > file_len
    {
        return None;
    }
    let body_start = prefix.len() - body.as_bytes().len();
    let ranges: Vec<_> =
        parallel::split_range(file_len.checked_sub(body_start)?, STREAM_CHUNK_BYTES).collect();
    let scratch = ScratchPool::<(Vec<u8>, IntegerTokenizer)>::default();
    let has_failed = AtomicBool::new(false);
    let mut csr = build_csr(ranges.len(), header.n, bound_arc_count(file_len), |index, rows| {
        let range = body_start + ranges[index].start..body_start + ranges[index].end;
        let weights = scratch.with(Default::default, |(buffer, tokenizer)| {
            if has_failed.load(Relaxed) {
                return None;
            }
            let chunk = TextSpan::from_lines(read_lines_in_range(path, range, buffer).ok()?);
            // The first vertex of the chunk is unknown, so surplus lines become rows, which are removed below.
            parse_vertex_lines(chunk, 0, false, &header, tokenizer, rows).ok()
        });
        has_failed.fetch_or(weights.is_none(), Relaxed);
        weights
    });
    let chunk_weights = csr.results.into_iter().collect::<Option<_>>()?;
    let adjacency = &mut csr.adjacency;
    if adjacency.n() < header.n || adjacency.offsets.get(header.n) != adjacency.targets.len() {
        return None;
    }
    match &mut adjacency.offsets {
        Offsets::Narrow(offsets) => offsets.to_mut().truncate(header.n + 1),
        Offsets::Wide(offsets) => offsets.to_mut().truncate(header.n + 1),
    }
    build_graph(&header, csr.adjacency, chunk_weights, options).ok()
}

/// Returns an upper bound on the number of arcs in a text. Each but the last needs a digit and a separator.
fn bound_arc_count(byte_count: usize) -> usize {
    byte_count / 2 + 1
}

/// Validates the parsed rows, checks their edge count against the header, and attaches the weights.
fn build_graph(
    header: &MetisHeader,
    adjacency: Adjacency<'static>,
    mut chunk_weights: Vec<ChunkWeights>,
    options: ReadOptions,
) -> Result<Graph<'static>> {
    let mut take_column = |select: fn(&mut ChunkWeights) -> &mut WeightColumn| {
        concat_columns(chunk_weights.iter_mut().map(|chunk| std::mem::take(select(chunk))).collect())
    };
    let entry_count = adjacency.targets.len() as u64;
    let edge_weights = (header.has_edge_weights && !options.unweighted)
        .then(|| take_column(|chunk| &mut chunk.edge_weights));
    let mut graph = Graph::from_csr(adjacency, edge_weights, options.symmetrize)?;
    let (loop_count, edge_count) = (graph.attributes().stats.loop_count as u64, graph.m() as u64);
    // Each edge is listed twice, except for a loop, which `m` can count as one edge or as half an edge.
    let matches_symmetric = [entry_count, entry_count + loop_count].contains(&header.m.saturating_mul(2));
    let matches_directed = options.symmetrize.is_some() && [entry_count, edge_count].contains(&header.m);
    if !(header.is_dimacs_multigraph || matches_symmetric || matches_directed) {
        let advice =
            if entry_count == header.m { "; a header that counts entries needs fmt 100" } else { "" };
        bail_invalid!(
            "the header says {} edges, but the file lists {entry_count} neighbors, which make {edge_count} \
             edges{advice}",
            header.m
        );
    }
    if header.constraint_count > 0 {
        graph.set_vertex_weights(&take_column(|chunk| &mut chunk.vertex_weights), header.constraint_count)?;
    }
    if header.has_vertex_sizes {
        graph.set_vertex_sizes(&take_column(|chunk| &mut chunk.vertex_sizes))?;
    }
    Ok(graph)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Hint;
    use crate::formats::metis::writer::write_metis;
    use crate::formats::testing::{assert_parse_error, list_arcs, with_temporary_file};
    use crate::graph::WeightArray;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph, with_random_weights};

    fn parse_bytes(bytes: impl AsRef<[u8]>) -> Result<Graph<'static>> {
        parse_metis(TextSpan::from_file(bytes.as_ref())?, ReadOptions::default())
    }

    #[test]
    fn streamed_and_parsed_graphs_equal_the_written_graph() {
        let unweighted = make_irregular_graph(8000, 20_000, 1);
        // The negative weights take the general path, and the other two graphs take the fast path.
        for graph in
            [with_random_weights(&unweighted, 1, 99), with_random_weights(&unweighted, -5, 5), unweighted]
        {
            let mut bytes = assert_same_on_any_thread_count(|| write_metis(&graph));
            assert!(bytes.len() > 2 * STREAM_CHUNK_BYTES);
            bytes.extend(b"\n\n");
            let parsed = assert_same_on_any_thread_count(|| list_arcs(&parse_bytes(&bytes).unwrap()));
            let streamed = with_temporary_file(&bytes, |path| {
                assert_same_on_any_thread_count(|| {
                    list_arcs(&stream_metis(path, ReadOptions::default()).unwrap())
                })
            });
            assert!(parsed == list_arcs(&graph) && streamed == parsed);
        }
    }

    #[test]
    fn canonical_files_round_trip() {
        for text in ["0 0\n", "3 1\n3\n\n1\n", "2 1 111 2\n7 1 2 2 0.5\n8 3 4 1 0.5\n", "2 1 010\n5 2\n6 1\n"]
        {
            assert_eq!(write_metis(&parse_bytes(text).unwrap()), text.as_bytes());
        }
    }

    #[test]
    fn fast_and_general_paths_sort_rows() {
        for (unsorted, sorted) in [
            ("3 2\n3 2\n1\n1\n", "3 2\n2 3\n1\n1\n"),
            ("3 2 001\n3 7 2 5\n1 5\n1 7\n", "3 2 001\n2 5 3 7\n1 5\n1 7\n"),
        ] {
            for text in [unsorted.to_string(), format!("{unsorted}% a comment disables the fast path\n")] {
                assert_eq!(write_metis(&parse_bytes(text).unwrap()), sorted.as_bytes());
            }
        }
    }

    #[test]
    fn field_count_determines_the_meaning_of_fmt_100() {
        let multigraph = parse_bytes("2 3 100\n1 2\n1\n").unwrap();
        assert!(multigraph.attributes().vertex_sizes.is_none() && multigraph.m() == 2);
        let mut with_sizes = parse_bytes("2 1 100\n4 2\n5 1\n").unwrap();
        assert_eq!(write_metis(&with_sizes), b"2 1 110\n4 1 2\n5 1 1\n");
        with_sizes.set_vertex_weights(&WeightArray::I32(vec![8, 9].into()), 1).unwrap();
        assert_eq!(write_metis(&with_sizes), b"2 1 110\n4 8 2\n5 9 1\n");
    }

    #[test]
    fn errors_report_the_line_and_the_hint() {
        for (text, line, fragment, hint) in [
            ("% c\n3 2 2\n", 2, "fmt must be", None),
            ("3 1\n2\n1\n", 1, "only 2 lines", None),
            ("2 1\n2\n1\n1\n", 4, "this is vertex 3", None),
            ("% c\n3 5\n2\n1 3\n2\n", 2, "make 2 edges", None),
            ("2 1\n2\n0\n", 3, "from 1 to 2", None),
            ("2 1 1\n2 5\n1\n", 3, "an edge weight is missing", None),
            ("2 0 10\n1\n-1\n", 3, "is negative: -1", None),
            ("3 2\n2\n% c\n1 3\n\n", 4, "edge (2, 3)", Some(Hint::Symmetrize)),
        ] {
            assert_parse_error(parse_bytes(text), line, fragment, hint);
            assert!(
                with_temporary_file(text.as_bytes(), |path| stream_metis(path, ReadOptions::default()))
                    .is_none()
            );
        }
    }
}
