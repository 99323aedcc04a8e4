//! Reads a whole file, or the lines in a byte range of it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Result, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use crate::runtime::{memory, parallel};

/// The number of bytes that one task of [`read_file`] copies.
const COPY_CHUNK_BYTES: usize = 2 << 20;
/// The buffer size for completing a line that extends past the end of a range. Most lines are shorter.
const LINE_BUFFER_BYTES: usize = 1 << 10;

/// Returns the contents of a regular file.
///
/// The chunks are copied in parallel, because for a file in the page cache the copy is a large fraction of the
/// time to read a graph.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = memory::alloc_zeroed(path.metadata()?.len() as usize);
    let results = parallel::map_items(bytes.chunks_mut(COPY_CHUNK_BYTES), |index, chunk| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start((index * COPY_CHUNK_BYTES) as u64))?;
        file.read_exact(chunk)
    });
    results.into_iter().collect::<Result<()>>().map(|()| bytes)
}

/// Reads into `buffer` the complete lines whose first byte is in `range`, and returns them. Adjacent ranges
/// therefore yield each line exactly once. `range.start` must be positive.
pub(super) fn read_lines_in_range<'a>(
    path: &Path,
    range: Range<usize>,
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    // A line starts at offset `i` if byte `i - 1` is a newline, so the range is shifted back by one byte.
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(range.start as u64 - 1))?;
    buffer.resize(range.len(), 0);
    file.read_exact(buffer)?;
    let Some(first_newline) = memchr::memchr(b'\n', buffer) else { return Ok(&[]) };
    BufReader::with_capacity(LINE_BUFFER_BYTES, file).read_until(b'\n', buffer)?;
    Ok(&buffer[first_newline + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::with_temporary_file;
    use crate::testing::assert_same_on_any_thread_count;

    #[test]
    fn read_file_returns_all_chunks_in_order() {
        let contents: Vec<u8> = (0..2 * COPY_CHUNK_BYTES + 5).map(|offset| (offset % 251) as u8).collect();
        let actual = with_temporary_file(&contents, |path| {
            assert_same_on_any_thread_count(|| read_file(path).unwrap())
        });
        assert!(actual == contents);
    }

    #[test]
    fn adjacent_ranges_yield_each_line_once() {
        let contents = b"\n1 2\n\n\na longer line\r\n3\nno newline";
        with_temporary_file(contents, |path| {
            for range_len in 1..contents.len() {
                let (mut buffer, mut lines) = (Vec::new(), Vec::new());
                for range in parallel::split_range(contents.len() - 1, range_len) {
                    lines.extend_from_slice(
                        read_lines_in_range(path, range.start + 1..range.end + 1, &mut buffer).unwrap(),
                    );
                }
                assert_eq!(lines, contents[1..]);
            }
        });
    }
}
