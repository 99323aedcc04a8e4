//! Iterates over the lines and the whitespace-separated fields of a file, and creates errors with line numbers.
//!
//! The iterators track byte offsets only. A line number is computed when an error is created.

use std::fmt::Display;

use super::numbers::{ParsedWeight, parse_integer, parse_weight};
use crate::{Error, Result};

/// The minimum number of bytes that one task parses from a file in memory.
const CHUNK_BYTES: usize = 1 << 16;
/// A file is rejected as binary if a NUL byte occurs within this many bytes of its start.
pub(super) const BINARY_CHECK_BYTES: usize = 256;
/// An error message shows at most this many bytes of a field.
const MAX_QUOTED_BYTES: usize = 40;

/// Consecutive complete lines of a file. Iteration consumes them from the front.
#[derive(Clone, Copy)]
pub(super) struct TextSpan<'a> {
    file: &'a [u8],
    /// The lines that have not been consumed, as a subslice of `file`.
    remaining: &'a [u8],
}

impl<'a> TextSpan<'a> {
    /// Checks that `bytes` are text with LF or CRLF line endings, and skips a UTF-8 byte-order mark.
    pub fn from_file(bytes: &'a [u8]) -> Result<Self> {
        let make_error = |problem| Self::from_lines(bytes).make_error(0, problem);
        if bytes.iter().take(BINARY_CHECK_BYTES).any(|&byte| byte == 0) {
            return Err(make_error(
                "this is not UTF-8 text; it may be UTF-16, binary, or compressed without the suffix",
            ));
        }
        if memchr::memchr(b'\n', bytes).is_none() && bytes.trim_ascii().contains(&b'\r') {
            return Err(make_error(
                "the lines end in a carriage return alone; save the file with LF or CRLF line endings",
            ));
        }
        Ok(Self::from_lines(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)))
    }

    /// Wraps `bytes` without any check. Offsets and line numbers are relative to their start.
    pub fn from_lines(bytes: &'a [u8]) -> Self {
        Self { file: bytes, remaining: bytes }
    }

    /// Returns the remaining lines.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.remaining
    }

    /// Returns the offset of the remaining lines in the file.
    pub fn offset(&self) -> usize {
        self.remaining.as_ptr().addr() - self.file.as_ptr().addr()
    }

    /// Creates an [`Error::Parse`] for the line that contains the byte at `offset` in the file.
    #[cold]
    pub fn make_error(&self, offset: usize, problem: impl Display) -> Error {
        let line = memchr::memchr_iter(b'\n', &self.file[..offset]).count() + 1;
        Error::Parse { line, problem: problem.to_string(), hint: None }
    }

    pub fn skip_lines(&mut self, line_count: usize) {
        self.by_ref().take(line_count).for_each(drop);
    }

    /// Splits the remaining lines at the first line ending after every [`CHUNK_BYTES`] bytes.
    pub fn split_into_chunks(mut self) -> Vec<Self> {
        let mut chunks = Vec::new();
        while !self.remaining.is_empty() {
            let min_len = CHUNK_BYTES.min(self.remaining.len());
            let len = memchr::memchr(b'\n', &self.remaining[min_len..])
                .map_or(self.remaining.len(), |newline| min_len + newline + 1);
            chunks.push(Self { remaining: &self.remaining[..len], ..self });
            self.remaining = &self.remaining[len..];
        }
        chunks
    }

    /// Iterates over the lines that are not blank and do not start with one of `comment_markers`.
    pub fn data_lines(self, comment_markers: &'static [u8]) -> impl Iterator<Item = Line<'a>> {
        self.filter(|line| line.has_data(comment_markers))
    }

    /// Returns the first of the [`Self::data_lines`], and consumes all lines up to and including it.
    pub fn next_data_line(&mut self, comment_markers: &'static [u8]) -> Option<Line<'a>> {
        self.find(|line| line.has_data(comment_markers))
    }
}

impl<'a> Iterator for TextSpan<'a> {
    type Item = Line<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Line<'a>> {
        if self.remaining.is_empty() {
            return None;
        }
        let offset = self.offset();
        let len = memchr::memchr(b'\n', self.remaining).map_or(self.remaining.len(), |newline| newline + 1);
        let (line, remaining) = self.remaining.split_at(len);
        self.remaining = remaining;
        Some(Line { file: self.file, offset, remaining: line })
    }
}

/// One line of a file, as an iterator over its whitespace-separated fields.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    file: &'a [u8],
    /// The offset of the start of the line in `file`.
    offset: usize,
    /// The bytes that have not been consumed, including the line ending.
    remaining: &'a [u8],
}

