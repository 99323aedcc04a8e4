//! Converts one chunk of the vertex lines of a METIS file to CSR rows.
//!
//! The rows are sorted here, so that [`Graph::from_csr`](crate::graph::Graph::from_csr) can keep the arrays of
//! a valid file without copying them.

use super::header::{MetisHeader, iter_vertex_lines};
use crate::Result;
use crate::formats::numbers::ParsedWeight;
use crate::formats::text::{Line, TextSpan};
use crate::formats::tokenizer::IntegerTokenizer;
use crate::formats::weight_column::WeightColumn;
use crate::graph::csr_builder::CsrChunk;
use crate::runtime::parallel;

/// The sizes and weights in one chunk. A column is empty if the header does not declare it.
#[derive(Default)]
pub(super) struct ChunkWeights {
    pub vertex_sizes: WeightColumn,
    /// `constraint_count` consecutive weights for each vertex.
    pub vertex_weights: WeightColumn,
    /// One weight for each arc, in the order of the sorted rows.
    pub edge_weights: WeightColumn,
}

/// Appends to `rows` one row for each vertex line of `chunk`, the first of which describes `first_vertex`.
///
/// `has_surplus_lines` states that the chunk extends past the last vertex. It disables the fast path, so that
/// the surplus lines are checked to be blank and produce no rows.
pub(super) fn parse_vertex_lines(
    chunk: TextSpan,
    first_vertex: usize,
    has_surplus_lines: bool,
    header: &MetisHeader,
    tokenizer: &mut IntegerTokenizer,
    rows: &mut CsrChunk<()>,
) -> Result<ChunkWeights> {
    if !has_surplus_lines
        && tokenizer.tokenize(chunk.as_bytes())
        && let Some(weights) = convert_tokens(tokenizer, header, rows)
    {
        return Ok(weights);
    }
    rows.clear();
    let (n, mut weights, mut weighted_arcs) = (header.n, ChunkWeights::default(), Vec::new());
    for (v, line) in (first_vertex..).zip(iter_vertex_lines(chunk)) {
        if v < n {
            parse_vertex_line(line, header, rows, &mut weights, &mut weighted_arcs)?;
        } else if line.peek_byte().is_some() {
            return Err(
                line.make_error(format_args!("the header says {n} vertices, but this is vertex {}", v + 1))
            );
        }
    }
    Ok(weights)
}

/// Converts tokenized lines, which is the fast path. Returns `None` for any invalid line, which
/// [`parse_vertex_line`] then reports.
fn convert_tokens(
    tokenizer: &IntegerTokenizer,
    header: &MetisHeader,
    rows: &mut CsrChunk<()>,
) -> Option<ChunkWeights> {
    let weights = if header.has_vertex_sizes || header.constraint_count > 0 || header.has_edge_weights {
        convert_weighted_tokens(tokenizer, header, rows)?
    } else {
        convert_unweighted_tokens(tokenizer, rows);
        ChunkWeights::default()
    };
    // The invalid vertex number 0 has wrapped around to `u32::MAX`. Unlike `all`, the fold is vectorized.
    let is_in_range = rows.targets.iter().fold(true, |is_in_range, &v| is_in_range & (v < header.n as u32));
    is_in_range.then_some(weights)
}

/// Converts lines that hold only neighbors, with one copy for all lines.
fn convert_unweighted_tokens(tokenizer: &IntegerTokenizer, rows: &mut CsrChunk<()>) {
    let neighbors = tokenizer.values();
    rows.targets.extend(neighbors.iter().map(|neighbor| neighbor.wrapping_sub(1)));
    // A descent is a value that exceeds its successor. The rows are already sorted if all descents are at row
    // boundaries, which one vectorized count over the chunk shows faster than a test of each row.
    let (mut row_end, mut boundary_descent_count) = (0, 0);
    for line in tokenizer.lines() {
        row_end += line.len();
        rows.end_row_at(row_end);
        boundary_descent_count +=
            u32::from(line.last().zip(neighbors.get(row_end)).is_some_and(|(last, next)| last > next));
    }
    let successors = neighbors.get(1..).unwrap_or_default();
    let descent_count: u32 =
        neighbors.iter().zip(successors).map(|(value, next)| u32::from(value > next)).sum();
    if descent_count > boundary_descent_count {
        parallel::split_slice(&mut rows.targets, tokenizer.lines().map(<[u32]>::len))
            .for_each(<[u32]>::sort_unstable);
    }
}

