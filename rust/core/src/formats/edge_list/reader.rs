//! Builds a graph from an edge list in memory or on disk.
//!
//! The file is first parsed with its names as vertex IDs, which needs no hashing. If a name is not a `u32` or the
//! IDs are sparse, it is parsed again with a [`NameInterner`].

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::ops::Range;
use std::path::Path;

use super::chunk_parser::ChunkParser;
use super::decimal_separators::DecimalSeparatorStats;
use super::vertex_ids::{EndpointArrays, NameInterner, number_dense_integers};
use crate::error::bail_invalid;
use crate::formats::file_io::read_lines_in_range;
use crate::formats::options::{ReadOptions, TableLayout};
use crate::formats::text::{BINARY_CHECK_BYTES, TextSpan};
use crate::formats::vertex_names::VertexNames;
use crate::formats::weight_column::WeightArrayBuilder;
use crate::graph::Graph;
use crate::runtime::parallel::{self, ScratchPool};
use crate::{Error, Result};

/// The number of bytes that one task reads from a streamed file.
const STREAM_CHUNK_BYTES: usize = 1 << 18;
/// Chunks are parsed in batches of this many for each thread. Each batch is appended to the result and freed
/// before the next one starts, which bounds the temporary memory.
const BATCH_CHUNKS_PER_THREAD: usize = 12;