impl<'a> Line<'a> {
    /// Returns the first byte of the next field, or `None` if no field remains.
    #[inline(always)]
    pub fn peek_byte(&self) -> Option<u8> {
        self.remaining.trim_ascii_start().first().copied()
    }

    #[inline(always)]
    fn has_data(&self, comment_markers: &[u8]) -> bool {
        self.peek_byte().is_some_and(|byte| !comment_markers.contains(&byte))
    }

    /// Returns the remaining bytes of the line.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.remaining
    }

    /// Creates an [`Error::Parse`] for this line.
    #[cold]
    pub fn make_error(&self, problem: impl Display) -> Error {
        TextSpan::from_lines(self.file).make_error(self.offset, problem)
    }

    /// Attributes `error` to this line and keeps its hint. Vertices are shown as in the file, numbered from 1.
    #[cold]
    pub fn wrap_error(&self, error: Error) -> Error {
        self.make_error(error.format_with_names(|v| v + 1)).with_hint(error.hint())
    }

    /// Parses the next field, if there is one, as a vertex number in `1..=n`, and returns its zero-based index.
    #[inline(always)]
    pub fn next_vertex(&mut self, n: usize) -> Option<Result<u32>> {
        let field = self.next()?;
        Some(match parse_integer(field) {
            Some(number) if (1..=n as i64).contains(&number) => Ok(number as u32 - 1),
            _ => {
                Err(self
                    .make_error(format_args!("{} is not a vertex number from 1 to {n}", quote_field(field))))
            }
        })
    }

    /// Parses the next field of a header as a non-negative integer. An error calls it `field_name`.
    pub fn next_header_integer(&mut self, field_name: &str) -> Result<u64> {
        let field =
            self.next().ok_or_else(|| self.make_error(format_args!("the header lacks {field_name}")))?;
        parse_integer(field).and_then(|integer| u64::try_from(integer).ok()).ok_or_else(|| {
            self.make_error(format_args!(
                "{field_name} must be a non-negative integer, not {}",
                quote_field(field)
            ))
        })
    }

    /// Parses the next field as a finite number. An error calls it `field_name`.
    #[inline(always)]
    pub fn next_weight(&mut self, field_name: &str) -> Result<ParsedWeight> {
        let field = self.next().ok_or_else(|| self.make_error(format_args!("{field_name} is missing")))?;
        parse_weight(field).ok_or_else(|| {
            self.make_error(format_args!("{field_name} must be a finite number, not {}", quote_field(field)))
        })
    }
}

impl<'a> Iterator for Line<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let trimmed = self.remaining.trim_ascii_start();
        let field;
        (field, self.remaining) =
            trimmed.split_at(trimmed.iter().position(u8::is_ascii_whitespace).unwrap_or(trimmed.len()));
        Some(field).filter(|field| !field.is_empty())
    }
}

/// Quotes and escapes `field` for an error message, and truncates it to [`MAX_QUOTED_BYTES`].
pub(super) fn quote_field(field: &[u8]) -> String {
    let prefix = String::from_utf8_lossy(&field[..field.len().min(MAX_QUOTED_BYTES)]);
    format!("{prefix:?}{}", if field.len() > MAX_QUOTED_BYTES { "..." } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::assert_parse_error;

    #[test]
    fn chunks_consist_of_complete_lines_and_keep_line_numbers() {
        let contents: String = (1..=40_000).map(|line_number| format!("{line_number} x\n")).collect();
        let chunks = TextSpan::from_file(contents.as_bytes()).unwrap().split_into_chunks();
        assert!(chunks.len() > 2);
        assert_eq!(chunks.iter().map(TextSpan::as_bytes).collect::<Vec<_>>().concat(), contents.as_bytes());
        for mut chunk in chunks {
            let mut line = chunk.next().unwrap();
            let line_number = line.next_header_integer("n").unwrap() as usize;
            assert_parse_error(line.next_weight("the weight"), line_number, r#"not "x""#, None);
        }
    }

    #[test]
    fn data_lines_exclude_byte_order_mark_comments_and_blank_lines() {
        let text = TextSpan::from_file("\u{feff}a\tb \r\n \r\n # c\nd".as_bytes()).unwrap();
        let lines: Vec<Vec<_>> = text.data_lines(b"#").map(Iterator::collect).collect();
        assert_eq!(lines, [vec![b"a", b"b"], vec![b"d"]]);
    }

    #[test]
    fn utf16_and_carriage_return_line_endings_are_rejected() {
        assert_parse_error(TextSpan::from_file(b"1\0 \x002\0"), 1, "not UTF-8", None);
        assert_parse_error(TextSpan::from_file(b"1 2\r2 3\r"), 1, "carriage return", None);
    }
}
