//! Splits CSV text into records with the `csv-core` crate.
//!
//! That crate accepts any input. This module adds errors for invalid UTF-8 and unclosed quotes, and removes the
//! spaces around a field, including those before an opening quote.

use csv_core::{ReadRecordResult, ReaderBuilder};

use crate::Result;
use crate::formats::text::TextSpan;

/// The initial length of the buffer of field ends, which doubles when a record has more fields.
const INITIAL_FIELD_CAPACITY: usize = 16;

/// A CSV parser with reusable buffers for one record.
pub(super) struct RecordReader {
    parser: csv_core::Reader,
    delimiter: u8,
    field_bytes: Vec<u8>,
    field_ends: Vec<usize>,
}

/// One CSV record.
pub(super) struct Record<'a> {
    /// The unescaped fields, concatenated without delimiters.
    text: &'a str,
    /// The end offset of each field in `text`.
    field_ends: &'a [usize],
}

impl<'a> Record<'a> {
    pub fn len(&self) -> usize {
        self.field_ends.len()
    }

    /// Returns field `index` without surrounding whitespace. It also removes the quotes of a field that starts
    /// with a space, which `csv-core` treats as unquoted.
    #[inline(always)]
    pub fn get_field(&self, index: usize) -> &'a str {
        let field = self.get_raw_field(index);
        // A field that starts and ends with a visible ASCII character needs no trimming.
        if let [b'!'..=b'~', .., b'!'..=b'~'] = field.as_bytes() {
            return field;
        }
        let strip_quotes = || field.strip_prefix(' ')?.trim_matches(' ').strip_prefix('"')?.strip_suffix('"');
        strip_quotes().unwrap_or(field).trim()
    }

    /// Returns whether field `index` has doubled quotes that were not unescaped because it starts with a space.
    pub fn has_doubled_quotes(&self, index: usize) -> bool {
        self.get_raw_field(index).starts_with(' ') && self.get_field(index).contains("\"\"")
    }

    #[inline(always)]
    fn get_raw_field(&self, index: usize) -> &'a str {
        let start = index.checked_sub(1).map_or(0, |previous| self.field_ends[previous]);
        self.text.get(start..self.field_ends[index]).unwrap_or_default()
    }
}

impl RecordReader {
    pub fn new(delimiter: u8) -> Self {
        Self {
            parser: ReaderBuilder::new().delimiter(delimiter).build(),
            delimiter,
            field_bytes: Vec::new(),
            field_ends: vec![0; INITIAL_FIELD_CAPACITY],
        }
    }

