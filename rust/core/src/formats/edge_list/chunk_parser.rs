//! Extracts the endpoints and the weights from one chunk of an edge list.
//!
//! Without a delimiter, whitespace separates the fields, and lines that start with `#` or `%` are comments.
//! With a delimiter, the rows are CSV records and there are no comments.

use std::fmt::Display;

use super::csv_records::RecordReader;
use super::decimal_separators::DecimalSeparatorStats;
use super::vertex_ids::{EndpointArrays, NameBatch, NameInterner};
use crate::formats::numbers::{parse_canonical_integer, parse_weight};
use crate::formats::options::TableLayout;
use crate::formats::text::{TextSpan, quote_field};
use crate::formats::tokenizer::IntegerTokenizer;
use crate::formats::weight_column::WeightColumn;
use crate::{Hint, Result};

const COMMENT_MARKERS: &[u8] = b"#%";
/// The test for non-digit bytes is vectorized within blocks of this size, and exits early between them.
const SCAN_BLOCK_BYTES: usize = 1 << 10;

/// The edges of one chunk, with provisional vertex IDs.
#[derive(Default)]
pub(super) struct ChunkEdges {
    pub endpoints: EndpointArrays,
    pub weights: WeightColumn,
    pub separator_stats: DecimalSeparatorStats,
}

/// A parser for the chunks of one file, with buffers that it reuses.
pub(super) struct ChunkParser {
    layout: TableLayout,
    /// The CSV reader, if `layout` has a delimiter.
    record_reader: Option<RecordReader>,
    tokenizer: IntegerTokenizer,
    /// A copy of a CSV chunk with spaces instead of delimiters, as input for `tokenizer`.
    space_separated: Vec<u8>,
    name_batch: NameBatch,
}

impl ChunkParser {
    pub fn new(layout: TableLayout) -> Self {
        Self {
            layout,
            record_reader: layout.delimiter.map(RecordReader::new),
            tokenizer: IntegerTokenizer::default(),
            space_separated: Vec::new(),
            name_batch: NameBatch::default(),
        }
    }

    /// Parses `chunk`, with vertex IDs from `interner`. Without an interner each name is its own ID, and the
    /// result is `None` unless all names are canonical integers that fit in a `u32`.
    pub fn parse_chunk(
        &mut self,
        chunk: TextSpan,
        interner: Option<&NameInterner>,
    ) -> Result<Option<ChunkEdges>> {
        if interner.is_none()
            && let Some(edges) = self.parse_integer_rows(chunk.as_bytes())
        {
            return Ok(Some(edges));
        }
        let (mut edges, names) = (ChunkEdges::default(), &mut self.name_batch.names);
        names.clear();
        let ChunkEdges { endpoints, weights, separator_stats } = &mut edges;
        let push_endpoint = |side: usize, name: &str| match interner {
            Some(_) => {
                names.push(name);
                true
            }
            None => parse_canonical_integer(name.as_bytes())
                .and_then(|id| id.try_into().ok())
                .map(|id| endpoints[side].push(id))
                .is_some(),
        };
        let is_complete = match &mut self.record_reader {
            Some(reader) => {
                parse_csv_rows(chunk, self.layout, reader, weights, separator_stats, push_endpoint)?
            }
            None => parse_whitespace_rows(chunk, self.layout, weights, push_endpoint)?,
        };
        if let Some(interner) = interner {
            edges.endpoints = interner.intern_batch(&mut self.name_batch)?;
        }
        Ok(is_complete.then_some(edges))
    }

    /// Parses rows with the [`IntegerTokenizer`], which is the fast path. Returns `None` unless the tokenizer
    /// accepts all fields and each non-blank row has `field_count` of them.
    fn parse_integer_rows(&mut self, bytes: &[u8]) -> Option<ChunkEdges> {
        let TableLayout { field_count, endpoint_columns, weight_column, delimiter, .. } = self.layout;
        let mut text = bytes;
        if let Some(delimiter) = delimiter {
            let is_other_byte = |byte: u8| (byte != delimiter) & !matches!(byte, b'0'..=b'9' | b'\n' | b'\r');
            let has_other_byte =
                |block: &[u8]| block.iter().fold(false, |found, &byte| found | is_other_byte(byte));
            if self.layout.has_trailing_delimiter || bytes.chunks(SCAN_BLOCK_BYTES).any(has_other_byte) {
                return None;
            }
            self.space_separated.clear();
            self.space_separated
                .extend(bytes.iter().map(|&byte| if byte == delimiter { b' ' } else { byte }));
            text = &self.space_separated;
        }
        if !self.tokenizer.tokenize(text)
            || !self.tokenizer.lines().all(|line| line.is_empty() || line.len() == field_count)
        {
            return None;
        }
        let (rows, mut edges) = (self.tokenizer.values().chunks_exact(field_count), ChunkEdges::default());
        // The tokenizer skips empty CSV fields, which show only in the number of delimiters.
        if delimiter.is_some_and(|delimiter| {
            memchr::memchr_iter(delimiter, bytes).count() != rows.len() * (field_count - 1)
        }) {
            return None;
        }
        edges.endpoints = endpoint_columns.map(|column| rows.clone().map(|row| row[column]).collect());
        if let Some(column) = weight_column {
            edges.weights.extend_narrow(rows.map(|row| row[column]));
        }
        Some(edges)
    }
}