/// Converts lines that hold sizes or weights. Returns `None` if one of them is missing.
fn convert_weighted_tokens(
    tokenizer: &IntegerTokenizer,
    header: &MetisHeader,
    rows: &mut CsrChunk<()>,
) -> Option<ChunkWeights> {
    let (mut weights, mut weighted_arcs) = (ChunkWeights::default(), Vec::new());
    let to_weight = |&token: &u32| ParsedWeight::Integer(token.into());
    for line in tokenizer.lines() {
        let (vertex_size, line) = line.split_at_checked(header.has_vertex_sizes.into())?;
        let (vertex_weights, arcs) = line.split_at_checked(header.constraint_count)?;
        vertex_size.iter().for_each(|size| weights.vertex_sizes.push(to_weight(size)));
        vertex_weights.iter().for_each(|weight| weights.vertex_weights.push(to_weight(weight)));
        if header.has_edge_weights {
            let (arcs, []) = arcs.as_chunks() else { return None };
            if arcs.is_sorted_by_key(|&[neighbor, _]| neighbor) {
                rows.targets.extend(arcs.iter().map(|[neighbor, _]| neighbor.wrapping_sub(1)));
                weights.edge_weights.extend_narrow(arcs.iter().map(|&[_, weight]| weight));
                rows.end_row();
                continue;
            }
            weighted_arcs
                .extend(arcs.iter().map(|[neighbor, weight]| (neighbor.wrapping_sub(1), to_weight(weight))));
        } else {
            rows.targets.extend(arcs.iter().map(|neighbor| neighbor.wrapping_sub(1)));
        }
        sort_and_end_row(rows, &mut weighted_arcs, &mut weights.edge_weights);
    }
    Some(weights)
}

/// Parses one line field by field, which supports all number formats. `weighted_arcs` is an empty buffer.
fn parse_vertex_line(
    mut line: Line,
    header: &MetisHeader,
    rows: &mut CsrChunk<()>,
    weights: &mut ChunkWeights,
    weighted_arcs: &mut Vec<(u32, ParsedWeight)>,
) -> Result<()> {
    let mut parse_non_negative = |field_name: &str| match line.next_weight(field_name)? {
        weight if weight.to_f64() < 0.0 => {
            Err(line.make_error(format_args!("{field_name} is negative: {}", weight.to_f64())))
        }
        weight => Ok(weight),
    };
    if header.has_vertex_sizes {
        weights.vertex_sizes.push(parse_non_negative("the vertex size")?);
    }
    for _ in 0..header.constraint_count {
        weights.vertex_weights.push(parse_non_negative("a vertex weight")?);
    }
    while let Some(neighbor) = line.next_vertex(header.n) {
        if header.has_edge_weights {
            weighted_arcs.push((neighbor?, line.next_weight("an edge weight")?));
        } else {
            rows.targets.push(neighbor?);
        }
    }
    sort_and_end_row(rows, weighted_arcs, &mut weights.edge_weights);
    Ok(())
}

/// Sorts the current row by target and closes it. An unweighted row is already in `rows`, and a weighted one
/// is moved there from `weighted_arcs`.
#[inline(always)]
fn sort_and_end_row(
    rows: &mut CsrChunk<()>,
    weighted_arcs: &mut Vec<(u32, ParsedWeight)>,
    edge_weights: &mut WeightColumn,
) {
    if weighted_arcs.is_empty() {
        let start = rows.row_start();
        rows.targets[start..].sort_unstable();
    } else {
        weighted_arcs.sort_unstable_by_key(|&(target, _)| target);
        rows.targets.extend(weighted_arcs.iter().map(|&(target, _)| target));
        weighted_arcs.drain(..).for_each(|(_, weight)| edge_weights.push(weight));
    }
    rows.end_row();
}
