//! Parses the header of a METIS file, and finds the vertex lines that follow it.

use crate::Result;
use crate::formats::text::{Line, TextSpan};
use crate::graph::check_vertex_count;
use crate::runtime::parallel;

pub(super) const COMMENT_MARKER: u8 = b'%';
/// `ncon` determines the size of allocations, so it must not exceed the number of bytes after the header.
/// Values up to this one are accepted regardless, because a graph without vertices has no such bytes.
const MAX_UNCHECKED_CONSTRAINT_COUNT: u64 = 1 << 10;

pub(super) struct MetisHeader {
    pub n: usize,
    pub m: u64,
    pub has_vertex_sizes: bool,
    /// The number of weights of each vertex, which is 0 if the file has none.
    pub constraint_count: usize,
    pub has_edge_weights: bool,
    /// Whether `fmt` is 100 in the sense of the DIMACS challenge: there are no vertex sizes, loops and parallel
    /// edges can occur, and `m` is the total length of the neighbor lists.
    pub is_dimacs_multigraph: bool,
}

/// Parses the header `line`. If `fmt` is 100, the fields of `body` are counted to determine its meaning.
pub(super) fn parse_header(mut line: Line, body: TextSpan) -> Result<MetisHeader> {
    let n = line.next_header_integer("the number of vertices")?;
    check_vertex_count(n).map_err(|error| line.wrap_error(error))?;
    let m = line.next_header_integer("the number of edges")?;
    let mut parse_optional =
        |field_name| if line.peek_byte().is_some() { line.next_header_integer(field_name) } else { Ok(0) };
    let (fmt, ncon) = (parse_optional("fmt")?, parse_optional("ncon")?);
    if line.peek_byte().is_some() {
        return Err(line.make_error("a METIS header has at most four fields: n m fmt ncon"));
    }
    if !matches!(fmt, 0 | 1 | 10 | 11 | 100 | 101 | 110 | 111) {
        return Err(line.make_error(format_args!("fmt must be up to three digits, each 0 or 1, not {fmt}")));
    }
    let has_vertex_weights = fmt / 10 % 10 == 1;
    if ncon > 0 && !has_vertex_weights {
        return Err(
            line.make_error(format_args!("ncon is {ncon}, but fmt {fmt:03} declares no vertex weights"))
        );
    }
    if ncon > (body.as_bytes().len() as u64).max(MAX_UNCHECKED_CONSTRAINT_COUNT) {
        return Err(line.make_error(format_args!("ncon is {ncon}, more weights than the file can hold")));
    }
    // With vertex sizes the body has n + 2m fields, and in a DIMACS multigraph it has m.
    let is_dimacs_multigraph = fmt == 100 && count_fields(body) == m;
    Ok(MetisHeader {
        n: n as usize,
        m,
        has_vertex_sizes: fmt >= 100 && !is_dimacs_multigraph,
        constraint_count: if has_vertex_weights { ncon.max(1) as usize } else { 0 },
        has_edge_weights: fmt % 10 == 1,
        is_dimacs_multigraph,
    })
}

/// Iterates over the lines that are not comments. Blank lines are included, because they are isolated vertices.
pub(super) fn iter_vertex_lines(text: TextSpan<'_>) -> impl Iterator<Item = Line<'_>> {
    text.filter(|line| line.peek_byte() != Some(COMMENT_MARKER))
}

/// Returns the length of [`iter_vertex_lines`], by counting newlines if `text` has no comments.
pub(super) fn count_vertex_lines(text: TextSpan) -> usize {
    let bytes = text.as_bytes();
    if memchr::memchr(COMMENT_MARKER, bytes).is_none() && bytes.ends_with(b"\n") {
        return memchr::memchr_iter(b'\n', bytes).count();
    }
    iter_vertex_lines(text).count()
}

fn count_fields(body: TextSpan) -> u64 {
    let count_in_chunk = |_, chunk| iter_vertex_lines(chunk).flatten().count() as u64;
    parallel::map_items(body.split_into_chunks(), count_in_chunk).iter().sum()
}