/// The complete lines that one task parses.
enum ChunkSource<'a> {
    Memory(TextSpan<'a>),
    /// The lines that start within a byte range of a file.
    File(&'a Path, Range<usize>),
}

/// The edges of a whole file, in the order of its rows.
#[derive(Default)]
struct ParsedEdges {
    endpoints: EndpointArrays,
    weights: WeightArrayBuilder,
    separator_stats: DecimalSeparatorStats,
}

/// Parses an edge list in memory.
pub(in crate::formats) fn parse_edge_list(
    mut text: TextSpan,
    options: ReadOptions,
) -> Result<(Graph<'static>, VertexNames)> {
    let layout = options.layout;
    text.skip_lines(layout.skipped_line_count);
    let chunks: Vec<_> = text.split_into_chunks().into_iter().map(ChunkSource::Memory).collect();
    let (edges, names) = match parse_and_number(&chunks, layout) {
        // A chunk may have ended at a newline inside a quoted CSV field, so the text is retried as one chunk.
        Err(Error::InvalidInput(_) | Error::Parse { .. })
            if layout.delimiter.is_some() && text.as_bytes().contains(&b'"') =>
        {
            parse_and_number(&[ChunkSource::Memory(text)], layout)?
        }
        result => result?,
    };
    if let Some((offset, problem)) = edges.separator_stats.find_ambiguous_value(layout.delimiter) {
        return Err(text.make_error(offset, problem));
    }
    build_graph(edges, names, options)
}

/// Reads an edge list in chunks, without holding its text in memory.
///
/// Returns `None` if the file is invalid or cannot be streamed. [`parse_graph`](crate::formats::parse_graph)
/// then reads it or reports the error.
pub fn stream_edge_list(path: &Path, options: ReadOptions) -> Option<(Graph<'static>, VertexNames)> {
    let (layout, mut file) = (options.layout, BufReader::new(File::open(path).ok()?));
    // The first chunk holds the skipped lines and all bytes that `TextSpan::from_file` checks for NUL.
    let (mut prefix, mut line_count) = (Vec::new(), 0);
    while (line_count < layout.skipped_line_count || prefix.len() < BINARY_CHECK_BYTES)
        && file.read_until(b'\n', &mut prefix).ok()? > 0
    {
        line_count += 1;
    }
    let mut first_chunk = TextSpan::from_file(&prefix).ok()?;
    first_chunk.skip_lines(layout.skipped_line_count);
    let (start, file_len) = (file.stream_position().ok()? as usize, path.metadata().ok()?.len() as usize);
    let file_chunks = parallel::split_range(file_len.checked_sub(start)?, STREAM_CHUNK_BYTES)
        .map(|range| ChunkSource::File(path, start + range.start..start + range.end));
    let chunks: Vec<_> = std::iter::once(ChunkSource::Memory(first_chunk)).chain(file_chunks).collect();
    let (edges, names) = parse_and_number(&chunks, layout).ok()?;
    if edges.separator_stats.find_ambiguous_value(layout.delimiter).is_some() {
        return None;
    }
    build_graph(edges, names, options).ok()
}

/// Parses `chunks`, and returns the edges with their final vertex indices, and the vertex names.
fn parse_and_number(chunks: &[ChunkSource], layout: TableLayout) -> Result<(ParsedEdges, VertexNames)> {
    let mut columns = layout.endpoint_columns.into_iter().chain(layout.weight_column);
    if let Some(column) = columns.find(|&column| column >= layout.field_count) {
        bail_invalid!("column index {column} is out of range for rows with {} fields", layout.field_count);
    }
    if let Some(mut edges) = parse_chunks(chunks, layout, None)?
        && let Some(names) = number_dense_integers(&mut edges.endpoints)
    {
        return Ok((edges, names));
    }
    let interner = NameInterner::new();
    let mut edges = parse_chunks(chunks, layout, Some(&interner))?.expect("an interner accepts any name");
    let names = interner.number_vertices(&mut edges.endpoints);
    Ok((edges, names))
}

/// Concatenates the results of [`ChunkParser::parse_chunk`] for all `chunks`. Returns `None` if one of them is.
fn parse_chunks(
    chunks: &[ChunkSource],
    layout: TableLayout,
    interner: Option<&NameInterner>,
) -> Result<Option<ParsedEdges>> {
    let (mut edges, scratch, mut finished_chunk_count) = (ParsedEdges::default(), ScratchPool::default(), 0);
    for batch in chunks.chunks(BATCH_CHUNKS_PER_THREAD * parallel::thread_count()) {
        let results = parallel::map_items(batch, |_, source| {
            let create_scratch = || (Vec::new(), ChunkParser::new(layout));
            scratch.with(create_scratch, |(buffer, parser)| match source {
                ChunkSource::Memory(text) => parser.parse_chunk(*text, interner),
                ChunkSource::File(path, range) => match read_lines_in_range(path, range.clone(), buffer) {
                    Ok(bytes) => parser.parse_chunk(TextSpan::from_lines(bytes), interner),
                    Err(error) => bail_invalid!("{error}"),
                },
            })
        });
        let Some(parsed) = results.into_iter().collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
        finished_chunk_count += batch.len();
        let row_count =
            edges.endpoints[0].len() + parsed.iter().map(|chunk| chunk.endpoints[0].len()).sum::<usize>();
        // The estimate of the remaining rows is doubled, because unused capacity needs no physical memory.
        let capacity_hint =
            row_count + 2 * row_count * (chunks.len() - finished_chunk_count) / finished_chunk_count;
        for (side, ids) in edges.endpoints.iter_mut().enumerate() {
            let chunk_ids = parsed.iter().map(|chunk| chunk.endpoints[side].iter().copied());
            parallel::extend_with_capacity_hint(ids, chunk_ids, capacity_hint);
        }
        edges.weights.append(&parsed.iter().map(|chunk| &chunk.weights).collect::<Vec<_>>(), capacity_hint);
        parsed.iter().for_each(|chunk| edges.separator_stats.append(&chunk.separator_stats));
    }
    Ok(Some(edges))
}

/// Builds the graph. An error about an edge shows the names of its endpoints.
fn build_graph(
    edges: ParsedEdges,
    names: VertexNames,
    options: ReadOptions,
) -> Result<(Graph<'static>, VertexNames)> {
    let weights = options.layout.weight_column.map(|_| edges.weights.into_array());
    match Graph::from_edge_arrays(names.len(), edges.endpoints.map(Into::into), weights, options.symmetrize) {
        Ok(graph) => Ok((graph, names)),
        Err(error) => Err(error.with_names(|v| names.format_name(v as usize))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Hint;
    use crate::formats::testing::{assert_parse_error, list_arcs, with_temporary_file};
    use crate::testing::{assert_same_on_any_thread_count, make_grid, with_random_weights};

    fn make_weighted_options(delimiter: Option<u8>) -> ReadOptions {
        let layout =
            TableLayout { field_count: 3, weight_column: Some(2), delimiter, ..TableLayout::default() };
        ReadOptions { layout, ..ReadOptions::default() }
    }

    fn parse_text(text: &str, options: ReadOptions) -> Result<(Graph<'static>, VertexNames)> {
        parse_edge_list(TextSpan::from_file(text.as_bytes())?, options)
    }

    /// Asserts that both readers reproduce a graph whose vertices have the ascending names `get_name(v)`.
    fn assert_round_trip(delimiter: Option<u8>, get_name: fn(usize) -> String) {
        let arcs = list_arcs(&with_random_weights(&make_grid(80), 1, 999));
        let separator = char::from(delimiter.unwrap_or(b' '));
        let rows = arcs
            .iter()
            .rev()
            .map(|&(u, v, weight)| format!("{}{separator}{}{separator}{weight}\n", get_name(u), get_name(v)));
        let text: String = std::iter::once("title\n".to_string()).chain(rows).collect();
        assert!(text.len() > STREAM_CHUNK_BYTES + BINARY_CHECK_BYTES);
        let mut options = make_weighted_options(delimiter);
        options.layout.skipped_line_count = 1;
        let summarize = |(graph, names): (Graph, VertexNames)| (list_arcs(&graph), names);
        let parsed = assert_same_on_any_thread_count(|| summarize(parse_text(&text, options).unwrap()));
        let streamed = with_temporary_file(text.as_bytes(), |path| {
            assert_same_on_any_thread_count(|| summarize(stream_edge_list(path, options).unwrap()))
        });
        assert!(streamed == parsed);
        let (parsed_arcs, names) = parsed;
        assert!(parsed_arcs == arcs && (0..names.len()).all(|v| names.format_name(v) == get_name(v)));
    }

    #[test]
    fn dense_integer_names_round_trip() {
        assert_round_trip(None, |v| (2 * v + 5).to_string());
        assert_round_trip(Some(b','), |v| v.to_string());
    }

    #[test]
    fn interned_names_round_trip() {
        assert_round_trip(None, |v| (v as i64 * 1_000_003 - 7).to_string());
        assert_round_trip(Some(b';'), |v| format!("é {v:05}"));
    }

    #[test]
    fn quoted_newline_at_a_chunk_boundary_is_parsed() {
        let text = format!("1,2,\"{}\"\n2,3,x\n", "a\n".repeat(50_000));
        let mut options = make_weighted_options(Some(b','));
        options.layout.weight_column = None;
        assert_eq!(parse_text(&text, options).unwrap().0.m(), 2);
    }

    #[test]
    fn errors_report_the_line_and_the_hint() {
        for (row, delimiter, fragment, hint) in [
            ("1 2", None, "has 2 field(s)", Some(Hint::MetisFormat)),
            ("1 2 x", None, "finite number", Some(Hint::IgnoreWeightColumn)),
            ("1 #2 3", None, "comment marker", None),
            ("1,,2,3", Some(b','), "has 4 field(s)", None),
            ("1,,2", Some(b','), "the target is empty", None),
            ("\"1\",2,", Some(b','), "the weight is empty", Some(Hint::IgnoreWeightColumn)),
            ("1;2;1.234", Some(b';'), "decimals or thousands", None),
        ] {
            // The invalid row is not in the first chunk.
            let valid_row = "1 2 3\n".replace(' ', &char::from(delimiter.unwrap_or(b' ')).to_string());
            let (text, options) = (valid_row.repeat(12_000) + row + "\n", make_weighted_options(delimiter));
            assert_parse_error(parse_text(&text, options), 12_001, fragment, hint);
            assert!(with_temporary_file(text.as_bytes(), |path| stream_edge_list(path, options)).is_none());
        }
    }

    #[test]
    fn value_after_a_trailing_delimiter_suggests_a_weight_column() {
        let mut options = make_weighted_options(Some(b','));
        (options.layout.weight_column, options.layout.has_trailing_delimiter) = (None, true);
        assert_parse_error(
            parse_text("a,b,\nb,c,5\n", options),
            2,
            "last column",
            Some(Hint::SelectWeightColumn),
        );
    }

    #[test]
    fn asymmetric_edge_is_reported_with_names_and_hint() {
        let error = parse_text("x y 1\ny x 2\n", make_weighted_options(None)).unwrap_err();
        assert!(error.to_string().starts_with("edge (x, y)"), "{error}");
        assert_eq!(error.hint(), Some(Hint::Symmetrize));
    }
}