/// Parses whitespace-separated rows. It calls `push_endpoint(0, source)` and `push_endpoint(1, target)` for
/// each row, and returns `false` as soon as one of these calls does.
fn parse_whitespace_rows(
    chunk: TextSpan,
    layout: TableLayout,
    weights: &mut WeightColumn,
    mut push_endpoint: impl FnMut(usize, &str) -> bool,
) -> Result<bool> {
    // One UTF-8 check of the chunk is faster than one for each name. If it fails, `text` is empty and the names
    // are checked individually, because a comment can be in any encoding.
    let (mut fields, text) = (Vec::new(), str::from_utf8(chunk.as_bytes()).unwrap_or_default());
    for line in chunk.data_lines(COMMENT_MARKERS) {
        fields.clear();
        fields.extend(line);
        if fields.len() != layout.field_count {
            let (first_field, problem) =
                (quote_field(fields[0]), format_field_count_error(fields.len(), layout));
            let error = line.make_error(format_args!("this row, starting {first_field}, {problem}"));
            return Err(error.with_hint(Hint::MetisFormat));
        }
        if let Some(field) = layout.weight_column.map(|column| fields[column]) {
            let make_error =
                || line.make_error(format_weight_error(field)).with_hint(Hint::IgnoreWeightColumn);
            weights.push(parse_weight(field).ok_or_else(make_error)?);
        }
        for (side, field) in layout.endpoint_columns.map(|column| fields[column]).into_iter().enumerate() {
            let start = field.as_ptr().addr() - chunk.as_bytes().as_ptr().addr();
            let Some(name) = text.get(start..start + field.len()).or_else(|| str::from_utf8(field).ok())
            else {
                return Err(line.make_error("a vertex name is not valid UTF-8; save the file as UTF-8"));
            };
            if let [b'#' | b'%', ..] | [0xef, 0xbb, 0xbf, ..] = field {
                return Err(line.make_error(format_args!(
                    "the name {name:?} starts with a comment marker or a byte-order mark, which is not allowed"
                )));
            }
            if !push_endpoint(side, name) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Parses CSV rows. `push_endpoint` and the result are as in [`parse_whitespace_rows`].
fn parse_csv_rows(
    chunk: TextSpan,
    layout: TableLayout,
    reader: &mut RecordReader,
    weights: &mut WeightColumn,
    separator_stats: &mut DecimalSeparatorStats,
    mut push_endpoint: impl FnMut(usize, &str) -> bool,
) -> Result<bool> {
    let has_quotes = chunk.as_bytes().contains(&b'"');
    reader.visit_records(chunk, |record, offset| {
        let make_error = |problem: &dyn Display| chunk.make_error(offset, problem);
        if record.len() != layout.field_count {
            return Err(make_error(&format_args!(
                "this row {}",
                format_field_count_error(record.len(), layout)
            )));
        }
        if layout.has_trailing_delimiter && !record.get_field(layout.field_count - 1).is_empty() {
            let error = make_error(&"the last column is empty at first, but not in this row");
            return Err(error.with_hint(Hint::SelectWeightColumn));
        }
        if let Some(field) = layout.weight_column.map(|column| record.get_field(column)) {
            weights.push(separator_stats.parse_and_record(field, offset).ok_or_else(|| {
                make_error(&format_weight_error(field.as_bytes())).with_hint(Hint::IgnoreWeightColumn)
            })?);
        }
        for (side, side_name) in ["source", "target"].into_iter().enumerate() {
            let name = record.get_field(layout.endpoint_columns[side]);
            if name.is_empty() {
                return Err(make_error(&format_args!("the {side_name} is empty")));
            }
            if name.starts_with('\u{feff}') {
                return Err(make_error(
                    &"a name starts with a byte-order mark; two files may have been concatenated",
                ));
            }
            // One branch-free scan excludes both of the following errors for almost all names.
            if has_quotes
                && name.bytes().fold(false, |found, byte| found | matches!(byte, b'\n' | b'\r' | b'"'))
            {
                if name.contains(['\n', '\r']) {
                    return Err(make_error(&"a name has a line break; a quote may be unclosed"));
                }
                if record.has_doubled_quotes(layout.endpoint_columns[side]) {
                    return Err(make_error(&"a name with quotes in it follows a space; remove the space"));
                }
            }
            if !push_endpoint(side, name) {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

fn format_field_count_error(field_count: usize, layout: TableLayout) -> String {
    format!("has {field_count} field(s), but the first has {}", layout.field_count)
}

fn format_weight_error(field: &[u8]) -> String {
    if field.is_empty() {
        return "the weight is empty".into();
    }
    format!("the weight must be a finite number, not {}", quote_field(field))
}