    /// Calls `visit` with each non-blank record of `chunk` and the file offset of the record's terminator.
    /// Stops and returns `false` as soon as `visit` does.
    #[inline(always)]
    pub fn visit_records(
        &mut self,
        chunk: TextSpan,
        mut visit: impl FnMut(Record, usize) -> Result<bool>,
    ) -> Result<bool> {
        let (bytes, chunk_offset) = (chunk.as_bytes(), chunk.offset());
        if let Err(error) = str::from_utf8(bytes) {
            let offset = chunk_offset + error.valid_up_to();
            return Err(chunk.make_error(offset, "this is not UTF-8 text; save the file as UTF-8"));
        }
        self.parser.reset();
        // The buffer can hold the whole chunk, so the parser never reports a full output.
        self.field_bytes.resize(self.field_bytes.len().max(bytes.len() + 2), 0);
        // The parser drops a byte-order mark from its first input. A blank line prevents that, so that a mark
        // is treated in the same way at the start of a chunk as elsewhere.
        self.parser.read_record(b"\n", &mut self.field_bytes, &mut self.field_ends);
        let (mut record_start, mut input_offset, mut output_len, mut field_count) = (0, 0, 0, 0);
        let has_quotes = bytes.contains(&b'"');
        let make_quote_error = |record_start: usize| {
            let first_quote = record_start + memchr::memchr(b'"', &bytes[record_start..]).unwrap_or(0);
            chunk.make_error(chunk_offset + first_quote, "a quote is not closed")
        };
        // The extra newline terminates the last record, unless that ends inside quotes.
        for mut input in [bytes, b"\n"] {
            while !input.is_empty() {
                let (result, bytes_read, bytes_written, fields_written) = self.parser.read_record(
                    input,
                    &mut self.field_bytes[output_len..],
                    &mut self.field_ends[field_count..],
                );
                input = &input[bytes_read..];
                input_offset += bytes_read;
                output_len += bytes_written;
                field_count += fields_written;
                if result == ReadRecordResult::OutputEndsFull {
                    self.field_ends.resize(2 * field_count, 0);
                } else if result == ReadRecordResult::Record {
                    let record_end = input_offset.min(bytes.len());
                    if has_quotes
                        && self.field_bytes[..output_len].contains(&b'\n')
                        && has_unclosed_quote(&bytes[record_start..record_end], self.delimiter)
                    {
                        return Err(make_quote_error(record_start));
                    }
                    let text = str::from_utf8(&self.field_bytes[..output_len])
                        .expect("only ASCII bytes are removed");
                    let record = Record { text, field_ends: &self.field_ends[..field_count] };
                    if !text.trim_start().is_empty()
                        && !visit(record, chunk_offset + input_offset.min(bytes.len() + 1) - 1)?
                    {
                        return Ok(false);
                    }
                    (record_start, output_len, field_count) = (record_end, 0, 0);
                }
            }
        }
        if output_len > 0 { Err(make_quote_error(record_start)) } else { Ok(true) }
    }
}

/// Returns whether `record` has a quoted span with a newline whose closing quote is not at the end of a field.
/// This occurs when an unclosed quote is paired with the opening quote of a field in a later row.
fn has_unclosed_quote(record: &[u8], delimiter: u8) -> bool {
    let (mut spans, mut has_newline) = (record.split(|&byte| byte == b'"').skip(1), false);
    while let (Some(quoted), Some(unquoted)) = (spans.next(), spans.next()) {
        has_newline |= quoted.contains(&b'\n');
        let next_byte = unquoted.iter().find(|&&byte| byte != b' ' || byte == delimiter);
        if has_newline && next_byte.is_some_and(|byte| ![delimiter, b'\r', b'\n'].contains(byte)) {
            return true;
        }
        // An empty span between two quotes is an escaped quote, after which the same field continues.
        has_newline &= unquoted.is_empty();
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::formats::testing::assert_parse_error;

    fn read_records(text: &[u8]) -> Result<Vec<Vec<String>>> {
        let mut records = Vec::new();
        RecordReader::new(b',').visit_records(TextSpan::from_lines(text), |record, _| {
            records.push((0..record.len()).map(|index| record.get_field(index).to_string()).collect());
            Ok(true)
        })?;
        Ok(records)
    }

    proptest! {
        #[test]
        fn quoted_records_round_trip(
            records in prop::collection::vec(prop::collection::vec("<[aé,\" \n]{0,4}>", 1..20), 0..4),
            terminator in "\r?\n",
        ) {
            let quote = |field: &String| format!("\"{}\"", field.replace('"', "\"\""));
            let rows: Vec<_> = records.iter().map(|record| record.iter().map(quote).collect::<Vec<_>>().join(",")).collect();
            prop_assert_eq!(read_records(rows.join(&terminator).as_bytes()).unwrap(), records);
        }
    }

    #[test]
    fn spaces_around_fields_and_blank_records_are_removed() {
        assert_eq!(read_records(b" a , \"b c\" \n\n ,\nd,\n").unwrap(), [["a", "b c"], ["d", ""]]);
    }

    #[test]
    fn errors_report_the_line() {
        assert_parse_error(read_records(b"a,b\nc,\"d\ne,f\n"), 2, "not closed", None);
        assert_parse_error(read_records(b"a,b\nc,\"d\ne,\"f\"\n"), 2, "not closed", None);
        assert_parse_error(read_records(b"a,b\n\nc,\xe9\n"), 3, "not UTF-8", None);
    }
}
